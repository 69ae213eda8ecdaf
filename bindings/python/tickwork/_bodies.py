"""The Python objects behind a world's systems and rules, kept for as long as the engine may call them."""

from typing import Any

from ._c import CData, text
from ._native import ffi, lib


def _is_behind(body: Any, desc: CData) -> bool:
    return bool(desc) and bool(ffi.cast("void *", body.context) == desc.context)


class Bodies:
    """A change to a system waits for the next plan, which may withdraw it. Until then the old body is kept too."""

    def __init__(self) -> None:
        self.systems: dict[str, Any] = {}  # by name, those that are in force
        self.rules: dict[str, Any] = {}
        self._unsettled: dict[str, list[tuple[dict[str, Any], Any]]] = {}  # each with where it belongs

    def note_change(self, name: str) -> list[tuple[dict[str, Any], Any]]:
        homes = (self.systems, self.rules)
        return self._unsettled.setdefault(name, [(home, home[name]) for home in homes if name in home])

    def add(self, w: CData, name: str, home: dict[str, Any], body: Any) -> None:
        """For one that the engine has just been given."""
        self.note_change(name).append((home, body))
        self._settle(w, name)

    def settle(self, w: CData) -> None:
        """Follows what the engine has accepted and withdrawn."""
        for name in list(self._unsettled):
            self._settle(w, name)

    def catch_up(self, w: CData) -> None:
        """After a mod or a reload has changed systems, so that no rule which is gone declares itself again."""
        for name in self.rules:
            self.note_change(name)
        self.settle(w)

    def _settle(self, w: CData, name: str) -> None:
        wanted, planned = (lib.tw_system_definition(w, text(name), which) for which in (False, True))
        bodies = self._unsettled[name]
        bodies[:] = [(home, body) for home, body in bodies if _is_behind(body, wanted) or _is_behind(body, planned)]
        present = next(((home, body) for home, body in bodies if _is_behind(body, wanted)), (None, None))
        for home in (self.systems, self.rules):
            if home is present[0]:
                home[name] = present[1]
            else:
                home.pop(name, None)
        if name in self.rules:
            self.rules[name].follow(wanted)
        # Two definitions that are one share their texts.
        if wanted.name == planned.name if wanted and planned else not wanted and not planned:
            del self._unsettled[name]

    def clear(self) -> None:
        self.systems.clear()
        self.rules.clear()
        self._unsettled.clear()
