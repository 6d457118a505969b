"""The objects of the C API, but for those that draw."""

import json

import numpy as np
import pytest
import tombac
from driver import exactly, same


def test_events_encoders_and_handlers(lib, device):
    x, y, copy = tombac.Buffer([1, 2], np.float32), tombac.Buffer.zeros(2), tombac.Buffer.zeros(2)
    gate, seen = tombac.Event(), []
    commands = tombac.Queue().command_buffer(time_commands=True)
    commands.wait_for_event(gate, 1)
    with commands.compute_encoder() as encoder:
        encoder.set_pipeline(lib.saxpy.pipeline())
        encoder.set_buffer(x, 0, 0)
        encoder.set_buffer(y, 0, 1)
        encoder.set_bytes(np.float32(3), 2)
        encoder.dispatch_threads(2)
    with commands.blit_encoder() as blit:
        blit.copy_buffer(y, copy)
    commands.add_completed_handler(lambda finished: seen.append(finished.status))
    commands.commit()
    assert not seen
    gate.signal(1)
    commands.wait()
    same(copy.numpy(), [3, 6])
    assert seen == ["completed"] and commands.timings[0][0] == "saxpy" and commands.error is None


def test_offsets_indirect_grids_and_timings(lib, device, tmp_path):
    data, seen = tombac.Buffer(np.arange(8), np.float32), []
    pipeline = tombac.ComputePipeline(lib.saxpy.function(), max_threads=64, generic=True, label="axpy")
    pipeline.compile()
    assert pipeline.simd_width == 32 and np.prod(pipeline.group_size(1000)) <= pipeline.max_threads == 64
    queue = tombac.Queue(label="work")
    with tombac.trace(tmp_path / "t.json"), tombac.span("frame"), queue.command_buffer(time_commands=True) as commands:
        commands.add_scheduled_handler(seen.append)
        with commands.compute_encoder(label="sums") as encoder:
            encoder.set_pipeline(pipeline)
            encoder.set_buffer(data, 0, 0)
            encoder.set_buffer(data, 0, 1)
            encoder.set_buffer_offset(16, 1)
            encoder.set_bytes(np.array(10, ">f4"), 2)
            encoder.dispatch_indirect(tombac.Buffer([2, 1, 1], np.uint32), 0, 2)
        with commands.blit_encoder(label="copies") as blit, commands.debug_group("wipe"):
            blit.fill_buffer(data, offset=4, length=8)
    same(data.numpy(), [0, 0, 0, 3, 4, 15, 26, 37])
    assert [(it.name, it.category, it.bytes) for it in commands.command_timings] == [
        ("axpy", "compute", 0),
        ("wipe", "blit", 8),
    ]
    assert [it.name for it in commands.encoder_timings] == ["sums", "copies"]
    assert seen == [commands] and commands.wait_for(0) and 0 < commands.start_time <= commands.end_time
    assert "frame" in [event["name"] for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"]]


def test_an_argument_buffer_and_a_log(device):
    lib = tombac.compile("""#include <metal_stdlib>
    struct Table { device int *out; metal::texture2d<float> image; metal::sampler how; };
    kernel void k(constant Table &t)
    {
        *t.out = int(t.image.sample(t.how, float2(1.25, 7), metal::level(0)).x);
        metal::os_log("app", "maths").log_error("got %d", *t.out);
    }""")
    out, image = tombac.Buffer.zeros(1, np.int32), tombac.Texture(np.float32([[1, 2], [3, 4]]))
    how, messages = tombac.Sampler(address=("repeat", "clamp_to_edge", "repeat")), []
    assert [(it.name, it.offset) for it in lib.k.reflection.arguments[0].members] == [
        ("out", 0),
        ("image", 8),
        ("how", 16),
    ]
    with tombac.Queue().command_buffer() as commands, commands.compute_encoder() as encoder:
        commands.set_log_handler(messages.append)
        encoder.set_pipeline(lib.k.pipeline())
        encoder.set_bytes(np.uint64([out.gpu_address, image.resource_id, how.resource_id]), 0)
        for resource in (out, image, how):
            encoder.use_resource(resource)
        encoder.dispatch_threads(1)
    assert out.numpy() == 3 and messages == [tombac.LogMessage("error", "app", "maths", "got 3")]


def test_storage_modes_and_parts_of_a_buffer(lib, device):
    x, y = tombac.Buffer.zeros(4, storage="shared"), tombac.Buffer.zeros(4, storage="managed")
    x.contents()[:], y.contents()[:] = [1, 2, 3, 4], 10
    y.did_modify()
    lib.saxpy(x, y, 1)
    y.write([0, 0], start=1)
    with tombac.Queue().command_buffer() as commands, commands.blit_encoder() as blit:
        blit.synchronize_buffer(y)
    same(y.contents(), [11, 0, 0, 14])
    same(y.read(2, 2), [0, 14])
    counts = tombac.Buffer.zeros(2, np.uint8)
    counts.write([1, 255])
    for message, mistake in {
        "256": lambda: counts.write([1, 256]),
        "no 2 from item 1": lambda: counts.write([1, 2], start=1),
        "private": counts.contents,
    }.items():
        with pytest.raises(tombac.ArgumentError, match=message):
            mistake()
    same(counts.numpy(), [1, 255])


@pytest.mark.parametrize("storage", ["shared", "private"])
def test_parts_and_views_of_textures(device, storage):
    layers = tombac.Texture.zeros(4, 2, "r16uint", type="2d_array", array_length=3, mip_levels=None, storage=storage)
    assert (layers.mip_levels, layers.level_size(1)) == (3, (2, 1, 3))
    layers.write([[1, 2]], origin=(1, 1, 2))
    layers.write([[[7]], [[8]]], origin=(1, 0, 1), level=1)
    same(layers.numpy(1), [0, 0, 0, 7, 0, 8])
    last = layers.view("rg8uint", type="2d", levels=range(1), slices=range(2, 3))
    exactly(last.numpy()[..., 0], [[0, 0, 0, 0], [0, 1, 2, 0]], "u1")
    rows = tombac.Buffer.zeros((2, 4), np.uint16)
    with tombac.Queue().command_buffer() as commands, commands.blit_encoder() as blit:
        blit.copy_texture_to_buffer(layers, rows, 2, bytes_per_row=8, origin=(1, 0, 2), size=(2, 2))
    same(tombac.Texture.over(rows, "r16uint").numpy(), [0, 0, 0, 0, 0, 1, 2, 0])


def test_an_object_of_the_wrong_kind_is_refused(lib):
    commands = tombac.Queue().command_buffer()
    encoder, texture = commands.compute_encoder(), tombac.Texture.zeros(1, 1)
    for message, mistake in {
        "Buffer, not Texture": lambda: encoder.set_buffer(texture, 0, 0),
        "Buffer, not ndarray": lambda: encoder.set_buffer(np.zeros(4), 0, 0),
        "ComputePipeline, not Kernel": lambda: encoder.set_pipeline(lib.saxpy),
        r"np.float32\(2\)": lambda: encoder.set_bytes(2.0, 0),
        "did you mean 'rgba8unorm'": lambda: tombac.Texture.zeros(1, 1, "rgba8norm"),
    }.items():
        with pytest.raises(tombac.ArgumentError, match=message):
            mistake()


def test_an_archive_runs_with_no_compiler(lib, device, tmp_path, monkeypatch):
    assert lib["reverse<int>"].reflection.constants == [tombac.Constant("cells", 0, "uint", True)]
    small = tombac.compile("""constant int n [[function_constant(0)]];
    template <typename T> kernel void put(device T *out) { *out = n; }""")
    function = small["put<int>"].function({"n": 5})
    assert b".entry" in function.compile("cuda")
    tombac.write_archive(small, tmp_path / "put.tbclib", targets=tombac.device().target, functions=[function])
    monkeypatch.setenv("TOMBAC_COMPILER", "/nonexistent")
    monkeypatch.delenv("TOMBAC_NO_FALLBACK")
    out = np.zeros(1, np.int32)
    tombac.compile((tmp_path / "put.tbclib").read_bytes())["put<int>"](out, constants={"n": 5})
    assert out == 5
