"""`cast_rays`: `mj_ray` for many rays, at the poses that a picture of the same state shows.

`mj_multiRay` is no substitute. It takes one origin, and can cull geoms that `mj_ray` hits.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from mjsim._core cimport capi
from mjsim._core.arrays cimport readable, writable
from mjsim._core.engine cimport Report, check, merge_report, trap
from mjsim._core.pool cimport Pool, destroy_pool, start_pool
from mjsim.gl._scene cimport Scene
from mjsim.gl._request cimport Shot

import mujoco
import numpy as np

from mjsim._core import names

cnp.import_array()

cdef double MAX_VALUE = mujoco.mjMAXVAL, MIN_LENGTH = mujoco.mjMINVAL
# A lone simulation's rays go to threads in shares of this many, which repay starting one.
cdef Py_ssize_t SHARE = 1024


cdef cnp.ndarray read_vectors(value, str name, bint need_length):
    """Returns a packed float64 copy, which neither `out` nor another thread can change."""
    given = readable(value, name)
    if given.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {given.dtype}.")
    shape = (<object>given).shape
    if shape[-1:] != (3,):
        raise ValueError(f"{name} must end in an axis of 3, not have shape {shape}.")
    cdef cnp.ndarray array = np.array(given, np.float64, order="C")
    cdef const double* v
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(array) // 3):
        v = <double*>cnp.PyArray_DATA(array) + 3 * i
        if not (fabs(v[0]) <= MAX_VALUE and fabs(v[1]) <= MAX_VALUE and fabs(v[2]) <= MAX_VALUE):
            fault = "is NaN, infinite or huge"
        elif need_length and v[0] * v[0] + v[1] * v[1] + v[2] * v[2] < MIN_LENGTH * MIN_LENGTH:
            fault = "has no length"
        else:
            continue
        index = [int(place) for place in np.unravel_index(3 * i, shape)[:-1]]
        raise ValueError(f"{name}{index or ''} {fault}: {(v[0], v[1], v[2])}. No ray was cast.")
    return array


cdef RayValues describe(cnp.ndarray array, bint batched) noexcept:
    return RayValues(
        cnp.PyArray_BYTES(array), cnp.PyArray_STRIDE(array, 0) if batched else 0,
        cnp.PyArray_STRIDE(array, batched),
    )


cdef inline char* value_at(const RayValues* values, Py_ssize_t row, Py_ssize_t ray) noexcept nogil:
    return values.first + row * values.row_step + ray * values.ray_step


cdef void check_shapes(const mjModel* m) noexcept nogil:
    """A picture leaves out a geom without its asset, and `mj_ray` would follow the id."""
    cdef int i
    for i in range(m.ngeom):
        if m.geom_dataid[i] < 0 and m.geom_type[i] in (
            capi.mjGEOM_MESH, capi.mjGEOM_HFIELD, capi.mjGEOM_SDF
        ):
            capi.mju_error(
                "geom_dataid[%d] is %d, but rays need its mesh or height field. To hide a geom "
                "from them, set its alpha to 0.", i, m.geom_dataid[i],
            )


cdef void cast_row(void* rays, void* request, int thread, int row) noexcept nogil:
    cdef Shot shot
    (<RenderRequest>request).load(thread, row, &shot)
    check_shapes(shot.model)
    (<Scene>shot.scene).pose(shot.model, shot.data)
    if not (<Rays>rays).in_shares:
        (<Rays>rays).cast_range(shot.model, (<Scene>shot.scene).shown, row, 0, (<Rays>rays).count)


cdef struct Share:
    void* rays
    Py_ssize_t first


cdef struct Shares:
    void* rays
    Report* summaries  # by thread


cdef void cast_share(void* argument) noexcept nogil:
    cdef Share* share = <Share*>argument
    cdef void* rays = share.rays
    (<Rays>rays).cast_range(
        (<Rays>rays).request.m, (<Rays>rays).request.scene.shown, 0, share.first,
        min(share.first + SHARE, (<Rays>rays).count),
    )


cdef void trap_share(void* argument, int thread, int index) noexcept nogil:
    cdef Shares* shares = <Shares*>argument
    cdef Share share = Share(shares.rays, index * SHARE)
    cdef Report report
    trap(cast_share, &share, NULL, &report)
    merge_report(shares.summaries + thread, &report)


cdef int cast_in_shares(Rays rays, int threads) except -1:
    cdef int done = 0, count = (rays.count + SHARE - 1) // SHARE, thread
    threads = min(threads, count)
    cdef Pool* pool = start_pool(threads)
    cdef Shares shares = Shares(<void*>rays, <Report*>calloc(threads, sizeof(Report)))
    try:
        if not shares.summaries:
            raise MemoryError()
        while done < count:
            PyErr_CheckSignals()
            with nogil:
                done = pool.run(trap_share, &shares, done, count)
        for thread in range(1, threads):
            merge_report(shares.summaries, shares.summaries + thread)
        return check(shares.summaries)
    finally:
        destroy_pool(pool)
        free(shares.summaries)


cdef class Rays:
    """The checked arguments and the results of one call. `rows` is None for a lone simulation."""

    def __init__(
        self, model, rows, origins, directions, geomgroup, flg_static, bodyexclude, site, out
    ):
        cdef bint batched = rows is not None
        starts = read_vectors(origins, "origins", False)
        aims = read_vectors(directions, "directions", True)
        shapes = (<object>starts).shape, (<object>aims).shape
        least = tuple([rows, 1, 3] if batched else [1, 3])
        try:
            full = np.broadcast_shapes(*shapes, least)
        except ValueError:
            full = ()
        if len(full) != len(least) or full[:-2] != least[:-2]:
            wanted = f"({rows}, k, 3)" if batched else "(k, 3)"
            raise ValueError(
                f"origins and directions must broadcast to {wanted} for k rays, not be "
                f"{shapes[0]} and {shapes[1]}."
            )
        self.arrays = [np.broadcast_to(starts, full), np.broadcast_to(aims, full)]
        self.read_filters(model, geomgroup, flg_static, bodyexclude, site)

        shape = full[:-1]
        if out is None:
            out = distances, geoms = np.empty(shape), np.empty(shape, np.int32)
        elif isinstance(out, (tuple, list)) and len(out) == 2:
            distances = writable(out[0], "out for distances", shape, np.float64)
            geoms = writable(out[1], "out for geoms", shape, np.int32, [distances])
        else:
            raise TypeError("out must be a tuple of two arrays: the distances, then the geoms.")
        self.result, self.count = tuple(out), shape[-1]
        self.in_shares = not batched and self.count > SHARE
        self.arrays += [distances, geoms]
        self.origins = describe(self.arrays[0], batched)
        self.directions = describe(self.arrays[1], batched)
        self.distances, self.geoms = describe(distances, batched), describe(geoms, batched)

    cdef int read_filters(self, model, geomgroup, flg_static, bodyexclude, site) except -1:
        if geomgroup is not None:
            mask = readable(geomgroup, "geomgroup")
            if (<object>mask).shape != (capi.mjNGROUP,) or ((mask != 0) & (mask != 1)).any():
                raise ValueError(
                    f"geomgroup must be a 0 or 1 for each of the {capi.mjNGROUP} groups, as in "
                    f"vopt.geomgroup, not {geomgroup!r:.80}."
                )
            self.arrays.append(mask.astype(np.uint8))
            self.groups = <unsigned char*>cnp.PyArray_DATA(self.arrays[-1])
        self.with_static = flg_static
        nobody = bodyexclude is None or (np.isscalar(bodyexclude) and bodyexclude == -1)
        self.excluded = -1 if nobody else names.find(model, "body", bodyexclude)
        self.site = -1 if site is None else names.find(model, "site", site)
        return 0

    cdef void cast_range(
        self, const mjModel* m, const mjData* d, int row, Py_ssize_t first, Py_ssize_t end
    ) noexcept nogil:
        cdef const double* origin
        cdef const double* direction
        cdef const double* axis
        cdef double[3] start, aim
        cdef double distance
        cdef Py_ssize_t ray
        cdef int geom, i
        for ray in range(first, end):
            origin = <double*>value_at(&self.origins, row, ray)
            direction = <double*>value_at(&self.directions, row, ray)
            if self.site >= 0:
                for i in range(3):
                    axis = d.site_xmat + 9 * self.site + 3 * i
                    start[i] = d.site_xpos[3 * self.site + i] + capi.mju_dot(axis, origin, 3)
                    aim[i] = capi.mju_dot(axis, direction, 3)
                origin, direction = start, aim
            geom = -1
            distance = capi.mj_ray(
                m, d, origin, direction, self.groups, self.with_static, self.excluded, &geom, NULL
            )
            memcpy(value_at(&self.distances, row, ray), &distance, sizeof(double))
            memcpy(value_at(&self.geoms, row, ray), &geom, sizeof(int))

    cdef tuple cast(self, RenderRequest request, int threads):
        """Casts each row's rays. Up to `threads` share those of a lone simulation."""
        request.check_model()
        self.request = request
        request.each(cast_row, <void*>self)
        if self.in_shares:
            # A plugin's shape may keep state while it is asked.
            cast_in_shares(self, 1 if request.m.nplugin else threads)
        return self.result
