// Compaction, expansion, and the work sets that describe their results.

inline void describe(device work_set *set, constant tbc_work_parameters &p, uint wanted)
{
    const uint count = min(wanted, p.capacity);
    const uint3 groups = has(TBC_OPTION_TILES)
                             ? uint3(p.tile_groups[0], count, p.tile_groups[1])
                             : uint3(count / p.items_per_group + (count % p.items_per_group != 0), 1, 1);
    const uint2 draw = p.vertices_per_item ? uint2(p.vertices_per_item, count) : uint2(count, 1);
    *set = {count, wanted, wanted > count, 0, {groups.x, groups.y, groups.z}, {draw.x, draw.y, 0, 0, 0}};
}

kernel void finish_append(constant tbc_work_parameters &p, device uint *counter, device work_set *set)
{
    describe(set, p, *counter);
    *counter = 0;
}

struct outputs {
    constant tbc_select_parameters &p;
    device uint *indices, *records;
    const device uint *source_records;

    static bool are_only_a_list()
    {
        return has(TBC_OPTION_OUTPUT | TBC_OPTION_TILES);
    }

    void list(size_t slot, uint item) const
    {
        if (has(TBC_OPTION_TILES))
            ((device uint2 *)indices)[slot] =
                uint2(item % p.tiling.columns * p.tiling.tile_width, item / p.tiling.columns * p.tiling.tile_height);
        else if (are_only_a_list() || p.has_indices)
            put(indices + slot, item);
    }

    // The lanes take consecutive words, whatever the size of a record. On a GPU several loads travel together.
    template <class ItemOf> void copy_records(uint slot, uint count, ItemOf item_of, uint lane) const
    {
        const uint size = p.record_words, together = has(TBC_OPTION_GPU) ? 4 : 1;
        device uint *words = records + size_t(slot) * size;
        uint record = lane / size, word = lane % size;
        for (size_t done = 0; done < count * size; done += together * 32) {
            uint values[4];
#pragma unroll
            for (uint i = 0; i < together; i++) {
                const uint item = item_of(min(record, count - 1));
                values[i] = source_records[size_t(item) * size + word];
                word += 32 % size;
                record += 32 / size + (word >= size);
                word -= word >= size ? size : 0;
            }
#pragma unroll
            for (uint i = 0; i < together; i++)
                if (done + i * 32 + lane < count * size)
                    words[done + i * 32 + lane] = values[i];
        }
    }

    bool are_wanted() const
    {
        return are_only_a_list() || p.has_indices || p.record_words;
    }

    uint that_fit(uint slot, uint count) const
    {
        return min(count, subsat(p.work.capacity, slot));
    }

    // The first `count` lanes have the items for the slots from `slot` on.
    void keep_row(uint slot, uint count, uint item, uint lane) const
    {
        count = that_fit(slot, count);
        if (lane < count)
            list(size_t(slot) + lane, item);
        if (!are_only_a_list() && p.record_words)
            copy_records(slot, count, [&](uint record) { return simd_shuffle(item, record); }, lane);
    }
};

inline uint flag_of(const device uchar *flags, size_t item)
{
    return has(TBC_OPTION_BYTE_FLAGS) ? flags[item] : ((const device uint *)flags)[item];
}

// Leaves a bit for each of a SIMD-group's flags in `masks`. `left` flags lie from this lane's first on.
template <bool whole>
void read_flags(const device uchar *flags, size_t first, uint left, threadgroup uint *masks, uint lane)
{
    uint flag[32];
#pragma unroll
    for (uint row = 0; row < rows; row++)
        flag[row] = whole || row * 32 < left ? flag_of(flags, first + row * 32) : 0;
#pragma unroll
    for (uint row = 0; row < rows; row++) {
        const uint mask = votes(flag[row] != 0);
        if (lane == 0)
            masks[row] = mask;
    }
}

// Gives `place` each kept item's slot, if that is below `end`, and its number among the SIMD-group's.
template <class Place> void place_kept(const threadgroup uint *masks, uint slot, uint end, uint lane, Place place)
{
#pragma unroll
    for (uint row = 0; row < rows; row++) {
        const uint mask = masks[row], own_slot = slot + popcount(mask & ((1u << lane) - 1));
        if ((mask >> lane & 1) && own_slot < end)
            place(own_slot, row * 32 + lane);
        slot += popcount(mask);
    }
}

// `ranked` has room for the SIMD-group's items.
inline void write_records(outputs out, const threadgroup uint *masks, threadgroup ushort *ranked, uint first, uint slot,
                          uint count, uint lane)
{
    place_kept(masks, 0, count, lane, [&](uint rank, uint item) { ranked[rank] = item; });
    simdgroup_barrier(mem_flags::mem_threadgroup);
    for (uint rank = lane; out.p.has_indices && rank < count; rank += 32)
        out.list(size_t(slot) + rank, first + ranked[rank]);
    if (out.p.record_words)
        out.copy_records(slot, count, [&](uint rank) { return first + ranked[rank]; }, lane);
}

kernel void compact_in_registers(constant tbc_select_parameters &p, const device uint *found,
                                 device atomic_ulong *notes, const device uchar *flags, device uint *indices,
                                 device uint *records, const device uint *source_records, device work_set *set,
                                 uint group [[threadgroup_position_in_grid]],
                                 uint simdgroup [[simdgroup_index_in_threadgroup]],
                                 uint lane [[thread_index_in_simdgroup]])
{
    alignas(16) threadgroup uint all_masks[TBC_GPU_FLAG_ROWS];
    threadgroup ushort ranked[TBC_GPU_FLAG_ROWS * 32];
    threadgroup chain_memory shared;
    const place at = {group, simdgroup, lane};
    const uint count = count_of(p.chain.count, found), last = last_tile(count, simdgroups * rows * 32);
    if (at.tile > last)
        return;
    const uint first = (at.tile * simdgroups + simdgroup) * rows * 32;
    threadgroup uint *masks = all_masks + simdgroup * rows;
    if (first + rows * 32 <= count)
        read_flags<true>(flags, size_t(first) + lane, 0, masks, lane);
    else
        read_flags<false>(flags, size_t(first) + lane, subsat(count, first + lane), masks, lane);
    simdgroup_barrier(mem_flags::mem_threadgroup);
    const uint kept = simd_sum(lane < rows ? popcount(masks[lane]) : 0);

    const prefix slots = join_chain(p.chain, notes, at, kept, shared);
    if (at.tile == last && simdgroup == 0 && lane == 0)
        describe(set, p.work, slots.total);
    const outputs out = {p, indices, records, source_records};
    const uint fitting = out.are_wanted() ? out.that_fit(slots.before, kept) : 0;
    if (fitting && outputs::are_only_a_list())
        place_kept(masks, slots.before, p.work.capacity, lane,
                   [&](uint slot, uint item) { out.list(slot, first + item); });
    else if (fitting)
        write_records(out, masks, ranked + simdgroup * rows * 32, first, slots.before, fitting, lane);
}

// For each byte of a word and each of its values, the places of its set bits in the word.
struct bit_places {
    alignas(16) ushort of[4][256 * 8];

    constexpr bit_places() : of{}
    {
        for (uint byte = 0; byte < 4; byte++)
            for (uint value = 0; value < 256; value++)
                for (uint bit = 0, next = value * 8; bit < 8; bit++)
                    if (value >> bit & 1)
                        of[byte][next++] = byte * 8 + bit;
    }
};
constant constexpr bit_places set_bits;

enum { STAGED_ROWS = 8 };
static_assert(TBC_CPU_FLAG_ROWS * 32 <= 1 << 16, "a ushort counts a tile's items");

// The CPU gathers a tile's kept items here, so that they leave in whole, aligned rows.
struct stage {
    outputs out;
    threadgroup ushort *items; // Counted from `first`. There is room for STAGED_ROWS and two more.
    uint first, lane, slot;
    size_t count;

    // In vectors of eight. What lies past the kept ones is written over later.
    void add(uint mask, ushort row_start)
    {
#pragma unroll
        for (uint byte = 0; byte < 4; byte++) {
            const size_t value = mask >> 8 * byte & 255;
            if (lane < 8)
                (items + count)[lane] = row_start + (set_bits.of[byte] + value * 8)[lane];
            simdgroup_barrier(mem_flags::mem_threadgroup);
            count += popcount(value);
        }
    }

    void flush(bool all)
    {
        size_t done = 0;
        for (uint room = 32 - size_t(out.indices + slot) / 4 % 32; done + (all ? 1 : room) <= count; room = 32) {
            const uint size = min(size_t(room), count - done);
            out.keep_row(slot, size, first + (items + done)[lane], lane);
            slot += size;
            done += size;
        }
        count -= done;
        const ushort left = (items + done)[lane];
        simdgroup_barrier(mem_flags::mem_threadgroup);
        if (lane < count)
            items[lane] = left;
        simdgroup_barrier(mem_flags::mem_threadgroup);
    }
};

// Stages what `masks` says of some rows of one tile while it fills them from another, from `start` on in both. Returns
// how many flags that one has set.
template <bool whole>
uint stage_and_read(thread stage &kept, stretch own, stretch next, size_t start, const device uchar *flags,
                    threadgroup uint *masks)
{
    uint set = 0;
    for (size_t item = start; item < start + STAGED_ROWS * 32; item += 32, masks++) {
        fetch_ahead(flags + (next.first + item) * (has(TBC_OPTION_BYTE_FLAGS) ? 1 : 4));
        const bool exists = whole || item + kept.lane < next.size;
        const uint next_mask = votes(exists && flag_of(flags, next.first + item + kept.lane) != 0);
        const uint mask = item < own.size ? *masks : 0;
        simdgroup_barrier(mem_flags::mem_threadgroup);
        if (kept.lane == 0)
            *masks = next_mask;
        set += popcount(next_mask);
        if (mask)
            kept.add(mask, item);
    }
    return set;
}

kernel void compact_in_cache(constant tbc_select_parameters &p, const device uint *found, device atomic_ulong *notes,
                             device atomic_uint *tickets, const device uchar *flags, device uint *indices,
                             device uint *records, const device uint *source_records, device work_set *set,
                             uint lane [[thread_index_in_simdgroup]])
{
    threadgroup uint masks[2][TBC_CPU_FLAG_ROWS];
    threadgroup ushort staged[(STAGED_ROWS + 2) * 32];
    threadgroup chain_memory shared;
    const outputs out = {p, indices, records, source_records};
    const auto step = [&](stretch own, prefix slots, stretch next, uint turn) {
        own.size = out.are_wanted() ? own.size : 0;
        stage kept = {out, staged, uint(own.first), lane, slots.before, 0};
        uint set = 0;
        for (size_t start = 0; start < max(own.size, next.size); start += STAGED_ROWS * 32) {
            const size_t end = start + STAGED_ROWS * 32;
            threadgroup uint *row_masks = masks[turn] + start / 32;
            set += end <= next.size ? stage_and_read<true>(kept, own, next, start, flags, row_masks)
                                    : stage_and_read<false>(kept, own, next, start, flags, row_masks);
            kept.flush(end >= own.size);
        }
        return set;
    };
    draw_tiles(p.chain, count_of(p.chain.count, found), notes, tickets, lane, shared, step,
               [&](uint wanted) { describe(set, p.work, wanted); });
}

// Threads share out the output, so one huge weight costs no more than many small ones. offsets[0] is written here.
kernel void expand(constant tbc_select_parameters &p, const device uint *found, device uint *offsets,
                   device uint *indices, device uint *records, const device uint *source_records, device work_set *set,
                   uint group [[threadgroup_position_in_grid]], uint simdgroup [[simdgroup_index_in_threadgroup]],
                   uint lane [[thread_index_in_simdgroup]])
{
    const uint count = count_of(p.chain.count, found), wanted = count ? offsets[count] : 0;
    const uint first = (group * simdgroups + simdgroup) * rows * 32, end = min(wanted, p.work.capacity);
    if (first == 0 && lane == 0) {
        offsets[0] = 0;
        describe(set, p.work, wanted);
    }
    if (first >= end)
        return;
    const outputs out = {p, indices, records, source_records};
    const search items(offsets + 1, count, first + 1, lane);
    for (uint row = 0; row < rows; row++) {
        const uint slot = first + row * 32;
        out.keep_row(slot, min(subsat(end, slot), 32u), items.in_row(row), lane);
    }
}
