// InvertedPendulum and InvertedDoublePendulum: keep poles upright on a cart.
#include "mjsim/envs/_builtin/gym/gym_task.h"

namespace mjsim::gym {
namespace {

constexpr double kMaxAngle = 0.2;
constexpr Range kSeen = {-10, 10};

template <Noise noise>
class Cart : public GymTask {
 public:
  explicit Cart(const Setup& setup) : noise_scale_(setup.Number("reset_noise_scale")) {}

 private:
  void InitializeEpisode(Sim& s) const override {
    JitterPositions(s, noise_scale_);
    JitterVelocities(s, noise_scale_, noise);
  }

  const double noise_scale_;
};

class Single : public Cart<Noise::kUniform> {
 public:
  explicit Single(const Setup& setup) : Cart(setup) {
    setup.Require(setup.m->nq >= 2, "at least two positions");
  }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("qpos") << Positions(s);
    out.Vector("qvel") << Velocities(s);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    const bool fallen = std::fabs(s.d->qpos[1]) > kMaxAngle;
    return {RewardTerm(info, "reward_survive", !fallen), fallen};
  }
};

class Double : public Cart<Noise::kNormal> {
 public:
  explicit Double(const Setup& setup) : Cart(setup), bonus_(setup.Number("healthy_reward")) {
    setup.Require(setup.m->nv >= 3 && setup.m->nsite, "three joints and a site at the tip");
  }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("cart") << s.d->qpos[0];
    out.Vector("sin");
    for (double angle : Positions(s).From(1)) out << std::sin(angle);
    out.Vector("cos");
    for (double angle : Positions(s).From(1)) out << std::cos(angle);
    out.Vector("qvel").Clipped(Velocities(s), kSeen);
    out.Vector("qfrc_constraint") << kSeen.Clip(s.d->qfrc_constraint[0]);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    const Vec3 tip = Vec3::At(s.d->site_xpos), v = Vec3::At(s.d->qvel);
    const bool fallen = tip.z <= 1;
    double reward = RewardTerm(info, "reward_survive", fallen ? 0 : bonus_);
    reward +=
        RewardTerm(info, "distance_penalty", -(0.01 * tip.x * tip.x + (tip.z - 2) * (tip.z - 2)));
    reward += RewardTerm(info, "velocity_penalty", -(1e-3 * v.y * v.y + 5e-3 * v.z * v.z));
    return {reward, fallen};
  }

 private:
  const double bonus_;
};

const Registration one_pole("InvertedPendulum", Make<Single>);
const Registration two_poles("InvertedDoublePendulum", Make<Double>);

}  // namespace
}  // namespace mjsim::gym
