#include <metal_stdlib>
using namespace metal;

// Each thread takes a word. The last takes the bytes that are left over.
kernel void find_difference(const device uint *first, const device uint *second, constant ulong &length,
                            device atomic_uint *differs, uint word [[thread_position_in_grid]])
{
    bool same = word == length / 4 || first[word] == second[word];
    for (ulong at = length & ~3ul; word == length / 4 && at < length; at++)
        same &= ((const device uchar *)first)[at] == ((const device uchar *)second)[at];
    if (simd_any(!same) && simd_is_first())
        atomic_store_explicit(differs, 1, memory_order_relaxed);
}
