// Stand or hop on one planar leg.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr Range kStandHeight = {0.6, 2};

class Hopper : public DmcTask {
 public:
  explicit Hopper(const Setup& setup)
      : DmcTask(setup, kMotion | kForces),
        goal_(setup.Number("speed")),
        torso_(setup.Body("torso")),
        foot_(setup.Body("foot")),
        speed_(setup.Sensor("torso_subtreelinvel")),
        touches_{setup.Sensor("touch_toe"), setup.Sensor("touch_heel")} {}

  void InitializeEpisode(Sim& s) const override { RandomJoints(s); }

  void Observe(const Sim& s, Record& out) const override {
    PutState(s, out, 1);
    out.Vector("touch");
    for (int touch : touches_) out << std::log1p(s.d->sensordata[touch]);
  }

  double Reward(const Sim& s) const override {
    if (!kStandHeight.Contains(s.d->xipos[3 * torso_ + 2] - s.d->xipos[3 * foot_ + 2])) return 0;
    return goal_ ? Linear(s.d->sensordata[speed_], {goal_, kInf}, goal_ / 2, 0.5) : SmallControl(s);
  }

 private:
  const double goal_;
  const int torso_, foot_, speed_, touches_[2];
};

const Registration task("hopper", Make<Hopper>);

}  // namespace
}  // namespace mjsim::dmc
