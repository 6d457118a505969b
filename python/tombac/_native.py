"""The C library through ctypes, which releases the GIL around each call. A test holds this to the headers."""

import ctypes
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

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
    "D": ctypes.POINTER(ctypes.c_double),
}
_PACKAGES = "clang-19 libjansson4 libspng0 libjpeg-dev"
STRUCTS: dict[str, Any] = {}


def _field_type(code: str) -> Any:
    name, _, length = code.partition("*")
    single = CODES.get(name) or STRUCTS[name]
    return single * int(length) if length else single


def struct(name: str, fields: str, code: str = "") -> Any:
    """Declare a struct from "field:TYPE" and "field:TYPE*LENGTH". TYPE is a letter, or an earlier struct's name.

    `code` gives this one a letter.
    """
    pairs = [field.split(":") for field in fields.split()]
    made = type(name, (ctypes.Structure,), {"_fields_": [(field, _field_type(kind)) for field, kind in pairs]})
    if name.startswith("tbc_"):
        STRUCTS[name] = made
    if code:
        CODES[code] = made
    return made


Size = struct("tbc_size", "width:z height:z depth:z", "S")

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

declare("", version="s:")


def desc(descriptor: Any) -> tuple[Any, int]:
    """The two arguments that a `_sized` function takes."""
    return ctypes.byref(descriptor), ctypes.sizeof(descriptor)


def text(string: bytes | None) -> str:
    return (string or b"").decode(errors="replace")


def label_of(label: str) -> bytes | None:
    return label.encode() or None


def strings(items: list[bytes]) -> Any:
    return (ctypes.c_char_p * len(items))(*items)


def listed(function: Any, *owner: object) -> list[Any]:
    """What a function gives for each index, up to the NULL past the end."""
    return list(itertools.takewhile(bool, (function(*owner, index) for index in itertools.count())))


def pointed_to(kind: Any, pointers: int | None, count: int) -> list[Any]:
    """The structs that a C array of pointers leads to."""
    return [kind.from_address(address) for address in (ctypes.c_void_p * count).from_address(pointers or 0)]


class Lifeline(dict[int, Any]):
    """Keeps Python's objects alive while C has only a key to them."""

    _keys = itertools.count(1)

    def keep(self, value: object) -> int:
        key = next(self._keys)
        self[key] = value
        return key

    @staticmethod
    def callback(function: Callable[..., object], arguments: str) -> int:
        """The address of a C function that is never freed, since it may be called while Python exits."""
        made = ctypes.CFUNCTYPE(None, *(CODES[letter] for letter in arguments))(function)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(made))
        return ctypes.cast(made, ctypes.c_void_p).value or 0


AHandle = TypeVar("AHandle", bound="Handle")


class Handle:
    """Owns one reference to an object of the C library."""

    _kind = ""
    _as_parameter_: int = 0

    @classmethod
    def _of(cls: type[AHandle], handle: int) -> AHandle:
        made = cls.__new__(cls)
        made._adopt(handle)
        return made

    def _adopt(self, handle: int) -> None:
        self._release = getattr(c, f"{self._kind}_release")  # Kept, since `c` may go first when Python exits.
        self._as_parameter_ = handle

    def __del__(self) -> None:
        if self._as_parameter_:
            self._release(self._as_parameter_)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")
