"""Writes rows and reports to standard output or a file."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from .._arguments import local_path
from .._display import _cells, _progress
from .._display._updates import Updates
from .._errors import InvalidArgument
from ._common import Arguments
from ._formats import FORMATS, Format

_BY_SUFFIX = {".csv": "csv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
_BY_SUFFIX |= dict.fromkeys(["", ".txt", ".log"], "table")


def print_json(value: object) -> None:
    """Print one JSON document."""
    print(json.dumps(value, indent=2))


def print_line(line: str = "") -> None:
    """Print text that may hold names or values from a table."""
    print(_cells.printable(line), flush=True)


def report(arguments: Arguments, facts: object, lines: Iterable[str]) -> None:
    """Print the facts if JSON was asked for, and the lines if not."""
    if arguments.json:
        print_json(facts)
    else:
        for line in lines:
            print_line(line)


def add_row_output(parser: argparse.ArgumentParser) -> None:
    """Let a command's rows go out in any format, for `write_rows`."""
    parser.add_argument("--format", choices=FORMATS, help="the default is what --output ends with, or else table")
    parser.add_argument(
        "--output", type=local_path, metavar="FILE", help="write to this file, which appears only when whole"
    )
    parser.add_argument(
        "--raw-csv", action="store_true", help="leave text that a spreadsheet would take for a formula as it is"
    )


def chosen_format(arguments: Arguments) -> str:
    """Return the name of the format that the arguments ask for."""
    if arguments.json and arguments.format not in (None, "json", "jsonl"):
        raise InvalidArgument(f"--json contradicts --format {arguments.format}; give one of them")
    suffix = arguments.output.suffix.lower() if arguments.output else ""
    by_suffix = _BY_SUFFIX.get(suffix)
    if arguments.json and by_suffix != "jsonl":
        by_suffix = "json"
    if not (name := arguments.format or by_suffix):
        raise InvalidArgument(f"--output ends with {suffix}, which names no format; give --format {'|'.join(FORMATS)}")
    return str(name)


def write_rows(arguments: Arguments, rows: pa.Table | pa.RecordBatchReader, updates: Updates | None = None) -> None:
    """Write rows as they come, as the arguments of `add_row_output` ask."""
    reader = rows.to_reader() if isinstance(rows, pa.Table) else rows
    with row_writer(arguments, chosen_format(arguments), reader.schema) as writer, _progress.Display() as display:
        writer.updates, written = updates, 0
        for batch in reader:
            writer.write(batch)
            written += batch.num_rows
            # Rows on the terminal, or in a pager, show their own progress.
            if arguments.output is not None or os.path.isfile("/dev/stdout"):
                display.update("writing rows", written, 0)


@contextlib.contextmanager
def row_writer(arguments: Arguments, name: str, schema: pa.Schema) -> Iterator[Format]:
    """Yield a writer. After an error its output is left unfinished, so that it cannot pass for the whole."""
    with destination(arguments.output) as sink:
        writer = FORMATS[name](sink, schema, raw=arguments.raw_csv)
        try:
            yield writer
        except BaseException:
            writer.abandon()
            raise
        writer.finish()


@contextlib.contextmanager
def destination(path: Path | None) -> Iterator[BinaryIO]:
    """Yield standard output, or a file that takes the place of `path` only once it is whole."""
    if path is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        target = path.resolve()
        partial = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode & 0o777)
                yield file
            partial.replace(target)
        except OSError as error:
            if error.filename != str(partial):
                raise
            reason = error.strerror if target.parent.is_dir() else f"there is no directory {target.parent}"
            raise type(error)(f"cannot write {path}: {reason}") from None
        finally:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                partial.unlink()
