// From PTX to a loaded kernel. The driver assembles it once, and the runtime keeps the result on disk.
#include <stdlib.h>

#include "cuda/gpu.h"

bool tbc_cuda_assemble(tbc_device *device, const char *ptx, size_t size, tbc_text *cubin, tbc_error **err)
{
    tbc_gpu *gpu = tbc_cuda_enter(device);
    char log[2048] = "";
    int options[] = {CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_SIZE};
    uintptr_t values[] = {(uintptr_t)log, sizeof log - 1};
    cu_link *link;
    cu_result result = tbc_cu.link_create(TBC_COUNT(options), options, values, &link);
    if (!result) {
        void *bytes;
        size_t count;
        result = tbc_cu.link_add(link, CU_JIT_INPUT_PTX, ptx, size + 1, TBC_KERNEL_SYMBOL, 0, NULL, NULL);
        result = result ? result : tbc_cu.link_complete(link, &bytes, &count);
        if (!result)
            tbc_text_append(cubin, bytes, count);
        tbc_cu.link_destroy(link);
    }
    tbc_cuda_leave();
    if (result && *log)
        return tbc_fail(err, TBC_ERROR_COMPILER, "the NVIDIA driver cannot assemble the kernel: %s", log);
    return tbc_cuda_check(gpu, result, err, "assemble a kernel") && (!cubin->failed || tbc_fail_memory(err));
}

bool tbc_cuda_load(tbc_device *device, tbc_code *code, const char *cubin, size_t size, tbc_error **err)
{
    tbc_cuda_code *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return tbc_fail_memory(err);
    tbc_gpu *gpu = tbc_cuda_enter(device);
    cu_result result = tbc_cu.module_load(&loaded->module, cubin);
    if (!result && (result = tbc_cu.module_function(&loaded->function, loaded->module, TBC_KERNEL_SYMBOL)))
        tbc_cu.module_unload(loaded->module);
    if (!result) {
        cu_address address;
        loaded->follows_addresses = !tbc_cu.module_variable(&address, NULL, loaded->module, TBC_CUDA_FOLLOWS_SYMBOL);
        code->state = loaded;
    } else {
        free(loaded);
    }
    tbc_cuda_leave();
    return tbc_cuda_check(gpu, result, err, "load a kernel of %zu bytes", size);
}

void tbc_cuda_unload(tbc_device *device, tbc_code *code)
{
    tbc_cuda_code *loaded = code->state;
    tbc_cuda_enter(device);
    tbc_cu.module_unload(loaded->module);
    tbc_cuda_leave();
    free(loaded);
}
