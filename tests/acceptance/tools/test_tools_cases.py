"""Timing, tuning and libraries built ahead of time."""

import json

import numpy as np
from driver import close, same

FIXED = "smooth --constant cells=1 --constant sloppy=false"


def smoothed(v):
    return np.convolve(np.pad(v.astype(np.float64), 1, "edge"), np.ones(3) / 3, "valid")


def test_time_follows_the_work(tombac):
    def seconds(n):
        report = tombac(f"run blur.metal {FIXED} in=random:{n} out=zeros:{n} n={n} --repeat 5 --json").json
        return report["seconds"]["median"]

    assert 0 < 5 * seconds(2**12) < seconds(2**26)


def test_trace_shows_kernels_and_blits(tombac):
    tombac(f"run blur.metal {FIXED} in=random:4096 out=zeros:4096 n=4096 --steps 3 --swap in,out --trace trace.json")
    events = [e for e in json.loads((tombac.scratch / "trace.json").read_text())["traceEvents"] if e["ph"] == "X"]
    assert sum(e["name"] == "smooth" and e["dur"] > 0 for e in events) == 3, events
    assert any(e.get("cat") == "blit" for e in events), events


def test_tuner_picks_the_fastest_right_variant(tombac):
    n = 2**20
    report = tombac(
        f"tune blur.metal smooth out=zeros:{n} n={n} --threads {n}/cells --constant cells=1,4,16"
        " --constant sloppy=false,true --group-size 32,256 --json",
        in_=tombac.floats(n),
    ).json
    trials = report["trials"]
    assert len(trials) == 12
    assert all(trial["correct"] != trial["constants"]["sloppy"] for trial in trials), trials
    assert report["best"] == min((trial for trial in trials if trial["correct"]), key=lambda trial: trial["seconds"])


def test_built_library_runs_without_its_source(tombac):
    (tombac.scratch / "gone.metal").write_text((tombac.folder / "blur.metal").read_text())
    tombac("build gone.metal -o blur.tbclib")
    (tombac.scratch / "gone.metal").unlink()
    v = tombac.floats(999)
    close(tombac(f"run blur.tbclib {FIXED} out=zeros:999 n=999", save="out", in_=v)["out"], smoothed(v))
    same([f["name"] for f in tombac("info blur.tbclib --json").json["functions"]], ["smooth"])
