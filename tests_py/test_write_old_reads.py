"""Deletes and overwrites that act on what was read earlier, or that cannot do what they say."""

import contextlib
import time
from datetime import datetime, timezone

import pyarrow as pa
import pytest

from paimon_go import CommitConflict, InvalidArgument, PaimonWarning, Table
from writing import PAIRS, editing, rows

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")


def rescale(table):
    if "bucket" in table.options:
        table.alter_options({"bucket": 3})
    table.overwrite(table.scan())


def set_a_new_column(table):
    table.add_column("n", pa.int32())
    table.upsert([{"id": 2, "v": "old", "n": 1}])


UNRELATED = {
    "a key between ours": lambda table: table.upsert([{"id": 3, "v": "new"}]),
    "a new key that matches": lambda table: table.upsert([{"id": 9, "v": "old"}]),
    "another key deleted": lambda table: table.delete([{"id": 3}]),
    "compaction": lambda table: (table.upsert([{"id": 1, "v": "new"}]), table.compact()),
    "rescaling": rescale,
}
RELATED = {
    "updated": lambda table: table.upsert([{"id": 2, "v": "new"}]),
    "updated and compacted": lambda table: (table.upsert([{"id": 4, "v": "new"}]), table.compact()),
    "updated and rescaled": lambda table: (table.upsert([{"id": 4, "v": "new"}]), rescale(table)),
    "deleted": lambda table: table.delete([{"id": 2}]),
    "overwritten": lambda table: table.overwrite([{"id": 2, "v": "new"}, {"id": 4, "v": "old"}]),
    "a new column": set_a_new_column,
}


@pytest.mark.parametrize("options", [{}, {"bucket": 2}, {"bucket": 1, "deletion-vectors.enabled": True}], ids=str)
@pytest.mark.parametrize("rival", [*UNRELATED, *RELATED])
def test_a_delete_conflicts_only_if_one_of_its_keys_has_changed(paimon_catalog, options, rival):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"], options=options)
    table.upsert([{"id": key, "v": "kept" if key % 2 else "old"} for key in range(6)])
    doomed = table.scan(filter="v = 'old'")
    {**UNRELATED, **RELATED}[rival](table)
    expected = rows(table.scan())
    if rival in RELATED:
        with pytest.raises(CommitConflict, match="has changed"):
            table.delete(doomed)
    else:
        table.delete(doomed.to_reader())
        expected = [row for row in expected if row[0] not in (0, 2, 4)]
    assert rows(table.scan()) == expected


def overwrite_in_a_transaction(_catalog, table, scan):
    with table.transaction() as tx:
        tx.overwrite(scan)


WRITING_BACK = {
    "delete": lambda _, table, scan: table.delete(scan),
    "overwrite": lambda _, table, scan: table.overwrite(scan),
    "merge": lambda _, table, scan: table.merge(scan),
    "transaction": overwrite_in_a_transaction,
    "sql": lambda catalog, _, scan: catalog.sql("INSERT OVERWRITE db.t SELECT * FROM old", frames={"old": scan}),
}


@pytest.mark.parametrize("write", WRITING_BACK)
def test_a_scan_through_a_link_is_the_tables_own(paimon_catalog, tmp_path, write):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"])
    table.upsert([{"id": 1, "v": "old"}])
    (tmp_path / "link").symlink_to(table.location)
    scan = Table(tmp_path / "link").scan()
    table.upsert([{"id": 1, "v": "new"}])
    with pytest.raises(CommitConflict):
        WRITING_BACK[write](paimon_catalog, table, scan)
    assert rows(table.scan()) == [(1, "new")]


def test_a_delete_of_a_chosen_snapshot_or_of_splits_does_not_conflict(paimon_catalog):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"], options={"bucket": 3})
    table.upsert([{"id": key} for key in range(9)])
    table.upsert([{"id": 0, "v": "new"}])
    table.delete(table.scan(snapshot=1, filter="id = 0"))
    for split in table.scan().splits():
        table.delete(split)
    assert table.scan().count() == 0


VERSIONED = pa.schema([("id", pa.int32()), ("version", pa.int32()), ("price", pa.int32())])
GROUP = {"merge-engine": "partial-update", "fields.version.sequence-group": "price"}
REMOVING = {**GROUP, "partial-update.remove-record-on-sequence-group": "version"}
SUM = {"merge-engine": "aggregation", "fields.price.aggregate-function": "sum"}
DESCENDING = {"sequence.field": "version", "sequence.field.sort-order": "descending"}


@pytest.mark.parametrize(
    ("options", "version", "removes"),
    [
        (GROUP, None, False),
        (GROUP, 9, False),
        (REMOVING, None, False),
        (REMOVING, 4, False),
        (REMOVING, 5, True),
        ({"sequence.field": "version"}, None, False),
        ({"sequence.field": "version"}, 4, False),
        ({"sequence.field": "version"}, 5, True),
        ({"sequence.field": "version", "deletion-vectors.enabled": True}, 4, False),
        (DESCENDING, 6, False),
        (DESCENDING, 4, True),
        (SUM, 5, False),
        ({**SUM, "aggregation.remove-record-on-delete": True}, None, True),
        ({**SUM, "aggregation.remove-record-on-delete": True, "sequence.field": "version"}, 4, False),
        ({"merge-engine": "partial-update", "partial-update.remove-record-on-delete": True}, None, True),
        ({"merge-engine": "partial-update", "ignore-delete": True}, 9, False),
        ({"merge-engine": "first-row", "ignore-delete": True}, 9, False),
    ],
    ids=str,
)
def test_a_delete_warns_just_if_its_row_stays(paimon_catalog, options, version, removes):
    table = paimon_catalog.create_table("db.t", VERSIONED, ["id"], options=options)
    table.upsert([{"id": key, "version": 5, "price": 10} for key in range(3)])
    with contextlib.nullcontext() if removes else pytest.warns(PaimonWarning, match="delete"):
        table.delete([{"id": 1, "version": version}, {"id": 7, "version": version}])
    assert table.scan(filter="id = 1").count() == (not removes)


@pytest.fixture
def three(paimon_catalog):
    table = paimon_catalog.create_table("db.t", PAIRS)
    for key in range(3):
        table.append([{"id": key}])
    return table


@pytest.mark.parametrize("consume", [pa.RecordBatchReader.read_all, pa.RecordBatchReader.read_next_batch, pa.table])
def test_an_overwrite_refuses_a_reader_that_was_read(three, consume):
    reader = three.copy({"read.batch-size": 1}).scan().to_reader()
    consume(reader)
    with pytest.raises(InvalidArgument, match="read from already"):
        three.overwrite(reader)
    assert three.scan().count() == 3


@pytest.mark.parametrize("stream", [pa.Table.to_reader, lambda table: (batch for batch in table.to_batches())])
def test_a_retry_does_not_write_the_rest_of_a_stream_for_all_of_it(three, stream):
    data = stream(pa.concat_tables([pa.table({"id": [text]}) for text in (0.5, 1.0, 2.0, 3.0, 4.0)]))
    with pytest.raises(InvalidArgument, match='"id"'):
        three.overwrite(data)
    with pytest.raises(InvalidArgument, match="read from already"):
        three.overwrite(data)
    assert three.scan().count() == 3
    with pytest.warns(PaimonWarning, match="only the rest"):
        three.append(data)


def test_an_overwrite_warns_before_it_commits_what_may_be_a_spent_stream(three):
    reader, started = pa.table({"id": [1]}).to_reader(), ({"id": key} for key in range(2))
    reader.read_all()
    next(started)
    for data in reader, iter([]), started:
        with pytest.raises(PaimonWarning, match="read"):
            three.overwrite(data)
    assert three.scan().count() == 3
    for empty in [], (row for row in ()), three.scan(snapshot=1, filter="id < 0"):
        three.overwrite(empty)
    assert three.scan().count() == 0


class Exporter:
    def __init__(self, reader):
        self.__arrow_c_stream__ = reader.__arrow_c_stream__


@pytest.mark.parametrize("wrap", [lambda reader: [reader], Exporter, lambda _: {"id": iter([])}])
def test_a_spent_stream_is_noticed_within_other_data(three, wrap):
    reader = three.scan().to_arrow().to_reader()
    before = reader.read_all().num_rows
    with pytest.raises(PaimonWarning, match="gave no rows"):
        three.overwrite(wrap(reader))
    assert three.scan().count() == before


def test_a_retry_does_not_take_the_rest_of_a_reader_in_a_list(three):
    parts = [three.scan().to_arrow(), three.scan().to_arrow().to_reader()]
    three.overwrite(parts)
    with pytest.raises(InvalidArgument, match="read from already"):
        three.overwrite(parts)


def commit_times(table):
    return table.system_table("snapshots").to_arrow()["commit_time"].to_pylist()


def test_a_clock_that_is_a_little_ahead_is_followed(three):
    with editing(three, "snapshot/snapshot-3") as snapshot:
        snapshot["timeMillis"] += 120_000
    three.append([{"id": 3}])
    assert commit_times(three)[3] == commit_times(three)[2]


def test_one_fast_clock_does_not_date_the_commits_after_it(three):
    with editing(three, "snapshot/snapshot-3") as snapshot:
        snapshot["timeMillis"] += 365 * 86_400_000
    with pytest.warns(PaimonWarning, match="snapshot 3 .* in the future"):
        three.append([{"id": 3}])
    three.append([{"id": 4}])
    time.sleep(0.005)
    assert commit_times(three)[4] < commit_times(three)[2]
    assert three.scan(timestamp="now").snapshot_id == 5
    assert three.audit_log(between=(0, datetime.now(timezone.utc))).count() == 5
    assert three.plan_expiry(retain_min=1, older_than="now").snapshots == [1, 2, 3, 4]
