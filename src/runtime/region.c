// Regions of textures, and the host's access to them.
#include "runtime/object.h"
#include "runtime/resource.h"
#include "runtime/trace.h"

static bool fits(size_t origin, size_t size, size_t limit)
{
    return origin <= limit && size <= limit - origin;
}

bool tbc_texture_box(const tbc_texture *texture, const tbc_region *region, tbc_box *box, tbc_error **err)
{
    if (!tbc_require(texture, "the texture", err))
        return false;
    tbc_region asked = region ? *region : (tbc_region){0};
    if (asked.level >= texture->record.level_count)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s has no level %zu; its last is %u",
                        tbc_object_title("texture", texture).text, asked.level, texture->record.level_count - 1);
    const tbc_level_record *level = &texture->record.levels[asked.level];
    tbc_origin at = asked.origin;
    tbc_size size = asked.size;
    if (!size.width && !size.height && !size.depth && at.x <= level->width && at.y <= level->height &&
        at.z <= level->depth)
        size = (tbc_size){level->width - at.x, level->height - at.y, level->depth - at.z};
    if (!fits(at.x, size.width, level->width) || !fits(at.y, size.height, level->height) ||
        !fits(at.z, size.depth, level->depth))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "%zux%zux%zu texels at (%zu, %zu, %zu) do not fit in level %zu of %s, which is %ux%ux%u",
                        size.width, size.height, size.depth, at.x, at.y, at.z, asked.level,
                        tbc_object_title("texture", texture).text, level->width, level->height, level->depth);
    size_t texel = TBC_LAYOUT_BYTES(texture->record.layout);
    uint64_t address = level->address + at.z * level->slice_bytes + at.y * level->row_bytes + at.x * texel;
    *box = (tbc_box){{address, level->row_bytes, level->slice_bytes, .host = false}, size, texel};
    return true;
}

bool tbc_box_linear(const tbc_box *box, size_t bytes_per_row, size_t bytes_per_image, tbc_copy_side *side, size_t *span,
                    tbc_error **err)
{
    const size_t largest_pitch = (size_t)1 << 44; // Keeps the sums below from overflowing.
    size_t row = box->size.width * box->texel_bytes;
    side->row_bytes = bytes_per_row ? bytes_per_row : row;
    if (side->row_bytes < row || side->row_bytes % box->texel_bytes || side->row_bytes > largest_pitch)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "bytes_per_row is %zu, but must be a multiple of %zu and hold a row of %zu bytes",
                        bytes_per_row, box->texel_bytes, row);
    size_t image = row && box->size.height ? (box->size.height - 1) * side->row_bytes + row : 0;
    side->slice_bytes = bytes_per_image && box->size.depth > 1 ? bytes_per_image : box->size.height * side->row_bytes;
    if (side->slice_bytes < image || side->slice_bytes % box->texel_bytes || side->slice_bytes > largest_pitch)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "bytes_per_image is %zu, but must be a multiple of %zu and hold an image of %zu bytes",
                        bytes_per_image, box->texel_bytes, image);
    *span = image && box->size.depth ? (box->size.depth - 1) * side->slice_bytes + image : 0;
    return true;
}

tbc_copy tbc_box_copy(const tbc_box *box, tbc_copy_side source, tbc_copy_side destination)
{
    tbc_copy copy = {source, destination, box->size.width * box->texel_bytes, box->size.height, box->size.depth};
    if (source.slice_bytes == copy.rows * source.row_bytes &&
        destination.slice_bytes == copy.rows * destination.row_bytes) {
        copy.rows *= copy.slices;
        copy.slices = 1;
    }
    if (source.row_bytes == copy.bytes && destination.row_bytes == copy.bytes) {
        copy.bytes *= copy.rows;
        copy.source.row_bytes = copy.destination.row_bytes = copy.bytes;
        copy.rows = 1;
    }
    return copy;
}

bool tbc_copy_now(tbc_device *device, tbc_copy copy, tbc_error **err)
{
    if (tbc_copy_is_empty(&copy))
        return true;
    double start = tbc_trace_clock();
    bool ok = device->backend->copy_now(device, &copy, err);
    tbc_trace_host(start, "%s %zu bytes", copy.source.host ? "write" : "read", copy.bytes * copy.rows * copy.slices);
    return ok;
}

static bool check_host_access(const tbc_texture *texture, tbc_error **err)
{
    return !texture || texture->info.storage != TBC_STORAGE_PRIVATE ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "%s is private; copy it through a buffer with a blit encoder",
                    tbc_object_title("texture", texture).text);
}

bool tbc_texture_upload(tbc_texture *texture, const tbc_region *region, const void *bytes, size_t bytes_per_row,
                        size_t bytes_per_image, tbc_error **err)
{
    tbc_box box;
    size_t span;
    tbc_copy_side host = tbc_host_side(bytes);
    return tbc_require(bytes, "the source", err) && tbc_texture_box(texture, region, &box, err) &&
           tbc_box_linear(&box, bytes_per_row, bytes_per_image, &host, &span, err) &&
           tbc_copy_now(texture->device, tbc_box_copy(&box, host, box.side), err);
}

bool tbc_texture_write(tbc_texture *texture, const tbc_region *region, const void *bytes, size_t bytes_per_row,
                       size_t bytes_per_image, tbc_error **err)
{
    return check_host_access(texture, err) &&
           tbc_texture_upload(texture, region, bytes, bytes_per_row, bytes_per_image, err);
}

bool tbc_texture_read(const tbc_texture *texture, const tbc_region *region, void *bytes, size_t bytes_per_row,
                      size_t bytes_per_image, tbc_error **err)
{
    tbc_box box;
    size_t span;
    tbc_copy_side host = tbc_host_side(bytes);
    return check_host_access(texture, err) && tbc_require(bytes, "the destination", err) &&
           tbc_texture_box(texture, region, &box, err) &&
           tbc_box_linear(&box, bytes_per_row, bytes_per_image, &host, &span, err) &&
           tbc_copy_now(texture->device, tbc_box_copy(&box, box.side, host), err);
}

tbc_slice_bytes tbc_texture_slice_bytes(const tbc_texture *texture, uint32_t level, size_t slice)
{
    const tbc_level_record *own = &texture->record.levels[level];
    return (tbc_slice_bytes){
        .offset = own->address + slice * own->slice_bytes - tbc_buffer_gpu_address(texture->memory),
        .length =
            (size_t)(own->height - 1) * own->row_bytes + (size_t)own->width * TBC_LAYOUT_BYTES(texture->record.layout),
    };
}
