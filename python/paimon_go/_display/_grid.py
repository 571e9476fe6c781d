"""Lays values out in columns of text, for a terminal."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import pyarrow as pa

from ._cells import ARROW, Changed, is_numeric, printable, rows, shortened, text, unmistakable

_OLD_COLOUR, _NEW_COLOUR, _PLAIN_COLOUR = "\x1b[31m", "\x1b[1;32m", "\x1b[0m"


def width(shown: str) -> int:
    """Return the columns that printable text takes on a terminal."""
    if shown.isascii():
        return len(shown)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in shown)


class Grid:
    """Lays rows out in columns of text. A column grows when a later row needs it to.

    Args:
        right_aligned: For each column, whether it is.
        cell_length: The most characters of a value.
        changes: Whether the cells tell of changes, so that text must look neither like null nor like a `Changed`.
        colour: Whether to mark those with a terminal's colours too.
    """

    def __init__(
        self,
        right_aligned: Sequence[bool],
        cell_length: int | None = None,
        *,
        changes: bool = False,
        colour: bool = False,
    ) -> None:
        self._right_aligned = right_aligned
        self._cell_length = cell_length
        self._text = unmistakable if changes else text
        self._colour = colour
        self._widths = [0] * len(right_aligned)

    def lines(self, values: Sequence[Sequence[object]]) -> list[str]:
        """Return a line for each row."""
        cells = [[self._cell(value) for value in row] for row in values]
        for row in cells:
            self._widths = [max(most, taken) for most, (_, taken) in zip(self._widths, row, strict=True)]
        return ["  ".join(map(_padded, row, self._widths, self._right_aligned)).rstrip() for row in cells]

    def _cell(self, value: object) -> tuple[str, int]:
        """Return what to print, and the columns that it takes."""
        if isinstance(value, Changed):
            old, new = map(printable, value.texts(self._cell_length))
            plain = old + ARROW + new
            coloured = f"{_OLD_COLOUR}{old}{_PLAIN_COLOUR}{ARROW}{_NEW_COLOUR}{new}{_PLAIN_COLOUR}"
            return coloured if self._colour else plain, width(plain)
        whole = self._text(value)
        shown = printable(whole if self._cell_length is None else shortened(whole, self._cell_length))
        return shown, width(shown)


def _padded(cell: tuple[str, int], columns: int, right_aligned: bool) -> str:
    shown, taken = cell
    padding = " " * (columns - taken)
    return padding + shown if right_aligned else shown + padding


def grid(data: pa.Table) -> list[str]:
    """Return a small table as lines, the first with the columns' names."""
    return Grid([is_numeric(kind) for kind in data.schema.types]).lines([data.schema.names, *rows(data)])
