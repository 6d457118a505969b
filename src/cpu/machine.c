#include "cpu/machine.h"

#include <cpuid.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/names.h"
#include "base/numbers.h"
#include "runtime/settings.h"

enum { MAX_THREADS = 1024, MAX_CORES = 8192, SMALL_FILE = 1 << 16 };

// The levels of the x86-64 psABI: v3 and v4.
static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

const char *tbc_machine_target(tbc_error **err)
{
    static const char *const targets[] = {"avx512", "avx2", "x86-64"};
    size_t best = has_avx512() ? 0 : has_avx2() ? 1 : 2;
    const char *asked = tbc_setting("TOMBAC_CPU");
    for (size_t i = best; i < TBC_COUNT(targets); i++)
        if (!asked || strcmp(asked, targets[i]) == 0)
            return targets[i];
    tbc_names names = {0};
    for (size_t i = best; i < TBC_COUNT(targets); i++)
        tbc_names_offer(&names, targets[i]);
    tbc_fail_names(err, TBC_ERROR_NOT_FOUND, &names, "TOMBAC_CPU is '%s', which this processor cannot run", asked);
    return NULL;
}

// The numbers at the start of a control group's file; 0 for one that is missing or reads "max".
static void read_numbers(const char *folder, const char *name, double *first, double *second)
{
    tbc_text path = {0}, text = {0};
    tbc_text_format(&path, "%s/%s", folder, name);
    tbc_file_read(tbc_text_string(&path), SMALL_FILE, &text, NULL);
    char *rest = NULL;
    *first = (double)strtoll(tbc_text_string(&text), &rest, 10);
    if (second)
        *second = (double)strtoll(rest, NULL, 10);
    tbc_text_free(&path);
    tbc_text_free(&text);
}

// The tightest quota, in cores, from a group up to the root. In a container only the root may be visible.
static double quota_along(const char *root, const char *group, bool unified)
{
    double cores = INFINITY;
    tbc_text folder = {0};
    tbc_text_format(&folder, "%s%s", root, group);
    while (!folder.failed && strlen(folder.data) >= strlen(root)) {
        double quota, period;
        read_numbers(folder.data, unified ? "cpu.max" : "cpu.cfs_quota_us", &quota, &period);
        if (!unified && quota > 0)
            read_numbers(folder.data, "cpu.cfs_period_us", &period, NULL);
        if (quota > 0 && period > 0)
            cores = fmin(cores, quota / period);
        *strrchr(folder.data, '/') = '\0';
    }
    tbc_text_free(&folder);
    return cores;
}

// Each line is "id:controllers:path", with no controllers in the unified hierarchy.
static double quota(void)
{
    double cores = INFINITY;
    tbc_text groups = {0};
    char *lines = tbc_file_read("/proc/self/cgroup", SMALL_FILE, &groups, NULL) ? groups.data : NULL;
    while (lines) {
        char *path = strsep(&lines, "\n");
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (path && !*controllers)
            cores = fmin(cores, quota_along("/sys/fs/cgroup", path, true));
        while (path && controllers)
            if (strcmp(strsep(&controllers, ","), "cpu") == 0)
                cores = fmin(cores, quota_along("/sys/fs/cgroup/cpu", path, false));
    }
    tbc_text_free(&groups);
    return cores;
}

unsigned tbc_machine_threads(void)
{
    cpu_set_t allowed[MAX_CORES / CPU_SETSIZE];
    int cores = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed) : 1;
    double threads = tbc_setting_number("TOMBAC_THREADS", fmin(cores, quota()));
    return (unsigned)fmin(ceil(threads), MAX_THREADS);
}

size_t tbc_machine_memory(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), limit; // Or the container's.
    read_numbers("/sys/fs/cgroup", "memory.max", &limit, NULL);
    if (limit <= 0)
        read_numbers("/sys/fs/cgroup/memory", "memory.limit_in_bytes", &limit, NULL);
    return (size_t)(limit > 0 ? fmin(bytes, limit) : bytes);
}

void tbc_machine_name(char *name, size_t size)
{
    const unsigned first_leaf = 0x80000002;
    unsigned brand[13] = {0};
    for (size_t i = 0; i < 3; i++)
        __cpuid(first_leaf + i, brand[4 * i], brand[4 * i + 1], brand[4 * i + 2], brand[4 * i + 3]);
    const char *text = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", length, text);
}
