"""`#pragma unroll N` on a loop whose length is known only at run time."""

import numpy as np
import pytest
from driver import same

SUMS = """
kernel void k(const device float *in, device float *out, constant int &n, uint i [[thread_position_in_grid]])
{
    float own = 0, all = 0;
#pragma unroll N
    for (int j = 0; j < n + int(i % 3); j++)
        own += precise::sqrt(in[j]);
#pragma unroll N
    for (int j = 0; j < n; j++)
        all += simd_sum(in[j]);
    out[i] = own + all;
}"""


@pytest.mark.parametrize("n", [0, 11])
def test_the_turns_that_are_left_over_still_run(tombac, n):
    roots = np.arange(1, 17, dtype=np.float32)
    got = tombac.run(SUMS, f"-DN=4 n={n} out=zeros:32 --threads 32", in_=roots**2, save="out")["out"]
    same(got, [roots[: n + i % 3].sum() + 32 * (roots[:n] ** 2).sum() for i in range(32)])


@pytest.mark.parametrize(("count", "copies"), [(1, 1), (6, 7)])
def test_ptx_has_that_many_copies_and_one_for_the_rest(tombac_cpu, count, copies):
    tombac_cpu(f"compile {tombac_cpu.source(SUMS)} -DN={count} --device sm_90 -o code")
    assert (tombac_cpu.scratch / "code" / "k.ptx").read_text().count("sqrt.") == copies
