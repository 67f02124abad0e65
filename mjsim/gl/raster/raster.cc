#include "raster.h"

const char* mjsim_raster_target(int index) { return index ? nullptr : "baseline"; }
void* mjsim_raster_new(int, int) { return new int; }
void mjsim_raster_delete(void* renderer) { delete static_cast<int*>(renderer); }
void mjsim_raster_forget(void*, int, int) {}
const char* mjsim_raster_draw(void*, const mjModel*, const mjvScene*, int, const mjsim_picture*) {
  return "The CPU renderer has no kernels in this build.";
}
void mjsim_raster_overlay(const mjsim_picture*, int, const char*, const char*) {}
