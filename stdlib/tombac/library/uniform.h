// <metal_uniform>. The compiler finds uniform values itself, so the promise adds nothing.
#pragma once

#include "../core.h"

namespace metal
{
template <class T> using uniform = T;

template <class T> __TBC_INLINE constexpr T make_uniform(T value)
{
    return value;
}
} // namespace metal
