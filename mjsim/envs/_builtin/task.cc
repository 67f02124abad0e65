#include "mjsim/envs/_builtin/task.h"

#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>

namespace mjsim {
namespace {

const Registration* registered = nullptr;

const Task& AsTask(const void* task) { return *static_cast<const Task*>(task); }

}  // namespace

Registration::Registration(const char* name, Factory make)
    : name(name), make(make), next(registered) {
  registered = this;
}

const mjsim_setting* Setup::Find(const char* name) const {
  for (int i = 0; i < count; i++) {
    if (!std::strcmp(settings[i].name, name)) return settings + i;
  }
  throw std::invalid_argument(std::string("The task needs the setting ") + name + ".");
}

int Setup::Id(int type, const char* name) const {
  const int id = mj_name2id(m, type, name);
  Require(id >= 0, (std::string("a ") + mju_type2Str(type) + " named '" + name + "'").c_str());
  return id;
}

void Setup::Require(bool condition, const char* what) const {
  if (!condition) {
    throw std::invalid_argument(std::string("This task needs a model with ") + what + ".");
  }
}

bool StepWithoutSensors(Sim& s, int substeps) {
  mjModel* m = s.m;
  const int flags = m->opt.disableflags, cameras = m->ncam, lights = m->nlight;
  m->opt.disableflags |= mjDSBL_SENSOR;
  m->ncam = m->nlight = 0;
  const bool ok = Step(s, substeps);
  m->opt.disableflags = flags;
  m->ncam = cameras;
  m->nlight = lights;
  return ok;
}

bool StateIsValid(const Sim& s) {
  mj_checkPos(s.m, s.d);
  mj_checkVel(s.m, s.d);
  return !s.d->warning[mjWARN_BADQPOS].number && !s.d->warning[mjWARN_BADQVEL].number;
}

}  // namespace mjsim

using mjsim::AsTask;
using mjsim::Record;

void* mjsim_task_new(const char* name, const mjModel* m, const mjsim_setting* settings, int count,
                     char* error, int size) {
  try {
    for (const mjsim::Registration* task = mjsim::registered; task; task = task->next) {
      if (!std::strcmp(task->name, name)) return task->make({m, settings, count});
    }
    std::snprintf(error, size, "There is no task of the kind %s. Upgrade mjsim.", name);
  } catch (const std::exception& problem) {
    std::snprintf(error, size, "%s", problem.what());
  }
  return nullptr;
}

void mjsim_task_delete(void* task) { delete static_cast<mjsim::Task*>(task); }

int mjsim_task_describe(const void* task, mjsim_sim* sim, int part, mjsim_key* keys) {
  Record record(keys);
  if (part == MJSIM_OBSERVATION) AsTask(task).Observe(*sim, record);
  if (part == MJSIM_START_INFO) AsTask(task).WriteInfo(*sim, record);
  if (part == MJSIM_STEP_INFO) AsTask(task).Score(*sim, record);
  return record.count();
}

void mjsim_task_start(const void* task, mjsim_sim* sim, int seeded) {
  if (seeded) {
    *sim->task_state = {};
    AsTask(task).Seed(*sim);
  }
  mj_resetData(sim->m, sim->d);
  AsTask(task).Start(*sim);
}

int mjsim_task_step(const void* task, mjsim_sim* sim, mjsim_outcome* outcome, double* step_info) {
  if (!AsTask(task).Simulate(*sim)) return 0;
  Record info(step_info);
  *outcome = AsTask(task).Score(*sim, info);
  return 1;
}

void mjsim_task_observe(const void* task, mjsim_sim* sim, double* observation, double* start_info) {
  Record out(observation), info(start_info);
  AsTask(task).Observe(*sim, out);
  AsTask(task).WriteInfo(*sim, info);
}
