// Finding and opening NVIDIA GPUs.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/gpu.h"

enum { OLDEST_GENERATION = 75, NEWEST_TARGET = 90 };

tbc_gpu *tbc_cuda_enter(const tbc_device *device)
{
    tbc_gpu *gpu = device->state;
    if (tbc_cu.context_push(gpu->context)) // Then the next call fails too, and is checked.
        gpu->gone = true;
    return gpu;
}

void tbc_cuda_leave(void)
{
    cu_context *context;
    tbc_cu.context_pop(&context);
}

bool tbc_cuda_check(const tbc_gpu *gpu, cu_result result, tbc_error **err, const char *format, ...)
{
    if (!result)
        return true;
    tbc_text action = {0};
    va_list arguments;
    va_start(arguments, format);
    tbc_text_format_va(&action, format, arguments);
    va_end(arguments);
    bool lost = tbc_cuda_is_fatal(result);
    tbc_fail(err, lost ? TBC_ERROR_DEVICE_LOST : tbc_cuda_error_code(result), "device %s cannot %s: %s%s", gpu->id,
             tbc_text_string(&action), tbc_cuda_describe(result).text,
             lost ? "; an earlier fault has ended CUDA for this process, so restart the program" : "");
    tbc_text_free(&action);
    return false;
}

static size_t count(tbc_error **err)
{
    int found = 0;
    if (tbc_cuda_start(err) && (tbc_cu.device_count(&found) || !found))
        tbc_fail(err, TBC_ERROR_NOT_FOUND, "the NVIDIA driver reports no GPU");
    return (size_t)found;
}

static unsigned attribute(const tbc_gpu *gpu, int which)
{
    int value = 0;
    tbc_cu.device_attribute(&value, which, gpu->handle);
    return (unsigned)value;
}

static bool identify(tbc_device *device, tbc_gpu *gpu, tbc_error **err)
{
    int version = 0;
    cu_result result = tbc_cu.device_get(&gpu->handle, (int)device->ordinal);
    result = result ? result : tbc_cu.device_name(device->name, sizeof device->name, gpu->handle);
    result = result ? result : tbc_cu.device_memory(&device->info.memory_size, gpu->handle);
    result = result ? result : tbc_cu.version(&version);
    if (!tbc_cuda_check(gpu, result, err, "be opened"))
        return false;
    unsigned generation = 10 * attribute(gpu, CU_CAPABILITY_MAJOR) + attribute(gpu, CU_CAPABILITY_MINOR);
    if (generation < OLDEST_GENERATION)
        return tbc_fail(err, TBC_ERROR_UNSUPPORTED, "device %s (%s) is sm_%u, but Tombac needs sm_%d or later; use cpu",
                        gpu->id, device->name, generation, OLDEST_GENERATION);
    snprintf(device->target, sizeof device->target, "sm_%u", TBC_MIN(generation, (unsigned)NEWEST_TARGET));
    snprintf(device->assembler, sizeof device->assembler, "CUDA %d for sm_%u", version, generation);
    device->info.is_gpu = true;
    device->info.max_buffer_length = device->info.memory_size;
    device->info.cores = gpu->multiprocessors = attribute(gpu, CU_MULTIPROCESSOR_COUNT);
    gpu->texture_alignment = attribute(gpu, CU_TEXTURE_ALIGNMENT);
    gpu->pitch_alignment = attribute(gpu, CU_PITCH_ALIGNMENT);
    return true;
}

// A pool hands out small blocks quickly, and takes them back without waiting for the device as a plain free does.
static void create_pool(tbc_gpu *gpu, size_t memory_size)
{
    cu_pool_desc desc = {.allocation_type = 1, .location_type = 1, .device = gpu->handle};
    uint64_t kept = memory_size / 32;
    if (tbc_cu.pool_create(&gpu->pool, &desc))
        gpu->pool = NULL;
    else
        tbc_cu.pool_set(gpu->pool, CU_POOL_RELEASE_THRESHOLD, &kept);
}

static bool set_up(tbc_device *device, tbc_error **err)
{
    tbc_gpu *gpu = tbc_cuda_enter(device);
    void *counts = NULL;
    create_pool(gpu, device->info.memory_size);
    cu_result result = tbc_cu.stream_create(&gpu->stream, CU_STREAM_NON_BLOCKING);
    result = result ? result : tbc_cuda_pin_new(gpu, &counts, TBC_CUDA_COUNTS_SEEN * sizeof *gpu->counts_seen);
    if (!result)
        gpu->counts_seen = memset(counts, 0, TBC_CUDA_COUNTS_SEEN * sizeof *gpu->counts_seen);
    tbc_cuda_leave();
    return tbc_cuda_check(gpu, result, err, "be opened");
}

static void close_device(tbc_device *device)
{
    tbc_gpu *gpu = device->state;
    if (gpu->context) {
        tbc_cuda_enter(device);
        tbc_cuda_free_all_records(gpu);
        tbc_cuda_free_all_pinned(gpu);
        if (gpu->stream) {
            tbc_cu.stream_wait(gpu->stream);
            tbc_cu.stream_destroy(gpu->stream);
        }
        if (gpu->pool)
            tbc_cu.pool_destroy(gpu->pool);
        tbc_cuda_leave();
        tbc_cu.context_release(gpu->handle);
    }
    pthread_mutex_destroy(&gpu->pinned_lock);
    pthread_mutex_destroy(&gpu->record_lock);
    free(gpu);
}

static bool open_device(tbc_device *device, tbc_error **err)
{
    tbc_gpu *gpu = device->state = calloc(1, sizeof *gpu);
    if (!gpu)
        return tbc_fail_memory(err);
    gpu->id = device->info.id;
    pthread_mutex_init(&gpu->pinned_lock, NULL);
    pthread_mutex_init(&gpu->record_lock, NULL);
    if (identify(device, gpu, err) &&
        tbc_cuda_check(gpu, tbc_cu.context_retain(&gpu->context, gpu->handle), err, "be opened") && set_up(device, err))
        return true;
    close_device(device);
    return false;
}

const tbc_backend tbc_cuda_backend = {
    .name = "cuda",
    .count = count,
    .open = open_device,
    .close = close_device,
    .memory_create = tbc_cuda_memory_create,
    .memory_destroy = tbc_cuda_memory_destroy,
    .copy_now = tbc_cuda_copy_now,
    .texture_create = tbc_cuda_texture_create,
    .texture_destroy = tbc_cuda_texture_destroy,
    .sampler_create = tbc_cuda_sampler_create,
    .sampler_destroy = tbc_cuda_sampler_destroy,
    .code_assemble = tbc_cuda_assemble,
    .code_load = tbc_cuda_load,
    .code_unload = tbc_cuda_unload,
    .prepare = tbc_cuda_prepare,
    .stream_create = tbc_cuda_stream_create,
    .stream_destroy = tbc_cuda_stream_destroy,
    .submit = tbc_cuda_submit,
    .finish = tbc_cuda_finish,
};
