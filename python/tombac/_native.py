"""The C library through ctypes, which releases the GIL around each call. A test holds this to the headers."""

import ctypes
import json
from pathlib import Path
from typing import Any

# A letter for each C type. `e` is the trailing `tbc_error **`.
CODES: dict[str, Any] = {
    "v": None,
    "b": ctypes.c_bool,
    "B": ctypes.c_uint8,
    "i": ctypes.c_int,
    "I": ctypes.c_uint32,
    "z": ctypes.c_size_t,
    "f": ctypes.c_float,
    "d": ctypes.c_double,
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
    "e": ctypes.POINTER(ctypes.c_void_p),
    "3": ctypes.c_float * 3,
}
_PACKAGES = "clang-19 libjansson4 libspng0 libjpeg-dev"
STRUCTS: dict[str, Any] = {}


def struct(name: str, fields: str, code: str = "") -> Any:
    """Declare a struct from "field:code ..."; with `code`, others can hold or take it."""
    pairs = [field.split(":") for field in fields.split()]
    made = type(name, (ctypes.Structure,), {"_fields_": [(field, CODES[letter]) for field, letter in pairs]})
    if name.startswith("tbc_"):
        STRUCTS[name] = made
    if code:
        CODES[code] = made
    return made


Size = struct("tbc_size", "width:z height:z depth:z", "S")
Diagnostic = struct("tbc_diagnostic", "severity:i file:s line:I column:I message:s source_line:s")
Type = struct("tbc_type", "kind:i name:s size:z alignment:z scalar:i")
Array = struct("tbc_array", "data:p dtype:s rank:z shape:s strides:s")
ReturnedArray = struct("returned_array", "data:p dtype:s rank:z shape:p")

# Callers add the trailing error, and the size that follows a descriptor, through `call` and `desc`.
SIGNATURES: dict[str, str] = {}


def declare(prefix: str, **signatures: str) -> None:
    """Declare tbc_PREFIX_NAME for each NAME="result:arguments"."""
    SIGNATURES.update({f"{prefix}_{name}".strip("_"): signature for name, signature in signatures.items()})


def installed(part: str) -> str:
    """The path of the "library" or the "program", which the build records relative to the package."""
    here = Path(__file__).absolute().parent
    if not (here / "paths.json").exists():
        raise ImportError(f"{here} is the package's source; run ./dev build and put build/python on PYTHONPATH")
    return str(here / json.loads((here / "paths.json").read_text())[part])


class _Functions:
    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL(installed("library"))
        except OSError as error:
            raise ImportError(f"{error}. On Debian or Ubuntu, run: sudo apt-get install {_PACKAGES}") from error

    def __getattr__(self, name: str) -> Any:
        result, arguments = SIGNATURES[name].split(":")
        function = self._library[f"tbc_{name}"]
        function.restype = CODES[result]
        function.argtypes = [CODES[letter] for letter in arguments]
        setattr(self, name, function)
        return function


c: Any = _Functions()

declare("", version="s:", now="d:")


def desc(descriptor: Any) -> tuple[Any, int]:
    """The two arguments that a `_sized` function takes."""
    return ctypes.byref(descriptor), ctypes.sizeof(descriptor)


def text(string: bytes | None) -> str:
    return (string or b"").decode(errors="replace")


def strings(items: list[bytes]) -> Any:
    return (ctypes.c_char_p * len(items))(*items)


def pointed_to(kind: Any, pointers: int | None, count: int) -> list[Any]:
    """The structs that a C array of pointers leads to."""
    return [kind.from_address(address) for address in (ctypes.c_void_p * count).from_address(pointers or 0)]


class Handle:
    """Owns one reference to an object of the C library."""

    _kind = ""
    _as_parameter_: int = 0

    def _adopt(self, handle: int) -> None:
        self._release = getattr(c, f"{self._kind}_release")  # Kept, since `c` may go first when Python exits.
        self._as_parameter_ = handle

    def __del__(self) -> None:
        if self._as_parameter_:
            self._release(self._as_parameter_)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")
