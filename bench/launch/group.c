// Dispatches and blits, beside the cheapest way to do the same without Tombac.
#include <stdlib.h>
#include <string.h>

#include "harness/programs.h"
#include "launch/launch.h"

enum { GROUP_THREADS = 256, GROUP_BYTES = GROUP_THREADS * 4 * sizeof(float) };

static const char python[] = "/usr/bin/python3";

typedef struct subject {
    const bench_rig *rig;
    launch_work work;
    tbc_compute_pipeline *pipeline;
    tbc_buffer *to, *from;
    tbc_buffer *counts; // For an indirect dispatch.
    uint32_t groups;
} subject;

static tbc_compute_pipeline *pipeline_of(const bench_rig *rig, const char *kernel)
{
    tbc_library *library = bench_library("launch/kernels.metal");
    tbc_compute_pipeline *pipeline = bench_pipeline(rig, library, kernel);
    tbc_library_release(library);
    return pipeline;
}

static void encode_dispatches(tbc_command_buffer *commands, void *state, size_t count)
{
    const subject *s = state;
    const tbc_size group_size = {s->to ? GROUP_THREADS : 1, 1, 1};
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, s->pipeline);
    tbc_compute_encoder_set_buffer(encoder, s->to, 0, 0);
    for (size_t i = 0; i < count; i++) {
        if (s->counts)
            tbc_compute_encoder_dispatch_indirect(encoder, s->counts, 0, group_size);
        else
            tbc_compute_encoder_dispatch_threadgroups(encoder, (tbc_size){s->groups, 1, 1}, group_size);
    }
    tbc_compute_encoder_end(encoder);
}

// Each repeat is a command buffer of its own, with its release.
static double run_with_waits(void *state, size_t repeats)
{
    subject *s = state;
    const double start = tbc_now();
    for (size_t i = 0; i < repeats; i++)
        if (bench_time_commands(s->rig, encode_dispatches, s, s->work.launches) < 0)
            return -1;
    return tbc_now() - start;
}

static void race_empty(bench_rig *rig, const char *name, size_t launches)
{
    if (!bench_wants(rig, name))
        return;
    subject s = {rig, {.launches = launches}, pipeline_of(rig, "empty"), .groups = 1};
    bench_race race = {.name = name};
    bench_enter(&race, NULL, run_with_waits, &s, "%s", "");
    launch_enter_peer(rig, &race, &s.work);
    bench_race_run(rig, &race);
    tbc_compute_pipeline_release(s.pipeline);
}

static double run_python(void *state, size_t repeats)
{
    const bench_path script = bench_source_path("launch/python_call.py"), calls = bench_path_format("%zu", repeats);
    const bench_path setting = bench_path_format("PYTHONPATH=%s", bench_program_path("python").text);
    const char *device = ((const subject *)state)->rig->info->id;
    tbc_text printed = {0};
    const bool ran =
        bench_spawn(&(bench_process){.arguments = (const char *[]){python, script.text, device, calls.text, NULL},
                                     .settings = (const char *[]){setting.text, NULL},
                                     .output = &printed});
    const double seconds = ran ? strtod(tbc_text_string(&printed), NULL) : -1;
    tbc_text_free(&printed);
    return seconds;
}

static void race_python(bench_rig *rig, const char *name)
{
    if (!bench_wants(rig, name))
        return;
    if (!bench_spawn(&(bench_process){.arguments = (const char *[]){python, "-c", "import numpy", NULL}})) {
        bench_note("%s is skipped: it needs NumPy for %s (python3-numpy)", name, python);
        return;
    }
    subject s = {rig, {.launches = 1}, pipeline_of(rig, "empty"), .groups = 1};
    bench_race race = {.name = name};
    bench_enter(&race, NULL, run_python, &s, "%s", "");
    bench_enter(&race, "c", run_with_waits, &s, "%s", "");
    bench_race_run(rig, &race);
    tbc_compute_pipeline_release(s.pipeline);
}

static void clear_result(void *state)
{
    const subject *s = state;
    void *zeros = bench_allocate(tbc_buffer_length(s->to));
    bench_write(s->to, zeros);
    free(zeros);
}

// Every word must be the same: a count of dispatches, or the byte that was filled or copied.
static bool check_result(void *state)
{
    const subject *s = state;
    const size_t length = tbc_buffer_length(s->to);
    char *bytes = bench_allocate(length);
    bench_read(s->to, bytes);
    const bool right =
        (s->pipeline ? *(float *)bytes == 1 : *bytes == LAUNCH_FILL) && !memcmp(bytes, bytes + 4, length - 4);
    free(bytes);
    return right;
}

static double run_dispatches(void *state, size_t repeats)
{
    return bench_time_commands(((subject *)state)->rig, encode_dispatches, state, repeats);
}

// An empty dispatch before each one leaves the device with no useful guess of its size, as on first use.
static double run_unforeseen(void *state, size_t repeats)
{
    subject *s = state;
    double seconds = 0;
    for (size_t i = 0; i < repeats; i++) {
        if (s->counts) {
            bench_write(s->counts, (uint32_t[]){0, 1, 1});
            run_dispatches(s, 1);
            bench_write(s->counts, (uint32_t[]){s->groups, 1, 1});
        }
        const double taken = run_dispatches(s, 1);
        if (taken < 0)
            return taken;
        seconds += taken;
    }
    return seconds;
}

static void race_indirect(bench_rig *rig, const char *name, uint32_t groups, bench_run *run)
{
    if (!bench_wants(rig, name))
        return;
    subject direct = {rig, .pipeline = pipeline_of(rig, "advance"), .groups = groups};
    direct.to = bench_buffer(rig, (size_t)groups * GROUP_BYTES, NULL);
    subject indirect = direct;
    indirect.counts = bench_buffer(rig, 3 * sizeof(uint32_t), (uint32_t[]){groups, 1, 1});
    bench_race race = {name, clear_result, check_result, .user = &direct};
    bench_enter(&race, NULL, run, &indirect, "%s", "");
    bench_enter(&race, "direct", run, &direct, "%s", "");
    bench_race_run(rig, &race);
    tbc_buffer_release(indirect.counts);
    tbc_buffer_release(direct.to);
    tbc_compute_pipeline_release(direct.pipeline);
}

static void encode_blits(tbc_command_buffer *commands, void *state, size_t repeats)
{
    const subject *s = state;
    tbc_blit_encoder *encoder = tbc_blit_encoder_begin(commands, NULL);
    for (size_t i = 0; i < repeats; i++) {
        if (s->from)
            tbc_blit_encoder_copy_buffer(encoder, s->from, 0, s->to, 0, s->work.bytes);
        else
            tbc_blit_encoder_fill_buffer(encoder, s->to, 0, s->work.bytes, LAUNCH_FILL);
    }
    tbc_blit_encoder_end(encoder);
}

static double run_blits(void *state, size_t repeats)
{
    return bench_time_commands(((subject *)state)->rig, encode_blits, state, repeats);
}

static void race_blit(bench_rig *rig, const char *name, size_t bytes, bool copy)
{
    if (!bench_wants(rig, name))
        return;
    void *contents = memset(bench_allocate(bytes), LAUNCH_FILL, bytes);
    subject s = {rig, .to = bench_buffer(rig, bytes, NULL), .from = copy ? bench_buffer(rig, bytes, contents) : NULL};
    free(contents);
    s.work = (launch_work){.to = tbc_buffer_gpu_address(s.to), .from = tbc_buffer_gpu_address(s.from), .bytes = bytes};
    bench_race race = {name, clear_result, check_result, .user = &s};
    bench_enter(&race, NULL, run_blits, &s, "%s", "");
    launch_enter_peer(rig, &race, &s.work);
    bench_race_run(rig, &race);
    tbc_buffer_release(s.to);
    tbc_buffer_release(s.from);
}

static void run_launch(bench_rig *rig)
{
    race_empty(rig, "launch/empty", 1);
    race_empty(rig, "launch/thousand", 1000);
    race_python(rig, "launch/python");
    race_indirect(rig, "launch/indirect-10k", 10000, run_dispatches);
    race_indirect(rig, "launch/indirect-100k", 100000, run_dispatches);
    race_indirect(rig, "launch/indirect-first-10k", 10000, run_unforeseen);
    race_indirect(rig, "launch/indirect-first-100k", 100000, run_unforeseen);
    race_blit(rig, "launch/copy-256k", 256 << 10, true);
    race_blit(rig, "launch/copy-8m", 8 << 20, true);
    race_blit(rig, "launch/copy-256m", 256 << 20, true);
    race_blit(rig, "launch/fill-256m", 256 << 20, false);
    launch_race_tuner(rig);
}
BENCH_GROUP("launch", run_launch)
