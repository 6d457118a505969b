#include <math.h>
#include <stdio.h>

#include "parallel/blur_plan.h"
#include "runtime/resource.h"

enum { LINE = 128 }; // Of a GPU's cache, in bytes.

static const double widest_sigma = 1e12; // No float can tell a wider one from it.

typedef struct channel_type {
    tbc_scalar scalar;
    const char *name;
    double cutoff; // The weight beyond it is well below the type's precision.
} channel_type;

static const channel_type channel_types[] = {
    {TBC_SCALAR_UCHAR, "uchar", 3.5}, {TBC_SCALAR_HALF, "half", 4}, {TBC_SCALAR_FLOAT, "float", 5}};

// Rows of units, as the kernels see them.
typedef struct image {
    tbc_extent extent;
    uint32_t pitch;
    const char *scalar;
} image;

typedef struct blur {
    tbc_call *call;
    tbc_blur_shape shape;
    tbc_tunings tunings;
    uint32_t unit_bytes, unit_channels, row_units;
    const char *suffix; // Makes a scalar's name that of a unit.
    image source, destination;
} blur;

static void blur_near(const blur *b, uint32_t radius)
{
    const bool on_gpu = b->call->on_gpu;
    const uint32_t span = TBC_BLUR_TILE_FLOATS / b->unit_channels, step = on_gpu ? TBC_BLUR_RUN : TBC_SIMD_WIDTH;
    const uint32_t tile_units = TBC_BLUR_RUN * (span + on_gpu);
    tbc_blur_parameters parameters = {b->row_units, b->shape.height, b->source.pitch, b->destination.pitch,
                                      .reach = (span - 2 * TBC_MAX(radius, 1) * b->tunings.stride) / step * step};
    tbc_blur_weights(&b->shape, radius, parameters.weights);
    char kernel[64];
    snprintf(kernel, sizeof kernel, "blur_near<%s%s, float%s>", b->source.scalar, b->suffix, b->suffix);
    tbc_pass pass = {
        .file = TBC_KERNELS_BLUR,
        .kernel = kernel,
        .tunings = b->tunings,
        TBC_PARAMETERS(parameters),
        .arrays = {b->source.extent, b->destination.extent},
        .threadgroup_lengths = {tile_units * b->unit_channels * sizeof(float),
                                on_gpu ? TBC_BLUR_RUN * (parameters.reach + 1) * b->unit_bytes : 0},
        .groups = {tbc_divide_up(b->row_units, parameters.reach), tbc_divide_up(b->shape.height, TBC_BLUR_RUN), 1},
    };
    pass.tunings.simdgroups = on_gpu ? 4 : 1;
    pass.tunings.width = radius;
    pass.tunings.rows = parameters.reach;
    tbc_call_run(b->call, pass);
}

static void blur_columns(const blur *b, const tbc_column_filter *filter, image from, image to)
{
    const tbc_blur_parameters parameters = {b->row_units, filter->height, from.pitch, to.pitch,
                                            .reach = filter->most_taps};
    char kernel[64];
    snprintf(kernel, sizeof kernel, "blur_columns<%s%s, %s%s, float%s>", from.scalar, b->suffix, to.scalar, b->suffix,
             b->suffix);
    tbc_call_run(b->call, (tbc_pass){
                              .file = TBC_KERNELS_BLUR,
                              .kernel = kernel,
                              .tunings = {.simdgroups = 4, .rows = filter->block_rows},
                              TBC_PARAMETERS(parameters),
                              .arrays = {from.extent, to.extent, filter->blocks, filter->weights},
                              .threads = {b->row_units, tbc_divide_up(filter->height, filter->block_rows), 1},
                          });
}

static void blur_far(const blur *b)
{
    const tbc_blur_plan *plan = tbc_blur_plan_for(b->call, &b->shape);
    if (!plan)
        return;
    // An odd number of cache lines apart, rows do not compete for the same sets.
    const uint32_t pitch = (tbc_divide_up(b->row_units * b->unit_channels * sizeof(float), LINE) | 1) * LINE;
    image few[2];
    for (int i = 0; i < 2; i++)
        few[i] = (image){tbc_call_scratch(b->call, (size_t)plan->down.height * pitch), pitch, "float"};
    blur_columns(b, &plan->down, b->source, few[0]);

    const tbc_blur_parameters parameters = {b->row_units, plan->down.height, pitch, pitch, .reach = plan->radius};
    char kernel[64];
    snprintf(kernel, sizeof kernel, "blur_rows<float%s>", b->suffix);
    tbc_call_run(b->call, (tbc_pass){
                              .file = TBC_KERNELS_BLUR,
                              .kernel = kernel,
                              .tunings = b->tunings,
                              TBC_PARAMETERS(parameters),
                              .arrays = {few[0].extent, few[1].extent, plan->across},
                              .threads = {b->row_units, plan->down.height, 1},
                              .group_size = {256, 1, 1},
                          });
    blur_columns(b, &plan->up, few[1], b->destination);
}

static const channel_type *type_of(const tbc_pixel_format_info *format)
{
    const bool is_linear = format->shaded == TBC_SCALAR_FLOAT && !format->srgb && !format->stencil;
    for (size_t i = 0; is_linear && i < TBC_COUNT(channel_types); i++)
        if (channel_types[i].scalar == format->stored)
            return &channel_types[i];
    return NULL;
}

static bool check_texture(tbc_call *call, const char *name, tbc_texture *texture, uint32_t usage)
{
    if (!tbc_call_require(call, texture, "`%s` is NULL", name) ||
        !tbc_call_hold(call, "texture", texture, texture->device))
        return false;
    if (!type_of(tbc_pixel_format_get_info(texture->info.format)))
        tbc_commands_fail(call->commands, TBC_ERROR_UNSUPPORTED,
                          "%s: `%s` is %s, but must be 8-bit unorm without sRGB, half or float", call->name, name,
                          tbc_texture_format_name(texture));
    tbc_call_require(call, texture->info.type == TBC_TEXTURE_2D, "`%s` is a %s texture, but must be 2-D", name,
                     tbc_texture_type_name(texture->info.type));
    return tbc_call_require(call, texture->info.usage & usage, "`%s` lacks TBC_USAGE_SHADER_%s", name,
                            usage == TBC_USAGE_SHADER_READ ? "READ" : "WRITE");
}

static bool check_desc(tbc_call *call, const tbc_blur_desc *desc)
{
    if (!check_texture(call, "source", desc->source, TBC_USAGE_SHADER_READ) ||
        !check_texture(call, "destination", desc->destination, TBC_USAGE_SHADER_WRITE))
        return false;
    const tbc_texture_info *from = &desc->source->info, *to = &desc->destination->info;
    tbc_call_require(call, from->width == to->width && from->height == to->height && from->format == to->format,
                     "`source` is %zux%zu %s and `destination` %zux%zu %s, but they must be alike", from->width,
                     from->height, tbc_texture_format_name(desc->source), to->width, to->height,
                     tbc_texture_format_name(desc->destination));
    tbc_call_require(call, (unsigned)desc->edge <= TBC_EDGE_ZERO, "`edge` is %d, which is no tbc_edge", desc->edge);
    return tbc_call_require(call, isfinite(desc->sigma) && desc->sigma >= 0,
                            "`sigma` is %g, but must be finite and not negative", desc->sigma);
}

static image image_of(const blur *b, const tbc_texture *texture, const char *scalar, bool written)
{
    const tbc_level_record *level = &texture->record.levels[0];
    const tbc_buffer_ref place = {texture->memory, level->address - tbc_buffer_gpu_address(texture->memory)};
    const size_t bytes = (size_t)(level->height - 1) * level->row_bytes + b->row_units * b->unit_bytes;
    return (image){written ? tbc_call_output(b->call, "destination", place, bytes, 1)
                           : tbc_call_input(b->call, "source", place, bytes, 1),
                   level->row_bytes, scalar};
}

void tbc_gaussian_blur_sized(tbc_command_buffer *commands, const tbc_blur_desc *given, size_t given_size)
{
    tbc_blur_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_gaussian_blur", &desc, sizeof desc, given, given_size) ||
        !check_desc(&call, &desc))
        return;
    const tbc_texture_info *info = &desc.source->info;
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(info->format);
    const channel_type *type = type_of(format);
    const uint32_t stride = call.on_gpu ? 1 : format->channels;
    blur b = {
        .call = &call,
        .shape = {fmin(desc.sigma, widest_sigma), type->cutoff, info->width, info->height, desc.edge},
        .tunings = {.options = desc.edge == TBC_EDGE_ZERO ? TBC_OPTION_ZERO_EDGE : 0, .stride = stride},
        .unit_bytes = format->bytes / stride,
        .unit_channels = format->channels / stride,
        .row_units = info->width * stride,
    };
    b.suffix = b.unit_channels == 4 ? "4" : b.unit_channels == 2 ? "2" : "";
    b.source = image_of(&b, desc.source, type->name, false);
    b.destination = image_of(&b, desc.destination, type->name, true);
    const double radius = tbc_blur_radius(&b.shape);
    if (radius <= TBC_BLUR_MOST_RADIUS)
        blur_near(&b, (uint32_t)radius);
    else
        blur_far(&b);
    tbc_call_end(&call);
}
