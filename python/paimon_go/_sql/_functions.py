"""The table functions, which tell of a table's past."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from .._errors import InvalidArgument
from .._ranges import Between, instant
from .._scan import Scan

if TYPE_CHECKING:
    from .._table import Table

Given = dict[str, Any]


class Function(NamedTuple):
    """A function's arguments after the table, in their order, and how it answers for a table."""

    arguments: list[str]
    answer: Callable[[Table, Given], Scan | pa.Table]


def _between(given: Given) -> Between:
    """Take the range out of the arguments. Text is a tag for ``after``, and for an ``until`` that goes with that."""
    after, since, until = (given.pop(name, None) for name in ("after", "since", "until"))
    after, since, until = map(_age_if_interval, (after, since, until))
    if after is not None and since is not None:
        raise InvalidArgument("after and since both give the start of the range; leave one out")
    if after is not None:
        return after, until
    return instant(since, "since"), instant(until, "until") if isinstance(until, str) else until


def _age_if_interval(value: Any) -> Any:
    if not isinstance(value, pa.MonthDayNano):
        return value
    if value.months:
        raise InvalidArgument("a month has no fixed length; give the interval in days")
    return dt.timedelta(days=value.days, microseconds=value.nanoseconds // 1000)


def _over_range(method: str) -> Callable[[Table, Given], Any]:
    """Return what calls one of a table's methods with the range, and with the other arguments as they are."""

    def answer(table: Table, given: Given) -> Any:
        between = _between(given)
        return getattr(table, method)(between=between, **given)

    return answer


_exact_changes: Callable[[Table, Given], Scan] = _over_range("changes")


def _changes(table: Table, given: Given) -> Scan:
    if "since" not in given and "net" not in given:
        return table.audit_log(between=(given.pop("after", None), given.pop("until", None)), **given)
    if "mode" not in given and "commit_info" not in given:
        return _exact_changes(table, given)
    if "net" in given:
        raise InvalidArgument("net already chooses the mode and the columns; leave mode and commit_info out")
    between = _between(given)
    return table.audit_log(between=between, **{"mode": "exact", **given})


def _summary(table: Table, given: Given) -> pa.Table:
    summary = _exact_changes(table, given).summary()
    counts = {name: pa.array([getattr(summary, name)], pa.int64()) for name in ("inserted", "updated", "deleted")}
    columns = pa.array([list((summary.columns or {}).items())], pa.map_(pa.string(), pa.int64()))
    return pa.table({**counts, "columns": columns})


FUNCTIONS = {
    "paimon_changes": Function(
        ["after", "until", "mode", "commit_info", "since", "net", "filter", "columns"], _changes
    ),
    "paimon_blame": Function(["after", "until", "since", "filter", "columns"], _over_range("blame")),
    "paimon_versions": Function(["after", "until", "since", "filter", "columns"], _over_range("versions")),
    "paimon_summary": Function(["after", "until", "since", "net", "filter", "columns"], _summary),
    "paimon_history": Function(["limit", "after", "until", "since", "columns"], _over_range("history")),
}
