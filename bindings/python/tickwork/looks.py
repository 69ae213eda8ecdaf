"""How the inspector draws a table."""

from ._core import Part
from ._native import lib
from .errors import WrongTypeError
from .table import Table, name_of


class WorldLooks(Part):
    def look(
        self,
        table: Table | str,
        *,
        shape: str | None = None,
        colour: str | None = None,
        by: str | None = None,
        width: float | None = None,
    ) -> None:
        """Says how the inspector's map draws a table. It changes no hash, and goes into saves and recordings.

        The shape is circle, square, triangle, arrow, person, house, sheep or wolf, and `width` is in the units of its
        position. A colour is a name or "#rrggbb". `by` is a column or a condition that chooses among several, as in
        "brown green" or "1=red 2=green".
        """
        texts = {"table": name_of(table), "shape": shape, "colour": colour, "by": by}
        for key, value in texts.items():
            if value is not None and not isinstance(value, str):
                raise WrongTypeError(f"a look's {key} is a string, and not {type(value).__name__}")
        self._core.define(lib.tw_define_look, "tw_look_desc", width=width, **texts)
