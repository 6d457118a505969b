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
    tbc_slot_table bindings;
} tbc_compute_state;

tbc_compute_encoder *tbc_compute_encoder_begin_sized(tbc_command_buffer *commands,
                                                     const tbc_compute_encoder_desc *given, size_t given_size)
{
    tbc_compute_encoder_desc desc;
    tbc_commands_read_desc(commands, &desc, sizeof desc, given, given_size);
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

static tbc_slots slots_of(tbc_compute_encoder *encoder)
{
    tbc_compute_state *state = state_of(encoder);
    return state ? (tbc_slots){&encoder->base, &state->bindings} : (tbc_slots){0};
}

const tbc_compute_pipeline *tbc_compute_encoder_pipeline(tbc_compute_encoder *encoder)
{
    const tbc_compute_state *state = state_of(encoder);
    return state ? state->pipeline : NULL;
}

void tbc_compute_encoder_set_pipeline(tbc_compute_encoder *encoder, tbc_compute_pipeline *pipeline)
{
    tbc_compute_state *state = state_of(encoder);
    if (state && TBC_HOLD(&encoder->base, "pipeline", pipeline))
        state->pipeline = pipeline;
}

void tbc_compute_encoder_set_buffer(tbc_compute_encoder *encoder, tbc_buffer *buffer, size_t offset, uint32_t index)
{
    tbc_slots_set_buffer(slots_of(encoder), buffer, offset, index);
}

void tbc_compute_encoder_set_buffer_offset(tbc_compute_encoder *encoder, size_t offset, uint32_t index)
{
    tbc_slots_set_buffer_offset(slots_of(encoder), offset, index);
}

void tbc_compute_encoder_set_bytes(tbc_compute_encoder *encoder, const void *bytes, size_t length, uint32_t index)
{
    tbc_slots_set_bytes(slots_of(encoder), bytes, length, index);
}

void tbc_compute_encoder_set_texture(tbc_compute_encoder *encoder, tbc_texture *texture, uint32_t index)
{
    tbc_slots_set_texture(slots_of(encoder), texture, index);
}

void tbc_compute_encoder_set_sampler(tbc_compute_encoder *encoder, tbc_sampler *sampler, uint32_t index)
{
    tbc_slots_set_sampler(slots_of(encoder), sampler, index);
}

void tbc_compute_encoder_set_threadgroup_memory_length(tbc_compute_encoder *encoder, size_t length, uint32_t index)
{
    tbc_slot_table *bindings = tbc_slots_check(slots_of(encoder), "threadgroup memory", index, TBC_THREADGROUP_SLOTS);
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
    if (state_of(encoder))
        (void)TBC_HOLD(&encoder->base, "buffer", buffer);
}

void tbc_compute_encoder_use_texture(tbc_compute_encoder *encoder, tbc_texture *texture, uint32_t access)
{
    (void)access;
    if (state_of(encoder))
        (void)TBC_HOLD(&encoder->base, "texture", texture);
}

void tbc_compute_encoder_use_sampler(tbc_compute_encoder *encoder, tbc_sampler *sampler)
{
    if (state_of(encoder))
        (void)TBC_HOLD(&encoder->base, "sampler", sampler);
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
    if (tbc_commands_keep_error(encoder->base.commands, error) && TBC_HOLD(&encoder->base, "buffer", groups))
        dispatch(encoder, (tbc_launch){.kind = TBC_LAUNCH_INDIRECT, .group_size = group_size, .indirect = address});
}

void tbc_compute_encoder_memory_barrier(tbc_compute_encoder *encoder)
{
    tbc_compute_state *state = state_of(encoder);
    if (state)
        state->may_overlap = false;
}
