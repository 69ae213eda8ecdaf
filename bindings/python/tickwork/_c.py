"""Python's values as the C API takes them, and back."""

import difflib
import functools
import operator
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._native import ffi
from .errors import InvalidError, WrongTypeError

Array: TypeAlias = npt.NDArray[Any]
CData: TypeAlias = Any
# A list of names: one string with spaces or commas between them, or any iterable of strings.
Names: TypeAlias = str | Iterable[str] | None


def text(value: str) -> bytes:
    """For a `const char *`."""
    if not isinstance(value, str):
        raise WrongTypeError(f"expected a string, not {type(value).__name__}")
    if "\0" in value:
        raise InvalidError(f"{value!r} has a NUL character, which no name or symbol can hold")
    try:
        return value.encode()
    except UnicodeEncodeError:
        raise InvalidError(f"{value!r} is not valid Unicode") from None


@functools.lru_cache(maxsize=1024)
def c_text(value: str) -> CData:
    """For a `const char *` in a struct. The caller keeps it alive."""
    return ffi.new("char[]", text(value))


def string(characters: CData) -> str:
    """From a `const char *`; NULL gives the empty string."""
    return str(ffi.string(characters), "utf-8", "replace") if characters else ""


def names(value: Names) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        raise WrongTypeError('a list of names or fields is a string, such as "x:f32 y:f32", and not a dict')
    return " ".join(value)


def pointer(array: Array, c_type: str = "void *") -> CData:
    """To a contiguous array, which the caller keeps alive."""
    return ffi.cast(c_type, ffi.from_buffer(array))


def whole_number(what: str, value: Any, low: int = 0, high: int = 2**63 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise WrongTypeError(f"{what} must be an integer, not {type(value).__name__}") from None
    if not low <= number <= high:
        raise InvalidError(f"{what} must be from {low:,} to {high:,}, not {number:,}")
    return number


def choice(what: str, word: str, meanings: Mapping[str, int]) -> int:
    """The enum for a lower-case word."""
    if word not in meanings:
        raise InvalidError(f"{what} must be one of {', '.join(map(repr, meanings))}, not {word!r}")
    return meanings[word]


def hint(name: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    close = difflib.get_close_matches(str(name), list(known), n=1)
    return f'; did you mean "{close[0]}"?' if close else ""


def descriptor(c_type: str, /, **members: Any) -> tuple[CData, list[CData]]:
    """A descriptor with its size, and the strings that must live as long as it does. None leaves the default."""
    desc = ffi.new(f"{c_type} *")
    desc.size = ffi.sizeof(c_type)
    strings = []
    for name, value in members.items():
        if value is None:
            continue
        held = c_text(value) if isinstance(value, str) else value
        strings.append(held)
        try:
            setattr(desc, name, held)
        except OverflowError:
            raise InvalidError(f"{name} is out of range: {value!r}") from None
        except TypeError:
            raise WrongTypeError(f"{name} cannot be {value!r}") from None
    return desc, strings


def copy_of(address: Any, dtype: npt.DTypeLike, count: int, to: npt.DTypeLike | None = None) -> Array:
    """An array of its own with what the engine has lent at `address`, which may be NULL if there is nothing."""
    to = dtype if to is None else to
    if not count:
        return np.empty(0, to)
    return np.frombuffer(ffi.buffer(address, count * np.dtype(dtype).itemsize), dtype).astype(to)
