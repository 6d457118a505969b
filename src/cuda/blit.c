// Copies and fills.
#include "cuda/gpu.h"

static cu_copy_side slice_of(const tbc_copy_side *side, size_t slice)
{
    uint64_t address = side->address + slice * side->slice_bytes;
    return (cu_copy_side){
        .memory_type = side->host ? CU_MEMORY_HOST : CU_MEMORY_UNIFIED,
        .host = address,
        .device = address,
        .pitch = side->row_bytes,
    };
}

static bool has_short_pitches(const tbc_copy *copy)
{
    return copy->source.row_bytes <= INT32_MAX && copy->destination.row_bytes <= INT32_MAX;
}

static cu_result copy_slice(const tbc_copy *copy, size_t slice, cu_stream *stream)
{
    cu_copy_2d area = {slice_of(&copy->source, slice), slice_of(&copy->destination, slice), copy->bytes, copy->rows};
    if (copy->rows > 1 && has_short_pitches(copy))
        return tbc_cu.copy_2d(&area, stream);
    cu_result result = 0;
    for (size_t row = 0; !result && row < copy->rows; row++)
        result = tbc_cu.copy(area.destination.device + row * area.destination.pitch,
                             area.source.device + row * area.source.pitch, copy->bytes, stream);
    return result;
}

static cu_result copy_directly(const tbc_copy *copy, cu_stream *stream)
{
    cu_result result = 0;
    for (size_t slice = 0; !result && slice < copy->slices; slice++)
        result = copy_slice(copy, slice, stream);
    return result;
}

static bool is_on_host(const tbc_copy_side *side)
{
    return side->host || side->shared;
}

// The driver does a copy from host to host on the calling thread, after waiting for the stream. By way of the device,
// it is queued like any other.
cu_result tbc_cuda_copy(tbc_gpu *gpu, const tbc_copy *copy, cu_stream *stream)
{
    tbc_copy_side staging = {.row_bytes = copy->bytes, .slice_bytes = copy->bytes * copy->rows};
    if (!gpu->pool || !is_on_host(&copy->source) || !is_on_host(&copy->destination) ||
        tbc_cu.pool_allocate(&staging.address, staging.slice_bytes * copy->slices, gpu->pool, stream))
        return copy_directly(copy, stream);
    tbc_copy there = *copy, back = *copy;
    there.destination = back.source = staging;
    cu_result result = copy_directly(&there, stream);
    result = result ? result : copy_directly(&back, stream);
    tbc_cuda_free(gpu, staging.address, stream);
    return result;
}

cu_result tbc_cuda_fill(const tbc_fill *fill, cu_stream *stream)
{
    const tbc_copy *area = &fill->area;
    cu_result result = 0;
    for (size_t slice = 0; !result && slice < area->slices; slice++) {
        cu_copy_side side = slice_of(&area->destination, slice);
        result = area->rows == 1
                     ? tbc_cu.fill(side.device, fill->value, area->bytes, stream)
                     : tbc_cu.fill_2d(side.device, side.pitch, fill->value, area->bytes, area->rows, stream);
    }
    return result;
}

bool tbc_cuda_copy_now(tbc_device *device, const tbc_copy *copy, tbc_error **err)
{
    tbc_gpu *gpu = tbc_cuda_enter(device);
    cu_result result = copy_directly(copy, gpu->stream), waited = tbc_cu.stream_wait(gpu->stream);
    tbc_cuda_leave();
    return tbc_cuda_check(gpu, result ? result : waited, err, "copy %zu bytes",
                          copy->bytes * copy->rows * copy->slices);
}
