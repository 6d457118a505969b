// The other ways to run a kernel. Each function enters a peer's variants, if it is there. They share the instance,
// and one race at a time may use them.
#ifndef BENCH_KERNELS_PEERS_H
#define BENCH_KERNELS_PEERS_H

#include "kernels/problem.h"

void kernel_enter_pocl(bench_race *race, kernel_instance *instance);
void kernel_leave_pocl(void); // After the race.

void kernel_enter_ispc(bench_race *race, kernel_instance *instance);
void kernel_enter_cuda(bench_race *race, kernel_instance *instance);
void kernel_enter_plain_c(bench_race *race, kernel_instance *instance);

#endif
