"""NPY files of every kind, and damaged ones."""

import struct

import numpy as np
import pytest
from driver import BAD_INPUT, same

RUN = "run kernels.metal buffers"


def npy(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def test_every_number_reads_the_same(tombac_cpu):
    values = np.arange(24).reshape(2, 3, 4) % 2
    for index, dtype in enumerate(("?", "i1", ">u2", "i4", ">i8", ">f2", ">f8", "g", "m8[s]")):
        with open(tombac_cpu.scratch / "in.npy", "wb") as file:
            np.lib.format.write_array(file, values.astype(dtype, "CF"[index % 2]), version=(1 + index % 3, 0))
        same(tombac_cpu(f"{RUN} f=in.npy", save="f")["f"], values)


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_structured_arrays_of_any_shape_keep_their_fields(tombac_cpu):
    inner = np.dtype([("größe", ">f4", (2,)), (("a title", "it's"), "S3"), ("名", "U2")], align=True)
    array = np.zeros(2, [("x", ">i2"), ("parts", inner, (2,))])
    array["x"], array["parts"]["größe"], array["parts"]["名"] = [1, 2], 1.5, "ab"
    got = tombac_cpu(RUN, save="v", v=array)["v"]
    assert got.dtype == array.dtype.newbyteorder("<") and (got == array).all()
    points = np.array([(1, 2, 3)], [("x", "f8"), ("y", "u1"), ("z", ">f4")])
    same(tombac_cpu(RUN, save="f3", f3=points)["f3"], [1, 2, 3])


def test_headers_as_other_programs_write_them(tombac_cpu):
    for header in (
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2L,), }",
        '{"shape":(1,2),"fortran_order":True,"descr":"f4"}\n',
    ):
        (tombac_cpu.scratch / "in.npy").write_bytes(npy(header, struct.pack("<2f", 1, 2)))
        same(tombac_cpu(f"{RUN} f=in.npy", save="f")["f"], [1, 2])


@pytest.mark.parametrize(
    ("contents", "word"),
    [
        (b"", "not an NPY"),
        (b"PK\3\4 an archive", "NPZ"),
        (b"\x93NUMPY\x09\0\0\0\0\0", "version 9"),
        (b"\x93NUMPY\1\0\xff\xff{'d", "header"),
        (npy("{'descr': '<f4', 'shape': (1,)}", b"1234"), "damaged"),
        (npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", b"12345678"), "Python objects"),
        (npy("{'descr': '|S4', 'fortran_order': False, 'shape': (1,)}", b"1234"), ":raw"),
        (npy("{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000,)}"), "4000000000000"),
        (npy(f"{{'descr': '<f4', 'fortran_order': True, 'shape': ({2**32}, {2**32})}}"), "limit"),
        (npy("{'descr': '<f4', 'fortran_order': False, 'shape': (0,)}"), "0 bytes"),
        (npy(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {(1,) * 33}}}", b"1234"), "33 axes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_files_are_named(tombac_cpu, contents, word):
    (tombac_cpu.scratch / "in.npy").write_bytes(contents)
    tombac_cpu(f"{RUN} f=in.npy", status=BAD_INPUT).says("in.npy", word)
