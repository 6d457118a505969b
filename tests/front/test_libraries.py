"""Files, includes, lazy instantiation, linking and refusals."""

import shutil

import pytest
from driver import BAD_INPUT, COMPILE_ERROR, TOOL, same

STORE = "kernel void k(device int *out) { *out = VALUE; }\n"
RUN = "out=zeros:1 --threads 1"


def write(tombac, files):
    for name, content in files.items():
        path = tombac.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def value_of(tombac, line):
    return tombac(f"run {line} {RUN}", save="out")["out"][0]


def test_includes_as_a_mac_finds_them(tombac_cpu):
    write(
        tombac_cpu,
        {
            "src/main.metal": '#import "Types.H"\n#import "../src/types.h"\n#include <lib/once.h>\n'
            '#define NAME "lib/once.h"\n#include NAME\n#define VALUE (near + far + GIVEN)\n' + STORE,
            "src/types.h": "constant int near = 1;",
            "über all/lib/once.h": "#pragma once\nconstant int far = 20;",
        },
    )
    assert value_of(tombac_cpu, "src/main.metal -I 'über all' -DGIVEN=300") == 321


def test_a_header_that_appears_earlier_in_the_search_is_noticed(tombac_cpu):
    write(tombac_cpu, {"main.metal": '#include "value.h"\n' + STORE, "later/value.h": "#define VALUE 1"})
    assert value_of(tombac_cpu, "main.metal -I later") == 1
    write(tombac_cpu, {"value.h": "#define VALUE 2"})
    assert value_of(tombac_cpu, "main.metal -I later") == 2


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "latin-1"])
def test_any_encoding_and_line_ending(tombac_cpu, encoding):
    text = "// é\r#define VALUE 1 + \\ \r\n  2\r\n" + STORE
    write(tombac_cpu, {"good.metal": text.encode(encoding), "bad.metal": (text + "int f() { x; }").encode(encoding)})
    assert value_of(tombac_cpu, "good.metal") == 3
    tombac_cpu("info bad.metal", status=COMPILE_ERROR).says("bad.metal:5:11:", "int f() { x; }")


def test_limits_are_stated(tombac_cpu):
    doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40))
    write(
        tombac_cpu,
        {
            "loop.metal": '#include "loop.metal"',
            "huge.metal": b" " * (16 * 2**20 + 1),
            "deep.metal": "int x = " + "(" * 300,
            "growing.metal": doubling + "M40",
        },
    )
    tombac_cpu("info loop.metal", status=COMPILE_ERROR).says("limit of 200", "include guard")
    tombac_cpu("info huge.metal", status=BAD_INPUT).says("huge.metal", 16 * 2**20)
    tombac_cpu("info deep.metal", status=COMPILE_ERROR).says("limit of 256")
    tombac_cpu("info growing.metal", status=COMPILE_ERROR).says("growing.metal:41:", "limit of")


INSTANTIATIONS = """
namespace ops { template <typename T> struct Twice { T operator()(T x) { return x + x; } }; }
template <typename T, typename Op, int N = 1>
[[kernel]] void apply(device T *out [[buffer(N)]], uint [[thread_position_in_grid]]) { *out = Op()(T(N)); }
#define INSTANTIATE(name, ...) \\
    template [[host_name("apply_" #name)]] [[kernel]] decltype(apply<__VA_ARGS__>) apply<__VA_ARGS__>;
INSTANTIATE(good, int, ops::Twice<int>, 3)
INSTANTIATE(broken, int, float)
template kernel void apply<short, ops::Twice<short>>(device short *, uint);
namespace outer { kernel void plain(device int *out) { *out = 5; } }
"""


def test_an_instantiation_is_built_only_when_it_is_asked_for(tombac_cpu):
    file = tombac_cpu.source(INSTANTIATIONS)
    assert value_of(tombac_cpu, f"{file} apply_good") == 6
    assert value_of(tombac_cpu, f"{file} outer::plain") == 5
    assert value_of(tombac_cpu, f"{file} 'apply<float, ops::Twice<float>, 4>'") == 8
    tombac_cpu(f"run {file} apply_broken {RUN}", status=COMPILE_ERROR).says("Op()(T(N))", "INSTANTIATE(broken")
    tally = tombac_cpu(f"compile {file} --json", status=COMPILE_ERROR).json
    assert (tally["functions"], [failure["function"] for failure in tally["failures"]]) == (4, ["apply_broken"])


def test_files_link_and_keep_their_own_helpers(tombac_cpu):
    write(
        tombac_cpu,
        {
            "a.metal": "int shared();\nint helper() { return 1; }\n#define VALUE helper() + shared()\n" + STORE,
            "b.metal": "constant int c [[function_constant(0)]];\nint helper() { return 20; }\nint last();\n"
            "int shared() { return helper() + last() + c; }",
            "c.metal": "int last() { return 300; }",
        },
    )
    assert value_of(tombac_cpu, "c.metal b.metal a.metal --constant c=4000") == 4321
    tombac_cpu(f"run a.metal {RUN}", status=COMPILE_ERROR).says("a.metal:4", "'shared'", "not defined")
    tombac_cpu("info a.metal")


def test_a_class_is_constructed_by_another_file(tombac_cpu):
    write(
        tombac_cpu,
        {
            "seed.h": "struct Seed { int value; thread Seed(int from); };",
            "seed.metal": '#include "seed.h"\nthread Seed::Seed(int from) : value(from + 1) {}',
            "main.metal": '#include "seed.h"\n#define VALUE Seed(4).value\n' + STORE,
        },
    )
    assert value_of(tombac_cpu, "main.metal seed.metal") == 5


def test_only_the_functions_that_use_a_deferred_feature_are_refused(tombac_cpu):
    file = tombac_cpu.source("""
    using namespace raytracing;
    struct Scene { instance_acceleration_structure world; };
    float trace(constant Scene &scene) { return 0; }
    kernel void rays(device int *out, constant Scene &scene) { *out = trace(scene); }
    kernel void tile(imageblock<half4> block) {}
    [[mesh]] void shape() {}
    kernel void plain(device int *out) { int mesh = 2, ray = 3; *out = mesh < ray ? mesh * ray : 0; }""")
    assert value_of(tombac_cpu, f"{file} plain") == 6
    failures = tombac_cpu(f"compile {file} --json", status=COMPILE_ERROR).json["failures"]
    features = {"rays": "ray tracing", "tile": "imageblocks", "shape": "mesh"}
    assert {failure["function"] for failure in failures} == set(features)
    assert all(features[failure["function"]] in failure["message"] for failure in failures)


def test_a_copied_compiler_works_without_its_precompiled_header(tombac_cpu):
    prefix = tombac_cpu.scratch / "prefix"
    shutil.copytree(TOOL.parent / "share", prefix / "share")
    (prefix / "libexec").mkdir()
    tombac_cpu.environment["TOMBAC_COMPILER"] = shutil.copy(TOOL.parent / "tombac-cc", prefix / "libexec")
    precompiled = prefix / "share" / "tombac" / "prelude.pch"
    original = precompiled.read_bytes()
    for value, content in enumerate([original, b"from another build of clang"]):
        precompiled.write_bytes(content)
        same(value_of(tombac_cpu, f"{tombac_cpu.source(STORE)} -DVALUE={value + 7}"), value + 7)
