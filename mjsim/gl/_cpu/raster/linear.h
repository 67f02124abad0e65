// Small vectors and affine maps, over floats or SIMD lanes.
#ifndef MJSIM_RASTER_LINEAR_H_
#define MJSIM_RASTER_LINEAR_H_

// Headers that the kernels share must leave no out-of-line copy built for a wider processor.
#define INLINE inline __attribute__((always_inline))

namespace raster {

constexpr float kPi = 3.14159265358979f;
constexpr float kInfinity = __builtin_inff();

// Both return b when either is NaN, as the SIMD instructions do.
INLINE float min(float a, float b) { return a < b ? a : b; }
INLINE float max(float a, float b) { return a > b ? a : b; }
INLINE int min(int a, int b) { return a < b ? a : b; }
INLINE int max(int a, int b) { return a > b ? a : b; }
INLINE float abs(float a) { return __builtin_fabsf(a); }
INLINE float clamp(float a, float low, float high) { return min(max(a, low), high); }

typedef float Float4 __attribute__((vector_size(16)));

template <class T>
struct V3 {
  T x, y, z;
};
using Vec3 = V3<float>;

template <class T>
INLINE V3<T> v3(T x, T y, T z) {
  return {x, y, z};
}
INLINE Vec3 vec3(const float* p) { return {p[0], p[1], p[2]}; }

template <class A, class B>
INLINE auto operator+(const V3<A>& a, const V3<B>& b) {
  return v3(a.x + b.x, a.y + b.y, a.z + b.z);
}
template <class A, class B>
INLINE auto operator-(const V3<A>& a, const V3<B>& b) {
  return v3(a.x - b.x, a.y - b.y, a.z - b.z);
}
template <class A, class B>
INLINE auto operator*(const V3<A>& a, const V3<B>& b) {
  return v3(a.x * b.x, a.y * b.y, a.z * b.z);
}
template <class A, class B>
INLINE auto operator*(const V3<A>& a, B s) {
  return v3(a.x * s, a.y * s, a.z * s);
}
template <class A>
INLINE V3<A> operator-(const V3<A>& a) {
  return {-a.x, -a.y, -a.z};
}
template <class A, class B>
INLINE auto dot(const V3<A>& a, const V3<B>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class A, class B>
INLINE auto cross(const V3<A>& a, const V3<B>& b) {
  return v3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

INLINE Vec3 abs(Vec3 a) { return {abs(a.x), abs(a.y), abs(a.z)}; }
INLINE Vec3 min(Vec3 a, Vec3 b) { return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)}; }
INLINE Vec3 max(Vec3 a, Vec3 b) { return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)}; }
INLINE float length(Vec3 a) { return __builtin_sqrtf(dot(a, a)); }
INLINE Vec3 unit(Vec3 a) { return a * (1 / max(length(a), 1e-30f)); }

// Magnitudes stay below this, so that the product of three of them is finite.
constexpr float kHuge = 1e12f;
INLINE bool usable(Vec3 a) { return abs(a.x) + abs(a.y) + abs(a.z) < kHuge; }

// p -> x * p.x + y * p.y + z * p.z + origin
struct Affine {
  Vec3 x, y, z, origin;

  template <class T>
  INLINE V3<T> vector(const V3<T>& v) const {
    return x * v.x + y * v.y + z * v.z;
  }
  template <class T>
  INLINE V3<T> point(const V3<T>& p) const {
    return origin + x * p.x + y * p.y + z * p.z;
  }
  // The transpose, which takes a normal the opposite way.
  template <class T>
  INLINE V3<T> pull(const V3<T>& n) const {
    return {dot(x, n), dot(y, n), dot(z, n)};
  }
  // Half-extents of the box around a mapped box.
  template <class T>
  INLINE V3<T> spread(const V3<T>& half) const {
    return abs(x) * half.x + abs(y) * half.y + abs(z) * half.z;
  }

  INLINE Affine scaled(Vec3 s) const { return {x * s.x, y * s.y, z * s.z, origin}; }
  INLINE Affine moved(Vec3 p) const { return {x, y, z, point(p)}; }
  INLINE float determinant() const { return dot(x, cross(y, z)); }
  INLINE Affine inverse() const {
    const float scale = 1 / determinant();
    const Vec3 a = cross(y, z) * scale;
    const Vec3 b = cross(z, x) * scale;
    const Vec3 c = cross(x, y) * scale;
    return from_rows(a, b, c, origin);
  }
  INLINE Affine transposed() const { return from_rows(x, y, z, {0, 0, 0}); }
  // The map onto three axes that meet at `center`.
  static INLINE Affine from_rows(Vec3 a, Vec3 b, Vec3 c, Vec3 center) {
    return {{a.x, b.x, c.x},
            {a.y, b.y, c.y},
            {a.z, b.z, c.z},
            {-dot(a, center), -dot(b, center), -dot(c, center)}};
  }
};

constexpr Affine kIdentity = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}};

INLINE Affine operator*(const Affine& a, const Affine& b) {
  return {a.vector(b.x), a.vector(b.y), a.vector(b.z), a.point(b.origin)};
}
INLINE bool usable(const Affine& a) {
  return usable(abs(a.x) + abs(a.y) + abs(a.z) + abs(a.origin));
}

}  // namespace raster

#endif  // MJSIM_RASTER_LINEAR_H_
