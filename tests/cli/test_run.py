"""Grids, steps, constants and outputs."""

import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest
from driver import BAD_INPUT, COMPILE_ERROR, FOUND, TOOL, same

ADD = "run kernels.metal add_one"


def test_the_default_grid_is_reported_or_asked_for(tombac):
    got = tombac("run kernels.metal positions out=zeros:2x3", save="out").says("3x2", "'out'")
    same(got["out"], [0, 1, 2, 100, 101, 102])
    tombac("run kernels.metal positions out=zeros:6", status=BAD_INPUT).says("--threads")
    tombac("run kernels.metal fill_bytes out=zeros:6", status=BAD_INPUT).says("--threads", "'out'")


@pytest.mark.parametrize("steps", [1, 2, 301])
def test_the_last_result_is_under_the_outputs_name(tombac, steps):
    got = tombac(f"{ADD} in=iota:6 out=zeros:2x3 --steps {steps} --swap in,out --repeat 2", save="out")
    assert got["out"].shape == (2, 3)
    same(got["out"], np.arange(6) + steps)


def test_every_step_is_saved_and_cleared(tombac):
    line = "run kernels.metal accumulate in=1,2 out=5,5 --steps 3"
    tombac(f"{line} --save out=f%03d.npy")
    same([np.load(tombac.scratch / f"f00{step}.npy") for step in range(3)], [[6, 7], [7, 9], [8, 11]])
    same(tombac(f"{line} --clear out", save="out")["out"], [1, 2])


def test_repeats_start_from_the_same_inputs(tombac):
    got = tombac("run kernels.metal accumulate in=1,2 out=zeros:2 --repeat 4 --json --print out").json
    assert got["values"] == {"out": [1, 2]} and got["threads"] == [2, 1, 1]
    assert 0 < got["seconds"]["min"] <= got["seconds"]["median"] <= got["seconds"]["max"]


def test_the_trace_has_the_fills_and_each_step(tombac):
    tombac(f"{ADD} in=iota:6 out=zeros:6 --steps 3 --trace trace.json")
    events = json.loads((tombac.scratch / "trace.json").read_text())["traceEvents"]
    timed = [(event["cat"], event["name"]) for event in events if event["ph"] == "X"]
    assert timed.count(("compute", "add_one")) == 3 and ("blit", "fill in") in timed and ("blit", "fill out") in timed


def test_indirect_counts_from_another_argument(tombac):
    source = "kernel void k(constant uint *counts, device atomic_uint &n) {"
    source += "atomic_fetch_add_explicit(&n, counts[0], memory_order_relaxed); }"
    same(tombac.run(source, "counts=1,2,3,1 n=0 --indirect @counts+4 --group-size 5", save="n")["n"], 30)


def test_constants(tombac_cpu):
    line = "run kernels.metal switched out=zeros:1 bias=10"
    same(tombac_cpu(f"{line} --constant 0=true --constant=scale=1,2.5", save="out")["out"], [11, 12.5])
    same(tombac_cpu(f"{line} --constant use_bias=false --constant scale=3", save="out")["out"], [3, 3])
    tombac_cpu(line, status=BAD_INPUT).says("'use_bias'", "'scale'", "--constant")
    tombac_cpu(f"{line} --constant scael=1", status=BAD_INPUT).says("scael", "'scale'")
    tombac_cpu(f"{line} --constant use_bias=2 --constant scale=1", status=BAD_INPUT).says("use_bias", "2")
    tombac_cpu(f"{line} --constant use_bias=1 --constant scale=1,2,3", status=BAD_INPUT).says("float2")
    same(tombac_cpu(f"{ADD} in=1 out=0 --constant scale=1", save="out")["out"], 2)


def test_print(tombac_cpu):
    line = "run kernels.metal buffers f=0.1,nan i=iota:2x2 u64=18446744073709551615 p.inner.n=3"
    assert tombac_cpu(f"{line} --print i").stdout == "0 1\n2 3\n"
    assert tombac_cpu(f"{line} --print f --print u64").stdout == "f: 0.1 nan\nu64: 18446744073709551615\n"
    assert "p.inner.n: 3\n" in tombac_cpu(f"{line} --print p").stdout
    values = tombac_cpu(f"{line} --print f --print i --print p --json").json["values"]
    assert (values["f"], values["i"], values["p"]["inner.n"]) == ([0.1, "nan"], [[0, 1], [2, 3]], [3])


def test_expect(tombac_cpu):
    def compare(binding, want, options="", status=0):
        np.save(tombac_cpu.scratch / "want.npy", want)
        line = f"run kernels.metal buffers {binding} --expect {binding.split('=')[0]}=want.npy {options}"
        return tombac_cpu(line, status=status)

    compare("f=1,nan,inf", [1 + 5e-6, np.nan, np.inf])
    compare("f=iota:2x2", [[0.5, 1], [4, 3]], status=FOUND).says("2 of 4", "[1, 0]", "is 2 where 4")
    compare("f=iota:2x2", [[0.5, 1], [4, 3]], "--atol 2")
    compare("f=nan", [1.0], "--atol 1e30", FOUND)
    compare("f=1", [np.inf], "--rtol 1", FOUND)
    compare("f=1,2", [1.0], status=FOUND).says("2 values", "1")
    compare("i=1000001", [1000000], status=FOUND)
    compare("u64=9007199254740993", [2**53], status=FOUND)
    np.float32([1.000001]).tofile(tombac_cpu.scratch / "want.bin")
    tombac_cpu("run kernels.metal buffers f=1 --expect f=want.bin")


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--thread 4", ["--thread", "'--threads'"]),
        ("--threads 4,4", ["4,4"]),
        ("--threads", ["needs a value"]),
        ("--threads 1 --groups 1", ["not both"]),
        ("--group-size 0", ["0"]),
        ("--steps 0", ["--steps"]),
        ("--swap in,outt", ["outt"]),
        ("--swap in,out in=1,2", ["8", "4"]),
        ("--print out[0]", ["as a whole"]),
        ("--save out", ["NAME=VALUE"]),
        ("--save out=absent/out.npy", ["absent/out.npy"]),
        ("--save out=/dev/full", ["/dev/full"]),
        ("--expect out=absent.npy", ["absent.npy"]),
        ("--timeout soon", ["soon"]),
        ("--device tpu", ["tpu", "cpu"]),
        ("-std=c99", ["c99"]),
        ("stray", ["stray"]),
    ],
)
def test_bad_usage_is_named_and_gets_its_json(tombac_cpu, words, named):
    result = tombac_cpu(f"{ADD} in=1 out=0 --json {words}", status=BAD_INPUT).says(*named)
    assert result.json["error"]["status"] == BAD_INPUT


def test_a_compile_error_in_json(tombac_cpu):
    (tombac_cpu.scratch / "bad.metal").write_bytes(b"\nkernel void k() { absent(); } // \xa9\n")
    (first, *_) = tombac_cpu("run bad.metal --json", status=COMPILE_ERROR).json["error"]["diagnostics"]
    assert (first["file"], first["line"], first["column"]) == ("bad.metal", 2, 19)


def test_a_folder_links_and_options_reach_the_compiler(tombac_cpu):
    for name, text in {
        "my shaders/k.metal": '#include "base.h"\nint more();\nkernel void k(device int &out) { out = BASE + more(); }',
        "my shaders/sub/more.METAL": "int more() { return MORE + __METAL_VERSION__; }",
        "my shaders/._k.metal": "\0\5\26\7",
        "k/base.h": "#define BASE 1000",
    }.items():
        (tombac_cpu.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (tombac_cpu.scratch / name).write_text(text)
    assert tombac_cpu("run out=0 -Ik 'my shaders' k -D MORE=2 -std=metal3.1 --print out").stdout == "1312\n"


def test_source_from_a_pipe():
    command = [TOOL, "run", "-", "out=0", "--print", "out", "--device", "cpu"]
    done = subprocess.run(command, input=b"kernel void k(device int *out) { *out = 7; }", capture_output=True)
    assert done.stdout == b"7\n"


def test_a_misspelt_template_gets_the_nearest(tombac_cpu):
    source = "template <typename T> kernel void square(device T *x) {}"
    tombac_cpu.run(source, "'sqare<int>' x=1", status=BAD_INPUT).says("did you mean 'square<...>'")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_on_a_terminal_unless_refused(no_color):
    ours, theirs = pty.openpty()
    subprocess.run([TOOL, "walk"], stderr=theirs, env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}, check=False)
    shown = os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
    assert b"walk" in shown and (b"\x1b" in shown) != bool(no_color)


def test_progress_shows_and_ctrl_c_stops_an_endless_kernel(tombac_cpu):
    source = "kernel void k(device atomic_uint &n) { while (!atomic_load_explicit(&n, memory_order_relaxed)) {} }"
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [TOOL, "run", tombac_cpu.source(source), "n=0", "--device", "cpu", "--timeout", "60", "--save", "n=n.npy"],
        cwd=tombac_cpu.scratch,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = b""
        while b"running (" not in shown:
            shown += os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    os.close(ours)
    assert [file.name for file in tombac_cpu.scratch.iterdir()] == ["test.metal"]
