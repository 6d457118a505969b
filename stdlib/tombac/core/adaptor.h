// What the front end's rewrites call. src/compiler/front/front.h describes the markers.
#pragma once

#include "array.h"
#include "shapes.h"

extern "C" {
void __tbc_parameter_attribute(int position, const char *name, const char *word, bool has_value, long value);
void __tbc_member_attribute(const char *member, const char *name, const char *word, bool has_value, long value);
void __tbc_declare_global(const void *variable, const char *name, const char *attribute, unsigned index, bool optional);
__TBC_PURE bool __tbc_constant_defined(const void *variable);
}

namespace __tbc
{
template <long Index> struct checked_index {
    static_assert(Index >= 0 && Index <= 65535, "a function constant's index must be from 0 to 65535");
    static constexpr unsigned value = Index;
};
template <long Index> constexpr unsigned constant_index = checked_index<Index>::value;

template <class T>
concept in_thread = space_of<T> == 0;

template <class T> constexpr bool is_read_only = __is_const(T);

template <class T> struct indirection {
    static constexpr bool exists = false;
    static constexpr int space = 0;
};
template <class T> struct indirection<T &> {
    static constexpr bool exists = true;
    static constexpr int space = space_of<T>;
    // Debug info describes only the templates that were instantiated.
    static constexpr bool is_complete = requires { sizeof(T); };
    static_assert(is_complete || !is_complete);
};
template <class T>
    requires(__is_void(plain<T>))
struct indirection<T *> {
    static constexpr bool exists = true;
    static constexpr int space = space_of<T>;
};
template <class T> struct indirection<T *> : indirection<T &> {
};
template <class T, size_t N> struct indirection<T[N]> : indirection<__remove_cv(T)> {
};
template <class T, size_t N> struct indirection<metal::array<T, N>> : indirection<__remove_cv(T)> {
};

template <class T> using indirection_of = indirection<__remove_restrict(__remove_cv(T))>;
template <class T> constexpr int pointee_space = indirection_of<T>::space;
template <class T> constexpr bool can_be_bound = !indirection_of<T>::exists || pointee_space<T> != 0;

// Arrays are often read as vectors, and a GPU faults on a misaligned one.
template <class T> struct storage {
    alignas(sizeof(T) >= 16 && alignof(T) < 16 ? 16 : alignof(T)) char bytes[sizeof(T)];
};

template <class To, class From> __TBC_INLINE void copy(To &to, const From &from)
{
    if constexpr (__is_array(To)) {
        for (size_t i = 0; i < sizeof to / sizeof to[0]; i++)
            copy(to[i], from[i]);
    } else {
        to = from;
    }
}

template <class T> __TBC_INLINE constexpr const T &as_const(T &object)
{
    return object;
}

// Read-only access to what an argument refers or points to.
template <class T> __TBC_INLINE constexpr const T *as_const_pointer(T *pointer)
{
    return pointer;
}
template <class Argument> using referent = __remove_reference_t(Argument);
template <class Argument> using pointee = referent<decltype(*static_cast<Argument (*)()>(nullptr)())>;
template <class T, class Like>
concept writable_like = space_of<T> == space_of<Like> && !__is_const(T);

// As a pack of template parameters, it keeps a call that gives template arguments from finding the template.
enum class deduced_only {};

// A braced list that converts only to a vector of its own length.
template <class Make, int Lanes> struct exact_list {
    Make make;

    template <vector_of<Lanes> V> __TBC_INLINE constexpr operator V() const
    {
        return make(V());
    }
};
template <class... Parts> __TBC_INLINE constexpr auto list_of(Parts... parts)
{
    auto make = [=]<class V>(V) __TBC_INLINE { return V(parts...); };
    return exact_list<decltype(make), (lanes_of<Parts> + ...)>{make};
}

template <class T> __TBC_INLINE void assign(T &to, const plain<T> &from)
{
    plain<T> &in_any_space = to;
    in_any_space = from;
}

template <class T> __TBC_INLINE constexpr unpacked<T> value(T operand)
{
    return operand;
}

struct shift_count {
    ulong bits;

    // clang-format off
    __TBC_INLINE constexpr explicit shift_count(ulong count) : bits(count) {}
    template <class T> __TBC_INLINE constexpr uint within() const { return bits % (8 * sizeof(scalar_of<T>)); }
    template <class T> __TBC_INLINE friend constexpr auto operator<<(T a, shift_count n) { return a << n.within<decltype(+a)>(); }
    template <class T> __TBC_INLINE friend constexpr auto operator>>(T a, shift_count n) { return a >> n.within<decltype(+a)>(); }
    // clang-format on
};

template <size_t N> __TBC_INLINE constant char (&in_constant_space(const char (&text)[N]))[N]
{
    return *(constant char(*)[N]) & text;
}
} // namespace __tbc
