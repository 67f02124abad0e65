// A triangle mesh, laid out for the kernels: meshlets of neighbours that are culled together.
#ifndef MJSIM_RASTER_MESH_H_
#define MJSIM_RASTER_MESH_H_

#include <cstdint>

#include "buffer.h"
#include "cluster.h"

namespace raster {

// What is tested together: a meshlet's triangles, a node's children, or a packet's rays.
constexpr int kGroup = 16;

// A child has at most half of its parent's triangles, and a mesh has fewer than 2^31.
constexpr int kMaxTreeDepth = 28;

// A short meshlet is padded with triangles of no area.
struct alignas(64) Meshlet {
  float corner[3][3][kGroup];  // corner, axis, triangle
};

// The boxes around up to kGroup children, and the cones around their normals.
struct alignas(64) Node {
  float center[3][kGroup], half[3][kGroup];
  float axis[3][kGroup], sine[kGroup];  // sine > 1: the normals point every way
  int first;                            // the index of the first child, which the others follow
  unsigned children;                    // a bit for each
  bool leaf;                            // its children are meshlets, not nodes
};

// A corner's normal has three signed numbers, and whether wireframes draw the edge that leaves it.
//
//     bit  31   30   29  20 19  10 9    0
//         | 0 | wire |  z   |  y   |  x   |
constexpr int kNormalBits = 10;
constexpr uint32_t kWireBit = 1 << 3 * kNormalBits;

// What shading reads of one triangle.
struct Facet {
  Vec3 origin, edge1, edge2;
  uint32_t normal[3];
};

struct FacetUv {
  float uv[3][2], padding[2];
};

struct Mesh {
  Vec3 center, half;
  uint64_t serial;      // of this build of it
  uint64_t shape = 0;   // of an asset: equal for those that differ only in normals and uv
  bool curved = false;  // it stands for a curved primitive, whose normals are those of its corners
  Buffer<Meshlet> meshlets;
  Buffer<Node> nodes;      // the root first
  Buffer<Facet> facets;    // in the meshlets' order
  Buffer<FacetUv> uvs;     // likewise, or empty
  Buffer<uint32_t> faces;  // likewise: each triangle's place in the caller's order
};

struct Corner {
  Vec3 position, normal;
  float u, v;
};

struct Triangle {
  Corner corner[3];  // anticlockwise from outside
  int hidden_edge;   // the corner whose edge is a quad's diagonal, or -1
};

void build_mesh(const Buffer<Triangle>& triangles, bool textured, Clustering effort, Mesh& mesh);

}  // namespace raster

#endif  // MJSIM_RASTER_MESH_H_
