"""Arrays of entities."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np

from ._c import Array, CData, pointer
from ._core import Core
from ._inputs import names_no_row, pick_with_no_row, refuse_no_row
from ._native import ffi, lib
from .errors import InvalidError, OutOfMemoryError, StaleError, WrongTypeError

if TYPE_CHECKING:
    from .entity import Entity

# A handle in no table. A weak reference to it dies only when the world jumps to a state that is not from its own past.
_WITNESS = 1


class Weak:
    """One of the engine's weak references."""

    __slots__ = ("bits", "core")

    def __init__(self, core: Core, handle: int) -> None:
        self.core, self.bits = core, 0
        with core as w:
            self.bits = lib.tw_weak_to_handle(w, (handle,)).bits
        if not self.bits:
            raise OutOfMemoryError("out of memory making a weak reference")

    def __del__(self) -> None:
        self.core.later(lib.tw_weak_free, (self.bits,))

    def handle(self) -> int:
        """Zero once the reference has died for good."""
        with self.core as w:
            return int(lib.tw_weak_handle(w, (self.bits,)).bits)


class Handles:
    """An array of entities, which indexes and compares as a NumPy array does. One item is an Entity, or None.

    In an array of rows, -1 is no row, as from a search, and picks None. It may be kept for any length of time.
    When the world goes back, entities of the abandoned future become None.
    """

    __slots__ = ("__weakref__", "_bits", "_core", "_witness")
    __array_ufunc__ = None  # so that `array == handles` comes here

    def __init__(self, core: Core, bits: Array, witness: list[Weak] | None = None) -> None:
        self._core = core
        self._bits = bits
        self._witness = witness or [Weak(core, _WITNESS)]  # one list for all that share the bits
        core.handles[id(self)] = weakref.ref(self)

    def __del__(self) -> None:
        self._core.handles.pop(id(self), None)

    def _belong_to(self, core: Core, bits: Array) -> None:
        """After a reload."""
        bits.flags.writeable = self._bits.flags.writeable
        self._core.handles.pop(id(self), None)
        Handles.__init__(self, core, bits)

    @property
    def bits(self) -> Array:
        """A copy as uint64, where 0 is None: for sorting, joining and plotting."""
        return np.array(self._bits)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._bits.shape

    def alive(self) -> Array:
        """A mask. In a system, an entity is dead from the moment that it is destroyed."""
        bits = np.ascontiguousarray(self._bits)
        mask = np.empty(bits.shape, bool)
        with self._core as w:
            batch = self._core.batch or ffi.NULL
            lib.tw_py_alive(w, batch, bits.size, pointer(bits, "tw_entity *"), pointer(mask, "bool *"))
        return mask

    def copy(self) -> "Handles":
        return Handles(self._core, self.bits, self._witness.copy())

    def tolist(self) -> list[Any]:
        """Of Entity objects and None."""
        return [each.tolist() if isinstance(each, Handles) else each for each in self]

    def __len__(self) -> int:
        return len(self._bits)

    def __getitem__(self, index: Any) -> Any:
        from .entity import Entity

        if names_no_row(index):
            bits, missing = pick_with_no_row(np.asarray(self._bits), index)
            picked = np.where(missing, np.uint64(0), bits)[()]
        else:
            picked = self._bits[index]
        if isinstance(picked, np.ndarray):
            shared = np.may_share_memory(picked, self._bits)
            return Handles(self._core, picked, self._witness if shared else self._witness.copy())
        return Entity(self._core, int(picked)) if picked else None

    def __setitem__(self, index: Any, entities: "Entities") -> None:
        refuse_no_row("an array of entities", index)
        bits = to_bits(self._core, entities, "an array of entities")
        self._witness[0] = Weak(self._core, _WITNESS)  # what is put in may be younger than this array
        self._bits[index] = bits

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __eq__(self, other: Any) -> Any:
        return np.equal(self._bits, to_bits(self._core, other, "what is compared with entities"))

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    __hash__ = None  # type: ignore[assignment]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._bits, dtype)

    def __repr__(self) -> str:
        shown = np.array2string(
            self.bits, separator=", ", threshold=8, formatter={"int": lambda bits: describe(self._core, int(bits))}
        )
        return f"Handles({shown})"

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("entities belong to one world and cannot be pickled; pickle a snapshot, or their `bits`")


Entities: TypeAlias = "Handles | Entity | Sequence[Entity | None] | None"


def describe(core: Core, bits: int) -> str:
    """As table:slot:generation, where the table is that of its birth; and then the present one, if it has moved."""
    buffer = ffi.new("char[]", lib.TW_MAX_NAME + 32)
    lib.tw_format_value(core.world or ffi.NULL, lib.TW_ENTITY, ffi.new("uint64_t *", bits), buffer, len(buffer))
    handle = bytes(ffi.string(buffer)).decode()
    if core.world is None:
        return handle
    with core as w:
        table = lib.tw_current_table(w, (bits,), ffi.NULL).id
    return handle if table in (0, lib.tw_table_of((bits,)).id) else f"{handle} in {core.schema.table(table).name}"


def cause_of_death(core: Core, bits: int) -> str:
    """The end of an error about a handle, with who destroyed its entity if the world remembers. It may be empty."""
    with core as w:
        note = lib.tw_explain_death(lib.tw_rule_world(core.batch) if core.batch else w, (bits,))
        cause = bytes(ffi.string(note.text)).decode()
        if not cause and core.batch and (region := lib.tw_batch_region(core.batch)).count > 1:
            return f", or is over the reach of {region.reach:g} from this region"
        return cause


def to_bits(core: Core, value: Any, label: str) -> Array:
    """In the shape that was given. Plain numbers are refused: nothing says which timeline they are from."""
    if value is None:
        return np.zeros((), np.uint64)
    if hasattr(type(value), "_bits"):
        if value._core is not core:
            raise InvalidError(f"{label} was given entities of another world")
        return np.asarray(value._bits, np.uint64)
    if not isinstance(value, Sequence) or isinstance(value, str):
        raise WrongTypeError(
            f"{label} takes Handles, an Entity, None or a list of them, not {type(value).__name__}; "
            "if they are numbers from this world, give w.handles(numbers) in their place, "
            "or give their frame to spawn_frame"
        )
    items = [to_bits(core, item, label) for item in value]
    if len({item.shape for item in items}) > 1:
        raise InvalidError(f"{label} was given rows of unequal lengths")
    return np.array(items, np.uint64)


def bits_of(core: Core, entities: Entities, label: str = "`entities`") -> Array:
    """As one flat and contiguous array."""
    return to_bits(core, entities, label).ravel()


def one_entity(core: Core, entity: "Entity") -> Array:
    """Its bits, as an array of one."""
    if not hasattr(type(entity), "_born_as"):
        raise WrongTypeError(f"expected one Entity, not {type(entity).__name__}")
    return bits_of(core, entity)


def refuse_miss(
    core: Core, label: str, bits: Array, found: Array, way_out: str = "give a `default`, or pick those that are alive()"
) -> None:
    if not found.all():
        first = int(np.argmin(found))
        name, cause = describe(core, int(bits[first])), cause_of_death(core, int(bits[first]))
        raise StaleError(f"{label}: entity {first}, {name}, is dead or lacks it{cause}; {way_out}")


@contextmanager
def going_back(core: Core) -> Iterator[CData]:
    """Goes around any call that replaces the state, and gives the world. Handles then follow the rule of weak ones."""
    with core.between_ticks() as w:
        arrays = [array for each in core.handles.copy().values() if (array := each()) is not None]
        present = Weak(core, _WITNESS)
        weaks = [np.array(each._bits, order="C") for each in arrays]
        made = [lib.tw_py_weaken(w, each.size, pointer(each, "uint64_t *")) for each in weaks]
        try:
            if not all(made):
                raise OutOfMemoryError("out of memory following arrays of entities back in time")
            yield w
        finally:
            jumped = not present.handle()
            for handles, bits, whole in zip(arrays, weaks, made, strict=True):
                lib.tw_py_strengthen(w, bits.size, pointer(bits, "uint64_t *"))
                if whole and not (jumped and handles._witness[0].handle()) and (bits != handles._bits).any():
                    bits.flags.writeable = handles._bits.flags.writeable
                    handles._bits = bits
