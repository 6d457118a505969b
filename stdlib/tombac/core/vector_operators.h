// Part of the body of each vector class: its operators. They are friends and not templates, so scalars and packed
// vectors convert to take part. __TBC_MAKE(Result, F, op) builds a vector from F(lane, op) for each lane.

#define __TBC_BINARY_LANE(lane, op) T(a.lane op b.lane)
#define __TBC_COMPARE_LANE(lane, op) (a.lane op b.lane)
#define __TBC_UNARY_LANE(lane, op) (op a.lane)
#define __TBC_INVERT_LANE(lane, op) T(__is_same(T, bool) ? !a.lane : op a.lane)
#define __TBC_SHIFT_LANE(lane, op) T(a.lane op(b.lane & (8 * sizeof(T) - 1)))

#define __TBC_BINARY(op, Result, F, condition)                                                                         \
    __TBC_INLINE friend constexpr Result operator op(vector a, vector b) condition                                     \
    {                                                                                                                  \
        return __TBC_MAKE(Result, F, op);                                                                              \
    }
#define __TBC_ARITHMETIC(op, F, condition)                                                                             \
    __TBC_BINARY(op, vector, F, condition)                                                                             \
    __TBC_INLINE constexpr vector &operator op##=(vector b) & condition                                                \
    {                                                                                                                  \
        return *this = *this op b;                                                                                     \
    }
#define __TBC_SHIFT(op)                                                                                                \
    __TBC_ARITHMETIC(op, __TBC_SHIFT_LANE, __TBC_INTEGERS)                                                             \
    template <class U>                                                                                                 \
    __TBC_INLINE friend constexpr vector operator op(vector a, vector<U[__TBC_LANES]> b)                               \
        requires(__is_integral(U) && !__is_same(T, U))                                                                 \
    {                                                                                                                  \
        return a op vector(b);                                                                                         \
    }
#define __TBC_UNARY(op, Result, F, condition)                                                                          \
    __TBC_INLINE friend constexpr Result operator op(vector a) condition                                               \
    {                                                                                                                  \
        return __TBC_MAKE(Result, F, op);                                                                              \
    }
#define __TBC_STEP(op)                                                                                                 \
    __TBC_INLINE constexpr vector &operator op##op() &                                                                 \
    {                                                                                                                  \
        return *this = *this op vector(T(1));                                                                          \
    }                                                                                                                  \
    __TBC_INLINE constexpr vector operator op##op(int) &                                                               \
    {                                                                                                                  \
        vector before = *this;                                                                                         \
        *this = before op vector(T(1));                                                                                \
        return before;                                                                                                 \
    }
#define __TBC_INTEGERS requires(__is_integral(T))

// clang-format off
using __mask = vector<bool[__TBC_LANES]>;

__TBC_ARITHMETIC(+, __TBC_BINARY_LANE, )
__TBC_ARITHMETIC(-, __TBC_BINARY_LANE, )
__TBC_ARITHMETIC(*, __TBC_BINARY_LANE, )
__TBC_ARITHMETIC(/, __TBC_BINARY_LANE, )
__TBC_ARITHMETIC(%, __TBC_BINARY_LANE, __TBC_INTEGERS)
__TBC_ARITHMETIC(&, __TBC_BINARY_LANE, __TBC_INTEGERS)
__TBC_ARITHMETIC(|, __TBC_BINARY_LANE, __TBC_INTEGERS)
__TBC_ARITHMETIC(^, __TBC_BINARY_LANE, __TBC_INTEGERS)
__TBC_SHIFT(<<)
__TBC_SHIFT(>>)
__TBC_BINARY(==, __mask, __TBC_COMPARE_LANE, )
__TBC_BINARY(!=, __mask, __TBC_COMPARE_LANE, )
__TBC_BINARY(<, __mask, __TBC_COMPARE_LANE, )
__TBC_BINARY(>, __mask, __TBC_COMPARE_LANE, )
__TBC_BINARY(<=, __mask, __TBC_COMPARE_LANE, )
__TBC_BINARY(>=, __mask, __TBC_COMPARE_LANE, )
__TBC_BINARY(&&, __mask, __TBC_COMPARE_LANE, )
__TBC_BINARY(||, __mask, __TBC_COMPARE_LANE, )
__TBC_UNARY(+, vector, __TBC_UNARY_LANE, )
__TBC_UNARY(-, vector, __TBC_UNARY_LANE, )
__TBC_UNARY(!, __mask, __TBC_UNARY_LANE, )
__TBC_UNARY(~, vector, __TBC_INVERT_LANE, __TBC_INTEGERS)
__TBC_STEP(+)
__TBC_STEP(-)

// clang-format on
