#include "sky_cache.h"

#include <algorithm>
#include <utility>

#include "signatures.h"

namespace raster {
namespace {

constexpr int kLeastUses = 4;  // before a whole sky is drawn, of which little may show
constexpr int kStale = 128;    // frames, after which a sky that is drawn gives way to another

}  // namespace

bool SkyCache::begin(Frame& frame) {
  Picture& picture = frame.picture;
  drawing_ = nullptr;
  frames_++;
  const uint64_t signature = sky_signature(frame);
  Entry* entry = std::find_if(entries_, entries_ + kMostSkies,
                              [&](const Entry& e) { return e.signature == signature; });
  if (entry == entries_ + kMostSkies) {
    const auto expiry = [](const Entry& e) { return e.last_use + (e.rgb ? kStale : 0); };
    entry = std::min_element(entries_, entries_ + kMostSkies,
                             [&](const Entry& a, const Entry& b) { return expiry(a) < expiry(b); });
    if (expiry(*entry) > frames_) return false;
    *entry = {signature, 0, 0, nullptr};
  }
  entry->last_use = frames_;
  if (entry->rgb) {
    picture.background = entry->rgb.get();
    return true;
  }
  if (++entry->uses < kLeastUses) return false;
  unfinished_.reset(new unsigned char[size_t{3} * picture.width * picture.height]);
  picture.background = frame.new_sky = unfinished_.get();
  drawing_ = entry;
  return false;
}

void SkyCache::finish() {
  if (drawing_) std::exchange(drawing_, nullptr)->rgb = std::move(unfinished_);
}

}  // namespace raster
