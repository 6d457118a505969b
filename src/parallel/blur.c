#include <math.h>

#include "parallel/blur_plan.h"
#include "runtime/resource.h"

enum { LINE = 128 }; // Of a GPU's cache, in bytes.

static const double widest_sigma = 1e12; // No float can tell a wider one from it.

typedef struct channel_type {
    tbc_scalar scalar;
    double cutoff; // The weight beyond it is well below the type's precision.
} channel_type;

static const channel_type channel_types[] = {{TBC_SCALAR_UCHAR, 3.5}, {TBC_SCALAR_HALF, 4}, {TBC_SCALAR_FLOAT, 5}};

typedef struct blur {
    tbc_call *call;
    tbc_blur_shape shape;
    tbc_blur_unit unit;
    uint32_t unit_bytes, row_units, stride;
    tbc_rows source, destination;
} blur;

static tbc_blur_parameters parameters_for(const blur *b, tbc_rows from, tbc_rows to, uint32_t height, uint32_t reach)
{
    return (tbc_blur_parameters){b->row_units,  height, from.pitch, to.pitch, b->stride, b->shape.edge == TBC_EDGE_ZERO,
                                 .reach = reach};
}

static tbc_copy_side side_of(tbc_rows picture)
{
    tbc_copy_side side = tbc_device_side(picture.extent.buffer, picture.extent.offset);
    side.row_bytes = picture.pitch;
    return side;
}

static void copy(const blur *b)
{
    tbc_command *command = tbc_encoder_add(b->call->encoder, TBC_COMMAND_COPY, "copy");
    const tbc_box box = {.size = {b->row_units, b->shape.height, 1}, .texel_bytes = b->unit_bytes};
    if (command)
        command->copy = tbc_box_copy(&box, side_of(b->source), side_of(b->destination));
}

static void blur_near(const blur *b, uint32_t least_radius)
{
    const bool on_gpu = b->call->on_gpu;
    const tbc_kernel_choice kernel = tbc_blur_near_kernel(on_gpu, b->unit, least_radius);
    const uint32_t radius = kernel.tunings.width, reach = tbc_blur_near_reach(on_gpu, b->unit, radius * b->stride);
    const uint32_t row_floats = TBC_BLUR_TILE_FLOATS + (on_gpu ? b->unit.channels : 0);
    tbc_blur_parameters parameters = parameters_for(b, b->source, b->destination, b->shape.height, reach);
    tbc_blur_weights(&b->shape, radius, parameters.weights);
    tbc_call_run(b->call,
                 (tbc_pass){
                     .kernel = kernel,
                     TBC_PARAMETERS(parameters),
                     .arrays = {b->source.extent, b->destination.extent},
                     .threadgroup_lengths = {TBC_BLUR_RUN * row_floats * sizeof(float),
                                             on_gpu ? TBC_BLUR_RUN * (reach + 1) * b->unit_bytes : 0},
                     .groups = {tbc_divide_up(b->row_units, reach), tbc_divide_up(b->shape.height, TBC_BLUR_RUN)},
                 });
}

static void blur_columns(const blur *b, const tbc_blur_plan *plan, bool to_few_rows, tbc_rows few)
{
    const tbc_column_filter *filter = to_few_rows ? &plan->down : &plan->up;
    const tbc_rows from = to_few_rows ? b->source : few, to = to_few_rows ? few : b->destination;
    const tbc_blur_parameters parameters = parameters_for(b, from, to, filter->height, filter->most_taps);
    const tbc_kernel_choice kernel = tbc_blur_columns_kernel(b->call->on_gpu, b->unit, to_few_rows);
    tbc_call_run(b->call, (tbc_pass){
                              .kernel = kernel,
                              TBC_PARAMETERS(parameters),
                              .arrays = {from.extent, to.extent, filter->blocks, filter->weights},
                              .groups = {tbc_divide_up(b->row_units, tbc_kernel_threads(&kernel)),
                                         tbc_divide_up(filter->height, filter->block_rows)},
                          });
}

static void blur_far(const blur *b)
{
    const tbc_blur_plan *plan = tbc_blur_plan_for(b->call, &b->shape);
    if (!plan)
        return;
    // An odd number of cache lines apart, rows do not compete for the same sets.
    const uint32_t pitch = (tbc_divide_up(b->row_units * sizeof(float) * b->unit.channels, LINE) | 1) * LINE;
    tbc_rows few[2];
    for (int i = 0; i < 2; i++)
        few[i] = (tbc_rows){tbc_call_scratch(b->call, (size_t)plan->down.height * pitch), pitch};
    blur_columns(b, plan, true, few[0]);

    const tbc_blur_parameters parameters = parameters_for(b, few[0], few[1], plan->down.height, plan->radius);
    const tbc_kernel_choice kernel = tbc_blur_rows_kernel(b->call->on_gpu, b->unit);
    tbc_call_run(b->call, (tbc_pass){
                              .kernel = kernel,
                              TBC_PARAMETERS(parameters),
                              .arrays = {few[0].extent, few[1].extent, plan->across},
                              .groups = {tbc_divide_up(b->row_units, tbc_kernel_threads(&kernel)), plan->down.height},
                          });
    blur_columns(b, plan, false, few[1]);
}

static const channel_type *type_of(const tbc_pixel_format_info *format)
{
    const bool is_linear = format->shaded == TBC_SCALAR_FLOAT && !format->srgb && !format->stencil;
    for (size_t i = 0; is_linear && i < TBC_COUNT(channel_types); i++)
        if (channel_types[i].scalar == format->stored)
            return &channel_types[i];
    return NULL;
}

static bool check_format(tbc_call *call, const char *name, const tbc_texture *texture)
{
    if (!type_of(tbc_pixel_format_get_info(texture->info.format)))
        tbc_commands_fail(call->commands, TBC_ERROR_UNSUPPORTED,
                          "%s: `%s` is %s, but must be 8-bit unorm without sRGB, half or float", call->name, name,
                          tbc_texture_format_name(texture));
    return tbc_call_is_well(call);
}

static bool check_desc(tbc_call *call, const tbc_blur_desc *desc)
{
    if (!tbc_call_is_well(call) || !check_format(call, "source", desc->source) ||
        !check_format(call, "destination", desc->destination))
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

void tbc_gaussian_blur_sized(tbc_command_buffer *commands, const tbc_blur_desc *given, size_t given_size)
{
    tbc_blur_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_gaussian_blur", &desc, sizeof desc, given, given_size))
        return;
    const tbc_rows source = tbc_call_texture(&call, "source", desc.source, TBC_USAGE_SHADER_READ);
    const tbc_rows destination = tbc_call_texture(&call, "destination", desc.destination, TBC_USAGE_SHADER_WRITE);
    if (!check_desc(&call, &desc))
        return;
    const tbc_texture_info *info = &desc.source->info;
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(info->format);
    const channel_type *type = type_of(format);
    const uint32_t stride = call.on_gpu ? 1 : format->channels;
    const blur b = {
        .call = &call,
        .shape = {fmin(desc.sigma, widest_sigma), type->cutoff, info->width, info->height, desc.edge},
        .unit = {type->scalar, format->channels / stride},
        .unit_bytes = format->bytes / stride,
        .row_units = info->width * stride,
        .stride = stride,
        .source = source,
        .destination = destination,
    };
    const double radius = tbc_blur_radius(&b.shape);
    if (radius == 0)
        copy(&b);
    else if (radius <= TBC_BLUR_MOST_RADIUS)
        blur_near(&b, (uint32_t)radius);
    else
        blur_far(&b);
    tbc_call_end(&call);
}
