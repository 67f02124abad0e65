// The interface to the CPU renderer, in MuJoCo's terms: draws any mjvScene as mjr_render would.
#ifndef MJSIM_CPU_ADAPTER_H_
#define MJSIM_CPU_ADAPTER_H_

#include "mjsim/_core/capi.h"
#include "raster/look.h"

// Packed rows, the top one first. Any of the three may be null; without rgb, nothing is shaded.
typedef struct {
  int width, height;
  unsigned char* rgb;
  float* depth;
  int* segmentation;
} mjsim_picture;

// Name of the index-th set of kernels that this processor runs, slowest first; null past the end.
const char* mjsim_raster_target(int index);

// A renderer serves one thread at a time, and models with the same assets. Null without memory.
void* mjsim_raster_new(int target, int threads, raster::Look look);
void mjsim_raster_delete(void* renderer);

// Has the next picture read a texture, mesh or height field (an mjtObj) from the model again.
void mjsim_raster_forget(void* renderer, int objtype, int index);

// Returns null, or a message that lasts until the next call. same_state promises that skins and
// flexes are where they were in the last picture.
const char* mjsim_raster_draw(void* renderer, const mjModel* model, const mjvScene* scene,
                              int same_state, const mjsim_picture* picture);

// Writes two columns of text over the colours, at an mjtGridPos.
void mjsim_raster_overlay(const mjsim_picture* picture, int gridpos, const char* left,
                          const char* right);

#endif  // MJSIM_CPU_ADAPTER_H_
