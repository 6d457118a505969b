"""Calling kernels like functions."""

import ctypes
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._bindings import Bindings, choose_device
from ._commands import CommandBuffer, queue_of
from ._device import Device, DeviceLike, SizeLike, to_size
from ._device import device as open_device
from ._draw import Draw, draw
from ._errors import ArgumentError, NotFoundError, call
from ._library import BareLibrary, ComputePipeline, Constants, Function, Sources, constant_texts, reflect
from ._native import c, struct
from ._reflection import Reflection

_RunDesc = struct("tbc_run_desc", "threads:S groups:S group_size:S timeout:d seconds:p unfinished:p")
_RUN_DESC_SIZE = ctypes.sizeof(_RunDesc)


@dataclass(frozen=True)
class Seconds:
    """Device times."""

    min: float
    median: float
    max: float


def describe_run(threads: Any, groups: Any, group_size: Any, timeout: float | None) -> Any:
    run = _RunDesc()
    if threads is not None:
        run.threads = size = to_size(threads, "threads")
        if not size.width:
            run.threads.height = 1  # All zeros would ask for the default.
    if groups is not None:
        run.groups = size = to_size(groups, "groups")
        if not size.width:
            run.groups.height = 1
    if group_size is not None:
        run.group_size = to_size(group_size, "group_size")
    if timeout:
        run.timeout = timeout
    return run


def bind(
    function: Function, device: Device, values: Sequence[Any], named: Mapping[str, Any], in_place: bool = True
) -> Bindings:
    names = function._names
    if len(values) > len(names):
        raise ArgumentError(
            f"'{function.name}' takes {len(names)} arguments ({b', '.join(names).decode()}), not {len(values)}"
        )
    bindings = Bindings(device, function, in_place)
    for name, value in zip(names, values):
        bindings.set(name, value)
    for key, value in named.items():
        name = key.encode()
        if name not in names and name.removesuffix(b"_") in names:  # As in `in_`.
            name = name[:-1]
        if name in names[: len(values)]:
            raise ArgumentError(f"'{function.name}' got '{key}' both by position and by name")
        try:
            bindings.set(name, value)
        except NotFoundError as error:
            if name not in names and key.isidentifier():
                error.args = (f"{error}. The grid's keywords are threads, groups and group_size",)
            raise
    return bindings


class Kernel:
    """A kernel of a library. Calling it runs it, and returns when the results are there."""

    def __init__(self, library: BareLibrary, name: str, device: DeviceLike = None) -> None:
        self.name = name
        self._library = library
        self._device = device
        self._functions: dict[tuple[bytes, ...], Function] = {}

    @property
    def reflection(self) -> Reflection:
        """As it is before its constants are set."""
        return reflect(self._library, self.name)

    def function(self, constants: Constants = None) -> Function:
        key = constant_texts(constants) if constants else ()
        return self._functions.get(key) or self._functions.setdefault(
            key, Function(self._library, self.name, constants)
        )

    def pipeline(self, constants: Constants = None, device: DeviceLike = None) -> ComputePipeline:
        return self.function(constants)._pipeline(open_device(device or self._device))

    def __call__(
        self,
        /,
        *values: Any,
        threads: SizeLike | None = None,
        groups: SizeLike | None = None,
        group_size: SizeLike | None = None,
        constants: Constants = None,
        device: DeviceLike = None,
        timeout: float | None = None,
        **named: Any,
    ) -> None:
        """Give the resources by position or by name. The default grid is the size of the first that is written."""
        function = self.function(constants)
        chosen = choose_device(device, (*values, *named.values()) if named else values, self._device)
        run = describe_run(threads, groups, group_size, timeout)
        _run(bind(function, chosen, values, named), function, chosen, run)

    def time(
        self,
        /,
        *values: Any,
        repeat: int = 10,
        threads: SizeLike | None = None,
        groups: SizeLike | None = None,
        group_size: SizeLike | None = None,
        constants: Constants = None,
        device: DeviceLike = None,
        timeout: float | None = None,
        **named: Any,
    ) -> Seconds:
        """Run it `repeat` times. Each run starts from the same arguments, and none of them is changed."""
        if repeat < 1:
            raise ArgumentError(f"repeat must be at least 1, not {repeat}")
        function = self.function(constants)
        chosen = choose_device(device, (*values, *named.values()), self._device)
        bindings = bind(function, chosen, values, named, in_place=False)
        seconds, last = [], ctypes.c_double()
        run = describe_run(threads, groups, group_size, timeout)
        run.seconds = ctypes.addressof(last)
        for _ in range(repeat):
            bindings.restore()
            seconds.append(_run(bindings, function, chosen, run) or last.value)
        return Seconds(min(seconds), statistics.median(seconds), max(seconds))

    def __repr__(self) -> str:
        return f"<tombac.Kernel {self.name}>"


def _run(bindings: Bindings, function: Function, device: Device, run: Any) -> float | None:
    """Returns the device time of work so long that it was waited for here, where Ctrl-C can be seen."""
    queue, pipeline = queue_of(device)._as_parameter_, function._pipeline(device)._as_parameter_
    unfinished, seconds = ctypes.c_void_p(), None
    run.unfinished = ctypes.addressof(unfinished)
    try:
        call(c.bindings_run_sized, bindings._as_parameter_, queue, pipeline, ctypes.byref(run), _RUN_DESC_SIZE)
    except BaseException:
        if unfinished:
            c.command_buffer_cancel(unfinished)
            c.command_buffer_wait(unfinished, None)
            c.command_buffer_release(unfinished)
        raise
    if unfinished.value:
        commands = CommandBuffer._of(unfinished.value)
        commands._finish()
        call(c.bindings_download, bindings)
        seconds = commands.seconds
    if bindings._written or bindings._converted:
        bindings.write_back()
    return seconds


class Library(BareLibrary):
    """Compiled sources. `library.name` and `library["name"]` give its kernels."""

    _device: DeviceLike = None

    def __getitem__(self, name: str) -> Kernel:
        kernels: dict[str, Kernel] = self.__dict__.setdefault("_kernels", {})
        if name not in kernels:
            if name not in self:
                Function(self, name)  # Its error names those that exist.
            kernels[name] = Kernel(self, name, self._device)
        return kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("__"):
            raise NotFoundError(name)
        kernel = self.__dict__[name] = self[name]
        return kernel

    def draw(
        self,
        vertex_function: str,
        fragment_function: str,
        /,
        *,
        vertices: int | None = None,
        indices: Any = None,
        indirect: Any = None,
        instances: int = 1,
        primitive: str = "triangle",
        cull: str | None = None,
        depth: str | None = None,
        blend: str | None = None,
        constants: Constants = None,
        device: DeviceLike = None,
        timeout: float | None = None,
        **named: Any,
    ) -> None:
        """Run a render pass over what `color0` and so on hold. The options are those of `tombac draw`."""
        functions = self[vertex_function].function(constants), self[fragment_function].function(constants)
        chosen = choose_device(device, (indices, indirect, *named.values()), self._device)
        options = Draw(vertices, indices, indirect, instances, primitive, cull, depth, blend, timeout)
        draw(functions, chosen, options, named)

    def __contains__(self, name: str) -> bool:
        base, bracket, _ = name.partition("<")
        return name in self.function_names or (bool(bracket) and base.strip() in self.template_names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.function_names)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.function_names]

    def __repr__(self) -> str:
        return f"<tombac.Library of {len(self.function_names)} functions>"


def compile(
    sources: Sources | bytes,
    include: Sources = (),
    defines: Mapping[str, object] | Sequence[str] | None = None,
    fast_math: bool = True,
    *,
    math_mode: str | None = None,
    std: str | None = None,
    round_texture_writes: bool = False,
    name: str = "",
    device: DeviceLike = None,
) -> Library:
    """Compile Metal text; or files and folders, which link into one library; or open a .tbclib, or its bytes.

    `name` stands for the text in diagnostics, and `device` is the default for its kernels. Machine code is made when
    each is first called, and cached on disk.
    """
    library = Library(
        sources,
        include,
        defines,
        fast_math,
        math_mode=math_mode,
        std=std,
        round_texture_writes=round_texture_writes,
        name=name,
    )
    library._device = device
    return library
