"""Compiles translated code with Numba. This is imported only when the cache lacks a rule."""

import ctypes
import re
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, compiler, types
from numba.core.types.containers import StarArgTuple
from numba.extending import intrinsic

from . import prelude, primitives
from .symbols import symbol

_INTEGER, _FLOAT, _BOOL = ir.IntType(64), ir.DoubleType(), ir.IntType(1)
_NUMBA = {"i": types.int64, "u": types.int64, "f": types.float64, "b": types.boolean, "v": types.none}
# Translated code has no closures, constants to fold or variables of two types. These passes are for those, and the time
# of some grows with the square of the code.
_IDLE_PASSES = {
    "ReconstructSSA",
    "DeadBranchPrune",
    "RewriteSemanticConstants",
    "GenericRewrites",
    "NopythonRewrites",
    "InlineClosureLikes",
    "InlineInlinables",
    "InlineOverloads",
    "MakeFunctionToJitFunction",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
}


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes[:] = [each for each in manager.passes if each[0].__name__ not in _IDLE_PASSES]
        manager.finalize()
        return [manager]


_OPTIONS = {
    "pipeline_class": _Pipeline,
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}

Build = Callable[..., Any]


def _primitive(sorts: str | Callable[[tuple[Any, ...]], str], build: Build) -> Any:
    """`sorts` has a letter for each argument and then one for the result. `build` takes a builder and the arguments."""

    def typed(_context: Any, *given: Any) -> Any:
        *wanted, result = (_NUMBA[each] for each in (sorts if isinstance(sorts, str) else sorts(given)))

        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            parts = zip(cgutils.unpack_tuple(builder, values[0]), given, wanted, strict=True)
            made = build(builder, *(context.cast(builder, *each) for each in parts))
            return context.get_dummy_value() if result is types.none else made

        return result(StarArgTuple.from_types(given)), generate

    return intrinsic(typed)


def _in_memory(stored: str) -> Any:
    floats = {"f32": ir.FloatType(), "f64": _FLOAT}
    return floats.get(stored) or ir.IntType(8 * ctypes.sizeof(primitives.STORED[stored]))


def _widened(builder: Any, stored: str, value: Any) -> Any:
    if stored == "bool":
        return builder.icmp_unsigned("!=", value, value.type(0))
    if stored[0] == "f":
        return builder.fpext(value, _FLOAT)
    return (builder.zext if stored[0] == "u" else builder.sext)(value, _INTEGER)


def _narrowed(builder: Any, stored: str, value: Any) -> Any:
    cast = builder.zext if stored == "bool" else builder.fptrunc if stored[0] == "f" else builder.trunc
    return cast(value, _in_memory(stored))


def _memory(verb: str, stored: str, region: str) -> Any:
    """Accesses of different regions are marked as never overlapping."""

    def build(builder: Any, base: Any, index: Any, value: Any = None) -> Any:
        kind, module = _in_memory(stored), builder.module
        address = builder.gep(builder.inttoptr(base, kind.as_pointer()), [index], inbounds=True)
        access = builder.load(address) if verb == "load" else builder.store(_narrowed(builder, stored, value), address)
        if region:
            node = module.add_metadata([region, module.add_metadata(["fields"]), _INTEGER(0)])
            access.set_metadata("tbaa", module.add_metadata([node, node, _INTEGER(0)]))
        return _widened(builder, stored, access) if verb == "load" else None

    return _primitive(f"ii{stored[0]}" + ("" if verb == "load" else "v"), build)


def _called(name: str, result: Any, *arguments: Any) -> Build:
    def build(builder: Any, *values: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, arguments), name)
        return builder.call(function, values)

    return build


def _c_function(name: str) -> Any:
    _, result, arguments = symbol(name)
    # A caller widens a bool to an int.
    passed = ["i32" if each == "bool" else each for each in arguments]
    call = _called(name, _in_memory(result) if result else ir.VoidType(), *map(_in_memory, passed))

    def build(builder: Any, *values: Any) -> Any:
        given = call(builder, *(_narrowed(builder, *each) for each in zip(passed, values, strict=True)))
        return result and _widened(builder, result, given)

    return _primitive("".join(each[0] for each in passed) + (result or "v")[0], build)


def _select_sorts(given: tuple[Any, ...]) -> str:
    floats, bools = ([isinstance(each, kind) for each in given[1:]] for kind in (types.Float, types.Boolean))
    return "b" + 3 * ("f" if any(floats) else "b" if all(bools) else "i")


def _existing(builder: Any, address: Any) -> Any:
    builder.assume(builder.icmp_unsigned("!=", address, _INTEGER(0)))
    return address


def _on_floats(name: str, count: int = 1) -> Any:
    return _primitive("f" * (count + 1), _called(f"llvm.{name}.f64", _FLOAT, *[_FLOAT] * count))


_TWINS = {
    "add": _primitive("iii", ir.IRBuilder.add),
    "subtract": _primitive("iii", ir.IRBuilder.sub),
    "multiply": _primitive("iii", ir.IRBuilder.mul),
    "product_overflows": _primitive("iib", lambda b, x, y: b.extract_value(b.smul_with_overflow(x, y), 1)),
    "high_bits": _primitive("iii", ir.IRBuilder.lshr),
    "select": _primitive(_select_sorts, ir.IRBuilder.select),
    "existing": _primitive("ii", _existing),
    "to_float": _primitive("if", lambda b, x: b.sitofp(x, _FLOAT)),
    "to_integer": _primitive("fi", lambda b, x: b.fptosi(x, _INTEGER)),
    "narrowed": _primitive("ff", lambda b, x: b.fpext(b.fptrunc(x, ir.FloatType()), _FLOAT)),
    "divide": _primitive("fff", ir.IRBuilder.fdiv),
    "square_root": _on_floats("sqrt"),
    "magnitude": _on_floats("fabs"),
    "with_sign": _on_floats("copysign", 2),
    "rounded_down": _on_floats("floor"),
    "rounded_to_even": _on_floats("rint"),
}


@cache
def _twin(name: str) -> Any:
    """What a global of translated code stands for when it is compiled."""
    if access := re.fullmatch(r"(load|store)_([a-z0-9]+)(_\d+)?", name):
        return _memory(access[1], access[2], access[3] or "")
    if name.startswith("tw_"):
        return _c_function(name)
    found = _TWINS.get(name) or getattr(prelude, name, None)
    if isinstance(found, FunctionType):
        return numba.njit(_rebound(found), forceinline=True, **_OPTIONS)
    return getattr(primitives, name, None) if found is None else found


def _rebound(function: FunctionType) -> FunctionType:
    twins = {name: _twin(name) for name in function.__code__.co_names}
    names = {"__name__": __name__, **{name: twin for name, twin in twins.items() if twin is not None}}
    return FunctionType(function.__code__, names, function.__name__)


def optimised(function: FunctionType) -> tuple[str, str]:
    """LLVM's text for a function of the frame, and its name there."""
    compiled = numba.njit("int64(int64)", **_OPTIONS)(_rebound(function))
    (signature,) = compiled.signatures
    return compiled.inspect_llvm(signature), compiled.overloads[signature].fndesc.mangled_name
