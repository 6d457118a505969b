#include "expect.h"

struct Named {
    float2 xy;
    float3 rgb;
    int a;
};

template <typename V> auto reversed(V v) { return v.wzyx; }
template <typename V> void set_middle(thread V &v) { v.yz = v.zy; }
template <typename T, short N> short length_of(vec<T, N>) { return N; }
template <typename To, typename From> To cast(From value) { return static_cast<To>(value); }

float last(float2 v) { return v.y; }
float last(float3 v) { return v.z; }
struct Sized {
    float size;
    Sized(float2 v) : size(v.y) {}
    Sized(float4 v) : size(v.w) {}
};

struct Wrapped {
    float value;
    operator float() const { return value; }
};

namespace own {
template <typename T> int dot(T, T) { return 77; }
int call() { return dot(float2(1), float2(1)); }
}

constant constexpr float4 colour = float4(1, 2, 3, 4);
constant constexpr float green = colour.g;
constant constexpr float2 ends = colour.wx;
constant float3x3 shear = float3x3(1, 0, 0, 2, 1, 0, 0, 0, 1);
static_assert(green == 2 && ends[0] == 4 && ends[1] == 1, "");
static_assert(is_same_v<decltype(1.0), float> && is_same_v<decltype(1e3h), half> && is_same_v<decltype(1.0bf), bfloat>, "");
static_assert(is_same_v<decltype(0x1p3), float> && is_same_v<decltype(0x1f), int> && is_same_v<decltype(1ULL), ulong>, "");
static_assert(sizeof(vec<half, 8>) == 16 && alignof(vec<half, 8>) == 16 && sizeof(packed_half3) == 6, "");
static_assert(is_same_v<make_unsigned_t<int2>, uint2> && is_floating_point_v<half3> && !is_signed_v<uchar>, "");

CHECKS
{
    int4 v = int4(1, 2, 3, 4) * one;
    EXPECT(reversed(v) == int4(4, 3, 2, 1));
    set_middle(v);
    EXPECT(v == int4(1, 3, 2, 4));
    v.wzy.xy += int2(10, 20);
    EXPECT(v == int4(1, 3, 22, 14));
    ++v.xy;
    v.zw--;
    EXPECT(v == int4(2, 4, 21, 13));
    (v.zx) = 0;
    v.wy[one] = 9;
    v.abg.x = 5;
    EXPECT(v == int4(0, 9, 0, 5));
    v.xy = v.zw = int2(7, 8);
    EXPECT(v == int4(7, 8, 7, 8));
    EXPECT(length_of(v.xxy) == 3);
    EXPECT(max(v.xy += 1, 0).y + (v.zw = 3).x == 12);
    EXPECT(last({1, 2, one}) + last({4, 5,}) == 6);
    Sized sized({1, 2, 3, 4});
    EXPECT(sized.size + Sized({1, 2}).size == 6);
    assert(one == 1);
    v.a = 8;

    Named named = {.xy = float2(1, 2), .rgb = float3(3, 4, 5), .a = 6};
    named.rgb.xy = named.xy.yx;
    EXPECT(named.rgb.rgb == float3(2, 1, 5));
    EXPECT(named.a + v.a == 14);

    device float4 *wide = (device float4 *)memory;
    device packed_float3 *packed = (device packed_float3 *)(memory + 64);
    wide[0].zx = float2(1, 2);
    wide->yw += 3;
    wide[0][one] *= 2;
    EXPECT(wide[0] == float4(2, 6, 1, 3));
    packed[1] = wide->xyz;
    packed[1] *= 2;
    packed[1].zy = packed[1].yz;
    EXPECT(float3(packed[1]) == float3(4, 2, 12));
    EXPECT(packed[1] + packed[1] == float3(8, 4, 24));
    EXPECT((one ? packed[1] : float3(0)) == float3(4, 2, 12));
    EXPECT((one ? wide[0] : float4(0)) == float4(2, 6, 1, 3));
    EXPECT(float4(packed[1], 1).zw == float2(12, 1));

    volatile device float4 *shaky = wide;
    shaky[1] = shaky[0];
    EXPECT(float4(shaky[1]) == wide[0]);

    float4 short_list = {5};
    EXPECT(short_list == float4(5, 0, 0, 0));
    EXPECT(float4{float2(1, 2), 3, 4} == colour);
    float2 filled[2] = {1, 2};
    EXPECT(float4(filled[0], filled[1]) == float4(1, 1, 2, 2));
    EXPECT(float4() == 0);
    EXPECT(float4(float2(1, 2), 0) == float4(1, 2, 0, 0));
    EXPECT((uchar2(1, 255) << uchar(9 * one)) == uchar2(2, 254));
    EXPECT((int2(-8, 8) >> uint2(1, 33)) == int2(-4, 4));
    EXPECT((!int2(0, 3) || bool2(false)) == bool2(true, false));
    EXPECT(half4(2) * 0.5f == 1);
    EXPECT(colour * Wrapped{2} == float4(2, 4, 6, 8));
    EXPECT(~bool2(true, false) == bool2(false, true));
    EXPECT(vec<int, 8>(3)[7] + (vec<int, 8>(one) + 1)[5] == 5);

    EXPECT(float(cast<bfloat>(half(1.5h * one))) == 1.5);
    EXPECT((half)bfloat(2.5 * one) + half(bfloat(1.0bf)) == 3.5h);
    EXPECT(half2(bfloat2(1.0bf, 2.0bf)) == half2(1, 2));

    float2x2 m = {{1, 2}, {3, 4}};
    float2 row = float2(1, 1);
    row *= m;
    EXPECT(row == float2(3, 7));
    m *= m;
    m[1].yx -= 1;
    EXPECT(float4(m[0], m[1]) == float4(7, 10, 14, 21));
    EXPECT(shear * float3(0, one, 0) == float3(2, 1, 0));
    EXPECT((float2x3(1) * float4x2(2))[1] == float3(0, 2, 0));
    EXPECT(determinant(float4x4(float4(2, 1, 0, 3), float4(1, 4, 2, 0), float4(0, 3, 5, 1), float4(7, 0, 1, 6))) == -186);
    EXPECT(own::call() == 77);

    EXPECT((1u << 33) == 2 && (-8l >> -62l) == -2);
    EXPECT(uchar(300.0) == 255 && int(1e10) == INT_MAX && uint(-1.0) == 0);
}
