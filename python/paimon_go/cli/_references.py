"""tag, branch and consumer: the names that hold on to snapshots."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

from .._display._cells import amount
from .._reports import Removal
from .._table import Table
from . import _each_table, _output
from ._common import Arguments, Commands, add_command, add_dry_run, add_external_paths, add_group, add_table, open_table
from ._each_table import Outcome


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    tag = _add_family(commands, "tag", "tags", Table.delete_tag, "List, create, rename, move, delete and expire tags.")
    _add_target(_add_named(tag, "create", create_tag))
    _add_named(tag, "rename", rename_tag).add_argument("new_name", metavar="NEW_NAME")
    parser = _add_named(tag, "replace", replace_tag)
    _add_target(parser)
    add_dry_run(parser)
    add_external_paths(parser)
    parser = _add_expiry(tag, expire_tags)
    parser.add_argument("--older-than", metavar="TIME", help="also remove every tag made before this time or age")
    add_external_paths(parser)

    branch = _add_family(
        commands, "branch", "branches", Table.delete_branch, "List, create, rename and delete branches."
    )
    parser = _add_named(branch, "create", create_branch)
    parser.add_argument("--tag", help="start from this tag, rather than empty")
    _add_named(branch, "rename", rename_branch).add_argument("new_name", metavar="NEW_NAME")

    consumer = _add_family(
        commands, "consumer", "consumers", Table.delete_consumer, "List, reset, delete and expire consumers."
    )
    parser = _add_named(consumer, "reset", reset_consumer)
    parser.add_argument("next_snapshot", type=int, metavar="NEXT_SNAPSHOT", help="the first snapshot that it will read")
    _add_expiry(consumer, expire_consumers)


def _add_family(
    commands: Commands, noun: str, system_table: str, delete: Callable[..., Removal], summary: str
) -> Commands:
    """Add a command with the actions that all three have, and return its actions."""
    frees_files = noun != "consumer"

    def list_all(arguments: Arguments) -> None:
        _output.write_rows(arguments, open_table(arguments).system_table(system_table).to_reader())

    def delete_one(arguments: Arguments) -> None:
        vouched = {"external_paths": arguments.external_paths} if frees_files else {}
        removal = delete(open_table(arguments), arguments.name, dry_run=arguments.dry_run, **vouched)
        outcome = _removed(noun, removal, arguments.dry_run)
        _output.report(arguments, outcome.facts, [outcome.summary])

    actions = add_group(commands, noun, summary)
    parser = add_command(actions, "list", list_all, summary=f"List the {system_table}.")
    add_table(parser)
    _output.add_row_output(parser)
    parser = _add_named(actions, "delete", delete_one, f"Delete a {noun}, and so release what it holds.")
    add_dry_run(parser)
    if frees_files:
        add_external_paths(parser)
    return actions


def _add_named(
    actions: Commands, action: str, run: Callable[[Arguments], None], summary: str | None = None
) -> argparse.ArgumentParser:
    parser = add_command(actions, action, run, summary=summary)
    add_table(parser)
    parser.add_argument("name", metavar="NAME")
    return parser


def _add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--snapshot", type=int, metavar="ID", help="the default is the latest")
    parser.add_argument("--time-retained", metavar="AGE", help="the age at which `tag expire` removes it, such as 30d")


def _add_expiry(actions: Commands, run: Callable[[Arguments], int]) -> argparse.ArgumentParser:
    parser = add_command(actions, "expire", run)
    _each_table.add_tables(parser)
    add_dry_run(parser)
    return parser


def _removed(noun: str, removal: Removal, dry_run: bool) -> Outcome:
    paths = removal.files["path"].to_pylist()
    what = f"{noun} {', '.join(removal.names)}" if removal.names else f"no {noun}"
    facts: dict[str, Any] = {"dry_run": dry_run, "names": removal.names, "files": len(paths), "bytes": removal.bytes}
    return Outcome(
        f"{'would delete' if dry_run else 'deleted'} {what}: {amount(len(paths), removal.bytes)}",
        facts | {"paths": paths, "incomplete": removal.incomplete},
    )


def create_tag(arguments: Arguments) -> None:
    """Name a snapshot, so that its files outlive it."""
    name = arguments.name
    snapshot = open_table(arguments).create_tag(name, arguments.snapshot, time_retained=arguments.time_retained)
    _output.report(arguments, {"name": name, "snapshot": snapshot}, [f"created tag {name} on snapshot {snapshot}"])


def rename_tag(arguments: Arguments) -> None:
    """Give a tag another name."""
    open_table(arguments).rename_tag(arguments.name, arguments.new_name)
    _report_renamed(arguments, "tag")


def rename_branch(arguments: Arguments) -> None:
    """Give a branch another name."""
    open_table(arguments).rename_branch(arguments.name, arguments.new_name)
    _report_renamed(arguments, "branch")


def _report_renamed(arguments: Arguments, noun: str) -> None:
    name, new_name = arguments.name, arguments.new_name
    _output.report(arguments, {"name": name, "new_name": new_name}, [f"renamed {noun} {name} to {new_name}"])


def replace_tag(arguments: Arguments) -> None:
    """Move a tag to another snapshot, and so release what only the old one held."""
    name, dry_run = arguments.name, arguments.dry_run
    removal = open_table(arguments).replace_tag(
        name,
        arguments.snapshot,
        time_retained=arguments.time_retained,
        dry_run=dry_run,
        external_paths=arguments.external_paths,
    )
    freed = amount(len(removal.files), removal.bytes)
    line = f"would move tag {name} and free {freed}" if dry_run else f"moved tag {name} and freed {freed}"
    _output.report(arguments, _removed("tag", removal, dry_run).facts, [line])


def expire_tags(arguments: Arguments) -> int:
    """Delete the tags whose lifetime is over."""

    def job(table: Table) -> Outcome:
        dry_run = arguments.dry_run
        removal = table.expire_tags(arguments.older_than, dry_run=dry_run, external_paths=arguments.external_paths)
        return _removed("tag", removal, dry_run)

    return _each_table.run(arguments, job)


def create_branch(arguments: Arguments) -> None:
    """Start a branch."""
    open_table(arguments).create_branch(arguments.name, arguments.tag)
    _output.report(arguments, {"name": arguments.name, "tag": arguments.tag}, [f"created branch {arguments.name}"])


def reset_consumer(arguments: Arguments) -> None:
    """Create or move a consumer. Expiry keeps its next snapshot and all later ones."""
    name, snapshot = arguments.name, arguments.next_snapshot
    open_table(arguments).reset_consumer(name, snapshot)
    _output.report(arguments, {"name": name, "next_snapshot": snapshot}, [f"{name} reads snapshot {snapshot} next"])


def expire_consumers(arguments: Arguments) -> int:
    """Delete the consumers that have not moved for the table's consumer.expiration-time."""
    dry_run = arguments.dry_run
    return _each_table.run(
        arguments, lambda table: _removed("consumer", table.expire_consumers(dry_run=dry_run), dry_run)
    )
