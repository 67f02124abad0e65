#include "projection.h"

#include <cmath>

namespace raster {

Affine look_at(Vec3 eye, Vec3 forward, Vec3 up) {
  forward = unit(forward);
  const Vec3 right = unit(cross(forward, up));
  return Affine::from_rows(right, cross(right, forward), forward, eye);
}

Bounds bound(const Geometry& geometry, const Affine& to_view, const Projection& projection) {
  if (!usable(to_view)) return kNowhere;
  const auto radii = [&](float axial) {
    const Vec3 squares =
        to_view.x * to_view.x + to_view.y * to_view.y + to_view.z * to_view.z * axial;
    return Vec3{std::sqrt(squares.x), std::sqrt(squares.y), std::sqrt(squares.z)};
  };
  // Two balls or discs at the ends of the z axis, and all between them.
  const auto swept = [&](float extent, Vec3 half) {
    const Vec3 axis = to_view.z * extent, whole = abs(axis) + half;
    const float z = to_view.origin.z;
    if (z - whole.z < projection.near || z + whole.z > projection.far)
      return projection.bound(to_view.origin, whole);
    Bounds bounds = projection.bound(to_view.origin + axis, half);
    bounds.add(projection.bound(to_view.origin - axis, half));
    return bounds;
  };
  switch (geometry.shape) {
    case Shape::kSphere:
      return projection.bound(to_view.origin, radii(1));
    case Shape::kCapsule:
      return swept(geometry.extent, radii(1));
    case Shape::kCylinder:
    case Shape::kTube:
      return swept(1, radii(0));
    default:
      const auto [center, half] = geometry.box();
      return projection.bound(to_view.point(center), to_view.spread(half));
  }
}

}  // namespace raster
