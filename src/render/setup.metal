// A thread for each primitive runs the vertex function for its corners, writes its record, and bins it.

enum { PER_VERTEX, PER_INSTANCE };
enum { PLAIN, BGRA8, RGB10A2 };

// Past its buffer's end an attribute is zero. A `Scale` that is not 0 stands for 1.
template <class Stored, class Shaded, uint Components, uint Scale, uint Packing>
vec<Shaded, 4> fetch(const device uint *buffer, uint offset, uint stride, uint element, uint elements)
{
    vec<Shaded, 4> value(0, 0, 0, Components < 4);
    if (element >= elements)
        return value;
    const device Stored *items = (const device Stored *)buffer;
    const uint first = element * uint(stride / sizeof(Stored)) + uint(offset / sizeof(Stored));
    if constexpr (Packing == RGB10A2) {
        const uint word = items[first];
        const vec<Stored, 4> raised(uint4(word << 22, word << 12, word << 2, word));
        const auto fields = raised >> vec<Stored, 4>(22, 22, 22, 30);
        return max(float4(fields) / (is_signed_v<Stored> ? float4(511, 511, 511, 1) : float4(1023, 1023, 1023, 3)), -1);
    } else {
        each<Components>([&](uint i) {
            const Stored item = items[first + (Packing == BGRA8 && i < 3 ? 2 - i : i)];
            value[i] = Scale ? Shaded(max(float(item) / Scale, -1.0f)) : Shaded(item);
        });
        return value;
    }
}

inline corner run_vertex_function()
{
    put(TBC_WORD_POINT_SIZE, 1.0f);
    __tbc_call_stage();
    corner result = {get4<float>(TBC_WORD_POSITION), get<float>(TBC_WORD_POINT_SIZE)};
    each<varying_count>([&](uint i) { result.varyings[i] = get<uint>(TBC_WORD_VARYINGS + i); });
    return result;
}

// The position after the last restart before this one. See find_restarts.
inline uint run_start(constant uint2 *restarts, uint position)
{
    const uint2 near = restarts[1 + position / 32];
    const uint earlier = near.x & ((1u << position % 32) - 1);
    return earlier ? position - position % 32 + 32 - clz(earlier) : near.y;
}

// Restarts shift a list's primitives, but at most one starts among the places where each would have lain.
inline uint shifted_start(constant uint2 *restarts, uint position)
{
    const uint run = run_start(restarts, position + CORNERS - 1);
    return run > position ? run : position + run % CORNERS;
}

inline void store_varyings(thread const corner *corners, thread record &out)
{
    each<varying_count>([&](uint i) { out.varyings[i] = corners[0].varyings[i]; });
    each<CORNERS - 1>([&](uint other) {
        each<SMOOTH_VARYINGS>([&](uint i) {
            const float more = as_type<float>(corners[other + 1].varyings[i]) - as_type<float>(corners[0].varyings[i]);
            out.varyings[varying_count + other * SMOOTH_VARYINGS + i] = as_type<uint>(more);
        });
    });
}

inline box tiles_of(constant tbc_raster_state &state, box area)
{
    const int2 shift(state.tile_shift[0], state.tile_shift[1]), first(state.first_tile[0], state.first_tile[1]);
    return is_empty(area) ? nothing() : box{(area.low >> shift) - first, (area.high >> shift) - first};
}

// For each line in the range `all`, which lanes' ranges hold it. With few primitives, it is lines that take the lanes.
inline void write_masks(device uint *masks, int2 all, int2 own, uint lane)
{
    const uint present = votes(own.x <= own.y);
    if (popcount(present) > 8 || all.y - all.x < 16) {
        for (int line = all.x; line <= all.y; line++) {
            const uint mask = votes((own.x <= line) & (line <= own.y));
            if (lane == 0)
                masks[32 * line] = mask;
        }
        return;
    }
    for (int first = all.x; first <= all.y; first += 32) {
        const int line = first + lane;
        uint mask = 0;
        for (uint left = present; left; left &= left - 1) {
            const int2 range = simd_broadcast(own, ctz(left));
            mask |= (range.x <= line) & (line <= range.y) ? left & -left : 0;
        }
        if (line <= all.y)
            masks[32 * line] = mask;
    }
}

// Only the lines within a chunk's box are written, and only those are read.
inline void bin(constant tbc_raster_state &state, box tiles, uint thread_number, uint simdgroup, uint chunk,
                threadgroup uint2 *parts, device uint *masks, device uint2 *boxes)
{
    const uint2 part(pack_corner(simd_min(tiles.low)), pack_corner(simd_max(tiles.high)));
    if (thread_number % 32 == 0)
        parts[simdgroup] = part;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    box all = nothing();
    each<TBC_CHUNK / 32>([&](uint i) {
        const box other = unpack_box(parts[i].x, parts[i].y);
        all = {min(all.low, other.low), max(all.high, other.high)};
    });
    if (thread_number == 0)
        boxes[chunk] = uint2(pack_corner(all.low), pack_corner(all.high));
    const uint word = chunk * (TBC_CHUNK / 32) + simdgroup;
    each<2>([&](uint axis) {
        device uint *lines = masks + mask_index(state, word / 32, axis * state.tiles[0], word % 32);
        write_masks(lines, int2(all.low[axis], all.high[axis]), int2(tiles.low[axis], tiles.high[axis]),
                    thread_number % 32);
    });
}

#define DECLARE_BUFFER(index) , const device uint *vertices_##index

#define FETCH(number, buffer, offset, stride, step, rate, ...)                                                         \
    put(TBC_WORD_ATTRIBUTES + 4 * number,                                                                              \
        fetch<__VA_ARGS__>(vertices_##buffer, offset, stride,                                                          \
                           step == PER_VERTEX     ? vertex_id                                                          \
                           : step == PER_INSTANCE ? batch.base_instance + instance / rate                              \
                                                  : 0,                                                                 \
                           state.elements[number]));

kernel void set_up(constant tbc_raster_state &state, constant tbc_draw_batch &batch, device record *records,
                   device uint *masks, device uint2 *boxes, constant ushort *indices, constant uint2 *restarts,
                   uint number [[thread_position_in_grid]], uint thread_number [[thread_index_in_threadgroup]],
                   uint simdgroup [[simdgroup_index_in_threadgroup]],
                   uint chunk [[threadgroup_position_in_grid]] VERTEX_BUFFERS(DECLARE_BUFFER))
{
    const uint left = batch.per_instance - batch.first_primitive;
    uint primitive = batch.first_primitive + number, instance = batch.first_instance;
    if (batch.count > left && number >= left) {
        instance += 1 + (number - left) / batch.per_instance;
        primitive = (number - left) % batch.per_instance;
    }
    uint first_step = primitive * (state.is_strip ? 1 : CORNERS), in_strip = state.is_strip ? primitive : 0;
    bool is_whole = number < batch.count;
    if (CORNERS > 1 && state.restart_tag && restarts[0].x == state.restart_tag && is_whole) {
        if (state.is_strip)
            in_strip -= run_start(restarts, primitive);
        else
            first_step = shifted_start(restarts, first_step);
    }
    corner corners[CORNERS] = {};
    // One copy of the function's code gives a shared vertex the same position in every primitive.
#pragma clang loop unroll(disable)
    for (uint i = 0; i < CORNERS; i++) {
        uint vertex_id = batch.start + first_step + i;
        if (state.index_size) {
            const uint index = tbc_index_at(state, batch, indices, first_step + i);
            is_whole &= index != tbc_restart;
            vertex_id = index + batch.base_vertex;
        }
        each<CORNERS - 1>([&](uint earlier) { corners[earlier] = corners[earlier + 1]; });
        if (!is_whole)
            continue;
        put(TBC_WORD_ONE, 1u);
        put(TBC_WORD_VERTEX_ID,
            uint4(vertex_id, batch.base_instance + instance, batch.base_vertex, batch.base_instance));
        ATTRIBUTES(FETCH)
        corners[CORNERS - 1] = run_vertex_function();
    }
#if RASTERISES
    each<CORNERS>([&](uint i) { is_whole &= all(isfinite(corners[i].position)); });
    box area = nothing();
    if (is_whole) {
        record out = {};
        area = shape(state, corners, out, in_strip % 2);
        out.low = pack_corner(area.low);
        out.high = pack_corner(area.high);
        out.number = primitive;
        store_varyings(corners, out);
        if (!is_empty(area))
            records[number] = out;
    }
    threadgroup uint2 parts[TBC_CHUNK / 32];
    bin(state, tiles_of(state, area), thread_number, simdgroup, chunk, parts, masks, boxes);
#endif
}
