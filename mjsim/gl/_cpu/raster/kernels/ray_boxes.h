// Shadow rays against the boxes of one mesh's tree, along the axes of those boxes.
#pragma once

#include "boxes.h"
#include "casters.h"

namespace raster {
namespace {

// A ray's parameter is its depth, and it has a term for each axis that turns a side of a box into
// the depth at which the ray crosses it: by subtraction if orthographic, and else as a factor.
template <bool orthographic>
struct Slabs {
  Vec first, second;  // the two sides if orthographic, and else the centre and the half-extent

  // That of one lane, in every lane.
  INLINE Slabs only(int lane) const {
    const auto one = [&](const Vec& v) { return splat(Vec3{v.x[lane], v.y[lane], v.z[lane]}); };
    return {one(first), one(second)};
  }

  INLINE Mask met(const Vec& terms, F depth) const {
    // Positive depths are ordered as their bits are, which more of a processor's units compare.
    I enter = {}, exit = I(depth);
    const F firsts[3] = {first.x, first.y, first.z}, seconds[3] = {second.x, second.y, second.z};
    unrolled<3>([&](int k) {
      const F term = k == 0 ? terms.x : k == 1 ? terms.y : terms.z, middle = firsts[k] * term;
      const I in = I(orthographic ? firsts[k] - term : middle - seconds[k] * abs(term));
      const I out = I(orthographic ? seconds[k] - term : middle + seconds[k] * abs(term));
      enter = !k ? in : in > enter ? in : enter;
      exit = out < exit ? out : exit;
    });
    return lt(enter, exit);
  }
};

template <bool orthographic>
class RaysInMesh {
 public:
  RaysInMesh() = default;
  INLINE RaysInMesh(const Projection& projection, const Caster& caster) {
    const Mesh& mesh = *caster.geometry.mesh;
    const Affine m = mesh.turn.transposed() * caster.to_local;
    light_ = m.origin;
    from_texels_ = {m.x * projection.sx, m.y * projection.sy, m.z,
                    m.x * projection.ox + m.y * projection.oy + (orthographic ? m.origin : m.z)};
    const Vec per = inverses(splat(m.z));
    per_depth_ = {per.x[0], per.y[0], per.z[0]};
    // More than rounding moves a ray by.
    const Vec3 reach =
        abs(caster.to_light.origin) + caster.to_light.spread(abs(mesh.center) + mesh.half);
    const float farthest =
        reach.x + reach.y + reach.z + (orthographic ? 2 * abs(projection.ox) : 0);
    margin_ = m.spread(Vec3{1, 1, 1}) * (1e-6f * farthest);
  }

  INLINE Vec terms(F x, F y) const {
    const Vec v = from_texels_.origin + from_texels_.x * x + from_texels_.y * y;
    return orthographic ? v * per_depth_ : inverses(v);
  }

  INLINE Slabs<orthographic> slabs(const Boxes& boxes) const {
    const Vec center = boxes.center, half = boxes.half + margin_;
    if (!orthographic) return {center - light_, half};
    const Vec middle = center * per_depth_, reach = half * abs(per_depth_);
    return {middle - reach, middle + reach};
  }

 private:
  static INLINE Vec inverses(const Vec& v) {
    return {inverse(slanted(v.x)), inverse(slanted(v.y)), inverse(slanted(v.z))};
  }

  Affine from_texels_;  // to a ray's origin if orthographic, and else to its direction
  Vec3 light_, per_depth_, margin_;
};

}  // namespace
}  // namespace raster
