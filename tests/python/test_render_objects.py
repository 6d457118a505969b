"""Render pipelines and encoders."""

import numpy as np
import pytest
import tombac
from driver import same

SOURCE = """#include <metal_stdlib>
using namespace metal;
struct In { float2 position [[attribute(0)]]; float4 colour [[attribute(1)]]; };
struct Out { float4 position [[position]]; float4 colour [[flat]]; };

vertex Out place(In in [[stage_in]], constant float &z [[buffer(2)]]) { return {float4(in.position, z, 1), in.colour}; }

fragment float4 tint(Out in [[stage_in]], texture2d<float> gain, sampler how)
{
    return in.colour * gain.sample(how, float2(0.5)).x;
}
"""
QUAD = np.float32([[-1, 1], [1, 1], [-1, -1], [1, -1]])
RED, GREEN, BLUE = COLOURS = np.uint8([[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]])


@pytest.fixture(scope="module")
def lib():
    return tombac.compile(SOURCE)


def start(lib, encoder, **formats):
    """A quad over the target, whose colour goes by its instance."""
    pipeline = tombac.RenderPipeline(
        lib.place.function(),
        lib.tint.function(),
        attributes=[tombac.VertexAttribute(0), tombac.VertexAttribute(1, scalar="uchar", normalized=True)],
        layouts={1: tombac.VertexLayout(step_function="per_instance")},
        **formats,
    )
    encoder.set_pipeline(pipeline)
    encoder.set_buffer("vertex", tombac.Buffer(QUAD), 0, 0)
    encoder.set_buffer("vertex", tombac.Buffer(COLOURS), 0, 1)
    encoder.set_bytes("vertex", np.float32(0.5), 2)
    encoder.set_texture("fragment", tombac.Texture(np.float32([[1]])), 0)
    encoder.set_sampler("fragment", tombac.Sampler(), 0)


def test_depth_stencil_viewport_and_scissor(lib, device):
    colour, depth, stencil = (tombac.Texture.zeros(4, 1, form) for form in ("bgra8unorm", "depth32float", "stencil8"))
    marking = tombac.DepthStencilState("less", True, stencil=tombac.Stencil(on_pass="replace", write_mask=3))
    targets = tombac.Attachment(colour, (0, 0, 1, 1)), tombac.Attachment(depth, 1), tombac.Attachment(stencil, 0)
    with tombac.Queue().command_buffer() as commands, commands.render_encoder(*targets) as encoder:
        start(lib, encoder, colors=["bgra8unorm"], depth_format=depth.format, stencil_format=stencil.format)
        encoder.set_depth_stencil_state(marking)
        encoder.set_stencil_reference(7)
        encoder.set_scissor(0, 0, 3, 1)
        encoder.set_viewport(0, 0, 1, 1, 0, 0.5)
        encoder.draw(4, primitive="triangle_strip")
        encoder.set_viewport(0, 0, 4, 1)
        encoder.set_stencil_reference(2)
        encoder.draw(6, indices=tombac.Buffer([1, 2, 3, 3, 2, 4], np.uint16), base_vertex=-1, base_instance=1)
    same(colour.numpy(), [RED, GREEN, GREEN, BLUE])
    same(depth.numpy(), [0.25, 0.5, 0.5, 1])
    same(stencil.numpy(), [3, 2, 2, 0])


def test_blending_culling_and_an_indirect_draw(lib, device):
    colour = tombac.Texture(np.ones((2, 2, 4), np.float32))
    target = tombac.ColorTarget(colour.format, tombac.Blend("blend_color", "one"), write_mask="rga")
    with tombac.Queue().command_buffer() as commands, commands.render_encoder(colour) as encoder:
        start(lib, encoder, colors={0: target})
        encoder.set_blend_color(1, 2, 3, 4)
        encoder.draw_indirect(tombac.Buffer([9, 4, 3, 0, 0], np.uint32), 4, primitive="triangle-strip")
        encoder.draw(4, primitive="triangle-strip", instances=0)
        encoder.set_cull_mode("back")
        encoder.set_front_winding("counter_clockwise")
        encoder.draw(4, primitive="triangle-strip")
    same(colour.numpy(), [2, 3, 1, 13] * 4)


def test_mistakes_are_named(lib):
    vertex = lib.place.function()
    with pytest.raises(tombac.ArgumentError, match="0 to 7"):
        tombac.RenderPipeline(vertex, colors={8: "r8unorm"})
    with pytest.raises(tombac.ArgumentError, match="did you mean 'source_alpha'"):
        tombac.RenderPipeline(vertex, colors=[tombac.ColorTarget("r8unorm", tombac.Blend("src_alpha"))])
    commands = tombac.Queue().command_buffer()
    target = tombac.Texture.zeros(1, 1)
    with pytest.raises(tombac.ArgumentError, match="rgba8unorm"), commands, commands.render_encoder(target) as encoder:
        start(lib, encoder, colors=["r32float"])
        encoder.draw(3)
