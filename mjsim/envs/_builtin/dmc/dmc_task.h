// What the tasks of dm_control's suite share: stepping, random poses and shaped rewards.
#ifndef MJSIM_ENVS_BUILTIN_DMC_DMC_TASK_H_
#define MJSIM_ENVS_BUILTIN_DMC_DMC_TASK_H_

#include <initializer_list>

#include "mjsim/envs/_builtin/random.h"
#include "mjsim/envs/_builtin/task.h"

namespace mjsim::dmc {

// What a task reads after a step, beside the state. Nothing else is computed for it.
enum Reads {
  kState = 0,
  kPoses = 1,
  kTwists = 2 | kPoses,   // cinert and cvel
  kMotion = 4 | kTwists,  // the sensors of position and velocity
  kForces = 8,            // the sensors of acceleration, force and touch
};

class DmcTask : public Task {
 public:
  DmcTask(const Setup& setup, int reads);

  void Start(Sim& s) const final;
  bool Simulate(Sim& s) const final;
  Outcome Score(const Sim& s, Record& info) const final { return {Reward(s), Terminated(s)}; }

 protected:
  // Draws the first state.
  virtual void InitializeEpisode(Sim& s) const = 0;
  virtual double Reward(const Sim& s) const = 0;
  virtual bool Terminated(const Sim& s) const { return false; }

  // dm_control's default: derived fields are brought up to date after each step.
  const bool legacy_step_;

 private:
  void ShowReward(Sim& s) const;

  const int reads_;
  const bool shows_reward_;
  int materials_[3][3] = {};  // for the agent, its effector and the target: shown, plain, lit
};

// mj_forward without actuation, as dm_control runs it around a reset.
void ForwardWithoutActuation(Sim& s);

// Stands where the original runs mj_forward for the poses alone.
void UpdatePoses(Sim& s);

// Ends a search for a pose without contacts: false once there are none.
bool Collides(Sim& s, int attempt);

double Norm(const double* vector, int size);
void RandomDirection(Sim& s, double* out, int size);
void RandomHeading(Sim& s, double quaternion[4]);

// Draws a joint within its limits, or around the circle if it has none.
void RandomJoint(Sim& s, int joint);
void RandomJoints(Sim& s);
void RandomJointsWithoutContact(Sim& s);

// Rewards that are 1 within the bounds, and fall to 0.1, or `at_margin`, one margin away.
double Gaussian(double x, Range bounds, double margin);
double LongTail(double x, Range bounds, double margin);
double Reciprocal(double x, Range bounds, double margin);
double Linear(double x, Range bounds, double margin, double at_margin = 0);

// 1 without control, and 0.8 with all controls at their limit.
double SmallControl(const Sim& s);

inline double SiteDistance(const Sim& s, int first, int second) {
  return (Vec3::At(s.d->site_xpos, first) - Vec3::At(s.d->site_xpos, second)).Norm();
}

inline Vec3 GeomOffset(const Sim& s, int from, int to) {
  return Vec3::At(s.d->geom_xpos, to) - Vec3::At(s.d->geom_xpos, from);
}

// Writes "position", without its first `hidden` values, and "velocity".
inline void PutState(const Sim& s, Record& out, int hidden = 0) {
  out.Vector("position") << Positions(s).From(hidden);
  out.Vector("velocity") << Velocities(s);
}

// Appends the elements of qpos or qvel that belong to hinges.
void PutHinges(const mjModel* m, const double* values, const int* addresses, Record& out);

}  // namespace mjsim::dmc

#endif  // MJSIM_ENVS_BUILTIN_DMC_DMC_TASK_H_
