"""Scan, compaction, sorting and blur as functions. A Buffer or Texture gives one back; other arrays give NumPy's."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np
import numpy.typing as npt

from . import _dlpack, parallel
from ._arrays import NDArray, by_value
from ._buffer import Buffer, host_values, resident
from ._commands import queue_of
from ._device import Device, DeviceLike
from ._errors import ArgumentError
from ._texture import Texture

_MAX_ITEMS = 2**31


def _submit(device: Device, record: Callable[..., None], *arguments: Any, **options: Any) -> None:
    with queue_of(device).command_buffer() as commands:
        record(commands, *arguments, **options)


def _numbers(values: Any, device: DeviceLike, summed: bool = False) -> Buffer:
    """32-bit numbers on the device."""
    if (buffer := resident(values)) is not None:
        return buffer
    array = host_values(values)
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f"an array of real numbers is needed, not of {array.dtype}")
    if array.dtype.name in parallel.SCALAR_OF_DTYPE:
        return Buffer(array, device=device)
    dtype = "float32" if array.dtype.kind == "f" else "int32" if array.size and array.min() < 0 else "uint32"
    if summed and dtype != "float32" and array.size:
        sums: Any = array.cumsum(dtype=np.float64)
        if sums.max() > np.iinfo(dtype).max or sums.min() < np.iinfo(dtype).min:
            raise ArgumentError(f"the sums run from {sums.min():.0f} to {sums.max():.0f}, which {dtype} cannot hold")
    return Buffer(by_value(array, dtype), device=device)


def _like(given: Any, result: Buffer) -> Any:
    return result if isinstance(given, Buffer) else result.numpy()


@overload
def scan(weights: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def scan(weights: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def scan(weights: Any, *, device: DeviceLike = None) -> Any:
    """Exclusive sums and then the total: n + 1 values of uint32, int32 or float32. Sums of the first two wrap."""
    source = _numbers(weights, device, summed=True)
    sums = Buffer.zeros(source.size + 1, source.dtype, device=source.device)
    _submit(source.device, parallel.scan, source, sums, total=(sums, source.nbytes))
    return _like(weights, sums)


def _select(record: Callable[..., None], weights: Buffer, capacity: int) -> Buffer:
    indices, work_set = Buffer.zeros(capacity, np.uint32, device=weights.device), parallel.work_set(weights.device)
    _submit(weights.device, record, weights, indices, work_set=work_set, capacity=capacity)
    indices._describe((int(work_set.numpy()["count"]),), indices.dtype)
    return indices


@overload
def compact(flags: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def compact(flags: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def compact(flags: Any, *, device: DeviceLike = None) -> Any:
    """The indices whose flag is not zero, in order."""
    source = resident(flags)
    if source is None:
        array = host_values(flags)
        source = Buffer(array if array.dtype.name in parallel.FLAG_DTYPES else array != 0, device=device)
    return _like(flags, _select(parallel.compact, source, source.size))


@overload
def expand(weights: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def expand(weights: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def expand(weights: Any, *, device: DeviceLike = None) -> Any:
    """Index i, weights[i] times, in order."""
    source = resident(weights)
    if source is None:
        source = Buffer(by_value(host_values(weights), "uint32"), device=device)
    work_set = parallel.work_set(source.device)
    _submit(source.device, parallel.expand, source, work_set=work_set)
    wanted = int(work_set.numpy()["wanted"])
    if wanted > _MAX_ITEMS:
        raise ArgumentError(f"the weights add up to {wanted} or more; the limit is {_MAX_ITEMS}")
    return _like(weights, _select(parallel.expand, source, wanted))


def _argsort_in_halves(keys: NDArray, device: DeviceLike) -> NDArray:
    """Narrowing would make unequal keys equal. The sort is stable, so it takes the low half and then the high."""
    if keys.dtype.kind not in "iuf":
        raise ArgumentError(f"keys of {keys.dtype} have no order")
    bits = keys.astype(keys.dtype.newbyteorder("=")).view(np.int64)
    if keys.dtype.kind == "f":
        bits = bits ^ (bits >> 63 & np.int64(2**63 - 1))  # Negative floats fall as their bits rise.
    by_low = argsort(bits.astype(np.uint32), device=device)
    high = (bits[by_low] >> 32).astype(np.uint32 if keys.dtype.kind == "u" else np.int32)
    return by_low[argsort(high, device=device)]


@overload
def argsort(keys: Buffer, *, device: DeviceLike = None) -> Buffer: ...  # type: ignore[overload-overlap]
@overload
def argsort(keys: npt.ArrayLike, *, device: DeviceLike = None) -> NDArray: ...
def argsort(keys: Any, *, device: DeviceLike = None) -> Any:
    """The indices that sort the keys, ascending. Equal keys keep their order. On a device, keys have 32 bits."""
    if not isinstance(keys, Buffer) and not _dlpack.gpu_of(keys) and (array := host_values(keys)).itemsize == 8:
        return _argsort_in_halves(array.ravel(), device)
    source = _numbers(keys, device)
    order = Buffer.zeros(source.size, np.uint32, device=source.device)
    _submit(source.device, parallel.sort, source, sorted_values=order)
    return _like(keys, order)


@overload
def gaussian_blur(image: Texture, sigma: float, edge: str = "clamp", *, device: DeviceLike = None) -> Texture: ...  # type: ignore[overload-overlap]
@overload
def gaussian_blur(image: npt.ArrayLike, sigma: float, edge: str = "clamp", *, device: DeviceLike = None) -> NDArray: ...
def gaussian_blur(image: Any, sigma: float, edge: str = "clamp", *, device: DeviceLike = None) -> Any:
    """Blur (H, W) or (H, W, C) of uint8, float16 or float32. Past the `edge` lies "clamp" or "zero"."""
    if isinstance(image, Texture):
        blurred = Texture.zeros(image.width, image.height, image.format, device=image.device)
        image._settle()
        _submit(image.device, parallel.gaussian_blur, image, blurred, sigma, edge)
        return blurred
    array = host_values(image)
    if array.ndim not in (2, 3) or (array.dtype.kind != "f" and array.dtype != np.uint8):
        raise ArgumentError(f"an image is (H, W) or (H, W, C) of uint8 or floats, not {array.shape} of {array.dtype}")
    channels = np.atleast_3d(array)
    result = np.empty(channels.shape, np.float32 if array.itemsize > 4 else array.dtype.newbyteorder("="))
    for first in range(0, channels.shape[2] if array.size else 0, 4):
        part = channels[..., first : first + 4]
        blurred_part = np.atleast_3d(gaussian_blur(Texture(part, device=device), sigma, edge).numpy())
        result[..., first : first + 4] = blurred_part[..., : part.shape[2]]
    return result.reshape(array.shape)
