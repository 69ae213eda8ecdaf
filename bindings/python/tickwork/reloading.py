"""Giving a running world its model's code as it is on disk now.

The new code is set up in a new C world with a Core of its own, which the World then takes in place of the old one.
"""

import gc
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._c import Array, CData, Names, pointer, text
from ._core import Core, Part
from ._native import ffi, lib
from .entity import Entity
from .errors import StateError
from .files import loss_list, rename_list
from .handles import Handles

Mods = Sequence[str | os.PathLike[str]]
_GONE = "this is from before the world was reloaded; get it from the world again"


@dataclass
class Origin:
    """How a world was loaded. `load` does so again, given the settings, the mods and a tw_py_load_desc."""

    load: Callable[[Mapping[str, Any] | None, Mods | None, CData], Core]
    settings: Mapping[str, Any] | None
    mods: Mods | None


class _Held:
    """The program's Entity and Handles objects, and their handles in one array for the reload to rewrite."""

    def __init__(self, core: Core) -> None:
        # Looking for them now spares each one an entry in a register.
        holders = gc.get_referrers(core) if core.has_entities else ()
        self._entities = [each for each in holders if isinstance(each, Entity)]
        self._arrays = _arrays_of(core)
        singles = np.array([each._bits for each in self._entities], np.uint64)
        self.bits: Array = np.concatenate([singles, *(each.bits.ravel() for each in self._arrays)])

    def move_to(self, core: Core) -> None:
        for entity, bits in zip(self._entities, self.bits, strict=False):
            entity._belong_to(core, int(bits))
        start = len(self._entities)
        for array in self._arrays:
            end = start + array._bits.size
            array._belong_to(core, self.bits[start:end].reshape(array.shape).copy())
            start = end


def _arrays_of(core: Core) -> list[Handles]:
    return [array for each in core.handles.copy().values() if (array := each()) is not None]


def _refuse_lost_definitions(core: Core, w: CData, allow_loss: Names) -> None:
    allowed = allow_loss.replace(",", " ").split() if isinstance(allow_loss, str) else allow_loss or ()
    for name, is_system in (core.added or {}).items():
        if is_system and not lib.tw_system_definition(w, text(name), False):  # removed or withdrawn since
            continue
        if name not in allowed and "*" not in allowed:
            raise StateError(
                f'"{name}" was defined after the model was loaded, so a reload would drop it; move it into '
                f'the model, or allow the loss of "{name}" and define it again'
            )


def _hand_over(old: Core, new: Core, held: _Held) -> None:
    with new as w:
        for array in _arrays_of(new):  # of the entities that set_up made, which have given way to the old world's
            array._belong_to(new, np.zeros(array.shape, np.uint64))
        held.move_to(new)
        new.bodies.catch_up(w)
        new.draws = new.kept_draws = old.draws
        new.given_seed = old.given_seed
        new.server, old.server = old.server, None
        if new.server:
            new.server.move_to(new, w)
    old.close()
    old.why_gone = _GONE


class Reloading(Part):
    @property
    def reloading(self) -> bool:
        """In a model's `set_up`: whether it is to take the state of a running world, so spawning would be wasted."""
        with self._core as w:
            return bool(lib.tw_reloading(w))

    def reload(
        self,
        settings: Mapping[str, Any] | None = None,
        *,
        mods: Mods | None = None,
        renames: Mapping[str, str] | str | None = None,
        allow_loss: Names = None,
    ) -> None:
        """Reads the files of a world from `load_model` again, and goes on with the new code and the same state.

        `settings` and `mods` replace those that were last given. `renames` and `allow_loss` are as for `load`. The new
        code must get through one tick on trial, which is undone. If anything fails, this raises and nothing changes.

        Entities, Handles and the inspector carry on. Tables, refs, modules and snapshots have to be got again.
        """
        old = self._core
        with old.between_ticks() as w:
            origin = old.origin
            if origin is None:
                raise StateError("only a world that load_model has returned has a model to reload")
            allowed = allow_loss if allow_loss is None or isinstance(allow_loss, str) else list(allow_loss)
            _refuse_lost_definitions(old, w, allowed)
            if isinstance(allowed, list):  # the words of a template's name must not pass for tables
                allowed = [name for name in allowed if name.isidentifier() or name not in (old.added or ())]
            losses = loss_list(allowed)
            held, desc = _Held(old), ffi.new("tw_py_load_desc *")
            texts = [ffi.new("char[]", (words or "").encode()) for words in (rename_list(renames), losses)]
            desc.replaces = w
            desc.migration.renames, desc.migration.allow_loss = texts
            desc.migration.handles, desc.migration.handle_count = pointer(held.bits, "tw_entity *"), held.bits.size
            try:
                new = origin.load(
                    origin.settings if settings is None else settings, origin.mods if mods is None else mods, desc
                )
            finally:
                lib.tw_clear_error(w)
            _hand_over(old, new, held)
            self._core = new
