#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "harness/opencl.h"
#include "harness/programs.h"
#include "launch/launch.h"

static bench_opencl cl;
static cl_kernel cl_empty;

static struct {
    void *stream, *empty;
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,
                  void **);
    int (*copy)(uint64_t, uint64_t, size_t, void *);
    int (*fill)(uint64_t, unsigned char, size_t, void *);
    int (*wait)(void *);
} cuda;

static double run_pocl(void *state, size_t repeats)
{
    const launch_work *work = state;
    const size_t one = 1;
    const double start = tbc_now();
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < repeats && !status; i++) {
        for (size_t k = 0; k < work->launches && !status; k++)
            status = cl.EnqueueNDRangeKernel(cl.queue, cl_empty, 1, NULL, &one, &one, 0, NULL, NULL);
        status = status ? status : cl.Finish(cl.queue);
    }
    return status ? -1 : tbc_now() - start;
}

static bool open_pocl(void)
{
    if (!cl_empty && bench_opencl_open(&cl, 0)) {
        cl_program program = bench_opencl_build(&cl, bench_source_path("launch/empty.cl").text, "");
        cl_empty = program ? cl.CreateKernel(program, "empty", NULL) : NULL;
    }
    if (!cl_empty)
        bench_note("PoCL is not installed, so that peer is skipped");
    return cl_empty != NULL;
}

static double run_libc(void *state, size_t repeats)
{
    const launch_work *work = state;
    void *to, *from;
    memcpy((void *)&to, &work->to, sizeof to);
    memcpy((void *)&from, &work->from, sizeof from);
    const double start = tbc_now();
    for (size_t i = 0; i < repeats; i++) {
        if (from)
            memcpy(to, from, work->bytes);
        else
            memset(to, LAUNCH_FILL, work->bytes);
        __asm__ volatile("" ::: "memory");
    }
    return tbc_now() - start;
}

static double run_driver(void *state, size_t repeats)
{
    const launch_work *work = state;
    const double start = tbc_now();
    int status = 0;
    for (size_t i = 0; i < repeats && !status; i++) {
        for (size_t k = 0; k < work->launches && !status; k++)
            status = cuda.launch(cuda.empty, 1, 1, 1, 1, 1, 1, 0, cuda.stream, NULL, NULL);
        if (work->launches)
            status = status ? status : cuda.wait(cuda.stream);
        else if (work->from)
            status = cuda.copy(work->to, work->from, work->bytes, cuda.stream);
        else
            status = cuda.fill(work->to, LAUNCH_FILL, work->bytes, cuda.stream);
    }
    status = status || work->launches ? status : cuda.wait(cuda.stream);
    return status ? -1 : tbc_now() - start;
}

#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))bench_symbol(driver, name))

// Tombac has loaded the driver and made the primary context already.
static bool open_driver(const bench_rig *rig)
{
    static const char ptx[] = ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n";
    if (cuda.empty)
        return true;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *module;
    cuda.launch = (__typeof__(cuda.launch))bench_symbol(driver, "cuLaunchKernel");
    cuda.copy = (__typeof__(cuda.copy))bench_symbol(driver, "cuMemcpyAsync");
    cuda.fill = (__typeof__(cuda.fill))bench_symbol(driver, "cuMemsetD8Async");
    cuda.wait = (__typeof__(cuda.wait))bench_symbol(driver, "cuStreamSynchronize");
    const int ordinal = (int)strtol(strchr(rig->info->id, ':') + 1, NULL, 10), non_blocking = 1;
    if (!driver || DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, ordinal) ||
        DRIVER("cuCtxPushCurrent_v2", void *)(context) ||
        DRIVER("cuStreamCreate", void **, unsigned)(&cuda.stream, non_blocking) ||
        DRIVER("cuModuleLoadData", void **, const void *)(&module, ptx) ||
        DRIVER("cuModuleGetFunction", void **, void *, const char *)(&cuda.empty, module, "empty"))
        bench_note("the CUDA driver refused the empty kernel, so that peer is skipped");
    return cuda.empty != NULL;
}

void launch_enter_peer(const bench_rig *rig, bench_race *race, launch_work *work)
{
    if (rig->info->is_gpu) {
        if (open_driver(rig))
            bench_enter(race, "driver", run_driver, work, "%s", "");
    } else if (!work->launches) {
        bench_enter(race, work->from ? "memcpy" : "memset", run_libc, work, "%s", "");
    } else if (open_pocl()) {
        bench_enter(race, "pocl", run_pocl, work, "%s", "");
    }
}
