#include "coincident.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace raster {
namespace {

// A geom's size and pose. The sums round away what is too small to change a depth, such as the
// 1e-17 that one chain of joints leaves where another has zero.
struct Placement {
  Vec3 size, origin, x, z;

  explicit Placement(const Geom& geom) : size(abs(geom.size)) {
    const Vec3 ones = {1, 1, 1};
    origin = geom.pose.origin + ones * min(size.x + size.y + size.z, 1.0f);
    x = geom.pose.x + ones;
    z = geom.pose.z + ones;
  }

  uint32_t hash() const {
    uint32_t words[sizeof(Placement) / 4];
    std::memcpy(words, this, sizeof words);
    uint64_t sum = 0;
    for (const uint32_t word : words) sum = 33 * sum + word;
    return sum * 0x9e3779b97f4a7c15 >> 32;
  }
};

bool may_coincide(const Geom& geom) {
  return geom.kind != GeomKind::kNone && geom.kind != GeomKind::kDeformable && usable(geom.size) &&
         usable(geom.pose);
}

bool equal(Vec3 a, Vec3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

// Of tiled planes. An infinite one's vertices follow its texture.
bool same_grid(const Geom& a, const Geom& b) {
  const bool finite = a.tile_size.x > 0 && a.tile_size.y > 0;
  return equal(a.tile_size, b.tile_size) &&
         (finite || std::equal(a.tile_repeat, a.tile_repeat + 2, b.tile_repeat));
}

bool same_surface(const Geom& a, const Geom& b, const Scene& scene, Assets& assets) {
  const Placement first(a), second(b);
  if (a.kind != b.kind || std::memcmp(&first, &second, sizeof first)) return false;
  if (!equal(a.size, b.size)) return false;
  // A marker's matrix need not be a rotation, so its third axis may not follow from the others.
  if (!(length(a.pose.y - b.pose.y) < 1e-6f)) return false;
  switch (a.kind) {
    case GeomKind::kMesh:
    case GeomKind::kHull: {
      const auto shape = [&](const Geom& geom) {
        return assets.mesh(*scene.assets, geom.asset, geom.kind == GeomKind::kHull)->shape;
      };
      return shape(a) == shape(b);
    }
    case GeomKind::kHeightField:
      return a.asset == b.asset;
    case GeomKind::kPlane:
      return a.tiled == b.tiled && (!a.tiled || same_grid(a, b));
    default:
      return true;
  }
}

}  // namespace

void CoincidentGeoms::find(const Scene& scene, Assets& assets) {
  if (group(scene, assets)) stack(scene, assets);
}

// Returns whether any geom has a twin.
bool CoincidentGeoms::group(const Scene& scene, Assets& assets) {
  const int count = scene.geoms.size();
  size_t slots = 16;
  while (slots < size_t{4} * count) slots *= 2;
  std::fill_n(table_.reset(slots), slots, -1);
  found_.reset(count);
  bool any = false;
  for (int i = 0; i < count; i++) {
    const Geom& geom = scene.geoms[i];
    found_[i] = {i, -1, false, geom.casts_shadow, false, false};
    if (!may_coincide(geom)) continue;
    size_t slot = Placement(geom).hash() & (slots - 1);
    while (table_[slot] >= 0 && !same_surface(scene.geoms[table_[slot]], geom, scene, assets))
      slot = (slot + 1) & (slots - 1);
    if (table_[slot] < 0) table_[slot] = i;
    found_[i].first = table_[slot];
    any |= table_[slot] != i;
  }
  return any;
}

void CoincidentGeoms::stack(const Scene& scene, Assets& assets) {
  const int count = scene.geoms.size();
  const auto transparent = [&](int i) {
    return is_transparent(scene.geoms[i], scene.camera.position);
  };
  const auto has_flat_texture = [&](int i) {
    const TextureRef texture = scene.geoms[i].texture;
    return texture.id >= 0 && !assets.texture(*scene.assets, texture)->cube;
  };
  std::fill_n(tops_.reset(count), count, -1);
  for (int i = 0; i < count; i++) {
    Coincidence& own = found_[i];
    if (own.first != i && !scene.look.projected_textures)
      found_[own.first].needs_uv |= has_flat_texture(own.first) || has_flat_texture(i);
    if (transparent(i)) continue;
    own.beneath = std::exchange(tops_[own.first], i);
    if (own.beneath < 0) continue;
    found_[own.beneath].covered = true;
    own.casts |= std::exchange(found_[own.beneath].casts, false);
  }
  for (int i = 0; i < count; i++) {
    Coincidence& own = found_[i];
    own.needs_uv = found_[own.first].needs_uv;
    own.on_opaque = transparent(i) && tops_[own.first] >= 0;
  }
}

}  // namespace raster
