#include "tune/snapshot.h"

#include "runtime/embed.h"
#include "runtime/object.h"
#include "runtime/resource.h"

TBC_EMBED(tbc_snapshot_source, "tune/snapshot.metal");

static bool run(tbc_command_buffer *commands)
{
    tbc_command_buffer_commit(commands);
    const bool ok = commands && tbc_command_buffer_wait(commands, NULL);
    tbc_release(commands);
    return ok;
}

tbc_snapshot tbc_snapshot_take(tbc_queue *queue, tbc_buffer *buffer)
{
    tbc_device *device = buffer->device;
    if (!device->info.is_gpu)
        return (tbc_snapshot){0};
    const tbc_compute_pipeline_desc desc = {
        .library = tbc_library_create(
            &(tbc_library_desc){.source = tbc_snapshot_source, .source_name = "snapshot.metal"}, NULL),
        .name = "find_difference",
    };
    tbc_snapshot snapshot = {tbc_own_buffer(device, tbc_buffer_length(buffer), "tuner's snapshot", NULL),
                             tbc_own_buffer(device, sizeof(uint32_t), "tuner's verdict", NULL),
                             tbc_compute_pipeline_create(device, &desc, NULL)};
    tbc_release(desc.library);
    tbc_command_buffer *commands = tbc_command_buffer_create(queue, NULL, NULL);
    tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, &(tbc_blit_encoder_desc){.label = "snapshot"});
    tbc_blit_encoder_copy_buffer(blit, buffer, 0, snapshot.bytes, 0, tbc_buffer_length(buffer));
    tbc_blit_encoder_end(blit);
    if (!run(commands))
        tbc_snapshot_free(&snapshot);
    return snapshot;
}

bool tbc_snapshot_matches(const tbc_snapshot *snapshot, tbc_queue *queue, tbc_buffer *buffer)
{
    uint32_t differs = 0;
    if (!snapshot->bytes || !tbc_buffer_write(snapshot->differs, 0, &differs, sizeof differs, NULL))
        return false;
    const uint64_t length = tbc_buffer_length(buffer);
    tbc_command_buffer *commands = tbc_command_buffer_create(queue, NULL, NULL);
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, snapshot->find_difference);
    tbc_compute_encoder_set_buffer(encoder, snapshot->bytes, 0, 0);
    tbc_compute_encoder_set_buffer(encoder, buffer, 0, 1);
    tbc_compute_encoder_set_bytes(encoder, &length, sizeof length, 2);
    tbc_compute_encoder_set_buffer(encoder, snapshot->differs, 0, 3);
    tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){length / sizeof(uint32_t) + 1, 1, 1}, (tbc_size){0});
    tbc_compute_encoder_end(encoder);
    return run(commands) && tbc_buffer_read(snapshot->differs, 0, &differs, sizeof differs, NULL) && !differs;
}

void tbc_snapshot_free(tbc_snapshot *snapshot)
{
    tbc_release(snapshot->bytes);
    tbc_release(snapshot->differs);
    tbc_release(snapshot->find_difference);
    *snapshot = (tbc_snapshot){0};
}
