// The group `render`: four scenes, beside llvmpipe on the CPU. A peer's picture must be Tombac's.
#include <stdlib.h>

#include "render/scene.h"

enum { MILLION = 1000000, COMPARED_ROWS = 1024, TRIANGLE_SPREAD = 8 }; // The last is a square's side, in pixels.

static const scene scenes[] = {
    {"render/filter", SCENE_FILTER, 3840, 2160, 4, 0, NULL},
    {"render/triangles", SCENE_TRIANGLES, 1920, 1080, 3 * MILLION, 0, NULL},
    {"render/points", SCENE_POINTS, 1920, 1080, MILLION, 0, NULL},
    {"render/regions", SCENE_REGIONS, 16384, 16384, 6 * 128 * 128, 1, NULL},
    {"render/every-region", SCENE_REGIONS, 16384, 16384, 6 * 128 * 128, 100, NULL},
};

typedef struct contest {
    const bench_rig *rig;
    scene scene;
    tbc_render_pipeline *pipeline;
    tbc_compute_pipeline *kernel;
    tbc_depth_stencil_state *nearest_wins;
    tbc_texture *target, *source, *depth;
    tbc_buffer *vertices;
    llvmpipe *peer;
    bool peer_drew_last;
    uint8_t *first_picture;
} contest;

static float random_unit(uint64_t *seed)
{
    return (float)(bench_random(seed) >> 8) / (1 << 24);
}

// Each primitive lies anywhere, whatever came before it.
static scene_vertex *scatter(const scene *s)
{
    scene_vertex *vertices = bench_allocate(s->vertex_count * sizeof *vertices);
    const float sizes[] = {(float)s->width, (float)s->height};
    float centre[3] = {0};
    uint64_t seed = 1;
    for (uint32_t i = 0; i < s->vertex_count; i++) {
        for (int axis = 0; axis < 3 && (s->kind == SCENE_POINTS || i % 3 == 0); axis++)
            centre[axis] = random_unit(&seed);
        for (int axis = 0; axis < 2; axis++)
            vertices[i].position[axis] =
                1.98F * centre[axis] - 0.99F + (2 * random_unit(&seed) - 1) * TRIANGLE_SPREAD / sizes[axis];
        vertices[i].position[2] = centre[2];
        for (int channel = 0; channel < 4; channel++)
            vertices[i].color[channel] = (uint8_t)bench_random(&seed);
    }
    return vertices;
}

static tbc_texture *make_texture(const contest *c, tbc_pixel_format format, const void *contents)
{
    tbc_error *error = NULL;
    const tbc_texture_desc desc = {
        .format = format, .width = c->scene.width, .height = c->scene.height, .contents = contents};
    tbc_texture *texture = tbc_texture_create(c->rig->device, &desc, &error);
    bench_require(error);
    return texture;
}

static void make_pipelines(contest *c, tbc_library *library)
{
    static const char *const names[][2] = {
        {"full_screen", "sharpen"}, {"place", "paint"}, {"place", "paint"}, {"region", "ripple"}};
    const scene_kind kind = c->scene.kind;
    const tbc_blend over = {TBC_BLEND_SOURCE_ALPHA, TBC_BLEND_ONE_MINUS_SOURCE_ALPHA, TBC_BLEND_ADD};
    const tbc_render_pipeline_desc desc = {
        .library = library,
        .vertex_name = names[kind][0],
        .fragment_name = names[kind][1],
        .attributes[1] = {.scalar = TBC_SCALAR_UCHAR, .normalized = true, .offset = offsetof(scene_vertex, color)},
        .colors[0] = {TBC_FORMAT_RGBA8_UNORM, kind == SCENE_POINTS, over, over, 0},
        .depth_format = kind == SCENE_TRIANGLES ? TBC_FORMAT_DEPTH32_FLOAT : TBC_FORMAT_DEFAULT,
    };
    const tbc_depth_stencil_desc state = {.depth_compare = TBC_COMPARE_LESS, .depth_write = true};
    tbc_error *error = NULL;
    c->pipeline = tbc_render_pipeline_create(c->rig->device, &desc, &error);
    bench_require(error);
    c->nearest_wins = tbc_depth_stencil_state_create(c->rig->device, &state, &error);
    bench_require(error);
    if (kind == SCENE_FILTER)
        c->kernel = bench_pipeline(c->rig, library, "sharpen_kernel");
}

static void make_resources(contest *c)
{
    scene *s = &c->scene;
    c->target = make_texture(c, TBC_FORMAT_RGBA8_UNORM, NULL);
    if (s->kind == SCENE_FILTER) {
        uint32_t *texels = s->data = bench_allocate(sizeof *texels * s->width * s->height);
        uint64_t seed = 1;
        for (size_t i = 0; i < (size_t)s->width * s->height; i++)
            texels[i] = bench_random(&seed);
        c->source = make_texture(c, TBC_FORMAT_RGBA8_UNORM, texels);
    } else if (s->kind != SCENE_REGIONS) {
        s->data = scatter(s);
        c->vertices = bench_buffer(c->rig, s->vertex_count * sizeof(scene_vertex), s->data);
    }
    if (s->kind == SCENE_TRIANGLES)
        c->depth = make_texture(c, TBC_FORMAT_DEPTH32_FLOAT, NULL);
}

static void encode_passes(tbc_command_buffer *commands, void *state, size_t repeats)
{
    static const tbc_primitive primitives[] = {TBC_PRIMITIVE_TRIANGLE_STRIP, TBC_PRIMITIVE_TRIANGLE,
                                               TBC_PRIMITIVE_POINT, TBC_PRIMITIVE_TRIANGLE};
    const contest *c = state;
    const tbc_render_pass_desc pass = {
        .colors[0] = {.texture = c->target, .load = c->vertices ? TBC_LOAD_CLEAR : TBC_LOAD_LOAD},
        .depth.texture = c->depth};
    for (size_t i = 0; i < repeats; i++) {
        tbc_render_encoder *encoder = tbc_render_encoder_begin(commands, &pass);
        tbc_render_encoder_set_pipeline(encoder, c->pipeline);
        tbc_render_encoder_set_depth_stencil_state(encoder, c->nearest_wins);
        if (c->vertices)
            tbc_render_encoder_set_buffer(encoder, TBC_STAGE_VERTEX, c->vertices, 0, 0);
        else
            tbc_render_encoder_set_bytes(encoder, TBC_STAGE_VERTEX, &c->scene.busy_percent, sizeof(uint32_t), 0);
        tbc_render_encoder_set_texture(encoder, TBC_STAGE_FRAGMENT, c->source, 0);
        tbc_render_encoder_draw(
            encoder, &(tbc_draw_desc){.primitive = primitives[c->scene.kind], .count = c->scene.vertex_count});
        tbc_render_encoder_end(encoder);
    }
}

static void encode_kernel(tbc_command_buffer *commands, void *state, size_t repeats)
{
    const contest *c = state;
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, c->kernel);
    tbc_compute_encoder_set_texture(encoder, c->source, 0);
    tbc_compute_encoder_set_texture(encoder, c->target, 1);
    for (size_t i = 0; i < repeats; i++)
        tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){c->scene.width, c->scene.height, 1},
                                             (tbc_size){0, 0, 0});
    tbc_compute_encoder_end(encoder);
}

static double run_passes(void *state, size_t repeats)
{
    return bench_time_commands(((contest *)state)->rig, encode_passes, state, repeats);
}

static double run_kernel(void *state, size_t repeats)
{
    return bench_time_commands(((contest *)state)->rig, encode_kernel, state, repeats);
}

static double run_peer(void *state, size_t repeats)
{
    contest *c = state;
    c->peer_drew_last = true;
    return llvmpipe_draw(c->peer, repeats);
}

// Tombac draws first, and must leave something. Rounding may move an edge or a colour a little in a peer's picture.
static bool check(void *state)
{
    contest *c = state;
    const size_t size = (size_t)4 * c->scene.width * COMPARED_ROWS;
    uint8_t *picture = bench_allocate(size);
    if (c->peer_drew_last)
        llvmpipe_read(c->peer, COMPARED_ROWS, picture);
    else
        tbc_texture_read(c->target, &(tbc_region){.size = {c->scene.width, COMPARED_ROWS, 1}}, picture, 0, 0, NULL);
    c->first_picture = c->first_picture ? c->first_picture : picture;
    size_t drawn = 0, different = 0;
    for (size_t i = 0; i < size; i++) {
        drawn += picture[i] && i % 4 != 3;
        different += abs(picture[i] - c->first_picture[i]) > 3;
    }
    if (picture != c->first_picture)
        free(picture);
    return different < drawn / 100;
}

static json_t *measure(bench_rig *rig, const scene *s)
{
    contest c = {.rig = rig, .scene = *s};
    tbc_library *library = bench_library("render/scenes.metal");
    make_pipelines(&c, library);
    make_resources(&c);
    bench_race race = {.name = s->name, .check = check, .user = &c};
    bench_enter(&race, NULL, run_passes, &c, "render pass");
    if (c.kernel)
        bench_enter(&race, "kernel", run_kernel, &c, "the same function");
    c.peer = rig->info->is_gpu ? NULL : llvmpipe_open(&c.scene);
    if (c.peer)
        bench_enter(&race, "llvmpipe", run_peer, &c, "OpenGL ES 3");
    json_t *result = bench_race_run(rig, &race);
    llvmpipe_close(c.peer);
    free(c.first_picture);
    free(c.scene.data);
    tbc_buffer_release(c.vertices);
    tbc_texture_release(c.target);
    tbc_texture_release(c.source);
    tbc_texture_release(c.depth);
    tbc_depth_stencil_state_release(c.nearest_wins);
    tbc_compute_pipeline_release(c.kernel);
    tbc_render_pipeline_release(c.pipeline);
    tbc_library_release(library);
    return result;
}

static void run(bench_rig *rig)
{
    const size_t first = json_array_size(rig->results), last = TBC_COUNT(scenes) - 1;
    double seconds[TBC_COUNT(scenes)] = {0};
    size_t summarised = 0;
    for (size_t i = 0; i <= last; i++) {
        if (bench_wants(rig, scenes[i].name))
            seconds[i] = json_number_value(json_object_get(measure(rig, &scenes[i]), "seconds"));
        summarised += i < last && seconds[i] > 0;
    }
    if (summarised)
        bench_summarise(rig, "render", "llvmpipe", first, summarised);
    if (seconds[last] > 0 && seconds[last - 1] > 0)
        bench_conclude(rig, "1%% of the regions take 1/%.1f of the time of them all",
                       seconds[last] / seconds[last - 1]);
}

BENCH_GROUP("render", run)
