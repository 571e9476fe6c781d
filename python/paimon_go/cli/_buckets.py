"""rescale: the command that changes a table's number of buckets."""

from __future__ import annotations

from .._display._cells import counted, size
from .._table import Table
from . import _each_table
from ._common import Arguments, Commands, add_command, add_dry_run, positive
from ._each_table import Outcome


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    parser = add_command(commands, "rescale", rescale)
    _each_table.add_tables(parser)
    parser.add_argument("--buckets", type=positive, metavar="N", help="the default is the table's option bucket")
    parser.add_argument("--where", metavar="FILTER", help="only the partitions that pass; the option stays as it is")
    add_dry_run(parser)


def rescale(arguments: Arguments) -> int:
    """Write a table again in another number of buckets. No row changes."""

    def job(table: Table) -> Outcome:
        plan = table.rescale(arguments.buckets, where=arguments.where, dry_run=True)
        snapshot = None if arguments.dry_run else table.rescale(arguments.buckets, where=arguments.where)
        partitions = plan.partitions.to_pylist()
        what = f"{counted(len(partitions), 'partition')}, {size(plan.bytes)}, to {counted(plan.buckets, 'bucket')}"
        summary = f"would rescale {what}" if arguments.dry_run else f"rescaled {what}"
        facts = {"snapshot": snapshot, "buckets": plan.buckets, "partitions": partitions, "dry_run": arguments.dry_run}
        return Outcome(summary if plan else "nothing to rescale", facts)

    return _each_table.run(arguments, job)
