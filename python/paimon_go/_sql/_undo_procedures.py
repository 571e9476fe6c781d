"""Java's procedures that go back. Each takes the names that Spark and that Flink give its arguments."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import _arguments
from .._errors import InvalidArgument
from .._undo_reports import HistoryChange, history_change

if TYPE_CHECKING:
    from .._table import Table


def _rolled_back(change: HistoryChange) -> dict[str, Any]:
    return {"previous_snapshot_id": change.previous_snapshot_id, "current_snapshot_id": change.snapshot_id}


def _rollback(table: Table, version: str | None = None, **point: Any) -> dict[str, Any]:
    if version is not None and point:
        raise InvalidArgument("give only one of version, snapshot and tag")
    if version is not None:
        point = {"snapshot_id": int(version)} if str(version).isdecimal() else {"tag": version}
    return _rollback_to(table, **point)


def _rollback_to(table: Table, tag: str | None = None, snapshot_id: int | None = None) -> dict[str, Any]:
    return _rolled_back(table.rollback(snapshot_id, tag=tag))


def _rollback_to_timestamp(table: Table, timestamp: Any) -> dict[str, Any]:
    if isinstance(timestamp, int) and not isinstance(timestamp, bool):
        try:
            timestamp = _arguments.EPOCH + dt.timedelta(milliseconds=timestamp)
        except OverflowError:
            raise InvalidArgument(f"timestamp is {timestamp}; it must be in milliseconds since 1970") from None
    return _rolled_back(table.rollback(timestamp=timestamp))


def _rollback_to_watermark(table: Table, watermark: int) -> dict[str, Any]:
    reply = table._call("table.rollback", to={"watermark": watermark})
    return _rolled_back(history_change(reply, dry_run=False))


def _restore(table: Table, tag: str | None = None, snapshot_id: int | None = None) -> dict[str, Any]:
    previous = table.latest_snapshot_id
    target = snapshot_id if tag is None else table.scan(tag=tag).snapshot_id
    current = table.restore(snapshot_id, tag=tag) or previous
    return {"previous_snapshot_id": previous, "rolled_back_snapshot_id": target, "current_snapshot_id": current}


def _fast_forward(table: Table, branch: str, force: bool = False) -> None:
    table.fast_forward(branch, force=force)


def _rename_tag(table: Table, **given: Any) -> None:
    names = [given[key] for key in ("tag", "tagname", "target_tag", "targettagname") if key in given]
    if len(names) != 2 or len(given.keys() & {"tag", "tagname"}) != 1:
        raise InvalidArgument("rename_tag needs the arguments tag and target_tag")
    table.rename_tag(*names)


def _replace_tag(table: Table, tag: str, snapshot_id: int | None = None, **lifetime: Any) -> None:
    table.replace_tag(tag, snapshot_id, **lifetime)


def _rename_branch(table: Table, from_branch: str, to_branch: str) -> None:
    table.rename_branch(from_branch, to_branch)


PROCEDURES: dict[str, tuple[Callable[..., Any], str]] = {
    "rollback": (_rollback, "version snapshot_id tag"),
    "rollback_to": (_rollback_to, "tag snapshot_id"),
    "rollback_to_timestamp": (_rollback_to_timestamp, "!timestamp"),
    "rollback_to_watermark": (_rollback_to_watermark, "!watermark"),
    "rollback_to_as_latest": (_restore, "tag snapshot_id"),
    "fast_forward": (_fast_forward, "!branch force"),
    "rename_tag": (_rename_tag, "tag target_tag tagname targettagname"),
    "replace_tag": (_replace_tag, "!tag snapshot_id time_retained"),
    "rename_branch": (_rename_branch, "!from_branch !to_branch"),
}
