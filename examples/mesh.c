// mesh [WIDTH]: draws a knot in two passes, the first for its shadow, and saves mesh.png. The picture is drawn at twice
// its size, and its first mipmap is saved, which smooths the edges.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

enum { RINGS = 400, SPOKES = 40, SHADOW_SIDE = 2048, PATTERN_SIDE = 64, FLOOR_CORNERS = 4 };
enum { KNOT_VERTICES = (RINGS + 1) * (SPOKES + 1), KNOT_INDICES = RINGS * (2 * SPOKES + 3) };

typedef struct vertex {
    float position[3], normal[3], uv[2];
} vertex;

typedef struct scene {
    tbc_buffer *vertices, *indices;
    tbc_texture *pattern, *shadows, *picture, *depth;
    tbc_render_pipeline *cast, *shade;
    tbc_depth_stencil_state *nearest_wins;
} scene;

static void cross_to_unit(const float *a, const float *b, float *out)
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    const float length = sqrtf(out[0] * out[0] + out[1] * out[1] + out[2] * out[2]);
    for (int i = 0; i < 3; i++)
        out[i] /= length;
}

static vertex on_knot(float along, float around)
{
    const float t = 2 * (float)M_PI * along, angle = 2 * (float)M_PI * around;
    const float centre[] = {sinf(t) + 2 * sinf(2 * t), -sinf(3 * t), cosf(t) - 2 * cosf(2 * t)};
    const float tangent[] = {cosf(t) + 4 * cosf(2 * t), -3 * cosf(3 * t), 4 * sinf(2 * t) - sinf(t)};
    float side[3], top[3];
    cross_to_unit(tangent, (const float[]){0, 1, 0}, side);
    cross_to_unit(side, tangent, top);
    vertex v = {.uv = {36 * along, 4 * around}};
    for (int i = 0; i < 3; i++) {
        v.normal[i] = side[i] * cosf(angle) + top[i] * sinf(angle);
        v.position[i] = centre[i] + 0.55F * v.normal[i];
    }
    return v;
}

// A strip for each ring, with a restart after it. The floor's corners come last, and reach behind the camera.
static void build_model(scene *s, tbc_queue *queue)
{
    static vertex vertices[KNOT_VERTICES + FLOOR_CORNERS];
    static uint16_t indices[KNOT_INDICES];
    uint16_t *next = indices;
    for (int i = 0; i < KNOT_VERTICES; i++) {
        const int ring = i / (SPOKES + 1), spoke = i % (SPOKES + 1);
        vertices[i] = on_knot((float)ring / RINGS, (float)spoke / SPOKES);
        if (ring == RINGS)
            continue;
        *next++ = (uint16_t)(i + SPOKES + 1);
        *next++ = (uint16_t)i;
        if (spoke == SPOKES)
            *next++ = UINT16_MAX;
    }
    for (int i = 0; i < FLOOR_CORNERS; i++) {
        const float x = i % 2 ? 100 : -100, z = i < 2 ? -100 : 100;
        vertices[KNOT_VERTICES + i] = (vertex){{x, -1.6F, z}, {0, 1, 0}, {(x + z) / 4, (x - z) / 4}};
    }
    s->vertices = make_buffer(queue, sizeof vertices, vertices);
    s->indices = make_buffer(queue, sizeof indices, indices);
}

static tbc_texture *make_texture(tbc_queue *queue, tbc_texture_desc desc)
{
    return MUST(tbc_texture_create(tbc_queue_device(queue), &desc, &error));
}

static void make_textures(scene *s, tbc_queue *queue, size_t width, size_t height)
{
    uint8_t checks[PATTERN_SIDE][PATTERN_SIDE];
    for (int y = 0; y < PATTERN_SIDE; y++)
        for (int x = 0; x < PATTERN_SIDE; x++)
            checks[y][x] = (x < PATTERN_SIDE / 2) == (y < PATTERN_SIDE / 2) ? 255 : 0;
    s->pattern = make_texture(queue, (tbc_texture_desc){.format = TBC_FORMAT_R8_UNORM,
                                                        .width = PATTERN_SIDE,
                                                        .height = PATTERN_SIDE,
                                                        .mip_levels = TBC_ALL_MIP_LEVELS,
                                                        .contents = checks});
    s->shadows = make_texture(
        queue, (tbc_texture_desc){.format = TBC_FORMAT_DEPTH32_FLOAT, .width = SHADOW_SIDE, .height = SHADOW_SIDE});
    s->picture = make_texture(
        queue,
        (tbc_texture_desc){.format = TBC_FORMAT_RGBA8_UNORM_SRGB, .width = width, .height = height, .mip_levels = 2});
    s->depth =
        make_texture(queue, (tbc_texture_desc){.format = TBC_FORMAT_DEPTH32_FLOAT, .width = width, .height = height});
}

static void make_pipelines(scene *s, tbc_device *device)
{
    tbc_render_pipeline_desc desc = {
        .library = load_library("mesh.metal"),
        .vertex_name = "from_sun",
        .attributes = {[1].offset = offsetof(vertex, normal), [2].offset = offsetof(vertex, uv)},
        .layouts[0].stride = sizeof(vertex),
        .depth_format = TBC_FORMAT_DEPTH32_FLOAT,
    };
    s->cast = MUST(tbc_render_pipeline_create(device, &desc, &error));
    desc.vertex_name = "from_eye";
    desc.fragment_name = "light";
    desc.colors[0].format = TBC_FORMAT_RGBA8_UNORM_SRGB;
    s->shade = MUST(tbc_render_pipeline_create(device, &desc, &error));
    tbc_library_release(desc.library);
    const tbc_depth_stencil_desc tests = {.depth_compare = TBC_COMPARE_LESS, .depth_write = true};
    s->nearest_wins = MUST(tbc_depth_stencil_state_create(device, &tests, &error));
}

static tbc_render_encoder *begin_pass(const scene *s, tbc_command_buffer *commands, tbc_render_pipeline *pipeline,
                                      tbc_render_pass_desc pass)
{
    tbc_render_encoder *encoder = tbc_render_encoder_begin(commands, &pass);
    tbc_render_encoder_set_pipeline(encoder, pipeline);
    tbc_render_encoder_set_depth_stencil_state(encoder, s->nearest_wins);
    tbc_render_encoder_set_cull_mode(encoder, TBC_CULL_BACK);
    tbc_render_encoder_set_buffer(encoder, TBC_STAGE_VERTEX, s->vertices, 0, 0);
    return encoder;
}

static void encode_frame(const scene *s, tbc_command_buffer *commands, float aspect)
{
    const tbc_draw_desc knot = {TBC_PRIMITIVE_TRIANGLE_STRIP, .count = KNOT_INDICES, .indices = s->indices};
    const tbc_draw_desc ground = {TBC_PRIMITIVE_TRIANGLE_STRIP, .start = KNOT_VERTICES, .count = FLOOR_CORNERS};
    const float orange[4] = {0.9F, 0.2F, 0.02F}, grey[4] = {0.45F, 0.52F, 0.62F};

    tbc_render_encoder *encoder =
        begin_pass(s, commands, s->cast, (tbc_render_pass_desc){.depth = {s->shadows, .store = TBC_STORE_STORE}});
    tbc_render_encoder_set_depth_bias(encoder, 400, 4, 0);
    tbc_render_encoder_draw(encoder, &knot);
    tbc_render_encoder_end(encoder);

    encoder = begin_pass(
        s, commands, s->shade,
        (tbc_render_pass_desc){.colors[0] = {s->picture, .load = TBC_LOAD_CLEAR}, .depth.texture = s->depth});
    tbc_render_encoder_set_bytes(encoder, TBC_STAGE_VERTEX, &aspect, sizeof aspect, 1);
    tbc_render_encoder_set_texture(encoder, TBC_STAGE_FRAGMENT, s->pattern, 0);
    tbc_render_encoder_set_texture(encoder, TBC_STAGE_FRAGMENT, s->shadows, 1);
    tbc_render_encoder_set_bytes(encoder, TBC_STAGE_FRAGMENT, orange, sizeof orange, 0);
    tbc_render_encoder_draw(encoder, &knot);
    tbc_render_encoder_set_bytes(encoder, TBC_STAGE_FRAGMENT, grey, sizeof grey, 0);
    tbc_render_encoder_draw(encoder, &ground);
    tbc_render_encoder_end(encoder);
}

static void encode_mipmaps(tbc_command_buffer *commands, tbc_texture *texture)
{
    tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, NULL);
    tbc_blit_encoder_generate_mipmaps(blit, texture);
    tbc_blit_encoder_end(blit);
}

int main(int argc, char **argv)
{
    const size_t width = number_argument(argc, argv, 1, 720), height = (width + 1) / 2;
    tbc_queue *queue = open_queue();
    scene s = {0};
    build_model(&s, queue);
    make_textures(&s, queue, 2 * width, 2 * height);
    make_pipelines(&s, tbc_queue_device(queue));

    tbc_command_buffer *commands = MUST(tbc_command_buffer_create(queue, NULL, &error));
    encode_mipmaps(commands, s.pattern);
    encode_frame(&s, commands, (float)width / (float)height);
    encode_mipmaps(commands, s.picture);
    printf("mesh.png: %d triangles in %.1f milliseconds\n", 2 * RINGS * SPOKES + 2, run(commands) * 1e3);
    void *pixels = MUST(calloc(width * height, 4));
    MUST(tbc_texture_read(s.picture, &(tbc_region){.level = 1}, pixels, 0, 0, &error));
    save_png("mesh.png", pixels, width, height);

    free(pixels);
    tbc_buffer_release(s.vertices);
    tbc_buffer_release(s.indices);
    tbc_texture_release(s.pattern);
    tbc_texture_release(s.shadows);
    tbc_texture_release(s.picture);
    tbc_texture_release(s.depth);
    tbc_render_pipeline_release(s.cast);
    tbc_render_pipeline_release(s.shade);
    tbc_depth_stencil_state_release(s.nearest_wins);
    tbc_queue_release(queue);
    return 0;
}
