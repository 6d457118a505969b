"""Faulty kernels of the kinds that public bug reports describe, each with its mended twin."""

import numpy as np
from driver import BAD_INPUT, FOUND, checker_case

checker_case("edge_write.metal", "out-of-bounds", "image=zeros:640x360 --groups 27x15 --group-size 24x24")
checker_case("in_place_stencil.metal", "race", "image=zeros:64x64:r32float next=zeros:64x64:r32float --threads 64x64")
checker_case("missing_barrier.metal", "race", "row=random:256 --groups 1 --group-size 128")
checker_case("scratch_reused.metal", "race", "row=random:128 --groups 1 --group-size 128")
checker_case("barrier_across_groups.metal", "race", "total=0 --groups 4 --group-size 64")
checker_case("discarded_load.metal", "out-of-bounds", "in=random:100 out=zeros:128 n=100 --threads 128")
checker_case(
    "index_overflow.metal", "overflow", "table=zeros:8 out=zeros:8 stride=40000 skipped=2800000000 --threads 8"
)
checker_case("odd_offset.metal", "misaligned", "bytes=zeros:65 offset=1 --threads 16")
checker_case("fast_tanh.metal", "fast-math", "x=0.5,-1,100")
checker_case("divergent_barrier.metal", "barrier-divergence", "out=zeros:128 --groups 1 --group-size 128")
checker_case("unwritten_slots.metal", "uninitialized", "in=random:128 out=zeros:1 --groups 1 --group-size 128")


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
