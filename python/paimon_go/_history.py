"""The questions that people ask of a table's past."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from . import _arguments
from ._arguments import TimeOrAge
from ._boundary import _native
from ._boundary._opened import OpenedTable
from ._display._commits import as_commits
from ._errors import InvalidArgument, Unsupported
from ._filtering import _filters
from ._filtering._filters import Filter
from ._ranges import Between, bounds, explaining_times, parse_time
from ._scan import Scan

Bounds = list[dict[str, object]]

# A range that every table has, and that costs nothing to pin.
_NO_COMMITS: Bounds = [{"snapshot": 0}, {"snapshot": 0}]


class History(OpenedTable):
    """The part of `Table` that tells what changed, when and by which commit."""

    def changes(
        self,
        since: TimeOrAge | None = None,
        until: TimeOrAge | None = None,
        *,
        net: bool = False,
        filter: Filter | None = None,
        between: Between | None = None,
        columns: Sequence[str] | None = None,
    ) -> Scan:
        """Return exactly what each commit changed, with whole old and new rows and the commit's columns.

        A new row is ``+I`` and a deleted one ``-D``. An update is ``-U`` with the old row, then ``+U`` with the new.

        Args:
            since: Only the commits after this time: a datetime, an age, or text such as ``"2024-03-10"`` or ``"7d"``.
                None means all that are kept.
            until: Only the commits up to this time. None means the latest.
            net: Compare only the two ends of the range. Such rows belong to no commit, and lack its columns.
            filter: A SQL condition, tuples or a pyarrow expression, applied to each row as it is shown.
            between: In place of the times, the range as `audit_log` takes it, such as two snapshot ids or tags.
            columns: The columns of the result, in the order wanted.

        Raises:
            NotFound: The range needs a snapshot that has expired.
        """
        operation = "table.net_changes" if _arguments.flag("net", net) else "table.changes"
        with explaining_times(*_ends(between)):
            return self._pin(
                operation, _range(since, until, between), _arguments.optional_names("columns", columns), filter
            )

    def blame(
        self,
        filter: Filter | None = None,
        *,
        since: TimeOrAge | None = None,
        until: TimeOrAge | None = None,
        between: Between | None = None,
        columns: Sequence[str] | None = None,
    ) -> Scan:
        """Return a row for each changed cell: the key, ``rowkind``, ``_column``, ``_old``, ``_new`` and the commit.

        The values are text, and null stays null. An insert or a delete changes the cells that are not null. The
        arguments that are not listed here are those of `changes`.

        Args:
            filter: It may use the result's columns and the table's. On the table's, it keeps the changes whose old row
                or new row passes.
            columns: The table's columns to look at, the result's columns to return, or both.
        """
        ends, names = _range(since, until, between), _arguments.optional_names("columns", columns)
        with explaining_times(*_ends(between)):
            if filter is None or isinstance(filter, str):
                return self._pin("table.blame", ends, names, filter)
            return self._blame_by_expression(ends, names, filter)

    def versions(
        self,
        filter: Filter | None = None,
        *,
        since: TimeOrAge | None = None,
        until: TimeOrAge | None = None,
        between: Between | None = None,
        columns: Sequence[str] | None = None,
    ) -> Scan:
        """Return every version of each row, with ``_valid_from``, ``_valid_to``, ``_from_snapshot``, ``_to_snapshot``.

        A version holds from its first snapshot up to, and without, its last. One that is older than the range starts at
        the snapshot that the range starts after. One that is current at the range's end has null for its own. The
        arguments that are not listed here are those of `changes`.

        Args:
            filter: It chooses among the versions, and never moves the ends of one.
        """
        with explaining_times(*_ends(between)):
            return self._pin(
                "table.versions", _range(since, until, between), _arguments.optional_names("columns", columns), filter
            )

    def history(
        self,
        limit: int | None = None,
        *,
        since: TimeOrAge | None = None,
        until: TimeOrAge | None = None,
        between: Between | None = None,
        columns: Sequence[str] | None = None,
    ) -> pa.Table:
        """Return a row for each commit that is kept, newest first.

        The columns are ``id``, ``time``, ``kind``, ``user``, ``operation``, ``properties``, ``rows_inserted``,
        ``rows_updated`` and ``rows_deleted``. What a commit did not record is null. The arguments that are not listed
        here are those of `changes`.

        Args:
            limit: The most commits to list. No others are read.
        """
        with explaining_times(*_ends(between)):
            ends = _range(since, until, between)
            commits = self._call(
                "table.history", limit=limit, between=ends, columns=_arguments.optional_names("columns", columns)
            )
        return as_commits(_native.to_table(commits))

    def _pin(self, operation: str, ends: Bounds, names: list[str] | None, filter: Filter | None = None) -> Scan:
        if filter is None or isinstance(filter, str):
            return Scan(self, self._call(operation, between=ends, columns=names, filter=filter))
        # What Go can take of a pyarrow filter depends on the schema, so the scan is pinned first and narrowed after.
        return Scan(self, self._call(operation, between=ends))._refine(names, filter)

    def _blame_by_expression(self, ends: Bounds, names: list[str] | None, filter: Filter) -> Scan:
        """Return a blame whose filter may use columns that its rows lack, and that only Go can then apply."""
        own = self._pin("table.blame", _NO_COMMITS, None).schema
        stored = self._stored_schema()
        others = [field for field in stored if field.name not in own.names]
        usable = pa.schema([*own, *others])
        expression = _filters.to_expression(filter, usable)
        tree, left_to_pyarrow = _filters.share_out(expression, usable)
        if left_to_pyarrow is None:
            return Scan(self, self._call("table.blame", between=ends, columns=names, filter=tree))
        if tree is not None and any(field.name in left_to_pyarrow for field in others):
            raise Unsupported("only pyarrow can evaluate this filter, and a blame's rows lack its columns; use SQL")
        wanted = self._pin("table.blame", _NO_COMMITS, names).schema.names
        whole = self._pin("table.blame", ends, list(dict.fromkeys([*own.names, *(names or [])])))
        return whole._refine(wanted, expression)


def _ends(between: Between | None) -> Between:
    return between if isinstance(between, (tuple, list)) else (None, None)


def _range(since: TimeOrAge | None, until: TimeOrAge | None, between: Between | None) -> Bounds:
    if between is None:
        times = {"since": since, "until": until}
        return [{} if time is None else {"timestamp_ms": parse_time(time, name)} for name, time in times.items()]
    if since is not None or until is not None:
        raise InvalidArgument("between already gives both ends of the range; leave since and until out")
    return bounds(between)
