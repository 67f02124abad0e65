// Work that MuJoCo would repeat inside its stages. Its library calls its own functions through a
// table, so mjsim can stand between them. Every number is still computed by MuJoCo.
//
// - Each solve multiplies the constraint Jacobian by some of the same vectors as the last one did.
// - Each collision pass clears a mark for every node of every mesh's tree, which is more memory
//   than the rest of a step touches. But it sets only the marks of bodies, which come first.
#ifndef MJSIM_ROBOSUITE_REPEATS_H_
#define MJSIM_ROBOSUITE_REPEATS_H_

#include <algorithm>
#include <vector>

#include "mjsim/_accelerate/imports.h"
#include "mjsim/_core/capi.h"

namespace mjsim::repeats {

// The last few results of one kind of product.
class Products {
 public:
  void clear() { count_ = 0; }

  bool find(const double* input, size_t inputs, double* output, size_t outputs) const {
    for (int i = 0; i < std::min(count_, kKept); i++) {
      const Product& kept = kept_[i];
      if (kept.input.size() == inputs && kept.output.size() == outputs &&
          !memcmp(kept.input.data(), input, inputs * sizeof *input)) {
        std::copy_n(kept.output.data(), outputs, output);
        return true;
      }
    }
    return false;
  }

  void add(const double* input, size_t inputs, const double* output, size_t outputs) {
    Product& kept = kept_[count_++ % kKept];
    kept.input.assign(input, input + inputs);
    kept.output.assign(output, output + outputs);
  }

 private:
  struct Product {
    std::vector<double> input, output;
  };
  static constexpr int kKept = 8;
  Product kept_[kKept];
  int count_ = 0;
};

enum Kind { kDirect, kTransposed, kSquared, kKinds };

// What is known of one simulation. It holds while only MuJoCo's stages change it.
struct Memory {
  const mjModel* model = nullptr;
  const mjData* data = nullptr;
  int passes = 0;  // of collision
  mjModel narrowed;
  Products products[kKinds];

  void reset(const mjModel* m, const mjData* d) {
    model = m, data = d, passes = 0;
    for (Products& each : products) each.clear();
  }
};

inline thread_local Memory* current;  // set for the length of a call into MuJoCo

// Flexes, distance fields and the rays of sensors set other marks.
inline bool marks_only_bodies(const mjModel* m) {
  const int *types = m->geom_type, *stages = m->sensor_needstage;
  return m->nbvh && !m->nflex && !m->nplugin && !std::count(types, types + m->ngeom, mjGEOM_SDF) &&
         !std::count(stages, stages + m->nsensor, mjSTAGE_POS);
}

inline void narrow(mjModel* m) {
  if (!marks_only_bodies(m)) return;
  int end = 0;
  for (int body = 0; body < m->nbody; body++) {
    end = std::max(end, m->body_bvhadr[body] + m->body_bvhnum[body]);
  }
  m->nbvh = end;
}

// The first pass clears every mark. A new Jacobian follows each pass.
inline void on_collision(const mjModel* m, mjData* d) {
  Memory* memory = current;
  if (!memory || memory->model != m || memory->data != d) return mj_collision(m, d);
  for (Products& each : memory->products) each.clear();
  if (++memory->passes == 2) narrow(&(memory->narrowed = *m));
  mj_collision(memory->passes > 1 ? &memory->narrowed : m, d);
}

template <Kind kKind>
void on_product(double* output, const double* matrix, const double* input, int rows, int columns) {
  const auto multiply = kKind == kDirect       ? mju_mulMatVec
                        : kKind == kTransposed ? mju_mulMatTVec
                                               : mju_sqrMatTD;
  Memory* memory = current;
  if (!memory || !input || matrix != (const double*)memory->data->efc_J) {
    return multiply(output, matrix, input, rows, columns);
  }
  const size_t inputs = kKind == kDirect ? columns : rows;
  const size_t outputs = kKind == kDirect ? rows : kKind == kSquared ? columns * columns : columns;
  Products& products = memory->products[kKind];
  if (products.find(input, inputs, output, outputs)) return;
  multiply(output, matrix, input, rows, columns);
  products.add(input, inputs, output, outputs);
}

// A function that this build of MuJoCo calls directly is merely not sped up.
inline void install() {
  Dl_info library;
  if (!dladdr((void*)mj_collision, &library)) return;
  const Imports imports(library.dli_fname);
  if (!imports.rebind("mj_collision", (void*)on_collision)) return;
  imports.rebind("mju_mulMatVec", (void*)on_product<kDirect>);
  imports.rebind("mju_mulMatTVec", (void*)on_product<kTransposed>);
  imports.rebind("mju_sqrMatTD", (void*)on_product<kSquared>);
}

}  // namespace mjsim::repeats

#endif  // MJSIM_ROBOSUITE_REPEATS_H_
