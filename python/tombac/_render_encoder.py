"""Render passes."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._device import choose
from ._encoders import Bytes, ShadingEncoder, to_bytes
from ._errors import ArgumentError, handle, optional
from ._native import c, declare, desc, struct
from ._render_state import DepthStencilState, RenderPipeline, fill_slots

if TYPE_CHECKING:
    from ._buffer import Buffer
    from ._sampler import Sampler
    from ._texture import Texture

_Viewport = struct("tbc_viewport", "x:d y:d width:d height:d near_depth:d far_depth:d", "W")
_Scissor = struct("tbc_scissor", "x:z y:z width:z height:z", "X")
_Attachment = struct("tbc_attachment", "texture:p level:I slice:I load:i store:i clear:D")
_PassDesc = struct(
    "tbc_render_pass_desc",
    "colors:tbc_attachment*8 depth:tbc_attachment stencil:tbc_attachment width:I height:I max_indirect_primitives:z "
    "label:s",
)
_DrawDesc = struct(
    "tbc_draw_desc",
    "primitive:i start:z count:z instance_count:z base_instance:z indices:p index_offset:z index_type:i base_vertex:z "
    "indirect:p indirect_offset:z",
)
declare(
    "render_encoder",
    end="v:p",
    set_pipeline="v:pp",
    set_buffer="v:pipzI",
    set_buffer_offset="v:pizI",
    set_bytes="v:pipzI",
    set_texture="v:pipI",
    set_sampler="v:pipI",
    use_buffer="v:ppI",
    use_texture="v:ppI",
    use_sampler="v:pp",
    set_viewport="v:pW",
    set_scissor="v:pX",
    set_cull_mode="v:pi",
    set_front_winding="v:pi",
    set_depth_clip_mode="v:pi",
    set_depth_bias="v:pfff",
    set_depth_stencil_state="v:pp",
    set_stencil_reference="v:pII",
    set_blend_color="v:pffff",
    draw_sized="v:ppz",
)

CULL_MODES = ("none", "front", "back")


def primitive_number(name: str) -> int:
    return choose("primitive", name, ("triangle", "triangle-strip", "line", "line-strip", "point"))


@dataclass(frozen=True)
class Attachment:
    """A texture to draw into. It is loaded, unless there is a `clear`: four values for a colour, else one.

    `slice` is a layer, a volume's z, or 6 * layer + face.
    """

    texture: Texture
    clear: float | Sequence[float] | None = None
    level: int = 0
    slice: int = 0
    load: str | None = None
    store: str = "store"

    def _describe(self) -> Any:
        default = "load" if self.clear is None else "clear"
        load = choose("load", self.load or default, ("", "dont_care", "load", "clear"))
        store = choose("store", self.store, ("", "dont_care", "store"))
        return _Attachment(handle(self.texture, "texture"), self.level, self.slice, load, store, self._clear_values())

    def _clear_values(self) -> Any:
        if self.clear is None:
            return None
        values = np.ravel(self.clear)
        if len(values) not in (1, 4):
            raise ArgumentError(f"clear takes one value or four, not {len(values)}")
        return (ctypes.c_double * 4)(*np.broadcast_to(values, 4))


AttachmentLike: TypeAlias = "Attachment | Texture"
Attachments: TypeAlias = "AttachmentLike | Mapping[int, AttachmentLike] | Sequence[AttachmentLike | None]"


def describe_pass(
    colors: Attachments, depth: AttachmentLike | None, stencil: AttachmentLike | None, **options: Any
) -> Any:
    described = _PassDesc(**options)
    fill_slots("colors", described.colors, colors, Attachment)
    for name, given in (("depth", depth), ("stencil", stencil)):
        if given is not None:
            setattr(described, name, (given if isinstance(given, Attachment) else Attachment(given))._describe())
    return described


def _stage(name: str) -> int:
    return choose("stage", name, ("", "vertex", "fragment"))


def _index_type(indices: Buffer | None, given: str | None) -> int:
    name = "uint16" if indices is None else given or indices.dtype.name
    return choose("the type of indices", "uint32" if name == "int32" else name, ("uint16", "uint32"))


class RenderEncoder(ShadingEncoder):
    """`stage` is "vertex" or "fragment", and each has slots of its own. None empties a slot."""

    _kind = "render_encoder"

    def set_pipeline(self, pipeline: RenderPipeline) -> None:
        c.render_encoder_set_pipeline(self, handle(pipeline, "render_pipeline"))

    def set_buffer(self, stage: str, buffer: Buffer | None, offset: int, index: int) -> None:
        c.render_encoder_set_buffer(self, _stage(stage), optional(buffer, "buffer"), offset, index)

    def set_buffer_offset(self, stage: str, offset: int, index: int) -> None:
        c.render_encoder_set_buffer_offset(self, _stage(stage), offset, index)

    def set_bytes(self, stage: str, value: Bytes, index: int) -> None:
        c.render_encoder_set_bytes(self, _stage(stage), *to_bytes(value), index)

    def set_texture(self, stage: str, texture: Texture | None, index: int) -> None:
        c.render_encoder_set_texture(self, _stage(stage), optional(texture, "texture"), index)

    def set_sampler(self, stage: str, sampler: Sampler | None, index: int) -> None:
        c.render_encoder_set_sampler(self, _stage(stage), optional(sampler, "sampler"), index)

    def set_viewport(
        self, x: float, y: float, width: float, height: float, near_depth: float = 0, far_depth: float = 1
    ) -> None:
        """In pixels, from the top left."""
        c.render_encoder_set_viewport(self, _Viewport(x, y, width, height, near_depth, far_depth))

    def set_scissor(self, x: int, y: int, width: int, height: int) -> None:
        c.render_encoder_set_scissor(self, _Scissor(x, y, width, height))

    def set_cull_mode(self, mode: str) -> None:
        c.render_encoder_set_cull_mode(self, choose("the cull mode", mode, CULL_MODES))

    def set_front_winding(self, winding: str) -> None:
        c.render_encoder_set_front_winding(self, choose("winding", winding, ("clockwise", "counter_clockwise")))

    def set_depth_clip_mode(self, mode: str) -> None:
        c.render_encoder_set_depth_clip_mode(self, choose("the depth clip mode", mode, ("clip", "clamp")))

    def set_depth_bias(self, bias: float, slope_scale: float = 0, clamp: float = 0) -> None:
        c.render_encoder_set_depth_bias(self, bias, slope_scale, clamp)

    def set_depth_stencil_state(self, state: DepthStencilState | None) -> None:
        c.render_encoder_set_depth_stencil_state(self, optional(state, "depth_stencil_state"))

    def set_stencil_reference(self, front: int, back: int | None = None) -> None:
        c.render_encoder_set_stencil_reference(self, front, front if back is None else back)

    def set_blend_color(self, red: float, green: float, blue: float, alpha: float) -> None:
        c.render_encoder_set_blend_color(self, red, green, blue, alpha)

    def draw(
        self,
        count: int,
        *,
        primitive: str = "triangle",
        start: int = 0,
        instances: int = 1,
        base_instance: int = 0,
        indices: Buffer | None = None,
        index_offset: int = 0,
        index_type: str | None = None,
        base_vertex: int = 0,
    ) -> None:
        """`count` vertices, or that many of the `indices`, whose type is by default their dtype."""
        if min(count, start, instances, base_instance) < 0:
            raise ArgumentError(f"cannot draw {count} from {start}, in {instances} instances from {base_instance}")
        counts = {"start": start, "count": count if instances else 0, "instance_count": instances}
        bases = {"base_instance": base_instance, "base_vertex": base_vertex}
        self._draw(primitive, indices, index_offset, index_type, **counts, **bases)

    def draw_indirect(
        self,
        arguments: Buffer,
        offset: int = 0,
        *,
        primitive: str = "triangle",
        indices: Buffer | None = None,
        index_offset: int = 0,
        index_type: str | None = None,
    ) -> None:
        """The device reads Metal's four numbers, or with `indices` its five, when the draw runs."""
        indirect = handle(arguments, "buffer")
        self._draw(primitive, indices, index_offset, index_type, indirect=indirect, indirect_offset=offset)

    def _draw(self, primitive: str, indices: Buffer | None, offset: int, index_type: str | None, **more: Any) -> None:
        described = _DrawDesc(primitive_number(primitive), indices=optional(indices, "buffer"), **more)
        described.index_offset, described.index_type = offset, _index_type(indices, index_type)
        c.render_encoder_draw_sized(self, *desc(described))
