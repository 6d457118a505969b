#include "example.h"

#include <limits.h>
#include <spng.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

tbc_error *error;

void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, error ? "error: %s\n" : "error: this failed: %s\n", error ? tbc_error_message(error) : what);
    exit(EXIT_FAILURE);
}

tbc_queue *open_queue(void)
{
    tbc_device *device = MUST(tbc_device_open(NULL, &error));
    tbc_queue *queue = MUST(tbc_queue_create(device, NULL, &error));
    printf("device: %s\n", tbc_device_get_info(device)->name);
    tbc_device_release(device);
    return queue;
}

tbc_library *load_library(const char *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", access(EXAMPLE_FOLDER, F_OK) == 0 ? EXAMPLE_FOLDER : "examples", file);
    return MUST(tbc_library_create(&(tbc_library_desc){.paths = (const char *[]){path}, .path_count = 1}, &error));
}

tbc_compute_pipeline *make_pipeline(tbc_queue *queue, tbc_library *library, const char *kernel)
{
    tbc_compute_pipeline_desc desc = {.library = library, .name = kernel};
    return MUST(tbc_compute_pipeline_create(tbc_queue_device(queue), &desc, &error));
}

tbc_buffer *make_buffer(tbc_queue *queue, size_t length, const void *contents)
{
    tbc_buffer_desc desc = {.length = length, .storage = TBC_STORAGE_PRIVATE, .contents = contents};
    return MUST(tbc_buffer_create(tbc_queue_device(queue), &desc, &error));
}

double run(tbc_command_buffer *commands)
{
    tbc_command_buffer_commit(commands);
    MUST(tbc_command_buffer_wait(commands, &error));
    double seconds = tbc_command_buffer_end_time(commands) - tbc_command_buffer_start_time(commands);
    tbc_command_buffer_release(commands);
    return seconds;
}

void save_png(const char *path, const void *rgba, size_t width, size_t height)
{
    FILE *file = MUST(fopen(path, "wb"));
    spng_ctx *png = MUST(spng_ctx_new(SPNG_CTX_ENCODER));
    struct spng_ihdr header = {(uint32_t)width, (uint32_t)height, 8, .color_type = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    MUST(!spng_set_png_file(png, file) && !spng_set_ihdr(png, &header) &&
         !spng_encode_image(png, rgba, 4 * width * height, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE));
    spng_ctx_free(png);
    MUST(fclose(file) == 0);
    printf("wrote %s\n", path);
}

size_t number_argument(int argc, char **argv, int index, size_t fallback)
{
    char *end = NULL;
    size_t number = index < argc ? strtoul(argv[index], &end, 10) : fallback;
    require(number > 0 && (!end || !*end), "each argument is a whole number above 0");
    return number;
}
