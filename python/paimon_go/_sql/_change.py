"""What INSERT, UPDATE, DELETE and MERGE share: the table that they change, and a query that Go can run again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from .._boundary import _native, _reader
from .._boundary._empty import empty_batch, empty_table
from .._column_types import holds_variants
from .._errors import InvalidArgument, Unsupported, warn
from .._scan import Scan
from ._engine import Readable
from ._session import DEFAULT_DATABASE, Context, Session
from ._syntax import quote_name
from ._tokens import Tokens
from ._view import View

if TYPE_CHECKING:
    from .._table import Table

NUMBERED_TABLE = "paimon target"
REFUSED_CLAUSES = {"RETURNING": "read the rows that changed with paimon_changes(...)"}


def table_name(tokens: Tokens) -> tuple[str, str]:
    """Take the names of a database and a table."""
    *database, name = tokens.path("a table")
    if len(database) > 1:
        raise Unsupported(f"a table is named as database.table, without a catalog; leave {database[0]} out")
    return database[0] if database else DEFAULT_DATABASE, name


def column_named(name: str, names: list[str]) -> str:
    """Return the column that a name means. Its case counts only if there are several to choose from."""
    alike = [name] if name in names else [other for other in names if other.lower() == name.lower()]
    if len(alike) != 1:
        raise InvalidArgument(f"there is no column {name!r}; choose from {', '.join(names)}")
    return alike[0]


def columns_named(given: list[str], names: list[str]) -> list[str]:
    """Return the columns that are to get values."""
    columns = [column_named(name, names) for name in given]
    for i, column in enumerate(columns):
        if column in columns[:i]:
            raise InvalidArgument(f"the column {column!r} is given two values; leave one out")
    return columns


def check_count(columns: list[str], values: int) -> None:
    """Require one value for each column."""
    if len(columns) != values:
        raise InvalidArgument(f"there are {values} values for the {len(columns)} columns {', '.join(columns)}")


class CopyingSession(Session):
    """A session whose rows are to be stored. So it reads every committed row, even those that scans hide."""

    def _taken(self, rows: Scan | pa.Table, table: Table | None, *, is_current: bool = False) -> Readable | pa.Table:
        if not isinstance(rows, Scan):
            return rows
        complete = rows._complete()
        self._check(complete)
        return complete

    def _check(self, scan: Scan) -> None:
        scan._call("scan.check_complete")


class WritingSession(CopyingSession):
    """One run of a statement's query. With a view, it reads the table that is changed through that."""

    def __init__(self, context: Context, table: Table, view: View | None = None) -> None:
        super().__init__(context)
        self._table, self._view = table, view
        self.schema = table._stored_schema() if view is None else view.stored
        self.reads_table = self._sets_variants = False
        kinds = self.connection.from_arrow(empty_table(self.schema)).types
        self._types = {name: str(kind) for name, kind in zip(self.schema.names, kinds, strict=True)}

    def give_numbered_table(self) -> None:
        """Make `NUMBERED_TABLE` stand for the rows that are to be edited."""
        if self._view is not None:
            self.give(NUMBERED_TABLE, replace(self._view, is_numbered=True))

    def cast(self, expression: str, column: str) -> str:
        """Return an expression in the type of a column."""
        kind = self._types[column]
        # DuckDB 1 lacks some casts to these, such as that of now() in 1.4. The way through microseconds loses nothing.
        if kind in ("TIMESTAMP_S", "TIMESTAMP_MS") and duckdb.__version__.startswith("1."):
            expression = f"CAST({expression} AS TIMESTAMP)"
        return f"CAST({expression} AS {kind})"

    def assigned(self, expression: str, column: str) -> str:
        """Return an expression as SQL stores it in a column."""
        kind = self.schema.field(column).type
        self._sets_variants |= holds_variants(self.schema.field(column))
        # Engines disagree on what an integer column makes of 4.5, so it is left to the write, which refuses it.
        if (pa.types.is_integer(kind) and not self._spells_integer(expression)) or pa.types.is_null(kind):
            return expression
        if pa.types.is_timestamp(kind) and kind.tz and kind.unit in ("s", "ms"):
            return f"date_trunc('{'second' if kind.unit == 's' else 'millisecond'}', {self.cast(expression, column)})"
        return self.cast(expression, column)

    def stream(self, query: str) -> pa.RecordBatchReader:
        """Start a query. If variants pass through it, warn at its end, which comes before the commit."""
        reader = super().stream(query)
        if not self._sets_variants:
            return reader

        def batches() -> Iterator[pa.RecordBatch]:
            yield from reader
            if any(source.gave_variants for source in self._sources):
                warn(
                    "SQL reads a VARIANT as JSON, so dates, times and bytes in one that it stores become text; "
                    "to keep them, give a scan to append, overwrite or merge"
                )

        return _reader.to_reader(reader.schema, batches())

    def _spells_integer(self, expression: str) -> bool:
        """Return whether an expression is a string, or a parameter, such as '7'. The command line has no others."""
        bare = expression.strip("() \n")
        text = self._context.parameters.get(bare[1:].lower()) if bare.startswith("$") else None
        return re.fullmatch(r"'[+-]?[0-9]+'", f"'{text}'" if isinstance(text, str) else bare) is not None

    def _taken(self, rows: Scan | pa.Table, table: Table | None, *, is_current: bool = False) -> Readable | pa.Table:
        source = rows._table if isinstance(rows, Scan) else table
        is_own = source is not None and self._table._call("table.same_as", table=source._handle.number)
        self.reads_table |= is_own
        if is_own and self._view is not None and is_current:
            return self._view
        if is_own and self._view is not None and table is not None:
            # There is no telling which rows a system table or a function has drawn on, so all count as read.
            next(self._view._refine([], None).to_reader(), None)
        return super()._taken(rows, table)

    def _check(self, scan: Scan) -> None:
        self._table._call("table.check_source", scan=scan._handle.number)


@dataclass
class Change:
    """A statement that changes a table's rows."""

    context: Context
    subqueries: str
    """The WITH clause that stands before it, or nothing."""
    commit: dict[str, Any]

    def table(self, database: str, name: str) -> Table:
        """Open the table that is changed."""
        if database == DEFAULT_DATABASE and name.lower() in self.context.frames:
            raise InvalidArgument(f"{name} is the name of a frame, and only a table can be changed")
        return self.context.catalog.get_table(f"{database}.{name}")

    def run(
        self, table: Table, operation: str, arguments: Mapping[str, object], query: Callable[[WritingSession], str]
    ) -> int | None:
        """Commit a statement that reads its own table. Go starts the query as often as it needs to."""
        with ExitStack() as current, table.transaction(**self.commit) as tx:
            handle = _native.call("view.new")
            rows: Iterator[pa.RecordBatch] = iter(())
            no_rows = None

            def start(stored: pa.Table) -> pa.RecordBatch:
                nonlocal rows, no_rows
                rows, no_rows = iter(()), empty_batch(stored.schema)
                current.close()
                self.context.failures.clear()
                session = current.enter_context(WritingSession(self.context, table, View(handle, stored.schema)))
                result = session.stream(f"{self.subqueries} {query(session)}")
                rows, no_rows = iter(result), empty_batch(result.schema)
                return no_rows

            steps: dict[str, _native.Formula] = {"start": start, "next": lambda _: next(rows, no_rows)}
            formulas = {name: tx._formulas.add(_leaving_to_go(handle, step)) for name, step in steps.items()}
            for frame in self.context.frames.values():
                if isinstance(frame, Scan):
                    tx._call("transaction.depend_on", {"scan": frame._handle.number})
            tx._call(operation, {"view": handle.number, **formulas, **arguments})
        return tx.snapshot_id


def _leaving_to_go(view: _native.Handle, step: _native.Formula) -> _native.Formula:
    """End a query quietly once a read of the view has failed. Go has that error, and repeats if a file had expired."""

    def guarded(stored: pa.Table) -> pa.RecordBatch:
        try:
            return step(stored)
        except Exception:
            if not _native.call("view.has_failed", view):
                raise
            return empty_batch(stored.schema)

    return guarded


def listed(expressions: list[str], names: list[str]) -> str:
    """Return the items of a SELECT."""
    return ", ".join(f"{text} AS {quote_name(name)}" for text, name in zip(expressions, names, strict=True))
