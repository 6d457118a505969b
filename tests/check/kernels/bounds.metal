#include <metal_stdlib>
using namespace metal;

constant float weights[4] = {1, 2, 3, 4};

struct Links {
    device float *far;
};

float fetch(const device float *from, int at)
{
    return from[at]; // <- out-of-bounds
}

// check in=zeros:64 out=zeros:1024 links.far=zeros:8 scratch=64 image=zeros:8x8 --groups 1 --group-size 64
kernel void bounds(const device float *in, device float *out, constant Links &links, threadgroup float *scratch,
                   texture2d<float, access::read> image, uint i [[thread_position_in_grid]])
{
    threadgroup float first[64], second[64];
    float own[4] = {}, after[4] = {};
    device float *row = out + 16 * i;
    first[i + 1] = 0; // <- out-of-bounds
    second[i] = 0;
    scratch[i] = 0; // <- out-of-bounds
    own[i % 5] = 1; // <- out-of-bounds
    row[0] = own[i % 4] + after[i % 4];
    row[1] = after[4]; // <- out-of-bounds
    row[2] = weights[i % 5]; // <- out-of-bounds
    row[3] = weights[i % 4];
    row[4] = fetch(in, int(i) - 1);
    row[5] = links.far[i]; // <- out-of-bounds
    row[6] = links.far[i % 8];
    row[7] = image.read(uint2(i, 0)).x; // <- out-of-bounds
    row[8] = (i & 1 ? in : out)[i & 1 ? i : 16 * i + 15];
    row[9] = in[out - in]; // <- out-of-bounds
    const float4 unused = ((const device float4 *)in)[i]; // <- out-of-bounds
    row[10] = ((const device float2 *)(in + 1))[0].x; // <- misaligned
    row[11] = float2(((const device packed_float2 *)(in + 1))[0]).x;
    atomic_fetch_add_explicit((device atomic_uint *)out + 1024, 1, memory_order_relaxed); // <- out-of-bounds
    const int hashed = int(i) * 0x7654321;
    row[12] = hashed;
    row[13] = in[(int(i) * 0x1234567 * 4) & 63]; // <- overflow
    row[14] = in[(i * 0x7654321) & 63];
}

struct Filter {
    float taps[3], bias;
    float4 colours[2];
    uint count;
    float rest[1]; // The old way to say "any number".
};

struct View {
    const device float *data;
    uint pitch;

    float at(uint x, uint y) const
    {
        return data[y * pitch + x]; // <- out-of-bounds
    }
};

// check f.bias=1 long_one=zeros:4 in=zeros:32 out=zeros:512 --threads 8
kernel void members(constant Filter &f, const device Filter *long_one, const device float *in, device float *out,
                    uint i [[thread_position_in_grid]])
{
    device float *row = out + 16 * i;
    Filter own = f;
    array<float, 4> four = {};
    float4 lanes = 1;
    float unread[2] = {};
    row[0] = f.taps[i % 4]; // <- out-of-bounds
    row[1] = f.taps[i % 3] + long_one->rest[i] + (&f.taps[3 + i / 8])[-1];
    row[2] = length(f.colours[i % 3]); // <- out-of-bounds
    own.taps[i % 4] = 5; // <- out-of-bounds
    row[3] = in[uint(own.bias) * 31];
    row[4] = four[i]; // <- out-of-bounds
    row[5] = lanes[i]; // <- out-of-bounds
    row[6] = View{in, 8}.at(0, i);
    for (int k = 0; k <= 3; k++)
        row[7] += f.taps[k]; // <- out-of-bounds
    const float dropped = unread[i]; // <- out-of-bounds
}

// Unrolling leaves only constant indices.
// check out=zeros:4 --threads 1
kernel void unrolled(device float *out)
{
    const float own[3] = {1, 2, 3};
    float filled[3];
    float3x3 m(1);
    threadgroup float shared[2][2];
    for (int k = 0; k <= 3; k++) {
        out[0] += weights[k + 1]; // <- out-of-bounds
        out[1] += own[k]; // <- out-of-bounds
        filled[k] = k; // <- out-of-bounds
        shared[k / 2][k % 2 - 1] = k; // <- out-of-bounds
    }
    out[2] = filled[2] + shared[1][0];
    out[3] = m[uint(out[2]) - 2].x; // <- out-of-bounds
}

// One buffer's overrun may land in another.
// check links.far=zeros:8 out=zeros:1024 --threads 1024
kernel void far_away(constant Links &links, device float *out, uint i [[thread_position_in_grid]])
{
    const long gap = out - links.far;
    out[i] = links.far[gap + i]; // <- out-of-bounds
}

// check a=zeros:60 c=zeros:128 --threads 32
kernel void tiles(const device float *a, device float *c)
{
    threadgroup half tile[64];
    simdgroup_float8x8 m;
    simdgroup_load(m, a, 7, 0, true);
    simdgroup_load(m, a); // <- out-of-bounds
    simdgroup_store(m, c, 16, ulong2(8, 0));
    simdgroup_store(make_filled_simdgroup_matrix<half, 8>(1.0h), tile, 8, ulong2(0, 1)); // <- out-of-bounds
}

struct Scene {
    texture2d<float, access::write> target;
    device uint *lists[2];
};

// check s.target=zeros:4x4 s.lists[0]=zeros:8 s.lists[1]=zeros:4 layers=zeros:8x1x2 volume=zeros:8x1x2 line=zeros:8x1 out=zeros:64 --threads 8
kernel void texels(constant Scene &s, texture2d_array<float> layers, texture3d<float> volume, texture2d<float> line,
                   device float4 *out, uint i [[thread_position_in_grid]])
{
    constexpr sampler pixels(coord::pixel, address::clamp_to_zero, filter::linear);
    device float4 *row = out + 8 * i;
    s.target.write(1, uint2(i, 0)); // <- out-of-bounds
    s.lists[0][i] = 1;
    s.lists[1][i] = 1; // <- out-of-bounds
    row[0] = layers.read(uint2(i, 0), i % 3); // <- out-of-bounds
    row[1] = volume.read(uint3(i, 0, i % 3)); // <- out-of-bounds
    row[2] = line.read(uint2(0), 1); // <- out-of-bounds
    row[3] = line.sample(pixels, float2(3 * i, -2)) + line.gather(pixels, float2(3 * i, 0));
    const float4 left = line.read(uint2(i - 1, 0)); // <- out-of-bounds
    row[4] = i ? left : 0;
}

struct Block {
    half scale;
    uchar bytes[16];
};

// check bytes=zeros:256 blocks=zeros:4 out=zeros:64 --threads 1
kernel void alignments(device uchar *bytes, const device Block *blocks, device float *out)
{
    alignas(16) threadgroup float tile[16];
    out[0] = *(const device ushort *)blocks[1].bytes;
    out[1] = *(const device uint *)blocks[0].bytes; // The compiler sees where this lies.
    *(device float3 *)(bytes + 12) = float3(1); // <- misaligned
    *(device packed_float3 *)(bytes + 36) = float3(1);
    *(device half4 *)(bytes + 68) += 1; // <- misaligned
    *(threadgroup float4 *)(tile + 1) = 1; // <- misaligned
    out[2] = tile[2];
    atomic_fetch_add_explicit((device atomic_uint *)(bytes + 130), 1, memory_order_relaxed); // <- misaligned
    *(device float4x4 *)(bytes + 136) = float4x4(1); // <- misaligned
    out[3] = ((device float4 *)(bytes + 4))->zw.x; // <- misaligned
}

// check in=zeros:64 out=zeros:64 big=0x10000 --threads 8
kernel void indices(const device float *in, device float *out, constant int &big, uint i [[thread_position_in_grid]])
{
    device float *row = out + 8 * i;
    const int2 both = int2(big, 1) * big; // <- overflow
    const int far = 2 * big * big; // <- overflow
    row[0] = in[both.x];
    row[1] = *(in + far);
    row[2] = in[uint(big) * uint(big)] + in[long(big) * big % 64] + in[(big * (big - 1) == 7) + 1];
    row[3] = in[(-0x7FFFFFFF - big) & 7]; // <- overflow
    row[4] = in[mad24(big, big, 1) & 1] + in[(uint(big) << 16) + (big << 2 >> 18)];
}

// check in=zeros:6 image=zeros:6x1 first=1 out=zeros:8
kernel void only_discarded(const device float *in, texture2d<float> image, constant uint &first, device float *out,
                           uint i [[thread_position_in_grid]])
{
    const float value = in[first + i];            // <- out-of-bounds
    const float4 texel = image.read(uint2(i, 0)); // <- out-of-bounds
    out[i] = 1;
}

constant bool scaled [[function_constant(0)]];

float scale(float value, float factor)
{
    return scaled ? value * factor : value;
}

// check out=zeros:8 --constant scaled=false
kernel void discarded_and_unbound(const device float *in, texture2d<float> image, constant uint &first,
                                  constant float &factor [[function_constant(scaled)]],
                                  texture2d<float> factors [[function_constant(scaled)]], device float *out,
                                  uint i [[thread_position_in_grid]])
{
    const float value = in[first + i];
    const float4 texel = image.read(uint2(i, first));
    out[i] = scale(1, factor) + scale(1, factors.read(uint2(i)).x);
}

// check layers[0]=zeros:4x4 layers[1]=zeros:4x4 out=zeros:3
kernel void past_the_textures(array<texture2d<float>, 2> layers, device float4 *out, uint i [[thread_position_in_grid]])
{
    out[i] = layers[i].read(uint2(0)); // <- out-of-bounds
}

struct material {
    texture2d<float> colours;
    float gain;
};

// check m.gain=1 out=zeros:2
kernel void missing_texture(constant material &m, device float4 *out)
{
    out[0] = m.colours.read(uint2(0));                          // <- binding
    out[1] = m.colours.sample(sampler(filter::linear), m.gain); // <- binding
}

struct counters {
    atomic_uint bins[4], total;
};

// check c=zeros:1 --threads 5
kernel void past_the_bins(device counters &c, uint i [[thread_position_in_grid]])
{
    atomic_fetch_add_explicit(&c.bins[i], 1, memory_order_relaxed); // <- out-of-bounds
}

// check a=zeros:4 b=zeros:4
kernel void by_way_of_an_integer(device float *a, device float *b)
{
    threadgroup float own[4];
    own[0] = 1;
    *(device float *)((ulong)a + ((ulong)b - (ulong)a)) = *(threadgroup float *)((ulong)own & ~3ul);
    *(device float *)((ulong)a + 16) = 2; // <- out-of-bounds
}
