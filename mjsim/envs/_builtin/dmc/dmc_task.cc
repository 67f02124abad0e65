#include "mjsim/envs/_builtin/dmc/dmc_task.h"

#include <cstdio>

namespace mjsim::dmc {
namespace {

constexpr int kMaxAttempts = 10000;
constexpr double kAtMargin = 0.1;

// The distance from the bounds, in margins.
double Excess(double x, Range bounds, double margin) {
  return std::fabs(x - bounds.Clip(x)) / margin;
}

void Normalize(double* vector, int size) {
  const double norm = Norm(vector, size);
  for (int i = 0; i < size; i++) vector[i] /= norm;
}

}  // namespace

DmcTask::DmcTask(const Setup& setup, int reads)
    : legacy_step_(setup.Flag("legacy_step")),
      reads_(reads),
      shows_reward_(setup.Flag("visualize_reward")) {
  const char* const parts[] = {"self", "effector", "target"};
  const char* const suffixes[] = {"", "_default", "_highlight"};
  for (int i = 0; i < 9 && shows_reward_; i++) {
    char name[32];
    std::snprintf(name, sizeof name, "%s%s", parts[i / 3], suffixes[i % 3]);
    materials_[i / 3][i % 3] = setup.Id(mjOBJ_MATERIAL, name);
  }
}

void DmcTask::Start(Sim& s) const {
  if (s.forward_sets_warm_start) ForwardWithoutActuation(s);
  InitializeEpisode(s);
  ForwardWithoutActuation(s);
  s.trail->last_pass = MJSIM_REFRESH_WITHOUT_ACTUATION;
  if (shows_reward_) ShowReward(s);
}

bool DmcTask::Simulate(Sim& s) const {
  mjModel* m = s.m;
  mjData* d = s.d;
  if (legacy_step_) s.trail->last_pass = MJSIM_STEP1;
  if (s.all_fields || !legacy_step_) {
    if (!Step(s, s.substeps) || !StateIsValid(s)) return false;
    if (legacy_step_) mj_step1(m, d);
  } else {
    // Only the sensors' last values can be seen.
    const int sensed = reads_ & kForces ? 1 : 0;
    m->opt.enableflags &= ~mjENBL_ENERGY;
    if (!StepWithoutSensors(s, s.substeps - sensed)) return false;
    if (!Step(s, sensed) || !StateIsValid(s)) return false;

    if (reads_ & kPoses) mj_kinematics(m, d);
    if ((reads_ & kTwists) == kTwists) {
      mj_comPos(m, d);
      mj_comVel(m, d);
    }
    if ((reads_ & kMotion) == kMotion) {
      d->flg_subtreevel = 0;
      mj_sensorPos(m, d);
      mj_sensorVel(m, d);
    }
  }
  if (shows_reward_) ShowReward(s);
  return true;
}

void DmcTask::ShowReward(Sim& s) const {
  const double glow = std::pow(Range{0, 1}.Clip(Reward(s)), 4);
  float* rgba = s.m->mat_rgba;
  for (const auto& [shown, plain, lit] : materials_) {
    for (int i = 0; i < 4; i++) {
      rgba[4 * shown + i] = glow * rgba[4 * lit + i] + (1 - glow) * rgba[4 * plain + i];
    }
  }
}

void ForwardWithoutActuation(Sim& s) {
  const int disabled = s.m->opt.disableflags;
  s.m->opt.disableflags |= mjDSBL_ACTUATION;
  mj_forward(s.m, s.d);
  s.m->opt.disableflags = disabled;
}

void UpdatePoses(Sim& s) {
  if (s.forward_sets_warm_start) {
    ForwardWithoutActuation(s);
  } else {
    mj_kinematics(s.m, s.d);
  }
}

bool Collides(Sim& s, int attempt) {
  if (attempt == kMaxAttempts) {
    mju_error("No first pose without contacts was found in %d attempts. Check the model's edits.",
              kMaxAttempts);
  }
  UpdatePoses(s);
  mj_comPos(s.m, s.d);
  mj_collision(s.m, s.d);
  return s.d->ncon > 0;
}

double Norm(const double* vector, int size) {
  // Fused, as the BLAS behind np.linalg.norm sums on today's processors.
  double square = 0;
  for (int i = 0; i < size; i++) square = std::fma(vector[i], vector[i], square);
  return std::sqrt(square);
}

void RandomDirection(Sim& s, double* out, int size) {
  for (int i = 0; i < size; i++) out[i] = LegacyNormal(s);
  Normalize(out, size);
}

void RandomHeading(Sim& s, double quaternion[4]) {
  const double azimuth = Uniform(s, 0, 2 * kPi);
  quaternion[0] = std::cos(azimuth / 2);
  quaternion[1] = quaternion[2] = 0;
  quaternion[3] = std::sin(azimuth / 2);
}

// The models that are posed this way have no ball joints.
void RandomJoint(Sim& s, int joint) {
  const mjModel* m = s.m;
  double* position = s.d->qpos + m->jnt_qposadr[joint];
  if (m->jnt_type[joint] == mjJNT_FREE) {
    for (int i = 3; i < 7; i++) position[i] = Uniform(s);
    Normalize(position + 3, 4);
  } else if (m->jnt_limited[joint]) {
    *position = Uniform(s, m->jnt_range[2 * joint], m->jnt_range[2 * joint + 1]);
  } else if (m->jnt_type[joint] == mjJNT_HINGE) {
    *position = Uniform(s, -kPi, kPi);
  }
}

void RandomJoints(Sim& s) {
  for (int joint = 0; joint < s.m->njnt; joint++) RandomJoint(s, joint);
}

void RandomJointsWithoutContact(Sim& s) {
  int attempt = 0;
  do {
    RandomJoints(s);
  } while (Collides(s, attempt++));
}

double Gaussian(double x, Range bounds, double margin) {
  const double scaled = Excess(x, bounds, margin) * std::sqrt(-2 * std::log(kAtMargin));
  return std::exp(-0.5 * scaled * scaled);
}

double LongTail(double x, Range bounds, double margin) {
  const double excess = Excess(x, bounds, margin);
  return 1 / (excess * excess * (1 / kAtMargin - 1) + 1);
}

double Reciprocal(double x, Range bounds, double margin) {
  return 1 / (Excess(x, bounds, margin) * (1 / kAtMargin - 1) + 1);
}

double Linear(double x, Range bounds, double margin, double at_margin) {
  return std::fmax(0, 1 - Excess(x, bounds, margin) * (1 - at_margin));
}

double SmallControl(const Sim& s) {
  double sum = 0;
  for (double control : Controls(s)) sum += std::fmax(0, 1 - control * control);
  return (4 + sum / s.m->nu) / 5;
}

void PutHinges(const mjModel* m, const double* values, const int* addresses, Record& out) {
  for (int joint = 0; joint < m->njnt; joint++) {
    if (m->jnt_type[joint] == mjJNT_HINGE) out << values[addresses[joint]];
  }
}

}  // namespace mjsim::dmc
