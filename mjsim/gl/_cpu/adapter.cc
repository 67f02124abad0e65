#include "adapter.h"

#include <cstdio>
#include <exception>
#include <new>

#include "raster/renderer.h"
#include "raster/text.h"
#include "recording.h"
#include "scene_reader.h"

namespace {

struct Adapter {
  Adapter(const raster::Target& target, int threads, raster::Look look)
      : look(look), renderer(target, threads), reader(look) {}

  const raster::Look look;
  raster::Renderer renderer;
  mjsim::SceneReader reader;
  char error[1024];
};

// Returns null, or the message of what `work` threw.
template <class Work>
const char* attempt(void* handle, Work work) {
  Adapter& adapter = *static_cast<Adapter*>(handle);
  try {
    work(adapter);
    return nullptr;
  } catch (const std::bad_alloc&) {
    return "The renderer ran out of memory. Use smaller textures or meshes, or fewer threads.";
  } catch (const std::exception& error) {
    std::snprintf(adapter.error, sizeof adapter.error, "%s", error.what());
    return adapter.error;
  }
}

void warn_incomplete() {
  mju_warning(
      "The camera or a geom has a NaN or huge pose or size, so the picture is incomplete. Check "
      "the state, or call reset().");
}

raster::Picture convert(const mjsim_picture* picture) {
  return {picture->width,        picture->height,  picture->rgb,       picture->depth,
          picture->segmentation, picture->normals, picture->background};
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

void* mjsim_keeper_new(void) { return new (std::nothrow) raster::Assets; }

void mjsim_keeper_delete(void* keeper) { delete static_cast<raster::Assets*>(keeper); }

void mjsim_keeper_forget(void* keeper, int objtype, int index) {
  raster::Assets& assets = *static_cast<raster::Assets*>(keeper);
  if (objtype == mjOBJ_TEXTURE) assets.forget(raster::AssetKind::kTexture, index);
  if (objtype == mjOBJ_HFIELD) assets.forget(raster::AssetKind::kHeightField, index);
  if (objtype == mjOBJ_UNKNOWN) assets.forget_kept();
}

void mjsim_raster_use_own(void* handle, void* keeper, const unsigned char* const* texels,
                          int textures, int height_fields, size_t* read) {
  static_cast<Adapter*>(handle)->reader.use_own(
      {static_cast<raster::Assets*>(keeper), texels, textures != 0, height_fields != 0, read});
}

const char* mjsim_raster_draw(void* handle, const mjModel* model, const mjvScene* scene,
                              int same_state, const mjsim_picture* picture) {
  return attempt(handle, [&](Adapter& adapter) {
    const raster::Scene& description = adapter.reader.read(model, scene, same_state);
    const bool complete = adapter.renderer.draw(description, convert(picture));
    if (is_distorted(scene->camera + 0)) {
      mju_warning(
          "Fisheye projection and lens distortion are not drawn: as in mujoco.Renderer, the "
          "picture is a pinhole camera's. Distort it afterwards.");
    }
    if (!complete) warn_incomplete();
  });
}

const char* mjsim_raster_record(void* handle, const mjModel* model, const mjvScene* scene,
                                mjsim_view view, void** recording) {
  return attempt(handle, [&](Adapter& adapter) {
    *recording = new mjsim::Recording(adapter.look, model, scene, view);
  });
}

const char* mjsim_raster_replay(void* handle, void* recording, const mjsim_plane* plane) {
  return attempt(handle, [&](Adapter& adapter) {
    if (!static_cast<mjsim::Recording*>(recording)->draw(adapter.renderer, *plane)) {
      warn_incomplete();
    }
  });
}

void mjsim_raster_discard(void* recording) { delete static_cast<mjsim::Recording*>(recording); }

void mjsim_raster_overlay(const mjsim_picture* picture, int gridpos, const char* left,
                          const char* right) {
  if (picture->rgb) raster::draw_overlay(convert(picture), anchor_of(gridpos), left, right);
}
