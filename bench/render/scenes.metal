// The scenes of the group `render`. llvmpipe.c has the same in GLSL.
#include <metal_stdlib>
using namespace metal;

struct textured {
    float4 position [[position]];
    float2 uv;
};

vertex textured full_screen(uint id [[vertex_id]])
{
    const float2 uv = float2(id % 2, id / 2);
    return {float4(2 * uv.x - 1, 1 - 2 * uv.y, 0, 1), uv};
}

static float4 sharpened(texture2d<float> source, float2 uv)
{
    constexpr sampler nearest;
    const float2 step = float2(1.0f / 3840, 1.0f / 2160);
    return 3 * source.sample(nearest, uv) -
           0.5f * (source.sample(nearest, uv - float2(step.x, 0)) + source.sample(nearest, uv + float2(step.x, 0)) +
                   source.sample(nearest, uv - float2(0, step.y)) + source.sample(nearest, uv + float2(0, step.y)));
}

fragment float4 sharpen(textured in [[stage_in]], texture2d<float> source)
{
    return sharpened(source, in.uv);
}

kernel void sharpen_kernel(texture2d<float> source, texture2d<float, access::write> target,
                           uint2 at [[thread_position_in_grid]])
{
    target.write(sharpened(source, (float2(at) + 0.5f) * float2(1.0f / 3840, 1.0f / 2160)), at);
}

struct corner {
    float3 position [[attribute(0)]];
    float4 color [[attribute(1)]];
};

struct colored {
    float4 position [[position]];
    float size [[point_size]];
    float4 color;
};

vertex colored place(corner in [[stage_in]])
{
    return {float4(in.position, 1), 3, in.color};
}

fragment float4 paint(colored in [[stage_in]])
{
    return in.color;
}

// Six vertices for each of 128 by 128 regions. An idle one is put behind the far plane.
vertex float4 region(uint id [[vertex_id]], constant uint &busy_percent)
{
    const uint number = id / 6, corner = id % 6;
    const float2 unit = float2(number % 128 + (0x32 >> corner & 1), number / 128 + (0x2C >> corner & 1)) / 128;
    const bool is_busy = (number * 2654435761u >> 16) % 100 < busy_percent;
    return float4(2 * unit.x - 1, 1 - 2 * unit.y, is_busy ? 0.5f : 2.0f, 1);
}

fragment float4 ripple(float4 position [[position]])
{
    return float4(fract(position.xy / 128), 0.25f, 1);
}
