"""Java's procedures that free files, and those of the tags, branches and consumers that hold on to them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .. import _arguments
from .._errors import AlreadyExists

if TYPE_CHECKING:
    from .._table import Table


def _expire_snapshots(table: Table, **given: Any) -> dict[str, Any]:
    return {"deleted_snapshots_count": table.expire_snapshots(**given)}


def _expire_changelogs(table: Table, **given: Any) -> dict[str, Any]:
    return {"deleted_changelogs_count": table.expire_changelogs(**given)}


def _expire_tags(table: Table, **given: Any) -> None:
    table.expire_tags(**given)


def _remove_orphan_files(table: Table, dry_run: bool = False, **given: Any) -> dict[str, Any]:
    # These say only how Flink or Spark should spread the work.
    given.pop("parallelism", None)
    given.pop("mode", None)
    sizes = table.remove_orphan_files(dry_run=dry_run, **given)["size"].to_pylist()
    return {"deletedFileCount": len(sizes), "deletedFileTotalLenInBytes": sum(filter(None, sizes))}


def _reset_consumer(table: Table, consumer_id: str, next_snapshot_id: int | None = None) -> None:
    if next_snapshot_id is None:
        table.delete_consumer(consumer_id)
    else:
        table.reset_consumer(consumer_id, next_snapshot_id)


def _create_tag(table: Table, tag: str, snapshot_id: int | None = None, time_retained: str | None = None) -> None:
    table.create_tag(tag, snapshot_id, time_retained=time_retained)


def _create_branch(table: Table, branch: str, tag: str | None = None, ignore_if_exists: bool = False) -> None:
    with suppress(*([AlreadyExists] if ignore_if_exists else [])):
        table.create_branch(branch, tag)


def _delete_tags(table: Table, tag: str, external_paths: bool = False) -> None:
    for name in _listed(table, "tag", tag):
        table.delete_tag(name, external_paths=external_paths)


def _delete_branches(table: Table, branch: str, external_paths: bool = False) -> None:
    for name in _listed(table, "branch", branch):
        table.delete_branch(name, external_paths=external_paths)


def _listed(table: Table, kind: str, text: str) -> list[str]:
    """Split a list at its commas, as Java does, unless the whole of it is a name."""
    if "," not in _arguments.text(kind, text):
        return [text]
    existing = table.system_table("tags" if kind == "tag" else "branches", [f"{kind}_name"]).to_arrow().column(0)
    return [text] if text in existing.to_pylist() else [name.strip() for name in text.split(",")]


_RETENTION = "retain_max retain_min older_than max_deletes options external_paths"
PROCEDURES: dict[str, tuple[Callable[..., Any], str]] = {
    "expire_snapshots": (_expire_snapshots, _RETENTION),
    "expire_changelogs": (_expire_changelogs, _RETENTION),
    "remove_orphan_files": (_remove_orphan_files, "older_than dry_run parallelism mode"),
    "create_tag": (_create_tag, "!tag snapshot_id time_retained"),
    "delete_tag": (_delete_tags, "!tag external_paths"),
    "expire_tags": (_expire_tags, "older_than external_paths"),
    "create_branch": (_create_branch, "!branch tag ignore_if_exists"),
    "delete_branch": (_delete_branches, "!branch external_paths"),
    "reset_consumer": (_reset_consumer, "!consumer_id next_snapshot_id"),
}
