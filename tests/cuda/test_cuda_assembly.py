"""The check that every test kernel's PTX assembles, and what that PTX should hold."""

import assembly
import pytest


def test_compiler_options_are_picked_from_a_run():
    line = "run a.metal k x=zeros:4 -D N=2 -fno-fast-math --threads 4 --constant c=1 --save x=x.npy"
    assert " ".join(assembly.compile_words(line.split())) == "a.metal --only k -D N=2 -fno-fast-math --constant c=1"


@pytest.mark.skipif(not assembly.PTXAS, reason="ptxas is not installed")
def test_kernel_that_does_not_build_fails_the_check(tombac_cpu):
    source = tombac_cpu.source("kernel void k(device int *x) { threadgroup int t[9000]; t[*x] = 1; *x = t[x[1]]; }")
    with pytest.raises(AssertionError, match="36000"):
        assembly.assemble(["run", source], tombac_cpu.scratch)


def test_ptx_uses_tensor_cores_texture_units_and_wide_loads(tombac_cpu):
    source = """
    kernel void k(const device half *a, device float *c, device float4 *v, texture2d<float> image, sampler how)
    {
        simdgroup_half8x8 m;
        simdgroup_float8x8 product;
        simdgroup_load(m, a);
        simdgroup_multiply(product, m, m);
        simdgroup_store(product, c);
        v[0] = v[1] + image.sample(how, v[2].xy);
    }"""
    tombac_cpu(f"compile {tombac_cpu.source(source)} --device sm_75 -o code")
    (ptx,) = (file.read_text() for file in (tombac_cpu.scratch / "code").iterdir())
    for instruction in ("mma.sync", "tex.2d", "ld.global.v4.f32", "st.global.v4.f32"):
        assert instruction in ptx
