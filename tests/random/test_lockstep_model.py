"""The model must refuse what Metal leaves undefined, or a failure of the tool would mean nothing."""

import pytest
from lockstep import barrier_shapes
from lockstep.barrier_shapes import BARRIER, RETURN, Shapes, bit, flat, uint, when
from lockstep.datatypes import INT, USHORT, Array
from lockstep.expressions import Constant, Place, binary, cast
from lockstep.idioms import DIGEST, ID, SAVE_DIGEST, WORD, digest, opening
from lockstep.kernel import Kernel
from lockstep.launch import Launch
from lockstep.random_kernels import random_kernel
from lockstep.shrink import shrink
from lockstep.simd import Fold, Shuffle
from lockstep.statements import Assign, Atomic, Barrier, Loop

LAUNCH = Launch((128,), (64,))
SHAPES = Shapes(LAUNCH)
COUNT = Atomic("add", Place(Array("cell", "device", WORD, 1, atomic=True), uint(0)), ID)

UNDEFINED = {
    "no barrier": (SHAPES.put, SHAPES.get),
    "barrier for other memory": (SHAPES.put, Barrier("threadgroup", ("device",)), SHAPES.get),
    "barrier of one SIMD-group": (SHAPES.put, Barrier("simdgroup", ("threadgroup",)), SHAPES.get),
    "write after read": (SHAPES.put, BARRIER, SHAPES.get, SHAPES.put),
    "race between threadgroups": SAVE_DIGEST.but(place=SAVE_DIGEST.place.but(index=SHAPES.index)),
    "witness that sees the order": (COUNT, COUNT.but(style="witnessed")),
    "unwritten threadgroup memory": SHAPES.get,
    "divergent barrier": when(bit(ID, 32), BARRIER),
    "out of range": SHAPES.put.but(place=Place(SHAPES.tile, ID)),
    "signed overflow": digest(binary("*", cast(INT, ID), 1 << 30)),
    "division by zero": digest(binary("/", DIGEST, ID)),
    "inactive lane": when(bit(ID, 1), digest(Shuffle("simd", "shuffle_xor", ID, Constant(USHORT, 1)))),
}


def kernel_of(*parts):
    return Kernel("test", LAUNCH, flat(*opening(LAUNCH), parts, SAVE_DIGEST))


@pytest.mark.parametrize("fault", UNDEFINED)
def test_undefined_code_is_found_and_tamed(fault):
    kernel = kernel_of(UNDEFINED[fault])
    assert not kernel.is_valid()
    assert kernel.made_valid().is_valid()


def test_every_barrier_shape_is_defined():
    for name in barrier_shapes.NAMES:
        for launch in barrier_shapes.LAUNCHES:
            assert barrier_shapes.barrier_kernel(name, launch).is_valid(), (name, launch)


def test_lanes_that_leave_on_different_trips_do_not_meet():
    count = Assign(DIGEST.name, Fold("simd", "sum", uint(1)))
    kernel = kernel_of(SHAPES.repeat(6, lambda i: when(bit(binary(">>", ID, i), 1), count, RETURN)))
    (result,) = kernel.expected().values()
    assert result["element"][:9].tolist() == [7, 16, 8, 16, 4, 16, 8, 16, 2]


def test_shrinking_keeps_just_what_fails():
    def has_a_loop(kernel):
        return any(isinstance(part, Loop) for part in kernel.walk())

    kernel = next(filter(has_a_loop, (random_kernel(seed, 8) for seed in range(9))))
    small = shrink(kernel, has_a_loop, lambda _: None)
    assert has_a_loop(small)
    assert small.is_valid()
    assert len(list(small.walk())) < 12 < len(list(kernel.walk()))
