"""The formats that rows go out in."""

from __future__ import annotations

import io
import json
import os
from typing import IO, Any, BinaryIO

import pyarrow as pa

from .._boundary._empty import empty_batch
from .._display import _cells
from .._display._grid import Grid
from .._display._updates import Updates
from .._errors import InvalidArgument, Unsupported

_TERMINAL_CELL_LENGTH = 60


def takes_colour(sink: IO[Any]) -> bool:
    """Say whether output goes to a terminal whose user has not turned colours off."""
    return sink.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class Format:
    """Writes batches to a sink, flushing each."""

    updates: Updates | None = None
    """What shows each update as one row, in a format that is for people."""

    def __init__(self, sink: BinaryIO, schema: pa.Schema, *, raw: bool) -> None:
        self._sink = sink
        self._schema = schema
        self._raw = raw
        self._started = False

    def write(self, batch: pa.RecordBatch) -> None:
        """Write some rows. Their columns may differ from the last ones' if a followed table was altered."""
        if batch.schema.names != self._schema.names:
            self._change_columns(batch.schema)
        self._write(batch)
        self._started = True
        self._sink.flush()

    def finish(self) -> None:
        """End the output."""
        if not self._started:
            self.write(empty_batch(self._schema))

    def abandon(self) -> None:
        """Stop without ending the output."""

    def _write(self, batch: pa.RecordBatch) -> None:
        raise NotImplementedError

    def _change_columns(self, schema: pa.Schema) -> None:
        self._schema, self._started = schema, False

    def _print(self, lines: list[str]) -> None:
        self._sink.write("".join(f"{line}\n" for line in lines).encode())


class _Table(Format):
    def _write(self, batch: pa.RecordBatch) -> None:
        rows = _cells.rows(batch) if self.updates is None else self.updates.joined(_cells.rows(batch))
        if not self._started:
            numeric = [_cells.is_numeric(kind) for kind in self._schema.types]
            length = _TERMINAL_CELL_LENGTH if self._sink.isatty() else None
            changes = self.updates is not None or _cells.is_blame(self._schema)
            self._grid = Grid(numeric, length, changes=changes, colour=takes_colour(self._sink))
            rows.insert(0, tuple(self._schema.names))
        self._print(self._grid.lines(rows))

    def finish(self) -> None:
        super().finish()
        if self.updates is not None:
            self._print(self._grid.lines(self.updates.rest()))


class _JsonLines(Format):
    def _write(self, batch: pa.RecordBatch) -> None:
        self._print([json.dumps(record) for record in _cells.records(batch)])


class _Json(Format):
    _empty = True

    def _write(self, batch: pa.RecordBatch) -> None:
        if batch.num_rows:
            lead = "[\n" if self._empty else ",\n"
            self._sink.write((lead + ",\n".join(map(json.dumps, _cells.records(batch)))).encode())
            self._empty = False

    def finish(self) -> None:
        self._print(["[]" if self._empty else "\n]"])


class _Csv(Format):
    def _write(self, batch: pa.RecordBatch) -> None:
        from pyarrow import csv

        names = self._defused(pa.array(self._schema.names, pa.string())).to_pylist()
        columns = [self._column(name, column) for name, column in zip(self._schema.names, batch.columns, strict=True)]
        text = pa.BufferOutputStream()
        csv.write_csv(pa.record_batch(columns, names=names), text, csv.WriteOptions(include_header=not self._started))
        self._sink.write(text.getvalue())

    def _column(self, name: str, column: pa.Array) -> pa.Array:
        kind, types = column.type, pa.types
        if _cells.is_numeric(kind) or types.is_boolean(kind) or types.is_temporal(kind):
            return column
        if not types.is_string(kind):
            column = pa.array([None if v is None else _cells.text(v) for v in _cells.plain(column)], pa.string())
        # The kinds of row start with a sign, but can compute nothing, and programs match them exactly.
        if name == "rowkind" and set(column.unique().to_pylist()) <= {"+I", "-U", "+U", "-D"}:
            return column
        return self._defused(column)

    def _defused(self, texts: pa.Array) -> pa.Array:
        """Return text that neither a spreadsheet nor a terminal will act on."""
        from pyarrow import compute

        if not self._raw:
            texts = compute.replace_substring_regex(texts, r"^(\s*[=+\-@]|[\t\r])", r"'\1", max_replacements=1)
        if self._sink.isatty():
            texts = pa.array([text and _cells.printable(text) for text in texts.to_pylist()], pa.string())
        return texts

    def _change_columns(self, schema: pa.Schema) -> None:
        raise Unsupported(f"the columns became {schema.names}, and CSV has one header; run again or use --format jsonl")


class _ShuttableSink(io.RawIOBase):
    """A sink that can be shut, because a Parquet writer writes its footer even when it is merely dropped."""

    def __init__(self, sink: BinaryIO) -> None:
        self.sink: BinaryIO | None = sink

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data) if self.sink is None else self.sink.write(data)


class _Parquet(Format):
    def __init__(self, sink: BinaryIO, schema: pa.Schema, *, raw: bool) -> None:
        from pyarrow import parquet

        if sink.isatty():
            raise InvalidArgument("Parquet is not for a terminal; give --output FILE, or redirect the output")
        super().__init__(sink, schema, raw=raw)
        self._output = _ShuttableSink(sink)
        self._writer = parquet.ParquetWriter(self._output, schema, compression="zstd")

    def _write(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)

    def finish(self) -> None:
        self._writer.close()

    def abandon(self) -> None:
        self._output.sink = None
        self._writer.close()


FORMATS: dict[str, type[Format]] = {
    "table": _Table,
    "json": _Json,
    "jsonl": _JsonLines,
    "csv": _Csv,
    "parquet": _Parquet,
}
