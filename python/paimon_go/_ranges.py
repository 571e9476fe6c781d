"""Points and ranges in a table's history, as callers give them and as Go takes them."""

from __future__ import annotations

import contextlib
import datetime as dt
from collections.abc import Iterator
from typing import Literal, TypeAlias

from . import _arguments
from ._arguments import EPOCH, TimeOrAge
from ._boundary import _native
from ._errors import InvalidArgument, NotFound

Bound: TypeAlias = int | str | dt.date | dt.timedelta | None
Between: TypeAlias = tuple[Bound, Bound]
Mode: TypeAlias = Literal["auto", "delta", "changelog", "diff", "exact", "net"]


def parse_time(timestamp: object, name: str = "timestamp") -> int:
    """Return a time, an age or text for either in epoch milliseconds."""
    return int(_native.call("process.parse_time", None, {"text": _arguments.time_or_age(name, timestamp)}))


def instant(time: TimeOrAge | None, name: str = "timestamp") -> dt.datetime | None:
    """Return a time, an age or text for either as an end of a range, in which text would name a tag."""
    return None if time is None else EPOCH + dt.timedelta(milliseconds=parse_time(time, name))


def bounds(between: object) -> list[dict[str, object]]:
    """Return a range as Go takes it."""
    if not isinstance(between, (tuple, list)) or len(between) != 2:
        raise InvalidArgument("between must be a pair, such as (3, 7), or (None, None) for every change kept")
    return [bound("each end of between", end) for end in between]


def bound(name: str, end: object) -> dict[str, object]:
    """Return a point in a table's history as Go takes it."""
    if end is None:
        return {}
    if isinstance(end, str):
        return {"tag": end}
    if isinstance(end, (dt.date, dt.timedelta)):
        return {"timestamp_ms": parse_time(end, name)}
    if isinstance(end, bool) or not hasattr(end, "__index__"):
        raise _arguments.wrong_type(name, "a snapshot id, a tag, a datetime, a date, a timedelta or None", end)
    return {"snapshot": end}


@contextlib.contextmanager
def explaining_times(*ends: Bound) -> Iterator[None]:
    """Say what to do about a missing tag whose name reads as a time."""
    try:
        yield
    except NotFound as error:
        if error.thing == "tag" and error.name in ends and _is_time(str(error.name)):
            remedy = "text here names a tag, so give a time as a datetime, or to a command as --since or --until"
            raise NotFound(f"{error}; {remedy}", thing=error.thing, name=error.name) from None
        raise


def _is_time(text: str) -> bool:
    try:
        parse_time(text)
    except InvalidArgument:
        return False
    return True
