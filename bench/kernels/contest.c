#include "kernels/contest.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/peers.h"

typedef struct subject {
    kernel_instance instance;
    tbc_compute_pipeline *pipeline;
    tbc_texture *textures[2];
} subject;

static void encode(tbc_command_buffer *commands, void *state, size_t repeats)
{
    const subject *s = state;
    const kernel_problem *problem = &s->instance.problem;
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, s->pipeline);
    uint32_t slot = 0;
    for (; slot < s->instance.buffer_count; slot++) {
        if (problem->textures)
            tbc_compute_encoder_set_texture(encoder, s->textures[slot], slot);
        else
            tbc_compute_encoder_set_buffer(encoder, s->instance.buffers[slot], 0, slot);
    }
    tbc_compute_encoder_set_bytes(encoder, &problem->parameters, sizeof problem->parameters, slot);
    for (size_t i = 0; i < repeats; i++)
        tbc_compute_encoder_dispatch_threads(encoder, problem->threads, problem->group_size);
    tbc_compute_encoder_end(encoder);
}

static double run_tombac(void *state, size_t repeats)
{
    const subject *s = state;
    return bench_time_commands(s->instance.rig, encode, state, repeats);
}

// saxpy reads two arrays and writes one, as do one and a half copies. The second copy leaves the right answer.
static double run_memcpy(void *state, size_t repeats)
{
    const kernel_instance *instance = state;
    const size_t length = instance->problem.out.length;
    const double start = tbc_now();
    for (size_t i = 0; i < repeats; i++) {
        memcpy(instance->job.out, instance->job.inputs[0], length);
        __asm__ volatile("" ::: "memory");
        memcpy(instance->job.out, instance->expected, length);
    }
    return (tbc_now() - start) * 1.5 / 2;
}

static void enter_peers(bench_race *race, kernel_instance *instance, kernel_field field)
{
    if (field == AGAINST_NOBODY)
        return;
    if (field == AGAINST_OCLGRIND) {
        kernel_enter_oclgrind(race, instance);
    } else if (field == AGAINST_MEMCPY) {
        bench_enter(race, "memcpy", run_memcpy, instance, "%s", "");
    } else if (field == AGAINST_PLAIN_C) {
        kernel_enter_plain_c(race, instance);
    } else if (instance->rig->info->is_gpu) {
        kernel_enter_cuda(race, instance);
    } else {
        kernel_enter_pocl(race, instance);
        kernel_enter_ispc(race, instance);
    }
}

void kernel_contest(bench_rig *rig, const char *name, const kernel_kind *kind, uint32_t n, kernel_field field)
{
    tbc_library *library = bench_library("kernels/kernels.metal");
    subject s = {kernel_instance_make(rig, kind, n), .pipeline = bench_pipeline(rig, library, kind->name)};
    for (size_t i = 0; i < TBC_COUNT(s.textures) && s.instance.problem.textures; i++)
        s.textures[i] = bench_texture_over(s.instance.buffers[i], s.instance.problem.parameters.n);

    bench_race race = {name, kernel_instance_reset, kernel_instance_check, .user = &s.instance};
    const tbc_size group_size = s.instance.problem.group_size;
    bench_enter(&race, NULL, run_tombac, &s, "%zux%zu", group_size.width, group_size.height);
    enter_peers(&race, &s.instance, field);
    bench_race_run(rig, &race);

    kernel_leave_pocl();
    for (size_t i = 0; i < TBC_COUNT(s.textures); i++)
        tbc_texture_release(s.textures[i]);
    tbc_compute_pipeline_release(s.pipeline);
    kernel_instance_free(&s.instance);
    tbc_library_release(library);
}
