"""A table's history, as a `pyarrow.Table` that shows itself with a timeline."""

from __future__ import annotations

import ctypes
import sys

import pyarrow as pa

from ._card import Card, Rows, Shown
from ._cells import counted
from ._timeline import Timeline


class Commits(Shown, pa.Table):  # type: ignore[misc]
    """A `pyarrow.Table` in all but its display. Whatever is made of it, a pickle too, is a plain one."""

    def _card(self) -> Card:
        return Card(
            "History", counted(self.num_rows, "commit"), tables=[Rows(recorded(self))], timeline=Timeline.of(self)
        )


def recorded(commits: pa.Table) -> pa.Table:
    """Return a history without the columns that none of its commits has anything in."""
    names = [name for name in commits.column_names if not _is_blank(commits[name])]
    return commits.select(names if commits.num_rows and names else commits.column_names)


def _is_blank(column: pa.ChunkedArray) -> bool:
    if pa.types.is_map(column.type):
        return not any(column.to_pylist())
    return bool(column.null_count == len(column))


def as_commits(rows: pa.Table) -> pa.Table:
    """Return the same rows as `Commits`.

    pyarrow lets its table be subclassed, but has no call that puts rows into an instance of the subclass. So an empty
    instance trades its C fields with a new plain table. Both have the same fields, nobody else has seen either, and
    each field keeps exactly one owner, so that is a move whatever the fields are.
    """
    if sys.implementation.name != "cpython":
        return rows
    plain, commits = rows.slice(0), pa.Table.__new__(Commits)
    header = object.__basicsize__
    size = pa.Table.__basicsize__ - header
    filled, empty = (ctypes.string_at(id(table) + header, size) for table in (plain, commits))
    # In this order a Ctrl-C between the two can only leak the rows, and never free them twice.
    ctypes.memmove(id(plain) + header, empty, size)
    ctypes.memmove(id(commits) + header, filled, size)
    return commits
