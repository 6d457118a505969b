"""Faulty kernels of the kinds that public bug reports describe, each with its mended twin."""

import numpy as np
import pytest
from driver import BAD_INPUT, FOUND, marked_lines

CASES = [
    ("edge_write.metal", "out-of-bounds", "image=zeros:640x360 --groups 27x15 --group-size 24x24"),
    ("in_place_stencil.metal", "race", "image=zeros:64x64:r32float next=zeros:64x64:r32float --threads 64x64"),
    ("missing_barrier.metal", "race", "row=random:256 --groups 1 --group-size 128"),
    ("scratch_reused.metal", "race", "row=random:128 --groups 1 --group-size 128"),
    ("barrier_across_groups.metal", "race", "total=0 --groups 4 --group-size 64"),
    ("discarded_load.metal", "out-of-bounds", "in=random:100 out=zeros:128 n=100 --threads 128"),
    ("index_overflow.metal", "overflow", "table=zeros:8 out=zeros:8 stride=40000 skipped=2800000000 --threads 8"),
    ("odd_offset.metal", "misaligned", "bytes=zeros:65 offset=1 --threads 16"),
    ("fast_tanh.metal", "fast-math", "x=0.5,-1,100"),
    ("divergent_barrier.metal", "barrier-divergence", "out=zeros:128 --groups 1 --group-size 128"),
    ("unwritten_slots.metal", "uninitialized", "in=random:128 out=zeros:1 --groups 1 --group-size 128"),
]


@pytest.mark.parametrize(("source", "kind", "arguments"), CASES, ids=[case[0] for case in CASES])
def test_a_fault_is_found_at_a_marked_line_and_its_mended_twin_is_clean(tombac_cpu, source, kind, arguments):
    line = f"check {source} {arguments} --strict --json"
    findings = tombac_cpu(line, status=FOUND).json["findings"]
    lines = marked_lines(tombac_cpu.folder / source, kind)
    assert any(each["kind"] == kind and each["line"] in lines for each in findings), findings
    assert len(findings) <= 4
    assert tombac_cpu(f"{line} -DFIXED").json["findings"] == []


def test_the_edge_is_named(tombac_cpu):
    for launch, first, count in (
        ("--groups 27x15 --group-size 24x24", [640, 0, 0], 8 * 360),
        ("--groups 40x23 --group-size 16x16", [0, 360, 0], 8 * 640),
    ):
        line = f"check edge_write.metal image=zeros:640x360 {launch}"
        (finding,) = tombac_cpu(line + " --json", status=FOUND).json["findings"]
        assert (finding["thread"], finding["count"]) == (first, count), finding
        tombac_cpu(line, status=FOUND).says("edge_write.metal:", "image", "640x360")


def test_a_binding_shorter_than_its_type_is_refused(tombac_cpu):
    (tombac_cpu.scratch / "k.metal").write_text(
        "#include <metal_stdlib>\nstruct P { float a; float3 b; float c; };\n"
        "kernel void k(constant P &p, device float *out) { *out = p.c; }\n"
    )
    np.zeros(5, np.float32).tofile(tombac_cpu.scratch / "p.bin")
    tombac_cpu("check k.metal p=p.bin out=zeros:1", status=BAD_INPUT).says("20", "48")
