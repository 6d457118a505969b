// NPP's two ways to blur, with the Gaussian cut at three sigmas.
#include <cmath>
#include <nppi_filtering_functions.h>
#include <vector>

static NppStreamContext context_of(int device)
{
    NppStreamContext context = {};
    int shared_bytes = 0;
    context.nCudaDeviceId = device;
    cudaDeviceGetAttribute(&context.nMultiProcessorCount, cudaDevAttrMultiProcessorCount, device);
    cudaDeviceGetAttribute(&context.nMaxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor, device);
    cudaDeviceGetAttribute(&context.nMaxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock, device);
    cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlock, device);
    cudaDeviceGetAttribute(&context.nCudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&context.nCudaDevAttrComputeCapabilityMinor, cudaDevAttrComputeCapabilityMinor, device);
    context.nSharedMemPerBlock = shared_bytes;
    return context;
}

static int upload_weights(float *destination, double sigma)
{
    const int reach = int(std::ceil(3 * sigma));
    std::vector<float> weights;
    float all = 0;
    for (int i = -reach; i <= reach; i++)
        all += weights.emplace_back(std::exp(-i * i / (2 * sigma * sigma)));
    for (float &weight : weights)
        weight /= all;
    cudaMemcpy(destination, weights.data(), weights.size() * sizeof(float), cudaMemcpyHostToDevice);
    return int(weights.size());
}

extern "C" const char *blur(Npp8u *source, Npp8u *result, int side, double sigma, int variant, size_t repeats)
{
    static Npp8u *between;
    static float *weights;
    static double known_sigma;
    static int taps;
    cudaPointerAttributes memory;
    if (cudaPointerGetAttributes(&memory, source) || cudaSetDevice(memory.device) ||
        (!weights && (cudaMalloc(&between, size_t(4) * side * side) || cudaMalloc(&weights, 4096))))
        return cudaGetErrorString(cudaGetLastError());
    if (sigma != known_sigma)
        taps = upload_weights(weights, known_sigma = sigma);

    const NppStreamContext context = context_of(memory.device);
    const NppiSize size = {side, side};
    const NppiBorderType edge = NPP_BORDER_REPLICATE;
    const int pitch = 4 * side;
    bool failed = false;
    while (repeats-- && !failed)
        failed = variant == 0 ? nppiFilterGaussAdvancedBorder_8u_C4R_Ctx(source, pitch, size, {}, result, pitch, size,
                                                                         taps, weights, edge, context)
                              : nppiFilterRowBorder32f_8u_C4R_Ctx(source, pitch, size, {}, between, pitch, size,
                                                                  weights, taps, taps / 2, edge, context) ||
                                    nppiFilterColumnBorder32f_8u_C4R_Ctx(between, pitch, size, {}, result, pitch, size,
                                                                         weights, taps, taps / 2, edge, context);
    return cudaDeviceSynchronize() || failed ? "NPP failed" : nullptr;
}
