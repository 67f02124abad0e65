#include "cluster.h"

#include <algorithm>
#include <cmath>

#include "mesh.h"

namespace raster {
namespace {

constexpr int kFeatures = 7;  // the centre, the normal, and the size
constexpr int kBins = 8;
constexpr int kSamples = 192;  // of the sites, on which the cuts of a long run are judged

// What drawing a triangle costs whatever its box, as a share of the whole run's box. Tuned on
// robots.
constexpr float kFixedCost = 0.1f;

float feature(const Site& site, int which) {
  if (which < 3) return site.low[which] + site.high[which];
  if (which < 6) return site.normal[which - 3];
  const Float4 size = site.high - site.low;
  return size[0] + size[1] + size[2];
}

float area(const Extent& extent) {
  const Float4 size = extent.high - extent.low;
  return size[0] * size[1] + size[1] * size[2] + size[2] * size[0];
}

// The share of directions from which a cone around these normals cannot be culled.
float exposure(const Extent& extent) {
  const Float4 size = extent.high_normal - extent.low_normal;
  const float sine = 0.5f * length({size[0], size[1], size[2]});
  return 0.5f + 0.5f * min(sine, 1.0f);
}

// The nearest size for a first part. Neither part is tiny, which bounds the depth of the tree.
int whole_meshlets(float size, int count) {
  const int meshlets = (count + kGroup - 1) / kGroup, least = max(meshlets / 8, 1);
  return kGroup * std::clamp(int(size / kGroup + 0.5f), least, meshlets - least);
}

struct Cut {
  int feature, size;
  float cost;
};

// The surface area heuristic, with each part weighed by its exposure.
Cut cheapest_cut(const Site* sites, int count) {
  const int stride = (count + kSamples - 1) / kSamples;
  const int samples = (count + stride - 1) / stride;
  Extent whole;
  for (int i = 0; i < count; i += stride) whole.add(sites[i]);
  const float fixed = kFixedCost * area(whole);
  const auto cost = [&](const Extent& part, int size) {
    return size * (area(part) + fixed) * exposure(part);
  };

  Cut best = {0, whole_meshlets(count / 2, count), kInfinity};
  for (int which = 0; which < kFeatures; which++) {
    float values[kSamples], low = kInfinity, high = -kInfinity;
    for (int i = 0; i < samples; i++) {
      values[i] = feature(sites[i * stride], which);
      low = min(values[i], low);
      high = max(values[i], high);
    }
    if (!(high > low)) continue;

    Extent bins[kBins];
    int sizes[kBins] = {};
    const float scale = kBins / (high - low);
    for (int i = 0; i < samples; i++) {
      const int bin = min((values[i] - low) * scale, kBins - 1.0f);
      bins[bin].add(sites[i * stride]);
      sizes[bin]++;
    }
    Extent after[kBins], before;
    for (int bin = kBins - 2; bin >= 0; bin--) {
      after[bin] = after[bin + 1];
      after[bin].add(bins[bin + 1]);
    }
    for (int bin = 0, taken = 0; bin < kBins - 1; bin++) {
      if (!sizes[bin]) continue;
      before.add(bins[bin]);
      taken += sizes[bin];
      // Moving the cut to the end of a meshlet spoils the part that grows.
      const int size = whole_meshlets(taken * stride, count);
      const float moved =
          std::abs(size - taken * stride) / float(size > taken * stride ? size : count - size);
      const float even = cost(before, taken) + cost(after[bin], samples - taken);
      const float total = even + min(2 * moved, 1.0f) * (cost(whole, samples) - even);
      if (total < best.cost) best = {which, size, total};
    }
  }
  return best;
}

// Across the longest side.
Cut middle_cut(const Site* sites, int count) {
  Extent whole;
  for (int i = 0; i < count; i++) whole.add(sites[i]);
  const Float4 size = whole.high - whole.low;
  const int axis = size[2] > max(size[0], size[1]) ? 2 : size[1] > size[0];
  return {axis, whole_meshlets(count / 2, count), 0};
}

}  // namespace

int divide(Site* sites, int count, Clustering effort) {
  if (effort == Clustering::kNone) return whole_meshlets(count / 2, count);
  const Cut cut = (effort == Clustering::kQuick ? middle_cut : cheapest_cut)(sites, count);
  for (int i = 0; i < count; i++) sites[i].key = feature(sites[i], cut.feature);
  std::nth_element(sites, sites + cut.size, sites + count,
                   [](const Site& a, const Site& b) { return a.key < b.key; });
  return cut.size;
}

}  // namespace raster
