"""The `tickwork` command that pip installs: the C command's own code, and a way for it to open Python models."""

import os
import shutil
import signal
import sys
import sysconfig
import traceback
from pathlib import Path

from . import _native
from ._c import CData
from ._model_files import ModelFile
from ._native import ffi, lib
from ._python_models import Opened, Opener, PythonModel
from ._sweeping.host import Host
from ._variables import digests_of

_RELAY = "tickwork-mpi"
# By the address of its tw_python_model: each model, and the digests of its variables before the first tick.
_MODELS: dict[CData, Opened] = {}
_DIGESTS: dict[CData, dict[str, bytes]] = {}


def _free(model: Opened) -> None:
    """Modules and worlds are in cycles, which would keep their memory for a while."""
    if model.world:
        model.world.close()
    for module in model.file.modules.values() if model.file else ():
        vars(module).clear()
    _MODELS.pop(model.c, None)
    _DIGESTS.pop(model.c, None)
    vars(model).clear()


class _CommandOpener(Opener):
    def __init__(self, package: str | None) -> None:
        super().__init__()
        self._package = package

    def free_models(self) -> None:
        """Between a sweep's runs."""
        for model in self.models:
            _free(model)
        self.models.clear()

    def open(self, file: ModelFile) -> Opened:
        file.package = self._package
        # C forks a sweep's workers, so `random` has not heard of that, and would give every run the same numbers.
        if random := sys.modules.get("random"):
            random.seed()
        self.models = [model for model in self.models if vars(model)]  # without those that a reload has freed
        if self.models:
            Host.current.forget_stray_modules()
        model = super().open(file)
        _MODELS[model.c] = model
        model.c.imported, model.c.close = lib.tw_py_imported, lib.tw_py_close_model
        if isinstance(model, PythonModel):
            model.c.interrupt = ffi.addressof(lib, "tw_py_interrupt")
            model.c.watch_variables, model.c.changed_variable = lib.tw_py_watch_variables, lib.tw_py_changed_variable
        return model


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_imported(c: CData, index: int) -> CData:
    model = _MODELS[c]
    paths = [*(model.file.imported.values() if model.file else ()), *Host.current.stray_modules()]
    return model.keep(os.fsencode(paths[index])) if index < len(paths) else ffi.NULL


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_close_model(c: CData) -> None:
    _free(_MODELS[c])


def _digests(c: CData) -> dict[str, bytes]:
    model = _MODELS[c]
    assert isinstance(model, PythonModel)
    assert model.world
    assert model.file
    own_files = {vars(module).get("__file__", "") for module in model.file.modules.values()}
    return digests_of({name: system.function for name, system in model.world._core.systems.items()}, own_files)


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_watch_variables(c: CData) -> None:
    _DIGESTS[c] = _digests(c)


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_changed_variable(c: CData) -> CData:
    model, before = _MODELS[c], _DIGESTS[c]
    changed = (name for name, digest in _digests(c).items() if before.get(name) != digest)
    return model.keep(name.encode()) if (name := next(changed, None)) else ffi.NULL


def _mpi_relay() -> str:
    """Beside the command, or else on the PATH."""
    scripts = sysconfig.get_path("scripts")
    folders = os.pathsep.join([str(Path(sys.argv[0]).absolute().parent), scripts, *os.get_exec_path()])
    return shutil.which(_RELAY, path=folders) or str(Path(scripts) / _RELAY)


def _print_traceback(error: BaseException) -> None:
    """From the first frame that is the user's, if there is one."""
    frames, package = error.__traceback__, str(Path(__file__).parent) + os.sep
    while frames and frames.tb_frame.f_code.co_filename.startswith((package, "<frozen ")):
        frames = frames.tb_next
    if frames or isinstance(error, SyntaxError):
        traceback.print_exception(type(error), error, frames)


def main() -> int:
    return _run(sys.argv, Host(), None)


def sweep_for_python(words: list[str], package: str | None, role: int, channel: int, folder: str | None) -> int:
    """In the process that `tw.sweep` starts."""
    os.set_inheritable(channel, False)
    return _run(["tickwork", "sweep", *words], Host(role, channel, folder), package)


def _run(argv: list[str], host: Host, package: str | None) -> int:
    # A model in a shared library finds the engine's functions in this one.
    _exported = ffi.dlopen(_native.__file__, ffi.RTLD_GLOBAL)
    sys.stdout = sys.stderr  # standard output is kept for results
    ignores_interrupts = signal.signal(signal.SIGINT, signal.default_int_handler) == signal.SIG_IGN
    words = [ffi.new("char[]", os.fsencode(word)) for word in argv]
    with _CommandOpener(package) as opener:
        host.free_models = opener.free_models
        hook, relay = (lib.tw_py_open_model, opener.context), os.fsencode(_mpi_relay())
        status = lib.tw_py_run_command(len(words), [*words, ffi.NULL], *hook, relay, ignores_interrupts, host.c)
    for model in filter(vars, opener.models):
        error = model.raised or (model.world and model.world._core.raised)
        if error:
            _print_traceback(error)
    return int(status)
