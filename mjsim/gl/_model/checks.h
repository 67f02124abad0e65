// Checks of the sizes, addresses and ids that drawing follows, which a user may have edited.
// Each throws a std::runtime_error that names the field.
#ifndef MJSIM_MODEL_CHECKS_H_
#define MJSIM_MODEL_CHECKS_H_

#include <cstdint>
#include <stdexcept>
#include <string>

namespace mjsim {

// As the user would write it, such as "model.tex_adr[3]". A negative index is left out.
struct Field {
  const char* name;
  int64_t index = -1;

  std::string text() const { return index < 0 ? name : name + ("[" + std::to_string(index) + "]"); }
};

[[noreturn]] inline void refuse(const std::string& fault) {
  throw std::runtime_error(fault + ". Check the edits to it, or compile the model again.");
}

[[noreturn]] __attribute__((noinline)) inline void refuse_value(Field field, int64_t value,
                                                                int64_t low, int64_t end) {
  const std::string range =
      low < end ? "must be within " + std::to_string(low) + ".." + std::to_string(end - 1)
                : "there is nothing for it to refer to";
  refuse(field.text() + " is " + std::to_string(value) + ", but " + range);
}

// Returns `value`, which must be at least `low` and less than `end`.
inline int64_t checked(Field field, int64_t value, int64_t low, int64_t end) {
  if (value < low || value >= end) refuse_value(field, value, low, end);
  return value;
}

// `count` elements from `address` on must lie among `total`. `fields` names where both came from.
inline void check_span(Field fields, int64_t address, double count, int64_t total) {
  if (address >= 0 && count >= 0 && address + count <= total) return;
  refuse(std::string(fields.name) + " of number " + std::to_string(fields.index) +
         " reach outside the " + std::to_string(total) + " elements that there are");
}

// Each must be an index into `size` elements.
inline void check_indices(Field field, const int* indices, int64_t count, int size) {
  bool stray = false;
  for (int64_t i = 0; i < count; i++) stray |= indices[i] < 0 || indices[i] >= size;
  if (!stray) return;
  refuse(std::string(field.name) + " of number " + std::to_string(field.index) +
         " has an index outside the " + std::to_string(size) + " elements that it refers to");
}

}  // namespace mjsim

#endif  // MJSIM_MODEL_CHECKS_H_
