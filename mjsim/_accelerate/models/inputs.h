// Watches what MuJoCo's compiler takes from outside its arguments, and what it does beside making a
// model. Its library's calls of fopen, stat and rand come through here, so no guess is made about
// how a release resolves includes and folders.
#ifndef MJSIM_MODELS_INPUTS_H_
#define MJSIM_MODELS_INPUTS_H_

#include <pthread.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "mjsim/_accelerate/imports.h"
#include "mjsim/_core/capi.h"

namespace mjsim {

// What tells one state of a file from the next. A missing one has zeros, and a folder only a type.
struct Stamp {
  int64_t type, device, inode, size, modified, changed;  // the times are in nanoseconds
};

constexpr int64_t kSecond = 1000000000;

inline Stamp stamp_of(const char* path) {
  struct stat file;
  if (stat(path, &file)) return {};
  if (S_ISDIR(file.st_mode)) return {S_IFDIR};
  const auto time = [](timespec t) { return int64_t(t.tv_sec * uint64_t{kSecond} + t.tv_nsec); };
  return {file.st_mode & S_IFMT, int64_t(file.st_dev), int64_t(file.st_ino),
          file.st_size,          time(file.st_mtim),   time(file.st_ctim)};
}

// The compiler has threads of its own, so each watch sees what any thread does while it lasts.
struct Watch {
  std::map<std::string, Stamp> files;  // as each was first seen
  bool has_warned = false, was_random = false;
};

// What MuJoCo is shown in the place of a file.
struct Substitute {
  Stamp stamp;
  bool has_content;  // or else it reads the real one
  std::string content;
};

namespace inputs {

// Never destroyed: a daemon thread may still be compiling at exit.
inline std::mutex& mutex = *new std::mutex;
inline auto& watches = *new std::list<Watch*>;
inline auto& substitutes = *new std::map<std::string, Substitute>;

template <class Visit>
void each_watch(Visit visit) {
  const std::lock_guard<std::mutex> lock(mutex);
  for (Watch* watch : watches) visit(*watch);
}

inline void note_warning() {
  each_watch([](Watch& watch) { watch.has_warned = true; });
}

inline void note_file(const char* path) {
  each_watch([&](Watch& watch) {
    if (!watch.files.count(path)) watch.files[path] = stamp_of(path);
  });
}

// Calls `use` with the path's substitute, and returns whether it has one.
template <class Use>
bool with_substitute(const char* path, Use use) {
  const std::lock_guard<std::mutex> lock(mutex);
  const auto found = substitutes.find(path);
  return found != substitutes.end() && use(found->second);
}

inline FILE* on_fopen(const char* path, const char* mode) {
  if (*mode != 'r') {  // MuJoCo's log
    note_warning();
    return fopen(path, mode);
  }
  note_file(path);
  FILE* file = nullptr;
  const auto open = [&](const Substitute& substitute) {
    const std::string& content = substitute.content;
    if (substitute.has_content && (file = fmemopen(nullptr, content.size() + 1, "w+"))) {
      fwrite(content.data(), 1, content.size(), file);
      rewind(file);
    }
    errno = ENOENT;
    return file || !substitute.stamp.type;
  };
  return with_substitute(path, open) ? file : fopen(path, mode);
}

inline int on_stat(const char* path, struct stat* out) {
  note_file(path);
  const auto describe = [&](const Substitute& substitute) {
    const Stamp& stamp = substitute.stamp;
    *out = {};
    out->st_mode = stamp.type;
    out->st_size = stamp.size;
    out->st_mtim.tv_sec = stamp.modified / kSecond;
    out->st_mtim.tv_nsec = stamp.modified % kSecond;
    return true;
  };
  if (!with_substitute(path, describe)) return stat(path, out);
  errno = ENOENT;
  return out->st_mode ? 0 : -1;
}

inline int on_versioned_stat(int, const char* path, struct stat* out) { return on_stat(path, out); }

inline int on_rand() {
  each_watch([](Watch& watch) { watch.was_random = true; });
  return rand();
}

// This thread's handler of messages from before the watch, to which they are passed on.
inline thread_local void* outer_handler;

inline void on_log(const mjLogMessage* message) {
  if (message->level == mjLOG_WARNING) note_warning();
  reinterpret_cast<void (*)(const mjLogMessage*)>(outer_handler)(message);
}

inline void on_warning(const char* text) {
  note_warning();
  _mjPRIVATE__set_tls_warning_fn(outer_handler);
  mju_warning("%s", text);
  _mjPRIVATE__set_tls_warning_fn((void*)on_warning);
}

// The compiler's other threads warn through the log, or else through the program's handler.
inline void (**user_warning)(const char*);  // MuJoCo's variable, if it has one
inline void (*user_handler)(const char*);

inline void on_user_warning(const char* text) {
  note_warning();
  user_handler(text);
}

}  // namespace inputs

// Returns false if MuJoCo's library can read a file in a way that is not watched.
inline bool watch_inputs(const Imports& library) {
  using namespace inputs;
  const char* const stats[] = {"stat", "stat64", "__xstat", "__xstat64"};
  for (const char* name : {"open", "open64", "openat", "openat64", "access", "lstat", "lstat64",
                           "__lxstat", "__lxstat64", "statx", "getcwd", "realpath"}) {
    if (library.has(name)) return false;
  }
  // The shared C++ library's streams open files unseen, but newer releases stat each one first.
  bool sees_all =
      !library.has("_ZNSt13basic_filebufIcSt11char_traitsIcEE4openEPKcSt13_Ios_Openmode");
  for (const char* name : stats) sees_all |= library.has(name);
  if (!sees_all) return false;

  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                 [] {
                   watches.clear();
                   substitutes.clear();
                   mutex.unlock();
                 });
  const auto rebind = [&](const char* name, auto function) {
    return !library.has(name) || library.rebind(name, (void*)function);
  };
  for (const char* name : stats) {
    if (!(name[0] == '_' ? rebind(name, on_versioned_stat) : rebind(name, on_stat))) return false;
  }
  return library.rebind("fopen", (void*)on_fopen) && rebind("fopen64", on_fopen) &&
         rebind("rand", on_rand);
}

inline void start_watch(Watch* watch) {
  using namespace inputs;
  const std::lock_guard<std::mutex> lock(mutex);
  watches.push_back(watch);
  if (user_warning && *user_warning && *user_warning != on_user_warning) {
    user_handler = std::exchange(*user_warning, on_user_warning);
  }
}

// An error leaves the compiler by longjmp, past `stop_listening`.
inline void stop_watch(Watch* watch) {
  using namespace inputs;
  if (!has__mjPRIVATE_setTlsLogHandler && _mjPRIVATE__get_tls_warning_fn() == (void*)on_warning) {
    _mjPRIVATE__set_tls_warning_fn(outer_handler);
  }
  const std::lock_guard<std::mutex> lock(mutex);
  watches.remove(watch);
  if (watches.empty() && user_warning && *user_warning == on_user_warning) {
    *user_warning = user_handler;
  }
}

// Has this thread's warnings noted on their way. The bindings must be catching its errors already.
inline void listen() {
  if (has__mjPRIVATE_setTlsLogHandler) {
    inputs::outer_handler = _mjPRIVATE_setTlsLogHandler((void*)inputs::on_log);
  } else {
    inputs::outer_handler = _mjPRIVATE__get_tls_warning_fn();
    _mjPRIVATE__set_tls_warning_fn((void*)inputs::on_warning);
  }
}

inline void stop_listening() {
  if (has__mjPRIVATE_setTlsLogHandler) {
    _mjPRIVATE_setTlsLogHandler(inputs::outer_handler);
  } else {
    _mjPRIVATE__set_tls_warning_fn(inputs::outer_handler);
  }
}

inline void set_substitutes(const std::map<std::string, Substitute>& substitutes) {
  const std::lock_guard<std::mutex> lock(inputs::mutex);
  inputs::substitutes = substitutes;
}

}  // namespace mjsim

#endif  // MJSIM_MODELS_INPUTS_H_
