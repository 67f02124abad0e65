// What a task is, and what it is given.
#ifndef MJSIM_ENVS_BUILTIN_TASK_H_
#define MJSIM_ENVS_BUILTIN_TASK_H_

#include <cmath>

#include "mjsim/envs/_builtin/c_api.h"

namespace mjsim {

using Sim = mjsim_sim;
using Outcome = mjsim_outcome;

constexpr double kInf = INFINITY;
constexpr double kPi = 3.14159265358979323846;

struct Range {
  double low, high;

  bool Contains(double x) const { return low <= x && x <= high; }
  bool ContainsStrictly(double x) const { return low < x && x < high; }
  double Clip(double x) const { return x < low ? low : x > high ? high : x; }
};

struct Span {
  const double* values;
  int size;

  const double* begin() const { return values; }
  const double* end() const { return values + size; }
  Span From(int first) const { return {values + first, size - first}; }
  double SumOfSquares() const { return mju_dot(values, values, size); }
};

struct Vec3 {
  double x, y, z;

  static Vec3 At(const double* rows, int row = 0) {
    return {rows[3 * row], rows[3 * row + 1], rows[3 * row + 2]};
  }
  Vec3 operator-(Vec3 other) const { return {x - other.x, y - other.y, z - other.z}; }
  double Norm() const { return std::sqrt(x * x + y * y + z * z); }
  double NormXY() const { return std::sqrt(x * x + y * y); }

  // The same vector along the axes of one of an array of 3x3 frames.
  Vec3 In(const double* frames, int row) const {
    const double* f = frames + 9 * row;
    return {x * f[0] + y * f[3] + z * f[6], x * f[1] + y * f[4] + z * f[7],
            x * f[2] + y * f[5] + z * f[8]};
  }
};

// The elements of a 3x3 frame, by row and column.
enum { kXX, kXY, kXZ, kYX, kYY, kYZ, kZX, kZY, kZZ };

inline Span Positions(const Sim& s) { return {s.d->qpos, int(s.m->nq)}; }
inline Span Velocities(const Sim& s) { return {s.d->qvel, int(s.m->nv)}; }
inline Span Activations(const Sim& s) { return {s.d->act, int(s.m->na)}; }
inline Span Controls(const Sim& s) { return {s.d->ctrl, int(s.m->nu)}; }

// Named values in a row. It either writes the values or lists the keys, so the two always agree.
class Record {
 public:
  explicit Record(double* values) : values_(values) {}
  explicit Record(mjsim_key* keys) : keys_(keys) {}

  Record& Vector(const char* name) { return Matrix(name, MJSIM_VECTOR); }
  void Scalar(const char* name, double value) { Matrix(name, MJSIM_SCALAR) << value; }
  Record& Matrix(const char* name, int columns) {
    if (keys_) {
      if (count_ == MJSIM_MAX_KEYS) mju_error("The task has too many keys.");
      keys_[count_++] = {name, 0, columns};
    }
    return *this;
  }

  Record& operator<<(double value) {
    if (keys_) {
      keys_[count_ - 1].size++;
    } else {
      *values_++ = value;
    }
    return *this;
  }
  Record& operator<<(Vec3 v) { return *this << v.x << v.y << v.z; }
  Record& operator<<(Span span) {
    for (double value : span) *this << value;
    return *this;
  }
  Record& Clipped(Span span, Range range) {
    for (double value : span) *this << range.Clip(value);
    return *this;
  }

  int count() const { return count_; }

 private:
  double* values_ = nullptr;
  mjsim_key* keys_ = nullptr;
  int count_ = 0;
};

// The model and keyword arguments that a task is made from. Whatever is missing throws.
struct Setup {
  const mjModel* m;
  const mjsim_setting* settings;
  int count;

  double Number(const char* name) const { return Find(name)->value; }
  bool Flag(const char* name) const { return Number(name) != 0; }
  Range Pair(const char* name) const { return {Find(name)[0].value, Find(name)[1].value}; }

  int Id(int type, const char* name) const;
  int Body(const char* name) const { return Id(mjOBJ_BODY, name); }
  int Geom(const char* name) const { return Id(mjOBJ_GEOM, name); }
  int Site(const char* name) const { return Id(mjOBJ_SITE, name); }
  int Joint(const char* name) const { return Id(mjOBJ_JOINT, name); }

  // Addresses in qpos, qvel and sensordata.
  int Position(const char* joint) const { return m->jnt_qposadr[Joint(joint)]; }
  int Velocity(const char* joint) const { return m->jnt_dofadr[Joint(joint)]; }
  int Sensor(const char* name) const { return m->sensor_adr[Id(mjOBJ_SENSOR, name)]; }

  void Require(bool condition, const char* what) const;

 private:
  const mjsim_setting* Find(const char* name) const;
};

// An engine error leaves these functions by longjmp, so their locals must need no destructor.
class Task {
 public:
  virtual ~Task() = default;

  // Draws what the original draws once, when it is made.
  virtual void Seed(Sim& s) const {}

  // Takes freshly reset data to the first state, ready to be observed.
  virtual void Start(Sim& s) const = 0;

  // Advances one control step. False if the physics diverged.
  virtual bool Simulate(Sim& s) const = 0;

  virtual Outcome Score(const Sim& s, Record& info) const = 0;
  virtual void Observe(const Sim& s, Record& out) const = 0;

  // Writes the info that a start has too.
  virtual void WriteInfo(const Sim& s, Record& info) const {}
};

// A static instance makes a task known by name.
struct Registration {
  using Factory = Task* (*)(const Setup&);
  Registration(const char* name, Factory make);

  const char* name;
  Factory make;
  const Registration* next;
};

template <class T>
Task* Make(const Setup& setup) {
  return new T(setup);
}

// Returns false if the physics diverged.
inline bool Step(Sim& s, int substeps) { return s.advance(s.m, s.d, s.trail, substeps) < 0; }

// Steps without sensors, cameras and lights, none of which acts on the state.
// False if the physics diverged.
bool StepWithoutSensors(Sim& s, int substeps);

// Whether the state that a step ended in is usable. mj_step only checks the one that it began with.
bool StateIsValid(const Sim& s);

}  // namespace mjsim

#endif  // MJSIM_ENVS_BUILTIN_TASK_H_
