"""Statements that make one commit, or none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _arguments
from ._boundary import _native
from ._commit_options import SchemaMode, merges_schema
from ._errors import InvalidArgument
from ._filtering._filters import Filter
from ._filtering._formulas import Formulas, source_columns
from ._input import _streams
from ._input._new_values import joined, sample_of
from ._input._rows import Data

if TYPE_CHECKING:
    from pyarrow.compute import Expression

    from ._writing import Writing

Update: TypeAlias = bool | Sequence[str] | Mapping[str, Any]
PairCondition: TypeAlias = "Expression | str"


def check_keys_or_where(keys: object, where: object) -> None:
    """Refuse a delete that does not say in just one way which rows it means."""
    if (keys is None) == (where is None):
        raise InvalidArgument('delete takes either keys, such as [{"id": 2}], or where=; for all rows, where="true"')


class Transaction:
    """Statements that are committed together when their ``with`` block ends, or not at all if it raises.

    Each means what the `Table` method of its name does, and sees what the ones before it did. Nobody else sees any of
    it before the commit, not even a scan inside the block. A statement that raises has done nothing.

    If another writer has changed what the statements read, they run again on the new rows. Only a scan of the table
    that was given to one as its data cannot: if its rows have changed, the block raises `CommitConflict`.

    `schema_mode` may be given to one statement, or to `Table.transaction` for all. A schema is no part of the commit:
    once a statement has succeeded its new columns are there for all to see, and stay even if the block raises.

    Attributes:
        snapshot_id: After the block, the id of the commit's snapshot, or None if nothing was changed.
    """

    def __init__(
        self, table: Writing, options: Mapping[str, object] | None, schema_mode: SchemaMode | None = None
    ) -> None:
        self._table, self._options = table, options
        self._merges_schema = merges_schema(schema_mode)
        self._handle: _native.Handle | None = None
        self._formulas = Formulas()
        self._entered = False
        self.snapshot_id: int | None = None

    def __enter__(self) -> Transaction:
        if self._entered:
            raise InvalidArgument("a transaction serves one with block; begin another")
        self._entered = True
        self._handle = _native.call("table.begin", self._table._handle, self._options)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        handle, self._handle = self._handle, None
        if handle is None or (kind is not None and handle.inherited):
            return
        try:
            ending = "transaction.commit" if kind is None else "transaction.abandon"
            self.snapshot_id = _native.call(ending, handle, formulas=self._formulas) or None
        finally:
            handle.close()
            self._formulas.clear()

    def append(self, data: Data, *, schema_mode: SchemaMode | None = None) -> None:
        """Add rows."""
        self._write("append", data, merge_schema=self._merges(schema_mode))

    def upsert(self, data: Data, *, schema_mode: SchemaMode | None = None) -> None:
        """Write rows to a primary-key table."""
        self._write("upsert", data, merge_schema=self._merges(schema_mode))

    def write_changes(self, data: Data, *, schema_mode: SchemaMode | None = None) -> None:
        """Apply rows in order, each with the kind in its column ``rowkind``."""
        self._write("write_changes", data, merge_schema=self._merges(schema_mode))

    def overwrite(
        self,
        data: Data,
        partition: Mapping[str, Any] | Literal["all"] | None = None,
        *,
        schema_mode: SchemaMode | None = None,
    ) -> None:
        """Replace partitions with new rows. A primary-key table that produces a changelog refuses it here."""
        self._write(
            "overwrite", data, replace=self._table._condition_of(partition), merge_schema=self._merges(schema_mode)
        )

    def delete(self, keys: Data | None = None, *, where: Filter | None = None) -> None:
        """Remove the rows of which a condition is true, or those of some keys."""
        check_keys_or_where(keys, where)
        if keys is not None:
            self._write("delete", keys)
        else:
            self._call("transaction.delete", self._formulas.where(where, self._table._stored_schema()))

    def update(
        self, values: Mapping[str, Any], where: Filter | None = None, *, schema_mode: SchemaMode | None = None
    ) -> None:
        """Set columns in the rows of which a condition is true."""
        schema = self._table._stored_schema()
        sample = None
        if self._merges(schema_mode) and isinstance(values, Mapping):
            sample = sample_of(values, schema).to_reader()
        guide = schema if sample is None else joined(schema, sample.schema)
        assignments = self._formulas.assignments("values", values, guide, of_pairs=False)
        self._call("transaction.update", {"set": assignments, "where": self._formulas.where(where, schema)}, sample)

    def merge(
        self,
        source: Data,
        on: str | Sequence[str] | None = None,
        *,
        update: Update = True,
        update_if: PairCondition | None = None,
        insert: bool = True,
        delete_if: PairCondition | None = None,
        delete_missing: bool = False,
        schema_mode: SchemaMode | None = None,
    ) -> None:
        """Match rows with the table's, and update, insert or delete."""
        if update is False and update_if is not None:
            raise InvalidArgument("update_if has no effect with update=False; leave one of them out")
        arguments: dict[str, object] = {
            "on": None if on is None else _arguments.name_or_names("on", on),
            "update": update is not False,
            "update_if": self._formulas.pair_condition("update_if", update_if),
            "delete_if": self._formulas.pair_condition("delete_if", delete_if),
            "insert": _arguments.flag("insert", insert),
            "delete_missing": _arguments.flag("delete_missing", delete_missing),
            "merge_schema": self._merges(schema_mode),
        }
        # Like an overwrite, a merge that deletes what is missing loses rows if its source was read before.
        operation = "overwrite" if delete_missing else "merge"
        rows, arguments["scan"] = _streams.for_write(operation, source, self._table._stored_schema)
        uses = [update_if, delete_if]
        if isinstance(update, Mapping):
            schema = self._table._stored_schema()
            guide = joined(rows.schema, schema) if self._merges(schema_mode) else schema
            arguments["set"] = self._formulas.assignments("update", update, guide, of_pairs=True)
            uses += [value for value in update.values() if not isinstance(value, str)]
        elif not isinstance(update, bool):
            arguments["columns"] = _arguments.name_or_names("update", update)
        arguments["extra"] = source_columns(rows.schema.names, uses)
        self._call("transaction.merge", arguments, rows)

    def _merges(self, schema_mode: object) -> bool:
        return merges_schema(schema_mode) or self._merges_schema

    def _write(self, operation: str, data: Data, **request: object) -> None:
        rows, scan = _streams.for_write(operation, data, self._table._stored_schema)
        self._call("transaction.write", {"operation": operation, "scan": scan, **request}, rows)

    def _call(self, operation: str, arguments: Mapping[str, object], rows: _native.Rows | None = None) -> None:
        if self._handle is None:
            raise InvalidArgument(
                "a transaction takes statements only inside its block: with table.transaction() as tx"
            )
        _native.call(operation, self._handle, arguments, rows, self._formulas)
