// Each texel of a level is the mean of the box that it covers in the level before. Along an odd side that box takes in
// parts of three texels, so that the last row and column count as much as the others.
#include <metal_stdlib>
using namespace metal;

// How much of source texel 2 * position + tap lies in the box, as a share of the box.
static float weight(uint position, uint tap, uint source_side)
{
    uint side = source_side / 2;
    if (source_side == 1)
        return tap == 0 ? 1.0f : 0.0f;
    if (source_side % 2 == 0)
        return tap < 2 ? 0.5f : 0.0f;
    return float(tap == 0 ? side - position : tap == 1 ? side : position + 1) / float(source_side);
}

static uint taps(uint source_side)
{
    return source_side == 1 ? 1 : 2 + source_side % 2;
}

kernel void halve_layers(texture2d_array<float, access::read> source, texture2d_array<float, access::write> level,
                         uint3 at [[thread_position_in_grid]])
{
    uint width = source.get_width(), height = source.get_height();
    float4 sum = 0;
    for (uint y = 0; y < taps(height); y++)
        for (uint x = 0; x < taps(width); x++)
            sum += weight(at.x, x, width) * weight(at.y, y, height) * source.read(2 * at.xy + uint2(x, y), at.z);
    level.write(sum, at.xy, at.z);
}

kernel void halve_volume(texture3d<float, access::read> source, texture3d<float, access::write> level,
                         uint3 at [[thread_position_in_grid]])
{
    uint width = source.get_width(), height = source.get_height(), depth = source.get_depth();
    float4 sum = 0;
    for (uint z = 0; z < taps(depth); z++)
        for (uint y = 0; y < taps(height); y++)
            for (uint x = 0; x < taps(width); x++)
                sum += weight(at.x, x, width) * weight(at.y, y, height) * weight(at.z, z, depth) *
                       source.read(2 * at + uint3(x, y, z));
    level.write(sum, at);
}
