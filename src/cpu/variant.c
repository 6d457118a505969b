#include "cpu/variant.h"

#include "base/numbers.h"

enum { SHORTEST_ROW = 4, GROUPS_PER_THREAD = 8 };

// The shortest row of lanes that covers `width`.
static uint32_t row_for(uint32_t width)
{
    uint32_t row = SHORTEST_ROW;
    while (row < width && row < TBC_SIMD_WIDTH)
        row *= 2;
    return row;
}

// Long rows stream through memory, but every thread of the pool should still get several threadgroups.
static void cut_into_rows(tbc_kernel_block *block, unsigned threads, tbc_variant *variant)
{
    uint32_t row = row_for(block->grid[0]), rows = TBC_SIMD_WIDTH / row, size[3] = {row, rows, 1};
    uint64_t all = (uint64_t)block->grid[0] * block->grid[1] * block->grid[2];
    int growing = rows > 1;
    while (size[growing] < block->grid[growing] && size[0] * size[1] < TBC_MAX_GROUP_THREADS &&
           all / size[0] / size[1] / 2 >= (uint64_t)threads * GROUPS_PER_THREAD)
        size[growing] *= 2;
    for (int axis = 0; axis < 3; axis++) {
        block->group_size[axis] = size[axis];
        block->groups[axis] = (uint32_t)tbc_divide_up(block->grid[axis], size[axis]);
        variant->group_size[axis] = axis == growing ? 0 : (uint16_t)size[axis];
    }
    variant->lane_row = (uint8_t)row;
    variant->whole_width = true;
    variant->whole_rows = block->grid[0] % row == 0 && block->grid[1] % rows == 0;
}

// The row that keeps Metal's order of lanes in every threadgroup, or 0.
static uint32_t row_in_lane_order(const tbc_kernel_block *block)
{
    uint32_t width = block->group_size[0], last_width = block->grid[0] % width;
    if (block->group_size[1] * block->group_size[2] == 1 ||
        (width % TBC_SIMD_WIDTH == 0 && last_width % TBC_SIMD_WIDTH == 0))
        return TBC_SIMD_WIDTH;
    return width == row_for(width) && last_width == 0 ? width : 0;
}

void tbc_cpu_choose_variant(const tbc_kernel_traits *traits, unsigned threads, tbc_kernel_block *block,
                            tbc_variant *variant)
{
    if (!traits->sees_lanes && !traits->sees_groups && !block->indirect) {
        cut_into_rows(block, threads, variant);
        return;
    }
    const uint32_t *size = block->group_size;
    variant->whole_groups = true;
    for (int axis = 0; axis < 3; axis++) {
        variant->group_size[axis] = (uint16_t)size[axis];
        variant->whole_groups &= block->grid[axis] % size[axis] == 0;
    }
    uint32_t row = row_in_lane_order(block);
    if (!row && !traits->sees_lanes && size[0] >= SHORTEST_ROW)
        row = row_for(size[0]);
    variant->lane_row = (uint8_t)row;
    variant->whole_width = row && size[0] % row == 0;
    variant->whole_rows =
        variant->whole_groups && (variant->whole_width || !row) && size[0] * size[1] * size[2] % TBC_SIMD_WIDTH == 0;

    // Programs size a single line of threads by their data. Its width is worth a variant only where loops between
    // barriers can unroll.
    bool is_power_of_two = (size[0] & (size[0] - 1)) == 0;
    if (size[1] * size[2] == 1 && !(traits->has_barriers && is_power_of_two && variant->whole_width))
        variant->group_size[0] = 0;
}

bool tbc_cpu_buffers_are_small(const tbc_reflection *reflection, const tbc_kernel_block *block)
{
    const uint64_t *words = block->words;
    for (size_t i = 0; i < reflection->argument_count; i++) {
        const tbc_argument *argument = reflection->arguments[i];
        for (uint32_t slot = 0; slot < argument->slot_count; slot++, words += tbc_words_per_slot(argument->kind))
            if (argument->kind == TBC_ARGUMENT_BUFFER && argument->used && words[1] >= TBC_SMALL_BUFFER_BYTES)
                return false;
    }
    return true;
}
