// Walker2d and Hopper: go forward in a plane without falling.
#include "mjsim/envs/tasks/gym/gym.h"

namespace mjsim::gym {
namespace {

class Walker : public Locomotion {
 public:
  explicit Walker(const Setup& setup)
      : Locomotion(setup, 1, Noise::kUniform),
        health_(setup),
        forward_weight_(setup.Number("forward_reward_weight")),
        angles_(setup.Pair("healthy_angle_range")) {
    seen_speeds_ = {-10, 10};
  }

  void Locate(const Sim& s, Record& info) const override {
    Locomotion::Locate(s, info);
    info.Scalar("z_distance_from_origin", s.d->qpos[1] - s.m->qpos0[1]);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    return health_.Judge(Healthy(s), Travel(s, forward_weight_, info), info);
  }

 protected:
  virtual bool Healthy(const Sim& s) const {
    return health_.heights.Surrounds(s.d->qpos[1]) && angles_.Surrounds(s.d->qpos[2]);
  }

 private:
  const Health health_;
  const double forward_weight_;
  const Range angles_;
};

class Hopper : public Walker {
 public:
  explicit Hopper(const Setup& setup) : Walker(setup), states_(setup.Pair("healthy_state_range")) {}

 private:
  bool Healthy(const Sim& s) const override {
    bool healthy = Walker::Healthy(s);
    for (double x : Positions(s).From(2)) healthy = healthy && states_.Surrounds(x);
    for (double x : Velocities(s)) healthy = healthy && states_.Surrounds(x);
    return healthy;
  }

  const Range states_;
};

const Kind walker("Walker2d", Make<Walker>);
const Kind hopper("Hopper", Make<Hopper>);

}  // namespace
}  // namespace mjsim::gym
