"""Files as people save them, and mistakes as people make them."""

import numpy as np
from driver import BAD_INPUT, COMPILE_ERROR, DEVICE_FAULT, close, same
from PIL import Image

TWICE = "twice out=zeros:12 --threads 12"
VALUES = np.arange(12, dtype=np.float32).reshape(3, 4)


def test_npy_as_numpy_saves_it(tombac_cpu):
    for array in (
        VALUES.astype(np.float64),
        VALUES.astype(np.int64),
        VALUES.astype(">f4"),
        VALUES.astype(np.float16),
        np.asfortranarray(VALUES),
    ):
        same(tombac_cpu(f"run plain.metal {TWICE}", save="out", in_=array)["out"], 2 * VALUES)
    with open(tombac_cpu.scratch / "My Data é.NPY", "wb") as file:
        np.lib.format.write_array(file, VALUES, version=(2, 0))
    same(tombac_cpu(f"run plain.metal {TWICE} 'in=My Data é.NPY'", save="out")["out"], 2 * VALUES)


def test_png_as_editors_save_it(tombac_cpu):
    rgb = np.repeat(tombac_cpu.ints(2, 6, 9, 1, dtype=np.uint8) * 255, 3, -1)
    want = np.concatenate([rgb / 255, np.ones((6, 9, 1))], -1)
    images = {mode: Image.fromarray(rgb).convert(mode) for mode in ("RGB", "RGBA", "P", "L", "LA", "1")}
    images["16"] = Image.fromarray(rgb[..., 0].astype(np.uint16) * 257)
    for mode, image in images.items():
        image.save(tombac_cpu.scratch / f"{mode}.png")
        close(tombac_cpu(f"run plain.metal copy from={mode}.png to=zeros:9x6:rgba32float", save="to")["to"], want)


def test_jpeg(tombac_cpu):
    Image.new("RGB", (24, 16), (200, 100, 50)).save(
        tombac_cpu.scratch / "photo.JPG", "JPEG", quality=95, progressive=True
    )
    got = tombac_cpu("run plain.metal copy from=photo.JPG to=zeros:24x16", save="to")["to"]
    close(got, np.tile([200, 100, 50, 255], 24 * 16), 0, 3)


def test_source_as_editors_save_it(tombac_cpu):
    text = (tombac_cpu.folder / "plain.metal").read_text()
    forms = {
        "crlf.metal": text.replace("\n", "\r\n").encode(),
        "bom.metal": b"\xef\xbb\xbf" + text.encode(),
        "latin1.metal": ("// © 2016\n" + text).encode("latin-1"),
        "no newline.metal": text.rstrip().encode(),
        "imported.metal": text.replace("#include", "#import").encode(),
        "kernel.txt": text.encode(),
    }
    for name, content in forms.items():
        (tombac_cpu.scratch / name).write_bytes(content)
        same(tombac_cpu(f"run '{name}' {TWICE}", save="out", in_=VALUES)["out"], 2 * VALUES)


def test_an_edited_header_is_not_served_from_the_cache(tombac_cpu):
    (tombac_cpu.scratch / "main.metal").write_text(
        '#include "gain.h"\nkernel void k(device int *out) { *out = GAIN; }\n'
    )
    for gain in (3, 4):
        (tombac_cpu.scratch / "gain.h").write_text(f"#define GAIN {gain}\n")
        same(tombac_cpu("run main.metal out=zeros:1", save="out")["out"], gain)


def test_mistakes_are_named(tombac_cpu):
    tombac_cpu("run plain.metal twise out=zeros:1", status=BAD_INPUT).says("twise", "twice")
    tombac_cpu("run plain.metal copy to=zeros:4x4", status=BAD_INPUT).says("from")
    tombac_cpu("run plain.metal twice in=1 outt=zeros:1", status=BAD_INPUT).says("outt")
    tombac_cpu(f"run plain.metal {TWICE} in=absent.npy", status=BAD_INPUT).says("absent.npy")
    tombac_cpu("run plain.metal bytes out=zeros:2", status=BAD_INPUT, in_=np.array([1, 300])).says("300")
    tombac_cpu("run plain.metal twice in=1 out=zeros:1 --groups 1 --group-size 64x32", status=BAD_INPUT).says(
        "2048", "1024"
    )
    tombac_cpu("run plain.metal staged out=zeros:4 scratch=65536", status=BAD_INPUT).says("65536", "32768")
    tombac_cpu("run plain.metal copy from=zeros:4x4 to=zeros:100000x4", status=BAD_INPUT).says("100000", "16384")


def test_damaged_files_are_refused_and_the_old_output_stays(tombac_cpu):
    np.save(tombac_cpu.scratch / "whole.npy", VALUES)
    (tombac_cpu.scratch / "cut.npy").write_bytes((tombac_cpu.scratch / "whole.npy").read_bytes()[:-5])
    Image.fromarray(tombac_cpu.ints(256, 64, 64, dtype=np.uint8)).save(tombac_cpu.scratch / "whole.png")
    (tombac_cpu.scratch / "cut.png").write_bytes((tombac_cpu.scratch / "whole.png").read_bytes()[:2000])
    tombac_cpu(f"run plain.metal {TWICE} in=cut.npy --save out=whole.npy", status=BAD_INPUT).says("cut.npy")
    tombac_cpu("run plain.metal copy from=cut.png to=zeros:64x64", status=BAD_INPUT).says("cut.png")
    same(np.load(tombac_cpu.scratch / "whole.npy"), VALUES)


def test_what_metal_rejects_is_rejected(tombac_cpu):
    for word, body in (
        ("double", "kernel void k(device double *out) { *out = 1; }"),
        ("address space", "kernel void k(float *out) { *out = 1; }"),
        ("write", "kernel void k(metal::texture2d<float> t) { t.write(float4(0), uint2(0)); }"),
    ):
        (tombac_cpu.scratch / "bad.metal").write_text(f"#include <metal_stdlib>\n{body}\n")
        tombac_cpu("info bad.metal", status=COMPILE_ERROR).says("bad.metal:2:", word)


def test_a_wild_write_is_a_fault_not_a_crash(tombac_cpu):
    tombac_cpu(f"run plain.metal wild out=zeros:1 far={2**44}", status=DEVICE_FAULT).says("wild")


def test_an_endless_kernel_times_out(tombac_cpu):
    tombac_cpu("run plain.metal forever flag=0 --threads 1 --timeout 1 --device cpu", status=DEVICE_FAULT).says(
        "forever"
    )
