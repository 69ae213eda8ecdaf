"""An entity and table engine for large simulations, with NumPy columns that have one writer each."""

from ._c import string as _string
from ._native import lib as _lib
from .batch import Batch
from .entity import Entity
from .enums import Enums
from .errors import (
    AccessError,
    DifferentError,
    Error,
    FailedError,
    FileError,
    InvalidError,
    KeptArrayError,
    LimitError,
    NotFoundError,
    OutOfMemoryError,
    OwnershipError,
    ReadOnlyError,
    StaleError,
    StateError,
    UnsupportedError,
    WrongTypeError,
)
from .files import File, FileTable, open_file
from .grid import Grid
from .groups import Groups
from .handles import Handles
from .lattice import Lattice
from .lists import Lists
from .live_list import List
from .maths import atan2, cos, exp, log, pow, short_way, sin, wrap
from .models import load_model, sample_scenario
from .networks import Network
from .pipes import Pipes
from .refs import Ref
from .rules import Agent, Context
from .serving import Inspector
from .settings import Settings, setting
from .snapshot import Snapshot
from .space import Neighbours
from .sweeps import Sweep, sweep
from .symbols import Symbols
from .table import Resource, Table
from .timers import Timers
from .world import World

__version__ = _string(_lib.TW_VERSION)

__all__ = [
    "AccessError",
    "Agent",
    "Batch",
    "Context",
    "DifferentError",
    "Entity",
    "Enums",
    "Error",
    "FailedError",
    "File",
    "FileError",
    "FileTable",
    "Grid",
    "Groups",
    "Handles",
    "Inspector",
    "InvalidError",
    "KeptArrayError",
    "Lattice",
    "LimitError",
    "List",
    "Lists",
    "Neighbours",
    "Network",
    "NotFoundError",
    "OutOfMemoryError",
    "OwnershipError",
    "Pipes",
    "ReadOnlyError",
    "Ref",
    "Resource",
    "Settings",
    "Snapshot",
    "StaleError",
    "StateError",
    "Sweep",
    "Symbols",
    "Table",
    "Timers",
    "UnsupportedError",
    "World",
    "WrongTypeError",
    "atan2",
    "cos",
    "exp",
    "load_model",
    "log",
    "open_file",
    "pow",
    "sample_scenario",
    "setting",
    "short_way",
    "sin",
    "sweep",
    "wrap",
]
