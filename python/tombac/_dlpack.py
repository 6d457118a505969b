"""Reading the arrays of PyTorch, CuPy and others through DLPack, without a copy."""

import ctypes
import functools
from dataclasses import dataclass
from typing import Any

from ._arrays import describe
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
    dtype: bytes
    item_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # In bytes; None for C order.
    writable: bool
    gpu: str | None

    def view(self) -> Any:
        return describe(self.data, self.dtype, self.shape, self.strides)


def gpu_of(value: Any) -> str | None:
    kind, ordinal = value.__dlpack_device__()
    if kind not in _HOST_KINDS + _CUDA_KINDS:
        raise ArgumentError(f"the {type(value).__name__} lies on neither the host nor a CUDA device")
    return f"cuda:{ordinal}" if kind in _CUDA_KINDS else None


@functools.cache
def _primary_context(ordinal: int) -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    driver, device, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_void_p()
    if driver.cuDeviceGet(ctypes.byref(device), ordinal) or driver.cuDevicePrimaryCtxRetain(
        ctypes.byref(context), device
    ):
        raise DeviceError(f"cannot reach the primary context of cuda:{ordinal}")
    return driver, context


def _wait_for_producer(ordinal: int) -> None:
    """The producer has ordered its work before the default stream, which Tombac's own streams do not follow."""
    driver, context = _primary_context(ordinal)
    driver.cuCtxPushCurrent_v2(context)
    status = driver.cuStreamSynchronize(ctypes.c_void_p(_LEGACY_STREAM))
    driver.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))
    if status:
        raise DeviceError(f"the work that makes an array on cuda:{ordinal} failed, with CUDA error {status}")


def _dtype_of(tensor: Any) -> bytes:
    if (tensor.lanes, tensor.more_lanes) == (1, 0) and tensor.code in _KIND_LETTERS and tensor.bits % 8 == 0:
        return f"<{_KIND_LETTERS[tensor.code]}{tensor.bits // 8}".encode()
    if (tensor.code, tensor.bits, tensor.lanes) == (_BFLOAT, 16, 1):
        return b"bfloat16"
    raise ArgumentError(f"Metal has no type for DLPack's code {tensor.code} of {tensor.bits} bits; view it as uint8")


def _strides_of(tensor: Any, shape: tuple[int, ...]) -> tuple[int, ...] | None:
    strides = tuple((ctypes.c_int64 * tensor.rank).from_address(tensor.strides)) if tensor.strides else ()
    step = 1
    for length, stride in zip(reversed(shape), reversed(strides)):
        if length > 1 and stride != step:
            return tuple(stride * tensor.bits // 8 for stride in strides)
        step *= length
    return None


def read(value: Any) -> Foreign:
    gpu = gpu_of(value)
    stream = {"stream": _LEGACY_STREAM} if gpu else {}
    try:
        capsule = value.__dlpack__(max_version=(1, 0), **stream)
    except TypeError:
        capsule = value.__dlpack__(**stream)
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    versioned = _Versioned.from_address(address) if name == b"dltensor_versioned" else None
    tensor = versioned.tensor if versioned else _Tensor.from_address(address)
    if gpu:
        _wait_for_producer(tensor.ordinal)
    shape = tuple((ctypes.c_int64 * tensor.rank).from_address(tensor.shape or 0))
    writable = not (versioned and versioned.flags & (_READ_ONLY | _COPIED))
    data = (tensor.data or 0) + tensor.offset
    return Foreign(capsule, data, _dtype_of(tensor), tensor.bits // 8, shape, _strides_of(tensor, shape), writable, gpu)
