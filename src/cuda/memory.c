// Buffers' memory: on the device, pinned on the host, or both.
#include <stdlib.h>
#include <string.h>

#include "cuda/gpu.h"

// Real kernels read a little past their buffers, and a fault would end CUDA for the process.
enum { SLACK = 256 };

// The caller's memory, pinned for as long as buffers wrap it.
typedef struct tbc_cuda_registration {
    char *start;
    size_t length, users;
    struct tbc_cuda_registration *next;
} registration;

cu_result tbc_cuda_allocate(tbc_gpu *gpu, cu_address *address, size_t size, cu_stream *stream)
{
    if (!gpu->pool)
        return tbc_cu.allocate(address, size);
    cu_result result = tbc_cu.pool_allocate(address, size, gpu->pool, stream);
    if (result != CU_OUT_OF_MEMORY)
        return result;
    tbc_cu.stream_wait(gpu->stream);
    tbc_cu.pool_trim(gpu->pool, 0);
    return tbc_cu.pool_allocate(address, size, gpu->pool, stream);
}

void tbc_cuda_free(tbc_gpu *gpu, cu_address address, cu_stream *stream)
{
    if (gpu->pool)
        tbc_cu.pool_free(address, stream);
    else
        tbc_cu.free(address);
}

static bool create_on_device(tbc_gpu *gpu, tbc_memory *memory, tbc_error **err)
{
    cu_address address = 0;
    cu_result result = tbc_cuda_allocate(gpu, &address, memory->length + SLACK, gpu->stream);
    size_t available = 0, total = 0;
    if (result == CU_OUT_OF_MEMORY && !tbc_cu.memory_info(&available, &total))
        return tbc_fail(err, TBC_ERROR_OUT_OF_MEMORY,
                        "device %s is out of memory: %zu bytes are wanted, and %zu of its %zu are free; release "
                        "buffers or textures first",
                        gpu->id, memory->length, available, total);
    if (!result) {
        result = tbc_cu.fill(address, 0, memory->length + SLACK, gpu->stream);
        result = result ? result : tbc_cu.stream_wait(gpu->stream);
        if (result)
            tbc_cuda_free(gpu, address, gpu->stream);
    }
    memory->address = result ? 0 : address;
    return tbc_cuda_check(gpu, result, err, "allocate %zu bytes", memory->length);
}

static bool create_on_host(tbc_gpu *gpu, tbc_memory *memory, tbc_error **err)
{
    void *host;
    if (!tbc_cuda_check(gpu, tbc_cuda_pin_new(gpu, &host, memory->length + SLACK), err,
                        "pin %zu bytes of the host's memory", memory->length))
        return false;
    memory->host = memset(host, 0, memory->length + SLACK);
    return true;
}

// Sets `state`, unless the memory is pinned by someone else or only in part.
static cu_result register_range(tbc_gpu *gpu, tbc_memory *memory)
{
    char *start = memory->host;
    registration *found = gpu->registrations;
    while (found && (start + memory->length <= found->start || start >= found->start + found->length))
        found = found->next;
    if (found && (start < found->start || start + memory->length > found->start + found->length))
        return CU_ALREADY_REGISTERED;
    if (!found) {
        cu_address last;
        if (!tbc_cu.host_address(&last, start, 0))
            return tbc_cu.host_address(&last, start + memory->length - 1, 0) ? CU_ALREADY_REGISTERED : 0;
        found = malloc(sizeof *found);
        cu_result result =
            found ? tbc_cu.host_register(start, memory->length, CU_HOST_PORTABLE_AND_MAPPED) : CU_OUT_OF_MEMORY;
        if (result) {
            free(found);
            return result;
        }
        *found = (registration){start, memory->length, 0, gpu->registrations};
        gpu->registrations = found;
    }
    found->users++;
    memory->state = found;
    return 0;
}

static void unregister_range(tbc_gpu *gpu, registration *range)
{
    pthread_mutex_lock(&gpu->pinned_lock);
    if (!--range->users) {
        registration **place = &gpu->registrations;
        while (*place != range)
            place = &(*place)->next;
        *place = range->next;
        tbc_cu.host_unregister(range->start);
        free(range);
    }
    pthread_mutex_unlock(&gpu->pinned_lock);
}

static bool wrap_host(tbc_gpu *gpu, tbc_memory *memory, tbc_error **err)
{
    pthread_mutex_lock(&gpu->pinned_lock);
    cu_result result = register_range(gpu, memory);
    pthread_mutex_unlock(&gpu->pinned_lock);
    if (result == CU_ALREADY_REGISTERED)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "the %zu bytes at %p partly overlap memory that is already pinned for device %s; wrap all of "
                        "it in one buffer and bind that at offsets",
                        memory->length, memory->host, gpu->id);
    // Copies work without pinning too, only more slowly.
    return memory->storage == TBC_STORAGE_MANAGED ||
           tbc_cuda_check(gpu, result, err, "pin the %zu bytes at %p, which must be writable", memory->length,
                          memory->host);
}

static bool create(tbc_gpu *gpu, tbc_memory *memory, tbc_error **err)
{
    if (memory->storage == TBC_STORAGE_PRIVATE && memory->wrapped) {
        unsigned type;
        return tbc_cuda_check(gpu, tbc_cu.pointer_attribute(&type, CU_POINTER_MEMORY_TYPE, memory->address), err,
                              "wrap address 0x%llx, which must come from CUDA", (unsigned long long)memory->address);
    }
    if (memory->storage != TBC_STORAGE_PRIVATE && !(memory->wrapped ? wrap_host : create_on_host)(gpu, memory, err))
        return false;
    if (memory->storage != TBC_STORAGE_SHARED)
        return create_on_device(gpu, memory, err);
    return tbc_cuda_check(gpu, tbc_cu.host_address(&memory->address, memory->host, 0), err, "map a shared buffer");
}

static void destroy(tbc_gpu *gpu, tbc_memory *memory)
{
    bool owns_device_side =
        memory->storage == TBC_STORAGE_MANAGED || (memory->storage == TBC_STORAGE_PRIVATE && !memory->wrapped);
    if (owns_device_side && memory->address)
        tbc_cuda_free(gpu, memory->address, gpu->stream);
    if (memory->state)
        unregister_range(gpu, memory->state);
    if (memory->host && !memory->wrapped)
        tbc_cuda_pin_free(gpu, memory->host, memory->length + SLACK);
}

bool tbc_cuda_memory_create(tbc_device *device, tbc_memory *memory, tbc_error **err)
{
    tbc_gpu *gpu = tbc_cuda_enter(device);
    bool created = create(gpu, memory, err);
    if (!created)
        destroy(gpu, memory);
    tbc_cuda_leave();
    return created;
}

void tbc_cuda_memory_destroy(tbc_device *device, tbc_memory *memory)
{
    tbc_gpu *gpu = tbc_cuda_enter(device);
    destroy(gpu, memory);
    // The pool gives memory back to the system only when a stream is waited for.
    if (memory->length > device->info.memory_size / 64)
        tbc_cu.stream_wait(gpu->stream);
    tbc_cuda_leave();
}
