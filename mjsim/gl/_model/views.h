// Textures, meshes and height fields as plain arrays, which know nothing of MuJoCo.
#ifndef MJSIM_MODEL_VIEWS_H_
#define MJSIM_MODEL_VIEWS_H_

#include <cstddef>
#include <cstdint>

namespace mjsim {

// A cube's image is its six faces stacked, or one square for all of them.
struct ImageView {
  const uint8_t* bytes;
  int width, height, channels;  // 3 or 4 channels
  bool cube, srgb;
};

// A value of `width` floats for each corner of each triangle.
template <int width>
struct Attribute {
  const float* values;  // null if the mesh has none
  int count;
  const int* indices;  // three for each triangle, or null if the values are in that order

  const float* at(size_t corner) const {
    return values ? values + width * (indices ? size_t(indices[corner]) : corner) : nullptr;
  }
};

struct MeshView {
  int triangles;
  Attribute<3> positions, normals;
  Attribute<2> uvs;
  bool creased;  // normals that stray far from their triangle's are replaced by it
};

struct HeightFieldView {
  int rows, columns;
  const float* heights;  // 0..1
  float half_x, half_y, top, base;
};

}  // namespace mjsim

#endif  // MJSIM_MODEL_VIEWS_H_
