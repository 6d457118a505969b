"""Pieces of code that random and catalogued kernels share. Each thread gathers what it sees in a digest."""

import functools

from .datatypes import UINT, Array, scalar_element
from .expressions import Constant, Place, Variable, binary, cast
from .launch import MAX_THREADS
from .statements import Assign, Declare, Store

WORD = scalar_element(UINT)
ID, DIGEST = Variable(UINT, "id"), Variable(UINT, "digest")
SAVE_DIGEST = Store(Place(Array("result", "device", WORD, MAX_THREADS), ID), (DIGEST,))


def opening(launch):
    return [Declare(ID.name, linear(launch, "gid", "grid")), Declare(DIGEST.name, Constant(UINT, 7))]


def digest(value):
    if value.type.bits == 64:
        value = binary("^", value, binary(">>", value, 29))
    return Assign(DIGEST.name, binary("+", binary("*", DIGEST, 31), value))


def builtin(launch, name, axis=None):
    return cast(UINT, Variable(launch.position_type, name if axis is None else launch.component(name, axis)))


def linear(launch, position, extent, axes=None):
    """A position as one number; the first of `axes` is the fastest."""
    *inner, outermost = axes or range(len(launch.grid))
    result = builtin(launch, position, outermost)
    for axis in reversed(inner):
        result = binary("+", binary("*", result, builtin(launch, extent, axis)), builtin(launch, position, axis))
    return result


def group_threads(launch):
    sizes = (builtin(launch, "size", axis) for axis in range(len(launch.grid)))
    return functools.reduce(functools.partial(binary, "*"), sizes)
