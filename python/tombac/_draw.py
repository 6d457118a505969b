"""One draw, whose resources are named as on the command line."""

import ctypes
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._bindings import Bindings
from ._commands import queue_of
from ._device import Device, choose
from ._errors import ArgumentError, call
from ._formats import UINT, USHORT
from ._library import Function
from ._native import c, declare, desc, struct
from ._render_encoder import CULL_MODES, primitive_number
from ._sampler import COMPARISONS

declare("drawing", create_sized="p:pze", release="v:p", encode="v:pp", find_bindings="p:pppe")
declare("bindings", add_buffer="b:psie")
_DrawingDesc = struct(
    "tbc_drawing_desc",
    "vertex:p fragment:p primitive:i indices:s indirect:s count:z instance_count:z cull:i depth:i blend:i",
)

_INDICES, _INDIRECT = b"(indices)", b"(indirect)"  # No argument can have these names.


@dataclass
class Draw:
    vertices: int | None
    indices: Any
    indirect: Any
    instances: int
    primitive: str
    cull: str | None
    depth: str | None
    blend: str | None
    timeout: float | None


def _flatten(named: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A dict may hold vertex attributes, or stand for "vertex." or "fragment."."""
    for key, value in named.items():
        name = prefix + ("in" if key == "in_" else key)
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{name}.")
        else:
            yield name, value


def _add_buffer(bindings: Bindings, name: bytes, value: Any) -> bytes | None:
    if value is None:
        return None
    value = value if hasattr(value, "__dlpack__") else np.asarray(value)
    is_short = name == _INDICES and str(value.dtype).endswith("uint16")
    if name == _INDIRECT and isinstance(value, np.ndarray) and value.dtype.kind == "i":
        value = np.where((value < 0) & (value >= -(2**31)), value.astype(np.int64) + 2**32, value)  # A base vertex.
    call(c.bindings_add_buffer, bindings, name, USHORT if is_short else UINT)
    bindings.set(name, value)
    return name


def _describe(vertex: Bindings, fragment: Bindings, options: Draw) -> Any:
    if min(options.vertices or 0, options.instances) < 0:
        raise ArgumentError(f"cannot draw {options.vertices} vertices in {options.instances} instances")
    return _DrawingDesc(
        vertex._as_parameter_,
        fragment._as_parameter_,
        primitive_number(options.primitive),
        _add_buffer(vertex, _INDICES, options.indices),
        _add_buffer(vertex, _INDIRECT, options.indirect),
        options.vertices or 0,
        options.instances,
        choose("cull", options.cull or "none", CULL_MODES),
        choose("depth", options.depth or "", COMPARISONS),
        choose("blend", options.blend or "none", ("none", "alpha", "add")),
    )


def draw(functions: tuple[Function, Function], device: Device, options: Draw, named: Mapping[str, Any]) -> None:
    for function, stage in zip(functions, ("vertex", "fragment")):
        if function.stage != stage:
            raise ArgumentError(f"'{function.name}' is a {function.stage} function, where a {stage} function is needed")
    vertex, fragment = both = [Bindings(device, function) for function in functions]
    for key, value in _flatten(named):
        name = ctypes.c_char_p(key.encode())
        found = call(c.drawing_find_bindings, vertex, fragment, ctypes.byref(name))
        (vertex if found == vertex._as_parameter_ else fragment).set(name.value or b"", value)
    described = _describe(vertex, fragment, options)
    for bindings in both:
        call(c.bindings_upload, bindings, None)
    if options.vertices == 0 or options.instances == 0:  # To the C API, zero asks for the default.
        return
    drawing = call(c.drawing_create_sized, *desc(described))
    try:
        with queue_of(device).command_buffer(timeout=options.timeout or 0) as commands:
            c.drawing_encode(drawing, commands)
    finally:
        c.drawing_release(drawing)
    for bindings in both:
        call(c.bindings_download, bindings)
        bindings.write_back()
