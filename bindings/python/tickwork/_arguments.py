"""Checks that the modules share, for arguments that may be one value or many."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._casts import cast
from ._core import Core
from .entity import Entity
from .errors import InvalidError, StaleError, WrongTypeError
from .handles import Handles, bits_of, cause_of_death

Bits = NDArray[np.uint64]


def number(label: str, dtype: DTypeLike, value: Any) -> Any:
    """One Python number or bool that fits the type."""
    array = cast(label, np.dtype(dtype), value)
    if array.ndim:
        raise WrongTypeError(f"{label} must be one value, not several")
    return array.item()


def living(core: Core, label: str, entities: Entity | Handles) -> Bits:
    """As bits_of, but a single entity must be alive."""
    if isinstance(entities, Entity) and not entities.alive():
        raise StaleError(f"{label} is dead{cause_of_death(core, entities._bits)}")
    return bits_of(core, entities, label)


def one(core: Core, label: str, entity: Entity) -> tuple[int]:
    """A tw_entity, to pass by value."""
    if not isinstance(entity, Entity):
        raise WrongTypeError(f"{label} must be one Entity, not {type(entity).__name__}")
    return (int(bits_of(core, entity)[0]),)


def pairs(core: Core, first: Entity | Handles, second: Entity | Handles) -> tuple[Bits, Bits]:
    """Two arrays of one length. A single entity goes with each of the other side."""
    a, b = bits_of(core, first), bits_of(core, second)
    if isinstance(first, Entity):
        a = np.repeat(a, len(b))
    elif isinstance(second, Entity):
        b = np.repeat(b, len(a))
    if len(a) != len(b):
        raise InvalidError(f"{len(a)} entities cannot be paired with {len(b)} entities; give as many, or one Entity")
    return a, b
