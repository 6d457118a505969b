// Ten million points in the unit cube, to their order by cell and each cell's start.
#include <stdlib.h>
#include <string.h>

#include "sparse/contest.h"

enum { POSITIONS, ORDER, STARTS, POINTS = 10000000, SIDE = 128, CELLS = SIDE * SIDE * SIDE };

typedef struct binning {
    sparse_contest contest;
    tbc_bins *bins;
    float *positions;
    uint32_t *cells, *order, *starts;
} binning;

static void counting_sort(const binning *b, uint32_t *order, uint32_t *starts)
{
    memset(starts, 0, (CELLS + 2) * sizeof *starts);
    for (size_t i = 0; i < POINTS; i++) {
        uint32_t cell = 0;
        for (int axis = 2; axis >= 0; axis--)
            cell = cell * SIDE + (uint32_t)(b->positions[3 * i + axis] * SIDE);
        b->cells[i] = cell;
    }
    for (size_t i = 0; i < POINTS; i++)
        starts[b->cells[i]]++;
    for (size_t cell = 1; cell < CELLS + 2; cell++)
        starts[cell] += starts[cell - 1];
    for (uint32_t i = POINTS; i--;)
        order[--starts[b->cells[i]]] = i;
}

static double run_plain_c(void *state, size_t repeats)
{
    const double start = tbc_now();
    while (repeats--)
        counting_sort(state, sparse_memory(state, ORDER), sparse_memory(state, STARTS));
    return tbc_now() - start;
}

static void encode(tbc_command_buffer *commands, sparse_contest *contest)
{
    tbc_bins_fill(commands, ((const binning *)contest)->bins,
                  &(tbc_points_desc){.positions = {contest->buffers[POSITIONS], 0}, .count = POINTS});
}

static void reset(void *state)
{
    const sparse_contest *contest = state;
    bench_clear(contest->rig, contest->buffers[ORDER]);
    bench_clear(contest->rig, contest->buffers[STARTS]);
}

static bool check(void *state)
{
    const binning *b = state;
    return sparse_holds(b->contest.buffers[ORDER], 0, b->order, POINTS * sizeof *b->order) &&
           sparse_holds(b->contest.buffers[STARTS], 0, b->starts, (CELLS + 2) * sizeof *b->starts);
}

void sparse_bins(bench_rig *rig)
{
    const char *name = "sparse/bins";
    if (!bench_wants(rig, name))
        return;
    tbc_error *error = NULL;
    const tbc_bins_desc desc = {.capacity = POINTS, .high = {1, 1, 1}, .cell_size = 1.0F / SIDE};
    binning b = {
        .bins = tbc_bins_create(rig->device, &desc, &error),
        .positions = bench_allocate(3 * sizeof(float) * POINTS),
        .cells = bench_allocate(POINTS * sizeof(uint32_t)),
        .order = bench_allocate(POINTS * sizeof(uint32_t)),
        .starts = bench_allocate((CELLS + 2) * sizeof(uint32_t)),
    };
    bench_require(error);
    uint64_t seed = 1;
    for (size_t i = 0; i < 3 * (size_t)POINTS; i++)
        b.positions[i] = (float)(bench_random(&seed) >> 8) / (1 << 24);
    counting_sort(&b, b.order, b.starts);
    const tbc_bins_info *info = tbc_bins_get_info(b.bins);
    b.contest = (sparse_contest){
        .rig = rig,
        .encode = encode,
        .cub_function = "bin_points",
        .buffers = {bench_buffer(rig, 3 * sizeof(float) * POINTS, b.positions), tbc_buffer_retain(info->order),
                    tbc_buffer_retain(info->starts)},
        .count = POINTS,
        .race = {.name = name, .reset = reset, .check = check},
    };
    if (!rig->info->is_gpu)
        bench_enter(&b.contest.race, "c", run_plain_c, &b, "%s", "");
    sparse_contest_run(&b.contest);
    tbc_bins_release(b.bins);
    free(b.positions), free(b.cells), free(b.order), free(b.starts);
}
