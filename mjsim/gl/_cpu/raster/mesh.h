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

// The boxes around up to kGroup children, and the cones around their normals. A dense mesh is drawn
// as fast as it comes from memory, so they are packed, and rounded outwards.
//
//     bit   31    24 23    16 15     8 7      0
//     box  |    half-extent  |     centre      |
//     cone |  sine  |   z    |   y    |   x    |
//
// Read as a float, a box's whole word is its half-extent. Its centre counts Mesh::step from
// Mesh::corner. A cone's axis is signed and at most kConeUnit long, and that length scales its
// sine.
struct alignas(64) Node {
  uint32_t box[3][kGroup], cone[kGroup];
};
constexpr int kLastStep = 0xffff;
constexpr float kConeUnit = 128;

struct Children {
  int first;      // the others follow it
  uint16_t set;   // a bit for each
  bool meshlets;  // and not nodes
};

// A corner's normal has three signed numbers, and whether wireframes draw the edge that leaves it.
// The first corner also says whether the triangle lies on the mesh's convex hull.
//
//     bit    31     30   29  20 19  10 9    0
//         | hull | wire |  z   |  y   |  x   |
constexpr int kNormalBits = 10;
constexpr uint32_t kWireBit = 1 << 3 * kNormalBits, kHullBit = kWireBit << 1;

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
  Affine turn;          // from the axes that its nodes are aligned with
  Vec3 corner, step;    // along those, of the grid that the nodes' centres lie on
  uint64_t serial;      // equal only for equal meshes
  uint64_t shape = 0;   // of an asset: equal for those that differ only in normals and uv
  bool curved = false;  // it stands for a curved primitive, whose normals are those of its corners
  Buffer<Meshlet> meshlets;
  Buffer<Node> nodes;         // the root first
  Buffer<Children> children;  // of each node
  Buffer<Facet> facets;       // in the meshlets' order
  Buffer<FacetUv> uvs;        // likewise, or empty
  Buffer<uint32_t> faces;     // likewise: each triangle's place in the caller's order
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
