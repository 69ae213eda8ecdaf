"""The C functions and structs that translated code uses, as cffi knows them."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from .._native import ffi, lib
from .primitives import STORED


class Symbol(NamedTuple):
    """Each type is one of `primitives.STORED`. A struct of one member, such as a handle, passes as that member."""

    address: int
    result: str | None
    arguments: tuple[str, ...]


def _stored_as(c_type: Any) -> str:
    if c_type.kind == "struct":
        ((_, member),) = c_type.fields
        return _stored_as(member.type)
    return {"double": "f64", "_Bool": "bool"}.get(c_type.cname, f"i{8 * ffi.sizeof(c_type)}")


@cache
def symbol(name: str) -> Symbol:
    function = ffi.addressof(lib, name)
    c_type = ffi.typeof(function)
    result = None if c_type.result.kind == "void" else _stored_as(c_type.result)
    address = lib.tw_py_rule_address(name.encode()) or int(ffi.cast("intptr_t", function))
    return Symbol(address, result, tuple(map(_stored_as, c_type.args)))


def python_form(name: str) -> Callable[..., Any]:
    """Takes and gives plain numbers."""
    address, result, arguments = symbol(name)
    return ctypes.CFUNCTYPE(STORED[result] if result else None, *(STORED[each] for each in arguments))(address)


def size_of(struct: str) -> int:
    return int(ffi.sizeof(struct))


def offset_of(struct: str, *member: str | int) -> int:
    return int(ffi.offsetof(struct, *member))
