# Each check fails through `mju_error`, and names the field that points nowhere.

from mjsim._core.capi cimport mjModel, mju_error, mjvScene


cdef extern from "mjsim/gl/_model/faults.h" namespace "mjsim" nogil:
    const char* asset_fault(const mjModel* m, int objtype, int index)
    const char* assets_fault(const mjModel* m)
    const char* scene_fault(const mjModel* m, const mjvScene* scene)


cdef inline void fail_on(const char* fault) noexcept nogil:
    if fault:
        mju_error("%s", fault)


cdef inline void check_asset(const mjModel* m, int objtype, int index) noexcept nogil:
    fail_on(asset_fault(m, objtype, index))


cdef inline void check_assets(const mjModel* m) noexcept nogil:
    fail_on(assets_fault(m))


cdef inline void check_scene(const mjModel* m, const mjvScene* scene) noexcept nogil:
    fail_on(scene_fault(m, scene))
