"""Libraries, functions and pipelines, as in Metal."""

import ctypes
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _device
from ._device import Device, DeviceLike, SizeLike, choose, from_size, to_size
from ._errors import ArgumentError, Diagnostic, FileError, call, handle, read_diagnostic
from ._native import Handle, c, declare, desc, label_of, listed, strings, struct, text
from ._reflection import Reflection, read_reflection

declare(
    "library",
    create_sized="p:pze",
    release="v:p",
    function_name="s:pz",
    template_name="s:pz",
    diagnostic="p:pz",
    reflect="p:pse",
    write_archive_sized="b:pspze",
)
declare("function", specialize="p:pspzbe", release="v:p", reflection="p:p", compile_stage="p:pspe")
declare("compute_pipeline", create_sized="p:ppze", release="v:p", compile="b:pe", max_threads="I:p")
declare("compute_pipeline", simd_width="I:p", group_size="S:pS")
_LibraryDesc = struct(
    "tbc_library_desc",
    "source:s source_name:s paths:p path_count:z include_directories:p include_directory_count:z defines:p "
    "define_count:z language_version:I math_mode:i precise_functions:b round_texture_writes:b label:s archive:s "
    "archive_size:z",
)
_ArchiveDesc = struct(
    "tbc_archive_desc", "targets:p target_count:z constants:p functions:p function_count:z keep_going:b"
)
_PipelineDesc = struct(
    "tbc_compute_pipeline_desc",
    "function:p library:p name:s constants:p max_threads_per_threadgroup:I generic:b label:s",
)

PathLike: TypeAlias = str | os.PathLike[str]
Sources: TypeAlias = PathLike | Iterable[PathLike]
Constants: TypeAlias = Mapping[str, Any] | Mapping[int, Any] | None

MATH_MODES = ("fast", "relaxed", "safe")
_ARCHIVE_MARK = b"TBCBNDL"


def _is_source(given: str) -> bool:
    looks_like_a_path = given.lower().endswith((".metal", ".tbclib")) or re.fullmatch(r"[\w~-]*[./][\w./-]*", given)
    return any(mark in given for mark in "\n;{") or not (looks_like_a_path or os.path.exists(given))


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [file for file in path.rglob("*") if file.suffix.lower() == ".metal"]
    visible = [file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    if not visible:
        raise FileError(f"the folder '{path}' has no .metal files")
    return sorted(visible)


def _as_list(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _read_sources(sources: Sources | bytes) -> tuple[bytes | None, list[Path]]:
    """Text or an archive, or else files."""
    if isinstance(sources, bytes):
        return sources, []
    if isinstance(sources, str) and _is_source(sources):
        return sources.encode(errors="surrogateescape"), []
    paths = _as_list(sources)
    if not paths or any("\n" in str(path) for path in paths):
        raise ArgumentError("the sources are Metal text in one string, or one or more paths")
    return None, [file for path in paths for file in _files_of(Path(path))]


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
        sources: Sources | bytes,
        include: Sources = (),
        defines: Mapping[str, object] | Sequence[str] | None = None,
        fast_math: bool = True,
        *,
        math_mode: str | None = None,
        std: str | None = None,
        round_texture_writes: bool = False,
        name: str = "",
    ) -> None:
        contents, files = _read_sources(sources)
        named = defines if isinstance(defines, Mapping) else dict.fromkeys(_as_list(defines or ()))
        lists = (
            strings([os.fsencode(file) for file in files]),
            strings([os.fsencode(folder) for folder in _as_list(include or ())]),
            strings([_define(*item) for item in named.items()]),
        )
        described = _LibraryDesc(
            None,
            label_of(name),
            *[part for array in lists for part in (ctypes.addressof(array), len(array))],
            _language_version(std),
            choose("math_mode", math_mode or ("fast" if fast_math else "safe"), MATH_MODES),
            not fast_math,
            round_texture_writes,
        )
        if contents and contents.startswith(_ARCHIVE_MARK):
            described.archive, described.archive_size = contents, len(contents)
        elif contents and b"\0" in contents:
            raise ArgumentError("the source holds a NUL character")
        else:
            described.source = contents
        self._adopt(call(c.library_create_sized, *desc(described)))

    @property
    def function_names(self) -> list[str]:
        """The entry points, in source order."""
        return list(map(text, listed(c.library_function_name, self)))

    @property
    def template_names(self) -> list[str]:
        return list(map(text, listed(c.library_template_name, self)))

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The compiler's warnings."""
        return list(map(read_diagnostic, listed(c.library_diagnostic, self)))


def reflect(library: BareLibrary, name: str) -> Reflection:
    return read_reflection(call(c.library_reflect, library, name.encode()))


def write_archive(
    library: BareLibrary,
    path: PathLike,
    *,
    targets: str | Iterable[str] = (),
    functions: Iterable["Function"] = (),
    keep_going: bool = False,
) -> None:
    """Build a .tbclib, which runs with no compiler, for "cpu" and "cuda" or for the `targets` given.

    It has every kernel that needs no constants, and the `functions`, each with its own constants or template arguments.
    """
    names, kept = strings([target.encode() for target in _as_list(targets)]), list(functions)
    handles = (ctypes.c_void_p * len(kept))(*(handle(function, "function") for function in kept))
    described = _ArchiveDesc(
        ctypes.addressof(names), len(names), None, ctypes.addressof(handles), len(handles), keep_going
    )
    call(c.library_write_archive_sized, handle(library, "library"), os.fsencode(path), *desc(described))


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
        self._adopt(call(c.function_specialize, handle(library, "library"), name.encode(), texts, len(texts), False))
        self.name = name
        self.reflection = read_reflection(c.function_reflection(self))
        self.stage, self.arguments = self.reflection.stage, self.reflection.arguments
        self._names = [(each.name or f"{each.kind}{each.index}").encode() for each in self.arguments]
        self._pipelines: dict[int, ComputePipeline] = {}

    def compile(self, target: str = "cpu") -> bytes:
        """Its generic code, as a shared object or PTX, to look at. The device need not be present."""
        size = ctypes.c_size_t()
        code = call(c.function_compile_stage, self, target.encode(), ctypes.byref(size))
        return ctypes.string_at(code, size.value)

    def _pipeline(self, device: Device) -> "ComputePipeline":
        key = device._as_parameter_
        return self._pipelines.get(key) or self._pipelines.setdefault(key, ComputePipeline(self, device))

    def __repr__(self) -> str:
        return f"<tombac.Function {self.name}({', '.join(argument.name for argument in self.arguments)})>"


class ComputePipeline(Handle):
    """A kernel on a device, for an encoder. With `generic`, one piece of code serves every dispatch."""

    _kind = "compute_pipeline"

    def __init__(
        self,
        function: Function,
        device: DeviceLike = None,
        *,
        max_threads: int = 0,
        generic: bool = False,
        label: str = "",
    ) -> None:
        self.device = _device.device(device)
        described = _PipelineDesc(handle(function, "function"), None, None, None, max_threads, generic, label_of(label))
        self._adopt(call(c.compute_pipeline_create_sized, self.device, *desc(described)))
        self.reflection = function.reflection
        self.max_threads: int = c.compute_pipeline_max_threads(self)
        self.simd_width: int = c.compute_pipeline_simd_width(self)

    def compile(self) -> None:
        """Build and load the generic code now, instead of when it is first needed."""
        call(c.compute_pipeline_compile, self)

    def group_size(self, threads: SizeLike) -> tuple[int, int, int]:
        """One that suits the device and the kernel."""
        return from_size(c.compute_pipeline_group_size(self, to_size(threads, "threads")))
