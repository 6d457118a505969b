"""Compute and blit encoders, and what a render encoder shares with them."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from ._device import SizeLike, choose, to_origin, to_size
from ._errors import ArgumentError, handle, optional
from ._native import Handle, Size, c, declare, struct

if TYPE_CHECKING:
    from ._buffer import Buffer
    from ._library import ComputePipeline
    from ._sampler import Sampler
    from ._texture import Texture

declare(
    "compute_encoder",
    end="v:p",
    set_pipeline="v:pp",
    set_buffer="v:ppzI",
    set_buffer_offset="v:pzI",
    set_bytes="v:ppzI",
    set_texture="v:ppI",
    set_sampler="v:ppI",
    set_threadgroup_memory_length="v:pzI",
    use_buffer="v:ppI",
    use_texture="v:ppI",
    use_sampler="v:pp",
    dispatch_threads="v:pSS",
    dispatch_threadgroups="v:pSS",
    dispatch_indirect="v:ppzS",
    memory_barrier="v:p",
)
declare(
    "blit_encoder",
    end="v:p",
    copy_buffer="v:ppzpzz",
    copy_texture="v:ppp",
    copy_texture_region="v:ppppSz",
    copy_buffer_to_texture="v:ppzzzpp",
    copy_texture_to_buffer="v:ppppzzz",
    fill_buffer="v:ppzzB",
    clear_texture="v:pp",
    generate_mipmaps="v:pp",
    synchronize_buffer="v:pp",
)
_Region = struct("tbc_region", "origin:S size:S level:z")

Bytes: TypeAlias = bytes | bytearray | npt.NDArray[Any] | np.generic
AnEncoder = TypeVar("AnEncoder", bound="Encoder")


def to_region(origin: SizeLike = 0, size: SizeLike | None = None, level: int = 0) -> Any:
    """With no size, it reaches to the level's far corner."""
    return ctypes.byref(_Region(to_origin(origin), Size() if size is None else to_size(size, "size"), level))


def to_bytes(value: Bytes) -> tuple[bytes, int]:
    if isinstance(value, np.ndarray | np.generic):
        value = np.asarray(value, value.dtype.newbyteorder("=")).tobytes()
    if not isinstance(value, bytes | bytearray):
        raise ArgumentError(f"set_bytes needs a value with a size, such as np.float32(2) or bytes, not {value!r}")
    return bytes(value), len(value)


class Encoder:
    """Ends with its `with` block. A mistake sticks to the command buffer, whose `wait` raises it."""

    _kind = ""

    def __init__(self, commands: Handle, address: int | None) -> None:
        self._commands = commands  # It owns the encoder.
        self._as_parameter_ = address

    def end(self) -> None:
        getattr(c, f"{self._kind}_end")(self)

    def __enter__(self: AnEncoder) -> AnEncoder:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


class ShadingEncoder(Encoder):
    def use_resource(self, resource: Buffer | Texture | Sampler, access: str = "read_write") -> None:
        """Declare what functions reach through an argument buffer."""
        address = handle(resource, "buffer", "texture", "sampler")
        bits = [] if resource._kind == "sampler" else [choose("access", access, ("", "read", "write", "read_write"))]
        getattr(c, f"{self._kind}_use_{resource._kind}")(self, address, *bits)


class ComputeEncoder(ShadingEncoder):
    """None empties a slot."""

    _kind = "compute_encoder"

    def set_pipeline(self, pipeline: ComputePipeline) -> None:
        c.compute_encoder_set_pipeline(self, handle(pipeline, "compute_pipeline"))

    def set_buffer(self, buffer: Buffer | None, offset: int, index: int) -> None:
        c.compute_encoder_set_buffer(self, optional(buffer, "buffer"), offset, index)

    def set_buffer_offset(self, offset: int, index: int) -> None:
        c.compute_encoder_set_buffer_offset(self, offset, index)

    def set_bytes(self, value: Bytes, index: int) -> None:
        c.compute_encoder_set_bytes(self, *to_bytes(value), index)

    def set_texture(self, texture: Texture | None, index: int) -> None:
        c.compute_encoder_set_texture(self, optional(texture, "texture"), index)

    def set_sampler(self, sampler: Sampler | None, index: int) -> None:
        c.compute_encoder_set_sampler(self, optional(sampler, "sampler"), index)

    def set_threadgroup_memory_length(self, length: int, index: int) -> None:
        c.compute_encoder_set_threadgroup_memory_length(self, length, index)

    def dispatch_threads(self, threads: SizeLike, group_size: SizeLike | None = None) -> None:
        size = Size() if group_size is None else to_size(group_size, "group_size")
        c.compute_encoder_dispatch_threads(self, to_size(threads, "threads"), size)

    def dispatch_threadgroups(self, groups: SizeLike, group_size: SizeLike) -> None:
        c.compute_encoder_dispatch_threadgroups(self, to_size(groups, "groups"), to_size(group_size, "group_size"))

    def dispatch_indirect(self, groups: Buffer, offset: int, group_size: SizeLike) -> None:
        c.compute_encoder_dispatch_indirect(self, handle(groups, "buffer"), offset, to_size(group_size, "group_size"))

    def memory_barrier(self) -> None:
        c.compute_encoder_memory_barrier(self)


class BlitEncoder(Encoder):
    """The source comes first. Offsets and lengths are in bytes, and a pitch of 0 means tightly packed.

    `origin`, `size` and `level` choose texels; by default, all of level 0. In an array or a cube, z counts slices.
    """

    _kind = "blit_encoder"

    def copy_buffer(
        self, source: Buffer, target: Buffer, length: int | None = None, source_offset: int = 0, target_offset: int = 0
    ) -> None:
        ends = handle(source, "buffer"), source_offset, handle(target, "buffer"), target_offset
        c.blit_encoder_copy_buffer(self, *ends, source.nbytes - source_offset if length is None else length)

    def copy_texture(self, source: Texture, target: Texture) -> None:
        """Every level that both have."""
        c.blit_encoder_copy_texture(self, handle(source, "texture"), handle(target, "texture"))

    def copy_texture_region(
        self,
        source: Texture,
        target: Texture,
        *,
        origin: SizeLike = 0,
        size: SizeLike | None = None,
        level: int = 0,
        target_origin: SizeLike = 0,
        target_level: int = 0,
    ) -> None:
        to = handle(target, "texture"), to_origin(target_origin), target_level
        c.blit_encoder_copy_texture_region(self, handle(source, "texture"), to_region(origin, size, level), *to)

    def copy_buffer_to_texture(
        self,
        source: Buffer,
        target: Texture,
        offset: int = 0,
        *,
        bytes_per_row: int = 0,
        bytes_per_image: int = 0,
        origin: SizeLike = 0,
        size: SizeLike | None = None,
        level: int = 0,
    ) -> None:
        rows = handle(source, "buffer"), offset, bytes_per_row, bytes_per_image
        c.blit_encoder_copy_buffer_to_texture(self, *rows, handle(target, "texture"), to_region(origin, size, level))

    def copy_texture_to_buffer(
        self,
        source: Texture,
        target: Buffer,
        offset: int = 0,
        *,
        bytes_per_row: int = 0,
        bytes_per_image: int = 0,
        origin: SizeLike = 0,
        size: SizeLike | None = None,
        level: int = 0,
    ) -> None:
        rows = handle(target, "buffer"), offset, bytes_per_row, bytes_per_image
        c.blit_encoder_copy_texture_to_buffer(self, handle(source, "texture"), to_region(origin, size, level), *rows)

    def fill_buffer(self, buffer: Buffer, byte: int = 0, *, offset: int = 0, length: int | None = None) -> None:
        if not -128 <= byte <= 255:
            raise ArgumentError(f"a buffer is filled with one byte, which cannot be {byte}")
        start = handle(buffer, "buffer"), offset
        c.blit_encoder_fill_buffer(self, *start, buffer.nbytes - offset if length is None else length, byte)

    def clear_texture(self, texture: Texture) -> None:
        c.blit_encoder_clear_texture(self, handle(texture, "texture"))

    def generate_mipmaps(self, texture: Texture) -> None:
        c.blit_encoder_generate_mipmaps(self, handle(texture, "texture"))

    def synchronize_buffer(self, buffer: Buffer) -> None:
        """Bring the device's changes to a managed buffer over to its `contents`."""
        c.blit_encoder_synchronize_buffer(self, handle(buffer, "buffer"))
