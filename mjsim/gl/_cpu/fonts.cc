#include "fonts.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "mjsim/_core/capi.h"

namespace mjsim {
namespace {

constexpr int kScaleStep = 50, kScales = 6;

struct Found {
  raster::Font font = {};
  int ink = 0;  // how many bits are set
};

// The library exports no font, but their layout cannot be mistaken: for each printable character in
// turn, its code, width and height, and then its rows.
bool parse(const uint8_t* at, const uint8_t* end, Found& found) {
  for (int code = ' '; code <= '~'; code++) {
    if (end - at < 3 || at[0] != code || !at[1] || !at[2]) return false;
    if (code > ' ' && at[2] != found.font.height) return false;
    const int size = (at[1] + 7) / 8 * at[2];
    if (end - at < 3 + size) return false;
    found.font.glyphs[code] = {at + 3, at[1]};
    found.font.height = at[2];
    at += 3 + size;
  }
  for (const uint8_t* byte = found.font.glyphs[int{' '}].rows; byte < at; byte++)
    found.ink += __builtin_popcount(*byte);
  return true;
}

int search_library(dl_phdr_info* library, size_t, void* results) {
  const auto segment = [&](int i) {
    return reinterpret_cast<const uint8_t*>(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
  };
  bool is_mujoco = false;
  for (int i = 0; i < library->dlpi_phnum; i++) {
    const uintptr_t offset = uintptr_t(mj_step) - uintptr_t(segment(i));
    is_mujoco |= library->dlpi_phdr[i].p_type == PT_LOAD && offset < library->dlpi_phdr[i].p_memsz;
  }
  Found found;
  for (int i = 0; is_mujoco && i < library->dlpi_phnum; i++) {
    const auto& header = library->dlpi_phdr[i];
    if (header.p_type != PT_LOAD || !(header.p_flags & PF_R) || header.p_flags & PF_W) continue;
    const uint8_t *at = segment(i), *end = at + header.p_filesz;
    for (; (at = static_cast<const uint8_t*>(std::memchr(at, ' ', end - at))); at++) {
      if (!parse(at, end, found)) continue;
      static_cast<std::vector<Found>*>(results)->push_back(found);
      found.ink = 0;
    }
  }
  return is_mujoco;
}

bool same_sizes(const raster::Font& a, const raster::Font& b) {
  return a.height == b.height &&
         std::equal(a.glyphs, a.glyphs + 128, b.glyphs,
                    [](const auto& x, const auto& y) { return x.width == y.width; });
}

// By scale, or none.
std::vector<raster::Fonts> find_fonts() {
  std::vector<Found> all;
  dl_iterate_phdr(search_library, &all);
  std::sort(all.begin(), all.end(), [](const Found& a, const Found& b) {
    return std::pair(a.font.height, a.ink) < std::pair(b.font.height, b.ink);
  });
  // A normal font and its outline, which is bolder, have the same sizes. Any third with those, and
  // any font that is alone with its sizes, is a big one.
  std::vector<raster::Fonts> scales;
  std::vector<raster::Font> big;
  while (!all.empty()) {
    const auto end = std::stable_partition(
        all.begin(), all.end(),
        [first = all[0]](const Found& f) { return same_sizes(first.font, f.font); });
    const int count = end - all.begin();
    if (count > 1) scales.push_back({all[0].font, end[-1].font, {}});
    if (count != 2) big.push_back(all[count / 2].font);
    all.erase(all.begin(), end);
  }
  if (scales.size() != kScales || big.size() != kScales) return {};
  for (int i = 0; i < kScales; i++) scales[i].big = big[i];
  return scales;
}

}  // namespace

const raster::Fonts& fonts_at(int scale) {
  // Never destroyed: a daemon thread may still be drawing at exit.
  static const auto& scales = *new std::vector<raster::Fonts>(find_fonts());
  if (scales.empty()) {
    throw std::runtime_error(
        "mjsim cannot find the fonts in this MuJoCo's library, so it draws no text. Leave out "
        "labels and overlays, or install MuJoCo's own wheel.");
  }
  return scales[std::clamp(scale / kScaleStep, 1, kScales) - 1];
}

}  // namespace mjsim
