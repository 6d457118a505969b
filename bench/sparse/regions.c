// From tile flags to an image whose busy tiles are inverted.
#include <stdlib.h>

#include "sparse/contest.h"

enum { FLAGS, SOURCE, RESULT, SIDE = 16384, TILE = 128, ACROSS = SIDE / TILE };

typedef struct tiled {
    sparse_contest contest;
    tbc_regions *regions;
    tbc_texture *textures[2];
    tbc_compute_pipeline *in_tiles, *everywhere;
    uint32_t flags[ACROSS * ACROSS];
    bool ran_dense;
} tiled;

static uint32_t texel_at(size_t index)
{
    return (uint32_t)index * 2654435761U;
}

static tbc_compute_encoder *begin(tbc_command_buffer *commands, const tiled *t, tbc_compute_pipeline *pipeline)
{
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, pipeline);
    for (uint32_t i = 0; i < TBC_COUNT(t->textures); i++)
        tbc_compute_encoder_set_texture(encoder, t->textures[i], i);
    return encoder;
}

static void encode(tbc_command_buffer *commands, sparse_contest *contest)
{
    const tiled *t = (const tiled *)contest;
    tbc_regions_select(commands, t->regions);
    tbc_compute_encoder *encoder = begin(commands, t, t->in_tiles);
    tbc_regions_dispatch(encoder, t->regions, 0);
    tbc_compute_encoder_end(encoder);
}

static void encode_dense(tbc_command_buffer *commands, void *state, size_t repeats)
{
    const tiled *t = state;
    tbc_compute_encoder *encoder = begin(commands, t, t->everywhere);
    while (repeats--)
        tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){SIDE, SIDE, 1}, (tbc_size){0, 0, 0});
    tbc_compute_encoder_end(encoder);
}

static double run_dense(void *state, size_t repeats)
{
    tiled *t = state;
    t->ran_dense = true;
    return bench_time_commands(t->contest.rig, encode_dense, t, repeats);
}

static void reset(void *state)
{
    tiled *t = state;
    bench_clear(t->contest.rig, t->contest.buffers[RESULT]);
    t->ran_dense = false;
}

// Looks at one or two rows of every tile.
static bool check(void *state)
{
    const tiled *t = state;
    static uint32_t row[SIDE];
    bool right = true;
    for (size_t y = 0; right && y < SIDE; y += TILE - 1) {
        for (size_t x = 0; x < SIDE; x++)
            row[x] = t->ran_dense || t->flags[y / TILE * ACROSS + x / TILE] ? ~texel_at(y * SIDE + x) : 0;
        right = sparse_holds(t->contest.buffers[RESULT], y * sizeof row, row, sizeof row);
    }
    return right;
}

static tbc_buffer *source_image(const bench_rig *rig, size_t bytes)
{
    uint32_t *texels = bench_allocate(bytes);
    for (size_t i = 0; i < bytes / sizeof *texels; i++)
        texels[i] = texel_at(i);
    tbc_buffer *buffer = bench_buffer(rig, bytes, texels);
    free(texels);
    return buffer;
}

static void run_case(bench_rig *rig, const char *name, uint32_t percent)
{
    const size_t bytes = (size_t)SIDE * SIDE * sizeof(uint32_t);
    tiled *t = bench_allocate(sizeof *t);
    tbc_error *error = NULL;
    t->regions = tbc_regions_create(rig->device, &(tbc_regions_desc){.width = SIDE, .height = SIDE}, &error);
    bench_require(error);
    t->contest = (sparse_contest){
        .rig = rig,
        .encode = encode,
        .cub_function = "invert_busy_tiles",
        .buffers = {tbc_buffer_retain(tbc_regions_get_info(t->regions)->flags), source_image(rig, bytes),
                    bench_buffer(rig, bytes, NULL)},
        .count = TBC_COUNT(t->flags),
        .race = {.name = name, .reset = reset, .check = check},
    };
    uint64_t seed = 1;
    for (uint32_t left = t->contest.count, busy = (left * percent + 50) / 100; left; left--)
        busy -= t->flags[left - 1] = bench_random(&seed) % left < busy;
    bench_write(t->contest.buffers[FLAGS], t->flags);
    for (int i = 0; i < 2; i++)
        t->textures[i] = bench_texture_over(t->contest.buffers[SOURCE + i], SIDE);
    tbc_library *library = bench_library("sparse/regions.metal");
    t->in_tiles = bench_pipeline(rig, library, "invert_tiles");
    t->everywhere = bench_pipeline(rig, library, "invert_all");
    bench_enter(&t->contest.race, "dense", run_dense, t, "%s", "");
    sparse_contest_run(&t->contest);

    tbc_compute_pipeline_release(t->in_tiles);
    tbc_compute_pipeline_release(t->everywhere);
    tbc_library_release(library);
    for (int i = 0; i < 2; i++)
        tbc_texture_release(t->textures[i]);
    tbc_regions_release(t->regions);
    free(t);
}

void sparse_regions(bench_rig *rig)
{
    if (bench_wants(rig, "sparse/regions-few"))
        run_case(rig, "sparse/regions-few", 1);
    if (bench_wants(rig, "sparse/regions-all"))
        run_case(rig, "sparse/regions-all", 100);
}
