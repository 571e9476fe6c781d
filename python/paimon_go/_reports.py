"""What maintenance calls and `Scan.summary` return."""

from __future__ import annotations

import contextlib
import datetime as dt
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from ._arguments import EPOCH
from ._display._card import Card, Rows, Shown
from ._display._cells import amount, counted

NO_LIMIT = 2**31 - 1
"""The count that stands for no limit, in Java and in Go."""

FILES = pa.schema([("path", pa.string()), ("kind", pa.string()), ("size", pa.int64())])
HELD_BACK = pa.schema([("kind", pa.string()), ("name", pa.string()), ("snapshots", pa.int64()), ("bytes", pa.int64())])
USAGE = pa.schema([("holder", pa.string()), ("name", pa.string()), ("files", pa.int64()), ("bytes", pa.int64())])


@dataclass(frozen=True, repr=False)
class Summary(Shown):
    """How many rows a scan of changes inserts, updates and deletes."""

    inserted: int
    updated: int
    deleted: int
    columns: dict[str, int] | None
    """For each column outside the key, the updates that changed it. None if an update came without its old row."""

    def _card(self) -> Card:
        card = Card("Summary", f"{self.inserted:,} inserted, {self.updated:,} updated, {self.deleted:,} deleted")
        if self.columns and self.updated:
            counts = pa.table({"column": list(self.columns), "updates": list(self.columns.values())})
            card.tables.append(Rows(counts, most=len(counts)))
        return card


class Setting(NamedTuple):
    """A value that an expiry goes by, and where it came from."""

    value: int
    source: str
    """``argument``, ``default``, or ``table option`` or ``dynamic option`` and the option's key."""


@dataclass(frozen=True, repr=False)
class ExpiryPlan(Shown):
    """What an expiry would do."""

    snapshots: list[int]
    """The ids that would go, ascending."""
    files: pa.Table
    """Every file that would go, the snapshots' own included: ``path``, ``kind`` and ``size``."""
    bytes: int
    """The size of those files."""
    settings: dict[str, Setting]
    """``retain_max``, ``retain_min``, ``older_than_ms`` and ``max_deletes``."""
    held_back: pa.Table
    """Each consumer, limit, tag, branch or changelog that holds more: ``kind``, ``name``, ``snapshots``, ``bytes``."""
    external: pa.Table = field(default_factory=FILES.empty_table)
    """Those of the `files` that lie outside the table's directory, where a copy of the table would share them."""

    def _card(self) -> Card:
        ids = f" ({self.snapshots[0]} to {self.snapshots[-1]})" if self.snapshots else ""
        what = f"{counted(len(self.snapshots), 'snapshot')}{ids}, {amount(len(self.files), self.bytes)}"
        facts = {name: f"{_setting(name, value)} ({source})" for name, (value, source) in self.settings.items()}
        if len(self.external):
            external = amount(len(self.external), sum(self.external["size"].to_pylist()))
            facts["external"] = f"{external} outside the table's directory"
        tables = Rows(by_kind(self.files), "Would be deleted"), Rows(self.held_back, "Held back")
        return Card("ExpiryPlan", f"to expire {what}", facts, [rows for rows in tables if len(rows.data)])


@dataclass(frozen=True)
class Expiry:
    """What an expiry did."""

    snapshots: list[int]
    """The ids that went, ascending."""
    remaining: int
    """How many more only ``max_deletes`` kept."""
    files: int
    """How many files were deleted."""
    bytes: int
    """The recorded size of the files that were due."""
    absent: int
    """How many files were due but already gone. An object store does not always tell."""


@dataclass(frozen=True, repr=False)
class Removal(Shown):
    """What deleting tags, a branch or consumers did, or in a dry run would do."""

    names: list[str]
    """The tags, branches or consumers."""
    files: pa.Table
    """Every file that went, their own included: ``path``, ``kind`` and ``size``."""
    bytes: int
    """The size of those files."""
    incomplete: list[str]
    """Why files that may be unused were left. Each reason was also a warning."""

    def _card(self) -> Card:
        facts = {"incomplete": "; ".join(self.incomplete)} if self.incomplete else {}
        return Card("Removal", f"of {self.names}: {amount(len(self.files), self.bytes)}", facts)


@dataclass(frozen=True)
class Problem:
    """A file that is not as a snapshot, tag, branch or changelog needs it."""

    path: str
    kind: str
    """``missing``, ``wrong-size`` or ``damaged``."""
    detail: str
    needed_by: list[str]
    """Such as ``snapshot 7`` or ``tag nightly of branch dev``."""

    def __str__(self) -> str:
        return f"{self.path}: {self.detail}; needed by {', '.join(self.needed_by)}"


@dataclass(frozen=True, repr=False)
class Verification(Shown):
    """The outcome of `Table.verify`. It is true if the table is whole."""

    problems: list[Problem]
    files: int
    """How many files were checked."""
    bytes: int
    """The size of those files."""

    @property
    def ok(self) -> bool:
        """Whether there are no problems."""
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def _card(self) -> Card:
        verdict = f"{'ok' if self.ok else 'failed'}: {counted(len(self.problems), 'problem')}"
        tables = [Rows(listed(self.problems))] if self.problems else []
        return Card("Verification", f"{verdict} in {amount(self.files, self.bytes)}", tables=tables)


def listed(problems: list[Problem]) -> pa.Table:
    """Return a row for each problem."""
    return pa.Table.from_pylist([{**vars(one), "needed_by": ", ".join(one.needed_by)} for one in problems])


def by_kind(files: pa.Table) -> pa.Table:
    """Return the number and the size of the files of each kind."""
    sizes: dict[str, list[int]] = {}
    for kind, length in zip(files["kind"].to_pylist(), files["size"].to_pylist(), strict=True):
        sizes.setdefault(kind, []).append(length or 0)
    return pa.table(
        {"kind": list(sizes), "files": list(map(len, sizes.values())), "bytes": list(map(sum, sizes.values()))}
    )


def _setting(name: str, value: int) -> str:
    if name == "older_than_ms":
        with contextlib.suppress(OverflowError):
            return f"{value}, which is {EPOCH + dt.timedelta(milliseconds=value):%Y-%m-%d %H:%M:%S} UTC"
    return "no limit" if value == NO_LIMIT else str(value)


def expiry_plan(reply: dict[str, Any]) -> ExpiryPlan:
    """Wrap Go's plan."""
    return ExpiryPlan(
        snapshots=reply["ids"],
        files=pa.Table.from_pylist(reply["files"], FILES),
        bytes=reply["bytes"],
        settings={name: Setting(**setting) for name, setting in reply["settings"].items()},
        held_back=pa.Table.from_pylist(reply["held_back"], HELD_BACK),
        external=pa.Table.from_pylist(reply["external"], FILES),
    )


def removal(reply: dict[str, Any]) -> Removal:
    """Wrap Go's removal."""
    return Removal(reply["names"], pa.Table.from_pylist(reply["files"], FILES), reply["bytes"], reply["incomplete"])
