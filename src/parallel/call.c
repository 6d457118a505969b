#include "parallel/call.h"

#include "runtime/bindings.h"
#include "runtime/resource.h"

enum { SPARE_BYTES = 256 };

bool tbc_call_begin(tbc_call *call, tbc_command_buffer *commands, const char *name, void *desc, size_t size,
                    const void *given, size_t given_size)
{
    *call = (tbc_call){.name = name, .commands = commands, .next_array = TBC_SCRATCH_ARRAYS};
    call->encoder = tbc_encoder_begin(commands, sizeof(tbc_encoder), "compute", name);
    if (!tbc_call_is_well(call))
        return false;
    call->on_gpu = commands->device->info.is_gpu;
    tbc_error *error = NULL;
    if (!desc || tbc_desc_read(desc, size, given, given_size, &error))
        call->toolbox = tbc_toolbox_of(commands->queue, &error);
    return tbc_commands_keep_error(commands, error);
}

void tbc_call_end(tbc_call *call)
{
    tbc_encoder_end(call->encoder);
}

bool tbc_call_is_well(const tbc_call *call)
{
    return tbc_encoder_is_recording(call->encoder);
}

bool tbc_call_require(tbc_call *call, bool condition, const char *format, ...)
{
    if (condition)
        return tbc_call_is_well(call);
    tbc_text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&reason, format, arguments);
    va_end(arguments);
    tbc_commands_fail(call->commands, TBC_ERROR_INVALID_ARGUMENT, "%s: %s", call->name, tbc_text_string(&reason));
    tbc_text_free(&reason);
    return false;
}

bool tbc_call_hold(tbc_call *call, const char *kind, void *object, const tbc_device *owner)
{
    return tbc_call_is_well(call) && tbc_encoder_hold(call->encoder, kind, object, owner);
}

static bool overlap(tbc_extent a, tbc_extent b)
{
    const uint64_t start = tbc_extent_address(a), other = tbc_extent_address(b);
    return a.length && start < other + b.length && other < start + a.length;
}

static tbc_extent admit(tbc_call *call, const char *name, tbc_buffer_ref place, size_t count, size_t item_size,
                        bool written)
{
    if (!place.buffer || !tbc_call_hold(call, "buffer", place.buffer, place.buffer->device))
        return (tbc_extent){0};
    const tbc_extent extent = {place.buffer, place.offset, count * item_size};
    const size_t length = tbc_buffer_length(place.buffer), alignment = TBC_MIN(item_size, sizeof(uint32_t));
    if (place.offset > length || count > (length - place.offset) / item_size)
        tbc_call_require(call, false, "`%s` needs %zu times %zu bytes at offset %zu, but %s has %zu", name, count,
                         item_size, place.offset, tbc_object_title("buffer", place.buffer).text, length);
    tbc_call_require(call, tbc_extent_address(extent) % alignment == 0,
                     "`%s` is at offset %zu, but must lie at a multiple of %zu", name, place.offset, alignment);
    for (const struct tbc_named_extent *other = call->extents; other < call->extents + call->extent_count; other++)
        tbc_call_require(call, !(written || other->written) || !overlap(extent, other->extent),
                         "`%s` overlaps `%s`; give each its own memory", name, other->name);
    if (!count)
        return (tbc_extent){0};
    call->extents[call->extent_count++] = (struct tbc_named_extent){name, extent, written};
    return extent;
}

tbc_extent tbc_call_input(tbc_call *call, const char *name, tbc_buffer_ref place, size_t count, size_t item_size)
{
    tbc_call_require(call, place.buffer || !count, "`%s` has no buffer", name);
    return admit(call, name, place, count, item_size, false);
}

tbc_extent tbc_call_output(tbc_call *call, const char *name, tbc_buffer_ref place, size_t count, size_t item_size)
{
    return admit(call, name, place, count, item_size, true);
}

tbc_extent tbc_call_output_over(tbc_call *call, const char *name, tbc_buffer_ref place, tbc_extent input)
{
    // The input's entry gives way, so that the output is still checked against all the others.
    if (place.buffer && tbc_buffer_gpu_address(place.buffer) + place.offset == tbc_extent_address(input))
        for (size_t i = 0; i < call->extent_count; i++) {
            const struct tbc_named_extent *entry = &call->extents[i];
            if (!entry->written && tbc_extent_address(entry->extent) == tbc_extent_address(input) &&
                entry->extent.length == input.length) {
                call->extents[i] = call->extents[--call->extent_count];
                break;
            }
        }
    return tbc_call_output(call, name, place, input.length / sizeof(uint32_t), sizeof(uint32_t));
}

tbc_rows tbc_call_texture(tbc_call *call, const char *name, tbc_texture *texture, uint32_t usage)
{
    const bool written = usage == TBC_USAGE_SHADER_WRITE;
    if (!tbc_call_require(call, texture, "`%s` is NULL", name) ||
        !tbc_call_hold(call, "texture", texture, texture->device) ||
        !tbc_call_require(call, texture->info.type == TBC_TEXTURE_2D, "`%s` is a %s texture, but must be 2-D", name,
                          tbc_texture_type_name(texture->info.type)) ||
        !tbc_call_require(call, texture->info.usage & usage, "`%s` lacks TBC_USAGE_SHADER_%s", name,
                          written ? "WRITE" : "READ"))
        return (tbc_rows){0};
    const tbc_slice_bytes bytes = tbc_texture_slice_bytes(texture, 0, 0);
    const tbc_buffer_ref place = {texture->memory, bytes.offset};
    return (tbc_rows){admit(call, name, place, bytes.length, 1, written), texture->record.levels[0].row_bytes};
}

tbc_count tbc_call_count(tbc_call *call, size_t count, tbc_buffer_ref count_from)
{
    if (count > TBC_MAX_ITEMS)
        tbc_commands_fail(call->commands, TBC_ERROR_LIMIT,
                          "%s: %zu items are more than the limit of %zu; work in parts", call->name, count,
                          TBC_MAX_ITEMS);
    tbc_call_require(call, count || !count_from.buffer,
                     "with `count_from`, `count` is the most that there can be, and must not be 0");
    return (tbc_count){(uint32_t)count, admit(call, "count_from", count_from, 1, sizeof(uint32_t), false)};
}

void tbc_call_check_type(tbc_call *call, tbc_scalar type)
{
    tbc_call_require(
        call, type == TBC_SCALAR_NONE || type == TBC_SCALAR_UINT || type == TBC_SCALAR_INT || type == TBC_SCALAR_FLOAT,
        "`type` is %d, but must be TBC_SCALAR_UINT, _INT or _FLOAT", type);
}

// Takes over the reference and the error.
static tbc_extent borrow(tbc_call *call, tbc_buffer *buffer, size_t length, tbc_error *error)
{
    const bool held = tbc_commands_keep_error(call->commands, error) && tbc_commands_hold(call->commands, buffer);
    tbc_release(buffer);
    return held ? (tbc_extent){buffer, 0, length} : (tbc_extent){0};
}

static tbc_extent scratch_in(tbc_call *call, tbc_scratch_slot slot, size_t length)
{
    if (!length || !tbc_call_is_well(call))
        return (tbc_extent){0};
    tbc_error *error = NULL;
    tbc_buffer *buffer = tbc_toolbox_scratch(call->toolbox, slot, length, &error);
    return borrow(call, buffer, length, error);
}

tbc_extent tbc_call_scratch(tbc_call *call, size_t length)
{
    return scratch_in(call, call->next_array++, length);
}

void tbc_call_clear(tbc_call *call, tbc_extent extent)
{
    tbc_command *command = tbc_call_is_well(call) ? tbc_encoder_add(call->encoder, TBC_COMMAND_FILL, "clear") : NULL;
    if (command)
        command->fill.area =
            tbc_copy_run((tbc_copy_side){0}, tbc_device_side(extent.buffer, extent.offset), extent.length);
}

typedef struct binder {
    tbc_call *call;
    tbc_slot_table bindings;
    unsigned next;
} binder;

static void bind_array(binder *b, tbc_extent extent)
{
    if (!extent.length)
        extent = scratch_in(b->call, TBC_SCRATCH_SPARE, SPARE_BYTES);
    b->bindings.buffers[b->next++] = (tbc_buffer_binding){extent.buffer, tbc_buffer_gpu_address(extent.buffer),
                                                          extent.offset + extent.length, extent.offset};
}

static void bind_bytes(binder *b, const void *bytes, size_t length)
{
    tbc_buffer_binding *binding = &b->bindings.buffers[b->next++];
    binding->length = length;
    tbc_commands_add_bytes(b->call->commands, bytes, length, &binding->base);
}

// Returns the notes.
static tbc_extent start_chain(tbc_call *call, tbc_pass *pass)
{
    tbc_chain *chain = pass->chain;
    chain->count = tbc_count_for_kernel(*pass->count);
    const uint64_t tiles = pass->groups[0] = TBC_MAX(tbc_divide_up(chain->count.most, pass->tile_size), 1);
    chain->first_notes = (uint32_t)tbc_round_up(tiles, TBC_SIMD_WIDTH);
    chain->later_notes = (uint32_t)tbc_round_up(chain->first_notes / TBC_SIMD_WIDTH, TBC_SIMD_WIDTH);
    const size_t length = (chain->first_notes + (TBC_CHAIN_LEVELS - 1) * chain->later_notes) * sizeof(uint64_t);
    tbc_error *error = NULL;
    tbc_buffer *notes = tbc_toolbox_notes(call->toolbox, length, &chain->tag, &error);
    return borrow(call, notes, length, error);
}

static void bind_all(binder *b, tbc_pass *pass)
{
    tbc_call *call = b->call;
    const tbc_extent notes = pass->chain ? start_chain(call, pass) : (tbc_extent){0};
    bind_bytes(b, pass->parameters, pass->parameter_size);
    if (pass->count)
        bind_array(b, pass->count->found);
    if (pass->chain)
        bind_array(b, notes);
    if (pass->chain && !call->on_gpu) {
        const tbc_extent tickets = scratch_in(call, TBC_SCRATCH_TICKETS, sizeof(uint32_t));
        tbc_call_clear(call, tickets);
        bind_array(b, tickets);
    }
    for (size_t i = 0; i < TBC_COUNT(pass->arrays); i++)
        bind_array(b, pass->arrays[i]);
    for (size_t i = 0; i < TBC_COUNT(pass->threadgroup_lengths); i++)
        b->bindings.threadgroup_lengths[i] = (uint32_t)tbc_round_up(pass->threadgroup_lengths[i], 16);
}

static tbc_launch launch_of(const tbc_pass *pass)
{
    const tbc_size group_size = {tbc_kernel_threads(&pass->kernel), 1, 1};
    if (pass->kernel.indirect)
        return (tbc_launch){TBC_LAUNCH_INDIRECT, .group_size = group_size,
                            .indirect = tbc_extent_address(pass->indirect)};
    const tbc_size groups = {TBC_MAX(pass->groups[0], 1), TBC_MAX(pass->groups[1], 1), 1};
    return (tbc_launch){TBC_LAUNCH_GROUPS, groups, .group_size = group_size};
}

void tbc_call_run(tbc_call *call, tbc_pass pass)
{
    if (!tbc_call_is_well(call))
        return;
    tbc_error *error = NULL;
    tbc_compute_pipeline *pipeline = tbc_toolbox_pipeline(call->toolbox, &pass.kernel, &error);
    if (!tbc_commands_keep_error(call->commands, error) || !tbc_commands_hold(call->commands, pipeline))
        return;
    binder b = {.call = call};
    bind_all(&b, &pass);
    const tbc_launch launch = launch_of(&pass);
    if (tbc_call_is_well(call))
        tbc_encoder_dispatch(call->encoder, pipeline, &b.bindings, &launch);
}

bool tbc_can_dispatch(tbc_compute_encoder *encoder, const char *caller, const void *object)
{
    if (encoder && !object)
        tbc_commands_fail(tbc_compute_encoder_command_buffer(encoder), TBC_ERROR_INVALID_ARGUMENT,
                          "%s: its second argument is NULL", caller);
    return object != NULL;
}
