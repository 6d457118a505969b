"""Reads and writes in every pixel format. The tool's own packing of arrays is the independent reference."""

import numpy as np
import pytest
from driver import close, same

HEIGHT, WIDTH = 3, 45


def plain(kind, *depths):
    return {f"{name}{bits}{kind}": [bits] * len(name) for name in ("r", "rg", "rgba") for bits in depths}


# The bits of each channel.
UNORM = plain("unorm", 8, 16) | {"bgra8unorm": [8] * 4, "depth16unorm": [16]}
PACKED = {
    "rgb10a2unorm": [10, 10, 10, 2],
    "bgr10a2unorm": [10, 10, 10, 2],
    "b5g6r5unorm": [5, 6, 5],
    "a1bgr5unorm": [5, 5, 5, 1],
    "bgr5a1unorm": [5, 5, 5, 1],
    "abgr4unorm": [4] * 4,
}
SRGB = plain("unorm_srgb", 8) | {"bgra8unorm_srgb": [8] * 4}


@pytest.fixture(params=["specialised", "generic"])
def exchange(tombac, request):
    """Reads texels of each format, and writes `colors` in each. Gives what was read and what was stored, by format."""
    if request.param == "generic":
        tombac.environment["TOMBAC_GENERIC"] = "1"

    def run(kind, texels, colors, options=""):
        source = f"""
            kernel void exchange(array<texture2d<{kind}, access::read>, {len(texels)}> from,
                                 array<texture2d<{kind}, access::write>, {len(texels)}> to,
                                 const device {kind}4 *colors, device {kind}4 *seen,
                                 uint2 at [[thread_position_in_grid]])
            {{
                const uint i = at.y * {WIDTH} + at.x;
                #pragma {"nounroll" if request.param == "generic" else "unroll"}
                for (uint k = 0; k < {len(texels)}; k++) {{
                    seen[k * {HEIGHT * WIDTH} + i] = from[k].read(at);
                    to[k].write(colors[i], at);
                }}
            }}"""
        line = f"seen=zeros:{len(texels) * HEIGHT * WIDTH} --threads {WIDTH}x{HEIGHT} {options}"
        for k, (name, array) in enumerate(texels.items()):
            np.save(tombac.scratch / f"{name}.npy", array)
            line += f" from[{k}]={name}.npy:{name} to[{k}]=zeros:{WIDTH}x{HEIGHT}:{name}"
        targets = [f"to[{k}]" for k in range(len(texels))]
        got = tombac.run(source, line, save=" ".join(["seen", *targets]), colors=colors.reshape(-1, 4))
        seen = got["seen"].reshape(-1, HEIGHT, WIDTH, 4)
        return [(name, seen[k], got[targets[k]].reshape(HEIGHT, WIDTH, -1)) for k, name in enumerate(texels)]

    return run


def random_codes(tombac, widths, signed=False):
    """The first two texels hold the lowest and the highest code."""
    count = 2 ** np.array(widths)
    low = -count // 2 * signed
    codes = tombac.rng.integers(low, low + count, (HEIGHT, WIDTH, len(widths)))
    codes[0, :2] = low, low + count - 1
    return codes.astype(f"{'i' if signed else 'u'}{1 if max(widths) <= 8 else 2 if max(widths) <= 16 else 4}")


def with_defaults(values):
    return np.dstack([values, np.broadcast_to([0, 0, 0, 1][values.shape[2] :], (HEIGHT, WIDTH, 4 - values.shape[2]))])


def awkward_colors(tombac):
    colors = tombac.floats(HEIGHT, WIDTH, 4, low=-1.1, high=1.1)
    colors[0, :5] = np.array([np.nan, np.inf, -np.inf, 1, 0.002])[:, None]
    return colors


@pytest.mark.parametrize("formats", [UNORM | PACKED, plain("snorm", 8, 16) | SRGB], ids=["unorm", "snorm-srgb"])
def test_normalised_formats(tombac, exchange, formats):
    colors = awkward_colors(tombac)
    texels = {name: random_codes(tombac, widths, "snorm" in name) for name, widths in formats.items()}
    for name, seen, stored in exchange("float", texels, colors):
        signed = "snorm" in name
        one = 2 ** (np.array(formats[name]) - signed) - 1
        read = np.maximum(texels[name] / one, -1)
        written = np.clip(np.nan_to_num(colors[..., : one.size].astype(np.float64)), -int(signed), 1)
        if "srgb" in name:
            c, x = read[..., :3], written[..., :3]
            read[..., :3] = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
            written[..., :3] = np.where(x < 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)
        close(seen, with_defaults(read), rtol=3e-6 if "srgb" in name else 1.2e-7, atol=0)
        same(seen[0, :2], with_defaults(read)[0, :2].round())
        close(stored, written * one, rtol=0, atol=0.505)


@pytest.mark.parametrize("kind", ["uint", "int"])
def test_integer_formats_saturate(tombac, exchange, kind):
    signed = kind == "int"
    more = {"rgb10a2uint": [10, 10, 10, 2], "stencil8": [8]}
    formats = plain("sint", 8, 16, 32) if signed else plain("uint", 8, 16, 32) | more
    colors = random_codes(tombac, [32] * 4, signed) >> tombac.ints(32, HEIGHT, WIDTH, 4, dtype=np.uint8)
    texels = {name: random_codes(tombac, widths, signed) for name, widths in formats.items()}
    for name, seen, stored in exchange(kind, texels, colors):
        same(seen, with_defaults(texels[name]))
        same(stored, np.clip(colors[..., : len(formats[name])], *texels[name][0, :2]))


def truncated(values, digits, least_exponent=-14):
    unit = np.exp2(np.maximum(np.frexp(values)[1] - 1, least_exponent) - float(digits))
    return np.trunc(values / unit) * unit


def test_float_formats(tombac, exchange):
    colors = tombac.floats(HEIGHT, WIDTH, 4) * np.exp2(tombac.floats(HEIGHT, WIDTH, 1, low=-20, high=15))
    colors[0, 0] = 1e9, 0, 511.9, 1
    formats = plain("float", 16, 32) | {"depth32float": [32], "rg11b10float": [0] * 3, "rgb9e5float": [0] * 3}
    exact = tombac.ints(32, HEIGHT, WIDTH, 4) * np.exp2(tombac.ints(20, HEIGHT, WIDTH, 1) - 12.0)
    texels = {name: exact[..., : len(widths)].astype(np.float32) for name, widths in formats.items()}
    for name, seen, stored in exchange("float", texels, colors):
        same(seen, with_defaults(texels[name]))
        wide = colors[..., : stored.shape[2]].astype(np.float64)
        if name == "rgb9e5float":
            wide = np.clip(wide, 0, 65408)
            assert (abs(stored - wide) <= np.maximum(wide.max(2, keepdims=True) / 511, 2.0**-25)).all()
        elif name == "rg11b10float":
            same(stored, np.dstack([truncated(np.clip(wide[..., c], 0, 65504), 6 - c // 2) for c in range(3)]))
        else:
            same(stored, truncated(np.minimum(wide, 65504), 10) if "16" in name else wide)


def test_alpha_only_and_half_rounding(tombac):
    source = """
        kernel void copy(texture2d<half> from, texture2d<float, access::write> to, uint2 at [[thread_position_in_grid]])
        {
            to.write(float4(from.read(at)) + 0.9999, at);
        }"""
    np.save(tombac.scratch / "alpha.npy", np.uint8([[0, 255]]))
    line = "from=alpha.npy:a8unorm to=zeros:2x1:rgba16float -ftexture-write-rounding-mode=rte"
    same(tombac.run(source, line, save="to")["to"], [1, 1, 1, 1, 1, 1, 1, 2])
