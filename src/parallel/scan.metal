// Scan and reduction, in one pass over memory. A tile waits in a GPU's registers, or in the CPU's cache.

// A scan's input and output. Flipped on the way in and out, every minimum and maximum is one of two minima.
struct arrays {
    constant tbc_scan_parameters &p;
    const device uint *input;
    device uint *output;

    template <class Items> Items flip(Items items) const
    {
        return has(TBC_OPTION_MIN) ? items ^ p.flip : items;
    }
    template <class Index> uint read(Index at) const
    {
        return flip(input[at]);
    }
    template <class Index> void write(Index at, uint item) const
    {
        put(output + at, flip(item));
    }

    // There are `left` items. A whole tile needs no tests, and moves as vectors.
    template <bool whole> uint4 read_four(int at, int left) const
    {
        if (whole)
            return flip(uint4(*(const device uint4 *)(input + at)));
        uint4 four;
#pragma unroll
        for (int i = 0; i < 4; i++)
            four[i] = at + i < left ? read(at + i) : identity();
        return four;
    }

    template <bool whole> void write_four(int at, int left, uint4 four) const
    {
        if (whole)
            *(device uint4 *)(output + at) = flip(four);
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (!whole && at + i < left)
                write(at + i, four[i]);
    }
};

inline uint4 combine(uint4 a, uint4 b)
{
    return uint4(combine(a.x, b.x), combine(a.y, b.y), combine(a.z, b.z), combine(a.w, b.w));
}

// Scans 128 items that follow `sum`, and adds them to it.
inline uint4 scan_row(uint4 items, bool inclusive, thread uint &sum, uint lane)
{
    const uint one = combine(identity(), items.x), two = combine(one, items.y), three = combine(two, items.z);
    const uint own = combine(three, items.w), scanned = scan_lanes(own, lane);
    const uint before = combine(sum, before_lane(own, scanned, lane));
    sum = combine(sum, simd_broadcast(scanned, 31));
    return combine(uint4(before), select(uint4(identity(), one, two, three), uint4(one, two, three, own), inclusive));
}

// The more of the input waits on the chip, the busier memory stays. So the first `width` rows wait in `parked`.
template <bool whole>
uint scan_tile(arrays data, device atomic_ulong *notes, place at, int left, threadgroup chain_memory &shared,
               threadgroup uint4 *parked)
{
    uint4 items[TBC_MOST_SCAN_ROWS], sums = identity();
#pragma unroll
    for (uint row = 0; row < rows; row++) {
        items[row] = data.read_four<whole>(row * 128, left);
        sums = combine(sums, items[row]);
    }
#pragma unroll
    for (uint row = 0; row < width; row++)
        parked[row * 32] = items[row];
    const uint own = reduce_lanes(combine(combine(sums.x, sums.y), combine(sums.z, sums.w)), at.lane);
    const prefix joined = join_chain(data.p.chain, notes, at, own, shared);
    uint sum = identity();
#pragma unroll
    for (uint row = 0; row < rows && has(TBC_OPTION_OUTPUT); row++) {
        const uint4 within =
            scan_row(row < width ? uint4(parked[row * 32]) : items[row], data.p.inclusive, sum, at.lane);
        data.write_four<whole>(row * 128, left, combine(uint4(joined.before), within));
    }
    return joined.total;
}

kernel void scan_in_registers(constant tbc_scan_parameters &p, const device uint *found, device atomic_ulong *notes,
                              const device uint *input, device uint *output, device uint *total,
                              threadgroup uint4 *parked [[threadgroup(0)]],
                              uint group [[threadgroup_position_in_grid]],
                              uint simdgroup [[simdgroup_index_in_threadgroup]],
                              uint lane [[thread_index_in_simdgroup]])
{
    threadgroup chain_memory shared;
    const place at = {group, simdgroup, lane};
    const uint count = count_of(p.chain.count, found), tile_size = simdgroups * rows * 128;
    const uint last = last_tile(count, tile_size), first = at.tile * tile_size + simdgroup * rows * 128 + lane * 4;
    if (at.tile > last)
        return;
    const int left = min(subsat(count, first), tile_size);
    parked += simdgroup * width * 32 + lane;
    const arrays data = {p, input + first, output + first};
    const uint sum = p.aligned && (at.tile + 1) * tile_size <= count
                         ? scan_tile<true>(data, notes, at, left, shared, parked)
                         : scan_tile<false>(data, notes, at, left, shared, parked);
    if (at.tile == last && simdgroup == 0 && lane == 0)
        *total = data.flip(sum);
}

// Scans 32 items that follow `sum`, and adds them to it.
inline uint scan_row(uint own, bool inclusive, thread uint &sum, uint lane)
{
    const uint scanned = scan_lanes(own, lane), earlier = before_lane(own, scanned, lane);
    const uint within = combine(sum, inclusive ? scanned : earlier);
    sum = combine(sum, simd_broadcast(scanned, 31));
    return within;
}

// Each lane's sum, from the row at `start` on.
inline uint sum_from(arrays data, stretch tile, size_t start, uint sum, uint lane)
{
    for (size_t row = start; row < tile.whole; row += 32) {
        fetch_ahead(data.input + tile.first + row);
        sum = combine(sum, data.read(tile.first + row + lane));
    }
    return tile.whole + lane < tile.size ? combine(sum, data.read(tile.first + tile.whole + lane)) : sum;
}

// Writes the scan of one tile from the cache while it sums another from memory. Adding `before` last saves a float's
// low bits.
inline uint scan_and_sum(arrays data, stretch own, stretch next, uint before, uint lane)
{
    const bool inclusive = data.p.inclusive;
    uint sum = identity(), next_sum = identity();
    for (size_t row = 0; row < own.whole; row += 32) {
        fetch_ahead(data.input + next.first + row);
        if (row < next.whole)
            next_sum = combine(next_sum, data.read(next.first + row + lane));
        const size_t at = own.first + row + lane;
        data.write(at, combine(before, scan_row(data.read(at), inclusive, sum, lane)));
    }
    const size_t rest = own.first + own.whole + lane;
    const bool is_left = own.whole + lane < own.size;
    const uint scanned = scan_row(is_left ? data.read(rest) : identity(), inclusive, sum, lane);
    if (is_left)
        data.write(rest, combine(before, scanned));
    return sum_from(data, next, min(own.whole, next.whole), next_sum, lane);
}

kernel void scan_in_cache(constant tbc_scan_parameters &p, const device uint *found, device atomic_ulong *notes,
                          device atomic_uint *tickets, const device uint *input, device uint *output,
                          device uint *total, uint lane [[thread_index_in_simdgroup]])
{
    threadgroup chain_memory shared;
    const arrays data = {p, input, output};
    const auto step = [&](stretch own, prefix sums, stretch next, uint) {
        return reduce_lanes(has(TBC_OPTION_OUTPUT) ? scan_and_sum(data, own, next, sums.before, lane)
                                                   : sum_from(data, next, 0, identity(), lane),
                            lane);
    };
    draw_tiles(p.chain, count_of(p.chain.count, found), notes, tickets, lane, shared, step,
               [&](uint sum) { *total = data.flip(sum); });
}
