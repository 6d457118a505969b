// Uploaded resources, from one dispatch to the next: handing them to an encoder, swapping and clearing them.
#include <string.h>

#include "bind/bindings.h"
#include "runtime/devices.h"

static void encode(const tbc_binding *info, tbc_compute_encoder *encoder)
{
    if (info->nested && info->buffer)
        tbc_compute_encoder_use_buffer(encoder, info->buffer, info->access);
    else if (info->nested && info->texture)
        tbc_compute_encoder_use_texture(encoder, info->texture, info->access);
    else if (info->nested)
        tbc_compute_encoder_use_sampler(encoder, info->sampler);
    else if (info->kind == TBC_BINDING_BUFFER && info->bytes)
        tbc_compute_encoder_set_bytes(encoder, info->bytes, info->length, info->index);
    else if (info->kind == TBC_BINDING_BUFFER)
        tbc_compute_encoder_set_buffer(encoder, info->buffer, info->offset, info->index);
    else if (info->kind == TBC_BINDING_TEXTURE)
        tbc_compute_encoder_set_texture(encoder, info->texture, info->index);
    else if (info->kind == TBC_BINDING_SAMPLER)
        tbc_compute_encoder_set_sampler(encoder, info->sampler, info->index);
    else if (info->kind == TBC_BINDING_THREADGROUP)
        tbc_compute_encoder_set_threadgroup_memory_length(encoder, info->length, info->index);
}

static bool is_unused_memory(const tbc_binding *info)
{
    return !info->required && !info->nested &&
           ((info->kind == TBC_BINDING_BUFFER && info->index < TBC_BUFFER_SLOTS) ||
            (info->kind == TBC_BINDING_TEXTURE && info->index < TBC_TEXTURE_SLOTS));
}

// An argument that is not used may share its slot with one that is, so it is left out. The checker judges even loads
// that are discarded, so for it they go first.
void tbc_bindings_encode(const tbc_bindings *bindings, tbc_compute_encoder *encoder)
{
    if (!bindings || !bindings->uploaded)
        return;
    EACH_BOUND (place, bindings) {
        if (tbc_device_checks(bindings->device) && is_unused_memory(&place->info))
            encode(&place->info, encoder);
    }
    EACH_BOUND (place, bindings) {
        if (place->info.required || place->info.nested)
            encode(&place->info, encoder);
    }
}

static tbc_binding *find_resource(tbc_bindings *bindings, const char *name, tbc_error **err)
{
    tbc_place *place = tbc_place_find_uploaded(bindings, name, err);
    return place && tbc_place_ensure_buffer(bindings, place, err) ? &place->info : NULL;
}

static bool check_swap(const tbc_binding *a, const tbc_binding *b, tbc_error **err)
{
    if (a->nested || b->nested || !a->texture != !b->texture)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "cannot swap '%s' and '%s': it takes two buffers or two textures, outside argument buffers",
                        a->name, b->name);
    if (!a->texture)
        return a->length == b->length ||
               tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "cannot swap '%s', of %zu bytes, and '%s', of %zu", a->name,
                        a->length, b->name, b->length);
    tbc_size first = tbc_texture_level_size(a->texture, 0), second = tbc_texture_level_size(b->texture, 0);
    return memcmp(&first, &second, sizeof first) == 0 ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "cannot swap '%s', of %zux%zux%zu, and '%s', of %zux%zux%zu",
                    a->name, first.width, first.height, first.depth, b->name, second.width, second.height,
                    second.depth);
}

bool tbc_bindings_swap(tbc_bindings *bindings, const char *first, const char *second, tbc_error **err)
{
    tbc_binding *a = find_resource(bindings, first, err), *b = a ? find_resource(bindings, second, err) : NULL;
    if (!b || !check_swap(a, b, err))
        return false;
    tbc_binding old = *a;
    a->buffer = b->buffer, a->offset = b->offset, a->texture = b->texture;
    b->buffer = old.buffer, b->offset = old.offset, b->texture = old.texture;
    return true;
}

bool tbc_bindings_clear(tbc_bindings *bindings, const char *name, tbc_blit_encoder *encoder, tbc_error **err)
{
    const tbc_binding *info = find_resource(bindings, name, err);
    if (info)
        tbc_binding_clear(info, encoder);
    return info;
}
