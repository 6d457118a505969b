#include <metal_stdlib>
using namespace metal;

// One step of heat spreading over a plate whose edges let none out.
kernel void diffuse(texture2d<float, access::read> now, texture2d<float, access::write> next, constant float &rate,
                    uint2 at [[thread_position_in_grid]])
{
    uint2 last(now.get_width() - 1, now.get_height() - 1);
    uint2 before = max(at, 1u) - 1, after = min(at + 1, last);
    float centre = now.read(at).x;
    float around = now.read(uint2(before.x, at.y)).x + now.read(uint2(after.x, at.y)).x +
                   now.read(uint2(at.x, before.y)).x + now.read(uint2(at.x, after.y)).x;
    next.write(centre + rate * (around - 4 * centre), at);
}
