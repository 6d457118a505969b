// What a body for `metal_kernel` may use without declaring it. Tombac's own code, under the names that MLX gives.
#include <metal_stdlib>
using namespace metal;

typedef half float16_t;
typedef bfloat bfloat16_t;

inline uint16_t bfloat16_to_uint16(bfloat value) { return as_type<uint16_t>(value); }
inline bfloat uint16_to_bfloat16(uint16_t bits) { return as_type<bfloat>(bits); }

#define MLX_MTL_CONST static constant constexpr const
#define MLX_MTL_PRAGMA_UNROLL _Pragma("clang loop unroll(full)")

struct complex64_t {
    float real, imag;
    constexpr complex64_t(float re = 0, float im = 0) : real(re), imag(im) {}
};

inline complex64_t operator-(complex64_t a) { return {-a.real, -a.imag}; }
inline complex64_t operator+(complex64_t a, complex64_t b) { return {a.real + b.real, a.imag + b.imag}; }
inline complex64_t operator-(complex64_t a, complex64_t b) { return a + -b; }
inline bool operator==(complex64_t a, complex64_t b) { return a.real == b.real && a.imag == b.imag; }

inline complex64_t operator*(complex64_t a, complex64_t b)
{
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

inline complex64_t operator/(complex64_t a, complex64_t b)
{
    const float scale = 1 / (b.real * b.real + b.imag * b.imag);
    return a * complex64_t(b.real * scale, -b.imag * scale);
}

template <typename T> struct Limits {
    static constexpr constant T finite_max = numeric_limits<T>::max();
    static constexpr constant T finite_min = numeric_limits<T>::lowest();
    static constexpr constant T max = numeric_limits<T>::has_infinity ? numeric_limits<T>::infinity() : finite_max;
    static constexpr constant T min = numeric_limits<T>::has_infinity ? T(-numeric_limits<T>::infinity()) : finite_min;
};

template <typename T, typename U> inline T ceildiv(T value, U divisor)
{
    return (value + divisor - 1) / divisor;
}

// Where the item with this row-major number lies in a strided array.
template <typename Index = int64_t>
inline Index elem_to_loc(Index item, const constant int *shape, const constant int64_t *strides, int rank)
{
    Index place = 0;
    for (int axis = rank; axis-- > 0; item /= shape[axis])
        place += item % shape[axis] * Index(strides[axis]);
    return place;
}

// The same, with x and y for the last two axes and z for the rest.
template <typename Index = int64_t>
inline Index elem_to_loc(uint3 item, const constant int *shape, const constant int64_t *strides, int rank)
{
    const Index within_plane = item.x * Index(strides[rank - 1]) + item.y * Index(strides[rank - 2]);
    return within_plane + elem_to_loc<Index>(Index(item.z), shape, strides, rank - 2);
}

template <typename Index = int64_t> inline Index elem_to_loc_1(uint item, const constant int64_t &stride)
{
    return item * Index(stride);
}

template <typename Index = int64_t> inline Index elem_to_loc_2(uint2 item, const constant int64_t *strides)
{
    return elem_to_loc_1<Index>(item.y, strides[0]) + elem_to_loc_1<Index>(item.x, strides[1]);
}

template <typename Index = int64_t> inline Index elem_to_loc_3(uint3 item, const constant int64_t *strides)
{
    return elem_to_loc_1<Index>(item.z, strides[0]) + elem_to_loc_2<Index>(item.xy, strides + 1);
}

// The quotient makes up for what rounding the sum has lost.
inline float log1p(float x)
{
    const float sum = 1 + x;
    return sum == 1 || x == INFINITY ? x : log(sum) * (x / (sum - 1));
}

// Metal's SIMD-group functions lack these types. They move between lanes as bits, and bfloat adds up as float.
namespace metal {
#define TOMBAC_MOVE(T, Bits, f) \
    inline T f(T value, ushort lanes) { return as_type<T>(f(as_type<Bits>(value), lanes)); }
#define TOMBAC_FILL(T, Bits, f) \
    inline T f(T value, T filling, ushort lanes, ushort modulo = 32) \
    { \
        return as_type<T>(f(as_type<Bits>(value), as_type<Bits>(filling), lanes, modulo)); \
    }
#define TOMBAC_MOVES(T, Bits) \
    TOMBAC_MOVE(T, Bits, simd_broadcast) TOMBAC_MOVE(T, Bits, simd_shuffle) TOMBAC_MOVE(T, Bits, simd_shuffle_xor) \
    TOMBAC_MOVE(T, Bits, simd_shuffle_up) TOMBAC_MOVE(T, Bits, simd_shuffle_rotate_up) \
    TOMBAC_MOVE(T, Bits, simd_shuffle_down) TOMBAC_MOVE(T, Bits, simd_shuffle_rotate_down) \
    TOMBAC_FILL(T, Bits, simd_shuffle_and_fill_up) TOMBAC_FILL(T, Bits, simd_shuffle_and_fill_down)
#define TOMBAC_REDUCE(f) inline bfloat f(bfloat value) { return bfloat(f(float(value))); }

TOMBAC_MOVES(bool, uchar) TOMBAC_MOVES(bfloat, ushort)
TOMBAC_MOVES(long, uint2) TOMBAC_MOVES(ulong, uint2) TOMBAC_MOVES(complex64_t, uint2)
TOMBAC_REDUCE(simd_min) TOMBAC_REDUCE(simd_max) TOMBAC_REDUCE(simd_sum) TOMBAC_REDUCE(simd_product)
TOMBAC_REDUCE(simd_prefix_inclusive_sum) TOMBAC_REDUCE(simd_prefix_inclusive_product)
TOMBAC_REDUCE(simd_prefix_exclusive_sum) TOMBAC_REDUCE(simd_prefix_exclusive_product)
}
