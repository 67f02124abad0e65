// How a call arrived at a simulation's derived fields: steps from a checkpoint, and a last pass.
#ifndef MJSIM_BATCH_TRAIL_H_
#define MJSIM_BATCH_TRAIL_H_

// Stored in pickles, so the numbers stay.
enum {
  MJSIM_NO_PASS = 0,
  MJSIM_FORWARD = 1,  // on the checkpoint, since it changes the warm start in older releases
  // These run on the final state.
  MJSIM_REFRESH = 2,
  MJSIM_REFRESH_WITHOUT_ACTUATION = 3,
  MJSIM_STEP1 = 4,
  MJSIM_RNE_POST_CONSTRAINT = 5,
};

typedef struct {
  const void* parts;   // the layout of a state vector
  double* checkpoint;  // a state vector
  int steps;           // taken since the checkpoint
  int last_pass;
} mjsim_trail;

#endif  // MJSIM_BATCH_TRAIL_H_
