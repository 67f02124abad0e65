// The interface to the CPU renderer, in MuJoCo's terms: draws any mjvScene as mjr_render would.
#ifndef MJSIM_CPU_ADAPTER_H_
#define MJSIM_CPU_ADAPTER_H_

#include "mjsim/_core/capi.h"
#include "raster/look.h"

// Packed rows, the top one first. Any of the arrays may be null; without rgb, nothing is shaded.
typedef struct {
  int width, height;
  unsigned char* rgb;
  float* depth;
  int* segmentation;
  float* normals;
  const unsigned char* background;
} mjsim_picture;

// Name of the index-th set of kernels that this processor runs, slowest first; null past the end.
const char* mjsim_raster_target(int index);

// A renderer serves one thread at a time, and models with the same assets. Null without memory.
void* mjsim_raster_new(int target, int threads, raster::Look look);
void mjsim_raster_delete(void* renderer);

// Has the next picture read a texture, mesh or height field (an mjtObj) from the model again.
void mjsim_raster_forget(void* renderer, int objtype, int index);

// Keeps the prepared textures and height fields of one simulation, for whichever renderer draws it.
// Null without memory. `forget` is as a renderer's, and forgets all for mjOBJ_UNKNOWN.
void* mjsim_keeper_new(void);
void mjsim_keeper_delete(void* keeper);
void mjsim_keeper_forget(void* keeper, int objtype, int index);

// Says which assets of the next pictures are one simulation's own, as mjsim::OwnAssets does.
void mjsim_raster_use_own(void* renderer, void* keeper, const unsigned char* const* texels,
                          int textures, int height_fields, size_t* read);

// Returns null, or a message that lasts until the next call. same_state promises that skins and
// flexes are where they were in the last picture.
const char* mjsim_raster_draw(void* renderer, const mjModel* model, const mjvScene* scene,
                              int same_state, const mjsim_picture* picture);

// How a scene is recorded. The eye is 0 or 1, or -1 for their mean. `segmented` acts as the flag.
typedef struct {
  int eye, multisample, segmented;
} mjsim_view;

// What can be drawn from a recording: colour, OpenGL's depth in either sense, depth along the view,
// and the id and type of each pixel's object.
enum { MJSIM_COLOR, MJSIM_ZERO_NEAR, MJSIM_ZERO_FAR, MJSIM_METRES, MJSIM_IDENTITY };

typedef struct {
  int kind, width, height, bottom_first;
  void* values;
} mjsim_plane;

// mjsim_raster_draw in two halves, for all that mjr_render takes. The scene may change or go in
// between, and the model may not.
const char* mjsim_raster_record(void* renderer, const mjModel* model, const mjvScene* scene,
                                mjsim_view view, void** recording);
const char* mjsim_raster_replay(void* renderer, void* recording, const mjsim_plane* plane);
void mjsim_raster_discard(void* recording);

// Writes two columns of text over the colours, at an mjtGridPos.
void mjsim_raster_overlay(const mjsim_picture* picture, int gridpos, const char* left,
                          const char* right);

#endif  // MJSIM_CPU_ADAPTER_H_
