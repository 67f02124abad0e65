// The skies of a few cameras that move without turning, as those that track a body do. A sky
// depends on where the camera looks, and not on where it is.
#ifndef MJSIM_RASTER_SKY_CACHE_H_
#define MJSIM_RASTER_SKY_CACHE_H_

#include <memory>

#include "frame.h"

namespace raster {

// Serves one thread at a time, and any scenes: a sky is recognised by value.
class SkyCache {
 public:
  static constexpr int kMostSkies = 4;

  // Gives the frame its sky as a background, if that is worth keeping. Returns whether an earlier
  // frame drew that sky. `finish` follows once every tile is drawn.
  bool begin(Frame& frame);
  void finish();

 private:
  struct Entry {
    uint64_t signature = 0;
    int64_t last_use = 0;
    int uses = 0;
    std::unique_ptr<unsigned char[]> rgb;  // once it has been drawn
  };

  Entry entries_[kMostSkies];
  Entry* drawing_ = nullptr;
  std::unique_ptr<unsigned char[]> unfinished_;
  int64_t frames_ = 0;
};

}  // namespace raster

#endif  // MJSIM_RASTER_SKY_CACHE_H_
