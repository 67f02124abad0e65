#include "assets.h"

#include <pthread.h>

#include <cstring>
#include <mutex>
#include <stdexcept>
#include <string>
#include <unordered_map>

namespace raster {
namespace {

class Digest {
 public:
  template <class... Values>
  explicit Digest(Values... values) {
    (stir(0, bits(static_cast<double>(values))), ...);
  }

  template <class T>
  Digest& add(const T* values, size_t count) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(values);
    size_t left = count * sizeof(T);
    stir(0, left);
    // Four independent chains keep the multiplier busy.
    for (uint64_t words[4]; left >= sizeof words; bytes += sizeof words, left -= sizeof words) {
      std::memcpy(words, bytes, sizeof words);
      for (int k = 0; k < 4; k++) stir(k, words[k]);
    }
    for (; left; left--) stir(0, *bytes++);
    return *this;
  }

  uint64_t value() const {
    Digest folded = *this;
    for (int k = 1; k < 4; k++) folded.stir(0, state_[k]);
    return folded.state_[0];
  }

 private:
  static uint64_t bits(double value) {
    uint64_t word;
    std::memcpy(&word, &value, sizeof word);
    return word;
  }
  void stir(int k, uint64_t word) {
    uint64_t x = (state_[k] ^ word) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd1342543de82ef95;
    state_[k] = x ^ x >> 29;
  }

  uint64_t state_[4] = {1, 2, 3, 4};
};

// Held while an asset is prepared, so that threads which need the same one prepare it once. A fork
// waits for it, so that the child never inherits it locked.
std::mutex library_mutex;
[[maybe_unused]] const int kForkHandlers = pthread_atfork(
    [] { library_mutex.lock(); }, [] { library_mutex.unlock(); }, [] { library_mutex.unlock(); });

// Returns the live asset with this content, or builds it. The library keeps nothing alive.
template <class T>
struct Library {
  template <class Build>
  static std::shared_ptr<const T> share(const Digest& content, Build build) {
    const std::lock_guard<std::mutex> lock(library_mutex);
    auto& known = entries();
    if (auto asset = known[content.value()].lock()) return asset;
    if (known.size() > sweep_at) {
      for (auto i = known.begin(); i != known.end();)
        i = i->second.expired() ? known.erase(i) : ++i;
      sweep_at = 2 * known.size() + 64;
    }
    std::shared_ptr<T> asset(new T);
    build(*asset);
    known[content.value()] = asset;
    return asset;
  }

  // Never destroyed: a daemon thread may still be drawing at exit.
  static auto& entries() {
    static auto* known = new std::unordered_map<uint64_t, std::weak_ptr<const T>>;
    return *known;
  }
  static inline size_t sweep_at = 64;
};

template <class Tessellate>
std::shared_ptr<const Mesh> share_mesh(const Digest& content, bool textured,
                                       Tessellate tessellate) {
  return Library<Mesh>::share(content, [&](Mesh& mesh) {
    Buffer<Triangle> triangles;
    tessellate(triangles);
    build_mesh(triangles, textured, true, mesh);
  });
}

template <class Slot>
Slot& slot_of(std::vector<Slot>& slots, int id, size_t count, const char* kind) {
  if (id < 0 || static_cast<size_t>(id) >= count) {
    throw std::runtime_error(std::string("The scene uses a ") + kind +
                             " that the model lacks. Check the edited ids.");
  }
  if (slots.size() < count) slots.resize(count);
  return slots[id];
}

template <class Slot, class Load>
auto current(Slot& slot, uint64_t settings, Load load) {
  if (slot.stale || slot.settings != settings) slot = {load(), settings, false};
  return slot.asset.get();
}

std::shared_ptr<const Texture> load_texture(const mjModel* m, int id) {
  const std::string name = "Texture " + std::to_string(id);
  Image image = {nullptr,
                 m->tex_width[id],
                 m->tex_height[id],
                 m->tex_nchannel[id],
                 m->tex_type[id] != mjTEXTURE_2D,
                 false};
  if (image.channels != 3 && image.channels != 4) {
    throw std::runtime_error(name +
                             " is neither RGB nor RGBA, so it cannot colour a surface. "
                             "Save it as an RGB PNG, or take it off the material.");
  }

  int colorspace = m->tex_colorspace[id];
  std::unique_ptr<mjtByte, void (*)(void*)> decoded(nullptr, mju_free);
  if (m->tex_adr[id] >= 0) {
    image.bytes = m->tex_data + m->tex_adr[id];
  } else {
    char error[500] = "";
    mjtByte* bytes = nullptr;
    if (mj_loadTexture(m, id, &bytes, &image.width, &image.height, &colorspace, error,
                       sizeof error)) {
      throw std::runtime_error(name +
                               " is kept by reference, and its file does not load: " + error);
    }
    decoded.reset(bytes);
    image.bytes = bytes;
  }
  image.srgb = colorspace == mjCOLORSPACE_SRGB;
  if (image.width < 1 || image.height < 1 ||
      (image.cube && image.height != image.width && image.height != 6 * image.width)) {
    throw std::runtime_error(name +
                             " has a size that does not fit its type. Check the edits to it.");
  }

  Digest content(image.width, image.height, image.channels, image.cube, image.srgb);
  content.add(image.bytes, static_cast<size_t>(image.width) * image.height * image.channels);
  return Library<Texture>::share(content, [&](Texture& texture) { build_texture(image, texture); });
}

enum MeshKind { kModelMesh, kHeightField, kSolid, kHaze };

Digest mesh_content(const mjModel* m, int id, bool hull) {
  const size_t first = m->mesh_faceadr[id], faces = m->mesh_facenum[id];
  Digest content(kModelMesh, hull);
  content.add(m->mesh_vert + 3 * size_t(m->mesh_vertadr[id]), 3 * size_t(m->mesh_vertnum[id]))
      .add(m->mesh_normal + 3 * size_t(m->mesh_normaladr[id]), 3 * size_t(m->mesh_normalnum[id]))
      .add(m->mesh_face + 3 * first, 3 * faces)
      .add(m->mesh_facenormal + 3 * first, 3 * faces);
  if (m->mesh_texcoordadr[id] >= 0) {
    content
        .add(m->mesh_texcoord + 2 * size_t(m->mesh_texcoordadr[id]),
             2 * size_t(m->mesh_texcoordnum[id]))
        .add(m->mesh_facetexcoord + 3 * first, 3 * faces);
  }
  if (hull) {
    const int* graph = m->mesh_graph + m->mesh_graphadr[id];
    content.add(graph, 2 + 3 * graph[0] + 6 * graph[1]);
  }
  return content;
}

}  // namespace

const Texture* Assets::texture(const mjModel* m, int id) {
  auto& slot = slot_of(textures_, id, m->ntex, "texture");
  return current(slot, m->tex_type[id] << 8 | m->tex_colorspace[id],
                 [&] { return load_texture(m, id); });
}

const Mesh* Assets::mesh(const mjModel* m, int dataid) {
  return current(slot_of(meshes_, dataid, 2 * m->nmesh, "mesh"), 0, [&] {
    const int id = dataid / 2;
    const bool hull = dataid % 2 && m->mesh_graphadr[id] >= 0;
    return share_mesh(mesh_content(m, id, hull), m->mesh_texcoordadr[id] >= 0,
                      [&](auto& out) { tessellate_mesh(m, id, hull, out); });
  });
}

const Mesh* Assets::hfield(const mjModel* m, int id) {
  auto& slot = slot_of(hfields_, id, m->nhfield, "height field");
  const int rows = m->hfield_nrow[id], columns = m->hfield_ncol[id];
  Digest digest(kHeightField, rows, columns, m->vis.quality.numquads);
  digest.add(m->hfield_size + 4 * id, 4);
  return current(slot, digest.value(), [&] {
    digest.add(m->hfield_data + m->hfield_adr[id], static_cast<size_t>(rows) * columns);
    return share_mesh(digest, false, [&](auto& out) { tessellate_hfield(m, id, out); });
  });
}

const Mesh* Assets::solid(Solid solid, int slices, int stacks) {
  const Digest digest(kSolid, static_cast<int>(solid), slices, stacks);
  return current(solids_[static_cast<int>(solid)], digest.value(), [&] {
    return share_mesh(digest, true,
                      [&](auto& out) { tessellate_solid(solid, slices, stacks, out); });
  });
}

const Mesh* Assets::haze(float ratio, int slices) {
  const Digest digest(kHaze, ratio, slices);
  return current(haze_, digest.value(), [&] {
    return share_mesh(digest, true, [&](auto& out) { tessellate_haze(ratio, slices, out); });
  });
}

void Assets::forget(int objtype, int id) {
  // The old asset lives until the new one is found, in case they are the same.
  const auto mark = [](auto& slots, size_t index) {
    if (index < slots.size()) slots[index].stale = true;
  };
  if (objtype == mjOBJ_TEXTURE) mark(textures_, id);
  if (objtype == mjOBJ_HFIELD) mark(hfields_, id);
  if (objtype == mjOBJ_MESH) mark(meshes_, 2 * id), mark(meshes_, 2 * id + 1);
}

}  // namespace raster
