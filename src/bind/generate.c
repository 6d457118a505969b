// The values of "iota:" and "random:". Those of a seed and a name never change: users keep results made from them.
#include <string.h>

#include "base/numbers.h"
#include "bind/bindings.h"

bool tbc_generate_iota(tbc_block *block, const tbc_layout *layout, const char *name, tbc_error **err)
{
    if (!tbc_block_own(block, 0, err))
        return false;
    tbc_cursor cursor = {.layout = layout, .item = block->bytes};
    for (size_t i = 0, count = block->size / layout->size * layout->value_count; i < count; i++) {
        if (!tbc_number_store(tbc_cursor_number(&cursor), tbc_cursor_bytes(&cursor), i))
            return tbc_fail_misfit(err, name, i, TBC_SCALAR_ULONG, i, tbc_cursor_number(&cursor));
        tbc_cursor_advance(&cursor, 1);
    }
    return true;
}

// A float gets only as many digits as it holds, so that none rounds up to 1.
static void store_random(tbc_number number, unsigned char *bytes, size_t count, uint64_t *state)
{
    const tbc_number_info *info = &tbc_numbers[number];
    for (size_t i = 0; i < count; i++, bytes += info->size) {
        uint64_t bits = tbc_next_random(state);
        if (number == TBC_SCALAR_FLOAT)
            memcpy(bytes, &(float){(float)(int32_t)(bits >> 40) * 0x1p-24f}, sizeof(float));
        else if (info->floating)
            tbc_number_store(number, bytes, (bits >> (64 - info->digits) << (64 - info->digits)) * 0x1p-64L);
        else if (number == TBC_SCALAR_BOOL)
            *bytes = bits >> 63;
        else
            memcpy(bytes, &bits, info->size);
    }
}

bool tbc_generate_random(tbc_block *block, const tbc_layout *layout, const char *name, uint64_t seed, tbc_error **err)
{
    if (!tbc_block_own(block, 0, err))
        return false;
    uint64_t state = seed;
    for (; *name; name++)
        state = tbc_next_random(&state) ^ (unsigned char)*name;
    size_t items = block->size / layout->size, merged = tbc_layout_is_dense(layout) ? items : 1;
    for (size_t item = 0; item < items; item += merged)
        for (const tbc_run *run = layout->runs; run < layout->runs + layout->run_count; run++)
            store_random(run->number, block->bytes + item * layout->size + run->offset, merged * run->count, &state);
    return true;
}
