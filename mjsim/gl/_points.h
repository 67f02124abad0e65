// Turns a depth picture into points in the world.
#ifndef MJSIM_GL_POINTS_H_
#define MJSIM_GL_POINTS_H_

#include <cmath>
#include <cstddef>
#include <cstring>

namespace mjsim {

struct Lens {  // a row of the array that depth_to_points fills
  double to_camera[3][3];
  double extrinsic[3][4];
  double orthographic, far;
};

// Strides are in bytes: of a row and a column, and for the points also of a coordinate.
struct Cloud {
  ptrdiff_t width, height;
  const char* depth;
  const ptrdiff_t* depth_steps;
  char* points;
  const ptrdiff_t* point_steps;
};

// A point is origin + depth * direction. Across a picture, the origin is affine in the pixel for an
// orthographic camera, and the direction for a perspective one. Two columns go at a time.
template <class Depth, bool kOrthographic>
void unproject_with(const Lens& lens, const Cloud cloud) {
  typedef double Pair __attribute__((vector_size(16)));
  typedef float Floats __attribute__((vector_size(8)));
  const auto& rotation = lens.extrinsic;
  double across[3][3], eye[3], forward[3];  // across[axis] takes (column, row, 1) to the world
  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < 3; i++) {
      across[axis][i] =
          rotation[0][axis] * lens.to_camera[0][i] + rotation[1][axis] * lens.to_camera[1][i];
    }
    forward[axis] = rotation[2][axis];
    eye[axis] = 0;
    for (int i = 0; i < 3; i++) eye[axis] -= rotation[i][axis] * lens.extrinsic[i][3];
    across[axis][2] += kOrthographic ? eye[axis] : forward[axis];
  }
  const double limit = lens.far * (1 - 1e-6);
  const ptrdiff_t in_step = cloud.depth_steps[1], step = cloud.point_steps[1];
  const ptrdiff_t axis_step = cloud.point_steps[2];
  const Pair nothing = {NAN, NAN};
  for (ptrdiff_t row = 0; row < cloud.height; row++) {
    const char* in = cloud.depth + row * cloud.depth_steps[0];
    char* out = cloud.points + row * cloud.point_steps[0];
    double start[3];
    for (int axis = 0; axis < 3; axis++) start[axis] = across[axis][1] * row + across[axis][2];
    // An odd row's last pixel takes both halves of its pair.
    const auto convert = [&](ptrdiff_t x, Pair columns, ptrdiff_t second) {
      Pair z = {*reinterpret_cast<const Depth*>(in + x * in_step),
                *reinterpret_cast<const Depth*>(in + second * in_step)};
      z = z >= limit ? nothing : z;
#pragma GCC unroll 3
      for (int axis = 0; axis < 3; axis++) {
        const Pair varying = across[axis][0] * columns + start[axis];
        const Pair world = kOrthographic ? varying + z * forward[axis] : eye[axis] + z * varying;
        const Floats rounded = __builtin_convertvector(world, Floats);
        const float left = rounded[0], right = rounded[1];
        std::memcpy(out + x * step + axis * axis_step, &left, sizeof left);
        std::memcpy(out + second * step + axis * axis_step, &right, sizeof right);
      }
    };
    Pair columns = {0, 1};
    ptrdiff_t x = 0;
    for (; x + 1 < cloud.width; x += 2, columns += 2) convert(x, columns, x + 1);
    if (x < cloud.width) convert(x, Pair{columns[0], columns[0]}, x);
  }
}

inline void unproject(const Lens* lens, const Cloud* cloud, bool is_float32) {
  if (is_float32) {
    (lens->orthographic ? unproject_with<float, true> : unproject_with<float, false>)(*lens,
                                                                                      *cloud);
  } else {
    (lens->orthographic ? unproject_with<double, true> : unproject_with<double, false>)(*lens,
                                                                                        *cloud);
  }
}

}  // namespace mjsim

#endif  // MJSIM_GL_POINTS_H_
