"""Traces and the table of times."""

import json

from driver import DEVICE_FAULT

KERNEL = "kernel void twice(device float *x, uint i [[thread_position_in_grid]]) { x[i] *= 2; }"


def spans(path):
    return [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == "X"]


def test_the_environment_traces_the_device_and_the_host(tombac):
    tombac.environment["TOMBAC_TRACE"] = "trace.json"
    name = tombac.source(KERNEL, 'a "quoted\\" caf\udce9.metal')
    tombac(f"run '{name}' x=iota:64 --steps 2")
    events = spans(tombac.scratch / "trace.json")
    assert [event["name"] for event in events if event["cat"] == "compute"] == ["twice", "twice"]
    assert [event["args"]["bytes"] for event in events if event["cat"] == "blit"] == [256]
    host = [event["name"] for event in events if event["cat"] == "host"]
    assert {"allocate", "encode", "wait"} <= {name.split()[0] for name in host}
    assert any(name.endswith('library a "quoted\\" caf\xe9.metal') for name in host)


def test_a_trace_survives_a_fault(tombac_cpu):
    wild = "kernel void wild(device float *x, uint i [[thread_position_in_grid]]) { x[(1ul << 40) + i] = 1; }"
    tombac_cpu.run(wild, "x=0 --trace trace.json", status=DEVICE_FAULT).says("'wild' faulted at", "test.metal:")
    assert "wild" in [event["name"] for event in spans(tombac_cpu.scratch / "trace.json")]


def test_times_add_up_each_kind_of_command(tombac):
    times = tombac.run(KERNEL, "x=iota:64 --steps 3 --repeat 2 --times --json").json["times"]
    assert [(row["category"], row["count"], row["bytes"]) for row in times] == [("blit", 2, 512), ("compute", 6, 0)]
    assert all(row["seconds"] > 0 for row in times)
    tombac.run(KERNEL, "x=iota:64 --times").says("GB/s", "twice")
