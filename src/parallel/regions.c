#include <math.h>

#include "parallel/steps.h"
#include "runtime/bindings.h"

enum {
    DEFAULT_TILE = 128,
    GROUP_THREADS = 256,
    DEFAULT_VERTICES = 6,
    MOST_SIDE = 1 << 24,
    UINT4 = 4 * sizeof(uint32_t)
};

struct tbc_regions {
    tbc_object object;
    tbc_regions_info info;
    tbc_select_parameters parameters;
    tbc_buffer *box; // Its origin and its threadgroup counts, a uint4 each.
    // The CPU prefetches down scattered tiles if threadgroups are narrow, and along crowded ones if they are wide. So
    // where the size is ours to choose, `choices` has threadgroup counts for both, of which one is empty.
    tbc_size narrow_group;
    tbc_buffer *choices;
};

static void destroy(void *object)
{
    tbc_regions *regions = object;
    tbc_release(regions->info.flags);
    tbc_release(regions->info.tiles);
    tbc_release(regions->info.work_set);
    tbc_release(regions->box);
    tbc_release(regions->choices);
}

static size_t largest_divisor(size_t number, size_t most)
{
    size_t divisor = TBC_MAX(TBC_MIN(number, most), 1);
    while (number % divisor)
        divisor--;
    return divisor;
}

// Wide threadgroups keep to few rows of memory.
static tbc_regions_info info_from(const tbc_regions_desc *desc)
{
    tbc_regions_info info = {
        .width = desc->width,
        .height = desc->height,
        .tile_width = desc->tile_width ? desc->tile_width : DEFAULT_TILE,
        .tile_height = desc->tile_height ? desc->tile_height : DEFAULT_TILE,
    };
    const size_t widest = GROUP_THREADS / TBC_MAX(desc->group_height, 1);
    info.group_width = desc->group_width ? desc->group_width : largest_divisor(info.tile_width, widest);
    const size_t tallest = GROUP_THREADS / info.group_width;
    info.group_height = desc->group_height ? desc->group_height : largest_divisor(info.tile_height, tallest);
    info.columns = tbc_divide_up(info.width, info.tile_width);
    info.rows = tbc_divide_up(info.height, info.tile_height);
    return info;
}

static bool check_info(const tbc_regions_info *info, tbc_error **err)
{
    if (!info->width || !info->height)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "regions need an image of at least one texel, not %zux%zu",
                        info->width, info->height);
    if (TBC_MAX(TBC_MAX(info->width, info->height), TBC_MAX(info->tile_width, info->tile_height)) > MOST_SIDE ||
        info->columns * info->rows > TBC_MAX_ITEMS)
        return tbc_fail(err, TBC_ERROR_LIMIT,
                        "regions of %zux%zu in tiles of %zux%zu pass the limits of %d texels on a side and %zu tiles",
                        info->width, info->height, info->tile_width, info->tile_height, MOST_SIDE, TBC_MAX_ITEMS);
    return (info->tile_width % info->group_width == 0 && info->tile_height % info->group_height == 0 &&
            info->group_width * info->group_height <= TBC_MAX_GROUP_THREADS) ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                    "threadgroups of %zux%zu must divide the tiles of %zux%zu, and have at most %d threads",
                    info->group_width, info->group_height, info->tile_width, info->tile_height, TBC_MAX_GROUP_THREADS);
}

tbc_regions *tbc_regions_create_sized(tbc_device *device, const tbc_regions_desc *given, size_t given_size,
                                      tbc_error **err)
{
    tbc_regions_desc desc;
    if (!tbc_require(device, "the regions' device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_regions *regions = tbc_object_create(sizeof *regions, desc.label, destroy, err);
    if (!regions)
        return NULL;
    tbc_regions_info *info = &regions->info;
    *info = info_from(&desc);
    const size_t tiles = info->columns * info->rows;
    tbc_select_parameters *parameters = &regions->parameters;
    parameters->tiling =
        (tbc_tiling){info->width, info->height, info->tile_width, info->tile_height, info->columns, info->rows};
    parameters->work = tbc_work_of(tiles, 1, desc.vertices_per_tile ? desc.vertices_per_tile : DEFAULT_VERTICES);
    parameters->work.tile_groups[0] = info->tile_width / info->group_width;
    parameters->work.tile_groups[1] = info->tile_height / info->group_height;
    const bool ok = check_info(info, err) &&
                    (info->flags = tbc_own_buffer(device, tiles * sizeof(uint32_t), "tile flags", err)) &&
                    (info->tiles = tbc_own_buffer(device, tiles * 2 * sizeof(uint32_t), "busy tiles", err)) &&
                    (info->work_set = tbc_own_buffer(device, sizeof(tbc_work_set), "tiles' work set", err)) &&
                    (regions->box = tbc_own_buffer(device, 2 * UINT4, "box", err));
    if (!ok || device->info.is_gpu || desc.group_width || desc.group_height || info->tile_width % TBC_SIMD_WIDTH)
        return tbc_object_finish(regions, ok);
    regions->narrow_group = (tbc_size){TBC_SIMD_WIDTH, 1, largest_divisor(info->tile_height, TBC_SIMD_WIDTH)};
    regions->choices = tbc_own_buffer(device, 2 * UINT4, "threadgroup counts", err);
    return tbc_object_finish(regions, regions->choices);
}

TBC_DEFINE_REFERENCES(tbc_regions)

const tbc_regions_info *tbc_regions_get_info(const tbc_regions *regions)
{
    return regions ? &regions->info : NULL;
}

static bool begin(tbc_call *call, tbc_command_buffer *commands, const char *name, tbc_regions *regions)
{
    return tbc_call_begin(call, commands, name, NULL, 0, NULL, 0) &&
           tbc_call_require(call, regions, "the regions are NULL") &&
           tbc_call_hold(call, "regions", regions, regions->box->device);
}

void tbc_regions_mark(tbc_command_buffer *commands, tbc_regions *regions, tbc_texture *mask, uint32_t channel,
                      float threshold)
{
    tbc_call call;
    if (!begin(&call, commands, __func__, regions))
        return;
    const tbc_rows rows = tbc_call_texture(&call, "mask", mask, TBC_USAGE_SHADER_READ);
    if (!tbc_call_require(&call, channel < 4 && !isnan(threshold),
                          "the channel is %u and the threshold %g, but they must be 0 to 3, and a number", channel,
                          threshold))
        return;
    const tbc_scalar shaded = tbc_pixel_format_get_info(mask->info.format)->shaded;
    const size_t tiles = regions->info.columns * regions->info.rows;
    const tbc_mark_parameters parameters = {regions->parameters.tiling,
                                            mask->info.width,
                                            mask->info.height,
                                            rows.pitch,
                                            tbc_pixel_format_layout(mask->info.format),
                                            channel,
                                            threshold};
    tbc_call_run(&call, (tbc_pass){
                            .kernel = tbc_mark_kernel(call.on_gpu, shaded, parameters.layout),
                            TBC_PARAMETERS(parameters),
                            .arrays = {rows.extent, tbc_whole(regions->info.flags)},
                            .groups = {TBC_MIN(tiles, TBC_MARKED_ACROSS), tbc_divide_up(tiles, TBC_MARKED_ACROSS)},
                        });
    tbc_call_end(&call);
}

void tbc_regions_select(tbc_command_buffer *commands, tbc_regions *regions)
{
    tbc_call call;
    if (!begin(&call, commands, __func__, regions))
        return;
    tbc_compact_step(&call, &(tbc_selection){
                                .options = TBC_OPTION_TILES,
                                .count.most = regions->parameters.work.capacity,
                                .weights = tbc_whole(regions->info.flags),
                                .indices = tbc_whole(regions->info.tiles),
                                .work_set = tbc_whole(regions->info.work_set),
                                .parameters = regions->parameters,
                            });
    if (regions->choices) {
        tbc_work_parameters narrow = regions->parameters.work;
        narrow.tile_groups[0] = regions->info.tile_width / regions->narrow_group.width;
        narrow.tile_groups[1] = regions->info.tile_height / regions->narrow_group.depth;
        tbc_call_run(&call, (tbc_pass){
                                .kernel = tbc_plain_kernel(call.on_gpu, TBC_STEP_CHOOSE_GROUPS),
                                TBC_PARAMETERS(narrow),
                                .arrays = {tbc_whole(regions->info.work_set), tbc_whole(regions->choices)},
                            });
    }
    tbc_call_end(&call);
}

void tbc_regions_select_box(tbc_command_buffer *commands, tbc_regions *regions)
{
    tbc_call call;
    if (!begin(&call, commands, __func__, regions))
        return;
    tbc_call_run(&call, (tbc_pass){
                            .kernel = tbc_plain_kernel(call.on_gpu, TBC_STEP_BOUND_TILES),
                            TBC_PARAMETERS(regions->parameters),
                            .arrays = {tbc_whole(regions->info.flags), tbc_whole(regions->box)},
                        });
    tbc_call_end(&call);
}

// The tiles lie along y, so that threadgroups run along a row of every tile before they move down, as memory does.
void tbc_regions_dispatch(tbc_compute_encoder *encoder, tbc_regions *regions, uint32_t index)
{
    if (!tbc_can_dispatch(encoder, __func__, regions))
        return;
    const tbc_regions_info *info = &regions->info;
    tbc_compute_encoder_set_buffer(encoder, info->tiles, 0, index);
    const tbc_size group_size = {info->group_width, 1, info->group_height};
    const tbc_compute_pipeline *pipeline = tbc_compute_encoder_pipeline(encoder);
    const tbc_kernel_traits *traits = pipeline ? &pipeline->function->traits : NULL;
    if (regions->choices && traits && !traits->sees_groups && !traits->sees_lanes &&
        pipeline->max_threads == TBC_MAX_GROUP_THREADS) {
        tbc_compute_encoder_dispatch_indirect(encoder, regions->choices, 0, regions->narrow_group);
        tbc_compute_encoder_dispatch_indirect(encoder, regions->choices, UINT4, group_size);
    } else {
        tbc_compute_encoder_dispatch_indirect(encoder, info->work_set, offsetof(tbc_work_set, groups), group_size);
    }
}

void tbc_regions_dispatch_box(tbc_compute_encoder *encoder, tbc_regions *regions, uint32_t index)
{
    if (!tbc_can_dispatch(encoder, __func__, regions))
        return;
    tbc_compute_encoder_set_buffer(encoder, regions->box, 0, index);
    tbc_compute_encoder_dispatch_indirect(encoder, regions->box, UINT4,
                                          (tbc_size){regions->info.group_width, regions->info.group_height, 1});
}
