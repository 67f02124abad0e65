// Where mjModel and mjData keep each field, by the name that Python knows it under.
#ifndef MJSIM_BATCH_MEMBERS_H_
#define MJSIM_BATCH_MEMBERS_H_

#include <stddef.h>

#include <mujoco/mjxmacro.h>
#include <mujoco/mujoco.h>

typedef struct {
  const char* name;  // null ends a table
  size_t offset;
  size_t size;  // of a value held in the struct itself; 0 for a pointer to an array
} mjsim_member;

#define MJSIM_HELD(type, name, path) {name, offsetof(type, path), sizeof(((type*)0)->path)},
#define XVEC X

static const mjsim_member mjsim_model_members[] = {
#define X(type, name, rows, columns) {#name, offsetof(mjModel, name), 0},
  MJMODEL_POINTERS
#undef X
#define X(type, name, count) MJSIM_HELD(mjModel, "opt." #name, opt.name)
  MJOPTION_FIELDS
#undef X
#define X(name, count) MJSIM_HELD(mjModel, "stat." #name, stat.name)
  MJSTATISTIC_FIELDS
#undef X
#define X(type, name, count) MJSIM_HELD(mjModel, "vis.global_." #name, vis.global.name)
  MJVISUAL_GLOBAL_FIELDS
#undef X
#define X(type, name, count) MJSIM_HELD(mjModel, "vis.headlight." #name, vis.headlight.name)
  MJVISUAL_HEADLIGHT_FIELDS
#undef X
#define X(type, name, count) MJSIM_HELD(mjModel, "vis.map." #name, vis.map.name)
  MJVISUAL_MAP_FIELDS
#undef X
#define X(type, name, count) MJSIM_HELD(mjModel, "vis.rgba." #name, vis.rgba.name)
  MJVISUAL_RGBA_FIELDS
#undef X
#define X(name) MJSIM_HELD(mjModel, #name, name)
  MJSETCONST_SCALARS
#undef X
  {NULL, 0, 0},
};

static const mjsim_member mjsim_data_members[] = {
#define X(type, name, rows, columns) {#name, offsetof(mjData, name), 0},
  MJDATA_POINTERS
#undef X
  MJSIM_HELD(mjData, "energy", energy)
  MJSIM_HELD(mjData, "ncon", ncon)
  MJSIM_HELD(mjData, "nefc", nefc)
  {NULL, 0, 0},
};

// The fields that mj_setConst writes, among empty names for those that it only reads.
static const char* mjsim_constants[] = {
#define X(name, a, b, c, d) ((a) | (b) | (c) | (d)) & mjSC_OUT ? #name : "",
  MJSETCONST_ARRAYS
#undef X
#define X(name) #name,
  MJSETCONST_SCALARS
#undef X
#define X(name, count) "stat." #name,
  MJSTATISTIC_FIELDS
#undef X
  NULL,
};

#undef XVEC
#undef MJSIM_HELD

#endif  // MJSIM_BATCH_MEMBERS_H_
