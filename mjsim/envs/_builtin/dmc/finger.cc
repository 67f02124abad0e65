// Spin a hinged body with a finger, or turn it to a target.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kSpinVelocity = 15;

class Spin : public DmcTask {
 public:
  explicit Spin(const Setup& setup)
      : DmcTask(setup, kMotion | kForces),
        angles_{setup.Sensor("proximal"), setup.Sensor("distal")},
        speeds_{setup.Sensor("proximal_velocity"), setup.Sensor("distal_velocity"),
                setup.Sensor("hinge_velocity")},
        touches_{setup.Sensor("touchtop"), setup.Sensor("touchbottom")},
        tip_(setup.Sensor("tip")),
        spinner_(setup.Sensor("spinner")) {}

  void InitializeEpisode(Sim& s) const override { RandomJointsWithoutContact(s); }

  void Observe(const Sim& s, Record& out) const override {
    const double* sensors = s.d->sensordata;
    const Vec3 tip = FromSpinner(s, tip_);
    out.Vector("position") << sensors[angles_[0]] << sensors[angles_[1]] << tip.x << tip.z;
    out.Vector("velocity");
    for (int speed : speeds_) out << sensors[speed];
    out.Vector("touch");
    for (int touch : touches_) out << std::log1p(sensors[touch]);
  }

  double Reward(const Sim& s) const override {
    return s.d->sensordata[speeds_[2]] <= -kSpinVelocity;
  }

 protected:
  Vec3 FromSpinner(const Sim& s, int sensor) const {
    return Vec3::At(s.d->sensordata + sensor) - Vec3::At(s.d->sensordata + spinner_);
  }

  const int angles_[2], speeds_[3], touches_[2], tip_, spinner_;
};

class Turn : public Spin {
 public:
  explicit Turn(const Setup& setup)
      : Spin(setup),
        hinge_(setup.Joint("hinge")),
        cap_(setup.Geom("cap1")),
        site_(setup.Site("target")),
        target_(setup.Sensor("target")) {}

  void InitializeEpisode(Sim& s) const override {
    mj_kinematics(s.m, s.d);
    const double angle = Uniform(s, -kPi, kPi);
    const Vec3 hinge = Vec3::At(s.d->xanchor, hinge_), cap = Vec3::At(s.m->geom_size, cap_);
    const double radius = cap.x + cap.y + cap.z;
    s.m->site_pos[3 * site_] = hinge.x + radius * std::sin(angle);
    s.m->site_pos[3 * site_ + 2] = hinge.z + radius * std::cos(angle);
    Spin::InitializeEpisode(s);
  }

  void Observe(const Sim& s, Record& out) const override {
    Spin::Observe(s, out);
    const Vec3 target = FromSpinner(s, target_);
    out.Vector("target_position") << target.x << target.z;
    out.Scalar("dist_to_target", Gap(s));
  }

  double Reward(const Sim& s) const override { return Gap(s) <= 0; }

 private:
  double Gap(const Sim& s) const {
    const Vec3 offset = FromSpinner(s, target_) - FromSpinner(s, tip_);
    return Vec3{offset.x, 0, offset.z}.Norm() - s.m->site_size[3 * site_];
  }

  const int hinge_, cap_, site_, target_;
};

const Registration spin("finger-spin", Make<Spin>);
const Registration turn("finger-turn", Make<Turn>);

}  // namespace
}  // namespace mjsim::dmc
