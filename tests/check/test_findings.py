"""Every kind of finding, on just the lines where it belongs.

In `kernels/`, each `// check` comment launches the kernel below it. A line that must be reported ends in its kind, with
"?" for a warning, and no other line may be. A marked function belongs to the next kernel.
"""

import re
from pathlib import Path

import pytest
from driver import FOUND, OK


def launches():
    for path in sorted((Path(__file__).parent / "kernels").glob("*.metal")):
        kernel, arguments, marks = None, [], set()
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if line.startswith("// check "):
                arguments.append(line.removeprefix("// check "))
            elif start := re.match(r"kernel void (\w+)", line):
                kernel = start[1]
            elif mark := re.search(r"// <- ([\w-]+)(\?)?$", line):
                marks.add((number, mark[1], "warning" if mark[2] else "error"))
            elif line == "}" and kernel:
                assert arguments, f"nothing launches {kernel}"
                yield from (pytest.param(f"{path} {kernel} {each}", marks, id=kernel) for each in arguments)
                kernel, arguments, marks = None, [], set()


@pytest.mark.parametrize(("launch", "marks"), launches())
def test_the_marked_lines_are_reported_and_no_others(tombac_cpu, launch, marks):
    result = tombac_cpu(f"check {launch} --strict --json", status=FOUND if marks else OK)
    got = {(finding["line"], finding["kind"], finding["severity"]) for finding in result.json["findings"]}
    assert got == marks, result.stderr
