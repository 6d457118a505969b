// Checks a pipeline's vertex formats, pixel formats and blending, and fills in their defaults.
#include "base/numbers.h"
#include "format/reflection.h"
#include "render/program.h"

enum { MOST_VERTEX_BUFFERS = TBC_BUFFER_SLOTS - TBC_SLOT_VERTICES };

bool tbc_program_fail(const tbc_function *function, tbc_error **err, tbc_error_code code, const char *format, ...)
{
    tbc_text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&reason, format, arguments);
    va_end(arguments);
    const tbc_reflection *reflection = function->reflection;
    tbc_fail(err, code, "%s:%u: %s function '%s': %s", reflection->file, reflection->line,
             reflection->stage == TBC_STAGE_VERTEX ? "vertex" : "fragment", reflection->name, tbc_text_string(&reason));
    tbc_text_free(&reason);
    return false;
}

static tbc_scalar widened(tbc_scalar scalar)
{
    switch (scalar) {
    case TBC_SCALAR_HALF:
    case TBC_SCALAR_FLOAT: return TBC_SCALAR_FLOAT;
    case TBC_SCALAR_CHAR:
    case TBC_SCALAR_SHORT:
    case TBC_SCALAR_INT: return TBC_SCALAR_INT;
    case TBC_SCALAR_UCHAR:
    case TBC_SCALAR_USHORT:
    case TBC_SCALAR_UINT: return TBC_SCALAR_UINT;
    default: return TBC_SCALAR_NONE;
    }
}

uint32_t tbc_attribute_size(const tbc_vertex_attribute *attribute)
{
    return attribute->packing ? 4 : attribute->components * (uint32_t)tbc_scalar_size(attribute->scalar);
}

// What is wrong with the format, or NULL.
static const char *judge_attribute(const tbc_vertex_attribute *format, const tbc_type *type)
{
    tbc_scalar stored = widened(format->scalar), shaded = widened(type->scalar);
    if (!stored || format->components > 4 || (uint32_t)format->packing > TBC_VERTEX_RGB10A2)
        return "needs 1 to 4 components of char to uint, half or float, and a packing that exists";
    if (format->packing &&
        (format->components != 4 || !format->normalized ||
         (format->packing == TBC_VERTEX_BGRA8 ? format->scalar != TBC_SCALAR_UCHAR : format->scalar != stored)))
        return "is packed, so it must be four normalised components: of uchar for BGRA8, of int or uint for RGB10A2";
    if (format->normalized && (stored == TBC_SCALAR_FLOAT || (format->scalar == stored && !format->packing)))
        return "is normalised, which takes 8 or 16-bit integers";
    if (format->offset % tbc_scalar_size(format->scalar))
        return "has an offset that is not a multiple of its scalar's size";
    if (format->buffer_index >= TBC_BUFFER_SLOTS)
        return "has a buffer index past the last slot, 30";
    if (shaded != TBC_SCALAR_FLOAT &&
        (format->normalized || stored != shaded || tbc_scalar_size(format->scalar) > tbc_scalar_size(type->scalar)))
        return "does not fit that type: an integer can be widened, but not narrowed, normalised or changed in sign";
    return NULL;
}

static bool is_short_vector(const tbc_type *type)
{
    return (type->kind == TBC_TYPE_SCALAR || type->kind == TBC_TYPE_VECTOR) && widened(type->scalar);
}

bool tbc_program_use_attribute(tbc_program *program, const tbc_member *member, int64_t number, tbc_error **err)
{
    const tbc_function *function = program->desc.vertex_function;
    const tbc_type *type = member->type;
    if (number < 0 || number >= TBC_VERTEX_ATTRIBUTES || !is_short_vector(type) || program->attributes >> number & 1)
        return tbc_program_fail(function, err, TBC_ERROR_INVALID_ARGUMENT,
                                "'%s' is %s [[attribute(%lld)]], but must be a number or vector with an index of its "
                                "own, from 0 to %d",
                                member->name, type->name, (long long)number, TBC_VERTEX_ATTRIBUTES - 1);
    tbc_vertex_attribute *format = &program->desc.attributes[number];
    format->scalar = format->scalar ? format->scalar : type->scalar;
    format->components = format->components ? format->components : format->packing ? 4 : type->rows;
    const char *fault = judge_attribute(format, type);
    if (fault)
        return tbc_program_fail(function, err, TBC_ERROR_INVALID_ARGUMENT,
                                "'%s' is %s, and the format of attribute %d %s", member->name, type->name, (int)number,
                                fault);
    program->attributes |= 1U << number;
    program->float_attributes |= (uint32_t)(widened(type->scalar) == TBC_SCALAR_FLOAT) << number;
    program->vertex_buffers |= 1U << format->buffer_index;
    return true;
}

bool tbc_program_use_color(tbc_program *program, const tbc_member *member, int64_t number, tbc_error **err)
{
    const tbc_function *function = program->desc.fragment_function;
    tbc_scalar shaded = widened(member->type->scalar);
    if (number < 0 || number >= TBC_COLOR_TARGETS || !is_short_vector(member->type))
        return tbc_program_fail(function, err, TBC_ERROR_INVALID_ARGUMENT,
                                "a colour is %s [[color(%lld)]], but must be a number or vector with an index from 0 "
                                "to %d",
                                member->type->name, (long long)number, TBC_COLOR_TARGETS - 1);
    tbc_pixel_format *format = &program->desc.colors[number].format;
    if (program->stands_alone && !*format)
        *format = shaded == TBC_SCALAR_FLOAT ? TBC_FORMAT_RGBA8_UNORM
                  : shaded == TBC_SCALAR_INT ? TBC_FORMAT_RGBA32_SINT
                                             : TBC_FORMAT_RGBA32_UINT;
    const tbc_pixel_format_info *info = tbc_pixel_format_get_info(*format);
    return !info || info->shaded == shaded ||
           tbc_program_fail(function, err, TBC_ERROR_INVALID_ARGUMENT,
                            "colour %d is %s, but its target is %s, which holds %s", (int)number, member->type->name,
                            info->name, tbc_scalar_name(info->shaded));
}

static bool check_layout(tbc_program *program, uint32_t index, tbc_error **err)
{
    tbc_vertex_layout *layout = &program->desc.layouts[index];
    uint64_t end = 0;
    for (uint32_t i = 0; i < TBC_VERTEX_ATTRIBUTES; i++) {
        const tbc_vertex_attribute *attribute = &program->desc.attributes[i];
        if (program->attributes >> i & 1 && attribute->buffer_index == index)
            end = TBC_MAX(end, (uint64_t)attribute->offset + tbc_attribute_size(attribute));
    }
    layout->stride = layout->stride ? layout->stride : (uint32_t)tbc_round_up(end, 4);
    layout->step_rate = TBC_MAX(layout->step_rate, 1);
    return tbc_check_enum("a layout's step function", layout->step_function, TBC_STEP_CONSTANT, err) &&
           ((layout->stride && layout->stride % 4 == 0) ||
            tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                     "the stride of vertex buffer %u is %u, but must be a multiple of 4", index, layout->stride));
}

static bool check_blend(const tbc_program *program, tbc_blend *blend, tbc_error **err)
{
    blend->source = blend->source ? blend->source : TBC_BLEND_ONE;
    blend->destination = blend->destination ? blend->destination : TBC_BLEND_ZERO;
    const tbc_blend_factor factors[] = {blend->source, blend->destination};
    for (size_t i = 0; i < TBC_COUNT(factors); i++) {
        if (!tbc_check_enum("a blend factor", factors[i], TBC_BLEND_SOURCE_ALPHA_SATURATED, err))
            return false;
        if (factors[i] >= TBC_BLEND_SOURCE1_COLOR && factors[i] <= TBC_BLEND_ONE_MINUS_SOURCE1_ALPHA &&
            !program->writes_second_color)
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                            "a blend factor reads a second source, but no output is [[color(0), index(1)]]");
    }
    return tbc_check_enum("a blend operation", blend->operation, TBC_BLEND_MAX, err);
}

static bool check_color(tbc_program *program, uint32_t number, tbc_error **err)
{
    tbc_color_target *target = &program->desc.colors[number];
    const tbc_pixel_format_info *info = tbc_pixel_format_get_info(target->format);
    if (!info || info->depth || info->stencil)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "colour target %u has format %d, which holds no colours",
                        number, target->format);
    if (target->blending && info->shaded != TBC_SCALAR_FLOAT)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "colour target %u is %s, and integers cannot be blended",
                        number, info->name);
    return tbc_check_enum("a target's kept_channels", target->kept_channels, TBC_CHANNEL_ALL, err) &&
           (!target->blending ||
            (check_blend(program, &target->rgb, err) && check_blend(program, &target->alpha, err)));
}

bool tbc_program_check_formats(tbc_program *program, tbc_error **err)
{
    tbc_render_pipeline_desc *desc = &program->desc;
    if (program->stands_alone && program->writes_depth)
        desc->depth_format = TBC_FORMAT_DEPTH32_FLOAT;
    if (program->stands_alone && program->writes_stencil)
        desc->stencil_format = TBC_FORMAT_STENCIL8;
    for (uint32_t i = 0; i < TBC_BUFFER_SLOTS; i++)
        if (program->vertex_buffers >> i & 1 && !check_layout(program, i, err))
            return false;
    for (uint32_t i = 0; i < TBC_COLOR_TARGETS; i++)
        if (desc->colors[i].format && !check_color(program, i, err))
            return false;
    const tbc_pixel_format_info *depth = tbc_pixel_format_get_info(desc->depth_format);
    const tbc_pixel_format_info *stencil = tbc_pixel_format_get_info(desc->stencil_format);
    if (desc->depth_format && !(depth && depth->depth))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "depth_format is %d, which holds no depth",
                        desc->depth_format);
    if (desc->stencil_format && !(stencil && stencil->stencil))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "stencil_format is %d, which holds no stencil",
                        desc->stencil_format);
    return __builtin_popcount(program->vertex_buffers) <= MOST_VERTEX_BUFFERS ||
           tbc_fail(err, TBC_ERROR_LIMIT, "the attributes lie in %d buffers, but the limit is %d; interleave some",
                    __builtin_popcount(program->vertex_buffers), MOST_VERTEX_BUFFERS);
}
