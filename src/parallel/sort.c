#include "parallel/steps.h"

enum { WORD = sizeof(uint32_t), SHORTEST_CPU_TILE = 1 << 15, CPU_TILES_PER_CORE = 4 };

typedef struct sorter {
    tbc_call *call;
    tbc_count count;
    uint32_t options;
    tbc_sort_parameters parameters;
    tbc_extent counts;
} sorter;

static void sort_by_digit(const sorter *s, tbc_pairs from, tbc_pairs to)
{
    tbc_call *call = s->call;
    const uint32_t counted = (s->parameters.mask + 1) * s->parameters.tiles;
    const tbc_extent counts = tbc_part_of(s->counts, 0, (size_t)counted * WORD);
    tbc_call_run(call, (tbc_pass){
                           .kernel = tbc_count_digits_kernel(call->on_gpu, s->options),
                           TBC_PARAMETERS(s->parameters),
                           .count = &s->count,
                           .arrays = {from.keys, counts},
                           .groups = {s->parameters.tiles},
                       });
    tbc_scan_step(call, (tbc_scan_kind){0}, (tbc_count){.most = counted}, counts, counts, (tbc_extent){0});

    uint32_t options = s->options | (to.keys.buffer ? TBC_OPTION_OUTPUT : 0);
    if (to.values.buffer)
        options |= TBC_OPTION_VALUES | (from.values.buffer ? 0 : TBC_OPTION_NUMBERED);
    tbc_call_run(call, (tbc_pass){
                           .kernel = tbc_move_by_digit_kernel(call->on_gpu, options),
                           TBC_PARAMETERS(s->parameters),
                           .count = &s->count,
                           .arrays = {counts, from.keys, from.values, to.keys, to.values},
                           .groups = {s->parameters.tiles},
                       });
}

static bool is_same(tbc_extent a, tbc_extent b)
{
    return a.buffer && tbc_extent_address(a) == tbc_extent_address(b);
}

static uint32_t tile_size_of(const sorter *s)
{
    if (s->call->on_gpu)
        return TBC_MOST_SORT_ROWS * TBC_SORT_SIMDGROUPS * TBC_SIMD_WIDTH;
    const uint64_t share = tbc_divide_up(s->count.most, CPU_TILES_PER_CORE * s->call->commands->device->info.cores);
    return (uint32_t)TBC_MAX(share, SHORTEST_CPU_TILE);
}

void tbc_sort_step(tbc_call *call, tbc_scalar type, uint32_t key_bits, tbc_count count, tbc_pairs given,
                   tbc_pairs sorted)
{
    if (!count.most)
        return;
    const bool in_place = is_same(given.keys, sorted.keys) || is_same(given.values, sorted.values);
    uint32_t passes = (uint32_t)tbc_divide_up(key_bits, TBC_DIGIT_BITS);
    passes = in_place ? TBC_MAX(passes, 2) : passes;
    const uint32_t digit_bits = (uint32_t)tbc_divide_up(key_bits, passes);
    sorter s = {
        .call = call,
        .count = count,
        .options = type == TBC_SCALAR_INT || type == TBC_SCALAR_FLOAT ? TBC_OPTION_FLIP : 0,
        .parameters = {.count = tbc_count_for_kernel(count),
                       .negative_flip = type == TBC_SCALAR_FLOAT ? UINT32_MAX : 0},
    };
    s.parameters.tile_size = tile_size_of(&s);
    s.parameters.tiles = (uint32_t)tbc_divide_up(count.most, s.parameters.tile_size);

    // The passes write to each of these in turn, so that the last but one does not write to `sorted`.
    const size_t key_bytes = (size_t)count.most * WORD, value_bytes = sorted.values.length;
    tbc_pairs stages[2] = {sorted};
    if (passes > 1) {
        stages[1].keys = tbc_call_scratch(call, key_bytes);
        stages[1].values = tbc_call_scratch(call, value_bytes);
    }
    if (passes > 2 && (!sorted.keys.buffer || (passes % 2 && is_same(given.keys, sorted.keys))))
        stages[0].keys = tbc_call_scratch(call, key_bytes);
    if (passes % 2 && is_same(given.values, sorted.values))
        stages[0].values = tbc_call_scratch(call, value_bytes);
    s.counts = tbc_call_scratch(call, ((size_t)s.parameters.tiles << digit_bits) * WORD);

    for (uint32_t left = passes; left--; s.parameters.shift += digit_bits) {
        const uint32_t bits_left = key_bits - TBC_MIN(s.parameters.shift, key_bits);
        s.parameters.mask = (1U << TBC_MIN(digit_bits, bits_left)) - 1;
        const tbc_pairs to = left ? stages[left % 2] : sorted;
        sort_by_digit(&s, given, to);
        given = to;
    }
}

void tbc_sort_sized(tbc_command_buffer *commands, const tbc_sort_desc *given, size_t given_size)
{
    tbc_sort_desc desc;
    tbc_call call;
    if (!tbc_call_begin(&call, commands, "tbc_sort", &desc, sizeof desc, given, given_size))
        return;
    tbc_call_check_type(&call, desc.type);
    const uint32_t key_bits = desc.key_bits ? desc.key_bits : 32;
    const tbc_count count = tbc_call_count(&call, desc.count, desc.count_from);
    tbc_call_require(&call,
                     key_bits == 32 || (key_bits < 32 && desc.type != TBC_SCALAR_INT && desc.type != TBC_SCALAR_FLOAT),
                     "`key_bits` is %u, but must be 32, or for unsigned keys less", key_bits);
    tbc_call_require(&call, desc.sorted_keys.buffer || desc.sorted_values.buffer || !desc.count,
                     "there is nothing to write; give `sorted_keys`, `sorted_values` or both");
    tbc_call_require(&call, desc.sorted_values.buffer || !desc.values.buffer,
                     "`values` is given, but `sorted_values` has no buffer");
    tbc_pairs from = {0}, to;
    from.keys = tbc_call_input(&call, "keys", desc.keys, count.most, WORD);
    if (desc.values.buffer)
        from.values = tbc_call_input(&call, "values", desc.values, count.most, WORD);
    to.keys = tbc_call_output_over(&call, "sorted_keys", desc.sorted_keys, from.keys);
    to.values = desc.values.buffer ? tbc_call_output_over(&call, "sorted_values", desc.sorted_values, from.values)
                                   : tbc_call_output(&call, "sorted_values", desc.sorted_values, count.most, WORD);
    if (tbc_call_is_well(&call))
        tbc_sort_step(&call, desc.type, key_bits, count, from, to);
    tbc_call_end(&call);
}
