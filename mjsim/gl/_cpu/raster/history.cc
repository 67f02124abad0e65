#include "history.h"

#include <algorithm>
#include <cstring>

namespace raster {
namespace {

constexpr float kMargin = 1;  // in pixels or texels, for the rounding of bounds

// Padding that differs costs a redraw, and never a wrong picture.
template <class T>
bool same_bytes(const T& a, const T& b) {
  return !std::memcmp(&a, &b, sizeof(T));
}

template <class T>
void copy_bytes(const T* from, size_t count, T* to) {
  if (to && count) std::memcpy(to, from, count * sizeof(T));
}

Bounds widened(const Bounds& b) {
  return {b.x0 - kMargin, b.y0 - kMargin, b.x1 + kMargin, b.y1 + kMargin, b.z0, b.z1};
}

}  // namespace

// A stage gets a memory the second time that it is seen, so a moving camera costs nothing.
History::Memory* History::find(const Key& key) {
  for (const auto& memory : memories_) {
    if (memory && same_bytes(memory->key, key)) return memory.get();
  }
  if (std::none_of(seen_, seen_ + kCameras,
                   [&](const Key& seen) { return same_bytes(seen, key); })) {
    copy_bytes(&key, 1, &seen_[seen_count_++]);
    seen_count_ %= kCameras;
    return nullptr;
  }

  // Those in use keep their places, or many cameras in turn would only push each other out.
  int64_t pixels = int64_t{key.width} * key.height;
  std::unique_ptr<Memory>* place = nullptr;
  for (auto& memory : memories_) {
    if (memory && clock_ - memory->last_used > 4 * kCameras) memory.reset();
    if (memory) pixels += memory->key.width * memory->key.height;
    if (!memory) place = &memory;
  }
  if (!place || pixels > kMostPixels) return nullptr;
  *place = std::make_unique<Memory>();
  copy_bytes(&key, 1, &(*place)->key);
  return place->get();
}

// Returns whether the changes are local. Planes bring the haze with them, and shade all below.
bool History::find_changes(const Scene& scene, const Memory& memory) {
  const Buffer<Geom>&now = scene.geoms, &before = memory.geoms;
  bool local = true;
  changed_.reset(max(now.size(), before.size()));
  for (int i = 0; i < changed_.size(); i++) {
    const bool is = i < now.size(), was = i < before.size();
    changed_[i] =
        !(is && was && same_bytes(now[i], before[i])) || now[i].kind == GeomKind::kDeformable;
    const bool plane =
        (is && now[i].kind == GeomKind::kPlane) || (was && before[i].kind == GeomKind::kPlane);
    local = local && !(plane && changed_[i]);
  }
  return local;
}

void History::begin(const Scene& scene, const Parts& parts, Frame& frame) {
  const Picture& picture = wanted_ = frame.picture;
  frame.stale = nullptr;
  frame.receivers = nullptr;
  Key key;
  std::memset(static_cast<void*>(&key), 0, sizeof key);
  copy_bytes<Stage>(&scene, 1, &key.stage);
  key.asset_generation = parts.assets.generation();
  key.width = picture.width;
  key.height = picture.height;
  key.rgb = picture.rgb;
  key.depth = picture.depth;
  key.segmentation = picture.segmentation;
  clock_++;
  if (!(current_ = find(key))) return;

  Memory& memory = *current_;
  const bool was_complete = memory.complete;
  memory.complete = false;
  memory.last_used = clock_;
  const bool local = find_changes(scene, memory) && was_complete;
  copy_bytes(scene.geoms.begin(), scene.geoms.size(), memory.geoms.reset(scene.geoms.size()));

  // The sizes never change, so these keep their contents.
  const size_t pixels = size_t(picture.width) * picture.height;
  if (picture.rgb) frame.picture.rgb = memory.rgb.reset(3 * pixels);
  if (picture.depth) frame.picture.depth = memory.depth.reset(pixels);
  if (picture.segmentation) frame.picture.segmentation = memory.segmentation.reset(2 * pixels);
  frame.receivers = memory.receivers.reset(frame.shadow_count * frame.block_count());

  const Footprints& before = memory.footprints[memory.latest];
  Footprints& now = memory.footprints[memory.latest ^= 1];
  const auto geom_of = [&](int part) { return int(parts.list[part].geom - scene.geoms.begin()); };
  now.mirror = frame.mirror < 0 ? -1 : geom_of(frame.direct.items[frame.mirror].part);
  now.shown.clear();
  for (Layer* layer : {&frame.direct, &frame.mirrored}) {
    if (layer == &frame.mirrored && frame.mirror < 0) break;
    for (Item& item : layer->items) {
      now.shown.push({geom_of(item.part), item.duplicate, item.bounds});
      item.moving = local && changed(geom_of(item.part));
    }
  }
  for (int light = 0; light < frame.shadow_count; light++) {
    const ShadowView& view = frame.shadows[light];
    now.casting[light].clear();
    for (const Buffer<Caster>* casters : {&view.solids, &view.meshes, &view.planes}) {
      for (const Caster& caster : *casters) {
        now.casting[light].push({geom_of(caster.part), false, caster.bounds});
      }
    }
  }
  if (local && now.mirror == before.mirror && !changed(now.mirror)) mark_stale(before, now, frame);
}

void History::mark_stale(const Footprints& before, const Footprints& now, Frame& frame) {
  const int columns = frame.block_columns(), rows = frame.block_count() / columns;
  frame.stale = stale_.reset(frame.block_count());
  std::fill(stale_.begin(), stale_.end(), 0);
  for (const Footprints* footprints : {&before, &now}) {
    for (const Footprint& shown : footprints->shown) {
      if (!changed(shown.geom) && !shown.unsteady) continue;
      const Bounds b = widened(shown.bounds);
      const int x0 = clamp(b.x0 / 4, 0, columns), x1 = clamp(b.x1 / 4 + 1, x0, columns);
      const int y0 = clamp(b.y0 / 4, 0, rows), y1 = clamp(b.y1 / 4 + 1, y0, rows);
      for (int y = y0; y < y1; y++) std::fill_n(&stale_[y * columns + x0], x1 - x0, 1);
    }
  }

  // The kernels compare these with the receivers. One box holds both places of a geom.
  for (int light = 0; light < frame.shadow_count; light++) {
    std::fill_n(swept_.reset(changed_.size()), changed_.size(), kNowhere);
    for (const Footprints* footprints : {&before, &now}) {
      for (const Footprint& casting : footprints->casting[light]) {
        if (changed(casting.geom)) swept_[casting.geom].add(widened(casting.bounds));
      }
    }
    BoundsList& moved = frame.shadows[light].moved;
    moved.clear();
    for (const Bounds& bounds : swept_) {
      if (bounds.x0 <= bounds.x1) moved.add(bounds);
    }
  }
}

void History::finish(Frame& frame) {
  if (!current_) return;
  current_->complete = true;
  const size_t pixels = size_t(wanted_.width) * wanted_.height;
  copy_bytes(frame.picture.rgb, 3 * pixels, wanted_.rgb);
  copy_bytes(frame.picture.depth, pixels, wanted_.depth);
  copy_bytes(frame.picture.segmentation, 2 * pixels, wanted_.segmentation);
  frame.picture = wanted_;
}

}  // namespace raster
