// Chooses which views are worth keeping. Keeping costs a few percent of a frame, so it stops for
// cameras that never stand still and for views in which everything changes.
#ifndef MJSIM_RASTER_VIEW_CACHE_H_
#define MJSIM_RASTER_VIEW_CACHE_H_

#include <memory>

#include "kept_view.h"
#include "sky_cache.h"

namespace raster {

// What has been drawn so far.
struct Counters {
  int64_t frames, kept_frames;  // all, and those that started from a kept picture
  int64_t blocks, drawn_blocks;
  int64_t parts, items;
  int64_t meshes, kept_meshes;  // transient ones
  int64_t casters, kept_casters;
  int64_t kept_skies;  // frames that were drawn in full, but for a sky that was kept
};

// Serves one thread at a time, and any scenes: all is recognised by value.
class ViewCache {
 public:
  static constexpr int kMostViews = 12;

  // Returns the view to draw this frame in, which has begun. If it is null, the frame may have been
  // given a kept sky. `finish` follows once the frame is drawn.
  KeptView* begin(const Target& target, Frame& frame);
  void finish(KeptView* view);

  Counters counters = {};

 private:
  struct Entry {
    uint64_t signature = 0;
    int64_t last_use = 0;
    int pixels = 0;
    bool reused = false;
    int failures = 0, pause = 0;  // frames in a row that changed nearly all; and that it sits out
    std::unique_ptr<KeptView> view;
  };

  KeptView* choose_view(const Target& target, Frame& frame, int blocks);
  Entry* find(uint64_t signature);
  Entry* admit(uint64_t signature, int pixels);

  Entry entries_[kMostViews];
  SkyCache skies_;
  bool has_sky_ = false;     // the frame in hand has asked for one
  uint64_t seen_[256] = {};  // signatures of recent views, by their low bits
  int credit_ = 2;           // how many more views are kept at first sight
};

}  // namespace raster

#endif  // MJSIM_RASTER_VIEW_CACHE_H_
