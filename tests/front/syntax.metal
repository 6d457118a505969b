#include "expect.h"
#include <TargetConditionals.h>
#include <simd/simd.h>

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define TEXT_(...) #__VA_ARGS__
#define TEXT(...) TEXT_(__VA_ARGS__)
#define COUNT_(a, b, c, n, ...) n
#define COUNT(...) COUNT_(__VA_ARGS__ __VA_OPT__(, ) 3, 2, 1, 0)
#define FIRST_OR(x, ...) pick(x, ##__VA_ARGS__)
#define recursive (recursive + 1)
#define CALL(f) f
#define TWICE(x) (2 * (x))
#define UNROLLED _Pragma("clang loop unroll(full)")
#define FACTOR 2
#define SPLICED 1 + \
    2

#if !defined(FACTOR) || (-1 < 0u) || (0 && 1 / 0) || 'a' != 97 || __has_include("absent.h") || !__has_include(<metal_math>)
#error isn't reached
#elif (1 ? FACTOR : 0) << 3 == 0x10
#define CHOSEN 1
#else
#define CHOSEN 0
#endif

#pragma push_macro("FACTOR")
#undef FACTOR
#pragma pop_macro("FACTOR")

#pragma pack(push, 1)
struct Tight { char c; int i; };
#pragma pack(pop)
static_assert(sizeof(Tight) == 5 && TARGET_OS_OSX, "");

[[visible]] int pick(int a, int b = 9) { return a + b; }

// Names that only C++20, our library or the C library has.
constant int requires = 1, concept = 2, std = 3, index = 4;
struct vector { int length; };
template <typename T> struct is_vector { static constant constexpr int value = 5; };
namespace metal {
template <typename T> struct rank { static constant constexpr int value = 6; };
}

template <int N, bool Small = N < 4, typename = enable_if_t<N < 8>> struct Sized { static constant constexpr bool small = Small; };

int find(int wanted)
{
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            switch (4 * i + j) {
            case 0: break;
            default:
                if (4 * i + j == wanted)
                    return pick(i, j);
                else
                    continue;
            }
    return -1;
}

struct Odometer {
    int low, high;
    void advance(int steps)
    {
        if (steps < 10) {
            low += steps;
        } else {
            high++;
            advance(steps - 10);
        }
    }
};

constexpr int first_square_over(int limit)
{
    for (int i = 0;; i++)
        if (i * i > limit)
            return i;
}
static_assert(first_square_over(10) == 4, "");

CHECKS
{
#undef recursive
    int recursive = 1;
#define recursive (recursive + 1)
    EXPECT(recursive == 2);
    EXPECT(JOIN(1, FACTOR) == 12 && CALL(TWICE)(3) == 6 && CHOSEN && SPLICED == 3);
    EXPECT(sizeof(TEXT(a   "b\n",c)) == sizeof("a \"b\\n\",c"));
    EXPECT(int3(COUNT(), COUNT(a), COUNT(a, (b, c))) == int3(0, 1, 2));
    EXPECT(int2(FIRST_OR(1), FIRST_OR(1, 2)) == int2(10, 3));

    int sum = 0;
#pragma unroll(FACTOR)
    for (int i = 0; i < 4; i++)
        sum += i;
    UNROLLED for (int i = 0; i < 4; i++) {
        if (i == one)
            break;
        sum += 10;
    }
    EXPECT(sum == 16);
    EXPECT(find(6 * one) == 3 && find(99) == -1);

    auto halve = [&](int n) {
        while (n > 1)
            if ((n /= 2) == 3)
                return true;
        return false;
    };
    EXPECT(halve(12) && !halve(16));

    Odometer odometer = {};
    odometer.advance(47 * one);
    EXPECT(odometer.high == 4 && odometer.low == 7);

    EXPECT(requires + concept + std + index == 10);
    EXPECT(vector{4}.length + is_vector<int>::value + rank<int>::value == 15);
    EXPECT(Sized<3>::small && !Sized<5>::small);
    EXPECT(sizeof(simd_float3) + sizeof(matrix_float4x4) + sizeof(simd::float2) + sizeof(vector_uchar4) == 92);
}
