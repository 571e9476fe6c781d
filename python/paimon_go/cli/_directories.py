"""directory: create, list, get, refresh and drop."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from .._arguments import local_path
from .._directory import Directory
from .._display._cells import counted
from .._errors import InvalidArgument
from . import _output
from ._common import Arguments, Commands, add_command, add_dry_run, add_group, add_warehouse, open_catalog

_DIRECTORIES = pa.schema([("name", pa.string()), ("base_location", pa.string()), ("schedule", pa.string())])


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    actions = add_group(commands, "directory", "Keep an inventory of the objects under a location.")

    def add(name: str, run: Callable[[Arguments], None], *, named: bool = True) -> argparse.ArgumentParser:
        parser = add_command(actions, name, run)
        add_warehouse(parser)
        if named:
            parser.add_argument("name", metavar="NAME", help="the directory, as database.name")
        return parser

    parser = add("create", create)
    parser.add_argument("base", metavar="BASE", help="the path or URL under which the objects lie")
    for flag, effect in (("--include", "list only"), ("--exclude", "leave out")):
        parser.add_argument(flag, action="append", default=[], metavar="GLOB", help=f"{effect} these; may be repeated")
    parser.add_argument("--checksum", metavar="ALGORITHM", help="compute checksums, such as sha256")
    parser.add_argument("--schedule", metavar="TEXT", help="a note for whoever sets up cron; nothing acts on it")

    parser = add("list", list_directories, named=False)
    parser.add_argument("database", nargs="?", metavar="DATABASE", help="the default is every database")
    _output.add_row_output(parser)

    add("get", get)

    parser = add("refresh", refresh)
    parser.add_argument("--max-objects", type=int, metavar="N", help="fail, and change nothing, if there are more")
    parser.add_argument("--listing", type=local_path, metavar="FILE", help="a Parquet file to use as the listing")

    add_dry_run(add("drop", drop))


def _facts(directory: Directory) -> dict[str, object]:
    names = (field.name for field in dataclasses.fields(directory) if field.repr)
    return {name: getattr(directory, name) for name in names} | {"inventory": f"{directory.name}__inventory"}


def create(arguments: Arguments) -> None:
    """Create a directory with an empty inventory."""
    directory = open_catalog(arguments).create_directory(
        arguments.name,
        arguments.base,
        arguments.include,
        arguments.exclude,
        checksum=arguments.checksum,
        schedule=arguments.schedule,
    )
    _output.report(arguments, _facts(directory), [f"created {directory.name}; refresh it to fill its inventory"])


def list_directories(arguments: Arguments) -> None:
    """List the directories of a database or a warehouse."""
    catalog = open_catalog(arguments)
    rows = [
        _facts(catalog.get_directory(f"`{database}`.`{name}`"))
        for database in (catalog.list_databases() if arguments.database is None else [arguments.database])
        for name in catalog.list_directories(database)
    ]
    _output.write_rows(arguments, pa.Table.from_pylist(rows, _DIRECTORIES))


def get(arguments: Arguments) -> None:
    """Show a directory's base location, patterns and schedule."""
    facts = _facts(open_catalog(arguments).get_directory(arguments.name))
    shown = {name: " ".join(value) if isinstance(value, tuple) else value for name, value in facts.items()}
    _output.report(arguments, facts, [f"{name}: {value}" for name, value in shown.items() if value])


def refresh(arguments: Arguments) -> None:
    """Bring a directory's inventory up to date."""
    directory = open_catalog(arguments).get_directory(arguments.name)
    listing = None if arguments.listing is None else _read_listing(arguments.listing)
    done = directory.refresh(arguments.max_objects, listing=listing)
    changes = "nothing changed"
    if done.snapshot_id != done.previous_snapshot_id:
        changes = f"{done.added} added, {done.changed} changed, {done.removed} removed in snapshot {done.snapshot_id}"
    summary = f"{directory.name}: {counted(done.objects, 'object')}; {changes}"
    _output.report(arguments, {"name": directory.name, **dataclasses.asdict(done)}, [summary])


def _read_listing(path: Path) -> pa.RecordBatchReader:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(path)
    except pa.ArrowInvalid:
        raise InvalidArgument(f"{path} is not a Parquet file; give --listing one with the column file_uri") from None
    return pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())


def drop(arguments: Arguments) -> None:
    """Drop a directory and its inventory. The objects stay."""
    catalog, name, dry_run = open_catalog(arguments), arguments.name, arguments.dry_run
    if dry_run:
        catalog.get_directory(name)
    else:
        catalog.drop_directory(name)
    summary = f"{'would drop' if dry_run else 'dropped'} {name} and its inventory"
    _output.report(arguments, {"dry_run": dry_run, "dropped": name}, [summary])
