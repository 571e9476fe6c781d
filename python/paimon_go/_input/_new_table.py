"""Tells the rows that a table is created from apart from a mere schema."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from .._boundary._native import Rows
from .._errors import InvalidArgument, warn
from . import _rows, _streams, _values
from ._scalars import is_a


def sorted_out(columns: Any) -> tuple[Any, bool]:
    """Return an argument, whole although its first item may have been looked at, and whether it is rows."""
    # Whatever pa.schema takes is a schema, even a scan: a caller who then appends it must not get its rows twice.
    if hasattr(columns, "__arrow_c_schema__"):
        if _rows.is_chunk(columns):
            warn("a scan gives a new table only its columns; pass its schema for that, or its to_reader() to load it")
        return columns, False
    if _rows.is_chunk(columns):
        return columns, True
    if isinstance(columns, Mapping):
        return columns, any(_values.is_list(value) and not _is_type(value) for value in columns.values())
    if not _values.is_list(columns):
        return columns, False
    head = list(itertools.islice(columns, 1))
    whole = itertools.chain(head, columns) if isinstance(columns, Iterator) else columns
    return whole, any(isinstance(item, Mapping) or _rows.is_chunk(item) for item in head)


def _is_type(value: object) -> bool:
    """Whether a value is a type, though the type of a struct can be iterated over."""
    return isinstance(value, pa.DataType) or is_a(value, "polars.DataType")


def rows_of(data: Any) -> tuple[Rows, int | None]:
    """Return rows as a write takes them. The named levels of a pandas index become columns."""
    rows, scan = _streams.for_write("append", data, lambda: _rows.index_columns(data))
    for field in _rows.to_schema(rows.schema):
        if pa.types.is_null(field.type):
            raise InvalidArgument(f"the column {field.name!r} has no values to tell its type by; give it a type")
    return rows, scan
