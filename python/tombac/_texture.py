"""Images that stay on their device."""

import contextlib
import ctypes
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _device
from ._arrays import NDArray, adopt, view
from ._buffer import STORAGES, Buffer, host_values
from ._commands import queue_of
from ._device import Device, DeviceLike, SizeLike, choose
from ._encoders import BlitEncoder, to_region
from ._errors import ArgumentError, call, handle
from ._formats import BY_NUMBER, FLOAT, INT, UINT, format_number
from ._native import Handle, c, declare, desc, label_of, struct, text

declare(
    "texture",
    create_sized="p:ppze",
    create_from_array="p:piipse",
    create_view_sized="p:ppze",
    release="v:p",
    get_info="p:p",
    level_size="S:pz",
    resource_id="z:p",
    read="b:pppzze",
    write="b:pppzze",
)
declare("", array_from_texture="p:pze")
_SHAPE = "type:i format:i width:z height:z depth:z array_length:z mip_levels:I usage:I"
_TextureInfo = struct("tbc_texture_info", f"{_SHAPE} storage:i label:s")
_TextureDesc = struct(
    "tbc_texture_desc", f"{_SHAPE} storage:i contents:p buffer:p buffer_offset:z bytes_per_row:z label:s"
)
_ViewDesc = struct(
    "tbc_texture_view_desc",
    "format:i change_type:b type:i first_level:I level_count:I first_slice:z slice_count:z label:s",
)

_TYPES = ("2d", "2d_array", "1d", "1d_array", "3d", "cube", "cube_array", "buffer")
_USAGES = ("shader_read", "shader_write", "render_target", "", "pixel_format_view")  # By bit.
_ALL_MIP_LEVELS = 2**32 - 1


def _format_for(buffer: Buffer) -> str:
    """The rule for arrays, where no channel can be added."""
    dtype, channels = buffer.dtype, buffer.shape[2] if len(buffer.shape) == 3 else 1
    wide = dtype.itemsize > 2
    encoding = {"f": "float", "u": "uint" if wide else "unorm", "i": "sint" if wide else "snorm"}.get(dtype.kind)
    if not encoding or dtype.itemsize > 4 or channels not in (1, 2, 4):
        raise ArgumentError(
            f"a texture over {buffer.shape} of {dtype} needs 1, 2 or 4 channels of integers or floats of up to 32 bits"
        )
    return f"{'rgba'[:channels]}{8 * dtype.itemsize}{encoding}"


class Texture(Handle):
    """An image in a device's memory, from (H, W) or (H, W, channels) with the channels in RGBA order.

    `type` is "2d", "2d_array", "3d", "cube" and so on; all but the first add a leading axis. Without a `format`, uint8
    and uint16 are unorm, or uint to an integer texture; wider integers are integers, and float64 is narrowed.
    `mipmaps` generates every level.
    """

    _kind = "texture"
    _may_be_integer = False  # Its format came from a dtype that suits integer textures too.
    _buffer: Buffer | None = None  # What it lies over.

    def __init__(
        self,
        array: npt.ArrayLike,
        format: str | None = None,
        *,
        type: str = "2d",
        mipmaps: bool = False,
        device: DeviceLike = None,
    ) -> None:
        texels = host_values(array)
        shaded = {"i": INT, "u": UINT}.get(texels.dtype.kind, FLOAT) if texels.itemsize > 2 else FLOAT
        words = f"{format or ''}:{'mipmaps' * mipmaps}".encode()
        opened, kind = _device.device(device), choose("type", type, _TYPES)
        self._adopt(call(c.texture_create_from_array, opened, kind, shaded, ctypes.byref(view(texels)), words))
        self._describe(opened)
        self._may_be_integer = format is None and self.format.endswith("norm")
        if mipmaps:
            with self._blit() as blit:
                blit.generate_mipmaps(self)

    @classmethod
    def zeros(
        cls,
        width: int,
        height: int,
        format: str = "rgba8unorm",
        *,
        type: str = "2d",
        depth: int = 1,
        array_length: int = 1,
        mip_levels: int | None = 1,
        usage: Iterable[str] = (),
        storage: str = "shared",
        device: DeviceLike = None,
        label: str = "",
    ) -> "Texture":
        """`mip_levels=None` makes every level. No `usage` allows every use."""
        sizes = width, height, depth, array_length
        if min(sizes) < 1:
            raise ArgumentError(f"there is no texture of {width}x{height}x{depth} in {array_length} layers")
        described = _TextureDesc(
            choose("type", type, _TYPES),
            format_number(format),
            *sizes,
            _ALL_MIP_LEVELS if mip_levels is None else mip_levels,
            sum({1 << choose("usage", use, _USAGES) for use in ([usage] if isinstance(usage, str) else usage)}),
            choose("storage", storage, STORAGES),
            label=label_of(label),
        )
        return cls._create(_device.device(device), described)

    @classmethod
    def over(
        cls,
        buffer: Buffer,
        format: str | None = None,
        *,
        size: SizeLike | None = None,
        type: str = "2d",
        offset: int = 0,
        bytes_per_row: int = 0,
    ) -> "Texture":
        """A "2d" or "buffer" texture in a buffer's own memory. By default that is (H, W) or (H, W, channels)."""
        memory = {"buffer": handle(buffer, "buffer"), "buffer_offset": offset, "bytes_per_row": bytes_per_row}
        if size is None and len(buffer.shape) not in (2, 3):
            raise ArgumentError(f"a texture over a buffer of the shape {buffer.shape} needs a size")
        sides = _device.to_size(buffer.shape[1::-1] if size is None else size, "size")
        number = format_number(format or _format_for(buffer))
        described = _TextureDesc(choose("type", type, _TYPES), number, sides.width, sides.height, **memory)
        made = cls._create(buffer.device, described)
        made._buffer, made._may_be_integer = buffer, format is None and made.format.endswith("norm")
        return made

    @classmethod
    def _create(cls, device: Device, described: Any) -> "Texture":
        made = cls._of(call(c.texture_create_sized, device, *desc(described)))
        made._describe(device)
        return made

    def _describe(self, device: Device) -> None:
        self._info = info = _TextureInfo.from_address(c.texture_get_info(self))
        self.device = device
        self.type = _TYPES[info.type]
        self.format = BY_NUMBER[info.format].name
        self.width: int = info.width
        self.height: int = info.height
        self.depth: int = info.depth
        self.array_length: int = info.array_length
        self.mip_levels: int = info.mip_levels
        self.storage: str = STORAGES[info.storage]
        self.label = text(info.label)

    def view(
        self,
        format: str | None = None,
        *,
        type: str | None = None,
        levels: range | None = None,
        slices: range | None = None,
        label: str = "",
    ) -> "Texture":
        """The same memory under another format of the same texel size, another type, or fewer levels and slices."""
        spans: list[int] = []
        for span in (levels, slices):
            if span is not None and (not span or span.step != 1):
                raise ArgumentError(f"a view takes neighbouring levels and slices, and at least one, not {span}")
            spans += (span.start, len(span)) if span else (0, 0)
        kind = choose("type", type or self.type, _TYPES)
        described = _ViewDesc(format_number(format), type is not None, kind, *spans, label_of(label))
        made = Texture._of(call(c.texture_create_view_sized, self, *desc(described)))
        made._describe(self.device)
        made._buffer = self._buffer
        return made

    def level_size(self, level: int = 0) -> tuple[int, int, int]:
        """Width, height, and depth or slices."""
        return _device.from_size(c.texture_level_size(self, level))

    def numpy(self, level: int = 0) -> NDArray:
        """A copy on the host, with the values as they are stored."""
        return adopt(call(c.array_from_texture, self._readable(), level))

    def write(self, array: npt.ArrayLike, origin: SizeLike = 0, level: int = 0) -> None:
        """Replace as many texels as the array has, from (x, y, slice). One slice needs no leading axis."""
        texels, plain = host_values(array), "1d" if self.type in ("1d", "1d_array", "buffer") else "2d"
        slice_rank = int(plain[0]) + (BY_NUMBER[self._info.format].channels > 1)
        is_one_slice = self.type in (plain, "buffer") or texels.ndim <= slice_rank
        source = Texture(texels, self.format, type=plain if is_one_slice else f"{plain}_array", device=self.device)
        with self._blit() as blit:
            blit.copy_texture_region(source, self, target_origin=origin, target_level=level)

    def _settle(self) -> None:
        if self._buffer is not None:
            self._buffer._settle()

    @contextlib.contextmanager
    def _blit(self) -> Iterator[BlitEncoder]:
        self._settle()
        with queue_of(self.device).command_buffer() as commands, commands.blit_encoder() as blit:
            yield blit

    def _blank_on(self, device: Device) -> "Texture":
        shape = (getattr(self._info, field.partition(":")[0]) for field in _SHAPE.split())
        return self._create(device, _TextureDesc(*shape, label=self._info.label))

    def _readable(self) -> "Texture":
        """The host reaches a private texture only through a copy."""
        if self.storage != "private":
            self._settle()
            return self
        copy = self._blank_on(self.device)
        with self._blit() as blit:
            blit.copy_texture(self, copy)
        return copy

    def _copy_on(self, device: Device) -> "Texture":
        copy = self._blank_on(device)
        copy._copy_from(self)
        copy._may_be_integer = self._may_be_integer
        return copy

    def _copy_from(self, other: "Texture") -> None:
        if self.storage == "private":
            with self._blit() as blit:
                blit.copy_texture(other._copy_on(self.device), self)
            return
        source = other._readable()
        for level in range(self.mip_levels):
            region = to_region(level=level)
            texels = np.empty((*self.level_size(level), BY_NUMBER[self._info.format].bytes), np.uint8)
            call(c.texture_read, source, region, texels.ctypes.data, 0, 0)
            call(c.texture_write, self, region, texels.ctypes.data, 0, 0)

    @property
    def resource_id(self) -> int:
        return int(c.texture_resource_id(self))

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<tombac.Texture {self.width}x{self.height} {self.format} on {self.device.id}>"
