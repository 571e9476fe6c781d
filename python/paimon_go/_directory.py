"""A directory: the objects under a location, as a table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ._boundary import _native
from ._boundary._opened import Opened
from ._input import _rows
from ._input._rows import Data
from ._table import Table


@dataclass(frozen=True)
class Refresh:
    """What a refresh did.

    Attributes:
        previous_snapshot_id: The inventory's snapshot that the listing was compared with, or None if it had none.
        snapshot_id: The snapshot that holds the listing. If nothing differed, it is the previous one.
        objects: How many objects the inventory now holds.
        added: How many of them are new.
        changed: How many of them differ from before.
        removed: How many have vanished.
        checksums: How many checksums were computed.
    """

    previous_snapshot_id: int | None
    snapshot_id: int | None
    objects: int
    added: int
    changed: int
    removed: int
    checksums: int

    @property
    def between(self) -> tuple[int, int]:
        """The range for ``inventory.audit_log(between=...)`` that holds just this refresh's changes."""
        return self.previous_snapshot_id or 0, self.snapshot_id or 0


@dataclass(frozen=True)
class Directory:
    """The objects under a location, made queryable. Get one from `Catalog.create_directory` or `Catalog.get_directory`.

    A directory can be pickled, shared between threads and used after a fork. Its pickle holds the catalog's options,
    credentials included.

    Attributes:
        name: ``db.name``.
        base_location: The absolute path or URL under which the objects lie.
        include: Globs, of which an object must match one, if there are any.
        exclude: Globs, of which an object must match none.
        checksum: The algorithm of the checksums, or None.
        schedule: A note for whoever sets up cron, or None. Nothing acts on it.
    """

    name: str
    base_location: str
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    checksum: str | None
    schedule: str | None
    _catalog: Opened = field(repr=False, compare=False)

    @classmethod
    def _from(cls, catalog: Opened, entry: dict[str, Any]) -> Directory:
        patterns = tuple(entry["include"]), tuple(entry["exclude"])
        return cls(
            entry["name"], entry["base_location"], *patterns, entry.get("checksum"), entry.get("schedule"), catalog
        )

    @property
    def inventory(self) -> Table:
        """The table ``<name>__inventory``, with a row for each object that the last refresh found.

        Raises:
            NotFound: The directory or its inventory was dropped.
        """
        return Table._from(self._catalog._call("directory.inventory", name=self.name))

    def refresh(self, max_objects: int | None = None, *, listing: Data | None = None) -> Refresh:
        """Bring the inventory up to date in one commit, or in none if nothing differs. It undoes direct writes.

        Args:
            max_objects: Fail, and change nothing, if there are more objects than this. By default there is no limit.
            listing: All the objects, in place of the built-in listing: anything that `Table.append` takes, with the
                column ``file_uri`` and any other of the inventory's. It may come in any order; of rows with one URI
                the last counts.

        Raises:
            NotFound: The directory or its inventory was dropped, or the base does not exist.
            InvalidArgument: There are too many objects, the listing is wrong, or the catalog does not allow the base.
            Unsupported: The catalog has switched the built-in refresh off, and no listing is given.
            CommitStateUnknown: The commit may have happened, and no file was deleted. Refresh again. After any other
                error nothing has changed.
        """
        rows = None if listing is None else _rows.to_rows(listing, lambda: self.inventory.schema)
        arguments = {"name": self.name, "max_objects": max_objects}
        result = _native.call("directory.refresh", self._catalog._handle, arguments, rows)
        return Refresh(result.pop("previous_snapshot_id") or None, result.pop("snapshot_id") or None, **result)
