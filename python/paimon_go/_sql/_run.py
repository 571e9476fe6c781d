"""Decides what kind of statement some text is, and whether it may run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from .. import _arguments
from .._errors import InvalidArgument, NotFound, PaimonError, Unsupported
from . import _ddl, _edits, _inputs, _insert, _merge, _procedures, _shutdown, _syntax
from ._change import Change
from ._session import DEFAULT_DATABASE, Context, Session
from ._tokens import Tokens

if TYPE_CHECKING:
    from .._catalog import Catalog

_WRITES = {"INSERT": _insert.insert, "UPDATE": _edits.update, "DELETE": _edits.delete, "MERGE": _merge.merge}
_DEFINITIONS = {"CREATE": _ddl.create, "DROP": _ddl.drop}
# DuckDB's parser would call Spark's and Flink's forms of these wrong.
_REFUSED = ("ALTER", "TRUNCATE", "REPLACE", "UPSERT", "MSCK", "OPTIMIZE", "VACUUM", "USE", "SET", "RESET")
_MISSING_TABLE = re.compile(r"Table with name (.*?) does not exist", re.DOTALL)


def run(
    catalog: Catalog, query: str, parameters: object, frames: object, read_only: object, commit: dict[str, Any]
) -> pa.Table:
    """Run one statement on connections of its own. `commit` has those of a write's arguments that were given."""
    context = Context(catalog, _arguments.flag("read_only", read_only))

    def statement() -> pa.Table:
        with _translating_errors(context):
            source, context.parameters = _inputs.numbered(_syntax.checked(query), parameters)
            return _run(context, source, frames, commit)

    return _shutdown.before_exit(statement)


def _run(context: Context, source: bytes, frames: object, commit: dict[str, Any]) -> pa.Table:
    tokens = Tokens.of(source)
    subqueries = _take_subqueries(tokens)
    verb = tokens.peek().word
    if context.read_only and verb in (*_WRITES, *_DEFINITIONS, *_REFUSED):
        raise _syntax.not_read_only(verb)
    if verb in _REFUSED:
        raise _syntax.unsupported(verb)
    if commit and verb not in _WRITES:
        raise InvalidArgument(f"only INSERT, UPDATE, DELETE and MERGE take {next(iter(commit))}; leave it out")
    context.frames = _inputs.frames_of(frames, overwrites=verb == "MERGE" or tokens.sees("INSERT OVERWRITE"))
    if verb in _WRITES:
        snapshot_id = _WRITES[verb](Change(context, subqueries, commit), tokens)
        return pa.table({"snapshot_id": pa.array([snapshot_id], pa.int64())})
    if verb in _DEFINITIONS:
        _DEFINITIONS[verb](context, tokens)
        return pa.table({"result": [True]})
    with Session(context) as session:
        statement = _syntax.parse(session.connection, source.decode())
        if "CALL" not in statement.prefix:
            return session.answer(statement)
        if context.read_only:
            raise _syntax.not_read_only("CALL")
        if statement.prefix != "CALL":
            raise Unsupported("a CALL cannot be explained; for expiry, see Table.plan_expiry")
        session.bind_arguments(statement.tree)
        return _procedures.call(context.catalog, session.connection, statement.root)


def _take_subqueries(tokens: Tokens) -> str:
    """Take the WITH clause, if any, that stands before a write."""
    if tokens.sees("WITH"):
        for ahead in tokens.find(*_WRITES, "SELECT", "FROM"):
            if tokens.peek(ahead - 1).word == ")":
                return tokens.first(ahead).text
    return ""


@contextmanager
def _translating_errors(context: Context) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        if isinstance(error, PaimonError):
            raise
        # DuckDB keeps only the text of an error that a scan raises.
        if context.failures:
            raise context.failures[0] from None
        # DuckDB would suggest one of its own tables.
        if isinstance(error, duckdb.CatalogException) and (missing := _MISSING_TABLE.search(str(error))):
            raise NotFound(
                f"there is no table {missing[1]} in the database {DEFAULT_DATABASE}; write database.table, "
                f"where the databases are {context.catalog.list_databases()}, or give a frame of that name",
                thing="table",
                name=f"{DEFAULT_DATABASE}.{missing[1]}",
            ) from None
        if isinstance(error, duckdb.NotImplementedException) and "non-inner join on subquery" in str(error):
            raise Unsupported(
                f"DuckDB {duckdb.__version__} cannot run this subquery in the ON of an outer join, or of a MERGE with "
                "WHEN NOT MATCHED; compute it as a column of the source, or install DuckDB 2"
            ) from None
        raise InvalidArgument(f"the query failed: {error}") from None
    except RecursionError:
        raise InvalidArgument("the query is nested too deeply") from None
    except RuntimeError as error:
        # This is how DuckDB reports a Ctrl-C that comes while it parses the query.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
