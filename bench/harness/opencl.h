// PoCL's CPU device. OpenCL is loaded on demand, so the benchmarks start where it is absent.
#ifndef BENCH_OPENCL_H
#define BENCH_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>

#define BENCH_OPENCL_FUNCTIONS(X)                                                                                      \
    X(GetPlatformIDs)                                                                                                  \
    X(GetPlatformInfo)                                                                                                 \
    X(GetDeviceIDs)                                                                                                    \
    X(CreateContext)                                                                                                   \
    X(CreateCommandQueue)                                                                                              \
    X(CreateProgramWithSource)                                                                                         \
    X(BuildProgram)                                                                                                    \
    X(GetProgramBuildInfo)                                                                                             \
    X(ReleaseProgram)                                                                                                  \
    X(CreateKernel)                                                                                                    \
    X(SetKernelArg)                                                                                                    \
    X(ReleaseKernel)                                                                                                   \
    X(CreateBuffer)                                                                                                    \
    X(CreateImage)                                                                                                     \
    X(ReleaseMemObject) X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(Finish) X(GetEventProfilingInfo) X(ReleaseEvent)

typedef struct bench_opencl {
#define X(name) __typeof__(&cl##name) name; // NOLINT(bugprone-macro-parentheses)
    BENCH_OPENCL_FUNCTIONS(X)
#undef X
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} bench_opencl;

// Whether PoCL is there. It reads its environment variables on the first call. It lasts as long as the process.
bool bench_opencl_open(bench_opencl *cl, cl_command_queue_properties properties);
bool bench_oclgrind_open(bench_opencl *cl); // The same, for Oclgrind.

// With fast maths. On failure, prints the log and returns NULL.
cl_program bench_opencl_build(const bench_opencl *cl, const char *path, const char *options);

#endif
