"""Java's procedures that mend a table."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import _arguments
from .._errors import Corrupt

if TYPE_CHECKING:
    from .._table import Table


def _remove_unexisting_files(table: Table, dry_run: bool = False, **_: Any) -> list[dict[str, Any]]:
    return [{"fileName": path} for path in table._repair(dry_run, only_files=True).given_up["path"].to_pylist()]


def _remove_unexisting_manifests(table: Table, dry_run: bool = False) -> list[dict[str, Any]]:
    return [{"fileName": path} for path in table._repair(dry_run, only_manifests=True).given_up["path"].to_pylist()]


def _repair_earliest_snapshot(table: Table, snapshot_id: int) -> dict[str, Any]:
    snapshot_id = _arguments.whole_number("snapshot_id", snapshot_id)
    previous = _earliest(table)
    done = table._repair(False, earliest=snapshot_id)
    if _earliest(table) != snapshot_id:
        raise Corrupt(f"the history was left as it is: {'; '.join(done.actions) or 'no snapshot can be read'}")
    return {"previous_earliest_snapshot_id": previous, "current_earliest_snapshot_id": snapshot_id}


def _earliest(table: Table) -> int | None:
    return min(table.system_table("snapshots", ["snapshot_id"]).to_arrow().column(0).to_pylist(), default=None)


PROCEDURES: dict[str, tuple[Callable[..., Any], str]] = {
    "remove_unexisting_files": (_remove_unexisting_files, "dry_run parallelism"),
    "remove_unexisting_manifests": (_remove_unexisting_manifests, "dry_run"),
    "repair_earliest_snapshot": (_repair_earliest_snapshot, "!snapshot_id"),
}
