"""The table that a statement changes, as DuckDB reads it. Go notes what is read, and repeats if a rival changes it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from .._boundary import _native, _reader
from .._filtering import _expression, _filters
from .._filtering._tree import Tree

ROW_NUMBER = "paimon row"


@dataclass(frozen=True)
class View:
    """Some of the table's rows, as they were when the statement's current run began."""

    handle: _native.Handle
    stored: pa.Schema
    is_numbered: bool = False
    """Whether there is one more column, `ROW_NUMBER`, by which edits name the rows."""
    columns: list[str] | None = None
    filter: Any = None

    @property
    def _whole(self) -> pa.Schema:
        return self.stored.append(pa.field(ROW_NUMBER, pa.int64())) if self.is_numbered else self.stored

    @property
    def schema(self) -> pa.Schema:
        """The schema of the rows."""
        return self._whole if self.columns is None else pa.schema([self._whole.field(name) for name in self.columns])

    def _refine(self, columns: list[str] | None, filter: Any) -> View:
        return replace(self, columns=columns, filter=filter)

    def to_reader(self) -> pa.RecordBatchReader:
        """Stream the rows."""
        return _reader.to_reader(self.schema, self._batches())

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for_go, needed = self._shared_out()
        wanted = self.schema.names
        read = [name for name in self.stored.names if name in wanted or name in (needed or ())]
        arguments = {"filter": for_go, "columns": read, "number_as": ROW_NUMBER if self.is_numbered else None}
        batches = _native.to_batches(lambda: _native.call("view.rows", self.handle, arguments))
        if needed is not None:
            batches = _filters.Remainder(self._whole, self.filter, needed, None).apply(batches)
        return (batch.select(wanted) for batch in batches)

    def _shared_out(self) -> tuple[Tree | None, list[str] | None]:
        """Return a filter for Go and, if pyarrow must filter the result again, the columns that it needs."""
        if self.filter is None or isinstance(self.filter, Tree):
            return self.filter, None
        tree = _expression.decode(self.filter)
        if tree is not None and ROW_NUMBER in _expression.columns_of(tree):
            return None, self.stored.names
        return _filters.share_out(self.filter, self.stored)
