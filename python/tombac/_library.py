"""Libraries, functions and pipelines, as in Metal."""

import ctypes
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _device
from ._device import Device, DeviceLike, choose
from ._errors import ArgumentError, Diagnostic, FileError, call, read_diagnostic
from ._native import Handle, Type, c, declare, desc, pointed_to, strings, struct, text

declare(
    "library",
    create_sized="p:pze",
    release="v:p",
    function_count="z:p",
    function_name="s:pz",
    template_count="z:p",
    template_name="s:pz",
    diagnostic_count="z:p",
    diagnostic="p:pz",
)
declare("function", specialize="p:pspzbe", release="v:p", reflection="p:p")
declare("compute_pipeline", create_sized="p:ppze", release="v:p", max_threads="I:p")
_LibraryDesc = struct(
    "tbc_library_desc",
    "source:s source_name:s paths:p path_count:z include_directories:p include_directory_count:z defines:p "
    "define_count:z language_version:I math_mode:i precise_functions:b",
)
_PipelineDesc = struct("tbc_compute_pipeline_desc", "function:p")
_Reflection = struct("tbc_reflection", "name:s stage:i file:s line:I arguments:p argument_count:z")
_Argument = struct("tbc_argument", "name:s kind:i index:I slot_count:I type:p space:i reference:b access:I used:b")

PathLike: TypeAlias = str | os.PathLike[str]
Sources: TypeAlias = PathLike | Iterable[PathLike]
Constants: TypeAlias = Mapping[str, Any] | Mapping[int, Any] | None

_STAGES = ("kernel", "vertex", "fragment", "other")
_KINDS = ("buffer", "texture", "sampler", "threadgroup")
_WRITE = 2


@dataclass(frozen=True)
class Argument:
    """A resource that the host binds. `type` and `size` are those of one element."""

    name: str
    kind: str
    index: int
    type: str
    size: int
    writable: bool
    used: bool


def _read_argument(found: Any) -> Argument:
    element = Type.from_address(found.type)
    writable = bool(found.access & _WRITE)
    return Argument(
        text(found.name), _KINDS[found.kind], found.index, text(element.name), element.size, writable, found.used
    )


def _is_source(given: str) -> bool:
    return any(mark in given for mark in "\n;{") or not (
        given.lower().endswith((".metal", ".tbclib")) or os.path.exists(given)
    )


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [file for file in path.rglob("*") if file.suffix.lower() == ".metal"]
    visible = [file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    if not visible:
        raise FileError(f"the folder '{path}' has no .metal files")
    return sorted(visible)


def _as_list(paths: Sources) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _define(name: str, value: object) -> bytes:
    return (name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}").encode()


def _language_version(std: str | None) -> int:
    major, _, minor = (std or "0.0").rpartition("metal")[2].partition(".")
    if not (major.isdigit() and minor.isdigit()):
        raise ArgumentError(f"std takes a version such as 'metal3.1', not {std!r}")
    return 100 * int(major) + 10 * int(minor)


class BareLibrary(Handle):
    """A tbc_library. Library adds the calls by name."""

    _kind = "library"

    def __init__(
        self,
        sources: Sources,
        include: Sources = (),
        defines: Mapping[str, object] | Sequence[str] | None = None,
        fast_math: bool = True,
        *,
        math_mode: str | None = None,
        std: str | None = None,
    ) -> None:
        source = sources if isinstance(sources, str) and _is_source(sources) else None
        if source and "\0" in source:
            raise ArgumentError("the source holds a NUL character")
        files = [file for path in _as_list(sources if source is None else ()) for file in _files_of(Path(path))]
        paths = strings([os.fsencode(file) for file in files])
        folders = strings([os.fsencode(folder) for folder in _as_list(include)])
        named = defines if isinstance(defines, Mapping) else dict.fromkeys(defines or ())
        macros = strings([_define(*item) for item in named.items()])
        mode = choose("math_mode", math_mode or ("fast" if fast_math else "safe"), ("fast", "relaxed", "safe"))
        described = _LibraryDesc(
            None if source is None else source.encode(errors="surrogateescape"),
            None,
            *[part for array in (paths, folders, macros) for part in (ctypes.addressof(array), len(array))],
            _language_version(std),
            mode,
            not fast_math,
        )
        self._adopt(call(c.library_create_sized, *desc(described)))

    @property
    def function_names(self) -> list[str]:
        """The entry points, in source order."""
        return [text(c.library_function_name(self, index)) for index in range(c.library_function_count(self))]

    @property
    def template_names(self) -> list[str]:
        return [text(c.library_template_name(self, index)) for index in range(c.library_template_count(self))]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The compiler's warnings."""
        return [read_diagnostic(c.library_diagnostic(self, index)) for index in range(c.library_diagnostic_count(self))]


def _number_text(value: Any) -> str:
    if isinstance(value, int | str):
        return str(value)
    return ",".join(item.hex() if isinstance(item, float) else str(item) for item in np.ravel(value).tolist())


def constant_texts(constants: Constants) -> tuple[bytes, ...]:
    return tuple(f"{name}={_number_text(value)}".encode() for name, value in constants.items()) if constants else ()


class Function(Handle):
    """A function with its constants, by name or index. `name` may instantiate a template: "square<float, 4>"."""

    _kind = "function"

    def __init__(self, library: BareLibrary, name: str, constants: Constants = None) -> None:
        texts = strings(list(constant_texts(constants)))
        self._adopt(call(c.function_specialize, library, name.encode(), texts, len(texts), False))
        reflection = _Reflection.from_address(c.function_reflection(self))
        self.name = name
        self.stage = _STAGES[reflection.stage]
        self.arguments = list(
            map(_read_argument, pointed_to(_Argument, reflection.arguments, reflection.argument_count))
        )
        self._names = [(each.name or f"{each.kind}{each.index}").encode() for each in self.arguments]
        self._pipelines: dict[int, ComputePipeline] = {}

    def _pipeline(self, device: Device) -> "ComputePipeline":
        key = device._as_parameter_
        return self._pipelines.get(key) or self._pipelines.setdefault(key, ComputePipeline(self, device))

    def __repr__(self) -> str:
        return f"<tombac.Function {self.name}({', '.join(argument.name for argument in self.arguments)})>"


class ComputePipeline(Handle):
    """A kernel on a device, for ComputeEncoder.set_pipeline."""

    _kind = "compute_pipeline"

    def __init__(self, function: Function, device: DeviceLike = None) -> None:
        self.device = _device.device(device)
        self._adopt(call(c.compute_pipeline_create_sized, self.device, *desc(_PipelineDesc(function._as_parameter_))))
        self.max_threads: int = c.compute_pipeline_max_threads(self)
