#include "assets.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <unordered_map>

#include "digest.h"
#include "frame.h"
#include "shared_assets.h"

#include "mjsim/_core/forks.h"

namespace raster {
namespace {

// Guards the libraries' tables, and is never held while an asset is built. A fork waits for it, so
// that the child never inherits it locked.
std::mutex library_mutex;
[[maybe_unused]] const int kForkHandlers = pthread_atfork(
    [] { library_mutex.lock(); }, [] { library_mutex.unlock(); }, [] { library_mutex.unlock(); });

// Returns the live asset with this content, or builds it. The library keeps nothing alive.
// Threads build different assets at once; those that need the same one wait for the first.
template <class T>
class Library {
 public:
  template <class Build>
  static std::shared_ptr<const T> share(const Digest& content, Build build) {
    return obtain(content.value(), [&] {
      const std::shared_ptr<T> asset(new T);
      build(*asset);
      return asset;
    });
  }

  template <class Make>
  static std::shared_ptr<const T> obtain(uint64_t key, Make make) {
    if (auto asset = find(key)) return asset;
    const std::shared_ptr<std::mutex> builder = builder_of(key);
    const std::lock_guard<std::mutex> turn(*builder);
    if (auto asset = find(key)) return asset;

    const std::shared_ptr<const T> asset = make();
    const std::lock_guard<std::mutex> lock(library_mutex);
    entries()[key].asset = asset;
    return asset;
  }

  static std::shared_ptr<const T> find(uint64_t key) {
    const std::lock_guard<std::mutex> lock(library_mutex);
    const auto found = entries().find(key);
    return found == entries().end() ? nullptr : found->second.asset.lock();
  }

 private:
  struct Entry {
    std::weak_ptr<const T> asset;
    std::weak_ptr<std::mutex> builder;  // held while the asset is built
    int forks = 0;                      // when `builder` was made
  };

  static std::shared_ptr<std::mutex> builder_of(uint64_t key) {
    const std::lock_guard<std::mutex> lock(library_mutex);
    if (entries().size() > sweep_at) sweep();
    Entry& entry = entries()[key];
    std::shared_ptr<std::mutex> builder = entry.builder.lock();
    // A thread that was building at a fork does not exist in the child.
    if (!builder || entry.forks != mjsim::fork_count) {
      entry.builder = builder = std::make_shared<std::mutex>();
      entry.forks = mjsim::fork_count;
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
void tessellate_into(Mesh& mesh, bool textured, Clustering effort, Tessellate tessellate) {
  Buffer<Triangle> triangles;
  tessellate(triangles);
  build_mesh(triangles, textured, effort, mesh);
  mesh.shape = Digest().add(mesh.meshlets.begin(), mesh.meshlets.size()).value();
}

template <class Slot>
Slot& slot_of(std::vector<Slot>& slots, size_t id) {
  if (slots.size() <= id) slots.resize(id + 1);
  return slots[id];
}

std::atomic<int64_t> prepared = 0;

enum MeshKind { kIndexed, kHeightField, kSolid, kHaze };

// Each kind of source has: its small parameters, its arrays, and the way to prepare it.

struct TextureSource {
  using Asset = Texture;
  ImageView view;

  Digest settings() const {
    return Digest(view.width, view.height, view.channels, view.cube, view.srgb);
  }
  template <class Visit>
  void each_array(Visit visit) {
    visit(view.bytes, size_t(view.width) * view.height * view.channels);
  }
  void prepare(Texture& out) const { build_texture(view, out); }
};

struct MeshSource {
  using Asset = Mesh;
  MeshView view;

  Digest settings() const { return Digest(kIndexed, view.creased); }
  template <class Visit>
  void each_array(Visit visit) {
    const auto both = [&](auto& attribute, size_t width) {
      visit(attribute.values, attribute.values ? width * attribute.count : 0);
      visit(attribute.indices, attribute.indices ? size_t{3} * view.triangles : 0);
    };
    both(view.positions, 3);
    both(view.normals, 3);
    both(view.uvs, 2);
  }
  void prepare(Mesh& out) const {
    prepared++;
    tessellate_into(out, view.uvs.values, Clustering::kThorough,
                    [&](auto& triangles) { tessellate_mesh(view, triangles); });
  }
};

struct HeightFieldSource {
  using Asset = Mesh;
  HeightFieldView view;
  int quads;

  Digest settings() const {
    return Digest(kHeightField, view.rows, view.columns, quads, view.half_x, view.half_y, view.top,
                  view.base);
  }
  template <class Visit>
  void each_array(Visit visit) {
    visit(view.heights, size_t(view.rows) * view.columns);
  }
  void prepare(Mesh& out) const {
    tessellate_into(out, false, Clustering::kQuick,
                    [&](auto& triangles) { tessellate_height_field(view, quads, triangles); });
  }
};

template <class Source>
Digest content_of(Source source) {
  Digest content = source.settings();
  source.each_array([&](const auto* values, size_t count) { content.add(values, count); });
  return content;
}

template <class Source, class T = typename Source::Asset>
std::shared_ptr<const T> share(const Source& source, const Digest& content, Reach reach) {
  const auto build = [&](T& out) { source.prepare(out); };
  if (reach == Reach::kProcess) return Library<T>::share(content, build);
  const uint64_t key = content.value();
  return Library<T>::obtain(key, [&] { return find_or_offer<T>(key, build); });
}

template <class Source>
auto share(const Source& source, Reach reach = Reach::kProcess) {
  return share(source, content_of(source), reach);
}

}  // namespace

template <class T>
class Deferred {
 public:
  using Load = std::function<std::shared_ptr<const T>()>;

  template <class Source>
  void hold(const Digest& content, Source source, Reach reach) {
    asset_ = Library<T>::find(content.value());
    ready_ = asset_.get();
    if (asset_) return;
    std::vector<std::shared_ptr<char[]>> copies;
    source.each_array([&](auto*& values, size_t count) {
      if (!count) return;
      const size_t size = count * sizeof *values;
      char* copy = copies.emplace_back(new char[size]).get();
      values =
          static_cast<std::remove_reference_t<decltype(values)>>(std::memcpy(copy, values, size));
    });
    load_by([source, copies, content, reach] { return share(source, content, reach); });
  }

  void load_by(Load load) { load_ = std::make_shared<Load>(std::move(load)); }

  const T* get() {
    if (const T* asset = ready_) return asset;
    std::unique_lock<std::mutex> lock(library_mutex);
    if (const auto load = load_) {
      lock.unlock();
      const auto asset = (*load)();
      lock.lock();
      asset_ = asset;
      ready_ = asset.get();
      load_ = nullptr;
      lock.unlock();  // before the copy is freed
    }
    return ready_;
  }

 private:
  std::shared_ptr<Load> load_;
  std::shared_ptr<const T> asset_;
  std::atomic<const T*> ready_ = nullptr;
};

template <class Source, class T = typename Source::Asset>
static std::shared_ptr<Deferred<T>> defer_source(const Source& source, Reach reach) {
  const Digest content = content_of(source);
  return std::const_pointer_cast<Deferred<T>>(Library<Deferred<T>>::share(
      content, [&](Deferred<T>& out) { out.hold(content, source, reach); }));
}

DeferredTexture defer(const ImageView& image, Reach reach) {
  return defer_source(TextureSource{image}, reach);
}
DeferredMesh defer(const MeshView& mesh, Reach reach) {
  return defer_source(MeshSource{mesh}, reach);
}
DeferredMesh defer(const HeightFieldView& field, int quads) {
  return defer_source(HeightFieldSource{field, std::clamp(quads, 1, kMaxDetail)}, Reach::kProcess);
}

template <class T>
std::shared_ptr<Deferred<T>> defer_load(std::function<std::shared_ptr<const T>()> load) {
  auto deferred = std::make_shared<Deferred<T>>();
  deferred->load_by(std::move(load));
  return deferred;
}
template DeferredTexture defer_load(Deferred<Texture>::Load);
template DeferredMesh defer_load(Deferred<Mesh>::Load);

std::shared_ptr<const Texture> prepare(const ImageView& image, Reach reach) {
  return share(TextureSource{image}, reach);
}
std::shared_ptr<const Mesh> prepare(const MeshView& mesh, Reach reach) {
  return share(MeshSource{mesh}, reach);
}

template <class T, class Load>
const T* Assets::current(Slot<T>& slot, uint64_t settings, Load load) {
  if (slot.stale || slot.settings != settings) slot = {load(), settings, false};
  return slot.asset.get();
}

int64_t prepared_meshes() { return prepared; }

uint64_t digest_of(MeshView mesh) {
  // A skin's attributes share their indices, which are then read once.
  const bool shared = mesh.normals.indices == mesh.positions.indices &&
                      (!mesh.uvs.values || mesh.uvs.indices == mesh.positions.indices);
  if (shared) mesh.normals.indices = mesh.uvs.indices = nullptr;
  return content_of(MeshSource{mesh}).add(&shared, 1).value();
}

const Texture* Assets::texture(AssetSource& source, TextureRef texture) {
  if (source.snapshot) return source.snapshot->textures[texture.id]->get();
  Assets* cache = source.cache_for(AssetKind::kTexture, texture.id);
  return current(slot_of((cache ? cache : this)->textures_, texture.id), texture.revision,
                 [&] { return share(TextureSource{source.texture(texture.id)}); });
}

const Mesh* Assets::mesh(AssetSource& source, int id, bool hull) {
  if (source.snapshot) return (hull ? source.snapshot->hulls : source.snapshot->meshes)[id]->get();
  return current(slot_of(hull ? hulls_ : meshes_, id), 0,
                 [&] { return share(MeshSource{source.mesh(id, hull)}); });
}

const Mesh* Assets::height_field(AssetSource& source, int id, int quads) {
  if (source.snapshot) return source.snapshot->height_fields[id]->get();
  const HeightFieldSource field = {source.height_field(id), quads};
  Assets* cache = source.cache_for(AssetKind::kHeightField, id);
  return current(slot_of((cache ? cache : this)->height_fields_, id), field.settings().value(),
                 [&] { return share(field); });
}

const Mesh* Assets::solid(Solid solid, int slices, int stacks) {
  const Digest digest(kSolid, static_cast<int>(solid), slices, stacks);
  return current(solids_[static_cast<int>(solid)], digest.value(), [&] {
    return Library<Mesh>::share(digest, [&](Mesh& mesh) {
      tessellate_into(mesh, true, Clustering::kThorough,
                      [&](auto& out) { tessellate_solid(solid, slices, stacks, out); });
      mesh.curved = true;
    });
  });
}

const Mesh* Assets::haze(float ratio, int slices) {
  const Digest digest(kHaze, ratio, slices);
  return current(haze_, digest.value(), [&] {
    return Library<Mesh>::share(digest, [&](Mesh& mesh) {
      tessellate_into(mesh, true, Clustering::kThorough,
                      [&](auto& out) { tessellate_haze(ratio, slices, out); });
    });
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

void Assets::forget_own() {
  for (auto& slot : textures_) slot.stale = true;
  for (auto& slot : height_fields_) slot.stale = true;
}

}  // namespace raster
