"""Shows the two rows of an update as one, with its changed cells marked."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

from ._cells import Changed

Row = tuple[Any, ...]


class Updates:
    """Joins each ``-U`` to the ``+U`` that follows it, in rows that may come in several parts.

    Args:
        names: The rows' columns, among which is ``rowkind``.
        identity: The columns that tell whether two such rows are one update, as a filter may have left one out.
    """

    def __init__(self, names: Sequence[str], identity: Sequence[str]) -> None:
        self._kind = names.index("rowkind")
        self._identity = [names.index(name) for name in identity]
        self._old: Row | None = None

    def joined(self, rows: Iterable[Row]) -> list[Row]:
        """Return the rows with their updates joined. A last ``-U`` waits for more rows, or for `rest`."""
        shown = []
        for row in rows:
            old, self._old = self._old, None
            if old is not None and row[self._kind] == "+U" and all(old[at] == row[at] for at in self._identity):
                shown.append(self._join(old, row))
                continue
            if old is not None:
                shown.append(old)
            if row[self._kind] == "-U":
                self._old = row
            else:
                shown.append(row)
        return shown

    def rest(self) -> list[Row]:
        """Return the row that still waits, if one does."""
        old, self._old = self._old, None
        return [] if old is None else [old]

    def _join(self, old: Row, new: Row) -> Row:
        cells = [
            after if _same(before, after) else Changed(before, after) for before, after in zip(old, new, strict=True)
        ]
        cells[self._kind] = new[self._kind]
        return tuple(cells)


def _same(old: object, new: object) -> bool:
    # The two zeros are equal to Python, and a change to a table.
    if old == new and isinstance(old, (float, list, dict)):
        return json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True)
    return old == new
