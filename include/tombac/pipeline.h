// Compute pipelines. Any thread may use one at any time.
#ifndef TOMBAC_PIPELINE_H
#define TOMBAC_PIPELINE_H

#include "device.h"
#include "library.h"

typedef struct tbc_compute_pipeline tbc_compute_pipeline;

typedef struct tbc_compute_pipeline_desc {
    tbc_function *function; // A kernel. Without one, the next three make it, as tbc_function_create would.
    tbc_library *library;
    const char *name;
    const tbc_constants *constants;
    uint32_t max_threads_per_threadgroup; // Default: the function's own limit, else 1024.
    // Use one piece of machine code for every dispatch. By default, each new threadgroup size or pixel format gets
    // faster code of its own, compiled when it is first encoded.
    bool generic;
    const char *label; // Default: the function's name.
} tbc_compute_pipeline_desc;

// Checks the function against the device's limits. Machine code is built when first needed.
TBC_API tbc_compute_pipeline *tbc_compute_pipeline_create_sized(tbc_device *device,
                                                                const tbc_compute_pipeline_desc *desc, size_t desc_size,
                                                                tbc_error **err);
static inline tbc_compute_pipeline *tbc_compute_pipeline_create(tbc_device *device,
                                                                const tbc_compute_pipeline_desc *desc, tbc_error **err)
{
    return tbc_compute_pipeline_create_sized(device, desc, sizeof *desc, err);
}
TBC_API tbc_compute_pipeline *tbc_compute_pipeline_retain(tbc_compute_pipeline *pipeline);
TBC_API void tbc_compute_pipeline_release(tbc_compute_pipeline *pipeline);

// Builds the generic machine code now and loads it on the device.
TBC_API bool tbc_compute_pipeline_compile(tbc_compute_pipeline *pipeline, tbc_error **err);

TBC_API tbc_device *tbc_compute_pipeline_device(const tbc_compute_pipeline *pipeline);
TBC_API tbc_function *tbc_compute_pipeline_function(const tbc_compute_pipeline *pipeline);
TBC_API const tbc_reflection *tbc_compute_pipeline_reflection(const tbc_compute_pipeline *pipeline);
TBC_API uint32_t tbc_compute_pipeline_max_threads(const tbc_compute_pipeline *pipeline); // In one threadgroup.
TBC_API uint32_t tbc_compute_pipeline_simd_width(const tbc_compute_pipeline *pipeline);

// A threadgroup size that suits the device and the kernel, for a grid of `threads`.
TBC_API tbc_size tbc_compute_pipeline_group_size(const tbc_compute_pipeline *pipeline, tbc_size threads);

#endif
