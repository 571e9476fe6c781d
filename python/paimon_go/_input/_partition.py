"""Turns the partition that a caller names into a filter that selects that partition and no other."""

from __future__ import annotations

import contextlib
import datetime as dt
import decimal
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from .. import _arguments
from .._errors import InvalidArgument
from .._filtering import _tree
from .._filtering._tree import Tree
from . import _conversion
from ._scalars import is_a, shown


def to_filter(partition: Mapping[Any, Any], keys: Sequence[str], schema: pa.Schema) -> Tree:
    """Return the filter for the partitions with some values. Each is converted as it would be in a row."""
    tests = []
    for key, value in partition.items():
        name = _arguments.text("each key of partition", key)
        if name not in keys:
            remedy = f"the partition columns are {keys}" if keys else "this table has none, so leave partition out"
            raise InvalidArgument(f"{name!r} is not a partition column; {remedy}")
        tests.append(_equality(name, value, schema.field(name).type))
    return _tree.all_of(*tests)


def _equality(name: str, value: Any, kind: pa.DataType) -> Tree:
    complaint = f"the partition column {name!r} is {kind}, so it cannot be {shown(value)}"
    given = _respelled(value, kind)
    if (
        isinstance(given, (numbers.Real, decimal.Decimal))
        and str(given).lower() == "nan"
        and _tree.family(kind) != "float"
    ):
        # In a row NaN is null. Here it may as well be a calculation that went wrong, and rows would go.
        raise InvalidArgument(f"{complaint}; for the partition of nulls, give None")
    try:
        stored = _conversion.column_as_stored(name, [given], kind)
        if stored.null_count:
            return _tree.is_null(_tree.column(name))
        return _tree.apply("=", _tree.column(name), _tree.literals(stored))
    except InvalidArgument as error:
        raise InvalidArgument(f"{complaint} ({error})") from None
    except _tree.Untranslatable:
        raise InvalidArgument(complaint) from None


def _respelled(value: Any, kind: pa.DataType) -> Any:
    """Take what a directory's name would show. As in Java, a partition's value of any type may be given as text."""
    family = _tree.family(kind)
    if family not in ("text", "boolean", "integer", "float", "decimal"):
        return value
    if isinstance(value, pa.Scalar) and family != "float":
        value = value.as_py()
    if is_a(value, "numpy.bool", "numpy.bool_"):
        value = bool(value)
    if family == "text":
        return _as_text(value)
    if family == "boolean":
        truths = {"true": True, "false": False, "1": True, "0": False}
        return truths.get(str(value).lower(), value) if isinstance(value, (str, numbers.Integral)) else value
    if isinstance(value, str):
        with contextlib.suppress(decimal.InvalidOperation):
            return decimal.Decimal(value)
    return int(value) if isinstance(value, bool) else value


def _as_text(value: Any) -> Any:
    """Spell the values that have one spelling. 1.0 may be "1" or "1.0", and a time has many."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Integral) and not is_a(value, "numpy.timedelta64"):
        return str(int(value))
    if isinstance(value, dt.date) and not isinstance(value, dt.datetime):
        return value.isoformat()
    if isinstance(value, decimal.Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, float) and 0.001 <= abs(value) < 1e7 and not value.is_integer():
        return str(float(value))
    return value
