"""Running kernels under the checker."""

import contextlib
import contextvars
import ctypes
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ._device import Device, DeviceLike
from ._errors import CheckError, Diagnostic, Finding, call
from ._native import c, declare, desc, struct, text

declare("device", open_checked_sized="p:pze", take_findings="p:pe")
declare("findings", release="v:p", text="s:pi")
declare("", finding_kinds_parse="b:spe")
_CheckDesc = struct("tbc_check_desc", "ignored:I baseline:s")

_PLAIN, _JSON, _SARIF = range(3)

checked_device: contextvars.ContextVar[Device | None] = contextvars.ContextVar("checked_device", default=None)

# Queues and pipelines stay with a device for good, so each is used again.
_idle: dict[tuple[int, bytes | None], list[Device]] = {}


class CheckWarning(UserWarning):
    """The checker has found something, but no error."""


@dataclass
class Check:
    """When the block has ended, it has the `findings`, warnings included; and those as a baseline's JSON, and SARIF."""

    device: Device
    findings: list[Finding] = field(default_factory=list)
    json: str = field(default="", repr=False)
    sarif: str = field(default="", repr=False)


def _read_note(note: dict[str, Any]) -> Diagnostic:
    return Diagnostic("note", note["file"], note["line"], note["column"], note["message"], note["source"])


def _take_findings(result: Check) -> str:
    taken = call(c.device_take_findings, result.device)
    try:
        for found in json.loads(c.findings_text(taken, _JSON))["findings"]:
            found["notes"] = tuple(map(_read_note, found["notes"]))
            result.findings.append(Finding(**{name: found[name] for name in Finding.__dataclass_fields__}))
        result.json, result.sarif = (text(c.findings_text(taken, form)) for form in (_JSON, _SARIF))
        return text(c.findings_text(taken, _PLAIN))
    finally:
        c.findings_release(taken)


@contextlib.contextmanager
def check(
    *,
    strict: bool = False,
    ignore: Iterable[str] = (),
    baseline: str | os.PathLike[str] | None = None,
    device: DeviceLike = None,
) -> Iterator[Check]:
    """Run the block's calls on the CPU, looking for races and stray accesses, and raise CheckError at its end.

    Warnings alone give a CheckWarning, unless `strict`. `ignore` names kinds, and `baseline` is the output of an
    earlier `tombac check --json`. As there, `device` is accepted, but checks always run on the CPU.
    """
    ignored = ctypes.c_uint32()
    if kinds := ignore if isinstance(ignore, str) else ",".join(ignore):
        call(c.finding_kinds_parse, kinds.encode(), ctypes.byref(ignored))
    accepted = b"".join(value.encode() for name, value in os.environ.items() if name.startswith("TOMBAC_CHECK"))
    idle = _idle.setdefault((ignored.value, accepted + _contents(baseline)), [])
    described = _CheckDesc(ignored.value, None if baseline is None else os.fsencode(baseline))
    result = Check(idle.pop() if idle else Device._of(call(c.device_open_checked_sized, *desc(described))))
    outer = checked_device.set(result.device)
    try:
        yield result
    finally:
        checked_device.reset(outer)
        report = _take_findings(result)
        idle.append(result.device)
        # A finding is the likely cause of any other failure in the block, such as an assertion on the results.
        if any(strict or finding.severity == "error" for finding in result.findings):
            raise CheckError(report, result.findings)
    if result.findings:
        warnings.warn(report, CheckWarning, stacklevel=3)


def _contents(path: str | os.PathLike[str] | None) -> bytes:
    if path is None:
        return b""
    with open(path, "rb") as file:
        return b"\0" + file.read()
