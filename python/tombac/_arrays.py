"""NumPy arrays to and from tbc_array."""

import ast
import ctypes
import functools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import ArgumentError, call
from ._native import c, declare

declare("array", release="v:p", convert="p:pse")
_Array = _native.struct("tbc_array", "data:p dtype:s rank:z shape:s strides:s")
_ReturnedArray = _native.struct("returned_array", "data:p dtype:s rank:z shape:p")

NDArray: TypeAlias = npt.NDArray[Any]

_descr_to_dtype: Callable[[Any], Any] = np.lib.format.descr_to_dtype
_PACKERS = [struct.Struct(f"{rank}q").pack for rank in range(65)]


def is_bfloat(dtype: np.dtype[Any]) -> bool:
    """NumPy has no bfloat16 of its own, so it is that of ml_dtypes, or 2-byte voids."""
    return dtype.name in ("bfloat16", "void16") and dtype.fields is None


@functools.lru_cache(maxsize=256)
def dtype_text(dtype: np.dtype[Any]) -> bytes:
    if is_bfloat(dtype):
        return b"bfloat16"
    if dtype.fields is None:
        return dtype.str.encode()
    try:
        return repr(dtype.descr).encode()
    except ValueError as error:
        raise ArgumentError(f"the fields of {dtype} overlap or are out of order") from error


def describe(data: int | None, dtype: bytes | None, shape: Sequence[int], strides: Sequence[int] | None = None) -> Any:
    pack = _PACKERS[len(shape)]
    return _Array(data, dtype, len(shape), pack(*shape), pack(*strides) if strides else None)


def view(array: NDArray) -> Any:
    """A tbc_array that points into `array`."""
    return describe(array.ctypes.data, dtype_text(array.dtype), array.shape, array.strides)


class _Loan:
    """NumPy keeps this, and so the owner, for as long as any view of the memory."""

    def __init__(self, owner: object, data: int, length: int, writable: bool) -> None:
        self._owner = owner
        self.__array_interface__ = {"version": 3, "data": (data, not writable), "shape": (length,), "typestr": "|u1"}


def lend(owner: object, data: int, shape: Sequence[int], dtype: np.dtype[Any], writable: bool = True) -> NDArray:
    """An array over memory that lasts as long as its `owner`."""
    if not math.prod(shape):
        return np.empty(shape, dtype)
    loan: Any = _Loan(owner, data, math.prod(shape) * dtype.itemsize, writable)
    return np.asarray(loan).view(dtype).reshape(shape)


class _Returned(_native.Handle):
    _kind = "array"


def adopt(address: int) -> NDArray:
    returned = _ReturnedArray.from_address(address)
    shape = tuple((ctypes.c_size_t * returned.rank).from_address(returned.shape))
    descr = (returned.dtype or b"|u1").decode()
    descr = "V2" if descr == "bfloat16" else descr
    dtype: np.dtype[Any] = _descr_to_dtype(ast.literal_eval(descr) if descr[0] == "[" else descr)
    return lend(_Returned._of(address), returned.data, shape, dtype)


def by_value(array: NDArray, dtype: str) -> NDArray:
    """Refuses what does not fit, where NumPy would wrap it."""
    if dtype != "bfloat16" and (array.dtype == dtype or not array.size):
        return array.astype(dtype, copy=False)
    return adopt(call(c.array_convert, ctypes.byref(view(array)), dtype.encode()))
