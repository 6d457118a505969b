"""The tool against the lock-step model. sweep.py runs more kernels, and shrinks those that fail."""

import pytest
from lockstep import barrier_shapes
from lockstep.kernel import source_of
from lockstep.random_kernels import random_kernel
from lockstep.trial import TARGETS, cpu_supports, differences

SEEDS_FOR_EACH_TARGET = 20


def on_each_target(test):
    return pytest.mark.parametrize(
        ("target", "device"), [(target, device) for target, (device, _) in TARGETS.items()], indirect=["device"]
    )(test)


def assert_all_agree(kernels, tombac, target):
    if not cpu_supports(target):
        pytest.skip(f"this CPU has no {target}")
    source = tombac.source(source_of(kernels))
    wrong = {kernel.name: lines for kernel in kernels if (lines := differences(kernel, source, tombac, target))}
    assert not wrong


@on_each_target
def test_random_kernels_agree_with_the_model(tombac, target):
    first = list(TARGETS).index(target) * SEEDS_FOR_EACH_TARGET
    assert_all_agree([random_kernel(seed) for seed in range(first, first + SEEDS_FOR_EACH_TARGET)], tombac, target)


@on_each_target
def test_barrier_shapes_agree_with_the_model(tombac, target):
    """A device's targets share out the shapes."""
    siblings = [name for name, (device, _) in TARGETS.items() if device == tombac.device and cpu_supports(name)]
    names = [name for i, name in enumerate(barrier_shapes.NAMES) if siblings[i % len(siblings)] == target]
    launches = barrier_shapes.LAUNCHES
    kernels = [barrier_shapes.barrier_kernel(name, launches[i % len(launches)]) for i, name in enumerate(names)]
    assert_all_agree(kernels, tombac, target)
