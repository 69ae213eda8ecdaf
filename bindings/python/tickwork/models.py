"""Worlds that start as a built-in model, a Lua model or a scenario."""

import os
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._c import CData, choice, text, whole_number
from ._core import Core
from ._native import ffi, lib
from ._settings import flat_settings
from ._stepping import HeldInterrupt
from .errors import FileError, NotFoundError, WrongTypeError, error_for
from .world import ISAS, World


def _decoded(pointer: CData) -> str:
    """Lua's strings, and so the messages that quote them, need not be UTF-8."""
    return str(ffi.string(pointer), "utf-8", "backslashreplace")


def _print_line(_: CData, line: CData) -> None:
    print(_decoded(line), file=sys.stderr)


ffi.def_extern("tw_py_print")(_print_line)


def _core_of(world: CData, script: CData) -> Core:
    if not script:
        return Core(world)

    def free(w: CData) -> None:
        lib.tw_world_free(w)
        lib.tw_lua_model_free(script)

    def step(w: CData, ticks: int) -> int:
        on_main_thread = threading.current_thread() is threading.main_thread()
        return int(lib.tw_py_step_script(w, ticks, script) if on_main_thread else lib.tw_step(w, ticks))

    core = Core(world, free)
    core.step = step
    return core


def sample_scenario(name: str) -> Path:
    """The path of a scenario that comes with the package, such as "meadow" or "factory", for `load_model`."""
    folders = (Path(folder) / "scenarios" for folder in sys.modules[__name__.rpartition(".")[0]].__path__)
    samples = {path.stem: path for folder in folders for path in sorted(folder.glob("*.lua"))}
    if name not in samples:
        raise NotFoundError(f'there is no sample "{name}"; there are {", ".join(samples)}')
    return samples[name]


def load_model(
    model: str | os.PathLike[str],
    settings: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    hz: float | None = None,
    threads: int = 1,
    isa: str = "auto",
    checked: bool = False,
    memory_limit: int | None = None,
) -> World:
    """The world that `tickwork run` would start with, which can be given more tables and systems.

    `model` is the name of a built-in model or, if it has a dot or a slash, the path of a Lua model or of a scenario.
    `settings` has dotted keys or nested dicts, and changes only the keys that it names; a list replaces the whole list,
    and a place in one counts from 1, as in "spawners.1.rate". `seed` and `hz` default to what the file says.

    Lua's `print` writes to `sys.stderr`. If a tick of a Lua model does not end, a second Ctrl-C stops that model for
    good.
    """
    if not isinstance(model, str | os.PathLike):
        raise WrongTypeError(f"model must be a name or a path, not {type(model).__name__}")
    name = os.fspath(model)
    built_in = isinstance(model, str) and not {".", "/"} & set(name)
    if not built_in and not Path(name).exists():
        raise FileError(f"cannot read {name}: there is no such file")
    c_name = ffi.new("char[]", text(name) if built_in else os.fsencode(name))
    source = ffi.new("char[]", ffi.string(c_name) + b" with settings")
    run_keys = {key: value for key, value in (("seed", seed), ("hz", hz)) if value is not None}
    flat = flat_settings([{} if settings is None else settings, run_keys], source)
    c_settings = ffi.new("tw_setting[]", flat)
    members = {
        "model": c_name,
        "built_in": built_in,
        "settings": c_settings,
        "count": len(flat),
        "threads": whole_number("threads", threads, 1, lib.TW_MAX_THREADS),
        "isa": choice("isa", isa, ISAS),
        "checked": bool(checked),
        "memory_limit": 0 if memory_limit is None else whole_number("memory_limit", memory_limit, 1),
        "print": lib.tw_py_print,
    }
    loaded = ffi.new("tw_py_loaded *")
    # Raised inside the model's `print`, a KeyboardInterrupt would be lost.
    with HeldInterrupt():
        lib.tw_py_load(ffi.new("tw_py_load_desc *", members), loaded)
        if loaded.status:
            raise error_for(loaded.status, _decoded(loaded.message))
        world = World.__new__(World)
        world._core = _core_of(loaded.world, loaded.lua)
    if seed is not None or "seed" in (settings or {}):
        world._core.given_seed = (world.seed, None)
    return world
