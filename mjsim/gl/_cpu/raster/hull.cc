#include "hull.h"

#include <cstring>

namespace raster {
namespace {

// Of the mesh's size: how far a corner may stand above a plane that still counts as the hull's.
constexpr float kTolerance = 1e-4f;
// Of the mesh's area. Smaller triangles are not tried, which bounds the work for each mesh.
constexpr float kLeastShare = 1.0f / 1024;

// Looks for a corner above a plane.
class Search {
 public:
  explicit Search(const Mesh& mesh) : mesh_(mesh) {}

  bool finds_above(Vec3 normal, float height) {
    normal_ = normal;
    turned_ = mesh_.turn.pull(normal);
    height_ = height;
    // Neighbours mostly lie under the same corner.
    return is_above(last_) || descend(0);
  }

 private:
  bool is_above(int meshlet) const {
    int found = 0;
    for (const auto& axes : mesh_.meshlets[meshlet].corner) {
      for (int i = 0; i < kGroup; i++)
        found |= dot(normal_, Vec3{axes[0][i], axes[1][i], axes[2][i]}) > height_;
    }
    return found;
  }

  // The highest box first.
  bool descend(int index) {
    const Children children = mesh_.children[index];
    const auto& box = mesh_.nodes[index].box;
    const Vec3 per_step = turned_ * mesh_.step;
    const float limit = height_ - dot(turned_, mesh_.corner);
    float half[3][kGroup], tops[kGroup];
    std::memcpy(half, box, sizeof half);
    for (int i = 0; i < kGroup; i++) {
      const auto steps = [&](int axis) { return float(int(box[axis][i] & 0xffff)); };
      tops[i] = dot(per_step, Vec3{steps(0), steps(1), steps(2)}) +
                dot(abs(turned_), Vec3{half[0][i], half[1][i], half[2][i]});
    }
    unsigned set = 0;
    for (int i = 0; i < kGroup; i++) set |= (tops[i] > limit) << i;
    for (set &= children.set; set;) {
      int best = __builtin_ctz(set);
      for (unsigned left = set; left &= left - 1;)
        best = tops[__builtin_ctz(left)] > tops[best] ? __builtin_ctz(left) : best;
      set ^= 1u << best;
      if (children.meshlets ? is_above(last_ = children.first + best)
                            : descend(children.first + best))
        return true;
    }
    return false;
  }

  const Mesh& mesh_;
  Vec3 normal_, turned_;
  float height_;
  int last_ = 0;
};

}  // namespace

void mark_hull(Mesh& mesh) {
  float total = 0;
  for (const Facet& facet : mesh.facets) total += length(cross(facet.edge1, facet.edge2));
  const float tolerance = kTolerance * length(mesh.half);
  Search search(mesh);
  for (Facet& facet : mesh.facets) {
    const Vec3 area = cross(facet.edge1, facet.edge2), normal = unit(area);
    if (length(area) > kLeastShare * total &&
        !search.finds_above(normal, dot(normal, facet.origin) + tolerance))
      facet.normal[0] |= kHullBit;
  }
}

}  // namespace raster
