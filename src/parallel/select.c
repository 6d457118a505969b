// Compaction, expansion and work sets.
#include "parallel/steps.h"

enum { WORD = sizeof(uint32_t), MOST_RECORD_BYTES = 1 << 20 };

size_t tbc_capacity_of(size_t given, tbc_buffer_ref place, size_t item_size, size_t unlimited)
{
    const size_t length = tbc_buffer_length(place.buffer);
    if (given)
        return TBC_MIN(given, TBC_MAX_ITEMS);
    return place.buffer ? TBC_MIN((length - TBC_MIN(place.offset, length)) / item_size, TBC_MAX_ITEMS) : unlimited;
}

tbc_work_parameters tbc_work_of(size_t capacity, uint32_t items_per_group, uint32_t vertices_per_item)
{
    return (tbc_work_parameters){
        .capacity = (uint32_t)TBC_MIN(capacity, UINT32_MAX),
        .items_per_group = TBC_MAX(items_per_group, 1),
        .vertices_per_item = vertices_per_item,
    };
}

// No more than `most` items can be chosen, so no more room is claimed.
static tbc_selection read_selection(tbc_call *call, const tbc_select_desc *desc, size_t most)
{
    const size_t weight_size = desc->weight_size ? desc->weight_size : WORD;
    const size_t record_size = desc->records.buffer ? desc->record_size : WORD;
    tbc_selection s = {.count = tbc_call_count(call, desc->count, desc->count_from)};
    tbc_call_require(call, weight_size == 1 || weight_size == WORD, "`weight_size` is %zu, but must be 1 or 4",
                     weight_size);
    tbc_call_require(call, desc->records.buffer || !desc->source_records.buffer,
                     "`source_records` is given, but `records` has no buffer");
    if (!tbc_call_require(call, record_size && record_size % WORD == 0 && record_size <= MOST_RECORD_BYTES,
                          "`record_size` is %zu, but must be a multiple of 4, from 4 to %d", record_size,
                          MOST_RECORD_BYTES))
        return s;
    size_t capacity = TBC_MIN(tbc_capacity_of(desc->capacity, desc->indices, WORD, most),
                              tbc_capacity_of(desc->capacity, desc->records, record_size, most));
    capacity = TBC_MIN(capacity, most);
    s.parameters.work = tbc_work_of(capacity, desc->items_per_group, desc->vertices_per_item);
    s.weights = tbc_call_input(call, "weights", desc->weights, s.count.most, weight_size);
    s.indices = tbc_call_output(call, "indices", desc->indices, capacity, WORD);
    s.work_set = tbc_call_output(call, "work_set", desc->work_set, 1, sizeof(tbc_work_set));
    if (desc->records.buffer) {
        s.source_records = tbc_call_input(call, "source_records", desc->source_records, s.count.most, record_size);
        s.records = tbc_call_output(call, "records", desc->records, capacity, record_size);
        s.parameters.record_words = (uint32_t)(record_size / WORD);
    }
    s.parameters.has_indices = s.indices.buffer != NULL;
    s.options = (weight_size == 1 ? TBC_OPTION_BYTE_FLAGS : 0) |
                (s.indices.buffer && !s.records.buffer ? TBC_OPTION_OUTPUT : 0);
    return s;
}

void tbc_compact_step(tbc_call *call, tbc_selection *s)
{
    const tbc_kernel_choice kernel = tbc_compact_kernel(call->on_gpu, s->options, s->count.most);
    tbc_call_run(call, (tbc_pass){
                           .kernel = kernel,
                           TBC_PARAMETERS(s->parameters),
                           .count = &s->count,
                           .chain = &s->parameters.chain,
                           .tile_size = tbc_kernel_tile(&kernel),
                           .arrays = {s->weights, s->indices, s->records, s->source_records, s->work_set},
                       });
}

void tbc_compact_sized(tbc_command_buffer *commands, const tbc_select_desc *given, size_t given_size)
{
    tbc_select_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_compact", &desc, sizeof desc, given, given_size))
        return;
    tbc_call_require(&call, !desc.offsets.buffer, "only tbc_expand writes `offsets`");
    tbc_selection selection = read_selection(&call, &desc, desc.count);
    tbc_compact_step(&call, &selection);
    tbc_call_end(&call);
}

void tbc_expand_sized(tbc_command_buffer *commands, const tbc_select_desc *given, size_t given_size)
{
    tbc_select_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_expand", &desc, sizeof desc, given, given_size))
        return;
    tbc_call_require(&call, desc.weight_size != 1, "`weight_size` is 1, but only tbc_compact takes bytes; use 4");
    tbc_selection s = read_selection(&call, &desc, UINT32_MAX);
    const size_t count = s.count.most;
    const tbc_extent offsets = desc.offsets.buffer ? tbc_call_output(&call, "offsets", desc.offsets, count + 1, WORD)
                                                   : tbc_call_scratch(&call, (count + 1) * WORD);
    if (count)
        tbc_scan_step(&call, (tbc_scan_kind){.options = TBC_OPTION_SATURATE, .inclusive = true}, s.count, s.weights,
                      tbc_part_of(offsets, WORD, count * WORD), (tbc_extent){0});

    s.parameters.chain.count = tbc_count_for_kernel(s.count);
    const size_t slots = s.indices.buffer || s.records.buffer ? s.parameters.work.capacity : 0;
    const tbc_kernel_choice kernel = tbc_plain_kernel(call.on_gpu, TBC_STEP_EXPAND);
    tbc_call_run(&call, (tbc_pass){
                            .kernel = kernel,
                            TBC_PARAMETERS(s.parameters),
                            .count = &s.count,
                            .arrays = {offsets, s.indices, s.records, s.source_records, s.work_set},
                            .groups = {tbc_divide_up(slots, tbc_kernel_tile(&kernel))},
                        });
    tbc_call_end(&call);
}

void tbc_finish_append_step(tbc_call *call, tbc_extent counter, tbc_work_parameters work, tbc_extent work_set)
{
    tbc_call_run(call, (tbc_pass){
                           .kernel = tbc_plain_kernel(call->on_gpu, TBC_STEP_FINISH_APPEND),
                           TBC_PARAMETERS(work),
                           .arrays = {counter, work_set},
                       });
}

void tbc_finish_append_sized(tbc_command_buffer *commands, const tbc_append_desc *given, size_t given_size)
{
    tbc_append_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_finish_append", &desc, sizeof desc, given, given_size))
        return;
    tbc_call_require(&call, desc.counter.buffer, "`counter` has no buffer");
    const tbc_extent counter = tbc_call_output(&call, "counter", desc.counter, 1, WORD);
    tbc_finish_append_step(
        &call, counter,
        tbc_work_of(desc.capacity ? desc.capacity : UINT32_MAX, desc.items_per_group, desc.vertices_per_item),
        tbc_call_output(&call, "work_set", desc.work_set, 1, sizeof(tbc_work_set)));
    tbc_call_end(&call);
}
