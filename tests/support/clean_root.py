"""A root folder that has only this Python, glibc, the packages that are added, and the libraries that those link."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path


def _link_or_copy(source, target):
    with suppress(OSError):
        return os.link(Path(source).resolve(), target)
    return shutil.copy2(source, target)


class CleanRoot:
    def __init__(self, folder):
        self.folder, self.site = folder, folder / "site"
        for name in ("bin", "lib", "site", "tmp"):
            (folder / name).mkdir(parents=True)
        self._add(Path(sys.executable).resolve(), folder / "bin/python")
        library = Path(sysconfig.get_path("stdlib"))
        self._add(
            library, folder / sys.platlibdir / library.name, "site-packages", "test", "config-*", "_zstd*", "_tk*"
        )

    def add_packages(self, *names):
        for name in names:
            found = list(Path(sysconfig.get_path("platlib")).glob(f"{name}*"))
            assert found, f"{name} is not installed"
            for path in found:
                self._add(path, self.site / path.name, "tests")

    def _add(self, source, target, *left_out):
        binaries = [source]
        if source.is_dir():
            ignore = shutil.ignore_patterns(*left_out)
            shutil.copytree(source, target, ignore=ignore, copy_function=_link_or_copy, ignore_dangling_symlinks=True)
            binaries = [source / path.relative_to(target) for path in target.rglob("*.so")]
        else:
            _link_or_copy(source, target)
        linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
        for name, path in re.findall(r"^\t(?:(\S+) => )?(/\S+) \(0x", linked, re.MULTILINE):
            copy = self.folder / "lib" / Path(name).name if name else self.folder / path[1:]  # the loader has no name
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                _link_or_copy(path, copy)

    def start(self, *arguments):
        """Python, with nothing of this process's environment. There is no /proc or /dev, either."""
        enter = [] if os.geteuid() == 0 else ["--map-root-user"]
        command = ["unshare", *enter, f"--root={self.folder}", "--wd=/tmp", "/bin/python", "-B", *arguments]
        variables = {"PYTHONHOME": "/", "PYTHONPATH": "/site", "HOME": "/tmp"}
        return subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def run(self, *arguments):
        with self.start(*arguments) as process:
            output, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)
