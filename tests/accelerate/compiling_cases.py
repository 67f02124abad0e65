"""Compiles the same models again, with mjsim or without, and notes all that a program can see.

Its argument is the file for the notes. It runs in an empty folder, on each release and Python.
"""

import copy
import gc
import hashlib
import os
import pickle
import shutil
import struct
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mujoco
import numpy as np

from_text, from_path = mujoco.MjModel.from_xml_string, mujoco.MjModel.from_xml_path
SCENE = """
<mujoco model="{name}">
  <compiler meshdir="{folder}" texturedir="{folder}"/>
  <asset>
    <texture name="skin" type="2d" file="skin.png"/><material name="skin" texture="skin"/>
    <mesh name="rock" file="rock.obj"/>{assets}
  </asset>
  <worldbody>
    <light pos="0 0 3"/><geom type="plane" size="2 2 .1" material="skin"/>
    <camera pos="0 -2 2" xyaxes="1 0 0 0 1 1"/>
    <body pos="0 0 .3"><freejoint/><geom type="mesh" mesh="rock"/></body>
  </worldbody>{more}
</mujoco>
"""
clock = [1_700_000_000]


def png(seed, side=16):
    rows = np.random.RandomState(seed).randint(0, 256, (side, 1 + 3 * side), np.uint8)
    rows[:, 0] = 0
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = header, b"IDAT" + zlib.compress(rows.tobytes(), 0), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def obj(height):
    corners = f"v 0 0 0\nv .5 0 0\nv 0 .5 0\nv 0 0 .{height}\n"
    return (corners + "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n").encode()


def write(path, content):
    """Each version gets another second, or MuJoCo's own cache would miss the edit."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(content)
    clock[0] += 10
    os.utime(path, (clock[0], clock[0]))


def scene(name, assets="", more="", side=16):
    write(f"{name}/skin.png", png(0, side))
    write(f"{name}/rock.obj", obj(5))
    return SCENE.format(name=name, folder=name, assets=assets, more=more)


def digest(model):
    """Of the whole model, and of where it goes in some steps."""
    data = mujoco.MjData(model)
    for _ in range(20):
        mujoco.mj_step(model, data)
    return hashlib.sha256(pickle.dumps(model) + data.qpos.tobytes()).hexdigest()


def attempt(function, *arguments, **keywords):
    try:
        return digest(function(*arguments, **keywords))
    except (TypeError, ValueError) as error:
        return type(error).__name__, str(error)


def saved(model):
    mujoco.mj_saveLastXML("saved.xml", model)
    return Path("saved.xml").read_text()


def thrice(function, *arguments, **keywords):
    return [attempt(function, *arguments, **keywords) for _ in range(3)]


def each_caller_has_its_own():
    text = scene("own")
    models = [from_text(text) for _ in range(4)]
    for index, model in enumerate(models[:3]):
        model.opt.timestep *= 1 + index
        model.mesh_vert[index] += 0.1
        model.body_mass[1] = 3 + index
    yield [type(model) is mujoco.MjModel for model in models]
    yield [digest(model) for model in (*models, from_text(text), copy.deepcopy(models[2]))]
    vertices = models[2].mesh_vert
    del models, model
    gc.collect()
    yield vertices.tobytes()


def files_change_and_go():
    text = scene("change", more='<include file="more.xml"/>')
    write("more.xml", b'<mujoco><option gravity="0 0 -1"/></mujoco>')
    yield thrice(from_text, text)
    for path, content in [
        ("change/rock.obj", obj(7)),
        ("change/skin.png", png(1)),
        ("more.xml", b'<mujoco><option gravity="0 0 -2"/></mujoco>'),
    ]:
        write(path, content)
        yield thrice(from_text, text)
        os.rename(path, "aside")
        yield thrice(from_text, text)
        os.rename("aside", path)
        yield thrice(from_text, text)


def a_path_is_rewritten_at_once():
    for mass in (1, 1, 1, 2, 2, 2, 3):
        text = (
            f'<mujoco><worldbody><body><geom size="1" mass="{mass}"/></body></worldbody></mujoco>'
        )
        if not Path("main.xml").exists() or Path("main.xml").read_text() != text:
            Path("main.xml").write_text(text)
            os.utime("main.xml", (1, 1))
        yield attempt(from_path, "main.xml")


def the_folder_changes():
    text = scene("here")
    yield thrice(from_text, text)
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    yield thrice(from_text, text)
    scene("here")
    write("here/rock.obj", obj(9))
    yield thrice(from_text, text)
    os.chdir("..")
    yield thrice(from_text, text)


def assets_are_in_memory():
    text = SCENE.format(name="memory", folder="", assets="", more="")
    for seed in (0, 1, 0):
        assets = {"skin.png": png(seed), "rock.obj": obj(5)}
        yield thrice(from_text, xml=text.encode(), assets=assets)
        yield thrice(from_path, "inner.xml", {**assets, "inner.xml": text.encode()})


def arguments_are_bad():
    yield attempt(from_text, "<mujoco><what/></mujoco>")
    yield attempt(from_text, 3)
    yield attempt(from_text, "<mujoco/>", {"a": 1})
    yield attempt(from_text, "<mujoco/>", xml="<mujoco/>")
    yield attempt(from_path, "nothing.xml")


def the_compiler_warns():
    said = []
    mujoco.set_mju_user_warning(said.append)
    text = '<mujoco><worldbody><geom size="1" rgba="nan 0 0 1"/></worldbody></mujoco>'
    yield thrice(from_text, text), list(said)
    mujoco.set_mju_user_warning(None)
    yield thrice(from_text, text)
    log = Path("MUJOCO_LOG.TXT")
    yield log.exists() and log.read_text().count("WARNING")


def texels_are_random():
    sky = '<texture type="skybox" builtin="flat" mark="random" random=".5" width="8" height="48"/>'
    yield thrice(from_text, scene("random", sky))


def threads_compile():
    texts = [scene(f"thread{index}", side=4 + index) for index in range(3)] * 6
    with ThreadPoolExecutor(4) as pool:
        yield [digest(model) for model in pool.map(from_text, texts)]


def a_spec_recompiles_it():
    if hasattr(mujoco, "MjSpec") and hasattr(mujoco.MjSpec, "to_zip"):
        text = scene("spec")
        model = [from_text(text) for _ in range(3)][-1]
        spec = mujoco.MjSpec.from_string(text)
        spec.compile()
        yield digest(spec.recompile(model, mujoco.MjData(model))[0]), digest(model)


def the_last_model_is_saved():
    """This comes last, since mjsim frees nothing of MuJoCo's once a program has saved."""
    first = scene("first")
    model = [from_text(first) for _ in range(12)][-1]
    write("first/new.obj", obj(3))
    wider = first.replace("</asset>", '<mesh name="new" file="new.obj"/></asset>')
    yield saved(from_text(wider))
    model = from_text(first)
    model.body_pos[1] = 1, 2, 3
    yield attempt(from_text, "<broken")
    shutil.rmtree("first")
    yield saved(model), saved(model)
    yield attempt(from_text, first)
    second = scene("second")
    yield [saved(from_text(second)) for _ in range(4)]


CASES = [
    each_caller_has_its_own,
    files_change_and_go,
    a_path_is_rewritten_at_once,
    the_folder_changes,
    assets_are_in_memory,
    arguments_are_bad,
    the_compiler_warns,
    texels_are_random,
    threads_compile,
    a_spec_recompiles_it,
    the_last_model_is_saved,
]

if __name__ == "__main__":
    notes = {case.__name__: list(case()) for case in CASES}
    notes["stored"] = Path("/proc/self/maps").read_text().count("memfd:mjsim-model")
    Path(sys.argv[1]).write_bytes(pickle.dumps(notes))
