// Turns a depth picture into points in the world.
#ifndef MJSIM_GL_POINTS_H_
#define MJSIM_GL_POINTS_H_

#include <cmath>
#include <cstddef>
#include <cstring>

#include "mjsim/gl/_model/lens.h"

namespace mjsim {

struct PointCamera {  // a row of the array that depth_to_points fills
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
  const float* rays;  // null without a lens, or what `trace_lens` wrote
};

constexpr double kWithinFar = 1 - 1e-6;

// Writes each pixel's point at a depth of 1 in the camera's frame, or NaN beyond the horizon.
inline void trace_lens(bool fisheye, const double* distortion, const double* to_camera,
                       ptrdiff_t width, ptrdiff_t height, float* rays) {
  const Lens lens(fisheye, distortion);
  const double* m = to_camera;
  for (ptrdiff_t row = 0; row < height; row++) {
    for (ptrdiff_t x = 0; x < width; x++, rays += 3) {
      Direction ray;
      const double margin =
          lens.ray({m[0] * x + m[1] * row + m[2], m[3] * x + m[4] * row + m[5]}, ray);
      const double per = margin > 0 ? 1 / axial_part(ray) : NAN;
      rays[0] = ray.x * per;
      rays[1] = ray.y * per;
      rays[2] = ray.z * per;
    }
  }
}

template <class Depth>
void unproject_rays(const PointCamera& camera, const Cloud cloud) {
  const auto& e = camera.extrinsic;
  const float* ray = cloud.rays;
  for (ptrdiff_t row = 0; row < cloud.height; row++) {
    const char* in = cloud.depth + row * cloud.depth_steps[0];
    char* out = cloud.points + row * cloud.point_steps[0];
    for (ptrdiff_t x = 0; x < cloud.width; x++, ray += 3) {
      double z = *reinterpret_cast<const Depth*>(in + x * cloud.depth_steps[1]);
      if (z >= camera.far * kWithinFar) z = NAN;
      const double p[3] = {z * ray[0] - e[0][3], z * ray[1] - e[1][3], z * ray[2] - e[2][3]};
      for (int axis = 0; axis < 3; axis++) {
        const float world = e[0][axis] * p[0] + e[1][axis] * p[1] + e[2][axis] * p[2];
        std::memcpy(out + x * cloud.point_steps[1] + axis * cloud.point_steps[2], &world,
                    sizeof world);
      }
    }
  }
}

// A point is origin + depth * direction. Across a picture, the origin is affine in the pixel for an
// orthographic camera, and the direction for a perspective one. Two columns go at a time.
template <class Depth, bool kOrthographic>
void unproject_with(const PointCamera& camera, const Cloud cloud) {
  typedef double Pair __attribute__((vector_size(16)));
  typedef float Floats __attribute__((vector_size(8)));
  const auto& rotation = camera.extrinsic;
  double across[3][3], eye[3], forward[3];  // across[axis] takes (column, row, 1) to the world
  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < 3; i++) {
      across[axis][i] =
          rotation[0][axis] * camera.to_camera[0][i] + rotation[1][axis] * camera.to_camera[1][i];
    }
    forward[axis] = rotation[2][axis];
    eye[axis] = 0;
    for (int i = 0; i < 3; i++) eye[axis] -= rotation[i][axis] * camera.extrinsic[i][3];
    across[axis][2] += kOrthographic ? eye[axis] : forward[axis];
  }
  const double limit = camera.far * kWithinFar;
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

inline void unproject(const PointCamera* camera, const Cloud* cloud, bool is_float32) {
  if (cloud->rays) {
    (is_float32 ? unproject_rays<float> : unproject_rays<double>)(*camera, *cloud);
  } else if (is_float32) {
    (camera->orthographic ? unproject_with<float, true> : unproject_with<float, false>)(*camera,
                                                                                        *cloud);
  } else {
    (camera->orthographic ? unproject_with<double, true> : unproject_with<double, false>)(*camera,
                                                                                          *cloud);
  }
}

}  // namespace mjsim

#endif  // MJSIM_GL_POINTS_H_
