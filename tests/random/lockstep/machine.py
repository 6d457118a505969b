"""The state of a whole grid in lock-step. A value is an array with an entry for each lane.

Code runs even where no lane is active, so that a malformed tree always raises LookupError. A node that does what
Metal leaves undefined is noted in `offenders`, and the run goes on.
"""

import contextlib

import numpy as np

from .datatypes import initial_contents
from .launch import SIMD_WIDTH
from .races import Access, racing_nodes


class Storage:
    """One array, or one copy of it for each threadgroup or thread."""

    def __init__(self, array, machine):
        owners = {"threadgroup": machine.group, "thread": machine.thread}.get(
            array.space, np.zeros_like(machine.thread)
        )
        self.origins = owners * array.length
        if array.is_buffer:
            contents = initial_contents(array)
            self.contents = contents.copy() if array.space == "device" else contents
        else:
            self.contents = np.zeros(self.origins.max() + array.length, array.element.dtype)
        self.written = np.full(len(self.contents), array.space != "threadgroup")
        self.accesses = []


class Machine:
    def __init__(self, launch):
        lanes = launch.lanes
        self.exists = self.active = lanes["exists"]
        self.thread = np.arange(len(self.exists))
        self.simdgroup = self.thread // SIMD_WIDTH
        self.group = lanes["group_number"]
        self.variables = {name: values.astype(launch.position_type.dtype) for name, values in lanes.items()}
        self.jumped = {"break": [], "continue": [], "return": []}
        self.storage = {}
        self.barriers = {
            (space, scope): np.zeros_like(self.thread)
            for space in ("device", "threadgroup")
            for scope in ("threadgroup", "simdgroup")
        }
        self.offenders = set()

    def forbid(self, node, lanes):
        if (lanes & self.active).any():
            self.offenders.add(node)

    def assign(self, name, value):
        self.variables[name] = np.where(self.active, value, self.variables[name])

    @contextlib.contextmanager
    def only(self, lanes):
        """Runs the body with just these of the active lanes."""
        others = self.active & ~lanes
        self.active = self.active & lanes
        yield
        self.active = self.active | others

    @contextlib.contextmanager
    def target_of(self, jump):
        """Lanes that make this jump in the body wait at its end."""
        self.jumped[jump].append(np.zeros_like(self.exists))
        yield
        self.active = self.active | self.jumped[jump].pop()

    def jump(self, jump, lanes=True):
        self.jumped[jump][-1] |= self.active & lanes
        self.active = self.active & np.logical_not(lanes)

    def barrier(self, node, scope, spaces):
        team = self.group if scope == "threadgroup" else self.simdgroup
        absent = self.exists & ~self.active & ~self.jumped["return"][0]
        self.forbid(node, np.bincount(team, absent)[team] > 0)
        for space in spaces:
            for ordered in {scope, "simdgroup"}:
                self.barriers[space, ordered] += self.active

    def storage_of(self, array):
        if array not in self.storage:
            self.storage[array] = Storage(array, self)
        return self.storage[array]

    def access(self, node, kind, array, indices):
        """Returns the array's contents and each lane's place in them."""
        storage = self.storage_of(array)
        places = storage.origins + indices
        touched = places[self.active]
        if kind == "write":
            storage.written[touched] = True
        else:
            self.forbid(node, ~storage.written[places])
        if array.space in ("device", "threadgroup"):
            passed = (self.barriers[array.space, scope][self.active] for scope in ("threadgroup", "simdgroup"))
            storage.accesses.append(Access(node, kind, touched, self.thread[self.active], *passed))
        return storage.contents, places

    def find_races(self):
        for storage in self.storage.values():
            self.offenders.update(racing_nodes(storage.accesses, self.group, self.simdgroup))
