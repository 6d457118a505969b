// A render encoder's state.
#include "render/encoder.h"

#include <math.h>

tbc_render_encoder *tbc_render_encoder_begin_sized(tbc_command_buffer *commands, const tbc_render_pass_desc *given,
                                                   size_t given_size)
{
    tbc_render_pass_desc desc;
    tbc_commands_read_desc(commands, &desc, sizeof desc, given, given_size);
    tbc_render_encoder *encoder = tbc_encoder_begin(commands, sizeof *encoder, "render", desc.label);
    if (!tbc_encoder_is_recording((tbc_encoder *)encoder))
        return encoder;
    tbc_error *error = NULL;
    tbc_pass_open(encoder, &desc, &error);
    tbc_commands_keep_error(commands, error);
    encoder->viewport = (tbc_viewport){0, 0, encoder->width, encoder->height, 0, 1};
    encoder->scissor = (tbc_scissor){0, 0, encoder->width, encoder->height};
    encoder->state.front_is_clockwise = true;
    return encoder;
}

TBC_DEFINE_ENCODER(tbc_render_encoder)

static bool is_recording(tbc_render_encoder *encoder)
{
    return tbc_encoder_is_recording((tbc_encoder *)encoder);
}

static bool accepts(tbc_render_encoder *encoder, const char *what, uint32_t value, uint32_t last)
{
    tbc_error *error = NULL;
    if (!is_recording(encoder))
        return false;
    tbc_check_enum(what, value, last, &error);
    return tbc_commands_keep_error(encoder->base.commands, error);
}

static tbc_slots slots_of(tbc_render_encoder *encoder, tbc_stage stage)
{
    if (!is_recording(encoder))
        return (tbc_slots){0};
    if (stage == TBC_STAGE_VERTEX || stage == TBC_STAGE_FRAGMENT)
        return (tbc_slots){&encoder->base, stage == TBC_STAGE_VERTEX ? &encoder->vertex : &encoder->fragment};
    tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                      "the stage is %d, but must be TBC_STAGE_VERTEX or TBC_STAGE_FRAGMENT", stage);
    return (tbc_slots){0};
}

static const char *format_name(tbc_pixel_format format)
{
    return format ? tbc_pixel_format_get_info(format)->name : "absent";
}

void tbc_render_encoder_set_pipeline(tbc_render_encoder *encoder, tbc_render_pipeline *pipeline)
{
    if (!is_recording(encoder) || !TBC_HOLD(&encoder->base, "pipeline", pipeline))
        return;
    encoder->pipeline = pipeline;
    for (uint32_t i = 0; pipeline && i < TBC_TARGETS; i++) {
        const tbc_render_pipeline_desc *desc = &pipeline->program.desc;
        tbc_pixel_format format = i == TBC_TARGET_DEPTH     ? desc->depth_format
                                  : i == TBC_TARGET_STENCIL ? desc->stencil_format
                                                            : desc->colors[i].format;
        if (format && format != encoder->targets[i].format)
            tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                              "pipeline '%s' takes %s as its %s target, but in this pass that is %s",
                              pipeline->object.label, format_name(format), tbc_target_name(i),
                              format_name(encoder->targets[i].format));
        else if (!format && i >= TBC_COLOR_TARGETS && encoder->targets[i].format)
            tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                              "this pass has a %s attachment, so pipeline '%s' needs %s as its %s_format",
                              tbc_target_name(i), pipeline->object.label, format_name(encoder->targets[i].format),
                              tbc_target_name(i));
    }
}

void tbc_render_encoder_set_buffer(tbc_render_encoder *encoder, tbc_stage stage, tbc_buffer *buffer, size_t offset,
                                   uint32_t index)
{
    tbc_slots_set_buffer(slots_of(encoder, stage), buffer, offset, index);
}

void tbc_render_encoder_set_buffer_offset(tbc_render_encoder *encoder, tbc_stage stage, size_t offset, uint32_t index)
{
    tbc_slots_set_buffer_offset(slots_of(encoder, stage), offset, index);
}

void tbc_render_encoder_set_bytes(tbc_render_encoder *encoder, tbc_stage stage, const void *bytes, size_t length,
                                  uint32_t index)
{
    tbc_slots_set_bytes(slots_of(encoder, stage), bytes, length, index);
}

void tbc_render_encoder_set_texture(tbc_render_encoder *encoder, tbc_stage stage, tbc_texture *texture, uint32_t index)
{
    tbc_slots_set_texture(slots_of(encoder, stage), texture, index);
}

void tbc_render_encoder_set_sampler(tbc_render_encoder *encoder, tbc_stage stage, tbc_sampler *sampler, uint32_t index)
{
    tbc_slots_set_sampler(slots_of(encoder, stage), sampler, index);
}

// Commands run in order whatever they touch, so how a resource is used makes no difference.
void tbc_render_encoder_use_buffer(tbc_render_encoder *encoder, tbc_buffer *buffer, uint32_t access)
{
    (void)access;
    if (is_recording(encoder))
        (void)TBC_HOLD(&encoder->base, "buffer", buffer);
}

void tbc_render_encoder_use_texture(tbc_render_encoder *encoder, tbc_texture *texture, uint32_t access)
{
    (void)access;
    if (is_recording(encoder))
        (void)TBC_HOLD(&encoder->base, "texture", texture);
}

void tbc_render_encoder_use_sampler(tbc_render_encoder *encoder, tbc_sampler *sampler)
{
    if (is_recording(encoder))
        (void)TBC_HOLD(&encoder->base, "sampler", sampler);
}

void tbc_render_encoder_set_viewport(tbc_render_encoder *encoder, tbc_viewport v)
{
    if (!is_recording(encoder))
        return;
    if (!isfinite((float)(fabs(v.x) + fabs(v.y) + fabs(v.width) + fabs(v.height) + v.near_depth + v.far_depth)))
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                          "the viewport is %gx%g at (%g, %g) with depths %g to %g, but must be finite", v.width,
                          v.height, v.x, v.y, v.near_depth, v.far_depth);
    encoder->viewport = v;
}

void tbc_render_encoder_set_scissor(tbc_render_encoder *encoder, tbc_scissor s)
{
    if (!is_recording(encoder))
        return;
    if (s.x > encoder->width || s.width > encoder->width - s.x || s.y > encoder->height ||
        s.height > encoder->height - s.y)
        tbc_commands_fail(encoder->base.commands, TBC_ERROR_INVALID_ARGUMENT,
                          "the scissor is %zux%zu at (%zu, %zu), but must lie inside the pass's %ux%u", s.width,
                          s.height, s.x, s.y, encoder->width, encoder->height);
    encoder->scissor = s;
}

void tbc_render_encoder_set_cull_mode(tbc_render_encoder *encoder, tbc_cull_mode mode)
{
    if (!accepts(encoder, "the cull mode", mode, TBC_CULL_BACK))
        return;
    encoder->state.culls_front = mode == TBC_CULL_FRONT;
    encoder->state.culls_back = mode == TBC_CULL_BACK;
}

void tbc_render_encoder_set_front_winding(tbc_render_encoder *encoder, tbc_winding winding)
{
    if (accepts(encoder, "the winding", winding, TBC_WINDING_COUNTER_CLOCKWISE))
        encoder->state.front_is_clockwise = winding == TBC_WINDING_CLOCKWISE;
}

void tbc_render_encoder_set_depth_clip_mode(tbc_render_encoder *encoder, tbc_depth_clip_mode mode)
{
    if (accepts(encoder, "the depth clip mode", mode, TBC_DEPTH_CLAMP))
        encoder->state.clamps_depth = mode == TBC_DEPTH_CLAMP;
}

void tbc_render_encoder_set_depth_bias(tbc_render_encoder *encoder, float bias, float slope_scale, float clamp)
{
    if (!is_recording(encoder))
        return;
    encoder->state.depth_bias = bias;
    encoder->state.depth_slope = slope_scale;
    encoder->state.depth_bias_limit = clamp;
}

void tbc_render_encoder_set_depth_stencil_state(tbc_render_encoder *encoder, tbc_depth_stencil_state *state)
{
    if (is_recording(encoder) && TBC_HOLD(&encoder->base, "depth and stencil state", state))
        encoder->depth_stencil = state;
}

void tbc_render_encoder_set_stencil_reference(tbc_render_encoder *encoder, uint32_t front, uint32_t back)
{
    if (!is_recording(encoder))
        return;
    encoder->stencil_references[0] = back;
    encoder->stencil_references[1] = front;
}

void tbc_render_encoder_set_blend_color(tbc_render_encoder *encoder, float red, float green, float blue, float alpha)
{
    const float color[] = {red, green, blue, alpha};
    for (int i = 0; i < 4 && is_recording(encoder); i++)
        encoder->state.blend_color[i] = color[i];
}
