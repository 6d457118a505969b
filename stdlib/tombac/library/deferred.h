// Types that only let a file compile: a function that calls one of their methods is refused by the feature's name.
// Features with syntax of their own, such as ray tracing and mesh shading, are refused by the front end instead.
#pragma once

#include "texture/classes.h"

// A method that takes any arguments.
#define __TBC_REFUSE(Result, name)                                                                                     \
    template <class... Arguments> __TBC_INLINE static Result name(Arguments...)                                        \
    {                                                                                                                  \
        __tbc_unsupported(__feature);                                                                                  \
        return Result();                                                                                               \
    }

namespace __tbc
{
template <class Color> struct multisampled {
    static constexpr const char *__feature = "multisampling";
    texture_record __record;

    __TBC_REFUSE(Color, read)
    __TBC_REFUSE(uint, get_width)
    __TBC_REFUSE(uint, get_height)
    __TBC_REFUSE(uint, get_array_size)
    __TBC_REFUSE(uint, get_num_samples)
};
} // namespace __tbc

namespace metal
{

template <class T, access = access::read> struct texture2d_ms : __tbc::multisampled<vec<T, 4>> {};
template <class T, access = access::read> struct texture2d_ms_array : __tbc::multisampled<vec<T, 4>> {};
template <class T, access = access::read> struct depth2d_ms : __tbc::multisampled<T> {};
template <class T, access = access::read> struct depth2d_ms_array : __tbc::multisampled<T> {};

namespace interpolation
{
struct perspective {};
struct no_perspective {};
} // namespace interpolation

template <class T, class Perspective> struct interpolant {
    static constexpr const char *__feature = "pull-model interpolation";
    T __value;

    __TBC_REFUSE(T, interpolate_at_center)
    __TBC_REFUSE(T, interpolate_at_centroid)
    __TBC_REFUSE(T, interpolate_at_offset)
    __TBC_REFUSE(T, interpolate_at_sample)
};

enum class vertex_index { first, second, third };

template <class T> struct vertex_value {
    static constexpr const char *__feature = "reading a fragment's vertices";
    T __value;

    __TBC_REFUSE(T, get)
};

struct rasterization_rate_map_data {
    ulong __opaque;
};

struct rasterization_rate_map_decoder {
    static constexpr const char *__feature = "a variable rasterisation rate";

    __TBC_INLINE explicit rasterization_rate_map_decoder(constant rasterization_rate_map_data &)
    {
    }
    __TBC_REFUSE(float2, map_screen_to_physical_coordinates)
    __TBC_REFUSE(float2, map_physical_to_screen_coordinates)
};

} // namespace metal

#undef __TBC_REFUSE
