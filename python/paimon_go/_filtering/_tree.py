"""Filters as Go takes them: trees of operators, columns and typed values, in SQL's logic of three values.

`Filter.MarshalJSON` in gocore/predicate describes the form. Values go as text, so that JSON rounds none.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyarrow as pa


class Tree(dict[str, Any]):
    """A node. It is a class of its own so that a caller's dict is never taken for one."""


class Untranslatable(Exception):
    """Go has no filter that means the same."""


def apply(operator: str, *operands: Tree) -> Tree:
    """Return an operator such as "<=", "in" or "not", with its operands."""
    return Tree(op=operator, of=operands)


def all_of(*conditions: Tree) -> Tree:
    """Return AND."""
    return apply("and", *conditions)


def any_of(*conditions: Tree) -> Tree:
    """Return OR."""
    return apply("or", *conditions)


def negated(condition: Tree) -> Tree:
    """Return NOT."""
    return apply("not", condition)


def is_null(operand: Tree) -> Tree:
    """Return IS NULL."""
    return apply("is_null", operand)


def column(*path: str) -> Tree:
    """Return a column, or a field within one."""
    return Tree(column=path)


def constant(truth: bool) -> Tree:
    """Return TRUE or FALSE."""
    return Tree(type="boolean", values=[str(truth)])


NULL = Tree(type="null", values=[""])
NAN = Tree(type="double", values=["NaN"])
MINUS_INFINITY = Tree(type="double", values=["-Inf"])


def family(kind: pa.DataType) -> str:
    """Name a group of types whose values are compared alike."""
    is_a = pa.types
    if is_a.is_timestamp(kind):
        return "instant" if kind.tz else "clock"
    if is_a.is_string(kind) or is_a.is_large_string(kind) or is_a.is_string_view(kind):
        return "text"
    if is_a.is_binary(kind) or is_a.is_large_binary(kind) or is_a.is_binary_view(kind):
        return "binary"
    if is_a.is_float32(kind) or is_a.is_float64(kind):
        return "float"
    if is_a.is_date(kind):
        return "clock"
    groups = ("integer", "decimal", "boolean", "time", "null")
    return next((name for name in groups if getattr(is_a, f"is_{name}")(kind)), "other")


# For each family: Go's type of literal, and how to write one.
_LITERALS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "null": ("null", str),
    "boolean": ("boolean", str),
    "text": ("text", str),
    "binary": ("binary", bytes.hex),
    "integer": ("number", str),
    "decimal": ("number", str),
    "float": ("double", repr),
}
_TIME_LITERALS = {"clock": "timestamp", "instant": "instant", "time": "time"}
_NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_NANOS_A_DAY = 86_400 * 10**9
# A scan may keep its filter as SQL, in which a year has at most six digits.
_FARTHEST_NANOS = 900_000 * 365 * _NANOS_A_DAY


def literals(array: pa.Array) -> Tree:
    """Return the values that are not null, as one node. As an operand, it counts once for each of them."""
    kind, group, array = array.type, family(array.type), array.drop_null()
    if group in _TIME_LITERALS:
        counts = array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
        unit = _NANOS_A_DAY if pa.types.is_date32(kind) else _NANOS[getattr(kind, "unit", "ms")]
        low, high = (0, _NANOS_A_DAY) if group == "time" else (-_FARTHEST_NANOS, _FARTHEST_NANOS)
        if not all(low <= count * unit < high for count in counts):
            raise Untranslatable
        return Tree(type=_TIME_LITERALS[group], values=[str(count * unit) for count in counts])
    if group not in _LITERALS:
        raise Untranslatable
    name, write = _LITERALS[group]
    try:
        return Tree(type=name, values=list(map(write, array.to_pylist())))
    except UnicodeError:
        raise Untranslatable from None


def size(tree: Tree) -> tuple[int, int]:
    """Return how many nodes and values a tree has, and how many characters those values have."""
    terms, characters, waiting = 0, 0, [tree]
    while waiting:
        node = waiting.pop()
        values = node.get("values", ())
        terms += len(values) or 1
        characters += sum(map(len, values))
        waiting += node.get("of", ())
    return terms, characters
