// array and array_ref.
#pragma once

#include "scalars.h"

namespace metal
{
// Each accessor takes its object as `Self`, so that what it returns is in the object's address space.
template <class T, size_t N> struct array {
    using value_type = T;
    using size_type = size_t;
    using difference_type = ptrdiff_t;

    T __elements[N];

    // clang-format off
    __TBC_INLINE static constexpr size_t size() { return N; }
    __TBC_INLINE static constexpr size_t max_size() { return N; }
    __TBC_INLINE static constexpr bool empty() { return N == 0; }
    template <class Self> __TBC_INLINE constexpr auto &operator[](this Self &&self, size_t i) { return self.__elements[i]; }
    template <class Self> __TBC_INLINE constexpr auto &at(this Self &&self, size_t i) { return self.__elements[i]; }
    template <class Self> __TBC_INLINE constexpr auto &front(this Self &&self) { return self.__elements[0]; }
    template <class Self> __TBC_INLINE constexpr auto &back(this Self &&self) { return self.__elements[N - 1]; }
    template <class Self> __TBC_INLINE constexpr auto *data(this Self &&self) { return self.__elements; }
    template <class Self> __TBC_INLINE constexpr auto *begin(this Self &&self) { return self.__elements; }
    template <class Self> __TBC_INLINE constexpr auto *end(this Self &&self) { return self.__elements + N; }
    // clang-format on

    __TBC_INLINE constexpr void fill(T value)
    {
        for (size_t i = 0; i < N; i++)
            __elements[i] = value;
    }
};

template <class T> class array_ref
{
    const T *first = nullptr;
    size_t count = 0;

  public:
    // clang-format off
    constexpr array_ref() = default;
    __TBC_INLINE constexpr array_ref(const T *elements, size_t length) : first(elements), count(length) {}
    template <size_t N> __TBC_INLINE constexpr array_ref(const T (&elements)[N]) : first(elements), count(N) {}
    template <size_t N> __TBC_INLINE constexpr array_ref(const array<T, N> &all) : first(all.__elements), count(N) {}

    __TBC_INLINE constexpr size_t size() const { return count; }
    __TBC_INLINE constexpr bool empty() const { return count == 0; }
    __TBC_INLINE constexpr const T &operator[](size_t i) const { return first[i]; }
    // clang-format on
};

template <class T> __TBC_INLINE constexpr array_ref<T> make_array_ref(const T *elements, size_t length)
{
    return {elements, length};
}

template <class T, size_t N> __TBC_INLINE constexpr array_ref<T> make_array_ref(const T (&elements)[N])
{
    return elements;
}
} // namespace metal
