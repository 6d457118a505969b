"""Values for buffers, and how they are saved again."""

import numpy as np
import pytest
from driver import BAD_INPUT, FOUND, exactly, same

RUN = "run kernels.metal buffers"
INNER = np.dtype({"names": ["n", "pair"], "formats": ["i2", "2f2"], "offsets": [0, 4]})
PARAMS = np.dtype(
    {
        "names": ["gain", "shift", "inner", "dims", "turn", "on", "tag"],
        "formats": ["f4", "3f4", INNER, "3i4", "(3,4)f4", "?", "2i1"],
        "offsets": [0, 16, 32, 40, 64, 112, 113],
        "itemsize": 128,
    }
)


def test_arrays_go_in_by_value_and_keep_their_shape(tombac):
    rows, columns = np.arange(12.0).reshape(4, 3), np.arange(12).reshape(2, 2, 3)
    big = np.array([2**64 - 1, 2**53 + 1], np.uint64)
    got = tombac(
        f"{RUN} --save f3=padded.bin --save m=matrix.bin",
        save="f f3 p3 h i u64 m",
        f=np.asfortranarray(columns.astype(">i2")),
        f3=rows,
        p3=rows.ravel(),
        h=np.float64(1 + 2**-11 + 2**-30),
        i=rows,
        u64=big.astype(">u8"),
        m=columns,
    )
    exactly(got["f"], columns, "f4")
    exactly(got["f3"], rows, "f4")
    exactly(got["p3"], rows.ravel(), "f4")
    exactly(got["h"], 1 + 2**-10, "f2")  # Through a float it would round twice, to 1.
    exactly(got["i"], rows, "i4")
    exactly(got["u64"], big, "u8")
    exactly(got["m"], columns, "f4")
    for file in ("padded.bin", "matrix.bin"):
        same(np.fromfile(tombac.scratch / file, "f4"), np.pad(rows, ((0, 0), (0, 1))))


def test_numbers_and_generators(tombac):
    got = tombac(
        f"{RUN} f=1,-2.5e1,inf f3=iota:2 p3=zeros:2x5 b=true,0 u64=0xffffffffffffffff count=7 m=zeros:1 i=iota:2x3"
        " v=zeros:8x4:float16 c=1,-2 u8=1.5,2:float32",
        save="f f3 p3 b u64 count m i v c u8",
    )
    exactly(got["f"], [1, -25, np.inf], "f4")
    exactly(got["f3"], [[0, 1, 2], [3, 4, 5]], "f4")
    exactly(got["p3"], np.zeros((2, 5, 3)), "f4")
    exactly(got["b"], [True, False], "?")
    exactly(got["u64"], [2**64 - 1], "u8")
    exactly(got["count"], [7], "u4")
    exactly(got["m"], np.zeros((1, 2, 3)), "f4")
    exactly(got["i"], [[0, 1, 2], [3, 4, 5]], "i4")
    exactly(got["v"], np.zeros((8, 4)), "f2")
    exactly(got["c"], [1, -2], "i1")
    exactly(got["u8"], [1.5, 2], "f4")


def test_random_is_seeded_and_stays_below_one(tombac_cpu):
    line = f"{RUN} f=random:9000 h=random:9000 bf=random:9000 p3=random:3000 u8=random:9000"
    first, again, other = (tombac_cpu(f"{line} {seed}", save="f h bf p3 u8") for seed in ("", "", "--seed 1"))
    for name in ("f", "h", "bf", "p3"):
        assert 0 <= first[name].min() < 0.01 and 0.99 < first[name].max() < 1
        same(first[name], again[name])
    assert len(np.unique(first["u8"])) == 256
    assert np.mean(first["f"] == other["f"]) < 0.01 and np.mean(first["f"] == first["p3"].ravel()) < 0.01


def test_bytes_go_in_as_they_are_and_keep_their_dtype(tombac):
    values = np.arange(32).reshape(4, 8)
    values.astype("f8").tofile(tombac.scratch / "doubles:1.dat")
    np.save(tombac.scratch / "bits.npy", values.astype("u4"))
    got = tombac(
        f"{RUN} f=bits.npy:raw h=doubles:1.dat:float64 i=doubles:1.dat",
        save="v c s u8 f h i",
        v=np.asfortranarray(values.astype(">c8")),
        c=values.astype("i8"),
        s=values.astype("f4"),
        u8=values.astype("f2"),
    )
    for name, dtype in (("v", "c8"), ("c", "i8"), ("s", "f4"), ("u8", "f2"), ("f", "u4")):
        exactly(got[name], values, dtype)
    exactly(got["h"], values.ravel(), "f2")
    exactly(got["i"], values.astype("f8").view("i4").ravel(), "i4")


def test_bfloat_loads_from_floats_or_bits(tombac_cpu):
    exactly(tombac_cpu(RUN, save="bf", bf=np.array([[1, 1 + 3 * 2**-8]]))["bf"], [[1, 1 + 2**-6]], "f4")
    for dtype in ("u2", "V2"):
        exactly(tombac_cpu(RUN, save="bf", bf=np.array([0x3F80, 0xC000], "u2").view(dtype))["bf"], [1, -2], "f4")


def test_members_by_name_in_any_order(tombac):
    got = tombac(
        "run kernels.metal read_params p.dims[1]=8 p.gain=2 p.dims=5 p.shift=1,0,3 p.inner.n=-4 p.inner.pair.y=0.5"
        " p.turn[2][1]=6 buffer0.on=true out=zeros:10",
        save="out",
        p__tag=np.array([1, 9]),
    )
    same(got["out"], [2, 1, 3, -4, 0.5, 5, 8, 6, 1, 9])


def test_structs_round_trip_as_structured_arrays(tombac):
    saved = tombac(f"{RUN} s[1].inner.n=3 s[1].turn=iota:1 s[0].shift=1,2,3", save="s")["s"]
    assert saved.dtype == PARAMS and saved.shape == (2,)
    same(saved["inner"]["n"], [0, 3])
    same(saved["turn"][1, :, :3], np.arange(9))
    swapped = saved.astype(PARAMS.newbyteorder(">"))
    got = tombac("run kernels.metal read_params p.gain=7 out=zeros:10", save="out", p=swapped[:1])
    same(got["out"], [7, 1, 3, 0, 0, 0, 0, 0, 0, 0])


def test_a_structured_array_must_match_the_layout(tombac_cpu):
    def refused(**changes):
        fields = {name: PARAMS.fields[name] for name in PARAMS.names} | changes
        dtype = {"names": list(fields), "formats": [f[0] for f in fields.values()], "itemsize": 128}
        array = np.zeros(1, dtype | {"offsets": [f[1] for f in fields.values()]})
        return tombac_cpu(RUN, status=BAD_INPUT, p=array)

    refused(shift=("3f4", 4)).says("'shift'", "16", "4")
    refused(gain=("i4", 0)).says("'gain'", "float", "int32")
    tombac_cpu(RUN, status=BAD_INPUT, p=np.zeros(40, [("gain", "f4")])).says("128", "4")


def test_resources_inside_an_argument_buffer(tombac):
    got = tombac(
        "run kernels.metal follow table.values=@table.out+8 table.out=0,0,10,20 table.count=2 table.how=nearest,repeat"
        " extra[0]=@extra[1]",
        save="table.out",
        table__image=np.float32([[1, 2]]),
        **{"extra[1]": np.float32([[100]])},
    )
    same(got["table.out"], [111, 121, 10, 20])


def test_one_buffer_under_two_names(tombac):
    got = tombac("run kernels.metal add_one out=@in+16 in=iota:2x4 --threads 4", save="in out")
    exactly(got["in"], [[0, 1, 2, 3], [1, 2, 3, 4]], "f4")
    exactly(got["out"], [1, 2, 3, 4], "f4")


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ("u8=256", ["256", "255"]),
        ("i=1.5", ["1.5", "whole"]),
        ("i=nan", ["nan"]),
        ("u64=-1", ["-1"]),
        ("b=2", ["2", "bool"]),
        ("u8=iota:300", ["256"]),
        ("f3=1,2,3,4", ["4 values", "float3"]),
        ("f=1,two", ["two"]),
        ("f=zeros:0", ["0 bytes", "4"]),
        ("f=zeros:many", ["many"]),
        ("f=zeros:99999999999x99999999999", ["at most"]),
        ("f=random:1e15", ["4000000000000000", "at most"]),
        ("v=1,2", ["dtype"]),
        ("v=zeros:4:flaot32", ["flaot32", "'float32'"]),
        ("p.gian=1", ["gian", "'gain'"]),
        ("p.dims[3]=1", ["3", "int"]),
        ("p.dims=1,2,3,4", ["4", "3"]),
        ("p.shift=1,2,3,4", ["p.shift"]),
        ("s[9999999999999999].gain=1", ["at most"]),
        ("f=@h h=@f", ["circle"]),
        ("f=@h", ["'h'", "no value"]),
        ("f=@h+6 h=zeros:4", ["6", "8"]),
        ("cuont=1", ["cuont", "'count'"]),
    ],
)
def test_bad_values_are_named(tombac_cpu, binding, words):
    tombac_cpu(f"{RUN} {binding}", status=BAD_INPUT).says(*words)


PACKED = """
struct Base { uint mode : 3; int shift : 5; };
struct Item : Base { bool on : 1; uint : 2; ulong wide : 40;
                     bfloat3 weights[2]; struct { bfloat gain; char low : 4; } inner; };
kernel void k(device Item *items, uint i [[thread_position_in_grid]])
{
    device Item &item = items[i];
    item.mode += item.on, item.shift -= 1, item.wide *= 2, item.inner.low = -item.inner.low;
    item.weights[1].z = item.inner.gain * item.weights[0].x;
}"""


def test_a_struct_with_bfloat_may_be_expected_as_it_lies(tombac):
    source = "struct S { float x; bfloat b, c; }; kernel void k(device S *s) { s->x = 2, s->b = 1.5bf; }"
    want = np.array([(2, b"\xc0\x3f", b"\0\0")], [("x", "<f4"), ("b", "V2"), ("c", "V2")])
    for x, status in [(2, 0), (3, FOUND)]:
        want["x"] = x
        np.save(tombac.scratch / "want.npy", want)
        tombac.run(source, "s=zeros:1 --expect s=want.npy", status=status)


def test_bit_fields_and_bfloat_members_go_by_value(tombac):
    line = "items[1].mode=6 items[1].on=true items[1].shift=-15 items[1].wide=0x7fffffffff items[1].inner.low=7"
    got = tombac.run(PACKED, f"{line} items[1].inner.gain=1.5 items[1].weights=3", save="items")["items"]
    assert got.dtype.names == ("mode", "shift", "on", "wide", "weights", "inner") and got["shift"][0] == -1
    assert got[["mode", "shift", "on", "wide", "inner"]][1].item() == (7, -16, True, 2**40 - 2, (1.5, -7))
    exactly(got["weights"][1], [[3, 0, 0], [0, 0, 4.5]], "f4")

    got["mode"], got["shift"], got["wide"] = 1, 3, 5
    again = tombac.run(PACKED, items=got.reshape(1, 2), save="items")["items"]
    assert again[["mode", "shift", "wide", "inner"]].tolist() == [[(1, 2, 10, (0, 0)), (2, 2, 10, (1.5, 7))]]
    tombac.run(PACKED, "--expect items=items.npy", items=got, status=FOUND).says("6 of 24", "[1].inner.low")
    tombac.run(PACKED, "items.shift=16", status=BAD_INPUT).says("shift", "-16 to 15")
    got["mode"] = 8
    tombac.run(PACKED, items=got, status=BAD_INPUT).says("mode", "0 to 7")
    assert "int shift : 5, from bit 3" in tombac("info test.metal").stdout
