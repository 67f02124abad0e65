// Push a mass to the centre, along known axes or random ones.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kMaxAlignment = 0.9;

class PointMass : public DmcTask {
 public:
  explicit PointMass(const Setup& setup)
      : DmcTask(setup, kPoses),
        random_gains_(setup.Flag("random_gains")),
        mass_(setup.Geom("pointmass")),
        target_(setup.Geom("target")) {}

  void InitializeEpisode(Sim& s) const override {
    RandomJoints(s);
    if (!random_gains_) return;
    double *first = s.m->wrap_prm, *second = first + 2;
    RandomDirection(s, first, 2);
    do {
      RandomDirection(s, second, 2);
    } while (std::fabs(mju_dot(first, second, 2)) > kMaxAlignment);
  }

  void Observe(const Sim& s, Record& out) const override { PutState(s, out); }

  double Reward(const Sim& s) const override {
    const double radius = s.m->geom_size[3 * target_];
    return Gaussian(GeomOffset(s, mass_, target_).Norm(), {0, radius}, radius) * SmallControl(s);
  }

 private:
  const bool random_gains_;
  const int mass_, target_;
};

const Registration task("point_mass", Make<PointMass>);

}  // namespace
}  // namespace mjsim::dmc
