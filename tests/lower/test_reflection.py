"""Slots, layouts and built-ins, and the signatures and calls that are refused."""

import numpy as np
import pytest
from driver import COMPILE_ERROR, same


def test_slots_and_layouts(tombac_cpu):
    source = """
    struct base { half2 first; };
    typedef struct { bool on; long wide; } anonymous;
    struct node : base {
        static constant constexpr int ignored = 1;
        packed_float3 packed;
        float3x3 matrix;
        array<anonymous, 2> pair;
        union { uint bits; float real; };
        device node *next;
    };
    struct bundle { device half4 *inner [[buffer(3)]]; sampler how; };
    kernel void k(device node *free, constant uint &taken [[buffer(0)]],
                  array<texture2d<float>, 3> three [[texture(1)]], array<texture2d<float>, 2> two,
                  texture3d<half> one, bundle parts, threadgroup float2 *scratch) {}
    """
    (function,) = tombac_cpu(f"info {tombac_cpu.source(source)} --json").json["functions"]
    arguments = function["arguments"]
    assert [(each["name"], each["kind"], each["index"]) for each in arguments] == [
        ("free", "buffer", 1),
        ("taken", "buffer", 0),
        ("three", "texture", 1),
        ("two", "texture", 4),
        ("one", "texture", 0),
        ("inner", "buffer", 3),
        ("how", "sampler", 0),
        ("scratch", "threadgroup", 0),
    ]
    assert (arguments[0]["size"], arguments[5]["size"]) == (112, 8)
    offsets = {member["name"]: member["offset"] for member in arguments[0]["members"]}
    assert offsets == {"first": 0, "packed": 4, "matrix": 16, "pair": 64, "bits": 96, "real": 96, "next": 104}


def test_built_ins_in_a_struct_at_program_scope_and_in_edge_groups(tombac):
    source = """
    uint2 at [[thread_position_in_grid]];
    struct lanes { ushort quad [[quadgroup_index_in_threadgroup]]; uint within [[thread_index_in_quadgroup]]; };
    uint number() { return at.y * 10 + at[0]; }
    kernel void k(device uint *out, lanes mine, uint simds [[simdgroups_per_threadgroup]],
                  uint asked [[dispatch_simdgroups_per_threadgroup]], uint quads [[quadgroups_per_threadgroup]],
                  uint width [[threads_per_simdgroup]], uint2 origin [[grid_origin]]) {
        const uint all[] = {mine.quad, mine.within, simds, asked, quads, width + origin.y};
        for (int k = 0; k < 6; k++) out[6 * number() + k] = all[k];
    }"""
    got = tombac.run(source, "out=zeros:300 --threads 10x5 --group-size 7x5", save="out")["out"]
    y, x = np.mgrid[:5, :10]
    across = np.where(x < 7, 7, 3)
    index = y * across + x % 7
    want = np.broadcast_arrays(index // 4, index % 4, -(-5 * across // 32), 2, -(-5 * across // 4), 32)
    same(got, np.stack(want, -1))


def test_arrays_of_textures_and_argument_buffers(tombac):
    source = """
    struct scene { texture2d<float> image; sampler how; const device float *gains; };
    kernel void k(array<texture2d<float, access::read>, 3> layers, constant scene &s, device float *out,
                  uint i [[thread_position_in_grid]]) {
        out[i] = layers[i % 3].read(uint2(1, 0)).x * s.gains[i] + s.image.sample(s.how, float2(1.25, 0.5)).x;
    }"""
    layers = tombac.floats(3, 1, 2)
    for index, layer in enumerate(layers):
        np.save(tombac.scratch / f"{index}.npy", layer)
    line = "layers[0]=0.npy layers[1]=1.npy layers[2]=2.npy s.image=0.npy s.how=nearest,repeat s.gains=1,2,4,8"
    got = tombac.run(source, f"{line} out=zeros:4", save="out")["out"]
    same(got, layers[[0, 1, 2, 0], 0, 1] * np.float32([1, 2, 4, 8]) + layers[0, 0, 0])


REFUSED = """
int undefined(int);
namespace { int down(int n) { return n > 1 ? down(n - 1) + down(n - 2) : 1; } }
int one() { return 1; } int two() { return 2; }
kernel void clash(device int *a [[buffer(2)]], device int *b [[buffer(2)]]) {}
kernel void past(device int *a [[buffer(31)]]) {}
kernel void kind(texture2d<float> t [[buffer(0)]]) {}
kernel void by_value(float gain [[buffer(0)]]) {}
kernel void bare(uint i) {}
kernel void real(float2 at [[thread_position_in_grid]]) {}
kernel void stage(uint i [[vertex_id]]) {}
kernel void recursion(device int *a) { *a = down(*a); }
kernel void missing(device int *a) { *a = undefined(*a); }
kernel void indirect(device int *a) { int (*const all[])() = {one, two, one}; *a = all[*a](); }
kernel void harmless(device int *a) { int (*known)() = two; bool never = false; *a = never ? down(*a) : known(); }
"""


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("clash", ["'a' and 'b'", "2"]),
        ("past", ["31", "30"]),
        ("kind", ["[[texture(n)]]"]),
        ("by_value", ["constant float &gain"]),
        ("bare", ["'i'", "attribute"]),
        ("real", ["float2", "uint2"]),
        ("stage", ["vertex_id"]),
        ("recursion", ["'down'", "recursi"]),
        ("missing", ["'undefined'", "defined"]),
        ("indirect", ["function pointer"]),
    ],
)
def test_a_mistake_is_refused_at_its_line(tombac_cpu, kernel, words):
    tombac_cpu.run(REFUSED, kernel, status=COMPILE_ERROR).says("test.metal:", f"| kernel void {kernel}(", *words)


def test_info_refuses_the_calls_that_run_refuses(tombac_cpu):
    listed = tombac_cpu(f"info {tombac_cpu.source(REFUSED)} --json", status=COMPILE_ERROR).json["functions"]
    errors = {function["name"]: function.get("error") for function in listed}
    assert "'down' is recursive" in errors["recursion"]
    assert "function pointer" in errors["indirect"]
    assert errors["harmless"] is None


def test_what_cannot_run_may_stand_in_dead_code(tombac):
    same(tombac.run(REFUSED, "harmless a=0", save="a")["a"], [2])
