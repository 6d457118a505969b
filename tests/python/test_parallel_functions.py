"""The parallel primitives, as functions of arrays."""

import numpy as np
import pytest
import tombac
from driver import close, exactly, same

WEIGHTS = [0, 1, 0, 0, 0, 2, 1, 0]


def test_scan_compact_expand_and_argsort(device):
    exactly(tombac.scan(WEIGHTS), [0, 0, 1, 1, 1, 1, 3, 4, 4], "u4")
    exactly(tombac.scan([-1, 3]), [0, -1, 2], "i4")
    exactly(tombac.scan(np.array([0.5, 1])), [0, 0.5, 1.5], "f4")
    for flags in (WEIGHTS, np.array(WEIGHTS) > 0, np.array(WEIGHTS) * 0.25, np.array(WEIGHTS) << 40):
        exactly(tombac.compact(flags), [1, 5, 6], "u4")
    exactly(tombac.expand(WEIGHTS), [1, 5, 5, 6], "u4")
    exactly(tombac.argsort(WEIGHTS), np.argsort(WEIGHTS, kind="stable"), "u4")
    same(tombac.scan(tombac.compact(tombac.Buffer(WEIGHTS, np.uint32))).numpy(), [0, 1, 6, 12])


def test_keys_of_64_bits_are_not_narrowed():
    for keys in (
        np.array([1 + 1e-12, -1, 1, -1 - 1e-12, 1e300]),
        np.array([2**40, -(2**40), 3, -1]),
        np.uint64([2**63, 5]),
    ):
        exactly(tombac.argsort(keys), np.argsort(keys), "u4")


def test_nothing_at_all(device):
    empty = np.zeros(0, np.uint32)
    same(tombac.scan(empty), [0])
    for got in (tombac.compact(empty), tombac.expand(empty), tombac.expand([0, 0]), tombac.argsort(empty)):
        assert got.shape == (0,)
    assert tombac.bin_points(np.zeros((0, 3)), 1).in_sphere((0, 0, 0), 1).shape == (0,)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tombac.scan([2**31, 2**31]), "cannot hold"),
        (lambda: tombac.expand([1, -1]), "-1"),
        (lambda: tombac.expand([2**31, 5]), "limit"),
        (lambda: tombac.bin_points(np.zeros((4, 2)), 1), r"\(4, 2\)"),
        (lambda: tombac.bin_points(np.zeros((4, 3)), 0), "cell"),
        (lambda: tombac.gaussian_blur(np.zeros((4, 4)), -1), "sigma"),
        (lambda: tombac.gaussian_blur(np.zeros((4, 4)), 1, "wrap"), "clamp"),
    ],
)
def test_mistakes_are_refused(mistake, message):
    with pytest.raises(tombac.ArgumentError, match=message):
        mistake()


def test_points_in_a_sphere(device):
    points = np.random.default_rng(1).integers(0, 64, (5000, 3)).astype(np.float32)
    points[:2] = [[np.nan, 0, 0], [1e6, np.inf, 0]]
    grid = tombac.bin_points(points, cell=1e-3)
    for radius in (12.5, 3.5):
        same(
            np.sort(grid.in_sphere((30, 20, 40), radius)),
            np.flatnonzero(((points - [30, 20, 40]) ** 2).sum(1) < radius**2),
        )
    same(np.sort(grid.in_box((5, 5, 5), 2.5)), np.flatnonzero((abs(points - 5) < 2.5).all(1)))


@pytest.mark.parametrize("channels", [(), (3,)])
def test_blur_keeps_the_shape(device, channels):
    image = np.zeros((15, 17, *channels), np.float32)
    image[7, 8] = 1
    down, across = (np.exp(-(np.arange(-half, half + 1) ** 2) / 2) / np.sqrt(2 * np.pi) for half in (7, 8))
    got = tombac.gaussian_blur(image, 1, edge="zero")
    assert (got.shape, got.dtype) == (image.shape, image.dtype)
    close(got.T, np.broadcast_to(np.outer(across, down), got.T.shape), atol=1e-3)
