// Resamples colours: each pixel of a lens's image is a weighted sum of 4x4 pixels of a pinhole's.
#ifndef MJSIM_CPU_LENS_FILTER_H_
#define MJSIM_CPU_LENS_FILTER_H_

#include <cstddef>
#include <cstdint>

namespace mjsim {

// Where one pixel reads, and with which weights. All zeros is a black pixel.
struct Taps {
  uint32_t offset;  // of the top left one, in bytes
  uint16_t across, down;
};

// The source needs a pixel before each point, two after it, and this many bytes after its end.
constexpr int kFilterSlack = 4;

// (x, y) counts source pixels from the centre of the first. The pixel is `wide` by `high` of them,
// and `coverage` of it lies within the lens's horizon.
Taps taps_at(double x, double y, double wide, double high, double coverage, int source_width);

// Writes `count` RGB pixels. `pitch` is the source's, in bytes.
using FilterRow = void (*)(const unsigned char* source, ptrdiff_t pitch, const Taps* taps,
                           int count, unsigned char* out);

// Both give the same bytes. `wide` says that the processor runs more than the baseline's kernels.
FilterRow choose_filter(bool wide);

}  // namespace mjsim

#endif  // MJSIM_CPU_LENS_FILTER_H_
