#include "adapter.h"

#include <cstdio>
#include <exception>

#include "raster/renderer.h"
#include "raster/text.h"
#include "scene_reader.h"

namespace {

struct Adapter {
  Adapter(const raster::Target& target, int threads, raster::Look look)
      : renderer(target, threads), reader(look) {}

  raster::Renderer renderer;
  mjsim::SceneReader reader;
  char error[1024];
};

raster::Picture convert(const mjsim_picture* picture) {
  return {picture->width, picture->height, picture->rgb, picture->depth, picture->segmentation};
}

bool is_distorted(const mjvGLCamera* camera) {
  for (size_t i = 0; i < sizeof camera->distortion / sizeof(float); i++) {
    if (camera->distortion[i] != 0) return true;
  }
  return camera->projection == mjPROJ_FISHEYE;
}

raster::Anchor anchor_of(int gridpos) {
  const bool left =
      gridpos == mjGRID_TOPLEFT || gridpos == mjGRID_LEFT || gridpos == mjGRID_BOTTOMLEFT;
  const bool right =
      gridpos == mjGRID_TOPRIGHT || gridpos == mjGRID_RIGHT || gridpos == mjGRID_BOTTOMRIGHT;
  const bool top = gridpos == mjGRID_TOPLEFT || gridpos == mjGRID_TOP || gridpos == mjGRID_TOPRIGHT;
  const bool bottom =
      gridpos == mjGRID_BOTTOMLEFT || gridpos == mjGRID_BOTTOM || gridpos == mjGRID_BOTTOMRIGHT;
  return {1 + right - left, 1 + bottom - top};
}

}  // namespace

const char* mjsim_raster_target(int index) {
  const raster::Target* target = raster::find_target(index);
  return target ? target->name : nullptr;
}

void* mjsim_raster_new(int target, int threads, raster::Look look) {
  try {
    return new Adapter(*raster::find_target(target), threads, look);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void mjsim_raster_delete(void* renderer) { delete static_cast<Adapter*>(renderer); }

void mjsim_raster_forget(void* handle, int objtype, int index) {
  raster::Renderer& renderer = static_cast<Adapter*>(handle)->renderer;
  if (objtype == mjOBJ_TEXTURE) renderer.forget(raster::AssetKind::kTexture, index);
  if (objtype == mjOBJ_MESH) renderer.forget(raster::AssetKind::kMesh, index);
  if (objtype == mjOBJ_HFIELD) renderer.forget(raster::AssetKind::kHeightField, index);
}

const char* mjsim_raster_draw(void* handle, const mjModel* model, const mjvScene* scene,
                              int same_state, const mjsim_picture* picture) {
  Adapter& adapter = *static_cast<Adapter*>(handle);
  bool complete;
  try {
    const raster::Scene& description = adapter.reader.read(model, scene, same_state);
    complete = adapter.renderer.draw(description, convert(picture));
  } catch (const std::bad_alloc&) {
    return "The renderer ran out of memory. Use smaller textures or meshes, or fewer threads.";
  } catch (const std::exception& error) {
    std::snprintf(adapter.error, sizeof adapter.error, "%s", error.what());
    return adapter.error;
  }
  if (is_distorted(scene->camera + 0)) {
    mju_warning(
        "Fisheye projection and lens distortion are not drawn: as in mujoco.Renderer, the picture "
        "is a pinhole camera's. Distort it afterwards.");
  }
  if (!complete) {
    mju_warning(
        "The camera or a geom has a NaN or huge pose or size, so the picture is incomplete. Check "
        "the state, or call reset().");
  }
  return nullptr;
}

void mjsim_raster_overlay(const mjsim_picture* picture, int gridpos, const char* left,
                          const char* right) {
  if (picture->rgb) raster::draw_overlay(convert(picture), anchor_of(gridpos), left, right);
}
