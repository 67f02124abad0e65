// Run with a planar cheetah.
#include "mjsim/envs/tasks/suite/suite.h"

namespace mjsim::suite {
namespace {

constexpr double kRunSpeed = 10;
constexpr int kSettlingSteps = 200;

class Cheetah : public SuiteTask {
 public:
  explicit Cheetah(const Setup& setup)
      : SuiteTask(setup, kMotion), speed_(setup.Sensor("torso_subtreelinvel")) {}

  void Place(Sim& s) const override {
    ForwardUnpowered(s);
    for (int joint = 0; joint < s.m->njnt; joint++) {
      if (s.m->jnt_limited[joint]) RandomJoint(s, joint);
    }
    // The original takes its first step with the forces of the pose before the draw.
    if (legacy_step_) mj_step2(s.m, s.d);
    const int disabled = s.m->opt.disableflags;
    s.m->opt.disableflags |= mjDSBL_SENSOR;
    s.advance(s.m, s.d, kSettlingSteps - legacy_step_);
    s.m->opt.disableflags = disabled;
    s.d->time = 0;
  }

  void Observe(const Sim& s, Record& out) const override { PutState(s, out, 1); }

  double Reward(const Sim& s) const override {
    return Linear(s.d->sensordata[speed_], {kRunSpeed, kInf}, kRunSpeed);
  }

 private:
  const int speed_;
};

const Kind kind("cheetah", Make<Cheetah>);

}  // namespace
}  // namespace mjsim::suite
