"""Many runs of a model, over settings and seeds."""

import importlib.util
import json
import os
import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ._c import Names, whole_number
from ._native import lib
from ._sources import ColumnNames, listed, read_parquet
from .errors import FailedError, FileError, InvalidError, StateError, WrongTypeError
from .files import FilePath, loss_list
from .models import load_model, mod_paths
from .snapshot import Snapshot
from .world import World

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from ._sweeping.process import Orders
    from ._sweeping.tables import Table

_REFUSED = 2  # the command's exit status


class Sweep:
    """What `sweep` gives."""

    def __init__(self, runs: "Table", series: "Table | None", summary: dict[str, Any]) -> None:
        self._runs, self._series, self._count = runs, series, summary["finished"]
        self.failed: int = summary["failed"]
        """How many of the runs have an error."""

    @cached_property
    def runs(self) -> Any:
        """A pandas frame with a row for each run: what was varied, its seed, and its last values or its error."""
        return self._runs.to_pandas()

    @cached_property
    def series(self) -> Any:
        """A pandas frame of `run` (a row of `runs`), what was varied, `seed`, `tick`, `measure`, `group`, `value`."""
        if self._series is None:
            raise StateError("this sweep was made with series=False")
        return self._series.to_pandas()

    def __repr__(self) -> str:
        return f"<Sweep of {self._count:,} runs{f', of which {self.failed:,} failed' if self.failed else ''}>"


def sweep(
    model: FilePath | ModuleType,
    *,
    vary: Mapping[str, Any] | None = None,
    design: Any = None,
    settings: Mapping[str, Any] | None = None,
    mods: Sequence[FilePath] | None = None,
    seeds: int = 1,
    seed: int | None = None,
    ticks: int | None = None,
    start: FilePath | Snapshot | World | None = None,
    renames: Mapping[str, str] | None = None,
    allow_loss: Names = None,
    load: Mapping[str, FilePath] | None = None,
    ignore: Mapping[str, ColumnNames] | None = None,
    out: FilePath | None = None,
    series: bool | FilePath = True,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    jobs: int | None = None,
    executor: "Executor | None" = None,
    finished: bool = False,
) -> Sweep:
    """Runs a model with every combination of some settings and seeds, in other processes, as `tickwork sweep` does.

    `model` and `mods` are as for `load_model`, but a module stands for its file on disk now. `vary` gives each key a
    list, or a range such as "0..1:0.1"; `design` is a frame or a file with a row for each combination; `settings` hold
    for all runs. Each combination is run with `seeds` seeds, from `seed` up. With `start`, which is a world, a snapshot
    or a save, every run goes on from there for `ticks` more. `load` gives tables their starting rows from files, less
    the columns that `ignore` lists for each table.

    `out` is a .csv or .parquet file for the runs. The series go beside it, as NAME.series.csv or NAME.series.parquet,
    unless `series` is another path, or False. With `out`, the same call goes on after an interrupt or a kill.

    A run that fails, crashes or takes over `time_limit` seconds is a row with an `error`, and there is a warning.
    `jobs` run at once: by default one for each processor, or as many as the `executor` takes, up to 256.
    """
    # A program without sweeps need not wait for these.
    from tempfile import TemporaryDirectory

    from ._sweeping import words
    from ._sweeping.process import Orders

    if importlib.util.find_spec("pandas") is None:
        raise ModuleNotFoundError("sweep() needs pandas: pip install pandas", name="pandas")
    if executor is not None and not hasattr(executor, "submit"):
        raise WrongTypeError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}")
    if finished and out is None:
        raise InvalidError("finished=True needs the `out` of the sweep that was stopped")
    path, package = _file_of(model)
    flags = [*words.settings_words({} if settings is None else settings), "--json"]
    flags += _number_flags(seeds=seeds, seed=seed, ticks=ticks, memory_limit=memory_limit, time_limit=time_limit)
    flags += [f"--rename={old}={new}" for old, new in _pairs("renames", renames)]
    losses = re.findall(r'(?:"[^"]*"|[^\s,"])+', loss_list(allow_loss) or "")
    flags += [f"--allow-loss={name}" for name in losses]
    flags += [f"--mod={mod}" for mod in mod_paths(mods)]
    flags += [f"--load={table}={_path('load', file)}" for table, file in _pairs("load", load)]
    flags += [words.ignore_word(table, listed(columns)) for table, columns in _pairs("ignore", ignore) if columns]
    leading = [*words.vary_words({} if vary is None else vary), *_number_flags(jobs=jobs)]
    leading += ["--finished"] if finished else []

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="tickwork-sweep-")))
        runs_file = folder / "runs.csv" if out is None else Path(_path("out", out))
        flags.append(f"--out={runs_file}")
        if series is True:
            series = runs_file.parent / f"{runs_file.stem}.series{runs_file.suffix}"
        if series is not False:
            flags.append(f"--series={_path('series', series)}")
        if design is not None:
            if isinstance(design, str | os.PathLike) and Path(design).suffix.lower() in (".parquet", ".pq"):
                design = _read_design(Path(design))
            if not isinstance(design, str | os.PathLike):
                words.write_design(design, design := folder / "design.csv")
            flags.append(f"--design={_path('design', design)}")
        if isinstance(start, World) and start._core.added:
            told = f"`start` got {', '.join(start._core.added)} after it was loaded, but the runs have"
            warnings.warn(
                f"{told} only what their model defines",
                RuntimeWarning,
                stacklevel=2,
            )
        if isinstance(start, World | Snapshot):
            # Another machine may see the folder of `out`, but not this one's temporary files.
            shared = runs_file.parent if executor is not None and runs_file.parent.is_dir() else folder
            file = Path(stack.enter_context(TemporaryDirectory(prefix=".tickwork-sweep-", dir=shared))) / "start.tw"
            file.write_bytes((start.snapshot() if isinstance(start, World) else start)._as_save())
            start = file
        if start is not None:
            flags.append(f"--from={_path('start', start)}")
        if any("\0" in word for word in (*flags, *leading, path)):
            raise InvalidError("an argument of sweep has a NUL in it")
        following = Orders([*flags, "--", path], str(Path.cwd()), package)
        return _perform(following._replace(words=[*leading, *following.words]), following, executor, folder)


def _path(argument: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise WrongTypeError(f"{argument} must be a path, not {type(value).__name__}")
    return os.fsdecode(value)


def _read_design(path: Path) -> Any:
    try:
        return read_parquet(os.fsencode(path)).to_pandas()
    except OSError as error:
        raise FileError(f"cannot read {path}: {os.strerror(error.errno) if error.errno else error}") from None
    except ValueError as error:
        raise InvalidError(f"`design`: {path}: {error}") from None


def _pairs(argument: str, value: object) -> list[tuple[Any, Any]]:
    if not isinstance(value, Mapping | None):
        raise WrongTypeError(f"{argument} must be a dict, not {type(value).__name__}")
    return list((value or {}).items())


def _number_flags(*, time_limit: object = None, **counts: int | None) -> list[str]:
    """The command knows their bounds."""
    flags = [f"--{key.replace('_', '-')}={whole_number(key, n)}" for key, n in counts.items() if n is not None]
    if time_limit is None:
        return flags
    if not isinstance(time_limit, Real) or isinstance(time_limit, bool):
        raise WrongTypeError(f"time_limit must be a number of seconds, not {type(time_limit).__name__}")
    return [*flags, f"--time-limit={float(time_limit)}"]


def _file_of(model: object) -> tuple[str, str | None]:
    """Its path or built-in name, and the package that it is in."""
    if isinstance(model, ModuleType):
        file = vars(model).get("__file__")
        if not file or not file.endswith(".py") or model.__name__ == "__main__":
            raise InvalidError(
                f"each run reads the model's file anew, and {model.__name__} has none that is only a model; "
                "put the model in a .py file of its own, in a notebook with %%writefile"
            )
        return file, model.__package__ or None
    if not isinstance(model, str | os.PathLike):
        raise WrongTypeError(f"model must be a name, a path or a module, not {type(model).__name__}")
    path = os.fsdecode(model)
    if isinstance(model, str) and not {".", "/"} & set(path):
        if not lib.tw_py_is_built_in(os.fsencode(path)):
            load_model(path)  # which raises, and names those that there are
        return path, None
    if not Path(path).exists():
        raise FileError(f"cannot read {path}: there is no such file")
    return path, None


def _perform(leading: "Orders", following: "Orders", executor: "Executor | None", folder: Path) -> Sweep:
    from ._sweeping.executors import Relay
    from ._sweeping.host import TABLE_FILES
    from ._sweeping.process import Command
    from ._sweeping.tables import Table

    with ExitStack() as stack:
        role = lib.TW_SWEEP_ALONE if executor is None else lib.TW_SWEEP_HANDS_OUT
        command = stack.enter_context(closing(Command(leading, role, str(folder))))
        relay = None if executor is None else stack.enter_context(closing(Relay(command.channel, executor, following)))
        printed, said = command.listen(relay.submit_next if relay else None)
        if relay and relay.error:
            raise relay.error
    messages = [message.replace(f"{folder}{os.sep}", "") for message in said]
    status = command.process.returncode
    summary = json.loads(printed.splitlines()[-1]) if printed.endswith(b"}\n") else {}
    if not summary.get("out"):
        kind = InvalidError if status == _REFUSED else FailedError
        raise kind("\n".join(messages) or f"the sweep's process ended with status {status}")

    def table(name: str) -> Table:
        types, _, text = (folder / name).read_bytes().partition(b"\n")
        return Table(text, types.decode())

    runs, series = TABLE_FILES
    result = Sweep(table(runs), table(series) if summary["series"] else None, summary)
    for message in messages:
        if message.startswith("note: "):
            warnings.warn(message.removeprefix("note: "), RuntimeWarning, stacklevel=3)
        elif " failed" not in message:
            print(message, file=sys.stderr)
    if result.failed:
        first = result.runs["error"].dropna().iloc[0]
        told = f'{result.failed:,} of {summary["finished"]:,} runs failed; see the column "error". The first: {first}'
        warnings.warn(told, RuntimeWarning, stacklevel=3)
    return result
