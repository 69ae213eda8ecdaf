"""Runs the text of a rule in a world, and as ordinary Python over plain objects, which shares no code with that."""

import ast
import math
import re
import traceback
from types import SimpleNamespace

import numpy as np
import pytest
import tickwork as tw

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
MOODS = ("calm", "cross", "store_room")
DTYPES = {**{name: f"{name[0]}{int(name[1:]) // 8}" for name in [*INTEGERS, "f32", "f64"]}, "flag": bool, "mood": str}
FIELDS = list(DTYPES)


def load(folder, source, name="model"):
    """The globals of a file with this text."""
    path = folder / f"{name}.py"
    path.write_text(source)
    names = {"__name__": name, "__file__": str(path), "math": math, "np": np, "tw": tw}
    exec(compile(source, str(path), "exec"), names)
    return names


def world_of(rows, copies=1, **options):
    """Its table "things" has the component v, which has the FIELDS."""
    w = tw.World(seed=1, **options)
    numbers = " ".join(f"{name}:{name}" for name in FIELDS[:-2])
    w.component("v", f"{numbers} flag:bool mood:enum({','.join(MOODS)})")
    things = w.table("things", components="v")
    w.spawn_many("things", len(rows) * copies)
    for name in FIELDS:
        things[f"v.{name}"] = np.tile(np.array([row[name] for row in rows], DTYPES[name]), copies)
    return w


def row(**values):
    return {**dict.fromkeys(INTEGERS, 0), "f32": 0.0, "f64": 0.0, "flag": False, "mood": MOODS[0], **values}


def rows_of(w):
    columns = {name: w["things"][f"v.{name}"].tolist() for name in FIELDS}
    return [dict(zip(FIELDS, values, strict=True)) for values in zip(*columns.values(), strict=True)]


class Fields(SimpleNamespace):
    def __setattr__(self, name, value):
        if name in INTEGERS:
            limits, value = np.iinfo(DTYPES[name]), int(value)
            if not limits.min <= value <= limits.max:
                raise OverflowError
        elif name == "f32":
            with np.errstate(over="ignore"):
                given, value = value, float(np.float32(float(value)))
            if math.isinf(value) and not math.isinf(given):
                raise OverflowError
        elif name == "f64":
            value = float(value)
        vars(self)[name] = value


def in_64_bits(value):
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError
    return value


class CheckIntegers(ast.NodeTransformer):
    """Python's own have no end."""

    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call):
            return ast.copy_location(ast.Call(ast.Name("in_64_bits", ast.Load()), [node], []), node)
        if isinstance(node, ast.AugAssign):
            result = ast.parse(f"in_64_bits({ast.unparse(node.target)})").body[0]
            return [node, ast.increment_lineno(result, node.lineno - 1)]
        return node


def in_python(source, rows):
    """For each row: its values after the rule, or the line at which that fails."""
    names, results = {"math": math, "np": np, "in_64_bits": in_64_bits}, []
    exec(compile(ast.fix_missing_locations(CheckIntegers().visit(ast.parse(source))), "<oracle>", "exec"), names)
    for values in rows:
        fields = Fields(**values)
        try:
            names["act"](SimpleNamespace(v=fields), SimpleNamespace(tick=0))
            results.append(vars(fields))
        except (
            ArithmeticError,
            AssertionError,
            AttributeError,
            LookupError,
            NameError,
            TypeError,
            ValueError,
        ) as error:
            frames = traceback.extract_tb(error.__traceback__)
            results.append([frame.lineno for frame in frames if frame.filename == "<oracle>"][-1])
    return results


def stepped(function, rows, *, compiled=False, order=None, copies=1, **options):
    w = world_of(rows, copies, **options)
    w.rule(tables="things", compiled=compiled, order=order)(function)
    w.step()
    return w


def assert_as_in_python(names, source, rows, **how):
    """Returns the rows for which the rule does not fail."""
    expected = in_python(source, rows)
    good = [values for values, result in zip(rows, expected, strict=True) if isinstance(result, dict)]
    # As text, NaNs are equal and zeros have signs.
    found = rows_of(stepped(names["act"], good, **how))
    assert [*map(repr, found)] == [repr(result) for result in expected if isinstance(result, dict)], source
    for line in {result for result in expected if isinstance(result, int)}:
        before = good[:2]
        w = world_of([*before, rows[expected.index(line)], *rows])
        w.rule(tables="things", **how)(names["act"])
        culprit = name_of(w["things"].entities()[len(before)])
        with pytest.raises(tw.Error) as caught:
            w.step()
        assert f"{names['__file__']}:{line}: {culprit}: " in str(caught.value), source
    return good


def name_of(entity):
    """As an error has it."""
    return re.search(r"things[^ >)]*", repr(entity))[0]
