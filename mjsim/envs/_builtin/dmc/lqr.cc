// Bring a chain of masses on springs to rest, at a quadratic cost.
#include "mjsim/envs/_builtin/dmc/dmc_task.h"

namespace mjsim::dmc {
namespace {

constexpr double kControlCost = 0.1;
constexpr double kRest = 1e-6;

class Lqr : public DmcTask {
 public:
  explicit Lqr(const Setup& setup) : DmcTask(setup, kState) {}

  void Seed(Sim& s) const override {
    for (int joint = 0; joint < s.m->njnt; joint++) {
      s.m->jnt_stiffness[joint] = Uniform(s, 15, 25);
      Uniform(s);  // the original draws a damping between 0 and 0
    }
  }

  void InitializeEpisode(Sim& s) const override {
    double* qpos = s.d->qpos;
    for (int i = 0; i < s.m->nq; i++) qpos[i] = LegacyNormal(s);
    const double norm = Norm(qpos, s.m->nq);
    for (int i = 0; i < s.m->nq; i++) qpos[i] = std::sqrt(2.0) * qpos[i] / norm;
  }

  void Observe(const Sim& s, Record& out) const override { PutState(s, out); }

  double Reward(const Sim& s) const override {
    return 1 - (Positions(s).SumOfSquares() + kControlCost * Controls(s).SumOfSquares()) / 2;
  }

  bool Terminated(const Sim& s) const override {
    return std::sqrt(Positions(s).SumOfSquares() + Velocities(s).SumOfSquares()) < kRest;
  }
};

const Registration task("lqr", Make<Lqr>);

}  // namespace
}  // namespace mjsim::dmc
