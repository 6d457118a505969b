"""Buffers, textures and samplers, which stay on their device."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _device, _dlpack
from ._arrays import NDArray, adopt, describe, dtype_text, view
from ._commands import queue_of
from ._device import Device, DeviceLike, choose
from ._errors import ArgumentError, call
from ._native import Handle, c, declare, desc, struct, text

declare("buffer", create_sized="p:ppze", release="v:p", gpu_address="z:p", write="b:pzpze", read="b:pzpze")
declare(
    "texture", create_sized="p:ppze", create_from_array="p:piipse", release="v:p", get_info="p:p", resource_id="z:p"
)
declare("texture", create_view_sized="p:ppze", level_size="S:pz", read="b:pppzze", write="b:pppzze")
declare("sampler", create_sized="p:ppze", release="v:p", resource_id="z:p")
declare("", array_from_texture="p:pze", pixel_format_get_info="p:i", pixel_format_find="p:s")
_BufferDesc = struct(
    "tbc_buffer_desc", "length:z storage:i contents:p host_memory:p device_memory:z deallocate:p user:p label:s"
)
_TEXTURE_FIELDS = "type:i format:i width:z height:z depth:z array_length:z mip_levels:I"
_TextureInfo = struct("tbc_texture_info", _TEXTURE_FIELDS)
_TextureDesc = struct("tbc_texture_desc", _TEXTURE_FIELDS + " usage:I")
_ViewDesc = struct("tbc_texture_view_desc", "format:i")
_Region = struct("tbc_region", "origin:S size:S level:z")
_FormatInfo = struct("tbc_pixel_format_info", "format:i name:s bytes:I")
_SamplerDesc = struct(
    "tbc_sampler_desc",
    "min_filter:i mag_filter:i mip_filter:i address_s:i address_t:i address_r:i border_color:i compare:i "
    "max_anisotropy:I pixel_coordinates:b",
)

_PRIVATE = 2
_TEXTURE_TYPES = ("2d", "2d_array", "1d", "1d_array", "3d", "cube", "cube_array", "buffer")
_FILTERS = ("nearest", "linear")
_ADDRESSES = ("clamp_to_edge", "mirror_clamp_to_edge", "repeat", "mirrored_repeat", "clamp_to_zero", "clamp_to_border")
COMPARISONS = ("", "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always")
USHORT, INT, UINT, FLOAT = 5, 6, 7, 12  # tbc_scalar


def _native_order(array: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> NDArray:
    given = np.asarray(array, dtype)
    if given.dtype.hasobject:
        raise ArgumentError("a buffer cannot hold Python objects")
    return np.asarray(given, given.dtype.newbyteorder("="), order="C")


class Buffer(Handle):
    """An array in a device's memory. Kernels use it there when it has the argument's own dtype and padding."""

    _kind = "buffer"
    _owner: object = None

    def __init__(self, array: npt.ArrayLike, dtype: npt.DTypeLike | None = None, *, device: DeviceLike = None) -> None:
        contents = _native_order(array, dtype)
        memory = {"contents": contents.ctypes.data} if contents.nbytes else {}
        self._create(_device.device(device), contents.shape, contents.dtype, **memory)

    @classmethod
    def zeros(
        cls, shape: int | Sequence[int], dtype: npt.DTypeLike = np.float32, *, device: DeviceLike = None
    ) -> "Buffer":
        made = cls.__new__(cls)
        made._create(_device.device(device), np.broadcast_shapes(shape), np.dtype(dtype))
        return made

    @classmethod
    def _wrap(cls, foreign: _dlpack.Foreign) -> "Buffer":
        """Another library's memory on a GPU. It must outlive the work."""
        if foreign.strides:
            raise ArgumentError("an array on a GPU must be contiguous; call .contiguous() or ascontiguousarray first")
        made = cls.__new__(cls)
        dtype = np.dtype("V2" if foreign.dtype == b"bfloat16" else foreign.dtype.decode())
        made._create(_device.device(foreign.gpu), foreign.shape, dtype, device_memory=foreign.data)
        made._owner = foreign
        return made

    def _create(self, device: Device, shape: tuple[int, ...], dtype: np.dtype[Any], **memory: int) -> None:
        self.device = device
        self._describe(shape, dtype)
        length = min(self.nbytes, 2**64 - 1) or 16  # Metal has no empty buffers.
        self._adopt(call(c.buffer_create_sized, device, *desc(_BufferDesc(length, _PRIVATE, **memory))))

    def _describe(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape = shape
        self.dtype = dtype
        self.size = math.prod(shape)
        self.nbytes = self.size * dtype.itemsize
        self._holds = describe(None, dtype_text(dtype), shape)

    def numpy(self) -> NDArray:
        """A copy on the host."""
        array = np.empty(self.shape, self.dtype)
        call(c.buffer_read, self, 0, array.ctypes.data, self.nbytes)
        return array

    def write(self, array: npt.ArrayLike) -> None:
        """Replace the contents, as `copyto` would."""
        contents = np.empty(self.shape, self.dtype)
        np.copyto(contents, array)
        call(c.buffer_write, self, 0, contents.ctypes.data, self.nbytes)

    def _copy_on(self, device: Device) -> "Buffer":
        return Buffer(self.numpy(), device=device)

    def _copy_from(self, other: "Buffer") -> None:
        self.write(other.numpy())

    @property
    def gpu_address(self) -> int:
        return int(c.buffer_gpu_address(self))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self.device.is_gpu:
            raise AttributeError("only a buffer on a GPU has __cuda_array_interface__")
        return {"version": 2, "shape": self.shape, "typestr": self.dtype.str, "data": (self.gpu_address, False)}

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self.numpy(), dtype)

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 1

    def __repr__(self) -> str:
        return f"<tombac.Buffer {self.shape} {self.dtype} on {self.device.id}>"


class Texture(Handle):
    """An image in a device's memory, from (H, W) or (H, W, channels) with the channels in RGBA order.

    `type` is "2d", "2d_array", "3d", "cube" and so on; all but the first add a leading axis. Without a `format`, uint8
    and uint16 are unorm, or uint to an integer texture; wider integers are integers, and float64 is narrowed.
    `mipmaps` generates every level.
    """

    _kind = "texture"
    _may_be_integer = False  # Its format came from a dtype that suits integer textures too.

    def __init__(
        self,
        array: npt.ArrayLike,
        format: str | None = None,
        *,
        type: str = "2d",
        mipmaps: bool = False,
        device: DeviceLike = None,
    ) -> None:
        texels = np.asarray(array)
        shaded = {"i": INT, "u": UINT}.get(texels.dtype.kind, FLOAT) if texels.itemsize > 2 else FLOAT
        words = f"{format or ''}:{'mipmaps' * mipmaps}".encode()
        self.device = _device.device(device)
        kind = choose("type", type, _TEXTURE_TYPES)
        self._adopt(call(c.texture_create_from_array, self.device, kind, shaded, ctypes.byref(view(texels)), words))
        self._describe()
        self._may_be_integer = format is None and self.format.endswith("norm")
        if mipmaps:
            with queue_of(self.device).command_buffer() as commands, commands.blit_encoder() as blit:
                blit.generate_mipmaps(self)

    @classmethod
    def zeros(cls, width: int, height: int, format: str = "rgba8unorm", *, device: DeviceLike = None) -> "Texture":
        """A 2-D texture."""
        found = c.pixel_format_find(format.encode())
        if not found or min(width, height) < 1:
            raise ArgumentError(f"there is no texture of {width}x{height} with the pixel format {format!r}")
        return cls._create(
            _device.device(device), _TextureDesc(0, _FormatInfo.from_address(found).format, width, height)
        )

    @classmethod
    def _create(cls, device: Device, described: Any) -> "Texture":
        made = cls.__new__(cls)
        made.device = device
        made._adopt(call(c.texture_create_sized, device, *desc(described)))
        made._describe()
        return made

    def _describe(self) -> None:
        info = _TextureInfo.from_address(c.texture_get_info(self))
        self.type = _TEXTURE_TYPES[info.type]
        self._texel_size = _FormatInfo.from_address(c.pixel_format_get_info(info.format)).bytes
        self.format = text(_FormatInfo.from_address(c.pixel_format_get_info(info.format)).name)
        self.width: int = info.width
        self.height: int = info.height
        self.depth: int = info.depth
        self.array_length: int = info.array_length
        self.mip_levels: int = info.mip_levels

    def _as_integers(self) -> "Texture":
        """The same memory, as uint for unorm and sint for snorm."""
        found = c.pixel_format_find(self.format.replace("norm", "int").encode())
        described = _ViewDesc(_FormatInfo.from_address(found).format)
        made = Texture.__new__(Texture)
        made.device = self.device
        made._adopt(call(c.texture_create_view_sized, self, *desc(described)))
        made._describe()
        return made

    def _copy_on(self, device: Device) -> "Texture":
        info = _TextureInfo.from_address(c.texture_get_info(self))
        copy = self._create(device, _TextureDesc(*(getattr(info, name) for name, _ in info._fields_)))
        copy._copy_from(self)
        copy._may_be_integer = self._may_be_integer
        return copy

    def _copy_from(self, other: "Texture") -> None:
        for level in range(self.mip_levels):
            size, region = c.texture_level_size(self, level), ctypes.byref(_Region(level=level))
            texels = ctypes.create_string_buffer(size.width * size.height * size.depth * self._texel_size)
            call(c.texture_read, other, region, texels, 0, 0)
            call(c.texture_write, self, region, texels, 0, 0)

    def numpy(self, level: int = 0) -> NDArray:
        """A copy on the host, with the values as they are stored."""
        return adopt(call(c.array_from_texture, self, level))

    @property
    def resource_id(self) -> int:
        return int(c.texture_resource_id(self))

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<tombac.Texture {self.width}x{self.height} {self.format} on {self.device.id}>"


class Sampler(Handle):
    """For encoders. A call to a kernel also takes the words themselves: "linear,repeat"."""

    _kind = "sampler"

    def __init__(
        self,
        filter: str = "nearest",
        address: str = "clamp_to_edge",
        *,
        mip_filter: str = "none",
        border_color: str = "transparent_black",
        compare: str = "never",
        max_anisotropy: int = 1,
        pixel_coordinates: bool = False,
        device: DeviceLike = None,
    ) -> None:
        described = _SamplerDesc(
            *[choose("filter", filter, _FILTERS)] * 2,
            choose("mip_filter", mip_filter, ("none", *_FILTERS)),
            *[choose("address", address, _ADDRESSES)] * 3,
            choose("border_color", border_color, ("transparent_black", "opaque_black", "opaque_white")),
            choose("compare", compare, COMPARISONS),
            max_anisotropy,
            pixel_coordinates,
        )
        self._create(_device.device(device), described)

    def _create(self, device: Device, described: Any) -> None:
        self.device, self._described = device, described
        self._adopt(call(c.sampler_create_sized, device, *desc(described)))

    def _copy_on(self, device: Device) -> "Sampler":
        copy = Sampler.__new__(Sampler)
        copy._create(device, self._described)
        return copy

    @property
    def resource_id(self) -> int:
        return int(c.sampler_resource_id(self))
