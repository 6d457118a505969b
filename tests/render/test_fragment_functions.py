"""Derivatives, helpers, depth that a function writes, and what `tombac draw` says about mistakes."""

import numpy as np
import pytest
from driver import BAD_INPUT, FOUND, close, marked_lines, same

COVER = "--vertices 4 --primitive triangle-strip"
WHOLE = {"in__position": np.float32([[-1, 1, 0, 1], [3, 1, 0, 1], [-1, -3, 0, 1]]), "in__value": np.zeros(3)}


@pytest.mark.parametrize(("scale", "blurred"), [(1, False), (2, True)])
def test_helpers_feed_derivatives_but_never_store(tombac, scale, blurred):
    board = np.float32(np.indices((8, 32)).sum(0) % 2)
    np.save(tombac.scratch / "board.npy", board)
    got = tombac(
        f"draw scenes.metal cover minify {COVER} scale={scale} image=board.npy:mipmaps counts=zeros:2 seen=zeros:8x32"
        " color0=zeros:32x8:rgba32float",
        save="color0 counts seen",
    )
    y, x = np.indices((8, 32))
    kept = (y < 7) & (x % 4 != 1)  # A clip distance takes the last row.
    want = np.dstack(np.broadcast_arrays(0.5 if blurred else board, scale / 32, 1, scale / 8))
    close(got["color0"], want * kept[..., None])
    same(got["counts"], [7 * 32, kept.sum()])
    same(got["seen"], kept)


def test_a_quad_is_two_by_two_pixels(tombac):
    got = tombac(f"draw scenes.metal cover in_quads {COVER} scale=1 color0=zeros:64x8:rgba32float", save="color0")
    y, x = np.indices((7, 64))
    same(got["color0"][:7, :, :2], np.dstack([x % 2 + 2 * (y % 2), (x ^ 1) + 100 * (y ^ 1) + 50.5]))
    same(got["color0"][[0, 6], [0, 63], 2], [0, 2])
    same(got["color0"][:7, :, 3], np.ones((7, 64)))


def test_the_depth_that_a_function_returns_is_tested(tombac):
    line = "draw scenes.metal place reorder --instances 3 --depth less color0=zeros:8x2:r32float"
    same(tombac(line, save="color0", **WHOLE)["color0"], np.tile(np.repeat([3, 1], 4), 2))


def test_the_checker_sees_into_a_fragment_function(tombac_cpu):
    line = "draw scenes.metal place stray --check --strict --depth less --json color0=zeros:20x4"
    assert tombac_cpu(f"{line} row=zeros:20", **WHOLE).json["findings"] == []
    (finding,) = tombac_cpu(f"{line} row=zeros:19", status=FOUND, **WHOLE).json["findings"]
    assert [finding["line"]] == marked_lines(tombac_cpu.folder / "scenes.metal", finding["kind"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("place stranger color0=zeros:4x4", ["scenes.metal:", "'coordinates'", "'place' does not return"]),
        ("place reorder", ["color0="]),
        ("place reorder color0=zeros:4x4:rgba8uint", ["rgba8uint"]),
        ("place reorder color0=zeros:4x4 --vertices 6", ["6", "only 3"]),
        ("place reorder color0=zeros:4x4 --indirect 3,1,0", ["16", "12"]),
        ("place reorder color0=zeros:4x4 --indirect 3,20000000,0,0", ["20000000", "16777216"]),
        ("place reorder color0=zeros:4x4 --primitive fan", ["triangle-strip"]),
        ("mark place color0=zeros:4x4", ["'mark' is a fragment function"]),
    ],
)
def test_mistakes_are_named(tombac_cpu, line, words):
    tombac_cpu(f"draw scenes.metal {line}", status=BAD_INPUT, **WHOLE).says(*words)


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_compile_takes_both_stages_to_machine_code(tombac_cpu, target):
    tally = tombac_cpu(f"compile scenes.metal --only cover --only minify --device {target} --json -o code").json
    assert (tally["functions_ok"], len(list((tombac_cpu.scratch / "code").iterdir()))) == (2, 2)
