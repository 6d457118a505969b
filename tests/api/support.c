#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void check_ok(bool succeeded, const char *file, int line)
{
    if (succeeded && !error)
        return;
    print_error("%s\n", tbc_error_message(error));
    _fail(file, line);
}

void check_fails(bool succeeded, tbc_error_code code, const char *words, const char *file, int line)
{
    if (succeeded || tbc_error_get_code(error) != code || !strstr(tbc_error_message(error), words)) {
        print_error("expected error %d with '%s', but got %d: %s\n", code, words, tbc_error_get_code(error),
                    tbc_error_message(error));
        _fail(file, line);
    }
    tbc_error_release(error);
    error = NULL;
}

void need_cpu(void)
{
    if (!tbc_device_get_info(device)->is_gpu)
        return;
    print_message("only for the CPU\n");
    skip();
}

tbc_library *library_of(const char *source)
{
    return KEEP(tbc_library, tbc_library_create(&(tbc_library_desc){.source = source}, &error));
}

tbc_compute_pipeline *pipeline_of(const char *source, const char *name)
{
    tbc_compute_pipeline_desc desc = {.library = library_of(source), .name = name};
    return KEEP(tbc_compute_pipeline, tbc_compute_pipeline_create(device, &desc, &error));
}

tbc_buffer *buffer_of(size_t length, const void *contents)
{
    tbc_buffer_desc desc = {.length = length, .contents = contents, .label = "data"};
    return KEEP(tbc_buffer, tbc_buffer_create(device, &desc, &error));
}

tbc_texture *texture_of(tbc_texture_desc desc)
{
    return KEEP(tbc_texture, tbc_texture_create(device, &desc, &error));
}

static void remove_file(void *path)
{
    unlink(path);
    free(path);
}

const char *scratch_path(const char *name)
{
    char *path = NULL;
    assert_true(
        asprintf(&path, "%s/tombac-test-%d-%s", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir, getpid(), name) > 0);
    return keep(path, (void (*)(void))remove_file);
}

static tbc_compute_pipeline *step;

static void forget_step(void *unused)
{
    (void)unused;
    step = NULL;
}

tbc_compute_pipeline *step_pipeline(void)
{
    if (!step) {
        step = pipeline_of("kernel void advance(device uint *values, constant uint2 &by,"
                           "                    uint i [[thread_position_in_grid]]) {"
                           "    values[i] = values[i] * by.x + by.y;"
                           "}",
                           "advance");
        keep(NULL, (void (*)(void))forget_step);
    }
    return step;
}

void encode_step(tbc_command_buffer *commands, tbc_buffer *values, uint32_t times, uint32_t plus)
{
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, step_pipeline());
    tbc_compute_encoder_set_buffer(encoder, values, 0, 0);
    tbc_compute_encoder_set_bytes(encoder, (uint32_t[]){times, plus}, 2 * sizeof(uint32_t), 1);
    tbc_compute_encoder_dispatch_threads(encoder, ROW(tbc_buffer_length(values) / sizeof(uint32_t)), ANY_GROUP);
    tbc_compute_encoder_end(encoder);
}

tbc_command_buffer *new_commands(void)
{
    return KEEP(tbc_command_buffer, tbc_command_buffer_create(queue, NULL, &error));
}

tbc_compute_encoder *begin_compute(tbc_compute_pipeline *pipeline)
{
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(new_commands(), NULL);
    tbc_compute_encoder_set_pipeline(encoder, pipeline);
    return encoder;
}

tbc_blit_encoder *begin_blit(void)
{
    return tbc_blit_encoder_begin(new_commands(), NULL);
}

bool run_commands(tbc_command_buffer *commands)
{
    tbc_command_buffer_commit(commands);
    return tbc_command_buffer_wait(commands, &error);
}

bool run_compute(tbc_compute_encoder *encoder)
{
    tbc_compute_encoder_end(encoder);
    return run_commands(tbc_compute_encoder_command_buffer(encoder));
}

bool run_blit(tbc_blit_encoder *encoder)
{
    tbc_blit_encoder_end(encoder);
    return run_commands(tbc_blit_encoder_command_buffer(encoder));
}
