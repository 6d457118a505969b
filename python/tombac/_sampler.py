"""Samplers."""

from collections.abc import Sequence
from typing import Any

from . import _device
from ._device import Device, DeviceLike, choose
from ._errors import ArgumentError, call
from ._native import Handle, c, declare, desc, label_of, struct

declare("sampler", create_sized="p:ppze", release="v:p", resource_id="z:p")
_SamplerDesc = struct(
    "tbc_sampler_desc",
    "min_filter:i mag_filter:i mip_filter:i address_s:i address_t:i address_r:i border_color:i compare:i "
    "max_anisotropy:I pixel_coordinates:b has_lod_max:b lod_min:f lod_max:f label:s",
)

_FILTERS = ("nearest", "linear")
_ADDRESSES = ("clamp_to_edge", "mirror_clamp_to_edge", "repeat", "mirrored_repeat", "clamp_to_zero", "clamp_to_border")
COMPARISONS = ("", "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always")


class Sampler(Handle):
    """For encoders. A call to a kernel also takes the words themselves: "linear,repeat".

    `address` is one mode, or those for s, t and r. `min_filter` defaults to `filter`.
    """

    _kind = "sampler"

    def __init__(
        self,
        filter: str = "nearest",
        address: str | Sequence[str] = "clamp_to_edge",
        *,
        min_filter: str | None = None,
        mip_filter: str = "none",
        border_color: str = "transparent_black",
        compare: str = "never",
        max_anisotropy: int = 1,
        pixel_coordinates: bool = False,
        lod_min: float = 0,
        lod_max: float | None = None,
        device: DeviceLike = None,
        label: str = "",
    ) -> None:
        modes = [address] * 3 if isinstance(address, str) else address
        if len(modes) != 3:
            raise ArgumentError(f"address takes one mode or three, not {address!r}")
        described = _SamplerDesc(
            choose("filter", min_filter or filter, _FILTERS),
            choose("filter", filter, _FILTERS),
            choose("mip_filter", mip_filter, ("none", *_FILTERS)),
            *[choose("address", mode, _ADDRESSES) for mode in modes],
            choose("border_color", border_color, ("transparent_black", "opaque_black", "opaque_white")),
            choose("compare", compare, COMPARISONS),
            max_anisotropy,
            pixel_coordinates,
            lod_max is not None,
            lod_min,
            lod_max or 0,
            label_of(label),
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
