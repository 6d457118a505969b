// Unordered append, with one atomic for each SIMD-group. It is plain Metal, and safe in divergent code. The threads of
// a SIMD-group that make a call together must name the same counter, which starts at 0 and must stay below 2^32.
#pragma once

#include <metal_stdlib>

namespace tombac
{

// Takes `count` consecutive slots for this thread, and returns the first. They may lie past the end of your array.
inline uint reserve(device metal::atomic_uint *counter, uint count = 1)
{
    const uint before = metal::simd_prefix_exclusive_sum(count), all = metal::simd_sum(count);
    uint first = 0;
    if (metal::simd_is_first() && all != 0)
        first = metal::atomic_fetch_add_explicit(counter, all, metal::memory_order_relaxed);
    return metal::simd_broadcast_first(first) + before;
}

// Returns whether the item fitted. The counter rises either way, so tbc_finish_append can tell of an overflow.
template <class Item, class Value>
inline bool append(device Item *items, uint capacity, device metal::atomic_uint *counter, Value item)
{
    const uint slot = reserve(counter);
    if (slot < capacity)
        items[slot] = item;
    return slot < capacity;
}

} // namespace tombac
