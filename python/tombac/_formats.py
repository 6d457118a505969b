"""Scalar types and pixel formats."""

from dataclasses import dataclass
from typing import Any

from ._device import choose
from ._native import c, declare, listed, struct, text

declare("pixel_format", at="p:z")
_FormatInfo = struct(
    "tbc_pixel_format_info",
    "format:i name:s bytes:I channels:I stored:i shaded:i normalized:b srgb:b bgra:b depth:b stencil:b",
)

SCALARS = ("", "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "bfloat", "float")
USHORT, INT, UINT, HALF, FLOAT = map(SCALARS.index, ("ushort", "int", "uint", "half", "float"))


@dataclass(frozen=True)
class PixelFormat:
    """`stored` is the type of a channel in memory, or "" when they share a word. Kernels see `shaded`."""

    number: int
    name: str
    bytes: int
    channels: int
    stored: str
    shaded: str
    normalized: bool
    srgb: bool
    bgra: bool
    depth: bool
    stencil: bool


def _read_format(address: int) -> PixelFormat:
    info: Any = _FormatInfo.from_address(address)
    sizes, scalars = (info.bytes, info.channels), (SCALARS[info.stored], SCALARS[info.shaded])
    flags = info.normalized, info.srgb, info.bgra, info.depth, info.stencil
    return PixelFormat(info.format, text(info.name), *sizes, *scalars, *flags)


_LISTED = [_read_format(address) for address in listed(c.pixel_format_at)]
_NAMES = [each.name for each in _LISTED]
BY_NUMBER = {each.number: each for each in _LISTED}


def pixel_formats() -> list[PixelFormat]:
    return list(_LISTED)


def format_number(name: str | None) -> int:
    """0, the default, for None."""
    return _LISTED[choose("the pixel format", name.lower(), _NAMES)].number if name else 0
