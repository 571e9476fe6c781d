"""Java's procedures that compact a table, rescale it and expire its partitions."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import _arguments
from .._errors import InvalidArgument, PaimonError, Unsupported, warn

if TYPE_CHECKING:
    from .._catalog import Catalog
    from .._table import Table


def _compact(
    table: Table,
    partitions: str | None = None,
    order_strategy: str | None = None,
    order_by: str | None = None,
    where: str | None = None,
    compact_strategy: str = "full",
) -> None:
    if partitions is not None and where is not None:
        raise InvalidArgument("compact takes partitions or where, not both")
    strategy = _choice("order_strategy", order_strategy or ("order" if order_by else "none"), "none", "order", "zorder")
    if (strategy == "none") != (order_by is None):
        raise InvalidArgument("order_by goes with the order_strategy 'order' or 'zorder', and they need it")
    table.compact(
        where if partitions is None else _partitions(partitions),
        sort_by=None
        if order_by is None
        else [name.strip() for name in _arguments.text("order_by", order_by).split(",")],
        zorder=strategy == "zorder",
        minor=_choice("compact_strategy", compact_strategy, "full", "minor") == "minor",
    )


def _compact_database(
    catalog: Catalog,
    including_databases: str = ".*",
    including_tables: str = ".*",
    excluding_tables: str = "",
    compact_strategy: str = "full",
    **given: Any,
) -> dict[str, Any]:
    databases = _expression("including_databases", including_databases)
    included = _expression("including_tables", including_tables)
    excluded = _expression("excluding_tables", excluding_tables)
    minor = _choice("compact_strategy", compact_strategy, "full", "minor") == "minor"
    # Flink and Spark have a name each for the options. The mode says only how Flink spreads the work.
    options = given.get("table_options", {}) | given.get("options", {})
    names = [
        f"{db}.{name}"
        for db in filter(databases.fullmatch, catalog.list_databases())
        for name in catalog.list_tables(db)
    ]
    names = [name for name in names if included.fullmatch(name) and not excluded.fullmatch(name)]
    failed = 0
    for name in names:
        try:
            catalog.get_table(name).copy(options).compact(minor=minor)
        except PaimonError as error:
            warn(f"{name} is not compacted: {error}")
            failed += 1
    return {"result": f"Compact database finished. Success: {len(names) - failed}, Failed: {failed}"}


def _expression(name: str, value: object) -> re.Pattern[str]:
    try:
        return re.compile(_arguments.text(name, value))
    except re.error as error:
        raise InvalidArgument(f"{name} must be a regular expression, such as 'logs.*': {error}") from None


def _choice(name: str, value: object, *choices: str) -> str:
    chosen = _arguments.text(name, value).strip().lower()
    if chosen not in choices:
        raise Unsupported(f"compact does not support the {name} {chosen!r}; choose from {', '.join(choices)}")
    return chosen


def _partitions(text: object) -> list[dict[str, str]]:
    """Read 'a=1,b=2;a=3'. Spark wants text in quotes there, and Flink without."""
    specs = [[pair.partition("=") for pair in one.split(",")] for one in _arguments.text("partitions", text).split(";")]
    if not all(equals for pairs in specs for _, equals, _ in pairs):
        raise InvalidArgument("partitions must look like 'day=2024-03-10,hour=1;day=2024-03-11'")
    return [{key.strip(): value.strip().strip("'\"") for key, _, value in pairs} for pairs in specs]


def _rescale(
    table: Table,
    bucket_num: int | None = None,
    partition: str | None = None,
    partitions: str | None = None,
    where: str | None = None,
    **_parallelism: Any,
) -> None:
    # Flink calls the argument partition, and Spark partitions.
    if sum(chosen is not None for chosen in (partition, partitions, where)) > 1:
        raise InvalidArgument("rescale takes only one of partition, partitions and where")
    named = partition or partitions
    table.rescale(bucket_num, where=where if named is None else _partitions(named))


def _compact_manifest(table: Table, dry_run: bool = False) -> dict[str, Any]:
    if dry_run:
        return {"result": bool(table.compact_manifests(dry_run=True))}
    table.compact_manifests()
    return {"result": True}


def _expire_partitions(table: Table, **given: Any) -> list[dict[str, Any]]:
    keys = table.partition_keys
    names = [
        ", ".join(f"{key}={value}" for key, value in zip(keys, values, strict=True))
        for values in table.expire_partitions(**given).details["values"].to_pylist()
    ]
    return [{"expired_partitions": name} for name in names or ["No expired partitions."]]


COMPACT_DATABASE = (
    _compact_database,
    "including_databases mode including_tables excluding_tables table_options -partition_idle_time compact_strategy "
    "options",
)
PROCEDURES: dict[str, tuple[Callable[..., Any], str]] = {
    "compact": (
        _compact,
        "partitions order_strategy order_by options where -partition_idle_time compact_strategy",
    ),
    "rescale": (_rescale, "bucket_num partition scan_parallelism sink_parallelism partitions where"),
    "compact_manifest": (_compact_manifest, "options dry_run"),
    "expire_partitions": (
        _expire_partitions,
        "expiration_time timestamp_formatter timestamp_pattern expire_strategy max_expires options dry_run",
    ),
}
