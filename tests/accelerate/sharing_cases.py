"""Programs for `mjsim run`, chosen by name, that check what is reused and shared."""

import hashlib
import multiprocessing
import os
import resource
import signal
import stat
import sys
from pathlib import Path

import compiling_cases
import mujoco
import numpy as np
from compiling_cases import digest, from_text


def scene(name="big"):
    return compiling_cases.scene(name, side=512)


def shared(kind):
    """Returns the inodes of the models, textures or meshes that this process maps."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    return {line.split()[4] for line in lines if f"memfd:mjsim-{kind}" in line}


def renderer_of(model):
    renderer, data = mujoco.Renderer(model, 48, 64), mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    renderer.update_scene(data, 0)
    return renderer


def picture(model):
    return hashlib.sha256(renderer_of(model).render()).hexdigest()


def edits():
    def paint(model):
        model.tex_data[300_000:500_000] = 255

    def stretch(model):
        model.mesh_vert[:] *= 1.5

    def tint(model):
        model.mat_rgba[0, 0] = 0.2

    text = scene()
    plain = picture(from_text(text))
    print(plain)
    for edit in (paint, stretch, tint):
        model = from_text(text)
        before = renderer_of(model)
        edit(model)
        print(picture(model))
        assert picture(model) != plain == picture(from_text(text))
        assert hashlib.sha256(before.render()).hexdigest() == plain
        mujoco.mjr_uploadTexture(model, before._mjr_context, 0)
        mujoco.mjr_uploadMesh(model, before._mjr_context, 0)
        print(hashlib.sha256(before.render()).hexdigest())


def serve(text, pipe):
    while pipe.recv():
        model = from_text(text)
        pipe.send((digest(model), picture(model), shared("model"), shared("texture")))


def workers():
    def start():
        ours, theirs = context.Pipe()
        process = context.Process(target=serve, args=(text, theirs), daemon=True)
        process.start()
        return process, ours

    def ask(worker):
        worker[1].send(True)
        return worker[1].recv()

    text, context = scene(), multiprocessing.get_context("spawn")
    first, second, third = start(), start(), start()
    answer = ask(first)
    assert len(answer[2]) == len(answer[3]) == 1 and ask(second) == answer
    links = Path(f"/proc/{first[0].pid}/fd").iterdir()
    modes = {stat.S_IMODE(link.stat().st_mode) for link in links if "memfd" in os.readlink(link)}
    assert modes == {stat.S_IRUSR}
    os.kill(first[0].pid, signal.SIGKILL)
    first[0].join()
    assert ask(second) == answer and ask(third) == answer


def without_room():
    text = scene()
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    print({(digest(model), picture(model)) for model in map(from_text, [text] * 3)})
    assert not shared("model") and not shared("texture")


def closed_descriptors():
    text = scene()
    picture(from_text(text))
    for link in list(Path("/proc/self/fd").iterdir()):
        if link.exists() and ("memfd" in os.readlink(link) or "pid:" in os.readlink(link)):
            os.dup2(1, int(link.name))
    print({(digest(model), picture(model)) for model in map(from_text, [text] * 3)})


def limit():
    """Each model takes 1.5 MB with its files, and the limit is 4."""
    texts, known = [scene(f"model{index}") for index in range(5)], []
    for text in texts:
        before = shared("model")
        for _ in range(3):
            from_text(text)
        known += shared("model") - before
        assert shared("model") == set(known[-2:])
    assert len(known) == len(texts)


def linked():
    """Package managers link a file into other environments, which changes its ctime."""
    text = scene()
    from_text(text)
    before = shared("model")
    os.link("big/skin.png", "link.png")
    assert from_text(text) and shared("model") == before != set()


def never_the_same():
    text = scene()
    for height in np.linspace(1, 2, 10):
        from_text(text.replace("0 0 .3", f"0 0 {height}"))
    assert len(shared("model")) == 2


if __name__ == "__main__":
    globals()[sys.argv[1]]()
