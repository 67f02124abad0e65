// Stand, walk or run on two planar legs.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kStandHeight = 1.2;

class Walker : public DmcTask {
 public:
  explicit Walker(const Setup& setup)
      : DmcTask(setup, kMotion),
        goal_(setup.Number("speed")),
        torso_(setup.Body("torso")),
        speed_(setup.Sensor("torso_subtreelinvel")) {}

  void InitializeEpisode(Sim& s) const override { RandomJoints(s); }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("orientations");
    for (int body = 1; body < s.m->nbody; body++) {
      out << s.d->xmat[9 * body + kXX] << s.d->xmat[9 * body + kXZ];
    }
    out.Scalar("height", s.d->xpos[3 * torso_ + 2]);
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    const double tall = Gaussian(s.d->xpos[3 * torso_ + 2], {kStandHeight, kInf}, kStandHeight / 2);
    const double standing = (3 * tall + (1 + s.d->xmat[9 * torso_ + kZZ]) / 2) / 4;
    if (!goal_) return standing;
    return standing * (5 * Linear(s.d->sensordata[speed_], {goal_, kInf}, goal_ / 2, 0.5) + 1) / 6;
  }

 private:
  const double goal_;
  const int torso_, speed_;
};

const Registration task("walker", Make<Walker>);

}  // namespace
}  // namespace mjsim::dmc
