"""Random sequences of mjr_* calls and edits, in a program that knows nothing of mjsim.

`python random_calls.py FIRST_SEED END_SEED OUTPUT` keeps all that each sequence reads.
"""

import pickle
import random
import sys

import mujoco
import numpy as np
from direct_calls import WHOLE, Program
from mujoco import MjrRect
from mujoco import mjtRndFlag as Flag

STEPS = 24
WORDS = ["reward 1.25", "Step\nTime\n", "{[(gjpqy)]} #42%", "", "A"]
BUFFERS = mujoco.mjtFramebuffer


class Sequence(Program):
    """Each method that starts with `do_` is a step. The same seed gives the same ones anywhere."""

    def __init__(self, seed):
        super().__init__()
        self.rng = random.Random(seed)
        for buffer in (BUFFERS.mjFB_WINDOW, BUFFERS.mjFB_OFFSCREEN):  # new buffers hold anything
            mujoco.mjr_setBuffer(buffer, self.con)
            self.render()

    def numbers(self, count, low=0.0, high=1.0):
        return np.array([self.rng.uniform(low, high) for _ in range(count)])

    def rect(self, least=8):
        width, height = self.rng.randint(least, 160), self.rng.randint(least, 120)
        return self.rng.randint(0, 160 - width), self.rng.randint(0, 120 - height), width, height

    def font(self):
        return self.rng.randrange(3)

    def do_render(self):
        self.render()

    def do_render_part(self):
        self.render(self.rect(60))

    def do_move(self):
        self.data.qpos[:3] = self.numbers(3, -0.3, 0.3) + np.array([0, 0, 0.6])
        self.update()
        self.render()

    def do_switch_flag(self):
        name = self.rng.choice(["SHADOW", "REFLECTION", "SKYBOX", "FOG", "HAZE", "ADDITIVE"])
        self.scene.flags[getattr(Flag, f"mjRND_{name}")] ^= 1

    def do_append_geom(self):
        geom, kind = self.scene.geoms[self.scene.ngeom], self.rng.choice([2, 3, 5, 6])
        place = self.numbers(3, -0.6, 0.6) + np.array([0, 0, 0.8])
        rgba = np.float32([*self.numbers(3), self.rng.choice([1, 0.5])])
        mujoco.mjv_initGeom(geom, kind, self.numbers(3, 0.1, 0.2), place, np.eye(3).ravel(), rgba)
        if hasattr(geom, "matid") and self.rng.random() < 0.5:
            geom.matid = self.rng.choice([0, 0, 7])
        self.scene.ngeom += 1
        self.render()

    def do_edit_geom(self):
        geom = self.scene.geoms[self.rng.randrange(1, self.scene.ngeom)]
        geom.rgba[:3] = self.numbers(3)
        geom.pos[:] += self.numbers(3, 0, 0.1)

    def do_edit_model(self):
        model = self.model
        model.geom_rgba[4, :3], model.light_diffuse[0] = self.numbers(3), self.numbers(3, 0.2, 0.8)
        model.geom_size[0, :2] = self.rng.choice([0, 1, 3])
        model.mat_texrepeat[0] = self.rng.randint(1, 3)
        model.vis.rgba.haze[:3] = model.vis.rgba.fog[:3] = self.numbers(3)
        self.update()

    def do_edit_assets(self):
        model = self.model
        texels = model.tex_data if hasattr(model, "tex_data") else model.tex_rgb
        texels[:] = np.roll(texels, 1)
        model.mesh_vert[:] *= self.rng.uniform(0.8, 1.25)
        model.hfield_data[:] = self.numbers(16)

    def do_upload(self):
        name, index = self.rng.choice([("Texture", 0), ("Texture", 1), ("Mesh", 0), ("HField", 0)])
        getattr(mujoco, f"mjr_upload{name}")(self.model, self.con, index)

    def do_edit_context(self):
        self.con.fogRGBA[:3], self.con.fogEnd = self.numbers(3), self.rng.uniform(8, 20)
        self.render()  # OpenGL takes the colour partway through a frame
        self.con.shadowScale = self.rng.uniform(0.4, 1)
        self.con.readPixelFormat = self.rng.choice([0x1907, 0x80E0])
        self.render()

    def do_set_buffer(self):
        mujoco.mjr_setBuffer(
            self.rng.choice([BUFFERS.mjFB_WINDOW, BUFFERS.mjFB_OFFSCREEN]), self.con
        )

    def do_change_font(self):
        mujoco.mjr_changeFont(self.rng.choice([50, 100, 150, 200, 300]), self.con)

    def do_rectangle(self):
        mujoco.mjr_rectangle(MjrRect(*self.rect()), *self.numbers(4))

    def do_text(self):
        words = self.rng.choice(WORDS)
        mujoco.mjr_text(self.font(), words, self.con, *self.numbers(2, 0, 0.7), *self.numbers(3))

    def do_overlay(self):
        place = self.rng.randrange(len(mujoco.mjtGridPos.__members__))
        columns = self.rng.choice(WORDS), self.rng.choice([*WORDS, None])
        mujoco.mjr_overlay(self.font(), place, MjrRect(*self.rect(100)), *columns, self.con)

    def do_label(self):
        words = self.rng.choice(WORDS)
        mujoco.mjr_label(MjrRect(*self.rect(30)), self.font(), words, *self.numbers(7), self.con)

    def do_figure(self):
        figure = mujoco.MjvFigure()
        figure.title, figure.xlabel = self.rng.choice(["", "Loss  x"]), self.rng.choice(["", "s"])
        figure.flg_legend, figure.flg_symmetric, figure.flg_barplot = map(round, self.numbers(3))
        figure.gridsize[:], figure.figurergba[3] = (3, self.rng.randint(1, 4)), self.rng.random()
        figure.yformat, figure.highlightid = "%.1f", self.rng.randint(-3, 1)
        for line in range(2):
            figure.linename[line], figure.linepnt[line] = f"q{line}", 6
            figure.linedata[line, :12:2] = np.arange(6)
            figure.linedata[line, 1:12:2] = self.numbers(6, -2, 5)
        mujoco.mjr_figure(MjrRect(*self.rect(110)), figure, self.con)

    def do_draw_pixels(self):
        rect = self.rect()
        ramp = np.arange(3 * rect[2] * rect[3]) * self.rng.randint(1, 9)
        mujoco.mjr_drawPixels(ramp.astype(np.uint8), None, MjrRect(*rect), self.con)

    def do_blit(self):
        mujoco.mjr_blitBuffer(MjrRect(*self.rect(60)), MjrRect(*self.rect(60)), 1, 0, self.con)

    def do_auxiliary(self):
        index = self.rng.randrange(3)
        mujoco.mjr_addAux(index, 160, 120, self.rng.choice([0, 4]), self.con)
        mujoco.mjr_setAux(index, self.con)
        mujoco.mjr_rectangle(MjrRect(*WHOLE), *self.numbers(3), 1)
        self.rng.choice([self.do_label, self.do_overlay, self.do_rectangle])()
        mujoco.mjr_blitAux(index, MjrRect(*self.rect()), *self.rect()[:2], self.con)

    def play(self):
        steps = sorted(name for name in dir(self) if name.startswith("do_"))
        for number in range(STEPS):
            step = self.rng.choice(steps)
            getattr(self, step)()
            if self.rng.random() < 0.5:
                yield f"{number} {step} rgb", self.rgb()
            if self.rng.random() < 0.2:
                yield f"{number} {step} depth", self.depth()


def main(first, end, output):
    results = {}
    for seed in range(int(first), int(end)):
        with Sequence(seed) as sequence:
            results[seed] = {n: (a.tobytes(), a.dtype.str, a.shape) for n, a in sequence.play()}
    with open(output, "wb") as file:
        pickle.dump(results, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
