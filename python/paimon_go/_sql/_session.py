"""Runs SQL over a catalog. DuckDB does the query; each table in it is a scan that takes its columns and filters."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from .._boundary import _authorized, _reader
from .._boundary._empty import empty_table
from .._errors import InvalidArgument, NotFound
from .._scan import Scan, open_scan
from . import _case, _engine, _procedures, _read_only, _syntax
from ._engine import Readable
from ._functions import FUNCTIONS
from ._syntax import Statement, Tree, quote_name

if TYPE_CHECKING:
    import duckdb

    from .._catalog import Catalog
    from .._table import Table

_Self = TypeVar("_Self", bound="Session")

DEFAULT_DATABASE = "default"
# DuckDB takes these for its own databases and schemas, whatever their case.
_RESERVED_DATABASES = {"temp", "system", "memory", "main", "information_schema", "pg_catalog"}


@dataclass
class Context:
    """What all the sessions of one statement share. Parameters and frames go by their names in lower case."""

    catalog: Catalog
    read_only: bool
    parameters: dict[str, Any] = field(default_factory=dict)
    frames: dict[str, Scan | pa.Table] = field(default_factory=dict)
    failures: list[BaseException] = field(default_factory=list)
    """The errors that scans have raised inside DuckDB."""


class Session:
    """One connection to DuckDB, and the tables that it has been given."""

    def __init__(self, context: Context) -> None:
        self._context, self._catalog, self._connection = context, context.catalog, _engine.connect()
        self._sources: list[_engine.Source] = []
        self._schemas: list[pa.Schema] = []
        # A table that a query names twice is read at one snapshot.
        self._tables: dict[tuple[str, str], str] = {}
        # The table behind each view, under the view's name as DuckDB compares it.
        self._views: dict[tuple[str, str], tuple[str, str]] = {}
        # The names, in lower case, that stand for something else than a table of the default database.
        self._given: set[str] = set()
        self._names = _case.Names()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """The connection."""
        return self._connection

    def answer(self, statement: Statement) -> pa.Table:
        """Run a query, and return all its rows."""

        def work() -> pa.Table:
            if (listing := self._listing(statement.root.get("from_table") or {})) is not None:
                return listing
            text, parameters = self._prepare(statement)
            query = self._connection.sql(f"{statement.prefix} {text}".lstrip(), params=parameters)
            return _authorized.noted_result(_in_utc(query.to_arrow_table()), self._notes())

        return _engine.interruptibly(self._connection, work)

    def columns(self, query: str) -> list[str]:
        """Return the names of a query's columns, without running it."""
        text, parameters = self._prepare(_syntax.parse_query(self._connection, query))
        return [row[0] for row in self._connection.execute(f"DESCRIBE {text}", parameters).fetchall()]

    def stream(self, query: str) -> pa.RecordBatchReader:
        """Start a query. Its rows must be taken before the session runs another."""
        text, parameters = self._prepare(_syntax.parse_query(self._connection, query))
        connection = self._connection
        reader = _engine.interruptibly(connection, lambda: _engine.start(connection, text, parameters))
        schema = _authorized.noted_result(empty_table(reader.schema), self._notes()).schema

        def batches() -> Iterator[pa.RecordBatch]:
            while (batch := _engine.interruptibly(connection, lambda: next(reader, None))) is not None:
                if batch.num_rows:
                    yield batch

        return _reader.to_reader(schema, batches())

    def bind_arguments(self, tree: Tree) -> None:
        """Let `_syntax.evaluate` find the parameters in a part of a statement."""
        _syntax.bind_as_variables(self._connection, tree, self._context.parameters)

    def give(self, name: str, rows: Readable | pa.Table) -> None:
        """Make a name stand for some rows."""
        self._given.add(name.lower())
        self._schemas.append(rows.schema)
        if not isinstance(rows, pa.Table):
            rows = _engine.Source(rows, self._context.failures)
            self._sources.append(rows)
        self._connection.register(name, rows)

    def _taken(self, rows: Scan | pa.Table, table: Table | None, *, is_current: bool = False) -> Readable | pa.Table:
        """Return what is read for a frame, or for some rows of a table. `is_current` says that they are its latest."""
        return rows

    def _notes(self) -> list[str]:
        return [_authorized.note_of(schema) for schema in self._schemas]

    def _prepare(self, statement: Statement) -> tuple[str, dict[str, Any] | None]:
        """Give DuckDB what a query reads, and return its text and its parameters."""
        _read_only.check(statement.tree, strictly=self._context.read_only)
        self._names = _case.Names.of(statement.tree)
        rewritten = [self._attach(node) for node in _syntax.walk(statement.tree)]
        for schema in self._schemas:
            self._names.refuse_ambiguous(schema)
        text = _syntax.to_text(self._connection, statement.tree) if any(rewritten) else statement.text
        names = [node["identifier"] for node in _syntax.parameters_in(statement.tree)]
        return text, {name: self._context.parameters[name.lower()] for name in names} or None

    def _listing(self, source: Tree) -> pa.Table | None:
        """Answer SHOW DATABASES and SHOW TABLES, which DuckDB would answer for its own empty database."""
        if source.get("type") != "SHOW_REF" or source.get("query"):
            return None
        databases = self._catalog.list_databases()
        if source.get("table_name", "").strip('"') in ("databases", "schemas"):
            return pa.table({"database": pa.array(databases, pa.string())})
        if source.get("show_type") == "SHOW_FROM":
            databases = [source["schema_name"]]
        rows = [{"database": name, "name": table} for name in databases for table in self._catalog.list_tables(name)]
        return pa.Table.from_pylist(rows, pa.schema({"database": pa.string(), "name": pa.string()}))

    def _attach(self, node: Tree) -> bool:
        """Give DuckDB what a node of the tree refers to, and return whether the node had to change."""
        if node.get("type") == "TABLE_FUNCTION" and (name := node["function"]["function_name"].lower()) in FUNCTIONS:
            _syntax.point_at(self._connection, node, self._register(self._answer(name, node["function"])), name)
            return True
        if node.get("type") != "BASE_TABLE" or node.get("catalog_name"):
            return False
        database, name = node.get("schema_name") or "", node["table_name"]
        if node.get("at_clause"):
            self.bind_arguments(node["at_clause"])
            scan = self._open(database, name, **self._version(node["at_clause"]))
            _syntax.point_at(self._connection, node, self._register(scan), name)
            return True
        if database:
            return self._attach_table(node, database, name)
        if name.lower() in self._context.frames and name.lower() not in self._given:
            self.give(name, self._taken(self._context.frames[name.lower()], None))
        if name.lower() not in self._given and DEFAULT_DATABASE in self._catalog.list_databases():
            # It may as well be a name from WITH, which DuckDB prefers.
            with suppress(NotFound, InvalidArgument):
                return self._attach_table(node, "", name)
        return False

    def _attach_table(self, node: Tree, database: str, name: str) -> bool:
        """Make a view of a table's name or, if DuckDB would take that name for another, change the node."""
        table = (database, name)
        if table not in self._tables:
            self._tables[table] = self._register(self._open(database, name))
        source = self._tables[table]
        view = (database.lower(), name.lower())
        if view[0] not in _RESERVED_DATABASES and view not in self._views:
            schema = quote_name(database or "main")
            self._connection.sql(f"CREATE SCHEMA IF NOT EXISTS memory.{schema}")
            self._connection.sql(f"CREATE VIEW memory.{schema}.{quote_name(name)} AS FROM {quote_name(source)}")
            self._views[view] = table
        if self._views.get(view) == table or (not database and view[1] in self._names.subqueries):
            return False
        self._names.refuse_columns_of(database, name)
        _syntax.point_at(self._connection, node, source, name)
        return True

    def _register(self, rows: Readable | pa.Table) -> str:
        name = f"paimon scan {len(self._schemas) + 1}"
        self.give(name, rows)
        return name

    def _open(self, database: str, name: str, **version: Any) -> Readable | pa.Table:
        """Open ``t``, ``t$files``, ``t$branch_dev``, ``t$branch_dev$files``, or a table of the database sys."""
        if database.lower() == "sys" and not version:
            return self._catalog.system_table(name)
        table, view = self._table_and_view(f"{database or DEFAULT_DATABASE}.{name}")
        scan = open_scan(table, view, None, None, None, **version)
        return self._taken(scan, table, is_current=not view and not version)

    def _table_and_view(self, name: str) -> tuple[Table, str]:
        base, dollar, view = name.rpartition("$")
        if not dollar or not view or view.startswith("branch_"):
            base, view = name, ""
        return self._catalog.get_table(base), view

    def _version(self, clause: Tree) -> dict[str, Any]:
        value = _syntax.evaluate(self._connection, clause["expr"])
        match clause["unit"].upper(), value:
            case "VERSION", str():
                return {"tag": value}
            case "VERSION", int():
                return {"snapshot": value}
            case "TIMESTAMP", dt.datetime():
                return {"timestamp": value}
            case "TIMESTAMP", dt.date():
                return {"timestamp": dt.datetime.combine(value, dt.time())}
            case "TIMESTAMP", str():
                query = self._connection.execute("SELECT epoch_ms(CAST(? AS TIMESTAMPTZ))", [value])
                return {"timestamp": dt.datetime.fromtimestamp(query.fetchall()[0][0] / 1000, dt.timezone.utc)}
        raise InvalidArgument("AT takes VERSION => a snapshot id or a tag's name, or TIMESTAMP => a time")

    def _answer(self, name: str, call: Tree) -> Readable | pa.Table:
        function = FUNCTIONS[name]
        self.bind_arguments(call)
        given = _syntax.arguments(self._connection, call, ["table", *function.arguments])
        table = _procedures.table_named(self._catalog, given.pop("table", None))
        return self._taken(function.answer(table, given), table)


def _in_utc(table: pa.Table) -> pa.Table:
    """Label instants as a scan does, and not with the process's zone."""
    for i, column in enumerate(table.schema):
        if pa.types.is_timestamp(column.type) and column.type.tz:
            kind = pa.timestamp(column.type.unit, "UTC")
            table = table.set_column(i, column.with_type(kind), table.column(i).cast(kind))
    return table
