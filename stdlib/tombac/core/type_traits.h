// <metal_type_traits> and <metal_utility>. A trait of numbers holds for their vectors too.
#pragma once

#include "shapes.h"

namespace metal
{
template <class T, T Value> struct integral_constant {
    using value_type = T;
    using type = integral_constant;
    static constexpr T value = Value;

    // clang-format off
    __TBC_INLINE constexpr operator T() const { return Value; }
    __TBC_INLINE constexpr T operator()() const { return Value; }
    // clang-format on
};

template <bool Value> using bool_constant = integral_constant<bool, Value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <bool Condition, class T = void> struct enable_if {
};
template <class T> struct enable_if<true, T> {
    using type = T;
};
template <bool Condition, class T = void> using enable_if_t = typename enable_if<Condition, T>::type;

template <bool Condition, class Yes, class No> struct conditional {
    using type = Yes;
};
template <class Yes, class No> struct conditional<false, Yes, No> {
    using type = No;
};
template <bool Condition, class Yes, class No> using conditional_t = typename conditional<Condition, Yes, No>::type;

template <class T> T &&declval();
} // namespace metal

namespace __tbc
{
template <class T> using element = scalar_of<plain<T>>;

template <class T> struct with_scalar {
    template <class U> using type = U;
};
template <class T, size_t N> struct with_scalar<__tbc_types::vector<T[N]>> {
    template <class U> using type = __tbc_types::vector<U[N]>;
};

template <class T>
using make_signed = typename with_scalar<T>::template type<
    metal::conditional_t<sizeof(scalar_of<T>) == 1, char, __make_signed(scalar_of<T>)>>;
template <class T> using make_unsigned = typename with_scalar<T>::template type<__make_unsigned(scalar_of<T>)>;
} // namespace __tbc

namespace metal
{
// Users specialise these, so each `_v` and `_t` goes through its class.
#define __TBC_TRAIT(name, ...)                                                                                         \
    template <class T> struct name : bool_constant<(__VA_ARGS__)> {                                                    \
    };                                                                                                                 \
    template <class T> constexpr bool name##_v = name<T>::value;
#define __TBC_RELATION(name, ...)                                                                                      \
    template <class T, class U> struct name : bool_constant<(__VA_ARGS__)> {                                           \
    };                                                                                                                 \
    template <class T, class U> constexpr bool name##_v = name<T, U>::value;
#define __TBC_CHANGE(name, ...)                                                                                        \
    template <class T> struct name {                                                                                   \
        using type = __VA_ARGS__;                                                                                      \
    };                                                                                                                 \
    template <class T> using name##_t = typename name<T>::type;

__TBC_TRAIT(is_void, __is_void(T))
__TBC_TRAIT(is_null_pointer, __is_same(__remove_cv(T), nullptr_t))
__TBC_TRAIT(is_integral, !__is_reference(T) && __is_integral(__tbc::element<T>))
__TBC_TRAIT(is_floating_point, !__is_reference(T) && __is_floating_point(__tbc::element<T>))
__TBC_TRAIT(is_arithmetic, !__is_reference(T) && __is_arithmetic(__tbc::element<T>))
__TBC_TRAIT(is_signed, !__is_reference(T) && __is_signed(__tbc::element<T>))
__TBC_TRAIT(is_unsigned, !__is_reference(T) && __is_unsigned(__tbc::element<T>))
__TBC_TRAIT(is_fundamental, __is_fundamental(T))
__TBC_TRAIT(is_compound, __is_compound(T))
__TBC_TRAIT(is_scalar, __is_scalar(T))
__TBC_TRAIT(is_vector, __tbc::shape<__remove_cv(T)>::is_vector)
__TBC_TRAIT(is_array, __is_array(T))
__TBC_TRAIT(is_enum, __is_enum(T))
__TBC_TRAIT(is_union, __is_union(T))
__TBC_TRAIT(is_class, __is_class(T) && !__tbc::shape<__tbc::plain<T>>::is_vector)
__TBC_TRAIT(is_function, __is_function(T))
__TBC_TRAIT(is_object, __is_object(T))
__TBC_TRAIT(is_pointer, __is_pointer(T))
__TBC_TRAIT(is_reference, __is_reference(T))
__TBC_TRAIT(is_lvalue_reference, __is_lvalue_reference(T))
__TBC_TRAIT(is_rvalue_reference, __is_rvalue_reference(T))
__TBC_TRAIT(is_const, __is_const(T))
__TBC_TRAIT(is_volatile, __is_volatile(T))
__TBC_TRAIT(is_trivial, __is_trivial(T))
__TBC_TRAIT(is_trivially_copyable, __is_trivially_copyable(T))
__TBC_TRAIT(is_standard_layout, __is_standard_layout(T))
__TBC_TRAIT(is_default_constructible, __is_constructible(T))
__TBC_TRAIT(is_copy_constructible, __is_constructible(T, __add_lvalue_reference(const T)))
__TBC_RELATION(is_same, __is_same(T, U))
__TBC_RELATION(is_base_of, __is_base_of(T, U))
__TBC_RELATION(is_convertible, __is_convertible(T, U))
__TBC_RELATION(is_assignable, __is_assignable(T, U))

__TBC_CHANGE(remove_const, __remove_const(T))
__TBC_CHANGE(remove_volatile, __remove_volatile(T))
__TBC_CHANGE(remove_cv, __remove_cv(T))
__TBC_CHANGE(remove_reference, __remove_reference_t(T))
__TBC_CHANGE(remove_pointer, __remove_pointer(T))
__TBC_CHANGE(remove_extent, __remove_extent(T))
__TBC_CHANGE(remove_all_extents, __remove_all_extents(T))
__TBC_CHANGE(remove_addrspace, typename __tbc::without_space<T>::type)
__TBC_CHANGE(add_const, const T)
__TBC_CHANGE(add_volatile, volatile T)
__TBC_CHANGE(add_cv, const volatile T)
__TBC_CHANGE(add_pointer, __add_pointer(T))
__TBC_CHANGE(add_lvalue_reference, __add_lvalue_reference(T))
__TBC_CHANGE(add_rvalue_reference, __add_rvalue_reference(T))
__TBC_CHANGE(decay, __tbc::plain<__decay(T)>)
__TBC_CHANGE(underlying_type, __underlying_type(T))
__TBC_CHANGE(make_signed, __tbc::make_signed<T>)
__TBC_CHANGE(make_unsigned, __tbc::make_unsigned<T>)
__TBC_CHANGE(make_scalar, __tbc::scalar_of<T>)

#undef __TBC_TRAIT
#undef __TBC_RELATION
#undef __TBC_CHANGE

template <class T, class... Arguments> struct is_constructible : bool_constant<__is_constructible(T, Arguments...)> {
};
template <class T, class... Arguments> constexpr bool is_constructible_v = is_constructible<T, Arguments...>::value;

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {
};
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> struct rank : integral_constant<size_t, __array_rank(T)> {
};
template <class T> constexpr size_t rank_v = __array_rank(T);
template <class T, unsigned I = 0> struct extent : integral_constant<size_t, __array_extent(T, I)> {
};
template <class T, unsigned I = 0> constexpr size_t extent_v = __array_extent(T, I);
template <class T> struct vec_elements : integral_constant<int, __tbc::lanes_of<__tbc::plain<T>>> {
};

template <class... Traits> struct conjunction : bool_constant<(bool(Traits::value) && ...)> {
};
template <class... Traits> constexpr bool conjunction_v = conjunction<Traits...>::value;
template <class... Traits> struct disjunction : bool_constant<(bool(Traits::value) || ...)> {
};
template <class... Traits> constexpr bool disjunction_v = disjunction<Traits...>::value;
// Not in the specification, but Apple's headers have them and public code uses them.
template <class... Traits> using _conjunction = conjunction<Traits...>;
template <class... Traits> using _disjunction = disjunction<Traits...>;
template <class Trait> struct negation : bool_constant<!Trait::value> {
};
template <class Trait> constexpr bool negation_v = negation<Trait>::value;

template <class... Types> struct common_type {
};
template <class T> struct common_type<T> : decay<T> {
};
template <class T, class U, class... Rest>
struct common_type<T, U, Rest...> : common_type<decltype(true ? declval<T>() : declval<U>()), Rest...> {
};
template <class... Types> using common_type_t = typename common_type<Types...>::type;
} // namespace metal
