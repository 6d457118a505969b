"""Types, the standard library, textures and samplers."""

import numpy as np
from driver import close, same


def test_conversions(tombac):
    v = tombac.floats(50, 4, low=-100, high=100)
    got = tombac("run types.metal conversions out=zeros:600 --threads 50", save="out", in_=v)["out"]
    n = v.astype(np.int32)
    x, y, z, w = n.T

    def row(*columns):
        return np.stack(np.broadcast_arrays(*columns), -1)

    same(
        got,
        np.stack(
            [
                n,
                n,
                n,
                n,
                v.view(np.int32),
                v > 0,
                np.where(v[:, [0, 0, 1, 1]] < v[:, [2, 3, 2, 3]], n[:, ::-1], 7),
                row(z, w, 5, y),
                row(y, w + 1, 6, z),
                row(x + y, x - y, x, x),
                v.view(np.uint8)[:, :4],
                row((v > 90).any(1), (v[:, :2] < 50).all(1), v[:, 2] <= 0, y),
            ],
            1,
        ),
    )


def test_matrices_are_column_major(tombac):
    columns, v = tombac.floats(3, 3), tombac.floats(20, 3)
    got = tombac("run types.metal matrices out=zeros:80 --threads 20", save="out", m=columns, in_=v)["out"]
    m, shear = columns.T.astype(np.float64), np.array([[1, 2, 0], [0, 1, 0], [0, 0, 1]])
    facts = np.stack(np.broadcast_arrays(np.linalg.det(m), columns[2, 1], np.cross(v, columns[0])[:, 2]), -1)
    close(got, np.stack([v @ m.T, v @ m, v @ (m.T @ shear + 2 * np.eye(3)).T, facts], 1), atol=1e-5)


def test_half_and_bfloat_round_to_nearest_even(tombac):
    v = tombac.floats(500, low=-8, high=8)
    got = tombac("run types.metal narrow out=zeros:1500 --threads 500 -fno-fast-math", save="out", in_=v)["out"]
    bits = v.view(np.uint32)
    brain = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype(np.uint32).view(np.float32)
    same(got, np.stack([v.astype(np.float16), np.maximum(v.astype(np.float16), 0.5), brain], -1))


def test_overloads_on_address_space(tombac):
    got = tombac("run types.metal spaces cells=zeros:2 out=zeros:5 --threads 1", save="out cells")
    same(got["out"], [1, 2, 3, 4, 40])
    same(got["cells"]["value"], [0, 3.5])


def test_program_scope_built_ins(tombac):
    got = tombac("run globals.metal out=zeros:40 --threads 40 --constant index=7", save="out")
    same(got["out"], 10 * np.arange(40) + 7)


def test_maths(tombac):
    v = tombac.floats(999, low=0.01, high=9)
    got = tombac("run library.metal maths out=zeros:15984 --threads 999 -fno-fast-math", save="out", in_=v)["out"]
    x = v.astype(np.float64)
    s = np.clip((x - 1) / 3, 0, 1)
    close(
        got,
        np.stack(
            [
                np.sin(x),
                np.cos(x),
                np.exp(x),
                np.log(x),
                x ** float(np.float32(1.7)),
                np.tanh(x),
                np.arctan2(x, -2),
                x**-0.5,
                -x - np.floor(-x),
                np.fmod(x, 0.75),
                s * s * (3 - 2 * s),
                2 + 4 * np.minimum(x / 8, 1),
                np.sign(3 - x),
                np.rint(x),
                2**-x,
                np.hypot(x, 2),
            ],
            -1,
        ),
        rtol=2e-6,
        atol=5e-7,
    )


def test_bit_functions(tombac):
    v = np.append(tombac.ints(2**32, 60), np.array([0, 1, 2**31, 2**32 - 1], np.uint32))
    got = tombac("run library.metal bits out=zeros:512 --threads 64", save="out", in_=v)["out"]
    same(
        got,
        [
            [
                32 - n.bit_length(),
                (n & -n).bit_length() - 1 if n else 32,
                bin(n).count("1"),
                int(f"{n:032b}"[::-1], 2),
                n >> 5 & 511,
                n * 0x9E3779B9 >> 32,
                (n << 7 | n >> 25) % 2**32,
                min(n + 0xC0000000, 2**32 - 1),
            ]
            for n in map(int, v)
        ],
    )


def test_division_by_zero_does_not_trap(tombac):
    got = tombac("run library.metal quotient a=-7,5,-2147483648,9 b=2,0,-1,3 q=zeros:4", save="q")["q"]
    same(got[[0, 3]], [-3, 3])


def test_atomics(tombac):
    v = tombac.ints(256, 256 * 40, dtype=np.uint8)
    got = tombac(
        "run library.metal histogram bins=zeros:256 total=0 --groups 40 --group-size 256", save="bins total", in_=v
    )
    same(got["bins"], np.bincount(v, minlength=256))
    same(got["total"], v.sum(dtype=np.int64))


def test_simdgroup_matrices(tombac):
    a, b = ((tombac.ints(17, 40, 40).astype(np.float16) - 8) / 4 for _ in "ab")
    got = tombac("run library.metal tiles c=zeros:1600 n=40 --groups 5x5 --group-size 32", save="c", a=a, b=b)
    same(got["c"], a.astype(np.float32) @ b.astype(np.float32).T)


def test_samplers(tombac):
    height, width = 8, 16
    image, size = tombac.floats(height, width, 4), np.array([width, height])
    # Odd sixteenths of a texel: exact for hardware filters, and never on a texel's edge or centre.
    texel = (tombac.rng.integers(-100, 300, (200, 2)) * 2 + 1) / 16
    got = tombac(
        "run textures.metal lookups given=nearest,mirrored_repeat out=zeros:1000 --threads 200",
        save="out",
        image=image,
        at=(texel / size).astype(np.float32),
    )["out"]

    def fetch(p, address):
        q = address(p.astype(int))
        return image[q[:, 1], q[:, 0]]

    def clamp(p):
        return np.clip(p, 0, size - 1)

    def mirror(p):
        return np.minimum(p % (2 * size), 2 * size - 1 - p % (2 * size))

    corner = np.floor(texel - 0.5)
    fx, fy = (texel - 0.5 - corner).T[..., None]

    def linear(address):
        a, b, c, d = (fetch(corner + step, address) for step in ([0, 0], [1, 0], [0, 1], [1, 1]))
        return (a * (1 - fx) + b * fx) * (1 - fy) + (c * (1 - fx) + d * fx) * fy

    nearest = np.floor(texel)
    inside = (nearest == clamp(nearest)).all(1, keepdims=True)
    gathered = np.stack([fetch(corner + step, clamp)[:, 1] for step in ([0, 1], [1, 1], [1, 0], [0, 0])], -1)
    close(
        got,
        np.stack(
            [
                linear(clamp),
                linear(lambda p: p % size),
                fetch(nearest, clamp) * inside,
                fetch(nearest, mirror),
                gathered,
            ],
            1,
        ),
        atol=1e-5,
    )


def test_pixel_formats(tombac):
    v = tombac.floats(9, 11, 4, low=-0.2, high=1.2)
    unit = np.clip(v.astype(np.float64), 0, 1)
    srgb = np.where(unit <= 0.0031308, 12.92 * unit, 1.055 * unit ** (1 / 2.4) - 0.055)
    srgb[..., 3] = unit[..., 3]
    for name, want, slack in (
        ("rgba8unorm", unit * 255, 0.51),
        ("bgra8unorm", unit * 255, 0.51),
        ("rgba8unorm_srgb", srgb * 255, 0.61),
        ("rg16unorm", unit[..., :2] * 65535, 0.52),
        ("rgba8snorm", np.clip(v, -1, 1) * 127, 0.51),
        ("r16float", v[..., 0], 1e-3),
        ("rgba32float", v, 0),
    ):
        close(tombac(f"run textures.metal copy to=zeros:11x9:{name}", save="to", from_=v)["to"], want, 0, slack)


def test_missing_channels_read_as_0_0_1(tombac):
    grey = tombac.ints(256, 5, 7, dtype=np.uint8)
    got = tombac("run textures.metal copy to=zeros:7x5:rgba32float", save="to", from_=grey)["to"]
    close(got, np.stack(np.broadcast_arrays(grey / 255, 0, 0, 1), -1))


def test_volumes_and_arrays(tombac):
    volume, layers, start = tombac.floats(4, 6, 10), tombac.floats(3, 6, 10).astype(np.float16), tombac.floats(6, 10)
    got = tombac("run textures.metal flatten", save="sum", volume=volume, layers=layers, sum=start)
    close(got["sum"], start + volume.sum(0) + layers.astype(np.float32).sum(0), atol=1e-5)
