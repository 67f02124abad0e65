// OpenGL's fixed-function lighting, with the viewer at the origin.
#pragma once

#include "../frame.h"
#include "../simd/simd.h"

namespace raster {
namespace {

constexpr int kMaxPasses = 1 + kMaxLights;

// For bases within 0..1.
INLINE F fractional_power(F base, const Power& power) {
  // The logarithm is a series in (m - 1) / (m + 1), which stays exact as the base nears 1.
  // Both polynomials are fits: of log2 for m within a factor of sqrt(2) of 1, and of 2^f on 0..1.
  constexpr int32_t kBitsOfRootHalf = 0x3f3504f3;
  const I exponent = (I(max(base, 1e-20f)) - kBitsOfRootHalf) >> 23;
  const F m = F(U(max(base, 1e-20f)) - (U(exponent) << 23));
  const F s = (m - 1) * rough_inverse(m + 1);
  const F log = max((to_float(exponent) + s * (2.88539f + s * s * 0.9787f)) * power.exponent, -60);
  const F whole = floor(log), f = log - whole;
  return F(U(1 + f * (0.6951f + f * (0.2268f + f * 0.0781f))) + (U(truncate(whole)) << 23));
}

template <int count>
INLINE void raise_to(const Power& power, F (&bases)[count]) {
  if (power.whole < 0)
    return unrolled<count>([&](int k) { bases[k] = fractional_power(bases[k], power); });
  F squares[count];
  unrolled<count>([&](int k) {
    squares[k] = bases[k];
    if (!(power.whole & 1)) bases[k] = splat(1.0f);
  });
  for (int left = power.whole >> 1; left; left >>= 1) {
    unrolled<count>([&](int k) { squares[k] *= squares[k]; });
    if (left & 1) unrolled<count>([&](int k) { bases[k] *= squares[k]; });
  }
}

// MuJoCo draws one pass for the lights without shadows, then adds a pass for each of the others.
struct Lighting {
  const Light* lights;
  int unshadowed, passes;  // the lights in the first pass, and the number of passes
  float ambient;

  // Lights `count` vectors of points together, since each is one long chain of operations. It calls
  // `emit(pass, colours)` for each pass. Normals are unit vectors. The diffuse light is continued
  // in a straight line to where the normal would be `leaning`, unless that is null.
  template <int count, class Emit>
  INLINE void at(const Material& material, const Vec* positions, const Vec* normals,
                 const Vec* leaning, Emit emit) const {
    const bool shiny = material.specular != 0;
    Vec views[count] = {};
    F facing[count] = {};
    if (shiny) {
      unrolled<count>([&](int k) {
        views[k] = -unit(positions[k]);
        facing[k] = dot(normals[k], views[k]);
      });
    }
    const Light* light = lights;
    for (int pass = 0; pass < passes; pass++) {
      Vec sums[count];
      unrolled<count>([&](int k) {
        sums[k] = splat(material.color * (pass ? ambient : ambient + material.emission));
      });
      for (; light < lights + unshadowed + pass; light++) {
        const auto add = [&](const Vec* ways, auto scaled) {
          const Vec3 diffuse = light->diffuse * material.color,
                     even = light->ambient * material.color;
          F cosines[count];
          unrolled<count>([&](int k) {
            cosines[k] = dot(normals[k], ways[k]);
            const F share = leaning ? select(lt(0, cosines[k]), dot(leaning[k], ways[k]), F{})
                                    : max(cosines[k], 0);
            sums[k] = sums[k] + scaled(k, even + diffuse * share);
          });
          if (!shiny) return;
          F halves[count];
          Mask highlighted[count], some = {};
          unrolled<count>([&](int k) {
            const F half = (cosines[k] + facing[k]) *
                           inverse_root(max(2 + 2 * dot(ways[k], views[k]), 1e-12f));
            highlighted[k] =
                lt(light->grazing, cosines[k]) & lt(material.shininess.threshold, half);
            some = some | highlighted[k];
            halves[k] = clamp(half, 0, 1);
          });
          if (!any(some)) return;
          raise_to(material.shininess, halves);
          const Vec3 specular = light->specular * material.specular;
          unrolled<count>([&](int k) {
            sums[k] = sums[k] + specular * scaled(k, select(highlighted[k], halves[k], F{}));
          });
        };
        Vec ways[count];
        F strengths[count];
        if (!light->positional) {
          unrolled<count>([&](int k) { ways[k] = splat(-light->direction); });
          add(ways, [](int, const auto& value) { return value; });
        } else if (aim(*light, positions, ways, strengths)) {
          add(ways, [&](int k, const auto& value) { return value * strengths[k]; });
        }
      }
      unrolled<count>([&](int k) { sums[k] = saturate(sums[k]); });
      emit(pass, sums);
    }
  }

  // Finds the way to a spot light and how much of it arrives. Returns false if none does.
  template <int count>
  static INLINE bool aim(const Light& light, const Vec* positions, Vec* ways,
                         F (&strengths)[count]) {
    F distances[count], cosines[count];
    Mask some = {};
    unrolled<count>([&](int k) {
      const Vec way = light.position - positions[k];
      const F square = dot(way, way) + 1e-30f, per = inverse_root(square);
      ways[k] = way * per;
      distances[k] = square * per;
      cosines[k] = -dot(ways[k], light.direction);
      some = some | le(light.cos_cutoff, cosines[k]);
      strengths[k] = clamp(cosines[k], 0, 1);
    });
    if (!any(some)) return false;
    raise_to(light.falloff, strengths);
    const Vec3& a = light.attenuation;
    unrolled<count>([&](int k) {
      if (light.attenuated)
        strengths[k] *= rough_inverse(a.x + distances[k] * (a.y + distances[k] * a.z));
      strengths[k] = select(le(light.cos_cutoff, cosines[k]), strengths[k], F{});
    });
    return true;
  }
};

}  // namespace
}  // namespace raster
