// Six ways to paint ripples where a small mask says so. The image starts clear.
#include <metal_stdlib>
#include <tombac/append.h>
using namespace metal;

constant uint tile = 128, mask_scale = 16;

static float4 ripples(texture2d<float, access::read> mask, uint2 texel)
{
    const float wave = 0.5f + 0.5f * cos(length(float2(texel % tile) - 63.5f) / 3);
    const float3 colour = mix(float3(0.1f, 0.2f, 0.6f), float3(1, 0.8f, 0.3f), wave);
    return float4(colour, 1) * mask.read(texel / mask_scale).r;
}

struct canvas {
    texture2d<float, access::write> image [[texture(0)]];
    texture2d<float, access::read> mask [[texture(1)]];

    void paint(uint2 texel) const
    {
        image.write(ripples(mask, texel), texel);
    }
};

kernel void everything(canvas on, uint2 texel [[thread_position_in_grid]])
{
    on.paint(texel);
}

kernel void early_exit(canvas on, const device uint *flags, uint2 texel [[thread_position_in_grid]])
{
    if (flags[texel.y / tile * (on.image.get_width() / tile) + texel.x / tile])
        on.paint(texel);
}

kernel void in_box(canvas on, constant uint3 &origin, uint2 at [[thread_position_in_grid]])
{
    on.paint(origin.xy + at);
}

kernel void append_tiles(const device uint *flags, device uint2 *tiles, device atomic_uint *counter,
                         uint2 at [[thread_position_in_grid]], uint2 size [[threads_per_grid]])
{
    if (flags[at.y * size.x + at.x])
        tombac::append(tiles, size.x * size.y, counter, at * tile);
}

// One threadgroup, as wide as a tile, takes each.
kernel void in_appended(canvas on, const device uint2 *tiles, uint2 group [[threadgroup_position_in_grid]],
                        uint2 own [[thread_position_in_threadgroup]], uint2 size [[threads_per_threadgroup]])
{
    for (uint y = 0; y < tile; y += size.y)
        on.paint(tiles[group.x] + own + uint2(0, y));
}

kernel void in_selected(canvas on, const device uint2 *tiles, uint3 at [[thread_position_in_grid]])
{
    on.paint(tiles[at.y] + at.xz);
}

// Two triangles for each tile, made from the vertex's number. An idle tile is put behind the far plane.
vertex float4 tile_corner(uint id [[vertex_id]], const device uint *flags, constant uint &across)
{
    const uint2 corners[] = {uint2(0, 0), uint2(1, 0), uint2(0, 1), uint2(0, 1), uint2(1, 0), uint2(1, 1)};
    const uint number = id / 6;
    const float2 unit = float2(uint2(number % across, number / across) + corners[id % 6]) / across;
    return float4(2 * unit.x - 1, 1 - 2 * unit.y, flags[number] ? 0.5f : 2, 1);
}

fragment float4 in_quads(float4 position [[position]], texture2d<float, access::read> mask)
{
    return ripples(mask, uint2(position.xy));
}
