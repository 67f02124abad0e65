// OpenCV's two models of a lens, which are MuJoCo's: Brown-Conrady and Kannala-Brandt.
//
// The camera's frame has x to the right, y down and z forward. Image points are distorted
// normalised coordinates: pixels from the principal point, divided by the focal length.
#ifndef MJSIM_GL_MODEL_LENS_H_
#define MJSIM_GL_MODEL_LENS_H_

#include <algorithm>
#include <cmath>

namespace mjsim {

struct Direction {
  double x, y, z;
};

struct ImagePoint {
  double x, y;
};

// The depth of a unit ray. It is never quite 0, so that a depth at 90 degrees still gives a point.
inline double axial_part(const Direction& ray) {
  return std::copysign(std::max(std::abs(ray.z), 1e-6), ray.z);
}

// A lens sees out to its horizon, where the radius in the image stops growing with the angle.
// Radii before distortion are angles for a fisheye, and otherwise their tangents.
class Lens {
 public:
  // `k` is k1 k2 k3 k4 for a fisheye, and otherwise k1 k2 p1 p2 k3 k4 k5 k6.
  Lens(bool fisheye, const double* k) : fisheye_(fisheye) {
    std::copy_n(k, fisheye ? 4 : 8, k_);
    tangential_ = !fisheye && (k[2] != 0 || k[3] != 0);
    find_horizon();
  }

  bool is_fisheye() const { return fisheye_; }

  // Finds the unit ray of an image point. Returns how far inside the horizon that point is. Beyond
  // the horizon that is not positive, and the ray is a nearby one on the horizon.
  double ray(ImagePoint point, Direction& out) const {
    const double distorted = std::sqrt(point.x * point.x + point.y * point.y);
    double margin = distorted_[kKnots] - distorted;
    const double radius = margin > 0 ? undistort(distorted) : radii_[kKnots];
    const double per = distorted > 0 ? 1 / distorted : 0;
    if (fisheye_) {
      const double sine = std::sin(radius) * per;
      out = {point.x * sine, point.y * sine, std::cos(radius)};
      return margin;
    }
    ImagePoint flat = {point.x * radius * per, point.y * radius * per};
    if (tangential_) margin = undo_tangential(point, flat);
    const double z = 1 / std::sqrt(1 + flat.x * flat.x + flat.y * flat.y);
    out = {flat.x * z, flat.y * z, z};
    return margin;
  }

  // Returns false if the lens does not see in this direction, which may have any length.
  bool project(const Direction& way, ImagePoint& out) const {
    const double side = std::sqrt(way.x * way.x + way.y * way.y);
    if (!fisheye_) {
      if (!(side < radii_[kKnots] * way.z)) return false;
      out = distort({way.x / way.z, way.y / way.z}).point;
      return true;
    }
    const double angle = std::atan2(side, way.z);
    const double scale = side > 0 ? angle * stretch(angle * angle).value / side : 0;
    out = {way.x * scale, way.y * scale};
    return angle < radii_[kKnots];
  }

  // No image point within the horizon is farther from the principal point.
  double reach() const {
    const double square = radii_[kKnots] * radii_[kKnots];
    return distorted_[kKnots] +
           (tangential_ ? 4 * (std::abs(k_[2]) + std::abs(k_[3])) * square : 0);
  }

 private:
  static constexpr int kKnots = 128, kMostSteps = 40;
  static constexpr double kPi = 3.14159265358979323846;
  static constexpr double kWidestPerspective = 85 * kPi / 180;  // from the axis
  static constexpr double kTolerance = 1e-13;

  struct Value {
    double value, slope;
  };
  struct Distorted {
    ImagePoint point;
    double xx, xy, yy;  // its Jacobian, which is symmetric
  };

  // The factor by which a radius grows, as a function of its square.
  Value stretch(double s) const {
    const double* k = k_;
    if (fisheye_) {
      return {1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3]))),
              k[0] + s * (2 * k[1] + s * (3 * k[2] + s * 4 * k[3]))};
    }
    const double per = 1 / (1 + s * (k[5] + s * (k[6] + s * k[7])));
    const double value = (1 + s * (k[0] + s * (k[1] + s * k[4]))) * per;
    return {value, (k[0] + s * (2 * k[1] + s * 3 * k[4]) -
                    value * (k[5] + s * (2 * k[6] + s * 3 * k[7]))) *
                       per};
  }

  Value radial(double radius) const {
    const Value s = stretch(radius * radius);
    return {radius * s.value, s.value + 2 * radius * radius * s.slope};
  }

  Distorted distort(ImagePoint p) const {
    const double x = p.x, y = p.y, square = x * x + y * y, p1 = k_[2], p2 = k_[3];
    const Value s = stretch(square);
    return {{s.value * x + 2 * p1 * x * y + p2 * (square + 2 * x * x),
             s.value * y + p1 * (square + 2 * y * y) + 2 * p2 * x * y},
            s.value + 2 * (s.slope * x * x + p1 * y + 3 * p2 * x),
            2 * (s.slope * x * y + p1 * x + p2 * y),
            s.value + 2 * (s.slope * y * y + 3 * p1 * y + p2 * x)};
  }

  void set_knot(int i, double angle) {
    radii_[i] = fisheye_ ? angle : std::tan(angle);
    distorted_[i] = radial(radii_[i]).value;
  }
  bool grows_at(int i) const {
    return radial(radii_[i]).slope > 0 && distorted_[i] > distorted_[i - 1];
  }

  // Fills the knots at even steps of the angle, and narrows their range until they all grow.
  void find_horizon() {
    double widest = fisheye_ ? kPi : kWidestPerspective;
    for (int attempt = 0; attempt < kMostSteps; attempt++) {
      const double step = widest / kKnots;
      int i = 1;
      for (; i <= kKnots; i++) {
        set_knot(i, i * step);
        if (!grows_at(i)) break;
      }
      if (i > kKnots) return;
      double low = (i - 1) * step, high = i * step;
      for (int halving = 0; halving < 32; halving++) {
        set_knot(i, (low + high) / 2);
        (grows_at(i) ? low : high) = (low + high) / 2;
      }
      widest = low > 0 ? low * (1 - 1e-9) : high;
    }
    std::fill_n(radii_, kKnots + 1, 0);
    std::fill_n(distorted_, kKnots + 1, 0);
  }

  // Newton's method, kept between two knots.
  double undistort(double distorted) const {
    const int i = std::upper_bound(distorted_ + 1, distorted_ + kKnots, distorted) - distorted_;
    double low = radii_[i - 1], high = radii_[i];
    double radius =
        low + (high - low) * (distorted - distorted_[i - 1]) / (distorted_[i] - distorted_[i - 1]);
    for (int step = 0; step < kMostSteps; step++) {
      const Value at = radial(radius);
      const double error = at.value - distorted;
      if (std::abs(error) <= kTolerance * distorted) break;
      (error < 0 ? low : high) = radius;
      const double next = radius - error / at.slope;
      radius = next > low && next < high ? next : (low + high) / 2;
    }
    return radius;
  }

  // Improves `flat` by Newton's method, and returns the margin. It leaves a hopeless one alone.
  double undo_tangential(ImagePoint target, ImagePoint& flat) const {
    // On the horizon itself the Jacobian is singular.
    const double widest = radii_[kKnots];
    const double start = std::sqrt(flat.x * flat.x + flat.y * flat.y) < 0.98 * widest ? 1 : 0.9;
    ImagePoint p = {start * flat.x, start * flat.y};
    for (int step = 0; step < kMostSteps; step++) {
      const Distorted d = distort(p);
      const double x = d.point.x - target.x, y = d.point.y - target.y;
      const double determinant = d.xx * d.yy - d.xy * d.xy;
      if (!(determinant > 0 && d.xx > 0)) break;
      if (std::abs(x) + std::abs(y) <= kTolerance * (1 + std::abs(target.x) + std::abs(target.y))) {
        const double radius = std::sqrt(p.x * p.x + p.y * p.y);
        if (!(radius < widest)) break;
        flat = p;
        return distorted_[kKnots] - radial(radius).value;
      }
      p = {p.x - (d.yy * x - d.xy * y) / determinant, p.y - (d.xx * y - d.xy * x) / determinant};
    }
    return 0;
  }

  bool fisheye_, tangential_;
  double k_[8] = {};
  double radii_[kKnots + 1] = {}, distorted_[kKnots + 1] = {};
};

}  // namespace mjsim

#endif  // MJSIM_GL_MODEL_LENS_H_
