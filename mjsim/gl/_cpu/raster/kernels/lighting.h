// OpenGL's fixed-function lighting, with the viewer at the origin.
#pragma once

#include "../frame.h"
#include "../simd/simd.h"

namespace raster {
namespace {

constexpr int kMaxPasses = 1 + kMaxLights;

// For bases within 0..1.
INLINE F power_of(F base, const Power& power) {
  if (power.whole >= 0) {
    F result = power.whole & 1 ? base : splat(1.0f);
    for (int left = power.whole >> 1; left; left >>= 1) {
      base *= base;
      if (left & 1) result *= base;
    }
    return result;
  }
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

// MuJoCo draws one pass for the lights without shadows, then adds a pass for each of the others.
struct Lighting {
  const Light* lights;
  int plain, passes;  // the lights in the first pass, and the number of passes
  float ambient;

  // Fills out[0..passes). `normal` is a unit vector. The diffuse light is continued in a straight
  // line to where the normal would be `leaning`.
  INLINE void at(const Material& material, const Vec& position, const Vec& normal,
                 const Vec& leaning, Vec* out) const {
    const bool shiny = material.specular != 0;
    const Vec view = shiny ? -unit(position) : Vec{};
    const F facing = dot(normal, view);
    const Light* light = lights;
    for (int pass = 0; pass < passes; pass++) {
      const F base = splat(pass ? ambient : ambient + material.emission);
      Vec diffuse = {base, base, base}, specular = {};
      for (; light < lights + plain + pass; light++) {
        Vec way = splat(-light->direction);
        F strength = splat(1.0f);
        if (light->positional && !aim(*light, position, way, strength)) continue;
        const F cosine = dot(normal, way);
        diffuse = diffuse + (light->ambient +
                             light->diffuse * select(lt(0, cosine), dot(leaning, way), F{})) *
                                strength;
        if (!shiny) continue;
        const F half = (cosine + facing) * inverse_root(max(2 + 2 * dot(way, view), 1e-12f));
        const Mask highlighted = lt(0, cosine) & lt(material.shininess.threshold, half);
        if (!any(highlighted)) continue;
        specular =
            specular + light->specular *
                           select(highlighted,
                                  power_of(clamp(half, 0, 1), material.shininess) * strength, F{});
      }
      out[pass] = saturate(diffuse * material.color + specular * material.specular);
    }
  }

  // Finds the way to a spot light and how much of it arrives. Returns false if none does.
  static INLINE bool aim(const Light& light, const Vec& position, Vec& way, F& strength) {
    way = light.position - position;
    const F square = dot(way, way) + 1e-30f, per = inverse_root(square);
    way = way * per;
    if (light.cos_cutoff >= -1) {
      const F cosine = -dot(way, light.direction);
      const Mask within = le(light.cos_cutoff, cosine);
      if (!any(within)) return false;
      strength = select(within, power_of(clamp(cosine, 0, 1), light.falloff), F{});
    }
    const Vec3& a = light.attenuation;
    if (light.attenuated) strength *= rough_inverse(a.x + square * (a.y * per + a.z));
    return true;
  }
};

}  // namespace
}  // namespace raster
