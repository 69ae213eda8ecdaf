"""Every name that a user's program can depend on, one to a line."""

import inspect
import re
import subprocess

import tickwork
from test_api import BUILD, PYTHON_RECEIVERS, ROOT, c_functions, lua_names, preprocessed_headers, python_names


def c_names():
    text = preprocessed_headers("-dD")
    yield from c_functions()
    yield from re.findall(r"^#define (TW_\w+)", text, re.M)
    for struct, body in re.findall(r"\bstruct (tw_\w+) \{(.*?)\}", text, re.S):
        members = re.findall(r"\(\*(\w+)\)|(\w+)(?:\[\w+\])?(?=[,;])", re.sub(r"\)\([^)]*\)", ")", body))
        yield from (f"{struct}.{pointer or plain}" for pointer, plain in members)


def python_parameters():
    """One that may be given by position has its place."""
    things = {f"tw.{name}": getattr(tickwork, name) for name in tickwork.__all__}
    for owner, receiver in PYTHON_RECEIVERS.items():
        members = inspect.getmembers(getattr(tickwork, owner), inspect.isfunction)
        things |= {f"{receiver}.{name}": function for name, function in members if not name.startswith("_")}
    for name, thing in things.items():
        if inspect.isfunction(thing) or thing is tickwork.World:
            parameters = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
            for place, each in enumerate(parameters):
                yield f"{name}({each.name}=)" if each.kind == each.KEYWORD_ONLY else f"{name}({place}: {each.name})"
                if unpacked := re.fullmatch(r"Unpack\[(\w+)\]", str(each.annotation)):
                    yield from (f"{name}({key}=)" for key in thing.__globals__[unpacked[1]].__annotations__)


def flags():
    told = subprocess.run([BUILD / "tickwork", "--help"], stdout=subprocess.PIPE, text=True, check=True).stdout
    for section in re.split(r"^tickwork ", told, flags=re.M)[1:]:
        yield from (f"{section.split()[0]} {flag}" for flag in re.findall(r"^  (--\S+)", section, re.M))


def routes():
    table = (ROOT / "inspector/routes/routes.c").read_text()
    for method, path, parameters in re.findall(r'\{"(GET|POST)", "(\S+)",\s+"(.*?)"', table):
        yield f"{method} {path}"
        yield from (f"{method} {path}?{name}" for name in parameters.split())


def all_names():
    kinds = {
        "c": c_names(),
        "lua": lua_names(),
        "python": [*python_names(), *python_parameters()],
        "flag": flags(),
        "route": routes(),
    }
    return sorted({f"{kind} {name}" for kind, names in kinds.items() for name in names})
