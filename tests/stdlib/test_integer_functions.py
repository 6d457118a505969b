"""The integer functions, against Python's unbounded integers."""

import itertools

import numpy as np
import pytest
from expressions import check


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.uint32, np.int64, np.uint64])
def test_integer_functions(tombac, dtype):
    info = np.iinfo(dtype)
    bits, low, high = info.bits, int(info.min), int(info.max)
    edges = [0, 1, 3, high, high - 1, low, low + 1, high // 2 + 1] + [-1] * (low < 0)
    random = tombac.rng.integers(low, high, (200, 3), dtype) >> tombac.ints(bits, 200, 3, dtype=dtype)
    rows = np.concatenate([np.array(list(itertools.product(edges, repeat=3)), dtype), random])

    def unsigned(n):
        return n % 2**bits

    def saturated(n):
        return min(max(n, low), high)

    def field(n, offset, width):
        n = n >> offset & (1 << width) - 1
        return n - (1 << width) if low and width and n >> width - 1 else n

    references = {
        "abs(a)": lambda a, b, c: abs(a),
        "absdiff(a, b)": lambda a, b, c: abs(a - b),
        "addsat(a, b)": lambda a, b, c: saturated(a + b),
        "subsat(a, b)": lambda a, b, c: saturated(a - b),
        "madsat(a, b, c)": lambda a, b, c: saturated(a * b + c),
        "hadd(a, b)": lambda a, b, c: a + b >> 1,
        "rhadd(a, b)": lambda a, b, c: a + b + 1 >> 1,
        "mulhi(a, b)": lambda a, b, c: a * b >> bits,
        "madhi(a, b, c)": lambda a, b, c: (a * b >> bits) + c,
        "clz(a)": lambda a, b, c: bits - unsigned(a).bit_length(),
        "ctz(a)": lambda a, b, c: (a & -a).bit_length() - 1 if a else bits,
        "popcount(a)": lambda a, b, c: unsigned(a).bit_count(),
        "reverse_bits(a)": lambda a, b, c: int(f"{unsigned(a):0{bits}b}"[::-1], 2),
        "rotate(a, b)": lambda a, b, c: unsigned(a) << b % bits | unsigned(a) >> bits - b % bits,
        "extract_bits(a, b & 3, c & 3)": lambda a, b, c: field(a, b & 3, c & 3),
        f"extract_bits(a, 0, {bits})": lambda a, b, c: a,
        "insert_bits(a, b, 3, c & 3)": lambda a, b, c: a ^ (a ^ b << 3) & (1 << (c & 3)) - 1 << 3,
        f"insert_bits(a, b, 0, {bits})": lambda a, b, c: b,
        "clamp(a, min(b, c), max(b, c))": lambda *three: sorted(three)[1],
        "median3(a, b, c)": lambda *three: sorted(three)[1],
        "max3(a, b, c)": max,
        "min3(a, b, c)": min,
    }
    if bits == 32:
        references["mad24(a >> 9, b >> 9, c)"] = lambda a, b, c: (a >> 9) * (b >> 9) + c
    cases = {
        text: np.array([unsigned(reference(*row)) for row in rows.tolist()], np.uint64)
        for text, reference in references.items()
    }
    check(tombac, cases, dtype, **dict(zip("abc", rows.T)))
