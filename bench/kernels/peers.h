// The other ways to run a kernel. Each function enters a peer's variants, if it is there. They share the instance,
// and one race at a time may use them.
#ifndef BENCH_KERNELS_PEERS_H
#define BENCH_KERNELS_PEERS_H

#include "harness/opencl.h"
#include "kernels/problem.h"

// Wraps the instance's buffers, and gives them to each of a kernel's forms that is not NULL.
void kernel_bind_opencl(const bench_opencl *platform, const kernel_instance *instance, const cl_kernel *forms,
                        size_t count, cl_mem *buffers);

void kernel_enter_pocl(bench_race *race, kernel_instance *instance);
void kernel_leave_pocl(void); // After the race.

void kernel_enter_ispc(bench_race *race, kernel_instance *instance);
void kernel_enter_cuda(bench_race *race, kernel_instance *instance);
void kernel_enter_oclgrind(bench_race *race, kernel_instance *instance); // Once in a process.
void kernel_enter_plain_c(bench_race *race, kernel_instance *instance);

#endif
