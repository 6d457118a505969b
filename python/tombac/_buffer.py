"""Arrays that stay on their device."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _device, _dlpack
from ._arrays import NDArray, by_value, describe, dtype_text, is_bfloat, lend
from ._device import Device, DeviceLike, choose
from ._errors import ArgumentError, call
from ._native import Handle, Lifeline, c, declare, desc, label_of, struct

declare(
    "buffer",
    create_sized="p:ppze",
    retain="p:p",
    release="v:p",
    contents="p:p",
    gpu_address="z:p",
    did_modify="b:pzze",
    write="b:pzpze",
    read="b:pzpze",
)
_BufferDesc = struct(
    "tbc_buffer_desc", "length:z storage:i contents:p host_memory:p device_memory:z deallocate:p user:p label:s"
)

STORAGES = ("shared", "managed", "private")
_SMALLEST = 16  # Metal has no empty buffers.

_lenders = Lifeline()
_DEALLOCATE = Lifeline.callback(_lenders.pop, "p")


def host_array(value: Any) -> NDArray:
    """As `np.asarray`, and for other libraries' arrays on any device too. Their bfloat comes as 2-byte voids."""
    if isinstance(value, np.ndarray | Buffer) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    foreign = _dlpack.read(value)
    if not foreign.gpu or not math.prod(foreign.shape):
        return foreign.array()
    return foreign.array(Buffer._wrap(foreign.span()).numpy())


def host_values(value: Any) -> NDArray:
    """The same, with bfloat widened to float32."""
    array = host_array(value)
    if is_bfloat(array.dtype):
        return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return array


def resident(value: Any) -> "Buffer | None":
    """A Buffer, or another library's array on a GPU as one."""
    if isinstance(value, Buffer):
        value._settle()
        return value
    return Buffer._wrap(_dlpack.read(value)) if _dlpack.gpu_of(value) else None


class Buffer(Handle):
    """An array in a device's memory. Kernels use it there when it has the argument's own dtype and padding."""

    _kind = "buffer"
    _borrowed = False  # The memory is another's.
    _shared = False  # Another library may queue work on it at any time.

    def __init__(
        self,
        array: npt.ArrayLike,
        dtype: npt.DTypeLike | None = None,
        *,
        device: DeviceLike = None,
        storage: str = "private",
        label: str = "",
    ) -> None:
        if dtype is None:
            given = host_array(array)
        else:
            given = np.asarray(host_values(array) if hasattr(array, "__dlpack__") else array, dtype)
        contents = np.asarray(given, given.dtype.newbyteorder("="), order="C")
        memory = {"contents": contents.ctypes.data} if contents.nbytes else {}
        self._create(_device.device(device), contents.shape, contents.dtype, storage, label, **memory)

    @classmethod
    def zeros(
        cls,
        shape: int | Sequence[int],
        dtype: npt.DTypeLike = np.float32,
        *,
        device: DeviceLike = None,
        storage: str = "private",
        label: str = "",
    ) -> "Buffer":
        made = cls.__new__(cls)
        made._create(_device.device(device), np.broadcast_shapes(shape), np.dtype(dtype), storage, label)
        return made

    @classmethod
    def wrap(cls, array: Any, *, device: DeviceLike = None) -> "Buffer":
        """The memory of a contiguous NumPy or DLPack array, with no copy. `device` is for an array on the host."""
        if _dlpack.gpu_of(array):
            made = cls._wrap(_dlpack.read(array))
            made._shared = True
            return made
        memory = host_array(array) if hasattr(array, "__dlpack__") else None
        if memory is None or not (memory.flags.c_contiguous and memory.flags.writeable and memory.dtype.isnative):
            raise ArgumentError("only a writable, contiguous array in the host's byte order can be wrapped")
        address = {"host_memory": memory.ctypes.data}
        return cls._borrow(_device.device(device), memory, memory.dtype, "shared", address)

    @classmethod
    def _wrap(cls, foreign: _dlpack.Foreign) -> "Buffer":
        if foreign.strides:
            raise ArgumentError("an array on a GPU must be contiguous; call .contiguous() or ascontiguousarray first")
        address = {"device_memory": foreign.data}
        return cls._borrow(_device.device(foreign.gpu), foreign, foreign.dtype, "private", address)

    @classmethod
    def _borrow(
        cls, device: Device, lender: Any, dtype: np.dtype[Any], storage: str, address: dict[str, int]
    ) -> "Buffer":
        """Command buffers may hold the memory for longer than Python holds this object, so C lets go of the lender."""
        made, key = cls.__new__(cls), _lenders.keep(lender)
        memory = address if math.prod(lender.shape) else {}
        try:
            made._create(device, lender.shape, dtype, storage, "", deallocate=_DEALLOCATE, user=key, **memory)
        except Exception:
            del _lenders[key]
            raise
        made._borrowed = True
        return made

    @classmethod
    def _part_of_another(
        cls, device: Device, handle: int, shape: tuple[int, ...], dtype: npt.DTypeLike = np.uint32
    ) -> "Buffer":
        """One that another object of the C library made."""
        made = cls._of(c.buffer_retain(handle))
        made.device, made.storage, made.label = device, "private", ""
        made._describe(shape, np.dtype(dtype))
        return made

    def _create(
        self, device: Device, shape: tuple[int, ...], dtype: np.dtype[Any], storage: str, label: str, **memory: int
    ) -> None:
        if dtype.hasobject:
            raise ArgumentError("a buffer cannot hold Python objects")
        self.device, self.storage, self.label = device, storage, label
        self._describe(shape, dtype)
        length = min(self.nbytes, 2**64 - 1) or _SMALLEST
        described = _BufferDesc(length, choose("storage", storage, STORAGES), label=label_of(label), **memory)
        self._adopt(call(c.buffer_create_sized, device, *desc(described)))

    def _describe(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape = shape
        self.dtype = dtype
        self.size = math.prod(shape)
        self.nbytes = self.size * dtype.itemsize
        self._holds = describe(None, dtype_text(dtype), shape)

    def _settle(self) -> None:
        """Wait for the work of the libraries that share the memory, whose streams Tombac's do not follow."""
        if self._shared:
            _dlpack.wait_for_all(self.device.id)

    def _span(self, start: int, count: int) -> tuple[int, int]:
        if not 0 <= start <= start + count <= self.size:
            raise ArgumentError(f"the buffer has {self.size} items, so it has no {count} from item {start}")
        return start * self.dtype.itemsize, count * self.dtype.itemsize

    def numpy(self) -> NDArray:
        """A copy on the host."""
        return self.read(0, self.size).reshape(self.shape)

    def read(self, start: int, count: int) -> NDArray:
        """A copy of some items, counted in C order."""
        offset, length = self._span(start, count)
        array = np.empty(count, self.dtype)
        self._settle()
        call(c.buffer_read, self, offset, array.ctypes.data, length)
        return array

    def write(self, array: npt.ArrayLike, start: int | None = None) -> None:
        """Replace the contents, as `copyto` would; or, with `start`, as many items as are given."""
        given = host_array(array)
        if given.dtype != self.dtype and self.dtype.kind in "iu" and given.dtype.kind in "iu":
            given = by_value(given, self.dtype.name)
        elif given.dtype != self.dtype and is_bfloat(self.dtype):
            given = by_value(given, "bfloat16").view(self.dtype)
        contents = np.empty(self.shape if start is None else given.shape, self.dtype)
        np.copyto(contents, given)
        offset, length = self._span(start or 0, contents.size)
        self._settle()
        call(c.buffer_write, self, offset, contents.ctypes.data, length)

    def contents(self) -> NDArray:
        """The host's side of a shared or managed buffer, with no copy. Wait for the work that uses it first."""
        if not (address := c.buffer_contents(self)):
            raise ArgumentError("a private buffer has no contents on the host; use numpy(), or storage='shared'")
        return lend(self, address, self.shape, self.dtype)

    def did_modify(self, start: int = 0, count: int | None = None) -> None:
        """Bring changes to a managed buffer's `contents` over to the device."""
        call(c.buffer_did_modify, self, *self._span(start, self.size - start if count is None else count))

    def _copy_on(self, device: Device) -> "Buffer":
        return Buffer(self.numpy(), device=device, label=self.label)

    def _copy_from(self, other: "Buffer") -> None:
        self.write(other.numpy())

    @property
    def gpu_address(self) -> int:
        return int(c.buffer_gpu_address(self))

    def _lend_memory(self) -> NDArray:
        """On a GPU, the host must not touch it."""
        self._settle()
        self._shared = self.device.is_gpu
        return lend(self, self.gpu_address, self.shape, self.dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_code(self.device.id)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Calls to kernels have finished when they return, so no stream has to wait."""
        if dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"the buffer lies on {self.device.id}; numpy() makes a copy on the host")
        memory = (self._copy_on(self.device) if copy else self)._lend_memory()
        return _dlpack.export(memory, self.device.id, max_version)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self.device.is_gpu:
            raise AttributeError("only a buffer on a GPU has __cuda_array_interface__")
        address = self._lend_memory().ctypes.data
        return {"version": 2, "shape": self.shape, "typestr": self.dtype.str, "data": (address, False)}

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self.numpy(), dtype)

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 1

    def __del__(self) -> None:
        if self._shared and not self._borrowed:  # Work that was queued on it must end before the memory is used again.
            with contextlib.suppress(Exception):  # Python may be exiting, or the driver lost.
                self._settle()
        super().__del__()

    def __repr__(self) -> str:
        return f"<tombac.Buffer {self.shape} {self.dtype} on {self.device.id}>"
