"""The exceptions. Each is a `tickwork.Error`, and also the built-in kind that a caller would think of catching."""

from ._native import lib


class Error(Exception):
    """Anything that Tickwork refuses."""


class InvalidError(Error, ValueError):
    """A malformed argument or declaration: a wrong length or shape, or a value that does not fit."""


class WrongTypeError(Error, TypeError):
    """A value of a kind that its column cannot hold."""


class NotFoundError(Error, LookupError):
    """Nothing has that name, or the entity lacks that component."""


class NoAttributeError(NotFoundError, AttributeError):
    """A NotFoundError for a name that was written after a dot."""


class NoElementError(NotFoundError, IndexError):
    """A NotFoundError for a place that a list does not have."""


class LimitError(Error):
    """A table is full, or one of the engine's limits was passed."""


class OutOfMemoryError(Error, MemoryError):
    """The world would pass its `memory_limit`, or the allocator refused."""


class StaleError(Error):
    """The entity is dead, or the handle is null."""


class OwnershipError(Error):
    """A column has a second writer, or its use could race."""


class AccessError(Error):
    """A system used what it did not declare."""


class ReadOnlyError(AccessError, ValueError):
    """A system wrote to a column that it only reads."""


class KeptArrayError(AccessError):
    """A system kept a column, or a slice of one, past its call."""


class StateError(Error):
    """Not at this moment: during a tick, after a failed one, after a call has ended, or once the world is closed."""


class FailedError(Error):
    """A system failed the tick. The world can only be looked at until it is restored."""


class UnsupportedError(Error):
    """This processor or build cannot do it, or the state cannot be saved."""


class FileError(Error, OSError):
    """A file cannot be read or written, is damaged, or does not fit this world."""


class DifferentError(Error):
    """A replay did not give the recorded hash."""


_BY_STATUS: dict[int, type[Error]] = {
    lib.TW_ERR_INVALID: InvalidError,
    lib.TW_ERR_NOT_FOUND: NotFoundError,
    lib.TW_ERR_MEMORY: OutOfMemoryError,
    lib.TW_ERR_LIMIT: LimitError,
    lib.TW_ERR_NULL: StaleError,
    lib.TW_ERR_STALE: StaleError,
    lib.TW_ERR_ABSENT: NotFoundError,
    lib.TW_ERR_FULL: LimitError,
    lib.TW_ERR_OWNERSHIP: OwnershipError,
    lib.TW_ERR_ACCESS: AccessError,
    lib.TW_ERR_STATE: StateError,
    lib.TW_ERR_FAILED: FailedError,
    lib.TW_ERR_UNSUPPORTED: UnsupportedError,
    lib.TW_ERR_IO: FileError,
    lib.TW_ERR_DAMAGED: FileError,
    lib.TW_ERR_MISMATCH: FileError,
    lib.TW_ERR_DIFFERENT: DifferentError,
}


def error_for(status: int, message: str) -> Error:
    """The exception for one of the engine's statuses."""
    return _BY_STATUS.get(status, Error)(message)
