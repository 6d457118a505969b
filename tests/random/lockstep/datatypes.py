"""The types of values, of array elements and of the arrays themselves."""

import functools
import zlib
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scalar:
    name: str
    dtype: np.dtype
    suffix: str | None = None  # Of its literals, if it has any.

    @property
    def bits(self):
        return 8 * self.dtype.itemsize

    @property
    def signed(self):
        return self.dtype.kind == "i"

    @property
    def unsigned(self):
        return next(t for t in UNSIGNED if t.bits == self.bits)

    @property
    def promoted(self):
        return INT if self.bits < 32 else self

    def wrap(self, value):
        """The value that a C cast to this type makes of a Python integer."""
        if self in INTEGERS:
            half = self.signed << (self.bits - 1)
            return (value + half) % (1 << self.bits) - half
        return bool(value) if self is BOOL else value


BOOL = Scalar("bool", np.dtype("?"))
CHAR = Scalar("char", np.dtype("i1"))
UCHAR = Scalar("uchar", np.dtype("u1"))
SHORT = Scalar("short", np.dtype("i2"))
USHORT = Scalar("ushort", np.dtype("u2"))
INT = Scalar("int", np.dtype("i4"), "")
UINT = Scalar("uint", np.dtype("u4"), "u")
LONG = Scalar("long", np.dtype("i8"), "l")
ULONG = Scalar("ulong", np.dtype("u8"), "ul")
FLOAT = Scalar("float", np.dtype("f4"), ".0f")
UNSIGNED = (UCHAR, USHORT, UINT, ULONG)
INTEGERS = (*UNSIGNED, CHAR, SHORT, INT, LONG)

# Floats hold only small whole numbers, so fast maths cannot change a result.
FLOAT_LIMIT = 1 << 16


@dataclass(frozen=True)
class Element:
    name: str
    fields: tuple  # (what follows the element in source, type, byte offset)
    size: int

    @functools.cached_property
    def dtype(self):
        paths, types, offsets = zip(*self.fields, strict=True)
        names = ["element" + path for path in paths]
        return np.dtype(
            {"names": names, "formats": [t.dtype for t in types], "offsets": offsets, "itemsize": self.size}
        )


def scalar_element(scalar):
    return Element(scalar.name, (("", scalar, 0),), scalar.dtype.itemsize)


def vector_element(scalar, lanes, packed=False):
    step = scalar.dtype.itemsize
    fields = tuple((f".{'xyzw'[i]}", scalar, i * step) for i in range(lanes))
    stored = 4 if lanes == 3 and not packed else lanes
    return Element(f"{'packed_' * packed}{scalar.name}{lanes}", fields, stored * step)


STRUCTS = """\
struct Mixed { uchar a; short b; uint c; long d; float e; };
struct Bytes { ushort scale; uchar q[3]; char last; };
"""
SCALAR_ELEMENTS = tuple(scalar_element(t) for t in (*INTEGERS, FLOAT))
AGGREGATE_ELEMENTS = (
    vector_element(UINT, 2),
    vector_element(INT, 3),
    vector_element(UINT, 4),
    vector_element(FLOAT, 4),
    vector_element(FLOAT, 3, packed=True),
    vector_element(UCHAR, 4),
    vector_element(SHORT, 2),
    vector_element(ULONG, 2),
    Element("Mixed", ((".a", UCHAR, 0), (".b", SHORT, 2), (".c", UINT, 4), (".d", LONG, 8), (".e", FLOAT, 16)), 24),
    Element("Bytes", ((".scale", USHORT, 0), *((f".q[{i}]", UCHAR, 2 + i) for i in range(3)), (".last", CHAR, 5)), 6),
)


@dataclass(frozen=True)
class Array:
    name: str
    space: str  # "const device", "constant", "device", "threadgroup" or "thread"
    element: Element
    length: int
    atomic: bool = False
    bound: bool = False  # Threadgroup memory that is an argument.

    @property
    def is_buffer(self):
        return self.space not in ("threadgroup", "thread")

    @property
    def element_name(self):
        return "atomic_" * self.atomic + self.element.name


@functools.lru_cache(maxsize=64)
def initial_contents(array):
    """Seeded by the name, so that kernels can share input files."""
    generator = np.random.default_rng(zlib.crc32(array.name.encode()))
    contents = np.frombuffer(bytearray(generator.bytes(array.length * array.element.size)), array.element.dtype)
    for path, scalar, _ in array.element.fields:
        if scalar is FLOAT:
            contents["element" + path] = generator.integers(-40, 40, array.length)
    return contents
