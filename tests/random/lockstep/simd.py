"""SIMD-group and quad functions. Their active lanes are those of structured control flow."""

import numpy as np

from .datatypes import BOOL, FLOAT, FLOAT_LIMIT, UINT
from .expressions import Expression
from .launch import SIMD_WIDTH
from .tree import node

WIDTHS = {"simd": SIMD_WIDTH, "quad": 4}

FOLDS = {
    "sum": np.add,
    "product": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "min": np.minimum,
    "max": np.maximum,
    "all": np.logical_and,
    "any": np.logical_or,
}


def _neutral(fold, values):
    if FOLDS[fold].identity is None:
        return values.max() if fold == "min" else values.min()
    return np.array(FOLDS[fold].identity).astype(values.dtype)


@node
class Fold(Expression):
    scope: str
    fold: str
    operand: Expression
    prefix: str = ""  # Or "inclusive" or "exclusive".

    @property
    def type(self):
        return self.operand.type

    def __str__(self):
        return f"{self.scope}_{f'prefix_{self.prefix}_' if self.prefix else ''}{self.fold}({self.operand})"

    def value(self, machine):
        values = self.operand.value(machine)
        neutral = _neutral(self.fold, values)
        rows = np.where(machine.active, values, neutral).reshape(-1, WIDTHS[self.scope])
        running = FOLDS[self.fold].accumulate(rows, axis=1, dtype=values.dtype)
        if self.prefix == "exclusive":
            running = np.insert(running[:, :-1], 0, neutral, axis=1)
        result = running.ravel() if self.prefix else np.repeat(running[:, -1], rows.shape[1])
        if self.type is FLOAT:
            machine.forbid(self, np.abs(result) > FLOAT_LIMIT)
        return result


@node
class Ballot(Expression):
    operand: Expression
    type = UINT

    def __str__(self):
        return f"uint(simd_vote::vote_t(simd_ballot({self.operand})))"

    def value(self, machine):
        votes = np.packbits(self.operand.value(machine) & machine.active, bitorder="little")
        return np.repeat(votes.view(UINT.dtype), SIMD_WIDTH)


def _first_active(machine):
    rows = machine.active.reshape(-1, SIMD_WIDTH)
    return machine.simdgroup * SIMD_WIDTH + np.repeat(rows.argmax(axis=1), SIMD_WIDTH)


@node
class IsFirst(Expression):
    type = BOOL

    def __str__(self):
        return "simd_is_first()"

    def value(self, machine):
        return machine.thread == _first_active(machine)


@node
class BroadcastFirst(Expression):
    operand: Expression

    @property
    def type(self):
        return self.operand.type

    def __str__(self):
        return f"simd_broadcast_first({self.operand})"

    def value(self, machine):
        return self.operand.value(machine)[_first_active(machine)]


# The lane that each function reads, from the caller's lane, the argument and the width.
SOURCES = {
    "shuffle": lambda lane, argument, width: argument,
    "broadcast": lambda lane, argument, width: argument,
    "shuffle_xor": lambda lane, argument, width: lane ^ argument,
    "shuffle_up": lambda lane, argument, width: np.where(lane >= argument, lane - argument, lane),
    "shuffle_down": lambda lane, argument, width: np.where(lane + argument < width, lane + argument, lane),
    "shuffle_rotate_up": lambda lane, argument, width: (lane - argument) % width,
    "shuffle_rotate_down": lambda lane, argument, width: (lane + argument) % width,
}

# What an inactive lane gives is undefined, so a guarded shuffle looks in the active mask before it trusts the value.
GUARDED_SHUFFLE = """\
template <typename T> T shuffle_or_zero(T value, ushort source)
{
    const T found = simd_shuffle(value, source);
    return (simd_vote::vote_t(simd_active_threads_mask()) >> source & 1) ? found : T(0);
}
"""


@node
class Shuffle(Expression):
    scope: str
    function: str
    operand: Expression
    argument: Expression
    guarded: bool = False

    @property
    def type(self):
        return self.operand.type

    def __str__(self):
        name = "shuffle_or_zero" if self.guarded else f"{self.scope}_{self.function}"
        return f"{name}({self.operand}, {self.argument})"

    def value(self, machine):
        width = WIDTHS[self.scope]
        values, argument = self.operand.value(machine), self.argument.value(machine).astype(int)
        machine.forbid(self, argument >= width)
        if self.function != "shuffle":
            machine.forbid(self, argument != argument[_first_active(machine)])
        lane = machine.thread % width
        source = machine.thread - lane + SOURCES[self.function](lane, argument % width, width)
        if not self.guarded:
            machine.forbid(self, ~machine.active[source])
        return np.where(machine.active[source], values[source], self.type.dtype.type(0))

    def tamed(self):
        return self.operand if self.guarded else self.but(scope="simd", function="shuffle", guarded=True)
