// Each line that must be reported ends in its kind, with "?" for a warning. No other line may be.
#include <metal_stdlib>
using namespace metal;

constant float weights[4] = {1, 2, 3, 4};

struct Links {
    device float *far;
};

float fetch(const device float *from, int at)
{
    return from[at]; // <- out-of-bounds
}

// `in` has 64 floats, `out` 1024, and `links.far` 8. One threadgroup of 64, with 64 bytes of scratch.
kernel void bounds(const device float *in, device float *out, constant Links &links, threadgroup float *scratch,
                   texture2d<float, access::read> image, uint i [[thread_position_in_grid]])
{
    threadgroup float first[64], second[64];
    float own[4] = {}, after[4] = {};
    device float *row = out + 16 * i;
    first[i + 1] = 0; // <- out-of-bounds
    second[i] = 0;
    scratch[i] = 0; // <- out-of-bounds
    own[i % 5] = 1; // <- out-of-bounds
    row[0] = own[i % 4] + after[i % 4];
    row[1] = after[4]; // <- out-of-bounds
    row[2] = weights[i % 5]; // <- out-of-bounds
    row[3] = weights[i % 4];
    row[4] = fetch(in, int(i) - 1);
    row[5] = links.far[i]; // <- out-of-bounds
    row[6] = links.far[i % 8];
    row[7] = image.read(uint2(i, 0)).x; // <- out-of-bounds
    row[8] = (i & 1 ? in : out)[i & 1 ? i : 16 * i + 15];
    row[9] = in[out - in]; // <- out-of-bounds
    const float4 unused = ((const device float4 *)in)[i]; // <- out-of-bounds
    row[10] = ((const device float2 *)(in + 1))[0].x; // <- misaligned
    row[11] = float2(((const device packed_float2 *)(in + 1))[0]).x;
    atomic_fetch_add_explicit((device atomic_uint *)out + 1024, 1, memory_order_relaxed); // <- out-of-bounds
    const int hashed = int(i) * 0x7654321;
    row[12] = hashed;
    row[13] = in[(int(i) * 0x1234567 * 4) & 63]; // <- overflow
    row[14] = in[(i * 0x7654321) & 63];
}

// Two threadgroups of 64. `data` has 2048 words.
kernel void races(device uint *data, device uchar *bytes, uint i [[thread_position_in_grid]],
                  uint t [[thread_index_in_threadgroup]], uint group [[threadgroup_position_in_grid]])
{
    threadgroup uint a[64], b[64], c[64], d[64], flag;
    device uint *mine = data + 1024 + 8 * i;
    a[t] = b[t] = c[t] = d[t] = t;
    flag = 1; // <- race?
    mine[0] = a[t ^ 1]; // <- race?
    simdgroup_barrier(mem_flags::mem_threadgroup);
    mine[1] = b[t ^ 1] + flag;
    data[i] = i;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    mine[2] = data[i ^ 32]; // <- race
    mine[3] = c[t ^ 32];
    mine[4] = d[0];
    threadgroup_barrier(mem_flags::mem_none);
    if (t == 0)
        d[0] = 5; // <- race
    data[128 + i] = i;
    threadgroup_barrier(mem_flags::mem_device);
    mine[5] = data[128 + (i ^ 32)];
    if (t == 0)
        data[256] = group; // <- race
    bytes[i] = i;
    if (t == 0)
        bytes[128 + group] = 1;
    atomic_fetch_add_explicit((device atomic_uint *)data + 300, 1, memory_order_relaxed);
    atomic_fetch_add_explicit((device atomic_uint *)data + 301, 1, memory_order_relaxed);
    if (i == 127)
        mine[6] = data[301]; // <- race
}

struct Pair {
    uchar tag;
    float3 where;
};

// One threadgroup of 64. `out` has 1024 words.
kernel void unset(device float *out, device Pair *pairs, constant uint &zero, uint i [[thread_position_in_grid]])
{
    threadgroup float half_full[64], passed_on[64];
    threadgroup atomic_uint counter;
    device float *row = out + 16 * i;
    float sum, sometimes, array[8];
    uint index;
    if (i < 32)
        half_full[i] = sometimes = 1;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    row[0] = sum + 1; // <- uninitialized
    row[1] = i < 32 ? sometimes : 0;
    row[2] = sometimes; // <- uninitialized
    if (sometimes > 0) // <- uninitialized
        row[3] = 1;
    row[4 + (index & 1)] = 1; // <- uninitialized
    for (uint k = 0; k < 7; k++)
        array[k] = k;
    row[6] = array[6 + zero];
    row[7] = array[7 + zero]; // <- uninitialized
    const float maybe = half_full[i];
    row[8] = select(0.0f, maybe, i < 32);
    passed_on[i] = half_full[i]; // <- uninitialized
    row[9] = passed_on[i];
    row[10] = atomic_fetch_add_explicit(&counter, 1, memory_order_relaxed); // <- uninitialized

    Pair pair, several[2];
    pair.tag = several[zero].tag = 1;
    pair.where.x = pair.where.y = pair.where.z = 2;
    several[zero].where.xyz = float3(3);
    pairs[2 * i] = pair;
    pairs[2 * i + 1] = several[zero];
    uchar4 lanes;
    lanes.x = lanes.y = lanes.z = lanes.w = i;
    row[11] = as_type<uint>(lanes);

    if (i % 32 < 20) {
        const float next = simd_shuffle_down(float(i), 1);
        row[12] = i % 32 < 19 ? next : 0;
        row[13] = simd_shuffle(float(i), 25); // <- inactive-lane?
        row[14] = simd_sum(float(i));
    }
}

// One SIMD-group. `out` has 192 words. The last row of the tile is never written.
kernel void matrices(device float *out, uint i [[thread_position_in_grid]])
{
    threadgroup float tile[64], result[64];
    if (i < 28)
        tile[2 * i] = tile[2 * i + 1] = 1;
    simdgroup_barrier(mem_flags::mem_threadgroup);
    simdgroup_float8x8 part, again, never, ones = make_filled_simdgroup_matrix<float, 8>(1.0f);
    simdgroup_load(part, tile);
    simdgroup_store(part * ones, result);
    simdgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = result[24 + i];
    simdgroup_load(again, tile); // <- uninitialized
    simdgroup_store(ones * again, out + 64);
    simdgroup_multiply_accumulate(never, ones, ones, never);
    simdgroup_store(never, out + 128); // <- uninitialized
}

// `x` is -2.
kernel void domains(constant float &x, device float *out)
{
    out[0] = pow(x, 2.0f); // <- fast-math?
    out[1] = log(float2(x, 1)).x; // <- fast-math?
    out[2] = atan2(x + 2, x); // <- fast-math?
    out[3] = precise::pow(x, 2.0f) + precise::tanh(-100 * x) + tanh(half(-100 * x)) + tanh(100 * x) + log(-x) + sinh(x);
}

// One threadgroup of 64.
kernel void uneven(device uint *out, uint i [[thread_position_in_grid]])
{
    if (i >= 40)
        return;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (uint k = 0; k < i % 2 + 1; k++)
        threadgroup_barrier(mem_flags::mem_threadgroup); // <- barrier-divergence
    out[i] = i;
    threadgroup_barrier(mem_flags::mem_device);
}

// One threadgroup of 64. The first SIMD-group waits for the second.
kernel void waiting(device uint *out, uint i [[thread_position_in_grid]])
{
    threadgroup atomic_uint arrived, slots;
    threadgroup uint plain;
    if (i == 0) {
        atomic_store_explicit(&arrived, 0, memory_order_relaxed);
        plain = 0;
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (i == 0)
        atomic_store_explicit(&slots, 0, memory_order_relaxed);
    simdgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = atomic_fetch_add_explicit(&slots, 1, memory_order_relaxed); // <- race
    atomic_fetch_add_explicit(&arrived, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrived, memory_order_relaxed) < 64) {
    }
    if (i == 0)
        while (*(volatile threadgroup uint *)&plain == 0) { // <- race
        }
    if (i == 63)
        plain = 1;
}

// The last threadgroup to finish adds up the others' results. `parts` has 4 words.
kernel void handed_over(device uint *parts, device atomic_uint *done, device uint *total,
                        uint group [[threadgroup_position_in_grid]])
{
    parts[group] = group + 1;
    atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_device);
    if (atomic_fetch_add_explicit(done, 1, memory_order_relaxed) == 3) {
        atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_device);
        *total = parts[0] + parts[1] + parts[2] + parts[3];
    }
}
