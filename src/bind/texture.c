// Textures from arrays, and arrays from textures.
#include <stdio.h>

#include "base/numbers.h"
#include "bind/bindings.h"
#include "bind/texel.h"

static const struct {
    size_t rank; // Of an array for it, without the channels.
    const char *shape, *size;
} texture_types[] = {
    [TBC_TEXTURE_2D] = {2, "H, W", "WxH"},
    [TBC_TEXTURE_2D_ARRAY] = {3, "layers, H, W", "WxHxLAYERS"},
    [TBC_TEXTURE_1D] = {1, "W", "W"},
    [TBC_TEXTURE_1D_ARRAY] = {2, "layers, W", "WxLAYERS"},
    [TBC_TEXTURE_3D] = {3, "D, H, W", "WxHxD"},
    [TBC_TEXTURE_CUBE] = {3, "6, W, W", "WxW"},
    [TBC_TEXTURE_CUBE_ARRAY] = {3, "6 * cubes, W, W", "WxWxFACES, 6 faces for each cube"},
    [TBC_TEXTURE_BUFFER] = {1, "W", "W"},
    [TBC_TEXTURE_2D_MULTISAMPLE] = {2, "H, W", "WxH"},
    [TBC_TEXTURE_2D_MULTISAMPLE_ARRAY] = {3, "layers, H, W", "WxHxLAYERS"},
};

static bool is_cube(tbc_texture_type type)
{
    return type == TBC_TEXTURE_CUBE || type == TBC_TEXTURE_CUBE_ARRAY;
}

// Whether `shape`, which has no channels, suits the type.
static bool describe_size(tbc_texture_desc *desc, const tbc_shape *shape)
{
    size_t rank = texture_types[desc->type].rank;
    if (shape->rank != rank || !tbc_shape_count(shape))
        return false;
    size_t first = shape->axes[0];
    desc->width = shape->axes[rank - 1];
    if (rank > 1 && desc->type != TBC_TEXTURE_1D_ARRAY)
        desc->height = shape->axes[rank - 2];
    if (desc->type == TBC_TEXTURE_3D)
        desc->depth = first;
    else if (rank == 3 || desc->type == TBC_TEXTURE_1D_ARRAY)
        desc->array_length = is_cube(desc->type) ? first / 6 : first;
    return !is_cube(desc->type) ||
           (desc->width == desc->height && first % 6 == 0 && (first == 6 || desc->type == TBC_TEXTURE_CUBE_ARRAY));
}

// A picture is one layer, a row, or a cube's faces from top to bottom.
static void fit_picture(tbc_shape *shape, tbc_texture_type type)
{
    size_t height = shape->axes[0], width = shape->axes[1];
    if (texture_types[type].rank == 1 && height == 1)
        *shape = (tbc_shape){2, {width, shape->axes[2]}};
    else if (is_cube(type) && width && height % width == 0)
        *shape = (tbc_shape){4, {height / width, width, width, shape->axes[2]}};
    else if (texture_types[type].rank == 3)
        *shape = (tbc_shape){4, {1, height, width, shape->axes[2]}};
}

static bool read_shape(tbc_texture_desc *desc, const tbc_values *values, tbc_channels *channels, tbc_error **err)
{
    if (!values->dtype || values->layout.structured || values->layout.opaque)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "'%s' is a texture, and takes an array of numbers or a picture, not %s", desc->label,
                        values->dtype ? values->dtype : "raw bytes");
    tbc_shape shape = values->shape;
    if (values->layout.value_count > 1)
        tbc_shape_append(&shape, values->layout.value_count);
    if (channels->picture && shape.rank == 3)
        fit_picture(&shape, desc->type);
    channels->number = values->layout.runs[0].number;
    channels->count = shape.rank == texture_types[desc->type].rank + 1 ? shape.axes[--shape.rank] : 1;
    if (channels->count >= 1 && channels->count <= 4 && describe_size(desc, &shape))
        return true;
    tbc_text given = {0};
    tbc_shape_describe(&values->shape, &given);
    const char *wanted = texture_types[desc->type].shape;
    tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' needs the shape (%s) or (%s, 1 to 4 channels), not %s", desc->label,
             wanted, wanted, tbc_text_string(&given));
    tbc_text_free(&given);
    return false;
}

static const tbc_pixel_format_info *choose_format(const tbc_type *type, tbc_channels channels)
{
    const tbc_number_info *given = &tbc_numbers[channels.number], *shaded = &tbc_numbers[type->scalar];
    bool narrow = !given->floating && given->size <= 2, is_signed = given->lowest < 0;
    if (type->depth)
        return tbc_pixel_format_find(channels.number == TBC_SCALAR_USHORT ? "depth16unorm" : "depth32float");
    size_t size = narrow ? given->size : 4;
    const char *encoding = shaded->lowest < 0 ? "sint" : "uint";
    if (shaded->floating && narrow && channels.number != TBC_SCALAR_BOOL) {
        encoding = is_signed ? "snorm" : "unorm";
    } else if (shaded->floating) {
        encoding = "float";
        size = channels.number == TBC_SCALAR_HALF ? 2 : 4;
    } else if (narrow && shaded->lowest < 0 && !is_signed) {
        size *= 2;
    }
    char name[32];
    snprintf(name, sizeof name, "%.*s%zu%s", channels.count > 2 ? 4 : (int)channels.count, "rgba", 8 * size, encoding);
    return tbc_pixel_format_find(name);
}

static tbc_texture_desc start_desc(const tbc_type *type, const tbc_bind_options *options, const char *name)
{
    return (tbc_texture_desc){
        .type = type->texture_type, .mip_levels = options->mipmaps ? TBC_ALL_MIP_LEVELS : 1, .label = name};
}

// On the CPU a kernel can work in the array itself.
static bool wrap(tbc_device *device, tbc_texture_desc *desc, const tbc_block *block, tbc_contents *contents,
                 tbc_error **err)
{
    size_t alignment = tbc_pixel_format_get_info(desc->format)->bytes;
    if (block->owned || desc->type != TBC_TEXTURE_2D || desc->mip_levels != 1 || (uintptr_t)block->bytes % alignment ||
        tbc_device_get_info(device)->is_gpu)
        return true;
    contents->external = true;
    tbc_buffer_desc memory = {.length = block->size, .host_memory = block->bytes, .label = desc->label};
    return (desc->buffer = tbc_buffer_create(device, &memory, err));
}

// Makes the texture, which checks the size, and then its texels.
static bool prepare(tbc_device *device, const tbc_type *type, const char *name, tbc_values *values,
                    const tbc_bind_options *options, tbc_contents *contents, tbc_error **err)
{
    tbc_texture_desc desc = start_desc(type, options, name);
    tbc_channels channels = {.picture = options->flags & TBC_BIND_PICTURE};
    if (!read_shape(&desc, values, &channels, err))
        return false;
    const tbc_pixel_format_info *format = options->format ? options->format : choose_format(type, channels);
    if (channels.count > format->channels && !channels.picture)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s': the array has %zu channels, but %s has %u", name,
                        channels.count, format->name, format->channels);
    desc.format = format->format;
    bool same = tbc_texel_is_same(format, channels);
    if (same && options->flags & TBC_BIND_IN_PLACE && !wrap(device, &desc, &values->block, contents, err))
        return false;
    contents->texture = tbc_texture_create(device, &desc, err);
    tbc_buffer_release(desc.buffer);
    if (!contents->texture)
        return false;
    if (same) {
        contents->block = values->block;
        values->block.owned = false;
        return options->flags & TBC_BIND_BORROW || tbc_block_own(&contents->block, 0, err);
    }
    size_t count = tbc_values_count(values) / channels.count;
    return tbc_block_allocate(&contents->block, count * format->bytes, err) &&
           tbc_texels_encode(format, contents->block.bytes, channels, values->block.bytes, count, name, err);
}

bool tbc_bind_texture_values(tbc_bindings *bindings, tbc_place *place, tbc_values *values,
                             const tbc_bind_options *options, const tbc_array *target, tbc_error **err)
{
    tbc_contents contents = {.target = target, .target_layout = values->layout};
    bool ok = prepare(bindings->device, place->info.type, place->info.name, values, options, &contents, err);
    if (ok)
        tbc_place_fill(place, &contents);
    else
        tbc_contents_free(&contents);
    return ok;
}

tbc_texture *tbc_texture_create_from_array(tbc_device *device, tbc_texture_type type, tbc_scalar shaded,
                                           const tbc_array *array, const char *format, tbc_error **err)
{
    if (!device || (size_t)type >= TBC_COUNT(texture_types) || shaded < TBC_SCALAR_SHORT || shaded > TBC_SCALAR_FLOAT) {
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "a texture needs a device, a texture type and a component type");
        return NULL;
    }
    tbc_arena arena = {0};
    tbc_values values = {0};
    tbc_contents contents = {0};
    tbc_bind_options options = {.flags = TBC_BIND_BORROW};
    bool ok = tbc_bind_options_parse(&options, format, true, "texture", err) &&
              tbc_values_open(&values, array, &arena, err) &&
              prepare(device, &(tbc_type){.texture_type = type, .scalar = shaded}, "texture", &values, &options,
                      &contents, err) &&
              tbc_texture_write(contents.texture, NULL, contents.block.bytes, 0, 0, err);
    tbc_texture *texture = ok ? tbc_texture_retain(contents.texture) : NULL;
    tbc_contents_free(&contents);
    tbc_block_free(&values.block);
    tbc_arena_free(&arena);
    return texture;
}

static bool generate_texels(tbc_bindings *bindings, const tbc_pixel_format_info *format, tbc_block *block,
                            const char *name, tbc_error **err)
{
    tbc_channels channels = tbc_texel_channels(format);
    bool packed_floats = !format->stored && channels.number == TBC_SCALAR_FLOAT;
    tbc_layout layout = tbc_layout_of_number(channels.number, &bindings->arena);
    if (bindings->arena.failed)
        return tbc_fail_memory(err);
    if (!packed_floats)
        return tbc_generate_random(block, &layout, name, bindings->seed, err);
    size_t count = block->size / format->bytes;
    tbc_block floats = {.size = count * channels.count * sizeof(float)};
    bool ok = tbc_generate_random(&floats, &layout, name, bindings->seed, err) && tbc_block_own(block, 0, err) &&
              tbc_texels_encode(format, block->bytes, channels, floats.bytes, count, name, err);
    tbc_block_free(&floats);
    return ok;
}

bool tbc_bind_texture_generated(tbc_bindings *bindings, tbc_place *place, const tbc_shape *size, bool random,
                                const tbc_bind_options *options, tbc_error **err)
{
    const tbc_type *type = place->info.type;
    tbc_texture_desc desc = start_desc(type, options, place->info.name);
    tbc_shape shape = {0};
    if (texture_types[desc.type].rank == 3 && size->rank == 2)
        tbc_shape_append(&shape, is_cube(desc.type) ? 6 : 1);
    for (size_t i = size->rank; i-- > 0;)
        if (shape.rank || size->axes[i] != 1 || i < texture_types[desc.type].rank)
            tbc_shape_append(&shape, size->axes[i]);
    if (!describe_size(&desc, &shape))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is a %s, whose size is %s, with no side of 0",
                        desc.label, type->name, texture_types[desc.type].size);

    tbc_channels usual = {tbc_numbers[type->scalar].floating ? TBC_SCALAR_UCHAR : TBC_SCALAR_UINT, 4, false};
    const tbc_pixel_format_info *format = options->format ? options->format : choose_format(type, usual);
    desc.format = format->format;
    tbc_contents contents = {.texture = tbc_texture_create(bindings->device, &desc, err),
                             .block.size = tbc_shape_count(&shape) * format->bytes};
    bool ok = contents.texture && (!random || generate_texels(bindings, format, &contents.block, desc.label, err));
    if (ok)
        tbc_place_fill(place, &contents);
    else
        tbc_contents_free(&contents);
    return ok;
}

static const tbc_pixel_format_info *format_of(const tbc_texture *texture)
{
    return tbc_pixel_format_get_info(tbc_texture_get_info(texture)->format);
}

static bool read_texels(const tbc_texture *texture, size_t level, tbc_block *block, tbc_error **err)
{
    tbc_size size = tbc_texture_level_size(texture, level);
    return tbc_block_allocate(block, size.width * size.height * size.depth * format_of(texture)->bytes, err) &&
           tbc_texture_read(texture, &(tbc_region){.level = level}, block->bytes, 0, 0, err);
}

// Replaces the texels in `block` with their channels.
static bool decode(const tbc_texture *texture, tbc_channels channels, tbc_block *block, tbc_error **err)
{
    const tbc_pixel_format_info *format = format_of(texture);
    if (tbc_texel_is_same(format, channels))
        return true;
    size_t count = block->size / format->bytes;
    tbc_block values;
    bool ok = tbc_block_allocate(&values, count * channels.count * tbc_numbers[channels.number].size, err) &&
              tbc_texels_decode(format, block->bytes, channels, values.bytes, count,
                                tbc_texture_get_info(texture)->label, err);
    tbc_block_free(block);
    *block = values;
    return ok;
}

tbc_array *tbc_texture_to_array(const tbc_texture *texture, size_t level, uint32_t flags, tbc_error **err)
{
    const tbc_pixel_format_info *format = format_of(texture);
    tbc_texture_type type = tbc_texture_get_info(texture)->type;
    tbc_size size = tbc_texture_level_size(texture, level);
    tbc_channels channels = tbc_texel_channels(format);
    if (flags & TBC_BIND_PICTURE && format->normalized && (!format->stored || tbc_numbers[format->stored].lowest < 0))
        channels.number = TBC_SCALAR_FLOAT;
    tbc_shape shape = {0};
    if (texture_types[type].rank == 3 || type == TBC_TEXTURE_1D_ARRAY)
        tbc_shape_append(&shape, size.depth);
    if (shape.rank + 1 < texture_types[type].rank)
        tbc_shape_append(&shape, size.height);
    tbc_shape_append(&shape, size.width);
    if (channels.count > 1)
        tbc_shape_append(&shape, channels.count);

    tbc_block block;
    if (!read_texels(texture, level, &block, err) ||
        (!(flags & TBC_BIND_RAW) && !decode(texture, channels, &block, err))) {
        tbc_block_free(&block);
        return NULL;
    }
    if (flags & TBC_BIND_RAW)
        return tbc_array_create(NULL, &(tbc_shape){1, {block.size}}, &block, err);
    return tbc_array_create(tbc_numbers[channels.number].dtype, &shape, &block, err);
}

tbc_array *tbc_array_from_texture(const tbc_texture *texture, size_t level, tbc_error **err)
{
    if (texture)
        return tbc_texture_to_array(texture, level, 0, err);
    tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the texture is NULL");
    return NULL;
}

bool tbc_texture_download(const tbc_place *place, tbc_error **err)
{
    const tbc_contents *contents = &place->contents;
    size_t numbers = contents->target_layout.value_count;
    for (size_t i = 0; i < contents->target->rank; i++)
        numbers *= contents->target->shape[i];
    size_t texels = contents->block.size / format_of(contents->texture)->bytes;
    tbc_channels channels = {contents->target_layout.runs[0].number, numbers / texels, false};
    tbc_block after = {0}, before = {contents->block.bytes, contents->block.size, false};
    bool ok = read_texels(place->info.texture, 0, &after, err) && decode(place->info.texture, channels, &after, err) &&
              decode(contents->texture, channels, &before, err) &&
              tbc_array_store(contents->target, after.bytes, before.owned ? before.bytes : NULL, err);
    tbc_block_free(&after);
    tbc_block_free(&before);
    return ok;
}
