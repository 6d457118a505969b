"""Vertex and fragment functions through the rasteriser."""

import numpy as np
from driver import close, same

QUAD = np.array([[-1, 1], [1, 1], [-1, -1], [1, -1]])  # as a strip: clockwise on screen


def corners(xy, z=0.5, w=1.0):
    z, w = (np.broadcast_to(v, len(xy)) for v in (z, w))
    return (np.column_stack([xy, z, np.ones(len(xy))]) * w[:, None]).astype(np.float32)


def draw(tombac, options, position, colour, fragment="shade", size="32x16", **arrays):
    colour = np.broadcast_to(np.float32(colour), position.shape)
    return tombac(
        f"draw draw.metal pass {fragment} color0=zeros:{size}:rgba32float {options}",
        save="color0",
        in__position=position,
        in__colour=colour,
        **arrays,
    )["color0"]


def test_shared_edges_cover_each_pixel_once(tombac):
    n = 9
    grid = np.stack(np.meshgrid(np.linspace(-1, 1, n), np.linspace(-1, 1, n)), -1)
    grid[1:-1, 1:-1] += tombac.rng.integers(-3, 4, (n - 2, n - 2, 2)) / 64  # half of these fall on pixel centres
    first = (np.arange(n - 1)[:, None] * n + np.arange(n - 1)).ravel()
    np.save(tombac.scratch / "mesh.npy", (first[:, None] + [0, 1, n, n, 1, n + 1]).astype(np.uint16).ravel())
    close(
        draw(tombac, "--indices mesh.npy --blend add", corners(grid.reshape(-1, 2)), 1, size="64x64"),
        np.ones((64, 64, 4)),
    )


def test_top_and_left_edges_are_in(tombac):
    pixels = np.array([[2.5, 1.5], [6.5, 1.5], [2.5, 4.5], [6.5, 4.5]])
    want = np.zeros((16, 32))
    want[1:4, 2:6] = 1
    close(
        draw(tombac, "--vertices 4 --primitive triangle-strip", corners(pixels / [16, -8] + [-1, 1]), 1)[..., 0], want
    )


def test_perspective_correct(tombac):
    got = draw(tombac, "--vertices 4 --primitive triangle-strip", corners(QUAD, w=[1, 3, 1, 3]), [[0], [1], [0], [1]])
    s = (np.arange(32) + 0.5) / 32
    close(got[..., 0], np.tile(s / 3 / (1 - s + s / 3), (16, 1)), atol=1e-4)


def test_clipped_at_near_and_far(tombac):
    got = draw(tombac, "--vertices 4 --primitive triangle-strip", corners(QUAD, z=[-0.5, 1.5, -0.5, 1.5]), 1)
    close(got[..., 0], np.tile(np.repeat([0, 1, 1, 0], 8), (16, 1)))


def test_clockwise_is_the_front(tombac):
    assert draw(tombac, "--vertices 4 --primitive triangle-strip --cull back", corners(QUAD), 1).all()
    assert not draw(tombac, "--vertices 4 --primitive triangle-strip --cull front", corners(QUAD), 1).any()


def test_depth_and_primitive_order(tombac):
    layers = 200
    triangles = np.tile([[-1, 1], [3, 1], [-1, -3]], (layers, 1))
    depth, colour = (tombac.rng.permutation(layers) + 1) / 256, tombac.floats(layers, 4, low=0)
    position, colours = corners(triangles, z=depth.repeat(3)), colour.repeat(3, 0)
    close(
        draw(tombac, "--vertices 600 --depth less", position, colours), np.tile(colour[depth.argmin()], 512), atol=1e-5
    )
    want = np.zeros(3)
    for *rgb, alpha in colour:
        want = np.array(rgb) * alpha + want * (1 - alpha)
    close(draw(tombac, "--vertices 600 --blend alpha", position, colours)[..., :3], np.tile(want, 512), atol=1e-4)


def test_derivatives_and_discard(tombac):
    colour = [[0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0]]
    got = draw(tombac, "--vertices 4 --primitive triangle-strip", corners(QUAD), colour, fragment="slope")
    y, x = np.mgrid[:16, :32] + 0.5
    close(got, np.stack(np.broadcast_arrays(1 / 32, 1 / 16, x, y), -1) * (x >= 8)[..., None], atol=1e-5)


def test_regions_culled_by_the_vertex_function(tombac):
    busy, source = tombac.ints(2, 4, 8, dtype=np.uint8), tombac.floats(512, 1024)
    got = tombac(
        "draw draw.metal region negate --vertices 192 regions=8,4 color0=zeros:1024x512:r32float",
        save="color0",
        busy=busy,
        source=source,
    )
    same(got["color0"], -source * np.kron(busy, np.ones((128, 128), np.float32)))


def test_instanced_points_drawn_indirectly(tombac):
    centres = np.array([[-0.75, 0.75], [-0.25, 0.75], [0.25, 0.75], [0.75, 0.75]], np.float32)
    got = tombac(
        "draw draw.metal sprite label --primitive point --indirect 2,3,1,0 color0=zeros:32x32:rgba32float",
        save="color0",
        centres=centres,
    )
    want = np.zeros((32, 32, 4))
    v, u = (np.mgrid[:4, :4] + 0.5) / 4
    for copy in range(3):
        for point in (1, 2):
            want[8 * copy + 2 : 8 * copy + 6, 8 * point + 2 : 8 * point + 6] = np.stack(
                np.broadcast_arrays(10 * copy + point + 1, u, v, 1), -1
            )
    close(got["color0"], want, atol=1e-4)
