// Texture and sampler records in device memory. The host keeps a copy of each, which launches carry.
#include <stdlib.h>

#include "cuda/gpu.h"

enum { SHELF_RECORDS = 1024 };

typedef struct tbc_cuda_record {
    _Alignas(64) union {
        tbc_texture_record texture;
        tbc_sampler_record sampler;
    };
    cu_address address;
    struct tbc_cuda_record *next_free;
} record;

// Shelves stay until the device closes, so their list is read without the lock.
typedef struct tbc_cuda_shelf {
    record records[SHELF_RECORDS];
    cu_address address;
    struct tbc_cuda_shelf *next;
} shelf;

static cu_result add_shelf(tbc_gpu *gpu)
{
    shelf *added = aligned_alloc(_Alignof(shelf), sizeof *added);
    cu_result result =
        added ? tbc_cuda_allocate(gpu, &added->address, sizeof added->records, gpu->stream) : CU_OUT_OF_MEMORY;
    if (result) {
        free(added);
        return result;
    }
    for (size_t i = SHELF_RECORDS; i--;) {
        added->records[i] = (record){.address = added->address + i * sizeof(record), .next_free = gpu->free_records};
        gpu->free_records = &added->records[i];
    }
    added->next = gpu->shelves;
    gpu->shelves = added;
    return 0;
}

static cu_result take(tbc_gpu *gpu, record **taken)
{
    pthread_mutex_lock(&gpu->record_lock);
    cu_result result = gpu->free_records ? 0 : add_shelf(gpu);
    if (!result) {
        *taken = gpu->free_records;
        gpu->free_records = (*taken)->next_free;
    }
    pthread_mutex_unlock(&gpu->record_lock);
    return result;
}

static void give_back(tbc_gpu *gpu, record *r)
{
    pthread_mutex_lock(&gpu->record_lock);
    r->next_free = gpu->free_records;
    gpu->free_records = r;
    pthread_mutex_unlock(&gpu->record_lock);
}

static cu_result publish(tbc_gpu *gpu, record *r, uint64_t *address, void **state)
{
    cu_result result = tbc_cu.copy(r->address, (uintptr_t)r, offsetof(record, address), gpu->stream);
    result = result ? result : tbc_cu.stream_wait(gpu->stream);
    if (result) {
        give_back(gpu, r);
        return result;
    }
    *address = r->address;
    *state = r;
    return 0;
}

// The driver's format for a layout that texture units filter as Metal does, or 0.
static int unit_format(uint32_t layout)
{
    unsigned packing = TBC_LAYOUT_PACKING(layout),
             channel_bytes = TBC_LAYOUT_BYTES(layout) / TBC_LAYOUT_CHANNELS(layout);
    if (packing != TBC_PACKING_RGBA && packing != TBC_PACKING_BGRA)
        return 0;
    if (TBC_LAYOUT_ENCODING(layout) == TBC_ENCODING_UNORM)
        return channel_bytes == 1 ? CU_FORMAT_UINT8 : CU_FORMAT_UINT16;
    if (TBC_LAYOUT_ENCODING(layout) == TBC_ENCODING_FLOAT)
        return channel_bytes == 2 ? CU_FORMAT_HALF : CU_FORMAT_FLOAT;
    return 0;
}

static void destroy_units(tbc_texture_record *texture, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tbc_cu.texture_destroy(texture->hardware[i]);
}

// Over pitched memory, the units serve a single 2-D level. Kernels sample anything else in software.
static bool create_units(const tbc_gpu *gpu, tbc_texture *texture)
{
    static const int modes[TBC_HARDWARE_SAMPLERS] = {
        [TBC_HARDWARE_CLAMP] = CU_ADDRESS_CLAMP,
        [TBC_HARDWARE_ZERO] = CU_ADDRESS_BORDER,
        [TBC_HARDWARE_REPEAT] = CU_ADDRESS_WRAP,
        [TBC_HARDWARE_MIRROR] = CU_ADDRESS_MIRROR,
    };
    const tbc_level_record *level = &texture->record.levels[0];
    cu_pitched_resource resource = {
        .type = CU_RESOURCE_PITCHED,
        .address = level->address,
        .format = unit_format(texture->record.layout),
        .channels = TBC_LAYOUT_CHANNELS(texture->record.layout),
        .width = level->width,
        .height = level->height,
        .pitch = level->row_bytes,
    };
    bool readable = !texture->info.usage || (texture->info.usage & TBC_USAGE_SHADER_READ);
    if (texture->info.type != TBC_TEXTURE_2D || texture->record.level_count > 1 || !readable || !resource.format ||
        level->address % gpu->texture_alignment || level->row_bytes % gpu->pitch_alignment)
        return false;
    for (size_t i = 0; i < TBC_HARDWARE_SAMPLERS; i++) {
        cu_sampling sampling = {{modes[i], modes[i], modes[i]}, CU_FILTER_LINEAR, .flags = CU_NORMALISED_COORDINATES};
        if (tbc_cu.texture_create(&texture->record.hardware[i], &resource, &sampling, NULL)) {
            destroy_units(&texture->record, i);
            return false;
        }
    }
    return true;
}

bool tbc_cuda_texture_create(tbc_texture *texture, tbc_error **err)
{
    tbc_gpu *gpu = tbc_cuda_enter(texture->device);
    record *r;
    cu_result result = take(gpu, &r);
    if (!result) {
        bool has_units = create_units(gpu, texture);
        texture->record.layout |= has_units ? TBC_LAYOUT_HAS_HARDWARE : 0;
        r->texture = texture->record;
        result = publish(gpu, r, &texture->record_address, &texture->state);
        if (result && has_units)
            destroy_units(&texture->record, TBC_HARDWARE_SAMPLERS);
    }
    tbc_cuda_leave();
    return tbc_cuda_check(gpu, result, err, "create a texture");
}

bool tbc_cuda_sampler_create(tbc_sampler *sampler, tbc_error **err)
{
    tbc_gpu *gpu = tbc_cuda_enter(sampler->device);
    record *r;
    cu_result result = take(gpu, &r);
    if (!result) {
        r->sampler = sampler->record;
        result = publish(gpu, r, &sampler->record_address, &sampler->state);
    }
    tbc_cuda_leave();
    return tbc_cuda_check(gpu, result, err, "create a sampler");
}

void tbc_cuda_texture_destroy(tbc_texture *texture)
{
    give_back(tbc_cuda_enter(texture->device), texture->state);
    if (texture->record.layout & TBC_LAYOUT_HAS_HARDWARE)
        destroy_units(&texture->record, TBC_HARDWARE_SAMPLERS);
    tbc_cuda_leave();
}

void tbc_cuda_sampler_destroy(tbc_sampler *sampler)
{
    give_back(tbc_cuda_enter(sampler->device), sampler->state);
    tbc_cuda_leave();
}

const void *tbc_cuda_record_at(tbc_gpu *gpu, cu_address address)
{
    for (const shelf *s = gpu->shelves; s; s = s->next)
        if (address - s->address < sizeof s->records)
            return (const char *)s->records + (address - s->address);
    return NULL;
}

void tbc_cuda_free_all_records(tbc_gpu *gpu)
{
    for (shelf *s = gpu->shelves, *next; s; s = next) {
        next = s->next;
        tbc_cuda_free(gpu, s->address, gpu->stream);
        free(s);
    }
}
