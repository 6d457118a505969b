// The types in this folder only let a file compile. A function that uses one is refused by the feature's name, and the
// file's other functions stay usable.
#pragma once

#include "../../core.h"

// A function that takes any arguments. `__feature` names what it belongs to.
#define __TBC_REFUSE(name, ...)                                                                                        \
    template <class... Arguments> __TBC_INLINE static __VA_ARGS__ name(const Arguments &...)                           \
    {                                                                                                                  \
        __tbc_unsupported(__feature);                                                                                  \
        return __tbc::nothing<__VA_ARGS__>();                                                                          \
    }

// Opens the body of a class that stands for a resource, or is made from anything.
#define __TBC_OPAQUE(name, feature)                                                                                    \
    static constexpr const char *__feature = feature;                                                                  \
    ulong __handle;                                                                                                    \
    name() = default;                                                                                                  \
    template <class First, class... Rest>                                                                              \
        requires(!__is_same(__tbc::plain<First>, name))                                                                \
    __TBC_INLINE explicit name(const First &, const Rest &...)                                                         \
    {                                                                                                                  \
        __tbc_unsupported(__feature);                                                                                  \
    }

namespace __tbc
{
template <class T> __TBC_INLINE T nothing()
{
    return T();
}
} // namespace __tbc
