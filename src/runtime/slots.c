// Binding resources, for every kind of encoder that does.
#include "runtime/bindings.h"
#include "runtime/object.h"

tbc_slot_table *tbc_slots_check(tbc_slots slots, const char *kind, uint32_t index, uint32_t count)
{
    if (slots.bindings && index >= count)
        tbc_commands_fail(slots.encoder->commands, TBC_ERROR_LIMIT, "%s index %u is past the last slot, %u", kind,
                          index, count - 1);
    return index < count ? slots.bindings : NULL;
}

static void set_offset(tbc_slots slots, tbc_buffer_binding *binding, size_t offset, uint32_t index)
{
    if (offset > binding->length)
        tbc_commands_fail(slots.encoder->commands, TBC_ERROR_INVALID_ARGUMENT,
                          "offset %zu at buffer index %u is past the end of %s, which has %zu bytes", offset, index,
                          binding->buffer ? tbc_object_title("buffer", binding->buffer).text : "what is bound there",
                          binding->length);
    binding->offset = offset;
}

void tbc_slots_set_buffer(tbc_slots slots, tbc_buffer *buffer, size_t offset, uint32_t index)
{
    tbc_slot_table *bindings = tbc_slots_check(slots, "buffer", index, TBC_BUFFER_SLOTS);
    if (!bindings || !TBC_HOLD(slots.encoder, "buffer", buffer))
        return;
    bindings->buffers[index] =
        (tbc_buffer_binding){buffer, tbc_buffer_gpu_address(buffer), tbc_buffer_length(buffer), 0};
    set_offset(slots, &bindings->buffers[index], buffer ? offset : 0, index);
}

void tbc_slots_set_buffer_offset(tbc_slots slots, size_t offset, uint32_t index)
{
    tbc_slot_table *bindings = tbc_slots_check(slots, "buffer", index, TBC_BUFFER_SLOTS);
    if (bindings)
        set_offset(slots, &bindings->buffers[index], offset, index);
}

void tbc_slots_set_bytes(tbc_slots slots, const void *bytes, size_t length, uint32_t index)
{
    tbc_slot_table *bindings = tbc_slots_check(slots, "buffer", index, TBC_BUFFER_SLOTS);
    if (!bindings)
        return;
    tbc_command_buffer *commands = slots.encoder->commands;
    tbc_buffer_binding *binding = &bindings->buffers[index];
    *binding = (tbc_buffer_binding){.length = length};
    if (length > TBC_MAX_SET_BYTES)
        tbc_commands_fail(commands, TBC_ERROR_LIMIT,
                          "set_bytes at index %u got %zu bytes, but the limit is %d; use a buffer", index, length,
                          TBC_MAX_SET_BYTES);
    else if (length && !bytes)
        tbc_commands_fail(commands, TBC_ERROR_INVALID_ARGUMENT, "set_bytes at index %u got NULL", index);
    else if (length)
        tbc_commands_add_bytes(commands, bytes, length, &binding->base);
}

void tbc_slots_set_texture(tbc_slots slots, tbc_texture *texture, uint32_t index)
{
    tbc_slot_table *bindings = tbc_slots_check(slots, "texture", index, TBC_TEXTURE_SLOTS);
    if (bindings && TBC_HOLD(slots.encoder, "texture", texture))
        bindings->textures[index] = texture;
}

void tbc_slots_set_sampler(tbc_slots slots, tbc_sampler *sampler, uint32_t index)
{
    tbc_slot_table *bindings = tbc_slots_check(slots, "sampler", index, TBC_SAMPLER_SLOTS);
    if (bindings && TBC_HOLD(slots.encoder, "sampler", sampler))
        bindings->samplers[index] = sampler;
}
