"""Samplers against a plain model. Points lie on odd sixteenths of a texel, which eight-bit weights hold exactly."""

import itertools

import numpy as np
import pytest
from expressions import check

ADDRESS = {
    "clamp_to_edge": lambda i, n: np.clip(i, 0, n - 1),
    "repeat": lambda i, n: i % n,
    "mirrored_repeat": lambda i, n: np.minimum(i % (2 * n), (-1 - i) % (2 * n)),
    "mirror_clamp_to_edge": lambda i, n: np.minimum(np.maximum(i, -1 - i), n - 1),
    "clamp_to_zero": lambda i, n: i,
}


def fetch(image, texel, modes, border=0):
    """`texel` runs x first; the image's last axis is its channels."""
    sizes = np.array(image.shape[-2::-1])
    modes = [modes] * len(sizes) if isinstance(modes, str) else modes
    at = np.stack([ADDRESS[mode](i, n) for mode, i, n in zip(modes, texel.astype(int).T, sizes)], 1)
    inside = np.clip(at, 0, sizes - 1)
    return np.where((at == inside).all(1, keepdims=True), image[tuple(inside.T[::-1])], border)


def nearest(image, point, modes="clamp_to_edge"):
    return fetch(image, np.floor(point), modes)


def linear(image, point, modes="clamp_to_edge", border=0, each=lambda texel: texel):
    first = np.floor(point - 0.5)
    fraction = point - 0.5 - first
    return sum(
        np.where(step, fraction, 1 - fraction).prod(1, keepdims=True) * each(fetch(image, first + step, modes, border))
        for step in itertools.product([0, 1], repeat=point.shape[1])
    )


def gathered(image, point, channel, modes="clamp_to_edge"):
    steps = [0, 1], [1, 1], [1, 0], [0, 0]
    return np.stack([fetch(image, np.floor(point - 0.5) + step, modes)[:, channel] for step in steps], 1)


def points(tombac, axes, low=-20, high=30):
    return ((tombac.rng.integers(8 * low, 8 * high, (150, axes)) * 2 + 1) / 16).astype(np.float32)


def check_lookups(tombac, cases, textures, samplers=None, setup="", atol=1e-5, **inputs):
    """`textures` maps a name to its type, its array and what follows the file's name; `samplers`, a name to words."""
    arguments, options = "", ""
    for name, (kind, array, *words) in textures.items():
        np.save(tombac.scratch / f"{name}.npy", array)
        arguments += f"{kind} {name}, "
        options += f" {':'.join([f'{name}={name}.npy', *words])}"
    for name, words in (samplers or {}).items():
        arguments += f"sampler {name}, "
        options += f" {name}={words}"
    setup = f"constexpr sampler smooth(filter::linear); {setup}"
    check(tombac, cases, np.float32, options, lanes=4, arguments=arguments, setup=setup, atol=atol, **inputs)


def test_address_modes_offsets_and_gather(tombac):
    image, p = tombac.floats(3, 7, 4), points(tombac, 2)
    cases = {
        "image.sample(sampler(), uv)": nearest(image, p),
        "image.sample(smooth, uv, int2(-8, 7))": linear(image, p + np.array([-8, 7])),
        "image.sample(sampler(address::repeat), uv, int2(7, -8))": nearest(image, p + np.array([7, -8]), "repeat"),
        "image.sample(mixed, uv)": linear(image, p, ["mirrored_repeat", "repeat"]),
        "image.sample(sampler(coord::pixel, filter::linear, address::clamp_to_zero), p / 3 * 3)": linear(
            image, p, "clamp_to_zero"
        ),
        "image.sample(white, uv)": linear(image, p, ["clamp_to_zero", "clamp_to_edge"], 1),
        "image.gather(mixed, uv, int2(1, 0), component::z)": gathered(
            image, p + np.array([1, 0]), 2, ["mirrored_repeat", "repeat"]
        ),
        "image.sample(smooth, float2(NAN, INFINITY * p.x)) * 0": 0,
        "image.sparse_sample(smooth, uv).value()": linear(image, p),
    }
    setup = """
        const float2 uv = p / float2(7, 3);
        constexpr sampler mixed(filter::linear, s_address::mirrored_repeat, t_address::repeat);
        constexpr sampler white(mag_filter::linear, s_address::clamp_to_border, border_color::opaque_white);"""
    check_lookups(tombac, cases, {"image": ("texture2d<float>", image)}, setup=setup, p=p)


@pytest.mark.parametrize("generic", ["", "1"])
def test_bound_samplers(tombac, generic):
    tombac.environment["TOMBAC_GENERIC"] = generic
    image, p = tombac.ints(256, 5, 6, 2, dtype=np.uint8), points(tombac, 2, -9, 12)
    colors = np.dstack([image / 255, np.zeros((5, 6)), np.ones((5, 6))])
    cases = {
        "image.sample(once, p / float2(6, 5))": linear(colors, p, "mirror_clamp_to_edge"),
        "image.sample(zero, p)": fetch(colors, np.floor(p), "clamp_to_zero", np.array([0, 0, 0, 1])),
    }
    samplers = {"once": "linear,mirror_clamp_to_edge", "zero": "nearest,pixel,clamp_to_zero"}
    check_lookups(tombac, cases, {"image": ("texture2d<float>", image)}, samplers, p=p)


def test_a_texels_edge_or_centre_gives_that_texel(tombac):
    image, x = tombac.floats(1, 1999, 4), np.arange(1999, dtype=np.float32)
    cases = {
        "image.sample(sampler(), float2(x / 1999, 0))": image[0],
        "image.sample(smooth, float2((x + 0.5) / 1999, 0))": image[0],
    }
    check_lookups(tombac, cases, {"image": ("texture2d<float>", image)}, atol=0, x=x)


def test_other_types(tombac):
    volume, p = tombac.floats(3, 4, 5, 4), points(tombac, 3, -2, 6)
    whole, depth = tombac.ints(1000, 4, 5, 4, dtype=np.int32) - 500, tombac.floats(4, 5, 1, low=0)
    layer = np.minimum(np.arange(len(p)) % 5, 2)
    cases = {
        "volume.sample(smooth, uvw, int3(0, 1, -1))": linear(volume, p + np.array([0, 1, -1])),
        "layers.sample(smooth, uvw.xy, i % 5)": linear(volume, np.c_[p[:, :2], layer + 0.5]),
        "lines.sample(smooth, uvw.x, 2)": linear(volume[0, 2], p[:, :1]),
        "whole.sample(smooth, uvw.xy)": nearest(whole, p[:, :2]),
        "whole.gather(smooth, uvw.xy)": gathered(whole, p[:, :2], 0),
        "depth.sample_compare(shadow, uvw.xy, 0.5)": linear(depth, p[:, :2], each=lambda texel: texel > 0.5),
        "depth.gather_compare(shadow, uvw.xy, 0.5)": gathered(depth, p[:, :2], 0) > 0.5,
    }
    textures = {
        "volume": ("texture3d<float>", volume),
        "layers": ("texture2d_array<float>", volume),
        "lines": ("texture1d_array<float>", volume[0]),
        "whole": ("texture2d<int>", whole),
        "depth": ("depth2d<float>", depth[..., 0]),
    }
    setup = "const float3 uvw = p / float3(5, 4, 3); constexpr sampler shadow(filter::linear, compare_func::less);"
    check_lookups(tombac, cases, textures, setup=setup, p=p)


def test_levels_of_detail(tombac):
    levels = [tombac.floats(8, 8, 4)]
    while len(levels[-1]) > 1:
        levels.append(levels[-1].reshape(len(levels[-1]) // 2, 2, -1, 2, 4).mean((1, 3)))
    p, lod = points(tombac, 2, 0, 8), (tombac.ints(40, 150) / 8 - 0.9375).astype(np.float32)
    smooth = np.stack([linear(level, p / 2**k) for k, level in enumerate(levels)])

    def between(detail):
        weights = np.maximum(1 - abs(np.clip(detail, 0, 3) - np.arange(4)[:, None]), 0)
        return (weights[..., None] * smooth).sum(0)

    cases = {
        "image.sample(smooth, uv, level(lod))": smooth[0],
        "image.sample(trilinear, uv)": smooth[0],
        "image.sample(trilinear, uv, level(lod))": between(lod),
        "image.sample(trilinear, uv, bias(lod), min_lod_clamp(1.5))": between(np.maximum(lod, 1.5)),
        "image.sample(trilinear, uv, gradient2d(float2(0.001, 0), float2(0.6, 0.8) * exp2(lod) / 8))": between(lod),
        "image.sample(limited, uv, level(lod))": between(np.rint(np.clip(lod, 0.75, 2.25))),
        "image.sample(sharp, uv, level(lod))": np.where(lod[:, None] > 0, smooth[0], nearest(levels[0], p)),
        "image.sample(wide, uv, gradient2d(float2(0.25, 0), float2(0, 0.1)))": sum(
            linear(levels[0], p + np.array([step, 0])) / 2 for step in (-0.5, 0.5)
        ),
        "image.read(uint2(p) / 2, 1)": nearest(levels[1], p / 2),
    }
    setup = """
        const float2 uv = p / 8;
        constexpr sampler trilinear(filter::linear, mip_filter::linear), sharp(min_filter::linear);
        constexpr sampler limited(filter::linear, mip_filter::nearest, lod_clamp(0.75, 2.25));
        constexpr sampler wide(filter::linear, mip_filter::linear, max_anisotropy(8));"""
    check_lookups(tombac, cases, {"image": ("texture2d<float>", levels[0], "mipmaps")}, setup=setup, p=p, lod=lod)


def test_cubes_filter_across_their_edges(tombac):
    """Each texel holds its own direction, so a sample must point where it was taken, near an edge too."""
    size = 16
    t, s = (np.mgrid[:size, :size] * 2 + 1) / size - 1
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    cube = np.stack([np.dstack([*face, 0 * one]) for face in faces])
    cube = (cube / np.linalg.norm(cube, axis=3, keepdims=True)).astype(np.float32)
    edges = np.array([d for d in itertools.product([-1, 0.3, 1], repeat=3) if d.count(0.3) == 1])
    d = np.concatenate([tombac.floats(200, 3), edges * [1, 1.001, 1.002]]).astype(np.float32)
    d = d[np.sort(abs(d))[:, 0] < 0.9 * abs(d).max(1)]
    want = np.c_[d / np.linalg.norm(d, axis=1, keepdims=True), np.zeros(len(d))]
    textures = {"cube": ("texturecube<float>", cube), "cubes": ("texturecube_array<float>", np.r_[cube, -cube])}
    cases = {"cube.sample(smooth, d)": want, "cubes.sample(smooth, 9 * d, 1)": -want}
    check_lookups(tombac, cases, textures, atol=0.015, d=d)
