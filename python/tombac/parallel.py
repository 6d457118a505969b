"""The functions of <tombac/parallel.h>. They record work, between encoders, and nothing returns to the host.

A place is a Buffer, or a Buffer and an offset in bytes. `count` is by default all the items from the first place on.
With `count_from` it is the most that there can be, and the number is the uint32 found there when the work runs.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._buffer import Buffer, host_values
from ._commands import CommandBuffer
from ._device import DeviceLike, SizeLike, choose, to_size
from ._encoders import ComputeEncoder
from ._errors import ArgumentError, handle, optional
from ._formats import FLOAT, INT, UINT
from ._native import c, declare, desc, struct
from ._texture import Texture

__all__ = [
    "DRAW_OFFSET",
    "GROUPS_OFFSET",
    "WORK_SET",
    "Place",
    "Volume",
    "compact",
    "dispatch_around",
    "expand",
    "finish_append",
    "gaussian_blur",
    "scan",
    "sort",
    "work_set",
]

_Ref = struct("tbc_buffer_ref", "buffer:p offset:z", "R")
_Volume = struct("tbc_volume", "centre:f*3 half_size:f*3 radius:f", "V")
_WorkSet = struct("tbc_work_set", "count:I wanted:I overflowed:I reserved:I groups:I*3 draw:I*5")
_ScanDesc = struct("tbc_scan_desc", "input:R count:z count_from:R type:i operation:i inclusive:b output:R total:R")
_SelectDesc = struct(
    "tbc_select_desc",
    "weights:R weight_size:z count:z count_from:R indices:R records:R source_records:R record_size:z capacity:z "
    "offsets:R work_set:R items_per_group:I vertices_per_item:I",
)
_AppendDesc = struct("tbc_append_desc", "counter:R capacity:z work_set:R items_per_group:I vertices_per_item:I")
_SortDesc = struct(
    "tbc_sort_desc", "keys:R values:R count:z count_from:R type:i key_bits:I sorted_keys:R sorted_values:R"
)
_BlurDesc = struct("tbc_blur_desc", "source:p destination:p sigma:d edge:i")
declare("", **{f"{name}_sized": "v:ppz" for name in ("scan", "compact", "expand", "finish_append", "sort")})
declare("", gaussian_blur_sized="v:ppz", compute_encoder_dispatch_around="v:pVSSI")

Place: TypeAlias = Buffer | tuple[Buffer, int]

WORK_SET: np.dtype[Any] = np.dtype(_WorkSet)
GROUPS_OFFSET: int = _WorkSet.groups.offset  # For dispatch_indirect.
DRAW_OFFSET: int = _WorkSet.draw.offset  # For draw_indirect.

SCALAR_OF_DTYPE = {"uint32": UINT, "int32": INT, "float32": FLOAT}


def work_set(device: DeviceLike = None) -> Buffer:
    """Room for what the device writes about the items that it has chosen. It serves as a `count_from` too."""
    return Buffer.zeros((), WORK_SET, device=device)


def _split(place: Place) -> tuple[Buffer, int]:
    buffer, offset = place if isinstance(place, tuple) else (place, 0)
    handle(buffer, "buffer")
    return buffer, offset


def _ref(place: Place | None) -> Any:
    buffer, offset = (None, 0) if place is None else _split(place)
    return _Ref(optional(buffer, "buffer"), offset)


def _count(place: Place, count: int | None, item_size: int) -> int:
    buffer, offset = _split(place)
    return max(buffer.nbytes - offset, 0) // item_size if count is None else count


def _dtype(place: Place, what: str, *names: str) -> np.dtype[Any]:
    dtype = _split(place)[0].dtype
    if dtype.name not in names:
        raise ArgumentError(f"{what} on a device must be {' or '.join(names)}, not {dtype}")
    return dtype


def _scalar(place: Place, what: str) -> int:
    return SCALAR_OF_DTYPE[_dtype(place, what, *SCALAR_OF_DTYPE).name]


def _record(function: Any, commands: CommandBuffer, described: Any, **places: Place | None) -> None:
    for name, place in places.items():
        setattr(described, name, _ref(place))
    function(handle(commands, "command_buffer"), *desc(described))


def scan(
    commands: CommandBuffer,
    input: Place,
    output: Place | None = None,
    *,
    total: Place | None = None,
    operation: str = "sum",
    inclusive: bool = False,
    count: int | None = None,
    count_from: Place | None = None,
) -> None:
    """The running "sum", "min" or "max" of uint32, int32 or float32. With only a `total`, it is a reduction."""
    described = _ScanDesc(
        count=_count(input, count, 4),
        type=_scalar(input, "weights"),
        operation=choose("operation", operation, ("sum", "min", "max")),
        inclusive=inclusive,
    )
    _record(c.scan_sized, commands, described, input=input, output=output, total=total, count_from=count_from)


class _Selection:
    """Compaction or expansion. Both keep the items' order, and cut their output at its `capacity`."""

    def __init__(self, function: Any, what: str, *dtypes: str) -> None:
        self._function, self._what, self._dtypes = function, what, dtypes

    def __call__(
        self,
        commands: CommandBuffer,
        weights: Place,
        indices: Place | None = None,
        *,
        work_set: Place | None = None,
        records: Place | None = None,
        source_records: Place | None = None,
        record_size: int | None = None,
        offsets: Place | None = None,
        count: int | None = None,
        count_from: Place | None = None,
        capacity: int = 0,
        items_per_group: int = 1,
        vertices_per_item: int = 0,
    ) -> None:
        """Each output is optional. A record is by default a row of `source_records`."""
        if record_size is None and source_records is not None:
            source = _split(source_records)[0]
            record_size = source.dtype.itemsize * math.prod(source.shape[1:])
        weight_size = _dtype(weights, self._what, *self._dtypes).itemsize
        described = _SelectDesc(
            weight_size=weight_size,
            count=_count(weights, count, weight_size),
            record_size=record_size or 0,
            capacity=capacity,
            items_per_group=items_per_group,
            vertices_per_item=vertices_per_item,
        )
        inputs = {"weights": weights, "source_records": source_records, "count_from": count_from}
        outputs = {"indices": indices, "records": records, "offsets": offsets, "work_set": work_set}
        _record(self._function, commands, described, **inputs, **outputs)


FLAG_DTYPES = ("bool", "uint8", "int8", "uint32", "int32")
compact = _Selection(c.compact_sized, "flags", *FLAG_DTYPES)
expand = _Selection(c.expand_sized, "weights", "uint32")


def finish_append(
    commands: CommandBuffer,
    counter: Place,
    work_set: Place,
    *,
    capacity: int = 0,
    items_per_group: int = 1,
    vertices_per_item: int = 0,
) -> None:
    """Describe what kernels have appended through <tombac/append.h>, and zero their counter."""
    described = _AppendDesc(capacity=capacity, items_per_group=items_per_group, vertices_per_item=vertices_per_item)
    _record(c.finish_append_sized, commands, described, counter=counter, work_set=work_set)


def sort(
    commands: CommandBuffer,
    keys: Place,
    *,
    values: Place | None = None,
    sorted_keys: Place | None = None,
    sorted_values: Place | None = None,
    key_bits: int = 0,
    count: int | None = None,
    count_from: Place | None = None,
) -> None:
    """Ascending, and stable. `values` take 4 bytes each, and are by default the items' numbers."""
    described = _SortDesc(count=_count(keys, count, 4), type=_scalar(keys, "keys"), key_bits=key_bits)
    outputs = {"sorted_keys": sorted_keys, "sorted_values": sorted_values}
    _record(c.sort_sized, commands, described, keys=keys, values=values, count_from=count_from, **outputs)


def gaussian_blur(
    commands: CommandBuffer, source: Texture, destination: Texture, sigma: float, edge: str = "clamp"
) -> None:
    """Past the `edge` lies "clamp" or "zero"."""
    textures = handle(source, "texture"), handle(destination, "texture")
    _record(c.gaussian_blur_sized, commands, _BlurDesc(*textures, sigma, choose("edge", edge, ("clamp", "zero"))))


def _triple(values: npt.ArrayLike, what: str) -> tuple[float, ...]:
    array = host_values(values).astype(np.float64)
    if array.shape not in ((), (3,)):
        raise ArgumentError(f"{what} takes three numbers, not the shape {array.shape}")
    return tuple(np.broadcast_to(array, 3))


@dataclass(frozen=True)
class Volume:
    """The points within `radius` of a box. A sphere has no `half_size`, and a plain box no `radius`."""

    centre: npt.ArrayLike
    radius: float = 0
    half_size: npt.ArrayLike = 0

    def _describe(self) -> Any:
        return _Volume(_triple(self.centre, "centre"), _triple(self.half_size, "half_size"), self.radius)


def dispatch_around(encoder: ComputeEncoder, volume: Volume, grid: SizeLike, group_size: SizeLike, index: int) -> None:
    """Run the threadgroups of `grid` in the box around a volume, with the box's origin as buffer `index`."""
    sizes = to_size(grid, "grid"), to_size(group_size, "group_size")
    c.compute_encoder_dispatch_around(handle(encoder, "compute_encoder"), volume._describe(), *sizes, index)
