"""Compiles or runs every example in README.md and docs/, and follows their links. See docs/project/testing.md.

Each page is one test, with one scratch folder, in which its blocks run in order.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/cli"))
import local_mpi  # noqa: E402

BUILD = Path(os.environ["TICKWORK_BUILD"])
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
COMPILE = [os.environ["CC"], "-std=c17", "-O3", "-ffp-contract=off", "-Wall", "-Wextra", "-Werror", "-Iinclude"]
LIBRARIES = ["build/libtickwork.a", "-lzstd", "-pthread", "-lm"]
PYTHON_PACKAGE = BUILD.absolute() / "python" / "tickwork"
ENVIRONMENT = {
    "LUA_CPATH_5_4": "build/lua/?.so",
    "PYTHONPATH": str(PYTHON_PACKAGE.parent),
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "MPLBACKEND": "Agg",
    **local_mpi.SETTINGS,
}
SCENARIO_TICKS = "10"
TIMEOUT_SECONDS = 300

BLOCK = re.compile(
    r"^(?: *<!-- (?P<mark>from|file|continued|serves)(?:: (?P<path>\S+))? -->\n)?(?P<indent> *)```(?P<language>.*)\n"
    r"(?P<body>(?:.*\n)*?)(?P=indent)```$",
    re.MULTILINE,
)


@dataclass
class Block:
    line: int
    language: str
    body: str
    mark: str | None
    path: str | None


def blocks_of(text):
    for found in BLOCK.finditer(text):
        line = text.count("\n", 0, found.start()) + 1
        yield Block(line, found["language"], textwrap.dedent(found["body"]), found["mark"], found["path"])


def is_excerpt(body, source):
    """Whether the body is whole, consecutive lines of the source, give or take their common indentation."""
    lines, length = source.splitlines(keepends=True), body.count("\n")
    return length > 0 and any(textwrap.dedent("".join(lines[i : i + length])) == body for i in range(len(lines)))


def is_lua_program(body):
    """Whether it is for stock Lua: a scenario or a model returns a table, and a program needs the module."""
    return bool(re.search(r"require\W+tickwork", body)) and not re.search(r"(?m)^return\b", body)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Checks(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)
        for folder in ("scenarios", "examples", "include", "models"):
            shutil.copytree(ROOT / folder, self.scratch / folder)
        # Only what `make` builds, so that a page cannot rely on what a reader lacks.
        (self.scratch / "build").mkdir()
        for product in (BUILD / "tickwork", BUILD / "lua", BUILD / "bindings", *BUILD.glob("libtickwork.*")):
            (self.scratch / "build" / product.name).symlink_to(product)
        self.programs = {"lua": "", "python": ""}
        self.needs_python = False

    def execute(self, *command):
        result = subprocess.run(
            command,
            cwd=self.scratch,
            env={**os.environ, **ENVIRONMENT},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        self.assertEqual(result.returncode, 0, f"{' '.join(command)}\n{result.stdout[-2000:]}{result.stderr[-4000:]}")

    def check_shell(self, script):
        makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
        kept = []
        for line in script.splitlines():
            words = line.partition("#")[0].split()
            if words[:1] == ["make"]:
                for target in (word for word in words[1:] if word[0] != "-" and "=" not in word):
                    self.assertRegex(makefile, rf"(?m)^{re.escape(target)}:", f"no target {target}")
            elif words[:1] not in (["git"], ["pip"]):
                kept.append(line)
        self.execute("bash", "-euo", "pipefail", "-c", "\n".join(kept))

    def check_server(self, script):
        *before, last = script.splitlines()
        self.check_shell("\n".join(before))
        server = subprocess.Popen(
            ["bash", "-c", f"exec {last}"],
            cwd=self.scratch,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        addresses = (re.search(r"http://127\.0\.0\.1:(\d+)/", line) for line in server.stderr)
        address = next(filter(None, addresses), None)
        self.assertTrue(address, f"{last} printed no address")
        connection = HTTPConnection("127.0.0.1", int(address[1]), timeout=TIMEOUT_SECONDS)
        self.addCleanup(connection.close)
        connection.request("GET", "/api/schema")
        self.assertEqual(connection.getresponse().status, 200)
        server.kill()

    def run_program(self, block, name, *interpreter):
        earlier = self.programs[block.language] if block.mark == "continued" else ""
        self.programs[block.language] = earlier + block.body
        (self.scratch / name).write_text(self.programs[block.language], encoding="utf-8")
        self.execute(*interpreter, name)

    def check_block(self, block):
        if block.mark == "from":
            source = (ROOT / block.path).read_text(encoding="utf-8")
            self.assertTrue(is_excerpt(block.body, source), f"not an excerpt of {block.path}")
            return
        name = block.path or f"line_{block.line}.{block.language}"
        (self.scratch / name).write_text(block.body, encoding="utf-8")
        # A later command may read what Python has written.
        self.needs_python |= block.language == "python" or "python -m tickwork" in block.body
        if self.needs_python and block.language in ("python", "sh") and not PYTHON_PACKAGE.exists():
            self.skipTest("the Python package is not built; configure with -DTICKWORK_PYTHON=ON")
        if block.language == "c":
            self.execute(*COMPILE, name, *LIBRARIES, "-o", f"line_{block.line}")
            self.execute(f"./line_{block.line}")
        elif block.language == "lua" and (block.mark == "continued" or is_lua_program(block.body)):
            self.run_program(block, name, "lua5.4")
        elif block.language == "python":
            self.run_program(block, name, sys.executable, "-B")
        elif block.language == "lua":
            self.execute("build/tickwork", "run", name, "--ticks", SCENARIO_TICKS)
        elif block.language == "sh" and block.mark == "serves":
            self.check_server(block.body)
        elif block.language == "sh":
            self.check_shell(block.body)
        else:
            self.assertEqual(block.language, "text", "a block is c, lua, python, sh or text, or is an excerpt")

    def check_links(self, page, prose):
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
            with self.subTest(link=path, anchor=anchor):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), "no such file")
                if anchor and target.suffix == ".md":
                    self.assertIn(anchor, anchors_of(target))


class Pages(Checks):
    def check_page(self, page):
        text = page.read_text(encoding="utf-8")
        prose = BLOCK.sub("", text)
        self.assertNotRegex(prose, r"(?m)^ *```", "a block is not closed")
        self.check_links(page, prose)
        for block in blocks_of(text):
            with self.subTest(line=block.line):
                self.check_block(block)


for each in PAGES:
    setattr(Pages, f"test_{each.stem}", lambda self, page=each: self.check_page(page))


class Runner(Checks):
    def test_bad_examples_fail(self):
        for text in (
            "```c\nint main(void) { return 1; }\n```",
            "```c\nint no_main;\n```",
            "```lua\nreturn 7\n```",
            "```lua\nrequire('tickwork').no_such_function()\n```",
            "<!-- continued -->\n```lua\nassert(false)\n```",
            "```sh\nfalse\ntrue\n```",
            "```sh\nmake nothing\n```",
            "<!-- serves -->\n```sh\ntrue\n```",
            "```\nunlabelled\n```",
            "<!-- from: LICENSE -->\n```text\nMIT\n```",
        ):
            (block,) = blocks_of(text)
            with self.subTest(text), self.assertRaises(AssertionError):
                self.check_block(block)

    def test_a_python_block_sees_only_what_it_continues(self):
        first, continued, fresh = blocks_of(
            "```python\nx = 1\n```\n<!-- continued -->\n```python\nassert x == 1\n```\n```python\nprint(x)\n```"
        )
        self.check_block(first)
        self.check_block(continued)
        with self.assertRaisesRegex(AssertionError, "NameError"):
            self.check_block(fresh)


if __name__ == "__main__":
    unittest.main()
