// Peers that are functions in this process: plain C, ISPC, and CUDA C.
#include <string.h>

#include "harness/programs.h"
#include "kernels/peers.h"

typedef struct threaded {
    const kernel_instance *instance;
    bench_work *work;
} threaded;

static double run_threaded(void *state, size_t repeats)
{
    const threaded *t = state;
    const kernel_instance *instance = t->instance;
    return bench_threads(instance->rig->info->cores, t->work, &instance->job, instance->problem.parts, repeats);
}

void kernel_enter_plain_c(bench_race *race, kernel_instance *instance)
{
    static threaded state;
    state = (threaded){instance, instance->problem.plain_c};
    bench_enter(race, "c", run_threaded, &state, "%s", "");
}

// Whether Tombac's target includes this set of instructions.
static bool is_within(const char *instructions, const char *target)
{
    return !strcmp(instructions, target) || (!strcmp(instructions, "avx2") && !strcmp(target, "avx512"));
}

void kernel_enter_ispc(bench_race *race, kernel_instance *instance)
{
    static struct {
        const char *instructions, *name;
        void *code;
        threaded state;
    } targets[] = {
        {"avx512", .name = "avx512skx-i32x8"},  {"avx512", .name = "avx512skx-i32x16"},
        {"avx512", .name = "avx512skx-i16x32"}, {"avx2", .name = "avx2-i32x8"},
        {"avx2", .name = "avx2-i32x16"},        {"x86-64", .name = "sse2-i32x4"},
        {"x86-64", .name = "sse2-i32x8"},
    };
    static bool absent;
    for (size_t i = 0; i < TBC_COUNT(targets) && instance->kind->has_ispc && !absent; i++) {
        if (!is_within(targets[i].instructions, instance->rig->info->target))
            continue;
        if (!targets[i].code)
            targets[i].code = bench_build_ispc("kernels/kernels.ispc", targets[i].name);
        absent = !bench_is_on_path("ispc");
        targets[i].state = (threaded){instance, (bench_work *)bench_symbol(targets[i].code, instance->kind->name)};
        if (targets[i].state.work)
            bench_enter(race, "ispc", run_threaded, &targets[i].state, "%s", targets[i].name);
    }
}

typedef const char *cuda_launcher(const char *name, bool unrolled, const uint32_t shape[4], void **arguments,
                                  size_t repeats);
static cuda_launcher *launch;

static double time_cuda(kernel_instance *instance, bool unrolled, size_t repeats)
{
    const tbc_size threads = instance->problem.threads, block = instance->problem.group_size;
    const uint32_t shape[4] = {threads.width / block.width, threads.height / block.height, block.width, block.height};
    uint64_t addresses[TBC_COUNT(instance->buffers)];
    void *arguments[TBC_COUNT(addresses) + 1];
    for (size_t i = 0; i < instance->buffer_count; i++) {
        addresses[i] = tbc_buffer_gpu_address(instance->buffers[i]);
        arguments[i] = &addresses[i];
    }
    arguments[instance->buffer_count] = &instance->problem.parameters;

    const double start = tbc_now();
    const char *error = launch(instance->kind->name, unrolled, shape, arguments, repeats);
    if (error)
        bench_note("CUDA C: %s", error);
    return error ? -1 : tbc_now() - start;
}

static double run_cuda(void *state, size_t repeats)
{
    return time_cuda(state, false, repeats);
}

static double run_cuda_unrolled(void *state, size_t repeats)
{
    return time_cuda(state, true, repeats);
}

void kernel_enter_cuda(bench_race *race, kernel_instance *instance)
{
    static bool tried;
    if (!tried)
        launch = (cuda_launcher *)bench_symbol(bench_build_cuda(instance->rig, "kernels/kernels.cu", NULL), "launch");
    tried = true;
    if (launch)
        bench_enter(race, "nvcc", run_cuda, instance, "%s", "");
    if (launch && !strcmp(instance->kind->name, "nbody"))
        bench_enter(race, "nvcc", run_cuda_unrolled, instance, "unrolled");
}
