"""Rules: functions of one entity, made into systems.

A rule is translated once into plain Python over 64-bit integers, doubles and addresses, with every check written out.
Numba compiles that, or Python runs it as it is, so its arithmetic is defined in one place.

    source, facts                  what goes in: the function's syntax tree, and what it may know of the world
    statements, expressions        walk the tree, and ask `values` what each operation means
    numbers, entities, lists, ...  the kinds of value
    listing, access, captures      what comes out: the code, its access lists, and how to read what it captures
    branchless, guards             let the compiler use vector instructions on it
    primitives, prelude            all that the code may use, besides C functions
    compiled, jit, uncompiled      the two ways to run it
    program, rule                  tie it to a world
"""

# Entities have fields, and fields hold entities. Those modules can import each other only if this one goes first.
from . import entities  # noqa: F401
