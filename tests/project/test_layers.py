"""Includes point one way only."""

import re

import pytest
from driver import ROOT

BELOW_RUNTIME = {"base", "format"}
ON_RUNTIME = BELOW_RUNTIME | {"runtime"}
MAY_INCLUDE = {
    "base": set(),
    "format": {"base"},
    "compiler": BELOW_RUNTIME,
    "runtime": BELOW_RUNTIME,
    "cpu": ON_RUNTIME,
    "cuda": ON_RUNTIME,
    "bind": ON_RUNTIME,
    "parallel": ON_RUNTIME,
    "render": ON_RUNTIME,
    "tune": ON_RUNTIME | {"bind"},
    "check": ON_RUNTIME | {"cpu"},
    "ahead": ON_RUNTIME | {"cpu", "cuda", "parallel"},
    "cli": {"base"},
}
PARTS = sorted(folder.name for folder in (ROOT / "src").iterdir())


def includes(folder):
    for file in sorted(folder.rglob("*.[ch]")):
        for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', file.read_text(), re.MULTILINE):
            yield file.relative_to(ROOT), name


@pytest.mark.parametrize("part", PARTS)
def test_a_part_includes_only_what_lies_below_it(part):
    banned = (set(MAY_INCLUDE) - MAY_INCLUDE[part] - {part}) | {".."}
    if part != "compiler":
        banned.add("llvm-c")
    assert [f"{file}: {name}" for file, name in includes(ROOT / "src" / part) if name.split("/")[0] in banned] == []


def test_public_headers_and_examples_include_nothing_private():
    found = [*includes(ROOT / "include"), *includes(ROOT / "examples")]
    assert found
    assert [f"{file}: {name}" for file, name in found if name.split("/")[0] in MAY_INCLUDE] == []
