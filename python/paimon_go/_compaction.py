"""Merging, rewriting and sorting a table's files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, overload

import pyarrow as pa

from . import _arguments
from ._boundary._opened import OpenedTable
from ._display._card import Card, Rows, Shown
from ._display._cells import amount, counted, size
from ._errors import InvalidArgument
from ._filtering import _tree
from ._filtering._filters import Filter
from ._filtering._formulas import Formulas
from ._input import _partition

Partitions: TypeAlias = "Filter | Mapping[str, Any] | Sequence[Mapping[str, Any]]"

_BUCKETS = pa.schema(
    [("partition", pa.string()), *((name, pa.int64()) for name in ("bucket", "files", "rows", "bytes", "moved"))]
)


@dataclass(frozen=True, repr=False)
class CompactionPlan(Shown):
    """What a compaction would do. It is true if there is anything to do."""

    buckets: pa.Table
    """Each ``partition`` and ``bucket``, with the ``files``, ``rows`` and ``bytes`` that would be written again, and
    the number of files that are only ``moved`` to another level."""
    files: int
    """How many files would be written again."""
    bytes: int
    """The size of those files."""

    def __bool__(self) -> bool:
        return len(self.buckets) > 0

    def _card(self) -> Card:
        if not self:
            return Card("CompactionPlan", "with nothing to do")
        what = f"{amount(self.files, self.bytes)}, in {counted(len(self.buckets), 'bucket')}"
        return Card("CompactionPlan", f"to rewrite {what}", tables=[Rows(self.buckets)])


@dataclass(frozen=True, repr=False)
class ManifestPlan(Shown):
    """What a compaction of the manifests would do. It is true if there is anything to do."""

    manifests: int
    """How many manifests would be written again."""
    bytes: int
    """Their size."""
    entries: int
    """How many entries they hold."""
    live: int
    """How many of those would be left."""

    def __bool__(self) -> bool:
        return self.manifests > 0

    def _card(self) -> Card:
        if not self:
            return Card("ManifestPlan", "with nothing to do")
        facts = {"entries": f"{self.entries:,}, of which {self.live:,} stay"}
        return Card("ManifestPlan", f"to rewrite {counted(self.manifests, 'manifest')}, {size(self.bytes)}", facts)


class Compaction(OpenedTable):
    """The methods of `Table` that rearrange its files."""

    @overload
    def compact(
        self,
        where: Partitions | None = None,
        rewrite: bool = False,
        sort_by: str | Sequence[str] | None = None,
        dry_run: Literal[False] = False,
        *,
        zorder: bool = False,
        minor: bool = False,
        ray: bool | Mapping[str, Any] = False,
    ) -> int | None: ...

    @overload
    def compact(
        self,
        where: Partitions | None = None,
        rewrite: bool = False,
        sort_by: str | Sequence[str] | None = None,
        *,
        dry_run: Literal[True],
        zorder: bool = False,
        minor: bool = False,
        ray: bool | Mapping[str, Any] = False,
    ) -> CompactionPlan: ...

    def compact(
        self,
        where: Partitions | None = None,
        rewrite: bool = False,
        sort_by: str | Sequence[str] | None = None,
        dry_run: bool = False,
        *,
        zorder: bool = False,
        minor: bool = False,
        ray: bool | Mapping[str, Any] = False,
    ) -> int | CompactionPlan | None:
        """Merge each bucket into one sorted run, or an append table's small files. No row of a scan changes.

        Return the ``COMPACT`` snapshot's id, or None if there was nothing to do. Retractions that had won are gone
        from the current audit log afterwards; ranges still show them. The old files go when their snapshots expire.

        Args:
            where: The partitions to compact: a filter on partition columns, a dict such as ``{"day": "2024-03-10"}``,
                or a list of such dicts.
            rewrite: Write every file again, even one that has nothing to merge, so that dropped columns leave the disk.
            sort_by: Write each bucket of an append table again in ascending order of these columns, nulls first, so
                that filters on them skip more. Rows beyond ``write-buffer-size`` spill to the temporary directory.
            dry_run: Change nothing, and return a `CompactionPlan`.
            zorder: Order the rows along a Z-order curve over `sort_by`, which serves a filter on any one of them.
            minor: Compact only the buckets that have too many files, and only as far as a writer would.
            ray: Compact each bucket in a Ray task, and commit once. A dict gives the tasks' options.

        Raises:
            InvalidArgument: `where` names another column, or the table has a primary key and `sort_by` is given.
            CommitConflict: Other writers kept compacting or overwriting the same files.
        """
        options = self._compaction_options(where, rewrite, sort_by, zorder, minor)
        on_ray = isinstance(ray, Mapping) or _arguments.flag("ray", ray)
        if _arguments.flag("dry_run", dry_run):
            buckets = self._call("table.plan_compaction", **options)["buckets"]
            files, total = (sum(bucket[name] for bucket in buckets) for name in ("files", "bytes"))
            return CompactionPlan(pa.Table.from_pylist(buckets, _BUCKETS), files, total)
        if on_ray:
            _arguments.optional_module("ray.data", extra="ray")
            from ._integrations import _ray_writing

            return _ray_writing.compact(self, options, ray if isinstance(ray, Mapping) else {})
        snapshot_id: int | None = self._call("table.compact", **options)
        return snapshot_id

    @overload
    def compact_manifests(self, *, dry_run: Literal[False] = False) -> int | None: ...

    @overload
    def compact_manifests(self, *, dry_run: Literal[True]) -> ManifestPlan: ...

    def compact_manifests(self, *, dry_run: bool = False) -> int | ManifestPlan | None:
        """Merge the small manifests, and drop their entries of files that have left the table. No data file changes.

        Return the ``COMPACT`` snapshot's id, or None if there was nothing to do. A dry run returns a `ManifestPlan`.
        """
        if _arguments.flag("dry_run", dry_run):
            return ManifestPlan(**self._call("table.plan_manifest_compaction"))
        snapshot_id: int | None = self._call("table.compact_manifests")
        return snapshot_id

    def _compaction_options(
        self, where: Partitions | None, rewrite: bool, sort_by: object, zorder: bool, minor: bool
    ) -> dict[str, Any]:
        if sort_by is not None:
            sort_by = _arguments.name_or_names("sort_by", sort_by)
            if not sort_by:
                raise InvalidArgument("sort_by is empty; name a column, or leave it out")
        return {
            "where": None if where is None else self._partition_filter(where),
            "rewrite": _arguments.flag("rewrite", rewrite),
            "sort_by": sort_by,
            "zorder": _arguments.flag("zorder", zorder),
            "minor": _arguments.flag("minor", minor),
        }

    def _partition_filter(self, where: Any) -> object:
        schema = self._stored_schema()
        listed = [where] if isinstance(where, Mapping) else where
        if isinstance(listed, (list, tuple)) and listed and all(isinstance(one, Mapping) for one in listed):
            if not all(listed):
                raise InvalidArgument("where has an empty dict; to mean every partition, leave it out")
            keys = self._call("table.describe")["partition_keys"]
            return _tree.any_of(*(_partition.to_filter(one, keys, schema) for one in listed))
        shared = Formulas().where(where, schema)
        if shared.get("formula"):
            raise InvalidArgument("where must choose partitions by plain comparisons of their columns")
        return shared["filter"]
