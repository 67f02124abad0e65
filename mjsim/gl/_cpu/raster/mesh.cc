#include "mesh.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "digest.h"

namespace raster {
namespace {

Float4 widen(Vec3 v) { return Float4{v.x, v.y, v.z, 0}; }
Vec3 narrow(Float4 v) { return {v[0], v[1], v[2]}; }

// Returns false for a triangle that no view shows.
bool make_site(const Triangle& triangle, int index, Site& site) {
  const Vec3 a = triangle.corner[0].position;
  const Vec3 b = triangle.corner[1].position;
  const Vec3 c = triangle.corner[2].position;
  const Vec3 normal = unit(cross(b - a, c - a));
  site = {widen(min(a, min(b, c))), widen(max(a, max(b, c))), widen(normal), index, 0};
  return usable(abs(a) + abs(b) + abs(c)) && dot(normal, normal) > 0;
}

uint32_t pack_normal(Vec3 normal, bool wire) {
  const auto bits = [](float v) {
    constexpr int kHalf = 1 << (kNormalBits - 1);
    const int biased = clamp(v, -1, 1) * (kHalf - 1) + (kHalf + 0.5f);
    return (biased - kHalf) & (2 * kHalf - 1);
  };
  return bits(normal.x) | bits(normal.y) << kNormalBits | bits(normal.z) << 2 * kNormalBits |
         wire * kWireBit;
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
    sites_.reserve(triangles.size());
    for (int i = 0; i < triangles.size(); i++) {
      Site site;
      if (make_site(triangles[i], i, site)) sites_.push_back(site);
    }
  }

  void build(bool textured) {
    const int count = sites_.size(), meshlets = (count + kGroup - 1) / kGroup;
    nodes_.resize(1);
    const Extent whole = build_node(0, 0, count);
    mesh_.center = count ? narrow(whole.low + whole.high) * 0.5f : Vec3{};
    mesh_.half = count ? narrow(whole.high - whole.low) * 0.5f : Vec3{};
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
    node.leaf = capacity == kGroup;
    node.first = node.leaf ? begin / kGroup : nodes_.size();
    node.children = (1u << count) - 1;
    if (!node.leaf) nodes_.resize(nodes_.size() + count);
    Extent whole;
    for (int child = 0; child < count; child++) {
      const int from = cuts[child], to = cuts[child + 1];
      Extent extent;
      if (node.leaf) {
        for (int i = from; i < to; i++) extent.add(sites_[i]);
      } else {
        extent = build_node(node.first + child, from, to);
      }
      bound_child(node, child, extent, from, to);
      whole.add(extent);
    }
    nodes_[index] = node;
    return whole;
  }

  void bound_child(Node& node, int child, const Extent& extent, int begin, int end) const {
    const Vec3 axis = unit(narrow(extent.low_normal + extent.high_normal));
    float cosine = 1;
    for (int i = begin; i < end && cosine > 0; i++) {
      cosine = min(dot(axis, narrow(sites_[i].normal)), cosine);
    }
    put(node.center, child, narrow(extent.low + extent.high) * 0.5f);
    put(node.half, child, narrow(extent.high - extent.low) * 0.5f);
    put(node.axis, child, axis);
    node.sine[child] = cosine > 0 ? std::sqrt(1.0001f - cosine * cosine) : 2;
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
  std::vector<Site> sites_;
  std::vector<Node> nodes_;
};

}  // namespace

void build_mesh(const Buffer<Triangle>& triangles, bool textured, Clustering effort, Mesh& mesh) {
  mesh.serial = next_serial();
  Builder(triangles, effort, mesh).build(textured);
}

}  // namespace raster
