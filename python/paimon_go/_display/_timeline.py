"""How many commits were made when, as a row of bars."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass

import pyarrow as pa

from .._arguments import EPOCH
from ._cells import counted

_SLOTS = 40
_BLOCKS = "·▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Timeline:
    """The commits in each of some equal spans of time, from the first commit to the last."""

    counts: list[int]
    first: str
    last: str

    @classmethod
    def of(cls, commits: pa.Table) -> Timeline | None:
        """Return the timeline of a table's history, or None if that has no times or only one."""
        if "time" not in commits.column_names:
            return None
        millis = commits["time"].cast(pa.int64()).to_pylist()
        if len(set(millis)) < 2:
            return None
        first, last, counts = min(millis), max(millis), [0] * _SLOTS
        for time in millis:
            counts[(time - first) * _SLOTS // (last - first + 1) if time < last else -1] += 1
        precision = "milliseconds" if last - first < 10_000 else "seconds"
        return cls(counts, _spelled(first, precision), _spelled(last, precision))

    def text(self) -> str:
        """Draw it as one line."""
        bars = "".join(_BLOCKS[self._height(count, len(_BLOCKS) - 1)] for count in self.counts)
        return f"{self.first} {bars} {self.last}"

    def html(self) -> str:
        """Draw it for a card."""
        bars = "".join(
            f'<i style="height:{self._height(count, 28)}px" title="{counted(count, "commit")}"></i>'
            for count in self.counts
        )
        label = f"{counted(sum(self.counts), 'commit')} from {self.first} to {self.last}"
        return (
            f'<div class="pg-timeline" role="img" aria-label="{label}"><div>{bars}</div>'
            f'<p class="pg-note"><span>{self.first}</span><span>{self.last}</span></p></div>'
        )

    def _height(self, count: int, full: int) -> int:
        # It is rounded up, so that one commit among thousands still shows.
        return -(-count * full // max(self.counts))


def _spelled(millis: int, precision: str) -> str:
    time = EPOCH + dt.timedelta(milliseconds=millis)
    return time.replace(tzinfo=None).isoformat(" ", precision) + "Z"
