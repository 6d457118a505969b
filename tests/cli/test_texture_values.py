"""Arrays and pictures for textures, and how they are saved again."""

import struct
import zlib

import numpy as np
import pytest
from driver import BAD_INPUT, FOUND, close, exactly, same
from PIL import Image

RUN = "run kernels.metal textures"


def png(width, height, depth, colour_type, rows, interlaced=False):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def test_every_type_of_texture_round_trips(tombac):
    arrays = {
        "t": tombac.floats(3, 5, 2).astype("f2"),
        "u": tombac.ints(60000, 3, 5, 4, dtype="u2"),
        "s": tombac.ints(100, 3, 5, dtype="i1") - 50,
        "volume": tombac.ints(256, 2, 3, 4, dtype="u1"),
        "layers": tombac.floats(2, 3, 5, 4),
        "cube": tombac.floats(6, 2, 2),
        "line": tombac.floats(7, 4),
        "lines": tombac.floats(3, 7),
        "depth": tombac.floats(3, 5),
    }
    got = tombac(RUN, save=" ".join(arrays), **arrays)
    for name, array in arrays.items():
        exactly(got[name], array, array.dtype)


def test_default_formats(tombac_cpu):
    got = tombac_cpu(
        f"{RUN} t=zeros:5x3 u=zeros:5x3 s=zeros:5x3 volume=random:5x3x2:r16float cube=zeros:2x2 lines=zeros:7x3",
        save="t u s volume cube lines layers line",
        layers=np.full((1, 2, 2), 0.1),
        line=np.uint8([[1, 2, 3]]),
    )
    for name, dtype in (("t", "u1"), ("u", "u4"), ("s", "i4")):
        exactly(got[name], np.zeros((3, 5, 4)), dtype)
    assert got["volume"].shape == (2, 3, 5) and 0 <= got["volume"].min() < got["volume"].max() < 1
    assert (got["cube"].shape, got["lines"].shape) == ((6, 2, 2, 4), (3, 7, 4))
    exactly(got["layers"], np.full((1, 2, 2), 0.1, "f4"), "f4")
    exactly(got["line"], [[1, 2, 3, 255]], "u1")


@pytest.mark.parametrize(
    ("name", "stored", "shaded"),
    [
        ("bgra8unorm", np.uint8([51, 102, 0, 255]), [0.2, 0.4, 0, 1]),
        ("bgr10a2unorm", np.uint16([1023, 341, 0, 2]), [1, 1 / 3, 0, 2 / 3]),
        ("b5g6r5unorm", np.uint8([31, 21, 0]), [1, 1 / 3, 0, 1]),
        ("a1bgr5unorm", np.uint8([31, 0, 1, 1]), [1, 0, 1 / 31, 1]),
        ("rg11b10float", np.float32([1.5, 2**-16, 96]), [1.5, 2**-16, 96, 1]),
        ("rgb9e5float", np.float32([511, 1, 0]), [511, 1, 0, 1]),
    ],
)
def test_channels_are_in_rgba_order_whatever_the_format(tombac, name, stored, shaded):
    np.save(tombac.scratch / "texel.npy", stored[None, None])
    got = tombac(f"run kernels.metal shade from=texel.npy:{name} out=zeros:1", save="out from")
    close(got["out"], shaded)
    exactly(got["from"], stored[None, None], stored.dtype)


def test_pictures_and_floats_scale_to_the_format(tombac_cpu):
    Image.fromarray(np.uint8([[[51, 102, 255]]])).save(tombac_cpu.scratch / "dot.png")
    np.save(tombac_cpu.scratch / "dot.npy", np.float32([[[0.2, 1]]]))
    for value, want in (
        ("dot.png:r32float", [0.2]),
        ("dot.png:rg16unorm", [51 * 257, 102 * 257]),
        ("dot.png:rgba8unorm_srgb", [51, 102, 255, 255]),
        ("dot.npy:rgba8unorm", [51, 255, 0, 255]),
    ):
        close(tombac_cpu(f"{RUN} t={value}", save="t")["t"], want)
    exactly(tombac_cpu(f"{RUN} u=dot.png", save="u")["u"], [[[51, 102, 255, 255]]], "u1")


def test_interlaced_sixteen_bit_png(tombac_cpu):
    image = tombac_cpu.ints(65536, 9, 11, 3, dtype=">u2")
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = [row.tobytes() for y, x, down, across in passes for row in image[y::down, x::across]]
    (tombac_cpu.scratch / "in.png").write_bytes(png(11, 9, 16, 2, rows, interlaced=True))
    got = tombac_cpu(f"{RUN} t=in.png --save t=out.png --expect t=in.png", save="t")["t"]
    exactly(got, np.dstack([image, np.full((9, 11), 65535)]), "u2")
    same(tombac_cpu(f"{RUN} t=out.png", save="t")["t"], got)


def test_transparency_grey_and_inks(tombac_cpu):
    folder = tombac_cpu.scratch
    palette = Image.fromarray(np.uint8([[0, 1]]), "P")
    palette.putpalette([10, 20, 30, 40, 50, 60])
    palette.save(folder / "palette.png", transparency=0)
    Image.new("L", (2, 1), 90).save(folder / "really a jpeg.png", "JPEG")
    Image.new("CMYK", (2, 1), (255, 0, 0, 0)).save(folder / "cyan.jpeg")
    (folder / "two bits.png").write_bytes(png(2, 1, 2, 0, [b"\x70"]))
    for file, want in (
        ("palette.png", [10, 20, 30, 0, 40, 50, 60, 255]),
        ("really a jpeg.png", [90, 90, 90, 255] * 2),
        ("cyan.jpeg", [0, 255, 255, 255] * 2),
        ("two bits.png", [85, 85, 85, 255, 255, 255, 255, 255]),
    ):
        close(tombac_cpu(f"{RUN} 't={file}'", save="t")["t"], want, 0, 1)


def test_saving_pictures(tombac_cpu):
    grey, pairs = np.float32([[-1, 0.5, 2, np.nan]]), np.uint32([[[1, 255]]])
    tombac_cpu(f"{RUN} --save t=grey.PNG --save u=pairs.png", t=grey, u=pairs)
    same(np.array(Image.open(tombac_cpu.scratch / "grey.PNG")), [0, 128, 255, 0])
    same(np.array(Image.open(tombac_cpu.scratch / "pairs.png")), [1, 255, 0])
    tombac_cpu(f"{RUN} --expect t=grey.PNG", t=grey)
    tombac_cpu(f"{RUN} --expect t=grey.PNG", status=FOUND, t=grey.T).says("1x4", "4x1")
    tombac_cpu(f"{RUN} --save u=pairs.png", status=BAD_INPUT, u=pairs * 70000).says("pairs.png", "70000")
    same(np.array(Image.open(tombac_cpu.scratch / "pairs.png")), [1, 255, 0])


def test_bad_textures_are_named(tombac_cpu):
    folder = tombac_cpu.scratch
    (folder / "huge.png").write_bytes(png(60000, 60000, 8, 0, [b"\0"]))
    Image.fromarray(tombac_cpu.ints(256, 64, 64, dtype="u1")).save(folder / "whole.jpg")
    (folder / "cut.jpg").write_bytes((folder / "whole.jpg").read_bytes()[:900])
    (folder / "text.png").write_text("not a picture")
    np.save(folder / "five.npy", np.zeros((2, 2, 5)))
    np.save(folder / "bright.npy", np.full((2, 2), 1.5))
    for binding, words in (
        ("t=huge.png", ["huge.png", "60000", "16384"]),
        ("t=cut.jpg", ["cut.jpg"]),
        ("t=text.png", ["text.png", "PNG"]),
        ("t=five.npy", ["(2, 2, 5)", "(H, W)"]),
        ("t=bright.npy:r8unorm", ["1.5", "r8unorm"]),
        ("t=zeros:4x4:rgba8unrom", ["'rgba8unorm'"]),
        ("t=zeros:4", ["WxH"]),
        ("t=1,2", ["texture"]),
        ("cube=zeros:4x2", ["WxW"]),
    ):
        tombac_cpu(f"{RUN} {binding}", status=BAD_INPUT).says(*words)
