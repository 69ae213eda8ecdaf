"""The arguments of `tw.sweep` as the command's flags, and the command's messages in Python's terms."""

import csv
import importlib
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from .._from_pandas import columns_of
from .._settings import MAX_DEPTH
from ..errors import InvalidError, LimitError, WrongTypeError

_MOST_VALUES = 10_000  # of a key
_BARE = re.compile(r"(?!(?i:true|false|inf|infinity|nan)\Z)[A-Za-z_]\w*", re.ASCII)
_ARGUMENTS = {"set": "settings", "from": "start", "rename": "renames", "mod": "mods"}
_FLAG = re.compile(
    r"(?<![\w-])--(vary|design|seeds?|ticks|set|load|ignore|from|out|series|jobs|finished|rename|allow-loss|time-limit"
    r"|memory-limit|mod)\b( N\b| OLD=NEW| NAME)?"
)
_SAVED_START = re.compile(r"(--from (?:(?! --).)*?)?\.tickwork-sweep-\w+/start\.tw")  # a world, as the runs get it


def in_python_terms(message: str) -> str:
    message = _SAVED_START.sub("--from", message).replace("the same command", "the same call")
    return _FLAG.sub(lambda flag: f"`{_ARGUMENTS.get(flag[1], flag[1].replace('-', '_'))}`", message)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'[\x00-\x1f"\\]', lambda character: f"\\{ord(character[0]):03d}", text) + '"'


def _in_lua(key: str, value: object, depth: int) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer):
        if not -(2**63) <= int(value) < 2**63:
            raise InvalidError(f"{key} does not fit in a 64-bit integer")
        return str(int(value))
    if isinstance(value, float | np.floating):
        if not math.isfinite(value):
            raise InvalidError(f"{key} must be a finite number, not {value}")
        return repr(float(value))
    if isinstance(value, str | os.PathLike):
        if "\0" in (text := os.fsdecode(value)):
            raise InvalidError(f"{key} has a NUL in its text")
        return _quoted(text)
    if depth == MAX_DEPTH:
        raise LimitError(f"{key} is nested deeper than the limit of {MAX_DEPTH}, or contains itself")
    if isinstance(value, Mapping):
        items = [f"{_lua_key(key, name)}={_in_lua(key, item, depth + 1)}" for name, item in value.items()]
    elif isinstance(value, list | tuple | range):
        items = [_in_lua(key, item, depth + 1) for item in value]
    else:
        raise WrongTypeError(f"{key} must be a number, a bool, a string, a list or a dict, not {type(value).__name__}")
    return "{" + ", ".join(items) + "}"


def _lua_key(key: str, name: object) -> str:
    return f"[{_in_lua(key, name, 0)}]"


def _value(key: str, value: object) -> str:
    """As --set takes it."""
    return value if isinstance(value, str) and _BARE.fullmatch(value) else _in_lua(key, value, 0)


def _leaves(argument: str, tree: object, under: str = "") -> Iterator[tuple[str, Any]]:
    """Nested dicts are dotted keys."""
    if not isinstance(tree, Mapping):
        raise WrongTypeError(f"{argument} must be a dict, not {type(tree).__name__}")
    if under.count(".") > MAX_DEPTH:
        raise LimitError(f"{argument} is nested deeper than the limit of {MAX_DEPTH}, or contains itself")
    for name, value in tree.items():
        if not (isinstance(name, str) or (under and isinstance(name, int))) or not re.fullmatch(r"[^=\0]+", str(name)):
            raise InvalidError(f"{argument} has the key {name!r}, which cannot be a setting's")
        if isinstance(value, Mapping):
            yield from _leaves(argument, value, f"{under}{name}.")
        else:
            yield f"{under}{name}", value


def settings_words(settings: object) -> list[str]:
    """Sorted, since a dict's order must not make it another sweep. An outer key still comes before those inside it."""
    leaves = sorted(_leaves("settings", settings), key=lambda leaf: leaf[0])
    return [f"--set={key}={_value(key, value)}" for key, value in leaves]


def vary_words(vary: object) -> list[str]:
    words = []
    for key, values in _leaves("vary", vary):
        if isinstance(values, str) and ".." in values:
            words.append(f"--vary={key}={values}")
            continue
        if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
            raise WrongTypeError(f'vary needs a list for {key}, or a range such as "0..1:0.1", not {values!r}')
        # One too many, for the command to refuse.
        spelt = [_value(key, value) for value, _ in zip(values, range(_MOST_VALUES + 1), strict=False)]
        if not spelt:
            raise InvalidError(f"vary has no values for {key}")
        words.append(f"--vary={key}={','.join(spelt)}")
    return words


def ignore_word(table: str, names: list[str]) -> str:
    return f"--ignore={table}=" + ",".join(name.replace(",", "\\,") for name in names)


def _columns_of(design: Any) -> list[tuple[object, list[Any]]]:
    if (pandas := sys.modules.get("pandas")) and isinstance(design, pandas.DataFrame):
        return [(name, list(column)) for name, column in columns_of(design)]
    if hasattr(design, "get_columns"):  # Polars, which needs no pyarrow
        return [(column.name, column.to_list()) for column in design.get_columns()]
    if hasattr(type(design), "__arrow_c_stream__"):
        table = importlib.import_module("pyarrow").table(design)
        return [(name, column.to_pylist()) for name, column in zip(table.column_names, table.columns, strict=True)]
    if not hasattr(design, "items"):
        raise WrongTypeError(
            f"design must be a frame, a dict of columns or a path, not {type(design).__name__}; "
            'give SALib\'s samples their names, as in pd.DataFrame(samples, columns=problem["names"])'
        )
    columns = list(design.items())
    for name, column in columns:
        if isinstance(column, str | Set | Mapping) or not isinstance(column, Iterable):
            raise WrongTypeError(f"design needs a column of values for {name}, not {type(column).__name__}")
    return [(name, list(column)) for name, column in columns]


def write_design(design: Any, path: Path) -> None:
    columns = _columns_of(design)
    if len({len(values) for _, values in columns}) > 1:
        raise InvalidError("the columns of design differ in length")
    names = [key for name, _ in columns for key, _ in _leaves("design", {name: None})]
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerows([names] if names else [])
        for number, row in enumerate(zip(*(values for _, values in columns), strict=True)):
            rows.writerow(_value(f"{key} in row {number} of design", x) for key, x in zip(names, row, strict=True))
