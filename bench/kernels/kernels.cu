// The kernels of kernels.metal, in CUDA C. Textures are plain arrays here, which costs CUDA the least.
#include <cfloat>
#include <cstring>

typedef unsigned int uint;

struct Parameters {
    uint n;
    float scale;
};

constexpr uint TILE = 16, GROUP = 256, ALL_LANES = ~0u;

#define IN(type) const type *__restrict__
#define OUT(type) type *__restrict__
#define POSITION(axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)

__global__ void saxpy(IN(float) x, OUT(float) y, Parameters p)
{
    const uint i = POSITION(x);
    y[i] = p.scale * x[i] + y[i];
}

__global__ void stencil(IN(float) in, OUT(float) out, Parameters p)
{
    const uint x = POSITION(x), y = POSITION(y), i = y * p.n + x;
    if (x == 0 || y == 0 || x == p.n - 1 || y == p.n - 1) {
        out[i] = in[i];
        return;
    }
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - p.n] + in[i + p.n]);
}

__global__ void mandelbrot(OUT(uint) counts, Parameters p)
{
    const float cx = POSITION(x) * (2.5f / p.n) - 2.0f, cy = POSITION(y) * (2.5f / p.n) - 1.25f;
    float2 z = {0, 0};
    uint count = 0;
    while (count < 256 && z.x * z.x + z.y * z.y <= 4.0f) {
        z = {z.x * z.x - z.y * z.y + cx, 2.0f * z.x * z.y + cy};
        count++;
    }
    counts[POSITION(y) * p.n + POSITION(x)] = count;
}

// Left alone, nvcc unrolls by 4.
template <bool UNROLLED> __global__ void nbody(IN(float4) bodies, OUT(float4) accelerations, Parameters p)
{
    const float4 own = bodies[POSITION(x)];
    float4 sum = {0, 0, 0, 0};
#pragma unroll(UNROLLED ? 32 : 4)
    for (uint j = 0; j < p.n; j++) {
        const float4 other = bodies[j];
        const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        const float pull = other.w * inverse * inverse * inverse;
        sum.x += dx * pull, sum.y += dy * pull, sum.z += dz * pull;
    }
    accelerations[POSITION(x)] = sum;
}

__global__ void matmul(IN(float) a, IN(float) b, OUT(float) c, Parameters p)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    float sum = 0;
    for (uint t = 0; t < p.n; t += TILE) {
        a_tile[threadIdx.y][threadIdx.x] = a[POSITION(y) * p.n + t + threadIdx.x];
        b_tile[threadIdx.y][threadIdx.x] = b[(t + threadIdx.y) * p.n + POSITION(x)];
        __syncthreads();
        for (uint k = 0; k < TILE; k++)
            sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
        __syncthreads();
    }
    c[POSITION(y) * p.n + POSITION(x)] = sum;
}

__global__ void reduction(IN(float) in, OUT(float) sums, Parameters)
{
    __shared__ float partial[GROUP];
    partial[threadIdx.x] = in[POSITION(x)];
    __syncthreads();
    for (uint stride = GROUP / 2; stride > 0; stride >>= 1) {
        if (threadIdx.x < stride)
            partial[threadIdx.x] += partial[threadIdx.x + stride];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = partial[0];
}

template <typename T> __device__ T warp_sum(T value)
{
    for (uint distance = 16; distance > 0; distance >>= 1)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

#if __CUDA_ARCH__ >= 800
__device__ uint warp_sum(uint value)
{
    return __reduce_add_sync(ALL_LANES, value);
}
#endif

__device__ float warp_max(float value)
{
    for (uint distance = 16; distance > 0; distance >>= 1)
        value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

__global__ void scan(IN(uint) in, OUT(uint) out, Parameters)
{
    __shared__ uint totals[GROUP / 32];
    const uint lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    uint sum = in[POSITION(x)];
    for (uint distance = 1; distance < 32; distance <<= 1) {
        const uint below = __shfl_up_sync(ALL_LANES, sum, distance);
        if (lane >= distance)
            sum += below;
    }
    if (lane == 31)
        totals[warp] = sum;
    __syncthreads();
    out[POSITION(x)] = sum + warp_sum(lane < warp ? totals[lane] : 0u);
}

__global__ void softmax(IN(float) in, OUT(float) out, Parameters p)
{
    __shared__ float maxima[GROUP / 32], sums[GROUP / 32];
    const uint lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    in += blockIdx.x * p.n;
    out += blockIdx.x * p.n;

    float largest = -FLT_MAX;
    for (uint i = threadIdx.x; i < p.n; i += GROUP)
        largest = fmaxf(largest, in[i]);
    largest = warp_max(largest);
    if (lane == 0)
        maxima[warp] = largest;
    __syncthreads();
    largest = warp_max(lane < GROUP / 32 ? maxima[lane] : -FLT_MAX);

    float sum = 0;
    for (uint i = threadIdx.x; i < p.n; i += GROUP) {
        const float weight = expf(in[i] - largest);
        out[i] = weight;
        sum += weight;
    }
    sum = warp_sum(sum);
    if (lane == 0)
        sums[warp] = sum;
    __syncthreads();
    const float scale = 1.0f / warp_sum(lane < GROUP / 32 ? sums[lane] : 0.0f);

    for (uint i = threadIdx.x; i < p.n; i += GROUP)
        out[i] *= scale;
}

__global__ void histogram(IN(unsigned char) bytes, uint *bins, Parameters p)
{
    __shared__ uint counts[GROUP];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (uint i = POSITION(x); i < p.n; i += gridDim.x * blockDim.x)
        atomicAdd(&counts[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

__global__ void transpose(IN(float) in, OUT(float) out, Parameters p)
{
    __shared__ float tile[TILE][TILE + 1];
    tile[threadIdx.y][threadIdx.x] = in[POSITION(y) * p.n + POSITION(x)];
    __syncthreads();
    out[(blockIdx.x * TILE + threadIdx.y) * p.n + blockIdx.y * TILE + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__device__ unsigned char to_unorm(float value)
{
    return __float2uint_rn(__saturatef(value) * 255.0f);
}

__global__ void filter(IN(uchar4) source, OUT(uchar4) result, Parameters p)
{
    const int x = POSITION(x), y = POSITION(y), last = p.n - 1;
    const float weights[3] = {0.25f, 0.5f, 0.25f};
    float4 sum = {0, 0, 0, 0};
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            const uchar4 texel = source[min(max(y + dy, 0), last) * p.n + min(max(x + dx, 0), last)];
            const float weight = weights[dy + 1] * weights[dx + 1];
            sum.x += weight * (texel.x / 255.0f), sum.y += weight * (texel.y / 255.0f);
            sum.z += weight * (texel.z / 255.0f), sum.w += weight * (texel.w / 255.0f);
        }
    }
    result[y * p.n + x] = {to_unorm(sum.x), to_unorm(sum.y), to_unorm(sum.z), to_unorm(sum.w)};
}

__global__ void gather(IN(float) table, IN(uint) indices, OUT(float) out, Parameters)
{
    out[POSITION(x)] = table[indices[POSITION(x)]];
}

// `shape` is the width and height of the grid in blocks, then those of a block. Returns NULL, or what went wrong.
extern "C" const char *launch(const char *name, bool unrolled, const uint shape[4], void **arguments, size_t repeats)
{
#define ENTRY(kernel) {#kernel, (const void *)kernel}
    static const struct {
        const char *name;
        const void *function;
    } kernels[] = {
        ENTRY(saxpy),   ENTRY(stencil),   ENTRY(mandelbrot), ENTRY(matmul), ENTRY(reduction), ENTRY(scan),
        ENTRY(softmax), ENTRY(histogram), ENTRY(transpose),  ENTRY(filter), ENTRY(gather),
    };
    const void *function = nullptr;
    if (!strcmp(name, "nbody"))
        function = (const void *)(unrolled ? nbody<true> : nbody<false>);
    for (const auto &kernel : kernels)
        if (!strcmp(kernel.name, name))
            function = kernel.function;

    cudaPointerAttributes memory;
    cudaError_t error = cudaPointerGetAttributes(&memory, *(void **)arguments[0]);
    error = error ? error : cudaSetDevice(memory.device);
    for (size_t i = 0; i < repeats && !error; i++)
        error = cudaLaunchKernel(function, {shape[0], shape[1]}, {shape[2], shape[3]}, arguments);
    error = error ? error : cudaDeviceSynchronize();
    return error ? cudaGetErrorString(error) : nullptr;
}
