// Tombac's objects, for code that has no use for an error but to show it.
#include <stdlib.h>

#include "harness/programs.h"

void bench_require(const tbc_error *error)
{
    if (error)
        bench_die("%s", tbc_error_message(error));
}

tbc_library *bench_library(const char *file)
{
    tbc_error *error = NULL;
    const bench_path path = bench_source_path(file);
    const char *paths[] = {path.text};
    tbc_library *library = tbc_library_create(&(tbc_library_desc){.paths = paths, .path_count = 1}, &error);
    bench_require(error);
    return library;
}

tbc_compute_pipeline *bench_pipeline(const bench_rig *rig, tbc_library *library, const char *name)
{
    tbc_error *error = NULL;
    const tbc_compute_pipeline_desc desc = {.library = library, .name = name};
    tbc_compute_pipeline *pipeline = tbc_compute_pipeline_create(rig->device, &desc, &error);
    bench_require(error);
    return pipeline;
}

tbc_buffer *bench_buffer(const bench_rig *rig, size_t length, const void *contents)
{
    tbc_error *error = NULL;
    const tbc_buffer_desc desc = {.length = length, .storage = TBC_STORAGE_PRIVATE, .contents = contents};
    tbc_buffer *buffer = tbc_buffer_create(rig->device, &desc, &error);
    bench_require(error);
    return buffer;
}

void bench_write(tbc_buffer *buffer, const void *bytes)
{
    tbc_error *error = NULL;
    tbc_buffer_write(buffer, 0, bytes, tbc_buffer_length(buffer), &error);
    bench_require(error);
}

void bench_read(const tbc_buffer *buffer, void *bytes)
{
    tbc_error *error = NULL;
    tbc_buffer_read(buffer, 0, bytes, tbc_buffer_length(buffer), &error);
    bench_require(error);
}

double bench_time_commands(const bench_rig *rig, bench_encode *encode, void *state, size_t repeats)
{
    tbc_error *error = NULL;
    const double start = tbc_now();
    tbc_command_buffer *commands = tbc_command_buffer_create(rig->queue, NULL, &error);
    bench_require(error);
    encode(commands, state, repeats);
    tbc_command_buffer_commit(commands);
    const bool completed = tbc_command_buffer_wait(commands, &error);
    const double seconds = tbc_now() - start;
    if (!completed)
        bench_note("%s", tbc_error_message(error));
    tbc_error_release(error);
    tbc_command_buffer_release(commands);
    return completed ? seconds : -1;
}

static void encode_clear(tbc_command_buffer *commands, void *buffer, size_t repeats)
{
    (void)repeats;
    tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, NULL);
    tbc_blit_encoder_fill_buffer(blit, buffer, 0, tbc_buffer_length(buffer), 0);
    tbc_blit_encoder_end(blit);
}

void bench_clear(const bench_rig *rig, tbc_buffer *buffer)
{
    bench_time_commands(rig, encode_clear, buffer, 1);
}

tbc_texture *bench_texture_over(tbc_buffer *buffer, size_t side)
{
    tbc_error *error = NULL;
    const tbc_texture_desc desc = {.width = side, .height = side, .buffer = buffer};
    tbc_texture *texture = tbc_texture_create(tbc_buffer_device(buffer), &desc, &error);
    bench_require(error);
    return texture;
}
