#include <metal_stdlib>
using namespace metal;

kernel void empty() {}

// It uses its threadgroup's position, so that direct and indirect dispatches have the same threadgroups.
kernel void advance(device float4 *values, uint group [[threadgroup_position_in_grid]],
                    uint index [[thread_position_in_threadgroup]])
{
    values[group * 256 + index] += 1;
}

// For the tuner. Each thread does `cells` rows.
constant uint cells [[function_constant(0)]];

kernel void stencil(const device float *in, const device float *unused, device float *out, constant uint &n,
                    uint2 group [[threadgroup_position_in_grid]], uint2 local [[thread_position_in_threadgroup]],
                    uint2 size [[threads_per_threadgroup]])
{
    uint x = group.x * size.x + local.x;
    for (uint cell = 0; cell < cells; cell++) {
        uint y = (group.y * cells + cell) * size.y + local.y, i = y * n + x;
        if (x > 0 && y > 0 && x + 1 < n && y + 1 < n)
            out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
}

// Threadgroups are square, with sides of at most 32.
kernel void matmul(const device float *a, const device float *b, device float *c, constant uint &n,
                   uint2 group [[threadgroup_position_in_grid]], uint2 local [[thread_position_in_threadgroup]],
                   uint2 size [[threads_per_threadgroup]])
{
    threadgroup float left[4 * 32 * 32], right[32 * 32];
    uint side = size.x, x = group.x * side + local.x, top = group.y * side * cells + local.y;
    float sums[4] = {};
    for (uint start = 0; start < n; start += side) {
        for (uint cell = 0; cell < cells; cell++)
            left[(cell * side + local.y) * side + local.x] = a[(top + cell * side) * n + start + local.x];
        right[local.y * side + local.x] = b[(start + local.y) * n + x];
        threadgroup_barrier(mem_flags::mem_threadgroup);
        for (uint k = 0; k < side; k++)
            for (uint cell = 0; cell < cells; cell++)
                sums[cell] += left[(cell * side + local.y) * side + k] * right[k * side + local.x];
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    for (uint cell = 0; cell < cells; cell++)
        c[(top + cell * side) * n + x] = sums[cell];
}
