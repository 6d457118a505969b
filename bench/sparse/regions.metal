#include <metal_stdlib>
using namespace metal;

kernel void invert_all(texture2d<float, access::read> source, texture2d<float, access::write> result,
                       uint2 texel [[thread_position_in_grid]])
{
    result.write(1 - source.read(texel), texel);
}

kernel void invert_tiles(texture2d<float, access::read> source, texture2d<float, access::write> result,
                         const device uint2 *tiles, uint3 at [[thread_position_in_grid]])
{
    const uint2 texel = tiles[at.y] + at.xz;
    result.write(1 - source.read(texel), texel);
}
