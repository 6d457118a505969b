// A pass's attachments: checking them, and their load actions. Targets are drawn in place, so storing is no work.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "render/encoder.h"
#include "runtime/resource.h"

enum { CLEARED_COLUMNS = 256 };
static const uint64_t default_indirect_primitives = 1 << 24;

const char *tbc_target_name(uint32_t number)
{
    static const char *const names[TBC_TARGETS] = {"color0", "color1", "color2", "color3", "color4",
                                                   "color5", "color6", "color7", "depth",  "stencil"};
    return names[number];
}

static const tbc_attachment *attachment_at(const tbc_render_pass_desc *desc, uint32_t number)
{
    return number == TBC_TARGET_DEPTH     ? &desc->depth
           : number == TBC_TARGET_STENCIL ? &desc->stencil
                                          : &desc->colors[number];
}

static bool check_attachment(const tbc_attachment *attachment, uint32_t number, tbc_error **err)
{
    const tbc_texture *texture = attachment->texture;
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(texture->info.format);
    const char *name = tbc_target_name(number);
    tbc_title title = tbc_object_title("texture", texture);
    bool suits = number == TBC_TARGET_DEPTH     ? format->depth
                 : number == TBC_TARGET_STENCIL ? format->stencil
                                                : !format->depth && !format->stencil;
    if (!suits)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s is %s, so it cannot be the %s attachment", title.text,
                        format->name, name);
    if (!(texture->info.usage & TBC_USAGE_RENDER_TARGET))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "the %s attachment needs TBC_USAGE_RENDER_TARGET, which %s lacks", name, title.text);
    if (attachment->slice >= tbc_texture_level_size(texture, attachment->level).depth)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "the %s attachment is slice %u of level %u, but %s has %u levels, the first with %zu slices",
                        name, attachment->slice, attachment->level, title.text, texture->info.mip_levels,
                        tbc_texture_level_size(texture, 0).depth);
    return (texture->info.type != TBC_TEXTURE_BUFFER ||
            tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s is a buffer texture, which cannot be drawn to",
                     title.text)) &&
           tbc_check_enum("a load action", attachment->load, TBC_LOAD_CLEAR, err) &&
           tbc_check_enum("a store action", attachment->store, TBC_STORE_STORE, err);
}

static bool attach(tbc_render_encoder *encoder, const tbc_render_pass_desc *desc, uint32_t number, tbc_error **err)
{
    const tbc_attachment *attachment = attachment_at(desc, number);
    tbc_texture *texture = attachment->texture;
    if (!TBC_HOLD(&encoder->base, "texture", texture) || !check_attachment(attachment, number, err))
        return false;
    const tbc_level_record *level = &texture->record.levels[attachment->level];
    if (desc->width > level->width || desc->height > level->height)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the pass is %ux%u, but its %s attachment is only %ux%u",
                        desc->width, desc->height, tbc_target_name(number), level->width, level->height);
    encoder->width = TBC_MIN(encoder->width, level->width);
    encoder->height = TBC_MIN(encoder->height, level->height);
    const tbc_slice_bytes bytes = tbc_texture_slice_bytes(texture, attachment->level, attachment->slice);
    encoder->targets[number] =
        (tbc_target){texture->info.format, tbc_bind_range(texture->memory, bytes.offset, bytes.length)};
    encoder->state.row_bytes[number] = level->row_bytes;
    return true;
}

static uint32_t bits_of(double value, tbc_scalar shaded)
{
    float narrow = (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    if (shaded == TBC_SCALAR_FLOAT)
        return bits;
    double low = shaded == TBC_SCALAR_INT ? INT32_MIN : 0, high = shaded == TBC_SCALAR_INT ? INT32_MAX : UINT32_MAX;
    return isnan(value) ? 0 : (uint32_t)(int64_t)TBC_MAX(low, TBC_MIN(value, high));
}

static void clear(tbc_render_encoder *encoder, uint32_t number, const double *given)
{
    const tbc_target *target = &encoder->targets[number];
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(target->format);
    tbc_scalar shaded = number == TBC_TARGET_STENCIL ? TBC_SCALAR_UINT : format->shaded;
    double values[4] = {number == TBC_TARGET_DEPTH, 0, 0, 1};
    if (given)
        memcpy(values, given, (number < TBC_COLOR_TARGETS ? 4 : 1) * sizeof *values);
    tbc_clear_parameters parameters = {
        .layout = tbc_pixel_format_layout(target->format),
        .is_integer = shaded != TBC_SCALAR_FLOAT,
        .row_bytes = encoder->state.row_bytes[number],
        .width = encoder->width,
        .height = encoder->height,
        .only_word = format->depth && format->stencil ? number - TBC_TARGET_DEPTH + 1 : 0,
    };
    for (size_t i = 0; i < TBC_COUNT(values); i++)
        parameters.bits[i] = bits_of(values[i], shaded) & (number == TBC_TARGET_STENCIL ? UINT8_MAX : UINT32_MAX);
    const tbc_buffer_binding buffers[] = {tbc_bind_bytes(&encoder->base, &parameters, sizeof parameters),
                                          target->memory};
    const tbc_size groups = {tbc_divide_up(encoder->width, CLEARED_COLUMNS),
                             tbc_divide_up(encoder->height, TBC_CLEARED_ROWS), 1};
    tbc_run_chore(&encoder->base, TBC_CLEAR, buffers, TBC_COUNT(buffers),
                  (tbc_launch){TBC_LAUNCH_GROUPS, groups, {CLEARED_COLUMNS, 1, 1}, 0});
}

bool tbc_pass_open(tbc_render_encoder *encoder, const tbc_render_pass_desc *desc, tbc_error **err)
{
    encoder->width = desc->width ? desc->width : UINT32_MAX;
    encoder->height = desc->height ? desc->height : UINT32_MAX;
    for (uint32_t i = 0; i < TBC_TARGETS; i++)
        if (attachment_at(desc, i)->texture && !attach(encoder, desc, i, err))
            return false;
    if (encoder->width > TBC_LARGEST_PASS || encoder->height > TBC_LARGEST_PASS)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "a render pass needs an attachment, or a width and a height of at most %d", TBC_LARGEST_PASS);
    uint64_t most = desc->max_indirect_primitives;
    if (most > TBC_MOST_PRIMITIVES)
        return tbc_fail(err, TBC_ERROR_LIMIT, "max_indirect_primitives is %llu; the limit is 2^32",
                        (unsigned long long)most);
    encoder->max_indirect_primitives = most ? most : default_indirect_primitives;
    for (uint32_t i = 0; i < TBC_TARGETS; i++) {
        const tbc_attachment *attachment = attachment_at(desc, i);
        if (attachment->texture && (attachment->load ? attachment->load == TBC_LOAD_CLEAR : i >= TBC_COLOR_TARGETS))
            clear(encoder, i, attachment->clear);
    }
    return true;
}
