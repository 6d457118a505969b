// <metal_limits>
#pragma once

#include "integer.h"
#include "macros.h"

namespace metal
{
enum float_round_style {
    round_indeterminate = -1,
    round_toward_zero,
    round_to_nearest,
    round_toward_infinity,
    round_toward_neg_infinity,
};
enum float_denorm_style { denorm_indeterminate = -1, denorm_absent, denorm_present };
} // namespace metal

namespace __tbc
{

// The facts from which the rest follow. `precision` is 0 for integers.
template <class T> struct number_format {
    static constexpr int precision = 0, max_exponent = 0;
};
template <> struct number_format<float> {
    static constexpr int precision = FLT_MANT_DIG, max_exponent = FLT_MAX_EXP;
};
template <> struct number_format<half> {
    static constexpr int precision = HALF_MANT_DIG, max_exponent = HALF_MAX_EXP;
};
template <> struct number_format<bfloat> {
    static constexpr int precision = BFLT_MANT_DIG, max_exponent = BFLT_MAX_EXP;
};

constexpr int decimal_digits(int bits)
{
    return bits * 30103 / 100000;
}

// T is a scalar, or a vector whose every lane gets the value. All is zero for other types.
template <class T, class S = scalar_of<T>> class limits
{
    static constexpr int precision = number_format<S>::precision;
    static constexpr bool real = precision > 0;

    // A real number from its biased exponent, counted down from the top if negative, and its fraction.
    __TBC_INLINE static constexpr T make(int exponent, int fraction = 0)
    {
        if constexpr (real) {
            const int biased = exponent < 0 ? 2 * max_exponent + exponent : exponent;
            return T(__builtin_bit_cast(S, unsigned_of<S>((biased << (precision - 1)) + fraction)));
        } else {
            return T();
        }
    }

  public:
    static constexpr bool is_specialized = set_of<S> != 0, is_bounded = is_specialized;
    static constexpr bool is_signed = __is_signed(S), is_integer = __is_integral(S), is_exact = is_integer;
    static constexpr bool is_modulo = is_integer && !is_signed && !__is_same(S, bool);
    static constexpr bool has_infinity = real, has_quiet_NaN = real, has_signaling_NaN = false, is_iec559 = false;
    static constexpr bool has_denorm_loss = false, traps = false, tinyness_before = false;
    static constexpr metal::float_denorm_style has_denorm = real ? metal::denorm_indeterminate : metal::denorm_absent;
    static constexpr metal::float_round_style round_style = real ? metal::round_to_nearest : metal::round_toward_zero;
    static constexpr int radix = is_specialized ? 2 : 0;
    static constexpr int digits = __is_same(S, bool) ? 1 : is_integer ? 8 * sizeof(S) - is_signed : precision;
    static constexpr int digits10 = decimal_digits(digits - real), max_digits10 = real ? decimal_digits(digits) + 2 : 0;
    static constexpr int max_exponent = number_format<S>::max_exponent, min_exponent = real ? 3 - max_exponent : 0;
    static constexpr int max_exponent10 = decimal_digits(max_exponent);
    static constexpr int min_exponent10 = decimal_digits(min_exponent - 1);

    __TBC_INLINE static constexpr T max()
    {
        if constexpr (is_integer)
            return T(highest<S>);
        else
            return make(-1, -1);
    }
    __TBC_INLINE static constexpr T min()
    {
        if constexpr (is_integer && is_signed)
            return T(__tbc::lowest<S>);
        else
            return make(1);
    }
    __TBC_INLINE static constexpr T lowest()
    {
        if constexpr (real)
            return -max();
        else
            return min();
    }
    __TBC_INLINE static constexpr T epsilon()
    {
        return make(max_exponent - precision);
    }
    __TBC_INLINE static constexpr T round_error()
    {
        return make(max_exponent - 2);
    }
    __TBC_INLINE static constexpr T infinity()
    {
        return make(-1);
    }
    __TBC_INLINE static constexpr T quiet_NaN()
    {
        return make(-1, (1 << precision) / 4);
    }
    __TBC_INLINE static constexpr T signaling_NaN()
    {
        return make(-1, (1 << precision) / 8);
    }
    __TBC_INLINE static constexpr T denorm_min()
    {
        return make(0, 1);
    }
};

} // namespace __tbc

namespace metal
{
// Programs give their own types limits through these two names.
template <class T, class = void> struct _numeric_limits_impl : __tbc::limits<T> {
};
struct _fp_numeric_limits_impl_base : __tbc::limits<float> {
};

template <class T> struct numeric_limits : _numeric_limits_impl<__tbc::plain<T>> {
};
} // namespace metal
