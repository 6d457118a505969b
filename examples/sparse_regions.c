// sparse_regions [SIDE]: paints the busy tiles of a texture by every strategy, checks that the pictures are the same,
// and prints their times against the busy share. The tiles are scattered over a square of four times their area.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tombac/parallel.h>

#include "example.h"

enum { TILE = 128, MASK_TILE = 8, RUNS = 4, LARGEST_SAVED = 4096 };

typedef struct scene {
    tbc_queue *queue;
    size_t side;
    tbc_texture *image, *mask;
    tbc_regions *regions;
    const tbc_regions_info *tiles;
    tbc_compute_pipeline *append_tiles, *painter;
    tbc_render_pipeline *quads;
    tbc_buffer *appended, *counter, *work_set;
} scene;

static tbc_compute_encoder *begin_painting(const scene *s, tbc_command_buffer *commands)
{
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, s->painter);
    tbc_compute_encoder_set_texture(encoder, s->image, 0);
    tbc_compute_encoder_set_texture(encoder, s->mask, 1);
    return encoder;
}

static void paint_whole_grid(const scene *s, tbc_command_buffer *commands)
{
    tbc_compute_encoder *encoder = begin_painting(s, commands);
    tbc_compute_encoder_set_buffer(encoder, s->tiles->flags, 0, 0);
    tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){s->side, s->side, 1}, (tbc_size){0, 0, 0});
    tbc_compute_encoder_end(encoder);
}

static void paint_box(const scene *s, tbc_command_buffer *commands)
{
    tbc_regions_select_box(commands, s->regions);
    tbc_compute_encoder *encoder = begin_painting(s, commands);
    tbc_regions_dispatch_box(encoder, s->regions, 0);
    tbc_compute_encoder_end(encoder);
}

static void paint_appended(const scene *s, tbc_command_buffer *commands)
{
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, s->append_tiles);
    tbc_compute_encoder_set_buffer(encoder, s->tiles->flags, 0, 0);
    tbc_compute_encoder_set_buffer(encoder, s->appended, 0, 1);
    tbc_compute_encoder_set_buffer(encoder, s->counter, 0, 2);
    tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){s->tiles->columns, s->tiles->rows, 1},
                                         (tbc_size){0, 0, 0});
    tbc_compute_encoder_end(encoder);
    tbc_finish_append(commands, &(tbc_append_desc){.counter = {s->counter, 0}, .work_set = {s->work_set, 0}});

    encoder = begin_painting(s, commands);
    tbc_compute_encoder_set_buffer(encoder, s->appended, 0, 0);
    tbc_compute_encoder_dispatch_indirect(encoder, s->work_set, offsetof(tbc_work_set, groups), (tbc_size){TILE, 4, 1});
    tbc_compute_encoder_end(encoder);
}

static void paint_selected(const scene *s, tbc_command_buffer *commands)
{
    tbc_regions_select(commands, s->regions);
    tbc_compute_encoder *encoder = begin_painting(s, commands);
    tbc_regions_dispatch(encoder, s->regions, 0);
    tbc_compute_encoder_end(encoder);
}

static void paint_quads(const scene *s, tbc_command_buffer *commands)
{
    const uint32_t across = (uint32_t)s->tiles->columns;
    tbc_render_encoder *encoder =
        tbc_render_encoder_begin(commands, &(tbc_render_pass_desc){.colors[0] = {s->image, .load = TBC_LOAD_LOAD}});
    tbc_render_encoder_set_pipeline(encoder, s->quads);
    tbc_render_encoder_set_buffer(encoder, TBC_STAGE_VERTEX, s->tiles->flags, 0, 0);
    tbc_render_encoder_set_bytes(encoder, TBC_STAGE_VERTEX, &across, sizeof across, 1);
    tbc_render_encoder_set_texture(encoder, TBC_STAGE_FRAGMENT, s->mask, 0);
    tbc_render_encoder_draw(encoder, &(tbc_draw_desc){.count = (size_t)6 * across * across});
    tbc_render_encoder_end(encoder);
}

static const struct {
    const char *name, *kernel;
    void (*encode)(const scene *s, tbc_command_buffer *commands);
} strategies[] = {
    {"everything", "everything", paint_whole_grid},
    {"early exit", "early_exit", paint_whole_grid},
    {"box", "in_box", paint_box},
    {"append", "in_appended", paint_appended},
    {"scan", "in_selected", paint_selected},
    {"quads", NULL, paint_quads},
};
enum { STRATEGIES = sizeof strategies / sizeof *strategies };

// Puts a spot in each of that share of the tiles, and has the device find them.
static void mark(const scene *s, size_t percent)
{
    const size_t across = s->tiles->columns, pitch = across * MASK_TILE;
    size_t wanted = (across * across * percent + 99) / 100;
    const size_t square = (size_t)fmin(ceil(sqrt(4 * (double)wanted)), (double)across), edge = (across - square) / 2;
    uint8_t *mask = MUST(calloc(pitch, pitch));
    for (size_t left = square * square; left--;) {
        if ((size_t)random() % (left + 1) >= wanted)
            continue;
        wanted--;
        uint8_t *spot = mask + ((edge + left / square) * pitch + edge + left % square) * MASK_TILE;
        for (int y = 0; y < MASK_TILE; y++)
            for (int x = 0; x < MASK_TILE; x++)
                spot[y * pitch + x] = hypot(x - 3.5, y - 3.5) < 4 ? 255 : 0;
    }
    MUST(tbc_texture_write(s->mask, NULL, mask, 0, 0, &error));
    free(mask);
    tbc_command_buffer *commands = MUST(tbc_command_buffer_create(s->queue, NULL, &error));
    tbc_regions_mark(commands, s->regions, s->mask, 0, 0);
    run(commands);
}

// Returns the least time from flags to picture.
static double paint(const scene *s, size_t strategy, void *picture)
{
    tbc_command_buffer *commands = MUST(tbc_command_buffer_create(s->queue, NULL, &error));
    tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, NULL);
    tbc_blit_encoder_clear_texture(blit, s->image);
    tbc_blit_encoder_end(blit);
    run(commands);
    double least = INFINITY;
    for (int i = 0; i < RUNS; i++) {
        commands = MUST(tbc_command_buffer_create(s->queue, NULL, &error));
        strategies[strategy].encode(s, commands);
        least = fmin(least, run(commands));
    }
    MUST(tbc_texture_read(s->image, NULL, picture, 0, 0, &error));
    return least;
}

static void compare_strategies(scene *s, tbc_library *library)
{
    static const size_t percents[] = {100, 50, 20, 10, 5, 1};
    const size_t bytes = 4 * s->side * s->side;
    void *first = MUST(malloc(bytes)), *other = MUST(malloc(bytes));
    printf("microseconds\n busy");
    for (size_t i = 0; i < STRATEGIES; i++)
        printf("%12s", strategies[i].name);
    putchar('\n');
    for (size_t row = 0; row < sizeof percents / sizeof *percents; row++) {
        mark(s, percents[row]);
        printf("%4zu%%", percents[row]);
        for (size_t i = 0; i < STRATEGIES; i++) {
            s->painter = strategies[i].kernel ? make_pipeline(s->queue, library, strategies[i].kernel) : NULL;
            printf("%12.1f", paint(s, i, i ? other : first) * 1e6);
            require(!i || memcmp(first, other, bytes) == 0, "every strategy gives the same picture");
            tbc_compute_pipeline_release(s->painter);
        }
        putchar('\n');
    }
    if (s->side <= LARGEST_SAVED)
        save_png("sparse_regions.png", other, s->side, s->side);
    free(first);
    free(other);
}

int main(int argc, char **argv)
{
    scene s = {.queue = open_queue(), .side = number_argument(argc, argv, 1, LARGEST_SAVED)};
    require(s.side % TILE == 0, "the side is a multiple of 128");
    tbc_device *device = tbc_queue_device(s.queue);
    const size_t across = s.side / TILE, mask_side = across * MASK_TILE;
    s.image = MUST(tbc_texture_create(device, &(tbc_texture_desc){.width = s.side, .height = s.side}, &error));
    s.mask = MUST(tbc_texture_create(
        device, &(tbc_texture_desc){.format = TBC_FORMAT_R8_UNORM, .width = mask_side, .height = mask_side}, &error));
    s.regions = MUST(tbc_regions_create(device, &(tbc_regions_desc){.width = s.side, .height = s.side}, &error));
    s.tiles = tbc_regions_get_info(s.regions);
    s.appended = make_buffer(s.queue, across * across * 2 * sizeof(uint32_t), NULL);
    s.counter = make_buffer(s.queue, sizeof(uint32_t), NULL);
    s.work_set = make_buffer(s.queue, sizeof(tbc_work_set), NULL);
    tbc_library *library = load_library("sparse_regions.metal");
    s.append_tiles = make_pipeline(s.queue, library, "append_tiles");
    const tbc_render_pipeline_desc quads = {.library = library,
                                            .vertex_name = "tile_corner",
                                            .fragment_name = "in_quads",
                                            .colors[0].format = TBC_FORMAT_RGBA8_UNORM};
    s.quads = MUST(tbc_render_pipeline_create(device, &quads, &error));

    compare_strategies(&s, library);

    tbc_compute_pipeline_release(s.append_tiles);
    tbc_render_pipeline_release(s.quads);
    tbc_library_release(library);
    tbc_buffer_release(s.appended);
    tbc_buffer_release(s.counter);
    tbc_buffer_release(s.work_set);
    tbc_regions_release(s.regions);
    tbc_texture_release(s.mask);
    tbc_texture_release(s.image);
    tbc_queue_release(s.queue);
    return 0;
}
