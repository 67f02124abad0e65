"""The options of `mjsim replay`. Every `mjsim` command imports this, so it needs no MuJoCo."""

from __future__ import annotations

import argparse
import importlib.util
import sys


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="IN.hdf5", help="the demonstrations, which are only read")
    add("output", metavar="OUT.hdf5", help="where to write the copy with images")
    add(
        "--cameras",
        nargs="+",
        default=["agentview", "robot0_eye_in_hand"],
        metavar="CAMERA",
        help="names of the model's cameras, or .xml files of new ones "
        "(default: agentview robot0_eye_in_hand)",
    )
    add(
        "--size",
        nargs=2,
        type=int,
        metavar=("W", "H"),
        help="the images' width and height (default: 84 84, or 128 128 for LIBERO)",
    )
    add("--depth", action="store_true", help="also store depth")
    add("--segmentation", action="store_true", help="also store the id of each pixel's geom")
    add("--look", metavar="VERSION", help="draw as this MuJoCo version does, such as 2.3.7")
    add(
        "--assets",
        action="extend",
        nargs="+",
        default=[],
        metavar="OLD=NEW",
        help="look for the files that the models name in the folder OLD in the folder NEW",
    )
    add(
        "--geom-groups",
        nargs="+",
        type=int,
        choices=range(6),
        metavar="N",
        help="the groups of geoms to draw (default: as robosuite, 1 2)",
    )
    add(
        "--offset",
        type=int,
        choices=(0, 1),
        help="image t shows state t + OFFSET (default: as the file's other observations)",
    )
    add("--exclude-next-obs", action="store_true", help="store no images in next_obs")
    add("--compress", action="store_true", help="store the images with gzip")
    add("--video", metavar="FILE", help="save the first demonstrations as an .mp4 or a .gif")
    add("--workers", type=int, metavar="N", help="the threads that draw (default: all cores)")
    add("--overwrite", action="store_true", help="replace an existing output and video")


def run(arguments: argparse.Namespace) -> int:
    if missing := [name for name in ("h5py", "tqdm") if not importlib.util.find_spec(name)]:
        remedy = f"Run `pip install {' '.join(missing)}`."
        print(f"error: This command needs mjsim's replay extra. {remedy}", file=sys.stderr)
        return 1
    from mjsim._core.errors import MujocoException

    try:
        from mjsim._replay.job import replay

        replay(arguments)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr)
        return 130
    except (ImportError, MemoryError, MujocoException, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
