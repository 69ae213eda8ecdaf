"""A NumPy generator that has no state of its own, so none can outlive a tick or miss a rollback."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

import numpy as np

from .errors import StateError

_UNUSED = np.random.PCG64(0)


def seeded(stream: int, draw: int = 0) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64([stream, draw]))


class TiedGenerator(np.random.Generator):
    """Each method draws from what `source` gives at that moment; and `source` raises if nothing may be drawn."""

    def __init__(self, source: Callable[[], np.random.Generator]) -> None:
        super().__init__(_UNUSED)
        self._source = source

    @property
    def bit_generator(self) -> np.random.BitGenerator:
        return self._source().bit_generator

    _bit_generator = bit_generator  # the name by which SciPy asks

    def spawn(self, n_children: int) -> NoReturn:
        raise StateError("rng has no children, whose state would lie outside the world; draw from rng itself")

    def __reduce__(self) -> NoReturn:
        raise StateError("rng cannot be copied or pickled, as its state is the world's; ask for rng where you draw")

    def __str__(self) -> str:
        return "Generator(tickwork)"


def _forwarded(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def forward(self: TiedGenerator, /, *arguments: Any, **named: Any) -> Any:
        return method(self._source(), *arguments, **named)

    return forward


for _name in dir(np.random.Generator):
    if not _name.startswith("_") and _name not in vars(TiedGenerator):
        setattr(TiedGenerator, _name, _forwarded(getattr(np.random.Generator, _name)))
