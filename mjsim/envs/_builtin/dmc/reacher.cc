// Touch a target with a two-link arm.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

class Reacher : public DmcTask {
 public:
  explicit Reacher(const Setup& setup)
      : DmcTask(setup, kPoses), finger_(setup.Geom("finger")), target_(setup.Geom("target")) {}

  void InitializeEpisode(Sim& s) const override {
    RandomJoints(s);
    const double angle = Uniform(s, 0, 2 * kPi), radius = Uniform(s, 0.05, 0.2);
    s.m->geom_pos[3 * target_] = radius * std::sin(angle);
    s.m->geom_pos[3 * target_ + 1] = radius * std::cos(angle);
  }

  void Observe(const Sim& s, Record& out) const override {
    const Vec3 offset = GeomOffset(s, finger_, target_);
    out.Vector("position") << Positions(s);
    out.Vector("to_target") << offset.x << offset.y;
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    const double radii = s.m->geom_size[3 * target_] + s.m->geom_size[3 * finger_];
    return GeomOffset(s, finger_, target_).NormXY() <= radii;
  }

 private:
  const int finger_, target_;
};

const Registration task("reacher", Make<Reacher>);

}  // namespace
}  // namespace mjsim::dmc
