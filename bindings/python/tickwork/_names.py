"""What columns of enums and of symbols share. They hold numbers, and are compared and assigned by name.

Neither is an ndarray, so no NumPy function can take the numbers for the values. What has no fast way here gets the
strings, in a read-only array, so that a write cannot go to that and be lost.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ._arrow import array_capsules
from ._c import Array
from ._cells import Cells
from ._partial import Partial, with_gaps
from ._schema import Column
from ._texts import factorised
from .errors import NoAttributeError

# Methods that only rearrange items, and so work on the numbers.
_REARRANGING = frozenset({"copy", "flatten", "ravel", "repeat", "reshape", "squeeze", "swapaxes", "take", "transpose"})
# NumPy's functions that store into their first argument, and its name.
_STORING: dict[object, str] = {np.copyto: "dst", np.place: "arr", np.put: "a", np.putmask: "a"}


def as_strings(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(as_strings, value))
    return np.asarray(value) if isinstance(value, Names) else value


class Names(NDArrayOperatorsMixin):
    """An array of strings, which indexes, compares and assigns as a NumPy array does."""

    __slots__ = ("_column", "_stored")
    _column: Column
    _stored: Array

    def _over(self, stored: Array) -> "Names":
        """Another of its kind, over numbers that come from its own."""
        raise NotImplementedError

    def _texts_for(self, numbers: list[int]) -> list[str]:
        raise NotImplementedError

    def _to_store(self, value: Any) -> Array:
        """The numbers of names that are about to be among its own."""
        raise NotImplementedError

    def _to_compare(self, value: Any) -> Any:
        """The numbers of names; or None, if the strings must be compared."""
        raise NotImplementedError

    def _cells(self) -> Cells:
        raise NotImplementedError

    def _wrapped(self, result: Any) -> Any:
        if isinstance(result, Partial):
            return with_gaps(self._over(result.values), result.gaps, result.why)
        return self._over(result) if isinstance(result, np.ndarray) else self._texts_for([int(result)])[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        numbers, places = factorised(self._stored)
        strings = np.asarray(np.array(self._texts_for(numbers), object)[places], object if dtype is None else dtype)
        strings.flags.writeable = bool(copy)
        return strings

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return array_capsules(self._cells())

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(object)

    def __getattr__(self, name: str) -> Any:
        if name in ("flags", "ndim", "setflags", "shape", "size"):
            return getattr(self._stored, name)
        if name in _REARRANGING:
            return lambda *arguments, **options: self._wrapped(getattr(self._stored, name)(*arguments, **options))
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise NoAttributeError(f'{type(self).__name__} has no attribute "{name}"')
        return self._over(self._stored.T) if name == "T" else getattr(np.asarray(self), name)

    def __len__(self) -> int:
        return len(self._stored)

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self)) if self._stored.ndim == 1 else (self[row] for row in range(len(self)))

    def __contains__(self, name: object) -> bool:
        return bool(np.any(self == name))

    def __getitem__(self, index: Any) -> Any:
        return self._wrapped(self._stored[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._stored[index] = self._to_store(value)

    def fill(self, value: Any) -> None:
        self._stored.fill(self._to_store(value))

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        self._stored.put(indices, self._to_store(values), mode)

    def sort(self, *arguments: Any, **options: Any) -> None:
        self[...] = np.sort(np.asarray(self), *arguments, **options)

    def __eq__(self, other: Any) -> Any:
        return self._compare(np.equal, other)

    def __ne__(self, other: Any) -> Any:
        return self._compare(np.not_equal, other)

    __hash__ = None  # type: ignore[assignment]

    def _compare(self, ufunc: np.ufunc, other: Any, **options: Any) -> Any:
        if isinstance(other, Partial):
            return ufunc(other, self, **options)
        numbers = self._to_compare(other)
        if numbers is None:
            return ufunc(np.asarray(self), as_strings(other), **options)
        return ufunc(np.asarray(self._stored), numbers, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if Partial in map(type, inputs):
            return NotImplemented
        if method == "__call__" and ufunc in (np.equal, np.not_equal):
            return self._compare(ufunc, inputs[inputs[0] is self], **options)
        return self._operate(ufunc, method, inputs, options)

    def _operate(self, ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
        raise NotImplementedError

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        first = arguments[0] if arguments else None
        if function in (np.shape, np.ndim, np.size) and first is self:
            return function(self._stored, *arguments[1:], **options)
        if function is np.where and len(arguments) == 3 and first is not self:
            return NotImplemented if Partial in types else self._where(*arguments)
        if function is np.isin and first is self and len(arguments) > 1:
            wanted = self._to_compare(list(arguments[1]) if isinstance(arguments[1], set | frozenset) else arguments[1])
            if wanted is not None:
                # For a few names, "sort" makes NumPy compare with each, which is far faster than its table.
                quick = {"kind": "sort"} if wanted.size < 10 else {}
                return function(np.asarray(self._stored), wanted, *arguments[2:], **{**quick, **options})
        if function in (np.copy, np.take) and first is self:
            return getattr(self, function.__name__)(*arguments[1:], **options)
        if function is np.put and first is self:
            return self.put(*arguments[1:], **options)
        options = dict(options)
        if function in _STORING and not arguments:
            arguments = (options.pop(_STORING[function]),)
        target, out = arguments[0] if function in _STORING else None, options.get("out")
        given, named = list(as_strings(tuple(arguments))), {key: as_strings(each) for key, each in options.items()}
        if isinstance(target, Names):
            strings = np.array(target)
            function(strings, *given[1:], **named)
            target[...] = strings
            return None
        if isinstance(out, Names):
            out[...] = function(*given, **{**named, "out": None})
            return out
        return function(*given, **named)

    def _where(self, condition: Any, *choices: Any) -> Any:
        return self._over(np.where(condition, *map(self._to_store, choices)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({np.array2string(np.asarray(self), separator=', ')})"

    def __str__(self) -> str:
        return str(np.asarray(self))

    def __copy__(self) -> "Names":
        return self._over(self._stored.copy())

    def __deepcopy__(self, _: object) -> "Names":
        return self.__copy__()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)
