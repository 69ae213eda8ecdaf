"""What a sweep asks of Python, inside the command's process and its workers."""

import importlib.util
import os
import sys
import sysconfig
import threading
from collections.abc import Callable
from pathlib import Path

from .._c import CData
from .._native import ffi, lib

# Where the results go for `tw.sweep`, as these files.
TABLE_FILES = ("runs.table", "series.table")


class Host:
    """The process has one. `folder` gets a copy of each result."""

    current: "Host"

    def __init__(self, role: int = lib.TW_SWEEP_LAUNCHED, channel: int = -1, folder: str | None = None) -> None:
        self.folder = folder
        self.free_models: Callable[[], None] = lambda: None
        self.kept: CData = None
        has_parquet = importlib.util.find_spec("pyarrow") is not None
        members = (role, channel, has_parquet, lib.tw_py_take_table, lib.tw_py_end_run)
        self.c = ffi.new("tw_sweep_host *", members)
        self._modules = set(sys.modules)
        self._count = len(sys.modules)
        self._strays: list[str] = []
        self._directory = _directory()
        Host.current = self

    def stray_modules(self) -> list[str]:
        """The files of those that a model has imported, and that are neither beside it nor installed."""
        if self._count != len(sys.modules):
            new = {name: module for name, module in sys.modules.copy().items() if name not in self._modules}
            self._modules.update(new)
            self._count = len(sys.modules)
            own = (module for name, module in new.items() if name.partition(".")[0] != "tickwork")
            files = (getattr(module, "__dict__", {}).get("__file__") for module in own)
            self._strays += (file for file in files if isinstance(file, str) and _is_stray(file))
        return self._strays

    def forget_stray_modules(self) -> None:
        """So that a model which is reloaded imports their source again."""
        sources = {file for file in self.stray_modules() if file.endswith(".py")}
        for name, module in sys.modules.copy().items() if sources else ():
            if getattr(module, "__dict__", {}).get("__file__") in sources:
                del sys.modules[name]

    def is_as_new(self) -> bool:
        return not self.stray_modules() and threading.active_count() == 1 and _directory() == self._directory


def _directory() -> int:
    return os.stat(os.curdir).st_ino  # noqa: PTH116 - it is asked after every run


def _is_stray(file: str) -> bool:
    if "site-packages" in file or "dist-packages" in file:
        return False
    return not file.startswith(sysconfig.get_path("stdlib")) and Path(file).is_absolute() and Path(file).is_file()


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_end_run() -> bool:
    sys.stderr.flush()
    Host.current.free_models()
    return Host.current.is_as_new()


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_take_table(c: CData) -> CData:
    host = Host.current
    try:
        text, types = ffi.buffer(c.bytes, c.size), ffi.string(c.types)
        if host.folder:
            with Path(host.folder, TABLE_FILES[c.is_series]).open("wb") as file:
                file.writelines([types + b"\n", text])
        if c.as_parquet:
            from .tables import Table

            host.kept = ffi.from_buffer(Table(bytes(text), types.decode()).to_parquet())
            c.bytes, c.size = host.kept, len(host.kept)
    except BaseException as error:  # noqa: BLE001 - C reports it
        host.kept = ffi.new("char[]", f"{type(error).__name__}: {error}".encode(errors="backslashreplace"))
        return host.kept
    return ffi.NULL
