// Most of these only give the bindings a type. Sharing them keeps the tests' compile time down.
#include <metal_stdlib>
using namespace metal;

struct Inner {
    short n;
    half2 pair;
};

struct Params {
    float gain;
    float3 shift;
    Inner inner;
    int dims[3];
    float3x3 turn;
    bool on;
    char tag[2];
};

struct Packed {
    uint mode : 3;
    long shift : 40;
    bfloat2 weights[2];
};

struct Table {
    const device float *values;
    texture2d<float> image;
    sampler how;
    uint count;
    device float *out;
};

kernel void buffers(device float *f, device float3 *f3, device packed_float3 *p3, device half *h, device bfloat *bf,
                    device uchar *u8, device char *c, device void *v, device int *i, device ulong *u64, device bool *b,
                    device float2x3 *m, device Params *s, constant Params &p, device atomic_uint &count,
                    device Packed *packed)
{
}

kernel void textures(texture2d<float> t, texture2d<uint> u, texture2d<int> s, texture3d<float> volume,
                     texture2d_array<float> layers, texturecube<float> cube, texture1d<float> line,
                     texture1d_array<float> lines, depth2d<float> depth)
{
}

kernel void read_params(constant Params &p, device float *out)
{
    const float all[] = {p.gain,           p.shift.x,        p.shift.z,   float(p.inner.n), p.inner.pair.y, float(p.dims[0]),
                         float(p.dims[1]), p.turn[2][1], float(p.on), float(p.tag[1])};
    for (int k = 0; k < 10; ++k)
        out[k] = all[k];
}

kernel void follow(constant Table &table, array<texture2d<float>, 2> extra)
{
    for (uint k = 0; k < table.count; ++k)
        table.out[k] = table.values[k] + table.image.sample(table.how, float2(1.25, 0.5)).x + extra[1].read(uint2(0)).x;
}

kernel void add_one(const device float *in, device float *out, uint i [[thread_position_in_grid]])
{
    out[i] = in[i] + 1;
}

kernel void accumulate(const device float *in, device float *out, uint i [[thread_position_in_grid]])
{
    out[i] += in[i];
}

kernel void positions(device uint *out, uint2 at [[thread_position_in_grid]], uint2 size [[threads_per_grid]])
{
    out[at.y * size.x + at.x] = 100 * at.y + at.x;
}

kernel void fill_bytes(device char *out, uint i [[thread_position_in_grid]])
{
    out[i] = 1;
}

kernel void shade(texture2d<float> from, device float4 *out, uint i [[thread_position_in_grid]])
{
    out[i] = from.read(uint2(i, 0));
}

constant bool use_bias [[function_constant(0)]];
constant float2 scale [[function_constant(4)]];

kernel void switched(device float2 *out, constant float &bias [[function_constant(use_bias)]])
{
    *out = use_bias ? scale + bias : scale;
}
