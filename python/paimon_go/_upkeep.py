"""Maintaining all of a catalog's tables at once."""

from __future__ import annotations

import base64
import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from . import _arguments
from ._arguments import Location
from ._boundary._opened import Opened
from ._display._card import Card, Rows, Shown
from ._display._cells import counted, size
from ._errors import InvalidArgument, PaimonError, error_of, warn

STATUSES = ("done", "failed", "unfinished", "excluded")
STEP_NOUNS = {
    "partitions": "partition",
    "compaction": "compacted file",
    "tags": "tag",
    "consumers": "consumer",
    "snapshots": "snapshot",
    "changelogs": "changelog",
    "pins": "pin",
    "orphans": "orphan",
}
"""What each step counts."""

# Go refuses a policy of this size, so that a file given by mistake is not read whole.
_POLICY_BYTES_READ = 2 << 20


@dataclass(frozen=True)
class MaintenanceStep:
    """What one step did to one table."""

    step: str
    """``partitions``, ``compaction``, ``tags``, ``consumers``, ``snapshots``, ``changelogs``, ``pins``, ``orphans``."""
    count: int
    """How many of those went, or how many files a compaction replaced."""
    names: list[str]
    """The partitions, tags, consumers or pins."""
    files_freed: int
    bytes_freed: int


@dataclass(frozen=True)
class MaintainedTable:
    """What maintenance did to one table."""

    table: str
    status: Literal["done", "failed", "unfinished", "excluded"]
    """``unfinished`` says that `max_duration` ran out."""
    steps: list[MaintenanceStep]
    """Those that did something, even if a later one failed."""
    warnings: list[str]
    error: PaimonError | None
    seconds: float

    @property
    def summary(self) -> str:
        """What was done, in a few words."""
        counts = {step.step: step.count for step in self.steps}
        return described({**counts, "bytes_freed": sum(step.bytes_freed for step in self.steps)})


@dataclass(frozen=True, repr=False)
class MaintenanceReport(Shown):
    """What `Catalog.maintain` did, or in a dry run would do. It is true if no table failed."""

    tables: list[MaintainedTable]
    totals: dict[str, int]
    """The number of ``tables`` and of each status, each step's count, ``files_freed`` and ``bytes_freed``."""
    seconds: float
    dry_run: bool

    @property
    def ok(self) -> bool:
        """Whether no table failed."""
        return not self.totals["failed"]

    def __bool__(self) -> bool:
        return self.ok

    @property
    def summary(self) -> str:
        """The totals, in one line."""
        others = ", ".join(f"{self.totals[status]:,} {status}" for status in STATUSES[1:] if self.totals[status])
        tables = counted(self.totals["tables"], "table") + (f" ({others})" if others else "")
        return f"{'dry run on ' if self.dry_run else ''}{tables}: {described(self.totals)}"

    def _card(self) -> Card:
        notable = [one for one in self.tables if one.steps or one.status in ("failed", "unfinished")]
        rows = [
            {"table": one.table, "status": one.status, "what": str(one.error or one.summary)}
            for one in sorted(notable, key=lambda one: one.error is None)
        ]
        return Card("MaintenanceReport", self.summary, tables=[Rows(pa.Table.from_pylist(rows))] if rows else [])


def described(counts: Mapping[str, int]) -> str:
    """Put the counts of some steps, and ``bytes_freed``, into words."""
    parts = [counted(counts[step], noun) for step, noun in STEP_NOUNS.items() if counts.get(step)]
    if counts["bytes_freed"]:
        parts.append(f"{size(counts['bytes_freed'])} freed")
    return ", ".join(parts) or "nothing to do"


class Upkeep(Opened):
    """The method of `Catalog` that keeps its tables tidy."""

    def maintain(
        self,
        names: str | Sequence[str] | None = None,
        *,
        policy: Location | None = None,
        dry_run: bool = False,
        jobs: int | None = None,
        max_duration: dt.timedelta | str | None = None,
    ) -> MaintenanceReport:
        """Expire partitions, compact where it pays, and remove old tags, consumers, snapshots, changelogs and orphans.

        Each table goes by its own options. One that fails stops no other: it is in the report, and a warning.

        Args:
            names: Databases or tables. The default is all.
            policy: The path of a TOML file of rules by name pattern, which lie over the tables' options.
            dry_run: Preview each step on the tables as they are, and change nothing.
            jobs: How many tables to work on at once. The default is 4.
            max_duration: Stop after this long, such as ``"30 min"``. The next run carries on.

        Raises:
            InvalidArgument: The policy is wrong, and the message names its key. Nothing was changed.
        """
        report = self._maintain(names, policy, dry_run, jobs, max_duration)
        for one in report.tables:
            for message in one.warnings:
                warn(f"{one.table}: {message}")
            if one.error is not None:
                warn(f"the maintenance of {one.table} failed: {one.error}")
        return report

    def _maintain(
        self, names: object, policy: object, dry_run: bool, jobs: int | None, max_duration: object
    ) -> MaintenanceReport:
        if names is not None:
            names = _arguments.name_or_names("names", names)
            if not names:
                raise InvalidArgument("names is empty; to mean every table, leave it out")
        if jobs == 0:
            raise InvalidArgument("jobs is 0; it must be 1 or more")
        reply = self._call(
            "catalog.maintain",
            names=names,
            policy=None if policy is None else _read_policy(_arguments.location("policy", policy)),
            dry_run=_arguments.flag("dry_run", dry_run),
            jobs=jobs,
            max_duration=_arguments.time_or_age("max_duration", max_duration),
        )
        return MaintenanceReport(list(map(_maintained, reply.pop("tables"))), **reply)


def _read_policy(path: str) -> str:
    try:
        with _arguments.local_path(path).open("rb") as file:
            return base64.b64encode(file.read(_POLICY_BYTES_READ)).decode()
    except OSError as error:
        raise InvalidArgument(f"the policy cannot be read, so nothing was changed: {error}") from None


def _maintained(reply: dict[str, Any]) -> MaintainedTable:
    steps = [MaintenanceStep(**step) for step in reply.pop("steps")]
    error = reply.pop("error")
    return MaintainedTable(steps=steps, error=error and error_of(**error), **reply)
