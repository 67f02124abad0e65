// Humanoid and HumanoidStandup: run without falling, or get up from the floor.
#include "mjsim/envs/_builtin/gym/gym_task.h"

namespace mjsim::gym {
namespace {

class HumanoidBase : public Locomotion {
 public:
  HumanoidBase(const Setup& setup, const char* contact_weight, const char* contact_range)
      : Locomotion(setup, 2, Noise::kUniform),
        contact_weight_(setup.Number(contact_weight)),
        contact_costs_(setup.Pair(contact_range)),
        sees_inertia_(setup.Flag("include_cinert_in_observation")),
        sees_motion_(setup.Flag("include_cvel_in_observation")),
        sees_motors_(setup.Flag("include_qfrc_actuator_in_observation")),
        sees_contacts_(setup.Flag("include_cfrc_ext_in_observation")) {
    setup.Require(setup.m->nv >= 6, "at least six degrees of freedom");
    reads_contacts_ = true;
  }

  // The world body and the free joint are left out.
  void Observe(const Sim& s, Record& out) const override {
    const int bodies = s.m->nbody, dofs = s.m->nv;
    Locomotion::Observe(s, out);
    if (sees_inertia_) out.Vector("cinert") << Span{s.d->cinert, 10 * bodies}.From(10);
    if (sees_motion_) out.Vector("cvel") << Span{s.d->cvel, 6 * bodies}.From(6);
    if (sees_motors_) out.Vector("qfrc_actuator") << Span{s.d->qfrc_actuator, dofs}.From(6);
    if (sees_contacts_) out.Vector("cfrc_ext") << ContactForces(s).From(6);
  }

 protected:
  double ContactCost(const Sim& s) const {
    return contact_costs_.Clip(contact_weight_ * ContactForces(s).SumOfSquares());
  }

  static void PutTendons(const Sim& s, Record& info) {
    info.Vector("tendon_length") << Span{s.d->ten_length, int(s.m->ntendon)};
    info.Vector("tendon_velocity") << Span{s.d->ten_velocity, int(s.m->ntendon)};
  }

 private:
  const double contact_weight_;
  const Range contact_costs_;
  const bool sees_inertia_, sees_motion_, sees_motors_, sees_contacts_;
};

class Humanoid : public HumanoidBase {
 public:
  explicit Humanoid(const Setup& setup)
      : HumanoidBase(setup, "contact_cost_weight", "contact_cost_range"),
        health_(setup),
        forward_weight_(setup.Number("forward_reward_weight")) {}

  void WriteInfo(const Sim& s, Record& info) const override {
    Locomotion::WriteInfo(s, info);
    PutTendons(s, info);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    double reward = ForwardReward(s, forward_weight_, info);
    reward += RewardTerm(info, "reward_contact", -ContactCost(s));
    return health_.AddTo(health_.heights.ContainsStrictly(s.d->qpos[2]), reward, info);
  }

 private:
  // The centre of mass.
  Vec3 TrackedPoint(const Sim& s) const override {
    double moment[3] = {}, mass = 0;
    for (int body = 0; body < s.m->nbody; body++) {
      for (int i = 0; i < 2; i++) moment[i] += s.m->body_mass[body] * s.d->xipos[3 * body + i];
      mass += s.m->body_mass[body];
    }
    return {moment[0] / mass, moment[1] / mass, 0};
  }

  const Health health_;
  const double forward_weight_;
};

// The original takes uph_cost_weight and never applies it.
class Standup : public HumanoidBase {
 public:
  explicit Standup(const Setup& setup)
      : HumanoidBase(setup, "impact_cost_weight", "impact_cost_range") {}

  void WriteInfo(const Sim& s, Record& info) const override {
    info.Scalar("x_position", s.d->qpos[0]);
    info.Scalar("y_position", s.d->qpos[1]);
    info.Scalar("z_distance_from_origin", s.d->qpos[2] - s.m->qpos0[2]);
    PutTendons(s, info);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    double reward = RewardTerm(info, "reward_linup", s.d->qpos[2] / s.m->opt.timestep);
    reward += RewardTerm(info, "reward_quadctrl", -ControlCost(s));
    reward += RewardTerm(info, "reward_impact", -ContactCost(s));
    return {reward + 1, false};
  }
};

const Registration humanoid("Humanoid", Make<Humanoid>);
const Registration standup("HumanoidStandup", Make<Standup>);

}  // namespace
}  // namespace mjsim::gym
