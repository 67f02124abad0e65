"""Textures that differ between simulations.

A simulation holds just the pictures that `set_texture` gave it, and reads the rest from its model.
Once `tex_data` is expanded, it has a row of all its textures instead.
"""

from libc.stdint cimport int64_t

from mjsim._core.capi cimport mju_error

import math

import numpy as np

cnp.import_array()


cdef tuple shape_of(model, int texture):
    sides = model.tex_height, model.tex_width, model.tex_nchannel
    return tuple([int(side[texture]) for side in sides])


cdef object part_of(tex_data, model, int texture):
    """Returns the bytes of one texture, in an array that is laid out as `model.tex_data`."""
    height, width, channels = shape_of(model, texture)
    return tex_data[model.tex_adr[texture] :][: height * width * channels]


cdef int check_picture(model, int texture, pixels, str name, int rows) except -1:
    shape = shape_of(model, texture)
    if model.tex_adr[texture] < 0:
        raise ValueError(
            f"The model leaves {name} on disk (tex_adr is negative). Compile it into the model."
        )
    if len(part_of(model.tex_data, model, texture)) != math.prod(shape):
        raise ValueError(
            f"model.tex_adr, tex_width, tex_height and tex_nchannel of {name} reach outside "
            "tex_data. Check the edits to them, or compile the model again."
        )
    if pixels is not None and pixels.shape not in (shape, (rows, *shape)):
        raise ValueError(
            f"The pixels of {name} must have shape {shape}, or {(rows, *shape)} for a picture for "
            f"each id, not {pixels.shape}. Resize them, or the texture in the model's XML."
        )
    return 0


cdef class Textures:
    def __cinit__(self, Variants variants not None, Columns parameters not None):
        self.variants, self.parameters, self.own = variants, parameters, {}
        self.width = max([model.ntex for model in variants.models])

    def set(self, key, pixels, cnp.ndarray ids):
        """Gives `ids` a picture, or the model's for None. Returns them by their texture's id."""
        if pixels is not None:
            pixels = np.asarray(pixels)
            if pixels.dtype != np.uint8:
                raise TypeError(f"A texture's pixels must be uint8, 0 to 255, not {pixels.dtype}.")
        found = self.variants.find("texture", key, self.variants.assignment[ids])
        for variant in np.flatnonzero(found >= 0).tolist():
            name = f"texture {key!r}" + (f" in variant {variant}" if len(found) > 1 else "")
            check_picture(self.variants.models[variant], found[variant], pixels, name, len(ids))
        common = None if pixels is None or pixels.ndim == 4 else pixels.flatten()
        changed = {}
        for row, sim in enumerate(ids.tolist()):
            texture = int(found[self.variants.of[<int>sim]])
            separate = pixels is not None and common is None
            self.put(sim, texture, pixels[row].flatten() if separate else common)
            changed.setdefault(texture, []).append(sim)
        return changed

    def put(self, int sim, int texture, texels):
        if (rows := self.parameters.arrays.get("tex_data")) is not None:
            model = self.variants.model_of(sim)
            values = part_of(model.tex_data, model, texture) if texels is None else texels
            part_of(rows[sim], model, texture)[:] = values
            return
        if self.varied is None:
            self.addresses = np.zeros((self.parameters.height, self.width), np.uintp)
            self.sizes = np.zeros((self.parameters.height, self.width), np.int64)
            self.varied = np.zeros(self.width, bool)
        self.addresses[sim, texture] = 0
        self.own.setdefault(sim, {}).pop(texture, None)
        if texels is not None:
            self.own[sim][texture], self.varied[texture] = texels, True
            self.sizes[sim, texture] = texels.size
            self.addresses[sim, texture] = <size_t>cnp.PyArray_DATA(<cnp.ndarray?>texels)

    def restore(self, ids):
        """Drops the pictures that `ids` were given."""
        if self.own:
            self.addresses[ids] = 0
            for sim in ids.tolist():
                self.own.pop(sim, None)

    def move_to_rows(self):
        """Is told that `tex_data` has been expanded."""
        self.addresses = self.sizes = self.varied = None
        own, self.own = self.own, {}
        for sim, pictures in own.items():
            for texture, texels in pictures.items():
                self.put(sim, texture, texels)

    def pictures(self, int sim):
        """Returns, by id, the texels of those textures of a simulation that are not its model's."""
        if (rows := self.parameters.arrays.get("tex_data")) is None:
            return self.own.get(sim, {})
        model, found = self.variants.model_of(sim), {}
        for texture in np.flatnonzero(model.tex_adr >= 0).tolist():
            texels = part_of(rows[sim], model, texture)
            if not np.array_equal(texels, part_of(model.tex_data, model, texture)):
                found[texture] = texels.copy()
        if self.parameters.sparse is not None:
            self.parameters.sparse.trim(sim, 0, self.parameters.sparse.size)
        return found

    def copy_to(self, int sim, model):
        """Gives a copy of its variant a simulation's textures, and returns the ids that changed."""
        if self.varied is None and "tex_data" not in self.parameters.arrays:
            return []
        variant, pictures, changed = self.variants.model_of(sim), self.pictures(sim), []
        for texture in np.flatnonzero(model.tex_adr >= 0).tolist():
            target = part_of(model.tex_data, model, texture)
            texels = pictures.get(texture, part_of(variant.tex_data, variant, texture))
            if not np.array_equal(target, texels):
                target[:] = texels
                changed.append(texture)
        return changed

    cdef const unsigned char** texels(self, int sim, const mjModel* m) noexcept nogil:
        """Returns a simulation's own pictures by texture id, or NULL. It runs in the error trap."""
        if self.addresses is None:
            return NULL
        cdef size_t first = <size_t>sim * self.width
        cdef const unsigned char** row = <const unsigned char**>cnp.PyArray_DATA(self.addresses)
        cdef const int64_t* sizes = <const int64_t*>cnp.PyArray_DATA(self.sizes)
        cdef int i
        for i in range(m.ntex):
            if row[first + i] and (
                sizes[first + i] != <double>m.tex_height[i] * m.tex_width[i] * m.tex_nchannel[i]
            ):
                mju_error(
                    "The size of texture %d (model.tex_width, tex_height, tex_nchannel) has "
                    "changed since simulation %d got its picture. Call set_texture again.", i, sim,
                )
        return row + first
