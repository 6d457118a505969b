// Every blit but mipmap generation is recorded as a strided copy or fill between addresses.
#include "base/numbers.h"
#include "runtime/command_buffer.h"
#include "runtime/mipmaps.h"
#include "runtime/object.h"
#include "runtime/resource.h"

struct tbc_blit_encoder {
    tbc_encoder base;
};

tbc_blit_encoder *tbc_blit_encoder_begin_sized(tbc_command_buffer *commands, const tbc_blit_encoder_desc *given,
                                               size_t given_size)
{
    tbc_blit_encoder_desc desc;
    tbc_commands_read_desc(commands, &desc, sizeof desc, given, given_size);
    return tbc_encoder_begin(commands, sizeof(tbc_blit_encoder), "blit", desc.label);
}

TBC_DEFINE_ENCODER(tbc_blit_encoder)

// Whether recording goes on with `object`, which is then kept alive.
static bool use(tbc_blit_encoder *encoder, const char *kind, void *object, const tbc_device *owner)
{
    if (!tbc_encoder_is_recording((tbc_encoder *)encoder))
        return false;
    if (!object)
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT, "a blit's %s is NULL", kind);
    return object && tbc_encoder_hold(&encoder->base, kind, object, owner);
}

static bool use_buffer(tbc_blit_encoder *encoder, tbc_buffer *buffer, size_t offset, size_t length)
{
    if (!use(encoder, "buffer", buffer, tbc_buffer_device(buffer)))
        return false;
    tbc_error *error = NULL;
    tbc_buffer_check_range(buffer, offset, length, &error);
    return tbc_commands_keep_error(encoder->base.commands, error);
}

static bool use_texture(tbc_blit_encoder *encoder, tbc_texture *texture, const tbc_region *region, tbc_box *box)
{
    if (!use(encoder, "texture", texture, tbc_texture_device(texture)))
        return false;
    tbc_error *error = NULL;
    tbc_texture_box(texture, region, box, &error);
    return tbc_commands_keep_error(encoder->base.commands, error);
}

static tbc_command *add(tbc_blit_encoder *encoder, tbc_command_kind kind, const char *name, const tbc_copy *area)
{
    tbc_command *command = tbc_copy_is_empty(area) ? NULL : tbc_encoder_add(&encoder->base, kind, name);
    if (command)
        command->timing.bytes = area->bytes * area->rows * area->slices;
    return command;
}

// Each side's runs ascend, so two that overlap are met by walking both in step.
static bool overlaps(const tbc_copy *copy)
{
    size_t runs = copy->rows * copy->slices;
    if (tbc_copy_run_address(copy, &copy->source, runs - 1) + copy->bytes <= copy->destination.address ||
        tbc_copy_run_address(copy, &copy->destination, runs - 1) + copy->bytes <= copy->source.address)
        return false;
    for (size_t from = 0, to = 0; from < runs && to < runs;) {
        uint64_t source = tbc_copy_run_address(copy, &copy->source, from),
                 destination = tbc_copy_run_address(copy, &copy->destination, to);
        if (source + copy->bytes <= destination)
            from++;
        else if (destination + copy->bytes <= source)
            to++;
        else
            return true;
    }
    return false;
}

static void add_copy(tbc_blit_encoder *encoder, const char *name, tbc_copy copy)
{
    if (!tbc_copy_is_empty(&copy) && overlaps(&copy))
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                          "%s: the source and the destination overlap; copy through a third resource", name);
    tbc_command *command = add(encoder, TBC_COMMAND_COPY, name, &copy);
    if (command)
        command->copy = copy;
}

static void add_fill(tbc_blit_encoder *encoder, const char *name, tbc_copy area, uint8_t value)
{
    tbc_command *command = add(encoder, TBC_COMMAND_FILL, name, &area);
    if (command)
        command->fill = (tbc_fill){area, value};
}

void tbc_blit_encoder_copy_buffer(tbc_blit_encoder *encoder, tbc_buffer *source, size_t source_offset,
                                  tbc_buffer *destination, size_t destination_offset, size_t length)
{
    if (use_buffer(encoder, source, source_offset, length) &&
        use_buffer(encoder, destination, destination_offset, length))
        add_copy(encoder, "copy buffer",
                 tbc_copy_run(tbc_device_side(source, source_offset), tbc_device_side(destination, destination_offset),
                              length));
}

// The buffer's side of a copy to or from `box`.
static bool use_linear(tbc_blit_encoder *encoder, const tbc_box *box, tbc_buffer *buffer, size_t offset,
                       size_t bytes_per_row, size_t bytes_per_image, tbc_copy_side *side)
{
    tbc_error *error = NULL;
    size_t span = 0;
    *side = (tbc_copy_side){.address = tbc_buffer_gpu_address(buffer) + offset};
    tbc_box_linear(box, bytes_per_row, bytes_per_image, side, &span, &error);
    return tbc_commands_keep_error(encoder->base.commands, error) && use_buffer(encoder, buffer, offset, span);
}

void tbc_blit_encoder_copy_buffer_to_texture(tbc_blit_encoder *encoder, tbc_buffer *source, size_t offset,
                                             size_t bytes_per_row, size_t bytes_per_image, tbc_texture *destination,
                                             const tbc_region *region)
{
    tbc_box box;
    tbc_copy_side side;
    if (use_texture(encoder, destination, region, &box) &&
        use_linear(encoder, &box, source, offset, bytes_per_row, bytes_per_image, &side))
        add_copy(encoder, "copy buffer to texture", tbc_box_copy(&box, side, box.side));
}

void tbc_blit_encoder_copy_texture_to_buffer(tbc_blit_encoder *encoder, tbc_texture *source, const tbc_region *region,
                                             tbc_buffer *destination, size_t offset, size_t bytes_per_row,
                                             size_t bytes_per_image)
{
    tbc_box box;
    tbc_copy_side side;
    if (use_texture(encoder, source, region, &box) &&
        use_linear(encoder, &box, destination, offset, bytes_per_row, bytes_per_image, &side))
        add_copy(encoder, "copy texture to buffer", tbc_box_copy(&box, box.side, side));
}

static uint32_t linear_layout(const tbc_texture *texture)
{
    uint32_t layout = tbc_pixel_format_layout(texture->info.format);
    return TBC_LAYOUT_ENCODING(layout) == TBC_ENCODING_SRGB ? layout - TBC_LAYOUT(0, 0, TBC_ENCODING_SRGB, 0) : layout;
}

void tbc_blit_encoder_copy_texture_region(tbc_blit_encoder *encoder, tbc_texture *source, const tbc_region *region,
                                          tbc_texture *destination, tbc_origin destination_origin,
                                          size_t destination_level)
{
    tbc_box from, to;
    if (!use_texture(encoder, source, region, &from) ||
        !use_texture(encoder, destination, &(tbc_region){destination_origin, from.size, destination_level}, &to))
        return;
    if (linear_layout(source) != linear_layout(destination))
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                          "cannot copy %s, which is %s, to %s, which is %s; convert with a kernel, or copy from a view",
                          tbc_object_title("texture", source).text, tbc_texture_format_name(source),
                          tbc_object_title("texture", destination).text, tbc_texture_format_name(destination));
    else
        add_copy(encoder, "copy texture", tbc_box_copy(&from, from.side, to.side));
}

void tbc_blit_encoder_copy_texture(tbc_blit_encoder *encoder, tbc_texture *source, tbc_texture *destination)
{
    tbc_box from, to;
    if (!use_texture(encoder, source, NULL, &from) || !use_texture(encoder, destination, NULL, &to))
        return;
    if (from.size.width != to.size.width || from.size.height != to.size.height || from.size.depth != to.size.depth)
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                          "cannot copy %s, which is %zux%zux%zu, to %s, which is %zux%zux%zu; copy a region",
                          tbc_object_title("texture", source).text, from.size.width, from.size.height, from.size.depth,
                          tbc_object_title("texture", destination).text, to.size.width, to.size.height, to.size.depth);
    for (size_t level = 0; level < TBC_MIN(source->info.mip_levels, destination->info.mip_levels); level++)
        tbc_blit_encoder_copy_texture_region(encoder, source, &(tbc_region){.level = level}, destination,
                                             (tbc_origin){0}, level);
}

void tbc_blit_encoder_fill_buffer(tbc_blit_encoder *encoder, tbc_buffer *buffer, size_t offset, size_t length,
                                  uint8_t value)
{
    if (use_buffer(encoder, buffer, offset, length))
        add_fill(encoder, "fill buffer", tbc_copy_run((tbc_copy_side){0}, tbc_device_side(buffer, offset), length),
                 value);
}

void tbc_blit_encoder_clear_texture(tbc_blit_encoder *encoder, tbc_texture *texture)
{
    tbc_box box;
    for (size_t level = 0; level == 0 || level < texture->info.mip_levels; level++) {
        if (!use_texture(encoder, texture, &(tbc_region){.level = level}, &box))
            return;
        add_fill(encoder, "clear texture", tbc_box_copy(&box, box.side, box.side), 0);
    }
}

void tbc_blit_encoder_generate_mipmaps(tbc_blit_encoder *encoder, tbc_texture *texture)
{
    if (!use(encoder, "texture", texture, tbc_texture_device(texture)))
        return;
    tbc_error *error = NULL;
    tbc_mipmaps_encode(&encoder->base, texture, &error);
    tbc_commands_keep_error(encoder->base.commands, error);
}

void tbc_blit_encoder_synchronize_buffer(tbc_blit_encoder *encoder, tbc_buffer *buffer)
{
    if (use_buffer(encoder, buffer, 0, 0) && tbc_buffer_is_mirrored(buffer))
        add_copy(encoder, "synchronize buffer",
                 tbc_copy_run(tbc_device_side(buffer, 0), tbc_host_side(buffer->memory.host), buffer->memory.length));
}
