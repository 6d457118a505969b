"""Finds the accesses to an array that no barrier orders."""

from dataclasses import dataclass

import numpy as np

# Two accesses commute if they are of one kind, other than "write".
UPDATES = ("add", "and", "or", "xor", "min", "max")
KINDS = ("write", "read", *UPDATES, *(f"witnessed {update}" for update in UPDATES))


@dataclass
class Access:
    node: object
    kind: str
    places: np.ndarray
    # The thread's number, and how many barriers it has passed, for each place.
    threads: np.ndarray
    threadgroup_barriers: np.ndarray
    all_barriers: np.ndarray


def racing_nodes(accesses, group_of_thread, simdgroup_of_thread):
    """The node that comes last in each race."""
    if not accesses:
        return []
    numbers = np.repeat(np.arange(len(accesses)), [len(access.places) for access in accesses])
    kinds = np.array([KINDS.index(access.kind) for access in accesses])[numbers]
    places, threads, threadgroup_barriers, all_barriers = (
        np.concatenate([getattr(access, name) for access in accesses])
        for name in ("places", "threads", "threadgroup_barriers", "all_barriers")
    )
    groups, simdgroups = group_of_thread[threads], simdgroup_of_thread[threads]
    blamed = set()
    # Nothing orders threadgroups, threadgroup barriers order SIMD-groups, and any barrier orders lanes.
    for team, phase, member in (
        (0, 0, groups),
        (groups, threadgroup_barriers, simdgroups),
        (simdgroups, all_barriers, threads),
    ):
        blamed.update(_last_of_conflicts((places << 40) | (team << 20) | phase, member, kinds, numbers))
    return [accesses[number].node for number in blamed]


def _last_of_conflicts(keys, members, kinds, numbers):
    if not keys.size:
        return []
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))

    def least(values):
        return np.minimum.reduceat(values[order], starts)

    def most(values):
        return np.maximum.reduceat(values[order], starts)

    clash = (least(kinds) == KINDS.index("write")) | (least(kinds) != most(kinds))
    return most(numbers)[clash & (least(members) != most(members))].tolist()
