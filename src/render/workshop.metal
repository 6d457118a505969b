// The kernels that are the same for every pipeline.
#include <metal_stdlib>
using namespace metal;

kernel void clear(constant tbc_clear_parameters &p, device uchar *target, uint2 position [[thread_position_in_grid]])
{
    const uint4 bits(p.bits[0], p.bits[1], p.bits[2], p.bits[3]);
    const __tbc::texel texel =
        p.is_integer ? __tbc::encode(p.layout, bits) : __tbc::encode(p.layout, as_type<float4>(bits));
    if (position.x >= p.width)
        return;
    const uint first = position.y * TBC_CLEARED_ROWS, end = min(first + TBC_CLEARED_ROWS, p.height);
    for (uint row = first; row < end; row++) {
        if (p.only_word)
            __tbc::place{target, p.row_bytes, int(2 * position.x + p.only_word - 1), int(row)}.as<uint>() = bits.x;
        else
            __tbc::store_texel(p.layout, {target, p.row_bytes, int(position.x), int(row)}, texel);
    }
}

// A thread for each batch of an indirect draw. `excess` gets the number of primitives and the limit, if that is passed.
kernel void plan_batches(constant tbc_draw_plan &given, constant uint &index_count, constant uint *arguments,
                         device tbc_draw_batch *batches, device ulong *excess, uint number [[thread_position_in_grid]])
{
    const bool is_indexed = index_count != 0;
    tbc_draw_plan plan = given;
    plan.start = arguments[2];
    plan.count = is_indexed ? min(arguments[0], subsat(index_count, plan.start)) : arguments[0];
    plan.instances = arguments[1];
    plan.base_vertex = arguments[is_indexed ? 3 : 2];
    plan.base_instance = arguments[is_indexed ? 4 : 3];
    batches[number] = tbc_plan_batch(plan, number);
    if (number == 0 && tbc_primitives_in(plan) > plan.most_primitives) {
        excess[0] = tbc_primitives_in(plan);
        excess[1] = plan.most_primitives;
    }
}

// A list's primitives line up from the last restart, and a strip's triangles take turns to be flipped from there. For
// each 32 indices, this finds which are restarts, and the next kernel adds the position after the last restart before
// them. Those pairs follow one whose first word gets the draw's tag if there is any restart at all.
kernel void find_restarts(constant tbc_raster_state &state, constant tbc_draw_batch &batch, device uint *restarts,
                          constant ushort *indices, uint position [[thread_position_in_grid]])
{
    if (position >= batch.vertex_count)
        return;
    const bool restarts_here = tbc_index_at(state, batch, indices, position) == tbc_restart;
    const uint mask = votes(restarts_here);
    if (position % 32 != 0)
        return;
    restarts[2 + position / 32 * 2] = mask;
    if (mask)
        atomic_store_explicit((device atomic_uint *)restarts, state.restart_tag, memory_order_relaxed);
}

// One SIMD-group.
kernel void carry_restarts(constant tbc_raster_state &state, constant tbc_draw_batch &batch, device uint *restarts,
                           uint lane [[thread_index_in_simdgroup]])
{
    const uint words = batch.count && *restarts == state.restart_tag ? (batch.vertex_count - 1) / 32 + 1 : 0;
    restarts += 2;
    for (uint first = 0, carried = 0; first < words; first += 32) {
        const uint word = first + lane, mask = word < words ? restarts[2 * word] : 0;
        const uint after = mask ? 32 * word + 32 - clz(mask) : 0;
        const uint earlier = votes(mask != 0) & ((1u << lane) - 1);
        const uint nearest = simd_shuffle(after, earlier ? 31 - clz(earlier) : 0);
        if (word < words)
            restarts[2 * word + 1] = earlier ? nearest : carried;
        carried = max(carried, simd_max(after));
    }
}
