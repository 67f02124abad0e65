#include "shared_assets.h"

#include <atomic>
#include <cstring>
#include <string>
#include <type_traits>

#include "digest.h"
#include "mesh.h"
#include "shared_file.h"
#include "texture.h"

namespace raster {
namespace {

// Each offer takes one of the process's descriptors, of which the usual limit is 1024.
constexpr int kMaxOffers = 192;
constexpr size_t kSmallestOffer = 256 << 10;  // bytes
constexpr size_t kLine = 64;

std::atomic<uint64_t> this_run = 0;
std::atomic<int> offers = 0;

// These bindings stop compiling when a struct gains a member. A serial belongs to one process.
template <class Visit>
void each_member(Texture& texture, Visit visit) {
  auto& [width, height, first, serial, levels, cube, texels, rough] = texture;
  visit(width, height, first, levels, cube, texels, rough);
}

template <class Visit>
void each_member(Mesh& mesh, Visit visit) {
  auto& [center, half, turn, corner, step, serial, shape, curved, meshlets, nodes, children, facets,
         uvs, faces] = mesh;
  visit(center, half, turn, corner, step, shape, curved, meshlets, nodes, children, facets, uvs,
        faces);
}

// In a file, each member starts on a cache line. A buffer is its length and then its values, with
// the slack that Buffer::reset leaves after them.
template <class Transfer>
struct Cursor {
  Transfer transfer;
  size_t offset = 0;

  template <class Value>
  void pass(Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    transfer.value(offset, &value, sizeof value);
    advance(sizeof value);
  }
  template <class Value>
  void pass(Buffer<Value>& buffer) {
    size_t count = buffer.size();
    pass(count);
    transfer.buffer(offset, buffer, count);
    advance((count + 1) * sizeof(Value) + kLine);
  }
  void advance(size_t bytes) { offset += (bytes + kLine - 1) / kLine * kLine; }
};

// Returns the size of the asset's file.
template <class T, class Transfer>
size_t lay_out(T& asset, Transfer transfer) {
  Cursor<Transfer> cursor = {transfer};
  each_member(asset, [&](auto&... members) { (cursor.pass(members), ...); });
  return cursor.offset;
}

struct Writer {
  SharedFile* file;  // null only measures
  bool& is_whole;

  void value(size_t offset, const void* bytes, size_t size) {
    is_whole = is_whole && (!file || file->write(offset, bytes, size));
  }
  template <class Value>
  void buffer(size_t offset, const Buffer<Value>& values, size_t count) {
    value(offset, values.begin(), count * sizeof(Value));
  }
};

struct Reader {
  const char* data;

  void value(size_t offset, void* bytes, size_t size) { std::memcpy(bytes, data + offset, size); }
  template <class Value>
  void buffer(size_t offset, Buffer<Value>& values, size_t count) {
    values.borrow(reinterpret_cast<const Value*>(data + offset), count);
  }
};

template <class T>
struct Mapped {
  explicit Mapped(const std::string& name) : file(name) { offers++; }
  ~Mapped() { offers -= is_offered; }

  SharedFile file;
  bool is_offered = true;
  T asset;
};

template <class T>
std::shared_ptr<const T> use(std::shared_ptr<Mapped<T>> mapped) {
  lay_out(mapped->asset, Reader{mapped->file.data()});
  mapped->asset.serial = next_serial();
  if (offers <= kMaxOffers) {
    mapped->file.offer();
  } else {
    mapped->file.close();
    mapped->is_offered = false;
    offers--;
  }
  return {mapped, &mapped->asset};
}

template <class T>
std::shared_ptr<const T> find(const std::string& name) {
  const auto mapped = std::make_shared<Mapped<T>>(name);
  return mapped->file.find() ? use(mapped) : nullptr;
}

template <class T>
std::shared_ptr<const T> offer(const std::string& name, T& asset) {
  bool is_whole = true;
  const size_t size = lay_out(asset, Writer{nullptr, is_whole});
  if (size < kSmallestOffer) return nullptr;
  // Workers that start together build together, and the first to finish wins.
  if (auto found = find<T>(name)) return found;
  const auto mapped = std::make_shared<Mapped<T>>(name);
  SharedFile& file = mapped->file;
  if (offers > kMaxOffers || !file.create()) return nullptr;
  lay_out(asset, Writer{&file, is_whole});
  if (!is_whole || !file.write(size - 1, "", 1) || !file.seal()) return nullptr;
  if (auto found = find<T>(name)) return found;
  return use(mapped);
}

}  // namespace

void join_run(uint64_t run) { this_run = run; }

template <class T>
std::shared_ptr<const T> find_or_offer(uint64_t content, const std::function<void(T&)>& build) {
  const uint64_t run = this_run;
  const std::string name = (std::is_same_v<T, Mesh> ? "mesh-" : "texture-") + std::to_string(run) +
                           "-" + std::to_string(content);
  if (auto found = run ? find<T>(name) : nullptr) return found;
  const std::shared_ptr<T> own(new T);
  build(*own);
  if (auto offered = run ? offer(name, *own) : nullptr) return offered;
  return own;
}
template std::shared_ptr<const Texture> find_or_offer(uint64_t,
                                                      const std::function<void(Texture&)>&);
template std::shared_ptr<const Mesh> find_or_offer(uint64_t, const std::function<void(Mesh&)>&);

}  // namespace raster
