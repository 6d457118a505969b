// Pinning memory takes long, and unpinning it waits for the whole device. So small blocks are cut from slabs and used
// again, and large ones are retired until the device is idle.
#include "cuda/gpu.h"

enum {
    SMALLEST = 512,
    LARGEST = SMALLEST << (TBC_CUDA_PINNED_CLASSES - 1),
    SLAB_HEADER = SMALLEST,
    SMALLEST_SLAB = 128 << 10,
    MOST_RETIRED_BYTES = 256 << 20,
};

// Lies at the start of a free block, a slab or a retired allocation.
typedef struct tbc_cuda_pinned {
    struct tbc_cuda_pinned *next;
} block_link;

static void push(block_link **list, void *memory)
{
    ((block_link *)memory)->next = *list;
    *list = memory;
}

static unsigned class_of(size_t size)
{
    unsigned size_class = 0;
    while ((size_t)SMALLEST << size_class < size)
        size_class++;
    return size_class;
}

static void free_list(const tbc_gpu *gpu, block_link *list)
{
    for (block_link *next; list && !gpu->gone; list = next) {
        next = list->next;
        tbc_cu.host_free(list);
    }
}

static cu_result add_slab(tbc_gpu *gpu, unsigned size_class)
{
    size_t block = (size_t)SMALLEST << size_class, count = TBC_MAX(SMALLEST_SLAB / block, 2);
    void *slab;
    cu_result result = tbc_cu.host_allocate(&slab, SLAB_HEADER + count * block, CU_HOST_PORTABLE_AND_MAPPED);
    if (result)
        return result;
    push(&gpu->slabs, slab);
    while (count--)
        push(&gpu->free_pinned[size_class], (char *)slab + SLAB_HEADER + count * block);
    return 0;
}

static cu_result allocate(tbc_gpu *gpu, void **memory, size_t size)
{
    if (size > LARGEST)
        return tbc_cu.host_allocate(memory, size, CU_HOST_PORTABLE_AND_MAPPED);
    block_link **list = &gpu->free_pinned[class_of(size)];
    pthread_mutex_lock(&gpu->pinned_lock);
    cu_result result = *list ? 0 : add_slab(gpu, class_of(size));
    if (!result) {
        *memory = *list;
        *list = (*list)->next;
    }
    pthread_mutex_unlock(&gpu->pinned_lock);
    return result;
}

cu_result tbc_cuda_pin_new(tbc_gpu *gpu, void **memory, size_t size)
{
    cu_result result = allocate(gpu, memory, size);
    if (result != CU_OUT_OF_MEMORY)
        return result;
    tbc_cuda_free_retired(gpu);
    return allocate(gpu, memory, size);
}

void tbc_cuda_pin_free(tbc_gpu *gpu, void *memory, size_t size)
{
    if (gpu->gone)
        return;
    bool large = size > LARGEST;
    pthread_mutex_lock(&gpu->pinned_lock);
    push(large ? &gpu->retired : &gpu->free_pinned[class_of(size)], memory);
    gpu->retired_bytes += large ? size : 0;
    bool now = large && (gpu->retired_bytes > MOST_RETIRED_BYTES || !gpu->batches_in_flight);
    pthread_mutex_unlock(&gpu->pinned_lock);
    if (now)
        tbc_cuda_free_retired(gpu);
}

void tbc_cuda_free_retired(tbc_gpu *gpu)
{
    pthread_mutex_lock(&gpu->pinned_lock);
    block_link *retired = gpu->retired;
    gpu->retired = NULL;
    gpu->retired_bytes = 0;
    pthread_mutex_unlock(&gpu->pinned_lock);
    free_list(gpu, retired);
}

void tbc_cuda_free_all_pinned(tbc_gpu *gpu)
{
    free_list(gpu, gpu->retired);
    free_list(gpu, gpu->slabs);
}
