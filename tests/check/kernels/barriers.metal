#include <metal_stdlib>
using namespace metal;

#define WAIT() threadgroup_barrier(mem_flags::mem_threadgroup)

// check out=zeros:64 --groups 1 --group-size 64
kernel void uneven_loop(device uint *out, uint i [[thread_position_in_grid]])
{
    if (i >= 40)
        return;
    WAIT();
    for (uint k = 0; k < i % 2 + 1; k++)
        WAIT(); // <- barrier-divergence
    out[i] = i;
    WAIT();
}

// check out=zeros:128 first=0 --groups 1 --group-size 128
// check out=zeros:128 first=64 --groups 1 --group-size 128
// check out=zeros:128 first=0 --groups 1 --group-size 80
kernel void last_barrier(device uint *out, constant uint &first, uint i [[thread_position_in_grid]])
{
    if (i - first < 64)
        WAIT(); // <- barrier-divergence
    out[i] = i;
}

// check out=zeros:1 --groups 1 --group-size 128
// check out=zeros:1 --groups 1 --group-size 16
kernel void inside_the_tree(device uint *out, uint i [[thread_position_in_grid]], uint n [[threads_per_grid]])
{
    threadgroup uint sums[128];
    sums[i] = i;
    WAIT();
    for (uint step = n / 2; step; step /= 2)
        if (i < step) {
            sums[i] += sums[i + step];
            WAIT(); // <- barrier-divergence
        }
    if (i == 0)
        *out = sums[0];
}

// check out=zeros:64 n=96 --groups 1 --group-size 64
// check out=zeros:64 n=70 --groups 1 --group-size 64
kernel void remainder(device uint *out, constant uint &n, uint i [[thread_position_in_grid]])
{
    uint sum = 0;
    for (uint k = i; k < n; k += 64) {
        sum += k;
        WAIT(); // <- barrier-divergence
    }
    out[i] = sum;
}

void wait_if(bool wanted)
{
    if (!wanted)
        return;
    WAIT(); // <- barrier-divergence
}

// check out=zeros:64 --groups 1 --group-size 64
kernel void left_a_function(device uint *out, uint i [[thread_position_in_grid]])
{
    wait_if(i >= 32);
    out[i] = i;
}

// check out=zeros:64 bit=32 --groups 1 --group-size 64
// check out=zeros:64 bit=1 --groups 1 --group-size 64
kernel void one_each(device uint *out, constant uint &bit, uint i [[thread_position_in_grid]])
{
    if (!(i & bit)) {
        out[i] = 1;
        WAIT(); // <- barrier-divergence
    } else {
        WAIT();
        out[i] = 2;
    }
}

// check out=zeros:64 --groups 1 --group-size 64
kernel void among_lanes(device uint *out, uint i [[thread_position_in_grid]])
{
    if (i < 32)
        simdgroup_barrier(mem_flags::mem_none);
    if (i < 40)
        simdgroup_barrier(mem_flags::mem_none); // <- barrier-divergence
    out[i] = i;
}

// Every thread that misses a barrier here is on its way out.
// check out=zeros:256 n=3 --groups 1 --group-size 256
kernel void all_return(device uint *out, constant uint &n, uint i [[thread_position_in_grid]])
{
    if (i >= 200) {
        if (i % 2)
            out[i] = 0;
        return;
    }
    for (uint k = 0; k < n; k++) {
        if (k % 2)
            WAIT();
        if (i >= 180 - 40 * k) {
            out[i] = k;
            return;
        }
        WAIT();
        simdgroup_barrier(mem_flags::mem_none);
    }
    if (i < 50) {
        WAIT();
        out[i] = 1;
    } else {
        out[i] = 2;
    }
}

// check out=zeros:200 n=3 --threads 200 --group-size 96
kernel void all_agree(device uint *out, constant uint &n, uint i [[thread_position_in_grid]],
                      uint group [[threadgroup_position_in_grid]])
{
    for (uint k = 0; k < n + group; k++) {
        for (uint own = 0; own < i % 5; own++)
            out[i] += own;
        if (k == 1)
            continue;
        if (group % 2)
            WAIT();
        if (k == 3)
            break;
    }
    out[i] += 1;
}
