"""How DuckDB is started, stopped and given rows."""

from __future__ import annotations

import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import duckdb
import pyarrow as pa
import pyarrow.dataset

from .._boundary import _reader
from .._column_types import holds_variants
from .._filtering import _expression
from .._filtering._condition import Translation
from . import _shutdown

_T = TypeVar("_T")
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_SLICE_SECONDS = 0.02
_BATCH_ROWS = 1 << 16


def connect() -> duckdb.DuckDBPyConnection:
    """Return an empty database. DuckDB makes the directory if it has to spill, and removes it."""
    spill = os.path.join(tempfile.gettempdir(), f"paimon_go-sql-{uuid.uuid4().hex}")
    return duckdb.connect(config={**_SETTINGS, "temp_directory": spill})


def start(connection: Any, query: str, parameters: dict[str, Any] | None) -> pa.RecordBatchReader:
    """Begin a query, whose rows are computed as they are read."""
    result = connection.sql(query, params=parameters)
    # The second name is that of older versions.
    read = result.to_arrow_reader if hasattr(result, "to_arrow_reader") else result.fetch_arrow_reader
    return read(_BATCH_ROWS)


def interruptibly(connection: duckdb.DuckDBPyConnection, work: Callable[[], _T]) -> _T:
    """Work on another thread, because DuckDB loses a Ctrl-C that comes while it calls into Python."""
    outcome: Future[_T] = Future()

    def settle() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    worker = threading.Thread(target=settle, name="paimon_go sql")
    try:
        worker.start()
        while not outcome.done():
            _shutdown.check()
            wait([outcome], _SLICE_SECONDS)
        return outcome.result()
    finally:
        outcome.cancel()
        # An interruption has no effect until the query has begun.
        while not outcome.done():
            connection.interrupt()
            wait([outcome], _SLICE_SECONDS)
        if worker.is_alive():
            worker.join()


class Readable(Protocol):
    """What DuckDB needs of a `Scan`."""

    @property
    def schema(self) -> pa.Schema:
        """The schema of the rows."""

    def _refine(self, columns: list[str] | None, filter: Any) -> Readable: ...

    def to_reader(self) -> pa.RecordBatchReader:
        """Stream the rows."""


class Source(pyarrow.dataset.Dataset):  # type: ignore[misc]
    """The one kind of object that DuckDB gives columns and filters. Its inherited methods crash: keep it private."""

    def __init__(self, scan: Readable, failures: list[BaseException]) -> None:
        self._scan, self._failures = scan, failures
        self.gave_variants = False

    @property
    def schema(self) -> pa.Schema:
        """The schema of the rows."""
        return self._scan.schema

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> _Scanner:
        """Return what reads some columns of the rows that pass a filter."""
        # DuckDB 1 hands over a SQL condition as it stands, though in pyarrow's meaning NaN would fail `> 0`.
        if filter is not None and (tree := _expression.decode(filter)) is not None:
            translation = Translation(tree, self.schema, nan_is_greatest=True)
            filter = translation.tree if translation.exact else filter
        scan = self._scan._refine(columns, filter)
        self.gave_variants |= any(map(holds_variants, scan.schema))
        return _Scanner(scan, self._failures)


@dataclass
class _Scanner:
    """Stands in for pyarrow's scanner, whose threads read ahead after a query ends, and can crash Python's exit."""

    scan: Readable
    failures: list[BaseException]

    def to_reader(self) -> pa.RecordBatchReader:
        return _reader.to_reader(self.scan.schema, self._batches())

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        try:
            yield from self.scan.to_reader()
        except Exception as error:
            self.failures.append(error)
            raise
