"""The disk cache and the compiler process: trouble with either costs time or gives an error, never a wrong result."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import COMPILE_ERROR, TOOL, same

KERNEL = "kernel void k(device uint *out, uint i [[thread_position_in_grid]]) { out[i] = 3 * i + 1; }"
ANSWER = [1, 4, 7, 10]


@pytest.fixture
def tool(tombac_cpu):
    tombac_cpu.cache = tombac_cpu.scratch / "cache"
    tombac_cpu.environment["TOMBAC_CACHE"] = str(tombac_cpu.cache)
    return tombac_cpu


def check_answer(tool):
    same(tool.run(KERNEL, "out=zeros:4", save="out")["out"], ANSWER)


def entries(tool):
    return [path for path in tool.cache.glob("?/*") if len(path.name) == 32]


def use_compiler(tool, script):
    path = tool.scratch / "fake-cc"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    tool.environment["TOMBAC_COMPILER"] = str(path)


def test_only_a_cold_or_damaged_cache_starts_the_compiler(tool):
    log = tool.scratch / "runs"
    use_compiler(tool, f"echo >> '{log}'; exec '{TOOL.parent / 'tombac-cc'}'")
    check_answer(tool)
    cold = len(log.read_text())
    check_answer(tool)
    assert len(log.read_text()) == cold == len(entries(tool))

    for number, path in enumerate(entries(tool)):
        data = path.read_bytes()
        path.write_bytes([data[: len(data) // 2], data[:-9] + b"x" + data[-8:], b""][number % 3])
    check_answer(tool)
    check_answer(tool)
    assert len(log.read_text()) == 2 * cold


def test_a_header_that_now_shadows_another_is_noticed(tool):
    source = '#include "gain.h"\nkernel void k(device int *out) { *out = GAIN; }'
    (tool.scratch / "far").mkdir()
    for gain, folder in enumerate(["far", "."]):
        (tool.scratch / folder / "gain.h").write_text(f"#define GAIN {gain}\n")
        same(tool.run(source, "out=9 -I far", save="out")["out"], gain)


def test_a_cache_that_cannot_be_written_only_costs_time(tool):
    tool.cache.write_text("a file, where a folder should be")
    check_answer(tool)
    assert tool.cache.read_text().startswith("a file")


def test_the_size_limit_removes_the_oldest_entries_and_nothing_else(tool):
    tool.environment["TOMBAC_CACHE_MB"] = "16"
    for digit in "0123456789abcdef":
        (tool.cache / digit).mkdir(parents=True)
        for age, name in enumerate([digit + "1" * 31, digit + "2" * 31, "notes.txt"], 1):
            with open(tool.cache / digit / name, "wb") as file:
                file.truncate(600_000)
            os.utime(file.name, (time.time() - 100 * age,) * 2)
    check_answer(tool)
    written = {path.parent for path in entries(tool) if len(set(path.name)) > 2}
    assert written
    for folder in written:
        assert (folder / (folder.name + "1" * 31)).exists()
        assert not (folder / (folder.name + "2" * 31)).exists()
        assert (folder / "notes.txt").exists()


def test_sixteen_processes_fill_one_cache_while_some_are_killed(tool):
    command = [TOOL, "run", tool.source(KERNEL), "out=zeros:4", "--print", "out"]
    environment = os.environ | tool.environment
    options = {"cwd": tool.scratch, "env": environment, "stdout": subprocess.PIPE, "start_new_session": True}
    processes = [subprocess.Popen(command, **options) for _ in range(16)]
    for stage in range(3):
        while len(entries(tool)) < stage and any(process.poll() is None for process in processes):
            time.sleep(0.002)
        for process in processes[2 * stage : 2 * stage + 2]:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    outputs = [process.communicate(timeout=300)[0] for process in processes]
    assert processes[0].returncode == -signal.SIGKILL
    assert [process.returncode for process in processes[6:]] == [0] * 10
    later = [subprocess.run(command, check=True, **options).stdout for _ in range(16)]
    assert len({*outputs[6:], *later}) == 1
    check_answer(tool)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo oops >&2; kill -SEGV $$", ["crashed with signal 11", "oops"]),
        ("echo nonsense; exit 7", ["exit status 7"]),
        ("exec sleep 60", ["stopped after 0.2 s", "TOMBAC_COMPILE_TIMEOUT"]),
    ],
)
def test_a_compiler_that_misbehaves_is_an_error(tool, script, words):
    use_compiler(tool, script)
    if "sleep" in script:
        tool.environment["TOMBAC_COMPILE_TIMEOUT"] = "0.2"
    tool.run(KERNEL, "out=zeros:4", status=COMPILE_ERROR).says("test.metal", *words)
    assert not entries(tool)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(process):
    try:
        return "(zombie)" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["time-out", "kill"])
def test_clang_does_not_outlive_its_compilation(tool, ending):
    clang, number = tool.scratch / "clang-19", tool.scratch / "number"
    clang.write_text("#!/bin/sh\necho $$ >new; mv new number; exec sleep 60\n")
    clang.chmod(0o755)
    tool.environment["PATH"] = f"{tool.scratch}:{os.environ['PATH']}"
    tool.environment["TOMBAC_COMPILE_TIMEOUT"] = "3" if ending == "time-out" else "300"
    words = [TOOL, "info", tool.source(KERNEL)]
    with subprocess.Popen(words, cwd=tool.scratch, env=os.environ | tool.environment) as program:
        wait_until(number.exists)
        if ending == "kill":
            program.kill()
    wait_until(lambda: not is_running(int(number.read_text())))


def test_a_missing_compiler_is_named(tool):
    tool.environment["TOMBAC_COMPILER"] = "/nowhere/tombac-cc"
    tool.run(KERNEL, "out=zeros:4", status=COMPILE_ERROR).says("/nowhere/tombac-cc", "missing")
