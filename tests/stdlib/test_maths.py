"""Sweeps of the maths functions against float64, within the error bounds of Metal's specification."""

import numpy as np
import pytest
from expressions import check, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIAL = np.array([0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 1e30, -1e30, np.inf, -np.inf, np.nan])


def sinpi(x):
    x = x - 2 * np.rint(x / 2)
    return np.sin(np.pi * np.where(abs(x) > 0.5, np.sign(x) - x, x))


def cospi(x):
    return sinpi(0.5 - abs(x - 2 * np.rint(x / 2)))


def tanpi(x):
    return np.sign(x) * (sinpi(abs(x)) + 0.0) / (cospi(x) + 0.0)


# Each with its bound in ulp. Half an ulp means correctly rounded.
UNARY = {
    "acos": (np.arccos, 4),
    "acosh": (np.arccosh, 4),
    "asin": (np.arcsin, 4),
    "asinh": (np.arcsinh, 4),
    "atan": (np.arctan, 5),
    "atanh": (np.arctanh, 5),
    "cos": (np.cos, 4),
    "cosh": (np.cosh, 4),
    "cospi": (cospi, 4),
    "exp": (np.exp, 4),
    "exp2": (np.exp2, 4),
    "exp10": (lambda x: 10**x, 4),
    "log": (np.log, 4),
    "log2": (np.log2, 4),
    "log10": (np.log10, 4),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 0.5),
    "sin": (np.sin, 4),
    "sinh": (np.sinh, 4),
    "sinpi": (sinpi, 4),
    "sqrt": (np.sqrt, 0.5),
    "tan": (np.tan, 6),
    "tanh": (np.tanh, 5),
    "tanpi": (tanpi, 6),
}


def sweep(rng, count=100_000):
    """Floats of every normal exponent, many of ordinary size, and the nearest to multiples of pi/2."""
    anything = rng.integers(0x00800000, 0x7F800000, count, np.uint32).view(np.float32)
    ordinary = np.exp(rng.uniform(-5, 5, count))
    values = np.concatenate([anything, ordinary, np.arange(6000) * (np.pi / 2)])
    return np.append(values * rng.choice([-1, 1], values.size), SPECIAL).astype(np.float32)


def assert_within(name, got, want, inputs, ulp, absolute=0):
    """A float result below the least normal may be zero."""
    info = np.finfo(got.dtype)
    spacing = np.exp2(np.maximum(np.frexp(want)[1] - 1, info.minexp) - float(info.nmant))
    spacing = np.where(want == 0, 0, spacing)
    good = abs(got - want) <= np.maximum(ulp * spacing, absolute)
    good |= (got == want.astype(got.dtype)) | (np.isnan(got) & np.isnan(want))
    if got.dtype == np.float32:
        good |= (got == 0) & (abs(want) < 2.0 * info.tiny)
    first = np.argmin(good)
    assert good.all(), f"{name} of {inputs[first]!r} is {got[first]!r}, not {want[first]!r}; {(~good).sum()} are wrong"


def test_precise_functions_keep_their_bounds_under_fast_maths(tombac):
    x = sweep(tombac.rng)
    got = evaluate(tombac, [f"precise::{name}(x)" for name in UNARY], np.float32, x=x)
    for (name, (reference, ulp)), values in zip(UNARY.items(), got.values()):
        assert_within(name, values, reference(x.astype(np.float64)), x, ulp)


def test_fast_functions_keep_their_bounds(tombac):
    x = sweep(tombac.rng)
    x = x[~np.isfinite(x) | (abs(x) < 2.0**126)]
    wide = x.astype(np.float64)
    near_one, growing = (x >= 0.5) & (x <= 2), 3 + np.floor(2 * np.nan_to_num(abs(wide), posinf=0))
    # Far from zero only the range of a sine is promised.
    wave = np.where(abs(x) < 1000, 2.0**-13, 2)
    bounds = {
        "exp": (growing, 0),
        "exp2": (growing, 0),
        "exp10": (3 * growing, 0),
        "log": (3, near_one * 2.0**-21),
        "log2": (2, near_one * 2.0**-22),
        "log10": (4, near_one * 2.0**-22),
        "sin": (0, wave),
        "cos": (0, wave),
        "sinh": (2 * growing, 0),
        "cosh": (2 * growing, 0),
        "sqrt": (3, 0),
        "rsqrt": (2, 0),
    } | dict.fromkeys(["acos", "asin", "atan", "acosh", "asinh", "atanh", "tanh", "sinpi", "cospi"], (5, 0))
    got = evaluate(tombac, [f"{name}(x)" for name in bounds], np.float32, x=x)
    for (name, bound), values in zip(bounds.items(), got.values()):
        assert_within(name, values, UNARY[name][0](wide), x, *bound)


def test_every_half_is_within_one_ulp(tombac):
    x = np.arange(65536, dtype=np.uint16).view(np.float16)
    got = evaluate(tombac, [f"{name}(x)" for name in UNARY], np.float16, x=x)
    for (name, (reference, ulp)), values in zip(UNARY.items(), got.values()):
        assert_within(name, values, reference(x.astype(np.float64)), x, min(ulp, 1))


def test_functions_of_two_arguments(tombac):
    x, y = sweep(tombac.rng, 30_000), tombac.rng.permutation(sweep(tombac.rng, 30_000))
    # Powers that reach over the whole range of floats, then every pair of special values.
    e = tombac.rng.uniform(-125, 127, x.size) / np.log2(abs(x.astype(np.float64)))
    e = np.where(x < 0, np.rint(e), e)
    first, second = (grid.ravel() for grid in np.meshgrid(SPECIAL, SPECIAL))
    x, y, e = (np.append(*pair).astype(np.float32) for pair in ((x, first), (y, second), (e, second)))
    wide, inputs = x.astype(np.float64), np.stack([x, y, e], 1)
    power, angle = wide**e, np.arctan2(wide, y)
    cases = {
        "pow(x, e)": (power, 16),
        "powr(x, e)": (np.exp2(e * np.log2(wide)), 16),
        "pow(x, 3.0)": (wide**3, 16),
        "atan2(x, y)": (angle, 6),
        "fmod(x, y)": (np.fmod(wide, y), 0),
        "divide(x, y)": (wide / y, 0.5),
        "fast::pow(x, e / 64)": (wide ** (e / 64), 16 + 3 * abs(np.nan_to_num(e, posinf=0, neginf=0)) / 64),
    }
    got = evaluate(tombac, cases, np.float32, "-fno-fast-math", x=x, y=y, e=e)
    for text, (want, ulp) in cases.items():
        assert_within(text, got[text], want, inputs, ulp)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_exact_functions(tombac, dtype):
    ties = np.arange(-20, 20) / 4
    near = [0.49999997, -1e-9, 8388609, 1023.5]
    x = np.concatenate([tombac.floats(400, low=-90, high=90), ties, near, SPECIAL]).astype(dtype)
    y, z = tombac.rng.permutation(x), tombac.floats(x.size).astype(dtype)
    wide, ordinary = x.astype(np.float64), np.isfinite(x) & (x != 0)
    cases = {
        "floor(x)": np.floor(x),
        "ceil(x)": np.ceil(x),
        "trunc(x)": np.trunc(x),
        "rint(x)": np.rint(x),
        "round(x)": np.trunc(wide + np.copysign(0.5, x)),
        "fract(x)": np.minimum(x - np.floor(x), np.nextafter(dtype(1), dtype(0))),
        "abs(x)": abs(x),
        "sign(x)": np.nan_to_num(np.sign(x)),
        "copysign(z, x)": np.copysign(z, x),
        "fdim(x, y)": np.where(x <= y, 0, x - y),
        "max(x, y)": np.fmax(x, y),
        "min3(x, y, z)": np.fmin(np.fmin(x, y), z),
        "median3(z, -z, z * z)": np.median([z, -z, z * z], 0),
        "saturate(x)": np.fmin(np.fmax(x, 0), 1),
        "step(y, x)": ~(x < y),
        "fma(z, z, -z)": z.astype(np.float64) ** 2 - z,
        "nextafter(y, x) * (y != 0)": np.nextafter(y, x) * (y != 0),
        "ldexp(z, int(i % 20) - 4)": np.ldexp(z, np.arange(x.size) % 20 - 4),
        "frexp(x, exponent)": np.frexp(x)[0],
        "exponent": np.frexp(x)[1] * ordinary,
        "ilogb(z)": np.frexp(z)[1] - 1,
        "modf(x, whole)": np.modf(x)[0],
        "whole": np.modf(x)[1],
        "isnan(x) + 2 * isinf(x) + 4 * isfinite(x)": np.isnan(x) + 2 * np.isinf(x) + 4 * np.isfinite(x),
        "isnormal(x) + 2 * signbit(x)": ordinary + 2 * np.signbit(x),
        "isordered(x, y) + 2 * isunordered(x, y)": 1 + (np.isnan(x) | np.isnan(y)),
    }
    check(tombac, cases, dtype, setup="int exponent; auto whole = x;", x=x, y=y, z=z)
