"""Kernels written for MLX's `mx.fast.metal_kernel`: a body, for which this writes the signature."""

import functools
import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _dlpack
from ._arrays import NDArray, by_value, is_bfloat
from ._bindings import Raw
from ._buffer import Buffer, host_array
from ._device import DeviceLike, choose
from ._errors import ArgumentError
from ._kernel import Kernel, compile
from ._library import MATH_MODES

_METAL_TYPES = {
    "bool": "bool",
    **{name: f"{name}_t" for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")},
    "float16": "float16_t",
    "bfloat16": "bfloat16_t",
    "float32": "float",
    "complex64": "complex64_t",
}
_BUILT_IN = re.compile(
    r"\b(?:(threads?_(?:position_in|per)_(?:grid|threadgroup)|threadgroups?_(?:position_in|per)_grid"
    r"|dispatch_threads_per_threadgroup)|thread_execution_width|threads_per_simdgroup"
    r"|thread_index_in_(?:quad|simd|thread)group|(?:quad|simd)group_index_in_threadgroup"
    r"|(?:dispatch_)?(?:quad|simd)groups_per_threadgroup)\b"
)
_SMALLEST_IN_DEVICE_SPACE = 8  # MLX passes arrays of fewer elements as `constant`.


def _dtype_name(dtype: Any) -> str:
    """From NumPy's dtypes and names, and from those of MLX and PyTorch, which print as module.name."""
    try:
        name = "bfloat16" if is_bfloat(np.dtype(dtype)) else str(np.dtype(dtype).name)
    except (TypeError, ValueError):
        name = str(dtype).rpartition(".")[2].removesuffix("_")
    if name not in _METAL_TYPES:
        raise ArgumentError(f"Metal has no type for {name}; there are: {', '.join(_METAL_TYPES)}")
    return name


@dataclass
class _Input:
    memory: Raw | Buffer  # From its first item to its last.
    dtype_name: str
    shape: tuple[int, ...]
    strides: Sequence[int]  # In items.


def _memory_of(array: NDArray) -> Raw:
    if not array.size:
        return Raw(np.zeros(1, array.dtype))
    items = 1 + sum((length - 1) * stride for length, stride in zip(array.shape, array.strides)) // array.itemsize
    bits = array.view(f"u{array.itemsize}")
    return Raw(np.lib.stride_tricks.as_strided(bits, (items,), (array.itemsize,)))


def _from_the_host(value: Any, contiguous: bool) -> _Input:
    """As in MLX, Python's numbers take 32 bits, and so does float64."""
    array = host_array(value)
    if array.dtype.kind == "i" and not hasattr(value, "dtype"):
        array = by_value(array, "int32")
    narrow = {"float64": np.float32, "complex128": np.complex64}.get(array.dtype.name, array.dtype.newbyteorder("="))
    array = array.astype(narrow, copy=False)
    if contiguous or any(stride < 0 or stride % array.itemsize for stride in array.strides):
        array = np.asarray(array, order="C")
    strides = [stride // array.itemsize for stride in array.strides]
    return _Input(_memory_of(array), _dtype_name(array.dtype), array.shape, strides)


def _as_input(value: Any, contiguous: bool) -> _Input:
    """An array on a GPU stays there, unless it needs another layout or dtype."""
    if not _dlpack.gpu_of(value):
        return _from_the_host(value, contiguous)
    foreign = _dlpack.read(value)
    rearranged = foreign.strides and (contiguous or min(foreign.strides) < 0)
    if rearranged or foreign.dtype.name in ("float64", "complex128") or not all(foreign.shape):
        return _from_the_host(value, contiguous)
    strides = foreign.strides or [math.prod(foreign.shape[axis + 1 :]) for axis in range(len(foreign.shape))]
    return _Input(Buffer._wrap(foreign.span()), _dtype_name(foreign.dtype), foreign.shape, strides)


def _library_of(inputs: Sequence[Any]) -> tuple[Any, str | None]:
    """The module whose array on a GPU is among them, and that GPU."""
    for value in inputs:
        if not isinstance(value, Buffer) and (gpu := _dlpack.gpu_of(value)):
            if hasattr(value, "__array_namespace__"):
                return value.__array_namespace__(), gpu
            modules = (sys.modules[kind.__module__.partition(".")[0]] for kind in type(value).__mro__)
            return next((module for module in modules if hasattr(module, "from_dlpack")), None), gpu
    return None, None


def _make_output(shape: Sequence[int], dtype_name: str, value: float | None) -> NDArray:
    if dtype_name != "bfloat16":
        return np.full(shape, value or 0, dtype_name)
    bits = int(np.float32(value or 0).view(np.uint32))
    return np.full(shape, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16)


def _make_output_on(gpu: str, shape: Sequence[int], dtype_name: str, value: float | None) -> Buffer:
    dtype = "V2" if dtype_name == "bfloat16" else dtype_name
    if value:
        return Buffer(_make_output(shape, dtype_name, value).view(dtype), device=gpu)
    return Buffer.zeros(shape, dtype, device=gpu)


def _finish_output(array: NDArray, dtype_name: str, asked: Any) -> NDArray:
    """NumPy has no bfloat16 of its own, so without that of ml_dtypes it is widened."""
    if dtype_name != "bfloat16":
        return array
    if isinstance(asked, np.dtype | type):
        return array.view(asked)
    return (array.astype(np.uint32) << 16).view(np.float32)


def _template_part(name: str, value: Any) -> tuple[str, str]:
    if isinstance(value, bool | np.bool_):
        return f"bool {name}", str(bool(value)).lower()
    if isinstance(value, int | np.integer):
        return f"int {name}", str(value)
    return f"typename {name}", _METAL_TYPES[_dtype_name(value)]


class MetalKernel:
    """What `metal_kernel` returns. Calling it returns the outputs."""

    def __init__(
        self,
        name: str,
        input_names: Sequence[str],
        output_names: Sequence[str],
        source: str,
        header: str = "",
        ensure_row_contiguous: bool = True,
        atomic_outputs: bool = False,
        compile_options: Mapping[str, str] | None = None,
    ) -> None:
        if not output_names:
            raise ArgumentError(f"'{name}' needs at least one output")
        if unknown := set(compile_options or ()) - {"math_mode"}:
            raise ArgumentError(f"compile_options has only 'math_mode', not {sorted(unknown)}")
        self._name = "custom_kernel_" + re.sub(r"\W", "_", name)
        self._input_names, self._output_names = list(input_names), list(output_names)
        self._source, self._header = source, header
        self._contiguous, self._atomic = ensure_row_contiguous, atomic_outputs
        self._math_mode = (compile_options or {}).get("math_mode", "safe")
        choose("math_mode", self._math_mode, MATH_MODES)
        self._kernels: dict[tuple[str, ...], Kernel] = {}

    def _input_parameters(self, name: str, given: _Input) -> dict[str, Any]:
        """Each declaration, with its value."""
        space = "constant" if math.prod(given.shape) < _SMALLEST_IN_DEVICE_SPACE else "device"
        declared = f"const {space} {_METAL_TYPES[given.dtype_name]}{'*' if given.shape else '&'} {name}"
        parameters: dict[str, Any] = {declared: given.memory}
        for prefix, suffix, value in (
            ("const constant int*", "shape", given.shape),
            ("const constant int64_t*", "strides", given.strides),
            ("const constant int&", "ndim", len(given.shape)),
        ):
            if given.shape and f"{name}_{suffix}" in self._source:
                parameters[f"{prefix} {name}_{suffix}"] = value
        return parameters

    def _write(self, parameters: Sequence[str], template: Sequence[str]) -> str:
        built_ins = {found[0]: "uint3" if found[1] else "uint" for found in _BUILT_IN.finditer(self._source)}
        declared = [*parameters, *(f"{kind} {name} [[{name}]]" for name, kind in built_ins.items())]
        return "\n".join(
            [
                '#include "mlx_prelude.metal"\n#line 1 "header"',
                self._header,
                f"template <{', '.join(template)}>" if template else "",
                f"[[kernel]] void {self._name}(\n    " + ",\n    ".join(declared) + ")",
                '{\n#line 1 "source"',
                self._source,
                "}\n",
            ]
        )

    def _kernel(self, parameters: Sequence[str], template: Sequence[tuple[str, Any]], verbose: bool) -> Kernel:
        parts = [_template_part(*item) for item in template]
        name = self._name + (f"<{', '.join(value for _, value in parts)}>" if parts else "")
        declared = [parameter for parameter, _ in parts]
        key = (name, *declared, *parameters)
        if verbose:
            print(self._write(parameters, declared))
        if key not in self._kernels:
            text = self._write(parameters, declared)
            self._kernels[key] = compile(text, Path(__file__).parent, fast_math=False, math_mode=self._math_mode)[name]
        return self._kernels[key]

    def __call__(
        self,
        *,
        inputs: Sequence[Any],
        output_shapes: Sequence[Sequence[int]],
        output_dtypes: Sequence[Any],
        grid: Sequence[int],
        threadgroup: Sequence[int],
        template: Sequence[tuple[str, Any]] | None = None,
        init_value: float | None = None,
        verbose: bool = False,
        stream: object = None,
        device: DeviceLike = None,
    ) -> list[Any]:
        """`grid` counts threads. Outputs start as zeros unless there is an `init_value`; `stream` is ignored.

        They are NumPy's arrays or, if an input is another library's array on a GPU, that library's.
        """
        for what, given, names in (
            ("inputs", inputs, self._input_names),
            ("output_shapes", output_shapes, self._output_names),
            ("output_dtypes", output_dtypes, self._output_names),
        ):
            if len(given) != len(names):
                raise ArgumentError(f"{what} needs {len(names)} items ({', '.join(names)}), not {len(given)}")
        parameters: dict[str, Any] = {}
        for name, value in zip(self._input_names, inputs):
            parameters |= self._input_parameters(name, _as_input(value, self._contiguous))
        dtype_names = [_dtype_name(dtype) for dtype in output_dtypes]
        library, gpu = _library_of(inputs)
        make: Any = functools.partial(_make_output_on, gpu) if gpu else _make_output
        outputs = [make(shape, dtype, init_value) for shape, dtype in zip(output_shapes, dtype_names)]
        for name, dtype, output in zip(self._output_names, dtype_names, outputs):
            element = f"atomic<{_METAL_TYPES[dtype]}>" if self._atomic else _METAL_TYPES[dtype]
            parameters[f"device {element}* {name}"] = output if gpu else _memory_of(output)
        group_size = [max(1, min(size, threads)) for size, threads in zip(threadgroup, grid)]
        kernel = self._kernel(list(parameters), template or (), verbose)
        kernel(*parameters.values(), threads=grid, group_size=group_size, device=device)
        if gpu:
            return list(map(library.from_dlpack, outputs)) if library else outputs
        return list(map(_finish_output, outputs, dtype_names, output_dtypes))


metal_kernel = MetalKernel
