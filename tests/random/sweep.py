"""Runs random kernels, or the catalogue of barrier shapes, against the lock-step model, and shrinks failures.

  python3 tests/random/sweep.py 0:200                    seeds 0 to 199, each on one of the CPU's targets in turn
  python3 tests/random/sweep.py 17 --target avx2 --shrink
  python3 tests/random/sweep.py barriers --target cuda

A failure leaves a folder with kernel.metal, its inputs, the expected buffers (.want) and run.sh. TOMBAC_TOOL names
the tool to test.
"""

import argparse
import itertools
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parent.parent))

from driver import ROOT, TOOL, Driver
from lockstep import barrier_shapes
from lockstep.kernel import source_of
from lockstep.random_kernels import random_kernel
from lockstep.shrink import shrink
from lockstep.trial import TARGETS, command_line, cpu_supports, differences

SOURCE = "kernel.metal"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="+", help="SEED, FIRST:END, 'barriers', or the name of a barrier shape")
    parser.add_argument("--target", action="append", choices=TARGETS, help="run every kernel on it; may be repeated")
    parser.add_argument("--size", type=int, default=30, help="statements in a random kernel (default 30)")
    parser.add_argument("--shrink", action="store_true", help="make each failing kernel small")
    parser.add_argument("--show", action="store_true", help="print the kernels and run nothing")
    parser.add_argument("--stop-after", type=int, default=5, metavar="N", help="failures (default 5)")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no kernel after this long")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, default=ROOT / "build" / "failures", metavar="FOLDER")
    return parser.parse_args()


def chosen_kernels(words, size):
    for word in words:
        if word == "barriers" or word in barrier_shapes.NAMES:
            names = barrier_shapes.NAMES if word == "barriers" else [word]
            for name, (number, launch) in itertools.product(names, enumerate(barrier_shapes.LAUNCHES)):
                yield barrier_shapes.barrier_kernel(name, launch).but(name=f"{name}_{number}")
        else:
            first, _, end = word.partition(":")
            yield from (random_kernel(seed, size) for seed in range(int(first), int(end or int(first) + 1)))


def failure(kernel, target):
    """What went wrong, or the empty string."""
    with tempfile.TemporaryDirectory() as folder:
        tombac = Driver(TARGETS[target][0], Path(folder), Path(folder))
        try:
            lines = differences(kernel, tombac.source(source_of([kernel]), SOURCE), tombac, target)
        except subprocess.TimeoutExpired:
            return "the tool did not end"
        except AssertionError as error:
            return re.sub(r", not 0: .*", "", str(error), count=1)
        return "\n".join(["wrong result", *lines]) if lines else ""


def keep(kernel, target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SOURCE).write_text(source_of([kernel]))
    for array, contents in kernel.expected().items():
        (folder / f"{array.name}.want").write_bytes(contents.view(np.uint8))
    device, environment = TARGETS[target]
    settings = "".join(f"{name}={value} " for name, value in environment.items())
    command = f'{settings}"${{TOMBAC_TOOL:-{TOOL}}}" {command_line(kernel, SOURCE, folder)} --device {device}'
    (folder / "run.sh").write_text(f'#!/bin/sh\ncd "$(dirname "$0")" && {command} "$@"\n')
    (folder / "run.sh").chmod(0o755)


def shrunk(kernel, target, message, folder):
    """Keeps each step, so that an interrupted search has still helped."""

    def still_fails(candidate):
        return failure(candidate, target).partition("\n")[0] == message.partition("\n")[0]

    return shrink(kernel, still_fails, lambda smaller: keep(smaller, target, folder))


def report(kernel, target, message, arguments):
    folder = arguments.keep / f"{kernel.name}-{target}"
    keep(kernel, target, folder)
    print(f"{kernel.name} on {target}: {message[:2000]}\nkept in {folder}\n", flush=True)
    if arguments.shrink:
        kernel = shrunk(kernel, target, message, folder)
        print(f"{kernel}{failure(kernel, target)[:2000]}\n", flush=True)


def main():
    arguments = parse_arguments()
    kernels = chosen_kernels(arguments.kernels, arguments.size)
    if arguments.show:
        print(source_of(kernels))
        return 0
    in_turn = itertools.cycle(t for t, (device, _) in TARGETS.items() if device == "cpu" and cpu_supports(t))
    trials = ((kernel, target) for kernel in kernels for target in arguments.target or [next(in_turn)])
    end = time.monotonic() + arguments.seconds
    trials = itertools.takewhile(lambda _: time.monotonic() < end, trials)
    count = failures = 0
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(arguments.jobs) as pool:
        os.environ.update(TOMBAC_CACHE=cache, TOMBAC_VERIFY="1")
        while failures < arguments.stop_after and (batch := list(itertools.islice(trials, arguments.jobs))):
            for trial, message in zip(batch, pool.map(lambda trial: failure(*trial), batch)):
                count, failures = count + 1, failures + bool(message)
                if message:
                    report(*trial, message, arguments)
    print(f"{failures} of {count} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
