"""The world, put together from its parts."""

from typing import NoReturn

from ._c import choice, descriptor, string, whole_number
from ._core import Core
from ._definitions import Definitions
from ._display import Sheet, Shown, world_sheet
from ._live import LiveValues
from ._native import lib
from ._rows import Rows
from ._seeds import seed_number
from ._stepping import Stepping
from ._systems import Systems
from .errors import InvalidError, WrongTypeError
from .files import Files
from .find import WorldFind
from .groups import WorldGroups
from .lattice import WorldLattice
from .looks import WorldLooks
from .measures import WorldMeasures
from .networks import WorldNetworks
from .pipes import WorldPipes
from .randomness import WorldRandomness
from .regions import WorldRegions
from .reloading import Reloading
from .rules import Rules
from .serving import Serving
from .snapshot import History
from .space import WorldSpace
from .timers import WorldTimers
from .trees import WorldTrees

ISAS = {
    string(lib.tw_isa_name(isa)): isa
    for isa in (lib.TW_ISA_AUTO, lib.TW_ISA_SCALAR, lib.TW_ISA_AVX2, lib.TW_ISA_AVX512, lib.TW_ISA_NEON)
}


class World(
    Definitions,
    LiveValues,
    Rows,
    Systems,
    Rules,
    Stepping,
    History,
    Files,
    Reloading,
    Serving,
    Shown,
    WorldFind,
    WorldGroups,
    WorldTimers,
    WorldLooks,
    WorldMeasures,
    WorldRandomness,
    WorldRegions,
    WorldSpace,
    WorldTrees,
    WorldLattice,
    WorldPipes,
    WorldNetworks,
):
    """Tables, and the systems that run on them. `hz` is ticks a second, and `threads` serve its C systems.

    The seed is 0 unless one is given. `memory_limit` is in bytes, and by default follows the machine.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        hz: float = 60,
        threads: int = 1,
        isa: str = "auto",
        checked: bool = False,
        memory_limit: int | None = None,
    ) -> None:
        if hz == 0:
            raise InvalidError("hz must be above 0")
        desc, _strings = descriptor(
            "tw_world_desc",
            seed=None if seed is None else seed_number(seed),
            hz=hz,
            threads=whole_number("threads", threads, 1, lib.TW_MAX_THREADS),
            isa=choice("isa", isa, ISAS),
            checked=bool(checked),
            memory_limit=None if memory_limit is None else whole_number("memory_limit", memory_limit, 1),
        )
        self._core = Core(lib.tw_world_new(desc))
        self._core.set_up(lib.tw_world_status)
        if seed is not None:
            self._core.given_seed = (desc.seed, None)

    @property
    def seed(self) -> int:
        with self._core as w:
            return int(lib.tw_world_about(w).seed)

    @property
    def hz(self) -> float:
        with self._core as w:
            return float(lib.tw_world_about(w).hz)

    @property
    def memory_limit(self) -> int:
        """The most bytes that it may hold. A call that needs more raises OutOfMemoryError."""
        with self._core as w:
            return int(lib.tw_world_about(w).memory_limit or lib.tw_default_memory_limit())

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
