#include <metal_stdlib>
using namespace metal;

// check data=zeros:2048 bytes=zeros:130 --groups 2 --group-size 64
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

// The first SIMD-group waits for the second.
// check out=zeros:64 --groups 1 --group-size 64 --timeout 10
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

// The last threadgroup to finish adds up the others' results.
// check parts=zeros:4 done=0 total=0 --groups 4 --group-size 1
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

// check data=zeros:256 --groups 2 --group-size 64
kernel void fences_alone(device uint *data, uint i [[thread_position_in_grid]])
{
    threadgroup uint word;
    if (i % 64 == 0)
        word = 1;
    if (i == 0)
        data[0] = 1;
    atomic_thread_fence(mem_flags::mem_device | mem_flags::mem_threadgroup, memory_order_seq_cst);
    if (i == 40)
        data[1] = word; // <- race
    if (i == 100)
        data[2] = data[0]; // <- race
}

// check lock=0 total=0 loose=0 --groups 2 --group-size 64 --timeout 10
kernel void locked(device atomic_uint *lock, device uint *total, device uint *loose,
                   uint lane [[thread_index_in_simdgroup]])
{
    if (lane != 0)
        return;
    while (atomic_exchange_explicit(lock, 1, memory_order_relaxed)) {
    }
    atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);
    *total += 1;
    atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);
    atomic_store_explicit(lock, 0, memory_order_relaxed);
    *loose += 1; // <- race
}

// check out=zeros:512 --groups 1 --group-size 64
kernel void counters(device uint *out, uint i [[thread_position_in_grid]])
{
    threadgroup atomic_uint slots, peak, best, swapped, stored;
    device uint *row = out + 8 * i;
    if (i == 0) {
        atomic_store_explicit(&slots, 0, memory_order_relaxed);
        atomic_store_explicit(&peak, 0, memory_order_relaxed);
        atomic_store_explicit(&best, 0, memory_order_relaxed);
        atomic_store_explicit(&swapped, 0, memory_order_relaxed);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (i == 0)
        atomic_store_explicit(&stored, 3, memory_order_relaxed);
    row[0] = atomic_fetch_add_explicit(&slots, 1, memory_order_relaxed);
    atomic_fetch_max_explicit(&peak, i, memory_order_relaxed);
    if (i > atomic_load_explicit(&best, memory_order_relaxed))
        atomic_fetch_max_explicit(&best, i, memory_order_relaxed);
    uint seen = atomic_load_explicit(&swapped, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(&swapped, &seen, seen + i, memory_order_relaxed,
                                                  memory_order_relaxed)) {
    }
    if (i == 63) {
        row[1] = atomic_load_explicit(&slots, memory_order_relaxed); // <- race
        row[2] = atomic_load_explicit(&peak, memory_order_relaxed); // <- race
        row[3] = atomic_load_explicit(&stored, memory_order_relaxed); // <- race
    }
}

// check a=zeros:64x2 b=zeros:64x2 c=zeros:64x1:r8unorm out=zeros:64 --threads 64 --group-size 64
kernel void pictures(texture2d<float, access::read_write> a, texture2d<float, access::read_write> b,
                     texture2d<float, access::write> c, device float4 *out, uint i [[thread_position_in_grid]])
{
    a.write(i, uint2(i, 0));
    threadgroup_barrier(mem_flags::mem_texture);
    out[i] = a.read(uint2(63 - i, 0));
    b.write(i, uint2(i, 0));
    threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
    out[i] += b.read(uint2(63 - i, 0)); // <- race
    a.write(i / 64.0f, uint2(i % 32, 1)); // <- race
    b.write(1, uint2(0, 1)); // <- race?
    c.write(i / 64.0f, uint2(i, 0));
}

struct Cell {
    half2 speed;
    uchar kind, age;
    ushort mass;
    float3 where;
};

// Threads share out the members of a struct and the components of a vector.
// check cells=zeros:64 vectors=zeros:64 wide=zeros:64 --groups 4 --group-size 64
kernel void parts(device Cell *cells, device float4 *vectors, device ulong4 *wide,
                  uint t [[thread_index_in_threadgroup]], uint group [[threadgroup_position_in_grid]])
{
    if (group == 0) {
        cells[t].kind += 1;
        vectors[t].xy += 1;
        wide[t] = t;
    } else if (group == 1) {
        cells[t].age += 1;
        vectors[t].z += 1;
    } else if (group == 2) {
        cells[t].where += float3(cells[t].speed.x);
        vectors[t][3] += 1;
    } else {
        cells[t].mass = ((device uchar *)&wide[t])[31]; // <- race
    }
}

// check in=random:64 out=zeros:1 --groups 1 --group-size 64
kernel void in_step(const device float *in, device float *out, uint i [[thread_position_in_grid]])
{
    threadgroup float sums[64];
    volatile threadgroup float *shared = sums;
    sums[i] = in[i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (uint step = 32; step && i < 32; step /= 2)
        shared[i] += shared[i + step]; // <- race?
    if (i == 0)
        *out = sums[0];
}

struct Output {
    device float *data;
};

// check in=zeros:128 to.data=@in --groups 2 --group-size 64
kernel void aliased(const device float *in, constant Output &to, uint i [[thread_position_in_grid]])
{
    to.data[i] = in[i ^ 64] + i; // <- race
}

// check out=zeros:256 --groups 2 --group-size 64
kernel void shared_tile(device float *out, uint group [[threadgroup_position_in_grid]],
                        uint simdgroup [[simdgroup_index_in_threadgroup]])
{
    threadgroup float own[2][64], shared[64];
    simdgroup_float8x8 m(simdgroup + 1.0f);
    simdgroup_store(m, own[simdgroup]);
    simdgroup_barrier(mem_flags::mem_threadgroup);
    simdgroup_load(m, own[simdgroup], 8, 0, true);
    simdgroup_store(m, shared); // <- race
    simdgroup_store(m, out + 128 * group + 64 * simdgroup);
}

// The first SIMD-group reads before the second has written. That is the race, and no second fault.
// check out=zeros:64 --groups 1 --group-size 64
kernel void reads_too_early(device uint *out, uint i [[thread_position_in_grid]])
{
    threadgroup uint slots[64];
    slots[i] = i; // <- race
    simdgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = slots[i ^ 32];
}
