"""Seeded scenes against a plain rasteriser: the same pixels, in the same order, with the same values."""

import numpy as np
import pytest
from driver import close, same
from reference import CORNERS, Picture, assemble, solve_clipped

WIDTH, HEIGHT = 128, 64  # Powers of two, so that positions on the subpixel grid are exact.


def draw(tombac, options, positions, values, width=WIDTH, height=HEIGHT):
    size = f"zeros:{width}x{height}"
    return tombac(
        f"draw scenes.metal place mark color0={size}:rg32uint color1={size}:rgba32float {options}",
        save="color0 color1",
        in__position=np.float32(positions),
        in__value=np.float32(values),
    )


def scatter(rng, count, corners):
    """Primitives from under a pixel to far larger than the target. Many corners are on centres and share rows."""
    groups = -(-count // corners)
    centres = rng.uniform(-8, [WIDTH + 8, HEIGHT + 8], (groups, 2)).repeat(corners, 0)
    spreads = (2.0 ** rng.uniform(-1, rng.choice([4, 11], (groups, 1), p=[0.9, 0.1]))).repeat(corners, 0)
    grids = rng.choice([2, 256], (groups, 1)).repeat(corners, 0)
    pixels = np.rint((centres + spreads * rng.uniform(-1, 1, centres.shape)) * grids) / grids
    unit = np.column_stack([pixels / [WIDTH / 2, -HEIGHT / 2] + [-1, 1], rng.uniform(0.1, 0.9, len(pixels))])
    w = 2.0 ** rng.integers(-1, 2, (len(pixels), 1))
    return np.float32(np.hstack([unit * w, w])[:count]), np.float32(rng.integers(1, 24, count) / 4)


def agree(got, want):
    assert want.history[..., 0].mean() > 0.1
    same(got["color0"], want.history)
    errors = np.abs(got["color1"] - want.last).max(-1)
    assert np.quantile(errors, 0.99) < 1e-4 and errors.max() < 0.02  # Slivers lose some digits.


@pytest.mark.parametrize("kind", CORNERS)
@pytest.mark.parametrize("seed", range(3))
def test_scene(tombac, kind, seed):
    rng = np.random.default_rng(seed)
    count = (100, 700, 4000)[seed] * (1 if "strip" in kind else CORNERS[kind]) // (1 + 3 * ("strip" in kind)) + 100
    positions, values = scatter(rng, count, CORNERS[kind])
    instances, cull = (3, 1, 1)[seed], (None, "back", "front")[seed]
    options = f"--primitive {kind} --instances {instances} --cull {cull or 'none'}"
    want = Picture(WIDTH, HEIGHT).draw(assemble(kind, range(count)), positions, values, instances, cull)
    agree(draw(tombac, options, positions, values), want)


@pytest.mark.parametrize(("width", "height"), [(16384, 16), (512, 512)])
def test_a_few_large_triangles(tombac, width, height):
    positions, values = scatter(tombac.rng, 3 * 37, 3)
    positions[:, :2] = np.rint(tombac.floats(3 * 37, 2) * 1024 * 1.5) / 1024 * positions[:, 3:]
    want = Picture(width, height).draw(assemble("triangle", range(3 * 37)), positions, values)
    agree(draw(tombac, "", positions, values, width, height), want)


@pytest.mark.parametrize("kind", CORNERS)
@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_indices_with_restarts(tombac, kind, dtype):
    positions, values = scatter(tombac.rng, 60, 20)
    indices, restart = tombac.ints(60, 1500, dtype=dtype), np.iinfo(dtype).max
    indices[tombac.ints(200, 40)] = indices[[0, 31, 32, 1400]] = restart
    np.save(tombac.scratch / "indices.npy", indices)
    want = Picture(WIDTH, HEIGHT).draw(assemble(kind, indices.tolist(), restart), positions, values)
    same(draw(tombac, f"--primitive {kind} --indices indices.npy", positions, values)["color0"], want.history)


def test_an_indirect_draw_takes_its_ranges_from_the_buffer(tombac):
    positions, values = scatter(tombac.rng, 60, 20)
    indices = tombac.ints(50, 90, dtype=np.uint16) + 5
    indices[40] = 0xFFFF
    np.save(tombac.scratch / "indices.npy", indices)
    got = draw(tombac, "--primitive triangle-strip --indices indices.npy --indirect 999,2,7,-5,0", positions, values)
    shifted = [None if index == 0xFFFF else index - 5 for index in indices[7:].tolist()]
    same(got["color0"], Picture(WIDTH, HEIGHT).draw(assemble("triangle-strip", shifted), positions, values, 2).history)


def test_order_holds_across_batches(tombac_cpu):
    instances, corners = 500_000, [[-1, 1, 0, 1], [-0.5, 1, 0, 1], [-1, 0.5, 0, 1]]
    got = draw(tombac_cpu, f"--instances {instances}", corners, [0, 0, 0], 8, 8)["color0"]
    history = 0
    for instance in range(instances):
        history = (history * 31 + 200000 * instance + 1) % 2**32
    same(got[0, 0], [instances, history])


def test_triangles_that_leave_the_view(tombac):
    """Each instance of the reference is one triangle, with corners behind the eye or far to the side."""
    triangles = tombac.floats(40, 3, 4) * [3, 3, 1, 1] + [0, 0, 0.3, 0.4]
    triangles[::4, 0, :2] *= 1e5
    values = tombac.floats(40, 3)
    got = draw(tombac, "", triangles.reshape(-1, 4), values.ravel(), 50, 30)
    count, last, unsure = np.zeros((30, 50)), np.zeros((30, 50)), np.zeros((30, 50), bool)
    for corners, own in zip(np.float32(triangles), values, strict=True):
        weights, depth = solve_clipped(corners, 50, 30)
        limits = np.dstack([weights, depth, 1 - depth])
        slack = 0.01 * np.hypot(*np.gradient(limits, axis=(0, 1)))
        inside = (limits > 0).all(-1)
        unsure |= (limits > -slack).all(-1) & ~(limits > slack).all(-1)
        count += inside
        last[inside] = (weights @ own / weights.sum(-1))[inside]
    assert count.mean() > 1 and unsure.mean() < 0.1
    same(got["color0"][~unsure, 0], count[~unsure])
    close(got["color1"][~unsure, 0], last[~unsure], atol=5e-3)


@pytest.mark.parametrize("reach", [1e3, 1e7, 1e30])
def test_a_fan_of_huge_triangles_is_watertight(tombac, reach):
    angles = np.arange(24) * np.pi / 12  # Some edges run through pixel centres.
    rim = np.column_stack([np.cos(angles) * reach, np.sin(angles) * reach, np.zeros(24), np.ones(24)])
    rim[::5, 3] = -0.5
    hub = np.tile([1 / 64, 1 / 64, 0, 1], (24, 1))
    fan = np.stack([hub, rim, np.roll(rim, 1, 0)], 1).reshape(-1, 4)
    same(draw(tombac, "", fan, np.zeros(72), 64, 64)["color0"][..., 0], np.ones((64, 64)))


def test_a_line_is_clipped_behind_the_eye_and_far_to_the_side(tombac):
    ends = [[-1e6, 0.3, 0.5, 1], [1e6, 0.3, 0.5, 1], [0.01, -0.3, 0.5, 1], [2, 0.3, -0.5, -1]]
    want = np.zeros((16, 32))
    want[5], want[10, 16:] = 1, 1
    same(draw(tombac, "--primitive line", ends, np.zeros(4), 32, 16)["color0"][..., 0], want)


@pytest.mark.parametrize("kind", ["triangle", "line", "point"])
def test_no_position_or_index_faults(tombac, kind):
    nasty = np.float32([np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-40, 0, 1e9] + [1, -1, 0.5, 0.25] * 4)
    indices = np.concatenate([tombac.ints(3000, 900), tombac.ints(2**32 - 1, 300)])
    np.save(tombac.scratch / "indices.npy", tombac.rng.permutation(indices))
    positions, sizes = tombac.rng.choice(nasty, (3000, 4)), tombac.rng.choice(nasty, 3000)
    first, second = (draw(tombac, f"--primitive {kind} --indices indices.npy", positions, sizes, 37, 21) for _ in "12")
    same(first["color0"], second["color0"])
    assert first["color0"].any()


def test_a_vertex_function_cannot_be_led_out_of_its_buffer(tombac):
    np.save(tombac.scratch / "indices.npy", np.uint32([1, 2**32 - 2, 2**31, 2**28, 2]))
    line = "draw scenes.metal pull mark --primitive point --indices indices.npy color0=zeros:2x1:rg32uint"
    got = tombac(line, save="color0", positions=np.float32([[0, 0, 9, 1], [0.5, 0, 0, 1], [-0.5, 0, 0, 1]]))
    same(got["color0"], [1, 5, 1, 3])
