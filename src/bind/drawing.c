#include "tombac/drawing.h"

#include <string.h>

#include "base/numbers.h"
#include "bind/bindings.h"
#include "runtime/object.h"

struct tbc_drawing {
    tbc_object object;
    tbc_drawing_desc desc; // Holds references to the bindings.
    const tbc_binding *indices, *indirect;
    uint32_t attribute_slots[TBC_VERTEX_ATTRIBUTES];
    tbc_render_pipeline *pipeline;
    tbc_depth_stencil_state *depth_state;
    tbc_texture *depth;
};

static void destroy(void *object)
{
    tbc_drawing *drawing = object;
    tbc_release(drawing->pipeline);
    tbc_release(drawing->depth_state);
    tbc_release(drawing->depth);
    tbc_bindings_release(drawing->desc.vertex);
    tbc_bindings_release(drawing->desc.fragment);
}

static bool describe_attributes(tbc_drawing *drawing, tbc_render_pipeline_desc *pipeline, size_t *rows, tbc_error **err)
{
    uint32_t taken = 0;
    EACH_BOUND (place, drawing->desc.vertex) {
        if (place->info.kind == TBC_BINDING_BUFFER && place->info.index < TBC_BUFFER_SLOTS)
            taken |= 1U << place->info.index;
    }
    EACH_BOUND (place, drawing->desc.vertex) {
        const tbc_binding *info = &place->info;
        if (info->kind != TBC_BINDING_ATTRIBUTE || info->index >= TBC_VERTEX_ATTRIBUTES)
            continue;
        uint32_t slot = (uint32_t)__builtin_ctz(~taken);
        if (slot == TBC_BUFFER_SLOTS)
            return tbc_fail(err, TBC_ERROR_LIMIT, "no buffer slot is left for the attribute '%s'", info->name);
        const tbc_layout *layout = tbc_place_layout(drawing->desc.vertex, place, err);
        if (!layout)
            return false;
        taken |= 1U << slot;
        drawing->attribute_slots[info->index] = slot;
        pipeline->attributes[info->index] =
            (tbc_vertex_attribute){.components = info->components, .buffer_index = slot};
        pipeline->layouts[slot].stride = (uint32_t)layout->size;
        *rows = TBC_MIN(*rows, info->length / layout->size);
    }
    return true;
}

static bool describe_targets(const tbc_drawing *drawing, tbc_render_pipeline_desc *pipeline, tbc_texture_desc *depth,
                             tbc_error **err)
{
    static const tbc_blend blends[] = {
        [TBC_BLEND_MODE_ALPHA] = {TBC_BLEND_SOURCE_ALPHA, TBC_BLEND_ONE_MINUS_SOURCE_ALPHA, TBC_BLEND_ADD},
        [TBC_BLEND_MODE_ADD] = {TBC_BLEND_ONE, TBC_BLEND_ONE, TBC_BLEND_ADD},
    };
    tbc_blend_mode mode = drawing->desc.blend;
    if ((uint32_t)mode >= TBC_COUNT(blends))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "there is no blend mode %d", mode);
    EACH_BOUND (place, drawing->desc.fragment) {
        if (place->info.kind != TBC_BINDING_COLOR || place->info.index >= TBC_COLOR_TARGETS)
            continue;
        const tbc_texture_info *info = tbc_texture_get_info(place->info.texture);
        if (depth->width && (info->width != depth->width || info->height != depth->height))
            return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' is %zux%zu, but the target before it is %zux%zu",
                            place->info.name, info->width, info->height, depth->width, depth->height);
        pipeline->colors[place->info.index] = (tbc_color_target){info->format, mode, blends[mode], blends[mode], 0};
        depth->width = info->width;
        depth->height = info->height;
    }
    return depth->width || tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                                    "'%s' needs a render target to draw into, as in color0=zeros:640x360",
                                    drawing->desc.fragment->reflection->name);
}

static bool find_extra(const tbc_drawing *drawing, const char *name, const tbc_binding **extra, tbc_error **err)
{
    const tbc_place *place = name ? tbc_place_find_uploaded(drawing->desc.vertex, name, err) : NULL;
    *extra = place ? &place->info : NULL;
    return !name || (place && (place->info.buffer ||
                               tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' has no buffer of its own", name)));
}

// Attributes are 0 past their end, which would hide a slip in the count.
static bool settle_count(tbc_drawing *drawing, size_t rows, tbc_error **err)
{
    tbc_drawing_desc *desc = &drawing->desc;
    if (!find_extra(drawing, desc->indices, &drawing->indices, err) ||
        !find_extra(drawing, desc->indirect, &drawing->indirect, err))
        return false;
    const tbc_binding *indices = drawing->indices;
    if (indices && indices->type->scalar != TBC_SCALAR_USHORT && indices->type->scalar != TBC_SCALAR_UINT)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "indices are ushort or uint, not %s", indices->type->name);
    if (drawing->indirect)
        return true;
    size_t available = indices ? indices->length / indices->type->size : rows;
    desc->count = desc->count ? desc->count : available;
    if (desc->count == SIZE_MAX)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "'%s' has no attributes, so it needs a number of vertices",
                        desc->vertex->reflection->name);
    return desc->count <= available ||
           tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "the draw takes %zu %s, but only %zu were given", desc->count,
                    indices ? "indices" : "rows of each attribute", available);
}

static bool prepare(tbc_drawing *drawing, tbc_error **err)
{
    const tbc_drawing_desc *desc = &drawing->desc;
    tbc_device *device = desc->vertex->device;
    tbc_texture_desc depth = {.format = TBC_FORMAT_DEPTH32_FLOAT, .storage = TBC_STORAGE_PRIVATE, .label = "depth"};
    tbc_render_pipeline_desc pipeline = {.vertex_function = desc->vertex->function,
                                         .fragment_function = desc->fragment->function,
                                         .depth_format = desc->depth ? depth.format : TBC_FORMAT_DEFAULT};
    size_t rows = SIZE_MAX;
    if (!describe_attributes(drawing, &pipeline, &rows, err) || !describe_targets(drawing, &pipeline, &depth, err) ||
        !settle_count(drawing, rows, err))
        return false;
    drawing->pipeline = tbc_render_pipeline_create(device, &pipeline, err);
    if (!drawing->pipeline || !desc->depth)
        return drawing->pipeline;
    const tbc_depth_stencil_desc state = {.depth_compare = desc->depth, .depth_write = true};
    drawing->depth_state = tbc_depth_stencil_state_create(device, &state, err);
    drawing->depth = drawing->depth_state ? tbc_texture_create(device, &depth, err) : NULL;
    return drawing->depth;
}

tbc_drawing *tbc_drawing_create_sized(const tbc_drawing_desc *given, size_t given_size, tbc_error **err)
{
    tbc_drawing_desc desc;
    if (!tbc_desc_read(&desc, sizeof desc, given, given_size, err))
        return NULL;
    if (!desc.vertex || !desc.fragment || !desc.vertex->uploaded || !desc.fragment->uploaded) {
        tbc_fail(err, TBC_ERROR_INVALID_STATE, "a drawing needs two sets of bindings, both uploaded");
        return NULL;
    }
    tbc_drawing *drawing = tbc_object_create(sizeof *drawing, NULL, destroy, err);
    if (!drawing)
        return NULL;
    drawing->desc = desc;
    tbc_bindings_retain(desc.vertex);
    tbc_bindings_retain(desc.fragment);
    return tbc_object_finish(drawing, prepare(drawing, err));
}

TBC_DEFINE_REFERENCES(tbc_drawing)

static void encode_place(const tbc_drawing *drawing, const tbc_binding *info, tbc_stage stage,
                         tbc_render_encoder *encoder)
{
    if (info->nested) {
        tbc_render_encoder_use_buffer(encoder, info->buffer, info->access);
        tbc_render_encoder_use_texture(encoder, info->texture, info->access);
        tbc_render_encoder_use_sampler(encoder, info->sampler);
    } else if (info->kind == TBC_BINDING_ATTRIBUTE) {
        tbc_render_encoder_set_buffer(encoder, stage, info->buffer, info->offset,
                                      drawing->attribute_slots[info->index]);
    } else if (info->kind == TBC_BINDING_BUFFER && info->bytes) {
        tbc_render_encoder_set_bytes(encoder, stage, info->bytes, info->length, info->index);
    } else if (info->kind == TBC_BINDING_BUFFER) {
        tbc_render_encoder_set_buffer(encoder, stage, info->buffer, info->offset, info->index);
    } else if (info->kind == TBC_BINDING_TEXTURE) {
        tbc_render_encoder_set_texture(encoder, stage, info->texture, info->index);
    } else if (info->kind == TBC_BINDING_SAMPLER) {
        tbc_render_encoder_set_sampler(encoder, stage, info->sampler, info->index);
    }
}

static tbc_draw_desc describe_draw(const tbc_drawing *drawing)
{
    const tbc_binding *indices = drawing->indices, *indirect = drawing->indirect;
    return (tbc_draw_desc){
        .primitive = drawing->desc.primitive,
        .count = drawing->desc.count,
        .instance_count = drawing->desc.instance_count,
        .indices = indices ? indices->buffer : NULL,
        .index_offset = indices ? indices->offset : 0,
        .index_type = indices && indices->type->scalar == TBC_SCALAR_UINT ? TBC_INDEX_UINT32 : TBC_INDEX_UINT16,
        .indirect = indirect ? indirect->buffer : NULL,
        .indirect_offset = indirect ? indirect->offset : 0,
    };
}

void tbc_drawing_encode(const tbc_drawing *drawing, tbc_command_buffer *commands)
{
    if (!drawing)
        return;
    tbc_render_pass_desc pass = {.depth.texture = drawing->depth};
    EACH_BOUND (place, drawing->desc.fragment) {
        if (place->info.kind == TBC_BINDING_COLOR && place->info.index < TBC_COLOR_TARGETS)
            pass.colors[place->info.index] = (tbc_attachment){.texture = place->info.texture, .load = TBC_LOAD_LOAD};
    }
    tbc_render_encoder *encoder = tbc_render_encoder_begin(commands, &pass);
    tbc_render_encoder_set_pipeline(encoder, drawing->pipeline);
    tbc_render_encoder_set_cull_mode(encoder, drawing->desc.cull);
    tbc_render_encoder_set_depth_stencil_state(encoder, drawing->depth_state);
    for (tbc_stage stage = TBC_STAGE_VERTEX; stage <= TBC_STAGE_FRAGMENT; stage++) {
        EACH_BOUND (place, stage == TBC_STAGE_VERTEX ? drawing->desc.vertex : drawing->desc.fragment) {
            if (place->info.required || place->info.nested)
                encode_place(drawing, &place->info, stage, encoder);
        }
    }
    const tbc_draw_desc draw = describe_draw(drawing);
    tbc_render_encoder_draw(encoder, &draw);
    tbc_render_encoder_end(encoder);
}

static bool skip(const char **name, const char *prefix)
{
    bool found = strncmp(*name, prefix, strlen(prefix)) == 0;
    *name += found ? strlen(prefix) : 0;
    return found;
}

tbc_bindings *tbc_drawing_find_bindings(tbc_bindings *vertex, tbc_bindings *fragment, const char **name,
                                        tbc_error **err)
{
    if (!tbc_require(name ? *name : NULL, "the argument's name", err))
        return NULL;
    if (skip(name, "vertex."))
        return tbc_bindings_find(vertex, *name, err) ? vertex : NULL;
    if (skip(name, "fragment."))
        return tbc_bindings_find(fragment, *name, err) ? fragment : NULL;
    tbc_error *errors[2] = {0};
    bool in_vertex = tbc_bindings_find(vertex, *name, &errors[0]);
    bool in_fragment = tbc_bindings_find(fragment, *name, &errors[1]);
    if (in_vertex && in_fragment)
        tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "both functions take '%s'; write vertex.%s or fragment.%s", *name,
                 *name, *name);
    else if (!in_vertex && !in_fragment)
        tbc_fail(err, tbc_error_get_code(errors[0]), "%s\n%s", tbc_error_message(errors[0]),
                 tbc_error_message(errors[1]));
    tbc_error_release(errors[0]);
    tbc_error_release(errors[1]);
    return in_vertex == in_fragment ? NULL : in_vertex ? vertex : fragment;
}
