// Part of the body of each class of 2 to 4 lanes, packed or not: storage, constructors, lanes and swizzles.
// Needs __TBC_SELF, the class's name; __TBC_LANES; and __TBC_PADDED, 1 for an unpacked vector of 3.

// clang-format off
union { T x, r; };
union { T y, g; };
#if __TBC_LANES > 2
union { T z, b; };
#endif
#if __TBC_LANES > 3
union { T w, a; };
#endif
#if __TBC_PADDED
T __padding; // A member, because clang moves true padding byte by byte.
#endif

#if __TBC_LANES == 2
#define __TBC_SET(X, Y, Z, W) x(X), y(Y)
__TBC_INLINE constexpr __TBC_SELF(T x, T y) : x(x), y(y) {}
#elif __TBC_LANES == 3
#if __TBC_PADDED
#define __TBC_SET(X, Y, Z, W) x(X), y(Y), z(Z), __padding()
#else
#define __TBC_SET(X, Y, Z, W) x(X), y(Y), z(Z)
#endif
__TBC_INLINE constexpr __TBC_SELF(T x, T y, T z) : __TBC_SET(x, y, z, ) {}
__TBC_FROM(__TBC_PART(A, 2))(A p, T z) : __TBC_SET(__TBC_AS(p.x), __TBC_AS(p.y), z, ) {}
__TBC_FROM(__TBC_PART(A, 2))(T x, A p) : __TBC_SET(x, __TBC_AS(p.x), __TBC_AS(p.y), ) {}
#else
#define __TBC_SET(X, Y, Z, W) x(X), y(Y), z(Z), w(W)
__TBC_INLINE constexpr __TBC_SELF(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
__TBC_FROM(__TBC_PART(A, 2))(A p, T z, T w) : __TBC_SET(__TBC_AS(p.x), __TBC_AS(p.y), z, w) {}
__TBC_FROM(__TBC_PART(A, 2))(T x, A p, T w) : __TBC_SET(x, __TBC_AS(p.x), __TBC_AS(p.y), w) {}
__TBC_FROM(__TBC_PART(A, 2))(T x, T y, A p) : __TBC_SET(x, y, __TBC_AS(p.x), __TBC_AS(p.y)) {}
__TBC_FROM(__TBC_PART(A, 3))(A p, T w) : __TBC_SET(__TBC_AS(p.x), __TBC_AS(p.y), __TBC_AS(p.z), w) {}
__TBC_FROM(__TBC_PART(A, 3))(T x, A p) : __TBC_SET(x, __TBC_AS(p.x), __TBC_AS(p.y), __TBC_AS(p.z)) {}
// A scalar may stand for the other half.
template <__tbc::vector_of<2> A>
__TBC_INLINE constexpr __TBC_SELF(A p, T zw) : __TBC_SET(__TBC_AS(p.x), __TBC_AS(p.y), zw, zw) {}
template <__tbc::vector_of<2> A>
__TBC_INLINE constexpr __TBC_SELF(T xy, A p) : __TBC_SET(xy, xy, __TBC_AS(p.x), __TBC_AS(p.y)) {}
__TBC_FROM(__TBC_PART(A, 2), __TBC_PART(B, 2))(A p, B q)
    : __TBC_SET(__TBC_AS(p.x), __TBC_AS(p.y), __TBC_AS(q.x), __TBC_AS(q.y)) {}
#endif

__TBC_SELF() = default;
__TBC_SELF(const __TBC_SELF &) = default;
__TBC_INLINE constexpr __TBC_SELF(T all) : __TBC_SET(all, all, all, all) {}

template <__tbc::stands_for_scalar<T> S>
__TBC_INLINE constexpr __TBC_SELF(const S &all) : __TBC_SELF(static_cast<T>(all)) {}

// A short list leaves the other lanes zero.
__TBC_INLINE constexpr __TBC_SELF(std::initializer_list<T> list)
    : __TBC_SET(list.__or_zero(0), list.__or_zero(1), list.__or_zero(2), list.__or_zero(3))
{
    if (list.size() > __TBC_LANES)
        __tbc_unsupported("a braced list with more values than its vector has components");
}

// Implicit only between the packed and unpacked forms of one type.
template <__tbc::vector_of<__TBC_LANES> A>
    requires(!__is_same(A, __TBC_SELF))
__TBC_INLINE constexpr explicit(!__is_same(__tbc::scalar_of<A>, T)) __TBC_SELF(A p)
    : __TBC_SET(__TBC_AS(p.x), __TBC_AS(p.y), __TBC_AS(p.z), __TBC_AS(p.w)) {}

template <class = void>
__TBC_INLINE __TBC_SELF(const volatile __TBC_SELF &p) : __TBC_SET(p.x, p.y, p.z, p.w) {}

// Only lvalues can be assigned, so that a write to a swizzle can never land in a temporary.
__TBC_SELF &operator=(const __TBC_SELF &) & = default;
// clang-format on

template <class Self>
    requires(__is_volatile(Self))
__TBC_INLINE void operator=(this Self &self, __TBC_SELF value)
{
#pragma unroll
    for (int i = 0; i < __TBC_LANES; i++)
        self[i] = value[i];
}

template <class Self> __TBC_INLINE constexpr auto &operator[](this Self &self, int i)
{
    if consteval {
        if (i == 1)
            return self.y;
#if __TBC_LANES > 2
        if (i == 2)
            return self.z;
#endif
#if __TBC_LANES > 3
        if (i == 3)
            return self.w;
#endif
    }
    return (&self.x)[i];
}

__TBC_INLINE constexpr T operator[](this __TBC_SELF &&self, int i)
{
    return self[i];
}

// What `v.zyx` is rewritten to, where it is read and where it is written.
template <int... Lanes> __TBC_INLINE constexpr vector<T[sizeof...(Lanes)]> __get(this __TBC_SELF self)
{
    static_assert(((Lanes < __TBC_LANES) && ...), "the swizzle names a component that the vector lacks");
    return vector<T[sizeof...(Lanes)]>(self[Lanes]...);
}

template <int... Lanes, class Self> __TBC_INLINE constexpr __tbc::swizzle<Self, Lanes...> __set(this Self &self)
{
    static_assert(((Lanes < __TBC_LANES) && ...), "the swizzle names a component that the vector lacks");
    return {self};
}

#undef __TBC_SET
