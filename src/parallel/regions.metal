// Marks the busy tiles of an image, and finds the box around them.

// The common layouts are function constants, since decoding any takes several times as long.
template <class Channel> bool is_busy(constant tbc_mark_parameters &p, device uchar *mask, uint x, uint y)
{
    const uint layout = width ? width : p.layout;
    const __tbc::texel stored = __tbc::load_texel(layout, {mask, p.mask_pitch, int(x), int(y)});
    using Decoded = conditional_t<is_same_v<Channel, float>, float, uint>;
    const float4 texel = float4(vec<Channel, 4>(__tbc::decode<Decoded>(layout, stored)));
    return any((texel > p.threshold) & (p.channel == uint4(0, 1, 2, 3)));
}

// A threadgroup takes a tile, and each of its SIMD-groups every so many rows of the mask under it.
template <class Channel>
kernel void mark_tiles(constant tbc_mark_parameters &p, const device uchar *mask, device uint *flags,
                       uint2 group [[threadgroup_position_in_grid]], uint simdgroup [[simdgroup_index_in_threadgroup]],
                       uint lane [[thread_index_in_simdgroup]])
{
    threadgroup bool seen[32];
    const uint index = group.y * TBC_MARKED_ACROSS + group.x;
    const uint2 tile(index % p.tiling.columns, index / p.tiling.columns);
    if (tile.y >= p.tiling.rows)
        return;
    const uint2 image(p.tiling.width, p.tiling.height), tile_size(p.tiling.tile_width, p.tiling.tile_height);
    const ulong2 mask_size(p.mask_width, p.mask_height);
    const uint2 low = uint2(ulong2(tile * tile_size) * mask_size / ulong2(image));
    const uint2 high = uint2((ulong2(min((tile + 1) * tile_size, image)) * mask_size - 1) / ulong2(image)) + 1;
    bool busy = false;
    const uint together = has(TBC_OPTION_GPU) ? 4 : 1; // Rows whose loads travel together.
    for (uint y = low.y + simdgroup * together; y < high.y && !simd_any(busy); y += simdgroups * together)
        for (uint x = low.x; x < high.x; x += 32)
            if (x + lane < high.x)
#pragma unroll
                for (uint row = 0; row < together; row++)
                    busy |= is_busy<Channel>(p, (device uchar *)mask, x + lane, min(y + row, high.y - 1));
    busy = simd_any(busy);
    if (lane == 0)
        seen[simdgroup] = busy;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    busy = simd_any(lane < simdgroups && seen[lane]);
    if (simdgroup == 0 && lane == 0)
        flags[index] = busy;
}

// One threadgroup writes the box's origin, and then its threadgroup counts.
kernel void bound_tiles(constant tbc_select_parameters &p, const device uint *flags, device uint4 *box,
                        uint simdgroup [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]])
{
    threadgroup uint4 parts[32];
    uint2 low = ~0u, high = 0;
    for (uint y = simdgroup; y < p.tiling.rows; y += simdgroups)
        for (uint x = 0; x < p.tiling.columns; x += 32) {
            const uint2 tile(x + lane, y);
            const bool busy = tile.x < p.tiling.columns && flags[y * p.tiling.columns + tile.x] != 0;
            low = busy ? min(low, tile) : low;
            high = busy ? max(high, tile + 1) : high;
        }
    const uint4 part(simd_min(low), simd_max(high));
    if (lane == 0)
        parts[simdgroup] = part;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    high = simd_max(parts[lane % simdgroups].zw);
    low = min(simd_min(parts[lane % simdgroups].xy), high);
    if (simdgroup == 0 && lane == 0) {
        box[0] = uint4(low * uint2(p.tiling.tile_width, p.tiling.tile_height), 0, 0);
        box[1] = uint4((high - low) * uint2(p.work.tile_groups[0], p.work.tile_groups[1]), 1, 0);
    }
}

// Leaves the tiles either to the narrow threadgroups of `p` or to the set's own.
kernel void choose_groups(constant tbc_work_parameters &p, const device work_set *set, device uint4 *choices)
{
    const uint count = set->count, scattered = count <= p.capacity / 3 * 2 ? count : 0;
    choices[0] = uint4(p.tile_groups[0], scattered, p.tile_groups[1], 0);
    choices[1] = uint4(set->groups[0], count - scattered, set->groups[2], 0);
}
