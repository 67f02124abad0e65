// Reacher and Pusher: bring a fingertip, or a cylinder, to a goal.
#include "mjsim/envs/_builtin/gym/gym_task.h"

namespace mjsim::gym {
namespace {

constexpr double kStartSpeed = 0.005;

// The model's last joints slide the goal and the object.
class Arm : public GymTask {
 public:
  Arm(const Setup& setup, const char* moved, const char* goal)
      : moved_(setup.Body(moved)),
        goal_(setup.Body(goal)),
        distance_weight_(setup.Number("reward_dist_weight")),
        control_weight_(setup.Number("reward_control_weight")) {}

  Outcome Score(const Sim& s, Record& info) const override {
    const double reward =
        RewardTerm(info, "reward_dist", -distance_weight_ * From(s, goal_).Norm());
    return {reward + RewardTerm(info, "reward_ctrl", -control_weight_ * Controls(s).SumOfSquares()),
            false};
  }

 protected:
  Vec3 From(const Sim& s, int body) const {
    return Vec3::At(s.d->xpos, moved_) - Vec3::At(s.d->xpos, body);
  }

  static void JitterArm(Sim& s, int still) {
    JitterVelocities(s, kStartSpeed);
    mju_zero(s.d->qvel + s.m->nv - still, still);
  }

  const int moved_, goal_;
  const double distance_weight_, control_weight_;
};

class Reacher : public Arm {
 public:
  explicit Reacher(const Setup& setup) : Arm(setup, "fingertip", "target") {
    setup.Require(setup.m->nv >= 2, "at least two joints");
  }

  void Observe(const Sim& s, Record& out) const override {
    const double* qpos = s.d->qpos;
    out.Vector("cos") << std::cos(qpos[0]) << std::cos(qpos[1]);
    out.Vector("sin") << std::sin(qpos[0]) << std::sin(qpos[1]);
    out.Vector("target") << Positions(s).From(2);
    out.Vector("qvel") << Span{s.d->qvel, 2};
    out.Vector("from_target") << From(s, goal_).x << From(s, goal_).y;
  }

 private:
  void InitializeEpisode(Sim& s) const override {
    constexpr double kReach = 0.2;
    double* goal = s.d->qpos + s.m->nq - 2;
    JitterPositions(s, 0.1);
    do {
      for (int i = 0; i < 2; i++) goal[i] = Uniform(s, -kReach, kReach);
    } while (mju_norm(goal, 2) >= kReach);
    JitterArm(s, 2);
  }
};

class Pusher : public Arm {
 public:
  explicit Pusher(const Setup& setup)
      : Arm(setup, "object", "goal"),
        tips_(setup.Body("tips_arm")),
        near_weight_(setup.Number("reward_near_weight")) {
    setup.Require(setup.m->nv >= kJoints, "at least seven joints");
  }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("qpos") << Span{s.d->qpos, kJoints};
    out.Vector("qvel") << Span{s.d->qvel, kJoints};
    out.Vector("tips_arm") << Vec3::At(s.d->xpos, tips_);
    out.Vector("object") << Vec3::At(s.d->xpos, moved_);
    out.Vector("goal") << Vec3::At(s.d->xpos, goal_);
  }

  Outcome Score(const Sim& s, Record& info) const override {
    const double reward = Arm::Score(s, info).reward;
    return {reward + RewardTerm(info, "reward_near", -near_weight_ * From(s, tips_).Norm()), false};
  }

 private:
  void InitializeEpisode(Sim& s) const override {
    constexpr double kClearance = 0.17;
    double* object = s.d->qpos + s.m->nq - 4;
    do {
      object[0] = Uniform(s, -0.3, 0);
      object[1] = Uniform(s, -0.2, 0.2);
    } while (mju_norm(object, 2) <= kClearance);
    mju_zero(object + 2, 2);
    JitterArm(s, 4);
  }

  static constexpr int kJoints = 7;
  const int tips_;
  const double near_weight_;
};

const Registration reacher("Reacher", Make<Reacher>);
const Registration pusher("Pusher", Make<Pusher>);

}  // namespace
}  // namespace mjsim::gym
