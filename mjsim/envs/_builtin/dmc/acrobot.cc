// Swing up a double pendulum that is driven at its elbow.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

class Acrobot : public DmcTask {
 public:
  explicit Acrobot(const Setup& setup)
      : DmcTask(setup, kPoses),
        sparse_(setup.Flag("sparse")),
        arms_{setup.Body("upper_arm"), setup.Body("lower_arm")},
        tip_(setup.Site("tip")),
        target_(setup.Site("target")) {}

  void InitializeEpisode(Sim& s) const override { RandomJoints(s); }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("orientations");
    for (int element : {kXZ, kZZ}) {
      for (int arm : arms_) out << s.d->xmat[9 * arm + element];
    }
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    const double distance = SiteDistance(s, target_, tip_);
    const Range target = {0, s.m->site_size[3 * target_]};
    return sparse_ ? target.Contains(distance) : Gaussian(distance, target, 1);
  }

 private:
  const bool sparse_;
  const int arms_[2], tip_, target_;
};

const Registration task("acrobot", Make<Acrobot>);

}  // namespace
}  // namespace mjsim::dmc
