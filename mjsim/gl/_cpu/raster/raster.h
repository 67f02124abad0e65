// The CPU renderer's C interface: draws an mjvScene as MuJoCo's classic renderer would.
#ifndef MJSIM_RASTER_RASTER_H_
#define MJSIM_RASTER_RASTER_H_

#include <mujoco/mujoco.h>

#ifdef __cplusplus
extern "C" {
#endif

// Packed rows, the top one first. depth and segmentation may be null.
typedef struct {
  int width, height;
  unsigned char* rgb;
  float* depth;
  int* segmentation;
} mjsim_picture;

// Name of the index-th set of kernels that this processor runs, slowest first; null past the end.
const char* mjsim_raster_target(int index);

// A renderer serves one thread at a time, and models with the same assets. Null without memory.
void* mjsim_raster_new(int target, int threads);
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

#ifdef __cplusplus
}
#endif

#endif  // MJSIM_RASTER_RASTER_H_
