"""The arguments that choose a table's rows, and a range of its commits."""

from __future__ import annotations

import argparse

from .._errors import InvalidArgument
from .._ranges import Between, Bound, instant
from . import _output
from ._common import TIME_HELP, Arguments, add_table


def add_selection(parser: argparse.ArgumentParser) -> None:
    """Make a command print some rows and columns of one table."""
    add_table(parser)
    parser.add_argument("--columns", type=names, metavar="A,B", help="the columns, in the order wanted")
    parser.add_argument("--filter", metavar="SQL", help="a condition, such as \"id = 2 AND status <> 'paid'\"")
    parser.add_argument("--limit", type=int, metavar="N", help="the most rows")
    _output.add_row_output(parser)


def add_range(group: argparse._ActionsContainer) -> None:
    """Let a command take a range of commits, for `range_of`."""
    group.add_argument(
        "--between", metavar="A,B", help="after A, up to and including B: snapshot ids or tags; either may be left out"
    )
    group.add_argument("--since", metavar="TIME", help=f"after {TIME_HELP}")
    group.add_argument("--until", metavar="TIME", help="up to and including this time")


def names(word: str) -> list[str]:
    """Parse a list with commas."""
    return [name.strip() for name in word.split(",")]


def range_of(arguments: Arguments) -> Between | None:
    """Return the range that the arguments give, if they give one."""
    if arguments.since is not None or arguments.until is not None:
        if arguments.between is not None:
            raise InvalidArgument("give only one of --between, and --since with --until")
        return instant(arguments.since), instant(arguments.until)
    if arguments.between is None:
        return None
    ends: list[Bound] = [int(end) if end.isdecimal() else end or None for end in names(arguments.between)]
    if len(ends) != 2:
        raise InvalidArgument("--between takes two ends with a comma between them, such as 3,7 or 3, or v1,v2")
    return ends[0], ends[1]
