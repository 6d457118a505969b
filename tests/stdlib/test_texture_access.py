"""Every type of texture at integer coordinates: sizes, layers, faces, bounds and atomics."""

import numpy as np
import pytest
from driver import COMPILE_ERROR, same


def test_each_type_reads_its_own_coordinates_and_zero_outside(tombac):
    source = """
        kernel void reads(texture1d<float> line, texture1d_array<float> lines, texture2d_array<float> layers,
                          texture3d<float> volume, texturecube<float> cube, texturecube_array<float> cubes,
                          depth2d<float> depth, texture_buffer<float> run, device float *out, device uint *sizes,
                          uint3 at [[thread_position_in_grid]])
        {
            const float found[] = {
                line.read(at.x).x, lines.read(ushort(at.x), at.y).x, layers.read(at.xy, at.z).x,
                volume.read(ushort3(at)).x, cube.read(at.xy, at.z).x, cubes.read(at.xy, at.z, 1).x, depth.read(at.xy),
                run.read(at.x).x, layers.read(at.xy, at.z, 1).x, volume.read(at).w,
            };
            for (uint k = 0; k < 10; k++) out[((k * 7 + at.z) * 7 + at.y) * 7 + at.x] = found[k];
            const uint known[] = {
                line.get_width(), lines.get_array_size(), layers.get_height(), layers.get_height(1), volume.get_depth(),
                volume.get_depth(9), cubes.get_array_size(), cube.get_num_mip_levels(), is_null_texture(depth),
            };
            if (all(at == 0))
                for (uint k = 0; k < 9; k++) sizes[k] = known[k];
        }"""
    shapes = {"line": [5], "lines": [3, 5], "layers": [2, 4, 5], "volume": [3, 4, 5], "cube": [6, 4, 4]}
    shapes |= {"cubes": [12, 4, 4], "depth": [4, 5], "run": [6]}
    arrays = {name: tombac.floats(*shape) for name, shape in shapes.items()}
    got = tombac.run(source, "out=zeros:3430 sizes=zeros:9 --threads 7x7x7", save="out sizes", **arrays)
    found = got["out"].reshape(10, 7, 7, 7)
    for values, array in zip(found, (arrays | {"cubes": arrays["cubes"][6:]}).values()):
        same(values, np.broadcast_to(np.pad(array, [(0, 7 - size) for size in array.shape]), values.shape))
    assert not found[8].any(), "a level that does not exist reads as zero"
    assert (found[9] == 1).all(), "a missing alpha is 1, even outside"
    same(got["sizes"], [5, 3, 4, 2, 3, 1, 2, 1, 0])


def test_writes_outside_are_dropped(tombac):
    source = """
        kernel void writes(texture3d<short, access::write> volume, texturecube_array<short, access::write> cubes,
                           uint3 at [[thread_position_in_grid]])
        {
            const uint3 wrapped = at - 1;
            const short mark = 100 * wrapped.z + 10 * wrapped.y + wrapped.x - 500;
            volume.write(mark, wrapped);
            volume.write(7, wrapped, 1);
            cubes.write(mark, wrapped.xy, wrapped.z, 0);
        }"""
    got = tombac.run(
        source, "volume=zeros:5x4x3:r16sint cubes=zeros:4x4x12:r16sint --threads 9x9x9", save="volume cubes"
    )
    z, y, x = np.mgrid[:12, :4, :5]
    marks = 100 * z + 10 * y + x - 500
    same(got["volume"], marks[:3])
    same(got["cubes"], (marks * (z < 6))[..., :4])


def test_texture_atomics(tombac):
    source = """
        kernel void count(texture2d<uint, access::read_write> bins, texture2d_array<int, access::read_write> marks,
                          uint i [[thread_position_in_grid]])
        {
            bins.atomic_fetch_add(uint2(i % 5, i % 3), i);
            marks.atomic_fetch_min(uint2(0), 0, -int(i));
            int4 seen = marks.atomic_load(uint2(0), 1);
            while (!marks.atomic_compare_exchange_weak(uint2(0), 1, &seen, seen + 2)) {}
        }"""
    got = tombac.run(source, "bins=zeros:4x3:r32uint marks=zeros:1x1x2:r32sint --threads 150", save="bins marks")
    i = np.arange(150)
    same(got["bins"], np.bincount(i % 3 * 5 + i % 5, i).reshape(3, 5)[:, :4])
    same(got["marks"], [-149, 300])


@pytest.mark.parametrize(
    ("access", "call"),
    [("read", "write(0, uint2(0))"), ("write", "read(uint2(0))"), ("read_write", "sample(sampler(), 0)")],
)
def test_access_is_enforced(tombac_cpu, access, call):
    source = tombac_cpu.source(f"kernel void bad(texture2d<float, access::{access}> image) {{ image.{call}; }}")
    tombac_cpu(f"info {source}", status=COMPILE_ERROR).says(call.split("(")[0], "test.metal:")
