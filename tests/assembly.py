"""With no GPU to run a test's kernel, NVIDIA's assembler can still say whether its PTX is valid."""

import hashlib
import itertools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from driver import TOOL

PTXAS = shutil.which("ptxas")
OPTIONS_WITH_VALUES = ("-D", "-I", "--constant")
TARGETS = itertools.cycle(["sm_75", "sm_90"])  # The oldest and the newest take different paths.
SEEN = set()


def compile_words(words):
    """The files, kernel and compiler options among the words of `tombac run`, as `tombac compile` takes them."""
    kept = []
    for before, word in itertools.pairwise(words):
        if word in OPTIONS_WITH_VALUES or before in OPTIONS_WITH_VALUES or re.match(r"-[DIf]|-std=|.*\.metal$", word):
            kept.append(word)
        elif before.endswith(".metal") and re.fullmatch(r"[\w:]+", word):
            kept += ["--only", word]
    return kept


def assemble(words, folder):
    """Compiles for CUDA what `tombac WORDS` ran in that folder, unless that has been done, and assembles it."""
    kept = compile_words(words)
    files = [folder / word for word in kept if word.endswith(".metal")]
    key = hashlib.sha256(repr((kept, [file.read_bytes() for file in files if file.is_file()])).encode()).digest()
    if not files or key in SEEN:
        return
    SEEN.add(key)
    target = next(TARGETS)
    with tempfile.TemporaryDirectory() as output:
        check([TOOL, "compile", "--link", "--jobs", "1", "--device", target, "-o", output, *kept], folder)
        for ptx in Path(output).glob("*.ptx"):
            check([PTXAS, "-O0", f"-arch={target}", "-o", os.devnull, ptx], folder)


def check(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)
    assert done.returncode == 0, f"the kernel does not build for CUDA: {command}\n{done.stderr}"
