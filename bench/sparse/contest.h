// What the cases of the group `sparse` share.
#ifndef BENCH_SPARSE_CONTEST_H
#define BENCH_SPARSE_CONTEST_H

#include "harness/programs.h"
#include "tombac/parallel.h"

// A case's own state starts with this. Its peers get the addresses of `buffers`.
typedef struct sparse_contest {
    bench_rig *rig;
    void (*encode)(tbc_command_buffer *commands, struct sparse_contest *contest); // Tombac's side, once.
    const char *cub_function;                                                     // In peers.cu.
    tbc_buffer *buffers[4];
    uint32_t count;
    bench_race race;
} sparse_contest;

// Enters Tombac and, on a GPU, CUB; runs the race, whose `user` is the contest; and releases the buffers.
void sparse_contest_run(sparse_contest *contest);

bool sparse_holds(const tbc_buffer *buffer, size_t offset, const void *wanted, size_t length);
void *sparse_memory(const sparse_contest *contest, size_t index); // On the CPU.

void sparse_arrays(bench_rig *rig);
void sparse_regions(bench_rig *rig);
void sparse_bins(bench_rig *rig);

#endif
