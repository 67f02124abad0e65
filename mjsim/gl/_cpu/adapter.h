// The interface to the CPU renderer, in MuJoCo's terms: draws any mjvScene as mjr_render would.
#ifndef MJSIM_CPU_ADAPTER_H_
#define MJSIM_CPU_ADAPTER_H_

#include "mjsim/_core/capi.h"
#include "raster/look.h"

// Packed rows. Any of the arrays may be null; without rgb, nothing is shaded.
typedef struct {
  int width, height;
  unsigned char* rgb;
  float* depth;
  int* segmentation;
  float* normals;
  const unsigned char* background;
  int bottom_first;
} mjsim_picture;

// For a picture as mjr_render draws it and mjr_readPixels reads it, one output at a time.
typedef struct {
  const void* snapshot;  // the context's ModelSnapshot, or null for mjsim's own pictures
  int depth_range;       // a raster::DepthRange
  int multisample;       // whether the framebuffer can
} mjsim_framebuffer;

// A fisheye or a distorted lens, as in mjsim/gl/_model/lens.h.
typedef struct {
  int fisheye;
  const float* distortion;  // 8 coefficients
  const float* window;      // all 0, or the frustum's center, width, bottom and top at a depth of 1
} mjsim_lens;

// Name of the index-th set of kernels that this processor runs, slowest first; null past the end.
const char* mjsim_raster_target(int index);

// Keeps the last pictures of a few views, so that only what has changed is drawn again. Null
// without memory. `count` adds to nine sums, as in raster::Counters.
void* mjsim_views_new(void);
void mjsim_views_delete(void* views);
void mjsim_views_count(const void* views, long long* sums);

// Keeps the tables of recent lenses, for the renderers of any threads. Null without memory.
void* mjsim_warps_new(void);
void mjsim_warps_delete(void* warps);

// A renderer serves one thread at a time, and models with the same assets. Null without memory.
// Those with one `views` share it, and serve one thread between them.
void* mjsim_raster_new(int target, int threads, raster::Look look, void* views, void* warps);
void mjsim_raster_delete(void* renderer);

// Has the next picture read a texture, mesh or height field (an mjtObj) from the model again.
void mjsim_raster_forget(void* renderer, int objtype, int index);

// Keeps the prepared textures and height fields of one simulation, for whichever renderer draws it.
// Null without memory. `forget` is as a renderer's, and forgets all for mjOBJ_UNKNOWN.
void* mjsim_asset_cache_new(void);
void mjsim_asset_cache_delete(void* cache);
void mjsim_asset_cache_forget(void* cache, int objtype, int index);

// Says which assets of the next pictures are one simulation's own, as mjsim::OwnAssets does.
void mjsim_raster_use_own(void* renderer, void* cache, const unsigned char* const* texels,
                          int textures, int height_fields, size_t* read);

// Returns null, or a message that lasts until the next call. Without a `lens`, the camera is a
// pinhole.
const char* mjsim_raster_draw(void* renderer, const mjModel* model, const mjvScene* scene,
                              const mjsim_lens* lens, const mjsim_picture* picture,
                              const mjsim_framebuffer* framebuffer);

// Writes two columns of text over the colours, at an mjtGridPos. Returns as mjsim_raster_draw does.
const char* mjsim_raster_overlay(void* renderer, const mjsim_picture* picture, int gridpos,
                                 const char* left, const char* right);

#endif  // MJSIM_CPU_ADAPTER_H_
