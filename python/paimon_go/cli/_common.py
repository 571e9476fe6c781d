"""The arguments that commands share."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

from .._catalog import Catalog
from .._errors import InvalidArgument
from .._table import Table
from . import _messages

SUCCEEDED, FAILED, MISUSED = 0, 1, 2
TIME_HELP = "a time such as '2024-03-10 14:30', or an age such as 7d"

Arguments: TypeAlias = argparse.Namespace
Commands: TypeAlias = "argparse._SubParsersAction[Any]"


class Parser(argparse.ArgumentParser):
    """The parser of a command line that names locations."""

    takes_warehouse = True

    def __init__(self, **settings: Any) -> None:
        # An abbreviation in a script would change its meaning when an option is added.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        """Report a mistake in the arguments, and exit."""
        # A misplaced option is echoed, and its value may be a credential.
        _messages.say(f"{re.sub(r'=[^ ]+', '=...', message)} (see {self.prog} --help)")
        self.exit(MISUSED)


class ProfileParser(Parser):
    """The parser of a command line with --catalog. A WAREHOUSE that was merely optional would take other words."""

    takes_warehouse = False


def add_catalog(parser: argparse.ArgumentParser, default: str | None) -> None:
    """Let a profile stand in for a warehouse, and names for locations."""
    text = "use this profile's catalog: name tables as database.table, and leave WAREHOUSE out"
    parser.add_argument("--catalog", metavar="NAME", default=default, help=text)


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
        add_catalog(parser, argparse.SUPPRESS)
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
    if isinstance(parser, Parser) and parser.takes_warehouse:
        parser.add_argument("warehouse", metavar="WAREHOUSE", help="the warehouse's path or URL")


def add_table(parser: argparse.ArgumentParser) -> None:
    """Make a command take one table, for `open_table`."""
    parser.add_argument("table", metavar="TABLE", help="the table's path or URL, or with --catalog its name")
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
    if arguments.catalog is not None:
        return Catalog.from_profile(arguments.catalog, options(arguments))
    return Catalog(arguments.warehouse, options(arguments))


def open_table(arguments: Arguments, where: str | None = None, catalog: Catalog | None = None) -> Table:
    """Open the command's table, or another with the command's options. `catalog` spares opening it again."""
    branch = {} if getattr(arguments, "branch", None) is None else {"branch": _not_blank(arguments.branch)}
    where = arguments.table if where is None else where
    if arguments.catalog is None:
        return Table(where, {**options(arguments), **branch})
    return (catalog or open_catalog(arguments)).get_table(where, {**options(arguments), **branch})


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
