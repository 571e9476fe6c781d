"""Presents whatever people have as a stream of Arrow batches. Go matches the columns and casts them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

from .. import _arguments
from .._boundary import _authorized
from .._boundary._native import Batches, Rows
from .._errors import InvalidArgument, Unsupported, warn
from .._scan import Scan, origin_of
from . import _conversion, _values
from ._scalars import is_a


class ArrowStream(Protocol):
    """A pyarrow table, batch or reader, a pandas or polars frame, a `Scan`, a DuckDB relation, and so on."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowBatch(Protocol):
    """One batch of rows, from any Arrow library."""

    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class LazyFrame(Protocol):
    """A polars query. A pyarrow dataset or scanner, which has no types to declare, is taken as well."""

    def collect_schema(self) -> Any:
        """Return the columns of the result."""


Chunk: TypeAlias = "ArrowStream | ArrowBatch | LazyFrame"
Data: TypeAlias = "Chunk | Iterable[Mapping[str, Any]] | Iterable[Chunk] | Mapping[str, Sequence[Any]]"

_WANTED = "a pyarrow table, batch, reader or dataset, a pandas or polars frame, an Arrow stream or a list of dicts"


def to_rows(data: Any, table_schema: Callable[[], pa.Schema], *, keys: bool = False) -> Rows:
    """Return data as batches. Python objects have no types of their own, so the table's guide their conversion."""
    if is_chunk(data):
        return _from_chunk(data, functools.cache(table_schema))
    if isinstance(data, Mapping):
        return _from_mapping(data, table_schema())
    if not _values.is_list(data):
        raise _not_keys(data) if keys else _arguments.wrong_type("data", _WANTED, data)
    items = iter(data)
    head = list(itertools.islice(items, 1))
    if head and is_chunk(head[0]):
        return _from_chunks(head[0], items, functools.cache(table_schema))
    if isinstance(data, (list, tuple)) and set(map(type, data)) <= {dict}:
        return _from_dicts(data, table_schema())
    rows = []
    for row in itertools.chain(head, items):
        if type(row) is not dict and not isinstance(row, Mapping):
            raise _not_keys(row) if keys else _arguments.wrong_type("each row of data", "a dict", row)
        # A generator may fill the same dict again for its next row.
        rows.append(dict(row))
    return _from_dicts(rows, table_schema())


def to_schema(columns: Any) -> pa.Schema:
    """Return the columns for a new table as a pyarrow schema."""
    if isinstance(columns, pa.Schema):
        schema = columns
    else:
        for name, kind in columns.items() if isinstance(columns, Mapping) else ():
            if is_a(kind, "polars.Object"):
                raise Unsupported(f"the column {name!r} holds Python objects, which Paimon lacks; give it a type")
        try:
            schema = pa.schema(columns)
        except (TypeError, ValueError) as error:
            if isinstance(error, pa.ArrowInvalid):
                raise InvalidArgument(f"arrow_schema cannot be used, or is nested too deeply: {error}") from None
            raise _arguments.wrong_type("arrow_schema", "a pyarrow schema", columns) from None
    for field in schema:
        _check_nesting(field)
    return schema


# Arrow's C interface, by which schemas and rows come back from Go, takes 64 levels with the schema itself.
_MOST_LEVELS = 63


def _check_nesting(field: pa.Field) -> None:
    """Refuse a column that could be made, but not read."""
    level = [field.type]
    for _ in range(_MOST_LEVELS):
        level = [kind.field(i).type for kind in level for i in range(kind.num_fields)]
        if not level:
            return
    raise InvalidArgument(f"the column {field.name!r} is nested more than {_MOST_LEVELS} deep; flatten it")


def is_chunk(value: object) -> bool:
    """Whether a value is rows with named columns, and not a Python collection of them."""
    return (
        hasattr(value, "__arrow_c_stream__")
        or hasattr(value, "__arrow_c_array__")
        or is_a(value, "pandas.DataFrame", "polars.LazyFrame", "pyarrow.Dataset", "pyarrow.Scanner")
    )


def index_columns(data: Any) -> pa.Schema:
    """Return what stands for a table's schema where there is none: it makes columns of a pandas index's levels."""
    levels = data.index.names if is_a(data, "pandas.DataFrame") else ()
    return pa.schema([(name, pa.null()) for name in levels if isinstance(name, str)])


def _not_keys(value: object) -> InvalidArgument:
    return InvalidArgument(
        f'keys must be rows such as [{{"id": 2}}], not {type(value).__name__}; '
        "to delete by a condition, give where=..., or table.scan(filter=...)"
    )


def _from_dicts(rows: Sequence[Mapping[Any, Any]], schema: pa.Schema) -> pa.RecordBatchReader:
    columns = _values.transposed(rows)
    if rows and not columns:
        # Empty dicts are rows too, with every column left out.
        batch = pa.record_batch({"": pa.nulls(len(rows))}).select([])
        return pa.RecordBatchReader.from_batches(batch.schema, [batch])
    return _conversion.to_table(columns, schema).to_reader()


def _from_mapping(data: Mapping[Any, Any], schema: pa.Schema) -> pa.RecordBatchReader:
    for name, values in data.items():
        if not _values.is_list(values):
            raise InvalidArgument("data is one dict of values; put it in a list, or give a list for each column")
        if len(data) > 1 and isinstance(values, (set, frozenset)) and len(values) > 1:
            raise InvalidArgument(f"the column {name!r} is a set, which has no order to match rows by; give a list")
    indexes = [values.index for values in data.values() if is_a(values, "pandas.Series")]
    if not all(index.equals(indexes[0]) for index in indexes):
        warn("the pandas Series have different indexes, but are matched by position; to align them, give a DataFrame")
    return _conversion.to_table(list(data.items()), schema).to_reader()


def _from_chunks(first: object, rest: Iterator[object], table_schema: Callable[[], pa.Schema]) -> Batches:
    """Convert each chunk when its turn comes. pandas infers types chunk by chunk, so they need not agree."""

    def read(chunk: object, first_row: int) -> Rows:
        if not is_chunk(chunk):
            raise _arguments.wrong_type("each part of data", "a table, a batch or a frame, as the first is", chunk)
        rows = _from_chunk(chunk, table_schema, first_row)
        if origin_of(rows) is not None:
            raise InvalidArgument("a scan or its reader must be all of the data, so that the write can check it")
        return rows

    def batches(rows: Rows) -> Iterator[pa.RecordBatch]:
        count = 0
        while True:
            for batch in rows:
                count += batch.num_rows
                yield batch
            try:
                chunk = next(rest)
            except StopIteration:
                return
            rows = read(chunk, count)

    head = read(first, 0)
    return Batches(head.schema, batches(head))


def _from_chunk(data: Any, table_schema: Callable[[], pa.Schema], first_row: int = 0) -> Rows:
    rows = _converted(data, table_schema, first_row)
    is_frame = is_a(data, "pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame")
    return _authorized.noted_rows(rows, data) if is_frame else rows


def _converted(data: Any, table_schema: Callable[[], pa.Schema], first_row: int) -> Rows:
    if isinstance(data, pa.RecordBatchReader):
        return data
    if isinstance(data, (pa.Table, Scan)) or is_a(data, "pyarrow.Scanner"):
        return data.to_reader()
    if is_a(data, "pyarrow.Dataset"):
        return data.scanner().to_reader()
    if is_a(data, "polars.LazyFrame"):
        # The empty frame gives the columns, even if no row comes. Older polars cannot stream a result.
        frames = data.collect_batches() if hasattr(data, "collect_batches") else [data.collect()]
        return _from_chunks(data.clear().collect(), iter(frames), table_schema)
    if is_a(data, "pandas.DataFrame"):
        schema = table_schema()
        return _conversion.to_table(_pandas_columns(data, schema), schema, first_row).to_reader()
    if is_a(data, "polars.DataFrame") and any(map(_values.needs_objects, data.dtypes)):
        return _conversion.to_table(list(data.to_dict().items()), table_schema(), first_row).to_reader()
    try:
        if hasattr(data, "__arrow_c_stream__"):
            return pa.RecordBatchReader.from_stream(data)
        batch = pa.record_batch(data)
    except pa.ArrowInvalid as error:
        raise InvalidArgument(f"data must be a stream of rows, not of one column's values: {error}") from None
    return pa.RecordBatchReader.from_batches(batch.schema, [batch])


def _pandas_columns(frame: Any, schema: pa.Schema) -> list[tuple[Any, Any]]:
    """Leave the index out, other than its levels that are columns of the table."""
    levels = [name for name in frame.index.names if name in schema.names and name not in frame.columns]
    return [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]
