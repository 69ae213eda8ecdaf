"""Writes the C source of `tickwork._native`, a cffi module that declares whatever the given headers declare.

The declarations are the compiler's own view of the headers, so no struct is restated. cffi checks them against the
headers again when the module is compiled.
"""

import argparse
import contextlib
import io
import re
import subprocess
from pathlib import Path

import cffi

# The functions that C calls and Python defines, with `@ffi.def_extern()`.
CALLBACKS = """
extern "Python" void tw_py_run_system(tw_batch *);
extern "Python" int32_t tw_py_run_uncompiled(int64_t *, void *, tw_py_frame *);
extern "Python+C" bool tw_py_read_parquet(const char *, tw_arrow *, char *, size_t);
extern "Python" void tw_py_print(void *, const char *);
extern "Python" tw_python_model *tw_py_open_model(void *, const char *);
extern "Python" const char *tw_py_imported(tw_python_model *, int32_t);
extern "Python" const char *tw_py_after_mods(tw_python_model *);
extern "Python" void tw_py_close_model(tw_python_model *);
extern "Python" void tw_py_watch_variables(tw_python_model *);
extern "Python" const char *tw_py_changed_variable(tw_python_model *);
extern "Python" const char *tw_py_take_table(tw_sweep_table *);
extern "Python" _Bool tw_py_end_run(void);
extern "Python" void tw_py_set_up_model(tw_world *, tw_settings *);
"""

LINE_MARKER = re.compile(r'# \d+ "(.*)"')
CONSTANT = re.compile(r"#define (TW_\w+) (.+)")
INTEGER = re.compile(r"[-+*<( ]*\d(?:[-+*<() \d]|x[\da-fA-F]+|[uUlL])*")
REAL = re.compile(r"-?\d+(?:\.\d*(?:e-?\d+)?|e-?\d+)f?")
LITERAL = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")


def preprocessed(compiler: str, source: str, include: Path, folders: list[Path]) -> list[str]:
    """The lines that come from files in `folders`, with macros expanded and their definitions kept."""
    command = [compiler, "-std=c17", "-E", "-dD", "-D__attribute__(x)=", f"-I{include}", "-xc", "-"]
    output = subprocess.run(command, input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    lines = []
    wanted = False
    for line in output.splitlines():
        if marker := LINE_MARKER.match(line):
            wanted = Path(marker[1]).resolve().parent in folders
        elif wanted and line.strip():
            lines.append(line.strip())
    return lines


def constant_of(directive: str) -> str:
    """The declaration of a macro that is a number or a string, whose value the compiler fills in; or nothing."""
    match = CONSTANT.fullmatch(directive)
    if match is None:
        return ""
    name, value = match.groups()
    if INTEGER.fullmatch(value):
        return f"#define {name} ..."
    if REAL.fullmatch(value):
        return f"static const double {name};"
    return f"static char *const {name};" if LITERAL.fullmatch(value) else ""


def without_bodies(code: str) -> str:
    """`code` with each function's definition cut down to its prototype."""
    kept: list[str] = []
    depth = 0
    for piece in re.split(r"([{}])", LITERAL.sub("0", code)):
        if depth > 0:
            depth += (piece == "{") - (piece == "}")
        elif piece == "{" and kept[-1].rstrip().endswith(")"):
            depth = 1
            kept.append(";")
        else:
            kept.append(piece)
    return re.sub(r"\bstatic\s+inline\b", "", "".join(kept))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--include", required=True, type=Path, help="the folder that holds tickwork/")
    parser.add_argument("--output", required=True)
    parser.add_argument("headers", nargs="+", type=Path)
    arguments = parser.parse_args()

    headers = [header.resolve() for header in arguments.headers]
    source = "".join(f'#include "{header}"\n' for header in headers)
    lines = preprocessed(arguments.compiler, source, arguments.include, [header.parent for header in headers])
    builder = cffi.FFI()
    builder.cdef(without_bodies("\n".join(line for line in lines if not line.startswith("#"))))
    builder.cdef("\n".join([*(constant_of(line) for line in lines), CALLBACKS]))
    builder.set_source("tickwork._native", source)
    with contextlib.redirect_stdout(io.StringIO()):
        builder.emit_c_code(arguments.output)
    # cffi leaves an unchanged file alone, which the build would take for a step still to do.
    Path(arguments.output).touch()


if __name__ == "__main__":
    main()
