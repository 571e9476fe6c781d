"""maintain and report: the commands that take a whole warehouse."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
from typing import Any

from .._arguments import local_path
from .._boundary import _native
from .._catalog import Catalog
from .._display._cells import counted
from .._errors import InvalidArgument, NotFound, warn
from .._upkeep import MaintainedTable, MaintenanceReport
from . import _common, _messages, _metrics, _output, _report_page
from ._common import FAILED, SUCCEEDED, Arguments, Commands, add_command
from ._suggestions import Suggester


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    parser = add_command(commands, "maintain", maintain)
    _add_selection(parser)
    parser.add_argument("--policy", metavar="FILE", help="a TOML file of rules by name pattern, and of exclusions")
    parser.add_argument("--max-duration", metavar="AGE", help="stop after this long, such as 30min")
    parser.add_argument("--metrics", type=local_path, metavar="FILE", help="write Prometheus's text format there")
    _common.add_dry_run(parser)

    parser = add_command(commands, "report", report)
    _add_selection(parser)
    parser.add_argument(
        "--output", type=local_path, default="report.html", metavar="FILE", help="the default is report.html"
    )


def _add_selection(parser: argparse.ArgumentParser) -> None:
    _common.add_warehouse(parser)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a database, or database.table; the default is all")
    parser.add_argument("--jobs", type=_common.positive, metavar="N", help="tables to work on at once; by default 4")


def maintain(arguments: Arguments) -> int:
    """Keep every table tidy: expire partitions, compact, and remove old tags, consumers, snapshots and orphans.

    Each table goes by its own options, and then by Java's defaults: snapshots stay for an hour, and at least 10 do.
    Orphans stay for a day. A table that fails stops no other.
    """
    catalog = _common.open_catalog(arguments)
    # The file is opened first, so that a wrong path is found before anything has changed.
    with _output.destination(arguments.metrics) if arguments.metrics else contextlib.nullcontext() as metrics:
        done = catalog._maintain(
            arguments.names or None, arguments.policy, arguments.dry_run, arguments.jobs, arguments.max_duration
        )
        if not done.tables:
            _explain_no_tables(arguments, catalog)
        if metrics is not None:
            metrics.write(_metrics.text(done).encode())
    for one in done.tables:
        _messages.say_of(one.table, one.warnings, None if one.error is None else _messages.explain(one.error))
    if unfinished := done.totals["unfinished"]:
        warn(f"--max-duration ran out with {counted(unfinished, 'table')} unfinished")
    would = "(dry run) " if done.dry_run else ""
    lines = [f"{one.table}: {would}{one.summary}" for one in done.tables if one.steps]
    _output.report(arguments, _facts(done), [*lines, done.summary])
    return SUCCEEDED if done.ok else FAILED


def _facts(done: MaintenanceReport) -> dict[str, Any]:
    tables = list(map(_table_facts, done.tables))
    return {"ok": done.ok, "dry_run": done.dry_run, "seconds": done.seconds, "totals": done.totals, "tables": tables}


def _table_facts(one: MaintainedTable) -> dict[str, Any]:
    facts = {**vars(one), "ok": one.error is None, "steps": list(map(dataclasses.asdict, one.steps))}
    if one.error is not None:
        facts["error"] = _messages.facts_of(one.error)
    return facts


def report(arguments: Arguments) -> None:
    """Write one HTML page on what holds the storage, small files, stalled consumers and commits. No table changes."""
    catalog = _common.open_catalog(arguments)
    with _output.destination(arguments.output) as page:
        survey = catalog._call("catalog.survey", names=arguments.names, jobs=arguments.jobs)
        if not survey["tables"]:
            _explain_no_tables(arguments, catalog)
        suggester = Suggester(arguments.catalog, catalog.warehouse)
        for one in survey["tables"]:
            one["suggestions"] = [suggestion._asdict() for suggestion in suggester.for_table(one)]
        title = _messages.without_credentials(arguments.catalog or catalog.warehouse)
        page.write(_report_page.html(title, suggester.for_all(), survey).encode())
    for one in survey["tables"]:
        _messages.say_of(one["table"], one["warnings"], one["error"] and one["error"]["message"].partition("\n")[0])
    summary = f"wrote {arguments.output}, on {counted(len(survey['tables']), 'table')}"
    _output.report(arguments, {"output": str(arguments.output), **survey}, [summary])


def _explain_no_tables(arguments: Arguments, catalog: Catalog) -> None:
    """Fail if the location is no warehouse, since a job with a mistyped path must not pass for a success."""
    if arguments.catalog is None and not arguments.names:
        where = {"location": arguments.warehouse, "options": _common.options(arguments)}
        try:
            tables = _native.call("catalog.find_tables", None, where)
        except NotFound as error:
            raise NotFound(f"{arguments.warehouse}: {error}", thing=error.thing, name=error.name) from None
        if tables:
            raise InvalidArgument(
                f"{arguments.warehouse} is a table or a database; give its warehouse, and then its name"
            )
    warn(f"there is no table to look at in {catalog.warehouse}")
