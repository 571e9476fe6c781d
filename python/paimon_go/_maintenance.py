"""A table's upkeep: expiry, tags, branches, consumers, orphans and checks."""

from __future__ import annotations

import datetime as dt
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from . import _arguments, _reports
from ._arguments import TimeOrAge, freeing
from ._boundary._opened import OpenedTable
from ._errors import InvalidArgument
from ._reports import Expiry, ExpiryPlan, Problem, Removal, Verification

Expirable: TypeAlias = Literal["snapshots", "changelogs"]


class Maintenance(OpenedTable):
    """The methods of `Table` that keep it in order. None deletes a file that a snapshot, tag or branch needs."""

    def expire_snapshots(
        self,
        retain_max: int | None = None,
        retain_min: int | None = None,
        older_than_ms: int | None = None,
        max_deletes: int | None = None,
        *,
        older_than: TimeOrAge | None = None,
        external_paths: bool = False,
    ) -> int:
        """Remove old snapshots, and the files that only they need. Return how many snapshots went.

        An argument that is None falls back to the table's option, and then to Java's default. A run that `max_deletes`
        cuts short warns. `plan_expiry` is the preview, and `run_expiry` also says what was freed.

        Args:
            retain_max: The most snapshots to keep, however young (``snapshot.num-retained.max``; no limit).
            retain_min: The fewest to keep, however old (``snapshot.num-retained.min``; 10).
            older_than_ms: An instant in epoch milliseconds. A snapshot is old if its successor was committed before it
                (``snapshot.time-retained``; an hour ago).
            max_deletes: The most snapshots that this run expires (``snapshot.expire.limit``; 50).
            older_than: That instant as a datetime, an age, or text such as ``"2024-03-10 14:30"`` or ``"7d"``. A time
                without a zone is local.
            external_paths: Says that no other table uses the files that lie outside this one's directory, on
                ``data-file.external-paths`` or behind a link. A copied table shares those with its original. They are
                deleted either way, but otherwise with a warning; `plan_expiry` lists them.

        Raises:
            InvalidArgument: The settings contradict each other, and the message says where each came from; or
                `older_than_ms` looks like microseconds or nanoseconds.
            Corrupt: A snapshot, tag, changelog or consumer that stays cannot be read, or a branch has lost its newest
                snapshots. Nothing was changed.
            NotFound: One that stays has lost a manifest. Nothing was changed.
        """
        done = self.run_expiry(
            retain_max, retain_min, older_than_ms, max_deletes, older_than=older_than, external_paths=external_paths
        )
        return len(done.snapshots)

    def expire_changelogs(
        self,
        retain_max: int | None = None,
        retain_min: int | None = None,
        older_than_ms: int | None = None,
        max_deletes: int | None = None,
        *,
        older_than: TimeOrAge | None = None,
        external_paths: bool = False,
    ) -> int:
        """Remove old long-lived changelogs, and the files that only they need. Return how many changelogs went.

        The arguments are those of `expire_snapshots`, but fall back first to the ``changelog.*`` options. As in Java,
        the counts include the snapshots, and the newest changelog stays.
        """
        done = self.run_expiry(
            retain_max,
            retain_min,
            older_than_ms,
            max_deletes,
            older_than=older_than,
            of="changelogs",
            external_paths=external_paths,
        )
        return len(done.snapshots)

    def run_expiry(
        self,
        retain_max: int | None = None,
        retain_min: int | None = None,
        older_than_ms: int | None = None,
        max_deletes: int | None = None,
        *,
        older_than: TimeOrAge | None = None,
        of: Expirable = "snapshots",
        external_paths: bool = False,
    ) -> Expiry:
        """Do what `expire_snapshots` or `expire_changelogs` does, and return the ids, files and bytes that went."""
        retention = _retention(retain_max, retain_min, older_than_ms, max_deletes, older_than, external_paths)
        reply = self._call(f"table.expire_{_expirable(of)}", **retention)
        return Expiry(reply.pop("ids"), **reply)

    def plan_expiry(
        self,
        retain_max: int | None = None,
        retain_min: int | None = None,
        older_than_ms: int | None = None,
        max_deletes: int | None = None,
        *,
        older_than: TimeOrAge | None = None,
        of: Expirable = "snapshots",
        external_paths: bool = False,
    ) -> ExpiryPlan:
        """Say what `expire_snapshots` or `expire_changelogs` would do, and what holds it back. Nothing is changed."""
        retention = _retention(retain_max, retain_min, older_than_ms, max_deletes, older_than, external_paths)
        return _reports.expiry_plan(self._call(f"table.plan_{_expirable(of)}_expiry", **retention))

    def create_tag(
        self, name: str, snapshot: int | None = None, *, time_retained: dt.timedelta | str | None = None
    ) -> int:
        """Name a snapshot, by default the latest, so that its files outlive it. Return its id.

        Args:
            name: The new tag's name.
            snapshot: The snapshot's id. It may have expired, if another tag holds it.
            time_retained: The age at which `expire_tags` removes the tag (``tag.default-time-retained``; never).

        Raises:
            AlreadyExists: The name is taken.
            NotFound: There is no such snapshot, or it expired during the call.
        """
        name, retained = _arguments.text("name", name), _arguments.time_or_age("time_retained", time_retained)
        return int(self._call("table.create_tag", name=name, snapshot=snapshot, time_retained=retained))

    def delete_tag(self, name: str, *, dry_run: bool = False, external_paths: bool = False) -> Removal:
        """Remove a tag, and the files that nothing else needs.

        If this tag or anything that stays cannot be read, the tag goes all the same, frees nothing, and warns.
        `external_paths` is as for `expire_snapshots`.

        Raises:
            NotFound: There is no such tag.
            Unsupported: An Iceberg REST catalog has the tag too, where this client cannot remove it.
        """
        return self._remove("table.delete_tag", name=_arguments.text("name", name), **freeing(dry_run, external_paths))

    def expire_tags(
        self, older_than: TimeOrAge | None = None, *, dry_run: bool = False, external_paths: bool = False
    ) -> Removal:
        """Remove the tags whose lifetime is over, and with `older_than` also all that were made before then."""
        older_than = _arguments.time_or_age("older_than", older_than)
        return self._remove("table.expire_tags", older_than=older_than, **freeing(dry_run, external_paths))

    def create_branch(self, name: str, tag: str | None = None) -> None:
        """Start a branch from a tag, or an empty one with this table's schema. Open it with ``copy({"branch": name})``.

        Raises:
            AlreadyExists: The name is taken.
            NotFound: There is no such tag, or it was deleted during the call.
        """
        self._call("table.create_branch", name=_arguments.text("name", name), tag=tag)

    def delete_branch(self, name: str, *, dry_run: bool = False, external_paths: bool = False) -> Removal:
        """Remove a branch with its snapshots and tags, and the files that nothing else needs.

        If this branch or anything that stays cannot be read, the branch goes all the same, frees nothing, and warns.
        `external_paths` is as for `expire_snapshots`.

        Raises:
            NotFound: There is no such branch.
            InvalidArgument: It is ``main``, or an option such as ``scan.fallback-branch`` names it.
        """
        name = _arguments.text("name", name)
        return self._remove("table.delete_branch", name=name, **freeing(dry_run, external_paths))

    def reset_consumer(self, name: str, next_snapshot: int) -> None:
        """Create or move a consumer. Expiry keeps what it needs to read its next snapshot and all later ones.

        Raises:
            NotFound: That snapshot has expired, or is more than one past the latest.
        """
        self._call("table.reset_consumer", name=_arguments.text("name", name), next_snapshot=next_snapshot)

    def delete_consumer(self, name: str, *, dry_run: bool = False) -> Removal:
        """Remove a consumer. The next expiry frees what it held.

        Raises:
            NotFound: There is no such consumer.
        """
        name = _arguments.text("name", name)
        return self._remove("table.delete_consumer", name=name, dry_run=_arguments.flag("dry_run", dry_run))

    def expire_consumers(self, *, dry_run: bool = False) -> Removal:
        """Remove the consumers that have not moved for ``consumer.expiration-time``, if that option is set."""
        return self._remove("table.expire_consumers", dry_run=_arguments.flag("dry_run", dry_run))

    def remove_orphan_files(
        self, older_than: TimeOrAge = dt.timedelta(days=1), dry_run: bool = True, *, external_paths: bool = False
    ) -> pa.Table:
        """Find Paimon's own files that nothing needs, and return their ``path``, ``kind`` and ``size``.

        A directory that cannot be listed is skipped with a warning.

        Args:
            older_than: Younger files are spared. It must be longer ago than any running writer started, because files
                that are not yet committed look unused.
            dry_run: Only False deletes.
            external_paths: Also look under ``data-file.external-paths``. Safe only if no other table uses them.

        Raises:
            InvalidArgument: `older_than` is in the future.
            Corrupt: The table has lost snapshots or a schema, or has a link that leads nowhere. Nothing was deleted.
        """
        reply = self._call(
            "table.remove_orphan_files",
            older_than=_arguments.time_or_age("older_than", older_than),
            delete=not _arguments.flag("dry_run", dry_run),
            external_paths=external_paths,
        )
        return _reports.removal(reply).files

    def verify(self, deep: bool = False) -> Verification:
        """Check that every snapshot, tag, branch and changelog has every file that it needs, at the recorded size.

        Damage is not raised but returned, in ``problems``: each names the file and who needs it. Lost snapshots, lost
        schemas, a link that leads nowhere and a ``LATEST`` that names a stray snapshot are problems too.

        Args:
            deep: Also decode every data file and deletion vector, and check row counts and key order.
        """
        reply = self._call("table.verify", deep=deep)
        return Verification([Problem(**problem) for problem in reply.pop("problems")], **reply)

    def storage_usage(self) -> pa.Table:
        """Account for every file under the table's directory, once: ``holder``, ``name``, ``files`` and ``bytes``.

        A file counts for the first holder that needs it: ``live`` (the latest snapshot, with the schemas, hints and
        consumers), ``snapshots``, each ``tag``, each ``branch``, ``changelog``, and otherwise ``orphan``.
        """
        return pa.Table.from_pylist(self._call("table.storage_usage"), _reports.USAGE)

    def _remove(self, operation: str, **arguments: object) -> Removal:
        return _reports.removal(self._call(operation, **arguments))


def _expirable(of: object) -> object:
    if of not in ("snapshots", "changelogs"):
        raise InvalidArgument('of must be "snapshots" or "changelogs"')
    return of


def _retention(
    retain_max: object,
    retain_min: object,
    older_than_ms: object,
    max_deletes: object,
    older_than: object,
    external_paths: object,
) -> dict[str, Any]:
    return {
        "retain_max": retain_max,
        "retain_min": retain_min,
        "older_than_ms": older_than_ms,
        "max_deletes": max_deletes,
        "older_than": _arguments.time_or_age("older_than", older_than),
        "external_paths": _arguments.flag("external_paths", external_paths),
    }
