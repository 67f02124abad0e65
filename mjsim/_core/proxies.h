// What capi.h builds MuJoCo's structs from, so that `m->nq` works on a layout found at import.
//
// A struct is a union of proxies. So each proxy has the address of the whole struct, and finds its
// field at the offset in its row of the table. Pointers to the structs are MuJoCo's own. A variable
// has room for any release's struct, so sizeof is not the stride of MuJoCo's arrays: index those
// through their fields, as in `scn->geoms[i]`.
#ifndef MJSIM_CORE_PROXIES_H_
#define MJSIM_CORE_PROXIES_H_

#include <stddef.h>
#include <stdint.h>
#include <string.h>

using mjtNum = double;
using mjtByte = unsigned char;

#define MJSIM_INLINE __attribute__((always_inline))

namespace mjsim::capi {

struct Row {
  intptr_t value;  // an offset, a constant or an address
  intptr_t size;   // of a struct, or of one element of a field; 0 where the item is missing
};

extern __attribute__((visibility("hidden"))) Row table[MJSIM_CAPI_ROWS];

// Each extension takes a copy of the table as it is loaded, before any of its code runs.
#ifdef CYTHON_HEX_VERSION
Row table[MJSIM_CAPI_ROWS];

__attribute__((constructor(101))) static void CopyTable() {
  PyObject* core = PyImport_AddModule("mjsim._core");
  // The name holds a digest of the declarations, so an extension of another build fails to import.
  PyObject* bytes = core ? PyObject_GetAttrString(core, MJSIM_CAPI_TABLE) : nullptr;
  if (bytes) memcpy(table, PyBytes_AsString(bytes), sizeof table);
  Py_XDECREF(bytes);
}
#endif

template <int kRow, bool kOptional>
class Place {
 public:
  Place() = default;
  Place(const Place&) = delete;  // a copy would not be inside its struct

 protected:
  MJSIM_INLINE static bool missing() { return kOptional && !size(); }
  MJSIM_INLINE static intptr_t size() { return table[kRow].size; }

  // Through an integer, or the compiler would hold accesses to the bounds of the proxy.
  template <class T>
  MJSIM_INLINE T* at() const {
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(this) + table[kRow].value);
  }
  template <class T>
  MJSIM_INLINE T get() const {
    return missing() ? T() : *at<T>();
  }
  template <class T>
  MJSIM_INLINE void set(T value) {
    if (!missing()) *at<T>() = value;
  }
};

template <class T, class P>
struct Value : P {
  MJSIM_INLINE operator T() const { return P::template get<T>(); }
  MJSIM_INLINE T operator=(T value) { return P::set(value), value; }
  T operator=(const Value& other) { return *this = T(other); }
  T operator|=(T bits) { return *this = *this | bits; }
  T operator&=(T bits) { return *this = *this & bits; }
  T operator+=(T step) { return *this = *this + step; }
  T* operator&() const { return P::template at<T>(); }

  char size_of_[sizeof(T)];
};

template <class T, class P>
struct Pointer : P {
  MJSIM_INLINE operator T*() const { return P::template get<T*>(); }
  template <class U>
  explicit operator U*() const {
    return (U*)P::template get<T*>();
  }
  T* operator=(T* value) { return P::set(value), value; }
  T* operator=(const Pointer& other) { return *this = other.template get<T*>(); }
  void operator&() const = delete;
};

// Zeros that may be written to, in place of a missing array or element.
template <class T, int kCount>
__attribute__((noinline)) T* Blank() {
  static thread_local T blank[kCount];
  memset(blank, 0, sizeof blank);
  return blank;
}

// An array inside the struct. kCount is 0 where its length differs between releases.
template <class T, int kCount, class P>
struct Array : P {
  static constexpr int kKnown = kCount ? kCount : 1;

  MJSIM_INLINE operator T*() const {
    return P::missing() ? Blank<T, kKnown>() : P::template at<T>();
  }
  template <class U>
  explicit operator U*() const {
    return (U*)operator T*();
  }
  // An enumerator that the release lacks is -1.
  template <class Index>
  MJSIM_INLINE T& operator[](const Index& i) const {
    return !kCount && intptr_t(i) < 0 ? *Blank<T, 1>() : operator T*()[i];
  }
  void operator=(const Array&) = delete;
  void operator&() const = delete;

  char size_of_[kKnown * sizeof(T)];
};

MJSIM_INLINE inline int64_t ReadInteger(const void* at, intptr_t size) {
  if (size == 8) return *static_cast<const int64_t*>(at);
  return size == 4 ? *static_cast<const int32_t*>(at) : size ? *static_cast<const uint8_t*>(at) : 0;
}

template <class P>
struct Integer : P {
  MJSIM_INLINE operator int64_t() const { return ReadInteger(P::template at<void>(), P::size()); }
  int64_t operator=(int64_t value) {
    if (P::size() == 8) P::set(value);
    if (P::size() == 4) P::set(int32_t(value));
    if (P::size() == 1) P::set(uint8_t(value));
    return value;
  }
  int64_t operator=(const Integer& other) { return *this = int64_t(other); }
  void operator&() const = delete;
};

template <class P>
struct Integers : P {
  int64_t operator[](intptr_t i) const {
    return ReadInteger(P::template get<char*>() + i * P::size(), P::size());
  }
  void operator=(const Integers&) = delete;
  void operator&() const = delete;
};

template <class T, class P>
struct Structs : P {
  MJSIM_INLINE T* operator+(intptr_t i) const {
    return reinterpret_cast<T*>(P::template at<char>() + i * P::size());
  }
  MJSIM_INLINE T& operator[](intptr_t i) const { return *(*this + i); }
  void operator=(const Structs&) = delete;
  void operator&() const = delete;
};

template <class T, class P>
struct StructPointer : P {
  MJSIM_INLINE T* operator+(intptr_t i) const {
    return reinterpret_cast<T*>(P::template get<char*>() + i * P::size());
  }
  MJSIM_INLINE T& operator[](intptr_t i) const { return *(*this + i); }
  operator void*() const { return P::template get<void*>(); }
  T* operator=(T* value) { return P::set(value), value; }
  void operator=(const StructPointer&) = delete;
  void operator&() const = delete;
};

}  // namespace mjsim::capi

// A struct that mjsim has variables of. A copy is shallow, as in C.
#define MJSIM_COPYABLE(Name, row, room, alignment)      \
  alignas(alignment) char storage_[room];               \
  Name() = default;                                     \
  Name(const Name& other) { *this = other; }            \
  Name& operator=(const Name& other) {                  \
    memmove(storage_, other.storage_, table[row].size); \
    return *this;                                       \
  }

// A struct that only MuJoCo makes.
#define MJSIM_OPAQUE(Name) Name() = delete;

// A struct inside another, such as `opt`, whose proxies also count from the outer one.
#define MJSIM_GROUP(Name) void operator&() const = delete;

#endif  // MJSIM_CORE_PROXIES_H_
