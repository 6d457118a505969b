#include <metal_stdlib>
using namespace metal;

kernel void saxpy(const device float *x, device float *y, constant float &a, uint i [[thread_position_in_grid]])
{
    y[i] += a * x[i];
}

struct Push {
    float gain;
    float3 shift;
    const device int *order;
};

kernel void push(device float3 *points, constant Push &p, uint i [[thread_position_in_grid]])
{
    points[p.order[i]] = points[p.order[i]] * p.gain + p.shift;
}

struct Cell {
    uint count;
    float2 at;
};

kernel void count_cells(device Cell *cells, uint i [[thread_position_in_grid]])
{
    cells[i].count += uint(cells[i].at.y);
}

constant uint cells [[function_constant(0)]];

template <typename T> kernel void reverse(const device T *in, device T *out, threadgroup T *scratch,
                                          uint i [[thread_position_in_threadgroup]], uint n [[threads_per_threadgroup]])
{
    scratch[i] = in[i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = scratch[n - 1 - i] * cells;
}

kernel void shift(texture2d<float> from, texture2d<float, access::write> to, sampler how,
                  uint2 at [[thread_position_in_grid]])
{
    to.write(from.sample(how, (float2(at) + float2(1.5, 0.5)) / float2(to.get_width(), to.get_height())), at);
}

kernel void total(texture2d<float, access::read> image, device atomic_uint &sum, uint2 at [[thread_position_in_grid]])
{
    atomic_fetch_add_explicit(&sum, uint(image.read(at).x) * at.x, memory_order_relaxed);
}

kernel void wait_for(device atomic_uint *flags)
{
    atomic_store_explicit(flags + 1, 1, memory_order_relaxed);
    while (!atomic_load_explicit(flags, memory_order_relaxed)) {
    }
}

kernel void address_of(const device float *x, device ulong &out)
{
    out = ulong(x);
}
