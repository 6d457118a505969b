"""Runs the command-line tool for the tests, with NumPy arrays in and out."""

import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
TOOL = Path(os.environ.get("TOMBAC_TOOL", ROOT / "build" / "tombac")).resolve()
OK, FOUND, BAD_INPUT, COMPILE_ERROR, DEVICE_FAULT = range(5)

# Line numbers stay those of the test's own text.
PRELUDE = "#include <metal_stdlib>\nusing namespace metal;\n#line 1\n"


@dataclass
class Result:
    stdout: str
    stderr: str
    saved: dict

    def __getitem__(self, name):
        return self.saved[name]

    @property
    def json(self):
        return json.loads(self.stdout)

    def says(self, *words):
        for word in words:
            assert str(word) in self.stderr, f"the message lacks {word!r}:\n{self.stderr}"
        return self


class Driver:
    """The tool, in a scratch folder, on one device."""

    def __init__(self, device, scratch, folder):
        self.device = device
        self.scratch = scratch
        self.folder = folder
        self.environment = {"TOMBAC_DEVICE": device}
        self.rng = np.random.default_rng(1)
        self.after_run = None  # Called with the words and the folder of each `run` that succeeds.

    def __call__(self, line, /, save="", status=OK, **arrays):
        """Run `tombac LINE` with `arrays` bound, and read back the names in `save`.

        A word that names a .metal file beside the test stands for that file. In an array's name, `__` stands for a
        dot, and a last `_` is dropped, as in `in_`.
        """
        words = [self._resolve(word) for word in shlex.split(line)]
        for key, array in arrays.items():
            name = key.replace("__", ".").removesuffix("_")
            np.save(self.scratch / f"{name}.npy", array)
            words.append(f"{name}={name}.npy")
        for name in save.split():
            words += ["--save", f"{name}={name}.out.npy"]
        done = subprocess.run(
            [TOOL, *words],
            cwd=self.scratch,
            env=os.environ | self.environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )
        assert done.returncode == status, f"exit {done.returncode}, not {status}: {shlex.join(words)}\n{done.stderr}"
        if self.after_run and status == OK and words[0] == "run":
            self.after_run(words, self.scratch)
        saved = {name: np.load(self.scratch / f"{name}.out.npy") for name in save.split()}
        return Result(done.stdout, done.stderr, saved)

    def source(self, text, name="test.metal"):
        """Write Metal source to a file and return its name. Text with no #include gets <metal_stdlib>."""
        (self.scratch / name).write_text(text if "#include" in text else PRELUDE + text)
        return name

    def run(self, text, line="", /, **more):
        """`tombac run` on inline source. `line` holds the kernel's name, bindings and options."""
        return self(f"run {self.source(text)} {line}", **more)

    def floats(self, *shape, low=-1, high=1):
        return self.rng.uniform(low, high, shape).astype(np.float32)

    def ints(self, high, *shape, dtype=np.uint32):
        return self.rng.integers(0, high, shape).astype(dtype)

    def _resolve(self, word):
        beside = self.folder / word
        return str(beside) if word.endswith(".metal") and beside.exists() else word


def _flat(got, want):
    got, want = np.ravel(got), np.ravel(want)
    assert got.size == want.size, f"{got.size} values, not {want.size}"
    return got, want


def same(got, want):
    """Equal value by value, whatever the shapes. NaN equals NaN."""
    np.testing.assert_array_equal(*_flat(got, want))


def exactly(got, want, dtype):
    """The same values in the same shape, and of this dtype."""
    assert (got.dtype, got.shape) == (np.dtype(dtype), np.shape(want))
    same(got, want)


def close(got, want, rtol=1e-5, atol=1e-6):
    np.testing.assert_allclose(*(array.astype(np.float64) for array in _flat(got, want)), rtol=rtol, atol=atol)


def marked_lines(source, marker):
    """Numbers of the lines that end in the comment `// <- marker`."""
    lines = source.read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.rstrip().endswith(f"// <- {marker}")]
