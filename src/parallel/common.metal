// Each of the other kernel files is compiled after parameters.h and this one.
#include <metal_stdlib>
using namespace metal;

constant uint options [[function_constant(TBC_TUNING_OPTIONS)]];
constant uint simdgroups [[function_constant(TBC_TUNING_SIMDGROUPS)]]; // In a threadgroup.
constant uint rows [[function_constant(TBC_TUNING_ROWS)]];   // How often a SIMD-group's 32 lanes take an item.
constant uint width [[function_constant(TBC_TUNING_WIDTH)]]; // A point's floats, a radius, a layout, or parked rows.

inline bool has(uint option)
{
    return (options & option) != 0;
}

struct work_set { // As tbc_work_set.
    uint count, wanted, overflowed, reserved, groups[3], draw[5];
};

inline uint count_of(constant tbc_item_count &count, const device uint *found)
{
    return count.is_found ? min(count.most, *found) : count.most;
}

inline void put(device uint *place, uint word)
{
    if (has(TBC_OPTION_STREAM))
        __builtin_nontemporal_store(word, place);
    else
        *place = word;
}

inline uint votes(bool vote)
{
    return uint(simd_vote::vote_t(simd_ballot(vote)));
}

// Combining 32-bit items, which travel as bits whatever their type

inline uint identity()
{
    return !has(TBC_OPTION_MIN) ? 0 : has(TBC_OPTION_FLOAT) ? 0x7F800000u : 0xFFFFFFFFu;
}

template <class T> uint combine_as(uint a, uint b)
{
    const T x = as_type<T>(a), y = as_type<T>(b);
    return as_type<uint>(has(TBC_OPTION_MIN) ? min(x, y) : T(x + y));
}

inline uint combine(uint a, uint b)
{
    if (has(TBC_OPTION_SATURATE))
        return addsat(a, b);
    return has(TBC_OPTION_FLOAT) ? combine_as<float>(a, b) : combine_as<uint>(a, b);
}

inline bool is_plain_sum()
{
    return !has(TBC_OPTION_MIN | TBC_OPTION_SATURATE);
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
    if (leads && has(TBC_OPTION_GPU)) // draw_tiles has left it already.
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

// Chains on the CPU, where a threadgroup is one SIMD-group that draws tiles until none is left

// Items of the CPU's tile: whole rows, and then the rest.
struct stretch {
    size_t first, whole, size;

    stretch(uint tile, uint count)
        : first(size_t(tile) * rows * 32), whole(0), size(first < count ? min(count - first, size_t(rows) * 32) : 0)
    {
        whole = size & ~31u;
    }
};

// Brings a later row into the second-level cache. The CPU's own prefetching runs too few lines ahead.
inline void fetch_ahead(const device void *row)
{
    for (uint line = 0; line < 2; line++)
        __builtin_prefetch((const device char *)row + 8192 + line * 64, 0, 2);
}

// `step(own, sums, next, turn)` writes one tile while it reads a later one, which keeps both directions of memory busy,
// and returns the later one's sum. A third tile lies between them, so the notes that it needs are seldom late. A tile
// is written in a turn of the same number, 0 or 1, as it was read in. One thread gives `finish` the total.
template <class Step, class Finish>
void draw_tiles(constant tbc_chain &chain, uint count, device atomic_ulong *notes, device atomic_uint *tickets,
                uint lane, threadgroup chain_memory &shared, Step step, Finish finish)
{
    const uint last = last_tile(count, rows * 32);
    uint own = ~0u, between = ~0u, between_sum = 0;
    prefix sums = {};
    for (uint turn = 0;; turn ^= 1) {
        uint next = 0;
        if (lane == 0)
            next = atomic_fetch_add_explicit(tickets, 1, memory_order_relaxed);
        next = simd_broadcast_first(next);
        const uint next_sum = step(stretch(own, count), sums, stretch(next, count), turn);
        if (next <= last && lane == 0)
            leave_note(chain, notes, 0, next, next_sum);
        if (between > last && next > last)
            break;
        own = between;
        if (own <= last)
            sums = join_chain(chain, notes, {own, 0, lane}, between_sum, shared);
        if (own == last && lane == 0)
            finish(sums.total);
        between = next;
        between_sum = next_sum;
    }
    if (has(TBC_OPTION_STREAM)) // Streamed words may otherwise arrive after the dispatch has ended.
        atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);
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
