// Stack boxes until one is at the target, then let go.
#include "mjsim/envs/_builtin/dmc/arm.h"

namespace mjsim::dmc {
namespace {

class Stacker : public ArmTask {
 public:
  explicit Stacker(const Setup& setup)
      : ArmTask(setup),
        target_(setup.Body("target")),
        target_geom_(setup.Geom("target")),
        target_site_(setup.Site("target")) {
    for (int i = 0; i < 4 && i < setup.Number("boxes"); i++) {
      char name[] = {'b', 'o', 'x', char('0' + i), 0, 0, 0};
      Box& box = boxes_[count_++];
      box.body = setup.Body(name);
      box.site = setup.Site(name);
      name[4] = '_';
      for (int axis = 0; axis < 3; axis++) {
        name[5] = "xyz"[axis];
        box.joints[axis] = setup.Joint(name);
      }
    }
  }

  void InitializeEpisode(Sim& s) const override {
    int attempt = 0;
    do {
      PlaceArm(s);
      s.m->body_pos[3 * target_ + 2] = BoxSize(s) * (2 * LegacyBelow(s, count_) + 1);
      s.m->body_pos[3 * target_] = Uniform(s, -0.37, 0.37);
      for (int i = 0; i < count_; i++) {
        const auto [x, y, z] = boxes_[i].joints;
        s.d->qpos[x] = Uniform(s, 0.1, 0.3);
        s.d->qpos[z] = Uniform(s, 0, 0.7);
        s.d->qpos[y] = Uniform(s, 0, 2 * kPi);
      }
    } while (Collides(s, attempt++));
  }

  void ObserveProps(const Sim& s, Record& out) const override {
    out.Matrix("box_pos", 4);
    for (int i = 0; i < count_; i++) PutPose(s, boxes_[i].body, out);
    out.Vector("box_vel");
    for (int i = 0; i < count_; i++) {
      for (int joint : boxes_[i].joints) out << s.d->qvel[joint];
    }
    out.Vector("target_pos") << s.d->xpos[3 * target_] << s.d->xpos[3 * target_ + 2];
  }

  double Reward(const Sim& s) const override {
    double nearest = kInf;
    for (int i = 0; i < count_; i++) {
      nearest = std::fmin(nearest, SiteDistance(s, boxes_[i].site, target_site_));
    }
    const double released = Gaussian(SiteDistance(s, grasp_, target_site_), {0.1, kInf}, kClose);
    return Gaussian(nearest, {0, 0}, 2 * BoxSize(s)) * released;
  }

 private:
  struct Box {
    int body, site, joints[3];
  };

  double BoxSize(const Sim& s) const { return s.m->geom_size[3 * target_geom_]; }

  const int target_, target_geom_, target_site_;
  Box boxes_[4];
  int count_ = 0;
};

const Registration task("stacker", Make<Stacker>);

}  // namespace
}  // namespace mjsim::dmc
