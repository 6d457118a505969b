// The cases of `sparse` on CUB. Each function takes its case's buffers, and returns NULL or what went wrong.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

typedef unsigned uint;

// Allocated when first wanted, which is before any timed run.
template <int slot> static void *kept(size_t size)
{
    static void *memory;
    static size_t room;
    if (room < size) {
        cudaFree(memory);
        cudaMalloc(&memory, room = size);
    }
    return memory;
}

// As usual with CUB, `step` only says how much scratch it needs when it is given none.
template <class Step> static const char *repeat(const void *buffer, size_t repeats, Step step)
{
    cudaPointerAttributes memory;
    cudaError_t error = cudaPointerGetAttributes(&memory, buffer);
    error = error ? error : cudaSetDevice(memory.device);
    size_t size = 0;
    error = error ? error : step(nullptr, size);
    void *scratch = kept<0>(size);
    for (size_t i = 0; i < repeats && !error; i++)
        error = step(scratch, size);
    error = error ? error : cudaDeviceSynchronize();
    return error ? cudaGetErrorString(error) : nullptr;
}

template <class T> static const char *scan(T *const *buffers, int count, size_t repeats)
{
    return repeat(buffers[0], repeats, [=](void *scratch, size_t &size) {
        return cub::DeviceScan::ExclusiveSum(scratch, size, buffers[0], buffers[1], count);
    });
}

extern "C" const char *scan_integers(uint *const *buffers, int count, size_t repeats)
{
    return scan(buffers, count, repeats);
}

extern "C" const char *scan_floats(float *const *buffers, int count, size_t repeats)
{
    return scan(buffers, count, repeats);
}

static cudaError_t select_flagged(void *scratch, size_t &size, uint *flags, uint *indices, uint *chosen, int count)
{
    return cub::DeviceSelect::Flagged(scratch, size, thrust::counting_iterator<uint>(0), flags, indices, chosen, count);
}

extern "C" const char *select_indices(uint *const *buffers, int count, size_t repeats)
{
    return repeat(buffers[0], repeats, [=](void *scratch, size_t &size) {
        return select_flagged(scratch, size, buffers[0], buffers[1], buffers[2], count);
    });
}

enum { SIDE = 16384, TILE = 128, THREADS = 256, PARTS = TILE * TILE / THREADS };

__device__ unsigned char invert(unsigned char channel)
{
    return __float2uint_rn(__saturatef(1 - channel / 255.0f) * 255.0f);
}

// A resident grid, with a texel for each thread at a time.
__global__ void invert_tiles(const uchar4 *__restrict__ source, uchar4 *__restrict__ result,
                             const uint *__restrict__ tiles, const uint *__restrict__ count)
{
    for (uint part = blockIdx.x; part < *count * PARTS; part += gridDim.x) {
        const uint tile = tiles[part / PARTS], own = part % PARTS * THREADS + threadIdx.x;
        const uint at = (tile / (SIDE / TILE) * TILE + own / TILE) * SIDE + tile % (SIDE / TILE) * TILE + own % TILE;
        const uchar4 texel = source[at];
        result[at] = {invert(texel.x), invert(texel.y), invert(texel.z), invert(texel.w)};
    }
}

extern "C" const char *invert_busy_tiles(uint *const *buffers, int count, size_t repeats)
{
    int device = 0, processors = 0, threads = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
    cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, device);
    return repeat(buffers[0], repeats, [=](void *scratch, size_t &size) {
        uint *tiles = (uint *)kept<1>((count + 1) * sizeof(uint));
        const cudaError_t error = select_flagged(scratch, size, buffers[0], tiles, tiles + count, count);
        if (scratch)
            invert_tiles<<<processors * threads / THREADS, THREADS>>>((uchar4 *)buffers[1], (uchar4 *)buffers[2], tiles,
                                                                      tiles + count);
        return error;
    });
}

enum { CELLS_ACROSS = 128, CELL_BITS = 21, CELLS = 1 << CELL_BITS };

__global__ void find_cells(const float *__restrict__ positions, uint *__restrict__ cells, uint *__restrict__ numbers,
                           uint count)
{
    const uint i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= count)
        return;
    uint cell = 0;
    for (int axis = 2; axis >= 0; axis--)
        cell = cell * CELLS_ACROSS + uint(positions[3 * i + axis] * CELLS_ACROSS);
    cells[i] = cell;
    numbers[i] = i;
}

__global__ void find_starts(const uint *__restrict__ sorted, uint *__restrict__ starts, uint count)
{
    const uint i = blockIdx.x * THREADS + threadIdx.x;
    if (i > count)
        return;
    for (uint cell = i ? sorted[i - 1] + 1 : 0, last = i < count ? sorted[i] : CELLS + 1; cell <= last; cell++)
        starts[cell] = i;
}

extern "C" const char *bin_points(uint *const *buffers, int count, size_t repeats)
{
    return repeat(buffers[0], repeats, [=](void *scratch, size_t &size) {
        uint *cells = (uint *)kept<1>(3 * sizeof(uint) * count), *numbers = cells + count, *sorted = numbers + count;
        if (scratch)
            find_cells<<<count / THREADS + 1, THREADS>>>((float *)buffers[0], cells, numbers, count);
        const cudaError_t error =
            cub::DeviceRadixSort::SortPairs(scratch, size, cells, sorted, numbers, buffers[1], count, 0, CELL_BITS);
        if (scratch)
            find_starts<<<count / THREADS + 1, THREADS>>>(sorted, buffers[2], count);
        return error;
    });
}
