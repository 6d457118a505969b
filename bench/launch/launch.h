// The group `launch`: what the runtime itself costs.
#ifndef BENCH_LAUNCH_H
#define BENCH_LAUNCH_H

#include "harness/bench.h"

// What a peer does for one repeat, before it waits.
typedef struct launch_work {
    size_t launches;          // Of an empty kernel; or else:
    uint64_t to, from, bytes; // A copy, or without `from` a fill with LAUNCH_FILL.
} launch_work;

enum { LAUNCH_FILL = 0x5A };

// Enters the device's own way of doing it: PoCL and the C library, or the CUDA driver.
void launch_enter_peer(const bench_rig *rig, bench_race *race, launch_work *work);

void launch_race_tuner(bench_rig *rig);

#endif
