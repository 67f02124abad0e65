// Memory that never changes, which other processes of the same user find by its name.
//
// It is a sealed memfd. So it is on no disk and takes no room in /dev/shm, and the kernel frees it
// with its last holder, however that one ends. A holder offers it by locking one byte of the file
// that stands for the namespace of process ids:
//
//     byte = digest of the name * kSlot + the holder's descriptor
//
// F_GETLK then gives a seeker the process and the descriptor to open in /proc. A lock goes with its
// process, and nobody ever waits for one.
#ifndef MJSIM_RASTER_SHARED_FILE_H_
#define MJSIM_RASTER_SHARED_FILE_H_

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <functional>
#include <string>

namespace raster {

// No method reports why it failed: the caller keeps its own copy instead.
class SharedFile {
 public:
  explicit SharedFile(const std::string& name) : name_("mjsim-" + name) {}
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() {
    close();
    if (data_) munmap(const_cast<char*>(data_), size_);
  }

  // Opens the file that another process offers under this name.
  bool find() {
    struct flock lock = range(F_WRLCK, 0, kSlot);
    if (fcntl(board(), F_GETLK, &lock) || lock.l_type == F_UNLCK) return false;
    const std::string path = link_of(std::to_string(lock.l_pid), lock.l_start % kSlot);
    if (!has_name(path) || !take(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))) {
      return false;
    }
    // The holder may have put another file at that number meanwhile.
    return has_name(link_of("self", descriptor_)) && identity_.st_uid == geteuid() &&
           (fcntl(descriptor_, kGetSeals) & (kSeals | INT32_MIN)) == kSeals && map();
  }

  // A new file is made by `create`, any number of `write`s and `seal`.
  bool create() {
    return take(syscall(kMemfdCreate, name_.c_str(), kCloseOnExec | kAllowSealing)) &&
           !fchmod(descriptor_, S_IRUSR);
  }
  // Unlike a store to a mapping, this fails softly where memory or RLIMIT_FSIZE is short.
  bool write(size_t offset, const void* bytes, size_t count) {
    for (size_t done = 0; done < count;) {
      const ssize_t written =
          pwrite(descriptor_, static_cast<const char*>(bytes) + done, count - done, offset + done);
      if (written <= 0 && !(written < 0 && errno == EINTR)) return false;
      if (written > 0) done += written;
    }
    return true;
  }
  bool seal() { return !fcntl(descriptor_, kAddSeals, kSeals) && map(); }

  void offer() { set_lock(F_RDLCK); }

  // Withdraws the offer. `data` stays.
  void close() {
    if (descriptor_ >= 0) set_lock(F_UNLCK);
    if (descriptor() >= 0) ::close(descriptor_);
    descriptor_ = -1;
  }

  // -1 if the program has closed it, as a daemon does.
  int descriptor() const { return is(descriptor_, identity_) ? descriptor_ : -1; }
  const char* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  // The kernel's numbers, which the headers of old C libraries lack.
#ifdef SYS_memfd_create
  static constexpr long kMemfdCreate = SYS_memfd_create;
#elif defined(__x86_64__)
  static constexpr long kMemfdCreate = 319;
#else
  static constexpr long kMemfdCreate = 279;
#endif
  static constexpr int kCloseOnExec = 1, kAllowSealing = 2, kAddSeals = 1033, kGetSeals = 1034;
  static constexpr int kSeals = 15;  // against shrinking, growing, writing and further seals
  static constexpr off_t kSlot = off_t{1} << 22;

  static bool is(int descriptor, const struct stat& file) {
    struct stat now;
    return !fstat(descriptor, &now) && now.st_dev == file.st_dev && now.st_ino == file.st_ino;
  }

  // The file that takes the locks. It is never closed, which would drop them all.
  static int board() {
    static std::atomic<int> descriptor = -1;
    constexpr const char* kPath = "/proc/self/ns/pid";
    struct stat file;
    if (stat(kPath, &file)) return -1;
    if (!is(descriptor, file)) descriptor = open(kPath, O_RDONLY | O_CLOEXEC);
    return descriptor;
  }

  static std::string link_of(const std::string& process, int descriptor) {
    return "/proc/" + process + "/fd/" + std::to_string(descriptor);
  }

  bool has_name(const std::string& link) const {
    char target[512];
    const ssize_t length = readlink(link.c_str(), target, sizeof target);
    return length > 0 && std::string(target, length) == "/memfd:" + name_ + " (deleted)";
  }

  struct flock range(short type, off_t start, off_t length) const {
    struct flock lock = {};
    lock.l_type = type;
    lock.l_whence = SEEK_SET;
    lock.l_start = off_t(std::hash<std::string>()(name_) >> 24) * kSlot + start;
    lock.l_len = length;
    return lock;
  }

  void set_lock(short type) const {
    struct flock lock = range(type, descriptor_, 1);
    if (descriptor_ >= 0 && descriptor_ < kSlot) fcntl(board(), F_SETLK, &lock);
  }

  bool take(int descriptor) {
    descriptor_ = descriptor;
    return !fstat(descriptor, &identity_);
  }

  bool map() {
    if (fstat(descriptor_, &identity_)) return false;
    void* memory = mmap(nullptr, identity_.st_size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    if (memory == MAP_FAILED) return false;
    data_ = static_cast<const char*>(memory);
    size_ = identity_.st_size;
    return true;
  }

  const std::string name_;
  int descriptor_ = -1;
  struct stat identity_ = {};
  const char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace raster

#endif  // MJSIM_RASTER_SHARED_FILE_H_
