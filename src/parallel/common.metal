// Each of the other kernel files is compiled after parameters.h and this one.
#include <metal_stdlib>
using namespace metal;

constant uint options [[function_constant(TBC_TUNING_OPTIONS)]];
constant uint simdgroups [[function_constant(TBC_TUNING_SIMDGROUPS)]]; // In a threadgroup.
constant uint rows [[function_constant(TBC_TUNING_ROWS)]];   // How often a SIMD-group's 32 lanes take an item.
constant uint width [[function_constant(TBC_TUNING_WIDTH)]]; // Words in a record, a blur's radius, or parked rows.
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

inline device atomic_ulong *notes_of(constant tbc_chain &chain, device atomic_ulong *notes, uint level)
{
    return notes + (level ? chain.first_notes + (level - 1) * chain.later_notes : 0);
}

// For one thread. Only the last tile of those that a note covers leaves it.
inline void leave_note(constant tbc_chain &chain, device atomic_ulong *notes, uint level, uint tile, uint sum)
{
    if ((tile + 1) % (1u << 5 * level) == 0)
        atomic_store_explicit(notes_of(chain, notes, level) + (tile >> 5 * level), ulong(chain.tag) << 32 | sum,
                              memory_order_relaxed);
}

// For a SIMD-group. Waits for the notes of one level that lie before its tile, and sums them.
inline uint read_notes(constant tbc_chain &chain, device atomic_ulong *notes, uint level, place at)
{
    const uint index = at.tile >> 5 * level;
    device atomic_ulong *own = notes_of(chain, notes, level) + (index & ~31u) + at.lane;
    ulong note = identity();
    for (bool waits = at.lane < index % 32; simd_any(waits); waits &= uint(note >> 32) != chain.tag)
        if (waits)
            note = atomic_load_explicit(own, memory_order_relaxed);
    return reduce_lanes(uint(note), at.lane);
}

struct chain_memory {
    uint simdgroup_sums[32], level_sums[TBC_CHAIN_LEVELS];
};

struct prefix {
    uint before; // This SIMD-group's first item.
    uint total;  // Up to the tile's end.
};

// For a whole threadgroup, given each SIMD-group's sum. The SIMD-groups share out the levels.
inline prefix join_chain(constant tbc_chain &chain, device atomic_ulong *notes, place at, uint own,
                         threadgroup chain_memory &shared)
{
    if (at.lane == 0)
        shared.simdgroup_sums[at.simdgroup] = own;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const uint each = at.lane < simdgroups ? shared.simdgroup_sums[at.lane] : identity();
    const uint tile_sum = reduce_lanes(each, at.lane);
    const uint within = reduce_lanes(at.lane < at.simdgroup ? each : identity(), at.lane);
    const bool leads = at.simdgroup == 0 && at.lane == 0;
    if (leads)
        leave_note(chain, notes, 0, at.tile, tile_sum);
    for (uint level = at.simdgroup; level < TBC_CHAIN_LEVELS; level += simdgroups) {
        const uint sum = read_notes(chain, notes, level, at);
        if (at.lane == 0)
            shared.level_sums[level] = sum;
        if (leads && level == 0) // At once, or each 32 tiles would wait for the 32 before.
            leave_note(chain, notes, 1, at.tile, combine(sum, tile_sum));
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    uint before = shared.level_sums[0];
    for (uint level = 1; level < TBC_CHAIN_LEVELS; level++) {
        if (leads && level > 1)
            leave_note(chain, notes, level, at.tile, combine(before, tile_sum));
        before = combine(shared.level_sums[level], before);
    }
    return {combine(before, within), combine(before, tile_sum)};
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
