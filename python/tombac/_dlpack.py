"""Trading arrays with PyTorch, CuPy and others through DLPack, without a copy."""

import contextlib
import ctypes
import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._arrays import NDArray, is_bfloat, lend
from ._errors import ArgumentError, DeviceError
from ._native import struct

_HOST_KINDS, _CUDA_KINDS = (1, 3), (2, 13)  # Plain and pinned; device and managed.
_LEGACY_STREAM = 1
_READ_ONLY, _COPIED = 1, 2
_KIND_LETTERS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_BFLOAT = 4

_Tensor = struct(
    "DLTensor", "data:p kind:i ordinal:i rank:i code:B bits:B lanes:B more_lanes:B shape:p strides:p offset:z", "T"
)
_Versioned = struct("DLManagedTensorVersioned", "major:I minor:I context:p deleter:p flags:z tensor:T")


def _python_function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


_capsule_name = _python_function("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)
_capsule_pointer = _python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)


@dataclass
class Foreign:
    """Another library's array. The capsule is never consumed, so it frees the tensor when it goes."""

    capsule: object
    data: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # In items; None for C order.
    writable: bool
    gpu: str | None

    def _reach(self, side: int) -> int:
        """How many items lie before (-1) or after (1) the first."""
        return sum(max(side * stride, 0) * (length - 1) for length, stride in zip(self.shape, self.strides or ()))

    def span(self) -> "Foreign":
        """All the memory from its lowest item to its highest."""
        if not self.strides:
            return self
        data, length = self.data - self._reach(-1) * self.dtype.itemsize, self._reach(-1) + 1 + self._reach(1)
        return replace(self, data=data, shape=(length,), strides=None)

    def array(self, copied_span: NDArray | None = None) -> NDArray:
        """A view of its memory on the host, or of a copy of its span."""
        span = self.span()
        memory = lend(self, span.data, span.shape, self.dtype, self.writable) if copied_span is None else copied_span
        if not self.strides:
            return memory
        size = self.dtype.itemsize
        return np.ndarray(self.shape, self.dtype, memory, self._reach(-1) * size, [size * n for n in self.strides])


def gpu_of(value: Any) -> str | None:
    """The id of the GPU on which a DLPack array lies."""
    if not hasattr(value, "__dlpack_device__"):
        return None
    kind, ordinal = value.__dlpack_device__()
    if kind not in _HOST_KINDS + _CUDA_KINDS:
        raise ArgumentError(f"the {type(value).__name__} lies on neither the host nor a CUDA device")
    return f"cuda:{ordinal}" if kind in _CUDA_KINDS else None


def device_code(device_id: str) -> tuple[int, int]:
    return (_CUDA_KINDS[0], int(device_id[len("cuda:") :])) if device_id.startswith("cuda") else (_HOST_KINDS[0], 0)


@functools.cache
def _primary_context(ordinal: int) -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    driver, device, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_void_p()
    if driver.cuDeviceGet(ctypes.byref(device), ordinal) or driver.cuDevicePrimaryCtxRetain(
        ctypes.byref(context), device
    ):
        raise DeviceError(f"cannot reach the primary context of cuda:{ordinal}")
    return driver, context


def _wait(gpu: str, function: str, *arguments: object) -> None:
    driver, context = _primary_context(device_code(gpu)[1])
    driver.cuCtxPushCurrent_v2(context)
    status = getattr(driver, function)(*arguments)
    driver.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))
    if status:
        raise DeviceError(f"another library's work on {gpu} failed, with CUDA error {status}")


def wait_for_all(gpu: str) -> None:
    """For the work on every stream."""
    _wait(gpu, "cuCtxSynchronize")


def _dtype_of(tensor: Any) -> np.dtype[Any]:
    if (tensor.lanes, tensor.more_lanes) == (1, 0) and tensor.code in _KIND_LETTERS and tensor.bits % 8 == 0:
        with contextlib.suppress(TypeError):
            return np.dtype(f"{_KIND_LETTERS[tensor.code]}{tensor.bits // 8}")
    if (tensor.code, tensor.bits, tensor.lanes) == (_BFLOAT, 16, 1):
        return np.dtype("V2")
    raise ArgumentError(f"Metal has no type for DLPack's code {tensor.code} of {tensor.bits} bits; view it as uint8")


def _strides_of(tensor: Any, shape: tuple[int, ...]) -> tuple[int, ...] | None:
    strides = tuple((ctypes.c_int64 * tensor.rank).from_address(tensor.strides)) if tensor.strides else ()
    step = 1
    for length, stride in zip(reversed(shape), reversed(strides)):
        if length > 1 and stride != step and all(shape):
            size = max(tensor.bits // 8, 1)  # CuPy divides a negative stride by this as if it were unsigned.
            return tuple(ctypes.c_int64(each * size).value // size for each in strides)
        step *= length
    return None


def _open(capsule: object) -> tuple[Any, int]:
    """Its tensor and its flags."""
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name != b"dltensor_versioned":
        return _Tensor.from_address(address), 0
    versioned = _Versioned.from_address(address)
    return versioned.tensor, versioned.flags


def _ask(value: Any, max_version: object, **options: object) -> object:
    try:
        return value.__dlpack__(max_version=max_version, **options)
    except TypeError:
        return value.__dlpack__(**options)


def read(value: Any) -> Foreign:
    gpu = gpu_of(value)
    if getattr(value, "requires_grad", False):  # PyTorch lends only what its autograd does not watch.
        value = value.detach()
    if hasattr(value, "is_neg") and value.is_neg():  # PyTorch would lend the values without their sign.
        raise ArgumentError("the tensor is negated lazily; call .resolve_neg() first")
    try:
        capsule = _ask(value, (1, 0), **({"stream": _LEGACY_STREAM} if gpu else {}))
    except BufferError as error:
        raise ArgumentError(f"the {type(value).__name__} cannot be shared: {error}") from error
    tensor, flags = _open(capsule)
    if gpu:  # The producer has ordered its work before the default stream, which Tombac's own streams do not follow.
        _wait(gpu, "cuStreamSynchronize", ctypes.c_void_p(_LEGACY_STREAM))
    shape = tuple((ctypes.c_int64 * tensor.rank).from_address(tensor.shape or 0))
    data, writable = (tensor.data or 0) + tensor.offset, not flags & (_READ_ONLY | _COPIED)
    return Foreign(capsule, data, _dtype_of(tensor), shape, _strides_of(tensor, shape), writable, gpu)


def export(memory: NDArray, device_id: str, max_version: object) -> object:
    """NumPy makes the capsule, since its deleter is safe on any thread at any time. It never reads the memory."""
    capsule = _ask(memory.view(np.uint16) if is_bfloat(memory.dtype) else memory, max_version)
    tensor, _ = _open(capsule)
    tensor.kind, tensor.ordinal = device_code(device_id)
    if is_bfloat(memory.dtype):
        tensor.code = _BFLOAT
    return capsule
