#include <metal_stdlib>
using namespace metal;

struct Corner {
    float4 position [[attribute(0)]];
    float value [[attribute(1)]];
};

struct Varyings {
    float4 position [[position]];
    float size [[point_size]];
    float value;
    float straight [[center_no_perspective]];
    uint first;
};

vertex Varyings place(Corner in [[stage_in]], uint id [[vertex_id]], uint instance [[instance_id]])
{
    return {in.position, in.value, in.value, in.value, id + 100000 * instance};
}

vertex Varyings pull(uint id [[vertex_id]], const device float4 *positions)
{
    return {positions[id], 1, 0, 0, id};
}

struct Marks {
    uint2 history [[color(0)]]; // How many fragments came, and a hash of which in what order.
    float4 last [[color(1)]];
};

fragment Marks mark(Varyings in [[stage_in]], uint2 history [[color(0)]], bool front [[front_facing]])
{
    return {uint2(history.x + 1, history.y * 31 + 2 * in.first + front), float4(in.value, in.straight, in.position.zw)};
}

struct Textured {
    float4 position [[position]];
    float2 uv [[user(coordinates)]];
    float distance [[clip_distance]] [1];
};

struct Sampled {
    float4 position [[position]];
    float2 at [[user(coordinates)]];
};

vertex Textured cover(uint id [[vertex_id]], constant float &scale)
{
    const float2 unit = float2(id % 2, id / 2);
    return {float4(2 * unit.x - 1, 1 - 2 * unit.y, 0.5, 1), unit * scale, {0.875f - unit.y}};
}

// Counts the threads that store, on both sides of a discard.
fragment float4 minify(Sampled in [[stage_in]], texture2d<float> image, device atomic_uint *counts, device uint *seen)
{
    constexpr sampler mipmapped(address::repeat, mip_filter::nearest);
    atomic_fetch_add_explicit(&counts[0], 1, memory_order_relaxed);
    if (uint(in.position.x) % 4 == 1)
        discard_fragment();
    atomic_fetch_add_explicit(&counts[1], 1, memory_order_relaxed);
    seen[uint(in.position.y) * 32 + uint(in.position.x)] = 1;
    return float4(image.sample(mipmapped, in.at).r, dfdx(in.at.x), dfdy(half(in.position.y)), fwidth(in.at).y);
}

fragment float4 in_quads(Sampled in [[stage_in]], uint lane [[thread_index_in_quadgroup]])
{
    const float helpers = quad_sum(float(simd_is_helper_thread()));
    return float4(lane, quad_shuffle_xor(in.position.x + 100 * in.position.y, 3), helpers, dfdy(in.position.y));
}

struct Deep {
    float4 color [[color(0)]];
    float depth [[depth(any)]];
};

// The later an instance, the nearer it is on the left, and the farther on the right.
fragment Deep reorder(Varyings in [[stage_in]])
{
    const float instance = in.first / 100000;
    return {float4(instance + 1), 0.5f + (in.position.x < 4 ? -instance : instance) / 8};
}

fragment float4 stray(Varyings in [[stage_in]], const device float *row)
{
    return row[uint(in.position.x)]; // <- out-of-bounds
}

fragment float4 stranger(Sampled in [[stage_in]])
{
    return in.at.x;
}
