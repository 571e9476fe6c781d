"""Waits for a table's commits. Go decides what each step holds, and keeps the consumer's place."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Generator, Mapping, Sequence
from typing import Literal, TypeAlias

from . import _arguments
from ._boundary import _native
from ._boundary._opened import Opened
from ._errors import InvalidArgument
from ._filtering._filters import Filter
from ._ranges import Bound, bound, explaining_times
from ._scan import Scan

OnOverwrite: TypeAlias = Literal["diff", "skip", "error"]


def follow(
    table: Opened,
    consumer: str | None,
    start: Bound,
    poll_seconds: float,
    stop_at_latest: bool,
    max_commits: int,
    columns: Sequence[str] | None,
    filter: Filter | None,
    request: Mapping[str, object],
) -> Generator[Scan, None, None]:
    """Check the arguments now, and return the loop."""
    if not isinstance(poll_seconds, numbers.Real) or not 0 <= poll_seconds < math.inf:
        raise InvalidArgument(f"poll_seconds is {poll_seconds!r}; it must be a number of seconds, 0 or more")
    # Go takes these two for arguments that were left out.
    if max_commits == 0:
        raise InvalidArgument("max_commits is 0; it must be at least 1")
    if consumer == "":
        raise InvalidArgument("a consumer needs a name; give None to follow without one")
    names = _arguments.optional_names("columns", columns)
    follower = table._call(
        "table.follow", consumer=consumer, start=bound("start", start), max_commits=max_commits, **request
    )
    Scan(table, _native.call("follower.sample", follower))._refine(names, filter)

    def scans() -> Generator[Scan, None, None]:
        while True:
            with explaining_times(start):
                pinned = _native.call("follower.next", follower)
            if pinned:
                yield Scan(table, pinned)._refine(names, filter)
            elif stop_at_latest:
                return
            else:
                time.sleep(poll_seconds)

    return scans()
