"""The binary interface of the public headers, as abidw writes it, and abidiff's verdict on two of them.

The library that abidw reads has a pointer to each exported function's type and to each public type, so it holds
nothing private. tests/structure checks that the real libraries export just those functions.
"""

import re
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

# Structs that only the library makes, and so may grow although they have no `size`.
LIBRARYS_OWN = re.compile(r"tw_\w+_info|tw_batch|tw_span|tw_lua_model")


def describe(include):
    """The XML for the headers in that folder."""
    names = sorted(path.name for path in include.glob("tickwork/*.h") if path.name != "mpi.h")  # it is all inline
    headers = "".join(f"#include <tickwork/{name}>\n" for name in names)
    expand = ["gcc", "-E", "-P", "-D__attribute__(x)=__attribute__ x", f"-I{include}", "-xc", "-"]
    text = subprocess.run(expand, input=headers, stdout=subprocess.PIPE, text=True, check=True).stdout
    functions = re.findall(r'\(visibility\("default"\)\) [^;(){}]*?\b((?:tw|luaopen)_\w+)\s*\(', text)
    types = re.findall(r"\b((?:struct|enum) tw_\w+)\s*\{", text)
    pointers = [f"__typeof__({name}) *abi_{name.replace(' ', '_')};\n" for name in sorted({*functions, *types})]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "api.c").write_text(headers + "".join(pointers))
        build = ["gcc", "-std=c17", "-g", "-shared", "-fPIC", f"-I{include}", "api.c", "-o", "api.so"]
        subprocess.run(build, cwd=folder, check=True)
        plain = ["corpus-path", "comp-dir-path", "show-locs", "architecture", "elf-needed"]
        write = ["abidw", *(f"--no-{what}" for what in plain), "--type-id-style", "hash", "api.so"]
        return subprocess.run(write, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def without_appended_members(old, new):
    """abidiff's own way to allow them also hides other changes to the same struct."""
    before = {each.get("name"): each for each in ET.fromstring(old).iter("class-decl") if len(each)}
    root = ET.fromstring(new)
    for struct in root.iter("class-decl"):
        was = before.get(struct.get("name"))
        if was is None or len(struct) <= len(was):
            continue
        appended = list(struct)[len(was) :]
        # In the old padding, a member would read whatever a compiled caller left there.
        past_the_end = int(appended[0].get("layout-offset-in-bits")) >= int(was.get("size-in-bits"))
        if LIBRARYS_OWN.fullmatch(struct.get("name")) or (
            was[0][0].get("name") in ("size", "key_size") and past_the_end
        ):
            for member in appended:
                struct.remove(member)
            struct.set("size-in-bits", was.get("size-in-bits"))
    return ET.tostring(root, encoding="unicode").replace('"', "'")


def breaks(old, new):
    """abidiff's report if a caller that was compiled against `old` could fail with `new`, or else nothing."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_text(old)
        Path(folder, "new").write_text(without_appended_members(old, new))
        compare = ["abidiff", "--no-default-suppression", "--no-added-syms", "old", "new"]
        result = subprocess.run(compare, cwd=folder, capture_output=True, text=True, check=False)
    assert not result.returncode & 3, result.stderr
    return result.stdout if result.returncode else ""
