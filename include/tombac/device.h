// Devices. Any thread may use one at any time.
#ifndef TOMBAC_DEVICE_H
#define TOMBAC_DEVICE_H

#include "error.h"

typedef struct tbc_device tbc_device;

typedef struct tbc_size {
    size_t width, height, depth;
} tbc_size;

typedef struct tbc_origin {
    size_t x, y, z;
} tbc_origin;

// Owned by the device; later releases may append fields.
typedef struct tbc_device_info {
    const char *id;      // "cpu", "cuda:0".
    const char *name;    // The maker's name for it.
    const char *target;  // The instructions that kernels use: "avx512", "avx2", "x86-64", "sm_90".
    bool is_gpu;         // False for the CPU.
    bool unified_memory; // When false, kernels reach shared buffers slowly: use private or managed ones.
    uint32_t cores;      // Worker threads, or multiprocessors.
    uint32_t simd_width;
    uint32_t max_threads_per_threadgroup;
    size_t max_threadgroup_memory_length;
    size_t max_buffer_length;
    size_t memory_size;
} tbc_device_info;

TBC_API const char *tbc_version(void); // Such as "0.1.0".

// The devices present, the CPU first. Asking starts the CUDA driver, if there is one.
TBC_API size_t tbc_device_count(void);
TBC_API const char *tbc_device_id(size_t index); // NULL past the end.

// `id` is "cpu", "cuda" or "cuda:N". NULL means TOMBAC_DEVICE, else the first GPU, else the CPU. Opening a device
// again gives the same object.
TBC_API tbc_device *tbc_device_open(const char *id, tbc_error **err);
TBC_API tbc_device *tbc_device_retain(tbc_device *device);
TBC_API void tbc_device_release(tbc_device *device);

TBC_API const tbc_device_info *tbc_device_get_info(const tbc_device *device);
TBC_API size_t tbc_device_allocated_size(const tbc_device *device); // Of its live buffers and textures.

#endif
