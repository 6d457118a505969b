"""Calling kernels with NumPy arrays."""

import array
import dataclasses
import json
import multiprocessing
import threading

import numpy as np
import pytest
import tombac
from driver import exactly, same


def test_by_position_or_by_name(lib, device):
    x, y = np.arange(5), np.ones(5, np.float32)
    lib.saxpy(x, y, 2.0, threads=4)
    lib.saxpy(a=np.float64(0.5), y=y, x=[2, 2, 2, 2, 2])
    lib["saxpy"](x, y, 100, threads=0)
    same(y, [2, 4, 6, 8, 2])


def test_the_cpu_works_in_the_array_itself(lib):
    x, out = np.zeros(8, np.float32), np.zeros(1, np.uint64)
    for given in (x, memoryview(x)):
        lib.address_of(given, out)
        assert out[0] == x.ctypes.data


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.ones(4),
        lambda: np.ones(4, ">f4"),
        lambda: np.ones(4, np.int64),
        lambda: np.ones(8, np.float32)[::-2],
        lambda: np.ones((2, 2), np.float32).T,
        lambda: np.frombuffer(bytearray(b"." + np.ones(4, "f4").tobytes()), "f4", offset=1),
        lambda: array.array("f", [1] * 4),
    ],
)
def test_an_array_that_must_be_converted_still_gets_the_results(lib, device, make):
    y = make()
    lib.saxpy(np.arange(4), y, 3)
    same(y, [1, 4, 7, 10])


def test_what_the_kernel_leaves_alone_keeps_its_precision(lib, device):
    y = np.array([0.5, 0.1])
    lib.saxpy([1], y, 1, threads=1)
    assert list(y) == [1.5, 0.1]


def test_what_cannot_get_the_results_is_refused(lib, device):
    frozen = np.ones(2, np.float32)
    frozen.flags.writeable = False
    broadcast = np.lib.stride_tricks.as_strided(np.ones(1, np.float32), (2,), (0,))
    for y in (frozen, broadcast, [1.0, 1.0], bytes(8), np.ones(2, np.float16), np.ones(2, np.int32)):
        with pytest.raises(tombac.ArgumentError, match="'y'"):
            lib.saxpy([1, 1], y, 0.5)
        assert len(set(y)) == 1


def test_one_array_for_two_arguments(lib, device):
    y = np.arange(4, dtype=np.float32)
    lib.saxpy(y, y, 2)
    same(y, [0, 3, 6, 9])


def test_structs_from_dicts_and_structured_arrays(lib, device):
    points = np.ones((3, 3), np.float32)
    lib.push(points, {"gain": 2, "shift": (1, 2, 3), "order": np.array([2, 0])}, threads=2)
    same(points, [[3, 4, 5], [1, 1, 1], [3, 4, 5]])
    cells = np.zeros(2, {"names": ["count", "at"], "formats": ["u4", "2f4"], "offsets": [0, 8]})
    cells["at"] = [[0, 5], [0, 7]]
    lib.count_cells(cells)
    same(cells["count"], [5, 7])
    with pytest.raises(tombac.ArgumentError, match="16 bytes"):
        lib.count_cells(np.zeros(4, [("count", "u4"), ("at", "2f4")]))


def test_bit_fields_and_bfloat_members(device):
    lib = tombac.compile("""struct Cell { uint age : 4; bfloat heat; };
    kernel void k(device Cell *cells, constant Cell &by) { cells[1].age += by.age, cells[1].heat *= by.heat; }""")
    cells = np.array([(1, 0.1), (2, 3)], [("age", int), ("heat", float)])
    lib.k(cells, dataclasses.make_dataclass("Cell", ["age", "heat"])(5, 0.5))
    assert cells.tolist() == [(1, 0.1), (7, 1.5)]
    assert lib.k.reflection.arguments[0].members[1].bit_width == 4


def test_templates_constants_and_threadgroup_memory(lib, device):
    out = np.zeros(4, np.int16)
    for cells in (2, 3):
        lib["reverse<short>"](in_=range(4), out=out, scratch=16, groups=1, group_size=4, constants={"cells": cells})
        same(out, np.array([3, 2, 1, 0]) * cells)
    with pytest.raises(tombac.ArgumentError, match="cells"):
        lib["reverse<short>"](out, out, 16)


def test_textures_from_arrays(lib, device):
    image = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    target, shifted = tombac.Texture(np.zeros_like(image), format="bgra8unorm"), np.zeros((2, 3, 3))
    lib.shift(image, target, "nearest,repeat")
    exactly(target.numpy(), np.roll(image, -1, 1), "u1")
    lib.shift(target, shifted, tombac.Sampler(address="repeat"))
    same(np.rint(shifted * 255), np.roll(image, -2, 1)[..., :3])
    same(tombac.Texture(np.float32([[1, 3], [5, 7]]), mipmaps=True).numpy(1), 4)


def test_a_hundred_frames_stay_on_the_device(lib, device):
    start = np.arange(21, dtype=np.float32).reshape(3, 7)
    now, then, checksum = tombac.Texture(start), tombac.Texture(0 * start), tombac.Buffer.zeros(1, np.uint32)
    for frame in range(100):
        lib.shift(now, then, "repeat")
        lib.total(then, checksum, threads=(7, 3))
        now, then = then, now
        if frame == 0:
            allocated = tombac.device().allocated_size
    assert tombac.device().allocated_size == allocated
    same(now.numpy(), np.roll(start, -100, 1))
    same(checksum.numpy(), sum((np.roll(start, -frame, 1) * np.arange(7)).sum() for frame in range(1, 101)))


def test_a_buffer_of_another_layout_is_converted_with_a_warning(lib, device):
    y, points = tombac.Buffer(np.zeros(1)), tombac.Buffer.zeros((2, 3))
    with pytest.warns(RuntimeWarning, match="float32.*float64") as warned:
        lib.saxpy([3], y, 1)
    with pytest.warns(RuntimeWarning, match="padded"):
        lib.push(points, {"shift": (1, 2, 3), "order": [1, 0]})
    assert warned[0].filename == __file__
    exactly(y.numpy(), [3], "f8")
    same(points.numpy(), [1, 2, 3] * 2)


def test_a_texture_of_bytes_serves_an_integer_argument(device):
    source = """#include <metal_stdlib>
    kernel void k(metal::texture2d<uint, metal::access::read_write> t) { t.write(t.read(uint2(0)) + 1, uint2(0)); }"""
    cells = tombac.Texture(np.uint8([[7]]))
    tombac.compile(source).k(cells)
    exactly(cells.numpy(), [[8]], "u1")


def test_timing_and_tracing(lib, device, tmp_path):
    y = np.zeros(64, np.float32)
    with tombac.trace(tmp_path / "trace.json"):
        seconds = lib.saxpy.time(y + 1, y, 1, repeat=3)
    assert 0 < seconds.min <= seconds.median <= seconds.max and not y.any()
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["name"] == "saxpy" and event.get("cat") == "compute" for event in events) == 3


def test_other_threads_run_during_an_endless_kernel(lib):
    flags = np.zeros(2, np.uint32)
    with pytest.raises(tombac.DeviceError, match="wait_for"):
        lib.wait_for(flags, timeout=0.05)
    flags[1] = 0
    caller = threading.Thread(target=lib.wait_for, args=(flags,), kwargs={"timeout": 60})
    caller.start()
    while not flags[1]:
        caller.join(0.001)
    assert caller.is_alive()
    flags[0] = 1
    caller.join()


def test_ctrl_c_stops_an_endless_kernel_and_slow_ones_still_give_results(lib, ctrl_c_after):
    flags = np.zeros(2, np.uint32)
    lib.wait_for(flags + 1)
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.3):
        lib.wait_for(flags, timeout=60)
    threading.Timer(0.3, flags.put, (0, 1)).start()
    lib.wait_for(flags, timeout=60)
    same(flags, [1, 1])


def test_a_forked_child_can_call_too(lib):
    y = np.zeros(2, np.float32)
    lib.saxpy([1, 2], y, 1)

    def in_the_child():
        lib.saxpy([1, 2], y, 1)
        same(y, [2, 4])

    child = multiprocessing.get_context("fork").Process(target=in_the_child)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_compile_options_and_errors(tmp_path):
    (tmp_path / "gain.h").write_text("#define GAIN 7")
    source = '#include "gain.h"\nkernel void k(device int &out) { out = GAIN * MORE + __METAL_VERSION__; }'
    out = np.zeros(1, np.int32)
    tombac.compile(source, include=[tmp_path], defines={"MORE": 1000}, std="metal3.1").k(out)
    assert out[0] == 7310
    with pytest.raises(tombac.CompileError, match="MORE") as raised:
        tombac.compile(source, include=tmp_path)
    assert (raised.value.diagnostics[0].line, raised.value.diagnostics[0].source_line) == (2, source.split("\n")[1])
    for path in ("absent.metal", "absent.metl", "absent/"):
        with pytest.raises(tombac.FileError, match="absent"):
            tombac.compile(path)


def test_mistakes_are_named(lib):
    y = np.zeros(2, np.float32)
    assert not hasattr(lib, "saxp") and "saxpy" in dir(lib)
    for message, mistake in {
        "did you mean 'saxpy'": lambda: lib["sapxy"],
        "'a'": lambda: lib.saxpy(y, y),
        "no argument 'b'": lambda: lib.saxpy(y, y, b=1),
        "keywords are threads": lambda: lib.saxpy(y, y, 1, grid=2),
        "unequal length": lambda: lib.saxpy([[1, 2], [3]], y, 1),
        "one string": lambda: tombac.compile(["kernel void a() {}\n"]),
        "not 4": lambda: lib.saxpy(y, y, 1, 2),
        "both by position and by name": lambda: lib.saxpy(y, y, 1, x=y),
        "whole numbers": lambda: lib.saxpy(y, y, 1, threads=-1),
        "cannot take a set": lambda: lib.saxpy({1}, y, 1),
        "2048": lambda: lib.saxpy(y, y, 1, group_size=2048),
        "tpu": lambda: lib.saxpy(y, y, 1, device="tpu"),
    }.items():
        with pytest.raises(tombac.ArgumentError, match=message):
            mistake()
