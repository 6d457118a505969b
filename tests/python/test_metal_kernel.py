"""Bodies written for MLX."""

import numpy as np
import pytest
import tombac
from driver import close, exactly, same


def launch(kernel, inputs, shape, dtype, threads, **more):
    sizes = {"grid": (threads, 1, 1), "threadgroup": (256, 1, 1)}
    return kernel(inputs=inputs, output_shapes=[shape], output_dtypes=[dtype], **sizes, **more)[0]


def test_templates_strides_and_scalars(device):
    source = """
        uint item = thread_position_in_grid.x;
        T value = x[elem_to_loc(item, x_shape, x_strides, x_ndim)];
        out[item] = NEGATE ? -value : twice(value) * scale + N;
    """
    header = "template <typename T> T twice(T value) { return 2 * value; }"
    kernel = tombac.metal_kernel("strided", ["x", "scale"], ["out"], source, header, ensure_row_contiguous=False)
    x = np.arange(48, dtype=np.float16).reshape(6, 8)[::2, 1:].T
    got = launch(
        kernel, [x, 0.5], x.shape, np.float32, x.size, template=[("T", np.float16), ("N", 3), ("NEGATE", False)]
    )
    exactly(got, x + 3, "f4")


def test_atomic_outputs_start_at_the_init_value(device):
    source = """
        float sum = simd_sum(x[thread_position_in_grid.x]);
        if (thread_index_in_simdgroup == 0)
            atomic_fetch_add_explicit(&out[0], sum, memory_order_relaxed);
    """
    kernel = tombac.metal_kernel(
        name="sum", input_names=["x"], output_names=["out"], source=source, atomic_outputs=True
    )
    same(launch(kernel, [np.arange(1000.0)], (2,), "float32", 1000, init_value=5), [499505, 5])


def test_the_prelude(device):
    source = """
        const complex64_t c = z[0] / z[1];
        const float all[] = {c.real, c.imag, Limits<half>::min, float(Limits<int8_t>::max), float(ceildiv(7, 2)),
                             log1p(1e-10f) * 1e10f};
        out[thread_position_in_grid.x] = bfloat16_t(all[thread_position_in_grid.x]);
    """
    got = launch(tombac.metal_kernel("prelude", ["z"], ["out"], source), [np.array([2j, 1 + 1j])], (6,), "bfloat16", 6)
    close(got, [1, 1, -np.inf, 127, 4, 1])


def test_simd_group_functions_take_mlxs_types(device):
    source = """
        const uint lane = thread_index_in_simdgroup;
        const float all[] = {simd_sum(bfloat16_t(lane)), simd_shuffle_xor(bfloat16_t(lane), 2),
                             float(simd_shuffle_down(long(lane) << 40, 3) >> 40), float(simd_shuffle(lane == 4, 4)),
                             simd_shuffle_and_fill_up(complex64_t(), complex64_t(0, lane), 1).imag,
                             float(simd_shuffle_down(lane, 1)), float(elem_to_loc_3(uint3(1, 2, 3), x_strides))};
        for (int i = 0; i < 7 && lane == 0; i++)
            out[i] = all[i];
    """
    got = launch(tombac.metal_kernel("lanes", ["x"], ["out"], source), [np.zeros((4, 3, 2))], (7,), "f4", 32)
    same(got, [496, 2, 3, 1, 31, 1, 23])


def test_an_error_quotes_the_body():
    kernel = tombac.metal_kernel("typo", [], ["out"], "int fine = 0;\nout[0] = absent;")
    with pytest.raises(tombac.CompileError, match=r"(?s)source:2:.*out\[0\] = absent;"):
        launch(kernel, [], (1,), np.int32, 1)
    with pytest.raises(tombac.ArgumentError, match="float64"):
        launch(kernel, [], (1,), np.float64, 1)
