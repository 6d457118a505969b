// points_in_sphere [COUNT]: works on the scattered points that lie in a sphere by every strategy, checks that the
// results are the same, and prints their times. Binning is paid for once, and then serves any number of spheres.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tombac/parallel.h>

#include "example.h"

enum { POINTS, VALUES, SPHERE, CHOSEN, COUNTER, FLAGS, WORK_SET, SLOTS }; // As the kernels number them.
enum { EVERYTHING, EARLY_EXIT, APPEND_INSIDE, FLAG_INSIDE, IN_LIST, IN_CELLS, KERNELS };
enum { GROUP = 256, RUNS = 4 };

typedef struct scene {
    tbc_queue *queue;
    size_t count;
    tbc_volume sphere;
    tbc_buffer *buffers[SLOTS];
    tbc_compute_pipeline *kernels[KERNELS];
    tbc_bins *bins;
} scene;

typedef void strategy(const scene *s, tbc_command_buffer *commands);

static tbc_compute_encoder *begin(const scene *s, tbc_command_buffer *commands, int kernel)
{
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, s->kernels[kernel]);
    for (uint32_t slot = 0; slot < SLOTS; slot++)
        tbc_compute_encoder_set_buffer(encoder, s->buffers[slot], 0, slot);
    const float sphere[] = {s->sphere.centre[0], s->sphere.centre[1], s->sphere.centre[2], s->sphere.radius};
    tbc_compute_encoder_set_bytes(encoder, sphere, sizeof sphere, SPHERE);
    return encoder;
}

static void on_all_points(const scene *s, tbc_command_buffer *commands, int kernel)
{
    tbc_compute_encoder *encoder = begin(s, commands, kernel);
    tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){s->count, 1, 1}, (tbc_size){GROUP, 1, 1});
    tbc_compute_encoder_end(encoder);
}

static void on_chosen_points(const scene *s, tbc_command_buffer *commands)
{
    tbc_compute_encoder *encoder = begin(s, commands, IN_LIST);
    tbc_compute_encoder_dispatch_indirect(encoder, s->buffers[WORK_SET], offsetof(tbc_work_set, groups),
                                          (tbc_size){GROUP, 1, 1});
    tbc_compute_encoder_end(encoder);
}

static void on_cells(const scene *s, tbc_command_buffer *commands, tbc_volume volume)
{
    tbc_bins_select(commands, s->bins, volume);
    tbc_compute_encoder *encoder = begin(s, commands, IN_CELLS);
    tbc_bins_dispatch(encoder, s->bins, SLOTS);
    tbc_compute_encoder_end(encoder);
}

static void by_everything(const scene *s, tbc_command_buffer *commands)
{
    on_all_points(s, commands, EVERYTHING);
}

static void by_early_exit(const scene *s, tbc_command_buffer *commands)
{
    on_all_points(s, commands, EARLY_EXIT);
}

static void by_append(const scene *s, tbc_command_buffer *commands)
{
    on_all_points(s, commands, APPEND_INSIDE);
    tbc_finish_append(commands, &(tbc_append_desc){.counter = {s->buffers[COUNTER], 0},
                                                   .work_set = {s->buffers[WORK_SET], 0},
                                                   .items_per_group = GROUP});
    on_chosen_points(s, commands);
}

static void by_scan(const scene *s, tbc_command_buffer *commands)
{
    on_all_points(s, commands, FLAG_INSIDE);
    tbc_compact(commands, &(tbc_select_desc){.weights = {s->buffers[FLAGS], 0},
                                             .weight_size = 1,
                                             .count = s->count,
                                             .indices = {s->buffers[CHOSEN], 0},
                                             .work_set = {s->buffers[WORK_SET], 0},
                                             .items_per_group = GROUP});
    on_chosen_points(s, commands);
}

static void by_box(const scene *s, tbc_command_buffer *commands)
{
    const float *centre = s->sphere.centre, radius = s->sphere.radius;
    on_cells(s, commands, (tbc_volume){{centre[0], centre[1], centre[2]}, {radius, radius, radius}, 0});
}

static void by_sphere(const scene *s, tbc_command_buffer *commands)
{
    on_cells(s, commands, s->sphere);
}

static void bin(const scene *s, tbc_command_buffer *commands)
{
    tbc_bins_fill(commands, s->bins, &(tbc_points_desc){.positions = {s->buffers[POINTS], 0}, .count = s->count});
}

static double least_time(const scene *s, strategy *encode)
{
    double least = INFINITY;
    for (int i = 0; i < RUNS; i++) {
        tbc_command_buffer *commands = MUST(tbc_command_buffer_create(s->queue, NULL, &error));
        encode(s, commands);
        least = fmin(least, run(commands));
    }
    return least;
}

static void compare_strategies(scene *s)
{
    static strategy *const strategies[] = {by_everything, by_early_exit, by_append, by_scan, by_box, by_sphere};
    static const double percents[] = {0.1, 1, 10, 50};
    const size_t bytes = s->count * sizeof(uint32_t);
    void *first = MUST(malloc(bytes)), *other = MUST(malloc(bytes));
    printf("microseconds\ninside  everything  early exit      append        scan  bins (box)        bins\n");
    for (size_t row = 0; row < sizeof percents / sizeof *percents; row++) {
        s->sphere = (tbc_volume){.centre = {0.5F, 0.5F, 0.5F}, .radius = (float)cbrt(percents[row] * 3 / (400 * M_PI))};
        printf("%5g%%", percents[row]);
        for (size_t i = 0; i < sizeof strategies / sizeof *strategies; i++) {
            MUST(tbc_buffer_write(s->buffers[VALUES], 0, memset(other, 0, bytes), bytes, &error));
            printf("%12.1f", least_time(s, strategies[i]) * 1e6);
            MUST(tbc_buffer_read(s->buffers[VALUES], 0, i ? other : first, bytes, &error));
            require(!i || memcmp(first, other, bytes) == 0, "every strategy gives the same values");
        }
        putchar('\n');
    }
    free(first);
    free(other);
}

int main(int argc, char **argv)
{
    scene s = {.queue = open_queue(), .count = number_argument(argc, argv, 1, 10000000)};
    float *points = MUST(calloc(s.count, 3 * sizeof(float)));
    for (size_t i = 0; i < 3 * s.count; i++)
        points[i] = (float)drand48();
    s.buffers[POINTS] = make_buffer(s.queue, s.count * 3 * sizeof(float), points);
    free(points);
    s.buffers[VALUES] = make_buffer(s.queue, s.count * sizeof(uint32_t), NULL);
    s.buffers[CHOSEN] = make_buffer(s.queue, s.count * sizeof(uint32_t), NULL);
    s.buffers[COUNTER] = make_buffer(s.queue, sizeof(uint32_t), NULL);
    s.buffers[FLAGS] = make_buffer(s.queue, s.count, NULL);
    s.buffers[WORK_SET] = make_buffer(s.queue, sizeof(tbc_work_set), NULL);
    static const char *const names[] = {"everything",  "early_exit", "append_inside",
                                        "flag_inside", "in_list",    "in_cells"};
    tbc_library *library = load_library("points_in_sphere.metal");
    for (int i = 0; i < KERNELS; i++)
        s.kernels[i] = make_pipeline(s.queue, library, names[i]);
    const tbc_bins_desc grid = {.capacity = s.count, .high = {1, 1, 1}, .cell_size = (float)cbrt(40 / (double)s.count)};
    s.bins = MUST(tbc_bins_create(tbc_queue_device(s.queue), &grid, &error));

    printf("binning %zu points takes %.1f microseconds\n", s.count, least_time(&s, bin) * 1e6);
    compare_strategies(&s);

    tbc_bins_release(s.bins);
    for (int i = 0; i < KERNELS; i++)
        tbc_compute_pipeline_release(s.kernels[i]);
    for (int i = 0; i < SLOTS; i++)
        tbc_buffer_release(s.buffers[i]);
    tbc_library_release(library);
    tbc_queue_release(s.queue);
    return 0;
}
