// <metal_atomic>. Every operation is relaxed; a stronger order puts fences around it.
#pragma once

#include "barriers.h"
#include "integer.h"

namespace metal
{
template <class T> struct atomic {
    static_assert(__tbc::set_of<T> & (__tbc::word_integers | __tbc::long_integers | __tbc::booleans) ||
                      __is_same(T, float),
                  "atomics hold int, uint, bool, float or ulong");
    T __value;
};

template <class T> using _atomic = atomic<T>;
typedef atomic<int> atomic_int;
typedef atomic<uint> atomic_uint;
typedef atomic<bool> atomic_bool;
typedef atomic<float> atomic_float;
typedef atomic<ulong> atomic_ulong;
} // namespace metal

namespace __tbc
{

// Has members only when A is an atomic of a type in `Set`, in device or threadgroup memory.
template <unsigned Set, class A> struct atomic_in {
};
template <unsigned Set, class T>
    requires((set_of<T> & Set) != 0)
struct atomic_in<Set, device metal::atomic<T>> {
    using value = T;
    template <class U> using pointer = device U *;
};
template <unsigned Set, class T>
    requires((set_of<T> & Set) != 0)
struct atomic_in<Set, threadgroup metal::atomic<T>> {
    using value = T;
    template <class U> using pointer = threadgroup U *;
};

template <class A, unsigned Set = all_scalars> using atomic_value = typename atomic_in<Set, __remove_cv(A)>::value;
template <class A> using atomic_bits = unsigned_of<atomic_value<A>>;
template <class A, class U> using atomic_pointer = typename atomic_in<all_scalars, __remove_cv(A)>::template pointer<U>;

// Fences while it comes and goes.
struct ordering {
    metal::memory_order order;

    __TBC_INLINE ordering(metal::memory_order order) : order(order)
    {
        if (order != metal::memory_order_acquire)
            metal::atomic_thread_fence(metal::mem_flags(7), order);
    }
    __TBC_INLINE ~ordering()
    {
        if (order != metal::memory_order_release)
            metal::atomic_thread_fence(metal::mem_flags(7), order);
    }
};

} // namespace __tbc

namespace metal
{

#define __TBC_BITS_AT(object) ((__tbc::atomic_pointer<A, __tbc::atomic_bits<A>>)object)
#define __TBC_BITS_OF(value) as_type<__tbc::atomic_bits<A>>(value)

template <class A> __TBC_INLINE __tbc::atomic_value<A> atomic_load_explicit(const A *object, memory_order order)
{
    const __tbc::ordering fences(order);
    return as_type<__tbc::atomic_value<A>>(__atomic_load_n(__TBC_BITS_AT(object), __ATOMIC_RELAXED));
}

template <class A>
    requires(!__is_const(A))
__TBC_INLINE void atomic_store_explicit(A *object, __tbc::atomic_value<A> desired, memory_order order)
{
    const __tbc::ordering fences(order);
    __atomic_store_n(__TBC_BITS_AT(object), __TBC_BITS_OF(desired), __ATOMIC_RELAXED);
}

template <class A>
    requires(!__is_const(A))
__TBC_INLINE __tbc::atomic_value<A> atomic_exchange_explicit(A *object, __tbc::atomic_value<A> desired,
                                                             memory_order order)
{
    const __tbc::ordering fences(order);
    return as_type<decltype(desired)>(
        __atomic_exchange_n(__TBC_BITS_AT(object), __TBC_BITS_OF(desired), __ATOMIC_RELAXED));
}

// It never fails spuriously.
template <class A>
    requires(!__is_const(A))
__TBC_INLINE bool atomic_compare_exchange_weak_explicit(A *object, __tbc::atomic_value<A> *expected,
                                                        __tbc::atomic_value<A> desired, memory_order success,
                                                        memory_order failure)
{
    const __tbc::ordering on_success(success), on_failure(failure);
    auto seen = __TBC_BITS_OF(*expected);
    const bool exchanged = __atomic_compare_exchange_n(__TBC_BITS_AT(object), &seen, __TBC_BITS_OF(desired), false,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    *expected = as_type<decltype(desired)>(seen);
    return exchanged;
}

#undef __TBC_BITS_AT
#undef __TBC_BITS_OF

// The form without `_explicit` is sequentially consistent.
#define __TBC_IMPLICIT_ORDER(f, ...)                                                                                   \
    template <class A, class... Operands, class = __tbc::atomic_value<A>>                                              \
    __TBC_INLINE auto f(A *object, Operands... operands)                                                               \
    {                                                                                                                  \
        return metal::f##_explicit(object, operands..., __VA_ARGS__);                                                  \
    }

#define __TBC_MODIFY(Result, f, builtin, set)                                                                          \
    template <class A, class T = __tbc::atomic_value<A, __tbc::set>>                                                   \
        requires(!__is_const(A))                                                                                       \
    __TBC_INLINE Result f##_explicit(A *object, __tbc::atomic_value<A> operand, memory_order order)                    \
    {                                                                                                                  \
        const __tbc::ordering fences(order);                                                                           \
        return Result(builtin((__tbc::atomic_pointer<A, T>)object, operand, __ATOMIC_RELAXED));                        \
    }                                                                                                                  \
    __TBC_IMPLICIT_ORDER(f, memory_order_seq_cst)

// clang-format off
__TBC_IMPLICIT_ORDER(atomic_load, memory_order_seq_cst)
__TBC_IMPLICIT_ORDER(atomic_store, memory_order_seq_cst)
__TBC_IMPLICIT_ORDER(atomic_exchange, memory_order_seq_cst)
__TBC_IMPLICIT_ORDER(atomic_compare_exchange_weak, memory_order_seq_cst, memory_order_relaxed)
__TBC_MODIFY(T, atomic_fetch_add, __atomic_fetch_add, word_integers | __tbc::floats)
__TBC_MODIFY(T, atomic_fetch_sub, __atomic_fetch_sub, word_integers | __tbc::floats)
__TBC_MODIFY(T, atomic_fetch_and, __atomic_fetch_and, word_integers)
__TBC_MODIFY(T, atomic_fetch_or, __atomic_fetch_or, word_integers)
__TBC_MODIFY(T, atomic_fetch_xor, __atomic_fetch_xor, word_integers)
__TBC_MODIFY(T, atomic_fetch_min, __atomic_fetch_min, word_integers)
__TBC_MODIFY(T, atomic_fetch_max, __atomic_fetch_max, word_integers)
__TBC_MODIFY(void, atomic_min, __atomic_fetch_min, long_integers)
__TBC_MODIFY(void, atomic_max, __atomic_fetch_max, long_integers)
// clang-format on

#undef __TBC_MODIFY
#undef __TBC_IMPLICIT_ORDER

} // namespace metal
