// Walker2d and Hopper: go forward in a plane without falling.
#include "mjsim/envs/_builtin/gym/gym_task.h"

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

  void WriteInfo(const Sim& s, Record& info) const override {
    Locomotion::WriteInfo(s, info);
    info.Scalar("z_distance_from_origin", s.d->qpos[1] - s.m->qpos0[1]);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    return health_.AddTo(Healthy(s), ForwardReward(s, forward_weight_, info), info);
  }

 protected:
  virtual bool Healthy(const Sim& s) const {
    return health_.heights.ContainsStrictly(s.d->qpos[1]) && angles_.ContainsStrictly(s.d->qpos[2]);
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
    for (double x : Positions(s).From(2)) healthy = healthy && states_.ContainsStrictly(x);
    for (double x : Velocities(s)) healthy = healthy && states_.ContainsStrictly(x);
    return healthy;
  }

  const Range states_;
};

const Registration walker("Walker2d", Make<Walker>);
const Registration hopper("Hopper", Make<Hopper>);

}  // namespace
}  // namespace mjsim::gym
