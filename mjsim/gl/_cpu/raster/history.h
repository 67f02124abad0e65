// Remembers the last picture of each camera that stands still, so that the next one need only draw
// the blocks that can have changed. The bytes are those of drawing them all.
#ifndef MJSIM_RASTER_HISTORY_H_
#define MJSIM_RASTER_HISTORY_H_

#include <cstdint>
#include <memory>

#include "frame.h"
#include "parts.h"
#include "scene.h"

namespace raster {

class History {
 public:
  // Where the stage has been seen before, turns `frame` to the remembered picture and says which of
  // its blocks are stale. Throws std::bad_alloc.
  void begin(const Scene& scene, const Parts& parts, Frame& frame);

  // Once it is drawn, gives the caller's picture its pixels, and `frame` that picture back.
  void finish(Frame& frame);

 private:
  static constexpr int kCameras = 8;
  static constexpr int kMostPixels = 1 << 22;  // in all the remembered pictures

  // All that a picture depends on, but for the geoms. It is compared as bytes.
  struct Key {
    Stage stage;
    uint64_t asset_generation;
    int width, height;
    bool rgb, depth, segmentation;
  };

  // Where a geom shows in the picture, or lies in a light's view.
  struct Footprint {
    int geom;
    bool unsteady;  // other geoms decide how it is drawn
    Bounds bounds;
  };

  struct Footprints {
    Buffer<Footprint> shown, casting[kMaxLights];
    int mirror;  // its geom, or -1
  };

  struct Memory {
    Key key;
    uint64_t last_used = 0;
    bool complete = false;  // else all that follows is meaningless
    Buffer<Geom> geoms;
    Footprints footprints[2];
    int latest = 0;  // of the two
    Buffer<unsigned char> rgb;
    Buffer<float> depth;
    Buffer<int> segmentation;
    Buffer<ReceiverBox> receivers;
  };

  Memory* find(const Key& key);
  bool find_changes(const Scene& scene, const Memory& memory);
  void mark_stale(const Footprints& before, const Footprints& now, Frame& frame);
  bool changed(int geom) const { return geom >= 0 && changed_[geom]; }

  std::unique_ptr<Memory> memories_[kCameras];
  Key seen_[kCameras] = {};  // the last that had no memory
  int seen_count_ = 0;
  uint64_t clock_ = 0;

  // Of the current frame.
  Memory* current_ = nullptr;
  Picture wanted_;
  Buffer<uint8_t> changed_, stale_;
  Buffer<Bounds> swept_;
};

}  // namespace raster

#endif  // MJSIM_RASTER_HISTORY_H_
