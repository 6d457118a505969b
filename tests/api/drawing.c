// Render pipelines and encoders: the state that the command line cannot set.
#include <math.h>

#include "support.h"

enum { SIDE = 8 };

// clang-format off
static const char source[] = METAL(
    struct slab { float4 color; float left, right, depth; };
    struct shaded { float4 position [[position]]; float4 color [[flat]]; };
    vertex shaded band(uint id [[vertex_id]], constant slab &s) {
        return {float4(id % 2 ? s.right : s.left, id / 2 ? -1 : 1, s.depth, 1), s.color};
    }
    fragment float4 paint(shaded in [[stage_in]]) { return in.color; }
    struct both { half4 first [[color(0)]]; half4 second [[color(0), index(1)]]; float4 other [[color(2)]]; };
    fragment both paint_twice(shaded in [[stage_in]]) { return {half4(in.color), half4(0.25h), in.color}; }
    struct packed {
        float4 a [[attribute(0)]]; half3 b [[attribute(1)]]; int2 c [[attribute(2)]]; float4 d [[attribute(5)]];
    };
    vertex void unpack(packed in [[stage_in]], uint id [[vertex_id]], uint instance [[instance_id]],
                       uint first [[base_instance]], device float4 *out [[buffer(0)]]) {
        out += 3 * (2 * (instance - first) + id);
        out[0] = in.a; out[1] = float4(float2(in.b.xz), float2(in.c)); out[2] = in.d;
    });
// clang-format on

typedef struct slab {
    float color[4], left, right, depth, padding;
} slab;

static tbc_render_pipeline *render_pipeline_of(tbc_render_pipeline_desc desc)
{
    desc.library = library_of(source);
    desc.vertex_name = desc.vertex_name ? desc.vertex_name : "band";
    return KEEP(tbc_render_pipeline, tbc_render_pipeline_create(device, &desc, &error));
}

static tbc_texture *target_of(tbc_pixel_format format)
{
    return texture_of(
        (tbc_texture_desc){.format = format, .width = SIDE, .height = SIDE, .usage = TBC_USAGE_RENDER_TARGET});
}

static tbc_render_encoder *begin_pass(tbc_render_pass_desc pass, tbc_render_pipeline *pipeline)
{
    tbc_render_encoder *encoder = tbc_render_encoder_begin(new_commands(), &pass);
    tbc_render_encoder_set_pipeline(encoder, pipeline);
    return encoder;
}

static bool run_pass(tbc_render_encoder *encoder)
{
    tbc_render_encoder_end(encoder);
    return run_commands(tbc_render_encoder_command_buffer(encoder));
}

// Columns `left` to `right`, clockwise if they are in that order.
static void draw_band(tbc_render_encoder *encoder, int left, int right, float depth, float shade)
{
    const slab s = {{shade, 0.5F, 1, 0.75F}, (float)left * 2 / SIDE - 1, (float)right * 2 / SIDE - 1, depth, 0};
    tbc_render_encoder_set_bytes(encoder, TBC_STAGE_VERTEX, &s, sizeof s, 0);
    tbc_render_encoder_draw(encoder, &(tbc_draw_desc){.primitive = TBC_PRIMITIVE_TRIANGLE_STRIP, .count = 4});
}

static void use_tests(tbc_render_encoder *encoder, tbc_depth_stencil_desc desc)
{
    tbc_render_encoder_set_depth_stencil_state(
        encoder, KEEP(tbc_depth_stencil_state, tbc_depth_stencil_state_create(device, &desc, &error)));
}

static void check_row(tbc_texture *texture, size_t row, const void *wanted)
{
    char found[SIDE * 16];
    OK(tbc_texture_read(texture, &(tbc_region){.origin.y = row, .size = ROW(SIDE)}, found, 0, 0, &error));
    assert_memory_equal(found, wanted,
                        (size_t)SIDE * tbc_pixel_format_get_info(tbc_texture_get_info(texture)->format)->bytes);
}

TEST(drawing_obeys_stencil_and_depth_for_each_face)
{
    const tbc_pixel_format both = TBC_FORMAT_DEPTH32_FLOAT_STENCIL8;
    tbc_texture *color = target_of(TBC_FORMAT_R32_FLOAT), *tests = target_of(both);
    tbc_render_encoder *encoder =
        begin_pass((tbc_render_pass_desc){.colors[0] = {color, .load = TBC_LOAD_CLEAR, .clear = (double[]){9, 0, 0, 0}},
                                          .depth = {tests, .store = TBC_STORE_STORE},
                                          .stencil = {tests, .store = TBC_STORE_STORE, .clear = (double[]){0xF0}}},
                   render_pipeline_of((tbc_render_pipeline_desc){.fragment_name = "paint",
                                                                 .colors[0].format = TBC_FORMAT_R32_FLOAT,
                                                                 .depth_format = both,
                                                                 .stencil_format = both}));
    use_tests(encoder, (tbc_depth_stencil_desc){.depth_write = true,
                                                .front.on_pass = TBC_STENCIL_INCREMENT_CLAMP,
                                                .back = {.on_pass = TBC_STENCIL_INVERT, .kept_bits = 0xFC}});
    draw_band(encoder, 0, 2, 0.25F, 1);
    draw_band(encoder, 2, 4, 0.75F, 2);
    draw_band(encoder, 6, 4, 0.75F, 3);
    use_tests(encoder,
              (tbc_depth_stencil_desc){.depth_compare = TBC_COMPARE_LESS,
                                       .front = {TBC_COMPARE_EQUAL, TBC_STENCIL_ZERO, TBC_STENCIL_DECREMENT_WRAP,
                                                 TBC_STENCIL_REPLACE, .ignored_bits = 0xF0}});
    tbc_render_encoder_set_stencil_reference(encoder, 0x21, 0);
    for (int left = 1; left < SIDE; left += 2)
        draw_band(encoder, left, left + 1, 0.5F, 4);
    OK(run_pass(encoder));
    check_row(color, 3, (float[]){1, 1, 2, 4, 3, 3, 9, 9});
    const struct {
        float depth;
        uint32_t stencil;
    } wanted[] = {{0.25F, 0xF1}, {0.25F, 0xF0}, {0.75F, 0xF1}, {0.75F, 0x21},
                  {0.75F, 0xF3}, {0.75F, 0},    {1, 0xF0},     {1, 0}};
    check_row(tests, SIDE - 1, wanted);
}

TEST(drawing_depth_alone_obeys_viewport_scissor_clamp_and_bias)
{
    tbc_texture *depth = target_of(TBC_FORMAT_DEPTH16_UNORM);
    tbc_render_encoder *encoder =
        begin_pass((tbc_render_pass_desc){.depth = {depth, .store = TBC_STORE_STORE, .clear = (double[]){0}}},
                   render_pipeline_of((tbc_render_pipeline_desc){.depth_format = TBC_FORMAT_DEPTH16_UNORM}));
    use_tests(encoder, (tbc_depth_stencil_desc){.depth_write = true});
    tbc_render_encoder_set_viewport(encoder, (tbc_viewport){2, 0, 4, 2, 0.8, 0.2});
    draw_band(encoder, -SIDE, 2, 0, 0); // Column 2.
    draw_band(encoder, 2, 4, 2, 0);     // Beyond the far plane.
    tbc_render_encoder_set_depth_clip_mode(encoder, TBC_DEPTH_CLAMP);
    draw_band(encoder, 4, 6, 2, 0);
    tbc_render_encoder_set_viewport(encoder, (tbc_viewport){0, 0, SIDE, SIDE, 0, 1});
    tbc_render_encoder_set_scissor(encoder, (tbc_scissor){6, 1, 1, 1});
    tbc_render_encoder_set_depth_bias(encoder, 5, 0, 0);
    draw_band(encoder, 0, SIDE, 0, 0);
    tbc_render_encoder_set_front_winding(encoder, TBC_WINDING_COUNTER_CLOCKWISE);
    tbc_render_encoder_set_cull_mode(encoder, TBC_CULL_BACK);
    draw_band(encoder, 0, SIDE, 1, 0);
    tbc_render_encoder_set_scissor(encoder, (tbc_scissor){0});
    draw_band(encoder, SIDE, 0, 1, 0);
    OK(run_pass(encoder));
    check_row(depth, 1, (uint16_t[]){0, 0, 52428, 0, 13107, 0, 5, 0});
    check_row(depth, 2, (uint16_t[SIDE]){0});
}

TEST(drawing_blends_and_masks_each_target_in_its_own_way)
{
    tbc_texture *first = target_of(TBC_FORMAT_RGBA32_FLOAT);
    tbc_texture *layers = texture_of((tbc_texture_desc){.type = TBC_TEXTURE_2D_ARRAY,
                                                        .format = TBC_FORMAT_BGRA8_UNORM,
                                                        .width = 2 * (size_t)SIDE,
                                                        .height = 2 * (size_t)SIDE,
                                                        .array_length = 3,
                                                        .mip_levels = 2});
    const double clear[] = {0.2, 0.4, 0.6, 0.8};
    tbc_render_encoder *encoder = begin_pass(
        (tbc_render_pass_desc){.colors[0] = {first, .load = TBC_LOAD_CLEAR, .clear = clear},
                               .colors[2] = {layers, 1, 2, TBC_LOAD_CLEAR, .clear = clear}},
        render_pipeline_of((tbc_render_pipeline_desc){
            .fragment_name = "paint_twice",
            .colors[0] = {TBC_FORMAT_RGBA32_FLOAT,
                          true,
                          {TBC_BLEND_BLEND_COLOR, TBC_BLEND_ONE_MINUS_SOURCE1_COLOR, TBC_BLEND_REVERSE_SUBTRACT},
                          {.operation = TBC_BLEND_MIN},
                          0},
            .colors[2] = {TBC_FORMAT_BGRA8_UNORM,
                          true,
                          {.source = TBC_BLEND_SOURCE_ALPHA_SATURATED},
                          {TBC_BLEND_ZERO, TBC_BLEND_SOURCE_ALPHA, TBC_BLEND_ADD},
                          TBC_CHANNEL_GREEN}}));
    tbc_render_encoder_set_blend_color(encoder, 1, 2, 3, 4);
    draw_band(encoder, 0, SIDE, 0, 2);
    OK(run_pass(encoder));
    float found[4];
    const float wanted[] = {0.15F - 2, 0.3F - 1, 0.45F - 3, 0.75F};
    OK(tbc_texture_read(first, &(tbc_region){.size = ROW(1)}, found, 0, 0, &error));
    for (int i = 0; i < 4; i++)
        assert_true(fabsf(found[i] - wanted[i]) < 1e-6F);
    uint8_t bgra[4];
    OK(tbc_texture_read(layers, &(tbc_region){{SIDE - 1, SIDE - 1, 2}, ROW(1), 1}, bgra, 0, 0, &error));
    assert_memory_equal(bgra, ((uint8_t[]){51, 102, 51, 153}), sizeof bgra);
}

TEST(drawing_unpacks_vertex_formats_at_their_step_rates)
{
    const struct {
        uint8_t bgra[4];
        int16_t normalized[2];
    } vertices[] = {{{0, 51, 255, 102}, {-32768, 0}}, {{255, 0, 0, 0}, {32767, 0}}};
    const int8_t instances[][4] = {{0}, {-1, 2}, {-3, 4}};
    const uint32_t constant = 511 | 512 << 10 | 3U << 30;
    tbc_buffer *out = buffer_of(sizeof(float[6][3][4]), NULL);
    tbc_render_encoder *encoder =
        begin_pass((tbc_render_pass_desc){.width = 1, .height = 1},
                   render_pipeline_of((tbc_render_pipeline_desc){
                       .vertex_name = "unpack",
                       .attributes = {{TBC_SCALAR_UCHAR, 4, true, TBC_VERTEX_BGRA8, .buffer_index = 30},
                                      {TBC_SCALAR_SHORT, 1, true, .offset = 4, .buffer_index = 30},
                                      {TBC_SCALAR_CHAR, .buffer_index = 2},
                                      [5] = {TBC_SCALAR_INT, 4, true, TBC_VERTEX_RGB10A2, .buffer_index = 1}},
                       .layouts = {[1].step_function = TBC_STEP_CONSTANT, [2] = {4, TBC_STEP_PER_INSTANCE, 2}},
                       .rasterization_disabled = true}));
    tbc_render_encoder_set_buffer(encoder, TBC_STAGE_VERTEX, out, 0, 0);
    tbc_render_encoder_set_bytes(encoder, TBC_STAGE_VERTEX, &constant, sizeof constant, 1);
    tbc_render_encoder_set_bytes(encoder, TBC_STAGE_VERTEX, instances, sizeof instances, 2);
    tbc_render_encoder_set_buffer(encoder, TBC_STAGE_VERTEX, buffer_of(sizeof vertices, vertices), 0, 30);
    tbc_render_encoder_draw(encoder, &(tbc_draw_desc){.count = 2, .instance_count = 3, .base_instance = 1});
    OK(run_pass(encoder));
    const float(*found)[12] = tbc_buffer_contents(out);
    assert_memory_equal(found[2], ((float[]){1, 0.2F, 0, 0.4F, -1, 0, -1, 2, 1, -1, 0, -1}), sizeof *found);
    assert_memory_equal(found[5], ((float[]){0, 0, 1, 0, 1, 0, -3, 4, 1, -1, 0, -1}), sizeof *found);
}

TEST(drawing_mistakes_are_named)
{
    tbc_render_pipeline_desc desc = {.library = library_of(source), .vertex_name = "band", .sample_count = 4};
    FAILS(tbc_render_pipeline_create(device, &desc, &error), TBC_ERROR_UNSUPPORTED, "multisampling");
    desc = (tbc_render_pipeline_desc){
        .library = desc.library, .vertex_name = "unpack", .attributes[2].scalar = TBC_SCALAR_UINT};
    FAILS(tbc_render_pipeline_create(device, &desc, &error), TBC_ERROR_INVALID_ARGUMENT, "changed in sign");
    desc.attributes[2].scalar = TBC_SCALAR_INT;
    FAILS(tbc_render_pipeline_create(device, &desc, &error), TBC_ERROR_INVALID_ARGUMENT, "no [[position]]");

    tbc_render_pipeline *pipeline =
        render_pipeline_of((tbc_render_pipeline_desc){.depth_format = TBC_FORMAT_DEPTH16_UNORM});
    const tbc_render_pass_desc pass = {.depth.texture = target_of(TBC_FORMAT_DEPTH16_UNORM)};
    FAILS(run_pass(begin_pass((tbc_render_pass_desc){0}, NULL)), TBC_ERROR_INVALID_ARGUMENT, "needs an attachment");
    FAILS(run_pass(begin_pass((tbc_render_pass_desc){.colors[1] = pass.depth}, NULL)), TBC_ERROR_INVALID_ARGUMENT,
          "color1");
    FAILS(run_pass(begin_pass((tbc_render_pass_desc){.width = 1, .height = 1}, pipeline)), TBC_ERROR_INVALID_ARGUMENT,
          "depth16unorm");
    tbc_render_encoder *encoder = begin_pass(pass, NULL);
    draw_band(encoder, 0, 1, 0, 0);
    FAILS(run_pass(encoder), TBC_ERROR_INVALID_STATE, "no pipeline");
    encoder = begin_pass(pass, pipeline);
    tbc_render_encoder_set_scissor(encoder, (tbc_scissor){4, 0, 5, 1});
    FAILS(run_pass(encoder), TBC_ERROR_INVALID_ARGUMENT, "8x8");
    encoder = begin_pass(pass, pipeline);
    tbc_render_encoder_draw(encoder, &(tbc_draw_desc){.count = 3, .indices = buffer_of(4, NULL)});
    FAILS(run_pass(encoder), TBC_ERROR_INVALID_ARGUMENT, "6");
    encoder = begin_pass(pass, pipeline);
    tbc_render_encoder_draw(encoder, &(tbc_draw_desc){.count = 3});
    FAILS(run_pass(encoder), TBC_ERROR_INVALID_ARGUMENT, "'s' [[buffer(0)]] is not bound");
}
