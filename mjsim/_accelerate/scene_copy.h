// A copy of all that mjr_render reads of an mjvScene.
#ifndef MJSIM_ACCELERATE_SCENE_COPY_H_
#define MJSIM_ACCELERATE_SCENE_COPY_H_

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

#include "mjsim/_core/capi.h"

namespace mjsim {

class SceneCopy {
 public:
  explicit SceneCopy(const mjvScene* from) : scn(*from) {
    const int ngeom = from->ngeom, nskin = from->nskin, nflex = from->nflex;
    if (ngeom < 0 || ngeom > from->maxgeom) {
      throw std::invalid_argument("scene.ngeom is " + std::to_string(ngeom) +
                                  ", but must be within 0..maxgeom. Make a larger MjvScene.");
    }
    const auto* geoms = reinterpret_cast<const char*>(from->geoms + 0);
    const auto* end = reinterpret_cast<const char*>(from->geoms + ngeom);
    scn.geoms = reinterpret_cast<mjvGeom*>(copy(geoms, end - geoms));
    scn.geomorder = nullptr;

#define COPY(type, field, count) scn.field = copy<type>(from->field, count)
    if (nskin > 0) {
      COPY(int, skinvertadr, nskin);
      COPY(int, skinvertnum, nskin);
      COPY(float, skinvert, 3 * total(from->skinvertnum, nskin));
      COPY(float, skinnormal, 3 * total(from->skinvertnum, nskin));
    }
    if (nflex <= 0) return;
    COPY(int, flexedgeadr, nflex);
    COPY(int, flexedgenum, nflex);
    COPY(int, flexvertadr, nflex);
    COPY(int, flexvertnum, nflex);
    COPY(int, flexfaceadr, nflex);
    COPY(int, flexfacenum, nflex);
    COPY(int, flexfaceused, nflex);
    COPY(int, flexedge, 2 * total(from->flexedgenum, nflex));
    COPY(float, flexvert, 3 * total(from->flexvertnum, nflex));
    // The last flex mostly uses a small part of its room.
    const int last = std::min(from->flexfaceused[nflex - 1], from->flexfacenum[nflex - 1]);
    const int64_t faces = total(from->flexfacenum, nflex - 1) + last;
    COPY(float, flexface, 9 * faces);
    COPY(float, flexnormal, 9 * faces);
    COPY(float, flextexcoord, 6 * faces);
#undef COPY
  }

  mjvScene scn;

 private:
  static int64_t total(const int* counts, int objects) {
    int64_t sum = 0;
    for (int i = 0; i < objects; i++) sum += counts[i];
    return sum;
  }

  template <class T>
  T* copy(const T* values, int64_t count) {
    if (!values || count <= 0) return nullptr;
    char* memory = arrays_.emplace_back(new char[count * sizeof(T)]).get();
    return static_cast<T*>(memcpy(memory, values, count * sizeof(T)));
  }

  std::vector<std::unique_ptr<char[]>> arrays_;
};

}  // namespace mjsim

#endif  // MJSIM_ACCELERATE_SCENE_COPY_H_
