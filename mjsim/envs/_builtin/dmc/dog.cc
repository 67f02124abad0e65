// Stand, move at a given pace or fetch a ball with a dog.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kStandFraction = 0.9;  // of the heights of torso and pelvis in the model's pose
const double kUprightCosine = std::cos(30 * kPi / 180);

class Dog : public DmcTask {
 public:
  explicit Dog(const Setup& setup)
      : DmcTask(setup, kMotion | kForces),
        goal_(setup.Number("speed")),
        root_(setup.Position("root")),
        torso_(setup.Body("torso")),
        trunk_{torso_, setup.Body("pelvis")},
        spine_{setup.Body("skull"), torso_, trunk_[1]},
        velocity_(setup.Sensor("torso_linvel")),
        inertials_{setup.Sensor("accelerometer"), setup.Sensor("velocimeter"),
                   setup.Sensor("gyro")},
        forces_{setup.Sensor("foot_L"), setup.Sensor("foot_R"), setup.Sensor("hand_L"),
                setup.Sensor("hand_R")},
        touches_{setup.Sensor("palm_L"), setup.Sensor("palm_R"), setup.Sensor("sole_L"),
                 setup.Sensor("sole_R")} {}

  void InitializeEpisode(Sim& s) const override {
    mjData* d = s.d;
    mj_kinematics(s.m, d);
    for (int i = 0; i < 2; i++)
      s.task_state->saved[i] = kStandFraction * d->xpos[3 * trunk_[i] + 2];
    RandomHeading(s, d->qpos + root_ + 3);
    for (int i : {0, 1, 5}) d->qvel[i] = 2 * LegacyNormal(s);
    const double* ranges = s.m->actuator_ctrlrange;
    for (int i = 0; i < s.m->na; i++) d->act[i] = Uniform(s, ranges[2 * i], ranges[2 * i + 1]);
  }

  void Observe(const Sim& s, Record& out) const override {
    const mjData* d = s.d;
    PutHinges(s.m, d->qpos, s.m->jnt_qposadr, out.Vector("joint_angles"));
    PutHinges(s.m, d->qvel, s.m->jnt_dofadr, out.Vector("joint_velocites"));  // the original's key
    out.Vector("torso_pelvis_height");
    for (int body : trunk_) out << d->xpos[3 * body + 2];
    out.Vector("z_projection");
    for (int body : spine_) out << Vec3::At(d->xmat + 9 * body + kZX);
    out.Vector("torso_com_velocity") << OwnVelocity(s);
    out.Vector("inertial_sensors");
    for (int sensor : inertials_) out << Vec3::At(d->sensordata + sensor);
    out.Vector("foot_forces");
    for (int sensor : forces_) out << Vec3::At(d->sensordata + sensor);
    out.Vector("touch_sensors");
    for (int sensor : touches_) out << d->sensordata[sensor];
    out.Vector("actuator_state") << Activations(s);
  }

  double Reward(const Sim& s) const override {
    const mjData* d = s.d;
    double reward = 1, load = 0;
    for (int i = 0; i < 2; i++) {
      const double height = s.task_state->saved[i];
      reward *= Gaussian(d->xpos[3 * trunk_[i] + 2], {height, kInf}, height);
    }
    for (int body : spine_) {
      reward *= Linear(d->xmat[9 * body + kZZ], {kUprightCosine, kInf}, kUprightCosine + 1);
    }
    for (int sensor : touches_) load += d->sensordata[sensor];
    const double weight = -s.m->opt.gravity[2] * s.m->body_subtreemass[torso_];
    reward *= Linear(load, {weight, kInf}, weight, 0.9);
    if (!goal_) return reward;
    return reward * (4 * Linear(OwnVelocity(s).x, {goal_, 2 * goal_}, goal_) + 1) / 5;
  }

 private:
  Vec3 OwnVelocity(const Sim& s) const {
    return Vec3::At(s.d->sensordata + velocity_).In(s.d->xmat, torso_);
  }

  const double goal_;
  const int root_, torso_, trunk_[2], spine_[3], velocity_, inertials_[3], forces_[4], touches_[4];
};

class Fetch : public Dog {
 public:
  explicit Fetch(const Setup& setup)
      : Dog(setup),
        floor_(setup.Geom("floor")),
        ball_(setup.Geom("ball")),
        target_(setup.Geom("target")),
        head_(setup.Site("head")),
        jaws_{setup.Site("upper_bite"), setup.Site("lower_bite")},
        ball_position_(setup.Position("ball_root")),
        ball_velocity_(setup.Velocity("ball_root")) {}

  // The ball is thrown from near the edge, roughly towards the centre.
  void InitializeEpisode(Sim& s) const override {
    Dog::InitializeEpisode(s);
    double *position = s.d->qpos + ball_position_, *velocity = s.d->qvel + ball_velocity_;
    const double azimuth = Uniform(s, 0, 2 * kPi);
    const double outward[] = {std::sin(azimuth), std::cos(azimuth)};
    position[2] = 0.05;
    velocity[2] = std::sqrt(2 * -s.m->opt.gravity[2] * Uniform(s, 0, 3));
    const double speed = Uniform(s, 0, 5);
    for (int i = 0; i < 2; i++) {
      position[i] = 0.75 * s.m->geom_size[3 * floor_] * outward[i];
      velocity[i] = speed * (0.05 * LegacyNormal(s) - outward[i]);
    }
  }

  void Observe(const Sim& s, Record& out) const override {
    Dog::Observe(s, out);
    const mjData* d = s.d;
    double head[6], ball[6];
    mj_objectVelocity(s.m, d, mjOBJ_SITE, head_, head, 0);
    mj_objectVelocity(s.m, d, mjOBJ_GEOM, ball_, ball, 0);
    out.Vector("ball_state") << FromSite(s, head_, ball_).In(d->site_xmat, head_);
    out << (Vec3::At(ball, 1) - Vec3::At(head, 1)).In(d->site_xmat, head_);
    out.Vector("target_position") << FromSite(s, head_, target_).In(d->site_xmat, head_);
  }

  double Reward(const Sim& s) const override {
    const double gap =
        (FromSite(s, jaws_[0], ball_).Norm() + FromSite(s, jaws_[1], ball_).Norm()) / 2;
    const double left = GeomOffset(s, ball_, target_).Norm(), radius = s.m->geom_size[3 * target_];
    const double bitten = (6 * Reciprocal(gap, {0, s.m->site_size[3 * jaws_[0]]}, 2) + 1) / 7;
    const double brought = (Reciprocal(left, {0, radius}, s.m->geom_size[3 * floor_]) + 1) / 2;
    return Dog::Reward(s) * (left < 2 * radius ? 1 : bitten) * brought;
  }

 private:
  static Vec3 FromSite(const Sim& s, int site, int geom) {
    return Vec3::At(s.d->geom_xpos, geom) - Vec3::At(s.d->site_xpos, site);
  }

  const int floor_, ball_, target_, head_, jaws_[2], ball_position_, ball_velocity_;
};

const Registration dog("dog", Make<Dog>);
const Registration fetch("dog-fetch", Make<Fetch>);

}  // namespace
}  // namespace mjsim::dmc
