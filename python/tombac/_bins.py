"""Points sorted into a grid of cubes."""

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _device, parallel
from ._arrays import NDArray
from ._buffer import Buffer, host_values
from ._commands import CommandBuffer, queue_of
from ._device import DeviceLike
from ._encoders import ComputeEncoder
from ._errors import ArgumentError, call, handle
from ._native import Handle, c, declare, desc, label_of, struct
from .parallel import Place, Volume, _count, _dtype, _ref, _split, _triple

declare("bins", create_sized="p:ppze", release="v:p", get_info="p:p")
declare("bins", fill_sized="v:pppz", select="v:ppV", dispatch="v:ppI", find_sized="v:pppz")
_BinsDesc = struct("tbc_bins_desc", "capacity:z low:f*3 high:f*3 cell_size:f group_size:I label:s")
_BinsInfo = struct("tbc_bins_info", "cells:S cell_count:z group_size:I order:p starts:p")
_PointsDesc = struct("tbc_points_desc", "positions:R stride:z count:z count_from:R")
_FindDesc = struct("tbc_find_desc", "volume:V indices:R capacity:z work_set:R items_per_group:I vertices_per_item:I")

_MOST_CELLS_FOR_A_POINT, _MOST_CELLS = 4, 2**27


def _fit_grid(points: NDArray, cell: float) -> tuple[tuple[float, ...], tuple[float, ...], float]:
    """Larger cells give the same answers, and keep the grid in proportion to the points."""
    finite = points if np.isfinite(points).all() else points[np.isfinite(points).all(1)]
    low, high = (finite.min(0), finite.max(0)) if len(finite) else (np.zeros(3), np.zeros(3))
    most = min(_MOST_CELLS_FOR_A_POINT * len(points) + 64, _MOST_CELLS)
    while np.prod((high.astype(np.float64) - low) / cell + 1) > most:
        cell *= 1.25
    return tuple(low), tuple(high), cell


class Bins(Handle):
    """`bin_points` makes one that fits an array, and `Bins.empty` one to fill on the device.

    `order` has the points' numbers, cell by cell with x fastest. Cell c has those from `starts[c]` to `starts[c + 1]`.
    """

    _kind = "bins"

    def __init__(self, points: npt.ArrayLike, cell: float, *, device: DeviceLike = None) -> None:
        array = np.asarray(host_values(points), np.float32)
        if array.ndim != 2 or array.shape[1] != 3:
            raise ArgumentError(f"points must have the shape (N, 3), not {array.shape}")
        if not 0 < cell < math.inf:
            raise ArgumentError(f"cell must be above 0 and finite, not {cell}")
        self._create(device, _BinsDesc(max(len(array), 1), *_fit_grid(array, cell)))
        with queue_of(self.device).command_buffer() as commands:
            self.fill(commands, Buffer(array, device=self.device))

    @classmethod
    def empty(
        cls,
        capacity: int,
        low: npt.ArrayLike,
        high: npt.ArrayLike,
        cell: float,
        *,
        group_size: int = 0,
        device: DeviceLike = None,
        label: str = "",
    ) -> "Bins":
        """A grid with these corners. A point outside goes to the nearest cell, where it is still found."""
        made = cls.__new__(cls)
        corners = _triple(low, "low"), _triple(high, "high")
        made._create(device, _BinsDesc(capacity, *corners, cell, group_size, label_of(label)))
        return made

    def _create(self, device: DeviceLike, described: Any) -> None:
        self.device = _device.device(device)
        self._adopt(call(c.bins_create_sized, self.device, *desc(described)))
        info = _BinsInfo.from_address(c.bins_get_info(self))
        self.cells = _device.from_size(info.cells)
        self.group_size: int = info.group_size
        self.order = Buffer._part_of_another(self.device, info.order, (described.capacity,))
        self.starts = Buffer._part_of_another(self.device, info.starts, (info.cell_count + 1,))
        self._found: Buffer | None = None

    def fill(
        self,
        commands: CommandBuffer,
        positions: Place,
        *,
        stride: int | None = None,
        count: int | None = None,
        count_from: Place | None = None,
    ) -> None:
        """Replace the points, which are three floats at the start of each row, or of each `stride` bytes."""
        if stride is None:
            shape = _split(positions)[0].shape
            stride = _dtype(positions, "positions", "float32").itemsize * (shape[-1] if len(shape) > 1 else 3)
        described = _PointsDesc(_ref(positions), stride, _count(positions, count, stride or 12), _ref(count_from))
        c.bins_fill_sized(handle(commands, "command_buffer"), self, *desc(described))

    def select(self, commands: CommandBuffer, volume: Volume) -> None:
        """List the points of the cells that the volume touches, as runs of `order`."""
        c.bins_select(handle(commands, "command_buffer"), self, volume._describe())

    def dispatch(self, encoder: ComputeEncoder, index: int) -> None:
        """A threadgroup for each run, with the runs (uint2) as buffer `index` and `order` as the next."""
        c.bins_dispatch(handle(encoder, "compute_encoder"), self, index)

    def find(
        self,
        commands: CommandBuffer,
        volume: Volume,
        indices: Place | None = None,
        *,
        work_set: Place | None = None,
        capacity: int = 0,
        items_per_group: int = 1,
        vertices_per_item: int = 0,
    ) -> None:
        """List the points inside the volume, in any order."""
        outputs = _ref(indices), capacity, _ref(work_set), items_per_group, vertices_per_item
        c.bins_find_sized(handle(commands, "command_buffer"), self, *desc(_FindDesc(volume._describe(), *outputs)))

    def _indices_in(self, volume: Volume) -> NDArray:
        if self._found is None:
            self._found = Buffer.zeros(self.order.size, np.uint32, device=self.device)
        work_set = parallel.work_set(self.device)
        with queue_of(self.device).command_buffer() as commands:
            self.find(commands, volume, self._found, work_set=work_set)
        return self._found.read(0, int(work_set.numpy()["count"]))

    def in_sphere(self, centre: npt.ArrayLike, radius: float) -> NDArray:
        """The indices of the points within `radius`, in any order."""
        return self._indices_in(Volume(centre, radius))

    def in_box(self, centre: npt.ArrayLike, half_size: npt.ArrayLike) -> NDArray:
        return self._indices_in(Volume(centre, half_size=half_size))


def bin_points(points: npt.ArrayLike, cell: float, *, device: DeviceLike = None) -> Bins:
    """Sort (N, 3) points into cubes whose side is at least `cell`."""
    return Bins(points, cell, device=device)
