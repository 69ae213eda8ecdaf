"""Measures: numbers that a world notes about itself as it runs."""

import numbers
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._arrow import Exported, need_pandas
from ._c import text, whole_number
from ._core import Core, Part
from ._native import lib
from ._systems import System, is_plain_function
from .batch import Batch
from .errors import FailedError, InvalidError, UnsupportedError, WrongTypeError
from .table import Table, name_of

LOG = "measures"
_COLUMNS = {"measure.tick": "tick", "measure.name": "measure", "measure.group": "group", "measure.value": "value"}


def tidy_frame(log: Exported | None) -> Any:
    """The log of measures, or one without rows, under its short column names."""
    pandas = need_pandas("measures()")
    if log is None:
        kinds = zip(_COLUMNS.values(), (np.int64, str, str, np.float64), strict=True)
        return pandas.DataFrame({name: np.empty(0, kind) for name, kind in kinds})
    return log.to_pandas()[list(_COLUMNS)].rename(columns=_COLUMNS)


def _group_text(name: str, group: object) -> str:
    if isinstance(group, bool | np.bool_):
        return "true" if group else "false"
    if isinstance(group, str | numbers.Integral):
        return str(group)
    raise WrongTypeError(f'measure "{name}" has the group {group!r}; a group is a string, an integer or a bool')


def _number(name: str, value: Any) -> float:
    if isinstance(value, numbers.Real | np.bool_) or (isinstance(value, np.ndarray) and value.shape == ()):
        return float(value)
    raise WrongTypeError(
        f'measure "{name}" gave {type(value).__name__}; return a number, or a dict with a number for each group'
    )


def _report(name: str, function: Callable[[Batch], Any], call: Batch) -> None:
    try:
        result = function(call)
        for group, value in result.items() if hasattr(type(result), "items") else [("", result)]:
            lib.tw_report(call._open(), text(_group_text(name, group)), _number(name, value))
            call._check()
    except (FailedError, UnsupportedError) as error:  # to the engine, a function is a query
        error.args = (str(error).replace("the query", f'measure "{name}"', 1),)
        raise


def _define_function(core: Core, name: str, function: Callable[[Batch], object], members: dict[str, Any]) -> None:
    if not is_plain_function(function):
        raise WrongTypeError(
            f'measure "{name}" takes a plain function of one argument here; a table or a field goes by a keyword, as '
            'in count="sheep" or mean="life.energy"'
        )
    system = System(core, name, partial(_report, name, function))
    core.define(lib.tw_define_measure, "tw_measure_desc", run=lib.tw_py_run_system, context=system.context, **members)
    core.systems[f"measure {name}"] = system


class WorldMeasures(Part):
    def measure(
        self,
        name: str,
        function: Callable[[Batch], object] | None = None,
        *,
        count: Table | str | None = None,
        sum: str | None = None,
        mean: str | None = None,
        quantile: str | None = None,
        q: float | None = None,
        where: str | None = None,
        by: str | None = None,
        every: int = 1,
    ) -> None:
        """Notes a number at the start, and then after every so many ticks; `measures()` gives them.

        It is the `count` of a table's rows, or the `sum`, `mean` or `quantile` at `q` of a field: of the rows `where`
        a condition such as "life.age >= 2 and not asleep" holds, and for each value of the field `by`. Or it is what a
        function returns, which may read anything: a number, or a dict or Series with one for each group.
        """
        texts = {"name": name, "sum": sum, "mean": mean, "quantile": quantile, "where": where, "by": by}
        for key, value in texts.items():
            if value is not None and not isinstance(value, str):
                example = ', as in quantile="wealth.coins", q=0.9' if key == "quantile" else ""
                raise WrongTypeError(f"a measure's {key} is a string{example}, and not {type(value).__name__}")
        if (quantile is None) != (q is None):
            raise InvalidError(f'measure "{name}": quantile and q go together, as in quantile="wealth.coins", q=0.9')
        members = {"count": None if count is None else name_of(count), "q": q, "every": whole_number("every", every, 1)}
        with self._core.between_ticks():
            if function is None:
                self._core.define(lib.tw_define_measure, "tw_measure_desc", **texts, **members)
            else:
                _define_function(self._core, name, function, texts | members)

    def measures(self) -> Any:
        """All that has been measured, as a pandas frame with the columns tick, measure, group and value."""
        with self._core.between_ticks() as w:
            return tidy_frame(Table(self._core, self._core.schema.table(LOG)) if lib.tw_measures_count(w) else None)
