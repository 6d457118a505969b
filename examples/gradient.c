// gradient [OUT.png]: draws a picture in both of Metal's ways of dispatching.
#include <math.h>
#include <stdio.h>

#include "example.h"

enum { WIDTH = 640, HEIGHT = 360, SIDE = 16 }; // 360 is not a multiple of 16.

static uint8_t pixels[HEIGHT][WIDTH][4];

static void draw(tbc_queue *queue, tbc_library *library, bool whole_groups)
{
    tbc_texture *image = MUST(
        tbc_texture_create(tbc_queue_device(queue), &(tbc_texture_desc){.width = WIDTH, .height = HEIGHT}, &error));
    tbc_compute_pipeline *pipeline = make_pipeline(queue, library, whole_groups ? "guarded" : "exact");

    tbc_command_buffer *commands = MUST(tbc_command_buffer_create(queue, NULL, &error));
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, pipeline);
    tbc_compute_encoder_set_texture(encoder, image, 0);
    tbc_size group_size = {SIDE, SIDE, 1}, groups = {(WIDTH + SIDE - 1) / SIDE, (HEIGHT + SIDE - 1) / SIDE, 1};
    if (whole_groups)
        tbc_compute_encoder_dispatch_threadgroups(encoder, groups, group_size);
    else
        tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){WIDTH, HEIGHT, 1}, group_size);
    tbc_compute_encoder_end(encoder);
    printf("%-22s %.0f us\n", whole_groups ? "dispatch_threadgroups" : "dispatch_threads", run(commands) * 1e6);

    MUST(tbc_texture_read(image, NULL, pixels, 0, 0, &error));
    tbc_compute_pipeline_release(pipeline);
    tbc_texture_release(image);
}

static void check(void)
{
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const double want[4] = {(double)x / (WIDTH - 1), (double)y / (HEIGHT - 1), 0.25, 1};
            for (int channel = 0; channel < 4; channel++)
                require(fabs(pixels[y][x][channel] - 255 * want[channel]) < 0.51, "each pixel has its colour");
        }
    }
}

int main(int argc, char **argv)
{
    tbc_queue *queue = open_queue();
    tbc_library *library = load_library("gradient.metal");
    for (int whole_groups = 0; whole_groups < 2; whole_groups++) {
        draw(queue, library, whole_groups);
        check();
    }
    save_png(argc > 1 ? argv[1] : "gradient.png", pixels, WIDTH, HEIGHT);
    tbc_library_release(library);
    tbc_queue_release(queue);
    return 0;
}
