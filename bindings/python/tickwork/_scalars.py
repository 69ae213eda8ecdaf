"""One integer taken from a column. NumPy's own would wrap in `column[row] -= 1`, before the column could see it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ._overflow import does_not_fit, wrapped
from .errors import InvalidError

_BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "pow": np.power}
_UNARY = {"neg": np.negative, "abs": np.absolute}


def _method(kind: Any, label: str, ufunc: np.ufunc, *, reflected: bool = False) -> Callable[..., Any]:
    def operate(self: Any, *other: Any) -> Any:
        if other and not isinstance(other[0], int | np.integer):
            return getattr(kind(self), operate.__name__)(*other)
        operands = [*other, kind(self)] if reflected else [kind(self), *other]
        result = ufunc(*operands)
        if not isinstance(result, np.integer):
            return result
        if wrapped(ufunc, operands, np.asarray(result)):
            raise InvalidError(does_not_fit(label, ufunc.__name__, result.dtype))
        return checked_type(result.dtype, label)(result)

    return operate


@lru_cache(maxsize=4096)
def checked_type(dtype: np.dtype[Any], label: str) -> Any:
    """A subclass of one of NumPy's integer types, whose arithmetic refuses a result that does not fit."""
    kind = dtype.type
    methods = {f"__{name}__": _method(kind, label, ufunc) for name, ufunc in (_BINARY | _UNARY).items()}
    methods |= {f"__r{name}__": _method(kind, label, ufunc, reflected=True) for name, ufunc in _BINARY.items()}
    for name, method in methods.items():
        method.__name__ = name
    return type(kind.__name__, (kind,), {"__slots__": (), "__repr__": lambda self: repr(kind(self)), **methods})
