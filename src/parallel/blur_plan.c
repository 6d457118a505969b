// A Gaussian is two narrower ones in turn, whose variances add up to its own. What the first leaves is so smooth that
// samples of it, somewhat less than a sigma apart, are enough for the second: at a spacing s, the error is about
// 2 exp(-(pi sigma / s)^2 / 2).
#include "parallel/blur_plan.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_SUM = 1024 };

// The sum of a Gaussian around `centre`, over the integers from `first` to `last`.
static double mass(double centre, double sigma, double first, double last)
{
    const double scale = M_SQRT1_2 / sigma;
    if (last - first > LONGEST_SUM)
        return (erf((last + 0.5 - centre) * scale) - erf((first - 0.5 - centre) * scale)) / (scale * M_2_SQRTPI);
    double sum = 0;
    for (int i = 0; first + i <= last; i++) {
        const double distance = (first + i - centre) * scale;
        sum += exp(-distance * distance);
    }
    return sum;
}

double tbc_blur_radius(const tbc_blur_shape *shape)
{
    return fmax(ceil(shape->cutoff * shape->sigma - 0.5), 0);
}

void tbc_blur_weights(const tbc_blur_shape *shape, uint32_t radius, float *weights)
{
    const double reach = fmax(tbc_blur_radius(shape), radius), all = mass(0, shape->sigma, -reach, reach);
    for (uint32_t i = 0; i <= radius; i++) // None is 0, which would turn an infinity into NaN.
        weights[i] = (float)fmax(mass(0, shape->sigma, i, i < radius ? i : reach) / all, FLT_MIN);
}

// Row r is a Gaussian around source row `origin + r * advance`.
typedef struct band {
    double origin, advance, sigma, reach;
    uint32_t sources;
    bool clamps;
} band;

static uint32_t nearest_source(const band *b, double row)
{
    return (uint32_t)fmin(fmax(row, 0), b->sources - 1);
}

// The weight of source row `first + t` goes to weights[t * stride].
static void weigh_row(const band *b, uint32_t row, uint32_t first, float *weights, uint32_t stride)
{
    const double centre = b->origin + row * b->advance, low = ceil(centre - b->reach), high = floor(centre + b->reach);
    const double all = mass(centre, b->sigma, low, high);
    for (uint32_t source = nearest_source(b, low); source <= nearest_source(b, high); source++) {
        const double from = b->clamps && source == 0 ? low : fmax(source, low);
        const double to = b->clamps && source == b->sources - 1 ? high : fmin(source, high);
        weights[(size_t)(source - first) * stride] = (float)(mass(centre, b->sigma, from, to) / all);
    }
}

// Takes over `contents`, which may be NULL for want of memory.
static bool upload(tbc_device *device, void *contents, size_t length, tbc_extent *extent, tbc_error **err)
{
    const tbc_buffer_desc desc = {
        .length = length, .storage = TBC_STORAGE_PRIVATE, .contents = contents, .label = "blur weights"};
    if (contents || tbc_fail_memory(err))
        *extent = tbc_whole(tbc_buffer_create(device, &desc, err));
    free(contents);
    return extent->buffer != NULL;
}

static bool tabulate(tbc_device *device, const band *b, tbc_column_filter *filter, tbc_error **err)
{
    const uint32_t rows = filter->block_rows, count = (uint32_t)tbc_divide_up(filter->height, rows);
    filter->most_taps = (uint32_t)fmin(2 * b->reach + (rows - 1) * b->advance + 2, b->sources);
    const size_t block_floats = (size_t)filter->most_taps * rows;
    uint32_t(*blocks)[2] = calloc(count, sizeof *blocks);
    float *weights = calloc(count * block_floats, sizeof *weights);
    for (uint32_t row = 0; blocks && weights && row < filter->height; row++) {
        uint32_t *block = blocks[row / rows];
        const double centre = b->origin + row * b->advance;
        if (row % rows == 0)
            block[0] = nearest_source(b, ceil(centre - b->reach));
        block[1] = nearest_source(b, floor(centre + b->reach)) - block[0] + 1;
        weigh_row(b, row, block[0], weights + row / rows * block_floats + row % rows, rows);
    }
    const bool has_blocks = upload(device, blocks, count * sizeof *blocks, &filter->blocks, err);
    return upload(device, weights, count * block_floats * sizeof *weights, &filter->weights, err) && has_blocks;
}

static void destroy(void *object)
{
    tbc_blur_plan *plan = object;
    const tbc_extent owned[] = {plan->down.blocks, plan->down.weights, plan->up.blocks, plan->up.weights, plan->across};
    for (size_t i = 0; i < TBC_COUNT(owned); i++)
        tbc_release(owned[i].buffer);
}

static tbc_blur_plan *create(tbc_device *device, const tbc_blur_shape *shape, tbc_error **err)
{
    tbc_blur_plan *plan = tbc_object_create(sizeof *plan, NULL, destroy, err);
    if (!plan)
        return NULL;
    const double sigma = shape->sigma * M_SQRT1_2, spacing = shape->sigma * M_PI / (shape->cutoff + 0.7);
    const double reach = shape->cutoff * sigma / spacing + 0.5; // Of the second Gaussian, in the few rows.
    const uint32_t few = (uint32_t)((shape->height - 1) / spacing + 2 * reach) + 1;
    const band down = {
        -reach * spacing, spacing, sigma, shape->cutoff * sigma + 0.5, shape->height, shape->edge == TBC_EDGE_CLAMP};
    const band up = {reach, 1 / spacing, sigma / spacing, reach, few, true};
    plan->shape = *shape;
    plan->down = (tbc_column_filter){.height = few, .block_rows = TBC_BLUR_DOWN_ROWS};
    plan->up = (tbc_column_filter){.height = shape->height, .block_rows = TBC_BLUR_UP_ROWS};
    plan->radius = (uint32_t)tbc_round_up((uint32_t)fmin(tbc_blur_radius(shape), shape->width), 4);
    const size_t across_bytes = (plan->radius + 1) * sizeof(float);
    float *across = malloc(across_bytes);
    if (across)
        tbc_blur_weights(shape, plan->radius, across);
    return tbc_object_finish(plan, upload(device, across, across_bytes, &plan->across, err) &&
                                       tabulate(device, &down, &plan->down, err) &&
                                       tabulate(device, &up, &plan->up, err));
}

static bool is_same(const tbc_blur_shape *a, const tbc_blur_shape *b)
{
    return a->sigma == b->sigma && a->cutoff == b->cutoff && a->width == b->width && a->height == b->height &&
           a->edge == b->edge;
}

const tbc_blur_plan *tbc_blur_plan_for(tbc_call *call, const tbc_blur_shape *shape)
{
    tbc_error *error = NULL;
    tbc_blur_plan *plan = tbc_toolbox_swap_plan(call->toolbox, NULL);
    if (!plan || !is_same(&plan->shape, shape)) {
        tbc_release(plan);
        plan = create(call->commands->device, shape, &error);
    }
    const bool held = tbc_commands_keep_error(call->commands, error) && tbc_commands_hold(call->commands, plan);
    tbc_release(tbc_toolbox_swap_plan(call->toolbox, plan));
    return held ? plan : NULL;
}
