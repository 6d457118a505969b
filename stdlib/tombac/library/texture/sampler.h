// Samplers, and the options of a lookup.
#pragma once

#include "../scalar/bits.h"

namespace metal
{

#define __TBC_ADDRESS_MODES(name)                                                                                      \
    enum class name {                                                                                                  \
        clamp_to_edge = TBC_SAMPLER_CLAMP_TO_EDGE,                                                                     \
        repeat = TBC_SAMPLER_REPEAT,                                                                                   \
        mirrored_repeat = TBC_SAMPLER_MIRRORED_REPEAT,                                                                 \
        clamp_to_zero = TBC_SAMPLER_CLAMP_TO_ZERO,                                                                     \
        clamp_to_border = TBC_SAMPLER_CLAMP_TO_BORDER,                                                                 \
    }
__TBC_ADDRESS_MODES(address);
__TBC_ADDRESS_MODES(s_address);
__TBC_ADDRESS_MODES(t_address);
__TBC_ADDRESS_MODES(r_address);
#undef __TBC_ADDRESS_MODES

enum class coord { normalized, pixel };
enum class filter { nearest, linear };
enum class min_filter { nearest, linear };
enum class mag_filter { nearest, linear };
enum class mip_filter { none, nearest, linear };
enum class compare_func { never, less, equal, less_equal, greater, not_equal, greater_equal, always, none = never };
enum class border_color { transparent_black, opaque_black, opaque_white };
enum class component { x, y, z, w };

struct lod_clamp {
    float __least, __most;
    __TBC_INLINE constexpr lod_clamp(float least, float most) : __least(least), __most(most)
    {
    }
};

#define __TBC_OPTION(name, T)                                                                                          \
    struct name {                                                                                                      \
        T __value;                                                                                                     \
        __TBC_INLINE constexpr explicit name(T value) : __value(value)                                                 \
        {                                                                                                              \
        }                                                                                                              \
    }
__TBC_OPTION(max_anisotropy, int);
__TBC_OPTION(level, float);
__TBC_OPTION(bias, float);
__TBC_OPTION(min_lod_clamp, float);
#undef __TBC_OPTION

#define __TBC_GRADIENT(name, T)                                                                                        \
    struct name {                                                                                                      \
        T dPdx, dPdy;                                                                                                  \
        __TBC_INLINE constexpr name(T dPdx, T dPdy) : dPdx(dPdx), dPdy(dPdy)                                           \
        {                                                                                                              \
        }                                                                                                              \
    }
__TBC_GRADIENT(gradient2d, float2);
__TBC_GRADIENT(gradient3d, float3);
__TBC_GRADIENT(gradientcube, float3);
#undef __TBC_GRADIENT

} // namespace metal

namespace __tbc
{

// A sampler made in the source has no record, so its eight bytes hold everything: a 1, which no record's address ends
// in; the state; and the limits of the level of detail, with 16 bits of fraction.
struct inline_sampler {
    static constexpr uint state_at = 1, least_at = 24, most_at = 44, lod_bits = 20, lod_mask = (1 << lod_bits) - 1;
    ulong bits = 1 | ulong(lod_mask) << most_at;

    constexpr void put(uint first, uint width, ulong value)
    {
        bits = (bits & ~(((1ul << width) - 1) << first)) | value << first;
    }
    static constexpr uint fixed(float lod)
    {
        return lod >= int(TBC_MAX_MIP_LEVELS) ? lod_mask : lod > 0 ? uint(lod * 0x1p16f) : 0;
    }

#define __TBC_SETTING(Option, field, width, ...)                                                                       \
    constexpr void set(metal::Option option)                                                                           \
    {                                                                                                                  \
        put(state_at + TBC_SAMPLER_##field, width, __VA_ARGS__);                                                       \
    }
    __TBC_SETTING(address, ADDRESS_S, 9, uint(option) * 0b001001001)
    __TBC_SETTING(s_address, ADDRESS_S, 3, uint(option))
    __TBC_SETTING(t_address, ADDRESS_T, 3, uint(option))
    __TBC_SETTING(r_address, ADDRESS_R, 3, uint(option))
    __TBC_SETTING(filter, MAG_LINEAR, 2, uint(option) * 0b11)
    __TBC_SETTING(mag_filter, MAG_LINEAR, 1, uint(option))
    __TBC_SETTING(min_filter, MIN_LINEAR, 1, uint(option))
    __TBC_SETTING(mip_filter, MIP_FILTER, 2, uint(option))
    __TBC_SETTING(coord, PIXEL_COORDINATES, 1, uint(option))
    __TBC_SETTING(compare_func, COMPARE, 3, uint(option))
    __TBC_SETTING(border_color, BORDER, 2, uint(option))
    __TBC_SETTING(max_anisotropy, ANISOTROPY, 4, option.__value > 16 ? 15 : option.__value > 1 ? option.__value - 1 : 0)
#undef __TBC_SETTING

    constexpr void set(metal::lod_clamp option)
    {
        put(least_at, lod_bits, fixed(option.__least));
        put(most_at, lod_bits, fixed(option.__most));
    }

    template <class... Options> static constexpr ulong with(Options... options)
    {
        inline_sampler made;
        (made.set(options), ...);
        return made.bits;
    }
};

template <class Option>
concept sampler_option = requires(inline_sampler made, Option option) { made.set(option); };

// A sampler of either kind, opened.
struct sampling {
    uint state;
    float least_lod, most_lod;

    explicit sampling(ulong bits)
    {
        if (bits & 1) {
            state = (uint(bits) & ((1 << inline_sampler::least_at) - 1)) >> inline_sampler::state_at;
            least_lod = int(bits >> inline_sampler::least_at & inline_sampler::lod_mask) * 0x1p-16f;
            most_lod = int(bits >> inline_sampler::most_at) * 0x1p-16f;
        } else {
            constant tbc_sampler_record *record = (constant tbc_sampler_record *)bits;
            state = __tbc_record_state(record);
            least_lod = record->lod_min;
            most_lod = record->lod_max;
        }
    }

    uint get(uint field, uint width = 1) const
    {
        return state >> field & ((1 << width) - 1);
    }
};

} // namespace __tbc

namespace metal
{

struct sampler {
    ulong __bits;

    template <__tbc::sampler_option... Options>
    __TBC_INLINE constexpr sampler(Options... options) : __bits(__tbc::inline_sampler::with(options...))
    {
    }
};

__TBC_INLINE inline bool is_null_sampler(sampler s)
{
    return s.__bits == 0;
}

} // namespace metal
