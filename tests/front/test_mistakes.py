"""What Metal rejects is rejected, at the user's own line and column."""

import pytest
from driver import COMPILE_ERROR

HEAD = "#include <metal_stdlib>\nusing namespace metal;\n"

# `@` stands before the token that the first error must point at; without one, only the line is checked.
MISTAKES = {
    "after rewrites": ("void f(device float4 *p) { p->wzyx = 1.0 * p[1].xxyy + @scael; }", "scael"),
    "in an attribute": ("kernel void k(device int *p [[buffer(@Slot)]]) {}", "Slot"),
    "in a macro's argument": ("#define TWICE(x) (2 * (x))\nint f() { return TWICE(@missing); }", "missing"),
    "double": ("float f(@double x);", "'double' is not supported"),
    "long long": ("unsigned @long long f();", "'long long' is not supported"),
    "goto": ("void f() { @goto end; end:; }", "'goto' is not supported"),
    "no space": ("void f(float4 @*p);", "needs an address space"),
    "no space for a class": ("struct S {};\nvoid f(const S @&s);", "needs an address space"),
    "no space for a result": ("void @*f();", "needs an address space"),
    "no space in a cast": ("int f(device float *p) { return *(const int @*)p; }", "needs an address space"),
    "long double": ("float f() { return @1.0L; }", "'double' is not supported"),
    "double vector": ("void f() { @double2 v; }", "'double2' is not supported"),
    "vector as a condition": ("void f(float4 v) { if (@v > 0) {} }", "type 'bool4' is not"),
    "no space by typedef": ("typedef float *P;\nkernel void k(P @p) {}", "needs an address space"),
    "device to thread": ("void f(device float *p) { thread float *q = p; }", "cannot change address space"),
    "thread to device": ("void f(thread float *p) { *(device float *)p = 1; }", "cannot change address space"),
    "passed as thread": (
        "void g(thread int *p) {}\nvoid f(threadgroup int *p) { g(p); }",
        "threadgroup to thread",
    ),
    "bound as thread": ("void g(thread int &x) {}\nvoid f(device int *p) { g(*p); }", "cannot change address space"),
    "wrong overload": (
        "void g(thread int &) {} template <class T> void g(const device T &) {} void g(device half &) {}\n"
        "void f(device int *p) { g(*p); }",
        "cannot change address space",
    ),
    "misspelt": ("float f(float scale) { return @scael; }", "did you mean 'scale'"),
    "constant to device": ("void f(constant float *p) { device float *@q = p; }", "'constant float *'"),
    "write to constant": ("void f(constant float *p) { *p @= 1; }", "read-only"),
    "write to constant swizzle": ("void f(constant float4 &v) { v.xy = 1; }", "cannot"),
    "write to a sampled texture": ("void f(texture2d<float> t) { t.@write(1, uint2(0)); }", "with access::write"),
    "read of a written texture": ("void f(texture1d<int, access::write> t) { t.@read(0u); }", "with access::read"),
    "sample of a read texture": (
        "void f(texture2d<half, access::read> t, sampler s) { t.@sample(s, float2(0)); }",
        "with access::sample",
    ),
    "variable length": ("kernel void k(constant int &n) { threadgroup int @t[n]; }", "must be a constant"),
    "mutable global": ("int @counter;", "constant address space"),
    "mutable static": ("void f() { @static int calls; }", "must be constant"),
    "implicit vector conversion": ("int4 f(float4 v) { return @v; }", "'float4' to function return type 'int4'"),
    "too few parts": ("float3 f() { return @float3(1, 2); }", "float3"),
    "missing lane": ("float2 f(float2 v) { return v.@xz; }", "component that the vector lacks"),
    "repeated lane": ("void f(float4 v) { v.@xx = 1; }", "repeats a component"),
    "assigned temporary": ("void f(float4 v, bool c) { (c ? v.xy : v.zw) = 1; }", "'='"),
    "different constructors": (
        "struct S { int x; S() thread : x(1) {}\nS() @threadgroup : x(2) {} }; kernel void k() { threadgroup S s; }",
        "cannot choose a constructor",
    ),
    "constant with a value": ("constant int c [[function_constant(0)]] @= 1;", "cannot have an initialiser"),
    "one name twice": ('kernel void a() {}\n[[host_name("a")]] kernel void @b() {}', "already has a function named"),
    "bad pragma": ("#@pragma METAL fp math_mode(quick)", "fast relaxed safe"),
    "absent header": ('#include @"absent.h"', "'absent.h' file not found"),
    "error directive": ("#@error stop here", "stop here"),
    "open condition": ("#@if 1", "no #endif"),
    "open comment": ("int f(); @/* never", "never ends"),
    "open bracket": ("void f() @{", "never closed"),
    "macro arguments": ("#define F(a, b) a\nint x = @F(1);", "takes 2 arguments"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(tombac_cpu, name):
    marked, words = MISTAKES[name]
    lines = (HEAD + marked).splitlines()
    column = f"{lines[-1].index('@') + 1}:" if "@" in lines[-1] else ""
    file = tombac_cpu.source((HEAD + marked).replace("@", ""))
    result = tombac_cpu(f"info {file}", status=COMPILE_ERROR).says(words, lines[-1].replace("@", ""))
    first_error = next(line for line in result.stderr.splitlines() if " error: " in line)
    assert f"{file}:{len(lines)}:{column}" in first_error
    assert "__tbc" not in result.stderr
    assert "opencl" not in result.stderr


def test_a_template_argument_in_a_name_is_checked_too(tombac_cpu):
    file = tombac_cpu.source("template <typename T> kernel void k(device T *out) {}")
    tombac_cpu(f"run {file} k<double> out=1", status=COMPILE_ERROR).says("'double' is not supported")


def test_a_list_that_is_too_long_for_its_vector_is_not_cut(tombac_cpu):
    source = "kernel void k(device float2 *out) { *out = {1, 2, 3}; }"
    tombac_cpu.run(source, "out=zeros:1", status=COMPILE_ERROR).says("test.metal:1", "more values")


@pytest.mark.parametrize(
    "fault", ["int f() { return lost; }", "#error lost", "int lost(); kernel void k() { lost(); }"]
)
@pytest.mark.parametrize(("directive", "place"), [('#line 40 "made up"', "made up:41:"), ("#line 1", "test.metal:2:")])
def test_line_directives_move_a_message_but_not_its_quotation(tombac_cpu, fault, directive, place):
    file = tombac_cpu.source(f"{HEAD}{directive}\r\n\r\n{fault}\n")
    tombac_cpu(f"compile {file}", status=COMPILE_ERROR).says(place, fault)


def test_an_error_in_a_macro_shows_its_use_and_its_body(tombac_cpu):
    file = tombac_cpu.source(HEAD + "#define BODY { return lost; }\nint f() BODY\n")
    tombac_cpu(f"info {file}", status=COMPILE_ERROR).says(f"{file}:4:9: error", f"{file}:3:23: note")
