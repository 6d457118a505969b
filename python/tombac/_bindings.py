"""Python values as a function's arguments. The C library's bind.h has the rules."""

import ctypes
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from . import _device, _dlpack
from ._arrays import NDArray, describe, view
from ._buffer import Buffer, host_array, resident
from ._check import checked_device
from ._device import Device, DeviceLike
from ._errors import ArgumentError, call
from ._formats import HALF
from ._native import Handle, c, declare, listed, struct
from ._reflection import KINDS, WRITE, Type
from ._sampler import Sampler
from ._texture import Texture

declare(
    "bindings",
    create="p:ppe",
    release="v:p",
    set_array="b:pspsIe",
    set_text="b:psse",
    set_buffer="b:pspzpe",
    set_texture="b:pspe",
    set_sampler="b:pspe",
    at="p:pz",
    find="p:pse",
    upload="b:ppe",
    download="b:pe",
    run_sized="b:ppppze",
)
_Binding = struct("tbc_binding", "name:s kind:i index:I type:p access:I nested:b required:b bound:b")

_TEXTURE, _SAMPLER, _THREADGROUP = map(KINDS.index, ("texture", "sampler", "threadgroup"))
_COLOR = 5  # Of tbc_binding_kind.
BORROW, IN_PLACE, READ_ONLY, RAW, NUMBERS = 1, 2, 4, 8, 16  # tbc_bind_flags
_OBJECTS = (Buffer, Texture, Sampler)
_ON_THE_HOST = (np.ndarray, int, float, str)


@dataclass(frozen=True)
class Raw:
    """Binds an array's bytes as they are, whatever the argument's type."""

    array: NDArray


def _home_of(values: Iterable[Any]) -> Device | None:
    for value in values:
        found: Device | None = None
        if isinstance(value, _ON_THE_HOST):
            continue
        if isinstance(value, _OBJECTS):
            found = value.device
        elif isinstance(value, Mapping):
            found = _home_of(value.values())
        elif is_dataclass(value):
            found = _home_of(getattr(value, field.name) for field in fields(value))
        elif isinstance(value, list | tuple):
            found = _home_of(value)
        elif gpu := _dlpack.gpu_of(value):
            found = _device.device(gpu)
        if found:
            return found
    return None


def choose_device(given: DeviceLike, values: Iterable[Any], otherwise: DeviceLike = None) -> Device:
    """The checker's, else the one that is asked for, else the one where the values already lie."""
    return checked_device.get() or _device.device(given or _home_of(values) or otherwise)


def _is_numbers(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, int | float | np.number | np.bool_ | list | tuple)


class Bindings(Handle):
    """Arrays that a function may write receive its results. With `in_place` off, it works on copies of all."""

    _kind = "bindings"

    def __init__(self, device: Device, function: Handle, in_place: bool = True) -> None:
        self._adopt(call(c.bindings_create, device._as_parameter_, function._as_parameter_))
        self._in_place = in_place
        self._device = device
        self._kept: list[object] = []
        self._copies: dict[Any, Any] = {}  # Of objects on other devices, or all of them when not in place.
        self._written: set[Any] = set()
        self._converted: list[tuple[Buffer, NDArray]] = []

    def set(self, name: bytes, value: Any) -> None:
        if isinstance(value, np.ndarray):
            self._set_view(name, view(value), value, value.flags.writeable)
        elif isinstance(value, _OBJECTS):
            self._set_object(name, value)
        elif isinstance(value, np.generic):
            array = np.asarray(value)
            call(c.bindings_set_array, self, name, ctypes.byref(view(array)), None, 0)
        elif isinstance(value, float):
            call(c.bindings_set_text, self, name, value.hex().encode())
        elif isinstance(value, int):
            call(c.bindings_set_text, self, name, b"%d" % value)
        elif isinstance(value, str):
            call(c.bindings_set_text, self, name, value.encode())
        elif value is not None:
            self._set_other(name, value)

    def written_names(self) -> list[bytes]:
        places = map(_Binding.from_address, listed(c.bindings_at, self))
        resources = (place for place in places if place.kind not in (_SAMPLER, _THREADGROUP))
        return [place.name for place in resources if place.bound and place.access & WRITE]

    def restore(self) -> None:
        """Give the copies their originals' contents again."""
        for original in self._written:
            self._copies[original]._copy_from(original)

    def write_back(self) -> None:
        for original in self._written if self._in_place else ():
            original._copy_from(self._copies[original])
        for buffer, array in self._converted if self._in_place else ():
            buffer.write(array)

    def _place(self, name: bytes) -> Any:
        return _Binding.from_address(call(c.bindings_find, self, name))

    def _set_object(self, name: bytes, value: Buffer | Texture | Sampler) -> None:
        if isinstance(value, Buffer) and len(value.shape) > 1 and self._place(name).kind in (_TEXTURE, _COLOR):
            value = Texture.over(value)
        if not isinstance(value, Sampler):
            value._settle()
        self._kept.append(given := value)
        if value.device != self._device or not self._in_place:
            value = self._stand_in(name, value)
        if isinstance(value, Buffer):
            try:
                call(c.bindings_set_buffer, self, name, value, 0, ctypes.byref(value._holds))
            except ArgumentError as misfit:
                if not isinstance(given, Buffer) or given._borrowed:
                    raise
                self._set_converted(name, given, misfit)
            return
        if isinstance(value, Texture) and value._may_be_integer and self._wants_integers(name):
            value = value.view(value.format.replace("norm", "int"))
        call(getattr(c, f"bindings_set_{value._kind}"), self, name, value)

    def _wants_integers(self, name: bytes) -> bool:
        return bool(Type.from_address(self._place(name).type).scalar < HALF)

    def _set_converted(self, name: bytes, buffer: Buffer, misfit: ArgumentError) -> None:
        array = buffer.numpy()
        self.set(name, array)
        if self._place(name).access & WRITE:
            self._converted.append((buffer, array))
        warnings.warn(f"{misfit}; each call converts it through the host", RuntimeWarning, stacklevel=6)

    def _stand_in(self, name: bytes, value: Any) -> Any:
        if value.device != self._device and self._device != checked_device.get():
            raise ArgumentError(f"'{name.decode()}' lies on {value.device.id}, but the call is for {self._device.id}")
        if value not in self._copies:
            self._copies[value] = value._copy_on(self._device)
        if self._place(name).access & WRITE and not isinstance(value, Sampler):
            self._written.add(value)
        return self._copies[value]

    def _set_view(self, name: bytes, described: Any, owner: object, writable: bool, flags: int = 0) -> None:
        flags |= (IN_PLACE if writable else IN_PLACE | READ_ONLY) if self._in_place else BORROW
        self._kept.append(owner)
        call(c.bindings_set_array, self._as_parameter_, name, ctypes.byref(described), None, flags)

    def _set_other(self, name: bytes, value: Any) -> None:
        if isinstance(value, Mapping):
            if not value:
                self.set(name, "zeros:1")
            for member, item in value.items():
                self.set(b"%s.%s" % (name, str(member).encode()), item)
        elif isinstance(value, list | tuple | range):
            self._set_sequence(name, list(value))
        elif isinstance(value, Raw):
            array = host_array(value.array)
            self._set_view(name, view(array), array, array.flags.writeable, RAW)
        elif is_dataclass(value):
            self.set(name, {field.name: getattr(value, field.name) for field in fields(value)})
        elif isinstance(value, bytes | bytearray):
            array = np.frombuffer(value, np.uint8)
            self._set_view(name, describe(array.ctypes.data, None, array.shape), array, array.flags.writeable)
        elif hasattr(value, "__dlpack__"):
            self.set(name, resident(value) if _dlpack.gpu_of(value) else host_array(value))
        else:
            self._set_array_like(name, value)

    def _set_sequence(self, name: bytes, items: list[Any]) -> None:
        if _is_numbers(items):
            try:
                array = np.array(items)
            except ValueError as error:
                raise ArgumentError(
                    f"'{name.decode()}' was given rows of unequal length; a struct takes a dict"
                ) from error
            self._set_view(name, view(array), array, False, NUMBERS)
            return
        for index, item in reversed(list(enumerate(items))):  # The last gives a buffer its size at once.
            self.set(b"%s[%d]" % (name, index), item)

    def _set_array_like(self, name: bytes, value: Any) -> None:
        """Only the buffer protocol promises that NumPy sees the object's own memory."""
        try:
            array, shared = np.asarray(memoryview(value)), True
        except TypeError:
            array, shared = np.asarray(value), False
        if array.dtype.hasobject:
            raise ArgumentError(f"'{name.decode()}' cannot take a {type(value).__name__}")
        self._set_view(name, view(array), array, shared and array.flags.writeable)
