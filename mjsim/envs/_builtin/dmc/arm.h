// The planar arm of the manipulator and the stacker.
#ifndef MJSIM_ENVS_BUILTIN_DMC_ARM_H_
#define MJSIM_ENVS_BUILTIN_DMC_ARM_H_

#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {

// Every joint of these models has one degree of freedom, so its id is its place in qpos and qvel.
class ArmTask : public DmcTask {
 public:
  explicit ArmTask(const Setup& setup)
      : DmcTask(setup, kPoses | kForces),
        fully_observable_(setup.Flag("fully_observable")),
        grasp_(setup.Site("grasp")),
        hand_(setup.Body("hand")),
        joints_{setup.Joint("arm_root"),  setup.Joint("arm_shoulder"), setup.Joint("arm_elbow"),
                setup.Joint("arm_wrist"), setup.Joint("finger"),       setup.Joint("fingertip"),
                setup.Joint("thumb"),     setup.Joint("thumbtip")} {}

  void Observe(const Sim& s, Record& out) const final {
    out.Matrix("arm_pos", 2);
    for (int joint : joints_) out << std::sin(s.d->qpos[joint]) << std::cos(s.d->qpos[joint]);
    out.Vector("arm_vel");
    for (int joint : joints_) out << s.d->qvel[joint];
    out.Vector("touch");
    for (int i = 0; i < s.m->nsensordata; i++) out << std::log1p(s.d->sensordata[i]);
    if (fully_observable_) {
      PutPose(s, hand_, out.Vector("hand_pos"));
      ObserveProps(s, out);
    }
  }

 protected:
  virtual void ObserveProps(const Sim& s, Record& out) const = 0;

  void PlaceArm(Sim& s) const {
    for (int joint : joints_) RandomJoint(s, joint);
    s.d->qpos[joints_[kFinger]] = s.d->qpos[joints_[kThumb]];
  }

  static void PutPose(const Sim& s, int body, Record& out) {
    const double *position = s.d->xpos + 3 * body, *quaternion = s.d->xquat + 4 * body;
    out << position[0] << position[2] << quaternion[0] << quaternion[2];
  }

  static constexpr double kClose = 0.01;
  static constexpr int kFinger = 4, kThumb = 6;
  const bool fully_observable_;
  const int grasp_, hand_, joints_[8];
};

}  // namespace mjsim::dmc

#endif  // MJSIM_ENVS_BUILTIN_DMC_ARM_H_
