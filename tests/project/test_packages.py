"""A kernel runs from each kind of installation, away from the checkout."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driver import ROOT, TOOL

KERNEL = "kernel void k(device int *out) { *out = metal::max(42, 7); }"
SOURCE = f"#include <metal_stdlib>\n{KERNEL}"
C_PROGRAM = f"""
#include <stdio.h>
#include <tombac/bind.h>
#include <tombac/tombac.h>

int main(void)
{{
    tbc_error *err = NULL;
    int out = 0;
    tbc_device *device = tbc_device_open("cpu", &err);
    const char *source = "#include <metal_stdlib>\\n{KERNEL}";
    tbc_library *library = tbc_library_create(&(tbc_library_desc){{.source = source}}, &err);
    tbc_function *k = tbc_function_create(library, "k", NULL, &err);
    tbc_compute_pipeline *pipeline = tbc_compute_pipeline_create(device, &(tbc_compute_pipeline_desc){{k}}, &err);
    tbc_bindings *bindings = tbc_bindings_create(device, k, &err);
    tbc_bindings_set_array(bindings, "out", &(tbc_array){{&out, "int32"}}, NULL, TBC_BIND_IN_PLACE, &err);
    tbc_bindings_run(bindings, tbc_queue_create(device, NULL, &err), pipeline, NULL, &err);
    printf("%d%s\\n", out, tbc_error_message(err));
}}
"""
PYTHON_PROGRAM = f"import numpy, tombac; out = numpy.zeros(1, 'i4'); tombac.compile({SOURCE!r}).k(out); print(*out)"


def run(*command, cwd=None, **environment):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    clean |= {"TOMBAC_DEVICE": "cpu"} | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_kernel(tool, folder):
    (folder / "k.metal").write_text(SOURCE)
    return run(tool, "run", "k.metal", "out=0", "--print", "out", cwd=folder)


def test_a_moved_prefix_serves_the_tool_python_cmake_and_pkg_config(tmp_path):
    run("cmake", "--install", TOOL.parent, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved é")
    assert str(ROOT) not in run("readelf", "-d", prefix / "bin/tombac")
    assert run_kernel(prefix / "bin/tombac", tmp_path) == "42\n"
    assert run(sys.executable, "-c", PYTHON_PROGRAM, PYTHONPATH=prefix / "lib/python3/dist-packages") == "42\n"
    assert "threads" in (prefix / "share/man/man1/tombac.1").read_text()

    (tmp_path / "main.c").write_text(C_PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(User C)\nfind_package(Tombac 0.1 REQUIRED)\n"
        "add_executable(user main.c)\ntarget_link_libraries(user Tombac::tombac)\n"
    )
    run("cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("ninja", "-C", "out", cwd=tmp_path)
    assert run(tmp_path / "out/user") == "42\n"

    prefix = prefix.rename(tmp_path / "again")
    flags = run("pkg-config", "--cflags", "--libs", "tombac", PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()
    run("cc", "main.c", *flags, cwd=tmp_path)
    assert run(tmp_path / "a.out", LD_LIBRARY_PATH=prefix / "lib") == "42\n"


def new_environment(folder):
    """It sees the system's NumPy, so that nothing is downloaded."""
    run(sys.executable, "-m", "venv", "--system-site-packages", folder)
    return folder / "bin"


def test_pip_installs_from_git_and_from_the_wheel(tmp_path):
    backend = importlib.util.find_spec("scikit_build_core")
    if not backend:
        pytest.skip("scikit-build-core is not installed; ./dev test installs it")
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
        run(*git, *step)
    url = f"git+file://{checkout}@{run(*git, 'rev-parse', 'HEAD').strip()}"

    # pip keeps the wheel of a URL that names a commit, so one unoptimised build serves both.
    from_git, from_wheel = new_environment(tmp_path / "from git"), new_environment(tmp_path / "from_wheel")
    install = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--cache-dir", tmp_path / "cache"]
    backend_folder = Path(backend.origin).parent.parent
    run(from_git / "python", *install, url, PYTHONPATH=backend_folder, SKBUILD_CMAKE_BUILD_TYPE="None")
    shutil.rmtree(checkout)
    (wheel,) = (tmp_path / "cache").rglob("tombac-*.whl")
    run(from_wheel / "python", *install, wheel)
    for programs in (from_git, from_wheel):
        assert run(programs / "python", "-c", PYTHON_PROGRAM, cwd=tmp_path) == "42\n"
        assert run_kernel(programs / "tombac", tmp_path) == "42\n"


def test_the_library_exports_what_the_headers_declare_and_no_more():
    headers = "".join(header.read_text() for header in (ROOT / "include/tombac").iterdir())
    declared = set(re.findall(r"^TBC_API [^(]*?(tbc_\w+)\(", headers, re.MULTILINE))
    listed = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", TOOL.parent / "libtombac.so")
    assert set(listed.split()) == declared


@pytest.mark.parametrize("language", [["-xc", "-std=c11"], ["-xc++", "-std=c++11"]], ids=["c", "c++"])
def test_each_header_compiles_alone(language):
    headers = sorted((ROOT / "include/tombac").iterdir())
    assert headers
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-unused-function", "-fsyntax-only"]
    run("clang-19", *language, *flags, *headers)


def test_completion_offers_verbs_options_and_names(tmp_path):
    def complete(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tombac "$1"; echo "${COMPREPLY[@]}"'
        return run("bash", "-c", script, ROOT / "packaging/completion.bash", TOOL, *words, cwd=tmp_path).split()

    (tmp_path / "k.metal").write_text(SOURCE)
    assert complete("in") == ["info"]
    assert complete("run", "--group") == ["--groups", "--group-size"]
    assert complete("run", "k.metal", "") == ["k", "out="]
