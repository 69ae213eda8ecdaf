"""The C API, through cffi. The build generates it from the headers, which are its documentation."""

from typing import Any

ffi: Any
lib: Any
