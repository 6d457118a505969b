"""Render pipelines, and depth and stencil states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _device
from ._device import DeviceLike, choose
from ._errors import ArgumentError, call, handle, optional
from ._formats import SCALARS, format_number
from ._library import Function
from ._native import Handle, c, declare, desc, label_of, struct
from ._sampler import COMPARISONS

declare("render_pipeline", create_sized="p:ppze", release="v:p")
declare("depth_stencil_state", create_sized="p:ppze", release="v:p")
_Attribute = struct("tbc_vertex_attribute", "scalar:i components:I normalized:b packing:i offset:I buffer_index:I")
_Layout = struct("tbc_vertex_layout", "stride:I step_function:i step_rate:I")
_Blend = struct("tbc_blend", "source:i destination:i operation:i")
_ColorTarget = struct("tbc_color_target", "format:i blending:b rgb:tbc_blend alpha:tbc_blend kept_channels:I")
_PipelineDesc = struct(
    "tbc_render_pipeline_desc",
    "vertex_function:p fragment_function:p library:p vertex_name:s fragment_name:s constants:p "
    "attributes:tbc_vertex_attribute*31 layouts:tbc_vertex_layout*31 colors:tbc_color_target*8 depth_format:i "
    "stencil_format:i rasterization_disabled:b sample_count:I label:s",
)
_Stencil = struct(
    "tbc_stencil", "compare:i on_stencil_failure:i on_depth_failure:i on_pass:i ignored_bits:I kept_bits:I"
)
_DepthStencilDesc = struct(
    "tbc_depth_stencil_desc", "depth_compare:i depth_write:b front:tbc_stencil back:tbc_stencil label:s"
)

_FACTORS = (
    "",
    "zero",
    "one",
    *(
        f"{complement}{side}_{part}"
        for side in ("source", "destination", "blend", "source1")
        for part in ("color", "alpha")
        for complement in ("", "one_minus_")
    ),
    "source_alpha_saturated",
)
_STENCIL_OPERATIONS = (
    "keep",
    "zero",
    "replace",
    "increment_clamp",
    "decrement_clamp",
    "invert",
    "increment_wrap",
    "decrement_wrap",
)


@dataclass(frozen=True)
class VertexAttribute:
    """Where an `[[attribute(n)]]` lies. By default, its `scalar` and `components` are the member's own.

    MTLVertexFormatUChar4Normalized is `scalar="uchar", components=4, normalized=True`. `packing` may be "bgra8" or
    "rgb10a2".
    """

    buffer_index: int
    offset: int = 0
    scalar: str = ""
    components: int = 0
    normalized: bool = False
    packing: str = "plain"

    def _describe(self) -> Any:
        packing = choose("packing", self.packing, ("plain", "bgra8", "rgb10a2"))
        scalar = choose("scalar", self.scalar, SCALARS)
        return _Attribute(scalar, self.components, self.normalized, packing, self.offset, self.buffer_index)


@dataclass(frozen=True)
class VertexLayout:
    """By default, the `stride` reaches to the end of the buffer's last attribute."""

    stride: int = 0
    step_function: str = "per_vertex"
    step_rate: int = 1

    def _describe(self) -> Any:
        step = choose("step_function", self.step_function, ("per_vertex", "per_instance", "constant"))
        return _Layout(self.stride, step, self.step_rate)


@dataclass(frozen=True)
class Blend:
    """Factors have Metal's names, as in `Blend("source_alpha", "one_minus_source_alpha")`."""

    source: str = "one"
    destination: str = "zero"
    operation: str = "add"

    def _describe(self) -> Any:
        operation = choose("operation", self.operation, ("add", "subtract", "reverse_subtract", "min", "max"))
        return _Blend(*(choose("a factor", name, _FACTORS) for name in (self.source, self.destination)), operation)


@dataclass(frozen=True)
class ColorTarget:
    """`blend` serves alpha too, unless there is an `alpha_blend`."""

    format: str
    blend: Blend | None = None
    alpha_blend: Blend | None = None
    write_mask: str = "rgba"

    def _describe(self) -> Any:
        written = sum({1 << choose("a channel of write_mask", channel, list("abgr")) for channel in self.write_mask})
        rgb, blending = self.blend or Blend(), bool(self.blend or self.alpha_blend)
        blends = rgb._describe(), (self.alpha_blend or rgb)._describe()
        return _ColorTarget(format_number(self.format), blending, *blends, 15 & ~written)


def fill_slots(what: str, slots: Any, given: Any, kind: Any) -> None:
    """From a dict, a list or one item. An item that is not of the `kind` is the first argument for one."""
    if isinstance(given, str) or not isinstance(given, Mapping | Sequence):
        given = [given]
    for index, item in given.items() if isinstance(given, Mapping) else enumerate(given):
        if not 0 <= index < len(slots):
            raise ArgumentError(f"{what} has the slots 0 to {len(slots) - 1}, not {index}")
        if item is not None:
            slots[index] = (item if isinstance(item, kind) else kind(item))._describe()


class RenderPipeline(Handle):
    """A vertex and a fragment function on a device, as `library.name.function(constants)` gives them.

    `colors`, `attributes` and `layouts` go by slot, in a list or a dict. With no fragment function, only depth and
    stencil are drawn.
    """

    _kind = "render_pipeline"

    def __init__(
        self,
        vertex: Function,
        fragment: Function | None = None,
        *,
        colors: ColorTarget | Mapping[int, ColorTarget | str] | Sequence[ColorTarget | str | None] = (),
        attributes: Mapping[int, VertexAttribute] | Sequence[VertexAttribute | None] = (),
        layouts: Mapping[int, VertexLayout] | Sequence[VertexLayout | None] = (),
        depth_format: str | None = None,
        stencil_format: str | None = None,
        rasterization: bool = True,
        device: DeviceLike = None,
        label: str = "",
    ) -> None:
        self.vertex, self.fragment, self.device = vertex, fragment, _device.device(device)
        described = _PipelineDesc(
            handle(vertex, "function"),
            optional(fragment, "function"),
            depth_format=format_number(depth_format),
            stencil_format=format_number(stencil_format),
            rasterization_disabled=not rasterization,
            label=label_of(label),
        )
        fill_slots("colors", described.colors, colors, ColorTarget)
        fill_slots("attributes", described.attributes, attributes, VertexAttribute)
        fill_slots("layouts", described.layouts, layouts, VertexLayout)
        self._adopt(call(c.render_pipeline_create_sized, self.device, *desc(described)))


@dataclass(frozen=True)
class Stencil:
    """`compare` holds the reference against what is stored."""

    compare: str = "always"
    on_stencil_failure: str = "keep"
    on_depth_failure: str = "keep"
    on_pass: str = "keep"
    read_mask: int = 0xFF
    write_mask: int = 0xFF

    def _describe(self) -> Any:
        outcomes = self.on_stencil_failure, self.on_depth_failure, self.on_pass
        operations = (choose("a stencil operation", outcome, _STENCIL_OPERATIONS) for outcome in outcomes)
        masks = 0xFF & ~self.read_mask, 0xFF & ~self.write_mask
        return _Stencil(choose("compare", self.compare, COMPARISONS), *operations, *masks)


class DepthStencilState(Handle):
    """`stencil` serves back faces too, unless there is a `back_stencil`."""

    _kind = "depth_stencil_state"

    def __init__(
        self,
        depth_compare: str = "always",
        depth_write: bool = False,
        *,
        stencil: Stencil | None = None,
        back_stencil: Stencil | None = None,
        device: DeviceLike = None,
        label: str = "",
    ) -> None:
        self.device, front = _device.device(device), stencil or Stencil()
        faces = front._describe(), (back_stencil or front)._describe()
        compare = choose("depth_compare", depth_compare, COMPARISONS)
        described = _DepthStencilDesc(compare, depth_write, *faces, label_of(label))
        self._adopt(call(c.depth_stencil_state_create_sized, self.device, *desc(described)))
