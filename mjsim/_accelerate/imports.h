// Reads and changes the table through which one loaded library calls the functions of others.
#ifndef MJSIM_ACCELERATE_IMPORTS_H_
#define MJSIM_ACCELERATE_IMPORTS_H_

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

namespace mjsim {

class Imports {
 public:
  // Of the library that is loaded from this file. If there is none, it has no imports.
  explicit Imports(const char* path) {
    void* handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &library_)) library_ = nullptr;
  }

  bool has(const char* name) const {
    return each_slot(name, [](void**) { return true; });
  }

  // Returns whether the library imports this name, and now calls `function` for it.
  bool rebind(const char* name, void* function) const {
    return each_slot(name, [&](void** slot) {
      const uintptr_t size = sysconf(_SC_PAGESIZE), page = uintptr_t(slot) / size * size;
      const bool is_locked = is_read_only(page, size);
      if (is_locked && mprotect((void*)page, size, PROT_READ | PROT_WRITE)) return false;
      *slot = function;
      if (is_locked) mprotect((void*)page, size, PROT_READ);
      return true;
    });
  }

 private:
  uintptr_t value(int tag) const {
    for (const ElfW(Dyn)* entry = library_->l_ld; entry->d_tag != DT_NULL; entry++) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // Some loaders add the library's base to these entries, and some do not.
  template <class T>
  const T* table(int tag) const {
    const uintptr_t address = value(tag), base = library_->l_addr;
    return reinterpret_cast<const T*>(address < base ? address + base : address);
  }

  // Returns whether there is a slot, and `visit` returned true for each.
  template <class Visit>
  bool each_slot(const char* name, Visit visit) const {
    if (!library_) return false;
    const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const char* names = table<char>(DT_STRTAB);
    const int lists[2][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    bool found = false;
    for (const auto& [start, bytes] : lists) {
      const auto* relocation = table<ElfW(Rela)>(start);
      for (size_t left = value(bytes) / sizeof *relocation; left--; relocation++) {
        const size_t symbol = ELF64_R_SYM(relocation->r_info);
        if (!symbol || std::strcmp(names + symbols[symbol].st_name, name)) continue;
        if (!visit(reinterpret_cast<void**>(library_->l_addr + relocation->r_offset))) return false;
        found = true;
      }
    }
    return found;
  }

  // Whether the loader has protected this page, as it does the whole pages of PT_GNU_RELRO.
  static bool is_read_only(uintptr_t page, uintptr_t size) {
    uintptr_t last_byte = page + size - 1;
    const auto covers = [](dl_phdr_info* library, size_t, void* argument) {
      const uintptr_t last = *static_cast<uintptr_t*>(argument);
      for (int i = 0; i < library->dlpi_phnum; i++) {
        const auto& segment = library->dlpi_phdr[i];
        const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
        if (segment.p_type == PT_GNU_RELRO && last - start < segment.p_memsz) return 1;
      }
      return 0;
    };
    return dl_iterate_phdr(covers, &last_byte);
  }

  link_map* library_ = nullptr;
};

}  // namespace mjsim

#endif  // MJSIM_ACCELERATE_IMPORTS_H_
