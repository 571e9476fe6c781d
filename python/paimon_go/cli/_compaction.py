"""compact, compact-manifests and expire-partitions: the commands that commit to any number of tables."""

from __future__ import annotations

from typing import Any

from .._display import _cells
from .._display._cells import amount, counted, size
from .._table import Table
from . import _each_table
from ._common import TIME_HELP, Arguments, Commands, add_command, add_dry_run, positive
from ._each_table import Outcome
from ._selection import names


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    parser = add_command(commands, "compact", compact)
    _each_table.add_tables(parser)
    parser.add_argument("--where", metavar="SQL", help="only the partitions that pass this condition")
    parser.add_argument("--rewrite", action="store_true", help="write every file again, without dropped columns")
    parser.add_argument("--sort-by", metavar="A,B", help="sort an append table by these columns")
    parser.add_argument("--zorder", action="store_true", help="along a Z-order curve over those columns")
    parser.add_argument("--minor", action="store_true", help="only the buckets that have too many files")
    add_dry_run(parser)

    parser = add_command(commands, "compact-manifests", compact_manifests)
    _each_table.add_tables(parser)
    add_dry_run(parser)

    parser = add_command(commands, "expire-partitions", expire_partitions)
    _each_table.add_tables(parser)
    parser.add_argument("--expiration-time", metavar="AGE", help="the age at which a partition goes, such as 30d")
    parser.add_argument("--older-than", metavar="TIME", help=f"in its place, {TIME_HELP}")
    parser.add_argument("--timestamp-formatter", metavar="FORMAT", help="in Java's letters, such as yyyyMMdd")
    parser.add_argument("--timestamp-pattern", metavar="PATTERN", help="such as '$day $hour:00:00'")
    parser.add_argument("--expire-strategy", choices=["values-time", "update-time"], help="what gives the age")
    parser.add_argument("--max-expires", type=positive, metavar="N", help="expire at most N")
    add_dry_run(parser)


def compact(arguments: Arguments) -> int:
    """Merge each bucket's files, so that reads are faster. The old files go when their snapshots expire."""
    how: dict[str, Any] = {name: True for name in ("rewrite", "zorder", "minor") if getattr(arguments, name)}
    if arguments.where is not None:
        how["where"] = arguments.where
    if arguments.sort_by is not None:
        how["sort_by"] = names(arguments.sort_by)

    def preview(table: Table) -> Outcome:
        plan = table.compact(**how, dry_run=True)
        what = f"{amount(plan.files, plan.bytes)}, in {counted(len(plan.buckets), 'bucket')}"
        return Outcome(
            f"would rewrite {what}" if plan else "nothing to compact",
            {"dry_run": True, "files": plan.files, "bytes": plan.bytes, "buckets": _cells.records(plan.buckets)},
        )

    return _each_table.run(arguments, preview if arguments.dry_run else lambda table: _compacted(table.compact(**how)))


def compact_manifests(arguments: Arguments) -> int:
    """Merge the small manifests, and drop their entries of files that have left the table."""

    def preview(table: Table) -> Outcome:
        plan = table.compact_manifests(dry_run=True)
        what = f"{counted(plan.manifests, 'manifest')}, {size(plan.bytes)}"
        return Outcome(f"would rewrite {what}" if plan else "nothing to compact", {"dry_run": True, **vars(plan)})

    return _each_table.run(
        arguments, preview if arguments.dry_run else lambda table: _compacted(table.compact_manifests())
    )


def _compacted(snapshot: int | None) -> Outcome:
    return Outcome(f"compacted as snapshot {snapshot}" if snapshot else "nothing to compact", {"snapshot": snapshot})


def expire_partitions(arguments: Arguments) -> int:
    """Drop old partitions. Their files go when the snapshots that have them expire.

    What is not given falls back to the table's partition.expiration-* and partition.timestamp-* options.
    """
    flags = "expiration_time older_than timestamp_formatter timestamp_pattern expire_strategy max_expires dry_run"
    given: dict[str, Any] = {name: getattr(arguments, name) for name in flags.split()}

    def job(table: Table) -> Outcome:
        done = table.expire_partitions(**given)
        summary = f"{'would expire' if done.dry_run else 'expired'} {counted(len(done), 'partition')}"
        return Outcome(summary, {**vars(done), "details": _cells.records(done.details)}, done.partitions)

    return _each_table.run(arguments, job)
