"""Java's ``CALL sys.…`` procedures, under Java's names for them and for their arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from .. import _arguments
from .._errors import InvalidArgument, Unsupported
from . import _repair_procedures, _retention_procedures, _syntax, _undo_procedures, _upkeep_procedures
from ._syntax import Tree

if TYPE_CHECKING:
    import duckdb

    from .._catalog import Catalog
    from .._table import Table


class _Procedure(NamedTuple):
    # It returns a row, several, or None for the row that says that it is done.
    run: Callable[..., dict[str, Any] | list[dict[str, Any]] | None]
    # The arguments after the table, in Flink's order, and then ours.
    # One with "!" is required, and one with "-" is refused.
    signature: str
    # Such a procedure is given the catalog, and has no argument table.
    is_of_catalog: bool = False


_GROUPS = _repair_procedures, _retention_procedures, _undo_procedures, _upkeep_procedures
_PROCEDURES = {name: _Procedure(*procedure) for group in _GROUPS for name, procedure in group.PROCEDURES.items()}
_PROCEDURES["compact_database"] = _Procedure(*_upkeep_procedures.COMPACT_DATABASE, is_of_catalog=True)


def call(catalog: Catalog, connection: duckdb.DuckDBPyConnection, select: Tree) -> pa.Table:
    """Run the procedure that a statement calls, and return its result, which as a rule is one row."""
    match select:
        case {"select_list": [{"class": "FUNCTION"} as function], "from_table": {"type": "EMPTY"}} if not (
            select.get("where_clause") or select.get("modifiers")
        ):
            name = function["function_name"].lower()
        case _:
            raise InvalidArgument("a procedure is called as CALL sys.name(table => 'db.t', ...), with nothing after it")
    if function.get("schema", "").lower() not in ("sys", "") or name not in _PROCEDURES:
        raise Unsupported(f"there is no procedure {name} here; sys has {', '.join(sorted(_PROCEDURES))}")
    procedure = _PROCEDURES[name]
    marks = {word.lstrip("!-"): word[0] for word in procedure.signature.split()}
    given = _syntax.arguments(connection, function, [*marks] if procedure.is_of_catalog else ["table", *marks])
    # Flink passes '' for an argument that it leaves out.
    given = {key: value for key, value in given.items() if value not in (None, "")}
    for key, mark in marks.items():
        if mark == "!" and key not in given:
            raise InvalidArgument(f"{name} needs the argument {key}")
        if mark == "-" and key in given:
            raise Unsupported(f"{name} does not support the argument {key}; leave it out")
    for key in given.keys() & {"dry_run", "ignore_if_exists", "external_paths"}:
        if not isinstance(given[key], bool):
            raise _arguments.wrong_type(key, "TRUE or FALSE", given[key])
    if procedure.is_of_catalog:
        options = {key: _options(given.pop(key)) for key in given.keys() & {"options", "table_options"}}
        return pa.Table.from_pylist([procedure.run(catalog, **given, **options)])
    table = table_named(catalog, given.pop("table", None))
    if "options" in given:
        table = table.copy(_options(given.pop("options")))
    result = procedure.run(table, **given)
    if result is None:
        return pa.table({"result": [True]})
    return pa.Table.from_pylist(result if isinstance(result, list) else [result])


def table_named(catalog: Catalog, name: object) -> Table:
    """Open the table that an argument names. Without a database, it is in ``default``."""
    text = _arguments.text("the argument table", name)
    return catalog.get_table(text if "." in text else f"default.{text}")


def _options(text: object) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in _arguments.text("options", text).split(",")]
    if not all(equals for _, equals, _ in pairs):
        raise InvalidArgument("options must look like 'key=value,other-key=value'")
    return {key.strip(): value.strip() for key, _, value in pairs}
