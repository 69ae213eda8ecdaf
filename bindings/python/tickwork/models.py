"""Worlds that start as a built-in model, a model in Python or Lua, or a scenario."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from ._c import CData, choice, text, whole_number
from ._core import Core
from ._model_files import ModelFile
from ._native import ffi, lib
from ._python_models import Opener, PythonModel, world_of
from ._settings import flat_settings
from ._stepping import HeldInterrupt
from .errors import FileError, NotFoundError, WrongTypeError, error_for
from .reloading import Mods, Origin
from .world import ISAS, World

_Model = str | os.PathLike[str] | ModuleType


def _decoded(pointer: CData) -> str:
    """Lua's strings, and so the messages that quote them, need not be UTF-8."""
    return str(ffi.string(pointer), "utf-8", "backslashreplace")


def _print_line(_: CData, line: CData) -> None:
    print(_decoded(line), file=sys.stderr)


ffi.def_extern("tw_py_print")(_print_line)


def sample_scenario(name: str) -> Path:
    """The path of a scenario that comes with the package, such as "meadow" or "factory", for `load_model`."""
    folders = (Path(folder) / "scenarios" for folder in sys.modules[__name__.rpartition(".")[0]].__path__)
    samples = {path.stem: path for folder in folders for path in sorted(folder.glob("*.lua"))}
    if name not in samples:
        raise NotFoundError(f'there is no sample "{name}"; there are {", ".join(samples)}')
    return samples[name]


def mod_paths(mods: object) -> list[str]:
    if mods is None:
        return []
    if not isinstance(mods, list | tuple) or not all(isinstance(mod, str | os.PathLike) for mod in mods):
        raise WrongTypeError(f'mods must be a list of paths, such as ["hunger.lua"], not {mods!r}')
    paths = [os.fsdecode(mod) for mod in mods]
    for path in paths:
        if "\0" in path or not Path(path).exists():
            raise FileError(f"cannot read the mod {path}: there is no such file")
    return paths


def load_model(
    model: str | os.PathLike[str] | ModuleType,
    settings: Mapping[str, Any] | None = None,
    *,
    mods: Sequence[str | os.PathLike[str]] | None = None,
    seed: int | None = None,
    hz: float | None = None,
    threads: int = 1,
    isa: str = "auto",
    checked: bool = False,
    memory_limit: int | None = None,
) -> World:
    """The world that `tickwork run` would start with, which can be given more tables and systems.

    `model` is the name of a built-in model or, if it has a dot or a slash, the path of a scenario or of a model in
    Python or Lua. That file is read anew each time. To make many worlds of a Python model, import it and give the
    module.

    `settings` has dotted keys or nested dicts, and changes only the keys that it names; a list replaces the whole list,
    and a place in one counts from 1, as in "spawners.1.rate". `seed` and `hz` default to what the file says. `mods`
    are Lua files, which come after any that a scenario lists.

    Lua's `print` writes to `sys.stderr`. If a tick of a Lua model does not end, a second Ctrl-C stops that model for
    good.
    """
    desc = ffi.new("tw_py_load_desc *")
    desc.threads = whole_number("threads", threads, 1, lib.TW_MAX_THREADS)
    desc.isa = choice("isa", isa, ISAS)
    desc.checked = bool(checked)
    if memory_limit is not None:
        desc.memory_limit = whole_number("memory_limit", memory_limit, 1)
    run_keys = {key: value for key, value in (("seed", seed), ("hz", hz)) if value is not None}
    world = _load_world(model, run_keys, settings, mods, desc)
    if seed is not None or "seed" in (settings or {}):
        world._core.given_seed = (world.seed, None)
    return world


def _load_world(
    model: _Model, run_keys: Mapping[str, Any], settings: Mapping[str, Any] | None, mods: Mods | None, desc: CData
) -> World:
    paths = mod_paths(mods)
    c_mods = [ffi.new("char[]", os.fsencode(path)) for path in paths]
    desc.mods = _c_list = ffi.new("const char *[]", c_mods)
    desc.mod_count, desc.print = len(c_mods), lib.tw_py_print
    layers = [{} if settings is None else settings, run_keys]
    if isinstance(model, ModuleType):
        if desc.replaces and (source := vars(model).get("__file__")):
            file = ModelFile(source)
            file.package = model.__package__
            world = _load_python(PythonModel(file.run(), file), desc, layers)
        else:
            world = _load_python(PythonModel(model), desc, layers)
    elif not isinstance(model, str | os.PathLike):
        raise WrongTypeError(f"model must be a name, a path or a module, not {type(model).__name__}")
    else:
        name = os.fspath(model)
        desc.built_in = isinstance(model, str) and not {".", "/"} & set(name)
        if not desc.built_in and not Path(name).exists():
            raise FileError(f"cannot read {name}: there is no such file")
        if name.lower().endswith(".py"):
            file = ModelFile(name)
            world = _load_python(PythonModel(file.run(), file), desc, layers)
        else:
            world = _load_other(name, desc, layers)
        model = model if desc.built_in else Path(name).absolute()
    again, found_mods = partial(_load_again, model, run_keys), [Path(path).absolute() for path in paths]
    world._core.origin = Origin(again, settings, found_mods)
    world._core.added = {}
    return world


def _load_again(
    model: _Model, run_keys: Mapping[str, Any], settings: Mapping[str, Any] | None, mods: Mods | None, desc: CData
) -> Core:
    return _load_world(model, run_keys, settings, mods, desc)._core


def _load(name: bytes, desc: CData, layers: list[Mapping[str, Any]]) -> CData:
    """The tw_py_loaded."""
    desc.model = _c_name = ffi.new("char[]", name)
    flat = flat_settings(layers, ffi.new("char[]", name + b" with settings"))
    desc.settings = _c_settings = ffi.new("tw_setting[]", flat)
    desc.count = len(flat)
    loaded = ffi.new("tw_py_loaded *")
    lib.tw_py_load(desc, loaded)
    return loaded


def _check(loaded: CData) -> None:
    if loaded.status:
        raise error_for(loaded.status, _decoded(loaded.message))


def _with_scripts(world: World, loaded: CData) -> World:
    if loaded.scripts[0]:
        world._core.scripts = ffi.new("tw_lua_model *[]", list(loaded.scripts))
    return world


def _load_python(model: PythonModel, desc: CData, layers: list[Mapping[str, Any]]) -> World:
    desc.python = model.c
    loaded = _load(os.fsencode(model.path), desc, layers)
    model.raise_again()
    _check(loaded)
    return _with_scripts(model.take_world(), loaded)


def _load_other(name: str, desc: CData, layers: list[Mapping[str, Any]]) -> World:
    """A scenario may turn out to name a Python model."""
    # Raised inside the model's `print`, a KeyboardInterrupt would be lost.
    with HeldInterrupt(), Opener() as opener:
        desc.open_python, desc.python_context = lib.tw_py_open_model, opener.context
        loaded = _load(text(name) if desc.built_in else os.fsencode(name), desc, layers)
        for model in opener.models:
            model.raise_again()
        _check(loaded)
        return _with_scripts(opener.models[0].take_world() if opener.models else world_of(Core(loaded.world)), loaded)
