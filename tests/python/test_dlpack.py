"""Other libraries' arrays. The tests for PyTorch and CuPy run where those are installed."""

import gc
import weakref

import numpy as np
import pytest
import tombac
from driver import exactly, same

on_a_gpu = pytest.mark.parametrize("device", ["cuda"], indirect=True)

DOUBLE = tombac.metal_kernel(
    "double",
    ["x"],
    ["out", "address"],
    """uint i = thread_position_in_grid.x;
       out[i] += 2 * x[elem_to_loc(i, x_shape, x_strides, x_ndim)];
       address[0] = ulong(x);""",
    ensure_row_contiguous=False,
)


def double(x, **more):
    sizes = {"grid": (int(np.prod(x.shape)), 1, 1), "threadgroup": (32, 1, 1), "output_shapes": [x.shape, (1,)]}
    return DOUBLE(inputs=[x], output_dtypes=[x.dtype, np.int64], **sizes, **more)


def address_of(lib, x):
    out = np.zeros(1, np.uint64)
    lib.address_of(x, out)
    return out[0]


class Foreign:
    """Another library's array, which offers nothing but DLPack."""

    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


@pytest.fixture
def torch(device):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    with torch.device(device):
        yield torch


@pytest.fixture
def cupy(device):
    return pytest.importorskip("cupy", reason="CuPy is not installed")


def test_strided_arrays_on_the_host(lib, device):
    x, y = np.arange(8.0), np.zeros((2, 2), np.float32)
    lib.saxpy(Foreign(x[::-2]), Foreign(y.T), 1)
    same(y.T, [7, 5, 3, 1])


def test_a_buffer_is_lent_and_borrowed_with_no_copy(lib, device, monkeypatch):
    memory = tombac.Buffer.zeros((2, 2))
    monkeypatch.setenv("TOMBAC_DEVICE", "cpu")
    assert address_of(lib, Foreign(memory)) == memory.gpu_address
    lib.saxpy([1, 2, 3, 4], Foreign(memory), 2)
    same(memory.numpy(), [2, 4, 6, 8])
    same(tombac.scan(Foreign(memory)), [0, 2, 6, 12, 20])
    lib.shift(np.float32([[1, 2], [3, 4]]), Foreign(memory), "repeat", device=device)
    same(memory.numpy(), [2, 1, 4, 3])


def test_wrapped_memory_lasts_until_its_work_has_ended(device):
    array, copy, gate = np.arange(4, dtype=np.float32), tombac.Buffer.zeros(4), tombac.Event()
    alive, commands = weakref.ref(array), tombac.Queue().command_buffer()
    commands.wait_for_event(gate, 1)
    with commands.blit_encoder() as blit:
        blit.copy_buffer(tombac.Buffer.wrap(array), copy)
    commands.commit()
    array += 1
    del array
    gc.collect()
    assert alive() is not None
    gate.signal(1)
    commands.wait()
    same(copy.numpy(), [1, 2, 3, 4])
    with pytest.raises(tombac.ArgumentError, match="contiguous"):
        tombac.Buffer.wrap(np.zeros(4)[::2])


def test_torch_in_and_out_with_no_copy(lib, torch):
    x, y = torch.nn.Parameter(torch.arange(8.0)), torch.ones(8)
    assert address_of(lib, x[3:]) == x.data_ptr() + 12
    lib.saxpy(x[1:4], y[5:], torch.tensor(2.0))
    assert y.tolist() == [1, 1, 1, 1, 1, 3, 5, 7]
    buffer = tombac.Buffer(y)
    lent = torch.from_dlpack(buffer)
    assert (lent.data_ptr(), lent.device) == (buffer.gpu_address, y.device)
    lent += 1
    same(buffer.numpy(), y.cpu() + 1)
    same(tombac.compact(y > 1), [5, 6, 7])
    assert tombac.gaussian_blur(y.reshape(2, 4).T, 0).tolist() == y.reshape(2, 4).T.tolist()


def test_torch_slices_of_small_types(torch):
    lib = tombac.compile("""
    kernel void add(const device bfloat *a, const device half2 *b, device uchar *out,
                    uint i [[thread_position_in_grid]])
    {
        out[i] = uchar(float(a[i]) + b[i].y);
    }""")
    out = torch.zeros(8, dtype=torch.uint8)
    lib.add(torch.arange(8, dtype=torch.bfloat16)[1:], torch.arange(16, dtype=torch.float16)[2:], out[3:6])
    assert out.tolist() == [0, 0, 0, 4, 7, 10, 0, 0]


def test_torch_that_would_need_converting(lib, torch, device):
    for y in (torch.ones(8)[::2], torch.ones(4, dtype=torch.float64)):
        if device == "cuda":
            with pytest.raises(tombac.ArgumentError, match=r"contiguous|holds float64"):
                lib.saxpy([1, 2, 3, 4], y, 1)
        else:
            lib.saxpy([1, 2, 3, 4], y, 1)
        assert y.tolist() == ([1, 1, 1, 1] if device == "cuda" else [2, 3, 4, 5])


def test_torch_with_a_lazy_sign_is_refused(lib, torch):
    with pytest.raises(tombac.ArgumentError, match="resolve_neg"):
        lib.saxpy(torch.tensor([1j]).conj().imag, torch.ones(1), 1)


def test_a_buffer_of_bfloat(torch):
    buffer = tombac.Buffer(torch.ones(3, dtype=torch.bfloat16))
    buffer.write([1.5, -2], start=1)
    assert torch.equal(torch.from_dlpack(buffer), torch.tensor([1, 1.5, -2], dtype=torch.bfloat16))


def test_torch_under_the_checker(lib, torch):
    y = torch.ones(4)
    with pytest.raises(tombac.CheckError, match="out-of-bounds"), tombac.check():
        lib.saxpy(torch.ones(5), y, 2, threads=5)
    assert y.tolist() == [3, 3, 3, 3]


def test_torch_through_metal_kernel(torch, device):
    x = torch.arange(48, dtype=torch.bfloat16).reshape(6, 8)[::2, 1:].T
    out, address = double(x, init_value=1)
    assert out.tolist() == (2 * x + 1).tolist()
    if device == "cuda":
        assert (out.device, out.dtype, address.item()) == (x.device, x.dtype, x.data_ptr())
        assert double(out)[0].tolist() == (2 * out).tolist()


@on_a_gpu
@pytest.mark.parametrize("own_stream", [False, True])
def test_work_that_torch_has_queued_comes_first(lib, torch, own_stream):
    x, y, buffer = torch.zeros(1024), torch.zeros(1024), tombac.Buffer.zeros(1024)
    lent = torch.as_tensor(buffer, device="cuda")
    lib.saxpy(x, y, 1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream() if own_stream else None):
        for written, given in ((x, x), (lent, buffer)):
            torch.cuda._sleep(200_000_000)
            before = y.clone()
            written.fill_(3)
            assert not torch.cuda.current_stream().query()
            lib.saxpy(given, y, 1)
            assert (y == before + 3).all()


@on_a_gpu
def test_cupy(lib, cupy):
    x, y = cupy.zeros(64, np.float32), cupy.zeros(64, np.float32)
    assert address_of(lib, x[3:]) == x.data.ptr + 12
    lib.saxpy(x, y, 1)
    slowly = """extern "C" __global__ void fill(float *x) {
        for (long long start = clock64(); clock64() - start < 200000000;) {}
        x[threadIdx.x] = threadIdx.x;
    }"""
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.RawKernel(slowly, "fill")((1,), (64,), (x,))
        assert not stream.done
        lib.saxpy(x, y, 2)
    same(y.get(), 2 * np.arange(64))
    out, address = double(y[::2])
    assert isinstance(out, cupy.ndarray) and address.get()[0] == y.data.ptr
    exactly(out.get(), 8 * np.arange(32), "f4")
    same(double(y[::-1])[0].get(), 2 * y.get()[::-1])
    buffer = tombac.Buffer.zeros(4)
    assert cupy.asarray(buffer).data.ptr == cupy.from_dlpack(buffer).data.ptr == buffer.gpu_address
