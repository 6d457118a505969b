// Making and filling the resources.
#include <string.h>

#include "base/numbers.h"
#include "bind/bindings.h"

// On CUDA this much travels in the launch's own parameters.
enum { MAX_INLINE_BYTES = 1024 };

static bool check_complete(const tbc_bindings *bindings, tbc_error **err)
{
    tbc_text missing = {0};
    for (const tbc_place *place = bindings->places; place; place = place->next)
        if (place->info.required && !place->info.bound)
            tbc_text_format(&missing, "%s'%s' (%s, %s)", missing.size ? ", " : "", place->info.name,
                            tbc_place_noun(place), place->info.type->name);
    bool ok =
        (!missing.size && !missing.failed) || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' needs a value for %s",
                                                       bindings->reflection->name, tbc_text_string(&missing));
    tbc_text_free(&missing);
    return ok;
}

static bool is_same_kind(const tbc_place *a, const tbc_place *b)
{
    return tbc_place_is_buffer(a)    ? tbc_place_is_buffer(b)
           : tbc_place_is_texture(a) ? tbc_place_is_texture(b)
                                     : a->info.kind == b->info.kind;
}

tbc_place *tbc_place_origin(tbc_bindings *bindings, tbc_place *place, size_t *offset, tbc_error **err)
{
    tbc_path path = {.place = place};
    const tbc_place *budget = bindings->places; // A chain with more links than there are places is a circle.
    for (*offset = 0; path.place->contents.alias; budget = budget->next) {
        const char *alias = path.place->contents.alias;
        size_t step = path.place->contents.offset;
        if (!tbc_path_find(bindings, alias, &path, err))
            return NULL;
        *offset += TBC_MIN(step, SIZE_MAX / 4 - TBC_MIN(*offset, SIZE_MAX / 4)) + path.offset;
        const char *fault = !budget                                  ? "the names go round in a circle"
                            : !path.place->info.bound                ? "that has no value"
                            : !is_same_kind(place, path.place)       ? "that is another kind of argument"
                            : *offset && !tbc_place_is_buffer(place) ? "only a buffer takes an offset"
                                                                     : NULL;
        if (fault) {
            tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' cannot share '%s': %s", place->info.name, alias, fault);
            return NULL;
        }
    }
    return path.place;
}

static bool make_buffer(tbc_bindings *bindings, tbc_place *place, const void *bytes, tbc_error **err)
{
    tbc_contents *contents = &place->contents;
    if (contents->buffer || !tbc_place_is_buffer(place))
        return true;
    tbc_buffer_desc desc = {
        .length = contents->block.size, .storage = TBC_STORAGE_PRIVATE, .contents = bytes, .label = place->info.name};
    return (contents->buffer = tbc_buffer_create(bindings->device, &desc, err));
}

// A struct whose only given members are resources has no bytes yet.
static bool make_room_for_address(const tbc_place *place, tbc_error **err)
{
    tbc_contents *holder = &place->parent->contents;
    size_t length = tbc_round_up(place->parent_offset + sizeof(uint64_t), place->parent->info.type->size);
    if (holder->alias || holder->external || (holder->shape && length > holder->block.size))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "cannot set '%s', because '%s' is %s", place->info.name,
                        place->parent->info.name, holder->alias || holder->external ? "another's memory" : "too short");
    return tbc_block_own(&holder->block, length, err);
}

// One array given for several arguments must be one buffer, or the results of one would hide the others'.
static void share_repeated_array(const tbc_bindings *bindings, tbc_place *place)
{
    const tbc_contents *mine = &place->contents;
    if (!tbc_place_is_buffer(place) || mine->buffer || mine->block.owned || !mine->block.bytes)
        return;
    for (tbc_place *other = bindings->places; other != place; other = other->next) {
        tbc_contents *theirs = &other->contents;
        if (tbc_place_is_buffer(other) && theirs->block.bytes == mine->block.bytes &&
            theirs->block.size == mine->block.size && (mine->target || theirs->target)) {
            if (!theirs->target) {
                theirs->target = mine->target;
                theirs->target_layout = (tbc_layout){0};
            }
            place->contents = (tbc_contents){.alias = other->info.name};
            return;
        }
    }
}

static bool make_resources(tbc_bindings *bindings, tbc_error **err)
{
    EACH_BOUND (place, bindings) {
        if (place->parent && !make_room_for_address(place, err))
            return false;
    }
    EACH_BOUND (place, bindings) {
        share_repeated_array(bindings, place);
        size_t offset;
        tbc_place *origin = tbc_place_origin(bindings, place, &offset, err);
        if (!origin)
            return false;
        bool travels_inline = origin == place && place->constant && place->contents.block.size <= MAX_INLINE_BYTES;
        if (travels_inline && !place->contents.external ? !tbc_block_own(&place->contents.block, 0, err)
                                                        : !make_buffer(bindings, origin, NULL, err))
            return false;
    }
    return true;
}

static bool publish(tbc_bindings *bindings, tbc_place *place, tbc_error **err)
{
    size_t offset;
    const tbc_place *origin = tbc_place_origin(bindings, place, &offset, err);
    if (!origin)
        return false;
    const tbc_contents *contents = &origin->contents;
    tbc_binding *info = &place->info;
    info->buffer = contents->buffer;
    info->offset = contents->offset + offset;
    info->length = contents->block.size - TBC_MIN(offset, contents->block.size);
    info->bytes = tbc_place_is_buffer(place) && !contents->buffer ? contents->block.bytes : NULL;
    info->texture = contents->texture;
    info->sampler = contents->sampler;
    if (origin != place && info->buffer && info->length < TBC_MAX(info->type->size, 1))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' starts at byte %zu of the %zu in '%s', but one %s takes %zu", info->name, offset,
                        contents->block.size, origin->info.name, info->type->name, TBC_MAX(info->type->size, 1));
    if (place->parent) {
        uint64_t address = info->buffer    ? tbc_buffer_gpu_address(info->buffer) + info->offset
                           : info->texture ? tbc_texture_resource_id(info->texture)
                                           : tbc_sampler_resource_id(info->sampler);
        memcpy(place->parent->contents.block.bytes + place->parent_offset, &address, sizeof address);
    }
    return true;
}

static void release_bindings(void *bindings)
{
    tbc_bindings_release(bindings);
}

// A shared buffer with the block's bytes. The CPU reads them where they are, so the bindings must outlive it.
static tbc_buffer *make_staging(tbc_bindings *bindings, const tbc_place *place, tbc_error **err)
{
    const tbc_block *block = &place->contents.block;
    tbc_buffer_desc desc = {.length = block->size, .label = place->info.name};
    if (tbc_device_get_info(bindings->device)->is_gpu) {
        desc.contents = block->bytes;
        return tbc_buffer_create(bindings->device, &desc, err);
    }
    desc.host_memory = block->bytes;
    desc.deallocate = release_bindings;
    desc.user = bindings;
    tbc_buffer *staging = tbc_buffer_create(bindings->device, &desc, err);
    if (staging)
        tbc_bindings_retain(bindings);
    return staging;
}

void tbc_binding_clear(const tbc_binding *info, tbc_blit_encoder *encoder)
{
    if (info->texture)
        tbc_blit_encoder_clear_texture(encoder, info->texture);
    else
        tbc_blit_encoder_fill_buffer(encoder, info->buffer, info->offset, info->length, 0);
}

static bool has_mipmaps(const tbc_contents *contents)
{
    return contents->texture && contents->block.bytes && tbc_texture_get_info(contents->texture)->mip_levels > 1;
}

static bool record_fill(tbc_bindings *bindings, const tbc_place *place, tbc_command_buffer *commands, tbc_error **err)
{
    const tbc_contents *contents = &place->contents;
    tbc_buffer *staging = contents->block.bytes ? make_staging(bindings, place, err) : NULL;
    if (contents->block.bytes && !staging)
        return false;
    tbc_text label = {0};
    tbc_text_format(&label, "fill %s", place->info.name);
    tbc_command_buffer_push_debug_group(commands, tbc_text_string(&label));
    tbc_blit_encoder *encoder = tbc_blit_encoder_begin(commands, &(tbc_blit_encoder_desc){tbc_text_string(&label)});
    if (!staging)
        tbc_binding_clear(&place->info, encoder);
    else if (contents->texture)
        tbc_blit_encoder_copy_buffer_to_texture(encoder, staging, 0, 0, 0, contents->texture, NULL);
    else
        tbc_blit_encoder_copy_buffer(encoder, staging, 0, contents->buffer, 0, contents->block.size);
    if (has_mipmaps(contents))
        tbc_blit_encoder_generate_mipmaps(encoder, contents->texture);
    tbc_blit_encoder_end(encoder);
    tbc_command_buffer_pop_debug_group(commands);
    tbc_text_free(&label);
    tbc_buffer_release(staging);
    return true;
}

static bool fill_on_own_queue(tbc_bindings *bindings, const tbc_place *place, tbc_error **err)
{
    tbc_queue *queue = tbc_queue_create(bindings->device, NULL, err);
    tbc_command_buffer *commands = queue ? tbc_command_buffer_create(queue, NULL, err) : NULL;
    bool ok = commands && record_fill(bindings, place, commands, err);
    if (ok)
        tbc_command_buffer_commit(commands);
    ok = ok && tbc_command_buffer_wait(commands, err);
    tbc_command_buffer_release(commands);
    tbc_queue_release(queue);
    return ok;
}

static bool fill(tbc_bindings *bindings, const tbc_place *place, tbc_command_buffer *commands, tbc_error **err)
{
    const tbc_contents *contents = &place->contents;
    const tbc_block *block = &contents->block;
    if (contents->external || (!contents->buffer && !contents->texture))
        return true;
    if (commands)
        return record_fill(bindings, place, commands, err);
    if (!block->bytes && !bindings->uploaded) // New resources hold zeros.
        return true;
    if (!block->bytes || has_mipmaps(contents))
        return fill_on_own_queue(bindings, place, err);
    return contents->texture ? tbc_texture_write(contents->texture, NULL, block->bytes, 0, 0, err)
                             : tbc_buffer_write(contents->buffer, 0, block->bytes, block->size, err);
}

bool tbc_bindings_upload(tbc_bindings *bindings, tbc_command_buffer *commands, tbc_error **err)
{
    if (!bindings)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the bindings are NULL");
    if (!bindings->uploaded && (!check_complete(bindings, err) || !make_resources(bindings, err)))
        return false;
    EACH_BOUND (place, bindings) {
        if (!publish(bindings, place, err))
            return false;
    }
    EACH_BOUND (place, bindings) {
        if (!fill(bindings, place, commands, err))
            return false;
    }
    return bindings->uploaded = true;
}

bool tbc_place_ensure_buffer(tbc_bindings *bindings, tbc_place *place, tbc_error **err)
{
    return !place->info.bytes ||
           (make_buffer(bindings, place, place->info.bytes, err) && publish(bindings, place, err));
}
