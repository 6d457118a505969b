// What each kernel is given, how it is launched, and what it must give back.
#ifndef BENCH_KERNELS_PROBLEM_H
#define BENCH_KERNELS_PROBLEM_H

#include "harness/bench.h"

typedef struct kernel_parameters {
    uint32_t n;
    float scale;
} kernel_parameters;

// What plain C and ISPC work on.
typedef struct kernel_job {
    const void *inputs[2];
    void *out;
    kernel_parameters parameters;
} kernel_job;

// RANDOM_INDICES are below n. An output that is POISON must be overwritten in full.
typedef enum kernel_fill { POISON, ZEROS, RANDOM_FLOATS, RANDOM_BITS, RANDOM_INDICES } kernel_fill;

typedef struct kernel_array {
    size_t length; // In bytes; 0 for an input that the kernel lacks.
    kernel_fill fill;
} kernel_array;

typedef enum kernel_values { EXACT_WORDS, CLOSE_FLOATS, CLOSE_BYTES } kernel_values;

typedef struct kernel_problem {
    kernel_parameters parameters;
    kernel_array inputs[2], out;
    tbc_size threads, group_size;
    bool any_group_size; // The kernel does not depend on it.
    bool textures;       // Metal sees the arrays as RGBA8 textures.
    bench_work *plain_c; // On a kernel_job.
    uint32_t parts;      // That plain C and ISPC cut the work into.
    kernel_values values;
    float tolerance;      // For floats, as a share of the largest.
    double share_allowed; // Of values that may differ, where rounding is amplified without bound.
} kernel_problem;

typedef struct kernel_kind {
    const char *name;
    kernel_problem (*problem)(uint32_t n);
    uint32_t cpu_n, gpu_n; // On a CPU, the data fit a core's own cache.
    uint32_t scaling_n;    // For compute-bound kernels: enough work for 16 cores.
    bool has_ispc;
} kernel_kind;

enum { KERNEL_KIND_COUNT = 12 };
extern const kernel_kind kernel_kinds[KERNEL_KIND_COUNT];

// A problem in the device's memory, which every entrant shares.
typedef struct kernel_instance {
    bench_rig *rig;
    const kernel_kind *kind;
    kernel_problem problem;
    tbc_buffer *buffers[3]; // The inputs that there are, then the output.
    size_t buffer_count;
    kernel_job job; // On those buffers.
    void *initial, *expected;
} kernel_instance;

kernel_instance kernel_instance_make(bench_rig *rig, const kernel_kind *kind, uint32_t n);
void kernel_instance_free(kernel_instance *instance);
void kernel_instance_reset(void *instance);
bool kernel_instance_check(void *instance);

#endif
