// The group `check`: the twelve kernels on a checked device, beside Oclgrind, how time grows with the
// grid, and the shadow memory of wide and narrow data. Each case has a process and one core of its own.
#include <string.h>
#include <sys/resource.h>

#include "harness/programs.h"
#include "kernels/contest.h"

enum { FEW_THREADS = 1 << 20, MANY_THREADS = 10 * FEW_THREADS, SHADOWED_ITEMS = 1 << 23 };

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

static bench_rig checked_rig(const bench_rig *plain)
{
    bench_rig rig = *plain;
    tbc_error *error = NULL;
    rig.device = tbc_device_open_checked(&(tbc_check_desc){.print = true, .fail = true, .strict = true}, &error);
    rig.queue = rig.device ? tbc_queue_create(rig.device, NULL, &error) : NULL;
    if (!rig.queue)
        bench_die("%s", tbc_error_message(error));
    return rig;
}

// Returns the last result.
static json_t *close_checked(bench_rig *plain, const bench_rig *checked)
{
    plain->failed |= checked->failed;
    tbc_queue_release(checked->queue);
    tbc_device_release(checked->device);
    return json_array_get(plain->results, json_array_size(plain->results) - 1);
}

static json_t *measure(bench_rig *rig, const char *name, const kernel_kind *kind, uint32_t n, kernel_field field)
{
    if (!bench_wants(rig, name))
        return NULL;
    if (!rig->cores)
        return bench_report(rig, name, bench_delegate(rig, name, 1, NULL));
    bench_rig checked = checked_rig(rig);
    kernel_contest(&checked, name, kind, n, field);
    return close_checked(rig, &checked);
}

static double peak_bytes(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024;
}

typedef struct shadow_case {
    const char *label, *kernel;
    size_t item_size;
} shadow_case;

typedef struct shadowed {
    tbc_compute_pipeline *pipeline;
    tbc_buffer *items;
    size_t count;
} shadowed;

static void encode_shadowed(tbc_command_buffer *commands, void *state, size_t repeats)
{
    const shadowed *work = state;
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, work->pipeline);
    tbc_compute_encoder_set_buffer(encoder, work->items, 0, 0);
    for (size_t i = 0; i < repeats; i++)
        tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){work->count, 1, 1}, (tbc_size){256, 1, 1});
    tbc_compute_encoder_end(encoder);
}

// How much more the process holds at its peak than after a small dispatch, over the bytes that the kernel touches.
static json_t *measure_shadow(bench_rig *rig, const shadow_case *which)
{
    const bench_path name = bench_path_format("check/shadow-%s", which->label);
    if (!bench_wants(rig, name.text))
        return NULL;
    if (!rig->cores)
        return bench_report(rig, name.text, bench_delegate(rig, name.text, 1, NULL));
    bench_rig checked = checked_rig(rig);
    const size_t length = SHADOWED_ITEMS * which->item_size;
    tbc_library *library = bench_library("check/shadow.metal");
    shadowed work = {bench_pipeline(&checked, library, which->kernel), bench_buffer(&checked, length, NULL), 256};
    bench_clear(&checked, work.items);
    bench_time_commands(&checked, encode_shadowed, &work, 1);
    const double before = peak_bytes();
    work.count = SHADOWED_ITEMS;
    const double seconds = bench_time_commands(&checked, encode_shadowed, &work, 1);
    bench_report(&checked, name.text,
                 json_pack("{ss ss sf s{} sf}", "name", name.text, "device", rig->info->id, "seconds", seconds, "peers",
                           "shadow_ratio", (peak_bytes() - before) / (double)length));
    tbc_buffer_release(work.items);
    tbc_compute_pipeline_release(work.pipeline);
    tbc_library_release(library);
    return close_checked(rig, &checked);
}

static double number_in(const json_t *result, const char *key)
{
    return json_real_value(json_object_get(result, key));
}

static void measure_shadows(bench_rig *rig)
{
    static const shadow_case cases[] = {{"floats", "add_one<float, 1>", 4},
                                        {"halves", "add_one<half, 1>", 2},
                                        {"bytes", "add_one<uchar, 1>", 1},
                                        {"scattered-bytes", "add_one<uchar, 2654435761>", 1}};
    for (const shadow_case *each = cases; each < cases + TBC_COUNT(cases); each++) {
        const json_t *result = measure_shadow(rig, each);
        if (result && !rig->cores)
            bench_conclude(rig, "shadow memory is %.1f times the bytes touched", number_in(result, "shadow_ratio"));
    }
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
                 *many = measure(rig, "check/growth-many", kernel_kinds, MANY_THREADS, AGAINST_NOBODY);
    if (few && many)
        bench_conclude(rig, "ten times the threads take %.1f times as long",
                       number_in(many, "seconds") / number_in(few, "seconds"));
    measure_shadows(rig);
}
BENCH_GROUP("check", run_check)
