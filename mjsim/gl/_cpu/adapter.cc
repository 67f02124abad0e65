#include "adapter.h"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>

#include "false_colors.h"
#include "lens/lens_renderer.h"
#include "lettering.h"
#include "raster/renderer.h"
#include "scene_reader.h"

namespace {

// What one thread keeps between frames, whichever renderer draws.
struct Views {
  raster::ViewCache pinhole;
  mjsim::LensRenderer lens;
};

struct Adapter {
  Adapter(const raster::Target& target, int threads, raster::Look look, void* views, void* warps)
      : views(*static_cast<Views*>(views)),
        warps(*static_cast<mjsim::WarpCache*>(warps)),
        filter(mjsim::choose_filter(&target != &raster::kBaseline)),
        renderer(target, threads),
        reader(look) {}

  Views& views;
  mjsim::WarpCache& warps;
  const mjsim::FilterRow filter;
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

raster::Picture convert(const mjsim_picture* picture) {
  return {picture->width,        picture->height,  picture->rgb,        picture->depth,
          picture->segmentation, picture->normals, picture->background, picture->bottom_first != 0};
}

bool draw_through(Adapter& adapter, const mjsim_lens& lens, raster::Scene& scene,
                  const raster::Picture& picture) {
  raster::Camera& camera = scene.camera;
  if (lens.window[1]) {
    const float* edge = lens.window;
    for (float* length : {&camera.center, &camera.half_width, &camera.bottom, &camera.top})
      *length = *edge++ * camera.near;
  }
  if (!lens.fisheye && std::count(lens.distortion, lens.distortion + 8, 0) == 8)
    return adapter.renderer.draw(scene, picture, &adapter.views.pinhole);
  return adapter.views.lens.draw({adapter.renderer, adapter.warps, adapter.filter}, scene,
                                 lens.fisheye, lens.distortion, picture);
}

}  // namespace

const char* mjsim_raster_target(int index) {
  const raster::Target* target = raster::find_target(index);
  return target ? target->name : nullptr;
}

void* mjsim_views_new(void) { return new (std::nothrow) Views; }

void mjsim_views_delete(void* views) { delete static_cast<Views*>(views); }

void mjsim_views_count(const void* views, long long* sums) {
  const auto add = [&](const raster::ViewCache& cache) {
    const raster::Counters& c = cache.counters;
    long long* sum = sums;
    for (const int64_t count : {c.frames, c.kept_frames, c.blocks, c.drawn_blocks, c.parts, c.items,
                                c.meshes, c.kept_meshes, c.casters, c.kept_casters, c.kept_skies})
      *sum++ += count;
  };
  add(static_cast<const Views*>(views)->pinhole);
  for (const raster::ViewCache& cache : static_cast<const Views*>(views)->lens.views()) add(cache);
}

void* mjsim_warps_new(void) { return new (std::nothrow) mjsim::WarpCache; }

void mjsim_warps_delete(void* warps) { delete static_cast<mjsim::WarpCache*>(warps); }

void* mjsim_raster_new(int target, int threads, raster::Look look, void* views, void* warps) {
  try {
    return new Adapter(*raster::find_target(target), threads, look, views, warps);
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

void* mjsim_asset_cache_new(void) { return new (std::nothrow) raster::Assets; }

void mjsim_asset_cache_delete(void* cache) { delete static_cast<raster::Assets*>(cache); }

void mjsim_asset_cache_forget(void* cache, int objtype, int index) {
  raster::Assets& assets = *static_cast<raster::Assets*>(cache);
  if (objtype == mjOBJ_TEXTURE) assets.forget(raster::AssetKind::kTexture, index);
  if (objtype == mjOBJ_HFIELD) assets.forget(raster::AssetKind::kHeightField, index);
  if (objtype == mjOBJ_UNKNOWN) assets.forget_own();
}

void mjsim_raster_use_own(void* handle, void* cache, const unsigned char* const* texels,
                          int textures, int height_fields, size_t* read) {
  static_cast<Adapter*>(handle)->reader.use_own(
      {static_cast<raster::Assets*>(cache), texels, textures != 0, height_fields != 0, read});
}

const char* mjsim_raster_draw(void* handle, const mjModel* model, const mjvScene* scene,
                              const mjsim_lens* lens, const mjsim_picture* picture,
                              const mjsim_framebuffer* framebuffer) {
  return attempt(handle, [&](Adapter& adapter) {
    const auto* snapshot = static_cast<const mjsim::ModelSnapshot*>(framebuffer->snapshot);
    raster::Scene& description = adapter.reader.read(model, snapshot, scene);
    raster::Picture target = convert(picture);
    if (snapshot) {
      description.effects.multisample &= framebuffer->multisample != 0;
      target.depth_range = raster::DepthRange(framebuffer->depth_range);
      target.depth_buffer = target.depth;
    }
    raster::ViewCache* views = &adapter.views.pinhole;
    const bool complete =
        lens ? draw_through(adapter, *lens, description, target)
        : scene->flags[mjRND_SEGMENT] || scene->flags[mjRND_DEPTH]
            ? mjsim::draw_false_colors(adapter.renderer, scene, description, target, views)
            : adapter.renderer.draw(description, target, views);
    if (!complete) {
      mju_warning(
          "The camera or a geom has a NaN or huge pose or size, so the picture is incomplete. "
          "Check the state, or call reset().");
    }
  });
}

const char* mjsim_raster_overlay(void* handle, const mjsim_picture* picture, int gridpos,
                                 const char* left, const char* right) {
  return attempt(handle, [&](Adapter&) {
    mjsim::write_overlay(*picture, 0, mjsim::kDefaultFontScale, gridpos,
                         {0, 0, picture->width, picture->height}, left, right);
  });
}
