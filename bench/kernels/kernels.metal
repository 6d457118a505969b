// Twelve everyday kernels. Grids are square or one row, and `p.n` is their side or length.
#include <metal_stdlib>
using namespace metal;

struct Parameters {
    uint n;
    float scale;
};

constant uint TILE = 16;
constant uint GROUP = 256;

kernel void saxpy(const device float *x, device float *y, constant Parameters &p, uint i [[thread_position_in_grid]])
{
    y[i] = p.scale * x[i] + y[i];
}

kernel void stencil(const device float *in, device float *out, constant Parameters &p,
                    uint2 at [[thread_position_in_grid]])
{
    const uint i = at.y * p.n + at.x;
    if (at.x == 0 || at.y == 0 || at.x == p.n - 1 || at.y == p.n - 1) {
        out[i] = in[i];
        return;
    }
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - p.n] + in[i + p.n]);
}

kernel void mandelbrot(device uint *counts, constant Parameters &p, uint2 at [[thread_position_in_grid]])
{
    const float2 c = float2(at) * (2.5f / p.n) - float2(2.0f, 1.25f);
    float2 z = 0;
    uint count = 0;
    while (count < 256 && dot(z, z) <= 4.0f) {
        z = float2(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        count++;
    }
    counts[at.y * p.n + at.x] = count;
}

// A body is its position and its mass.
kernel void nbody(const device float4 *bodies, device float4 *accelerations, constant Parameters &p,
                  uint i [[thread_position_in_grid]])
{
    const float3 position = bodies[i].xyz;
    float3 sum = 0;
    for (uint j = 0; j < p.n; j++) {
        const float4 other = bodies[j];
        const float3 d = other.xyz - position;
        const float inverse = rsqrt(dot(d, d) + 0.01f);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    accelerations[i] = float4(sum, 0.0f);
}

kernel void matmul(const device float *a, const device float *b, device float *c, constant Parameters &p,
                   uint2 at [[thread_position_in_grid]], uint2 local [[thread_position_in_threadgroup]])
{
    threadgroup float a_tile[TILE][TILE];
    threadgroup float b_tile[TILE][TILE];
    float sum = 0;
    for (uint t = 0; t < p.n; t += TILE) {
        a_tile[local.y][local.x] = a[at.y * p.n + t + local.x];
        b_tile[local.y][local.x] = b[(t + local.y) * p.n + at.x];
        threadgroup_barrier(mem_flags::mem_threadgroup);
        for (uint k = 0; k < TILE; k++)
            sum += a_tile[local.y][k] * b_tile[k][local.x];
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    c[at.y * p.n + at.x] = sum;
}

kernel void reduction(const device float *in, device float *sums, uint i [[thread_position_in_grid]],
                      uint local [[thread_position_in_threadgroup]], uint group [[threadgroup_position_in_grid]])
{
    threadgroup float partial[GROUP];
    partial[local] = in[i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (uint stride = GROUP / 2; stride > 0; stride >>= 1) {
        if (local < stride)
            partial[local] += partial[local + stride];
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    if (local == 0)
        sums[group] = partial[0];
}

// Inclusive sums within each threadgroup.
kernel void scan(const device uint *in, device uint *out, uint i [[thread_position_in_grid]],
                 uint lane [[thread_index_in_simdgroup]], uint simdgroup [[simdgroup_index_in_threadgroup]])
{
    threadgroup uint totals[GROUP / 32];
    const uint sum = simd_prefix_inclusive_sum(in[i]);
    if (lane == 31)
        totals[simdgroup] = sum;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = sum + simd_sum(lane < simdgroup ? totals[lane] : 0u);
}

// A threadgroup for each row.
kernel void softmax(const device float *in, device float *out, constant Parameters &p,
                    uint row [[threadgroup_position_in_grid]], uint local [[thread_position_in_threadgroup]],
                    uint lane [[thread_index_in_simdgroup]], uint simdgroup [[simdgroup_index_in_threadgroup]])
{
    threadgroup float maxima[GROUP / 32];
    threadgroup float sums[GROUP / 32];
    in += row * p.n;
    out += row * p.n;

    float largest = -FLT_MAX;
    for (uint i = local; i < p.n; i += GROUP)
        largest = max(largest, in[i]);
    largest = simd_max(largest);
    if (lane == 0)
        maxima[simdgroup] = largest;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    largest = simd_max(lane < GROUP / 32 ? maxima[lane] : -FLT_MAX);

    float sum = 0;
    for (uint i = local; i < p.n; i += GROUP) {
        const float weight = exp(in[i] - largest);
        out[i] = weight;
        sum += weight;
    }
    sum = simd_sum(sum);
    if (lane == 0)
        sums[simdgroup] = sum;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const float scale = 1.0f / simd_sum(lane < GROUP / 32 ? sums[lane] : 0.0f);

    for (uint i = local; i < p.n; i += GROUP)
        out[i] *= scale;
}

kernel void histogram(const device uchar *bytes, device atomic_uint *bins, constant Parameters &p,
                      uint first [[thread_position_in_grid]], uint threads [[threads_per_grid]],
                      uint local [[thread_position_in_threadgroup]])
{
    threadgroup atomic_uint counts[GROUP];
    atomic_store_explicit(&counts[local], 0, memory_order_relaxed);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (uint i = first; i < p.n; i += threads)
        atomic_fetch_add_explicit(&counts[bytes[i]], 1, memory_order_relaxed);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const uint count = atomic_load_explicit(&counts[local], memory_order_relaxed);
    atomic_fetch_add_explicit(&bins[local], count, memory_order_relaxed);
}

kernel void transpose(const device float *in, device float *out, constant Parameters &p,
                      uint2 group [[threadgroup_position_in_grid]], uint2 local [[thread_position_in_threadgroup]])
{
    threadgroup float tile[TILE][TILE + 1];
    const uint2 from = group * TILE + local;
    tile[local.y][local.x] = in[from.y * p.n + from.x];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const uint2 to = group.yx * TILE + local;
    out[to.y * p.n + to.x] = tile[local.x][local.y];
}

kernel void filter(texture2d<float, access::read> source, texture2d<float, access::write> result,
                   uint2 at [[thread_position_in_grid]])
{
    const int2 last = int2(source.get_width(), source.get_height()) - 1;
    const float weights[3] = {0.25f, 0.5f, 0.25f};
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += weights[dy + 1] * weights[dx + 1] * source.read(uint2(clamp(int2(at) + int2(dx, dy), int2(0), last)));
    result.write(sum, at);
}

kernel void gather(const device float *table, const device uint *indices, device float *out,
                   uint i [[thread_position_in_grid]])
{
    out[i] = table[indices[i]];
}
