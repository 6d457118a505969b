"""Devices, and the sizes of grids."""

import difflib
import operator
import os
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from ._errors import ArgumentError, call
from ._native import Handle, Size, c, declare, listed, struct, text

declare("device", id="s:z", open="p:se", release="v:p", get_info="p:p", allocated_size="z:p")
_Info = struct(
    "tbc_device_info",
    "id:s name:s target:s is_gpu:b unified_memory:b cores:I simd_width:I max_threads_per_threadgroup:I "
    "max_threadgroup_memory_length:z max_buffer_length:z memory_size:z",
)


class Device(Handle):
    """The CPU or a GPU. `tombac.device()` gives one."""

    _kind = "device"

    def __init__(self, name: str | None = None) -> None:
        self._adopt(call(c.device_open, name.encode() if name else None))

    def _adopt(self, handle: int) -> None:
        super()._adopt(handle)
        info = _Info.from_address(c.device_get_info(self))
        self.id = text(info.id)
        self.name = text(info.name)
        self.target = text(info.target)
        self.is_gpu: bool = info.is_gpu
        self.unified_memory: bool = info.unified_memory
        self.cores: int = info.cores
        self.simd_width: int = info.simd_width
        self.max_threads_per_threadgroup: int = info.max_threads_per_threadgroup
        self.max_threadgroup_memory_length: int = info.max_threadgroup_memory_length
        self.max_buffer_length: int = info.max_buffer_length
        self.memory_size: int = info.memory_size

    @property
    def allocated_size(self) -> int:
        """The bytes of its live buffers and textures."""
        return int(c.device_allocated_size(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other._as_parameter_ == self._as_parameter_

    def __hash__(self) -> int:
        return self._as_parameter_

    def __repr__(self) -> str:
        return f"<tombac.Device {self.id}: {self.name}>"


DeviceLike: TypeAlias = Device | str | None
SizeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

_opened: dict[str | None, Device] = {}
os.register_at_fork(after_in_child=_opened.clear)


def device(name: DeviceLike = None) -> Device:
    """Open "cpu", "cuda" or "cuda:N". The default is TOMBAC_DEVICE, else a GPU if there is one."""
    if isinstance(name, Device):
        return name
    key = os.environ.get("TOMBAC_DEVICE") if name is None else str(name)
    return _opened.get(key) or _opened.setdefault(key, Device(key))


def devices() -> list[Device]:
    """Those present, the CPU first."""
    return [device(text(name)) for name in listed(c.device_id)]


def to_size(size: Any, what: str, missing: int = 1) -> Any:
    """A tbc_size from a number, or from up to three with the width first."""
    if type(size) is int and 0 <= size < 2**64:
        return Size(size, missing, missing)
    try:
        axes = [operator.index(axis) for axis in (size if isinstance(size, Sequence) or np.ndim(size) else [size])]
    except (TypeError, ValueError):
        axes = []
    if not 1 <= len(axes) <= 3 or not all(0 <= axis < 2**64 for axis in axes):
        raise ArgumentError(f"{what} takes one to three whole numbers from 0, width first, not {size!r}")
    return Size(*axes, *[missing] * (3 - len(axes)))


def to_origin(origin: SizeLike) -> Any:
    """A tbc_origin has the layout of a tbc_size."""
    return to_size(origin, "origin", missing=0)


def from_size(size: Any) -> tuple[int, int, int]:
    return size.width, size.height, size.depth


def choose(what: str, word: str, choices: Sequence[str]) -> int:
    """The number of an enumerator. Its words may be joined by either - or _."""
    for spelling in (word, str(word).replace("-", "_"), str(word).replace("_", "-")):
        if spelling in choices:
            return choices.index(spelling)
    guess = "".join(f"did you mean {near!r}? " for near in difflib.get_close_matches(str(word), choices, 1))
    raise ArgumentError(f"{what} cannot be {word!r}; {guess}there are: {', '.join(filter(None, choices))}")
