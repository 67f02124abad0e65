// HalfCheetah and Swimmer: go forward, with no way to fall.
#include "mjsim/envs/_builtin/gym/gym_task.h"

namespace mjsim::gym {
namespace {

template <int ground_axes, Noise noise>
class Racer : public Locomotion {
 public:
  explicit Racer(const Setup& setup)
      : Locomotion(setup, ground_axes, noise),
        forward_weight_(setup.Number("forward_reward_weight")) {}

  Outcome Score(const Sim& s, Record& info) const override {
    return {ForwardReward(s, forward_weight_, info), false};
  }

 private:
  const double forward_weight_;
};

const Registration half_cheetah("HalfCheetah", Make<Racer<1, Noise::kNormal>>);
const Registration swimmer("Swimmer", Make<Racer<2, Noise::kUniform>>);

}  // namespace
}  // namespace mjsim::gym
