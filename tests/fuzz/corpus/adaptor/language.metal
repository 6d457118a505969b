#include <simd/simd.h>
#define JOIN(a, ...) a##__VA_ARGS__
#if defined(JOIN) && 1 << 2 > 3
#pragma METAL fp math_mode(safe)
#endif
using namespace metal;

constant bool on [[function_constant(0)]];
constant float gain = on ? 1.0 : 0.5h;
uint lane [[thread_index_in_simdgroup]];

struct Cell {
    float4 v [[attribute(0)]];
    Cell() thread = default;
    float2 get(int k) const device { return v.zy * k; }
    threadgroup Cell &operator=(const thread Cell &) threadgroup = default;
};

template <typename T> T read(thread T *p) { return *p; }
template <typename T> T read(const device T *p) { return *p; }

template <typename T, int N> kernel void k(device T *out [[buffer(1)]], constant long s[2], uint i [[thread_position_in_grid]])
{
    threadgroup float a[N], b[2] = {0};
    for (int j = 0; j < N; ++j) {
        if (i) break;
        out[j].xyz.yx += JOIN(re, ad)(out).xx + 1.0bf;
    }
    switch (i) { case 1: do { continue; } while (false); default: return; }
}
template [[host_name("k" "4")]] [[kernel]] decltype(k<float4, 4>) k<float4, 4>;
