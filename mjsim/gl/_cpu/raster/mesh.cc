#include "mesh.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "digest.h"
#include "hull.h"

namespace raster {
namespace {

Float4 widen(Vec3 v) { return Float4{v.x, v.y, v.z, 0}; }
Vec3 narrow(Float4 v) { return {v[0], v[1], v[2]}; }

// Returns false for a triangle that no view shows.
bool make_site(const Triangle& triangle, int index, const Affine* turn, Site& site) {
  const Vec3 a = triangle.corner[0].position;
  const Vec3 b = triangle.corner[1].position;
  const Vec3 c = triangle.corner[2].position;
  const Vec3 normal = unit(cross(b - a, c - a));
  const auto turned = [&](Vec3 v) { return turn ? turn->pull(v) : v; };
  const Vec3 p = turned(a), q = turned(b), r = turned(c);
  site = {widen(min(p, min(q, r))), widen(max(p, max(q, r))), widen(turned(normal)), index, 0};
  return usable(abs(a) + abs(b) + abs(c)) && dot(normal, normal) > 0;
}

// The axes along which the triangles have the smallest boxes. MuJoCo turns a mesh to its axes of
// inertia, which are seldom those that its flat faces and long edges follow.
Affine natural_axes(const Buffer<Triangle>& triangles) {
  constexpr int kJudges = 192, kCandidates = 24;
  std::vector<std::pair<Vec3, Vec3>> edges;
  for (int i = 0; i < triangles.size(); i += triangles.size() / kJudges + 1) {
    const Corner* c = triangles[i].corner;
    Vec3 a = c[1].position - c[0].position, b = c[2].position - c[0].position;
    if (dot(b, b) > dot(a, a)) std::swap(a, b);
    if (usable(abs(a) + abs(b)) && length(cross(a, b)) > 0) edges.emplace_back(a, b);
  }
  const auto cost = [&](const Affine& axes) {
    float sum = 0;
    for (const auto& [first, second] : edges) {
      const Vec3 a = axes.pull(first), b = axes.pull(second);
      const Vec3 size = max(max(abs(a), abs(b)), abs(a - b));
      sum += std::sqrt(size.x * size.y + size.y * size.z + size.z * size.x);
    }
    return sum;
  };
  Affine best = kIdentity;
  float least = cost(best);
  const auto consider = [&](Vec3 along, Vec3 across) {
    const Vec3 x = unit(along), z = unit(cross(x, unit(cross(across, x))));
    const Affine axes = {x, cross(z, x), z, {}};
    if (!(abs(axes.determinant() - 1) < 1e-6f && abs(dot(x, z)) < 2e-7f)) return;
    const float own = cost(axes);
    if (own < least) best = axes;
    least = min(own, least);
  };
  // First a triangle's normal or edge gives one axis, and then another's turns the rest about it.
  const size_t stride = edges.size() / kCandidates + 1;
  for (size_t i = 0; i < edges.size(); i += stride) {
    const auto& [a, b] = edges[i];
    consider(a, cross(a, b));
    consider(b, cross(a, b));
  }
  const Affine first = best;
  for (size_t i = 0; i < edges.size(); i += stride) {
    for (const Vec3 axis : {first.x, first.y, first.z})
      consider(axis, cross(edges[i].first, edges[i].second));
  }
  return best;
}

uint32_t pack_normal(Vec3 normal, bool wire) {
  typedef int Int4 __attribute__((vector_size(16)));
  constexpr int kHalf = 1 << (kNormalBits - 1);
  const Float4 one = Float4{} + 1;
  Float4 v = widen(normal);
  v = v > -one ? v : -one;  // NaN too
  v = v < one ? v : one;
  const Int4 biased = __builtin_convertvector(v * float(kHalf - 1) + (kHalf + 0.5f), Int4);
  const Int4 bits = (biased - kHalf) & (2 * kHalf - 1);
  return bits[0] | bits[1] << kNormalBits | bits[2] << 2 * kNormalBits | wire * kWireBit;
}

// Rounds the half-extent up.
uint32_t pack_box(float half, int center) {
  uint32_t bits;
  std::memcpy(&bits, &half, sizeof bits);
  return ((bits + 0xffff) & 0xffff0000) | center;
}

void put(float (*rows)[kGroup], int lane, Vec3 v) {
  rows[0][lane] = v.x;
  rows[1][lane] = v.y;
  rows[2][lane] = v.z;
}

class Builder {
 public:
  Builder(const Buffer<Triangle>& triangles, Clustering effort, Mesh& mesh)
      : triangles_(triangles), effort_(effort), mesh_(mesh) {
    const bool turns = effort == Clustering::kThorough && triangles.size() > kGroup * kGroup;
    mesh.turn = turns ? natural_axes(triangles) : kIdentity;
    sites_.reserve(triangles.size());
    for (int i = 0; i < triangles.size(); i++) {
      Site site;
      if (!make_site(triangles[i], i, turns ? &mesh.turn : nullptr, site)) continue;
      sites_.push_back(site);
      turned_.add(site);
      if (turns) make_site(triangles[i], i, nullptr, site);
      upright_.add(site);
    }
  }

  void build(bool textured) {
    const int count = sites_.size(), meshlets = (count + kGroup - 1) / kGroup;
    nodes_.resize(1);
    children_.resize(1);
    mesh_.center = count ? narrow(upright_.low + upright_.high) * 0.5f : Vec3{};
    mesh_.half = count ? narrow(upright_.high - upright_.low) * 0.5f : Vec3{};
    mesh_.corner = count ? narrow(turned_.low) : Vec3{};
    mesh_.step = count ? narrow(turned_.high - turned_.low) * (1.0f / kLastStep) : Vec3{};
    build_node(0, 0, count);
    std::copy(children_.begin(), children_.end(), mesh_.children.reset(children_.size()));
    std::copy(nodes_.begin(), nodes_.end(), mesh_.nodes.reset(nodes_.size()));
    mesh_.meshlets.reset(meshlets);
    mesh_.facets.reset(meshlets * kGroup);
    mesh_.faces.reset(meshlets * kGroup);
    mesh_.uvs.reset(textured ? meshlets * kGroup : 0);
    for (int i = 0; i < meshlets * kGroup; i++) pack(i);
  }

 private:
  // Fills a node, and all below it, from the sites begin..end.
  Extent build_node(int index, int begin, int end) {
    // Its children are as large as a full tree of one level less, or as near to that as they get.
    int64_t capacity = kGroup;
    while (capacity * kGroup < end - begin) capacity *= kGroup;
    int cuts[kGroup + 1] = {begin, end}, count = end > begin;
    while (count && count < kGroup) {
      int widest = 0;
      const auto size = [&](int child) { return cuts[child + 1] - cuts[child]; };
      for (int i = 1; i < count; i++) widest = size(i) > size(widest) ? i : widest;
      if (size(widest) <= capacity) break;
      const int cut = cuts[widest] + divide(&sites_[cuts[widest]], size(widest), effort_);
      std::copy_backward(cuts + widest + 1, cuts + count + 1, cuts + count + 2);
      cuts[widest + 1] = cut;
      count++;
    }

    Node node = {};
    const bool leaf = capacity == kGroup;
    const int first = leaf ? begin / kGroup : nodes_.size();
    children_[index] = {first, uint16_t((1u << count) - 1), leaf};
    if (!leaf) nodes_.resize(nodes_.size() + count);
    children_.resize(nodes_.size());
    Extent whole;
    for (int child = 0; child < count; child++) {
      const int from = cuts[child], to = cuts[child + 1];
      Extent extent;
      if (leaf) {
        for (int i = from; i < to; i++) extent.add(sites_[i]);
      } else {
        extent = build_node(first + child, from, to);
      }
      bound_child(node, child, extent, from, to);
      whole.add(extent);
    }
    nodes_[index] = node;
    return whole;
  }

  void bound_child(Node& node, int child, const Extent& extent, int begin, int end) const {
    const Float4 corner = widen(mesh_.corner), step = widen(mesh_.step);
    // What turning the corners, and unpacking the centre, may move them by.
    const Vec3 reach = abs(mesh_.center) + mesh_.half;
    const float rounding = 1.5e-6f * (reach.x + reach.y + reach.z);
    for (int k = 0; k < 3; k++) {
      const float middle = (extent.low[k] + extent.high[k]) / 2;
      const int steps = clamp((middle - corner[k]) / step[k] + 0.5f, 0, kLastStep);
      const float center = corner[k] + steps * step[k];
      node.box[k][child] =
          pack_box(max(extent.high[k] - center, center - extent.low[k]) + rounding, steps);
    }

    const Vec3 mean = unit(narrow(extent.low_normal + extent.high_normal)) * (kConeUnit - 1);
    const Vec3 axis = {std::round(mean.x), std::round(mean.y), std::round(mean.z)};
    const Vec3 way = unit(axis);
    float cosine = 1;
    for (int i = begin; i < end && cosine > 0; i++) {
      cosine = min(dot(way, narrow(sites_[i].normal)), cosine);
    }
    const uint32_t sine =
        cosine > 0 ? std::ceil(length(axis) * std::sqrt(1.0001f - cosine * cosine)) : 255;
    const auto byte = [](float v) { return uint32_t(int(v) & 255); };
    node.cone[child] = byte(axis.x) | byte(axis.y) << 8 | byte(axis.z) << 16 | sine << 24;
  }

  void pack(int index) {
    const bool padding = size_t(index) >= sites_.size();
    mesh_.faces[index] = (padding ? sites_.back() : sites_[index]).triangle;
    const Triangle& triangle = triangles_[mesh_.faces[index]];
    const Corner* c = triangle.corner;
    Facet& facet = mesh_.facets[index];
    facet.origin = c[0].position;
    facet.edge1 = c[1].position - c[0].position;
    facet.edge2 = c[2].position - c[0].position;
    for (int k = 0; k < 3; k++) {
      put(mesh_.meshlets[index / kGroup].corner[k], index % kGroup, c[padding ? 0 : k].position);
      facet.normal[k] = pack_normal(c[k].normal, k != triangle.hidden_edge && !padding);
    }
    if (!mesh_.uvs.size()) return;
    mesh_.uvs[index] = {{{c[0].u, c[0].v}, {c[1].u, c[1].v}, {c[2].u, c[2].v}}, {}};
  }

  const Buffer<Triangle>& triangles_;
  const Clustering effort_;
  Mesh& mesh_;
  Extent upright_, turned_;  // along the mesh's own axes, and along those of its nodes
  std::vector<Site> sites_;
  std::vector<Node> nodes_;
  std::vector<Children> children_;
};

}  // namespace

void build_mesh(const Buffer<Triangle>& triangles, bool textured, Clustering effort, Mesh& mesh) {
  mesh.serial = next_serial();
  Builder(triangles, effort, mesh).build(textured);
  if (effort == Clustering::kThorough) mark_hull(mesh);
}

}  // namespace raster
