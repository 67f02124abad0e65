#include "geometry.h"

#include <cstring>

namespace mjsim {
namespace {

using raster::Float4;

typedef int32_t Bits __attribute__((vector_size(16)));

INLINE Float4 magnitude(Float4 a) { return Float4(Bits(a) & INT32_MAX); }
INLINE Float4 lesser(Float4 a, Float4 b) { return a < b ? a : b; }

// Four pixels of the image, and the depths around them in the face. Inverse depth is linear on a
// plane, so a slope that is measured on the surface leads exactly to each pixel's own ray.
class Four {
 public:
  INLINE Four(const float* depth, const Samples& samples, float far)
      : depth_(depth), samples_(samples), far_(far), center_(inverse_depth(0)) {}

  INLINE Float4 depth(int face_width, bool far_sphere) const {
    const Float4 change = along(1, samples_.x) + along(face_width, samples_.y);
    const Float4 depth = samples_.to_depth / (center_ + change * (1 / Samples::kUnit));
    const Float4 to_distance = samples_.to_distance;
    // `depth_to_points` knows a hit from none by this margin.
    const Float4 farthest = far_ * (1 - 2e-6f) - Float4{};
    const Bits hit = (to_distance > 0) & (center_ * far_ > float(far_sphere) * to_distance);
    return hit ? lesser(depth, farthest) : far_ - Float4{};
  }

 private:
  // It is 0 where nothing is hit.
  INLINE Float4 inverse_depth(ptrdiff_t offset) const {
    const float* from = depth_ + offset;
    const uint32_t* at = samples_.nearest;
    const Float4 z = {from[at[0]], from[at[1]], from[at[2]], from[at[3]]};
    return z < far_ ? 1 / z : 0;
  }

  // Whether two steps are on one surface. Jumps between thin things may be much alike, but they are
  // large, or differ by more than a thousandth of the depth. Rounding alone gives a millionth.
  INLINE Bits agree(Float4 a, Float4 b) const {
    const Float4 sum = magnitude(a + b);
    return (sum <= 0.5f * center_) &
           (magnitude(a - b) <= lesser(0.1f * sum, 1e-3f * center_) + 2e-6f * center_);
  }

  // The change over `offsets`, by three pixels in a line that show one surface, or else 0.
  INLINE Float4 along(ptrdiff_t stride, Samples::Offsets offsets) const {
    const Float4 distance = __builtin_convertvector(__builtin_convertvector(offsets, Bits), Float4);
    const Float4 next = inverse_depth(stride), last = inverse_depth(-stride);
    const Float4 ahead = next - center_, behind = center_ - last;
    const auto smooth = agree(ahead, behind), onward = distance > 0;
    const Float4 nearer = onward ? ahead : behind;
    if (smooth[0] & smooth[1] & smooth[2] & smooth[3]) return nearer * distance;
    const auto ahead_fits = smooth | agree(ahead, inverse_depth(2 * stride) - next);
    const auto behind_fits = smooth | agree(behind, last - inverse_depth(-2 * stride));
    return ((ahead_fits & behind_fits) ? nearer
            : ahead_fits               ? ahead
            : behind_fits              ? behind
                                       : 0) *
           distance;
  }

  const float* const depth_;
  const Samples& samples_;
  const float far_;
  const Float4 center_;
};

// Copies the nearest value, which has `channels` numbers, to each pixel with a hit.
template <int channels, class T>
void copy_nearest(const Samples* samples, const float* depth, int count, float far, const T* from,
                  T nothing, T* to) {
  for (int i = 0; i < count; i++, to += channels) {
    if (depth[i] < far) {
      std::memcpy(to, from + size_t{channels} * samples[i / 4].nearest[i % 4],
                  channels * sizeof(T));
    } else {
      std::fill_n(to, channels, nothing);
    }
  }
}

}  // namespace

void sample_geometry(const Face& face, const raster::Picture& drawn, float far, bool far_sphere,
                     const raster::Picture& out) {
  std::fill_n(drawn.depth - face.width, face.width, far);
  std::fill_n(drawn.depth + size_t(face.width) * face.height, face.width, far);
  constexpr int kRun = 256;
  float depth[kRun];
  for (int row = 0; row < face.rect.height; row++) {
    for (int x = 0; x < face.rect.width; x += kRun) {
      const int count = std::min(kRun, face.rect.width - x);
      const Samples* samples = &face.samples[size_t(row) * face.samples_across() + x / 4];
      for (int i = 0; i < count; i += 4) {
        const Float4 z = Four(drawn.depth, samples[i / 4], far).depth(face.width, far_sphere);
        std::memcpy(depth + i, &z, sizeof z);
      }
      const size_t first = size_t(face.rect.y + row) * out.width + face.rect.x + x;
      if (out.depth) std::copy_n(depth, count, out.depth + first);
      if (out.segmentation)
        copy_nearest<2>(samples, depth, count, far, drawn.segmentation, -1,
                        out.segmentation + 2 * first);
      if (out.normals)
        copy_nearest<3>(samples, depth, count, far, drawn.normals, 0.0f, out.normals + 3 * first);
    }
  }
}

}  // namespace mjsim
