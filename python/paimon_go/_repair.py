"""Mending a table that has lost files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from . import _arguments
from ._boundary._opened import OpenedTable
from ._display._card import Card, Rows, Shown
from ._display._cells import counted
from ._reports import Problem, listed

GIVEN_UP = pa.schema(
    [
        ("kind", pa.string()),
        ("path", pa.string()),
        ("rows", pa.int64()),
        ("partition", pa.string()),
        ("first_key", pa.string()),
        ("last_key", pa.string()),
        ("old_rows_return", pa.bool_()),
    ]
)


@dataclass(frozen=True, repr=False)
class Repair(Shown):
    """What `Table.repair` did, or in a dry run would do."""

    actions: list[str]
    """The steps, in order."""
    given_up: pa.Table
    """Each snapshot, manifest, data file or deletion vector that is given up: ``kind``, ``path``, ``rows`` (null if
    unknown), ``partition``, ``first_key``, ``last_key``, and ``old_rows_return``, which says that rows which it had
    replaced or deleted may be current again."""
    remaining: list[Problem]
    """The problems that are not mended."""
    dry_run: bool
    """Whether this is only a preview."""

    @property
    def rows(self) -> int:
        """How many stored rows are known to be given up."""
        return sum(loss["rows"] or 0 for loss in self.given_up.to_pylist() if loss["kind"] != "deletion-vector")

    @property
    def old_rows_return(self) -> bool:
        """Whether rows that had been replaced or deleted may be current again."""
        return any(self.given_up["old_rows_return"].to_pylist())

    @property
    def ok(self) -> bool:
        """Whether no problem remains."""
        return not self.remaining

    def _summary(self) -> str:
        if not self.actions and self.ok:
            return "nothing to repair"
        at_least = "at least " if self.given_up["rows"].null_count else ""
        parts = [f"{'would give' if self.dry_run else 'gave'} up {at_least}{counted(self.rows, 'row')}"]
        if self.old_rows_return:
            parts.append("replaced or deleted rows may be current again")
        return "; ".join([*parts, f"{counted(len(self.remaining), 'problem')} left"])

    def _card(self) -> Card:
        steps = {f"step {number}": action for number, action in enumerate(self.actions, 1)}
        tables = Rows(self.given_up, "Given up"), Rows(listed(self.remaining), "Not mended")
        return Card("Repair", self._summary(), steps, [rows for rows in tables if len(rows.data)])


class Repairing(OpenedTable):
    """The method of `Table` that mends it."""

    def repair(self, dry_run: bool = True, *, deep: bool = False) -> Repair:
        """Mend what `verify` finds on this branch, where that can be done, and say which rows are given up.

        It rewrites wrong hints, goes back past newest snapshots that are broken or lost, and commits a snapshot without
        the entries of lost files. What it takes out is kept in the directory ``set-aside``. If a backup has the lost
        files, put those back instead.

        Args:
            dry_run: Only False changes anything.
            deep: Also give up the files that only a deep `verify` finds to be damaged.
        """
        return self._repair(dry_run, deep=_arguments.flag("deep", deep))

    def _repair(self, dry_run: bool, **options: int) -> Repair:
        reply: dict[str, Any] = self._call("table.repair", repair=not _arguments.flag("dry_run", dry_run), **options)
        remaining = [Problem(**problem) for problem in reply["remaining"]]
        return Repair(reply["actions"], pa.Table.from_pylist(reply["given_up"], GIVEN_UP), remaining, reply["dry_run"])
