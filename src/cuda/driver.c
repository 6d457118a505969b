#include "cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

enum { OLDEST_DRIVER = 11080 }; // The first to read PTX 7.8.

_Static_assert(sizeof(cu_copy_2d) == 128 && sizeof(cu_pool_desc) == 88 && sizeof(cu_pitched_resource) == 144 &&
                   sizeof(cu_sampling) == 104,
               "the driver's layouts");

tbc_cuda_driver tbc_cu;
static char failure[400]; // Empty once the driver has started.

// Returns the first symbol that the library lacks, or NULL.
static const char *find_calls(void *library)
{
    static const struct {
        const char *symbol;
        size_t offset;
    } calls[] = {
#define X(name, symbol, ...) {#symbol, offsetof(tbc_cuda_driver, name)},
        TBC_CUDA_CALLS(X)
#undef X
    };
    for (size_t i = 0; i < TBC_COUNT(calls); i++) {
        void *address = dlsym(library, calls[i].symbol);
        if (!address)
            return calls[i].symbol;
        memcpy((char *)&tbc_cu + calls[i].offset, (void *)&address, sizeof address);
    }
    return NULL;
}

static void start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    const char *missing = library ? find_calls(library) : NULL;
    int version = 0;
    cu_result result = 0;
    if (!library)
        snprintf(failure, sizeof failure, "no NVIDIA driver is installed (%s)", dlerror());
    else if (missing)
        snprintf(failure, sizeof failure, "the NVIDIA driver lacks %s; install release 520 or later", missing);
    else if ((result = tbc_cu.init(0)) || (result = tbc_cu.version(&version)))
        snprintf(failure, sizeof failure, "the NVIDIA driver did not start: %s", tbc_cuda_describe(result).text);
    else if (version < OLDEST_DRIVER)
        snprintf(failure, sizeof failure,
                 "the NVIDIA driver is for CUDA %d.%d; install release 520 (CUDA 11.8) or later", version / 1000,
                 version % 1000 / 10);
}

bool tbc_cuda_start(tbc_error **err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return !*failure || tbc_fail(err, TBC_ERROR_NOT_FOUND, "%s", failure);
}

tbc_cuda_words tbc_cuda_describe(cu_result result)
{
    tbc_cuda_words words;
    const char *name = NULL, *meaning = NULL;
    if (tbc_cu.error_name(result, &name) || tbc_cu.error_string(result, &meaning))
        snprintf(words.text, sizeof words.text, "CUDA error %d", result);
    else
        snprintf(words.text, sizeof words.text, "%s (%s)", meaning, name);
    return words;
}

tbc_error_code tbc_cuda_error_code(cu_result result)
{
    switch (result) {
    case CU_OUT_OF_MEMORY: return TBC_ERROR_OUT_OF_MEMORY;
    case CU_ILLEGAL_ADDRESS:
    case CU_MISALIGNED_ADDRESS:
    case CU_INVALID_ADDRESS_SPACE: return TBC_ERROR_PAGE_FAULT;
    case CU_HARDWARE_STACK_ERROR: return TBC_ERROR_STACK_OVERFLOW;
    case CU_LAUNCH_TIMEOUT: return TBC_ERROR_TIMEOUT; // The display's watchdog.
    case CU_ECC_UNCORRECTABLE:
    case CU_CONTEXT_IS_DESTROYED:
    case CU_ASSERT:
    case CU_ILLEGAL_INSTRUCTION:
    case CU_INVALID_PC:
    case CU_LAUNCH_FAILED: return TBC_ERROR_DEVICE_LOST;
    default: return TBC_ERROR_DEVICE;
    }
}

bool tbc_cuda_is_fatal(cu_result result)
{
    tbc_error_code code = tbc_cuda_error_code(result);
    return code != TBC_ERROR_OUT_OF_MEMORY && code != TBC_ERROR_DEVICE;
}
