// Right a fish, or swim it to a target.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

class Fish : public DmcTask {
 public:
  explicit Fish(const Setup& setup)
      : DmcTask(setup, kPoses),
        swims_(setup.Flag("swims")),
        root_(setup.Position("root")),
        joints_{setup.Position("tail1"),          setup.Position("tail_twist"),
                setup.Position("tail2"),          setup.Position("finright_roll"),
                setup.Position("finright_pitch"), setup.Position("finleft_roll"),
                setup.Position("finleft_pitch")},
        torso_(setup.Body("torso")),
        mouth_(setup.Geom("mouth")),
        target_(setup.Geom("target")) {}

  void InitializeEpisode(Sim& s) const override {
    RandomDirection(s, s.d->qpos + root_ + 3, 4);
    for (int joint : joints_) s.d->qpos[joint] = Uniform(s, -0.2, 0.2);
    if (swims_) {
      double* target = s.m->geom_pos + 3 * target_;
      target[0] = Uniform(s, -0.4, 0.4);
      target[1] = Uniform(s, -0.4, 0.4);
      target[2] = Uniform(s, 0.1, 0.3);
    }
  }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("joint_angles");
    for (int joint : joints_) out << s.d->qpos[joint];
    out.Scalar("upright", Upright(s));
    if (swims_) out.Vector("target") << ToTarget(s);
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    if (!swims_) return Gaussian(Upright(s), {1, 1}, 1);
    const double radii = s.m->geom_size[3 * mouth_] + s.m->geom_size[3 * target_];
    return (7 * Gaussian(ToTarget(s).Norm(), {0, radii}, 2 * radii) + (Upright(s) + 1) / 2) / 8;
  }

 private:
  double Upright(const Sim& s) const { return s.d->xmat[9 * torso_ + kZZ]; }
  Vec3 ToTarget(const Sim& s) const {
    return GeomOffset(s, mouth_, target_).In(s.d->geom_xmat, mouth_);
  }

  const bool swims_;
  const int root_, joints_[7], torso_, mouth_, target_;
};

const Registration task("fish", Make<Fish>);

}  // namespace
}  // namespace mjsim::dmc
