// Catch a ball that hangs on a string from a moving cup.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

class BallInCup : public DmcTask {
 public:
  explicit BallInCup(const Setup& setup)
      : DmcTask(setup, kPoses),
        ball_x_(setup.Position("ball_x")),
        ball_z_(setup.Position("ball_z")),
        ball_(setup.Body("ball")),
        ball_geom_(setup.Geom("ball")),
        target_(setup.Site("target")) {}

  void InitializeEpisode(Sim& s) const override {
    int attempt = 0;
    do {
      s.d->qpos[ball_x_] = Uniform(s, -0.2, 0.2);
      s.d->qpos[ball_z_] = Uniform(s, 0.2, 0.5);
    } while (Collides(s, attempt++));
  }

  void Observe(const Sim& s, Record& out) const override { PutState(s, out); }

  double Reward(const Sim& s) const override {
    const Vec3 offset = Vec3::At(s.d->site_xpos, target_) - Vec3::At(s.d->xpos, ball_);
    const Vec3 cup = Vec3::At(s.m->site_size, target_);
    const double radius = s.m->geom_size[3 * ball_geom_];
    return std::fabs(offset.x) < cup.x - radius && std::fabs(offset.z) < cup.z - radius;
  }

 private:
  const int ball_x_, ball_z_, ball_, ball_geom_, target_;
};

const Registration task("ball_in_cup", Make<BallInCup>);

}  // namespace
}  // namespace mjsim::dmc
