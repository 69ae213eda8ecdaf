"""A message reaches Lua and Python as it is, so it has no C name in it, unless only a C program can cause it."""

import ast
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ["src", "modules", "scenario", "bindings/python/native"]

# Comments, characters and includes are matched only so that they are skipped. Adjacent strings are one.
STRING = r'"((?:\\.|[^"\\])*)"'
TOKEN = re.compile(rf"""//[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|#include[^\n]*|(?:{STRING}[\s\\]*)+""", re.DOTALL)
# A function, a type or a macro; or a member in a designated initialiser.
C_NAME = re.compile(r"\b(?:tw|TW)_\w*|(?<![\w%])\.(?:\w+|%s) =")

# The bindings make every pointer and descriptor themselves.
ABOUT_A_POINTER = re.compile(r"\bNULL\b|\bdescriptor\b|needs (somewhere|a place)")
# The other mistakes that only C can make: for each file, words from each such message.
ONLY_FROM_C = {
    # A number that is not of its enum. The bindings take words, and check them.
    "src/schedule/system.c": ["its kind must be"],
    "src/store/observer.c": ["its event must be"],
    "src/store/table_define.c": ["when_full is not a", "its policy must be"],
    "modules/lattice/module.c": ["its neighbourhood is"],
    "modules/random/distributions.c": ["`distribution` must be"],
    "modules/tree/tree.c": ["`on_death` is"],
    # Calls whose arguments the bindings choose, or that they do not offer.
    "src/schedule/module.c": ["it has no kind"],
    "src/schedule/output.c": ["tw_claim_rows", "tw_batch_destroy_at", "tw_batch_destroy_where"],
    "src/schedule/rules.c": ["a call that is only for"],
    "src/schedule/runner.c": ["no task"],
    "src/store/host_rows.c": ["the layout is TW_NO_LAYOUT"],
    "modules/config/model_load.c": ["tw_load_model was given", "tw_load_model takes", "see TW_MODEL"],
    "modules/csv/read.c": ["needs a table and its bytes", "tw_read_csv was given"],
    "modules/csv/write.c": ["needs a table and a write function"],
    "modules/space/probes.c": ["tw_nearest", "tw_sum_within takes"],
    "modules/tree/walk.c": ["tw_walk_tree needs a function"],
    # For the author of a model in C, whichever language loads it.
    "modules/config/keys.c": ["TW_KEY", "TW_ONE_OF", "TW_CONFIG_KEYS"],
    "scenario/library.c": ["symbol: tw_", "exports no model"],
}


def naming_c(source):
    """The strings of C source that have a C name in them."""
    strings = ("".join(re.findall(STRING, token[0])) for token in TOKEN.finditer(source) if token[0][0] == '"')
    return [text for text in strings if C_NAME.search(text) and not ABOUT_A_POINTER.search(text)]


class Messages(unittest.TestCase):
    def test_the_scan_finds_names_in_messages_and_nowhere_else(self):
        source = r"""
            #include "tw_a.h"
            /* "tw_b" */ // "tw_c"
            f('"', tw_d, "%s.x = 1", "tw_e is NULL");
            f("say \"no\"; call tw_" "stop first", "give it .adds = x", "make it a "
              "TW_F");
        """
        self.assertEqual(naming_c(source), [r"say \"no\"; call tw_stop first", "give it .adds = x", "make it a TW_F"])

    def test_the_engine_names_c_only_to_c(self):
        paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.[ch]")]
        found = [(path.relative_to(ROOT).as_posix(), text) for path in paths for text in naming_c(path.read_text())]
        unlisted = [(path, text) for path, text in found if not any(w in text for w in ONLY_FROM_C.get(path, []))]
        self.assertEqual(unlisted, [], "say it in plain words; or list it above, if only C can cause it")
        listed = [(path, words) for path, each in ONLY_FROM_C.items() for words in each]
        gone = [(path, words) for path, words in listed if not any(p == path and words in t for p, t in found)]
        self.assertEqual(gone, [], "these are listed above, but no message has them")

    def test_the_package_raises_no_c_name(self):
        for path in (ROOT / "bindings/python/tickwork").rglob("*.py"):
            raises = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Raise))
            texts = [str(part.value) for node in raises for part in ast.walk(node) if isinstance(part, ast.Constant)]
            self.assertEqual(list(filter(C_NAME.search, texts)), [], path)


if __name__ == "__main__":
    unittest.main()
