"""The world, put together from its parts."""

from typing import NoReturn

from ._c import choice, descriptor, string, whole_number
from ._core import Core
from ._definitions import Definitions
from ._display import Sheet, Shown, world_sheet
from ._native import lib
from ._rows import Rows
from ._stepping import Stepping
from ._systems import Systems
from .errors import InvalidError, WrongTypeError
from .files import Files
from .pipes import WorldPipes
from .randomness import WorldRandomness
from .snapshot import History
from .space import WorldSpace
from .trees import WorldTrees

ISAS = {
    string(lib.tw_isa_name(isa)): isa
    for isa in (lib.TW_ISA_AUTO, lib.TW_ISA_SCALAR, lib.TW_ISA_AVX2, lib.TW_ISA_AVX512, lib.TW_ISA_NEON)
}


class World(
    Definitions, Rows, Systems, Stepping, History, Files, Shown, WorldRandomness, WorldSpace, WorldTrees, WorldPipes
):
    """Tables, and the systems that run on them. `hz` is ticks a second, and `threads` serve its C systems."""

    def __init__(
        self, *, seed: int = 0, hz: float = 60, threads: int = 1, isa: str = "auto", checked: bool = False
    ) -> None:
        if hz == 0:
            raise InvalidError("hz must be above 0")
        desc, _strings = descriptor(
            "tw_world_desc",
            seed=whole_number("seed", seed, high=2**64 - 1),
            hz=hz,
            threads=whole_number("threads", threads, 1, lib.TW_MAX_THREADS),
            isa=choice("isa", isa, ISAS),
            checked=bool(checked),
        )
        self._core = Core(lib.tw_world_new(desc))
        self._core.set_up(lib.tw_world_status)

    @property
    def seed(self) -> int:
        with self._core as w:
            return int(lib.tw_world_about(w).seed)

    @property
    def hz(self) -> float:
        with self._core as w:
            return float(lib.tw_world_about(w).hz)

    def close(self) -> None:
        """Ends any recording and frees the world now, or with its last snapshot. The garbage collector would too."""
        self._core.close()

    def __enter__(self) -> "World":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sheet(self) -> Sheet:
        with self._core.between_ticks() as w:
            return world_sheet(w)

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("a world cannot be pickled; build it in the other process, and restore a snapshot there")
