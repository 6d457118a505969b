// The group `check`: the twelve kernels on a checked device, beside Oclgrind, and how time and memory grow with the
// grid. Each case has a process and one core of its own.
#include <string.h>
#include <sys/resource.h>

#include "harness/programs.h"
#include "kernels/contest.h"

enum { FEW_THREADS = 1 << 20, MANY_THREADS = 10 * FEW_THREADS };

// Small enough for Oclgrind to take about a second.
static uint32_t size_for(const kernel_kind *kind)
{
    static const struct {
        const char *name;
        uint32_t n;
    } sizes[] = {{"mandelbrot", 96}, {"nbody", 512},  {"matmul", 64}, {"reduction", 1 << 15},
                 {"scan", 1 << 14},  {"softmax", 16}, {"filter", 128}};
    for (size_t i = 0; i < TBC_COUNT(sizes); i++)
        if (!strcmp(sizes[i].name, kind->name))
            return sizes[i].n;
    return kind->cpu_n;
}

static void contest_checked(bench_rig *rig, const char *name, const kernel_kind *kind, uint32_t n, kernel_field field)
{
    const bench_rig plain = *rig;
    tbc_error *error = NULL;
    rig->device = tbc_device_open_checked(&(tbc_check_desc){.print = true, .fail = true, .strict = true}, &error);
    rig->queue = rig->device ? tbc_queue_create(rig->device, NULL, &error) : NULL;
    if (!rig->queue)
        bench_die("%s", tbc_error_message(error));
    kernel_contest(rig, name, kind, n, field);
    tbc_queue_release(rig->queue);
    tbc_device_release(rig->device);
    rig->device = plain.device;
    rig->queue = plain.queue;
}

static json_t *measure(bench_rig *rig, const char *name, const kernel_kind *kind, uint32_t n, kernel_field field)
{
    if (!bench_wants(rig, name))
        return NULL;
    if (!rig->cores)
        return bench_report(rig, name, bench_delegate(rig, name, 1, NULL));
    contest_checked(rig, name, kind, n, field);
    return json_array_get(rig->results, json_array_size(rig->results) - 1);
}

static double peak_bytes(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024;
}

// The most that the process holds while it checks saxpy, beyond the most that it holds while it only runs it.
static json_t *measure_many(bench_rig *rig)
{
    const char *name = "check/growth-many";
    if (!rig->cores || !bench_wants(rig, name))
        return measure(rig, name, kernel_kinds, MANY_THREADS, AGAINST_NOBODY);
    bench_rig unreported = *rig;
    unreported.json = true;
    unreported.results = json_array();
    kernel_contest(&unreported, name, kernel_kinds, MANY_THREADS, AGAINST_NOBODY);
    json_decref(unreported.results);
    const double before = peak_bytes(), touched = 2.0 * sizeof(float) * MANY_THREADS;
    json_t *result = measure(rig, name, kernel_kinds, MANY_THREADS, AGAINST_NOBODY);
    json_object_set_new(result, "shadow_ratio", json_real((peak_bytes() - before) / touched));
    return result;
}

static double number_in(const json_t *result, const char *key)
{
    return json_real_value(json_object_get(result, key));
}

static void run_check(bench_rig *rig)
{
    if (rig->info->is_gpu)
        return;
    const size_t first = json_array_size(rig->results);
    for (const kernel_kind *kind = kernel_kinds; kind < kernel_kinds + KERNEL_KIND_COUNT; kind++)
        measure(rig, bench_path_format("check/%s", kind->name).text, kind, size_for(kind), AGAINST_OCLGRIND);
    bench_summarise(rig, "checked kernels", "oclgrind", first, json_array_size(rig->results) - first);
    const json_t *few = measure(rig, "check/growth-few", kernel_kinds, FEW_THREADS, AGAINST_NOBODY),
                 *many = measure_many(rig);
    if (few && many)
        bench_conclude(rig,
                       "ten times the threads take %.1f times as long, and the checker %.1f times the bytes touched",
                       number_in(many, "seconds") / number_in(few, "seconds"), number_in(many, "shadow_ratio"));
}
BENCH_GROUP("check", run_check)
