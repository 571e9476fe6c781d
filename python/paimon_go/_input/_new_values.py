"""The values of an update that may add columns, or widen them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from .._boundary._empty import empty_table
from .._errors import InvalidArgument
from .._filtering._arithmetic import with_whole_literals
from .._filtering._formulas import evaluate, is_expression
from . import _conversion


def sample_of(values: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    """Return one row with the constants that their columns cannot take, and a null for each new column's expression."""
    columns: list[tuple[str, Any]] = []
    for name, value in values.items():
        if not is_expression(value):
            columns += [] if _fits(name, value, schema) else [(name, [value])]
        elif name not in schema.names:
            computed = evaluate({name: with_whole_literals(value)}, empty_table(schema))
            columns.append((name, pa.nulls(1, computed.schema.types[0])))
    sample = _conversion.to_table(columns, schema)
    for field in sample.schema:
        if pa.types.is_null(field.type):
            raise InvalidArgument(f"the new column {field.name!r} has no value to tell its type by; give it a type")
    return sample


def _fits(name: str, value: object, schema: pa.Schema) -> bool:
    if name not in schema.names:
        return False
    try:
        _conversion.constant_for(schema.field(name), value)
    except InvalidArgument:
        return False
    return True


def joined(schema: pa.Schema, over: pa.Schema) -> pa.Schema:
    """Return the columns of two schemas. One that both have gets its type from the second."""
    return pa.schema({field.name: field.type for field in [*schema, *over]})
