"""Runs SQL over a catalog. DuckDB does the query; each table in it is a scan that takes its columns and filters."""

from __future__ import annotations

import datetime as dt
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa
import pyarrow.dataset

from .._boundary import _authorized, _native
from .._errors import InvalidArgument, NotFound, PaimonError, Unsupported
from .._filtering import _expression
from .._filtering._condition import Translation
from .._scan import Scan, open_scan
from . import _case, _procedures, _shutdown, _syntax
from ._functions import FUNCTIONS
from ._syntax import Statement, Tree, quote_name

if TYPE_CHECKING:
    from .._catalog import Catalog
    from .._table import Table

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_SLICE_SECONDS = 0.02
_DEFAULT_DATABASE = "default"
# DuckDB takes these for its own databases and schemas, whatever their case.
_RESERVED_DATABASES = {"temp", "system", "memory", "main", "information_schema", "pg_catalog"}
_MISSING_TABLE = re.compile(r"Table with name (.*?) does not exist", re.DOTALL)


def run(catalog: Catalog, query: str) -> pa.Table:
    """Run one statement on a connection of its own."""
    return _shutdown.before_exit(lambda: _run(catalog, query))


def _run(catalog: Catalog, query: str) -> pa.Table:
    with duckdb.connect(config=_SETTINGS) as connection:
        session = _Session(catalog, connection)
        try:
            return session.run(query)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if isinstance(error, PaimonError):
                raise
            # DuckDB keeps only the text of an error that a scan raises.
            if session.failures:
                raise session.failures[0] from None
            # DuckDB would suggest one of its own tables.
            if isinstance(error, duckdb.CatalogException) and (missing := _MISSING_TABLE.search(str(error))):
                raise NotFound(
                    f"there is no table {missing[1]} in the database {_DEFAULT_DATABASE}; write database.table, "
                    f"where the databases are {catalog.list_databases()}",
                    thing="table",
                    name=f"{_DEFAULT_DATABASE}.{missing[1]}",
                ) from None
            raise InvalidArgument(f"the query failed: {error}") from None
        except RecursionError:
            raise InvalidArgument("the query is nested too deeply") from None
        except RuntimeError as error:
            # This is how DuckDB reports a Ctrl-C that comes while it parses the query.
            if str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise


def _interruptibly(connection: duckdb.DuckDBPyConnection, work: Callable[[], pa.Table]) -> pa.Table:
    """Work on another thread, because DuckDB loses a Ctrl-C that comes while it calls into Python."""
    outcome: Future[pa.Table] = Future()

    def settle() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    worker = threading.Thread(target=settle, name="paimon_go sql")
    try:
        worker.start()
        while not outcome.done():
            _shutdown.check()
            wait([outcome], _SLICE_SECONDS)
        return outcome.result()
    finally:
        outcome.cancel()
        # An interruption has no effect until the query has begun.
        while not outcome.done():
            connection.interrupt()
            wait([outcome], _SLICE_SECONDS)
        if worker.is_alive():
            worker.join()


class _Source(pyarrow.dataset.Dataset):  # type: ignore[misc]
    """The one kind of object that DuckDB gives columns and filters. Its inherited methods crash: keep it private."""

    def __init__(self, scan: Scan, failures: list[BaseException]) -> None:
        self._scan, self._failures = scan, failures

    @property
    def schema(self) -> pa.Schema:
        return self._scan.schema

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> _Scanner:
        # DuckDB 1 hands over a SQL condition as it stands, though in pyarrow's meaning NaN would fail `> 0`.
        if filter is not None and (tree := _expression.decode(filter)) is not None:
            translation = Translation(tree, self.schema, nan_is_greatest=True)
            filter = translation.tree if translation.exact else filter
        return _Scanner(self._scan._refine(columns, filter), self._failures)


@dataclass
class _Scanner:
    """Stands in for pyarrow's scanner, whose threads read ahead after a query ends, and can crash Python's exit."""

    scan: Scan
    failures: list[BaseException]

    def to_reader(self) -> pa.RecordBatchReader:
        return _native.to_reader(self.scan.schema, self._batches())

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        try:
            yield from self.scan.to_reader()
        except Exception as error:
            self.failures.append(error)
            raise


class _Session:
    def __init__(self, catalog: Catalog, connection: duckdb.DuckDBPyConnection) -> None:
        self._catalog, self._connection = catalog, connection
        self._sources = 0
        self._notes: set[str] = set()
        # A table that a query names twice is read at one snapshot.
        self._tables: dict[tuple[str, str], str] = {}
        # The table behind each view, under the view's name as DuckDB compares it.
        self._views: dict[tuple[str, str], tuple[str, str]] = {}
        self._names = _case.Names()
        self.failures: list[BaseException] = []

    def run(self, query: str) -> pa.Table:
        statement = _syntax.parse(self._connection, query)
        root = statement.tree["statements"][0]["node"]
        if statement.prefix == "CALL":
            return _procedures.call(self._catalog, self._connection, root)
        if "CALL" in statement.prefix:
            raise Unsupported("a CALL cannot be explained; for expiry, see Table.plan_expiry")
        return _interruptibly(self._connection, lambda: self._query(statement, root))

    def _query(self, statement: Statement, root: Tree) -> pa.Table:
        if (listing := self._listing(root.get("from_table") or {})) is not None:
            return listing
        self._names = _case.Names.of(statement.tree)
        rewritten = [self._attach(node) for node in _syntax.walk(statement.tree)]
        text = _syntax.to_text(self._connection, statement.tree) if any(rewritten) else statement.text
        result = _in_utc(_syntax.to_arrow(self._connection, f"{statement.prefix} {text}".lstrip()))
        return _authorized.noted_result(result, self._notes)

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
            scan = self._open(database, name, **self._version(node["at_clause"]))
            _syntax.point_at(self._connection, node, self._register(scan), name)
            return True
        if database:
            return self._attach_table(node, database, name)
        if _DEFAULT_DATABASE in self._catalog.list_databases():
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

    def _register(self, rows: Scan | pa.Table) -> str:
        self._names.refuse_ambiguous(rows.schema)
        self._sources += 1
        self._notes.add(_authorized.note_of(rows.schema))
        name = f"paimon scan {self._sources}"
        self._connection.register(name, _Source(rows, self.failures) if isinstance(rows, Scan) else rows)
        return name

    def _open(self, database: str, name: str, **version: Any) -> Scan:
        """Open ``t``, ``t$files``, ``t$branch_dev`` or ``t$branch_dev$files``."""
        table, view = self._table_and_view(f"{database or _DEFAULT_DATABASE}.{name}")
        return open_scan(table, view, None, None, None, **version)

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

    def _answer(self, name: str, call: Tree) -> Scan | pa.Table:
        function = FUNCTIONS[name]
        given = _syntax.arguments(self._connection, call, ["table", *function.arguments])
        return function.answer(_procedures.table_named(self._catalog, given.pop("table", None)), given)


def _in_utc(table: pa.Table) -> pa.Table:
    """Label instants as a scan does, and not with the process's zone."""
    for i, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type) and field.type.tz:
            kind = pa.timestamp(field.type.unit, "UTC")
            table = table.set_column(i, field.with_type(kind), table.column(i).cast(kind))
    return table
