"""Presents whatever people have as a stream of Arrow batches. Go matches the columns and casts them."""

from __future__ import annotations

import datetime as dt
import decimal
import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

from . import _arguments
from ._errors import InvalidArgument
from ._native import Batches, Rows
from ._scan import Scan, origin_of


class ArrowStream(Protocol):
    """A pyarrow table, batch or reader, a pandas or polars frame, a `Scan`, a DuckDB relation, and so on."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = "ArrowStream | Iterable[Mapping[str, Any]] | Iterable[ArrowStream] | Mapping[str, Sequence[Any]]"

_WANTED = "a pyarrow table, batch or reader, a pandas or polars frame, an Arrow stream or a list of dicts"


def to_rows(data: Any, table_schema: Callable[[], pa.Schema], *, keys: bool = False) -> Rows:
    """Return data as batches. Python objects have no types of their own, so the table's guide their conversion."""
    if _is_chunk(data):
        return _to_reader(data, table_schema)
    if isinstance(data, Mapping):
        if not all(_is_list(values) for values in data.values()):
            raise InvalidArgument("data is one dict of values; put it in a list, or give a list for each column")
        return _from_columns(list(data.items()), table_schema())
    if not _is_list(data):
        raise _not_keys(data) if keys else _arguments.wrong_type("data", _WANTED, data)
    items = iter(data)
    head = list(itertools.islice(items, 1))
    if head and _is_chunk(head[0]):
        return _from_chunks(head[0], items, functools.cache(table_schema))
    rows = []
    for row in itertools.chain(head, items):
        if not isinstance(row, Mapping):
            raise _not_keys(row) if keys else _arguments.wrong_type("each row of data", "a dict", row)
        rows.append(row)
    return _from_columns(_transposed(rows), table_schema())


def _not_keys(value: object) -> InvalidArgument:
    return InvalidArgument(
        f'keys must be rows such as [{{"id": 2}}], not {type(value).__name__}; '
        "to delete by a condition, give table.scan(filter=...)"
    )


def _is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _is_chunk(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or _is_frame(value)


def _from_chunks(first: object, rest: Iterator[object], table_schema: Callable[[], pa.Schema]) -> Batches:
    """Convert each chunk when its turn comes. pandas infers types chunk by chunk, so they need not agree."""

    def read(chunk: object) -> pa.RecordBatchReader:
        if not _is_chunk(chunk):
            raise _arguments.wrong_type("each part of data", "a table, a batch or a frame, as the first is", chunk)
        reader = _to_reader(chunk, table_schema)
        if origin_of(reader) is not None:
            raise InvalidArgument("a scan or its reader must be all of the data, so that the write can check it")
        return reader

    head = read(first)
    return Batches(head.schema, itertools.chain(head, itertools.chain.from_iterable(map(read, rest))))


def _to_reader(data: Any, table_schema: Callable[[], pa.Schema]) -> pa.RecordBatchReader:
    if isinstance(data, pa.RecordBatchReader):
        return data
    if isinstance(data, (pa.Table, Scan)):
        return data.to_reader()
    if isinstance(data, pa.RecordBatch):
        return pa.RecordBatchReader.from_batches(data.schema, [data])
    if _is_frame(data):
        return _from_pandas(data, table_schema())
    try:
        return pa.RecordBatchReader.from_stream(data)
    except pa.ArrowInvalid as error:
        raise InvalidArgument(f"data must be a stream of rows, not of one column's values: {error}") from None


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def _transposed(rows: Sequence[Mapping[Any, Any]]) -> list[tuple[Any, list[Any]]]:
    """Return a column for each key that any row has."""
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    return [(name, [row.get(name) for row in rows]) for name in names]


def _from_pandas(frame: Any, schema: pa.Schema) -> pa.RecordBatchReader:
    """Leave the index out, other than its levels that are columns of the table."""
    levels = [name for name in frame.index.names if name in schema.names and name not in frame.columns]
    columns = [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]
    return _from_columns(columns, schema)


def _from_columns(columns: Sequence[tuple[Any, Any]], schema: pa.Schema) -> pa.RecordBatchReader:
    names = [_arguments.text("each column's name", name) for name, _ in columns]
    arrays = [_column(name, values, _type_of(schema, name)) for name, values in columns]
    if len({len(array) for array in arrays}) > 1:
        raise InvalidArgument(f"the columns {names} differ in length")
    return pa.Table.from_arrays(arrays, names).to_reader()


def _type_of(fields: Iterable[pa.Field], name: str) -> pa.DataType:
    return next((field.type for field in fields if field.name == name), pa.null())


def _column(name: str, values: Any, kind: pa.DataType) -> Any:
    try:
        if isinstance(values, (pa.Array, pa.ChunkedArray)):
            return values
        if str(getattr(values, "dtype", "object")) != "object":
            return pa.array(values)
        return _array(list(values), kind)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InvalidArgument(f"the values of the column {name!r} cannot be converted: {error}") from None


def _array(values: list[Any], kind: pa.DataType) -> Any:
    """Return Python objects in the shape of a type. Their own types are inferred: forcing one could round them."""
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _moments(values)
    if pa.types.is_time(kind) and any(isinstance(value, dt.time) and value.tzinfo for value in values):
        raise ValueError("a TIME has no zone; remove it first")
    if pa.types.is_decimal(kind):
        values = [decimal.Decimal(str(value)) if type(value) in (int, float) else value for value in values]
    if not pa.types.is_nested(kind):
        array = pa.array(values, from_pandas=not pa.types.is_floating(kind))
        return _as_typed(array) if kind == pa.float32() and array.type == pa.float64() else array
    absent = [_is_missing(value) for value in values]
    mask = pa.array(absent, pa.bool_())
    if pa.types.is_struct(kind):
        rows: list[Any] = [{} if missing else value for value, missing in zip(values, absent, strict=True)]
        if not all(isinstance(row, Mapping) for row in rows):
            raise TypeError("each value of a struct must be a dict")
        parts = _transposed(rows) or [(kind[0].name, [None] * len(rows))]
        arrays = [_array(part, _type_of(kind, name)) for name, part in parts]
        return pa.StructArray.from_arrays(arrays, [name for name, _ in parts], mask=mask)
    lists = [[] if missing else _items(value, kind) for value, missing in zip(values, absent, strict=True)]
    items = list(itertools.chain.from_iterable(lists))
    if pa.types.is_map(kind):
        keys, mapped = [key for key, _ in items], [item for _, item in items]
        flat = pa.StructArray.from_arrays([_array(keys, kind.key_type), _array(mapped, kind.item_type)], ["k", "v"])
    else:
        flat = _array(items, kind.value_type)
    return pa.LargeListArray.from_arrays([0, *itertools.accumulate(map(len, lists))], flat, mask=mask)


def _is_missing(value: object) -> bool:
    """Whether a value is None, or one of the ways in which pandas says so."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or (type(value) is float and value != value)


def _items(value: Any, kind: pa.DataType) -> list[Any]:
    if pa.types.is_map(kind) and isinstance(value, Mapping):
        return list(value.items())
    if not _is_list(value):
        raise TypeError(f"a {type(value).__name__} is not a value of {kind}")
    return list(value)


def _moments(values: list[Any]) -> Any:
    """Convert dates and times, where pyarrow alone would drop nanoseconds, times of day and zones unasked."""
    times = [value for value in values if isinstance(value, dt.datetime) and not _is_missing(value)]
    if not times:
        return pa.array(values, from_pandas=True)
    zoned = {value.utcoffset() is not None for value in times}
    if len(zoned) > 1 or len(times) < sum(not _is_missing(value) for value in values):
        raise ValueError("give only datetimes with a zone, only datetimes without one, or only dates")
    unit = "ns" if any(getattr(value, "nanosecond", 0) for value in times) else "us"
    return pa.array(values, pa.timestamp(unit, "UTC" if True in zoned else None), from_pandas=True)


def _as_typed(doubles: pa.Array) -> pa.Array:
    """Python has no single floats, so 0.1 stands for the one that prints as 0.1."""
    singles = doubles.cast(pa.float32(), safe=False)
    printed = singles.cast(pa.string()).cast(pa.float64())
    triples = zip(doubles.to_pylist(), singles.to_pylist(), printed.to_pylist(), strict=True)
    return singles if all(given != given or given in stored for given, *stored in triples) else doubles
