#include <float.h>
#include <math.h>

#include "parallel/steps.h"

enum { WORD = sizeof(uint32_t), POINT_BYTES = 3 * sizeof(float), DEFAULT_GROUP = 256, MOST_STRIDE = 1 << 20 };
enum { GROUPS_BYTES = 3 * WORD }; // `counters` holds the threadgroup counts for the runs, and then the points found.

struct tbc_bins {
    tbc_object object;
    tbc_bins_info info;
    size_t capacity;
    tbc_cell_grid grid;
    tbc_buffer *runs, *counters;
    tbc_extent positions; // Retained.
};

static void destroy(void *object)
{
    tbc_bins *bins = object;
    tbc_buffer *owned[] = {bins->info.order, bins->info.starts, bins->runs, bins->counters, bins->positions.buffer};
    for (size_t i = 0; i < TBC_COUNT(owned); i++)
        tbc_release(owned[i]);
}

static bool lay_out(tbc_bins *bins, const tbc_bins_desc *desc, tbc_error **err)
{
    tbc_cell_grid *grid = &bins->grid;
    grid->scale = 1 / desc->cell_size;
    if (!isnormal(grid->scale) || desc->cell_size <= 0)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the bins' cell size is %g, but must lie from 1e-38 to 1e37",
                        desc->cell_size);
    double cells[3];
    for (int axis = 0; axis < 3; axis++) {
        const float low = grid->low[axis] = desc->low[axis], high = desc->high[axis];
        if (!isfinite(low) || !isfinite(high) || low > high)
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                            "the bins reach from %g to %g in %c, but both must be finite, and in that order", low, high,
                            "xyz"[axis]);
        cells[axis] = fmax(ceil(((double)high - low) / desc->cell_size * (1 - 4 * FLT_EPSILON)), 1);
    }
    if (cells[0] * cells[1] * cells[2] > (double)TBC_MAX_CELLS)
        return tbc_fail(err, TBC_ERROR_LIMIT,
                        "the bins would have %gx%gx%g cells, but the limit is %zu; use larger ones", cells[0], cells[1],
                        cells[2], TBC_MAX_CELLS);
    for (int axis = 0; axis < 3; axis++)
        grid->cells[axis] = (uint32_t)cells[axis];
    bins->info.cells = (tbc_size){grid->cells[0], grid->cells[1], grid->cells[2]};
    bins->info.cell_count = grid->cell_count = grid->cells[0] * grid->cells[1] * grid->cells[2];
    bins->info.group_size = desc->group_size ? desc->group_size : DEFAULT_GROUP;
    bins->capacity = desc->capacity;
    return (desc->capacity <= TBC_MAX_ITEMS && desc->group_size <= TBC_MAX_GROUP_THREADS) ||
           tbc_fail(err, TBC_ERROR_LIMIT, "bins for %zu points in threadgroups of %u pass the limits of %zu and %d",
                    desc->capacity, bins->info.group_size, TBC_MAX_ITEMS, TBC_MAX_GROUP_THREADS);
}

tbc_bins *tbc_bins_create_sized(tbc_device *device, const tbc_bins_desc *given, size_t given_size, tbc_error **err)
{
    tbc_bins_desc desc;
    if (!tbc_require(device, "the bins' device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_bins *bins = tbc_object_create(sizeof *bins, desc.label, destroy, err);
    if (!bins || !lay_out(bins, &desc, err))
        return tbc_object_finish(bins, false);
    tbc_bins_info *info = &bins->info;
    const size_t points = TBC_MAX(desc.capacity, 1), rows = info->cells.height * info->cells.depth;
    const size_t runs = points / info->group_size + TBC_MIN(rows, points); // Each row may end in a short one.
    const uint32_t counters[] = {0, 1, 1, 0};
    const bool ok = (info->order = tbc_own_buffer(device, points * WORD, "points' order", err)) &&
                    (info->starts = tbc_own_buffer(device, (info->cell_count + 2) * WORD, "cells' starts", err)) &&
                    (bins->runs = tbc_own_buffer(device, runs * 2 * WORD, "runs", err)) &&
                    (bins->counters = tbc_own_buffer(device, sizeof counters, "bins' counters", err)) &&
                    tbc_buffer_write(bins->counters, 0, counters, sizeof counters, err);
    return tbc_object_finish(bins, ok);
}

TBC_DEFINE_REFERENCES(tbc_bins)

const tbc_bins_info *tbc_bins_get_info(const tbc_bins *bins)
{
    return bins ? &bins->info : NULL;
}

static bool hold(tbc_call *call, tbc_bins *bins)
{
    return tbc_call_require(call, bins, "the bins are NULL") && tbc_call_hold(call, "bins", bins, bins->runs->device);
}

static void sort_points(tbc_call *call, const tbc_bins *bins, tbc_count count)
{
    const size_t bytes = (size_t)count.most * WORD;
    const tbc_extent cells = tbc_call_scratch(call, bytes), sorted_cells = tbc_call_scratch(call, bytes);
    const tbc_kernel_choice locate = tbc_find_cells_kernel(call->on_gpu, bins->grid.stride);
    tbc_call_run(call, (tbc_pass){
                           .kernel = locate,
                           TBC_PARAMETERS(bins->grid),
                           .count = &count,
                           .arrays = {bins->positions, cells},
                           .groups = {tbc_divide_up(count.most, tbc_kernel_threads(&locate))},
                       });
    const uint32_t key_bits = 32 - (uint32_t)__builtin_clz(bins->grid.cell_count);
    tbc_sort_step(call, TBC_SCALAR_UINT, key_bits, count, (tbc_pairs){.keys = cells},
                  (tbc_pairs){sorted_cells, tbc_part_of(tbc_whole(bins->info.order), 0, bytes)});
    const tbc_kernel_choice search = tbc_plain_kernel(call->on_gpu, TBC_STEP_FIND_STARTS);
    tbc_call_run(call, (tbc_pass){
                           .kernel = search,
                           TBC_PARAMETERS(bins->grid),
                           .count = &count,
                           .arrays = {sorted_cells, tbc_whole(bins->info.starts)},
                           .groups = {tbc_divide_up(bins->info.cell_count + 2, tbc_kernel_tile(&search))},
                       });
}

void tbc_bins_fill_sized(tbc_command_buffer *commands, tbc_bins *bins, const tbc_points_desc *given, size_t given_size)
{
    tbc_points_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_bins_fill", &desc, sizeof desc, given, given_size) || !hold(&call, bins))
        return;
    const size_t stride = desc.stride ? desc.stride : POINT_BYTES;
    tbc_call_require(&call, stride >= POINT_BYTES && stride % WORD == 0 && stride <= MOST_STRIDE,
                     "`stride` is %zu, but must be a multiple of 4, from 12 to %d", stride, MOST_STRIDE);
    tbc_call_require(&call, desc.count <= bins->capacity, "%zu points are more than the bins' capacity of %zu",
                     desc.count, bins->capacity);
    const tbc_count count = tbc_call_count(&call, desc.count, desc.count_from);
    const size_t floats = count.most ? ((count.most - 1) * stride + POINT_BYTES) / sizeof(float) : 0;
    const tbc_extent positions = tbc_call_input(&call, "positions", desc.positions, floats, sizeof(float));
    if (!tbc_call_is_well(&call))
        return;
    tbc_retain(positions.buffer);
    tbc_release(bins->positions.buffer);
    bins->positions = positions;
    bins->grid.count = tbc_count_for_kernel(count);
    bins->grid.stride = (uint32_t)(stride / sizeof(float));
    sort_points(&call, bins, count);
    tbc_call_end(&call);
}

// The volume measured in cells, and grown by more than the kernels' floats can lose.
static void measure_in_cells(const tbc_cell_grid *grid, const tbc_volume *volume, tbc_volume_parameters *p)
{
    const double farthest = 1e18; // Its square is a float.
    const double radius = (double)volume->radius * grid->scale * (1 + 16 * FLT_EPSILON);
    p->radius = (float)fmin(radius, farthest);
    for (int axis = 0; axis < 3; axis++) {
        const double centre = ((double)volume->centre[axis] - grid->low[axis]) * grid->scale;
        double half_size = (double)volume->half_size[axis] * grid->scale;
        half_size += 8 * FLT_EPSILON * (fabs(centre) + half_size + radius + grid->cells[axis]);
        const bool spans_all = fabs(centre) + half_size + radius > farthest;
        p->centre[axis] = spans_all ? 0 : (float)centre;
        p->half_size[axis] = spans_all ? (float)farthest : (float)half_size;
        const double last = grid->cells[axis] - 1;
        const uint32_t first = (uint32_t)fmin(fmax(centre - half_size - radius, 0), last);
        if (axis) {
            p->first_row[axis - 1] = first;
            p->rows[axis - 1] = (uint32_t)fmin(fmax(centre + half_size + radius, 0), last) - first + 1;
        }
    }
}

static void list_runs(tbc_call *call, const tbc_bins *bins, const tbc_volume *volume)
{
    if (!tbc_volume_check(call->commands, call->name, volume))
        return;
    tbc_volume_parameters parameters = {.grid = bins->grid, .limit = bins->info.group_size};
    measure_in_cells(&bins->grid, volume, &parameters);
    const tbc_kernel_choice kernel = tbc_plain_kernel(call->on_gpu, TBC_STEP_LIST_RUNS);
    const uint32_t rows = parameters.rows[0] * parameters.rows[1];
    const tbc_extent run_count = {bins->counters, 0, WORD};
    tbc_call_clear(call, run_count);
    tbc_call_run(call, (tbc_pass){
                           .kernel = kernel,
                           TBC_PARAMETERS(parameters),
                           .arrays = {tbc_whole(bins->info.starts), tbc_whole(bins->runs), run_count},
                           .groups = {tbc_divide_up(rows, tbc_kernel_threads(&kernel))},
                       });
}

void tbc_bins_select(tbc_command_buffer *commands, tbc_bins *bins, tbc_volume volume)
{
    tbc_call call;
    if (!tbc_call_begin(&call, commands, __func__, NULL, 0, NULL, 0) || !hold(&call, bins))
        return;
    list_runs(&call, bins, &volume);
    tbc_call_end(&call);
}

void tbc_bins_dispatch(tbc_compute_encoder *encoder, tbc_bins *bins, uint32_t index)
{
    if (!tbc_can_dispatch(encoder, __func__, bins))
        return;
    tbc_compute_encoder_set_buffer(encoder, bins->runs, 0, index);
    tbc_compute_encoder_set_buffer(encoder, bins->info.order, 0, index + 1);
    tbc_compute_encoder_dispatch_indirect(encoder, bins->counters, 0, (tbc_size){bins->info.group_size, 1, 1});
}

void tbc_bins_find_sized(tbc_command_buffer *commands, tbc_bins *bins, const tbc_find_desc *given, size_t given_size)
{
    tbc_find_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_bins_find", &desc, sizeof desc, given, given_size) || !hold(&call, bins))
        return;
    const size_t points = bins->grid.count.most;
    const size_t capacity = TBC_MIN(tbc_capacity_of(desc.capacity, desc.indices, WORD, points), points);
    const tbc_extent positions =
        tbc_call_input(&call, "positions", (tbc_buffer_ref){bins->positions.buffer, bins->positions.offset},
                       bins->positions.length / sizeof(float), sizeof(float));
    const tbc_extent indices = tbc_call_output(&call, "indices", desc.indices, capacity, WORD);
    const tbc_extent work_set = tbc_call_output(&call, "work_set", desc.work_set, 1, sizeof(tbc_work_set));
    const tbc_extent counter = {bins->counters, GROUPS_BYTES, WORD};
    tbc_volume_parameters parameters = {.radius = desc.volume.radius, .limit = indices.length / WORD};
    parameters.grid.stride = bins->grid.stride;
    parameters.grid.scale = ldexpf(1, -TBC_MIN(TBC_MAX(ilogbf(desc.volume.radius), -126), 126));
    for (int axis = 0; axis < 3; axis++) {
        parameters.centre[axis] = desc.volume.centre[axis];
        parameters.half_size[axis] = desc.volume.half_size[axis];
    }
    list_runs(&call, bins, &desc.volume);
    tbc_call_clear(&call, counter);
    tbc_call_run(&call, (tbc_pass){
                            .kernel = tbc_plain_kernel(call.on_gpu, TBC_STEP_FIND_INSIDE),
                            TBC_PARAMETERS(parameters),
                            .arrays = {tbc_whole(bins->runs), tbc_whole(bins->info.order), positions, indices, counter},
                            .indirect = {bins->counters, 0, GROUPS_BYTES},
                        });
    tbc_finish_append_step(&call, counter, tbc_work_of(capacity, desc.items_per_group, desc.vertices_per_item),
                           work_set);
    tbc_call_end(&call);
}
