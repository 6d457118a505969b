"""lib.draw."""

import numpy as np
import pytest
import tombac
from driver import same

SOURCE = """#include <metal_stdlib>
using namespace metal;
struct In { float2 position [[attribute(0)]]; };

vertex float4 place(In in [[stage_in]], constant float &scale) { return float4(in.position * scale, 0.5, 1); }

fragment float4 copy(float4 at [[position]], texture2d<float> source, constant float &scale)
{
    return source.read(uint2(at.xy)) * scale;
}
"""
QUAD = np.array([[-1, 1], [1, 1], [-1, -1], [1, -1]])


@pytest.fixture(scope="module")
def lib():
    return tombac.compile(SOURCE)


def test_into_arrays_and_textures(lib, device):
    source, target = np.arange(16, dtype=np.float32).reshape(4, 4), np.ones((4, 4), np.float32)
    common = {"in_": {"position": QUAD}, "source": source, "vertex": {"scale": 0.5}, "fragment": {"scale": 2}}
    want = np.ones((4, 4))
    want[1:3, 1:3] += 2 * source[1:3, 1:3]
    lib.draw("place", "copy", indices=[0, 1, 2, 2, 1, 3], blend="add", color0=target, **common)
    same(target, want)
    texture = tombac.Texture(np.ones((4, 4), np.float32))
    for counts in ({"vertices": 0}, {"indirect": [4, 1, 0, 0], "cull": "front"}, {"vertices": 4, "cull": "back"}):
        lib.draw("place", "copy", primitive="triangle-strip", blend="add", color0=texture, **counts, **common)
    same(texture.numpy(), want)


def test_mistakes_are_named(lib):
    with pytest.raises(tombac.ArgumentError, match="vertex.scale"):
        lib.draw("place", "copy", scale=1)
    with pytest.raises(tombac.ArgumentError, match="triangle-strip"):
        lib.draw("place", "copy", primitive="fan")
