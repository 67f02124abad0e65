// Stand, walk or run with the simple humanoid or the CMU one.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kStandHeight = 1.4;

struct Anatomy {
  const char *torso, *speed, *extremities[4];
  int upright;  // the element of the torso's frame that is 1 when it stands
};

constexpr Anatomy kSimple = {
    "torso", "torso_subtreelinvel", {"left_hand", "left_foot", "right_hand", "right_foot"}, kZZ};
constexpr Anatomy kCmu = {
    "thorax", "thorax_subtreelinvel", {"lhand", "lfoot", "rhand", "rfoot"}, kZY};

template <const Anatomy& anatomy>
class Humanoid : public DmcTask {
 public:
  explicit Humanoid(const Setup& setup)
      : DmcTask(setup, kMotion),
        goal_(setup.Number("speed")),
        pure_state_(setup.Flag("pure_state")),
        torso_(setup.Body(anatomy.torso)),
        head_(setup.Body("head")),
        speed_(setup.Sensor(anatomy.speed)) {
    for (int i = 0; i < 4; i++) extremities_[i] = setup.Body(anatomy.extremities[i]);
  }

  void InitializeEpisode(Sim& s) const override { RandomJointsWithoutContact(s); }

  void Observe(const Sim& s, Record& out) const override {
    if (pure_state_) return PutState(s, out);
    const mjData* d = s.d;
    out.Vector("joint_angles") << Positions(s).From(7);
    out.Scalar("head_height", d->xpos[3 * head_ + 2]);
    out.Vector("extremities");
    for (int limb : extremities_) {
      out << (Vec3::At(d->xpos, limb) - Vec3::At(d->xpos, torso_)).In(d->xmat, torso_);
    }
    out.Vector("torso_vertical") << Vec3::At(d->xmat + 9 * torso_ + kZX);
    out.Vector("com_velocity") << Vec3::At(d->sensordata + speed_);
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    const mjData* d = s.d;
    const double tall = Gaussian(d->xpos[3 * head_ + 2], {kStandHeight, kInf}, kStandHeight / 4);
    const double upright = Linear(d->xmat[9 * torso_ + anatomy.upright], {0.9, kInf}, 1.9);
    const Vec3 v = Vec3::At(d->sensordata + speed_);
    const double pace = goal_ ? (5 * Linear(v.NormXY(), {goal_, kInf}, goal_) + 1) / 6
                              : (Gaussian(v.x, {0, 0}, 2) + Gaussian(v.y, {0, 0}, 2)) / 2;
    return SmallControl(s) * tall * upright * pace;
  }

 private:
  const double goal_;
  const bool pure_state_;
  const int torso_, head_, speed_;
  int extremities_[4];
};

const Registration simple("humanoid", Make<Humanoid<kSimple>>);
const Registration cmu("humanoid_CMU", Make<Humanoid<kCmu>>);

}  // namespace
}  // namespace mjsim::dmc
