// Each of the other kernel files is compiled after parameters.h and this one.
#include <metal_stdlib>
using namespace metal;

constant uint options [[function_constant(TBC_TUNING_OPTIONS)]];
constant uint simdgroups [[function_constant(TBC_TUNING_SIMDGROUPS)]]; // In a threadgroup.
constant uint rows [[function_constant(TBC_TUNING_ROWS)]];   // How often a SIMD-group's 32 lanes take an item.
constant uint width [[function_constant(TBC_TUNING_WIDTH)]]; // Of a digit, a record or half a blur.
constant uint stride [[function_constant(TBC_TUNING_STEP)]]; // Units from one texel to the next.

inline bool has(uint option)
{
    return (options & option) != 0;
}

inline uint votes(bool vote)
{
    return uint(simd_vote::vote_t(simd_ballot(vote)));
}

// Combining 32-bit items, which travel as bits whatever their type

inline uint identity()
{
    if (has(TBC_OPTION_MIN))
        return has(TBC_OPTION_FLOAT) ? 0x7F800000u : has(TBC_OPTION_SIGNED) ? 0x7FFFFFFFu : 0xFFFFFFFFu;
    if (has(TBC_OPTION_MAX))
        return has(TBC_OPTION_FLOAT) ? 0xFF800000u : has(TBC_OPTION_SIGNED) ? 0x80000000u : 0u;
    return 0;
}

template <class T> uint combine_as(uint a, uint b)
{
    const T x = as_type<T>(a), y = as_type<T>(b);
    return as_type<uint>(has(TBC_OPTION_MIN) ? min(x, y) : has(TBC_OPTION_MAX) ? max(x, y) : T(x + y));
}

inline uint combine(uint a, uint b)
{
    if (has(TBC_OPTION_SATURATE))
        return addsat(a, b);
    if (has(TBC_OPTION_FLOAT))
        return combine_as<float>(a, b);
    return has(TBC_OPTION_SIGNED) && has(TBC_OPTION_MIN | TBC_OPTION_MAX) ? combine_as<int>(a, b)
                                                                          : combine_as<uint>(a, b);
}

inline bool is_plain_sum()
{
    return !has(TBC_OPTION_MIN | TBC_OPTION_MAX | TBC_OPTION_SATURATE);
}

inline uint scan_lanes(uint value, uint lane)
{
    if (is_plain_sum())
        return has(TBC_OPTION_FLOAT) ? as_type<uint>(simd_prefix_inclusive_sum(as_type<float>(value)))
                                     : simd_prefix_inclusive_sum(value);
#pragma unroll
    for (uint distance = 1; distance < 32; distance *= 2) {
        const uint earlier = simd_shuffle_up(value, distance);
        value = combine(lane >= distance ? earlier : identity(), value);
    }
    return value;
}

// What lies before a lane, given its own value and what scan_lanes gave.
inline uint before_lane(uint own, uint scanned, uint lane)
{
    if (is_plain_sum() && !has(TBC_OPTION_FLOAT))
        return scanned - own;
    const uint earlier = simd_shuffle_up(scanned, 1);
    return lane ? earlier : identity();
}

inline uint reduce_lanes(uint value, uint lane)
{
    return is_plain_sum() && !has(TBC_OPTION_FLOAT) ? simd_sum(value) : simd_broadcast(scan_lanes(value, lane), 31);
}

// Chains: one pass, in which each tile learns the sum of all before it
//
// Every tile leaves a note of its own sum. The last of 32 tiles also notes the sum of the 32, the last of 1024 that of
// the 1024, and so on. A tile reads at most 31 notes on each level. No tile waits on more than one note of each level
// in a row, and the order of additions does not depend on timing. A tile does wait for earlier ones, which must have
// started: a GPU starts threadgroups in order, and on the CPU they draw tickets.

struct place {
    uint tile, simdgroup, lane;
};

inline place find_place(uint group, uint simdgroup, uint lane, device atomic_uint *tickets)
{
    if (has(TBC_OPTION_GPU))
        return {group, simdgroup, lane};
    uint ticket = 0;
    if (lane == 0)
        ticket = atomic_fetch_add_explicit(tickets, 1, memory_order_relaxed);
    return {simd_broadcast_first(ticket), 0, lane};
}

inline uint last_tile(uint count, uint tile_size)
{
    return (max(count, 1u) - 1) / tile_size;
}

// For one whole SIMD-group. Unless `wanted`, it does only what later tiles need, and the result means nothing.
inline uint look_back(constant tbc_chain &chain, device atomic_ulong *notes, place at, uint own, bool wanted)
{
    const ulong tag = ulong(chain.tag) << 32;
    if (at.lane == 0)
        atomic_store_explicit(notes + at.tile, tag | own, memory_order_relaxed);
    uint starts[TBC_CHAIN_LEVELS + 1] = {0};
    ulong seen[TBC_CHAIN_LEVELS];
#pragma unroll
    for (uint level = 0; level < TBC_CHAIN_LEVELS; level++) { // The first tries at all levels travel together.
        const uint index = at.tile >> 5 * level;
        starts[level + 1] = starts[level] + (chain.tiles >> 5 * level | 31) + 1;
        seen[level] = tag | identity();
        if (at.lane < index % 32)
            seen[level] = atomic_load_explicit(notes + starts[level] + (index & ~31u) + at.lane, memory_order_relaxed);
    }
    uint before = identity();
    bool closes = true;
#pragma unroll
    for (uint level = 0; level < TBC_CHAIN_LEVELS; level++) {
        const uint index = at.tile >> 5 * level;
        closes &= index % 32 == 31;
        if (index == 0 || !(wanted || closes))
            break;
        while (simd_any(uint(seen[level] >> 32) != chain.tag))
            if (uint(seen[level] >> 32) != chain.tag)
                seen[level] =
                    atomic_load_explicit(notes + starts[level] + (index & ~31u) + at.lane, memory_order_relaxed);
        before = combine(reduce_lanes(uint(seen[level]), at.lane), before);
        if (closes && at.lane == 0)
            atomic_store_explicit(notes + starts[level + 1] + index / 32, tag | combine(before, own),
                                  memory_order_relaxed);
    }
    return before;
}

struct prefix {
    uint before; // This SIMD-group's first item.
    uint total;  // Up to the tile's end.
};

// For a whole threadgroup, given each SIMD-group's sum. `sums` has 33 words.
inline prefix join_chain(constant tbc_chain &chain, device atomic_ulong *notes, place at, uint own, bool wanted,
                         threadgroup uint *sums)
{
    if (simdgroups == 1) {
        const uint before = simd_broadcast_first(look_back(chain, notes, at, own, wanted));
        return {before, combine(before, own)};
    }
    if (at.lane == 0)
        sums[at.simdgroup] = own;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const uint each = at.lane < simdgroups ? sums[at.lane] : identity(), tile_sum = reduce_lanes(each, at.lane);
    if (at.simdgroup == 0) {
        const uint before = look_back(chain, notes, at, tile_sum, wanted);
        if (at.lane == 0)
            sums[32] = before;
    }
    const uint within = reduce_lanes(at.lane < at.simdgroup ? each : identity(), at.lane);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    return {combine(sums[32], within), combine(sums[32], tile_sum)};
}

// Searching sorted items for consecutive values

// The index of the first item that reaches `value`, known to lie from `low` to `high`. Those two are the same in all
// lanes.
inline uint first_reaching(const device uint *sorted, uint low, uint high, uint value)
{
    uint left = high - low;
    for (; left > 1; left -= left / 2)
        low += sorted[low + left / 2 - 1] < value ? left / 2 : 0;
    return left && sorted[low] < value ? low + 1 : low;
}

// One search for the ends of all rows leaves each row a short range.
struct search {
    const device uint *sorted;
    uint first_value, lane, ends;

    search(const device uint *items, uint count, uint value, uint own_lane)
        : sorted(items), first_value(value), lane(own_lane),
          ends(first_reaching(items, 0, count, value + 32 * min(own_lane, rows)))
    {
    }

    // For the value `first_value + 32 * row + lane`.
    uint in_row(uint row) const
    {
        return first_reaching(sorted, simd_broadcast(ends, row), simd_broadcast(ends, row + 1),
                              first_value + 32 * row + lane);
    }
};
