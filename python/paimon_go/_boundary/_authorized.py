"""Keeps with some rows the note that a catalog may have filtered or masked them.

Go puts the note in a scan's schema, and looks for it in what is written, so that no table gets its own masks back.
Frames and the results of SQL would lose it on the way.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

import pyarrow as pa

from ._native import Batches, Rows

# Its value has the locations of the tables, one a line.
_KEY = "paimon_go.authorized_from"

_Frame = TypeVar("_Frame")


def note_of(schema: pa.Schema) -> str:
    """Return a schema's note, which is empty if it has none."""
    return bytes.decode((schema.metadata or {}).get(_KEY.encode(), b""))


def noted_result(result: pa.Table, notes: Iterable[str]) -> pa.Table:
    """Return a query's result with the notes of all that it read."""
    note = "\n".join(sorted(set(notes) - {""}))
    return result.replace_schema_metadata({_KEY: note}) if note else result


def noted_frame(frame: _Frame, schema: pa.Schema) -> _Frame:
    """Give a frame the note of the rows that it was made from."""
    if note := note_of(schema):
        _notes_on(frame)[_KEY] = note
    return frame


def noted_rows(rows: Rows, frame: object) -> Rows:
    """Return the rows that were made from a frame, with its note."""
    note = _notes_on(frame).get(_KEY)
    return Batches(rows.schema.with_metadata({_KEY: note}), iter(rows)) if note else rows


def _notes_on(frame: Any) -> dict[str, Any]:
    """Return where a frame keeps notes. Only pandas hands them on to the frames that derive from it."""
    notes: dict[str, Any] = frame.attrs if hasattr(frame, "attrs") else vars(frame)
    return notes
