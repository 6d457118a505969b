"""Runs a kernel with the tool, and compares its buffers with the model's."""

import shlex

import numpy as np

from .datatypes import initial_contents

# Ways to run a kernel: the device, and the environment that picks its code.
TARGETS = {
    "avx512": ("cpu", {"TOMBAC_CPU": "avx512"}),
    "avx2": ("cpu", {"TOMBAC_CPU": "avx2"}),
    "x86-64": ("cpu", {"TOMBAC_CPU": "x86-64"}),
    "generic": ("cpu", {"TOMBAC_GENERIC": "1"}),
    "cuda": ("cuda", {}),
    "cuda-generic": ("cuda", {"TOMBAC_GENERIC": "1"}),
}
CPU_FLAGS = {"avx512": "avx512vl", "avx2": "avx2"}


def cpu_supports(target):
    with open("/proc/cpuinfo") as info:
        return target not in CPU_FLAGS or CPU_FLAGS[target] in info.read().split()


def command_line(kernel, source, folder):
    """Also writes the input files that it names."""
    words = ["run", source, kernel.name, *kernel.launch.options()]
    for array in kernel.arrays:
        if array.bound:
            words.append(f"{array.name}={-(-array.length * array.element.size // 16) * 16}")
        elif array.is_buffer:
            path = folder / f"{array.name}.bin"
            if not path.exists():
                path.write_bytes(initial_contents(array).view(np.uint8))
            words.append(f"{array.name}={path.name}")
    for array in kernel.expected():
        words += ["--save", f"{array.name}={array.name}.got"]
    return shlex.join(words)


def differences(kernel, source, tombac, target):
    """A line for each buffer field that is wrong. `source` names a file that holds the kernel."""
    device, environment = TARGETS[target]
    tombac.environment = {"TOMBAC_DEVICE": device, **environment}
    # On a GPU, a time-out would change the code under test.
    tombac(command_line(kernel, source, tombac.scratch) + " --timeout 20" * (device == "cpu"))
    lines = []
    for array, want in kernel.expected().items():
        got = np.fromfile(tombac.scratch / f"{array.name}.got", want.dtype)
        for path, _, _ in array.element.fields:
            ours, theirs = want["element" + path], got["element" + path]
            wrong = np.flatnonzero(ours != theirs)
            if wrong.size:
                first = f"{array.name}[{wrong[0]}]{path} is {theirs[wrong[0]]}, not {ours[wrong[0]]}"
                lines.append(f"{first}; {wrong.size} differ, at {', '.join(map(str, wrong[:8]))}")
    return lines
