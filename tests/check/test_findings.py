"""Every kind of finding, on just the lines where it belongs."""

import re
from pathlib import Path

import pytest
from driver import FOUND, OK, same

ONE_GROUP = "--groups 1 --group-size 64"
LAUNCHES = {
    "bounds": f"in=zeros:64 out=zeros:1024 links.far=zeros:8 scratch=64 image=zeros:8x8 {ONE_GROUP}",
    "races": "data=zeros:2048 bytes=zeros:130 --groups 2 --group-size 64",
    "unset": f"out=zeros:1024 pairs=zeros:128 zero=0 {ONE_GROUP}",
    "matrices": "out=zeros:192 --threads 32",
    "domains": "x=-2 out=zeros:4",
    "waiting": f"out=zeros:64 {ONE_GROUP} --timeout 10",
    "uneven": f"out=zeros:64 {ONE_GROUP}",
}


def marks(kernel):
    """The findings that the comments ask for, from the end of the kernel before to the end of this one."""
    found, current = set(), None
    for number, line in enumerate((Path(__file__).parent / "faults.metal").read_text().splitlines(), 1):
        if start := re.match(r"kernel void (\w+)", line):
            current = start[1]
        if mark := re.search(r"// <- ([\w-]+)(\?)?$", line):
            found.add((number, mark[1], "warning" if mark[2] else "error"))
        if line == "}" and current == kernel:
            return found
        if line == "}" and current:
            found, current = set(), None
    raise LookupError(kernel)


@pytest.mark.parametrize("kernel", LAUNCHES)
def test_the_marked_lines_are_reported_and_no_others(tombac_cpu, kernel):
    result = tombac_cpu(f"check faults.metal {kernel} {LAUNCHES[kernel]} --strict --json", status=FOUND)
    got = {(finding["line"], finding["kind"], finding["severity"]) for finding in result.json["findings"]}
    assert got == marks(kernel), result.stderr


def test_fences_and_an_atomic_hand_data_between_threadgroups(tombac_cpu):
    line = "check faults.metal handed_over parts=zeros:4 done=0 total=0 --groups 4 --group-size 1 --strict"
    same(tombac_cpu(line, save="total", status=OK)["total"], [10])
