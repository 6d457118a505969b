#include <metal_stdlib>
using namespace metal;

struct Pair {
    uchar tag;
    float3 where;
};

// check out=zeros:1024 pairs=zeros:128 zero=0 --groups 1 --group-size 64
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

// The last row of the tile is never written.
// check out=zeros:192 --threads 32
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

void halve(float x, thread float &result)
{
    if (x > 0)
        result = x / 2;
}

// check out=zeros:1024 image=zeros:32x1 n=3 --threads 32
kernel void unset_in_passing(device float *out, texture2d<float, access::write> image, constant uint &n,
                             uint i [[thread_position_in_grid]])
{
    threadgroup int never[32];
    device float *row = out + 32 * i;
    for (uint k = 0; k < n; k++) {
        float fresh, several[2];
        if (k == 0)
            fresh = several[n % 2] = 1;
        row[k] = fresh; // <- uninitialized
        row[4 + k] = several[n % 2]; // <- uninitialized
    }
    float half_of_it;
    halve(i, half_of_it);
    row[8] = half_of_it; // <- uninitialized
    row[9] = clamp(never[i], 0, 5); // <- uninitialized
    row[10] = sign(float(never[i])); // <- uninitialized
    row[11] = precise::atan2(float(never[i]), 2.0f); // <- uninitialized
    row[12] = simd_any(never[i] > 0); // <- uninitialized
    row[13] = all(int2(never[i], 1) > 0); // <- uninitialized
    row[14] = (never[i] & 0) + simd_broadcast(i == 3 ? 1 : never[i], 3);
    float4 colour;
    colour.rgb = 1;
    row[15] = length(colour.rgb);
    image.write(colour, uint2(i, 0)); // <- uninitialized
    uint packed;
    for (uint k = 0; k <= n; k++)
        packed = packed << 8 | k;
    row[16] = packed;
}

struct Flags {
    uint low : 3, high : 13, rest : 16;
};

struct Padded {
    uchar tag;
    uint value;
};

union Either {
    uchar small;
    uint large;
};

// check flags=zeros:1 padded=zeros:2 either=zeros:1 out=zeros:4 n=1 --threads 1
kernel void set_in_parts(device Flags *flags, device Padded *padded, device Either *either, device float *out,
                         constant uint &n)
{
    Flags f;
    f.low = n;
    f.high = n;
    f.rest = n;
    *flags = f;
    threadgroup Padded staged[2];
    staged[n].tag = 1;
    staged[n].value = 2;
    padded[0] = staged[n];
    padded[1] = staged[1 - n]; // <- uninitialized
    Either e;
    e.small = n;
    out[0] = e.small;
}

// The second SIMD-group has only 8 lanes.
// check out=zeros:512 --threads 40 --group-size 40
kernel void lanes(device float *out, uint i [[thread_position_in_grid]], uint lane [[thread_index_in_simdgroup]])
{
    device float *row = out + 8 * i;
    float sum = i, guarded = i;
    for (uint step = 16; step; step /= 2) {
        sum += simd_shuffle_down(sum, step); // <- inactive-lane?
        const float other = simd_shuffle_down(guarded, step);
        guarded += i + step < 40 ? other : 0;
    }
    row[0] = sum;
    row[1] = guarded + simd_shuffle_up(guarded, 1) + simd_shuffle_xor(guarded, 4) + simd_prefix_exclusive_sum(guarded);
    row[6] = simd_shuffle(float2(i), lane < 8 ? lane : lane + 1).y; // <- inactive-lane?
    row[7] = simd_shuffle_rotate_down(float(i), i < 32) + simd_shuffle(float(i), lane < 8 ? lane : (lane + 1) % 32);
    if (lane % 4 == 0)
        return;
    row[2] = simd_broadcast(float(i), 0); // <- inactive-lane?
    row[3] = quad_broadcast(float(i), 0); // <- inactive-lane?
    row[4] = simd_broadcast_first(float(i)) + quad_sum(float(i)) + quad_max(float(i));
    if (simd_shuffle_xor(i, 1) > 3) // <- inactive-lane?
        row[5] = 1;
}

// check x=-2 out=zeros:8
kernel void domains(constant float &x, device float *out)
{
    out[0] = pow(x, 2.0f); // <- fast-math?
    out[1] = log(float2(x, 1)).x; // <- fast-math?
    out[2] = atan2(x + 2, x); // <- fast-math?
    out[3] = precise::pow(x, 2.0f) + precise::tanh(-100 * x) + tanh(half(-100 * x)) + tanh(100 * x) + log(-x) + sinh(x);
    out[4] = tanh(float4(1, 2, 3, -50 * x)).w; // <- fast-math?
}

// check x=-2 out=zeros:2 -fno-fast-math
kernel void fast_by_name(constant float &x, device float *out)
{
    out[0] = log2(x) + tanh(-50 * x);
    out[1] = fast::log2(x); // <- fast-math?
}

struct body {
    float3 position;
    float mass;
};

// check out=zeros:2
kernel void assigned_without_its_tail(device body *out)
{
    body b;
    b.position = 1;
    out[0] = b; // <- uninitialized
    b.mass = 2;
    out[1] = b;
}

struct variant {
    union {
        float4 colour;
        int index;
    };
    int kind;
};

// check out=zeros:1
kernel void narrow_member_of_a_union(device variant *out)
{
    variant v;
    v.index = 3;
    v.kind = 1;
    *out = v;
}
