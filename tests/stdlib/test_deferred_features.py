"""A function that needs a feature that Tombac lacks is refused by name, and its neighbours still run."""

import pytest
from driver import COMPILE_ERROR, same

SOURCE = """
kernel void samples(texture2d_ms<float> image, device float *out) { *out = image.read(uint2(0), 1).x; }
kernel void slope(device float *out) { *out = dfdx(*out); }
kernel void ordinary(device float *out) { *out = 2; }
"""


@pytest.mark.parametrize(("kernel", "words"), [("samples", "multisampl"), ("slope", "dfdx")])
def test_refused_by_name(tombac_cpu, kernel, words):
    tombac_cpu.run(SOURCE, f"{kernel} out=0", status=COMPILE_ERROR).says(words, "test.metal:")


def test_the_rest_of_the_file_runs(tombac_cpu):
    same(tombac_cpu.run(SOURCE, "ordinary out=0", save="out")["out"], 2)
