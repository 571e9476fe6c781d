"""Going back: restoring, reverting, rolling back, and moving tags and branches."""

from __future__ import annotations

import datetime as dt
from typing import Any, Literal, TypeAlias, overload

from . import _arguments, _ranges, _reports
from ._arguments import TimeOrAge, freeing
from ._boundary import _native
from ._boundary._opened import OpenedTable
from ._errors import InvalidArgument
from ._filtering._filters import Filter
from ._filtering._formulas import Formulas
from ._reports import Removal
from ._undo_reports import HistoryChange, UndoPlan, history_change

OnConflict: TypeAlias = Literal["error", "skip"]


class Undoing(OpenedTable):
    """The methods of `Table` that take back a mistake."""

    @overload
    def restore(
        self,
        snapshot: int | None = None,
        *,
        tag: str | None = None,
        timestamp: TimeOrAge | None = None,
        filter: Filter | None = None,
        dry_run: Literal[False] = False,
    ) -> int | None: ...

    @overload
    def restore(
        self,
        snapshot: int | None = None,
        *,
        tag: str | None = None,
        timestamp: TimeOrAge | None = None,
        filter: Filter | None = None,
        dry_run: Literal[True],
    ) -> UndoPlan: ...

    def restore(
        self,
        snapshot: int | None = None,
        *,
        tag: str | None = None,
        timestamp: TimeOrAge | None = None,
        filter: Filter | None = None,
        dry_run: bool = False,
    ) -> int | UndoPlan | None:
        """Make the table read as it did, by a new commit. Return its snapshot's id, or None if nothing had to change.

        History is kept, and the table keeps the columns that it has now. A whole table reuses its old files, and pins
        them with a tag, which upkeep drops once it protects nothing.

        Args:
            snapshot: The snapshot to go back to. It may have expired, if a tag holds it.
            tag: Or a tag.
            timestamp: Or a time, or an age such as ``"2h"``: the last snapshot at or before it.
            filter: Restore only the rows that pass this then or now. It names the columns as they are now.
            dry_run: Change nothing, and return an `UndoPlan`.

        Raises:
            NotFound: There is no such snapshot or tag.
            InvalidArgument: An old value does not fit the type that its column has now.
        """
        formulas = Formulas()
        arguments = {
            "to": _point(snapshot, tag, timestamp),
            "where": formulas.where(filter, self._stored_schema(), "filter"),
            "dry_run": _arguments.flag("dry_run", dry_run),
        }
        reply = _native.call("table.restore", self._handle, arguments, formulas=formulas)
        return _outcome("restore", reply, dry_run)

    @overload
    def revert(
        self, snapshot: int, *, on_conflict: OnConflict = "error", dry_run: Literal[False] = False
    ) -> int | None: ...

    @overload
    def revert(self, snapshot: int, *, on_conflict: OnConflict = "error", dry_run: Literal[True]) -> UndoPlan: ...

    def revert(
        self, snapshot: int, *, on_conflict: OnConflict = "error", dry_run: bool = False
    ) -> int | UndoPlan | None:
        """Take back one commit by a new one, and keep later work. Return its id, or None if nothing had to change.

        Args:
            snapshot: The commit's id, or the id that its write returned.
            on_conflict: What to do if a key has changed again since. ``"skip"`` leaves it alone, with a warning.
            dry_run: Change nothing, and return an `UndoPlan`, which lists the conflicts.

        Raises:
            CommitConflict: Keys have changed again, and the message names them. Nothing was committed.
            InvalidArgument: The id names a compaction that stands for no write, or for several.
            NotFound: The commit has expired, or the snapshot before it has.
        """
        if snapshot is None:
            raise InvalidArgument("snapshot is None; a write that changed nothing leaves nothing to revert")
        on_conflict_text = _arguments.text("on_conflict", on_conflict)
        reply = self._call(
            "table.revert", snapshot=snapshot, on_conflict=on_conflict_text, dry_run=_arguments.flag("dry_run", dry_run)
        )
        return _outcome("revert", reply, dry_run)

    def rollback(
        self,
        snapshot: int | None = None,
        *,
        tag: str | None = None,
        timestamp: TimeOrAge | None = None,
        dry_run: bool = False,
        external_paths: bool = False,
    ) -> HistoryChange:
        """Make an earlier snapshot the latest, and remove the later ones for good. `restore` keeps them.

        Their tags go too, and the files that no branch or earlier snapshot needs. The columns stay as they are. The
        arguments are as for `restore`, and `external_paths` as for `expire_snapshots`.

        Raises:
            NotFound: There is no such snapshot or tag.
            InvalidArgument: Its files would give other rows under the types or options that the table has now.
        """
        reply = self._call("table.rollback", to=_point(snapshot, tag, timestamp), **freeing(dry_run, external_paths))
        return history_change(reply, dry_run)

    def fast_forward(
        self, branch: str, *, force: bool = False, dry_run: bool = False, external_paths: bool = False
    ) -> HistoryChange:
        """Publish a branch: the table gets its snapshots, schemas and tags. The branch stays.

        Args:
            branch: The branch's name.
            force: Drop the commits, schemas and tags that the table has gained since the branch began.
            dry_run: Change nothing, and say what would be published, and what only `force` would drop.
            external_paths: As for `expire_snapshots`.

        Raises:
            CommitConflict: The table has gained something that the branch lacks. Nothing was changed.
            NotFound: There is no such branch.
        """
        branch, force = _arguments.text("branch", branch), _arguments.flag("force", force)
        reply = self._call("table.fast_forward", branch=branch, force=force, **freeing(dry_run, external_paths))
        return history_change(reply, dry_run)

    def rename_tag(self, name: str, new_name: str) -> None:
        """Give a tag another name. Its lifetime stays as it is.

        Raises:
            NotFound: There is no such tag.
            AlreadyExists: The new name is taken.
        """
        self._call("table.rename_tag", **_names(name, new_name))

    def replace_tag(
        self,
        name: str,
        snapshot: int | None = None,
        *,
        time_retained: dt.timedelta | str | None = None,
        dry_run: bool = False,
        external_paths: bool = False,
    ) -> Removal:
        """Move a tag to another snapshot, by default the latest, and remove the files that only the old one needed.

        The arguments are as for `create_tag` and `delete_tag`.

        Raises:
            NotFound: There is no such tag or snapshot.
        """
        reply = self._call(
            "table.replace_tag",
            name=_arguments.text("name", name),
            snapshot=snapshot,
            time_retained=_arguments.time_or_age("time_retained", time_retained),
            **freeing(dry_run, external_paths),
        )
        return _reports.removal(reply)

    def rename_branch(self, name: str, new_name: str) -> None:
        """Give a branch another name.

        Raises:
            NotFound: There is no such branch.
            AlreadyExists: The new name is taken.
            Unsupported: The table lies on an object store, or a REST catalog keeps it.
        """
        self._call("table.rename_branch", **_names(name, new_name))


def _point(snapshot: object, tag: object, timestamp: object) -> dict[str, object]:
    point = {
        "snapshot": snapshot,
        "tag": None if tag is None else _arguments.text("tag", tag),
        "timestamp_ms": None if timestamp is None else _ranges.parse_time(timestamp),
    }
    if isinstance(snapshot, (str, dt.date, dt.timedelta)):
        raise InvalidArgument("snapshot must be a snapshot's id; give a tag as tag=, and a time as timestamp=")
    return {name: value for name, value in point.items() if value is not None}


def _names(name: object, new_name: object) -> dict[str, str]:
    return {"name": _arguments.text("name", name), "new_name": _arguments.text("new_name", new_name)}


def _outcome(action: Literal["restore", "revert"], reply: dict[str, Any], dry_run: bool) -> int | UndoPlan | None:
    snapshot_id: int = reply.pop("snapshot_id")
    return UndoPlan(action, **reply) if dry_run else snapshot_id or None
