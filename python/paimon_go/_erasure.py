"""Erasing rows from every file of a table."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from . import _arguments
from ._arguments import TimeOrAge
from ._boundary._opened import OpenedTable
from ._display._card import Card, Rows, Shown
from ._display._cells import counted
from ._errors import InvalidArgument, Unsupported
from ._filtering import _filters
from ._filtering._filters import Filter


class Blocker(NamedTuple):
    """Something that holds a trace of erased rows, and that an erasure may not remove."""

    kind: str
    """``tag``, ``branch``, ``consumer``, ``orphan``, ``file``, ``directory``, ``snapshot`` or ``iceberg``."""
    name: str
    """A name or an id, or a path below the table with ``?`` in the place of each partition value."""
    reason: str
    """What it holds, and what to do about it."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}: {self.reason}"


@dataclass(frozen=True, repr=False)
class Erasure(Shown):
    """What `Table.erase` did, or in a dry run would do. It holds no value of any row."""

    rows: int
    """How many current rows go."""
    snapshots: list[int]
    """The snapshots that are expired, ascending. The erasure's own commits are not among them."""
    blocked_by: list[Blocker]
    """All that still holds a trace."""
    complete: bool
    """Whether a reading of all that is left found no trace or, in a dry run, whether nothing would block."""
    rows_by_history: int
    """How many of the `rows` do not match as they are now, and go because another version of their key does."""
    changelogs: list[int]
    """The long-lived changelogs that are expired, ascending."""
    orphans: int
    """How many orphan files are deleted."""
    dry_run: bool
    """Whether this is only a preview."""

    def _summary(self) -> str:
        if self.dry_run:
            verdict = "nothing would block it" if self.complete else "it would not be complete"
            return f"would erase {counted(self.rows, 'current row')}; {verdict}"
        return f"erased {counted(self.rows, 'current row')}; {'complete' if self.complete else 'not complete'}"

    def _facts(self) -> dict[str, str]:
        facts = {}
        if self.rows_by_history:
            facts["matched only by another version"] = counted(self.rows_by_history, "row")
        history = [
            _span(ids, noun) for ids, noun in ((self.changelogs, "changelog"), (self.snapshots, "snapshot")) if ids
        ]
        facts["history that it would cost" if self.dry_run else "history expired"] = " and ".join(history) or "none"
        if self.orphans:
            facts["orphans to delete" if self.dry_run else "orphans deleted"] = counted(self.orphans, "file")
        return facts

    def _card(self) -> Card:
        blockers = pa.Table.from_pylist([blocker._asdict() for blocker in self.blocked_by])
        tables = [Rows(blockers, "Blocked by")] if self.blocked_by else []
        return Card("Erasure", self._summary(), self._facts(), tables)


def _span(ids: list[int], noun: str) -> str:
    return f"{noun} {ids[0]}" if len(ids) == 1 else f"{counted(len(ids), noun)} ({ids[0]} to {ids[-1]})"


class Erasing(OpenedTable):
    """The method of `Table` that removes rows for good."""

    def erase(
        self,
        where: Filter,
        *,
        dry_run: bool = True,
        older_than: TimeOrAge = dt.timedelta(days=1),
        external_paths: bool = False,
    ) -> Erasure:
        """Remove every stored version of each key of which any kept version matches, and the history that has one.

        In a table without a key or row ids, it removes the stored rows that match. It never deletes a user's tag,
        branch or consumer, nor a young orphan: those that hold a trace are in ``blocked_by``, and ``complete`` is then
        false. Call it again with the same condition to finish one that was blocked or killed.

        Args:
            where: A filter as for `scan`. As SQL it may also name a dropped column. Its values are recorded nowhere.
            dry_run: Only False erases.
            older_than: Younger orphans stay, as in `remove_orphan_files`.
            external_paths: Says that no other table uses ``data-file.external-paths``, so orphans there can go too.

        Raises:
            InvalidArgument: The condition does not fit the table. The message does not quote it.
            Unsupported: Only pyarrow could evaluate the expression, or this client cannot write the table.
            Corrupt: The latest snapshot has a damaged file, or a snapshot or tag cannot be read. See `repair`.
        """
        reply = self._call(
            "table.erase",
            erase=not _arguments.flag("dry_run", dry_run),
            filter=self._condition_for_go(where),
            older_than=_arguments.time_or_age("older_than", older_than),
            external_paths=_arguments.flag("external_paths", external_paths),
        )
        return Erasure(blocked_by=[Blocker(**blocker) for blocker in reply.pop("blocked_by")], **reply)

    def _condition_for_go(self, where: Filter) -> object:
        _filters.refuse_empty("where", "" if where is None else where)
        if isinstance(where, str):
            return where
        schema = self._stored_schema()
        try:
            tree, left_to_pyarrow = _filters.share_out(_filters.to_expression(where, schema), schema)
        except InvalidArgument:
            tree = left_to_pyarrow = None
        # Raised out here, the error has no cause that could quote a value.
        if left_to_pyarrow is not None:
            raise Unsupported(
                "only pyarrow could evaluate this condition; check the types of its values, or write it as SQL"
            )
        if tree is None:
            raise InvalidArgument(
                f"the condition does not fit the table, whose columns are {', '.join(schema.names)}; an erasure "
                "repeats none of it, so give it to a scan to see the mistake"
            )
        return tree
