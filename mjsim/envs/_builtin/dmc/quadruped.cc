// Walk, run, climb out of a bowl or fetch a ball on four legs.
#include <algorithm>

#include "mjsim/envs/_builtin/dmc/dmc_task.h"
#include "mjsim/envs/_builtin/dmc/terrain.h"

namespace mjsim::dmc {
namespace {

constexpr double kLiftStep = 0.01;

// Appends the readings of the sensors of two types, in the model's order.
template <class Squash>
void PutSensors(const Sim& s, int first, int second, Record& out, Squash squash) {
  const mjModel* m = s.m;
  for (int i = 0; i < m->nsensor; i++) {
    if (m->sensor_type[i] != first && m->sensor_type[i] != second) continue;
    for (double x : Span{s.d->sensordata + m->sensor_adr[i], m->sensor_dim[i]}) out << squash(x);
  }
}

class Quadruped : public DmcTask {
 public:
  explicit Quadruped(const Setup& setup)
      : DmcTask(setup, kMotion | kForces),
        root_(setup.Position("root")),
        torso_(setup.Body("torso")),
        workspace_(setup.Site("workspace")),
        velocimeter_(setup.Sensor("velocimeter")) {}

  void InitializeEpisode(Sim& s) const override {
    RandomDirection(s, s.d->qpos + root_ + 3, 4);
    Lift(s, 0, 0);
  }

  void Observe(const Sim& s, Record& out) const override {
    PutHinges(s.m, s.d->qpos, s.m->jnt_qposadr, out.Vector("egocentric_state"));
    PutHinges(s.m, s.d->qvel, s.m->jnt_dofadr, out);
    out << Activations(s);
    out.Vector("torso_velocity") << Vec3::At(s.d->sensordata + velocimeter_);
    out.Scalar("torso_upright", s.d->xmat[9 * torso_ + kZZ]);
    PutSensors(s, mjSENS_GYRO, mjSENS_ACCELEROMETER, out.Vector("imu"), [](double x) { return x; });
    PutSensors(s, mjSENS_FORCE, mjSENS_TORQUE, out.Vector("force_torque"),
               [](double x) { return std::asinh(x); });
  }

 protected:
  // Raises the body from the ground until nothing touches.
  void Lift(Sim& s, double x, double y) const {
    double* root = s.d->qpos + root_;
    root[0] = x;
    root[1] = y;
    root[2] = 0;
    for (int attempt = 0; Collides(s, attempt); attempt++) root[2] += kLiftStep;
    if (!s.forward_sets_warm_start) return;

    // The original resets for each height, so only its last two passes leave a warm start.
    double pose[7];
    std::copy_n(root, 7, pose);
    mj_resetData(s.m, s.d);
    ForwardWithoutActuation(s);
    std::copy_n(pose, 7, root);
    ForwardWithoutActuation(s);
  }

  double Upright(const Sim& s, double degrees = 0) const {
    const double cosine = std::cos(degrees * kPi / 180);
    return Linear(s.d->xmat[9 * torso_ + kZZ], {cosine, kInf}, 1 + cosine);
  }

  Vec3 SeenFromTorso(const Sim& s, Vec3 point) const {
    return (point - Vec3::At(s.d->xpos, torso_)).In(s.d->xmat, torso_);
  }

  const int root_, torso_, workspace_, velocimeter_;
};

class Move : public Quadruped {
 public:
  explicit Move(const Setup& setup) : Quadruped(setup), goal_(setup.Number("speed")) {}

  double Reward(const Sim& s) const override {
    return Upright(s) * Linear(s.d->sensordata[velocimeter_], {goal_, kInf}, goal_, 0.5);
  }

 private:
  const double goal_;
};

class Escape : public Quadruped {
 public:
  using Quadruped::Quadruped;

  void InitializeEpisode(Sim& s) const override {
    RandomTerrain(s);
    Quadruped::InitializeEpisode(s);
  }

  void Observe(const Sim& s, Record& out) const override {
    Quadruped::Observe(s, out);
    out.Vector("origin") << SeenFromTorso(s, {0, 0, 0});
    PutSensors(s, mjSENS_RANGEFINDER, mjSENS_RANGEFINDER, out.Vector("rangefinder"),
               [](double x) { return x == -1 ? 1 : std::tanh(x); });
  }

  double Reward(const Sim& s) const override {
    const double radius = s.m->hfield_size[0];
    const double distance = Vec3::At(s.d->site_xpos, workspace_).Norm();
    return Upright(s, 20) * Linear(distance, {radius, kInf}, radius);
  }
};

class Fetch : public Quadruped {
 public:
  explicit Fetch(const Setup& setup)
      : Quadruped(setup),
        floor_(setup.Geom("floor")),
        target_(setup.Site("target")),
        ball_(setup.Body("ball")),
        ball_geom_(setup.Geom("ball")),
        ball_position_(setup.Position("ball_root")),
        ball_velocity_(setup.Velocity("ball_root")),
        root_velocity_(setup.Velocity("root")) {}

  void InitializeEpisode(Sim& s) const override {
    RandomHeading(s, s.d->qpos + root_ + 3);
    const double reach = 0.9 * s.m->geom_size[3 * floor_];
    const double x = Uniform(s, -reach, reach), y = Uniform(s, -reach, reach);
    Lift(s, x, y);
    for (int i = 0; i < 2; i++) s.d->qpos[ball_position_ + i] = Uniform(s, -reach, reach);
    s.d->qpos[ball_position_ + 2] = 2;
    for (int i = 0; i < 2; i++) s.d->qvel[ball_velocity_ + i] = 5 * LegacyNormal(s);
  }

  void Observe(const Sim& s, Record& out) const override {
    Quadruped::Observe(s, out);
    const mjData* d = s.d;
    const Vec3 velocity = Vec3::At(d->qvel + ball_velocity_) - Vec3::At(d->qvel + root_velocity_);
    out.Vector("ball_state") << SeenFromTorso(s, Vec3::At(d->xpos, ball_));
    out << velocity.In(d->xmat, torso_)
        << Vec3::At(d->qvel + ball_velocity_, 1).In(d->xmat, torso_);
    out.Vector("target_position") << SeenFromTorso(s, Vec3::At(d->site_xpos, target_));
  }

  double Reward(const Sim& s) const override {
    const double reached = BallNear(s, workspace_, s.m->geom_size[3 * ball_geom_]);
    return Upright(s) * reached * (1 + BallNear(s, target_, 0)) / 2;
  }

 private:
  double BallNear(const Sim& s, int site, double slack) const {
    const double distance = (Vec3::At(s.d->site_xpos, site) - Vec3::At(s.d->xpos, ball_)).NormXY();
    const double arena = s.m->geom_size[3 * floor_] * std::sqrt(2.0);
    return Linear(distance, {0, s.m->site_size[3 * site] + slack}, arena);
  }

  const int floor_, target_, ball_, ball_geom_, ball_position_, ball_velocity_, root_velocity_;
};

const Registration move("quadruped-move", Make<Move>);
const Registration escape("quadruped-escape", Make<Escape>);
const Registration fetch("quadruped-fetch", Make<Fetch>);

}  // namespace
}  // namespace mjsim::dmc
