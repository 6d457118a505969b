// One kernel, in this process, against its peers.
#ifndef BENCH_KERNELS_CONTEST_H
#define BENCH_KERNELS_CONTEST_H

#include "kernels/problem.h"

typedef enum kernel_field {
    AGAINST_COMPILERS, // PoCL and ISPC, or nvcc.
    AGAINST_MEMCPY,    // Of as many bytes as saxpy moves, on one core.
    AGAINST_PLAIN_C,
    AGAINST_OCLGRIND,
    AGAINST_NOBODY,
} kernel_field;

void kernel_contest(bench_rig *rig, const char *name, const kernel_kind *kind, uint32_t n, kernel_field field);

#endif
