"""The distributions, shuffles, samples and children's keys, which a batch and a world both have."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Bits
from ._c import CData, pointer, string, whole_number
from ._inputs import as_array
from ._native import ffi, lib
from .entity import Entity
from .errors import InvalidError, WrongTypeError
from .handles import Handles

Who: TypeAlias = Entity | Handles | ArrayLike | None
_DESC_SIZE = ffi.sizeof("tw_random_desc")


class Drawing(NamedTuple):
    """Whose numbers a call asks for, and which draw they are."""

    stream: int
    draw: int
    size: int
    keys: Bits | None  # None stands for 1 to `size`
    single: bool = False  # the result is a plain value

    def address(self) -> CData:
        return ffi.NULL if self.keys is None else pointer(self.keys, "uint64_t *")

    def result(self, values: NDArray[Any]) -> Any:
        return values.item() if self.single else values


def _numbers(name: str, value: ArrayLike) -> NDArray[np.float64]:
    array = as_array(name, value)
    if array.dtype.kind not in "fiub":
        raise WrongTypeError(f"{name} takes real numbers, not {array.dtype}")
    return np.require(array, np.float64, ["C", "A"])


def _fill(drawing: Drawing, distribution: int, **members: Any) -> Any:
    whole = distribution >= lib.TW_RANDOM_INTEGER
    out, error = np.empty(drawing.size, np.int64 if whole else np.float64), ffi.new("char[]", lib.TW_RANDOM_ERROR_BYTES)
    desc = ffi.new("tw_random_desc *", members)
    desc.size, desc.distribution, desc.error = _DESC_SIZE, distribution, error
    desc.stream, desc.draw, desc.count = drawing[:3]
    if drawing.keys is not None:
        desc.keys = drawing.address()
    setattr(desc, "integers" if whole else "numbers", pointer(out))
    if lib.tw_random_many(ffi.NULL, desc):
        raise InvalidError(string(error))
    return drawing.result(out)


def _variates(drawing: Drawing, distribution: int, **parameters: ArrayLike) -> Any:
    plain = [
        value for value in parameters.values() if type(value) is float or (type(value) is int and abs(value) < 2**63)
    ]
    if len(plain) == len(parameters):
        return _fill(drawing, distribution, parameters=plain)
    arrays = {name: _numbers(name, value) for name, value in parameters.items()}
    for name, array in arrays.items():
        if array.shape not in ((), (drawing.size,)):
            raise InvalidError(f"{name} has the shape {array.shape}; give one number, or {drawing.size}: one a result")
    return _fill(
        drawing,
        distribution,
        parameters=[0 if array.ndim else float(array) for array in arrays.values()],
        columns=[pointer(array, "double *") if array.ndim else ffi.NULL for array in arrays.values()],
    )


class Distributions:
    """A parameter is a number, or an array with one for each result.

    `who` is a count, some entities, or in a system some integer keys; or one entity, which gives one value. By default
    it is a system's rows, and on a world one value. Each call gives new numbers, unless it names a `draw`.
    """

    __slots__ = ()

    def _drawing(self, who: Who, draw: int | None) -> Drawing:
        raise NotImplementedError

    def _single_drawing(self, key: Entity | int, draw: int | None) -> Drawing:
        raise NotImplementedError

    def random_integer(self, low: ArrayLike, high: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Integers from `low` to `high`, both included."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_INTEGER, low=low, high=high)

    def random_normal(self, mean: ArrayLike, sd: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Normal numbers with that mean and standard deviation."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_NORMAL, mean=mean, sd=sd)

    def random_lognormal(self, mu: ArrayLike, sigma: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """e to the power of normal numbers with mean `mu` and standard deviation `sigma`."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_LOGNORMAL, mu=mu, sigma=sigma)

    def random_exponential(self, mean: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Waiting times with that mean, which is 1 / rate."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_EXPONENTIAL, mean=mean)

    def random_gamma(self, shape: ArrayLike, scale: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Gamma numbers, whose mean is shape * scale."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_GAMMA, shape=shape, scale=scale)

    def random_beta(self, alpha: ArrayLike, beta: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Beta numbers, whose mean is alpha / (alpha + beta)."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_BETA, alpha=alpha, beta=beta)

    def random_poisson(self, mean: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Counts of events with that mean."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_POISSON, mean=mean)

    def random_binomial(self, trials: ArrayLike, chance: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Counts of successes."""
        return _variates(self._drawing(who, draw), lib.TW_RANDOM_BINOMIAL, trials=trials, chance=chance)

    def random_choice(self, weights: ArrayLike, who: Who = None, *, draw: int | None = None) -> Any:
        """Indices into the weights, in proportion to them. With two dimensions, each result has a row of weights."""
        drawing, array = self._drawing(who, draw), _numbers("weights", weights)
        if not array.ndim or array.shape[:-1] not in ((), (drawing.size,)):
            raise InvalidError(f"weights has the shape {array.shape}; give one list, or {drawing.size}: one a result")
        totals = np.empty(array.shape[-1])
        return _fill(
            drawing,
            lib.TW_RANDOM_CHOICE,
            choices=len(totals),
            weights=pointer(array, "double *"),
            totals=pointer(totals, "double *") if array.ndim == 1 else ffi.NULL,
        )

    def random_shuffle(self, population: Any, *, key: Entity | int = 0, draw: int | None = None) -> Any:
        """A copy of a list, an array or `Handles` in a random order. A number n stands for `np.arange(n)`."""
        return self.random_sample(population, _size_of(population), key=key, draw=draw)

    def random_sample(self, population: Any, count: int, *, key: Entity | int = 0, draw: int | None = None) -> Any:
        """The same with only `count` of them. The time follows `count` alone."""
        size = _size_of(population)
        taken = np.empty(whole_number("the count of the sample", count, 0, min(size, lib.TW_MAX_ROWS)), np.int64)
        drawing = self._single_drawing(key, draw)
        bits = lib.tw_random_u64(drawing.stream, drawing.address()[0], drawing.draw)
        lib.tw_random_sample(ffi.NULL, bits, size, len(taken), pointer(taken, "int64_t *"))
        if isinstance(population, (list, tuple, range, str)):
            return [population[index] for index in taken.tolist()]
        if isinstance(population, (int, np.integer)):
            return taken
        # pandas would take the indices in brackets for labels.
        return population.take(taken, axis=0) if hasattr(population, "iloc") else population[taken]

    def child_keys(self, who: Who = None, *, draw: int | None = None) -> Any:
        """For each parent, a key to put in a newborn's `random_key` field."""
        drawing = self._drawing(who, draw)
        out = np.empty(drawing.size, np.uint64)
        lib.tw_py_child_keys(drawing.stream, drawing.draw, drawing.size, drawing.address(), pointer(out, "uint64_t *"))
        return drawing.result(out)


def _size_of(population: Any) -> int:
    if isinstance(population, (int, np.integer)):
        return whole_number("the population", population)
    if isinstance(population, dict) or not hasattr(population, "__getitem__") or not hasattr(population, "__len__"):
        raise WrongTypeError(f"the population is a count, a list or an array, not {type(population).__name__}")
    return len(population)
