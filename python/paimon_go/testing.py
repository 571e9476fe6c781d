"""Assertions for tests of code that changes Paimon tables. They go with the pytest fixture ``paimon_catalog``."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import pyarrow as pa

from ._boundary._native import Batches
from ._display import _cells
from ._display._grid import Grid
from ._errors import InvalidArgument
from ._input import _conversion, _rows, _values
from ._input._rows import Data
from ._ranges import Between, Mode
from ._table import Table

__all__ = ["assert_changes"]

_Row: TypeAlias = tuple[Hashable, ...]
_History: TypeAlias = tuple[_Row, ...]
_MOST_LINES = 30


def assert_changes(
    table: Table,
    expected: Data,
    *,
    between: Between | None = (None, None),
    mode: Mode = "auto",
) -> None:
    """Assert that a table's audit log holds exactly the expected changes.

    Only the columns in `expected` are compared. The changes of one key must come in the expected order; those of
    different keys, and those of an append table, may come in any. Expected values are converted as a write converts
    them, so the rows that were written can be expected as they were given.

    >>> assert_changes(table, [{"rowkind": "+I", "id": 1}, {"rowkind": "-D", "id": 1}], between=(3, None))

    Args:
        table: The table.
        expected: Rows in any form that a write takes, such as a list of dicts, an Arrow table or a DataFrame.
        between: The range, as for `Table.audit_log`. The default is every change kept.
        mode: As for `Table.audit_log`.

    Raises:
        AssertionError: The changes differ. The message shows which are missing, unexpected or out of order.
        InvalidArgument: `expected` names a column that the audit log lacks, or its rows have different columns.
    """
    __tracebackhide__ = True
    log = table.audit_log(between=between, mode=mode).to_arrow()
    columns, given, refusal = _expectation(expected, log.schema)
    kinds = [log.schema.field(name).type for name in columns]
    want = [tuple(map(_comparable, row, kinds)) for row in given]
    have = _tuples_of(log, columns)

    missing, unexpected = Counter(want) - Counter(have), Counter(have) - Counter(want)
    if missing or unexpected:
        lines = [("missing", row) for row in missing.elements()] + [("unexpected", r) for r in unexpected.elements()]
        summary = f"expected {_cells.counted(len(want), 'change')} and found {len(have):,}"
        report = _report(f"the changes differ: {summary}", columns, lines)
        raise AssertionError(
            f"{report}\nno write could have stored what was expected: {refusal}" if refusal else report
        )
    if table.primary_keys and (lines := _disorder(want, have, columns, log, table.primary_keys)):
        raise AssertionError(_report("the changes of a key came in another order", columns, lines))


def _expectation(expected: Any, schema: pa.Schema) -> tuple[list[str], list[Sequence[Any]], str | None]:
    """Return the expected columns and rows, converted as a write would. If it would refuse them, also return why."""
    loose = pa.schema([field.with_type(_loosened(field.type)).with_nullable(True) for field in schema])
    if _values.is_list(expected) and not _rows.is_chunk(expected):
        # A generator may fill the same dict again for its next row.
        expected = [dict(item) if isinstance(item, Mapping) else item for item in expected]
    if _rows.is_chunk(expected[0] if isinstance(expected, list) and expected else expected):
        rows = _rows.to_rows(expected, lambda: loose)
        batches = list(rows)
        columns, converted = rows.schema.names, Batches(rows.schema, iter(batches))
        # These are looked at only after a refusal.
        given: dict[str, Any] = {name: itertools.chain(*(batch[name] for batch in batches)) for name in columns}
    else:
        given, count = _columns_of(expected, schema.names)
        columns, converted = list(given), None
        if not columns:
            return [], [()] * count, None
    if unknown := [name for name in columns if name not in schema.names]:
        raise InvalidArgument(f"the audit log has no column {unknown[0]!r}; its columns are {schema.names}")
    refusal = None
    try:
        stored = _conversion.as_stored(converted or _rows.to_rows(given, lambda: loose), loose)
        values = [stored[name].to_pylist() for name in columns]
    except InvalidArgument as error:
        refusal = str(error)
        values = [[item.as_py() if isinstance(item, pa.Scalar) else item for item in given[name]] for name in columns]
    return columns, list(zip(*values, strict=True)), refusal


def _columns_of(expected: Any, all_columns: list[str]) -> tuple[dict[str, list[Any]], int]:
    """Return Python values by column, and the number of rows."""
    if isinstance(expected, Mapping) and all(map(_values.is_list, expected.values())):
        columns = {name: _values.objects_of(values) for name, values in expected.items()}
        lengths = set(map(len, columns.values()))
        if len(lengths) == 1:
            return columns, lengths.pop()
        if not columns:
            return {name: [] for name in all_columns}, 0
    rows: list[Any] = expected if isinstance(expected, list) else [None]
    if not all(isinstance(row, Mapping) and row.keys() == rows[0].keys() for row in rows):
        raise InvalidArgument(
            "expected must be rows that are mappings with the same keys, columns of one length, or an Arrow table"
        )
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else all_columns)}, len(rows)


def _loosened(kind: pa.DataType) -> pa.DataType:
    """Return a type that takes null anywhere, and any double for a float, which `_comparable` then rounds."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _loosened(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_loosened(kind.key_type), _loosened(kind.item_type))
    if pa.types.is_nested(kind):
        return pa.list_(_loosened(kind.value_type))
    return pa.float64() if pa.types.is_floating(kind) else kind


def _comparable(value: Any, kind: pa.DataType) -> Hashable:
    """Return one spelling of a value, whether it was read back or is expected: 0.1 as a float32, say, or a map."""
    types = pa.types
    if types.is_floating(kind) and isinstance(value, float):
        # NaN is always one object, which a tuple finds equal to itself.
        return math.nan if math.isnan(value) else float(pa.scalar(value, kind).as_py())
    if types.is_map(kind) and isinstance(value, (Mapping, list)):
        pairs = value.items() if isinstance(value, Mapping) else value
        entries = ((_comparable(key, kind.key_type), _comparable(item, kind.item_type)) for key, item in pairs)
        return tuple(sorted(entries, key=repr))
    if types.is_list(kind) and isinstance(value, (list, tuple)):
        return tuple(_comparable(item, kind.value_type) for item in value)
    if types.is_struct(kind) and isinstance(value, Mapping) and value.keys() <= {field.name for field in kind}:
        return tuple((field.name, _comparable(value.get(field.name), field.type)) for field in kind)
    return value if isinstance(value, Hashable) else repr(value)


def _tuples_of(log: pa.Table, columns: list[str]) -> list[_Row]:
    values = [[_comparable(value, log[name].type) for value in log[name].to_pylist()] for name in columns]
    return [tuple(column[i] for column in values) for i in range(log.num_rows)]


def _disorder(
    want: list[_Row], have: list[_Row], columns: list[str], log: pa.Table, key: list[str]
) -> list[tuple[str, _Row]]:
    """Return the expected and the found changes of the first key whose order differs."""
    shown = [columns.index(name) for name in key if name in columns]
    wanted: dict[_Row, list[_Row]] = defaultdict(list)
    found: dict[_Row, dict[_Row, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    for row in want:
        wanted[tuple(row[i] for i in shown)].append(row)
    for row, whole_key in zip(have, _tuples_of(log, key), strict=True):
        found[tuple(row[i] for i in shown)][whole_key].append(row)
    for shown_key, rows in wanted.items():
        histories = [tuple(history) for history in found[shown_key].values()]
        if not _interleaves(rows, histories):
            return [("expected", row) for row in rows] + [("found", row) for history in histories for row in history]
    return []


def _interleaves(rows: list[_Row], histories: list[_History]) -> bool:
    """Say whether rows can be dealt out to the histories, each in order.

    There is one history unless `expected` leaves out a key column. Then a row may be the next of several, so every way
    of dealing is followed. A state is what remains of the histories.
    """
    if len(histories) == 1:
        return tuple(rows) == histories[0]
    states = {frozenset(Counter(histories).items())}
    for row in rows:
        remainders = [Counter(dict(state)) for state in states]
        states = {
            frozenset((left - Counter([history]) + Counter([history[1:]])).items())
            for left in remainders
            for history in left
            if history[:1] == (row,)
        }
    return bool(states)


def _report(title: str, columns: list[str], lines: list[tuple[str, _Row]]) -> str:
    cells = [["", *columns]] + [[label, *map(_spelled, row)] for label, row in lines[:_MOST_LINES]]
    more = [f"... and {len(lines) - _MOST_LINES:,} more"] if len(lines) > _MOST_LINES else []
    return "\n  ".join([title, *Grid([False] * len(cells[0])).lines(cells), *more])


def _spelled(value: object) -> str:
    return repr(value) if isinstance(value, (str, bytes, tuple)) else str(value)
