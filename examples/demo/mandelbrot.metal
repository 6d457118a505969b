// tombac run mandelbrot.metal image=zeros:1280x720 --save image=mandelbrot.png
#include <metal_stdlib>
using namespace metal;

constant int limit = 500;

// How many steps the orbit of c takes to escape, with a fraction; 0 if it never does.
static float escape_time(float2 c)
{
    float2 z = 0;
    for (int step = 0; step < limit; ++step) {
        z = float2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        if (length_squared(z) > 256)
            return step + 4 - log2(log2(length_squared(z)));
    }
    return 0;
}

kernel void mandelbrot(texture2d<float, access::write> image [[texture(0)]], uint2 at [[thread_position_in_grid]])
{
    const float2 size(image.get_width(), image.get_height());
    const float time = escape_time(float2(-0.7453, 0.1127) + 0.012 * (float2(at) - size / 2) / size.y);
    const float3 colour = 0.5 + 0.5 * cos(0.55 * sqrt(time) + float3(2.2, 2.9, 3.8));
    image.write(float4(time > 0 ? colour : float3(0), 1), at);
}
