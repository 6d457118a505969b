// A SIMD-group owns a tile, and draws the primitives that meet it in order, a stamp of 32 pixels at a time. A pixel
// always falls to the same lane, so nothing here needs an atomic or a barrier.

struct tile {
    constant tbc_raster_state *state;
    device uchar *targets[TBC_TARGETS];
    box area;
    int2 stamp, own; // The size of a stamp, and this lane's pixel in it.
    uint quad;       // The lanes of its quad.
};

inline __tbc::place place_of(thread const tile &in, uint target, int2 pixel)
{
    return {in.targets[target], in.state->row_bytes[target], pixel.x, pixel.y};
}

// Updates depth and stencil.
inline bool run_tests(thread const tile &in, uint flags, int2 pixel, float depth, bool has_own_reference)
{
    bool passed = depth_passes(*in.state, place_of(in, TBC_TARGET_DEPTH, pixel), depth);
    if (STENCIL_BYTES) {
        constant tbc_stencil_face &face = in.state->faces[flags & FACES_FRONT];
        const uint reference = has_own_reference ? get<uint>(TBC_WORD_STENCIL) : face.reference;
        passed &= test_stencil(face, place_of(in, TBC_TARGET_STENCIL, pixel), reference, passed);
    }
    if (DEPTH_BYTES && in.state->writes_depth && passed)
        write_depth(place_of(in, TBC_TARGET_DEPTH, pixel), depth);
    return passed;
}

inline float limit_depth(constant tbc_raster_state &state, float depth)
{
    return clamp(depth, min(state.near_depth, state.far_depth), max(state.near_depth, state.far_depth));
}

// A primitive at one pixel. Weights are those of the second and third corners.
struct sample_point {
    float depth, bias, inverse_w;
    float2 weights, linear_weights, point_coord;
};

inline float value_of(plane p, float2 at)
{
    return fma(p.per_column, at.x, fma(p.per_row, at.y, p.first));
}

inline sample_point locate(constant record &primitive, float2 at)
{
#if CORNERS == 1
    return {primitive.depth, 0, primitive.inverse_w, float2(0), float2(0),
            fma(at, float2(primitive.step), float2(primitive.first_u, primitive.first_v))};
#else
    const float inverse_w = value_of(primitive.inverse_w, at);
    const float2 weights(value_of(primitive.weights[0], at), CORNERS == 3 ? value_of(primitive.weights[1], at) : 0);
    // Filters and sprites have one w throughout, which spares each pixel a division.
    float w;
    if (primitive.flags & HAS_ONE_W)
        w = primitive.w[0];
    else
        w = fast::divide(1.0f, inverse_w);
    return {value_of(primitive.depth, at), primitive.bias, inverse_w, weights * w,
            weights * float2(primitive.w[0], primitive.w[1]), float2(0)};
#endif
}

inline float interpolate(constant record &primitive, uint varying, float2 weights)
{
    float value = as_type<float>(primitive.varyings[varying]);
    each<CORNERS - 1>([&](uint other) {
        const float more = as_type<float>(primitive.varyings[varying_count + other * SMOOTH_VARYINGS + varying]);
        value = fma(more, weights[other], value);
    });
    return value;
}

inline bool is_clipped(constant record &primitive, sample_point here)
{
    bool clipped = false;
    if (CORNERS > 1 && primitive.flags & (CROSSES_NEAR | CROSSES_FAR))
        clipped = ((primitive.flags & CROSSES_NEAR) != 0 & here.depth < 0) |
                  ((primitive.flags & CROSSES_FAR) != 0 & here.depth > 1);
    each<CLIP_DISTANCES>([&](uint i) { clipped |= interpolate(primitive, i, here.weights) < 0; });
    return clipped;
}

inline void put_inputs(constant record &primitive, sample_point here, int2 pixel, float depth)
{
    put(TBC_WORD_ONE, 1u);
    put(TBC_WORD_POSITION, float4(float2(pixel) + 0.5f, depth, here.inverse_w));
    put(TBC_WORD_FRONT_FACING, primitive.flags & FACES_FRONT);
    put(TBC_WORD_POINT_COORD, here.point_coord);
    put(TBC_WORD_PRIMITIVE_ID, primitive.number);
    put(TBC_WORD_BARYCENTRIC, float3(1 - here.weights.x - here.weights.y, here.weights));
    put(TBC_WORD_LINEAR_BARYCENTRIC, float3(1 - here.linear_weights.x - here.linear_weights.y, here.linear_weights));
    each<SMOOTH_VARYINGS>([&](uint i) {
        const float2 weights = i < PERSPECTIVE_VARYINGS ? here.weights : here.linear_weights;
        put(TBC_WORD_VARYINGS + i, interpolate(primitive, i, weights));
    });
    each<FLAT_VARYINGS>([&](uint i) {
        put(TBC_WORD_VARYINGS + SMOOTH_VARYINGS + i, primitive.varyings[SMOOTH_VARYINGS + i]);
    });
    put(TBC_WORD_SAMPLE_MASK, 1u);
    put(TBC_WORD_SECOND_COLOR, float4(0, 0, 0, 1));
}

// A helper outside the tile has no texel of its own to read.
#define READ_COLOR(target, S, layout)                                                                                  \
    put(TBC_WORD_STORED_COLORS + 4 * target,                                                                           \
        has_texel ? read_color<S, layout>(place_of(in, target, pixel)) : vec<S, 4>(0));
#define PRESET_COLOR(target, S, ...) put(TBC_WORD_COLORS + 4 * target, vec<S, 4>(0, 0, 0, 1));
#define WRITE_COLOR(target, ...)                                                                                       \
    write_color<__VA_ARGS__>(state, place_of(in, target, pixel), TBC_WORD_COLORS + 4 * target);

inline void shade(thread const tile &in, constant record &primitive, int2 pixel, float2 at, bool is_live)
{
    constant tbc_raster_state &state = *in.state;
    const sample_point here = locate(primitive, at);
    float depth = limit_depth(state, fma(here.depth, state.far_depth - state.near_depth, state.near_depth + here.bias));
    is_live &= !is_clipped(primitive, here);
    if (TESTS_EARLY && (DEPTH_BYTES || STENCIL_BYTES) && is_live)
        is_live = run_tests(in, primitive.flags, pixel, depth, false);
    else if (!TESTS_EARLY && MAY_SKIP_HIDDEN && DEPTH_BYTES && is_live)
        is_live = depth_passes(state, place_of(in, TBC_TARGET_DEPTH, pixel), depth);
    if (!HAS_FRAGMENT_FUNCTION || !(NEEDS_HELPERS ? (votes(is_live) & in.quad) != 0 : is_live))
        return;

    const bool has_texel = !NEEDS_HELPERS || !is_empty(overlap({pixel, pixel}, in.area));
    put_inputs(primitive, here, pixel, depth);
    READ_TARGETS(READ_COLOR)
    WRITTEN_TARGETS(PRESET_COLOR)
    __tbc_set_helper(NEEDS_HELPERS && !is_live);
    __tbc_call_stage();
    is_live = !__tbc_is_helper() & get<uint>(TBC_WORD_SAMPLE_MASK);
    __tbc_set_helper(false);

    if (WRITES_DEPTH)
        depth = limit_depth(state, get<float>(TBC_WORD_DEPTH));
    if (!TESTS_EARLY && is_live)
        is_live = run_tests(in, primitive.flags, pixel, depth, WRITES_STENCIL);
    if (is_live) {
        WRITTEN_TARGETS(WRITE_COLOR)
    }
}

inline long value_of(edge e, int2 at)
{
    return e.first + long(e.per_column) * at.x + long(e.per_row) * at.y;
}

// With the guard band, this many pixels keep an edge function within 32 bits.
constexpr constant int longest_run = 128;
constexpr constant uint edge_count = CORNERS == 1 ? 0 : CORNERS;

// Stamps from `start` along a row.
inline void draw_run(thread const tile &in, constant record &primitive, box area, int2 origin, int2 start)
{
    int distances[3], steps[3], best = 0;
#if CORNERS > 1
    each<edge_count>([&](uint i) {
        const edge e = primitive.edges[i];
        const int value = int(clamp(value_of(e, start - origin), -(1l << 30), 1l << 30));
        distances[i] = value + e.per_column * in.own.x + e.per_row * in.own.y;
        steps[i] = e.per_column * in.stamp.x;
        if (in.stamp.x > 8) // Only large primitives miss whole runs.
            best |= value + max(e.per_column, 0) * (longest_run - 1) + max(e.per_row, 0) * (in.stamp.y - 1);
    });
#endif
    const int row = start.y + in.own.y, row_margin = (row - area.low.y) | (area.high.y - row);
    const int last = best < 0 ? -1 : min(area.high.x, start.x + longest_run - 1);
    for (int x = start.x; x <= last; x += in.stamp.x) {
        const int2 pixel(x + in.own.x, row);
        int margin = row_margin | (pixel.x - area.low.x) | (area.high.x - pixel.x);
        each<edge_count>([&](uint i) {
            margin |= distances[i];
            distances[i] = uint(distances[i]) + steps[i];
        });
        if (simd_any(margin >= 0))
            shade(in, primitive, pixel, float2(pixel - origin), margin >= 0);
    }
}

inline void draw(thread const tile &in, constant record &primitive)
{
    const box whole = unpack_box(primitive.low, primitive.high), area = overlap(whole, in.area);
    const int2 first = area.low & -in.stamp;
    for (int2 start = first; start.y <= area.high.y;) {
        draw_run(in, primitive, area, whole.low, start);
        const bool row_goes_on = start.x + longest_run <= area.high.x;
        start = row_goes_on ? start + int2(longest_run, 0) : int2(first.x, start.y + in.stamp.y);
    }
}

// A large primitive's box holds many tiles that it misses.
inline bool may_meet(constant record &primitive, box tile_area)
{
    const box whole = unpack_box(primitive.low, primitive.high), area = overlap(whole, tile_area);
    bool meets = !is_empty(area);
#if CORNERS > 1
    if (any(whole.high - whole.low >= 16)) {
        each<CORNERS>([&](uint i) {
            const edge e = primitive.edges[i];
            meets &= value_of(e, select(area.low, area.high, int2(e.per_column, e.per_row) > 0) - whole.low) >= 0;
        });
    }
#endif
    return meets;
}

// A tile's records may lie anywhere, and it would wait for each in turn.
inline void prefetch(constant record *primitive, uint lane)
{
    constexpr uint line = 64, sector = 32, last = sizeof(record) - 1;
    constant char *bytes = (constant char *)primitive;
    if (__tbc_on_gpu())
        __builtin_prefetch(bytes + min(lane * sector, last));
    else
        each<last / line + 2>([&](uint i) { __builtin_prefetch(bytes + min(i * line, last)); });
}

// Walks a tile's bits in order. A span is 32 chunks. `chunks`, `words` and `bits` hold what is left of each level.
struct walk {
    uint spans_begun, chunks, block, words, word, bits;
    uint own_word;
};

// Gives the tile's next primitives to the lanes in turn, and returns how many: fewer than 32 only at the end.
inline uint collect(thread walk &at, constant tbc_raster_state &state, uint chunk_count, constant record *records,
                    constant uint *masks, constant uint2 *boxes, int2 position, uint lane, thread uint &own)
{
    constexpr uint per_block = TBC_BLOCK / TBC_CHUNK;
    uint count = 0;
    while (count < 32) {
        if (at.bits) {
            const uint number = at.word * 32 + ctz(at.bits);
            own = lane == count++ ? number : own;
            prefetch(records + number, lane);
            at.bits &= at.bits - 1;
        } else if (at.words) {
            at.bits = simd_broadcast(at.own_word, ctz(at.words));
            at.word = at.block * 32 + ctz(at.words);
            at.words &= at.words - 1;
        } else if (at.chunks) {
            const uint first = ctz(at.chunks) & -per_block;
            at.block = ((at.spans_begun - 1) * 32 + first) / per_block;
            at.own_word = 0;
            const uint column = mask_index(state, at.block, position.x, lane);
            const uint row = mask_index(state, at.block, state.tiles[0] + position.y, lane);
            if (at.chunks >> first >> lane / (TBC_CHUNK / 32) & 1)
                at.own_word = masks[column] & masks[row];
            if (popcount(at.chunks >> first) >= per_block && (at.block + 2) * per_block < chunk_count) {
                __builtin_prefetch(masks + column + mask_index(state, 2, 0, 0));
                __builtin_prefetch(masks + row + mask_index(state, 2, 0, 0));
            }
            at.words = votes(at.own_word != 0);
            at.chunks &= ~(((1u << per_block) - 1) << first);
        } else if (at.spans_begun * 32 < chunk_count) {
            const uint chunk = at.spans_begun++ * 32 + lane;
            bool meets = false;
            if (chunk < chunk_count)
                meets = !is_empty(overlap(unpack_box(boxes[chunk].x, boxes[chunk].y), {position, position}));
            at.chunks = votes(meets);
        } else {
            break;
        }
    }
    return count;
}

// A threadgroup as wide as a stamp keeps rows of pixels in rows of lanes. One that is 2 wide has Metal's quads instead.
kernel void draw_tiles(constant tbc_raster_state &state, constant tbc_draw_batch &batch, constant record *records,
                       constant uint *masks, constant uint2 *boxes, device uchar *color0, device uchar *color1,
                       device uchar *color2, device uchar *color3, device uchar *color4, device uchar *color5,
                       device uchar *color6, device uchar *color7, device uchar *depth, device uchar *stencil,
                       uint3 group [[threadgroup_position_in_grid]], uint3 local [[thread_position_in_threadgroup]],
                       uint3 size [[dispatch_threads_per_threadgroup]], uint lane [[thread_index_in_simdgroup]],
                       uint simdgroup [[simdgroup_index_in_threadgroup]],
                       uint simdgroups [[dispatch_simdgroups_per_threadgroup]])
{
    const int2 position(group.x * simdgroups + simdgroup, group.y);
    if (uint(position.x) >= state.tiles[0])
        return;
    const int2 shift(state.tile_shift[0], state.tile_shift[1]);
    const int2 low = (position + int2(state.first_tile[0], state.first_tile[1])) << shift;
    const box bounds = {int2(state.low[0], state.low[1]), int2(state.high[0], state.high[1])};
    const bool in_quads = size.x == 2;
    const tile in = {&state,
                     {color0, color1, color2, color3, color4, color5, color6, color7, depth, stencil},
                     overlap({low, low + (int2(1) << shift) - 1}, bounds),
                     in_quads ? int2(8, 4) : int2(size.xy),
                     int2(local.xy) + (in_quads ? int2(local.z % 4, local.z / 4 % 2) * 2 : int2(0)),
                     (3u | 3u << size.x) << (lane & ~(1 | size.x))};
    walk at = {};
    for (uint count = 32; count == 32;) {
        uint own = 0;
        count = collect(at, state, batch.setup_groups[0], records, masks, boxes, position, lane, own);
        for (uint left = votes(lane < count && may_meet(records[own], in.area)); left; left &= left - 1)
            draw(in, records[simd_broadcast(own, ctz(left))]);
    }
}
