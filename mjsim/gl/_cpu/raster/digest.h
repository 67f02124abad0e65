// A 64-bit digest, by which assets and the items of frames are recognised.
#ifndef MJSIM_RASTER_DIGEST_H_
#define MJSIM_RASTER_DIGEST_H_

#include <atomic>
#include <cstdint>
#include <cstring>

namespace raster {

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

// Never the same twice in a process, unlike an address.
inline uint64_t next_serial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace raster

#endif  // MJSIM_RASTER_DIGEST_H_
