// <metal_simdgroup> and <metal_quadgroup>. A quad is four consecutive lanes.
#pragma once

#include "limits.h"

namespace __tbc
{

template <class T>
concept shareable = (set_of<scalar_of<T>> & (floats | short_integers | word_integers)) != 0;
template <class T>
concept shareable_bits = (set_of<scalar_of<T>> & (short_integers | word_integers)) != 0;

__TBC_INLINE inline uint own_lane()
{
    return __tbc_builtin(TBC_BUILTIN_LANE);
}

template <class T> __TBC_INLINE unpacked<T> shuffle(T a, uint b)
{
    if constexpr (shape<T>::is_vector) {
        __TBC_RETURN_LANES(unpacked<T>, __TBC_CALL_WITH, __tbc::shuffle);
    } else {
        return as_type<T>(unsigned_of<T>(__tbc_simd_shuffle(as_type<unsigned_of<T>>(a), b)));
    }
}

// Lane `index`, wrapped, of the caller's group of `width` lanes.
__TBC_INLINE inline uint group_lane(uint width, uint index)
{
    return width == TBC_SIMD_WIDTH ? index % TBC_SIMD_WIDTH : (own_lane() & -width) | (index & (width - 1));
}

// Whether the lane `step` away is in the caller's group.
__TBC_INLINE inline bool within_group(uint width, int step)
{
    return (own_lane() & (width - 1)) + step < width;
}

template <class T> __TBC_INLINE unpacked<T> shift_lanes(uint width, T data, int step)
{
    return __tbc::shuffle(data, own_lane() + (within_group(width, step) ? step : 0));
}

template <class T> __TBC_INLINE T shift_and_fill(uint width, T data, T filling, int step)
{
    const uint source = group_lane(width, own_lane() + step);
    const T inner = __tbc::shuffle(data, source), outer = __tbc::shuffle(filling, source);
    return within_group(width, step) ? inner : outer;
}

__TBC_INLINE inline uint ballot(uint width, bool vote)
{
    const uint votes = __tbc_simd_ballot(vote);
    return width == TBC_SIMD_WIDTH ? votes : votes >> (own_lane() & -width) & ((1u << width) - 1);
}

// Which lanes' values are combined.
enum class extent { all, inclusive, exclusive };

template <int Operation, class T> inline T combine(T a, T b)
{
    if constexpr (__is_same(T, float)) {
        return Operation == TBC_SIMD_SUM       ? a + b
               : Operation == TBC_SIMD_PRODUCT ? a * b
               : Operation == TBC_SIMD_MIN     ? __builtin_fminf(a, b)
                                               : __builtin_fmaxf(a, b);
    } else {
        switch (Operation) {
        case TBC_SIMD_SUM: return uint(a) + uint(b);
        case TBC_SIMD_PRODUCT: return uint(a) * uint(b);
        case TBC_SIMD_MIN: return b < a ? b : a;
        case TBC_SIMD_MAX: return a < b ? b : a;
        case TBC_SIMD_AND: return a & b;
        case TBC_SIMD_OR: return a | b;
        default: return a ^ b;
        }
    }
}

template <int Operation, extent Extent, class T> __TBC_INLINE T fold_quad(T value)
{
    const uint own = own_lane() % 4, reach = Extent == extent::all ? 4 : own + (Extent == extent::inclusive);
    const uint lanes = ballot(4, true) & ((1u << reach) - 1);
    T result = Operation == TBC_SIMD_PRODUCT;
#pragma unroll
    for (uint i = 0; i < 4; i++) {
        const T other = shuffle(value, group_lane(4, i)), both = combine<Operation>(result, other);
        result = !(lanes >> i & 1) ? result : lanes & ((1u << i) - 1) ? both : other;
    }
    return result;
}

template <int Operation, extent Extent, class T> __TBC_INLINE T fold_simdgroup(T value)
{
    constexpr bool inclusive = Extent == extent::inclusive,
                   ordered = Operation == TBC_SIMD_MIN || Operation == TBC_SIMD_MAX;
    constexpr uint operation = Operation + (ordered && __is_same(T, uint) ? TBC_SIMD_UNSIGNED_MIN - TBC_SIMD_MIN : 0);
    if constexpr (__is_same(T, float) && Extent == extent::all)
        return __tbc_simd_reduce_float(value, operation);
    else if constexpr (__is_same(T, float))
        return __tbc_simd_scan_float(value, operation, inclusive);
    else if constexpr (Extent == extent::all)
        return __tbc_simd_reduce_int(value, operation);
    else
        return __tbc_simd_scan_int(value, operation, inclusive);
}

template <uint Width, int Operation, extent Extent, class T> __TBC_INLINE unpacked<T> fold_lanes(T a)
{
    if constexpr (shape<T>::is_vector) {
        __TBC_RETURN_LANES(unpacked<T>, __TBC_CALL_1, (__tbc::fold_lanes<Width, Operation, Extent>));
    } else if constexpr (Width == 4) {
        return T(fold_quad<Operation, Extent>(+widen(a)));
    } else {
        return T(fold_simdgroup<Operation, Extent>(+widen(a)));
    }
}

} // namespace __tbc

namespace metal
{

#define __TBC_GROUP_FUNCTION(f, ...)                                                                                   \
    template <__tbc::shareable T> __TBC_INLINE __tbc::unpacked<T> f(T data, __VA_ARGS__)

#define __TBC_FOLD(Concept, f, width, operation, which)                                                                \
    template <__tbc::Concept T> __TBC_INLINE __tbc::unpacked<T> f(T data)                                              \
    {                                                                                                                  \
        return __tbc::fold_lanes<width, TBC_SIMD_##operation, __tbc::extent::which>(data);                             \
    }

#define __TBC_SHIFTS(group, width, way, sign)                                                                          \
    __TBC_GROUP_FUNCTION(group##_shuffle_##way, ushort delta)                                                          \
    {                                                                                                                  \
        return __tbc::shift_lanes(width, data, sign delta);                                                            \
    }                                                                                                                  \
    __TBC_GROUP_FUNCTION(group##_shuffle_rotate_##way, ushort delta)                                                   \
    {                                                                                                                  \
        return __tbc::shuffle(data, __tbc::group_lane(width, __tbc::own_lane() sign delta));                           \
    }                                                                                                                  \
    __TBC_GROUP_FUNCTION(group##_shuffle_and_fill_##way, __tbc::unpacked<T> filling, ushort delta,                     \
                         ushort modulo = width)                                                                        \
    {                                                                                                                  \
        return __tbc::shift_and_fill<__tbc::unpacked<T>>(modulo, data, filling, sign delta);                           \
    }

#define __TBC_VOTES(group, width, Votes)                                                                               \
    class group##_vote                                                                                                 \
    {                                                                                                                  \
        static constexpr Votes everyone = (1ul << width) - 1;                                                          \
        Votes votes;                                                                                                   \
                                                                                                                       \
      public:                                                                                                          \
        typedef Votes vote_t;                                                                                          \
        __TBC_INLINE constexpr explicit group##_vote(vote_t v = 0) : votes(width == 4 ? v & everyone : v)              \
        {                                                                                                              \
        }                                                                                                              \
        __TBC_INLINE constexpr explicit operator vote_t() const                                                        \
        {                                                                                                              \
            return votes;                                                                                              \
        }                                                                                                              \
        __TBC_INLINE constexpr bool all() const                                                                        \
        {                                                                                                              \
            return (votes & everyone) == everyone;                                                                     \
        }                                                                                                              \
        __TBC_INLINE constexpr bool any() const                                                                        \
        {                                                                                                              \
            return (votes & everyone) != 0;                                                                            \
        }                                                                                                              \
    };                                                                                                                 \
    __TBC_FUNCTION_1(bool, group##_vote, group##_ballot, group##_vote(__tbc::ballot(width, a)))                        \
    __TBC_FUNCTION_1(bool, bool, group##_any, __tbc::ballot(width, a) != 0)                                            \
    __TBC_FUNCTION_1(bool, bool, group##_all, __tbc::ballot(width, !a) == 0)                                           \
    __TBC_INLINE inline group##_vote group##_active_threads_mask()                                                     \
    {                                                                                                                  \
        return group##_ballot(true);                                                                                   \
    }                                                                                                                  \
    __TBC_INLINE inline bool group##_is_first()                                                                        \
    {                                                                                                                  \
        return __builtin_ctz(__tbc::ballot(width, true)) == __tbc::own_lane() % width;                                 \
    }                                                                                                                  \
    __TBC_INLINE inline bool group##_is_helper_thread()                                                                \
    {                                                                                                                  \
        return __tbc_in_fragment() && __tbc_is_helper();                                                               \
    }

#define __TBC_GROUP(group, width, Votes)                                                                               \
    __TBC_VOTES(group, width, Votes)                                                                                   \
    __TBC_GROUP_FUNCTION(group##_shuffle, ushort lane)                                                                 \
    {                                                                                                                  \
        return __tbc::shuffle(data, __tbc::group_lane(width, lane));                                                   \
    }                                                                                                                  \
    __TBC_GROUP_FUNCTION(group##_broadcast, ushort lane)                                                               \
    {                                                                                                                  \
        return __tbc::shuffle(data, __tbc::group_lane(width, lane));                                                   \
    }                                                                                                                  \
    __TBC_GROUP_FUNCTION(group##_shuffle_xor, ushort mask)                                                             \
    {                                                                                                                  \
        return __tbc::shuffle(data, __tbc::own_lane() ^ mask % width);                                                 \
    }                                                                                                                  \
    template <__tbc::shareable T> __TBC_INLINE __tbc::unpacked<T> group##_broadcast_first(T data)                      \
    {                                                                                                                  \
        return __tbc::shuffle(data, __tbc::group_lane(width, __builtin_ctz(__tbc::ballot(width, true))));              \
    }                                                                                                                  \
    __TBC_SHIFTS(group, width, down, +)                                                                                \
    __TBC_SHIFTS(group, width, up, -)                                                                                  \
    __TBC_FOLD(shareable, group##_sum, width, SUM, all)                                                                \
    __TBC_FOLD(shareable, group##_product, width, PRODUCT, all)                                                        \
    __TBC_FOLD(shareable, group##_min, width, MIN, all)                                                                \
    __TBC_FOLD(shareable, group##_max, width, MAX, all)                                                                \
    __TBC_FOLD(shareable_bits, group##_and, width, AND, all)                                                           \
    __TBC_FOLD(shareable_bits, group##_or, width, OR, all)                                                             \
    __TBC_FOLD(shareable_bits, group##_xor, width, XOR, all)                                                           \
    __TBC_FOLD(shareable, group##_prefix_inclusive_sum, width, SUM, inclusive)                                         \
    __TBC_FOLD(shareable, group##_prefix_exclusive_sum, width, SUM, exclusive)                                         \
    __TBC_FOLD(shareable, group##_prefix_inclusive_product, width, PRODUCT, inclusive)                                 \
    __TBC_FOLD(shareable, group##_prefix_exclusive_product, width, PRODUCT, exclusive)

__TBC_GROUP(simd, 32, ulong)
__TBC_GROUP(quad, 4, ushort)

#undef __TBC_GROUP
#undef __TBC_VOTES
#undef __TBC_SHIFTS
#undef __TBC_FOLD
#undef __TBC_GROUP_FUNCTION

} // namespace metal
