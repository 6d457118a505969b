// Making textures and views: their limits, and where their levels lie.
#include "base/numbers.h"
#include "runtime/devices.h"
#include "runtime/object.h"
#include "runtime/resource.h"

enum {
    MAX_SIDE = 16384,
    MAX_VOLUME_SIDE = 2048,
    MAX_LAYERS = 2048,
    MAX_BUFFER_TEXELS = 1 << 28,
    GPU_ROW_ALIGNMENT = 32,
    LEVEL_ALIGNMENT = 512,
    ALL_USAGE = TBC_USAGE_SHADER_READ | TBC_USAGE_SHADER_WRITE | TBC_USAGE_RENDER_TARGET | TBC_USAGE_PIXEL_FORMAT_VIEW,
};

typedef struct texture_kind {
    const char *name;
    tbc_size largest;
    size_t layers, faces;
    tbc_texture_type family; // Views may change the type within it.
} texture_kind;

static const texture_kind kinds[] = {
    [TBC_TEXTURE_2D] = {"2-D", {MAX_SIDE, MAX_SIDE, 1}, 1, 1, TBC_TEXTURE_2D},
    [TBC_TEXTURE_2D_ARRAY] = {"2-D array", {MAX_SIDE, MAX_SIDE, 1}, MAX_LAYERS, 1, TBC_TEXTURE_2D},
    [TBC_TEXTURE_1D] = {"1-D", {MAX_SIDE, 1, 1}, 1, 1, TBC_TEXTURE_1D},
    [TBC_TEXTURE_1D_ARRAY] = {"1-D array", {MAX_SIDE, 1, 1}, MAX_LAYERS, 1, TBC_TEXTURE_1D},
    [TBC_TEXTURE_3D] = {"3-D", {MAX_VOLUME_SIDE, MAX_VOLUME_SIDE, MAX_VOLUME_SIDE}, 1, 1, TBC_TEXTURE_3D},
    [TBC_TEXTURE_CUBE] = {"cube", {MAX_SIDE, MAX_SIDE, 1}, 1, 6, TBC_TEXTURE_2D},
    [TBC_TEXTURE_CUBE_ARRAY] = {"cube array", {MAX_SIDE, MAX_SIDE, 1}, MAX_LAYERS / 6, 6, TBC_TEXTURE_2D},
    [TBC_TEXTURE_BUFFER] = {"buffer", {MAX_BUFFER_TEXELS, 1, 1}, 1, 1, TBC_TEXTURE_BUFFER},
};

#define FAIL(texture, code, format, ...)                                                                               \
    tbc_fail(err, code, "%s " format, tbc_object_title("texture", texture).text, __VA_ARGS__)

const char *tbc_texture_type_name(tbc_texture_type type)
{
    return (unsigned)type < TBC_COUNT(kinds) ? kinds[type].name : "multisample";
}

const char *tbc_texture_format_name(const tbc_texture *texture)
{
    return tbc_pixel_format_get_info(texture->info.format)->name;
}

static void destroy(void *object)
{
    tbc_texture *texture = object;
    if (texture->record_address && texture->device->backend->texture_destroy)
        texture->device->backend->texture_destroy(texture);
    tbc_release(texture->memory);
    tbc_release(texture->device);
}

static tbc_texture *create(tbc_device *device, tbc_texture_info info, tbc_error **err)
{
    tbc_texture *texture = tbc_object_create(sizeof *texture, info.label, destroy, err);
    if (!texture)
        return NULL;
    texture->device = tbc_retain(device);
    texture->info = info;
    texture->info.label = texture->object.label;
    texture->record.layout = tbc_pixel_format_layout(info.format);
    return texture;
}

static bool check_enums(const tbc_texture *texture, tbc_error **err)
{
    const tbc_texture_info *info = &texture->info;
    if (info->type == TBC_TEXTURE_2D_MULTISAMPLE || info->type == TBC_TEXTURE_2D_MULTISAMPLE_ARRAY)
        return FAIL(texture, TBC_ERROR_UNSUPPORTED, "is a %s texture, which Tombac does not support", "multisample");
    if ((unsigned)info->type >= TBC_COUNT(kinds))
        return FAIL(texture, TBC_ERROR_INVALID_ARGUMENT, "has the unknown type %d", info->type);
    if (!texture->record.layout)
        return FAIL(texture, TBC_ERROR_UNSUPPORTED, "has pixel format %d, which is not in tbc_pixel_format",
                    info->format);
    if ((unsigned)info->storage > TBC_STORAGE_PRIVATE || info->usage & ~(uint32_t)ALL_USAGE)
        return FAIL(texture, TBC_ERROR_INVALID_ARGUMENT, "has an unknown storage mode (%d) or usage (%#x)",
                    info->storage, info->usage);
    return true;
}

static uint32_t full_chain(const tbc_texture_info *info)
{
    uint32_t levels = 1;
    bool has_levels = kinds[info->type].largest.height > 1;
    for (size_t side = TBC_MAX(info->width, TBC_MAX(info->height, info->depth)); has_levels && side > 1; side /= 2)
        levels++;
    return levels;
}

static bool check_shape(const tbc_texture *texture, tbc_error **err)
{
    const tbc_texture_info *info = &texture->info;
    const texture_kind *kind = &kinds[info->type];
    if (!info->width)
        return FAIL(texture, TBC_ERROR_INVALID_ARGUMENT, "has width %zu; it needs at least one texel", info->width);
    if (info->width > kind->largest.width || info->height > kind->largest.height || info->depth > kind->largest.depth)
        return FAIL(texture, TBC_ERROR_LIMIT, "is %zux%zux%zu, but a %s texture is at most %zux%zux%zu", info->width,
                    info->height, info->depth, kind->name, kind->largest.width, kind->largest.height,
                    kind->largest.depth);
    if (info->array_length > kind->layers)
        return FAIL(texture, TBC_ERROR_LIMIT, "has %zu layers, but a %s texture has at most %zu", info->array_length,
                    kind->name, kind->layers);
    if (kind->faces > 1 && info->width != info->height)
        return FAIL(texture, TBC_ERROR_INVALID_ARGUMENT, "is %zux%zu, but a cube's faces are square", info->width,
                    info->height);
    return info->mip_levels <= full_chain(info) ||
           FAIL(texture, TBC_ERROR_INVALID_ARGUMENT, "has %u mip levels, but its type and size allow %u",
                info->mip_levels, full_chain(info));
}

static uint32_t halved(size_t side, uint32_t level)
{
    return (uint32_t)TBC_MAX(side >> level, 1);
}

// Sets the levels as if the texture lay at address 0, and returns its length.
static size_t lay_out(tbc_texture *texture)
{
    const tbc_texture_info *info = &texture->info;
    size_t length = 0, row_alignment = texture->device->info.is_gpu ? GPU_ROW_ALIGNMENT : 1;
    texture->record.level_count = info->mip_levels;
    for (uint32_t i = 0; i < info->mip_levels; i++) {
        tbc_level_record *level = &texture->record.levels[i];
        level->address = tbc_round_up(length, LEVEL_ALIGNMENT);
        level->width = halved(info->width, i);
        level->height = halved(info->height, i);
        level->depth = halved(info->depth, i) * (uint32_t)(info->array_length * kinds[info->type].faces);
        uint64_t row = tbc_round_up((uint64_t)level->width * TBC_LAYOUT_BYTES(texture->record.layout), row_alignment);
        level->row_bytes = (uint32_t)row; // Wraps only for a buffer texture of 4 GiB, which has one row.
        level->slice_bytes = row * level->height;
        length = level->address + level->slice_bytes * level->depth;
    }
    return length;
}

static bool allocate(tbc_texture *texture, tbc_error **err)
{
    size_t length = lay_out(texture);
    if (length > texture->device->info.max_buffer_length)
        return FAIL(texture, TBC_ERROR_LIMIT, "needs %zu bytes, but device %s allows %zu", length,
                    texture->device->info.id, texture->device->info.max_buffer_length);
    tbc_buffer_desc desc = {.length = length, .storage = TBC_STORAGE_PRIVATE, .label = texture->object.label};
    texture->memory = tbc_buffer_create(texture->device, &desc, err);
    for (uint32_t i = 0; i < texture->record.level_count; i++)
        texture->record.levels[i].address += tbc_buffer_gpu_address(texture->memory);
    return texture->memory != NULL;
}

static bool place_in_buffer(tbc_texture *texture, const tbc_texture_desc *desc, tbc_error **err)
{
    tbc_texture_info *info = &texture->info;
    if ((info->type != TBC_TEXTURE_2D && info->type != TBC_TEXTURE_BUFFER) || info->mip_levels != 1)
        return FAIL(texture, TBC_ERROR_INVALID_ARGUMENT,
                    "is a %s texture of %u levels, but one over a buffer must be a 2-D or buffer texture of one",
                    kinds[info->type].name, info->mip_levels);
    tbc_box box = {.size = {info->width, info->height, 1}, .texel_bytes = TBC_LAYOUT_BYTES(texture->record.layout)};
    tbc_copy_side side = tbc_device_side(desc->buffer, desc->buffer_offset);
    size_t span;
    if (!tbc_device_owns(texture->device, desc->buffer->device, "buffer", desc->buffer, err) ||
        !tbc_box_linear(&box, desc->bytes_per_row, 0, &side, &span, err) ||
        !tbc_buffer_check_range(desc->buffer, desc->buffer_offset, span, err))
        return false;
    if (side.address % box.texel_bytes || (info->height > 1 && side.row_bytes > INT32_MAX))
        return FAIL(texture, TBC_ERROR_INVALID_ARGUMENT,
                    "has offset %zu and pitch %zu; it must start at a multiple of %zu bytes, with a pitch under 2 GiB",
                    desc->buffer_offset, side.row_bytes, box.texel_bytes);
    texture->memory = tbc_retain(desc->buffer);
    info->storage = desc->buffer->memory.storage;
    texture->record.level_count = 1;
    texture->record.levels[0] = (tbc_level_record){
        side.address, side.slice_bytes, (uint32_t)side.row_bytes, (uint32_t)info->width, (uint32_t)info->height, 1};
    return true;
}

static tbc_texture_info with_defaults(const tbc_texture_desc *desc)
{
    bool cube = desc->type == TBC_TEXTURE_CUBE || desc->type == TBC_TEXTURE_CUBE_ARRAY;
    tbc_texture_info info = {
        .type = desc->type,
        .format = desc->format ? desc->format : TBC_FORMAT_RGBA8_UNORM,
        .width = desc->width,
        .height = !desc->height && cube ? desc->width : TBC_MAX(desc->height, 1),
        .depth = TBC_MAX(desc->depth, 1),
        .array_length = TBC_MAX(desc->array_length, 1),
        .mip_levels = TBC_MAX(desc->mip_levels, 1),
        .usage = desc->usage ? desc->usage : ALL_USAGE,
        .storage = desc->storage,
        .label = desc->label,
    };
    if (info.mip_levels == TBC_ALL_MIP_LEVELS && (unsigned)info.type < TBC_COUNT(kinds))
        info.mip_levels = full_chain(&info);
    return info;
}

static tbc_texture *publish(tbc_texture *texture, bool ok, tbc_error **err)
{
    return tbc_object_finish(texture, ok && texture->device->backend->texture_create(texture, err));
}

tbc_texture *tbc_texture_create_sized(tbc_device *device, const tbc_texture_desc *given, size_t given_size,
                                      tbc_error **err)
{
    tbc_texture_desc desc;
    if (!tbc_require(device, "the texture's device", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_texture *texture = create(device, with_defaults(&desc), err);
    bool ok = texture && check_enums(texture, err) && check_shape(texture, err) &&
              (desc.buffer ? place_in_buffer(texture, &desc, err) : allocate(texture, err)) &&
              (!desc.contents || tbc_texture_upload(texture, NULL, desc.contents, 0, 0, err));
    return publish(texture, ok, err);
}

// Points `view` at levels and slices of `base`, and gives it their size.
static void select_levels(tbc_texture *view, const tbc_texture *base, const tbc_texture_view_desc *desc)
{
    bool volume = base->info.type == TBC_TEXTURE_3D;
    view->memory = tbc_retain(base->memory);
    view->info.mip_levels = view->record.level_count = desc->level_count;
    for (uint32_t i = 0; i < desc->level_count; i++) {
        tbc_level_record *level = &view->record.levels[i];
        *level = base->record.levels[desc->first_level + i];
        level->address += desc->first_slice * level->slice_bytes;
        level->depth = volume ? level->depth : (uint32_t)desc->slice_count;
    }
    view->info.width = view->record.levels[0].width;
    view->info.height = view->record.levels[0].height;
    view->info.depth = volume ? view->record.levels[0].depth : 1;
    view->info.array_length = desc->slice_count / kinds[view->info.type].faces;
}

static size_t slice_count(const tbc_texture *texture)
{
    return texture->info.array_length * kinds[texture->info.type].faces;
}

// Also fills in the counts.
static bool check_view(const tbc_texture *view, const tbc_texture *base, tbc_texture_view_desc *desc, tbc_error **err)
{
    const texture_kind *kind = &kinds[view->info.type];
    if (kind->family != kinds[base->info.type].family)
        return FAIL(base, TBC_ERROR_INVALID_ARGUMENT, "is a %s texture, which cannot be viewed as a %s one",
                    kinds[base->info.type].name, kind->name);
    if (TBC_LAYOUT_BYTES(view->record.layout) != TBC_LAYOUT_BYTES(base->record.layout))
        return FAIL(base, TBC_ERROR_INVALID_ARGUMENT,
                    "is %s, which cannot be viewed as %s: their texels differ in size", tbc_texture_format_name(base),
                    tbc_texture_format_name(view));
    uint32_t levels = base->info.mip_levels;
    if (desc->first_level >= levels || desc->level_count > levels - desc->first_level)
        return FAIL(base, TBC_ERROR_INVALID_ARGUMENT, "has %u levels, so a view cannot take %u from level %u", levels,
                    desc->level_count, desc->first_level);
    size_t slices = slice_count(base);
    if (desc->first_slice >= slices || desc->slice_count > slices - desc->first_slice)
        return FAIL(base, TBC_ERROR_INVALID_ARGUMENT, "has %zu slices, so a view cannot take %zu from slice %zu",
                    slices, desc->slice_count, desc->first_slice);
    desc->level_count = desc->level_count ? desc->level_count : levels - desc->first_level;
    desc->slice_count = desc->slice_count ? desc->slice_count : slices - desc->first_slice;
    return desc->slice_count % kind->faces == 0 ||
           FAIL(base, TBC_ERROR_INVALID_ARGUMENT, "cannot be viewed as cubes of %zu slices; each takes 6",
                desc->slice_count);
}

tbc_texture *tbc_texture_create_view_sized(tbc_texture *texture, const tbc_texture_view_desc *given, size_t given_size,
                                           tbc_error **err)
{
    tbc_texture_view_desc desc;
    if (!tbc_require(texture, "the view's texture", err) || !tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    tbc_texture_info info = texture->info;
    info.format = desc.format ? desc.format : info.format;
    info.type = desc.change_type ? desc.type : info.type;
    info.label = desc.label ? desc.label : info.label;
    tbc_texture *view = create(texture->device, info, err);
    if (!view || !check_enums(view, err) || !check_view(view, texture, &desc, err))
        return tbc_object_finish(view, false);
    select_levels(view, texture, &desc);
    return publish(view, check_shape(view, err), err);
}

tbc_texture *tbc_texture_level_view(tbc_texture *texture, uint32_t level, tbc_texture_type type, tbc_error **err)
{
    tbc_texture_info info = texture->info;
    info.type = type;
    info.usage = ALL_USAGE;
    tbc_texture *view = create(texture->device, info, err);
    if (view)
        select_levels(
            view, texture,
            &(tbc_texture_view_desc){.first_level = level, .level_count = 1, .slice_count = slice_count(texture)});
    return publish(view, view != NULL, err);
}

TBC_DEFINE_REFERENCES(tbc_texture)

tbc_device *tbc_texture_device(const tbc_texture *texture)
{
    return texture ? texture->device : NULL;
}

const tbc_texture_info *tbc_texture_get_info(const tbc_texture *texture)
{
    return texture ? &texture->info : NULL;
}

tbc_size tbc_texture_level_size(const tbc_texture *texture, size_t level)
{
    if (!texture || level >= texture->record.level_count)
        return (tbc_size){0};
    const tbc_level_record *record = &texture->record.levels[level];
    return (tbc_size){record->width, record->height, record->depth};
}

uint64_t tbc_texture_resource_id(const tbc_texture *texture)
{
    return texture ? texture->record_address : 0;
}
