// A draw is two dispatches for each batch of its primitives: one sets them up, and one draws the tiles.
#include <string.h>

#include "base/numbers.h"
#include "render/encoder.h"
#include "runtime/resource.h"

enum { SCRATCH_ALIGNMENT = 256, LARGE_PRIMITIVE = 4096 }; // The last is in pixels.

// A tile starts small, and grows until there are few enough: each must look through the whole batch.
typedef struct tiling {
    uint32_t most_tiles;
    uint32_t largest_shift[2];
    uint32_t widening; // How many doublings its width keeps ahead. A CPU prefetches only along long rows.
} tiling;

typedef struct device_habits {
    uint32_t tiles_per_group, widest_stamp;
    size_t batch_bytes;
    tiling tilings[2]; // For small primitives, and for large ones.
} device_habits;

static const device_habits cpu_habits = {1, 32, 60 << 20, {{512, {7, 7}, 0}, {512, {12, 7}, 9}}};
static const device_habits gpu_habits = {4, 16, 250 << 20, {{3000, {6, 5}, 0}, {20000, {7, 5}, 2}}};

typedef struct draw {
    tbc_render_encoder *encoder;
    const tbc_program *program;
    const device_habits *habits;
    tbc_draw_desc desc;
    tbc_raster_state *state;
    tbc_draw_plan plan;
    bool is_large; // Its primitives probably are.
    uint32_t batch_count, index_count;
    tbc_buffer_binding indices, restarts, batches; // The last is an indirect draw's.
    tbc_compute_pipeline *setup, *tiles;
} draw;

// Of MTLDrawPrimitivesIndirectArguments, or its indexed form.
static size_t indirect_bytes(const tbc_draw_desc *desc)
{
    return (desc->indices ? 5 : 4) * sizeof(uint32_t);
}

static uint32_t corner_count(tbc_primitive kind)
{
    if (kind == TBC_PRIMITIVE_POINT)
        return 1;
    return kind == TBC_PRIMITIVE_LINE || kind == TBC_PRIMITIVE_LINE_STRIP ? 2 : 3;
}

static bool check_counts(const tbc_draw_desc *desc, tbc_error **err)
{
    if (desc->indirect)
        return tbc_buffer_check_range(desc->indirect, desc->indirect_offset, indirect_bytes(desc), err) &&
               (desc->indirect_offset % 4 == 0 ||
                tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                         "indirect arguments at offset %zu must lie at a multiple of 4", desc->indirect_offset));
    if (desc->start > UINT32_MAX || desc->count > UINT32_MAX - desc->start || desc->base_instance > UINT32_MAX ||
        desc->instance_count > UINT32_MAX - desc->base_instance || desc->base_vertex < INT32_MIN ||
        desc->base_vertex > INT32_MAX)
        return tbc_fail(err, TBC_ERROR_LIMIT,
                        "a draw of %zu from %zu, with base vertex %td, and %zu instances from %zu passes 32 bits",
                        desc->count, desc->start, desc->base_vertex, desc->instance_count, desc->base_instance);
    return true;
}

static bool find_indices(draw *d, tbc_error **err)
{
    const tbc_draw_desc *desc = &d->desc;
    size_t size = desc->index_type == TBC_INDEX_UINT32 ? 4 : 2, offset = desc->index_offset;
    if (!tbc_check_enum("the index type", desc->index_type, TBC_INDEX_UINT32, err) ||
        !tbc_buffer_check_range(desc->indices, offset, desc->indirect ? size : (desc->start + desc->count) * size, err))
        return false;
    if (offset % size)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "indices at offset %zu must lie at a multiple of %zu", offset,
                        size);
    if (d->plan.is_strip && d->program->reads_primitive_id)
        return tbc_fail(err, TBC_ERROR_UNSUPPORTED,
                        "[[primitive_id]] in an indexed strip is not supported; draw a list");
    size_t count = desc->indirect ? (tbc_buffer_length(desc->indices) - offset) / size : desc->count;
    d->state->index_size = (uint32_t)size;
    d->index_count = (uint32_t)TBC_MIN(count, UINT32_MAX);
    static atomic_uint tags; // One that a stale word happens to match only costs time.
    if (d->plan.corners > (d->plan.is_strip ? 2 : 1))
        d->state->restart_tag = atomic_fetch_add(&tags, 2) + 0xA5000001;
    d->indices = tbc_bind_range(desc->indices, offset + (desc->indirect ? 0 : desc->start * size), count * size);
    d->plan.start = 0;
    d->plan.base_vertex = (uint32_t)desc->base_vertex;
    return true;
}

static bool plan_draw(draw *d, tbc_error **err)
{
    const tbc_draw_desc *desc = &d->desc;
    if (!tbc_check_enum("the primitive", desc->primitive, TBC_PRIMITIVE_POINT, err) || !check_counts(desc, err))
        return false;
    tbc_primitive kind = d->program->desc.rasterization_disabled ? TBC_PRIMITIVE_POINT : desc->primitive;
    d->plan = (tbc_draw_plan){
        .count = (uint32_t)desc->count,
        .instances = (uint32_t)TBC_MAX(desc->instance_count, 1),
        .start = (uint32_t)desc->start,
        .base_vertex = (uint32_t)desc->start,
        .base_instance = (uint32_t)desc->base_instance,
        .corners = corner_count(kind),
        .is_strip = kind == TBC_PRIMITIVE_TRIANGLE_STRIP || kind == TBC_PRIMITIVE_LINE_STRIP,
        .most_primitives = d->encoder->max_indirect_primitives,
    };
    if (!desc->indirect)
        d->plan.most_primitives = tbc_primitives_in(d->plan);
    d->state->is_strip = d->plan.is_strip;
    d->state->index_size = d->state->restart_tag = 0;
    return (d->plan.most_primitives <= TBC_MOST_PRIMITIVES ||
            tbc_fail(err, TBC_ERROR_LIMIT, "a draw has %llu primitives in all; the limit is 2^32",
                     (unsigned long long)d->plan.most_primitives)) &&
           (!desc->indices || find_indices(d, err));
}

static bool count_elements(const draw *d, tbc_error **err)
{
    const tbc_render_pipeline_desc *desc = &d->program->desc;
    for (uint32_t left = d->program->attributes; left; left &= left - 1) {
        const tbc_vertex_attribute *attribute = &desc->attributes[__builtin_ctz(left)];
        const tbc_buffer_binding *binding = &d->encoder->vertex.buffers[attribute->buffer_index];
        size_t length = binding->length - binding->offset,
               end = (size_t)attribute->offset + tbc_attribute_size(attribute);
        if (!binding->length || length > UINT32_MAX)
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "attribute %d lies in vertex buffer %u, which %s",
                            __builtin_ctz(left), attribute->buffer_index,
                            binding->length ? "is longer than 4 GiB from its offset"
                                            : "is not bound; call set_buffer first");
        d->state->elements[__builtin_ctz(left)] =
            length < end ? 0 : (uint32_t)((length - end) / desc->layouts[attribute->buffer_index].stride + 1);
    }
    return true;
}

static void choose_tiles(draw *d)
{
    tbc_raster_state *state = d->state;
    uint64_t area = (uint64_t)(state->high[0] - state->low[0] + 1) * (uint64_t)(state->high[1] - state->low[1] + 1);
    d->is_large = d->plan.corners == 3 && !d->desc.indirect && area / LARGE_PRIMITIVE >= d->plan.most_primitives;
    uint32_t *shift = state->tile_shift;
    const tiling *rule = &d->habits->tilings[d->is_large];
    const uint32_t *largest = rule->largest_shift;
    for (shift[0] = 4 + d->is_large, shift[1] = 3 - d->is_large; area >> (shift[0] + shift[1]) > rule->most_tiles;) {
        bool has_room = shift[0] < largest[0] && state->high[0] >> shift[0];
        bool widens = has_room && (shift[0] <= shift[1] + rule->widening || shift[1] == largest[1]);
        if (!widens && shift[1] == largest[1])
            break;
        shift[!widens]++;
    }
    for (int axis = 0; axis < 2; axis++) {
        state->first_tile[axis] = (uint32_t)state->low[axis] >> shift[axis];
        state->tiles[axis] = area ? ((uint32_t)state->high[axis] >> shift[axis]) - state->first_tile[axis] + 1 : 0;
    }
    d->plan.tile_groups[0] = (uint32_t)tbc_divide_up(state->tiles[0], d->habits->tiles_per_group);
    d->plan.tile_groups[1] = state->tiles[1];
}

// Cuts the draw into batches, and the scratch memory into its parts.
static bool lay_out(draw *d, tbc_buffer_binding *own)
{
    size_t record_bytes = tbc_program_record_bytes(d->program, d->plan.corners);
    size_t block_bytes = ((size_t)d->state->tiles[0] + d->state->tiles[1] + 1) * TBC_BLOCK / 8;
    size_t blocks = TBC_MIN(d->habits->batch_bytes / (TBC_BLOCK * record_bytes + block_bytes),
                            tbc_divide_up(d->plan.most_primitives, TBC_BLOCK));
    d->plan.batch_size = (uint32_t)(blocks * TBC_BLOCK);
    d->batch_count = (uint32_t)tbc_divide_up(d->plan.most_primitives, d->plan.batch_size);
    const struct {
        tbc_buffer_binding *binding;
        size_t length;
    } parts[] = {
        {&own[TBC_SLOT_RECORDS], d->plan.batch_size * record_bytes},
        {&own[TBC_SLOT_MASKS], blocks * block_bytes},
        {&own[TBC_SLOT_BOXES], (size_t)d->plan.batch_size / TBC_CHUNK * 8},
        {&d->restarts, ((size_t)d->index_count / 32 + 2) * 8},
        {&d->batches, d->desc.indirect ? d->batch_count * sizeof(tbc_draw_batch) : 0},
    };
    size_t total = 0, offset = 0;
    for (size_t i = 0; i < TBC_COUNT(parts); i++)
        total += tbc_round_up(parts[i].length, SCRATCH_ALIGNMENT);
    tbc_buffer *scratch = tbc_hold_scratch(&d->encoder->base, total);
    for (size_t i = 0; i < TBC_COUNT(parts); offset += tbc_round_up(parts[i++].length, SCRATCH_ALIGNMENT))
        *parts[i].binding = tbc_bind_range(scratch, offset, parts[i].length);
    return scratch;
}

static void report_excess(tbc_command_buffer *commands)
{
    const unsigned long long *excess = commands->verdict->memory.host;
    if (excess[0])
        tbc_commands_fail(
            commands, TBC_ERROR_LIMIT,
            "an indirect draw has %llu primitives, but its pass allows %llu; raise max_indirect_primitives", excess[0],
            excess[1]);
}

static void plan_on_device(const draw *d)
{
    tbc_encoder *encoder = &d->encoder->base;
    tbc_command_buffer *commands = encoder->commands;
    const tbc_buffer_desc desc = {.length = 2 * sizeof(uint64_t), .label = "indirect draws"};
    if (!commands->verdict) {
        tbc_error *error = NULL;
        tbc_buffer *verdict = tbc_buffer_create(commands->device, &desc, &error);
        if (tbc_commands_keep_error(commands, error) && tbc_commands_hold(commands, verdict)) {
            commands->verdict = verdict;
            commands->judge = report_excess;
        }
        tbc_release(verdict);
    }
    const tbc_buffer_binding buffers[] = {
        tbc_bind_bytes(encoder, &d->plan, sizeof d->plan),
        tbc_bind_bytes(encoder, &d->index_count, sizeof d->index_count),
        tbc_bind_range(d->desc.indirect, d->desc.indirect_offset, indirect_bytes(&d->desc)), d->batches,
        tbc_bind_range(commands->verdict, 0, desc.length)};
    tbc_run_chore(encoder, TBC_PLAN_BATCHES, buffers, TBC_COUNT(buffers),
                  (tbc_launch){TBC_LAUNCH_THREADS, {d->batch_count, 1, 1}, {TBC_SIMD_WIDTH, 1, 1}, 0});
}

// Where kernels find a batch, and what the host knows of it.
typedef struct placed_batch {
    tbc_buffer_binding binding;
    tbc_draw_batch planned;
} placed_batch;

static placed_batch place_batch(const draw *d, uint32_t number)
{
    placed_batch batch = {.planned = tbc_plan_batch(d->plan, number)};
    const size_t size = sizeof batch.planned;
    batch.binding = d->desc.indirect ? tbc_bind_range(d->batches.buffer, d->batches.offset + number * size, size)
                                     : tbc_bind_bytes(&d->encoder->base, &batch.planned, size);
    return batch;
}

// `groups` is one of the planned batch's own members.
static tbc_launch launch_of(const placed_batch *batch, const uint32_t *groups, tbc_size group_size)
{
    if (!batch->binding.buffer)
        return (tbc_launch){TBC_LAUNCH_GROUPS, {groups[0], groups[1], groups[2]}, group_size, 0};
    size_t offset = (size_t)((const char *)groups - (const char *)&batch->planned);
    return (tbc_launch){TBC_LAUNCH_INDIRECT, {0}, group_size, batch->binding.base + batch->binding.offset + offset};
}

static void find_restarts(const draw *d, tbc_buffer_binding state)
{
    const placed_batch batch = place_batch(d, 0);
    const tbc_buffer_binding buffers[] = {state, batch.binding, d->restarts, d->indices};
    tbc_run_chore(&d->encoder->base, TBC_FIND_RESTARTS, buffers, TBC_COUNT(buffers),
                  launch_of(&batch, batch.planned.restart_groups, (tbc_size){TBC_CHUNK, 1, 1}));
    tbc_run_chore(&d->encoder->base, TBC_CARRY_RESTARTS, buffers, TBC_COUNT(buffers),
                  (tbc_launch){TBC_LAUNCH_GROUPS, {1, 1, 1}, {TBC_SIMD_WIDTH, 1, 1}, 0});
}

// See draw_tiles.
static tbc_size stamp_shape(const draw *d)
{
    const tbc_function *function = d->program->desc.fragment_function;
    size_t tiles = d->habits->tiles_per_group;
    if (function && function->traits.sees_lanes)
        return (tbc_size){2, 2, 8 * tiles};
    size_t width = !d->is_large ? 8 : function && function->traits.derives ? 16 : d->habits->widest_stamp;
    return (tbc_size){width, TBC_SIMD_WIDTH / width, tiles};
}

static void record_batch(const draw *d, uint32_t number)
{
    tbc_render_encoder *encoder = d->encoder;
    const placed_batch batch = place_batch(d, number);
    const tbc_launch setup = launch_of(&batch, batch.planned.setup_groups, (tbc_size){TBC_CHUNK, 1, 1});
    const tbc_launch tiles = launch_of(&batch, batch.planned.tile_groups, stamp_shape(d));
    encoder->vertex.buffers[TBC_BUFFER_SLOTS + TBC_SLOT_BATCH] = batch.binding;
    encoder->fragment.buffers[TBC_BUFFER_SLOTS + TBC_SLOT_BATCH] = batch.binding;
    if (tbc_encoder_dispatch(&encoder->base, d->setup, &encoder->vertex, &setup) && d->tiles)
        tbc_encoder_dispatch(&encoder->base, d->tiles, &encoder->fragment, &tiles);
}

static void record(draw *d)
{
    tbc_render_encoder *encoder = d->encoder;
    tbc_buffer_binding *vertex = &encoder->vertex.buffers[TBC_BUFFER_SLOTS];
    tbc_buffer_binding *fragment = &encoder->fragment.buffers[TBC_BUFFER_SLOTS];
    tbc_complete_raster_state(encoder);
    choose_tiles(d);
    if (!lay_out(d, vertex))
        return;
    vertex[TBC_SLOT_STATE] = tbc_bind_bytes(&encoder->base, d->state, sizeof *d->state);
    vertex[TBC_SLOT_INDICES] = d->desc.indices ? d->indices : d->restarts;
    vertex[TBC_SLOT_RESTARTS] = d->restarts;
    memcpy(fragment, vertex, TBC_SLOT_TARGETS * sizeof *vertex);
    for (uint32_t i = 0; i < TBC_TARGETS; i++)
        fragment[TBC_SLOT_TARGETS + i] = encoder->targets[i].memory;
    if (d->desc.indirect)
        plan_on_device(d);
    if (d->state->restart_tag)
        find_restarts(d, vertex[TBC_SLOT_STATE]);
    for (uint32_t i = 0; i < d->batch_count && tbc_encoder_is_recording(&encoder->base); i++)
        record_batch(d, i);
}

static bool find_kernels(draw *d, tbc_error **err)
{
    d->setup = tbc_render_pipeline_kernel(d->encoder->pipeline, TBC_STAGE_VERTEX, d->plan.corners, err);
    if (!d->setup || d->program->desc.rasterization_disabled)
        return d->setup;
    d->tiles = tbc_render_pipeline_kernel(d->encoder->pipeline, TBC_STAGE_FRAGMENT, d->plan.corners, err);
    return d->tiles;
}

void tbc_render_encoder_draw_sized(tbc_render_encoder *encoder, const tbc_draw_desc *given, size_t given_size)
{
    if (!tbc_encoder_is_recording((tbc_encoder *)encoder))
        return;
    tbc_command_buffer *commands = encoder->base.commands;
    if (!encoder->pipeline) {
        tbc_commands_fail(commands, TBC_ERROR_INVALID_STATE, "a draw has no pipeline; call set_pipeline first");
        return;
    }
    draw d = {.encoder = encoder,
              .program = &encoder->pipeline->program,
              .habits = commands->device->info.is_gpu ? &gpu_habits : &cpu_habits,
              .state = &encoder->state};
    tbc_error *error = NULL;
    if (tbc_commands_read_desc(commands, &d.desc, sizeof d.desc, given, given_size) &&
        TBC_HOLD(&encoder->base, "buffer", d.desc.indices) && TBC_HOLD(&encoder->base, "buffer", d.desc.indirect) &&
        plan_draw(&d, &error) && d.plan.most_primitives && count_elements(&d, &error) && find_kernels(&d, &error))
        record(&d);
    tbc_commands_keep_error(commands, error);
}
