"""A Python module as a tw_model. C calls back to open one and to set a world up, and no exception crosses it."""

import functools
import os
import traceback
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from ._c import CData, c_text
from ._core import Core
from ._model_files import ModelFile
from ._native import ffi, lib
from ._systems import is_plain_function
from .errors import Error, InvalidError
from .settings import follow_world, read_settings
from .world import World

_Opener = TypeVar("_Opener", bound="Opener")


def world_of(core: Core) -> World:
    world = World.__new__(World)
    world._core = core
    return world


@functools.lru_cache(maxsize=64)
def _about_file(path: str) -> tuple[str, CData]:
    """The name that a model takes from its file, and the file's real path."""
    file = Path(path)
    return file.parent.name if file.stem == "__init__" else file.stem, ffi.new("char[]", os.fsencode(file.resolve()))


class Opened:
    """What C has as a tw_python_model: a model, or why there is none."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.c = ffi.new("tw_python_model *")
        self.raised: BaseException | None = None
        self.world: World | None = None
        self.file: ModelFile | None = None
        self._texts: list[CData] = []

    def keep(self, characters: bytes) -> CData:
        self._texts.append(ffi.new("char[]", characters))
        return self._texts[-1]

    def fail(self, error: BaseException) -> CData:
        """Holds the exception, and gives C's message for it: the innermost line of the model's file, and the cause."""
        self.raised = error
        own = str(Path(self.path).absolute())
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == own]
        if isinstance(error, Error) and not lines:
            message = str(error)
        else:
            message = f"{self.path}{f':{lines[-1]}' if lines else ''}: {type(error).__name__}: {error}"
        return self.keep(message.replace("\0", "").encode(errors="backslashreplace"))

    def raise_again(self) -> None:
        """What its file or its `set_up` raised, or a system in the trial of a reload."""
        if self.world and not self.raised:
            self.raised, self.world._core.raised = self.world._core.raised, None
        if self.raised:
            try:
                raise self.raised
            finally:
                self.raised = None

    def take_world(self) -> World:
        """After a load that has gone well."""
        assert self.world
        self.world._core.is_loading = False
        return self.world


class PythonModel(Opened):
    def __init__(self, module: ModuleType, file: ModelFile | None = None) -> None:
        self.members = members = vars(module)
        source = members.get("__file__")
        super().__init__(file.path if file else source or module.__name__)
        self.file = file
        self._pointer: CData | None = None  # so that the C world lasts as long as this, even if it is closed
        if not is_plain_function(members.get("set_up")):
            raise InvalidError(f"{self.path}: a model needs  def set_up(w, settings):  as a plain function")
        c, name = self.c, module.__name__
        if source:
            name, c.real_path = self._about = _about_file(source)
        c.after_mods = lib.tw_py_after_mods
        c.seed, c.ticks = self._count("seed"), self._count("ticks")
        c.hz = self._member("hz", (int, float, np.integer, np.floating), "a number from 1e-06 to 1e9", -1, 1e-6, 1e9)
        self._handle = ffi.new_handle(self)
        name, plot = self._member("name", str, "a string", "") or name, self._member("plot", str, "a string", "")
        self._name, self._plot = c_text(name), c_text(plot) if plot else ffi.NULL
        c.model = (
            ffi.sizeof("tw_model"),
            lib.TW_ABI_VERSION,
            self._name,
            lib.tw_py_set_up_model,
            self._handle,
            self._plot,
        )

    def _member(self, name: str, kind: Any, wanted: str, default: Any, *bounds: float) -> Any:
        """A function or a module of that name, such as a `plot` of the user's own, is not meant for this."""
        value = self.members.get(name)
        if value is None or callable(value) or isinstance(value, ModuleType):
            return default
        if not isinstance(value, kind) or isinstance(value, bool) or (bounds and not bounds[0] <= value <= bounds[1]):
            raise InvalidError(f"{self.path}: {name} must be {wanted}, not {value!r}")
        return value

    def _count(self, name: str) -> int:
        return int(self._member(name, (int, np.integer), "an integer of at least 0", -1, 0, 2**63 - 1))

    def set_up(self, w: CData, tree: CData) -> None:
        settings = read_settings(tree, self.members.get("settings"), self.path)
        if lib.tw_settings_done(tree):
            return
        core = Core(w)
        core.is_loading = True
        follow_world(settings, core)
        self.c.world, self._pointer, self.world = w, core.world, world_of(core)
        with self.file or nullcontext():
            made = self.members["set_up"](self.world, settings)
            if isinstance(made, World) and made._core is not core:
                raise InvalidError(f"{self.path}: set_up made a world of its own; fill the one that it is given")
            with core:
                core.prepare()  # from here on C may step the world, with no Python call around the tick

    def after_mods(self) -> None:
        assert self.world
        core = self.world._core
        with self.file or nullcontext(), core as w:
            core.schema.forget()
            core.bodies.catch_up(w)
            core.prepare()

    def take_world(self) -> World:
        del self._handle  # a cycle, which would keep the world
        return super().take_world()


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_set_up_model(w: CData, tree: CData) -> None:
    model = ffi.from_handle(lib.tw_model_context(tree))
    try:
        model.set_up(w, tree)
    except BaseException as error:  # noqa: BLE001 - it is raised again on the other side of C
        lib.tw_clear_error(w)
        lib.tw_setup_error(w, lib.TW_ERR_MEMORY if isinstance(error, MemoryError) else 0, b"%s", model.fail(error))


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_after_mods(c: CData) -> CData:
    model = ffi.from_handle(c.model.context)
    try:
        model.after_mods()
    except BaseException as error:  # noqa: BLE001 - it is raised again on the other side of C
        return model.fail(error)
    return ffi.NULL


class Opener:
    """Opens the Python files that C asks for, inside its `with`."""

    def __init__(self) -> None:
        self.models: list[Opened] = []

    def __enter__(self: _Opener) -> _Opener:
        self.context = ffi.new_handle(self)
        return self

    def __exit__(self, *_: object) -> None:
        del self.context  # a cycle, which would keep the models

    def open(self, file: ModelFile) -> Opened:
        model: Opened
        try:
            model = PythonModel(file.run(), file)
        except BaseException as error:  # noqa: BLE001 - it is raised again on the other side of C
            model = Opened(file.path)
            model.file, model.c.error = file, model.fail(error)
        self.models.append(model)
        return model


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_open_model(context: CData, path: CData) -> CData:
    return ffi.from_handle(context).open(ModelFile(os.fsdecode(ffi.string(path)))).c
