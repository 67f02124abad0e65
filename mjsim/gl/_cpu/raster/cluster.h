// Sorts triangles into runs of neighbours that face the same way, so that whole runs are culled.
#ifndef MJSIM_RASTER_CLUSTER_H_
#define MJSIM_RASTER_CLUSTER_H_

#include "linear.h"

namespace raster {

// A triangle's box and unit normal, each as x, y, z and nothing.
struct Site {
  Float4 low, high, normal;
  int triangle;
  float key;  // scratch
};

// Around the places and the normals of some sites.
struct Extent {
  Float4 low = Float4{} + kInfinity, high = -low, low_normal = low, high_normal = high;

  void add(const Extent& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
    low_normal = other.low_normal < low_normal ? other.low_normal : low_normal;
    high_normal = other.high_normal > high_normal ? other.high_normal : high_normal;
  }
  void add(const Site& site) { add({site.low, site.high, site.normal, site.normal}); }
};

// How hard to try. Work here is paid back over the frames that a mesh is drawn in.
enum class Clustering { kNone, kQuick, kThorough };

// Divides more than kGroup sites in two. Returns the size of the first part, a multiple of
// kGroup.
int divide(Site* sites, int count, Clustering effort);

}  // namespace raster

#endif  // MJSIM_RASTER_CLUSTER_H_
