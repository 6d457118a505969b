// The group `compile`: a small kernel from source to result on the CPU, timed as a whole process.
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "compile/small.h"
#include "harness/programs.h"

typedef struct side {
    bench_path cache;
    const char *cache_variable;
    const char *const *arguments;
    bool cold;
    // Over the runs that found the cache as the race wants it.
    size_t runs, peak_bytes;
    bool started_programs;
} side;

static double run(void *state, size_t repeats)
{
    side *s = state;
    const bench_path setting = bench_path_format("%s=%s", s->cache_variable, s->cache.text);
    double seconds = 0;
    for (size_t i = 0; i < repeats; i++) {
        if (s->cold)
            bench_remove_tree(s->cache.text);
        bench_process process = {.arguments = s->arguments, .settings = (const char *[]){setting.text, NULL}};
        if (!bench_spawn(&process))
            return -1;
        seconds += process.seconds;
        if (s->cold || s->runs++) {
            s->peak_bytes = TBC_MAX(s->peak_bytes, process.peak_bytes);
            s->started_programs |= process.started_programs;
        }
    }
    return seconds;
}

static void remove_result(void *path)
{
    remove(path);
}

static bool check_result(void *path)
{
    float want[SMALL_COUNT];
    for (int i = 0; i < SMALL_COUNT; i++)
        want[i] = (float)((SMALL_SCALE + 1) * i);
    tbc_text got = {0};
    const bool right = tbc_file_read(path, sizeof want, &got, NULL) && got.size == sizeof want &&
                       !memcmp(got.data, (const char *)want, sizeof want);
    tbc_text_free(&got);
    return right;
}

static json_t *race_commands(bench_rig *rig, const char *name, bool cold)
{
    if (!bench_wants(rig, name))
        return NULL;
    const bench_path folder = bench_make_scratch(), tool = bench_program_path("tombac");
    const bench_path helper = bench_program_path("tombac-bench-pocl");
    const bench_path metal = bench_source_path("compile/small.metal"), opencl = bench_source_path("compile/small.cl");
    bench_path result = bench_path_format("%s/y.bin", folder.text);
    const bench_path save = bench_path_format("y=%s", result.text), count = bench_path_format("%d", SMALL_COUNT);
    const bench_path x = bench_path_format("x=iota:%d", SMALL_COUNT), y = bench_path_format("y=iota:%d", SMALL_COUNT);
    const bench_path a = bench_path_format("a=%d", SMALL_SCALE);

    side tombac = {bench_path_format("%s/tombac", folder.text), "TOMBAC_CACHE", .cold = cold,
                   .arguments = (const char *[]){tool.text, "run", metal.text, x.text, y.text, a.text, "--threads",
                                                 count.text, "--device", "cpu", "--save", save.text, NULL}};
    side pocl = {bench_path_format("%s/pocl", folder.text), "POCL_CACHE_DIR", .cold = cold,
                 .arguments = (const char *[]){helper.text, opencl.text, result.text, NULL}};
    bench_race race = {name, remove_result, check_result, .user = result.text};
    bench_enter(&race, NULL, run, &tombac, "%s", "");
    if (bench_spawn(&(bench_process){.arguments = (const char *[]){helper.text, NULL}}))
        bench_enter(&race, "pocl", run, &pocl, "%s", "");
    else
        bench_note("PoCL is not installed, so that peer is skipped");

    json_t *outcome = bench_race_run(rig, &race);
    json_object_set_new(outcome, "peak_bytes", json_integer((json_int_t)tombac.peak_bytes));
    json_object_set_new(outcome, "compiler_started", json_boolean(tombac.started_programs));
    bench_remove_tree(folder.text);
    return outcome;
}

// A child's peak memory counts its parent's, so the parent must be a process that has done nothing else.
static json_t *race_from_new_process(bench_rig *rig, const char *name, bool cold)
{
    if (rig->cores || !bench_wants(rig, name))
        return race_commands(rig, name, cold);
    return bench_report(rig, name, bench_delegate(rig, name, bench_usable_cores(), NULL));
}

static void run_compile(bench_rig *rig)
{
    const json_t *cold = race_from_new_process(rig, "compile/cold", true);
    const json_t *warm = race_from_new_process(rig, "compile/warm", false);
    if (!cold || !warm)
        return;
    const double share =
        json_number_value(json_object_get(warm, "seconds")) / json_number_value(json_object_get(cold, "seconds"));
    bench_conclude(rig, "warm takes %.3f of the cold time and %.1f MB, and starts %s compiler", share,
                   json_number_value(json_object_get(warm, "peak_bytes")) / 1e6,
                   json_is_true(json_object_get(warm, "compiler_started")) ? "the" : "no");
}
BENCH_GROUP("compile", run_compile)
