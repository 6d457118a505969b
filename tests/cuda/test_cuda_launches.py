"""Launches that take a path of their own on CUDA. The CPU runs them too, as a second opinion on the expectations."""

import numpy as np
import pytest
from driver import DEVICE_FAULT, same

POSITIONS = """
kernel void k(device uint *out, uint3 group [[threadgroup_position_in_grid]], uint3 groups [[threadgroups_per_grid]],
              uint3 grid [[threads_per_grid]], uint3 at [[thread_position_in_grid]])
{
    const uint i = (at.z * grid.y + at.y) * grid.x + at.x;
    out[i] += 1 + (group.z * groups.y + group.y) * groups.x + group.x;
}"""


@pytest.mark.parametrize("groups", [(1, 70000, 1), (2, 1, 66000)])
def test_more_groups_than_the_hardware_takes_on_one_axis(tombac, groups):
    count = np.prod(groups)
    line = f"out=zeros:{count} --groups {'x'.join(map(str, groups))} --group-size 1x1x1"
    same(tombac.run(POSITIONS, line, save="out")["out"], 1 + np.arange(count))


def test_indirect_dispatch_runs_each_group_once_whatever_came_before(tombac):
    line = f"out=zeros:{41 * 2 * 23 * 9} --indirect 41,23,9 --group-size 2x1x1 --steps 3"
    same(tombac.run(POSITIONS, line, save="out")["out"], 3 * (1 + np.arange(41 * 23 * 9)).repeat(2))


def test_indirect_groups_reuse_memory_after_threads_return_early(tombac):
    source = """
    kernel void k(device uint *out, uint group [[threadgroup_position_in_grid]],
                  uint i [[thread_position_in_threadgroup]])
    {
        threadgroup uint held[80];
        const uint n = 1 + group % 80;
        if (i >= n)
            return;
        held[i] = group * 100 + i;
        for (uint turn = 0; turn <= 2 * (group % 3); turn++) {
            threadgroup_barrier(mem_flags::mem_threadgroup);
            const uint other = held[n - 1 - i];
            threadgroup_barrier(mem_flags::mem_threadgroup);
            held[i] = other;
        }
        out[group * 80 + i] = held[i];
    }"""
    got = tombac.run(source, "out=zeros:400000 --indirect 5000,1,1 --group-size 80", save="out")
    group, i = np.mgrid[:5000, :80]
    n = 1 + group % 80
    same(got["out"], np.where(i < n, group * 100 + n - 1 - i, 0))


def test_kernel_may_overwrite_its_own_indirect_counts(tombac):
    source = """
    kernel void k(device uint *counts, device uint *out, uint i [[thread_position_in_grid]])
    {
        out[i] = 1;
        if (i == 0)
            counts[0] = 1;
    }"""
    got = tombac.run(source, "counts=20000,1,1 out=zeros:640000 --indirect @counts --group-size 32", save="out")
    same(got["out"], np.ones(640000))


def test_small_arguments_of_every_kind_arrive(tombac):
    source = """
    struct P { char tag; half scale; long wide; float4 row; uint table[6]; };
    kernel void k(device float *out, constant P &p, constant uint *steps, constant uint *lookup, constant uint &n,
                  uint i [[thread_position_in_grid]])
    {
        float sum = p.tag + float(p.scale) + p.wide + p.row.z + p.table[n] + lookup[i % 3];
        for (uint k = 0; k < n; k++)
            sum += steps[k];
        out[i] = sum;
    }"""
    line = (
        "out=zeros:64 p.tag=-3 p.scale=0.5 p.wide=4000 p.row=1,2,30,4 p.table[5]=500 steps=1,2,3,4,5 lookup=7,8,9 n=5"
    )
    same(tombac.run(source, line, save="out")["out"], 4542.5 + 7 + np.arange(64) % 3)


def test_one_buffer_as_input_and_output_sees_its_own_stores(tombac):
    source = """
    kernel void k(const device uint *in, device uint *out, uint i [[thread_position_in_grid]])
    {
        out[i] = in[i] + 1;
        out[i] = in[i] * 2;
    }"""
    same(tombac.run(source, "in=iota:64 out=@in", save="out")["out"], 2 * np.arange(64) + 2)
    same(tombac.run(source, "in=iota:64 out=zeros:64", save="out")["out"], 2 * np.arange(64))


def test_kernel_with_many_registers_launches_the_largest_group(tombac):
    source = """
    kernel void k(const device uint *in, device uint *out, uint i [[thread_position_in_grid]])
    {
        uint kept[96];
    #pragma unroll
        for (uint k = 0; k < 96; k++)
            kept[k] = in[i + k];
        threadgroup_barrier(mem_flags::mem_device);
        uint sum = 0;
    #pragma unroll
        for (uint k = 0; k < 96; k++)
            sum += kept[k] * kept[95 - k];
        out[i] = sum;
    }"""
    values = tombac.ints(100, 1120)
    got = tombac.run(source, "out=zeros:1024 --groups 1 --group-size 1024", save="out", in_=values)
    windows = np.lib.stride_tricks.sliding_window_view(values, 96)[:1024]
    same(got["out"], (windows * windows[:, ::-1]).sum(1))


def test_time_out_stops_a_long_kernel_and_spares_a_short_one(tombac):
    # A billion dependent turns take seconds, so the kernel ends even if it is never stopped.
    source = """
    kernel void slow(device uint *out, constant uint &turns, uint i [[thread_position_in_grid]])
    {
        uint value = i;
        for (uint k = 0; k < turns; k++)
            value = (value ^ value >> 3) * 5 + k;
        out[i] = value;
    }"""
    tombac.run(source, "out=zeros:64 turns=1000000000 --timeout 0.05", status=DEVICE_FAULT).says("slow", "0.05")
    same(tombac.run(source, "out=zeros:4 turns=1 --timeout 30", save="out")["out"], [0, 5, 10, 15])


def test_wild_store_names_its_kernel(tombac):
    source = "kernel void wild(device uint *out, constant long &at) { out[at] = 1; }"
    tombac.run(source, f"out=zeros:4 at={2**44}", status=DEVICE_FAULT).says("kernel 'wild' faulted")


def test_loop_down_to_a_negated_bound(tombac):
    source = """
    kernel void k(device uint *out, uint i [[thread_position_in_grid]])
    {
        uint digest = i;
        for (int k = 0; k > -int(i * 32); k -= 32)
            digest = digest * 31 + (digest & 3 ? i : 7);
        out[i] = digest;
    }"""
    i = digest = np.arange(64, dtype=np.uint32)
    for turn in range(64):
        digest = np.where(turn < i, digest * np.uint32(31) + np.where(digest & 3, i, np.uint32(7)), digest)
    same(tombac.run(source, "out=zeros:64", save="out")["out"], digest)


@pytest.mark.parametrize(("vector", "dtype", "lanes"), [("float4", np.float32, 4), ("half2", np.float16, 2)])
def test_vectors_at_byte_offsets_need_only_their_elements_alignment(tombac, vector, dtype, lanes):
    source = """
    kernel void k(const device char *in, device char *out, constant ulong &pitch, uint i [[thread_position_in_grid]])
    {
        *(device V *)(out + i * pitch) = *(const device V *)(in + i * pitch) + 1;
    }"""
    rows = tombac.ints(100, 64, lanes + 1, dtype=dtype)
    line = f"-D V={vector} pitch={rows.strides[0]} --threads 64"
    got = tombac.run(source, line, save="out", in_=rows, out=0 * rows)["out"]
    same(got, np.hstack([rows[:, :lanes] + 1, 0 * rows[:, :1]]))
