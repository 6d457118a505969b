"""NumPy arrays to and from tbc_array."""

import ast
import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._errors import ArgumentError
from ._native import Array, ReturnedArray, c, declare

declare("array", release="v:p")

NDArray: TypeAlias = npt.NDArray[Any]

_descr_to_dtype: Callable[[Any], Any] = np.lib.format.descr_to_dtype
_PACKERS = [struct.Struct(f"{rank}q").pack for rank in range(65)]


@functools.lru_cache(maxsize=256)
def dtype_text(dtype: np.dtype[Any]) -> bytes:
    if dtype.name == "bfloat16":  # From ml_dtypes.
        return b"bfloat16"
    if dtype.fields is None:
        return dtype.str.encode()
    try:
        return repr(dtype.descr).encode()
    except ValueError as error:
        raise ArgumentError(f"the fields of {dtype} overlap or are out of order") from error


def describe(data: int | None, dtype: bytes | None, shape: Sequence[int], strides: Sequence[int] | None = None) -> Any:
    pack = _PACKERS[len(shape)]
    return Array(data, dtype, len(shape), pack(*shape), pack(*strides) if strides else None)


def view(array: NDArray) -> Any:
    """A tbc_array that points into `array`."""
    return describe(array.ctypes.data, dtype_text(array.dtype), array.shape, array.strides)


class _Owner:
    """Lends NumPy the memory of an array that the C library returned."""

    def __init__(self, address: int, data: int, length: int) -> None:
        self._address, self._release = address, c.array_release
        self.__array_interface__ = {"version": 3, "data": (data, False), "shape": (length,), "typestr": "|u1"}

    def __del__(self) -> None:
        self._release(self._address)


def adopt(address: int) -> NDArray:
    returned = ReturnedArray.from_address(address)
    shape = tuple((ctypes.c_size_t * returned.rank).from_address(returned.shape))
    descr = (returned.dtype or b"|u1").decode()
    dtype: np.dtype[Any] = _descr_to_dtype(ast.literal_eval(descr) if descr[0] == "[" else descr)
    owner: Any = _Owner(address, returned.data, int(np.prod(shape)) * dtype.itemsize)
    return np.asarray(owner).view(dtype).reshape(shape)
