"""Changes the lights, cameras, materials and textures of a sim, for domain randomisation.

Materials and textures are chosen by the name of a geom that has them. A seed gives the values
that it gave in mujoco-py.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mjsim.compat._errors import BadValue
from mjsim.compat._fields import Array

__all__ = [
    "BaseModder",
    "CameraModder",
    "LightModder",
    "MaterialModder",
    "Texture",
    "TextureModder",
]

_TEXTURE_TYPES = ("2d", "cube", "skybox")


def _put(array: Array, index: int, value: ArrayLike, what: str) -> None:
    if np.shape(value) != array.shape[1:]:
        raise BadValue(f"{what} takes {array[index].size} number(s), not {value!r}.")
    array[index] = value


def _material(model: Any, geom: str) -> int:
    index = model.geom_name2id(geom)
    if model.geom_matid[index] < 0:
        raise BadValue(f"The geom {geom} has no material. Give it one in the model.")
    return model.geom_matid[index]


class BaseModder:
    """`random_state` is a seed or a `numpy.random.RandomState`."""

    def __init__(self, sim: Any, random_state: Any = None) -> None:
        self.sim = sim
        is_seed = random_state is None or isinstance(random_state, (int, np.integer))
        self.random_state = np.random.RandomState(random_state) if is_seed else random_state

    @property
    def model(self) -> Any:
        return self.sim.model


class LightModder(BaseModder):
    """A new position or direction shows after `sim.forward()`."""

    def get_lightid(self, name: str) -> int:
        return self.model.light_name2id(name)

    def _set(self, field: str, name: str, value: ArrayLike) -> None:
        _put(getattr(self.model, field), self.get_lightid(name), value, field)

    def set_pos(self, name: str, value: ArrayLike) -> None:
        self._set("light_pos", name, value)

    def set_dir(self, name: str, value: ArrayLike) -> None:
        self._set("light_dir", name, value)

    def set_active(self, name: str, value: bool) -> None:
        self._set("light_active", name, value)

    def set_specular(self, name: str, value: ArrayLike) -> None:
        self._set("light_specular", name, value)

    def set_ambient(self, name: str, value: ArrayLike) -> None:
        self._set("light_ambient", name, value)

    def set_diffuse(self, name: str, value: ArrayLike) -> None:
        self._set("light_diffuse", name, value)

    def set_castshadow(self, name: str, value: bool) -> None:
        self._set("light_castshadow", name, value)


class CameraModder(BaseModder):
    """A new pose shows after `sim.forward()`."""

    def get_camid(self, name: str) -> int:
        return self.model.camera_name2id(name)

    def get_pos(self, name: str) -> Array:
        index = self.get_camid(name)
        return self.model.cam_pos[index]

    def get_quat(self, name: str) -> Array:
        index = self.get_camid(name)
        return self.model.cam_quat[index]

    def set_pos(self, name: str, value: ArrayLike) -> None:
        _put(self.model.cam_pos, self.get_camid(name), value, "cam_pos")

    def set_quat(self, name: str, value: ArrayLike) -> None:
        _put(self.model.cam_quat, self.get_camid(name), value, "cam_quat")

    def set_fovy(self, name: str, value: float) -> None:
        if not 0 < value < 180:
            raise BadValue(f"fovy must be between 0 and 180 degrees, not {value}.")
        _put(self.model.cam_fovy, self.get_camid(name), value, "cam_fovy")


class MaterialModder(BaseModder):
    def get_mat_id(self, name: str) -> int:
        return _material(self.model, name)

    def _set(self, field: str, name: str, value: float) -> None:
        if not 0 <= value <= 1:
            raise BadValue(f"{field} must be between 0 and 1, not {value}.")
        getattr(self.model, field)[self.get_mat_id(name)] = value

    def set_specularity(self, name: str, value: float) -> None:
        self._set("mat_specular", name, value)

    def set_shininess(self, name: str, value: float) -> None:
        self._set("mat_shininess", name, value)

    def set_reflectance(self, name: str, value: float) -> None:
        self._set("mat_reflectance", name, value)

    def set_texrepeat(self, name: str, repeat_x: float, repeat_y: float) -> None:
        """Sets how often the texture repeats over the whole geom."""
        material = self.get_mat_id(name)
        self.model.mat_texrepeat[material] = repeat_x, repeat_y
        self.model.mat_texuniform[material] = False

    def rand_specularity(self, name: str) -> None:
        self.set_specularity(name, self.random_state.uniform(0.1, 0.3))

    def rand_shininess(self, name: str) -> None:
        self.set_shininess(name, self.random_state.uniform(0.1, 0.6))

    def rand_reflectance(self, name: str) -> None:
        self.set_reflectance(name, self.random_state.uniform(0.1, 0.6))

    def rand_texrepeat(self, name: str, max_repeat: int = 5) -> None:
        self.set_texrepeat(name, *(1 + self.random_state.randint(max_repeat) for _ in "xy"))

    def rand_all(self, name: str) -> None:
        for change in (self.rand_specularity, self.rand_shininess, self.rand_reflectance):
            change(name)


class Texture:
    """`bitmap` is a writable `(height, width, 3)` view of one texture of a model."""

    def __init__(self, model: Any, tex_id: int) -> None:
        self.id, self.type = tex_id, _TEXTURE_TYPES[model.tex_type[tex_id]]
        self.height, self.width = int(model.tex_height[tex_id]), int(model.tex_width[tex_id])
        texels = model.tex_rgb[model.tex_adr[tex_id] :][: 3 * self.height * self.width]
        self.bitmap = texels.reshape(self.height, self.width, 3)


class TextureModder(BaseModder):
    """Colours run from 0 to 255. "skybox" names the sky. Setters return the bitmap."""

    def __init__(self, sim: Any, random_state: Any = None) -> None:
        super().__init__(sim, random_state)
        self.textures = [Texture(self.model, index) for index in range(self.model.ntex)]

    def get_texture(self, name: str) -> Texture:
        if name == "skybox":
            skies = [texture for texture in self.textures if texture.type == "skybox"]
            if not skies:
                raise BadValue('The model has no sky. Add a <texture type="skybox">.')
            return skies[-1]
        material = _material(self.model, name)
        if self.model.mat_texid[material] < 0:
            raise BadValue(f"The material of the geom {name} has no texture. Give it one.")
        return self.textures[self.model.mat_texid[material]]

    def upload_texture(self, name: str) -> None:
        """Shows edits of the bitmap in every context of the sim."""
        index = self.get_texture(name).id
        for context in self.sim.render_contexts:
            context.upload_texture(index)

    def whiten_materials(self, geom_names: Sequence[str] | None = None) -> None:
        """Stops the materials of these geoms, or all materials, from tinting their textures."""
        if geom_names:
            self.model.mat_rgba[[_material(self.model, name) for name in geom_names]] = 1
        elif self.model.nmat:
            self.model.mat_rgba[:] = 1

    def _paint(self, name: str, colours: ArrayLike) -> Array:
        bitmap = self.get_texture(name).bitmap
        bitmap[:] = colours
        self.upload_texture(name)
        return bitmap

    def get_checker_matrices(self, name: str) -> tuple[Array, Array]:
        """Returns masks `(height, width, 1)` of the odd texels and of the even ones."""
        texture = self.get_texture(name)
        odd = np.indices((texture.height, texture.width, 1)).sum(axis=0) % 2
        return odd, 1 - odd

    def set_rgb(self, name: str, rgb: ArrayLike) -> Array:
        return self._paint(name, rgb)

    def set_checker(self, name: str, rgb1: ArrayLike, rgb2: ArrayLike) -> Array:
        return self._paint(name, np.where(self.get_checker_matrices(name)[0], rgb1, rgb2))

    def set_gradient(
        self, name: str, rgb1: ArrayLike, rgb2: ArrayLike, vertical: bool = True
    ) -> Array:
        """Blends from `rgb1` in the first row, or column, to `rgb2` in the last."""
        texture = self.get_texture(name)
        weight = np.linspace(0, 1, texture.height if vertical else texture.width)[:, None]
        ramp = weight * np.asarray(rgb2) + (1 - weight) * np.asarray(rgb1)
        return self._paint(name, ramp[:, None] if vertical else ramp)

    def set_noise(
        self, name: str, rgb1: ArrayLike, rgb2: ArrayLike, fraction: float = 0.9
    ) -> Array:
        """Gives `fraction` of the texels, at random, the colour `rgb2`, and the rest `rgb1`."""
        texture = self.get_texture(name)
        chosen = self.random_state.uniform(size=(texture.height, texture.width, 1)) < fraction
        return self._paint(name, np.where(chosen, rgb2, rgb1))

    def get_rand_rgb(self, n: int = 1) -> Any:
        """Returns one random colour, or a tuple of `n`."""
        colours = self.random_state.uniform(0, 255, (n, 3)).astype(np.uint8)
        return colours[0] if n == 1 else tuple(colours)

    def rand_rgb(self, name: str) -> Array:
        return self.set_rgb(name, self.get_rand_rgb())

    def rand_checker(self, name: str) -> Array:
        return self.set_checker(name, *self.get_rand_rgb(2))

    def rand_gradient(self, name: str) -> Array:
        rgb1, rgb2 = self.get_rand_rgb(2)
        return self.set_gradient(name, rgb1, rgb2, self.random_state.uniform() > 0.5)

    def rand_noise(self, name: str) -> Array:
        fraction = self.random_state.uniform(0.1, 0.9)
        rgb1, rgb2 = self.get_rand_rgb(2)
        return self.set_noise(name, rgb1, rgb2, fraction)

    def rand_all(self, name: str) -> Array:
        """Paints one of the four patterns, at random."""
        patterns = (self.rand_checker, self.rand_gradient, self.rand_rgb, self.rand_noise)
        return patterns[self.random_state.randint(len(patterns))](name)

    def randomize(self) -> None:
        """Repaints the texture of each named geom that has one."""
        model = self.model
        for name in model.geom_names:
            material = model.geom_matid[model.geom_name2id(name)]
            if material >= 0 and model.mat_texid[material] >= 0:
                self.rand_all(name)
