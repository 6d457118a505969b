#include "tune/watched.h"

#include <stdlib.h>

#include "base/numeric.h"
#include "runtime/object.h"
#include "runtime/resource.h"

static bool make_copy(tbc_watched *watched, tbc_error **err)
{
    if (watched->buffer) {
        watched->saved_buffer =
            tbc_own_buffer(watched->buffer->device, tbc_buffer_length(watched->buffer), "tuner's copy", err);
        return watched->saved_buffer != NULL;
    }
    const tbc_texture_info *info = &watched->texture->info;
    tbc_texture_desc desc = {
        .type = info->type,
        .format = info->format,
        .width = info->width,
        .height = info->height,
        .depth = info->depth,
        .array_length = info->array_length,
        .mip_levels = info->mip_levels,
        .label = "tuner's copy",
    };
    watched->saved_texture = tbc_texture_create(watched->texture->device, &desc, err);
    return watched->saved_texture != NULL;
}

static void copy_all(const tbc_watched *list, tbc_command_buffer *commands, bool back)
{
    tbc_blit_encoder *blit =
        tbc_blit_encoder_begin(commands, &(tbc_blit_encoder_desc){.label = back ? "restore" : "save"});
    for (const tbc_watched *watched = list; watched; watched = watched->next) {
        tbc_buffer *buffers[] = {watched->buffer, watched->saved_buffer};
        tbc_texture *textures[] = {watched->texture, watched->saved_texture};
        if (watched->buffer)
            tbc_blit_encoder_copy_buffer(blit, buffers[back], 0, buffers[!back], 0, tbc_buffer_length(watched->buffer));
        else
            tbc_blit_encoder_copy_texture(blit, textures[back], textures[!back]);
    }
    tbc_blit_encoder_end(blit);
}

bool tbc_watched_save(tbc_watched *list, tbc_command_buffer *commands, tbc_error **err)
{
    for (tbc_watched *watched = list; watched; watched = watched->next)
        if (!make_copy(watched, err))
            return false;
    copy_all(list, commands, false);
    return true;
}

void tbc_watched_restore(const tbc_watched *list, tbc_command_buffer *commands)
{
    if (list)
        copy_all(list, commands, true);
}

static tbc_array *read_buffer(const tbc_buffer *buffer, tbc_scalar scalar, tbc_error **err)
{
    const tbc_number_info *number = &tbc_numbers[scalar];
    size_t length = tbc_buffer_length(buffer), count = length / number->size;
    tbc_array view = {.data = malloc(length), .dtype = number->name, .rank = 1, .shape = &count};
    bool ok = view.data ? tbc_buffer_read(buffer, 0, view.data, length, err) : tbc_fail_memory(err);
    tbc_array *array = ok ? tbc_array_convert(&view, NULL, err) : NULL;
    free(view.data);
    return array;
}

// A last bit that differs in a float can tip a texel's rounding, so textures may differ by a step of their format.
static tbc_tolerance tolerance_of(const tbc_watched *watched, tbc_tolerance for_floats)
{
    if (watched->buffer)
        return tbc_numbers[watched->scalar].floating ? for_floats : (tbc_tolerance){0};
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(watched->texture->info.format);
    if (format->stored == TBC_SCALAR_FLOAT)
        return for_floats;
    if (format->stored == TBC_SCALAR_HALF)
        return (tbc_tolerance){for_floats.relative + 0x1p-10, for_floats.absolute};
    return (tbc_tolerance){.absolute = format->normalized && format->stored != TBC_SCALAR_NONE};
}

static tbc_array *read_result(const tbc_watched *watched, tbc_error **err)
{
    return watched->buffer ? read_buffer(watched->buffer, watched->scalar, err)
                           : tbc_array_from_texture(watched->texture, 0, err);
}

static bool check(tbc_watched *watched, tbc_queue *queue, tbc_tolerance for_floats, tbc_error **err)
{
    tbc_buffer *memory = watched->buffer ? watched->buffer : watched->texture->memory;
    if (!watched->reference && !watched->snapshot.bytes) {
        watched->snapshot = tbc_snapshot_take(queue, memory);
        return (watched->buffer && watched->snapshot.bytes) || (watched->reference = read_result(watched, err));
    }
    if (tbc_snapshot_matches(&watched->snapshot, queue, memory))
        return true;
    if (!watched->reference)
        watched->reference = read_buffer(watched->snapshot.bytes, watched->scalar, err);
    tbc_array *result = watched->reference ? read_result(watched, err) : NULL;
    const tbc_tolerance tolerance = tolerance_of(watched, for_floats);
    const bool ok = result && tbc_array_compare(result, watched->reference, &tolerance, err);
    tbc_array_release(result);
    return ok;
}

bool tbc_watched_check(tbc_watched *list, tbc_queue *queue, tbc_tolerance for_floats, tbc_error **err)
{
    bool ok = true;
    for (tbc_watched *watched = list; ok && watched; watched = watched->next)
        ok = check(watched, queue, for_floats, err);
    return ok;
}

void tbc_watched_free(tbc_watched *list)
{
    for (tbc_watched *watched = list; watched; watched = watched->next) {
        tbc_release(watched->buffer);
        tbc_release(watched->saved_buffer);
        tbc_release(watched->texture);
        tbc_release(watched->saved_texture);
        tbc_snapshot_free(&watched->snapshot);
        tbc_array_release(watched->reference);
    }
}
