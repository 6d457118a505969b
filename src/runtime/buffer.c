#include <string.h>

#include "runtime/object.h"
#include "runtime/resource.h"
#include "runtime/trace.h"

static void destroy(void *object)
{
    tbc_buffer *buffer = object;
    if (buffer->device) {
        buffer->device->backend->memory_destroy(buffer->device, &buffer->memory);
        buffer->device->allocated -= buffer->memory.length;
    }
    if (buffer->deallocate)
        buffer->deallocate(buffer->user);
    tbc_release(buffer->device);
}

static bool check_desc(const tbc_device *device, const tbc_buffer *buffer, const tbc_buffer_desc *desc, tbc_error **err)
{
    const char *mistake = NULL;
    if (!desc->length)
        mistake = "has length 0; it needs at least one byte";
    else if ((unsigned)desc->storage > TBC_STORAGE_PRIVATE)
        mistake = "has an unknown storage mode";
    else if (!!desc->contents + !!desc->host_memory + !!desc->device_memory > 1)
        mistake = "may have only one of contents, host_memory and device_memory";
    else if (desc->host_memory && desc->storage == TBC_STORAGE_PRIVATE)
        mistake = "is private, so it cannot wrap host memory; make it shared, or pass the bytes as contents";
    else if (desc->device_memory && desc->storage == TBC_STORAGE_MANAGED)
        mistake = "wraps device memory, so it cannot be managed; make it private";
    if (mistake)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s %s", tbc_object_title("buffer", buffer).text, mistake);
    return desc->length <= device->info.max_buffer_length ||
           tbc_fail(err, TBC_ERROR_LIMIT, "%s of %zu bytes is larger than the %zu that device %s allows",
                    tbc_object_title("buffer", buffer).text, desc->length, device->info.max_buffer_length,
                    device->info.id);
}

static bool allocate(tbc_device *device, tbc_buffer *buffer, const tbc_buffer_desc *desc, tbc_error **err)
{
    buffer->memory = (tbc_memory){
        .length = desc->length,
        .storage = desc->device_memory ? TBC_STORAGE_PRIVATE : desc->storage,
        .wrapped = desc->host_memory || desc->device_memory,
        .host = desc->host_memory,
        .address = desc->device_memory,
    };
    double start = tbc_trace_clock();
    if (!device->backend->memory_create(device, &buffer->memory, err))
        return false;
    tbc_trace_host(start, "allocate %zu bytes %s", desc->length, buffer->object.label);
    buffer->device = tbc_retain(device);
    device->allocated += desc->length;
    if (desc->contents)
        return tbc_buffer_write(buffer, 0, desc->contents, desc->length, err);
    return !desc->host_memory || tbc_buffer_did_modify(buffer, 0, desc->length, err);
}

tbc_buffer *tbc_buffer_create_sized(tbc_device *device, const tbc_buffer_desc *given, size_t given_size,
                                    tbc_error **err)
{
    tbc_buffer_desc desc;
    if (!tbc_require(device, "the buffer's device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_buffer *buffer = tbc_object_create(sizeof *buffer, desc.label, destroy, err);
    if (!buffer || !check_desc(device, buffer, &desc, err) || !allocate(device, buffer, &desc, err))
        return tbc_object_finish(buffer, false);
    buffer->deallocate = desc.deallocate;
    buffer->user = desc.user;
    return buffer;
}

TBC_DEFINE_REFERENCES(tbc_buffer)

tbc_device *tbc_buffer_device(const tbc_buffer *buffer)
{
    return buffer ? buffer->device : NULL;
}

const char *tbc_buffer_label(const tbc_buffer *buffer)
{
    return buffer ? buffer->object.label : "";
}

size_t tbc_buffer_length(const tbc_buffer *buffer)
{
    return buffer ? buffer->memory.length : 0;
}

tbc_storage tbc_buffer_storage(const tbc_buffer *buffer)
{
    return buffer ? buffer->memory.storage : TBC_STORAGE_SHARED;
}

void *tbc_buffer_contents(const tbc_buffer *buffer)
{
    return buffer ? buffer->memory.host : NULL;
}

uint64_t tbc_buffer_gpu_address(const tbc_buffer *buffer)
{
    return buffer ? buffer->memory.address : 0;
}

tbc_buffer *tbc_own_buffer(tbc_device *device, size_t length, const char *label, tbc_error **err)
{
    const tbc_buffer_desc desc = {.length = length, .storage = TBC_STORAGE_PRIVATE, .label = label};
    return tbc_buffer_create(device, &desc, err);
}

bool tbc_buffer_check_range(const tbc_buffer *buffer, size_t offset, size_t length, tbc_error **err)
{
    if (!tbc_require(buffer, "the buffer", err))
        return false;
    return (offset <= buffer->memory.length && length <= buffer->memory.length - offset) ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%zu bytes at offset %zu do not fit in %s, which has %zu bytes",
                    length, offset, tbc_object_title("buffer", buffer).text, buffer->memory.length);
}

bool tbc_buffer_is_mirrored(const tbc_buffer *buffer)
{
    return buffer->memory.storage == TBC_STORAGE_MANAGED && (uintptr_t)buffer->memory.host != buffer->memory.address;
}

bool tbc_buffer_did_modify(tbc_buffer *buffer, size_t offset, size_t length, tbc_error **err)
{
    if (!tbc_buffer_check_range(buffer, offset, length, err))
        return false;
    if (!tbc_buffer_is_mirrored(buffer))
        return true;
    tbc_copy_side source = tbc_host_side((char *)buffer->memory.host + offset);
    return tbc_copy_now(buffer->device, tbc_copy_run(source, tbc_device_side(buffer, offset), length), err);
}

bool tbc_buffer_write(tbc_buffer *buffer, size_t offset, const void *bytes, size_t length, tbc_error **err)
{
    if (!tbc_buffer_check_range(buffer, offset, length, err) || (length && !tbc_require(bytes, "the source", err)))
        return false;
    if (!buffer->memory.host)
        return tbc_copy_now(buffer->device, tbc_copy_run(tbc_host_side(bytes), tbc_device_side(buffer, offset), length),
                            err);
    if (length)
        memmove((char *)buffer->memory.host + offset, bytes, length);
    return tbc_buffer_did_modify(buffer, offset, length, err);
}

bool tbc_buffer_read(const tbc_buffer *buffer, size_t offset, void *bytes, size_t length, tbc_error **err)
{
    return tbc_buffer_check_range(buffer, offset, length, err) &&
           (!length || tbc_require(bytes, "the destination", err)) &&
           tbc_copy_now(buffer->device, tbc_copy_run(tbc_device_side(buffer, offset), tbc_host_side(bytes), length),
                        err);
}
