"""Cython's side of `inputs.h`, `mapped.h` and the renderer's `shared_file.h`."""

from libc.stdint cimport int64_t, uintptr_t
from libcpp cimport bool
from libcpp.map cimport map
from libcpp.string cimport string
from libcpp.vector cimport vector

from mjsim._core.capi cimport mjModel

import os


cdef extern from "mjsim/_accelerate/models/mapped.h" namespace "mjsim" nogil:
    cdef struct Stamp:
        int64_t type, device, inode, size, modified, changed

    cdef cppclass Watch:
        map[string, Stamp] files
        bool has_warned, was_random

    cdef struct Substitute:
        Stamp stamp
        bool has_content
        string content

    Stamp stamp_of(const char* path)
    void start_watch(Watch* watch) except +
    void stop_watch(Watch* watch)
    void set_substitutes(const map[string, Substitute]& substitutes) except +
    bool enter_bindings(const char* bindings)
    void* map_model(int descriptor, size_t size, const vector[size_t]& pointers) except +
    bool is_unedited(const char* model, const char* file, size_t start, size_t stop) except +
    void delete_model "mjsim::mapped::on_delete_model"(void* model)
    void* next_model "mjsim::mapped::next_model"
    bool is_watched "mjsim::mapped::is_watched"


cdef extern from "mjsim/gl/_cpu/raster/shared_file.h" nogil:
    cdef cppclass File "raster::SharedFile":
        File(const string& name) except +
        bool find() except +
        bool create()
        bool write(size_t offset, const void* bytes, size_t count)
        bool seal()
        void offer()
        int descriptor()
        const char* data()
        size_t size()


cdef tuple as_tuple(Stamp stamp):
    return stamp.type, stamp.device, stamp.inode, stamp.size, stamp.modified, stamp.changed


def install(bindings):
    """Steps between this extension, MuJoCo's library and libc. Returns whether it could."""
    return enter_bindings(os.fsencode(bindings))


def stamp(bytes path):
    """Returns a file's type, device, inode, size, and times of modification and change."""
    return as_tuple(stamp_of(path))


def watched(compile):
    """Returns `compile()`, its files' stamps, whether it warned, and whether it called `rand`."""
    global is_watched
    cdef Watch watch
    start_watch(&watch)
    is_watched = True
    try:
        model = compile()
    finally:
        is_watched = False
        stop_watch(&watch)
    files = {}
    for file in watch.files:
        files[file.first] = as_tuple(file.second)
    return model, files, watch.has_warned, watch.was_random


def substitute(dict files):
    """From now on, shows MuJoCo this stamp for each path, and this content unless it is None."""
    cdef map[string, Substitute] substitutes
    cdef Substitute* one
    for path, (parts, content) in files.items():
        one = &substitutes[path]
        one.stamp = Stamp(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5])
        one.has_content, one.content = content is not None, content or b""
    set_substitutes(substitutes)


cdef class SharedFile:
    """Is filled by `find`, or by `create`, `write` and `seal`. Each returns whether it worked."""

    cdef File* file

    def __cinit__(self, str name):
        self.file = new File(name.encode())

    def __dealloc__(self):
        del self.file

    def find(self):
        return self.file.find()

    def create(self):
        return self.file.create()

    def write(self, size_t offset, const unsigned char[::1] content):
        cdef bool done = True
        if content.shape[0]:
            with nogil:
                done = self.file.write(offset, &content[0], content.shape[0])
        return done

    def seal(self):
        return self.file.seal()

    def offer(self):
        self.file.offer()

    @property
    def size(self):
        return self.file.size()

    def read(self, size_t start, size_t stop):
        if not start <= stop <= self.file.size():
            raise IndexError(f"The file has no bytes {start} to {stop}.")
        return self.file.data()[start:stop]

    def model(self, size_t size, vector[size_t] pointers, load):
        """Maps the model that the file starts with. Returns None if there is no room.

        `load` calls the bindings' `mj_loadXML`, and so returns that model as an `MjModel`.
        """
        global next_model
        next_model = <mjModel*>map_model(self.file.descriptor(), size, pointers)
        if not next_model:
            return None
        try:
            return load()
        finally:
            if next_model:
                delete_model(next_model)
                next_model = NULL

    def is_unedited(self, uintptr_t address, size_t start, size_t stop):
        """Whether a model that this file has made still has the file's bytes in this range."""
        return is_unedited(<const char*>address, self.file.data(), start, stop)
