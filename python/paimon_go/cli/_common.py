"""The arguments that commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, TypeAlias

from .._catalog import Catalog
from .._errors import InvalidArgument
from .._table import Table

SUCCEEDED, FAILED, MISUSED = 0, 1, 2
TIME_HELP = "a time such as '2024-03-10 14:30', or an age such as 7d"

Arguments: TypeAlias = argparse.Namespace
Commands: TypeAlias = "argparse._SubParsersAction[Any]"


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[Arguments], int | None],
    *,
    summary: str | None = None,
    storage: bool = True,
) -> argparse.ArgumentParser:
    """Add a command, whose help is by default the docstring of `run`. Returning None from `run` means success."""
    summary = summary or run.__doc__ or ""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary.partition("\n")[0], description=summary)
    parser.set_defaults(run=run)
    # Without a default of its own, it keeps a --json that came before the command.
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    if storage:
        parser.add_argument(
            "-o",
            "--option",
            type=_key_and_value,
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help="an option under Java's key, such as s3.endpoint; may be repeated",
        )
    return parser


def add_group(commands: Commands, name: str, summary: str) -> Commands:
    """Add a command that has commands of its own, as ``tag`` has ``tag create``."""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    return parser.add_subparsers(title="actions", metavar="ACTION", required=True)


def add_warehouse(parser: argparse.ArgumentParser) -> None:
    """Make a command take one warehouse, for `open_catalog`."""
    parser.add_argument("warehouse", metavar="WAREHOUSE", help="the warehouse's path or URL")


def add_table(parser: argparse.ArgumentParser) -> None:
    """Make a command take one table, for `open_table`."""
    parser.add_argument("table", metavar="TABLE", help="the table's path or URL")
    add_branch(parser)


def add_branch(parser: argparse.ArgumentParser) -> None:
    """Let a command work on a branch."""
    parser.add_argument("--branch", help="work on this branch rather than main")


def add_dry_run(parser: argparse._ActionsContainer) -> None:
    """Let a command that deletes be previewed."""
    parser.add_argument("--dry-run", action="store_true", help="say what would be deleted, and change nothing")


def add_external_paths(parser: argparse.ArgumentParser) -> None:
    """Let the user of a command that frees files vouch for those outside the table's directory."""
    parser.add_argument(
        "--external-paths",
        action="store_true",
        help="no other table shares the files outside this one's directory, so delete them without a warning",
    )


def options(arguments: Arguments) -> dict[str, str]:
    """Return the options given with ``--option``."""
    return dict(arguments.option)


def open_catalog(arguments: Arguments) -> Catalog:
    """Open the command's warehouse."""
    return Catalog(arguments.warehouse, options(arguments))


def open_table(arguments: Arguments, location: str | None = None) -> Table:
    """Open the command's table, or another with the command's options."""
    branch = {} if getattr(arguments, "branch", None) is None else {"branch": _not_blank(arguments.branch)}
    return Table(arguments.table if location is None else location, {**options(arguments), **branch})


def _not_blank(branch: str) -> str:
    # An unset shell variable must not turn work on a branch into work on main.
    if not branch.strip():
        raise InvalidArgument("--branch is blank; name a branch, or leave the option out")
    return branch


def _key_and_value(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError("write a key, an equals sign and a value")
    return key, value


def positive(word: str) -> int:
    """Parse a whole number above 0."""
    if not word.isdecimal() or int(word) == 0:
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number above 0")
    return int(word)
