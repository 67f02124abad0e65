// Ant: run on four legs without tipping over.
#include "mjsim/envs/_builtin/gym/gym_task.h"

namespace mjsim::gym {
namespace {

class Ant : public Locomotion {
 public:
  explicit Ant(const Setup& setup)
      : Locomotion(setup, 2, Noise::kNormal),
        health_(setup),
        forward_weight_(setup.Number("forward_reward_weight")),
        contact_weight_(setup.Number("contact_cost_weight")),
        forces_(setup.Pair("contact_force_range")),
        sees_contacts_(setup.Flag("include_cfrc_ext_in_observation")),
        body_(setup.Number("main_body")) {
    reads_contacts_ = true;
  }

  void Observe(const Sim& s, Record& out) const override {
    Locomotion::Observe(s, out);
    if (sees_contacts_) out.Vector("cfrc_ext").Clipped(ContactForces(s).From(6), forces_);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    double square = 0;
    for (double force : ContactForces(s)) square += forces_.Clip(force) * forces_.Clip(force);
    double reward = ForwardReward(s, forward_weight_, info);
    reward += RewardTerm(info, "reward_contact", -contact_weight_ * square);
    return health_.AddTo(health_.heights.Contains(s.d->qpos[2]), reward, info);
  }

 private:
  Vec3 TrackedPoint(const Sim& s) const override { return Vec3::At(s.d->xpos, body_); }

  const Health health_;
  const double forward_weight_, contact_weight_;
  const Range forces_;
  const bool sees_contacts_;
  const int body_;
};

const Registration task("Ant", Make<Ant>);

}  // namespace
}  // namespace mjsim::gym
