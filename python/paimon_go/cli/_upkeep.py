"""expire, remove-orphans, verify and usage: the commands that take any number of tables."""

from __future__ import annotations

import dataclasses
from typing import Any

import pyarrow as pa

from .._display import _cells
from .._display._cells import amount, counted, size
from .._display._grid import Grid
from .._reports import NO_LIMIT
from .._table import Table
from . import _each_table
from ._common import TIME_HELP, Arguments, Commands, add_command, add_dry_run, add_external_paths, positive
from ._each_table import Outcome


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    parser = add_command(commands, "expire", expire)
    _each_table.add_tables(parser)
    parser.add_argument("--retain-max", type=int, metavar="N", help="keep at most N snapshots, however young")
    parser.add_argument("--retain-min", type=int, metavar="N", help="keep at least N snapshots, however old")
    parser.add_argument("--older-than", metavar="TIME", help=TIME_HELP)
    parser.add_argument("--max-deletes", type=positive, metavar="N", help="expire at most N; the default is no limit")
    add_external_paths(parser)
    add_dry_run(parser)

    parser = add_command(commands, "remove-orphans", remove_orphans)
    _each_table.add_tables(parser)
    parser.add_argument("--older-than", default="1d", metavar="TIME", help=f"{TIME_HELP}; the default is 1d")
    parser.add_argument("--external-paths", action="store_true", help="look there too; only if no table shares them")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--delete", action="store_true", help="delete the files, rather than only list them")
    add_dry_run(choice)

    parser = add_command(commands, "verify", verify)
    _each_table.add_tables(parser)
    parser.add_argument("--deep", action="store_true", help="also decode each file, and check its rows and key order")

    _each_table.add_tables(add_command(commands, "usage", usage))


def expire(arguments: Arguments) -> int:
    """Expire old snapshots and changelogs.

    What is not given falls back to the table's options, then to Java's defaults: one hour, and at least 10 kept.
    Long-lived changelogs go by the table's own retention.
    """
    for_both: dict[str, Any] = {
        "max_deletes": arguments.max_deletes or NO_LIMIT,
        "external_paths": arguments.external_paths,
    }
    retention = {name: getattr(arguments, name) for name in ("retain_max", "retain_min", "older_than")} | for_both

    def preview(table: Table) -> Outcome:
        plan, changelogs = table.plan_expiry(**retention), table.plan_expiry(of="changelogs", **for_both)
        files = pa.concat_tables([plan.files, changelogs.files])
        external = pa.concat_tables([plan.external, changelogs.external])
        outcome = _expired(
            plan.snapshots, changelogs.snapshots, len(files), plan.bytes + changelogs.bytes, dry_run=True
        )
        outcome.facts |= {
            "paths": files["path"].to_pylist(),
            "external": external["path"].to_pylist(),
            "settings": {name: setting._asdict() for name, setting in plan.settings.items()},
            "held_back": _cells.records(plan.held_back),
        }
        outcome.details = [
            f"held back by {kind} {name}: {counted(snapshots, 'snapshot')}, {size(held)}"
            for kind, name, snapshots, held in _cells.rows(plan.held_back)
        ]
        if len(external):
            what = f"{counted(len(external), 'external file')}, {size(sum(external['size'].to_pylist()))}"
            outcome.details.append(f"outside the table's directory: {what}")
        return outcome

    def perform(table: Table) -> Outcome:
        done, changelogs = table.run_expiry(**retention), table.run_expiry(of="changelogs", **for_both)
        files, freed = done.files + changelogs.files, done.bytes + changelogs.bytes
        outcome = _expired(done.snapshots, changelogs.snapshots, files, freed, dry_run=False)
        outcome.facts["remaining"] = done.remaining
        return outcome

    return _each_table.run(arguments, preview if arguments.dry_run else perform)


def _expired(snapshots: list[int], changelogs: list[int], files: int, freed: int, *, dry_run: bool) -> Outcome:
    what = counted(len(snapshots), "snapshot")
    if changelogs:
        what += f" and {counted(len(changelogs), 'changelog')}"
    facts: dict[str, Any] = {"dry_run": dry_run, "expired": len(snapshots), "snapshots": snapshots}
    return Outcome(
        f"{'would expire' if dry_run else 'expired'} {what}: {amount(files, freed)}",
        facts | {"changelogs": changelogs, "files": files, "bytes": freed},
    )


def remove_orphans(arguments: Arguments) -> int:
    """List the files that nothing needs, and with --delete delete them."""

    def job(table: Table) -> Outcome:
        dry_run = not arguments.delete
        found = table.remove_orphan_files(arguments.older_than, dry_run, external_paths=arguments.external_paths)
        paths, freed = found["path"].to_pylist(), sum(found["size"].to_pylist())
        summary = f"{'would delete' if dry_run else 'deleted'} {counted(len(paths), 'orphan file')}, {size(freed)}"
        advice = "; add --delete to do so" if dry_run and paths else ""
        return Outcome(
            summary + advice, {"dry_run": dry_run, "files": len(paths), "bytes": freed, "paths": paths}, paths
        )

    return _each_table.run(arguments, job)


def verify(arguments: Arguments) -> int:
    """Check that every snapshot, tag, branch and changelog has all its files."""

    def job(table: Table) -> Outcome:
        report = table.verify(deep=arguments.deep)
        verdict = "ok" if report.ok else counted(len(report.problems), "problem")
        summary = f"{verdict}; checked {amount(report.files, report.bytes)}"
        return Outcome(summary, dataclasses.asdict(report), list(map(str, report.problems)), ok=report.ok)

    return _each_table.run(arguments, job)


def usage(arguments: Arguments) -> int:
    """Say what holds each byte under the table: live data, old snapshots, tags, branches, changelogs or nothing."""

    def job(table: Table) -> Outcome:
        holders = _cells.records(table.storage_usage())
        files, total = (sum(holder[name] for holder in holders) for name in ("files", "bytes"))
        rows = [
            (one["holder"], one["name"] or "", counted(one["files"], "file"), size(one["bytes"])) for one in holders
        ]
        return Outcome(
            amount(files, total),
            {"files": files, "bytes": total, "holders": holders},
            Grid([False, False, True, True]).lines(rows),
        )

    return _each_table.run(arguments, job)
