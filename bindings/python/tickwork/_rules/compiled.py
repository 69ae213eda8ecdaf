"""Machine code for translated rules, and its cache on disk.

The cache holds object files that need only this package's C functions. So a run that finds its rules there loads them
with llvmlite, and never imports Numba.
"""

import hashlib
import os
import re
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from .._native import lib
from . import prelude
from .listing import Line, module_of, text_of
from .symbols import symbol

_ENTRY = "tickwork_rule"
_SEAL_BYTES = 32
_LOADED: dict[str, tuple[int, Any]] = {}  # by key: an address, and the engine that owns it
_LOCK = threading.Lock()


def function_of(code: Line, file: str, names: dict[str, Any]) -> FunctionType:
    exec(compile(module_of(code), file, "exec", dont_inherit=True), names)
    made: FunctionType = names.pop("rule")
    return made


@cache
def _llvm() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@cache
def _processor(isa: int) -> tuple[str, str]:
    """LLVM's name for it, and its features. A world that asks for less than the best gets code for that."""
    if isa == lib.tw_isa_best():
        return _llvm().get_host_cpu_name(), _llvm().get_host_cpu_features().flatten()
    return ("x86-64-v3" if isa == lib.TW_ISA_AVX2 else "generic"), ""


def _machine(isa: int) -> Any:
    name, features = _processor(isa)
    target = _llvm().Target.from_triple(_llvm().get_process_triple())
    return target.create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)


@cache
def _compiler_text() -> bytes:
    """All that gives the translated code its meaning."""
    parts = ("primitives.py", "prelude.py", "jit.py", "compiled.py")
    return b"".join(Path(__file__).with_name(name).read_bytes() for name in parts)


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - it never raises
    return Path(os.environ.get("TICKWORK_CACHE") or Path(home) / "tickwork")


def _read(path: Path) -> bytes | None:
    """None for a file that is missing, cut short or damaged."""
    with suppress(OSError):
        sealed = path.read_bytes()
        if hashlib.sha256(path.name.encode() + sealed[_SEAL_BYTES:]).digest() == sealed[:_SEAL_BYTES]:
            return sealed[_SEAL_BYTES:]
    return None


def _write(path: Path, machine_code: bytes) -> None:
    """A cache that cannot be written costs only time."""
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(hashlib.sha256(path.name.encode() + machine_code).digest() + machine_code)
        Path(draft.name).replace(path)


def _compile(code: Line, isa: int) -> bytes:
    from . import jit

    assembly, name = jit.optimised(function_of(code, "<rule>", {}))
    module = _llvm().parse_assembly(assembly)
    module.get_function(name).name = _ENTRY
    return bytes(_machine(isa).emit_object(module))


def address_of(code: Line, isa: int) -> int:
    """Of a tw_py_code. Raises ImportError where there is no Numba."""
    text, llvm = text_of([code]), _llvm()
    symbols = {name: symbol(name) for name in sorted({*re.findall(r"\btw_\w+", text), *prelude.C_FUNCTIONS})}
    types = [(name, *found[1:]) for name, found in symbols.items()]
    layout = [value for name, value in sorted(vars(prelude).items()) if name.isupper() and isinstance(value, int)]
    described = repr((text, types, layout, llvm.get_process_triple(), llvm.llvm_version_info, _processor(isa)))
    key = hashlib.sha256(described.encode() + _compiler_text()).hexdigest()[:40]
    with _LOCK:
        if key not in _LOADED:
            for name, found in symbols.items():
                llvm.add_symbol(name, found.address)
            path = cache_folder() / f"{key}.rule"
            machine_code = _read(path)
            if machine_code is None:
                _write(path, machine_code := _compile(code, isa))
            engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(isa))
            engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
            engine.finalize_object()
            _LOADED[key] = engine.get_function_address(_ENTRY), engine
        return _LOADED[key][0]
