"""What refs and live lists need of a world, so that the same code serves inside a system."""

from contextlib import AbstractContextManager
from typing import Any

from ._c import CData
from ._core import Core


class Reach:
    """How refs get at a world between ticks. A system's call has its own kind."""

    __slots__ = ("core",)

    def __init__(self, core: Core) -> None:
        self.core = core

    def using(self, component: str, *, to_write: bool = False) -> AbstractContextManager[Any]:
        """Goes around the calls on a ref."""
        return self.core.between_ticks()

    def held_lists(self) -> dict[str, Any]:
        """By column, the live lists that were got this way and that the user still holds."""
        return self.core.held_lists

    def ref(self, fields: str) -> CData:
        return self.core.schema.ref(fields)

    def check(self, status: int, component: str) -> None:
        self.core.check(status)
