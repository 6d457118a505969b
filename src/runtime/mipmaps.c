#include "runtime/mipmaps.h"

#include "runtime/bindings.h"
#include "runtime/embed.h"
#include "runtime/object.h"
#include "runtime/queue.h"
#include "runtime/resource.h"

TBC_EMBED(tbc_mipmaps_source, "runtime/mipmaps.metal");

// The queue keeps it: a device cannot, since the pipeline would keep the device.
static tbc_compute_pipeline *pipeline_for(tbc_queue *queue, bool volume, tbc_error **err)
{
    _Atomic(tbc_compute_pipeline *) *kept = &queue->mipmap_pipelines[volume];
    if (*kept)
        return *kept;
    tbc_library_desc source = {
        .source = tbc_mipmaps_source, .source_name = "mipmaps.metal", .round_texture_writes = true};
    tbc_compute_pipeline_desc desc = {
        .library = tbc_library_create(&source, err),
        .name = volume ? "halve_volume" : "halve_layers",
        .label = "generate mipmaps",
    };
    tbc_compute_pipeline *pipeline = desc.library ? tbc_compute_pipeline_create(queue->device, &desc, err) : NULL;
    tbc_compute_pipeline *none = NULL;
    tbc_release(desc.library);
    if (pipeline && !atomic_compare_exchange_strong(kept, &none, pipeline))
        tbc_release(pipeline);
    return pipeline ? *kept : NULL;
}

bool tbc_mipmaps_encode(tbc_encoder *encoder, tbc_texture *texture, tbc_error **err)
{
    const tbc_pixel_format_info *format = tbc_pixel_format_get_info(texture->info.format);
    if (format->shaded != TBC_SCALAR_FLOAT || format->depth)
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "cannot generate mipmaps of %s: %s cannot be filtered",
                        tbc_object_title("texture", texture).text, format->name);
    if (texture->info.mip_levels == 1)
        return true;
    bool volume = texture->info.type == TBC_TEXTURE_3D;
    tbc_compute_pipeline *pipeline = pipeline_for(encoder->commands->queue, volume, err);
    tbc_slot_table bindings = {0};
    bool ok = pipeline != NULL;
    for (uint32_t level = 0; ok && level < texture->info.mip_levels; level++) {
        tbc_texture *view = tbc_texture_level_view(texture, level, volume ? TBC_TEXTURE_3D : TBC_TEXTURE_2D_ARRAY, err);
        bindings.textures[0] = bindings.textures[1];
        bindings.textures[1] = view;
        // One threadgroup size for all levels, so that they share their machine code.
        tbc_launch launch = {.size = tbc_texture_level_size(texture, level), .group_size = {TBC_SIMD_WIDTH, 8, 1}};
        ok = view && tbc_commands_hold(encoder->commands, view) &&
             (level == 0 || tbc_encoder_dispatch(encoder, pipeline, &bindings, &launch));
        tbc_release(view);
    }
    return ok;
}
