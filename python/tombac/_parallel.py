"""Scan, compaction, sorting, binning and blur. A Buffer or Texture gives one back; other arrays give NumPy's."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
import numpy.typing as npt

from . import _device, _dlpack
from ._arrays import NDArray, adopt, view
from ._commands import queue_of
from ._device import Device, DeviceLike, choose
from ._errors import ArgumentError, call
from ._native import Handle, c, declare, desc, struct
from ._resources import FLOAT, INT, UINT, Buffer, Texture

declare("", scan_sized="v:ppz", compact_sized="v:ppz", expand_sized="v:ppz", sort_sized="v:ppz")
declare("", gaussian_blur_sized="v:ppz", array_convert="p:pse")
declare("bins", create_sized="p:ppze", release="v:p", fill_sized="v:pppz", find_sized="v:pppz")
_Ref = struct("tbc_buffer_ref", "buffer:p offset:z", "R")
_Volume = struct("tbc_volume", "centre:3 half_size:3 radius:f", "V")
_ScanDesc = struct("tbc_scan_desc", "input:R count:z count_from:R type:i operation:i inclusive:b output:R total:R")
_SelectDesc = struct(
    "tbc_select_desc",
    "weights:R weight_size:z count:z count_from:R indices:R records:R source_records:R record_size:z capacity:z "
    "offsets:R work_set:R",
)
_SortDesc = struct(
    "tbc_sort_desc", "keys:R values:R count:z count_from:R type:i key_bits:I sorted_keys:R sorted_values:R"
)
_BinsDesc = struct("tbc_bins_desc", "capacity:z low:3 high:3 cell_size:f group_size:I")
_PointsDesc = struct("tbc_points_desc", "positions:R stride:z count:z")
_FindDesc = struct("tbc_find_desc", "volume:V indices:R capacity:z work_set:R")
_BlurDesc = struct("tbc_blur_desc", "source:p destination:p sigma:d edge:i")

_SCALARS = {"uint32": UINT, "int32": INT, "float32": FLOAT}
_WORK_SET_WORDS = 12
_MAX_ITEMS = 2**31
_MOST_CELLS_FOR_A_POINT = 4


def _ref(buffer: Buffer, offset: int = 0) -> Any:
    return _Ref(buffer._as_parameter_, offset)


def _submit(device: Device, function: Any, described: Any, *objects: Handle) -> None:
    with queue_of(device).command_buffer() as commands:
        function(commands, *objects, *desc(described))


def _resident(values: Any) -> Buffer | None:
    if hasattr(values, "__dlpack_device__") and _dlpack.gpu_of(values):
        return Buffer._wrap(_dlpack.read(values))
    return values if isinstance(values, Buffer) else None


def _by_value(array: NDArray, dtype: str) -> NDArray:
    """Refuses what does not fit, where NumPy would wrap it."""
    if array.dtype == dtype or not array.size:
        return array.astype(dtype, copy=False)
    return adopt(call(c.array_convert, ctypes.byref(view(array)), dtype.encode()))


def _check_dtype(buffer: Buffer, what: str, dtypes: Sequence[str]) -> Buffer:
    if buffer.dtype.name not in dtypes:
        raise ArgumentError(f"{what} on a device must be {' or '.join(dtypes)}, not {buffer.dtype}")
    return buffer


def _numbers(values: Any, device: DeviceLike, what: str, summed: bool = False) -> Buffer:
    """32-bit numbers on the device."""
    if (buffer := _resident(values)) is not None:
        return _check_dtype(buffer, what, list(_SCALARS))
    array = np.asarray(values)
    if array.dtype.name in _SCALARS:
        return Buffer(array, device=device)
    dtype = "float32" if array.dtype.kind == "f" else "int32" if array.size and array.min() < 0 else "uint32"
    if summed and dtype != "float32" and array.size:
        sums: Any = array.cumsum(dtype=np.float64)
        if sums.max() > np.iinfo(dtype).max or sums.min() < np.iinfo(dtype).min:
            raise ArgumentError(f"the sums run from {sums.min():.0f} to {sums.max():.0f}, which {dtype} cannot hold")
    return Buffer(_by_value(array, dtype), device=device)


def _like(given: Any, result: Buffer) -> Any:
    return result if isinstance(given, Buffer) else result.numpy()


def _cut(indices: Buffer, work_set: Buffer) -> Buffer:
    indices._describe((int(work_set.numpy()[0]),), indices.dtype)
    return indices


@overload
def scan(weights: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def scan(weights: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def scan(weights: Any, *, device: DeviceLike = None) -> Any:
    """Exclusive sums and then the total: n + 1 values of uint32, int32 or float32. Sums of the first two wrap."""
    source = _numbers(weights, device, "weights", summed=True)
    sums = Buffer.zeros(source.size + 1, source.dtype, device=source.device)
    described = _ScanDesc(_ref(source), source.size, type=_SCALARS[source.dtype.name])
    described.output, described.total = _ref(sums), _ref(sums, source.nbytes)
    _submit(source.device, c.scan_sized, described)
    return _like(weights, sums)


def _select(function: Any, weights: Buffer, capacity: int) -> Buffer:
    indices = Buffer.zeros(capacity, np.uint32, device=weights.device)
    work_set = Buffer.zeros(_WORK_SET_WORDS, np.uint32, device=weights.device)
    described = _SelectDesc(_ref(weights), weights.dtype.itemsize, weights.size, capacity=capacity)
    described.indices, described.work_set = _ref(indices), _ref(work_set)
    _submit(weights.device, function, described)
    return _cut(indices, work_set)


@overload
def compact(flags: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def compact(flags: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def compact(flags: Any, *, device: DeviceLike = None) -> Any:
    """The indices whose flag is not zero, in order."""
    dtypes = ("bool", "uint8", "int8", "uint32", "int32")
    source = _resident(flags)
    if source is None:
        array = np.asarray(flags)
        source = Buffer(array if array.dtype.name in dtypes else array != 0, device=device)
    return _like(flags, _select(c.compact_sized, _check_dtype(source, "flags", dtypes), source.size))


@overload
def expand(weights: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def expand(weights: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def expand(weights: Any, *, device: DeviceLike = None) -> Any:
    """Index i, weights[i] times, in order."""
    source = _resident(weights)
    if source is None:
        source = Buffer(_by_value(np.asarray(weights), "uint32"), device=device)
    work_set = Buffer.zeros(_WORK_SET_WORDS, np.uint32, device=source.device)
    counting = _SelectDesc(_ref(_check_dtype(source, "weights", ["uint32"])), 4, source.size, work_set=_ref(work_set))
    _submit(source.device, c.expand_sized, counting)
    wanted = int(work_set.numpy()[1])
    if wanted > _MAX_ITEMS:
        raise ArgumentError(f"the weights add up to {wanted} or more; the limit is {_MAX_ITEMS}")
    return _like(weights, _select(c.expand_sized, source, wanted))


@overload
def argsort(keys: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def argsort(keys: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def argsort(keys: Any, *, device: DeviceLike = None) -> Any:
    """The indices that sort 32-bit keys, ascending. Equal keys keep their order."""
    source = _numbers(keys, device, "keys")
    order = Buffer.zeros(source.size, np.uint32, device=source.device)
    described = _SortDesc(_ref(source), count=source.size, type=_SCALARS[source.dtype.name], sorted_values=_ref(order))
    _submit(source.device, c.sort_sized, described)
    return _like(keys, order)


def _triple(values: npt.ArrayLike, what: str) -> tuple[float, ...]:
    array = np.asarray(values, np.float64)
    if array.shape not in ((), (3,)):
        raise ArgumentError(f"{what} takes three numbers, not the shape {array.shape}")
    return tuple(np.broadcast_to(array, 3))


class Bins(Handle):
    """Points sorted into a grid of cubes. `bin_points` makes it."""

    _kind = "bins"

    def __init__(self, points: npt.ArrayLike, cell: float, *, device: DeviceLike = None) -> None:
        array = np.asarray(points, np.float32)
        if array.ndim != 2 or array.shape[1] != 3:
            raise ArgumentError(f"points must have the shape (N, 3), not {array.shape}")
        if not 0 < cell < math.inf:
            raise ArgumentError(f"cell must be above 0 and finite, not {cell}")
        self.device = _device.device(device)
        self._points = Buffer(array, device=self.device)
        finite = array if np.isfinite(array).all() else array[np.isfinite(array).all(1)]
        low, high = (finite.min(0), finite.max(0)) if len(finite) else (np.zeros(3), np.zeros(3))
        # Larger cells give the same answers, and keep the grid in proportion to the points.
        while np.prod((high.astype(np.float64) - low) / cell + 1) > min(
            _MOST_CELLS_FOR_A_POINT * len(array) + 64, 2**27
        ):
            cell *= 1.25
        described = _BinsDesc(max(len(array), 1), tuple(low), tuple(high), cell)
        self._adopt(call(c.bins_create_sized, self.device, *desc(described)))
        _submit(self.device, c.bins_fill_sized, _PointsDesc(_ref(self._points), 0, len(array)), self)
        self._found = Buffer.zeros(len(array), np.uint32, device=self.device)

    def _find(self, volume: Any) -> NDArray:
        work_set = Buffer.zeros(_WORK_SET_WORDS, np.uint32, device=self.device)
        described = _FindDesc(volume, _ref(self._found), len(self._points), _ref(work_set))
        _submit(self.device, c.bins_find_sized, described, self)
        return _cut(self._found, work_set).numpy()

    def in_sphere(self, centre: npt.ArrayLike, radius: float) -> NDArray:
        """The indices of the points within `radius`, in any order."""
        return self._find(_Volume(_triple(centre, "centre"), radius=radius))

    def in_box(self, centre: npt.ArrayLike, half_size: npt.ArrayLike) -> NDArray:
        return self._find(_Volume(_triple(centre, "centre"), _triple(half_size, "half_size")))


def bin_points(points: npt.ArrayLike, cell: float, *, device: DeviceLike = None) -> Bins:
    """Sort (N, 3) points into cubes whose side is at least `cell`."""
    return Bins(points, cell, device=device)


@overload
def gaussian_blur(image: Texture, sigma: float, edge: str = "clamp", *, device: DeviceLike = None) -> Texture: ...  # type: ignore[overload-overlap]
@overload
def gaussian_blur(image: npt.ArrayLike, sigma: float, edge: str = "clamp", *, device: DeviceLike = None) -> NDArray: ...
def gaussian_blur(image: Any, sigma: float, edge: str = "clamp", *, device: DeviceLike = None) -> Any:
    """Blur (H, W) or (H, W, C) of uint8, float16 or float32. Past the `edge` lies "clamp" or "zero"."""
    if isinstance(image, Texture):
        blurred = Texture.zeros(image.width, image.height, image.format, device=image.device)
        described = _BlurDesc(
            image._as_parameter_, blurred._as_parameter_, sigma, choose("edge", edge, ("clamp", "zero"))
        )
        _submit(image.device, c.gaussian_blur_sized, described)
        return blurred
    array = np.asarray(image)
    if array.ndim not in (2, 3) or (array.dtype.kind != "f" and array.dtype != np.uint8):
        raise ArgumentError(f"an image is (H, W) or (H, W, C) of uint8 or floats, not {array.shape} of {array.dtype}")
    channels = np.atleast_3d(array)
    result = np.empty(channels.shape, np.float32 if array.itemsize > 4 else array.dtype.newbyteorder("="))
    for first in range(0, channels.shape[2] if array.size else 0, 4):
        part = channels[..., first : first + 4]
        blurred_part = np.atleast_3d(gaussian_blur(Texture(part, device=device), sigma, edge).numpy())
        result[..., first : first + 4] = blurred_part[..., : part.shape[2]]
    return result.reshape(array.shape)
