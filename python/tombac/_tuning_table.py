"""The winners of tuning, kept for each name, kind of device and problem size."""

import math
import os
from dataclasses import dataclass
from typing import Any

from . import _device
from ._device import DeviceLike, SizeLike, from_size, to_size
from ._errors import call
from ._formats import HALF, SCALARS
from ._library import PathLike
from ._native import c, declare, listed, struct, text

declare("", tuning_save="b:ssSpe", tuning_find="p:sspSe", choice_release="v:p")
declare("constants", name="s:pz", scalar="i:ps", value="d:psI")
NativeChoice = struct("tbc_choice", "kernel:s constants:p group_size:S")


@dataclass(frozen=True)
class Choice:
    """A winner from a table."""

    kernel: str
    constants: dict[str, Any]
    group_size: tuple[int, int, int]


def _path(table: PathLike | None) -> bytes | None:
    return None if table is None else os.fsencode(table)


def _read_constant(constants: int, name: bytes) -> Any:
    scalar = c.constants_scalar(constants, name)
    kind = bool if SCALARS[scalar] == "bool" else int if scalar < HALF else float
    found = [c.constants_value(constants, name, component) for component in range(4)]
    values = tuple(kind(value) for value in found[:1] + [value for value in found[1:] if not math.isnan(value)])
    return values if len(values) > 1 else values[0]


def tuned(name: str, problem: SizeLike, table: PathLike | None = None, *, device: DeviceLike = None) -> Choice:
    """The winner that was kept for the nearest problem size, or NotFoundError."""
    address = call(c.tuning_find, _path(table), name.encode(), _device.device(device), to_size(problem, "problem"))
    try:
        found = NativeChoice.from_address(address)
        names = listed(c.constants_name, found.constants)
        constants = {text(name): _read_constant(found.constants, name) for name in names}
        return Choice(text(found.kernel), constants, from_size(found.group_size))
    finally:
        c.choice_release(address)


def save(trial: int | None, name: str, problem: SizeLike, table: PathLike | None) -> None:
    call(c.tuning_save, _path(table), name.encode(), to_size(problem, "problem"), trial)
