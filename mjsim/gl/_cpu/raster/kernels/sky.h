// The shape of the sky: an upright prism about the eye, which hides whatever is beyond it.
// Points are in the space of Frame::to_sky.
#pragma once

#include "facets.h"

namespace raster {
namespace {

// The radius that the prism would need to reach a point.
INLINE F sky_extent(const Frame& frame, const Vec& p) {
  const F side = (floor(angle_of(p.x, p.z) * frame.sky_sides) + 0.5f) * (1 / frame.sky_sides);
  const F outward = p.x * sine(side + 0.25f) + p.z * sine(side);
  return max(outward * (frame.sky_radius / frame.sky_apothem), abs(p.y));
}

__attribute__((noinline, cold)) Mask within_sides(const Frame& frame, F x, F y, F z) {
  return le(sky_extent(frame, {x, y, z}), frame.sky_radius);
}

// Only the points between the circles inside and around the prism need its sides.
INLINE Mask within_sky(const Frame& frame, Mask asked, const Vec& p) {
  const F square = max(p.x * p.x + p.z * p.z, p.y * p.y);
  const Mask inner = asked & le(square, frame.sky_apothem * frame.sky_apothem);
  const Mask unsure = asked & ~inner & le(square, frame.sky_radius * frame.sky_radius);
  return any(unsure) ? inner | (unsure & within_sides(frame, p.x, p.y, p.z)) : inner;
}

}  // namespace
}  // namespace raster
