// The API's objects, as far as back ends see them. Each `state` is the back end's own.
#ifndef TBC_RUNTIME_OBJECTS_H
#define TBC_RUNTIME_OBJECTS_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/hash.h"
#include "format/bundle.h"
#include "format/pixel_format.h"
#include "format/variant.h"
#include "runtime/compiler.h"
#include "tombac/tombac.h"

typedef struct tbc_backend tbc_backend;

// The first member of every object.
typedef struct tbc_object {
    atomic_uint references;
    void (*destroy)(void *object); // Frees all but the object itself and its label.
    char *label;                   // Never NULL.
} tbc_object;

struct tbc_device {
    tbc_object object;
    const tbc_backend *backend;
    uint32_t ordinal;
    unsigned generation; // Of the process, which rises in the child of a fork.
    tbc_device_info info;
    char name[128];
    char target[16];
    char assembler[64]; // Identifies what `code_assemble` makes, such as the driver's version.
    atomic_size_t allocated;
    void *state;
};

typedef struct tbc_memory {
    size_t length;
    tbc_storage storage;
    bool wrapped;
    void *host;       // NULL when private.
    uint64_t address; // For kernels and blits. With `host`, the same memory unless it is managed on a GPU.
    void *state;
} tbc_memory;

struct tbc_buffer {
    tbc_object object;
    tbc_device *device;
    tbc_memory memory;
    void (*deallocate)(void *user);
    void *user;
};

// Rows of a texture's own memory are multiples of 32 bytes apart on a GPU, and levels start at multiples of 512.
struct tbc_texture {
    tbc_object object;
    tbc_device *device;
    tbc_texture_info info;
    tbc_buffer *memory; // Its own private buffer, or that of the texture or buffer under it.
    bool is_blank;      // It stands in for one that was not bound.
    tbc_texture_record record;
    uint64_t record_address;
    void *state;
};

struct tbc_sampler {
    tbc_object object;
    tbc_device *device;
    tbc_sampler_record record;
    uint64_t record_address;
    void *state;
};

struct tbc_function {
    tbc_object object; // The label is its name.
    tbc_library *library;
    const tbc_reflection *reflection;
    tbc_kernel_traits traits;
    json_t *constants;
    bool is_joined;      // It is a vertex or fragment function inside a kernel.
    const json_t *built; // Its entry in a .tbclib that has its machine code, or NULL.
    tbc_arena arena;
    pthread_mutex_t lock; // For the rest.
    tbc_bundle reply;
    tbc_input input;     // What the compiler reads as the function; one from a .tbclib has none until it needs it.
    tbc_bundle compiled; // Code that tbc_function_compile has handed out, by target.
};

// One variant of a pipeline, loaded on its device.
typedef struct tbc_code {
    tbc_variant variant;
    void *state; // NULL when the variant could not be built.
    struct tbc_code *next;
} tbc_code;

struct tbc_compute_pipeline {
    tbc_object object;
    tbc_device *device;
    tbc_function *function;
    uint32_t max_threads;
    uint32_t word_count;
    // The one variant that a kernel of the library's own is built for, or zeros. Such kernels always end, so it also
    // serves under a time-out.
    tbc_variant built_ahead;
    atomic_bool generic;  // No more variants are specialised.
    pthread_mutex_t lock; // Held while a variant is built.
    _Atomic(tbc_code *) codes;
};

#endif
