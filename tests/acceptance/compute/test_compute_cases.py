"""Grids, threadgroups, SIMD-groups, templates and function constants."""

import numpy as np
from driver import COMPILE_ERROR, FOUND, close, marked_lines, same
from PIL import Image


def ramp_image():
    y, x = np.mgrid[:360, :640]
    return np.stack([x / 640, y / 360, 0 * x, 0 * x + 1], -1) * 255


def test_ramp_to_png(tombac):
    tombac("run basics.metal ramp image=zeros:640x360 --save image=ramp.png")
    close(np.array(Image.open(tombac.scratch / "ramp.png")), ramp_image(), 0, 0.51)


def test_ramp_overshoot_is_dropped(tombac):
    for launch in (
        "--groups 27x15 --group-size 24x24",
        "--groups 40x23 --group-size 16x16",
        "--threads 640x360 --group-size 24x24",
    ):
        image = tombac(f"run basics.metal ramp image=zeros:640x360:bgra8unorm {launch}", save="image")["image"]
        close(image, ramp_image(), 0, 0.51)


def test_struct_fields_by_name(tombac):
    points = tombac.floats(1000, 3)
    got = tombac("run basics.metal push p.gain=2 p.shift=1,-2,0.5 p.count=900", save="points", points=points)["points"]
    assert got.shape == (1000, 3)
    close(got[:900], points[:900] * 2 + [1, -2, 0.5])
    same(got[900:], points[900:])


def test_partial_groups_in_3d(tombac):
    grid, size = np.array([13, 7, 5]), np.array([4, 3, 2])
    got = tombac(
        f"run basics.metal where_am_i out=zeros:{grid.prod() * 12} --threads 13x7x5 --group-size 4x3x2", save="out"
    )
    at = np.stack(np.mgrid[:5, :7, :13][::-1], -1)
    group = at // size
    same(
        got["out"],
        np.concatenate([group, 0 * at + -(-grid // size), at % size, np.minimum(size, grid - group * size)], -1),
    )


def test_indirect_launch(tombac):
    start = tombac.ints(1000, 256) + 2
    got = tombac("run basics.metal collatz steps=zeros:256 --indirect 3,1,1 --group-size 32", save="steps", start=start)
    same(got["steps"] > 0, np.arange(256) < 96)
    got = tombac("run basics.metal collatz steps=zeros:256 --indirect 0,1,1 --group-size 32", save="steps", start=start)
    same(got["steps"], np.zeros(256))


def test_ping_pong(tombac):
    cells = want = tombac.ints(2, 45, 67, dtype=np.uint8)
    for _ in range(8):
        around = sum(np.roll(want, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1)) - want
        want = ((around == 3) | (around == 2) & (want == 1)).astype(np.uint8)
    got = tombac("run basics.metal life next=zeros:67x45:r8uint --steps 8 --swap now,next", save="next", now=cells)
    same(got["next"], want)


def test_divergent_loop(tombac):
    def steps(v):
        n = 0
        while v > 1:
            n += 1
            if v & 1:
                v = 3 * v + 1
                continue
            v >>= 1
            if n > 100:
                break
        return n

    start = tombac.ints(10**6, 1001)
    got = tombac("run basics.metal collatz steps=zeros:1001", save="steps", start=start)
    same(got["steps"], [steps(int(v)) for v in start])


def test_atomic_append(tombac):
    points = tombac.ints(64, 50_000, 3, dtype=np.float32)
    got = tombac(
        "run basics.metal in_sphere ball=30,20,40,12.5 count=0 picked=zeros:50000 --threads 50000",
        save="count picked",
        points=points,
    )
    want = np.flatnonzero(((points - [30, 20, 40]) ** 2).sum(1) < 12.5**2)
    same(got["count"], want.size)
    same(np.sort(got["picked"][: want.size]), want)


def test_scan_in_threadgroup_memory(tombac):
    got = tombac(
        "run groups.metal doubling_scan weights=0,1,0,0,0,1,1,0 offsets=zeros:9 work=zeros:3 sums=32"
        " --groups 1 --group-size 8",
        save="offsets work",
    )
    same(got["offsets"], [0, 0, 1, 1, 1, 1, 2, 3, 3])
    same(got["work"], [1, 5, 6])
    weights = tombac.ints(2, 1024)
    got = tombac(
        "run groups.metal doubling_scan offsets=zeros:1025 work=zeros:1024 sums=4096 --groups 1 --group-size 1024",
        save="offsets",
        weights=weights,
    )
    same(got["offsets"][1:], weights.cumsum())


def test_tiled_matmul(tombac):
    a, b = tombac.floats(96, 96), tombac.floats(96, 96)
    got = tombac("run groups.metal matmul c=zeros:9216 n=96 --threads 96x96 --group-size 16x16", save="c", a=a, b=b)
    close(got["c"], a.astype(np.float64) @ b, atol=1e-4)


def test_return_before_barrier(tombac):
    data = tombac.ints(1000, 70)
    same(tombac("run groups.metal mirror n=70 --groups 1 --group-size 128", save="data", data=data)["data"], data[::-1])


def test_simdgroups_diverge_and_meet(tombac):
    v = tombac.ints(100, 6, 32).astype(np.int64)
    got = tombac(
        "run groups.metal lanes out=zeros:1536 --threads 192 --group-size 96", save="out", in_=v.astype(np.uint32)
    )
    lane, odd = np.arange(32), v & 1

    def total(x):
        return x.sum(1, keepdims=True) + 0 * v

    same(
        got["out"],
        np.stack(
            [
                total(v),
                v.cumsum(1) - v,
                v[:, lane ^ 5],
                v[:, np.where(lane < 29, lane + 3, lane)],
                np.where(odd, total(v * odd), total(v * (1 - odd)) + 1000000),
                sum((v % 4 > k) * total(v % 4 > k) for k in range(3)),
                v.max(1, keepdims=True) + 0 * v,
                total((v > 50).astype(np.int64) << lane) ^ lane,
            ],
            -1,
        ),
    )


def test_function_constants(tombac):
    for element, dtype in enumerate((np.uint32, np.uint8, np.float32)):
        source = tombac.ints(200, 77, dtype=dtype)
        line = f"run variants.metal by_constant result=zeros:77 --threads 77 --constant element={element}"
        same(tombac(line, save="result", source=source)["result"], 2.0 * source + 0.25)
    same(tombac(f"{line} --constant given_lift=-3", save="result", source=source)["result"], 2.0 * source - 3)


def test_templated_kernels(tombac):
    for name, dtype, per_thread in (("float", np.float32, 1), ("uint_x4", np.uint32, 4), ("half_x2", np.float16, 2)):
        source = tombac.ints(40, 64, dtype=dtype)
        got = tombac(
            f"run variants.metal square_{name} result=zeros:64 --threads {64 // per_thread}",
            save="result",
            source=source,
        )
        assert got["result"].dtype == dtype
        same(got["result"], source * source)


def test_reflection(tombac):
    functions = {f["name"]: f for f in tombac("info variants.metal --json").json["functions"]}
    assert set(functions) == {"by_constant", "square_float", "square_uint_x4", "square_half_x2"}, set(functions)
    slots = [(a["name"], a["kind"], a["index"]) for a in functions["square_half_x2"]["arguments"]]
    assert slots == [("source", "buffer", 3), ("result", "buffer", 7)], slots
    push = next(f for f in tombac("info basics.metal --json").json["functions"] if f["name"] == "push")["arguments"][1]
    assert push["size"] == 48 and [(m["name"], m["offset"]) for m in push["members"]] == [
        ("gain", 0),
        ("shift", 16),
        ("count", 32),
    ], push


def test_expect_decides_the_exit_status(tombac):
    data = tombac.ints(1000, 70) + np.arange(70, dtype=np.uint32) * 1000
    np.save(tombac.scratch / "right.npy", data[::-1])
    line = "run groups.metal mirror n=70 --groups 1 --group-size 128 --expect data="
    tombac(line + "right.npy", data=data)
    tombac(line + "data.npy", status=FOUND, data=data).says("data", "70")


def test_compile_error_shows_the_users_line(tombac):
    (line,) = marked_lines(tombac.folder / "typo.metal", "error")
    tombac("run typo.metal out=zeros:1", status=COMPILE_ERROR).says(f"typo.metal:{line}:", "scael", "4.0).wzyx")
