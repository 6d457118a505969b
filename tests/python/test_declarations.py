"""What the package declares to ctypes is what the headers say."""

import ctypes
import subprocess

from driver import ROOT
from tombac._native import CODES, SIGNATURES, STRUCTS

# In C++, a type can be asked what kind it is.
HEAD = """
#include <stddef.h>
template <typename T> constexpr int kind = sizeof(T) * (__is_floating_point(T) ? -1 : 1) + 1000 * __is_pointer(T);
template <> constexpr int kind<void> = 0;
template <int... kinds> struct shape {};
template <typename Result, typename... Arguments> shape<kind<Result>, kind<Arguments>...> of(Result (*)(Arguments...));
"""


def kind(declared):
    if declared is None:
        return 0
    is_pointer = declared in (CODES["p"], CODES["s"], CODES["e"], CODES["D"])
    return ctypes.sizeof(declared) * (-1 if declared in (CODES["f"], CODES["d"]) else 1) + 1000 * is_pointer


def test_signatures_and_structs_match_the_headers():
    lines = [f"#include <tombac/{header.name}>" for header in (ROOT / "include" / "tombac").iterdir()]
    lines.append(HEAD)
    for name, signature in SIGNATURES.items():
        kinds = ", ".join(str(kind(CODES[letter])) for letter in signature.replace(":", ""))
        lines.append(f"static_assert(__is_same(decltype(of(tbc_{name})), shape<{kinds}>));")
    for name, struct in STRUCTS.items():
        lines.append(f"static_assert(sizeof({name}) >= {ctypes.sizeof(struct)});")
        for field, declared in struct._fields_:
            lines.append(f"static_assert(offsetof({name}, {field}) == {getattr(struct, field).offset});")
            lines.append(f"static_assert(kind<decltype({name}::{field})> == {kind(declared)});")
    command = ["clang++-19", "-std=c++17", "-fsyntax-only", "-I", ROOT / "include", "-x", "c++", "-"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(SIGNATURES) > 50
