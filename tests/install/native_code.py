"""Loads every extension, starts threads, has C++ throw, and prints the libraries in the process."""

from ctypes import CDLL
from pathlib import Path

import mjsim

package = Path(mjsim.__file__).parent
# Not by import, since some parts refuse an old MuJoCo.
assert [CDLL(str(file)) for file in package.rglob("*.so")]

model = mjsim.load_model_from_path(package / "models/tabletop.xml")
sim = mjsim.MjSim(model)
sim.step()
assert mjsim.MjRenderContextOffscreen(sim, threads=2).render(300, 200).std() > 10

model.vis.map.zfar = model.vis.map.znear / 2
try:
    sim.render(8, 8)
except mjsim.MujocoException as error:
    assert "clip planes" in str(error)
else:
    raise AssertionError("The renderer threw nothing.")

print(*{line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()})
