// PoCL is timed by its own profiling events, which leave out what its queue costs between kernels.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/opencl.h"
#include "harness/programs.h"
#include "kernels/peers.h"

typedef struct variant {
    cl_kernel kernel;
    size_t threads[2], group_size[2];
} variant;

static const char *const suffixes[] = {"", "_tuned", "_serial"};

static bench_opencl cl;
static cl_kernel kernels[TBC_COUNT(suffixes)];
static cl_mem memories[3];
static variant variants[BENCH_MAX_ENTRANTS];

// Left alone, PoCL ignores affinity and picks its own instructions.
static void match_tombac(const tbc_device_info *info)
{
    const struct {
        const char *target, *cpu, *library;
    } choices[] = {{"avx2", "haswell", "avx2"}, {"x86-64", "x86-64", "sse2"}};
    const char *asked = getenv("TOMBAC_BENCH_POCL");
    const char *target = asked ? asked : getenv("TOMBAC_CPU") ? info->target : "native";
    for (size_t i = 0; i < TBC_COUNT(choices); i++) {
        if (!strcmp(target, choices[i].target)) {
            setenv("POCL_LLVM_CPU_NAME", choices[i].cpu, 0);
            setenv("POCL_KERNELLIB_NAME", choices[i].library, 0);
        }
    }
    setenv("POCL_MAX_PTHREAD_COUNT", bench_path_format("%u", info->cores).text, 1);
    setenv("POCL_CACHE_DIR", bench_cache_path(bench_path_format("pocl-%s", target).text).text, 0);
}

static cl_program program_for(const bench_rig *rig)
{
    static bool tried;
    static cl_program program;
    if (!tried) {
        tried = true;
        match_tombac(rig->info);
        if (bench_opencl_open(&cl, CL_QUEUE_PROFILING_ENABLE))
            program = bench_opencl_build(&cl, bench_source_path("kernels/kernels.cl").text, "");
        else
            bench_note("PoCL is not installed, so that peer is skipped");
    }
    return program;
}

static double run(void *state, size_t repeats)
{
    const variant *v = state;
    cl_event *events = bench_allocate(repeats * sizeof *events);
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; i < repeats && !error; i++)
        error = cl.EnqueueNDRangeKernel(cl.queue, v->kernel, 2, NULL, v->threads, v->group_size, 0, NULL, &events[i]);
    cl.Finish(cl.queue);
    double seconds = 0;
    for (size_t i = 0; i < repeats && events[i]; i++) {
        cl_ulong start = 0, end = 0;
        cl.GetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        cl.GetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        cl.ReleaseEvent(events[i]);
        seconds += (double)(end - start) * 1e-9;
    }
    free(events);
    if (error)
        bench_note("PoCL refused a launch with error %d", error);
    return error ? -1 : seconds;
}

static void enter(bench_race *race, const kernel_problem *problem, size_t form, size_t width, size_t height)
{
    variant *v = &variants[race->count];
    *v = (variant){kernels[form], {problem->threads.width, problem->threads.height}, {width, height}};
    bench_enter(race, "pocl", run, v, "%zux%zu%s%s", width, height, form ? ", " : "", suffixes[form] + (form > 0));
}

static void enter_group_sizes(bench_race *race, const kernel_problem *problem, size_t form)
{
    enum { LARGEST_GROUP = 4096 };
    enter(race, problem, form, problem->group_size.width, problem->group_size.height);
    if (!form)
        bench_enter(race, "pocl-plain", run, &variants[race->count - 1], "%s", "");
    if (!problem->any_group_size)
        return;
    const size_t width = TBC_MIN(problem->threads.width, LARGEST_GROUP);
    enter(race, problem, form, 64, 1);
    enter(race, problem, form, width, TBC_MIN(problem->threads.height, LARGEST_GROUP / width));
}

void kernel_bind_opencl(const bench_opencl *platform, const kernel_instance *instance, const cl_kernel *forms,
                        size_t count, cl_mem *buffers)
{
    for (size_t i = 0; i < instance->buffer_count; i++) {
        void *host = (void *)(uintptr_t)tbc_buffer_gpu_address(instance->buffers[i]);
        buffers[i] = platform->CreateBuffer(platform->context, CL_MEM_USE_HOST_PTR,
                                            tbc_buffer_length(instance->buffers[i]), host, NULL);
    }
    for (size_t form = 0; form < count; form++) {
        if (!forms[form])
            continue;
        cl_uint slot = 0;
        for (; slot < instance->buffer_count; slot++)
            platform->SetKernelArg(forms[form], slot, sizeof(cl_mem), &buffers[slot]);
        platform->SetKernelArg(forms[form], slot, sizeof(kernel_parameters), &instance->problem.parameters);
    }
}

void kernel_enter_pocl(bench_race *race, kernel_instance *instance)
{
    cl_program program = program_for(instance->rig);
    if (!program)
        return;
    for (size_t form = 0; form < TBC_COUNT(suffixes); form++) {
        kernels[form] =
            cl.CreateKernel(program, bench_path_format("%s%s", instance->kind->name, suffixes[form]).text, NULL);
        if (kernels[form])
            enter_group_sizes(race, &instance->problem, form);
    }
    kernel_bind_opencl(&cl, instance, kernels, TBC_COUNT(kernels), memories);
}

void kernel_leave_pocl(void)
{
    for (size_t i = 0; i < TBC_COUNT(kernels); i++)
        if (kernels[i])
            cl.ReleaseKernel(kernels[i]);
    for (size_t i = 0; i < TBC_COUNT(memories); i++)
        if (memories[i])
            cl.ReleaseMemObject(memories[i]);
    memset(kernels, 0, sizeof kernels);
    memset(memories, 0, sizeof memories);
}
