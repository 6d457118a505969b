// Scan and reduction, in one pass over memory. A tile waits in a GPU's registers, or in the CPU's cache.

// `left` items lie from `items` on. A whole tile needs no tests, and moves as vectors.
template <bool whole> uint4 load_four(const device uint *items, int at, int left)
{
    if (whole)
        return *(const device uint4 *)(items + at);
    uint4 four;
#pragma unroll
    for (int i = 0; i < 4; i++)
        four[i] = at + i < left ? items[at + i] : identity();
    return four;
}

template <bool whole> void store_four(device uint *items, int at, int left, uint4 four)
{
    if (whole)
        *(device uint4 *)(items + at) = four;
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (!whole && at + i < left)
            items[at + i] = four[i];
}

inline uint4 combine(uint4 a, uint4 b)
{
    return uint4(combine(a.x, b.x), combine(a.y, b.y), combine(a.z, b.z), combine(a.w, b.w));
}

// Scans 128 items that follow `sum`, and adds them to it.
inline uint4 scan_row(uint4 items, thread uint &sum, uint lane)
{
    const uint one = combine(identity(), items.x), two = combine(one, items.y), three = combine(two, items.z);
    const uint own = combine(three, items.w), scanned = scan_lanes(own, lane);
    const uint before = combine(sum, before_lane(own, scanned, lane));
    sum = combine(sum, simd_broadcast(scanned, 31));
    return combine(uint4(before),
                   has(TBC_OPTION_INCLUSIVE) ? uint4(one, two, three, own) : uint4(identity(), one, two, three));
}

// The more of the input waits on the chip, the busier memory stays. So the first `width` rows wait in `parked`.
template <bool whole>
uint scan_tile(constant tbc_chain &chain, device atomic_ulong *notes, place at, const device uint *input,
               device uint *output, int left, threadgroup chain_memory &shared, threadgroup uint4 *parked)
{
    uint4 items[TBC_MOST_SCAN_ROWS], sums = identity();
#pragma unroll
    for (uint row = 0; row < rows; row++) {
        items[row] = load_four<whole>(input, row * 128, left);
        sums = combine(sums, items[row]);
    }
#pragma unroll
    for (uint row = 0; row < width; row++)
        parked[row * 32] = items[row];
    const uint own = reduce_lanes(combine(combine(sums.x, sums.y), combine(sums.z, sums.w)), at.lane);
    const prefix joined = join_chain(chain, notes, at, own, shared);
    uint sum = identity();
#pragma unroll
    for (uint row = 0; row < rows && has(TBC_OPTION_OUTPUT); row++) {
        const uint4 within = scan_row(row < width ? uint4(parked[row * 32]) : items[row], sum, at.lane);
        store_four<whole>(output, row * 128, left, combine(uint4(joined.before), within));
    }
    return joined.total;
}

kernel void scan_in_registers(constant tbc_scan_parameters &p, constant uint &found, device atomic_ulong *notes,
                              device atomic_uint *tickets, const device uint *input, device uint *output,
                              device uint *total, threadgroup uint4 *parked [[threadgroup(0)]],
                              uint group [[threadgroup_position_in_grid]],
                              uint simdgroup [[simdgroup_index_in_threadgroup]],
                              uint lane [[thread_index_in_simdgroup]])
{
    threadgroup chain_memory shared;
    const place at = find_place(group, simdgroup, lane, tickets);
    const uint count = min(p.chain.count, found), tile_size = simdgroups * rows * 128;
    const uint last = last_tile(count, tile_size), first = at.tile * tile_size + simdgroup * rows * 128 + lane * 4;
    if (at.tile > last)
        return;
    const int left = min(subsat(count, first), tile_size);
    parked += simdgroup * width * 32 + lane;
    const uint sum = p.aligned && (at.tile + 1) * tile_size <= count
                         ? scan_tile<true>(p.chain, notes, at, input + first, output + first, left, shared, parked)
                         : scan_tile<false>(p.chain, notes, at, input + first, output + first, left, shared, parked);
    if (at.tile == last && simdgroup == 0 && lane == 0)
        *total = sum;
}

// Scans 32 items that follow `sum`, and adds them to it. Keeping `before` apart saves a float's low bits.
inline uint scan_row(uint own, uint before, thread uint &sum, uint lane)
{
    const uint scanned = scan_lanes(own, lane);
    const uint within = combine(sum, has(TBC_OPTION_INCLUSIVE) ? scanned : before_lane(own, scanned, lane));
    sum = combine(sum, simd_broadcast(scanned, 31));
    return combine(before, within);
}

// Items of the CPU's tile: whole rows, and then the rest.
struct stretch {
    size_t first, whole, size;

    stretch(uint tile, uint count)
        : first(size_t(tile) * rows * 32), whole(0), size(first < count ? min(count - first, size_t(rows) * 32) : 0)
    {
        whole = size & ~31u;
    }

    // Each lane's sum, from the row at `start` on.
    uint sum_from(size_t start, const device uint *input, uint sum, uint lane) const
    {
        for (size_t row = start; row < whole; row += 32)
            sum = combine(sum, input[first + row + lane]);
        return whole + lane < size ? combine(sum, input[first + whole + lane]) : sum;
    }
};

// Writes the scan of one tile from the cache while it sums the next from memory, which keeps both directions busy.
inline uint scan_and_sum(stretch own, stretch next, uint before, const device uint *input, device uint *output,
                         uint lane)
{
    uint sum = identity(), next_sum = identity();
    for (size_t row = 0; row < own.whole; row += 32) {
        if (row < next.whole)
            next_sum = combine(next_sum, input[next.first + row + lane]);
        output[own.first + row + lane] = scan_row(input[own.first + row + lane], before, sum, lane);
    }
    const size_t rest = own.first + own.whole + lane;
    const bool is_left = own.whole + lane < own.size;
    const uint scanned = scan_row(is_left ? input[rest] : identity(), before, sum, lane);
    if (is_left)
        output[rest] = scanned;
    return next.sum_from(next.whole, input, next_sum, lane);
}

// A threadgroup draws tiles until none is left.
kernel void scan_in_cache(constant tbc_scan_parameters &p, constant uint &found, device atomic_ulong *notes,
                          device atomic_uint *tickets, const device uint *input, device uint *output,
                          device uint *total, uint lane [[thread_index_in_simdgroup]])
{
    threadgroup chain_memory shared;
    const uint count = min(p.chain.count, found), last = last_tile(count, rows * 32);
    place at = find_place(0, 0, lane, tickets);
    uint sum = stretch(at.tile, count).sum_from(0, input, identity(), lane);
    while (at.tile <= last) {
        const prefix joined = join_chain(p.chain, notes, at, reduce_lanes(sum, lane), shared);
        if (at.tile == last && lane == 0)
            *total = joined.total;
        const stretch own(at.tile, count);
        at = find_place(0, 0, lane, tickets);
        const stretch next(at.tile, count);
        sum = has(TBC_OPTION_OUTPUT) ? scan_and_sum(own, next, joined.before, input, output, lane)
                                     : next.sum_from(0, input, identity(), lane);
    }
}
