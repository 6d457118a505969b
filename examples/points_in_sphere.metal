// Ways to give a value to the points inside a sphere. The values start as zeros.
#include <metal_stdlib>
#include <tombac/append.h>
using namespace metal;

struct cloud {
    const device packed_float3 *points [[buffer(0)]];
    device uint *values [[buffer(1)]];
    constant float4 &sphere [[buffer(2)]];

    bool is_inside(uint i) const
    {
        return distance_squared(float3(points[i]), sphere.xyz) <= sphere.w * sphere.w;
    }

    // Stands for some real work.
    uint value_of(uint i) const
    {
        uint value = as_type<uint>(points[i].x);
        for (int round = 0; round < 100; round++)
            value = (value ^ value >> 15) * 0x2C1B3C6D;
        return value | 1;
    }

    void visit(uint i) const
    {
        if (is_inside(i))
            values[i] = value_of(i);
    }
};

kernel void everything(cloud c, uint i [[thread_position_in_grid]])
{
    c.values[i] = c.value_of(i) * c.is_inside(i);
}

kernel void early_exit(cloud c, uint i [[thread_position_in_grid]])
{
    c.visit(i);
}

kernel void append_inside(cloud c, device uint *chosen [[buffer(3)]], device atomic_uint *counter [[buffer(4)]],
                          uint i [[thread_position_in_grid]], uint count [[threads_per_grid]])
{
    if (c.is_inside(i))
        tombac::append(chosen, count, counter, i);
}

kernel void flag_inside(cloud c, device bool *flags [[buffer(5)]], uint i [[thread_position_in_grid]])
{
    flags[i] = c.is_inside(i);
}

kernel void in_list(cloud c, const device uint *chosen [[buffer(3)]], constant uint &count [[buffer(6)]],
                    uint i [[thread_position_in_grid]])
{
    if (i < count)
        c.values[chosen[i]] = c.value_of(chosen[i]);
}

kernel void in_cells(cloud c, const device uint2 *runs [[buffer(7)]], const device uint *order [[buffer(8)]],
                     uint group [[threadgroup_position_in_grid]], uint own [[thread_position_in_threadgroup]])
{
    const uint entry = runs[group].x + own;
    if (entry < runs[group].y)
        c.visit(order[entry]);
}
