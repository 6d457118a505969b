// One pass of a stable radix sort: count each tile's digits, scan the counts digit by digit, and move the items.

inline uint digit_of(uint key, constant tbc_sort_parameters &p)
{
    const uint flipped = has(TBC_OPTION_FLIP) ? (uint(int(key) >> 31) & p.negative_flip) | 1u << 31 : 0;
    return (key ^ flipped) >> p.shift & p.mask;
}

kernel void count_digits(constant tbc_sort_parameters &p, const device uint *found, const device uint *keys,
                         device uint *counts, uint tile [[threadgroup_position_in_grid]],
                         uint thread_index [[thread_index_in_threadgroup]])
{
    threadgroup atomic_uint tally[1 << TBC_DIGIT_BITS];
    const uint count = count_of(p.count, found), threads = TBC_SORT_SIMDGROUPS * 32;
    const uint first = tile * rows * threads + thread_index;
    const uint left = subsat(count, first);
    uint own[TBC_MOST_SORT_ROWS];
#pragma unroll
    for (uint row = 0; row < rows; row++)
        own[row] = row * threads < left ? (keys + first)[row * threads] : 0;
    atomic_store_explicit(tally + thread_index, 0, memory_order_relaxed);
    threadgroup_barrier(mem_flags::mem_threadgroup);
#pragma unroll
    for (uint row = 0; row < rows; row++)
        if (row * threads < left)
            atomic_fetch_add_explicit(tally + digit_of(own[row], p), 1, memory_order_relaxed);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (thread_index <= p.mask)
        counts[thread_index * p.tiles + tile] = atomic_load_explicit(tally + thread_index, memory_order_relaxed);
}

// How many items of this SIMD-group with the same digit come before this one. `tally` counts its earlier rows, and in
// `lanes`, which is zero between calls, those with the same digit find each other.
inline uint rank_in_simdgroup(uint digit, threadgroup ushort *tally, threadgroup atomic_uint *lanes, uint lane)
{
    atomic_fetch_or_explicit(lanes + digit, 1u << lane, memory_order_relaxed);
    simdgroup_barrier(mem_flags::mem_threadgroup);
    const uint alike = atomic_load_explicit(lanes + digit, memory_order_relaxed);
    const uint rank = tally[digit] + popcount(alike & ((1u << lane) - 1));
    simdgroup_barrier(mem_flags::mem_threadgroup);
    if (alike >> lane == 1) {
        tally[digit] = rank + 1;
        atomic_store_explicit(lanes + digit, 0, memory_order_relaxed);
    }
    simdgroup_barrier(mem_flags::mem_threadgroup);
    return rank;
}

enum { DIGITS = 1 << TBC_DIGIT_BITS, SORT_THREADS = TBC_SORT_SIMDGROUPS * 32 };
static_assert(DIGITS == SORT_THREADS, "a thread looks after each digit");

// Turns the SIMD-groups' tallies into their places in the sorted tile. Returns where this thread's digit starts.
inline uint place_digits(threadgroup ushort *tallies, threadgroup uint *sums, uint simdgroup, uint lane)
{
    const uint digit = simdgroup * 32 + lane;
    uint earlier[TBC_SORT_SIMDGROUPS], all = 0;
#pragma unroll
    for (uint i = 0; i < TBC_SORT_SIMDGROUPS; i++) {
        earlier[i] = all;
        all += tallies[i * DIGITS + digit];
    }
    const uint scanned = simd_prefix_inclusive_sum(all);
    if (lane == 31)
        sums[simdgroup] = scanned;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const uint start = simd_sum(lane < simdgroup ? sums[lane] : 0) + scanned - all;
#pragma unroll
    for (uint i = 0; i < TBC_SORT_SIMDGROUPS; i++)
        tallies[i * DIGITS + digit] = start + earlier[i];
    return start;
}

// A tile is sorted in threadgroup memory first, so that neighbouring threads write neighbouring items. `volatile` keeps
// all the loads at the start, where they travel together.
kernel void move_through_tile(constant tbc_sort_parameters &p, const device uint *found,
                              const volatile device uint *starts, const volatile device uint *keys,
                              const volatile device uint *values, device uint *moved_keys, device uint *moved_values,
                              uint tile [[threadgroup_position_in_grid]],
                              uint simdgroup [[simdgroup_index_in_threadgroup]],
                              uint lane [[thread_index_in_simdgroup]])
{
    threadgroup uint staged[TBC_MOST_SORT_ROWS * SORT_THREADS], shifts[DIGITS], sums[TBC_SORT_SIMDGROUPS];
    threadgroup ushort tallies[TBC_SORT_SIMDGROUPS * DIGITS];
    const uint count = count_of(p.count, found), tile_start = tile * rows * SORT_THREADS, own = simdgroup * 32 + lane;
    if (tile_start >= count)
        return;
    const uint first = tile_start + simdgroup * rows * 32 + lane, left = subsat(count, first);
    const uint left_to_write = subsat(count, tile_start + own);
    const uint digit_start = own <= p.mask ? starts[own * p.tiles + tile] : 0;
    threadgroup ushort *tally = tallies + simdgroup * DIGITS;
    threadgroup atomic_uint *lanes = (threadgroup atomic_uint *)staged + simdgroup * DIGITS;

    // Items past the end take the greatest key, and so stay past the end.
    const uint greatest = has(TBC_OPTION_FLIP) ? 0x7FFFFFFF : ~0u;
    uint items[TBC_MOST_SORT_ROWS], carried[TBC_MOST_SORT_ROWS], places[TBC_MOST_SORT_ROWS];
#pragma unroll
    for (uint row = 0; row < rows; row++)
        items[row] = row * 32 < left ? (keys + first)[row * 32] : greatest;
#pragma unroll
    for (uint row = 0; row < rows; row++)
        carried[row] =
            has(TBC_OPTION_VALUES) && !has(TBC_OPTION_NUMBERED) && row * 32 < left ? (values + first)[row * 32] : 0;
#pragma unroll
    for (uint digit = 0; digit < DIGITS; digit += 32) {
        tally[digit + lane] = 0;
        atomic_store_explicit(lanes + digit + lane, 0, memory_order_relaxed);
    }
    simdgroup_barrier(mem_flags::mem_threadgroup);
#pragma unroll
    for (uint row = 0; row < rows; row++)
        places[row] = rank_in_simdgroup(digit_of(items[row], p), tally, lanes, lane);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    shifts[own] = digit_start - place_digits(tallies, sums, simdgroup, lane);
    threadgroup_barrier(mem_flags::mem_threadgroup);
#pragma unroll
    for (uint row = 0; row < rows; row++) {
        places[row] += tally[digit_of(items[row], p)];
        staged[places[row]] = items[row];
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    uint targets[TBC_MOST_SORT_ROWS];
#pragma unroll
    for (uint row = 0; row < rows; row++) {
        const uint index = row * SORT_THREADS + own, key = staged[index];
        targets[row] = shifts[digit_of(key, p)] + index;
        if (has(TBC_OPTION_OUTPUT) && row * SORT_THREADS < left_to_write)
            moved_keys[targets[row]] = key;
    }
    if (!has(TBC_OPTION_VALUES))
        return;
    threadgroup_barrier(mem_flags::mem_threadgroup);
#pragma unroll
    for (uint row = 0; row < rows; row++)
        staged[places[row]] = has(TBC_OPTION_NUMBERED) ? first + row * 32 : carried[row];
    threadgroup_barrier(mem_flags::mem_threadgroup);
#pragma unroll
    for (uint row = 0; row < rows; row++)
        if (row * SORT_THREADS < left_to_write)
            moved_values[targets[row]] = staged[row * SORT_THREADS + own];
}

// The CPU has no gain from lanes in scattered writes, so there a threadgroup is one thread, and its tile is long.

kernel void count_in_turn(constant tbc_sort_parameters &p, const device uint *found, const device uint *keys,
                          device uint *counts, uint tile [[threadgroup_position_in_grid]])
{
    threadgroup uint tally[1 << TBC_DIGIT_BITS];
    const uint end = min((tile + 1) * p.tile_size, count_of(p.count, found));
    for (uint digit = 0; digit <= p.mask; digit++)
        tally[digit] = 0;
    for (size_t i = tile * p.tile_size; i < end; i++)
        tally[digit_of(keys[i], p)]++;
    for (uint digit = 0; digit <= p.mask; digit++)
        counts[digit * p.tiles + tile] = tally[digit];
}

kernel void move_in_turn(constant tbc_sort_parameters &p, const device uint *found, const device uint *starts,
                         const device uint *keys, const device uint *values, device uint *moved_keys,
                         device uint *moved_values, uint tile [[threadgroup_position_in_grid]])
{
    threadgroup uint next[1 << TBC_DIGIT_BITS];
    const uint end = min((tile + 1) * p.tile_size, count_of(p.count, found));
    for (uint digit = 0; digit <= p.mask; digit++)
        next[digit] = starts[digit * p.tiles + tile];
    for (size_t i = tile * p.tile_size; i < end; i++) {
        const uint key = keys[i], target = next[digit_of(key, p)]++;
        if (has(TBC_OPTION_OUTPUT))
            moved_keys[target] = key;
        if (has(TBC_OPTION_VALUES))
            moved_values[target] = has(TBC_OPTION_NUMBERED) ? uint(i) : values[i];
    }
}
