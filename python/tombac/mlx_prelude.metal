// What a body for `metal_kernel` may use without declaring it. Tombac's own code, under the names that MLX gives.
#include <metal_stdlib>
using namespace metal;

typedef half float16_t;
typedef bfloat bfloat16_t;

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

// The quotient makes up for what rounding the sum has lost.
inline float log1p(float x)
{
    const float sum = 1 + x;
    return sum == 1 || x == INFINITY ? x : log(sum) * (x / (sum - 1));
}
