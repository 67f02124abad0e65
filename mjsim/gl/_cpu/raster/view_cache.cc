#include "view_cache.h"

#include <iterator>
#include <utility>

#include "signatures.h"

namespace raster {
namespace {

constexpr int kMostPixels = 1 << 22;  // of one view
constexpr int kCredit = 16;           // that a view earns by coming again
constexpr int kMostOnTrial = 3;       // views that have not yet come again
constexpr int kStale = 1024;          // frames, after which a view gives way to any other
constexpr float kNearlyAll = 0.9f;    // of the blocks
constexpr int kLongestPause = 64;     // in frames

}  // namespace

ViewCache::Entry* ViewCache::find(uint64_t signature) {
  for (Entry& entry : entries_) {
    if (entry.view && entry.signature == signature) return &entry;
  }
  return nullptr;
}

ViewCache::Entry* ViewCache::admit(uint64_t signature, int pixels) {
  const bool seen = std::exchange(seen_[signature % std::size(seen_)], signature) == signature;
  if (seen) credit_ = kCredit;
  if (!credit_) return nullptr;
  credit_--;

  Entry *empty = nullptr, *oldest = entries_, *oldest_on_trial = nullptr;
  int on_trial = 0;
  for (Entry& entry : entries_) {
    if (!entry.view) empty = &entry;
    if (entry.last_use < oldest->last_use) oldest = &entry;
    if (!entry.view || entry.reused) continue;
    on_trial++;
    if (!oldest_on_trial || entry.last_use < oldest_on_trial->last_use) oldest_on_trial = &entry;
  }
  Entry* chosen = seen || on_trial < kMostOnTrial ? empty : nullptr;
  if (!chosen && !seen) chosen = oldest_on_trial;
  if (!chosen && counters.frames - oldest->last_use > (seen ? kStale / 8 : kStale)) chosen = oldest;
  if (!chosen) return nullptr;
  // Its arrays serve again if they are of the right size.
  std::unique_ptr<KeptView> view = std::move(chosen->view);
  if (!view || chosen->pixels != pixels) view = std::make_unique<KeptView>();
  view->forget();
  *chosen = {signature, 0, pixels, seen, 0, 0, std::move(view)};
  return chosen;
}

KeptView* ViewCache::begin(const Target& target, Frame& frame) {
  const Picture& picture = frame.picture;
  const int blocks = (picture.width + 3) / 4 * ((picture.height + 3) / 4);
  counters.frames++;
  counters.blocks += blocks;
  counters.drawn_blocks += blocks;
  counters.items +=
      frame.direct.items.size() + (frame.mirror < 0 ? 0 : frame.mirrored.items.size());
  counters.parts += frame.parts;
  counters.meshes += frame.meshes;
  counters.kept_meshes += frame.kept_meshes;
  for (int i = 0; i < frame.shadow_count; i++) {
    counters.casters += frame.shadows[i].solids.size() + frame.shadows[i].meshes.size();
    counters.kept_casters += frame.shadows[i].kept_casters;
  }
  has_sky_ = false;
  if (picture.width * picture.height > kMostPixels) return nullptr;
  KeptView* view = choose_view(target, frame, blocks);
  has_sky_ = !view && frame.sky && !picture.background;
  if (has_sky_) counters.kept_skies += skies_.begin(frame);
  return view;
}

void ViewCache::finish(KeptView* view) {
  if (view) view->finish();
  if (has_sky_) skies_.finish();
}

KeptView* ViewCache::choose_view(const Target& target, Frame& frame, int blocks) {
  const Picture& picture = frame.picture;
  const uint64_t signature = view_signature(frame);
  Entry* entry = find(signature);
  if (entry && !std::exchange(entry->reused, true)) credit_ = kCredit;
  if (!entry) entry = admit(signature, picture.width * picture.height);
  if (!entry) return nullptr;
  entry->last_use = counters.frames;
  if (entry->pause) {
    entry->pause--;
    return nullptr;
  }

  KeptView& view = *entry->view;
  const bool had_picture = view.is_valid();
  view.begin(target, frame);
  if (had_picture) {
    const int changed = view.changed_blocks();
    counters.kept_frames++;
    counters.drawn_blocks -= blocks - changed;
    entry->failures = changed > kNearlyAll * blocks ? entry->failures + 1 : 0;
    if (entry->failures > 2) entry->pause = min(1 << min(entry->failures, 8), kLongestPause);
  }
  return &view;
}

}  // namespace raster
