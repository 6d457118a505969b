// What the set-up kernel leaves for the tile kernel. The host defines the macros that describe a pipeline.
#include <metal_stdlib>
using namespace metal;

template <uint Count, class Function> void each(Function function)
{
    if constexpr (Count > 0) {
        each<Count - 1>(function);
        function(Count - 1);
    }
}

inline void put(uint word, float value)
{
    __tbc_stage_put(word, as_type<uint>(value));
}

inline void put(uint word, uint value)
{
    __tbc_stage_put(word, value);
}

template <class T, int Count> void put(uint word, vec<T, Count> values)
{
    each<Count>([&](uint i) { put(word + i, values[i]); });
}

template <class T> T get(uint word)
{
    return as_type<T>(__tbc_stage_get(word));
}

template <class T> vec<T, 4> get4(uint word)
{
    return vec<T, 4>(get<T>(word), get<T>(word + 1), get<T>(word + 2), get<T>(word + 3));
}

// Pixels or tiles, both ends included.
struct box {
    int2 low, high;
};

inline bool is_empty(box area)
{
    return (area.low.x > area.high.x) | (area.low.y > area.high.y);
}

inline box overlap(box a, box b)
{
    return {max(a.low, b.low), min(a.high, b.high)};
}

inline uint pack_corner(int2 corner)
{
    return corner.x | corner.y << 16;
}

inline box unpack_box(uint low, uint high)
{
    return {int2(low & 0xFFFF, low >> 16), int2(high & 0xFFFF, high >> 16)};
}

// Edges and planes count pixels from the first of the primitive's box. A pixel is inside where this is not negative.
struct edge {
    int per_column, per_row;
    long first;
};

struct plane {
    float first, per_column, per_row;
};

enum { FACES_FRONT = 1, CROSSES_NEAR = 2, CROSSES_FAR = 4, HAS_ONE_W = 8 };

constexpr constant uint varying_count = SMOOTH_VARYINGS + FLAT_VARYINGS;
constexpr constant uint stored_varyings = varying_count + (CORNERS - 1) * SMOOTH_VARYINGS;

struct alignas(16) record {
    uint low, high, flags, number;
#if CORNERS == 1
    float depth, inverse_w, first_u, first_v, step;
#else
    edge edges[3];
    plane depth, inverse_w, weights[2]; // Those of the second and third corners, each over its w.
    float w[2], bias;
#endif
    // The first corner's, and then how much more the smooth ones are at each other corner.
    uint varyings[stored_varyings ? stored_varyings : 1];
};
static_assert(sizeof(record) == RECORD_BYTES, "the host sizes the scratch memory");

// Binning is separable: a primitive's box meets a tile if it meets both its column and its row. So each of those lines
// has a bit for every primitive, and no list has to be counted, sorted or kept from overflowing.
inline uint mask_index(constant tbc_raster_state &state, uint block, uint line, uint word)
{
    return (block * (state.tiles[0] + state.tiles[1]) + line) * 32 + word;
}
