"""Chooses the OpenGL that the peer of a benchmark draws on."""

import argparse

import mjsim


def add_option(parser: argparse.ArgumentParser) -> None:
    meaning = "the peer's MUJOCO_GL: osmesa is Mesa in software, and egl is the GPU if there is one"
    parser.add_argument("--gl", choices=["osmesa", "egl"], default="osmesa", help=meaning)


def device(platform: str) -> str:
    with mjsim.MjSim(mjsim.load_model_from_xml("<mujoco/>"), backend=platform) as sim:
        info = sim.render_context.info
        return f"{info['device']}, OpenGL {info['version']}"


def is_software(platform: str) -> bool:
    """Software takes up to seconds for a frame, so it gets fewer."""
    return platform == "osmesa"
