// The alternative to the renderer's mesh path: packets of rays through a tree of each mesh's boxes.
// It finds hits and nothing else. benchmarks/mesh_paths.py builds and times it.
#include <algorithm>
#include <cstring>
#include <vector>

#include "mjsim/gl/_cpu/raster/linear.h"
#if defined(__AVX512DQ__)
#include "mjsim/gl/_cpu/raster/simd/avx512.h"
#elif defined(__AVX2__)
#include "mjsim/gl/_cpu/raster/simd/avx2.h"
#else
#include "mjsim/gl/_cpu/raster/simd/portable.h"
#endif
#include "mjsim/gl/_cpu/raster/simd/simd.h"

using namespace raster;

namespace {

struct Corners {
  Vec3 a, b, c;
};

struct Node {
  Vec3 low = {kHuge, kHuge, kHuge}, high = -low;
  int first = 0, count = 0, axis = 0;  // triangles, or with no count the first of two children

  void add(const Corners& t) {
    low = min(min(low, t.a), min(t.b, t.c)), high = max(max(high, t.a), max(t.b, t.c));
  }
  INLINE bool meets(const Vec& origin, const Vec& per, F reach) const {
    const Vec a = (low - origin) * per, b = (high - origin) * per;
    const F enter = max(max(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)), 0);
    return any(le(enter, min(min(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)), reach)));
  }
  float area() const {
    const Vec3 d = high - low;
    return d.x * d.y + d.y * d.z + d.z * d.x;
  }
};

struct Tree {
  std::vector<Corners> triangles;
  std::vector<Node> nodes;

  // Splits where the surface area heuristic is least.
  void split(int index, int first, int count) {
    Corners* t = &triangles[first];
    for (int i = 0; i < count; i++) nodes[index].add(t[i]);
    nodes[index].first = first, nodes[index].count = count;
    if (count <= 3) return;
    const auto sort = [&](int axis) {
      const Vec3 way = {float(axis == 0), float(axis == 1), float(axis == 2)};
      std::sort(t, t + count, [&](const Corners& p, const Corners& q) {
        return dot(p.a + p.b + p.c, way) < dot(q.a + q.b + q.c, way);
      });
    };
    float best = kInfinity;
    int half = count / 2;
    std::vector<float> right(count);
    for (int axis = 0; axis < 3; axis++) {
      sort(axis);
      Node before, after;
      for (int i = count - 1; i > 0; i--) after.add(t[i]), right[i] = after.area() * (count - i);
      for (int i = 1; i < count; i++) {
        before.add(t[i - 1]);
        const float cost = before.area() * i + right[i];
        if (cost < best) best = cost, half = i, nodes[index].axis = axis;
      }
    }
    sort(nodes[index].axis);
    const int child = nodes[index].first = nodes.size();
    nodes[index].count = 0;
    nodes.resize(child + 2);
    split(child, first, half), split(child + 1, first + half, count - half);
  }

  // Shortens `reach` to the nearest hit or, for shadows, to below zero at the first.
  template <bool shadow>
  void trace(const Vec& origin, const Vec& way, F& reach) const {
    const Vec per = {1 / way.x, 1 / way.y, 1 / way.z};
    const bool backward[3] = {way.x[0] < 0, way.y[0] < 0, way.z[0] < 0};
    int stack[256];
    stack[0] = 0;
    for (int size = 1; size;) {
      const Node& node = nodes[stack[--size]];
      if (!node.meets(origin, per, reach)) continue;
      if (!node.count) {
        stack[size++] = node.first + !backward[node.axis];
        stack[size++] = node.first + backward[node.axis];
      }
      for (int i = node.first; i < node.first + node.count; i++) {
        const Corners& t = triangles[i];
        const Vec from = origin - t.a, p = cross(way, t.c - t.a), q = cross(from, t.b - t.a);
        const F scale = inverse(dot(p, t.b - t.a));
        const F u = dot(from, p) * scale, v = dot(way, q) * scale, z = dot(q, t.c - t.a) * scale;
        const Mask hit = le(0, min(u, v, z)) & le(u + v, 1) & lt(z, reach);
        reach = select(hit, shadow ? splat(-1.0f) : z, reach);
      }
    }
  }
};

// Each packet is N values of the origins' x, y and z, then of the directions'.
template <bool shadow>
void trace_all(Tree* const* trees, const Affine* to_local, int count, const float* rays,
               int packets, float* reach) {
  // Boxes about the geoms in world space spare most packets most of the trees.
  std::vector<Node> boxes(count);
  for (int i = 0; i < count; i++) {
    const Node& root = trees[i]->nodes[0];
    const Affine pose = to_local[i].inverse();
    const Vec3 center = pose.point((root.low + root.high) * 0.5f);
    const Vec3 half = pose.spread((root.high - root.low) * 0.5f);
    boxes[i] = {center - half, center + half};
  }
  for (int k = 0; k < packets; k++, rays += 6 * N, reach += N) {
    const Vec origin = {load(rays), load(rays + N), load(rays + 2 * N)};
    const Vec way = {load(rays + 3 * N), load(rays + 4 * N), load(rays + 5 * N)};
    const Vec per = {1 / way.x, 1 / way.y, 1 / way.z};
    F t = load(reach);
    for (int i = 0; i < count; i++) {
      if (boxes[i].meets(origin, per, t))
        trees[i]->trace<shadow>(to_local[i].point(origin), to_local[i].vector(way), t);
    }
    store(reach, t);
  }
}

}  // namespace

extern "C" {

int lanes_in_packet() { return N; }

void* build(const float* corners, int count) {
  Tree* tree = new Tree{std::vector<Corners>(count), std::vector<Node>(1)};
  std::memcpy(tree->triangles.data(), corners, count * sizeof(Corners));
  tree->split(0, 0, count);
  return tree;
}

void trace(void* trees, const Affine* to_local, int count, const float* rays, int packets,
           float* reach, int shadow) {
  (shadow ? trace_all<true> : trace_all<false>)(static_cast<Tree**>(trees), to_local, count, rays,
                                                packets, reach);
}
}
