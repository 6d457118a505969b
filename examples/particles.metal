// Fireworks. When a spark's life ends it dies, or splits into several of the next generation.
#include <metal_stdlib>
using namespace metal;

struct particle {
    float2 position, velocity;
    uint life; // Steps left. At 0 it is newly born.
    uint generation;
};

constant uint last_generation = 3;

static uint scramble(uint bits)
{
    bits = (bits ^ bits >> 16) * 0x7FEB352D;
    return (bits ^ bits >> 15) * 0x846CA68B;
}

// Says in `copies` how many of each particle the next step will have.
kernel void advance(device particle *particles, device uint *copies, constant uint &count, constant uint &step,
                    uint i [[thread_position_in_grid]])
{
    if (i >= count)
        return;
    particle p = particles[i];
    const uint luck = scramble(i * 1024 + step + 1);
    if (p.life == 0) { // Siblings are alike until each draws its own luck.
        const float angle = float(luck >> 20) * (M_PI_F / 2048), speed = float(luck >> 12 & 255) / 24000;
        p.velocity = p.velocity / 2 + speed / float(++p.generation) * float2(cos(angle), sin(angle));
        p.life = 12 + (luck >> 8) % 16;
    }
    p.velocity.y -= 1e-4f;
    p.position += p.velocity;
    p.life--;
    particles[i] = p;
    copies[i] = p.life ? 1 : p.generation < last_generation ? luck >> 29 : 0;
}

struct spark {
    float4 position [[position]];
    float size [[point_size]];
    float3 colour;
};

vertex spark place_spark(uint i [[vertex_id]], const device particle *particles)
{
    const particle p = particles[i];
    const float3 colours[] = {float3(1, 0.8f, 0.4f), float3(1, 0.35f, 0.1f), float3(0.3f, 0.4f, 1)};
    return {float4(3 * p.position + float2(0, 0.25f), 0, 1), 3, colours[p.generation - 1] * min(p.life, 12u) / 60};
}

fragment float4 glow(spark in [[stage_in]], float2 within [[point_coord]])
{
    return float4(in.colour * saturate(1 - 2 * distance(within, 0.5f)), 0);
}
