"""One table. Its methods are short: each job has a module of its own."""

from __future__ import annotations

from collections.abc import Generator, Sequence

import pyarrow as pa

from . import _arguments, _follow
from ._arguments import Location, Options, TimeOrAge
from ._blobs import Blobs
from ._boundary._native import call
from ._buckets import Buckets
from ._display._card import Card, Rows, Shown
from ._erasure import Erasing
from ._errors import InvalidArgument, PaimonError
from ._filtering._filters import Filter
from ._follow import OnOverwrite
from ._history import History
from ._maintenance import Maintenance
from ._partition_expiry import ExpiringPartitions
from ._ranges import Between, Bound, Mode
from ._repair import Repairing
from ._scan import Scan, open_scan
from ._undo import Undoing
from ._writing import Writing


class Table(Blobs, Buckets, Erasing, ExpiringPartitions, History, Maintenance, Repairing, Undoing, Writing, Shown):
    """A Paimon table. It always sees the latest snapshot and schema.

    A table can be pickled, shared between threads and used after a fork. Its pickle holds the options that it was
    opened with, credentials included. One that came from a server or with a lock keeps to its catalog.

    Args:
        location: The table's directory, as a path or a URL.
        options: Options under Java's keys, such as ``branch``, ``scan.tag-name`` or ``s3.endpoint``. They apply on top
            of the stored ones, and are not stored.

    Raises:
        NotFound: There is no table at that location, or it has no such branch.
    """

    def __init__(self, location: Location, options: Options | None = None) -> None:
        self._open(_arguments.location("location", location), _arguments.options(options))

    def _card(self) -> Card:
        """Describe the table from its metadata. A failure to read is shown, and never raised."""
        card = Card("Table", self._entry.get("name", self.location))
        try:
            described, schema = self._call("table.describe"), self.schema
            card.facts = {"branch": described["branch"], "latest snapshot": str(self.latest_snapshot_id or "none")}
        except PaimonError as error:
            card.facts = {"cannot be read": str(error)}
            return card
        card.facts["primary key"] = ", ".join(described["primary_keys"]) or "none"
        if described["partition_keys"]:
            card.facts["partitioned by"] = ", ".join(described["partition_keys"])
        kinds = [f"{field.type}{'' if field.nullable else ' not null'}" for field in schema]
        card.tables.append(Rows(pa.table({"column": schema.names, "type": kinds}), most=len(schema)))
        if options := described["options"]:
            card.tables.append(
                Rows(pa.table({"option": list(options), "value": list(options.values())}), most=len(options))
            )
        return card

    def copy(self, options: Options | None = None) -> Table:
        """Return the same table with more options. Nothing is stored, and this object stays as it is."""
        given = _arguments.options(options)
        reference = self._reference(self._location, {**self._given_options, **given})
        return Table._from(call(self._OPEN, None, {**reference, "given": given}))

    @property
    def location(self) -> str:
        """The table's absolute path or URL."""
        return self._location

    @property
    def branch(self) -> str:
        """The branch that this object reads and writes: ``main`` unless another was asked for."""
        return str(self._call("table.describe")["branch"])

    @property
    def schema(self) -> pa.Schema:
        """The latest schema."""
        return self._stored_schema()

    @property
    def primary_keys(self) -> list[str]:
        """The primary key's columns; none for an append table."""
        return list(self._call("table.describe")["primary_keys"])

    @property
    def partition_keys(self) -> list[str]:
        """The columns that the table is partitioned by."""
        return list(self._call("table.describe")["partition_keys"])

    @property
    def options(self) -> dict[str, str]:
        """The stored options, with those given to this object on top. Credentials are left out."""
        return dict(self._call("table.describe")["options"])

    @property
    def latest_snapshot_id(self) -> int | None:
        """The newest snapshot's id, or None before the first commit."""
        return self._call("table.latest_snapshot_id") or None

    # Reading

    def scan(
        self,
        *,
        columns: Sequence[str] | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        snapshot: int | None = None,
        tag: str | None = None,
        timestamp: TimeOrAge | None = None,
    ) -> Scan:
        """Return the table's rows, now or as they were. Nothing is read until the scan is consumed.

        Args:
            columns: The columns, in the order wanted. None means all; ``[]`` means none, with the row count kept.
            filter: A SQL condition, pyarrow-style tuples or a pyarrow expression. It is always applied exactly.
            limit: The most rows to return.
            snapshot: Read this snapshot rather than the latest.
            tag: Read this tag.
            timestamp: Read the last snapshot committed at or before this time: a datetime, an age, or text such as
                ``"2024-03-10 14:30"`` or ``"7d"``. Without a zone it is local.

        Raises:
            NotFound: The snapshot, tag or time is not in the table, or no longer is.
            InvalidArgument: A column is unknown, the filter is wrong, or more than one version is chosen.
            Unsupported: The table needs a feature that this client lacks.
        """
        return open_scan(self, "", columns, filter, limit, snapshot=snapshot, tag=tag, timestamp=timestamp)

    def audit_log(
        self,
        *,
        columns: Sequence[str] | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        snapshot: int | None = None,
        tag: str | None = None,
        timestamp: TimeOrAge | None = None,
        between: Between | None = None,
        mode: Mode = "auto",
        commit_info: bool = False,
    ) -> Scan:
        """Return rows with their kind of change, in a first column ``rowkind``: ``+I``, ``-U``, ``+U`` or ``-D``.

        Without `between` there is one row a key, its last change: that is not the history. For the history, ask for
        ``between=(None, None)``. The arguments that are not listed here are those of `scan`.

        Args:
            between: The changes after the first end, up to and including the second. An int is a snapshot id, a string
                a tag, a datetime or a date an instant, a timedelta an age, and None
                the oldest change kept or the latest.
            mode: Where a range's changes come from. ``delta`` is what each commit wrote, ``changelog`` what the
                changelog producer recorded, and ``diff`` Java's difference between the two ends. ``auto`` is ``diff``
                between two tags, else ``changelog`` if the table has a producer, else ``delta``. ``exact`` is what each
                commit really changed, in any table: an update is ``-U`` and ``+U`` with the whole old and new row, and
                an unchanged row is not shown. ``net`` is the same between the two ends.
            commit_info: Add columns that say which commit made each change.

        Raises:
            NotFound: The range reaches into commits that have expired.
        """
        return open_scan(
            self,
            "audit_log",
            columns,
            filter,
            limit,
            snapshot=snapshot,
            tag=tag,
            timestamp=timestamp,
            between=between,
            mode=mode,
            commit_info=commit_info,
        )

    def follow(
        self,
        consumer: str | None = None,
        *,
        start: Bound = None,
        poll_seconds: float = 1.0,
        stop_at_latest: bool = False,
        max_commits: int = 1,
        on_overwrite: OnOverwrite = "diff",
        columns: Sequence[str] | None = None,
        filter: Filter | None = None,
        mode: Mode = "auto",
        commit_info: bool = False,
    ) -> Generator[Scan, None, None]:
        """Yield the audit log of each new commit, in order, and wait for more. Commits without changes yield nothing.

        It begins at the consumer's saved place, else after `start`, else with the whole table as ``+I``. The arguments
        that are not listed here are those of `audit_log`.

        Args:
            consumer: A name under which the place is saved with the table. It moves each time that the loop comes back
                for more, so a crash repeats at most one scan and skips none. Expiry keeps what it has yet to read.
            start: The last snapshot, tag or time whose changes are not wanted; 0 means from the first commit.
            poll_seconds: How long to sleep when there is no new commit.
            stop_at_latest: End when there is no new commit, instead of waiting.
            max_commits: The most commits in one scan.
            on_overwrite: Give an overwrite as its ``diff``, ``skip`` it, or stop there with an ``error``.

        Raises:
            NotFound: The next commit has expired, or the table was rolled back.
            InvalidArgument: An argument is wrong, or there is an overwrite and `on_overwrite` is ``error``.
        """
        request = {"on_overwrite": on_overwrite, "mode": mode, "commit_info": commit_info}
        return _follow.follow(
            self, consumer, start, poll_seconds, stop_at_latest, max_commits, columns, filter, request
        )

    def system_table(
        self,
        name: str,
        columns: Sequence[str] | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        *,
        snapshot: int | None = None,
        tag: str | None = None,
        timestamp: TimeOrAge | None = None,
        between: Between | None = None,
    ) -> Scan:
        """Return one of Paimon's system tables, such as ``snapshots`` or ``files``.

        See `audit_log` for the arguments. ``manifests``, ``files``, ``partitions``, ``ro`` and ``binlog`` travel in
        time, and ``binlog`` takes `between`.

        Raises:
            NotFound: There is no system table of that name.
            InvalidArgument: The system table has no use for a selector that was given.
        """
        if not _arguments.text("name", name):
            raise InvalidArgument('a system table needs a name, such as "snapshots"')
        return open_scan(
            self, name, columns, filter, limit, snapshot=snapshot, tag=tag, timestamp=timestamp, between=between
        )
