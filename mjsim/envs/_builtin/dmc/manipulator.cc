// Bring a ball or a peg to a target, or into a receptacle.
#include "mjsim/envs/_builtin/dmc/arm.h"

namespace mjsim::dmc {
namespace {

constexpr double kInHand = 0.1, kInTarget = 0.1;  // chances of an easy start

struct Prop {
  const char *name, *target, *receptacle, *x, *z, *y;
};

constexpr Prop kBall = {"ball", "target_ball", "cup", "ball_x", "ball_z", "ball_y"};
constexpr Prop kPeg = {"peg", "target_peg", "slot", "peg_x", "peg_z", "peg_y"};

void Move(mjModel* m, int body, double x, double z, double angle) {
  m->body_pos[3 * body] = x;
  m->body_pos[3 * body + 2] = z;
  m->body_quat[4 * body] = std::cos(angle / 2);
  m->body_quat[4 * body + 2] = std::sin(angle / 2);
}

class Bring : public ArmTask {
 public:
  explicit Bring(const Setup& setup, const Prop& prop = kBall)
      : ArmTask(setup),
        object_(setup.Body(prop.name)),
        target_(setup.Body(prop.target)),
        receptacle_(setup.Flag("insert") ? setup.Body(prop.receptacle) : -1),
        object_site_(setup.Site(prop.name)),
        target_site_(setup.Site(prop.target)),
        x_(setup.Joint(prop.x)),
        z_(setup.Joint(prop.z)),
        y_(setup.Joint(prop.y)) {}

  void InitializeEpisode(Sim& s) const override {
    mjData* d = s.d;
    int attempt = 0;
    do {
      PlaceArm(s);
      double x = Uniform(s, -0.4, 0.4), z = Uniform(s, 0.1, 0.4);
      const double tilt = receptacle_ < 0 ? kPi : kPi / 3;
      double angle = Uniform(s, -tilt, tilt);
      if (receptacle_ >= 0) Move(s.m, receptacle_, x, z, angle);
      Move(s.m, target_, x, z, angle);

      const double choice = Uniform(s);
      if (choice < kInHand) {
        UpdatePoses(s);
        const double* frame = d->site_xmat + 9 * grasp_;
        x = d->site_xpos[3 * grasp_];
        z = d->site_xpos[3 * grasp_ + 2];
        angle = kPi - std::atan2(frame[kZX], frame[kXX]);
      } else if (choice >= kInHand + kInTarget) {
        x = Uniform(s, -0.5, 0.5);
        z = Uniform(s, 0, 0.7);
        angle = Uniform(s, 0, 2 * kPi);
        d->qvel[x_] = Uniform(s, -5, 5);
      }
      d->qpos[x_] = x;
      d->qpos[z_] = z;
      d->qpos[y_] = angle;
    } while (Collides(s, attempt++));
  }

  void ObserveProps(const Sim& s, Record& out) const override {
    PutPose(s, object_, out.Vector("object_pos"));
    out.Vector("object_vel") << s.d->qvel[x_] << s.d->qvel[z_] << s.d->qvel[y_];
    PutPose(s, target_, out.Vector("target_pos"));
  }

  double Reward(const Sim& s) const override { return Close(s, object_site_, target_site_); }

 protected:
  static double Close(const Sim& s, int site, int other) {
    return Gaussian(SiteDistance(s, site, other), {0, kClose}, 2 * kClose);
  }

 private:
  const int object_, target_, receptacle_, object_site_, target_site_, x_, z_, y_;
};

class BringPeg : public Bring {
 public:
  explicit BringPeg(const Setup& setup)
      : Bring(setup, kPeg),
        peg_grasp_(setup.Site("peg_grasp")),
        peg_pinch_(setup.Site("peg_pinch")),
        pinch_(setup.Site("pinch")),
        peg_tip_(setup.Site("peg_tip")),
        target_tip_(setup.Site("target_peg_tip")) {}

  double Reward(const Sim& s) const override {
    const double held = (Close(s, peg_grasp_, grasp_) + Close(s, peg_pinch_, pinch_)) / 2;
    const double brought = (Bring::Reward(s) + Close(s, peg_tip_, target_tip_)) / 2;
    return std::fmax(brought, held / 3);
  }

 private:
  const int peg_grasp_, peg_pinch_, pinch_, peg_tip_, target_tip_;
};

const Registration ball("manipulator-ball", Make<Bring>);
const Registration peg("manipulator-peg", Make<BringPeg>);

}  // namespace
}  // namespace mjsim::dmc
