"""A world's live settings, for the program that runs it."""

from numbers import Real

from ._c import string, text
from ._core import Part
from ._native import ffi, lib
from .errors import WrongTypeError


class LiveValues(Part):
    @property
    def live_settings(self) -> dict[str, float]:
        """A copy of the present value of each live number and bool, by its whole key."""
        kinds: dict[int, type[float | int]] = {lib.TW_CONFIG_INT: int, lib.TW_CONFIG_BOOL: bool}
        info, values, index = ffi.new("tw_live_info *"), {}, 0
        with self._core.between_ticks() as w:
            while lib.tw_live_setting_at(w, index, info):
                values[string(info.key)] = kinds.get(info.type, float)(info.value)
                index += 1
        return values

    def set_live_setting(self, key: str, value: float) -> None:
        """Changes one between ticks, as input that is recorded and rolled back. A refusal changes nothing."""
        if not isinstance(value, Real):
            raise WrongTypeError(f"a live setting is a number or a bool, not {type(value).__name__}")
        with self._core.between_ticks() as w:
            if lib.tw_set_live_setting(w, text(key), float(value)):
                self._core.raise_error()
