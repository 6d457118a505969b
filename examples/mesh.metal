// A trefoil knot on a floor: lit, textured and depth-tested, with a shadow map.
#include <metal_stdlib>
using namespace metal;

struct corner {
    float3 position [[attribute(0)]];
    float3 normal [[attribute(1)]];
    float2 uv [[attribute(2)]];
};

struct surface {
    float4 position [[position]];
    float3 world, normal;
    float2 uv;
};

constant float3 eye = float3(0, 5, 11), sun = float3(-6, 12, 7);

// To clip space, for a camera at `from` that looks at the origin.
static float4 seen_from(float3 from, float3 point, float2 zoom)
{
    const float3 ahead = normalize(-from), right = normalize(cross(ahead, float3(0, 1, 0)));
    const float3 view = (point - from) * float3x3(right, cross(right, ahead), ahead);
    const float near = 1, far = 200;
    return float4(view.xy * zoom, (view.z - near) * far / (far - near), view.z);
}

vertex float4 from_sun(corner in [[stage_in]])
{
    return seen_from(sun, in.position, 3);
}

vertex surface from_eye(corner in [[stage_in]], constant float &aspect [[buffer(1)]])
{
    return {seen_from(eye, in.position, float2(2.8f / aspect, 2.8f)), in.position, in.normal, in.uv};
}

static float sunlight(depth2d<float> shadows, float3 world)
{
    constexpr sampler soft(filter::linear, compare_func::less_equal);
    const float4 clip = seen_from(sun, world, 3);
    const float3 at = clip.xyz / clip.w;
    return any(abs(at.xy) > 1) ? 1 : shadows.sample_compare(soft, at.xy * float2(0.5f, -0.5f) + 0.5f, at.z);
}

fragment float4 light(surface in [[stage_in]], texture2d<float> pattern, depth2d<float> shadows, constant float3 &tint)
{
    constexpr sampler trilinear(address::repeat, filter::linear, mip_filter::linear, max_anisotropy(4));
    const float3 normal = normalize(in.normal), to_sun = normalize(sun), to_eye = normalize(eye - in.world);
    const float3 paint = mix(tint, 0.85f, pattern.sample(trilinear, in.uv).r);
    const float direct = saturate(dot(normal, to_sun)) * sunlight(shadows, in.world);
    const float gleam = pow(saturate(dot(normal, normalize(to_sun + to_eye))), 60);
    return float4(paint * (0.16f + 0.08f * normal.y + 0.8f * direct) + 0.5f * gleam * direct, 1);
}
