"""An image cut into tiles, of which some are busy."""

from . import _device
from ._buffer import Buffer
from ._commands import CommandBuffer
from ._device import DeviceLike, SizeLike, to_size
from ._encoders import ComputeEncoder
from ._errors import call, handle
from ._native import Handle, c, declare, desc, label_of, struct
from ._texture import Texture
from .parallel import WORK_SET

declare("regions", create_sized="p:ppze", release="v:p", get_info="p:p", mark="v:pppIf")
declare("regions", select="v:pp", dispatch="v:ppI", select_box="v:pp", dispatch_box="v:ppI")
_SIZES = "width:z height:z tile_width:z tile_height:z group_width:z group_height:z"
_RegionsDesc = struct("tbc_regions_desc", f"{_SIZES} vertices_per_tile:I label:s")
_RegionsInfo = struct("tbc_regions_info", f"{_SIZES} columns:z rows:z flags:p tiles:p work_set:p")


def _sides(size: SizeLike | None, what: str) -> tuple[int, int]:
    return (0, 0) if size is None else _device.from_size(to_size(size, what))[:2]


class Regions(Handle):
    """Runs a kernel on the busy tiles only. `tile` is (128, 128) by default, and `group_size` must divide it.

    `flags` has a uint32 for each tile, which `mark` or your own kernel sets. `select` lists the top left texels of the
    busy ones in `tiles`, and counts them in `work_set`.
    """

    _kind = "regions"

    def __init__(
        self,
        width: int,
        height: int,
        tile: SizeLike | None = None,
        group_size: SizeLike | None = None,
        *,
        vertices_per_tile: int = 6,
        device: DeviceLike = None,
        label: str = "",
    ) -> None:
        self.device = _device.device(device)
        sizes = *_sides((width, height), "the image"), *_sides(tile, "tile"), *_sides(group_size, "group_size")
        described = _RegionsDesc(*sizes, vertices_per_tile, label_of(label))
        self._adopt(call(c.regions_create_sized, self.device, *desc(described)))
        info = _RegionsInfo.from_address(c.regions_get_info(self))
        self.tile: tuple[int, int] = info.tile_width, info.tile_height
        self.group_size: tuple[int, int] = info.group_width, info.group_height
        self.flags = Buffer._part_of_another(self.device, info.flags, (info.rows, info.columns))
        self.tiles = Buffer._part_of_another(self.device, info.tiles, (info.rows * info.columns, 2))
        self.work_set = Buffer._part_of_another(self.device, info.work_set, (), WORK_SET)

    def mark(self, commands: CommandBuffer, mask: Texture, channel: int = 0, threshold: float = 0) -> None:
        """A tile is busy if the mask, stretched over the image, has its channel above the threshold somewhere in it."""
        c.regions_mark(handle(commands, "command_buffer"), self, handle(mask, "texture"), channel, threshold)

    def select(self, commands: CommandBuffer) -> None:
        c.regions_select(handle(commands, "command_buffer"), self)

    def dispatch(self, encoder: ComputeEncoder, index: int) -> None:
        """The list is buffer `index`, and the kernel's texel is `tiles[position.y] + position.xz`."""
        c.regions_dispatch(handle(encoder, "compute_encoder"), self, index)

    def select_box(self, commands: CommandBuffer) -> None:
        """One box around all busy tiles."""
        c.regions_select_box(handle(commands, "command_buffer"), self)

    def dispatch_box(self, encoder: ComputeEncoder, index: int) -> None:
        """The box's origin is buffer `index`, and the kernel's texel is `origin.xy + position.xy`."""
        c.regions_dispatch_box(handle(encoder, "compute_encoder"), self, index)
