"""The checker and the tuner."""

import numpy as np
import pytest
import tombac
from driver import same

SOURCE = """#include <metal_stdlib>
using namespace metal;
kernel void add(device float *out, texture2d<float> image, sampler how, uint i [[thread_position_in_grid]])
{
    out[i] += image.sample(how, float2(0.5)).x;
}

kernel void same_value(device int *out, uint i [[thread_position_in_grid]]) { *out = 1; }

kernel void spin(device atomic_uint *flag) { while (!atomic_load_explicit(flag, memory_order_relaxed)) {} }

constant uint cells [[function_constant(0)]];
constant bool sloppy [[function_constant(1)]];

kernel void twice(device float *data, uint t [[thread_position_in_grid]])
{
    for (uint i = t * cells; i < (t + 1) * cells; ++i)
        data[i] *= sloppy ? 1.5f : 2.0f;
}
"""


@pytest.fixture(scope="module")
def lib():
    return tombac.compile(SOURCE)


def test_check_sees_objects_of_any_device_and_gives_the_results(lib, device):
    out, image = tombac.Buffer.zeros(4), tombac.Texture(np.float32([[3]]))
    with tombac.check() as clean:
        lib.add(out, image, tombac.Sampler())
    assert clean.findings == []
    with pytest.raises(tombac.CheckError, match=r"out\[i\] \+=") as raised, tombac.check():
        lib.add(out, image, "nearest", threads=6)
    (finding,) = raised.value.findings
    assert (finding.kind, finding.line, finding["thread"]) == ("out-of-bounds", 5, [4, 0, 0])
    assert finding.kernel == "add" and finding.cure
    with tombac.check(ignore=["out-of-bounds"]):
        lib.add(out, image, "nearest", threads=6)
    lib.add(out, image, "nearest")
    same(out.numpy(), [12] * 4)


def test_warnings_fail_only_when_strict(lib):
    out = np.zeros(1, np.int32)
    with pytest.warns(tombac.CheckWarning), tombac.check():
        lib.same_value(out, threads=64)
    with pytest.raises(tombac.CheckError, match="race"), tombac.check(strict=True):
        lib.same_value(out, threads=64)


@pytest.mark.parametrize("kind", [np.array, tombac.Buffer])
def test_the_tuner_rejects_wrong_variants_and_changes_no_argument(lib, device, kind):
    data = kind(np.arange(64, dtype=np.float32))
    constants = {"cells": [1, 4], "sloppy": [False, True]}
    tuning = tombac.tune(lib.twice, data, constants=constants, group_size=[16], threads=lambda cells, **_: 64 // cells)
    assert [trial.correct for trial in tuning.trials] == [True, False, True, False]
    assert tuning.best == min((trial for trial in tuning.trials if trial.correct), key=lambda trial: trial.seconds)
    assert "63 of 64" in str(tuning.trials[1].error) and tuning.best.group_size == (16, 1, 1)
    same(data, np.arange(64))


def test_a_winner_is_kept_and_found(lib, tmp_path):
    constants = {"cells": [2], "sloppy": False}
    tuning = tombac.tune(
        lib.twice, np.ones(64), constants=constants, group_size=8, groups=lambda cells, **_: 8 // cells
    )
    tuning.save("twice", 64, tmp_path / "table.json")
    want = tombac.Choice("twice", {"cells": 2, "sloppy": False}, (8, 1, 1))
    assert tombac.tuned("twice", 100, tmp_path / "table.json") == want
    with pytest.raises(tombac.NotFoundError):
        tombac.tuned("thrice", 100, tmp_path / "table.json")


def test_ctrl_c_stops_an_endless_trial(lib, ctrl_c_after):
    lib.spin(np.ones(1, np.uint32))
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.5):
        tombac.tune(lib.spin, np.zeros(1, np.uint32), timeout=600)


def test_a_mistake_in_the_tuners_arguments_is_raised(lib):
    with pytest.raises(tombac.ArgumentError, match="'dtaa'"):
        tombac.tune(lib.twice, dtaa=np.zeros(4), constants={"cells": 1, "sloppy": False})
