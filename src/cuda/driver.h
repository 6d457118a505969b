// The part of NVIDIA's driver API that Tombac calls, found at run time, so that building needs no toolkit.
#ifndef TBC_CUDA_DRIVER_H
#define TBC_CUDA_DRIVER_H

#include "base/error.h"

typedef int cu_result;
typedef uint64_t cu_address;
typedef struct cu_context cu_context;
typedef struct cu_stream cu_stream;
typedef struct cu_event cu_event;
typedef struct cu_pool cu_pool;
typedef struct cu_link cu_link;
typedef struct cu_module cu_module;
typedef struct cu_function cu_function;

enum {
    CU_OUT_OF_MEMORY = 2,
    CU_ECC_UNCORRECTABLE = 214,
    CU_ILLEGAL_ADDRESS = 700,
    CU_LAUNCH_TIMEOUT = 702,
    CU_CONTEXT_IS_DESTROYED = 709,
    CU_ASSERT = 710,
    CU_ALREADY_REGISTERED = 712,
    CU_HARDWARE_STACK_ERROR = 714,
    CU_ILLEGAL_INSTRUCTION = 715,
    CU_MISALIGNED_ADDRESS = 716,
    CU_INVALID_ADDRESS_SPACE = 717,
    CU_INVALID_PC = 718,
    CU_LAUNCH_FAILED = 719,

    CU_TEXTURE_ALIGNMENT = 14,
    CU_MULTIPROCESSOR_COUNT = 16,
    CU_PITCH_ALIGNMENT = 51,
    CU_CAPABILITY_MAJOR = 75,
    CU_CAPABILITY_MINOR = 76,

    CU_STREAM_NON_BLOCKING = 1,
    CU_HOST_PORTABLE_AND_MAPPED = 3,
    CU_POOL_RELEASE_THRESHOLD = 4,
    CU_POINTER_MEMORY_TYPE = 2,
    CU_MEMORY_HOST = 1,
    CU_MEMORY_UNIFIED = 4,
    CU_JIT_ERROR_LOG = 5,
    CU_JIT_ERROR_LOG_SIZE = 6,
    CU_JIT_INPUT_PTX = 1,

    CU_RESOURCE_PITCHED = 3,
    CU_FORMAT_UINT8 = 0x01,
    CU_FORMAT_UINT16 = 0x02,
    CU_FORMAT_HALF = 0x10,
    CU_FORMAT_FLOAT = 0x20,
    CU_ADDRESS_WRAP = 0,
    CU_ADDRESS_CLAMP = 1,
    CU_ADDRESS_MIRROR = 2,
    CU_ADDRESS_BORDER = 3,
    CU_FILTER_LINEAR = 1,
    CU_NORMALISED_COORDINATES = 2,

    CU_MAX_GRID_X = INT32_MAX,
    CU_MAX_GRID_YZ = 65535,
};

typedef struct cu_copy_side {
    size_t x, y;
    int memory_type;
    uint64_t host;
    cu_address device;
    void *array;
    size_t pitch;
} cu_copy_side;

typedef struct cu_copy_2d {
    cu_copy_side source, destination;
    size_t bytes, rows;
} cu_copy_2d;

typedef struct cu_pool_desc {
    int allocation_type, handle_types, location_type, device; // Both types are 1 for a device's own memory.
    void *security_attributes;
    unsigned char reserved[64];
} cu_pool_desc;

typedef struct cu_pitched_resource {
    int type;
    cu_address address;
    int format;
    unsigned channels;
    size_t width, height, pitch;
    int reserved[22];
    unsigned flags;
} cu_pitched_resource;

typedef struct cu_sampling {
    int address_modes[3], filter;
    unsigned flags;
    int unused[21];
} cu_sampling;

//    name here, the driver's symbol, parameters
#define TBC_CUDA_CALLS(X)                                                                                              \
    X(init, cuInit, unsigned)                                                                                          \
    X(version, cuDriverGetVersion, int *)                                                                              \
    X(error_name, cuGetErrorName, cu_result, const char **)                                                            \
    X(error_string, cuGetErrorString, cu_result, const char **)                                                        \
    X(device_count, cuDeviceGetCount, int *)                                                                           \
    X(device_get, cuDeviceGet, int *, int)                                                                             \
    X(device_name, cuDeviceGetName, char *, int, int)                                                                  \
    X(device_attribute, cuDeviceGetAttribute, int *, int, int)                                                         \
    X(device_memory, cuDeviceTotalMem_v2, size_t *, int)                                                               \
    X(context_retain, cuDevicePrimaryCtxRetain, cu_context **, int)                                                    \
    X(context_release, cuDevicePrimaryCtxRelease_v2, int)                                                              \
    X(context_push, cuCtxPushCurrent_v2, cu_context *)                                                                 \
    X(context_pop, cuCtxPopCurrent_v2, cu_context **)                                                                  \
    X(stream_create, cuStreamCreate, cu_stream **, unsigned)                                                           \
    X(stream_destroy, cuStreamDestroy_v2, cu_stream *)                                                                 \
    X(stream_wait, cuStreamSynchronize, cu_stream *)                                                                   \
    X(event_create, cuEventCreate, cu_event **, unsigned)                                                              \
    X(event_destroy, cuEventDestroy_v2, cu_event *)                                                                    \
    X(event_record, cuEventRecord, cu_event *, cu_stream *)                                                            \
    X(event_wait, cuEventSynchronize, cu_event *)                                                                      \
    X(event_milliseconds, cuEventElapsedTime, float *, cu_event *, cu_event *)                                         \
    X(memory_info, cuMemGetInfo_v2, size_t *, size_t *)                                                                \
    X(allocate, cuMemAlloc_v2, cu_address *, size_t)                                                                   \
    X(free, cuMemFree_v2, cu_address)                                                                                  \
    X(pool_create, cuMemPoolCreate, cu_pool **, const cu_pool_desc *)                                                  \
    X(pool_destroy, cuMemPoolDestroy, cu_pool *)                                                                       \
    X(pool_set, cuMemPoolSetAttribute, cu_pool *, int, void *)                                                         \
    X(pool_trim, cuMemPoolTrimTo, cu_pool *, size_t)                                                                   \
    X(pool_allocate, cuMemAllocFromPoolAsync, cu_address *, size_t, cu_pool *, cu_stream *)                            \
    X(pool_free, cuMemFreeAsync, cu_address, cu_stream *)                                                              \
    X(host_allocate, cuMemHostAlloc, void **, size_t, unsigned)                                                        \
    X(host_free, cuMemFreeHost, void *)                                                                                \
    X(host_register, cuMemHostRegister_v2, void *, size_t, unsigned)                                                   \
    X(host_unregister, cuMemHostUnregister, void *)                                                                    \
    X(host_address, cuMemHostGetDevicePointer_v2, cu_address *, void *, unsigned)                                      \
    X(pointer_attribute, cuPointerGetAttribute, void *, int, cu_address)                                               \
    X(copy, cuMemcpyAsync, cu_address, cu_address, size_t, cu_stream *)                                                \
    X(copy_2d, cuMemcpy2DAsync_v2, const cu_copy_2d *, cu_stream *)                                                    \
    X(fill, cuMemsetD8Async, cu_address, unsigned char, size_t, cu_stream *)                                           \
    X(fill_2d, cuMemsetD2D8Async, cu_address, size_t, unsigned char, size_t, size_t, cu_stream *)                      \
    X(texture_create, cuTexObjectCreate, uint64_t *, const cu_pitched_resource *, const cu_sampling *, const void *)   \
    X(texture_destroy, cuTexObjectDestroy, uint64_t)                                                                   \
    X(link_create, cuLinkCreate_v2, unsigned, int *, uintptr_t *, cu_link **)                                          \
    X(link_add, cuLinkAddData_v2, cu_link *, int, const void *, size_t, const char *, unsigned, int *, void **)        \
    X(link_complete, cuLinkComplete, cu_link *, void **, size_t *)                                                     \
    X(link_destroy, cuLinkDestroy, cu_link *)                                                                          \
    X(module_load, cuModuleLoadData, cu_module **, const void *)                                                       \
    X(module_unload, cuModuleUnload, cu_module *)                                                                      \
    X(module_function, cuModuleGetFunction, cu_function **, cu_module *, const char *)                                 \
    X(module_variable, cuModuleGetGlobal_v2, cu_address *, size_t *, cu_module *, const char *)                        \
    X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, cu_function *, int, size_t)                       \
    X(launch, cuLaunchKernel, cu_function *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,     \
      cu_stream *, void **, void **)

typedef struct tbc_cuda_driver {
#define X(name, symbol, ...) cu_result (*name)(__VA_ARGS__);
    TBC_CUDA_CALLS(X)
#undef X
} tbc_cuda_driver;

extern tbc_cuda_driver tbc_cu; // Valid once tbc_cuda_start has succeeded.

// Loads and starts the driver the first time, and gives the same answer ever after.
bool tbc_cuda_start(tbc_error **err);

// Such as "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
typedef struct tbc_cuda_words {
    char text[256];
} tbc_cuda_words;
tbc_cuda_words tbc_cuda_describe(cu_result result);

// What a result means for the caller. For a fault in a kernel, the kind of fault.
tbc_error_code tbc_cuda_error_code(cu_result result);
bool tbc_cuda_is_fatal(cu_result result); // The driver refuses all further work in this process.

#endif
