// Random bumps are enlarged as scipy.ndimage.zoom does it: by a cubic B-spline with mirrored ends.
#include "mjsim/envs/_builtin/dmc/terrain.h"

#include <cstdlib>

#include "mjsim/envs/_builtin/random.h"

namespace mjsim::dmc {
namespace {

constexpr double kLowestBump = 0.15;
constexpr double kBumpMetres = 2;
constexpr Range kBowlRadius = {0.04, 1};

// Replaces samples by the coefficients of the spline through them (Unser's recursive filter).
void FitSpline(double* values, int count, int stride) {
  const auto c = [=](int i) -> double& { return values[i * stride]; };
  const double pole = std::sqrt(3.0) - 2;
  const int last = count - 1;
  double sum = 0, power = 1;
  for (int i = 0; i < 2 * last; i++, power *= pole) sum += power * c(last - std::abs(last - i));
  c(0) = sum / (1 - power);
  for (int i = 1; i <= last; i++) c(i) += pole * c(i - 1);
  c(last) = (pole * c(last - 1) + c(last)) * pole / (pole * pole - 1);
  for (int i = last - 1; i >= 0; i--) c(i) = pole * (c(i + 1) - c(i));
  for (int i = 0; i <= last; i++) c(i) *= 6;
}

double SplineAt(const double* coefficients, int count, int stride, double x) {
  const int last = count - 1;
  double sum = 0;
  for (int i = int(x) - 1; i <= int(x) + 2; i++) {
    const double t = std::fabs(x - i);
    const double weight = t < 1 ? (4 + 3 * t * t * (t - 2)) / 6 : (2 - t) * (2 - t) * (2 - t) / 6;
    sum += weight * coefficients[stride * (last - std::abs(last - std::abs(i)))];
  }
  return sum;
}

}  // namespace

void RandomTerrain(Sim& s) {
  const int side = s.m->hfield_nrow[0];
  const double wanted = 2 * s.m->hfield_size[0] / kBumpMetres;
  if (!Range{3, double(side)}.Contains(wanted)) {
    mju_error("The terrain's radius must be between 3 and %d metres.", side);
  }
  const int count = wanted;
  mj_markStack(s.d);
  double* bumps = mj_stackAllocNum(s.d, count * count);
  double* line = mj_stackAllocNum(s.d, count);
  for (int i = 0; i < count * count; i++) bumps[i] = Uniform(s, kLowestBump, 1);
  for (int i = 0; i < count; i++) FitSpline(bumps + i, count, count);
  for (int i = 0; i < count; i++) FitSpline(bumps + i * count, count, 1);

  const double zoom = (count - 1.0) / (side - 1), spacing = 2.0 / (side - 1);
  float* height = s.m->hfield_data + s.m->hfield_adr[0];
  for (int row = 0; row < side; row++) {
    for (int i = 0; i < count; i++) line[i] = SplineAt(bumps + i, count, count, row * zoom);
    for (int column = 0; column < side; column++) {
      const double radius = Vec3{column * spacing - 1, row * spacing - 1, 0}.NormXY();
      const double bowl = 0.5 - std::cos(2 * kPi * kBowlRadius.Clip(radius)) / 2;
      *height++ = bowl * SplineAt(line, count, 1, column * zoom);
    }
  }
  mj_freeStack(s.d);
  s.edited_type = mjOBJ_HFIELD;
  s.edited_id = 0;
}

}  // namespace mjsim::dmc
