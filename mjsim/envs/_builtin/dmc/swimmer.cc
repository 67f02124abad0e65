// Swim a chain of links to a target.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kCloseChance = 0.2;
constexpr int kLinkSensors = 12;  // where each link's velocimeter and gyro begin

class Swimmer : public DmcTask {
 public:
  explicit Swimmer(const Setup& setup)
      : DmcTask(setup, kMotion),
        head_(setup.Body("head")),
        nose_(setup.Geom("nose")),
        target_(setup.Geom("target")),
        light_(setup.Id(mjOBJ_LIGHT, "target_light")) {}

  void InitializeEpisode(Sim& s) const override {
    RandomJoints(s);
    const double reach = Uniform(s) < kCloseChance ? 0.3 : 2;
    for (int i = 0; i < 2; i++) {
      s.m->geom_pos[3 * target_ + i] = s.m->light_pos[3 * light_ + i] = Uniform(s, -reach, reach);
    }
  }

  void Observe(const Sim& s, Record& out) const override {
    const Vec3 offset = ToTarget(s);
    const double* sensors = s.d->sensordata;
    out.Vector("joints") << Positions(s).From(3);
    out.Vector("to_target") << offset.x << offset.y;
    out.Vector("body_velocities");
    for (int i = kLinkSensors; i < s.m->nsensordata; i += 6) {
      out << sensors[i] << sensors[i + 1] << sensors[i + 5];
    }
  }

  double Reward(const Sim& s) const override {
    const double radius = s.m->geom_size[3 * target_];
    return LongTail(ToTarget(s).NormXY(), {0, radius}, 5 * radius);
  }

 private:
  Vec3 ToTarget(const Sim& s) const { return GeomOffset(s, nose_, target_).In(s.d->xmat, head_); }

  const int head_, nose_, target_, light_;
};

const Registration task("swimmer", Make<Swimmer>);

}  // namespace
}  // namespace mjsim::dmc
