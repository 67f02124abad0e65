"""Large rows of bytes that share memory, page by page, until they are written.

Each row is a private mapping of one file in memory. A page that is only read stays shared, but
counts as resident once for each row, and job schedulers end processes by that count. So mjsim
unmaps what it has read.
"""

from libc.errno cimport errno
from libc.string cimport memcmp, memcpy
from posix cimport mman

import contextlib
import os
from mmap import PAGESIZE

import numpy as np

cdef size_t PAGE = PAGESIZE
cdef size_t READ_AHEAD = 1 << 16  # Linux maps so much around a page that is read
cdef int WRITEABLE = mman.PROT_READ | mman.PROT_WRITE

MIN_BYTES = 1 << 18  # of a row; below it, little would be saved
MAX_ROWS = 1 << 14  # a process may have 65,530 mappings


def sparse_rows(values, int height):
    """Returns `SparseRows` that begin as `values`, or None where plain copies are the choice."""
    if values.nbytes >= MIN_BYTES and 1 < height <= MAX_ROWS and hasattr(os, "memfd_create"):
        with contextlib.suppress(OSError):  # a sandbox may forbid it
            return SparseRows(values, height)
    return None


cdef char* map_pages(char* place, size_t size, int access, int flags, int file) except NULL:
    cdef void* pages = mman.mmap(place, size, access, flags, file, 0)
    if pages == mman.MAP_FAILED:
        raise OSError(errno, os.strerror(errno))
    return <char*>pages


cdef class SparseRows:
    def __cinit__(self, values, size_t height):
        cdef size_t row
        self.size, self.height = values.nbytes, height
        self.stride = (self.size + PAGE - 1) // PAGE * PAGE
        with open(os.memfd_create("mjsim"), "wb") as file:
            file.write(values)
            file.flush()
            self.original = map_pages(
                NULL, self.stride, mman.PROT_READ, mman.MAP_PRIVATE, file.fileno()
            )
            self.rows = map_pages(
                NULL, height * self.stride, mman.PROT_NONE, mman.MAP_PRIVATE | mman.MAP_ANON, -1
            )
            for row in range(height):
                map_pages(
                    self.rows + row * self.stride, self.stride, WRITEABLE,
                    mman.MAP_PRIVATE | mman.MAP_FIXED, file.fileno(),
                )

    def __dealloc__(self):
        if self.original:
            mman.munmap(self.original, self.stride)
        if self.rows:
            mman.munmap(self.rows, self.height * self.stride)

    @property
    def __array_interface__(self):
        return {
            "version": 3, "typestr": np.dtype(np.uint8).str, "data": (<size_t>self.rows, False),
            "shape": (self.height, self.size), "strides": (self.stride, 1),
        }

    cdef int write(self, size_t row, const unsigned char[::1] values) except -1:
        """Sets a whole row, with pages of its own only where it leaves the original."""
        cdef char* target = self.rows + row * self.stride
        cdef size_t start = 0, size
        # It fails for memory that is locked, which then keeps what it holds.
        cdef bint dropped = mman.madvise(target, self.stride, mman.MADV_DONTNEED) == 0
        while start < self.size:
            size = min(PAGE, self.size - start)
            if not dropped or memcmp(self.original + start, &values[start], size):
                memcpy(target + start, &values[start], size)
            start += PAGE
        return 0

    cdef void trim(self, size_t row, size_t start, size_t stop) noexcept nogil:
        """Unmaps the pages in this part of a row that equal the original, which changes no byte."""
        cdef char* pages = self.rows + row * self.stride
        cdef size_t end
        start = (start - min(start, READ_AHEAD)) // PAGE * PAGE
        stop = min(stop + READ_AHEAD, self.size)
        while start < stop:
            end = start
            while end < stop and not memcmp(pages + end, self.original + end, PAGE):
                end += PAGE
            if start < end:
                mman.madvise(pages + start, end - start, mman.MADV_DONTNEED)
            start = end + PAGE
