// What Gymnasium's MuJoCo environments share. Their model may be the user's, so each checks it.
#ifndef MJSIM_ENVS_BUILTIN_GYM_GYM_TASK_H_
#define MJSIM_ENVS_BUILTIN_GYM_GYM_TASK_H_

#include "mjsim/envs/_builtin/random.h"
#include "mjsim/envs/_builtin/task.h"

namespace mjsim::gym {

enum class Noise { kUniform, kNormal };

class GymTask : public Task {
 public:
  void Start(Sim& s) const final {
    InitializeEpisode(s);
    mj_forward(s.m, s.d);
  }

  // As in the original, derived fields stay one substep old.
  bool Simulate(Sim& s) const final {
    const Vec3 before = TrackedPoint(s);
    s.task_state->saved[0] = before.x;
    s.task_state->saved[1] = before.y;
    // In a user's model, a sensor may feed a delay line or a plugin.
    const bool whole = s.all_fields || s.m->nsensor;
    const bool ok = whole ? Step(s, s.substeps) : StepWithoutSensors(s, s.substeps);
    if (!ok || !StateIsValid(s)) return false;
    if (reads_contacts_ || s.all_fields) mj_rnePostConstraint(s.m, s.d);
    s.trail->last_pass = MJSIM_RNE_POST_CONSTRAINT;
    return true;
  }

 protected:
  // Draws the first state.
  virtual void InitializeEpisode(Sim& s) const = 0;

  // The point whose horizontal velocity is rewarded.
  virtual Vec3 TrackedPoint(const Sim& s) const { return {}; }

  Vec3 TrackedVelocity(const Sim& s) const {
    const Vec3 moved = TrackedPoint(s) - Vec3{s.task_state->saved[0], s.task_state->saved[1], 0};
    const double seconds = s.m->opt.timestep * s.substeps;
    return {moved.x / seconds, moved.y / seconds, 0};
  }

  static void JitterPositions(Sim& s, double scale) {
    for (int i = 0; i < s.m->nq; i++) s.d->qpos[i] += Uniform(s, -scale, scale);
  }

  static void JitterVelocities(Sim& s, double scale, Noise noise = Noise::kUniform) {
    for (int i = 0; i < s.m->nv; i++) {
      s.d->qvel[i] = noise == Noise::kNormal ? scale * Normal(s) : Uniform(s, -scale, scale);
    }
  }

  // Writes one term of the reward to the info, and returns it.
  static double RewardTerm(Record& info, const char* name, double value) {
    info.Scalar(name, value);
    return value;
  }

  bool reads_contacts_ = false;
};

// A robot whose first one or two positions say where it is on the ground.
class Locomotion : public GymTask {
 public:
  Locomotion(const Setup& setup, int ground_axes, Noise noise)
      : ground_axes_(ground_axes),
        hidden_(setup.Flag("exclude_current_positions_from_observation") ? ground_axes : 0),
        noise_(noise),
        noise_scale_(setup.Number("reset_noise_scale")),
        control_weight_(setup.Number("ctrl_cost_weight")) {
    setup.Require(setup.m->nq >= 3, "at least three positions");
  }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("qpos") << Positions(s).From(hidden_);
    out.Vector("qvel").Clipped(Velocities(s), seen_speeds_);
  }

  void WriteInfo(const Sim& s, Record& info) const override {
    info.Scalar("x_position", s.d->qpos[0]);
    if (ground_axes_ == 1) return;
    info.Scalar("y_position", s.d->qpos[1]);
    info.Scalar("distance_from_origin", Vec3::At(s.d->qpos).NormXY());
  }

 protected:
  void InitializeEpisode(Sim& s) const final {
    JitterPositions(s, noise_scale_);
    JitterVelocities(s, noise_scale_, noise_);
  }

  Vec3 TrackedPoint(const Sim& s) const override { return Vec3::At(s.d->qpos); }

  double ControlCost(const Sim& s) const { return control_weight_ * Controls(s).SumOfSquares(); }

  // The reward for going forward, less the cost of control.
  double ForwardReward(const Sim& s, double weight, Record& info) const {
    const Vec3 velocity = TrackedVelocity(s);
    info.Scalar("x_velocity", velocity.x);
    if (ground_axes_ == 2) info.Scalar("y_velocity", velocity.y);
    const double forward = RewardTerm(info, "reward_forward", weight * velocity.x);
    return forward + RewardTerm(info, "reward_ctrl", -ControlCost(s));
  }

  Range seen_speeds_ = {-kInf, kInf};

 private:
  const int ground_axes_, hidden_;
  const Noise noise_;
  const double noise_scale_, control_weight_;
};

// The bonus for staying healthy, and the end of the episode otherwise.
struct Health {
  explicit Health(const Setup& setup)
      : bonus(setup.Number("healthy_reward")),
        terminates(setup.Flag("terminate_when_unhealthy")),
        heights(setup.Pair("healthy_z_range")) {}

  Outcome AddTo(bool healthy, double reward, Record& info) const {
    info.Scalar("reward_survive", healthy * bonus);
    return {reward + healthy * bonus, terminates && !healthy};
  }

  const double bonus;
  const bool terminates;
  const Range heights;
};

inline Span ContactForces(const Sim& s) { return {s.d->cfrc_ext, int(6 * s.m->nbody)}; }

}  // namespace mjsim::gym

#endif  // MJSIM_ENVS_BUILTIN_GYM_GYM_TASK_H_
