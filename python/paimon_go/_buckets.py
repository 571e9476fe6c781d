"""Changing a table's number of buckets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, overload

import pyarrow as pa

from . import _arguments
from ._compaction import Compaction, Partitions
from ._display._card import Card, Rows, Shown
from ._display._cells import counted, size
from ._errors import InvalidArgument

_PARTITIONS = pa.schema(
    [("partition", pa.string()), *((name, pa.int64()) for name in ("buckets", "files", "rows", "bytes"))]
)


@dataclass(frozen=True, repr=False)
class RescalePlan(Shown):
    """What a rescale would do. It is true if there is anything to do."""

    buckets: int
    """The new number of buckets."""
    partitions: pa.Table
    """Each ``partition`` that would be written again, with its present ``buckets``, ``files``, stored ``rows`` and
    ``bytes``."""
    bytes: int
    """The size of those partitions."""
    sets_option: bool
    """Whether the option ``bucket`` would change."""

    def __bool__(self) -> bool:
        return self.sets_option or len(self.partitions) > 0

    def _card(self) -> Card:
        if not self:
            return Card("RescalePlan", "with nothing to do")
        what = f"{counted(len(self.partitions), 'partition')}, {size(self.bytes)}, in {counted(self.buckets, 'bucket')}"
        return Card("RescalePlan", f"to rewrite {what}", tables=[Rows(self.partitions)])


def _count(buckets: object) -> int:
    count = _arguments.whole_number("buckets", buckets)
    if abs(count) >= 2**63:
        raise InvalidArgument(f"the number of buckets is {count}, which no table can have")
    return count


class Buckets(Compaction):
    """The method of `Table` that changes its buckets."""

    @overload
    def rescale(
        self, buckets: int | None = None, *, where: Partitions | None = None, dry_run: Literal[False] = False
    ) -> int | None: ...

    @overload
    def rescale(
        self, buckets: int | None = None, *, where: Partitions | None = None, dry_run: Literal[True]
    ) -> RescalePlan: ...

    def rescale(
        self, buckets: int | None = None, *, where: Partitions | None = None, dry_run: bool = False
    ) -> int | RescalePlan | None:
        """Write the table again in another number of buckets, and set its option ``bucket``. No row changes.

        Return the ``OVERWRITE`` snapshot's id, or None if no partition had to be written again. What other writers
        commit meanwhile is kept. A table with postponed buckets keeps ``bucket=-2``.

        Args:
            buckets: The new number. The default is that of the option ``bucket``.
            where: The partitions to rescale: a filter on partition columns, or a dict such as ``{"day": "2024-03"}``.
                The option then stays as it is.
            dry_run: Change nothing, and return a `RescalePlan`.

        Raises:
            InvalidArgument: The table has ``bucket=-1``, or `where` names another column.
            CommitConflict: Other writers kept changing the same partitions.
        """
        options = {
            "buckets": None if buckets is None else _count(buckets),
            "where": None if where is None else self._partition_filter(where),
        }
        if not _arguments.flag("dry_run", dry_run):
            return self._call("table.rescale", **options)["snapshot_id"] or None
        plan = self._call("table.plan_rescale", **options)
        total = sum(partition["bytes"] for partition in plan["partitions"])
        partitions = pa.Table.from_pylist(plan["partitions"], _PARTITIONS)
        return RescalePlan(plan["buckets"], partitions, total, plan["sets_option"])
