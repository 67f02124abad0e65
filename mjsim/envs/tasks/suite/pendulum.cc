// Swing up a pendulum whose motor is too weak to lift it.
#include "mjsim/envs/tasks/suite/suite.h"

namespace mjsim::suite {
namespace {

const Range kUprightCosine = {std::cos(8 * kPi / 180), 1};

class Pendulum : public SuiteTask {
 public:
  explicit Pendulum(const Setup& setup) : SuiteTask(setup, kPoses), pole_(setup.Body("pole")) {}

  void Place(Sim& s) const override { RandomJoints(s); }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("orientation") << s.d->xmat[9 * pole_ + kZZ] << s.d->xmat[9 * pole_ + kXZ];
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    return kUprightCosine.Holds(s.d->xmat[9 * pole_ + kZZ]);
  }

 private:
  const int pole_;
};

const Kind kind("pendulum", Make<Pendulum>);

}  // namespace
}  // namespace mjsim::suite
