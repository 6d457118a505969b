"""The program that opens docs/c-api.md."""

import os
import re
import subprocess

from driver import ROOT, TOOL


def test_the_first_program_doubles_its_numbers(device, tmp_path):
    source = re.search(r"```c\n(.*?)```", (ROOT / "docs" / "c-api.md").read_text(), re.DOTALL)[1]
    build = TOOL.parent
    flags = ["-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", f"-L{build}", "-ltombac", f"-Wl,-rpath,{build}"]
    subprocess.run(["cc", "-x", "c", "-", *flags, "-o", tmp_path / "first"], input=source, text=True, check=True)

    def run(name):
        environment = os.environ | {"TOMBAC_DEVICE": name}
        return subprocess.run(tmp_path / "first", env=environment, capture_output=True, text=True, check=False)

    assert run(device).stdout == "2 4 6 8\n"
    assert "no device 'abacus'" in run("abacus").stderr
