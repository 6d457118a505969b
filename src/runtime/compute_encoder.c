#include "base/numbers.h"
#include "runtime/bindings.h"
#include "runtime/object.h"
#include "runtime/resource.h"

enum { THREADGROUP_ALIGNMENT = 16, INDIRECT_BYTES = 3 * sizeof(uint32_t) };

struct tbc_compute_encoder {
    tbc_encoder base;
};

typedef struct tbc_compute_state {
    tbc_compute_pipeline *pipeline;
    bool concurrent;
    bool may_overlap; // The next dispatch need not wait for the last.
    tbc_bindings bindings;
} tbc_compute_state;

tbc_compute_encoder *tbc_compute_encoder_begin_sized(tbc_command_buffer *commands,
                                                     const tbc_compute_encoder_desc *given, size_t given_size)
{
    tbc_compute_encoder_desc desc;
    tbc_error *error = NULL;
    tbc_desc_read(&desc, sizeof desc, given, given_size, commands ? &error : NULL);
    tbc_commands_keep_error(commands, error);
    tbc_compute_encoder *encoder = tbc_encoder_begin(commands, sizeof *encoder, "compute", desc.label);
    if (!encoder)
        return NULL;
    if (!commands->compute_state)
        commands->compute_state = tbc_commands_allocate(commands, sizeof(tbc_compute_state));
    if (commands->compute_state)
        *commands->compute_state =
            (tbc_compute_state){.concurrent = desc.concurrent, .bindings.threadgroups_unset = UINT32_MAX};
    return encoder;
}

TBC_DEFINE_ENCODER(tbc_compute_encoder)

// NULL when there is nothing to do.
static tbc_compute_state *state_of(tbc_compute_encoder *encoder)
{
    return tbc_encoder_is_recording((tbc_encoder *)encoder) ? encoder->base.commands->compute_state : NULL;
}

static tbc_bindings *slot_of(tbc_compute_encoder *encoder, const char *kind, uint32_t index, uint32_t slots)
{
    tbc_compute_state *state = state_of(encoder);
    if (state && index >= slots)
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_LIMIT, "%s index %u is past the last slot, %u", kind, index,
                          slots - 1);
    return state && index < slots ? &state->bindings : NULL;
}

#define HOLD(encoder, kind, object) (!(object) || tbc_encoder_hold(&(encoder)->base, kind, object, (object)->device))

void tbc_compute_encoder_set_pipeline(tbc_compute_encoder *encoder, tbc_compute_pipeline *pipeline)
{
    tbc_compute_state *state = state_of(encoder);
    if (state && HOLD(encoder, "pipeline", pipeline))
        state->pipeline = pipeline;
}

static void set_offset(tbc_compute_encoder *encoder, tbc_buffer_binding *binding, size_t offset, uint32_t index)
{
    if (offset > binding->length)
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                          "offset %zu at buffer index %u is past the end of %s, which has %zu bytes", offset, index,
                          binding->buffer ? tbc_object_title("buffer", binding->buffer).text : "what is bound there",
                          binding->length);
    binding->offset = offset;
}

void tbc_compute_encoder_set_buffer(tbc_compute_encoder *encoder, tbc_buffer *buffer, size_t offset, uint32_t index)
{
    tbc_bindings *bindings = slot_of(encoder, "buffer", index, TBC_BUFFER_SLOTS);
    if (!bindings || !HOLD(encoder, "buffer", buffer))
        return;
    bindings->buffers[index] =
        (tbc_buffer_binding){buffer, tbc_buffer_gpu_address(buffer), tbc_buffer_length(buffer), 0};
    set_offset(encoder, &bindings->buffers[index], buffer ? offset : 0, index);
}

void tbc_compute_encoder_set_buffer_offset(tbc_compute_encoder *encoder, size_t offset, uint32_t index)
{
    tbc_bindings *bindings = slot_of(encoder, "buffer", index, TBC_BUFFER_SLOTS);
    if (bindings)
        set_offset(encoder, &bindings->buffers[index], offset, index);
}

void tbc_compute_encoder_set_bytes(tbc_compute_encoder *encoder, const void *bytes, size_t length, uint32_t index)
{
    tbc_bindings *bindings = slot_of(encoder, "buffer", index, TBC_BUFFER_SLOTS);
    if (!bindings)
        return;
    tbc_command_buffer *commands = encoder->base.commands;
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

void tbc_compute_encoder_set_texture(tbc_compute_encoder *encoder, tbc_texture *texture, uint32_t index)
{
    tbc_bindings *bindings = slot_of(encoder, "texture", index, TBC_TEXTURE_SLOTS);
    if (bindings && HOLD(encoder, "texture", texture))
        bindings->textures[index] = texture;
}

void tbc_compute_encoder_set_sampler(tbc_compute_encoder *encoder, tbc_sampler *sampler, uint32_t index)
{
    tbc_bindings *bindings = slot_of(encoder, "sampler", index, TBC_SAMPLER_SLOTS);
    if (bindings && HOLD(encoder, "sampler", sampler))
        bindings->samplers[index] = sampler;
}

void tbc_compute_encoder_set_threadgroup_memory_length(tbc_compute_encoder *encoder, size_t length, uint32_t index)
{
    tbc_bindings *bindings = slot_of(encoder, "threadgroup memory", index, TBC_THREADGROUP_SLOTS);
    if (bindings && length > TBC_MAX_THREADGROUP_BYTES)
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_LIMIT,
                          "threadgroup memory at index %u is %zu bytes long, but Metal allows %d", index, length,
                          TBC_MAX_THREADGROUP_BYTES);
    if (!bindings)
        return;
    bindings->threadgroup_lengths[index] = (uint32_t)tbc_round_up(length, THREADGROUP_ALIGNMENT);
    bindings->threadgroups_unset &= ~(1U << index);
}

// Commands run in order whatever they touch, so how a resource is used makes no difference.
void tbc_compute_encoder_use_buffer(tbc_compute_encoder *encoder, tbc_buffer *buffer, uint32_t access)
{
    (void)access;
    if (state_of(encoder) && buffer)
        tbc_encoder_hold(&encoder->base, "buffer", buffer, buffer->device);
}

void tbc_compute_encoder_use_texture(tbc_compute_encoder *encoder, tbc_texture *texture, uint32_t access)
{
    (void)access;
    if (state_of(encoder) && texture)
        tbc_encoder_hold(&encoder->base, "texture", texture, texture->device);
}

void tbc_compute_encoder_use_sampler(tbc_compute_encoder *encoder, tbc_sampler *sampler)
{
    if (state_of(encoder) && sampler)
        tbc_encoder_hold(&encoder->base, "sampler", sampler, sampler->device);
}

static void dispatch(tbc_compute_encoder *encoder, tbc_launch launch)
{
    tbc_compute_state *state = state_of(encoder);
    if (!state)
        return;
    if (!state->pipeline) {
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_STATE,
                          "a dispatch has no pipeline; call set_pipeline first");
        return;
    }
    if (launch.kind == TBC_LAUNCH_THREADS && !launch.group_size.width && !launch.group_size.height &&
        !launch.group_size.depth)
        launch.group_size = tbc_compute_pipeline_group_size(state->pipeline, launch.size);
    size_t before = encoder->base.commands->command_count;
    tbc_command *command = tbc_encoder_dispatch(&encoder->base, state->pipeline, &state->bindings, &launch);
    if (!command)
        return;
    command->concurrent =
        state->may_overlap && encoder->base.commands->command_count == before + 1; // No copy came first.
    state->may_overlap = state->concurrent;
}

void tbc_compute_encoder_dispatch_threads(tbc_compute_encoder *encoder, tbc_size threads, tbc_size group_size)
{
    dispatch(encoder, (tbc_launch){.kind = TBC_LAUNCH_THREADS, .size = threads, .group_size = group_size});
}

void tbc_compute_encoder_dispatch_threadgroups(tbc_compute_encoder *encoder, tbc_size groups, tbc_size group_size)
{
    dispatch(encoder, (tbc_launch){.kind = TBC_LAUNCH_GROUPS, .size = groups, .group_size = group_size});
}

void tbc_compute_encoder_dispatch_indirect(tbc_compute_encoder *encoder, tbc_buffer *groups, size_t offset,
                                           tbc_size group_size)
{
    if (!state_of(encoder))
        return;
    tbc_error *error = NULL;
    uint64_t address = tbc_buffer_gpu_address(groups) + offset;
    if (tbc_buffer_check_range(groups, offset, INDIRECT_BYTES, &error) && address % sizeof(uint32_t))
        tbc_fail(&error, TBC_ERROR_INVALID_ARGUMENT, "indirect counts at offset %zu of %s must lie at a multiple of 4",
                 offset, tbc_object_title("buffer", groups).text);
    if (tbc_commands_keep_error(encoder->base.commands, error) && HOLD(encoder, "buffer", groups))
        dispatch(encoder, (tbc_launch){.kind = TBC_LAUNCH_INDIRECT, .group_size = group_size, .indirect = address});
}

void tbc_compute_encoder_memory_barrier(tbc_compute_encoder *encoder)
{
    tbc_compute_state *state = state_of(encoder);
    if (state)
        state->may_overlap = false;
}
