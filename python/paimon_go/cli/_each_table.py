"""Runs one job on many tables, some at once, and carries on past those that fail."""

from __future__ import annotations

import argparse
import contextlib
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

from .._arguments import local_path
from .._boundary import _native
from .._catalog import Catalog
from .._display import _progress
from .._errors import InvalidArgument, PaimonError, error_of, warn
from .._table import Table
from . import _common, _messages, _output
from ._common import FAILED, MISUSED, SUCCEEDED, Arguments


@dataclass
class Outcome:
    """What a job has to say about one table."""

    summary: str
    facts: dict[str, Any]
    """The same, for JSON."""
    details: list[str] = field(default_factory=list)
    ok: bool = True


@dataclass
class _Run:
    location: str
    """Or, with --catalog, the table's name."""
    outcome: Outcome | None = None
    error: Exception | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.outcome is not None and self.outcome.ok


def add_tables(parser: argparse.ArgumentParser) -> None:
    """Make a command take any number of tables, databases and warehouses, for `run`."""
    parser.add_argument(
        "locations",
        nargs="*",
        metavar="LOCATION",
        help="the path or URL of a table, database or warehouse; with --catalog, a name, or none for all",
    )
    parser.add_argument("--tables-from", metavar="FILE", help="more locations, one a line; - is standard input")
    parser.add_argument("--jobs", type=_common.positive, default=1, metavar="N", help="tables to work on at once")
    _common.add_branch(parser)


def run(arguments: Arguments, job: Callable[[Table], Outcome]) -> int:
    """Run a job on each table of the arguments, report on each, and return the exit code."""

    def attempt(one: _Run) -> None:
        if one.error is None:
            try:
                with _messages.warnings_gathered(one.warnings):
                    one.outcome = job(_common.open_table(arguments, one.location, catalog))
            except Exception as error:
                one.error = error

    catalog = None if arguments.catalog is None else _common.open_catalog(arguments)
    runs = _find_tables(arguments, catalog)
    reported: set[str] = set()
    try:
        with contextlib.closing(_attempt_all(runs, attempt, arguments.jobs)) as ends:
            for finished in ends:
                reported.add(finished.location)
                _report(arguments, finished)
    finally:
        # After an interrupt too: what was done to a table must not go unsaid.
        for unreported in (one for one in runs if one.location not in reported):
            _report(arguments, unreported)
        if arguments.json:
            _output.print_json([_record(one) for one in runs if one.outcome or one.error])

    failed = [one for one in runs if not one.ok]
    if failed and len(runs) > 1:
        _messages.say(f"{len(failed)} of {len(runs)} tables failed")
    if failed and len(failed) == len(runs) and all(isinstance(one.error, InvalidArgument) for one in failed):
        return MISUSED
    return FAILED if failed else SUCCEEDED


def _attempt_all(runs: list[_Run], attempt: Callable[[_Run], None], jobs: int) -> Generator[_Run, None, None]:
    """Yield each run as it ends."""
    if len(runs) == 1:
        # On this thread, the job shows its own progress.
        attempt(runs[0])
        yield runs[0]
        return

    stop = threading.Event()

    def work(one: _Run) -> _Run:
        with _native.interrupted_by(stop):
            attempt(one)
        return one

    with ThreadPoolExecutor(jobs) as pool, _progress.Display() as display:
        try:
            pending = {pool.submit(work, one) for one in runs}
            while pending:
                done, pending = wait(pending, timeout=0.1, return_when=FIRST_COMPLETED)
                for future in done:
                    display.clear()
                    yield future.result()
                display.update("tables", len(runs) - len(pending), len(runs))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _find_tables(arguments: Arguments, catalog: Catalog | None) -> list[_Run]:
    locations = list(arguments.locations)
    if arguments.tables_from is not None:
        listing = (
            sys.stdin.read()
            if arguments.tables_from == "-"
            else local_path(arguments.tables_from).read_text("utf-8-sig")
        )
        # Standard input may bring a byte order mark too.
        lines = map(str.strip, listing.removeprefix("\ufeff").splitlines())
        listed = [line for line in lines if line and not line.startswith("#")]
        if not listed:
            warn(f"--tables-from {arguments.tables_from} names no table; did the command that writes it fail?")
        locations += listed
    elif not locations and catalog is not None:
        return _expand(None, {}, catalog)
    elif not locations:
        raise InvalidArgument("give the location of a table, a database or a warehouse, or --tables-from FILE")
    found = (one for location in locations for one in _expand(location, _common.options(arguments), catalog))
    return list({one.location: one for one in found}.values())


def _expand(where: str | None, options: dict[str, str], catalog: Catalog | None) -> list[_Run]:
    """Return a table, or the tables of a database or warehouse, damaged ones included. None is the whole catalog."""
    label = "the catalog" if where is None else where
    try:
        if catalog is None:
            found = _native.call("catalog.find_tables", None, {"location": where, "options": options})
        elif where == "":
            # An unset shell variable must not turn work on one table into work on all.
            raise InvalidArgument("a name is blank; name a table or a database, or leave it out for all")
        else:
            found = catalog._call("catalog.find", name=where)
    except PaimonError as error:
        return [_Run(label, error=error)]
    if not found:
        warn(f"{label} has no table")
    return [_Run(one["name"] or one["location"], error=one["error"] and error_of(**one["error"])) for one in found]


def _report(arguments: Arguments, one: _Run) -> None:
    _messages.say_of(one.location, one.warnings, None if one.error is None else _messages.explain(one.error))
    if one.outcome is not None and not arguments.json:
        _output.print_line(f"{one.location}: {one.outcome.summary}")
        for line in one.outcome.details:
            _output.print_line(f"  {line}")


def _record(one: _Run) -> dict[str, Any]:
    record = {"table": _messages.without_credentials(one.location), "ok": one.ok}
    if one.outcome is not None:
        record |= one.outcome.facts
    if one.error is not None:
        record["error"] = _messages.facts_of(one.error)
    return record | {"warnings": one.warnings}
