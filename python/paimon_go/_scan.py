"""Rows that are chosen, but not yet read."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from . import _arguments
from ._arguments import TimeOrAge
from ._boundary import _authorized, _native, _reader
from ._boundary._native import Handle
from ._boundary._opened import Opened
from ._column_types import holds_variants, with_plain_json
from ._display._card import MOST_ROWS, Card, Rows, Shown
from ._display._updates import Updates
from ._errors import PaimonError, Unsupported
from ._filtering import _filters
from ._filtering._filters import Filter, Remainder
from ._filtering._tree import Tree
from ._integrations import _pandas
from ._ranges import Between, bounds, explaining_times, parse_time
from ._reports import Summary

if TYPE_CHECKING:
    import pandas
    import polars
    import ray.data


@dataclass
class Origin:
    """The scan that a reader reads. Until the reader has started, a write may put a complete one in its place."""

    scan: Scan
    started: bool = False

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the rows of whichever scan is there when the first are asked for."""
        self.started = True
        yield from self.scan._batches()


# The origin of each living reader of a scan. A reader takes no attributes.
_origins: dict[weakref.ref[pa.RecordBatchReader], Origin] = {}


def origin_of(rows: object) -> Origin | None:
    """Return the origin of a scan's reader, or None for anything else."""
    return _origins.get(weakref.ref(rows)) if isinstance(rows, pa.RecordBatchReader) else None


def open_scan(
    table: Opened,
    view: str,
    columns: Sequence[str] | None,
    filter: Filter | None,
    limit: int | None,
    *,
    timestamp: TimeOrAge | None = None,
    between: Between | None = None,
    **selectors: object,
) -> Scan:
    """Pin a scan of a view: "" for the table's rows, "audit_log", or another system table's name."""
    names = _arguments.optional_names("columns", columns)
    # What Go can take of a pyarrow filter depends on the schema, so such a scan is pinned first and narrowed after.
    at_once = filter is None or isinstance(filter, str)
    ends = None if between is None else bounds(between)
    with explaining_times(*(between or ())):
        pinned = table._call(
            "table.scan",
            view=view,
            **({"columns": names, "filter": filter, "limit": limit} if at_once else {}),
            timestamp_ms=None if timestamp is None else parse_time(timestamp),
            between=ends,
            **selectors,
        )
    return Scan(table, pinned) if at_once else Scan(table, pinned)._refine(names, filter, limit)


class Scan(Shown):
    """Rows of one snapshot and schema, as `Table.scan`, `Table.audit_log` and `Table.system_table` return them.

    A scan reads nothing until asked, and gives the same rows each time that it is consumed. It can be pickled, shared
    between threads and used after a fork. pyarrow, polars and DuckDB take it directly, as an Arrow stream.
    """

    def __init__(self, table: Opened, pinned: dict[str, Any]) -> None:
        self._table = table
        self._live: Handle | None = pinned.pop("handle")
        # Go cannot be asked for the state after a fork, so it is kept here from the start.
        self._pinned = pinned
        self._schema: pa.Schema | None = None
        # With remainders, Go also gives the columns that they read, and they are dropped last.
        self._remainders: tuple[Remainder, ...] = ()

    def _card(self) -> Card:
        """Describe the scan by its first rows alone. A failure to read is shown, and never raised."""
        if self.between is not None:
            version = "changes after snapshot {}, up to {}".format(*self.between)
        else:
            version = f"snapshot {self.snapshot_id}" if self.snapshot_id else "no snapshot"
        card = Card("Scan", f"of {self._table._location}, {version}")
        try:
            updates = self._updates()
            first = self._refine(limit=(MOST_ROWS + 1) * (1 if updates is None else 2))
            card.tables.append(Rows(first.to_arrow(), preview=True, updates=updates))
        except PaimonError as error:
            card.facts["cannot be read"] = str(error)
        return card

    def _updates(self) -> Updates | None:
        """Return what shows each update as one row, if the scan has exact changes and they can be told apart."""
        pairing, names = self._call("scan.pairing"), self.schema.names
        if pairing is None or "rowkind" not in names:
            return None
        if pairing["always"] and all(remainder.expression is None for remainder in self._remainders):
            return Updates(names, [])
        return Updates(names, pairing["columns"]) if set(pairing["columns"]) <= set(names) else None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_live": None}

    @property
    def _handle(self) -> Handle:
        live = self._live
        if live is None or live.inherited:
            live = self._live = self._table._call("table.resume", state=self._pinned["state"])
        return live

    def _call(self, operation: str, /, **arguments: object) -> Any:
        return _native.call(operation, self._handle, arguments)

    def _refine(
        self, columns: list[str] | None = None, filter: Filter | Tree | None = None, limit: int | None = None
    ) -> Scan:
        """Return these rows filtered, then limited, then with those columns.

        SQL and trees, which only Go can apply, cannot follow a remainder's limit.
        """
        if columns is None and filter is None and limit is None:
            return self
        for_go, expression, needed = filter, None, None
        if filter is not None and not isinstance(filter, (str, Tree)):
            expression = _filters.to_expression(filter, self.schema)
            for_go, needed = _filters.share_out(expression, self.schema)
            if self._limited_after_go:
                for_go, needed = None, needed or self.schema.names
        remainders = self._remainders
        if needed is not None:
            remainders += (Remainder(self.schema, expression, needed, limit),)
        elif remainders and limit is not None:
            remainders += (Remainder(self.schema, None, [], limit),)
        if not remainders:
            return Scan(self._table, self._call("scan.refine", columns=columns, filter=for_go, limit=limit))
        wanted = Scan(self._table, self._call("scan.refine", columns=self.schema.names if columns is None else columns))
        paths = [name for name in columns or () if name not in self.schema.names]
        chosen = self.schema.names if columns is None else columns
        used = set(chosen).union(*(remainder.columns for remainder in remainders))
        # The columns stay in their old order, because an expression may go by position.
        read = [name for name in _native.to_schema(self._call("scan.schema")).names if name in used]
        refined = Scan(self._table, self._call("scan.refine", columns=read + paths, filter=for_go))
        refined._remainders, refined._schema = remainders, wanted.schema
        return refined

    def _complete(self) -> Scan:
        """Return the scan as a copy needs it, with the committed rows and deletes that Java's answers leave out."""
        complete = Scan(self._table, self._call("scan.complete"))
        complete._remainders, complete._schema = self._remainders, self.schema
        return complete

    def _with_binary_variants(self) -> Scan:
        """Return the scan with its variants in the form that keeps all their types, as a copy needs them."""
        if not any(map(holds_variants, self.schema)):
            return self
        binary = Scan(self._table, self._call("scan.with_binary_variants"))
        fields = [binary.schema.field(name) for name in self.schema.names]
        binary._remainders, binary._schema = self._remainders, pa.schema(fields, binary.schema.metadata)
        return binary

    def _prune(self, condition: Tree) -> Scan:
        """Return these rows less, where that can be had cheaply, those that fail a condition."""
        return self if self._limited_after_go else self._refine(filter=condition)

    @property
    def _limited_after_go(self) -> bool:
        return any(remainder.limit is not None for remainder in self._remainders)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        batches = _native.to_batches(lambda: self._call("scan.stream"))
        for remainder in self._remainders:
            batches = remainder.apply(batches)
        return (batch.select(self.schema.names) for batch in batches) if self._remainders else batches

    @property
    def schema(self) -> pa.Schema:
        """The schema of the rows."""
        if self._schema is None:
            self._schema = _native.to_schema(self._call("scan.schema"))
        return self._schema

    @property
    def snapshot_id(self) -> int | None:
        """The snapshot that is read, or None if the table had none."""
        return self._pinned["snapshot_id"] or None

    @property
    def between(self) -> tuple[int, int] | None:
        """For a range, the snapshot id that it starts after and the one that it ends with; otherwise None."""
        ends = self._pinned["between"]
        return None if ends is None else (ends[0], ends[1])

    def count(self) -> int:
        """Return the number of rows, from metadata alone where that is exact."""
        if self._remainders:
            return sum(batch.num_rows for batch in self._refine([])._batches())
        return int(self._call("scan.count"))

    def summary(self, *, between: Between | None = None, columns: Sequence[str] | None = None) -> Summary:
        """Read a scan of changes, and count the rows inserted, updated and deleted, and the updates of each column.

        An update counts once, if the scan shows either of its rows. Outside the modes ``exact`` and ``net``, rows count
        as the kind that they show, which for an update may be ``+I``.

        Args:
            between: Count only this part of the scan's range. None at either end is the scan's own.
            columns: The columns to count the updates of. None means all that the scan has.

        Raises:
            InvalidArgument: The scan is not of the changes in a range.
            Unsupported: Its filter is a pyarrow expression that only pyarrow can evaluate.
        """
        if self._remainders:
            raise Unsupported("a summary cannot follow a filter that only pyarrow evaluates; write the filter in SQL")
        scan = self if columns is None else self._refine(_arguments.names("columns", columns))
        with explaining_times(*(between or ())):
            counts = scan._call("scan.summary", between=None if between is None else bounds(between))
        listed = counts.pop("columns")
        return Summary(**counts, columns=None if listed is None else {c["name"]: c["updates"] for c in listed})

    def explain(self) -> str:
        """Describe the plan: which files are read, which are skipped and which are merged."""
        return str(self._call("scan.explain")) + "".join(f"pyarrow:   {part}\n" for part in self._remainders)

    def splits(self) -> list[Scan]:
        """Part the scan into picklable pieces that together give its rows, for other processes to read.

        All the versions and changes of a key lie in one piece. A piece carries its file list, so a worker reads no
        manifest. A scan with a limit is one piece, and one with no files to read has none.
        """
        # A limit that is never reached keeps Go from parting the rows that pyarrow's limit counts.
        planned = self._call("scan.refine", limit=sys.maxsize)["handle"] if self._limited_after_go else self._handle
        pieces = [Scan(self._table, pinned) for pinned in _native.call("scan.splits", planned)]
        for piece in pieces:
            piece._remainders, piece._schema = self._remainders, self.schema
        return pieces

    def to_arrow(self) -> pa.Table:
        """Read all rows into memory."""
        if self._remainders:
            return pa.Table.from_batches(list(self._batches()), self.schema)
        return _native.to_table(self._call("scan.collect"))

    def to_reader(self) -> pa.RecordBatchReader:
        """Stream the rows in bounded memory.

        The reader frees its files and memory at its end, or when it is dropped. pyarrow does not pass ``close()`` on,
        so to stop early, drop the reader.
        """
        origin = Origin(self)
        reader = _reader.to_reader(self.schema, origin.batches())
        # The callback is a C call. In WeakKeyDictionary's, which is Python, a Ctrl-C would be lost.
        _origins[weakref.ref(reader, _origins.pop)] = origin
        return reader

    def to_pandas(self) -> pandas.DataFrame:
        """Read all rows into a pandas DataFrame. Needs the ``pandas`` extra.

        No value is rounded: integers and booleans get pandas' nullable types, decimals are `decimal.Decimal`, and
        nested columns stay in Arrow, as `pandas.ArrowDtype`.
        """
        return _pandas.to_frame(self)

    def to_polars(self) -> polars.DataFrame:
        """Read all rows into a polars DataFrame. Needs the ``polars`` extra."""
        module = _arguments.optional_module("polars", extra="polars")
        frame: polars.DataFrame = module.from_arrow(with_plain_json(self.to_arrow()), rechunk=False)
        return _authorized.noted_frame(frame, self.schema)

    def to_polars_lazy(self) -> polars.LazyFrame:
        """Return a lazy frame that reads only the columns, files and rows that a query needs. Needs ``polars``."""
        _arguments.optional_module("polars", extra="polars")
        from ._integrations import _polars

        return _polars.to_lazy_frame(self)

    def to_ray(self, **options: Any) -> ray.data.Dataset:
        """Return a Ray dataset whose workers read the `splits`. Needs the ``ray`` extra, and paimon_go on each worker.

        Args:
            options: Passed to `ray.data.read_datasource`, such as ``override_num_blocks``.
        """
        _arguments.optional_module("ray.data", extra="ray")
        from ._integrations import _ray

        return _ray.to_dataset(self, **options)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """Export the rows through the Arrow PyCapsule interface."""
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def __arrow_c_schema__(self) -> object:
        """Export the schema through the Arrow PyCapsule interface."""
        return self.schema.__arrow_c_schema__()
