// Scan and compaction.
#include <stdlib.h>
#include <string.h>

#include "sparse/contest.h"

enum { INPUT, OUTPUT, WORK_SET, COPY_BLOCK = 1 << 12 };

typedef struct array_case {
    const char *name;
    uint32_t count;
    tbc_scalar scanned; // TBC_SCALAR_NONE for compaction.
    uint32_t percent;   // Of the flags are set.
    bool gpu_only;
} array_case;

static const array_case cases[] = {
    {"sparse/flags-100k", 100000, .percent = 10},
    {"sparse/scan-24", 1 << 24, .scanned = TBC_SCALAR_UINT},
    {"sparse/scan-float-24", 1 << 24, .scanned = TBC_SCALAR_FLOAT},
    {"sparse/compact-24", 1 << 24, .percent = 50},
    {"sparse/scan-28", 1 << 28, .scanned = TBC_SCALAR_UINT, .gpu_only = true},
    {"sparse/scan-float-28", 1 << 28, .scanned = TBC_SCALAR_FLOAT, .gpu_only = true},
    {"sparse/compact-28", 1 << 28, .percent = 50, .gpu_only = true},
};

typedef struct arrays {
    sparse_contest contest;
    const array_case *kind;
    uint32_t *wanted, wanted_count;
    bool copied; // A copy has no result to check.
} arrays;

// Float items are -1, 0 and 1, so that their sums are exact in any order.
static void make_items(arrays *a, uint32_t *items)
{
    uint64_t seed = 1;
    int32_t sum = 0;
    for (uint32_t i = 0; i < a->kind->count; i++) {
        const uint32_t random = bench_random(&seed);
        if (!a->kind->scanned) {
            items[i] = random % 100 < a->kind->percent;
            a->wanted[a->wanted_count] = i;
            a->wanted_count += items[i];
            continue;
        }
        const int32_t whole[] = {(int32_t)(random % 3) - 1, sum};
        const float real[] = {(float)whole[0], (float)whole[1]};
        const char *both = a->kind->scanned == TBC_SCALAR_FLOAT ? (const char *)real : (const char *)whole;
        memcpy(&items[i], both, sizeof *items);
        memcpy(&a->wanted[a->wanted_count++], both + sizeof *items, sizeof *items);
        sum += whole[0];
    }
}

static void encode(tbc_command_buffer *commands, sparse_contest *contest)
{
    const tbc_scalar type = ((const arrays *)contest)->kind->scanned;
    const tbc_buffer_ref input = {contest->buffers[INPUT], 0}, output = {contest->buffers[OUTPUT], 0};
    if (type)
        tbc_scan(commands, &(tbc_scan_desc){.input = input, .count = contest->count, .type = type, .output = output});
    else
        tbc_compact(commands, &(tbc_select_desc){.weights = input,
                                                 .count = contest->count,
                                                 .indices = output,
                                                 .work_set = {contest->buffers[WORK_SET], 0}});
}

static void reset(void *state)
{
    arrays *a = state;
    bench_clear(a->contest.rig, a->contest.buffers[OUTPUT]);
    bench_clear(a->contest.rig, a->contest.buffers[WORK_SET]);
    a->copied = false;
}

static bool check(void *state)
{
    const arrays *a = state;
    return a->copied || (sparse_holds(a->contest.buffers[OUTPUT], 0, a->wanted, a->wanted_count * sizeof *a->wanted) &&
                         (a->kind->scanned ||
                          sparse_holds(a->contest.buffers[WORK_SET], 0, &a->wanted_count, sizeof a->wanted_count)));
}

static void copy_blocks(const void *state, uint32_t begin, uint32_t end)
{
    const size_t offset = (size_t)begin * COPY_BLOCK;
    memcpy((char *)sparse_memory(state, OUTPUT) + offset, (char *)sparse_memory(state, INPUT) + offset,
           (size_t)(end - begin) * COPY_BLOCK);
}

// It reads and writes as many bytes in all as the primitive must.
static double run_copy(arrays *a, unsigned threads, size_t repeats)
{
    const size_t bytes = ((size_t)a->contest.count + a->wanted_count) * sizeof(uint32_t) / 2;
    a->copied = true;
    return bench_threads(threads, copy_blocks, a, bytes / COPY_BLOCK, repeats);
}

static double run_one_copy(void *state, size_t repeats)
{
    return run_copy(state, 1, repeats);
}

static double run_shared_copy(void *state, size_t repeats)
{
    return run_copy(state, ((const sparse_contest *)state)->rig->info->cores, repeats);
}

static void compact_in_c(const void *state, uint32_t begin, uint32_t end)
{
    const uint32_t *flags = sparse_memory(state, INPUT);
    uint32_t *indices = sparse_memory(state, OUTPUT), count = 0;
    for (uint32_t i = begin; i < end; i++) {
        indices[count] = i;
        count += flags[i] != 0;
    }
    *(uint32_t *)sparse_memory(state, WORK_SET) = count;
}

static double run_plain_c(void *state, size_t repeats)
{
    return bench_threads(1, compact_in_c, state, ((const sparse_contest *)state)->count, repeats);
}

static void run_case(bench_rig *rig, const array_case *kind)
{
    const size_t bytes = kind->count * sizeof(uint32_t);
    arrays a = {.kind = kind, .wanted = bench_allocate(bytes)};
    uint32_t *items = bench_allocate(bytes);
    make_items(&a, items);
    a.contest = (sparse_contest){
        .rig = rig,
        .encode = encode,
        .cub_function = !kind->scanned                      ? "select_indices"
                        : kind->scanned == TBC_SCALAR_FLOAT ? "scan_floats"
                                                            : "scan_integers",
        .buffers = {bench_buffer(rig, bytes, items), bench_buffer(rig, bytes, NULL),
                    bench_buffer(rig, sizeof(tbc_work_set), NULL)},
        .count = kind->count,
        .race = {.name = kind->name, .reset = reset, .check = check},
    };
    free(items);
    if (!rig->info->is_gpu && !kind->scanned)
        bench_enter(&a.contest.race, "c", run_plain_c, &a, "%s", "");
    if (!rig->info->is_gpu && kind != cases) {
        bench_enter(&a.contest.race, "memcpy", run_one_copy, &a, "one call");
        bench_enter(&a.contest.race, "memcpy", run_shared_copy, &a, "all cores");
    }
    sparse_contest_run(&a.contest);
    free(a.wanted);
}

void sparse_arrays(bench_rig *rig)
{
    for (const array_case *kind = cases; kind < cases + TBC_COUNT(cases); kind++)
        if (bench_wants(rig, kind->name) && (rig->info->is_gpu || !kind->gpu_only))
            run_case(rig, kind);
}
