// Run with a planar cheetah.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kRunSpeed = 10;
constexpr int kSettlingSteps = 200;

class Cheetah : public DmcTask {
 public:
  explicit Cheetah(const Setup& setup) : DmcTask(setup, kTwists), torso_(setup.Body("torso")) {}

  void InitializeEpisode(Sim& s) const override {
    if (!s.forward_sets_warm_start) ForwardWithoutActuation(s);  // or Start has run it
    for (int joint = 0; joint < s.m->njnt; joint++) {
      if (s.m->jnt_limited[joint]) RandomJoint(s, joint);
    }
    // The original takes its first step with the forces of the pose before the draw.
    if (legacy_step_) mj_step2(s.m, s.d);
    StepWithoutSensors(s, kSettlingSteps - legacy_step_);
    s.d->time = 0;
  }

  void Observe(const Sim& s, Record& out) const override { PutState(s, out, 1); }

  double Reward(const Sim& s) const override {
    // What the torso's subtreelinvel sensor reads, without the angular momentum that it costs.
    double momentum = 0;
    for (int body = torso_; body < s.m->nbody; body++) {
      const double *inertia = s.d->cinert + 10 * body, *twist = s.d->cvel + 6 * body;
      momentum += inertia[9] * twist[3] + twist[1] * inertia[8] - twist[2] * inertia[7];
    }
    return Linear(momentum / s.m->body_subtreemass[torso_], {kRunSpeed, kInf}, kRunSpeed);
  }

 private:
  const int torso_;
};

const Registration task("cheetah", Make<Cheetah>);

}  // namespace
}  // namespace mjsim::dmc
