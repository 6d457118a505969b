"""`tombac tune`."""

import json

import numpy as np
from driver import BAD_INPUT, FOUND, same

SOURCE = """
#ifndef EXTRA
#define EXTRA 0
#endif
constant uint cells [[function_constant(0)]];
kernel void add(device uint *values, uint i [[thread_position_in_grid]]) {
    for (uint k = 0; k < cells; k++) values[i * cells + k] += 1 + EXTRA;
}
kernel void add_rows(device uint *values, uint row [[threadgroup_position_in_grid]],
                     uint i [[thread_position_in_threadgroup]], uint width [[threads_per_threadgroup]]) {
    for (; i < 64; i += width) values[row * 64 + i] += 1;
}
"""


def tune(tool, line, **more):
    return tool(f"tune {tool.source(SOURCE)} values=iota:128 {line}", **more)


def test_trials_start_from_the_same_inputs_and_the_winner_is_kept(tombac):
    line = "add --threads 128/cells --constant cells=1,2 -D EXTRA=0,1 --table t.json --json"
    result = tune(tombac, line, save="values")
    trials = result.json["trials"]
    assert [(t["constants"], t["defines"], t["threads"][0], t["correct"]) for t in trials] == [
        ({"cells": 1}, "-D EXTRA=0", 128, True),
        ({"cells": 1}, "-D EXTRA=1", 128, False),
        ({"cells": 2}, "-D EXTRA=0", 64, True),
        ({"cells": 2}, "-D EXTRA=1", 64, False),
    ]
    assert "128 of 128 values differ" in trials[1]["message"]
    same(result["values"], np.arange(128) + 1)

    best = tune(tombac, line).json["best"]
    table = json.loads((tombac.scratch / "t.json").read_text())
    (entry,) = table["entries"]
    assert (table["version"], entry["name"], entry["problem"]) == (1, "add", [128, 1, 1])
    assert entry["constants"][0]["bits"] == [best["constants"]["cells"]]


def test_variants_have_their_own_grids_and_a_ranked_table(tombac):
    variants = "--variant 'add --threads 128 --constant cells=1' --variant 'add_rows --groups 2 --group-size 32,2048'"
    rows = tune(tombac, variants).stdout.splitlines()
    assert [row.split()[0] for row in rows[:4]] == ["rank", "1", "2", "-"]
    assert "add_rows --groups 2 --group-size 2048" in rows[3]
    assert "limit is 1024" in rows[4]


def test_expect_replaces_the_first_trial_as_the_judge(tombac_cpu):
    np.save(tombac_cpu.scratch / "want.npy", np.arange(128) + 2)
    line = "add --constant cells=1 --expect values=want.npy --json -D EXTRA="
    assert tune(tombac_cpu, line + "0,1").json["best"]["defines"] == "-D EXTRA=1"
    tune(tombac_cpu, line + "0", status=FOUND).says("no trial is correct")


def test_mistakes_are_named_and_a_strange_table_is_left_alone(tombac_cpu):
    tune(tombac_cpu, "add --constant cells=1 --threads 128/cels", status=BAD_INPUT).says("128/cels")
    tune(tombac_cpu, "add,ad --constant cells=1", status=BAD_INPUT).says("did you mean 'add'")
    (tombac_cpu.scratch / "notes.json").write_text("{}")
    tune(tombac_cpu, "add --constant cells=1 --table notes.json", status=BAD_INPUT).says("not a tuning table")
    assert (tombac_cpu.scratch / "notes.json").read_text() == "{}"
