// Compaction, expansion, and the work sets that describe their results.

// `set` is a tbc_work_set.
inline void describe(device uint *set, constant tbc_work_parameters &p, uint wanted)
{
    const uint count = min(wanted, p.capacity);
    set[0] = count;
    set[1] = wanted;
    set[2] = wanted > count;
    set[3] = 0;
    set[4] = has(TBC_OPTION_TILES) ? p.tile_groups[0] : count / p.items_per_group + (count % p.items_per_group != 0);
    set[5] = has(TBC_OPTION_TILES) ? count : 1;
    set[6] = has(TBC_OPTION_TILES) ? p.tile_groups[1] : 1;
    set[7] = p.vertices_per_item ? p.vertices_per_item : count;
    set[8] = p.vertices_per_item ? count : 1;
    set[9] = set[10] = set[11] = 0;
}

kernel void finish_append(constant tbc_work_parameters &p, device uint *counter, device uint *set)
{
    describe(set, p, *counter);
    *counter = 0;
}

struct outputs {
    constant tbc_select_parameters &p;
    device uint *indices, *records;
    const device uint *source_records;

    void keep(size_t slot, uint item) const
    {
        if (has(TBC_OPTION_TILES))
            ((device uint2 *)indices)[slot] =
                uint2(item % p.tiling.columns * p.tiling.tile_width, item / p.tiling.columns * p.tiling.tile_height);
        else if (has(TBC_OPTION_OUTPUT))
            indices[slot] = item;
        for (uint word = 0; word < width; word++)
            records[slot * width + word] = source_records[size_t(item) * width + word];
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
    const uint batch = has(TBC_OPTION_GPU) ? min(rows, 32u) : 4; // Loads that travel together.
    for (uint row = 0; row < rows; row += batch) {
        uint flag[32];
#pragma unroll
        for (uint i = 0; i < batch; i++)
            flag[i] = whole || (row + i) * 32 < left ? flag_of(flags, first + (size_t(row) + i) * 32) : 0;
#pragma unroll
        for (uint i = 0; i < batch; i++) {
            const uint mask = votes(flag[i] != 0);
            if (lane == 0)
                masks[row + i] = mask;
        }
    }
}

// Each lane writes its own item. Returns the next slot.
inline uint scatter_row(outputs out, uint mask, uint first, uint slot, uint lane)
{
    const uint own_slot = slot + popcount(mask & ((1u << lane) - 1));
    if ((mask >> lane & 1) && own_slot < out.p.work.capacity)
        out.keep(own_slot, first + lane);
    return slot + popcount(mask);
}

// For each byte, the places of its set bits.
struct bit_places {
    uint of[256 * 8];

    constexpr bit_places() : of{}
    {
        for (uint byte = 0; byte < 256; byte++)
            for (uint bit = 0, next = byte * 8; bit < 8; bit++)
                if (byte >> bit & 1)
                    of[next++] = bit;
    }
};
constant constexpr bit_places set_bits;

// The same for indices on the CPU, as vectors of eight. What lies past the kept ones is written over later.
inline uint pack_row(device uint *indices, uint mask, uint first, uint slot, uint lane)
{
#pragma unroll
    for (uint shift = 0; shift < 32; shift += 8) {
        const uint byte = mask >> shift & 255;
        if (lane < 8)
            (indices + slot)[lane] = first + shift + (set_bits.of + byte * 8)[lane];
        simdgroup_barrier(mem_flags::mem_device);
        slot += popcount(byte);
    }
    return slot;
}

inline void write_on_cpu(outputs out, const threadgroup uint *masks, uint first, prefix slots, uint lane)
{
    const bool packs = has(TBC_OPTION_OUTPUT) && width == 0;
    const uint end = min(slots.total, out.p.work.capacity);
    for (uint batch = 0, slot = slots.before; batch < rows; batch += 32)
        for (uint busy = votes(masks[batch + lane] != 0); busy; busy &= busy - 1) {
            const uint row = batch + ctz(busy);
            slot = packs && slot + 32 <= end ? pack_row(out.indices, masks[row], first + row * 32, slot, lane)
                                             : scatter_row(out, masks[row], first + row * 32, slot, lane);
        }
}

inline void write_on_gpu(outputs out, const threadgroup uint *masks, uint first, uint slot, uint lane)
{
#pragma unroll
    for (uint row = 0; row < rows; row++)
        slot = scatter_row(out, masks[row], first + row * 32, slot, lane);
}

kernel void compact(constant tbc_select_parameters &p, constant uint &found, device atomic_ulong *notes,
                    device atomic_uint *tickets, const device uchar *flags, device uint *indices, device uint *records,
                    const device uint *source_records, device uint *set, uint group [[threadgroup_position_in_grid]],
                    uint simdgroup [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]])
{
    alignas(16) threadgroup uint all_masks[TBC_MOST_FLAG_ROWS];
    threadgroup chain_memory shared;
    const place at = find_place(group, simdgroup, lane, tickets);
    const uint count = min(p.chain.count, found), last = last_tile(count, simdgroups * rows * 32);
    if (at.tile > last)
        return;
    const uint first = (at.tile * simdgroups + at.simdgroup) * rows * 32;
    threadgroup uint *masks = all_masks + at.simdgroup * rows;
    if (first + rows * 32 <= count)
        read_flags<true>(flags, size_t(first) + lane, 0, masks, lane);
    else
        read_flags<false>(flags, size_t(first) + lane, subsat(count, first + lane), masks, lane);
    simdgroup_barrier(mem_flags::mem_threadgroup);
    uint kept = 0;
    for (uint row = 0; row < rows; row += 32)
        kept += lane < rows ? popcount(masks[row + lane]) : 0;
    kept = simd_sum(kept);

    const prefix slots = join_chain(p.chain, notes, at, kept, shared);
    if (at.tile == last && at.simdgroup == 0 && lane == 0)
        describe(set, p.work, slots.total);
    const outputs out = {p, indices, records, source_records};
    if (!has(TBC_OPTION_GPU))
        write_on_cpu(out, masks, first, slots, lane);
    else if (kept)
        write_on_gpu(out, masks, first, slots.before, lane);
}

// Threads share out the output, so one huge weight costs no more than many small ones. offsets[0] is written here.
kernel void expand(constant tbc_select_parameters &p, constant uint &found, device uint *offsets, device uint *indices,
                   device uint *records, const device uint *source_records, device uint *set,
                   uint group [[threadgroup_position_in_grid]], uint simdgroup [[simdgroup_index_in_threadgroup]],
                   uint lane [[thread_index_in_simdgroup]])
{
    const uint count = min(p.chain.count, found), wanted = count ? offsets[count] : 0;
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
        const uint item = items.in_row(row);
        const size_t slot = size_t(first + row * 32) + lane;
        if (slot < end)
            out.keep(slot, item);
    }
}
