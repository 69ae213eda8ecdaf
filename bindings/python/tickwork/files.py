"""Saves, recordings and CSV: a world's calls, and reading a file without its model."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from ._arrow import Exported
from ._c import Array, CData, Names, descriptor, names, string, text, whole_number
from ._cells import Cells, headings, read_cells, read_column
from ._core import Core, Part
from ._display import Sheet, Shown, table_sheet
from ._native import ffi, lib
from ._schema import TableSchema
from ._seeds import Seed, noting_draws, take_noted_draws, taking_seed
from ._sources import Choice, ColumnNames
from ._stepping import HeldInterrupt
from ._systems import check_callbacks
from .enums import Enums
from .errors import FileError, InvalidError, NotFoundError, StateError, WrongTypeError, error_for
from .find import find_bits, match_rows
from .handles import going_back
from .lists import Lists
from .measures import LOG, tidy_frame
from .table import Table, name_of

FilePath: TypeAlias = str | os.PathLike[str]


def _quoted(name: str) -> str:
    """For a list of renames or losses, where a member's name may be any text."""
    return '"' + name.replace('"', '""') + '"'


def _encoded(path: FilePath) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise WrongTypeError(f"a path is a string or a Path, not {type(path).__name__}")
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InvalidError(f"the path {path!r} has a NUL character")
    return encoded


def _tick_or_last(what: str, tick: int | None) -> int:
    return lib.TW_LAST_TICK if tick is None else whole_number(what, tick)


@dataclass(frozen=True)
class About:
    recording: bool
    finished: bool  # not for a recording that was killed, or is still being written
    damaged: bool  # some frames of a recording are lost; reading one raises, and says which ticks can be read
    format: int
    numerics: int
    seed: int
    hz: float
    first_tick: int
    last_tick: int


class File:
    """A save or a recording. Rows are read when they are asked for, so keep it open until then."""

    def __init__(self, path: FilePath) -> None:
        encoded = _encoded(path)
        opened = self._opened = ffi.new("tw_file **")

        def free(lender: CData) -> None:
            lib.tw_file_close(opened[0])
            lib.tw_world_free(lender)

        self.path = os.fsdecode(path)
        self._core = Core(lib.tw_world_new(ffi.NULL), free)
        with self._core as lender:
            self._core.check(lib.tw_file_open(lender, encoded, opened))
        about, bare = lib.tw_file_about(opened[0]), lib.tw_file_world(opened[0])
        self.about = About(*(getattr(about, field.name) for field in fields(About)))
        self.ticks = range(about.first_tick, about.last_tick + 1)
        keys = takewhile(bool, (lib.tw_note_key_at(bare, index) for index in count()))
        self.notes = {string(key): string(lib.tw_note(bare, key)) for key in keys}
        tables = takewhile(bool, (lib.tw_table_at(bare, index) for index in count()))
        self.tables = [string(table.name) for table in tables]

    @contextmanager
    def _open(self) -> Iterator[CData]:
        """Takes the lock, and gives the `tw_file *`."""
        if self._core.world is None:
            raise StateError(f"{self.path} is closed; read its rows before the end of its `with`")
        with self._core:
            yield self._opened[0]

    def hash(self, tick: int | None = None) -> int:
        """What the world's was at that tick; by default the last."""
        found = ffi.new("uint64_t *")
        with self._open() as file:
            self._core.check(lib.tw_file_hash(file, _tick_or_last("tick", tick), found))
        return int(found[0])

    def table(self, name: str, tick: int | None = None) -> "FileTable":
        """At `tick`, by default the last. A log has all of its rows up to then; other tables need a keyframe."""
        if name not in self.tables:
            raise NotFoundError(f'{self.path} has no table "{name}"; it has {", ".join(self.tables) or "none"}')
        table, asked = (self.tables.index(name) + 1,), _tick_or_last("tick", tick)
        at, rows = self.ticks[-1] if tick is None else asked, ffi.new("int64_t[2]")
        with self._open() as file:
            keyframe = lib.tw_file_keyframe(file, at)
            is_log = lib.tw_table_about(lib.tw_file_world(file), table).policy == lib.TW_APPEND
            if at in self.ticks and at != keyframe and not is_log:
                raise NotFoundError(
                    f'tick {at} of {self.path} is not a keyframe, so it has only logs; read "{name}" with '
                    f"tick={keyframe}, or set up the model and call world.replay(file, start={keyframe}, to={at})"
                )
            self._core.check(lib.tw_file_rows(file, asked, table, rows, rows + 1))
        return FileTable(self, table, asked, range(rows[0], rows[1]))

    def find(self, where: str, table: str | None = None, *, tick: int | None = None) -> Array:
        """As `World.find`, at a keyframe: by default the last tick. Handles are uint64, as in the file's tables."""
        with self._open() as file, self._core as lender:
            bare, asked = lib.tw_file_world(file), _tick_or_last("tick", tick)
            kinds = {name: lib.tw_table_at(bare, index).policy for index, name in enumerate(self.tables)}
            searched = [name for name, policy in kinds.items() if policy == lib.TW_RECYCLE and table in (None, name)]
            room = sum(len(self.table(name, tick)) for name in searched)
            return find_bits(self._core, lender, room, where, table=table, file=file, tick=asked)

    def matches(self, where: str, table: str, *, tick: int | None = None) -> Array:
        """Whether each row of `file.table(table, tick)` meets the condition."""
        rows = self.table(table, tick)
        with self._open() as file, self._core as lender:
            return match_rows(self._core, lender, rows._rows, where, table=table, file=file, tick=rows._tick)

    def measures(self) -> Any:
        """All that its world had measured by the last tick, as `World.measures` gives it."""
        with self._open() as file:
            has_log = lib.tw_measures_log(lib.tw_file_world(file)).id
        return tidy_frame(self.table(LOG) if has_log else None)

    def __getitem__(self, name: str) -> "FileTable":
        return self.table(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def close(self) -> None:
        self._core.close()

    def __enter__(self) -> "File":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        ticks = f"ticks {self.ticks[0]} to {self.ticks[-1]}" if self.about.recording else f"tick {self.ticks[0]}"
        return f"<File {self.path}: {ticks}; {', '.join(self.tables)}>"

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("an open file cannot be pickled; send its path")


class FileTable(Exported, Shown):
    """One table of a file at one tick. `table["pos.x"]` reads a column: handles are uint64, and symbols are strings."""

    def __init__(self, file: File, table: tuple[int], tick: int, rows: range) -> None:
        self._file, self._table, self._tick, self._rows = file, table, tick, rows
        self.name = file.tables[table[0] - 1]
        with file._open() as opened:
            self.columns = headings(lib.tw_file_world(opened), table)

    def _read(self, column: int, first: int, rows: int, out: CData, offsets: CData) -> None:
        with self._file._open() as file:
            where = file, self._tick, self._table, column, first, rows
            status = lib.tw_file_read_lists(*where, offsets, out) if offsets else lib.tw_file_read(*where, out)
            self._file._core.check(status)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: str) -> Any:
        if name not in self.columns:
            raise NotFoundError(f'"{self.name}" has no column "{name}"; it has {", ".join(self.columns)}')
        with self._file._open() as file:
            bare, index = lib.tw_file_world(file), self.columns.index(name) - 1
            cells = read_column(bare, self._table, index, name, self._rows, self._read)
            if not cells.names and cells.offsets is None:
                return cells.values
            column = TableSchema(bare, lib.tw_table_about(bare, self._table)).columns[index]
        values = Enums(column, cells.values) if cells.names else cells.values
        return values if cells.offsets is None else Lists(column, cells.offsets, values)

    __iter__ = None

    def _cells(self, *, empty: bool = False) -> list[Cells]:
        with self._file._open() as file:
            return read_cells(lib.tw_file_world(file), self._table, range(0) if empty else self._rows, self._read)

    def _sheet(self) -> Sheet:
        with self._file._open() as file:
            return table_sheet(lib.tw_file_world(file), self._table, self._rows, self._read)


def open_file(path: FilePath) -> File:
    """Opens a save or a recording, without its model."""
    return File(path)


def rename_list(renames: Mapping[str, str] | str | None) -> str | None:
    if isinstance(renames, Mapping):
        return names([f"{_quoted(old)}={_quoted(new)}" for old, new in renames.items()])
    return names(renames)


def loss_list(allow_loss: Names) -> str | None:
    if allow_loss is None or isinstance(allow_loss, str):
        return allow_loss
    return names([_quoted(name) if ":" in name else name for name in allow_loss])


def load_state(
    core: Core, source: str, open_into: Callable[[CData], int], seed: Seed, draws: int = 0, **members: Any
) -> None:
    """`open_into` fills a `tw_file **`, and `members` are those of tw_load_state_desc. A pickle brings its `draws`."""
    opened = ffi.new("tw_file **")
    with HeldInterrupt(), core.between_ticks() as w:
        core.check(open_into(opened))
        try:
            desc, _strings = descriptor("tw_load_state_desc", file=opened[0], **members)
            core.prepare()  # systems run, on the way to a tick between keyframes
            with taking_seed(core, w, source, lib.tw_file_about(opened[0]).seed, seed), going_back(core):
                check_callbacks(core, lib.tw_load_state(w, desc))
                take_noted_draws(core, w, opened[0], draws)
        finally:
            lib.tw_file_close(opened[0])


class Files(Part):
    def set_note(self, key: str, value: str | None) -> None:
        """Text that goes into every file, and is not state. None removes it."""
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_set_note(w, text(key), ffi.NULL if value is None else text(value)))

    def save(self, path: FilePath) -> None:
        """If this fails, `path` is as it was."""
        with self._core.between_ticks() as w, noting_draws(self._core, w):
            self._core.check(lib.tw_save(w, _encoded(path)))

    def load(
        self,
        path: FilePath,
        *,
        tick: int | None = None,
        seed: Seed = None,
        renames: Mapping[str, str] | str | None = None,
        allow_loss: Names = None,
    ) -> None:
        """Replaces the state with a save's, or with a recording's at `tick`; by default its first.

        A tick between keyframes is replayed to. `seed` is as for `restore`. `renames` takes the file's names to the
        world's, those of the systems that read logs too, and `allow_loss` lists what may be dropped or narrowed.
        """
        encoded, wanted = _encoded(path), 0 if tick is None else whole_number("tick", tick) or lib.TW_TICK_ZERO
        members: dict[str, Any] = {"tick": wanted, "renames": rename_list(renames), "allow_loss": loss_list(allow_loss)}
        with self._core.between_ticks() as w:
            load_state(self._core, os.fsdecode(path), lambda file: lib.tw_file_open(w, encoded, file), seed, **members)

    def record(self, path: FilePath, *, keyframe_every: int = 600) -> None:
        """From now on, writes each tick, with the changes that were made before it."""
        every = whole_number("keyframe_every", keyframe_every, 1)
        desc, _strings = descriptor("tw_record_desc", path=ffi.new("char[]", _encoded(path)), keyframe_every=every)
        with self._core.between_ticks() as w, noting_draws(self._core, w):
            self._core.prepare()
            self._core.check(lib.tw_record(w, desc))
            self._core.recording = True

    def stop_recording(self) -> None:
        with self._core.between_ticks() as w:
            self._core.recording = False
            self._core.check(lib.tw_stop_recording(w))

    def replay(self, file: File | FilePath, *, start: int = 0, to: int | None = None) -> None:
        """Loads the last keyframe up to `start`, by default the first, and steps to `to` with the recorded input.

        Raises DifferentError at the first tick whose hash is not the recorded one.
        """
        core = self._core
        with nullcontext(file) if isinstance(file, File) else File(file) as source, source._open() as opened:
            start, end = whole_number("start", start) or source.ticks[0], _tick_or_last("to", to)
            last = source.ticks[-1] if to is None else end
            if not source.ticks[0] <= start <= last <= source.ticks[-1]:
                raise InvalidError(
                    f"{source.path} has ticks {source.ticks[0]} to {source.ticks[-1]}, "
                    f"so it cannot be replayed from {start} to {last}"
                )
            keyframe = lib.tw_file_keyframe(opened, start)
            with going_back(core) as w:
                core.check(lib.tw_replay(w, opened, keyframe, keyframe))
                core.given_seed = None  # a replay is the recorded run, so there is no choice of seed
                take_noted_draws(core, w, opened)
            with HeldInterrupt() as interrupt, core as w:
                core.prepare()
                for tick in range(keyframe + 1, last + 1):
                    check_callbacks(core, lib.tw_replay_on(w, opened, tick))
                    if core.server and core.server.c:
                        lib.tw_py_let_page_look(core.server.c, False)
                    interrupt.deliver()
                check_callbacks(core, lib.tw_replay_on(w, opened, end))

    def write_csv(self, table: Table | str, path: FilePath, *, where: str | None = None) -> None:
        """Every row, or those `where` a condition holds. If this fails, `path` is as it was."""
        condition = ffi.NULL if where is None else text(where)
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()  # the path may be /dev/stdout
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_py_write_csv(w, text(name_of(table)), _encoded(path), condition))

    def read_csv(
        self,
        table: Table | str | Mapping[Any, FilePath],
        path: FilePath | None = None,
        *,
        columns: ColumnNames = None,
        ignore: ColumnNames = None,
        rename: Mapping[str, str] | None = None,
        existing: bool = False,
    ) -> None:
        """Adds the file's rows to the table: all of them, or none.

        Files that refer to each other's entities are read together, from a dict of paths by table. The keywords are
        those of `spawn_frame`.
        """
        if isinstance(table, Mapping) == (path is not None):
            raise WrongTypeError("read_csv takes a table and a path, or one dict of paths by table")
        paths: Mapping[Any, Any] = table if isinstance(table, Mapping) else {name_of(table): path}
        choice = Choice(columns, ignore, rename, existing=existing)
        members = [_csv_of(name_of(each), source) | choice.members() for each, source in paths.items()]
        with self._core.between_ticks() as w:
            check_callbacks(self._core, lib.tw_read_csv(w, len(members), ffi.new("tw_csv[]", members)))

    def diff(self, other: "Files") -> str | None:
        """Where two worlds first differ, in words; None if they do not."""
        if not isinstance(other, Files):
            raise WrongTypeError(f"diff takes a World, not {type(other).__name__}")
        found, _strings = descriptor("tw_difference")
        first, second = sorted([self._core, other._core], key=id)  # one order of locking
        with first.between_ticks(), second.between_ticks(), self._core as a, other._core as b:
            status = lib.tw_diff(a, b, found)
        if status not in (lib.TW_OK, lib.TW_ERR_DIFFERENT):
            raise error_for(status, string(found.text))
        return string(found.text) if status else None


def _csv_of(table: str, path: FilePath) -> dict[str, Any]:
    """The members of a tw_csv, which own its bytes."""
    source, file = ffi.new("char[]", _encoded(path)), Path(os.fsdecode(path))
    try:
        if file.stat().st_size > lib.TW_MAX_CSV_BYTES:
            raise error_for(lib.TW_ERR_LIMIT, f"{file} has more than {lib.TW_MAX_CSV_BYTES:,} bytes; split it")
        contents = ffi.from_buffer(file.read_bytes())
    except OSError as error:
        raise FileError(f"cannot read {file}: {error.strerror}") from error
    return {"table": ffi.new("char[]", text(table)), "bytes": contents, "size": len(contents), "source": source}
