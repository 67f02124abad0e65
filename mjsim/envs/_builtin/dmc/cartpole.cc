// Balance or swing up a chain of poles on a cart.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr int kFirstPole = 2;  // after the world and the cart
constexpr Range kCentre = {-0.25, 0.25};
constexpr Range kUprightCosine = {0.995, 1};

class Cartpole : public DmcTask {
 public:
  explicit Cartpole(const Setup& setup)
      : DmcTask(setup, kPoses), swing_up_(setup.Flag("swing_up")), sparse_(setup.Flag("sparse")) {}

  void InitializeEpisode(Sim& s) const override {
    double* qpos = s.d->qpos;
    if (swing_up_) {
      qpos[0] = 0.01 * LegacyNormal(s);
      qpos[1] = kPi + 0.01 * LegacyNormal(s);
      for (int i = 2; i < s.m->nq; i++) qpos[i] = 0.1 * LegacyNormal(s);
    } else {
      qpos[0] = Uniform(s, -0.1, 0.1);
      for (int i = 1; i < s.m->nq; i++) qpos[i] = Uniform(s, -0.034, 0.034);
    }
    for (int i = 0; i < s.m->nv; i++) s.d->qvel[i] = 0.01 * LegacyNormal(s);
  }

  void Observe(const Sim& s, Record& out) const override {
    out.Vector("position") << s.d->qpos[0];
    for (int pole = kFirstPole; pole < s.m->nbody; pole++) {
      out << s.d->xmat[9 * pole + kZZ] << s.d->xmat[9 * pole + kXZ];
    }
    out.Vector("velocity") << Velocities(s);
  }

  double Reward(const Sim& s) const override {
    bool balanced = kCentre.Contains(s.d->qpos[0]);
    double upright = 0, fastest = 0;
    for (int pole = kFirstPole; pole < s.m->nbody; pole++) {
      const double cosine = s.d->xmat[9 * pole + kZZ];
      balanced = balanced && kUprightCosine.Contains(cosine);
      upright += (cosine + 1) / 2 / (s.m->nbody - kFirstPole);
      fastest = std::fmax(fastest, std::fabs(s.d->qvel[pole - 1]));
    }
    if (sparse_) return balanced;
    const double slow = (1 + Gaussian(fastest, {0, 0}, 5)) / 2;
    const double centred = (1 + Gaussian(s.d->qpos[0], {0, 0}, 2)) / 2;
    return upright * SmallControl(s) * slow * centred;
  }

 private:
  const bool swing_up_, sparse_;
};

const Registration task("cartpole", Make<Cartpole>);

}  // namespace
}  // namespace mjsim::dmc
