// Models whose memory is a private mapping of a stored model: pages are shared until they are
// written. The official bindings own them like any other, since their calls of mj_loadXML and
// mj_deleteModel come through here.
#ifndef MJSIM_MODELS_MAPPED_H_
#define MJSIM_MODELS_MAPPED_H_

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "inputs.h"

namespace mjsim {
namespace mapped {

// A process may have 65530 mappings, and malloc needs some of them.
constexpr size_t kMaxModels = 4096;

inline auto& sizes = *new std::unordered_map<void*, size_t>;  // under inputs::mutex
inline void* (*load_xml)(const char*, const void*, char*, int);
inline void (*delete_model)(void*);
inline thread_local void* next_model;  // what this thread's next mj_loadXML returns
inline thread_local bool is_watched;   // whether that call is to be listened to

inline void* on_load_xml(const char* path, const void* vfs, char* error, int room) {
  if (next_model) return std::exchange(next_model, nullptr);
  if (!std::exchange(is_watched, false)) return load_xml(path, vfs, error, room);
  listen();
  void* model = load_xml(path, vfs, error, room);
  stop_listening();
  return model;
}

inline void on_delete_model(void* model) {
  std::unique_lock<std::mutex> lock(inputs::mutex);
  const auto entry = sizes.extract(model);
  lock.unlock();
  if (entry) {
    munmap(model, entry.mapped());
  } else {
    delete_model(model);
  }
}

}  // namespace mapped

// `bindings` is the file of the extension that has MjModel. Returns false if that cannot be done.
inline bool enter_bindings(const char* bindings) {
  using namespace mapped;
  void* handle = dlopen(bindings, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) return false;
  load_xml = reinterpret_cast<decltype(load_xml)>(dlsym(handle, "mj_loadXML"));
  delete_model = reinterpret_cast<decltype(delete_model)>(dlsym(handle, "mj_deleteModel"));
  inputs::user_warning = static_cast<void (**)(const char*)>(dlsym(handle, "mju_user_warning"));
  Dl_info library;
  const Imports imports(bindings);
  return load_xml && delete_model && dladdr((void*)load_xml, &library) &&
         watch_inputs(Imports(library.dli_fname)) &&
         imports.rebind("mj_deleteModel", (void*)on_delete_model) &&
         imports.rebind("mj_loadXML", (void*)on_load_xml);
}

// The file starts with an mjModel, whose pointers at these offsets are relative to that start or
// null. Returns null if there is no room.
inline void* map_model(int descriptor, size_t size, const std::vector<size_t>& pointers) {
  const std::lock_guard<std::mutex> lock(inputs::mutex);
  if (mapped::sizes.size() >= mapped::kMaxModels) return nullptr;
  void* model = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);
  if (model == MAP_FAILED) return nullptr;
  for (const size_t offset : pointers) {
    uintptr_t& pointer = static_cast<uintptr_t*>(model)[offset / sizeof pointer];
    if (pointer) pointer += uintptr_t(model);
  }
  mapped::sizes[model] = size;
  return model;
}

// Whether these bytes of a mapped model are still the file's. Only pages that the kernel does not
// know to be the file's own are compared.
inline bool is_unedited(const char* model, const char* file, size_t start, size_t stop) {
  constexpr uint64_t kPresent = 1ull << 63, kSwapped = 1ull << 62, kOfFile = 1ull << 61;
  const size_t page = sysconf(_SC_PAGESIZE);
  std::vector<uint64_t> flags(stop / page + 1);
  const auto is_copy = [&](size_t index) {
    return flags[index] & kSwapped || (flags[index] & (kPresent | kOfFile)) == kPresent;
  };
  const int table = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  const ssize_t bytes = flags.size() * sizeof flags[0];
  // The first page is always a copy, which shows whether this kernel fills the table.
  const bool is_known =
      pread(table, flags.data(), bytes, uintptr_t(model) / page * sizeof flags[0]) == bytes &&
      is_copy(0);
  if (table >= 0) close(table);
  for (size_t end; start < stop; start = end) {
    end = std::min(stop, (start / page + 1) * page);
    if (is_known && !is_copy(start / page)) continue;
    if (std::memcmp(model + start, file + start, end - start)) return false;
  }
  return true;
}

}  // namespace mjsim

#endif  // MJSIM_MODELS_MAPPED_H_
