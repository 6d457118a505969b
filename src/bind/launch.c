// The default grid, and one whole dispatch.
#include <string.h>

#include "bind/bindings.h"
#include "runtime/object.h"
#include "tombac/timing.h"

static const double patience = 0.1; // Seconds.

static bool is_written(const tbc_place *place, tbc_binding_kind kind)
{
    return place->info.kind == kind && place->info.bound && place->info.access & TBC_ACCESS_WRITE;
}

static tbc_size keep_dimensions(tbc_size size, uint32_t dimensions)
{
    return (tbc_size){size.width, dimensions > 1 ? size.height : 1, dimensions > 2 ? size.depth : 1};
}

// A position may have more dimensions than the texture, or leave out its layers, if `loosely`.
static const tbc_place *find_texture(const tbc_bindings *bindings, uint32_t dimensions, bool loosely, tbc_size *threads)
{
    for (const tbc_place *place = bindings->places; place; place = place->next) {
        if (!is_written(place, TBC_BINDING_TEXTURE))
            continue;
        tbc_texture_type type = tbc_texture_get_info(place->info.texture)->type;
        tbc_size size = tbc_texture_level_size(place->info.texture, 0);
        uint32_t own = type == TBC_TEXTURE_1D || type == TBC_TEXTURE_BUFFER     ? 1
                       : type == TBC_TEXTURE_2D || type == TBC_TEXTURE_1D_ARRAY ? 2
                                                                                : 3;
        if (type == TBC_TEXTURE_1D_ARRAY)
            size = (tbc_size){size.width, size.depth, 1};
        if (own == dimensions || (loosely && dimensions > 1 && type != TBC_TEXTURE_3D)) {
            *threads = keep_dimensions(size, dimensions);
            return place;
        }
    }
    return NULL;
}

// A reference, such as a counter, says nothing of the grid, so it serves only when nothing else is written.
static tbc_place *find_buffer(const tbc_bindings *bindings)
{
    for (int reference = 0; reference < 2; reference++)
        for (tbc_place *place = bindings->places; place; place = place->next)
            if (is_written(place, TBC_BINDING_BUFFER) && place->reference == reference)
                return place;
    return NULL;
}

static bool measure_buffer(tbc_bindings *bindings, tbc_place *place, uint32_t dimensions, tbc_size *threads)
{
    const tbc_type *type = place->info.type;
    size_t offset, count = type->size ? place->info.length / type->size : 0;
    const tbc_contents *contents = &tbc_place_origin(bindings, place, &offset, NULL)->contents;
    bool holds_other_numbers = type->size == 1 && contents->dtype && contents->dtype[0] != '|';
    if (tbc_type_is_bytes(type) || holds_other_numbers || !count)
        return false;
    *threads = (tbc_size){count, 1, 1};
    if (dimensions == 1)
        return true;
    if (!contents->shape || contents->shape->rank < dimensions)
        return false;
    const size_t *axes = contents->shape->axes;
    *threads = dimensions == 2 ? (tbc_size){axes[1], axes[0], 1} : (tbc_size){axes[2], axes[1], axes[0]};
    return threads->width * threads->height * threads->depth == count;
}

static bool fail_to_guess(const tbc_bindings *bindings, const tbc_place *buffer, tbc_error **err)
{
    const char *kernel = bindings->reflection->name;
    uint32_t dimensions = bindings->reflection->position_dimensions;
    if (buffer && (dimensions == 1 || tbc_type_is_bytes(buffer->info.type)))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                        "cannot tell how many threads '%s' needs, because '%s' is only bytes to it", kernel,
                        buffer->info.name);
    return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                    "cannot tell how many threads '%s' needs, because nothing that it writes is %u-dimensional, as its "
                    "position is",
                    kernel, dimensions);
}

bool tbc_bindings_default_threads(tbc_bindings *bindings, tbc_size *threads, const char **source, tbc_error **err)
{
    if (!bindings || !threads || !bindings->uploaded)
        return tbc_fail(err, TBC_ERROR_INVALID_STATE, "a default grid needs uploaded bindings, and a size to fill");
    uint32_t dimensions = bindings->reflection->position_dimensions;
    const tbc_place *found = NULL;
    *threads = (tbc_size){1, 1, 1};
    if (dimensions && !(found = find_texture(bindings, dimensions, false, threads))) {
        tbc_place *buffer = find_buffer(bindings);
        found = buffer && measure_buffer(bindings, buffer, dimensions, threads)
                    ? buffer
                    : find_texture(bindings, dimensions, true, threads);
        if (!found)
            return fail_to_guess(bindings, buffer, err);
    }
    if (source)
        *source = found ? found->info.name : "";
    return true;
}

static bool is_given(tbc_size size)
{
    return size.width || size.height || size.depth;
}

static bool encode(tbc_bindings *bindings, tbc_compute_pipeline *pipeline, tbc_run_desc *desc,
                   tbc_command_buffer *commands, tbc_error **err)
{
    bool whole_groups = is_given(desc->groups);
    if (whole_groups && is_given(desc->threads))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "give threads or groups, not both");
    if (!whole_groups && !is_given(desc->threads) && !tbc_bindings_default_threads(bindings, &desc->threads, NULL, err))
        return false;
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, pipeline);
    tbc_bindings_encode(bindings, encoder);
    if (whole_groups && !is_given(desc->group_size))
        desc->group_size = tbc_bindings_default_group_size(bindings, pipeline);
    if (whole_groups)
        tbc_compute_encoder_dispatch_threadgroups(encoder, desc->groups, desc->group_size);
    else
        tbc_compute_encoder_dispatch_threads(encoder, desc->threads, desc->group_size);
    tbc_compute_encoder_end(encoder);
    return true;
}

tbc_size tbc_bindings_default_group_size(const tbc_bindings *bindings, const tbc_compute_pipeline *pipeline)
{
    enum { PLENTY = 1 << 16 };
    uint32_t dimensions = bindings ? bindings->reflection->position_dimensions : 1;
    return tbc_compute_pipeline_group_size(pipeline, keep_dimensions((tbc_size){PLENTY, PLENTY, PLENTY}, dimensions));
}

bool tbc_bindings_run_sized(tbc_bindings *bindings, tbc_queue *queue, tbc_compute_pipeline *pipeline,
                            const tbc_run_desc *given, size_t desc_size, tbc_error **err)
{
    tbc_run_desc desc;
    if (!queue || !pipeline)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "a run needs a queue and a pipeline, but one is NULL");
    if (!tbc_desc_read(&desc, sizeof desc, given, desc_size, err) || !tbc_bindings_upload(bindings, NULL, err))
        return false;
    tbc_command_buffer *commands =
        tbc_command_buffer_create(queue, &(tbc_command_buffer_desc){.timeout = desc.timeout}, err);
    bool ok = commands && encode(bindings, pipeline, &desc, commands, err);
    if (ok)
        tbc_command_buffer_commit(commands);
    if (ok && desc.unfinished && !tbc_command_buffer_wait_for(commands, patience)) {
        *desc.unfinished = commands;
        return true;
    }
    ok = ok && tbc_command_buffer_wait(commands, err);
    if (ok && desc.seconds)
        *desc.seconds = tbc_command_buffer_end_time(commands) - tbc_command_buffer_start_time(commands);
    tbc_command_buffer_release(commands);
    return ok && tbc_bindings_download(bindings, err);
}
