"""The tables of docs/reference/api.md against the three APIs: they have every name, and none that does not exist."""

import inspect
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TICKWORK_BUILD"])
PAGE = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8")

# What the page writes in front of a member of each class.
LUA_RECEIVERS = {
    "tw": "tw",
    "tickwork": "tw",
    "World": "w",
    "Batch": "b",
    "Entity": "e",
    "Row": "row",
    "Column": "column",
    "Neighbours": "near",
    "Grid": "grid",
    "Pipes": "pipes",
    "Lattice": "lattice",
    "Groups": "groups",
    "Timers": "timers",
    "Network": "network",
    "List": "list",
    "Ref": "ref",
}
PYTHON_RECEIVERS = {
    "World": "w",
    "Batch": "c",
    "Entity": "e",
    "Handles": "handles",
    "Lattice": "lattice",
    "Table": "table",
    "Resource": "table",
    "Neighbours": "near",
    "Grid": "grid",
    "Inspector": "inspector",
    "Pipes": "pipes",
    "Groups": "groups",
    "Timers": "timers",
    "Network": "network",
    "Snapshot": "snapshot",
    "File": "file",
    "FileTable": "rows",
    "Enums": "enums",
    "Symbols": "symbols",
    "Sweep": "study",
    "List": "list",
    "Lists": "lists",
    "Ref": "ref",
}


def listed(language):
    """The words in backticks in that column of the tables."""
    tables = re.findall(r"^\| \| C \| Lua \| Python \|\n.*\n((?:\|.*\n)+)", PAGE, re.M)
    cells = [line.split("|")[2 + ["C", "Lua", "Python"].index(language)] for line in "".join(tables).splitlines()]
    return set(re.findall(r"`(.*?)`", " ".join(cells)))


def preprocessed_headers(*options):
    headers = sorted(path for path in ROOT.glob("include/tickwork/*.h") if path.name != "mpi.h")  # it needs MPI's
    source = "".join(f'#include "{header}"\n' for header in headers)
    command = [os.environ["CC"], "-E", "-P", "-D__attribute__(x)=PUBLIC", *options, "-xc", "-"]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def c_functions():
    """Exported, inline and macros. The page has one name, which ends in _T, for each family."""
    names = re.findall(r"PUBLIC [^;(){}]*?\b((?:tw|luaopen)_\w+)\s*\(", preprocessed_headers())
    names += re.findall(r"^#define (tw_\w+)\(", preprocessed_headers("-dD"), re.M)
    family = r"(tw_(?!config_)\w+?)_(?:[iu](?:8|16|32|64)|f32|f64|bool|entity|symbol)"
    singles = r"tw_(need_|random_|f\d\d_to_).*"
    return {name if re.fullmatch(singles, name) else re.sub(f"^{family}$", r"\1_T", name) for name in names}


def lua_names():
    """From the annotations, which tests/lua holds against the module."""
    text = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("bindings/lua/types/*.lua"))
    found = re.findall(r"^function (\w+)([.:]\w+)", text, re.M)
    for owner, lines in re.findall(r"^---@class (?:tw\.)?(\w+)\n((?:---.*\n)*)local ", text, re.M):
        found += [(owner, f".{field}") for field in re.findall(r"@field (\w+)", lines)]
    return {LUA_RECEIVERS[owner] + member for owner, member in found}


def python_names():
    sys.path.insert(0, str(BUILD / "python"))
    import tickwork

    names = {f"tw.{name}" for name in [*tickwork.__all__, "__version__"]}
    for name in tickwork.__all__:
        thing = getattr(tickwork, name)
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            # What __init__ assigns is not in dir().
            targets = re.findall(r"^ *(self\..*?) = ", inspect.getsource(thing), re.M)
            members = [*dir(thing), *re.findall(r"self\.(\w+)", " ".join(targets))]
            names |= {f"{PYTHON_RECEIVERS[name]}.{member}" for member in members if not member.startswith("_")}
    return names


class Reference(unittest.TestCase):
    def assert_same(self, on_page, real):
        self.assertGreater(len(real), 100)
        self.assertEqual({"missing": real - on_page, "unknown": on_page - real}, {"missing": set(), "unknown": set()})

    def test_c_functions(self):
        self.assert_same({name for name in listed("C") if re.match("tw_|luaopen_", name)}, c_functions())

    def test_other_c_names(self):
        known = set(re.findall(r"\w+", preprocessed_headers("-dD"))) | c_functions()
        self.assertEqual(set(re.findall(r"\b(?:tw|TW)_\w*[^\W_]\b", PAGE)) - known, set())

    def test_lua(self):
        self.assert_same(listed("Lua"), lua_names())

    @unittest.skipUnless((BUILD / "python/tickwork").exists(), "this build has no Python package")
    def test_python(self):
        self.assert_same(listed("Python"), python_names())


if __name__ == "__main__":
    unittest.main()
