"""What a function takes."""

from dataclasses import dataclass
from typing import Any

from ._native import pointed_to, struct, text

Type = struct(
    "tbc_type",
    "kind:i name:s size:z alignment:z scalar:i rows:I columns:I packed:b atomic:b element:p count:z members:p "
    "member_count:z space:i reference:b access:I texture_type:i depth:b bit_fields:p bit_field_count:z",
)
_Member = struct("tbc_member", "name:s type:p offset:z attributes:p attribute_count:z bit_offset:I bit_width:I")
_Argument = struct("tbc_argument", "name:s kind:i index:I slot_count:I type:p space:i reference:b access:I used:b")
_Constant = struct("tbc_constant_info", "name:s index:I type:p required:b")
_Reflection = struct(
    "tbc_reflection",
    "name:s stage:i file:s line:I arguments:p argument_count:z parameters:p parameter_count:z result:p constants:p "
    "constant_count:z threadgroup_bytes:z max_threads:I position_dimensions:I",
)

KINDS = ("buffer", "texture", "sampler", "threadgroup")
WRITE = 2  # Of tbc_access.
_STAGES = ("kernel", "vertex", "fragment", "other")
_ARRAY = 4  # Of tbc_type_kind.


@dataclass(frozen=True)
class Member:
    """Of a struct. `members` are its own, or those of an array's element."""

    name: str
    type: str
    offset: int
    size: int
    members: tuple["Member", ...]
    bit_offset: int  # Within the byte at `offset`.
    bit_width: int  # 0, but for a bit-field.


@dataclass(frozen=True)
class Argument:
    """A resource that the host binds. `type`, `size` and `members` are those of one element."""

    name: str
    kind: str
    index: int
    type: str
    size: int
    writable: bool
    used: bool
    count: int = 1  # The length of an array of resources.
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Constant:
    """A function constant."""

    name: str
    index: int
    type: str
    required: bool


@dataclass(frozen=True)
class Reflection:
    """`threadgroup_bytes` are declared inside the function. `max_threads` is its own limit, or 0."""

    name: str
    stage: str
    file: str
    line: int
    arguments: list[Argument]
    constants: list[Constant]
    threadgroup_bytes: int
    max_threads: int
    position_dimensions: int


def _read_member(found: Any) -> Member:
    own = Type.from_address(found.type)
    bits = found.bit_offset, found.bit_width
    return Member(text(found.name), text(own.name), found.offset, own.size, _read_members(own), *bits)


def _read_members(owner: Any) -> tuple[Member, ...]:
    while owner.kind == _ARRAY:
        owner = Type.from_address(owner.element)
    lists = (owner.members, owner.member_count), (owner.bit_fields, owner.bit_field_count)
    return tuple(_read_member(member) for each in lists for member in pointed_to(_Member, *each))


def _read_argument(found: Any) -> Argument:
    element = Type.from_address(found.type)
    slot, use = (KINDS[found.kind], found.index), (bool(found.access & WRITE), found.used)
    parts = found.slot_count, _read_members(element)
    return Argument(text(found.name), *slot, text(element.name), element.size, *use, *parts)


def _read_constant(found: Any) -> Constant:
    return Constant(text(found.name), found.index, text(Type.from_address(found.type).name), found.required)


def read_reflection(address: int) -> Reflection:
    found = _Reflection.from_address(address)
    return Reflection(
        text(found.name),
        _STAGES[found.stage],
        text(found.file),
        found.line,
        list(map(_read_argument, pointed_to(_Argument, found.arguments, found.argument_count))),
        list(map(_read_constant, pointed_to(_Constant, found.constants, found.constant_count))),
        found.threadgroup_bytes,
        found.max_threads,
        found.position_dimensions,
    )
