#include "assets.h"

#include <pthread.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <unordered_map>

namespace raster {
namespace {

class Digest {
 public:
  template <class... Values>
  explicit Digest(Values... values) {
    (mix_in(0, bits(static_cast<double>(values))), ...);
  }

  template <class T>
  Digest& add(const T* values, size_t count) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(values);
    size_t left = count * sizeof(T);
    mix_in(0, left);
    // Four independent chains keep the multiplier busy.
    for (uint64_t words[4]; left >= sizeof words; bytes += sizeof words, left -= sizeof words) {
      std::memcpy(words, bytes, sizeof words);
      for (int k = 0; k < 4; k++) mix_in(k, words[k]);
    }
    for (; left; left--) mix_in(0, *bytes++);
    return *this;
  }

  uint64_t value() const {
    Digest folded = *this;
    for (int k = 1; k < 4; k++) folded.mix_in(0, state_[k]);
    return folded.state_[0];
  }

 private:
  static uint64_t bits(double value) {
    uint64_t word;
    std::memcpy(&word, &value, sizeof word);
    return word;
  }
  // The multipliers are the golden ratio's, and one of Steele and Vigna's.
  void mix_in(int k, uint64_t word) {
    uint64_t x = (state_[k] ^ word) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd1342543de82ef95;
    state_[k] = x ^ x >> 29;
  }

  uint64_t state_[4] = {1, 2, 3, 4};
};

// Guards the libraries' tables, and is never held while an asset is built. A fork waits for it, so
// that the child never inherits it locked.
std::mutex library_mutex;
int forks = 0;  // between this process and the first
[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { library_mutex.lock(); }, [] { library_mutex.unlock(); },
                   [] {
                     forks++;
                     library_mutex.unlock();
                   });

// Returns the live asset with this content, or builds it. The library keeps nothing alive.
// Threads build different assets at once; those that need the same one wait for the first.
template <class T>
class Library {
 public:
  template <class Build>
  static std::shared_ptr<const T> share(const Digest& content, Build build) {
    const uint64_t key = content.value();
    if (auto asset = find(key)) return asset;
    const std::shared_ptr<std::mutex> builder = builder_of(key);
    const std::lock_guard<std::mutex> turn(*builder);
    if (auto asset = find(key)) return asset;

    std::shared_ptr<T> asset(new T);
    build(*asset);
    const std::lock_guard<std::mutex> lock(library_mutex);
    entries()[key].asset = asset;
    return asset;
  }

 private:
  struct Entry {
    std::weak_ptr<const T> asset;
    std::weak_ptr<std::mutex> builder;  // held while the asset is built
    int forks = 0;                      // when `builder` was made
  };

  static std::shared_ptr<const T> find(uint64_t key) {
    const std::lock_guard<std::mutex> lock(library_mutex);
    const auto found = entries().find(key);
    return found == entries().end() ? nullptr : found->second.asset.lock();
  }

  static std::shared_ptr<std::mutex> builder_of(uint64_t key) {
    const std::lock_guard<std::mutex> lock(library_mutex);
    if (entries().size() > sweep_at) sweep();
    Entry& entry = entries()[key];
    std::shared_ptr<std::mutex> builder = entry.builder.lock();
    // A thread that was building at a fork does not exist in the child.
    if (!builder || entry.forks != forks) {
      entry.builder = builder = std::make_shared<std::mutex>();
      entry.forks = forks;
    }
    return builder;
  }

  static void sweep() {
    auto& known = entries();
    for (auto i = known.begin(); i != known.end();) {
      const bool unused = i->second.asset.expired() && i->second.builder.expired();
      i = unused ? known.erase(i) : std::next(i);
    }
    sweep_at = 2 * known.size() + 64;
  }

  // Never destroyed: a daemon thread may still be drawing at exit.
  static auto& entries() {
    static auto* known = new std::unordered_map<uint64_t, Entry>;
    return *known;
  }
  static inline size_t sweep_at = 64;
};

template <class Tessellate>
std::shared_ptr<const Mesh> share_mesh(const Digest& content, bool textured, Tessellate tessellate,
                                       Clustering effort = Clustering::kThorough) {
  return Library<Mesh>::share(content, [&](Mesh& mesh) {
    Buffer<Triangle> triangles;
    tessellate(triangles);
    build_mesh(triangles, textured, effort, mesh);
  });
}

template <class Slot>
Slot& slot_of(std::vector<Slot>& slots, size_t id) {
  if (slots.size() <= id) slots.resize(id + 1);
  return slots[id];
}

std::atomic<int64_t> prepared = 0;

enum MeshKind { kIndexed, kHeightField, kSolid, kHaze };

template <int width>
void add_attribute(const Attribute<width>& attribute, size_t triangles, Digest& content) {
  content.add(attribute.values, attribute.values ? width * size_t(attribute.count) : 0);
  content.add(attribute.indices, attribute.indices ? 3 * triangles : 0);
}

}  // namespace

template <class T, class Load>
const T* Assets::current(Slot<T>& slot, uint64_t settings, Load load) {
  if (slot.stale || slot.settings != settings) slot = {load(), settings, false};
  return slot.asset.get();
}

int64_t prepared_meshes() { return prepared; }

const Texture* Assets::texture(AssetSource& source, TextureRef texture) {
  Assets* keeper = source.keeper(AssetKind::kTexture, texture.id);
  return current(slot_of((keeper ? keeper : this)->textures_, texture.id), texture.revision, [&] {
    const ImageView image = source.texture(texture.id);
    Digest content(image.width, image.height, image.channels, image.cube, image.srgb);
    content.add(image.bytes, size_t(image.width) * image.height * image.channels);
    return Library<Texture>::share(content, [&](Texture& out) { build_texture(image, out); });
  });
}

const Mesh* Assets::mesh(AssetSource& source, int id, bool hull) {
  return current(slot_of(hull ? hulls_ : meshes_, id), 0, [&] {
    const MeshView view = source.mesh(id, hull);
    Digest content(kIndexed, view.creased);
    add_attribute(view.positions, view.triangles, content);
    add_attribute(view.normals, view.triangles, content);
    add_attribute(view.uvs, view.triangles, content);
    return share_mesh(content, view.uvs.values, [&](auto& out) {
      prepared++;
      tessellate_mesh(view, out);
    });
  });
}

const Mesh* Assets::height_field(AssetSource& source, int id, int quads) {
  const HeightFieldView view = source.height_field(id);
  Digest digest(kHeightField, view.rows, view.columns, quads, view.half_x, view.half_y, view.top,
                view.base);
  Assets* keeper = source.keeper(AssetKind::kHeightField, id);
  return current(slot_of((keeper ? keeper : this)->height_fields_, id), digest.value(), [&] {
    digest.add(view.heights, size_t(view.rows) * view.columns);
    return share_mesh(
        digest, false, [&](auto& out) { tessellate_height_field(view, quads, out); },
        Clustering::kQuick);
  });
}

const Mesh* Assets::solid(Solid solid, int slices, int stacks) {
  const Digest digest(kSolid, static_cast<int>(solid), slices, stacks);
  return current(solids_[static_cast<int>(solid)], digest.value(), [&] {
    return Library<Mesh>::share(digest, [&](Mesh& mesh) {
      Buffer<Triangle> triangles;
      tessellate_solid(solid, slices, stacks, triangles);
      build_mesh(triangles, true, Clustering::kThorough, mesh);
      mesh.curved = true;
    });
  });
}

const Mesh* Assets::haze(float ratio, int slices) {
  const Digest digest(kHaze, ratio, slices);
  return current(haze_, digest.value(), [&] {
    return share_mesh(digest, true, [&](auto& out) { tessellate_haze(ratio, slices, out); });
  });
}

void Assets::forget(AssetKind kind, int id) {
  // The old asset lives until the new one is found, in case they are the same.
  const auto mark = [](auto& slots, size_t index) {
    if (index < slots.size()) slots[index].stale = true;
  };
  if (kind == AssetKind::kTexture) mark(textures_, id);
  if (kind == AssetKind::kHeightField) mark(height_fields_, id);
  if (kind == AssetKind::kMesh) {
    mark(meshes_, id);
    mark(hulls_, id);
  }
}

void Assets::forget_kept() {
  for (auto& slot : textures_) slot.stale = true;
  for (auto& slot : height_fields_) slot.stale = true;
}

}  // namespace raster
