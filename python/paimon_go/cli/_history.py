"""changes, blame, versions and history: the commands that tell of a table's past."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any

from .._display._commits import recorded
from .._display._timeline import Timeline
from .._errors import InvalidArgument
from . import _output
from ._common import Arguments, Commands, add_command, add_table, open_table
from ._selection import add_range, add_selection, names, range_of


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    parser = _add_question(add_command(commands, "changes", changes))
    parser.add_argument("--net", action="store_true", help="compare only the two ends of the range")
    parser.add_argument("--summary", action="store_true", help="count the changes rather than list them")

    _add_question(add_command(commands, "blame", blame))
    _add_question(add_command(commands, "versions", versions))

    parser = add_command(commands, "history", history)
    add_table(parser)
    parser.add_argument("--columns", type=names, metavar="A,B", help="the columns, in the order wanted")
    parser.add_argument("--limit", type=int, metavar="N", help="the most commits")
    add_range(parser.add_argument_group("a range of commits"))
    _output.add_row_output(parser)


def _add_question(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    add_selection(parser)
    add_range(parser.add_argument_group("a range of commits; the default is all that are kept"))
    return parser


def _request(arguments: Arguments) -> dict[str, Any]:
    return {"between": range_of(arguments), "columns": arguments.columns, "filter": arguments.filter}


def changes(arguments: Arguments) -> None:
    """Print exactly what each commit changed, with old and new values.

    In the format table an update is one row. In the others it is a -U and a +U.
    """
    scan = open_table(arguments).changes(net=arguments.net, **_request(arguments))._refine(limit=arguments.limit)
    if not arguments.summary:
        _output.write_rows(arguments, scan.to_reader(), scan._updates())
        return
    if arguments.format is not None or arguments.output is not None:
        raise InvalidArgument("--summary prints no rows, so it takes --json but neither --format nor --output")
    summary = scan.summary()
    _output.report(arguments, dataclasses.asdict(summary), repr(summary).split("\n"))


def blame(arguments: Arguments) -> None:
    """Print a row for each changed cell, with its old value, its new value and the commit.

    --columns and --filter may name the table's columns as well as the result's.
    """
    scan = open_table(arguments).blame(**_request(arguments))
    _output.write_rows(arguments, scan._refine(limit=arguments.limit).to_reader())


def versions(arguments: Arguments) -> None:
    """Print every version of each row, with the time from which and up to which it held."""
    scan = open_table(arguments).versions(**_request(arguments))
    _output.write_rows(arguments, scan._refine(limit=arguments.limit).to_reader())


def history(arguments: Arguments) -> None:
    """List a table's commits, newest first: when, by whom, and by which operation."""
    for_people = _output.chosen_format(arguments) == "table"
    commits = open_table(arguments).history(arguments.limit, between=range_of(arguments), columns=arguments.columns)
    _output.write_rows(arguments, recorded(commits) if for_people and arguments.columns is None else commits)
    timeline = Timeline.of(commits) if for_people and arguments.output is None else None
    if timeline is not None:
        _output.print_line()
        _output.print_line(timeline.text())
