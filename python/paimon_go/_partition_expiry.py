"""Dropping the partitions that have had their time."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from . import _arguments
from ._arguments import TimeOrAge
from ._boundary._opened import OpenedTable
from ._display._card import Card, Rows, Shown
from ._display._cells import counted, size

_DETAILS = pa.schema(
    [
        ("partition", pa.string()),
        ("values", pa.list_(pa.string())),
        *((name, pa.int64()) for name in ("files", "rows", "bytes")),
    ]
)


@dataclass(frozen=True, repr=False)
class PartitionExpiry(Shown):
    """What an expiry of partitions did, or in a dry run would do. Its length is the number of partitions."""

    partitions: list[str]
    """The partitions that went, as their directories are named, such as ``day=2024-03-10``."""
    details: pa.Table
    """For each ``partition``, its ``values`` as text, and its ``files``, stored ``rows`` and ``bytes``."""
    undated: list[str]
    """The partitions that stay because they give no date."""
    remaining: int
    """How many more only ``max_expires`` kept."""
    snapshot: int | None
    """The id of the last snapshot that was committed, or None."""
    dry_run: bool

    def __len__(self) -> int:
        return len(self.partitions)

    def _card(self) -> Card:
        what = f"{counted(len(self), 'partition')}, {size(sum(self.details['bytes'].to_pylist()))}"
        card = Card("PartitionExpiry", f"{'would expire' if self.dry_run else 'expired'} {what}")
        if self.remaining:
            card.facts["kept by max_expires"] = counted(self.remaining, "partition")
        if self.partitions:
            card.tables.append(Rows(self.details.drop_columns("values")))
        if self.undated:
            card.tables.append(Rows(pa.table({"partition": self.undated}), "Without a date, and kept"))
        return card


class ExpiringPartitions(OpenedTable):
    """The method of `Table` that drops old partitions."""

    def expire_partitions(
        self,
        expiration_time: dt.timedelta | str | None = None,
        timestamp_formatter: str | None = None,
        timestamp_pattern: str | None = None,
        expire_strategy: Literal["values-time", "update-time"] | None = None,
        max_expires: int | None = None,
        *,
        older_than: TimeOrAge | None = None,
        dry_run: bool = False,
    ) -> PartitionExpiry:
        """Drop old partitions, by an ``OVERWRITE`` commit. Their files go when the snapshots before it expire.

        An argument that is None falls back to the table's option. A partition that gives no date stays, with a warning.

        Args:
            expiration_time: The age at which a partition goes, such as ``"30 d"`` (``partition.expiration-time``).
            timestamp_formatter: How the time is spelt, in Java's letters, such as ``"yyyyMMdd"``
                (``partition.timestamp-formatter``; ``yyyy-MM-dd``, with or without ``HH:mm:ss``).
            timestamp_pattern: How the partition columns make up that text, such as ``"$day $hour:00:00"``
                (``partition.timestamp-pattern``; the first column).
            expire_strategy: Whether the age is that of the values, or that of the newest file
                (``partition.expiration-strategy``; ``values-time``).
            max_expires: The most partitions that this call drops (``partition.expiration-max-num``; 100).
            older_than: A time or an age in place of `expiration_time`. With it a DATE or TIMESTAMP column counts as a
                time, as under ``partition.expiration-reads-time-types``.
            dry_run: Say what would go, and change nothing.

        Raises:
            InvalidArgument: The table is not partitioned, or neither an argument nor an option gives an age.
        """
        reply = self._call(
            "table.expire_partitions",
            expiration_time=_arguments.time_or_age("expiration_time", expiration_time),
            older_than=_arguments.time_or_age("older_than", older_than),
            timestamp_formatter=timestamp_formatter,
            timestamp_pattern=timestamp_pattern,
            expire_strategy=expire_strategy,
            max_expires=max_expires,
            dry_run=_arguments.flag("dry_run", dry_run),
        )
        details = pa.Table.from_pylist(reply["partitions"], _DETAILS)
        names = details["partition"].to_pylist()
        return PartitionExpiry(names, details, reply["undated"], reply["remaining"], reply["snapshot"] or None, dry_run)
