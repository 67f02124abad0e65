#include "mesh.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace raster {
namespace {

Vec3 face_normal(const Triangle& triangle) {
  const Corner* c = triangle.corner;
  return unit(cross(c[1].position - c[0].position, c[2].position - c[0].position));
}

bool drawable(const Triangle& triangle) {
  const Corner* c = triangle.corner;
  return usable(abs(c[0].position) + abs(c[1].position) + abs(c[2].position));
}

// How much a turn of the normal counts against the size of a node. Tuned on robots.
constexpr float kNormalWeight = 0.55f;

struct Site {
  float feature[6];  // centroid, then normal
  int triangle;
};

// Halves the sites along their widest feature, at boundaries of packets and groups.
void split(Site* sites, int count) {
  if (count <= kPacket) return;
  float low[6], high[6];
  std::fill_n(low, 6, kInfinity);
  std::fill_n(high, 6, -kInfinity);
  for (int i = 0; i < count; i++) {
    for (int k = 0; k < 6; k++) {
      low[k] = min(sites[i].feature[k], low[k]);
      high[k] = max(sites[i].feature[k], high[k]);
    }
  }

  // Weighing normals in makes packets that face one way, so that whole ones are culled.
  float extent[6];
  for (int k = 0; k < 6; k++) extent[k] = high[k] - low[k];
  const float weight =
      count <= 4 * kPacket * kPacket ? kNormalWeight * *std::max_element(extent, extent + 3) : 0;
  for (int k = 3; k < 6; k++) extent[k] *= weight;
  const int axis = std::max_element(extent, extent + 6) - extent;

  int node = kPacket;
  while (node * kPacket < count) node *= kPacket;
  const int half = (count + node - 1) / node / 2 * node;
  std::nth_element(sites, sites + half, sites + count, [axis](const Site& a, const Site& b) {
    return a.feature[axis] < b.feature[axis];
  });
  split(sites, half);
  split(sites + half, count - half);
}

uint32_t pack_normal(Vec3 normal, bool edge) {
  const auto bits = [](float v) {
    constexpr int kHalf = 1 << (kNormalBits - 1);
    return (static_cast<int>(clamp(v, -1, 1) * (kHalf - 1) + (kHalf + 0.5f)) - kHalf) &
           (2 * kHalf - 1);
  };
  return bits(normal.x) | bits(normal.y) << kNormalBits | bits(normal.z) << 2 * kNormalBits |
         edge * kWireBit;
}

struct Box {
  Vec3 low = {kInfinity, kInfinity, kInfinity}, high = -low;
  void add(Vec3 p) { low = min(p, low), high = max(p, high); }
  void add(const Box& box) { add(box.low), add(box.high); }
  Vec3 center() const { return (low + high) * 0.5f; }
  Vec3 half() const { return (high - low) * 0.5f; }
};

void put(float (*rows)[kPacket], int lane, Vec3 v) {
  rows[0][lane] = v.x;
  rows[1][lane] = v.y;
  rows[2][lane] = v.z;
}

void reset_groups(Buffer<Group>& groups, int nodes) {
  groups.reset((nodes + kPacket - 1) / kPacket);
  if (!nodes) return;
  Group& last = groups[groups.size() - 1] = {};
  for (int lane = 0; lane < kPacket; lane++) put(last.half, lane, {-1, -1, -1});
}

void put_node(Buffer<Group>& groups, int node, const Box& box, Vec3 axis, float sine) {
  Group& group = groups[node / kPacket];
  put(group.center, node % kPacket, box.center());
  put(group.half, node % kPacket, box.half());
  put(group.axis, node % kPacket, axis);
  group.sine[node % kPacket] = sine;
}

// Fills one packet and its facets, and returns its box.
Box pack(const Buffer<Triangle>& triangles, const int* order, int count, int index, bool cone,
         Mesh& mesh) {
  Box box;
  for (int lane = 0; lane < kPacket; lane++) {
    const Triangle& triangle = triangles[order[lane < count ? lane : 0]];
    const Corner* c = triangle.corner;
    Facet& facet = mesh.facets[index * kPacket + lane];
    facet.origin = c[0].position;
    facet.edge1 = c[1].position - c[0].position;
    facet.edge2 = c[2].position - c[0].position;
    for (int k = 0; k < 3; k++) {
      put(mesh.packets[index].corner[k], lane, c[lane < count ? k : 0].position);
      facet.normal[k] = pack_normal(c[k].normal, k != triangle.hidden_edge);
      box.add(c[k].position);
    }
    if (mesh.uvs.size()) {
      mesh.uvs[index * kPacket + lane] = {{{c[0].u, c[0].v}, {c[1].u, c[1].v}, {c[2].u, c[2].v}},
                                          {}};
    }
  }

  Vec3 axis = {0, 0, 0};
  float cosine = -1;
  if (cone) {
    Vec3 normals[kPacket];
    for (int i = 0; i < count; i++) axis = axis + (normals[i] = face_normal(triangles[order[i]]));
    axis = unit(axis);
    cosine = 1;
    for (int i = 0; i < count; i++) cosine = min(dot(axis, normals[i]), cosine);
  }
  put_node(mesh.groups, index, box, axis, cosine > 0 ? std::sqrt(1.0001f - cosine * cosine) : 2);
  return box;
}

}  // namespace

void build_mesh(const Buffer<Triangle>& triangles, bool textured, bool cluster, Mesh& mesh) {
  std::vector<int> order;
  order.reserve(triangles.size());
  for (int i = 0; i < triangles.size(); i++) {
    if (drawable(triangles[i])) order.push_back(i);
  }
  const int count = order.size();

  if (cluster) {
    std::vector<Site> sites(count);
    for (int i = 0; i < count; i++) {
      const Corner* c = triangles[order[i]].corner;
      const Vec3 p = (c[0].position + c[1].position + c[2].position) * (1 / 3.0f);
      const Vec3 n = face_normal(triangles[order[i]]);
      sites[i] = {{p.x, p.y, p.z, n.x, n.y, n.z}, order[i]};
    }
    split(sites.data(), count);
    for (int i = 0; i < count; i++) order[i] = sites[i].triangle;
  }

  const int packets = (count + kPacket - 1) / kPacket;
  mesh.packets.reset(packets);
  mesh.facets.reset(packets * kPacket);
  mesh.uvs.reset(textured ? packets * kPacket : 0);
  reset_groups(mesh.groups, packets);
  reset_groups(mesh.sections, mesh.groups.size());

  Box whole;
  for (int group = 0; group < mesh.groups.size(); group++) {
    Box box;
    for (int i = group * kPacket; i < min(packets, (group + 1) * kPacket); i++) {
      box.add(pack(triangles, &order[i * kPacket], min(count - i * kPacket, kPacket), i, cluster,
                   mesh));
    }
    put_node(mesh.sections, group, box, {0, 0, 0}, 2);
    whole.add(box);
  }
  mesh.center = count ? whole.center() : Vec3{0, 0, 0};
  mesh.half = count ? whole.half() : Vec3{0, 0, 0};
}

}  // namespace raster
