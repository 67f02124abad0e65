"""Changes this process's exit status, which Python's `atexit` can neither read nor set."""

from libc.stdint cimport intptr_t
from libc.stdlib cimport exit


cdef extern from "stdlib.h":
    int on_exit(void (*handler)(int, void*) noexcept nogil, void* argument)


cdef void replace(int status, void* code) noexcept nogil:
    if status & 0xFF == 0:
        exit(<int><intptr_t>code)  # glibc goes on with the remaining handlers


def replace_success(int code):
    """If the process is about to end with 0, it ends with `code`. A failure keeps its own."""
    if on_exit(replace, <void*><intptr_t>code):
        raise MemoryError
