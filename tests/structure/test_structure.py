"""The rules about the shape of the project: what the binaries import and export, and what may include what."""

import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TICKWORK_BUILD"])
CC = os.environ["CC"]
INCLUDE = ROOT / "include"
HEADERS = sorted(path for path in INCLUDE.glob("tickwork/*.h") if path.name != "mpi.h")  # tests/cli compiles that
OTHER_LIBRARIES = ("lua", "inspector")

ENGINE = ["src/base", "src/store", "src/schedule", "src/history", "src/regions"]
MODULES = [f"modules/{part.name}" for part in (ROOT / "modules").iterdir()]
PUBLIC_API_ONLY = ["bindings", "cli", "models", "examples", "inspector", "scenario", *MODULES]

INEXACT_MATHS = r"(a?(sin|cos|tan)h?|sincos|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|hypot|erfc?|[lt]gamma)[fl]?"
HIDDEN_STATE = r"s?rand(om)?|[dlm]rand48|strtok|setlocale"
ENDS_THE_PROCESS = r"abort|_?[eE]xit|quick_exit|raise|__assert_fail"
PRINTS = r"(__)?v?[fd]?printf(_chk)?|f?puts|putchar|perror|stdout|stderr"


def output_of(*command, stdin=None):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def symbols(binary, *options):
    """Map the name of each symbol that nm lists to its section."""
    rows = [line.split("|") for line in output_of("nm", "--format=sysv", *options, binary).splitlines() if "|" in line]
    return {row[0].strip().partition("@")[0]: row[-1].strip() for row in rows}


def declared_functions():
    source = "".join(f'#include "{header}"\n' for header in HEADERS if not header.name.startswith(OTHER_LIBRARIES))
    expanded = output_of(CC, "-E", "-P", f"-I{INCLUDE}", "-xc", "-", stdin=source)
    return set(re.findall(r'visibility\("default"\)\)\)[^;(]*?\b(tw_\w+)\s*\(', expanded))


def matching(pattern, names):
    return sorted(name for name in names if re.fullmatch(pattern, name))


class Binaries(unittest.TestCase):
    def test_the_shared_library_exports_exactly_the_api(self):
        self.assertEqual(set(symbols(BUILD / "libtickwork.so", "--dynamic", "--defined-only")), declared_functions())

    def test_the_command_exports_the_api_to_plugins(self):
        exported = set(symbols(BUILD / "tickwork", "--dynamic", "--defined-only"))
        self.assertEqual(declared_functions() - exported, set())

    def test_every_external_name_has_the_prefix(self):
        archives = [path for part in ("", "bindings/lua", "inspector", "models") for path in (BUILD / part).glob("*.a")]
        modules = [*BUILD.glob("*.so"), *BUILD.glob("lua/*.so"), *BUILD.glob("python/tickwork/*.so")]
        self.assertLessEqual(
            {"libtickwork.a", "libtickwork_lua.a", "tickwork.so"}, {p.name for p in archives + modules}
        )
        for library in archives + modules:
            with self.subTest(library.name):
                table = "--dynamic" if library in modules else "--extern-only"
                names = symbols(library, table, "--defined-only")
                self.assertTrue(names)
                # Mangled names are the inline functions and tables that conversions.cpp uses.
                self.assertEqual(matching(r"(?!tw_|luaopen_tickwork$|PyInit__native$|_Z.*\dtw_|_ZN?K?St).*", names), [])

    def test_the_library_never_aborts_prints_or_needs_lua(self):
        imports = symbols(BUILD / "libtickwork.a", "--undefined-only")
        self.assertIn("memcpy", imports)
        self.assertEqual(matching(f"{ENDS_THE_PROCESS}|{PRINTS}|lua.*", imports), [])

    def test_setting_a_scenario_up_never_exits_prints_or_takes_signals(self):
        imports = symbols(BUILD / "scenario/libtickwork_scenario.a", "--undefined-only")
        self.assertIn("tw_load_model", imports)
        self.assertEqual(
            matching(f"{ENDS_THE_PROCESS}|{PRINTS}|.*signal|sigaction", set(imports) - {"pthread_cond_signal"}), []
        )

    def test_nothing_that_reaches_state_depends_on_the_c_library_for_its_bits(self):
        for archive in (BUILD / "libtickwork.a", *BUILD.glob("models/*.a")):
            with self.subTest(archive.name):
                self.assertEqual(matching(f"{INEXACT_MATHS}|{HIDDEN_STATE}", symbols(archive, "--undefined-only")), [])

    def test_no_multiplication_is_fused_with_an_addition(self):
        for archive in (BUILD / "libtickwork.a", *BUILD.glob("models/*.a")):
            with self.subTest(archive.name):
                code = output_of("objdump", "--disassemble", archive)
                self.assertRegex(code, r"\t(v?muls[sd]|fmul)\s")
                self.assertEqual(re.findall(r"\t(v?fn?m(?:add|sub|la|ls)\w*)", code), [])

    def test_the_library_has_no_writable_globals(self):
        sections = symbols(BUILD / "libtickwork.a", "--defined-only")
        self.assertEqual(sections["tw_step"], ".text")
        writable = re.compile(r"\.t?bss|\.t?data(?!\.rel\.ro)|\*COM\*")
        found = [name for name, section in sections.items() if writable.match(section)]
        # fast_float has one constant that it only reads, and that is volatile so that no compiler folds it.
        self.assertEqual([name for name in found if "rounds_to_nearest" not in name], [])


class Sources(unittest.TestCase):
    def test_each_public_header_compiles_alone_as_c_and_as_cpp(self):
        strict = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", f"-I{INCLUDE}"]
        for header in HEADERS:
            for language, standard in (("c", "c17"), ("c++", "c++11")):
                with self.subTest(header.name, language=language):
                    output_of(CC, *strict, f"-std={standard}", f"-x{language}", "-", stdin=f'#include "{header}"\n')

    def test_the_headers_define_only_prefixed_names_and_set_no_pragma(self):
        text = re.sub(r"/\*.*?\*/", "", "".join(header.read_text(encoding="utf-8") for header in HEADERS), flags=re.S)
        self.assertEqual(re.findall(r"#\s*pragma.*", text), [])
        kinds = {
            "macro": r"#\s*define (\w+)",
            "tag": r"\b(?:struct|enum|union) (\w+)",
            "type": r"(?m)^\} (\w+);",
            "alias": r"(?m)^typedef [^{(;]*?(\w+)[(;]",
            "function": r"\b(?:TW_API|TW_INLINE) [^(\n]*?([\w#]+)\(",
        }
        names = {kind: re.findall(pattern, text) for kind, pattern in kinds.items()}
        names["constant"] = re.findall(r"\b[A-Za-z]\w*", " ".join(re.findall(r"\benum \w+ \{(.*?)\}", text, re.S)))
        # list## and name## are what the user calls a list of keys or a system.
        allowed = r"tw_|TW_|TICKWORK_\w*H$|lua_State$|luaopen_tickwork$|list##|name##|__(attribute__|declspec)$"
        for kind, found in names.items():
            with self.subTest(kind):
                self.assertTrue(found)
                self.assertEqual([name for name in found if not re.match(allowed, name)], [])

    def test_src_holds_only_the_engine(self):
        self.assertEqual({f"src/{path.parent.name}" for path in (ROOT / "src").rglob("*.[ch]")}, set(ENGINE))

    def test_users_of_the_public_api_include_no_private_header(self):
        for part in (ROOT / name for name in PUBLIC_API_ONLY):
            sources = list(part.rglob("*.[ch]"))
            self.assertTrue(sources, part)
            for source in sources:
                for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', source.read_text(encoding="utf-8"), re.M):
                    candidates = (base / name for base in (source.parent, ROOT / "src", ROOT))
                    header = next((path.resolve() for path in candidates if path.exists()), INCLUDE)
                    private = header.is_relative_to(ROOT / "src") and not header.is_relative_to(part)
                    self.assertFalse(private, f"{source} includes {header}")


if __name__ == "__main__":
    unittest.main()
