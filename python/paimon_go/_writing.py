"""Changes to a table's rows and options."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _arguments
from ._arguments import Options
from ._boundary import _native
from ._columns import Columns
from ._commit_options import CommitId, Properties, SchemaMode, commit_options, merges_schema
from ._errors import InvalidArgument
from ._filtering._filters import Filter
from ._filtering._tree import Tree, constant
from ._input import _partition, _streams
from ._input._rows import Data
from ._staged import StagedWrite, WriteMode, states_of
from ._transaction import PairCondition, Transaction, Update, check_keys_or_where

if TYPE_CHECKING:
    import ray.data


class Writing(Columns):
    """The methods of `Table` that change it.

    Each write is one atomic commit, and returns the id of the first snapshot that shows it: its own or, in a
    deletion-vector or first-row table, that of the compaction after it. With no rows to write it commits nothing, and
    returns the latest id, or None if there is none; but `overwrite` still empties what it replaces.

    Data is a pyarrow table, batch, reader or dataset, a pandas or polars frame, lazy or not, anything with
    ``__arrow_c_stream__`` or ``__arrow_c_array__``, an iterator of those, a list of dicts or a dict of lists. Columns
    match by name; one that is missing is null, or has its default. Values are cast where that loses nothing, and ISO
    text is a date or a time. A stream or an iterator may be larger than memory.
    A `Scan` or its reader gives every committed row, even those that such tables hide until they are compacted.

    Every write takes these:

    - commit_id: A name and a number that rises, such as ``("nightly", 7)``. If a snapshot that is kept has them, the
      write commits nothing and returns what it did the first time. A lower number that none has is an error.
    - properties: Text to store in the snapshot, which `history` shows.
    - if_snapshot: Raise `CommitConflict` unless the table's rows are still those of this snapshot, or for 0 none.
    - schema_mode: ``"merge"`` first adds the data's new columns and nested fields to the table, and widens types where
      nothing is lost. Rows that are refused leave the schema as it was. `delete` has no such argument.

    Every write can raise these. Only after the last may anything have been committed.

    - InvalidArgument: A column is unknown, a cast would lose something, a map has a key twice, or a key or NOT NULL
      column has a null. The message gives the column, the row and the value.
    - Unsupported: The table needs more of a writer than this client does. The message names the option.
    - CommitConflict: Other writers kept getting in first.
    - StorageError: A file could not be read or written.
    - CommitStateUnknown: The store failed at the moment of the commit. Look at the table before writing again.
    """

    def append(
        self,
        data: Data,
        *,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        schema_mode: SchemaMode | None = None,
    ) -> int | None:
        """Add rows, and return the snapshot's id. In a primary-key table this is `upsert`."""
        return self._write("append", data, schema_mode, commit=commit_options(commit_id, properties, if_snapshot))

    def upsert(
        self,
        data: Data,
        *,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        schema_mode: SchemaMode | None = None,
    ) -> int | None:
        """Write rows to a primary-key table as ``+I``, and return the snapshot's id.

        The merge engine says what becomes of a key that is there already; by default the later row replaces the whole
        of it, so a column that is left out becomes null. If the table has ``rowkind.field``, that column gives each
        row's kind.
        """
        return self._write("upsert", data, schema_mode, commit=commit_options(commit_id, properties, if_snapshot))

    def delete(
        self,
        keys: Data | None = None,
        *,
        where: Filter | None = None,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
    ) -> int | None:
        """Remove the rows of which a condition is true, or those of some keys, and return the snapshot's id.

        With `where` it works as `update` does, in any table, and returns None if no row matched.

        With `keys` it writes a ``-D`` row for each, null in the columns that are not given, and reads nothing. It warns
        if rows stay all the same: under ``ignore-delete`` or an aggregation, or if a sequence is too old.

        Args:
            keys: Rows such as ``[{"id": 2}]``: the primary key's columns, with any that are NOT NULL or in
                ``sequence.field``.
            where: Any filter that `scan` takes. A row for which it is null stays.

        Raises:
            InvalidArgument: With keys, the table has no primary key, or its merge engine cannot take a row back.
            CommitConflict: The keys are a scan of this table's latest rows, or its reader, and one of those rows has
                changed since. Scan again.
        """
        check_keys_or_where(keys, where)
        if keys is not None:
            return self._write("delete", keys, commit=commit_options(commit_id, properties, if_snapshot))
        with self.transaction(commit_id=commit_id, properties=properties, if_snapshot=if_snapshot) as tx:
            tx.delete(where=where)
        return tx.snapshot_id

    def update(
        self,
        values: Mapping[str, Any],
        where: Filter | None = None,
        *,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        schema_mode: SchemaMode | None = None,
    ) -> int | None:
        """Set columns in the rows of which a condition is true. Return the snapshot's id, or None if no row changed.

        If another writer changes those rows first, or adds one that matches, it reads them again and repeats.
        Afterwards they read as was said, whatever the merge engine, ``sequence.field`` and the columns' defaults.

        Args:
            values: For each column a constant, or a pyarrow expression of the old row such as ``pc.field("qty") + 1``.
            where: Any filter that `scan` takes. None means every row.

        Raises:
            InvalidArgument: A value does not fit its column, or two rows would have one primary key.
            Unsupported: The merge engine would make something else of a row, and the table produces a changelog.
        """
        with self.transaction(commit_id=commit_id, properties=properties, if_snapshot=if_snapshot) as tx:
            tx.update(values, where, schema_mode=schema_mode)
        return tx.snapshot_id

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
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        schema_mode: SchemaMode | None = None,
    ) -> int | None:
        """Match rows with the table's, and update, insert or delete. Return the snapshot's id, or None for no change.

        It works as `update` does. Expressions name a pair's columns as ``pc.field("source", "x")`` and
        ``pc.field("target", "x")``. A condition may also be SQL, such as ``"source.ts > target.ts"``.

        Args:
            on: The columns that are equal in rows that match; by default the primary key. Outside that, a null matches
                nothing.
            update: What a row that matches gets: all the columns that the source has, none, those of a list, or a
                dict as for `update`.
            update_if: Only the pairs of which this is true are updated.
            insert: Whether to add the source's rows that match none.
            delete_if: The pairs of which this is true are deleted, and not updated. If it names only the source, it
                also keeps a row that matches none from being inserted.
            delete_missing: Whether to delete the table's rows that match none.

        Raises:
            InvalidArgument: Two rows of the source match one of the table, or two rows would have one primary key.
        """
        with self.transaction(commit_id=commit_id, properties=properties, if_snapshot=if_snapshot) as tx:
            tx.merge(
                source,
                on,
                update=update,
                update_if=update_if,
                insert=insert,
                delete_if=delete_if,
                delete_missing=delete_missing,
                schema_mode=schema_mode,
            )
        return tx.snapshot_id

    def transaction(
        self,
        *,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        schema_mode: SchemaMode | None = None,
    ) -> Transaction:
        """Return a `Transaction` for a ``with`` block, whose statements make one commit, or none."""
        return Transaction(self, commit_options(commit_id, properties, if_snapshot), schema_mode)

    def overwrite(
        self,
        data: Data,
        partition: Mapping[str, Any] | Literal["all"] | None = None,
        *,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        schema_mode: SchemaMode | None = None,
    ) -> int | None:
        """Replace partitions with new rows, and return the snapshot's id.

        With no rows, it empties whatever it replaces: in an unpartitioned table, that is everything.

        Args:
            partition: None replaces the partitions that the data has rows of, or all of an unpartitioned table.
                ``"all"`` replaces everything. A dict such as ``{"day": "2024-03-10"}`` replaces the partitions with
                those values; every row must lie in them, and the data may leave those columns out.

        Raises:
            CommitConflict: The data is a scan of this table's latest rows, or its reader, and a partition that it
                replaces has changed since. Scan again; or, to go back, name the snapshot in the scan.
            InvalidArgument: The data is a reader or a generator that has been read from already.
        """
        return self._write(
            "overwrite",
            data,
            schema_mode,
            replace=self._condition_of(partition),
            commit=commit_options(commit_id, properties, if_snapshot),
        )

    def write_changes(
        self,
        data: Data,
        *,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        schema_mode: SchemaMode | None = None,
    ) -> int | None:
        """Apply rows in order, each with the kind in its column ``rowkind``, and return the snapshot's id.

        ``copy.write_changes(source.audit_log(between=(a, b)))`` replicates a range of commits into a table with the
        source's merge options.

        Raises:
            InvalidArgument: The data is a scan, or its reader, that would make a wrong copy: its range skipped an
                overwrite or a delete by deletion vector, or it is a diff and either table does not simply keep each
                key's last change, or it is exact or net changes and this table does not, or lacks their key.
        """
        return self._write(
            "write_changes", data, schema_mode, commit=commit_options(commit_id, properties, if_snapshot)
        )

    def stage(
        self,
        data: Data,
        mode: WriteMode = "append",
        *,
        partition: Mapping[str, Any] | Literal["all"] | None = None,
        position: int = 0,
        schema_mode: SchemaMode | None = None,
    ) -> StagedWrite:
        """Write rows to files, and commit nothing. The result can be pickled, and ends in `publish` or `abandon`.

        Args:
            mode: The name of the method whose meaning the rows have.
            partition: As for `overwrite`.
            position: The write's place, from 0, among those that are to be published together. It spares `publish`
                writing the rows of a primary-key table again, and never changes the outcome.
            schema_mode: As for any write. The schema changes at once, and stays if the write is abandoned.
        """
        replace, merges = self._condition_of(partition), merges_schema(schema_mode)
        staged = self._send("table.stage", mode, data, replace=replace, position=position, merge_schema=merges)
        return StagedWrite(mode, staged["files"], staged["rows"], staged["state"])

    def publish(
        self,
        staged: StagedWrite | Iterable[StagedWrite],
        *,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
    ) -> int | None:
        """Commit staged writes as one snapshot, each after the one before it, and return the id as any write does.

        The overwrites among them replace what the table held before, and not each other's rows. After an error the
        files are still there. To publish the same writes again adds nothing and returns the same id, so that is how to
        settle a `CommitStateUnknown`. If `commit_id` makes it a repeat of other staged writes, abandon these.

        Raises:
            CommitConflict: A write was staged from a scan of this table, and what it read has changed since.
            InvalidArgument: A write belongs to another table, or only some of them were published before.
            NotFound: A write was abandoned, or its files were removed as orphans.
        """
        commit = commit_options(commit_id, properties, if_snapshot)
        return self._call("table.publish", states=states_of(staged), commit=commit) or None

    def write_ray(
        self,
        dataset: ray.data.Dataset,
        mode: Literal["append", "upsert", "overwrite"] = "append",
        *,
        partition: Mapping[str, Any] | Literal["all"] | None = None,
        commit_id: CommitId | None = None,
        properties: Properties | None = None,
        if_snapshot: int | None = None,
        **options: Any,
    ) -> int | None:
        """Have Ray's workers write a dataset's files, commit them as one snapshot, and return its id.

        A task that fails or runs twice leaves no duplicate, and a job that fails leaves no rows. Of two rows with one
        key, the later in the dataset wins. Needs the ``ray`` extra, and paimon_go on each worker.

        Args:
            mode: The name of the method whose meaning the rows have.
            partition: As for `overwrite`.
            options: Passed to ``Dataset.write_datasink``, such as ``concurrency`` or ``ray_remote_args``.
        """
        _arguments.optional_module("ray.data", extra="ray")
        from ._integrations import _ray_writing

        commit = {"commit_id": commit_id, "properties": properties, "if_snapshot": if_snapshot}
        return _ray_writing.write(self, dataset, mode, partition, commit, options)

    def abandon(self, staged: StagedWrite | Iterable[StagedWrite]) -> None:
        """Delete the files of staged writes, sparing any that were published. No `publish` of them may be under way."""
        self._call("table.abandon", states=states_of(staged))

    def alter_options(self, set: Options | None = None, unset: Sequence[str] = ()) -> None:
        """Store some options and remove others.

        Raises:
            InvalidArgument: A value is wrong, or the option says what the stored files mean, as ``merge-engine`` does.
        """
        self._call("table.alter_options", set=_arguments.options(set, "set"), unset=_arguments.names("unset", unset))

    def _write(self, operation: str, data: Data, schema_mode: object = None, **request: object) -> int | None:
        return self._send("table.write", operation, data, merge_schema=merges_schema(schema_mode), **request) or None

    def _send(self, call: str, operation: str, data: Data, **request: object) -> Any:
        """Make a call that takes rows, and tell it of the scan, if any, that gives them."""
        rows, scan = _streams.for_write(operation, data, self._stored_schema)
        return _native.call(call, self._handle, {"operation": operation, "scan": scan, **request}, rows)

    def _condition_of(self, partition: object) -> Tree | None:
        if isinstance(partition, str) and partition == "all":
            return constant(True)
        if partition is not None and not isinstance(partition, Mapping):
            raise InvalidArgument('partition must be None, "all", or a dict such as {"day": "2024-03-10"}')
        if not partition:
            return None
        return _partition.to_filter(partition, self._call("table.describe")["partition_keys"], self._stored_schema())
