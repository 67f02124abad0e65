// What a mesh looks like at vectors of fragments. Neighbouring fragments mostly show the same few
// triangles, so those are listed once, lit a triangle to a lane, and read back from a table.
#pragma once

#include "surfaces.h"

namespace raster {
namespace {

// Not of unit length.
INLINE Vec unpack_normal(F bits) {
  const auto axis = [&](int k) {
    return to_float(I(U(bits) << (32 - kNormalBits * (k + 1))) >> (32 - kNormalBits));
  };
  return {axis(0), axis(1), axis(2)};
}

INLINE U count_bits(U sixteen) {
  U v = sixteen - (sixteen >> 1 & 0x5555);
  v = (v & 0x3333) + (v >> 2 & 0x3333);
  v = (v + (v >> 4)) & 0x0f0f;
  return (v + (v >> 8)) & 31;
}

class MeshSurface {
 public:
  INLINE MeshSurface(const Canvas& canvas, const Item& item, const Lighting& lighting)
      : canvas_(canvas), item_(item), lighting_(lighting), mesh_(*item.geometry.mesh) {}

  struct Interpolants {};

  INLINE void prepare(const uint32_t (*ids)[N], int vectors) {
    alignas(64) uint32_t triangles[kRoom];
    int size = 0;
    for (int i = 0; i < vectors; i++) {
      const U own = load(ids[i]);
      if (size && all(eq(own, splat(triangles[size - 1] + item_.id)))) {
        firsts_[i] = size - 1;
        alike_[i] = true;
        continue;
      }
      // Each lane finds the first that has its triangle.
      U first = lanes();
#pragma GCC unroll 16
      for (int lane = N - 2; lane >= 0; lane--)
        first = select(eq(own, splat(ids[i][lane])), splat(uint32_t(lane)), first);
      const Mask leads = eq(first, lanes());
      store(lanes_at(triangles, size), compress(leads, own - item_.id));
      slots_[i] = count_bits(bits(leads) & ((splat(1u) << first) - 1));
      firsts_[i] = size;
      alike_[i] = false;
      size += count(leads);
    }
    // A large triangle fills batch after batch.
    if (size == 1 && triangles[0] == lone_) return;
    lone_ = size == 1 ? triangles[0] : ~0u;
    for (int i = 0; i < size; i++) {
      __builtin_prefetch(&mesh_.facets[triangles[i]]);
      __builtin_prefetch(&mesh_.facets[triangles[i]].normal[2]);
    }
    store(lanes_at(triangles, size), splat(triangles[0]));
    set_up(triangles, size);
  }

  INLINE Interpolants place(int vector, const Pixels& pixels, const uint32_t*, Surface& out,
                            TexCoords& texel) const {
    const int first = firsts_[vector];
    if (alike_[vector]) {
      place(pixels, out, texel, [&](const float* row) { return splat(row[first]); });
    } else {
      const U slots = slots_[vector];
      place(pixels, out, texel,
            [&](const float* row) { return permute(load(row + first), slots); });
    }
    return {};
  }

  INLINE void illuminate(Interpolants, Mask, Surface&) const {}

 private:
  static constexpr int kRoom = (kBatch + 1) * N;

  // `pick` gives each lane its triangle's value in a row of a table.
  template <class Pick>
  INLINE void place(const Pixels& pixels, Surface& out, TexCoords& texel, Pick pick) const {
    const Material& material = item_.material;
    const Varying position = position_.read(pick);
    F s, t;
    locate(position, pixels.x, pixels.y, s, t);
    if (canvas_.frame.wireframe && material.lit) {
      s = clamp(s, 0, 1);
      t = min(max(t, 0), 1 - s);
    }
    out.position = position.at(s, t);
    out.normal = cross(position.b, position.a) * handedness_;
    for (int pass = 0; pass < lighting_.passes; pass++)
      out.light[pass] = light_[pass].read(pick).at(s, t);
    if (material.mapping == Mapping::kNone) return;

    const Varying texture = texture_.read(pick);
    if (material.mapping == Mapping::kHaze) {
      out.opacity = clamp(texture.at(s, t).x, 0, 1);
      return;
    }
    // The level of detail comes from the first pixel of the quad and its two neighbours.
    const F x = to_float(fragment_x(pixels.fragment) & ~1u) + 0.5f;
    const F y = to_float(fragment_y(pixels.fragment) & ~1u) + 0.5f;
    F s0, t0, s1, t1, s2, t2;
    locate(position, x, y, s0, t0);
    locate(position, x + 1, y, s1, t1);
    locate(position, x, y + 1, s2, t2);
    texel = on_texture(*material.texture, {texture.at(s, t), texture.step(s1 - s0, t1 - t0),
                                           texture.step(s2 - s0, t2 - t0)});
  }

  // A value at each triangle's first corner, and its changes to the other two.
  struct Varying {
    Vec base, a, b;
    INLINE Vec at(F s, F t) const { return base + a * s + b * t; }
    INLINE Vec step(F s, F t) const { return a * s + b * t; }
    INLINE Varying through(const Affine& m) const {
      return {m.point(base), m.vector(a), m.vector(b)};
    }
  };

  // A Varying for each listed triangle.
  struct Table {
    alignas(64) float rows[9][kRoom];

    INLINE void write(int first, const Varying& v) {
      const F values[9] = {v.base.x, v.base.y, v.base.z, v.a.x, v.a.y, v.a.z, v.b.x, v.b.y, v.b.z};
#pragma GCC unroll 9
      for (int k = 0; k < 9; k++) store(lanes_at(rows[k], first), values[k]);
    }
    template <class Pick>
    INLINE Varying read(Pick pick) const {
      const auto at = [&](int k) {
        return Vec{pick(rows[k]), pick(rows[k + 1]), pick(rows[k + 2])};
      };
      return {at(0), at(3), at(6)};
    }
  };

  __attribute__((noinline, flatten)) void set_up(const uint32_t* triangles, int size) {
    const Material& material = item_.material;
    Vec normals[kBatch][3];
    for (int i = 0; i < size; i += N) {
      F f[12];
      gather(mesh_.facets, load(triangles + i), f);
      const Varying local = {{f[0], f[1], f[2]}, {f[3], f[4], f[5]}, {f[6], f[7], f[8]}};
      position_.write(i, local.through(item_.to_eye));
      unrolled<3>(
          [&](int k) { normals[i / N][k] = unit(item_.to_local.pull(unpack_normal(f[9 + k]))); });
      if (material.mapping == Mapping::kLocal) {
        texture_.write(i, local.through(material.to_texture));
      } else if (material.mapping != Mapping::kNone) {
        F uv[8];
        gather(mesh_.uvs, load(triangles + i), uv);
        const Varying own = {{uv[0], uv[1], F{}},
                             {uv[2] - uv[0], uv[3] - uv[1], F{}},
                             {uv[4] - uv[0], uv[5] - uv[1], F{}}};
        texture_.write(i, own.through(material.to_texture));
      }
    }
    for (int i = 0; i < size; i += N) {
      if (material.mapping == Mapping::kHaze) {
        light_[0].write(i, {splat(material.color), Vec{}, Vec{}});
        continue;
      }
      const Varying eye = position_.read([&](const float* row) { return load(row + i); });
      const Vec corners[3] = {eye.base, eye.base + eye.a, eye.base + eye.b};
      lighting_.at<3>(material, corners, normals[i / N], nullptr, [&](int pass, const Vec* lit) {
        light_[pass].write(i, {lit[0], lit[1] - lit[0], lit[2] - lit[0]});
      });
    }
  }

  // Solves for the point p + s a + t b that a pixel shows.
  INLINE void locate(const Varying& position, F x, F y, F& s, F& t) const {
    const auto& [p, a, b] = position;
    const bool parallel = canvas_.projection.orthographic;
    const Vec ray = canvas_.ray(x, y);
    const F lean_x = parallel ? F{} : ray.x;
    const F lean_y = parallel ? F{} : ray.y;
    const F w = parallel ? ray.z : p.z;
    const F px = ray.x * w - p.x, py = ray.y * w - p.y;
    const F ax = a.x - lean_x * a.z;
    const F ay = a.y - lean_y * a.z;
    const F bx = b.x - lean_x * b.z;
    const F by = b.y - lean_y * b.z;
    const F per = inverse(ax * by - ay * bx);
    s = (px * by - py * bx) * per;
    t = (ax * py - ay * px) * per;
  }

  const Canvas& canvas_;
  const Item& item_;
  const Lighting& lighting_;
  const Mesh& mesh_;
  const float handedness_ = item_.to_eye.determinant() < 0 ? 1 : -1;
  uint32_t lone_ = ~0u;  // the triangle that the tables hold, if they hold just one

  // For each vector: where its triangles start in the tables, and each lane's place from there.
  int firsts_[kBatch];
  U slots_[kBatch];
  bool alike_[kBatch];  // all its lanes have the first triangle, and it has no slots
  Table position_, texture_, light_[kMaxPasses];
};

}  // namespace
}  // namespace raster
