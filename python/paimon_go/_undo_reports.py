"""What the calls that undo return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from ._display._card import Card, Rows, Shown
from ._display._cells import amount, counted
from ._reports import by_kind, removal


@dataclass(frozen=True, repr=False)
class UndoPlan(Shown):
    """What a restore or a revert would do."""

    action: Literal["restore", "revert"]
    target: int
    """The snapshot to restore, or the write to take back."""
    inserted: int
    updated: int
    deleted: int
    reuses_files: bool
    """Whether the snapshot's files would be used as they are, so that no data file is written."""
    conflicts: int
    """How many keys, or rows of an append table, have changed again since. The three counts leave them out."""
    conflict_keys: list[str]
    """The first 20 of those, each as a SQL condition."""
    dropped_columns: list[str]
    """The columns that the snapshot had, and that would not come back."""

    def _card(self) -> Card:
        counts = f"{self.inserted:,} inserted, {self.updated:,} updated, {self.deleted:,} deleted"
        card = Card("UndoPlan", f"to {self.action} snapshot {self.target}: {counts}")
        if self.reuses_files:
            card.facts["data"] = "the snapshot's files are reused"
        if self.dropped_columns:
            card.facts["stay dropped"] = ", ".join(self.dropped_columns)
        if self.conflicts:
            card.facts["changed again since"] = counted(self.conflicts, "row")
            card.tables.append(Rows(pa.table({"conflict": self.conflict_keys})))
        return card


@dataclass(frozen=True, repr=False)
class HistoryChange(Shown):
    """What a rollback or a fast-forward did, or in a dry run would do."""

    dry_run: bool
    previous_snapshot_id: int | None
    """The latest snapshot before it."""
    snapshot_id: int
    """The latest snapshot after it."""
    published: list[int]
    """The snapshots that came from the branch."""
    snapshots: list[int]
    """The snapshots that went."""
    changelogs: list[int]
    """The long-lived changelogs that went."""
    schemas: list[int]
    """The schemas that went. A rollback removes none."""
    tags: list[str]
    """The tags that went."""
    consumers: list[str]
    """The consumers that have read snapshots which went. Move each with `Table.reset_consumer`."""
    files: pa.Table
    """Every file that went: ``path``, ``kind`` and ``size``."""
    bytes: int
    """The size of those files."""
    incomplete: list[str]
    """Why files that may be unused were left. Each reason was also a warning."""

    def _card(self) -> Card:
        moves, removed = ("would move", "would remove") if self.dry_run else ("moved", "removed")
        facts = {
            "publishes": _ids("snapshot", self.published),
            f"{removed} snapshots": _ids("snapshot", self.snapshots),
            f"{removed} changelogs": _ids("changelog", self.changelogs),
            f"{removed} schemas": _ids("schema", self.schemas),
            f"{removed} tags": ", ".join(self.tags),
            f"{removed} files": amount(len(self.files), self.bytes) if len(self.files) else "",
            "consumers to reset": ", ".join(self.consumers),
            "incomplete": "; ".join(self.incomplete),
        }
        return Card(
            "HistoryChange",
            f"{moves} from snapshot {self.previous_snapshot_id or 'none'} to {self.snapshot_id}",
            {name: fact for name, fact in facts.items() if fact},
            [Rows(by_kind(self.files))] if len(self.files) else [],
        )


def _ids(noun: str, ids: list[int]) -> str:
    if len(ids) < 2:
        return "".join(map(str, ids))
    return f"{ids[0]} to {ids[-1]} ({counted(len(ids), noun)})"


def history_change(reply: dict[str, Any], dry_run: bool) -> HistoryChange:
    """Wrap Go's report."""
    freed = removal(reply.pop("removal"))
    reply["previous_snapshot_id"] = reply["previous_snapshot_id"] or None
    return HistoryChange(dry_run, **reply, files=freed.files, bytes=freed.bytes, incomplete=freed.incomplete)
