"""The shape of a dispatch, and what the built-in arguments hold in each of its threads."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np

from .datatypes import UINT, Scalar

SIMD_WIDTH = 32

VECTOR_BUILTINS = {
    "gid": "thread_position_in_grid",
    "grid": "threads_per_grid",
    "lid": "thread_position_in_threadgroup",
    "size": "threads_per_threadgroup",
    "group": "threadgroup_position_in_grid",
    "groups": "threadgroups_per_grid",
}
SCALAR_BUILTINS = {
    "index": "thread_index_in_threadgroup",
    "lane": "thread_index_in_simdgroup",
    "simdgroup": "simdgroup_index_in_threadgroup",
    "simdgroups": "simdgroups_per_threadgroup",
}


@dataclass(frozen=True)
class Launch:
    grid: tuple  # In threads; one to three numbers.
    group_size: tuple
    style: str = "threads"  # Or "groups" or "indirect", where the grid is whole threadgroups.
    position_type: Scalar = UINT

    @property
    def group_counts(self):
        return tuple(-(-threads // size) for threads, size in zip(self.grid, self.group_size, strict=True))

    def component(self, builtin, axis):
        return builtin if len(self.grid) == 1 else f"{builtin}.{'xyz'[axis]}"

    def parameter(self, builtin):
        if builtin in SCALAR_BUILTINS:
            return f"{self.position_type.name} {builtin} [[{SCALAR_BUILTINS[builtin]}]]"
        lanes = "" if len(self.grid) == 1 else len(self.grid)
        return f"{self.position_type.name}{lanes} {builtin} [[{VECTOR_BUILTINS[builtin]}]]"

    def options(self):
        if self.style == "indirect":
            grid = ",".join(map(str, (*self.group_counts, 1, 1)[:3]))
        else:
            grid = "x".join(map(str, self.grid if self.style == "threads" else self.group_counts))
        return [f"--{self.style}", grid, "--group-size", "x".join(map(str, self.group_size))]

    @functools.cached_property
    def lanes(self):
        """Name to array, over every threadgroup in turn, each padded to whole SIMD-groups."""
        positions = itertools.product(*map(range, self.group_counts))
        groups = [self._lanes_of_group(number, position) for number, position in enumerate(positions)]
        return {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}

    def _lanes_of_group(self, number, position):
        origin = np.multiply(position, self.group_size)
        size = np.minimum(self.group_size, self.grid - origin)
        threads = math.prod(size)
        simdgroups = -(-threads // SIMD_WIDTH)
        index = np.arange(simdgroups * SIMD_WIDTH)
        lanes = {"exists": index < threads, "group_number": number, "index": index, "simdgroups": simdgroups}
        lanes.update(lane=index % SIMD_WIDTH, simdgroup=index // SIMD_WIDTH)
        for axis in range(len(self.grid)):
            local = index // math.prod(size[:axis]) % size[axis]
            vectors = {"gid": origin[axis] + local, "grid": self.grid[axis], "lid": local, "size": size[axis]}
            vectors.update(group=position[axis], groups=self.group_counts[axis])
            lanes.update({self.component(name, axis): value for name, value in vectors.items()})
        return {name: np.broadcast_to(value, index.shape) for name, value in lanes.items()}


GROUP_SIZES = (
    *((width,) for width in (1, 4, 7, 16, 31, 32, 32, 33, 48, 64, 64, 96, 100, 128, 256, 1024)),
    *((1, 32), (2, 2), (3, 5), (4, 8), (4, 16), (4, 3), (8, 8), (8, 8), (8, 5), (12, 6), (16, 16), (16, 4), (16, 3)),
    *((24, 3), (32, 1), (32, 4), (33, 2), (48, 2), (64, 2)),
    *((1, 1, 40), (2, 3, 5), (4, 4, 4), (4, 2, 8), (4, 3, 3), (8, 2, 4), (8, 4, 2), (16, 1, 3), (32, 2, 2), (5, 3, 4)),
)
MAX_THREADS = 2048


def random_launch(rng):
    size = rng.choice(GROUP_SIZES)
    counts = [rng.randint(1, 3) for _ in size]
    while math.prod(counts) > 1 and math.prod(counts) * math.prod(size) > MAX_THREADS // 2:
        counts[counts.index(max(counts))] -= 1
    style = rng.choices(("threads", "groups", "indirect"), (6, 3, 1))[0]
    cuts = [rng.randrange(width) if style == "threads" and rng.random() < 0.6 else 0 for width in size]
    return tuple(count * width - cut for count, width, cut in zip(counts, size, cuts, strict=True)), size, style
