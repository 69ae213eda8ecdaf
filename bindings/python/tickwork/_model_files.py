"""Running a model's file, and those that it imports from beside it, as they are on disk now."""

import functools
import linecache
import os
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from .errors import FileError

# A model's `__name__`, so that it hides no module, and what is under `if __name__ == "__main__"` does not run.
MODULE_NAME = "__model__"
# `sys.modules` belongs to the process, so one thread at a time has a model's modules in it.
_IMPORTING = threading.RLock()


@functools.lru_cache(maxsize=256)
def _compiled(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


class _FromSource(SourceFileLoader):
    """Cached bytecode would pass for that of a file whose edit kept its size and its second."""

    def get_code(self, fullname: str) -> CodeType:
        linecache.cache.pop(self.path, None)
        return _compiled(self.get_data(self.path), self.path)


class ModelFile:
    """Inside its `with`, `import` looks in the file's folder first. What it found there is hidden again at the end."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.package: str | None = None  # that its relative imports start from
        self.imported: dict[str, str] = {}  # the file of each module from beside it, as a path like its own
        self.modules: dict[str, ModuleType] = {}  # with its own; complete after each `with`
        self._names = [MODULE_NAME]
        self._folder = Path(path).absolute().parent
        self._hidden: dict[str, ModuleType] = {}

    def __enter__(self) -> "ModelFile":
        _IMPORTING.acquire()
        self._hidden = {name: sys.modules[name] for name in self._names if name in sys.modules}
        sys.modules.update(self.modules)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        return self

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        self.modules = {name: sys.modules.pop(name) for name in self._names if name in sys.modules}
        sys.modules.update(self._hidden)
        _IMPORTING.release()

    def run(self) -> ModuleType:
        path = str(self._folder / Path(self.path).name)
        try:
            Path(path).open("rb").close()
        except OSError as error:
            raise FileError(f"cannot read {self.path}: {error.strerror}") from None
        loader = _FromSource(MODULE_NAME, path)
        spec = spec_from_file_location(MODULE_NAME, path, loader=loader)
        assert spec
        with self:
            module = sys.modules[MODULE_NAME] = module_from_spec(spec)
            if self.package:
                module.__package__, module.__spec__ = self.package, None
            loader.exec_module(module)
        return module

    def find_spec(self, name: str, path: Sequence[str] | None, _: ModuleType | None = None, /) -> ModuleSpec | None:
        package = name.rpartition(".")[0]
        if package and package not in self._names:
            return None
        folder = self._folder.joinpath(*package.split("."))
        spec = FileFinder(str(folder), (_FromSource, [".py"])).find_spec(name)
        # As ever, a folder without __init__.py is a package only if there is no other of its name.
        if spec is None or (spec.origin is None and _is_elsewhere(name, path)):
            return None
        self._names.append(name)
        if spec.origin:
            self.imported[name] = os.fspath(Path(self.path).parent / Path(spec.origin).relative_to(self._folder))
        return spec


def _is_elsewhere(name: str, path: Sequence[str] | None) -> bool:
    others = (finder for finder in sys.meta_path if not isinstance(finder, ModelFile))
    return any((spec := finder.find_spec(name, path)) and spec.origin for finder in others)
