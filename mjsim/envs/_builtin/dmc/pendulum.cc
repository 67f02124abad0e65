// Swing up a pendulum whose motor is too weak to lift it.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

const Range kUprightCosine = {std::cos(8 * kPi / 180), 1};

class Pendulum : public DmcTask {
 public:
  explicit Pendulum(const Setup& setup) : DmcTask(setup, kPoses), pole_(setup.Body("pole")) {}

  void InitializeEpisode(Sim& s) const override { RandomJoints(s); }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("orientation") << s.d->xmat[9 * pole_ + kZZ] << s.d->xmat[9 * pole_ + kXZ];
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    return kUprightCosine.Contains(s.d->xmat[9 * pole_ + kZZ]);
  }

 private:
  const int pole_;
};

const Registration task("pendulum", Make<Pendulum>);

}  // namespace
}  // namespace mjsim::dmc
