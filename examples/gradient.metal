#include <metal_stdlib>
using namespace metal;

static float4 colour(uint2 at, uint2 size)
{
    return float4(float2(at) / float2(size - 1), 0.25, 1);
}

// For dispatchThreads, where the grid is exactly the picture.
kernel void exact(texture2d<float, access::write> image, uint2 at [[thread_position_in_grid]],
                  uint2 size [[threads_per_grid]])
{
    image.write(colour(at, size), at);
}

// For dispatchThreadgroups, where whole threadgroups overshoot the picture's edges.
kernel void guarded(texture2d<float, access::write> image, uint2 at [[thread_position_in_grid]])
{
    uint2 size(image.get_width(), image.get_height());
    if (all(at < size))
        image.write(colour(at, size), at);
}
