"""Exceptions, made from the C library's errors."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._native import c, declare, listed, struct, text

declare("error", release="v:p", get_code="i:p", message="s:p", diagnostic="p:pz")
_Diagnostic = struct("tbc_diagnostic", "severity:i file:s line:I column:I message:s source_line:s")

SEVERITIES = ("error", "warning", "note")


@dataclass(frozen=True)
class Diagnostic:
    """One message of the compiler."""

    severity: str
    file: str
    line: int
    column: int
    message: str
    source_line: str


@dataclass(frozen=True)
class Finding:
    """All that the checker saw on one line, of one kind. `finding["kind"]` works too, as in its JSON."""

    kind: str
    severity: str
    file: str
    line: int
    thread: list[int]
    count: int
    message: str
    kernel: str = ""
    cure: str = ""
    notes: tuple[Diagnostic, ...] = ()  # The calls that led there, and the other party of a race.

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


class Error(Exception):
    """The base of Tombac's exceptions. `code` is the C library's tbc_error_code."""

    code = 0
    diagnostics: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class ArgumentError(Error, ValueError, TypeError):
    """A value that the call cannot take, or one past a limit."""


class NotFoundError(ArgumentError, KeyError, AttributeError):
    """No function, argument, constant or device has that name."""


class FileError(Error, OSError):
    """A file is missing, unreadable, unwritable or damaged."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has no room."""


class CompileError(Error):
    """The source is at fault, it needs a feature that Tombac refuses, or the compiler is missing."""


class DeviceError(Error, RuntimeError):
    """A kernel faulted or ran out of time, or the driver failed."""


class CheckError(Error, AssertionError):
    """The checker has found a fault. Under TOMBAC_CHECK=1 the findings go to stderr instead of `findings`."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


_BY_CODE: dict[int, type[Error]] = {
    **dict.fromkeys((1, 2, 4), ArgumentError),
    3: NotFoundError,
    6: FileError,
    7: OutOfMemoryError,
    **dict.fromkeys((5, 8, 9), CompileError),
    **dict.fromkeys((10, 11, 12, 13, 14, 17), DeviceError),
    16: CheckError,
}


def read_diagnostic(address: int) -> Diagnostic:
    found = _Diagnostic.from_address(address)
    place = text(found.file), found.line, found.column
    return Diagnostic(SEVERITIES[found.severity], *place, text(found.message), text(found.source_line))


def exception_for(error: Any) -> Error:
    code = c.error_get_code(error)
    made = _BY_CODE.get(code, Error)(text(c.error_message(error)))
    made.code = code
    made.diagnostics = tuple(map(read_diagnostic, listed(c.error_diagnostic, error)))
    return made


def take(error: Any) -> Error:
    """The exception for an error that this releases."""
    made = exception_for(error)
    c.error_release(error)
    return made


def call(function: Any, *arguments: Any) -> Any:
    """Call a function whose last parameter is `tbc_error **`, and raise what it stores there."""
    error = ctypes.c_void_p()
    result = function(*arguments, error)
    if error:
        raise take(error)
    return result


def handle(value: Any, *kinds: str) -> int:
    """The address of an object of the C library, which would take one of another kind on trust."""
    if getattr(value, "_kind", None) not in kinds:
        wanted = " or ".join(kind.title().replace("_", "") for kind in kinds)
        raise ArgumentError(f"this takes a tombac.{wanted}, not {type(value).__name__}")
    return int(value._as_parameter_ or 0)


def optional(value: Any, kind: str) -> int | None:
    return None if value is None else handle(value, kind)
