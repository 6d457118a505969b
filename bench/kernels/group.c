// The group `kernels`. On the CPU, code is compared on one core, and scaling over cores is measured apart. Each of
// those cases has a process of its own, unless --cores asks for just this one.
#include <string.h>

#include "harness/programs.h"
#include "kernels/contest.h"

enum { OUT_OF_CACHE_FLOATS = 1 << 26, MOST_CORES = 16 };

static bool stays_here(const bench_rig *rig)
{
    return rig->cores || rig->info->is_gpu;
}

static bool keep_least(json_t *into, const json_t *from, const char *key)
{
    json_t *seconds = json_object_get(from, key);
    const bool is_less = seconds && json_real_value(seconds) < json_real_value(json_object_get(into, key));
    return is_less && !json_object_set(into, key, seconds);
}

// PoCL's target is fixed for a process, and on some kernels its AVX2 code beats its AVX-512 code. So that gets a race
// too.
static json_t *on_one_core(bench_rig *rig, const char *name, const char *setting)
{
    json_t *result = bench_delegate(rig, name, 1, setting);
    if (setting || strcmp(rig->info->target, "avx512") != 0 || bench_speed_over(result, "pocl") <= 0)
        return result;
    json_t *again = bench_delegate(rig, name, 1, "TOMBAC_BENCH_POCL=avx2");
    keep_least(result, again, "seconds");
    const char *peer;
    json_t *variant;
    json_object_foreach (json_object_get(again, "variants"), peer, variant)
        if (keep_least(json_object_get(result, "peers"), json_object_get(again, "peers"), peer))
            json_object_set(json_object_get(result, "variants"), peer, variant);
    json_decref(again);
    return result;
}

static void compare_compilers(bench_rig *rig, const char *prefix, const char *setting)
{
    const size_t first = json_array_size(rig->results);
    for (const kernel_kind *kind = kernel_kinds; kind < kernel_kinds + KERNEL_KIND_COUNT; kind++) {
        const bench_path name = bench_path_format("kernels/%s", kind->name);
        const bench_path shown = bench_path_format("kernels/%s%s", prefix, kind->name);
        if (!bench_wants(rig, shown.text))
            continue;
        if (stays_here(rig))
            kernel_contest(rig, name.text, kind, rig->info->is_gpu ? kind->gpu_n : kind->cpu_n, AGAINST_COMPILERS);
        else
            bench_report(rig, shown.text, on_one_core(rig, name.text, setting));
    }
    const char *const peers[] = {"pocl", "pocl-plain", "ispc", "nvcc"};
    const bench_path label = bench_path_format("kernels on %s", setting ? strchr(setting, '=') + 1 : rig->info->target);
    for (size_t i = 0; i < TBC_COUNT(peers); i++)
        bench_summarise(rig, label.text, peers[i], first, json_array_size(rig->results) - first);
}

static void compare_with_memcpy(bench_rig *rig)
{
    const char *name = "kernels/out-of-cache-saxpy";
    if (!bench_wants(rig, name) || rig->cores > 1)
        return;
    if (rig->cores)
        kernel_contest(rig, name, &kernel_kinds[0], OUT_OF_CACHE_FLOATS, AGAINST_MEMCPY);
    else
        bench_report(rig, name, bench_delegate(rig, name, 1, NULL));
}

// Tombac's gain from more cores, as a share of plain C's gain, is the ratio of its leads over plain C.
static void compare_scaling(bench_rig *rig, const kernel_kind *kind)
{
    const bench_path name = bench_path_format("kernels/scaling-%s", kind->name);
    if (!kind->scaling_n || !bench_wants(rig, name.text))
        return;
    if (rig->cores) {
        kernel_contest(rig, name.text, kind, kind->scaling_n, AGAINST_PLAIN_C);
        return;
    }
    const unsigned most = TBC_MIN(rig->info->cores, MOST_CORES);
    double lead_on_one = 0;
    for (unsigned cores = 1; cores <= most; cores = cores < most ? TBC_MIN(2 * cores, most) : most + 1) {
        const bench_path shown = bench_path_format("%s-%u", name.text, cores);
        json_t *result = bench_report(rig, shown.text, bench_delegate(rig, name.text, cores, NULL));
        const double lead = bench_speed_over(result, "c");
        if (cores == 1) {
            lead_on_one = lead;
        } else if (lead > 0 && lead_on_one > 0) {
            json_object_set_new(result, "scaling", json_real(lead / lead_on_one));
            bench_conclude(rig, "%s gains %.2f of what plain C threads gain from %u cores", kind->name,
                           lead / lead_on_one, cores);
        }
    }
}

static void run_kernels(bench_rig *rig)
{
    compare_compilers(rig, "", NULL);
    if (rig->info->is_gpu)
        return;
    if (!rig->cores && !strcmp(rig->info->target, "avx512"))
        compare_compilers(rig, "avx2-", "TOMBAC_CPU=avx2");
    compare_with_memcpy(rig);
    for (size_t i = 0; i < KERNEL_KIND_COUNT; i++)
        compare_scaling(rig, &kernel_kinds[i]);
}
BENCH_GROUP("kernels", run_kernels)
