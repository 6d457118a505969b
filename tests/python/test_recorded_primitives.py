"""tombac.parallel, regions and bins, recorded into command buffers."""

import numpy as np
import pytest
import tombac
from driver import same
from tombac import Buffer, parallel

SOURCE = """#include <metal_stdlib>
using namespace metal;
kernel void tiles(device uint *image, const device uint2 *list, uint3 at [[thread_position_in_grid]])
{
    const uint2 texel = list[at.y] + at.xz;
    image[texel.y * 32 + texel.x] += 1;
}

kernel void box(device uint *image, constant uint2 &origin, uint2 at [[thread_position_in_grid]])
{
    image[(origin.y + at.y) * 32 + origin.x + at.x] += 10;
}

kernel void runs(device uint *seen, const device uint2 *list, const device uint *order,
                 uint group [[threadgroup_position_in_grid]], uint lane [[thread_index_in_threadgroup]])
{
    if (list[group].x + lane < list[group].y)
        seen[order[list[group].x + lane]] = 1;
}
"""


@pytest.fixture(scope="module")
def lib():
    return tombac.compile(SOURCE)


def test_a_count_stays_on_the_device(device):
    flags, keys = Buffer([1, 0, 1, 1, 0], np.uint8), Buffer([5, 9, -2, 3, 9], np.int32)
    kept, sums, most, chosen = *(Buffer.zeros(5, np.int32) for _ in range(3)), parallel.work_set()
    counter, appended = Buffer([0, 9], np.uint32), parallel.work_set()
    with tombac.Queue().command_buffer() as commands:
        parallel.compact(commands, flags, records=kept, source_records=keys, work_set=chosen, items_per_group=2)
        parallel.sort(commands, kept, sorted_keys=kept, count_from=chosen)
        parallel.scan(commands, kept, sums, inclusive=True, count_from=chosen)
        parallel.scan(commands, (keys, 8), total=(most, 4), operation="max", count=2)
        parallel.finish_append(commands, (counter, 4), appended, capacity=6)
    same(sums.numpy(), [-2, 1, 6, 0, 0])
    same(most.numpy(), [0, 3, 0, 0, 0])
    same(chosen.numpy()["groups"], [2, 1, 1])
    assert appended.numpy()[["count", "wanted", "overflowed"]].item() == (6, 9, 1) and not counter.numpy().any()


def test_regions(lib, device):
    regions, image = tombac.Regions(32, 16, tile=(8, 8), group_size=(8, 4)), Buffer.zeros((16, 32), np.uint32)
    mask = np.float32([[0, 1, 0, 0], [0, 0, 1, 0]])
    with tombac.Queue().command_buffer() as commands:
        regions.mark(commands, tombac.Texture(mask))
        regions.select(commands)
        with commands.compute_encoder() as encoder:
            encoder.set_pipeline(lib.tiles.pipeline())
            encoder.set_buffer(image, 0, 0)
            regions.dispatch(encoder, 1)
        regions.select_box(commands)
        with commands.compute_encoder() as encoder:
            encoder.set_pipeline(lib.box.pipeline())
            encoder.set_buffer(image, 0, 0)
            regions.dispatch_box(encoder, 1)
            parallel.dispatch_around(encoder, parallel.Volume((4, 4, 0.5), radius=1), (32, 16), (8, 8), 1)
    same(regions.flags.numpy(), mask)
    same(image.numpy(), np.kron([[10, 11, 10, 0], [0, 10, 11, 0]], np.ones((8, 8))))


def test_bins(lib, device):
    points = Buffer([[0.5, 0, 0, 9], [3.5, 0, 0, 9], [0.9, 0, 0, 9]], np.float32)
    bins, near = tombac.Bins.empty(3, 0, (3.9, 0, 0), cell=1), parallel.Volume((0.4, 0, 0), radius=0.2)
    seen = Buffer.zeros(3, np.uint32)
    with tombac.Queue().command_buffer() as commands:
        bins.fill(commands, points)
        bins.select(commands, near)
        with commands.compute_encoder() as encoder:
            encoder.set_pipeline(lib.runs.pipeline())
            encoder.set_buffer(seen, 0, 0)
            bins.dispatch(encoder, 1)
    same(seen.numpy(), [1, 0, 1])
    same(bins.order.numpy(), [0, 2, 1])
    same(bins.starts.numpy(), [0, 2, 2, 2, 3])
    same(bins.in_sphere(near.centre, near.radius), [0])
