"""Tables as other clients and older releases leave them, made by editing what we write."""

import json
import random
import struct
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def alter(table, change):
    """Writes the next schema, with a change that we would refuse."""
    folder = Path(table.location, "schema")
    schema = json.loads(max(folder.glob("schema-*")).read_text())
    change(schema)
    schema["id"] += 1
    (folder / f"schema-{schema['id']}").write_text(json.dumps(schema))


def edit_entries(table, change):
    for path in Path(table.location, "manifest").glob("manifest-[!l]*"):
        with path.open("rb") as file:
            reader = fastavro.reader(file)
            entries = list(reader)
        for entry in entries:
            change(entry)
        with path.open("wb") as file:
            fastavro.writer(file, reader.writer_schema, entries)


def data_files(table):
    return set(Path(table.location).rglob("data-*.parquet"))


def replace_keeping_size(path, rows):
    size = path.stat().st_size
    pq.write_table(rows, path, store_schema=False)
    data = path.read_bytes()
    assert len(data) <= size
    # Nothing points at the bytes between the last page and the footer.
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    path.write_bytes(data[:footer] + bytes(size - len(data)) + data[footer:])


def test_a_retraction_without_its_key_in_the_row_is_not_pruned(paimon_catalog):
    schema = pa.schema([("id", pa.int64()), ("v", pa.binary())])
    table = paimon_catalog.create_table(
        "db.t", schema, primary_keys=["id"], options={"bucket": "1", "write-only": "true"}
    )
    table.upsert([{"id": 1, "v": b"old"}])
    before = data_files(table)
    table.write_changes(
        pa.table({"rowkind": ["-D", "+I"], "id": [1, 2], "v": [random.Random(0).randbytes(9000), b"new"]})
    )
    (path,) = data_files(table) - before
    stored = pq.read_table(path).to_pydict() | {"id": [None, 2], "v": [None, b"new"]}
    replace_keeping_size(path, pa.table(stored, pa.schema(f.with_nullable(True) for f in pq.read_schema(path))))

    assert table.scan().to_arrow().to_pylist() == [{"id": 2, "v": b"new"}]
    assert table.scan(filter="id = 1").to_arrow().to_pylist() == []


@pytest.mark.parametrize("engine", ["aggregation", "partial-update"])
def test_a_partition_outside_the_key_survives_a_filter_after_a_merge(paimon_catalog, engine):
    schema = pa.schema([("id", pa.int64()), ("p", pa.int64()), ("v", pa.int64())])
    options = {"bucket": "1", "write-only": "true", "merge-engine": engine}
    table = paimon_catalog.create_table("db.t", schema, primary_keys=["id", "p"], partition_keys=["p"], options=options)
    for _ in range(2):
        table.upsert([{"id": n, "p": 7, "v": n} for n in range(3)])
    alter(table, lambda schema: schema.update(primaryKeys=["id"], options=schema["options"] | {"bucket": "-1"}))

    assert table.scan(filter="v = 2").to_arrow().to_pylist() == [{"id": 2, "p": 7, "v": 2}]


def test_a_key_that_came_back_to_another_bucket_is_in_the_diff(paimon_catalog):
    schema = pa.schema([("id", pa.int64()), ("p", pa.int64())])
    options = {"bucket": "1", "write-only": "true"}
    table = paimon_catalog.create_table("db.t", schema, primary_keys=["id", "p"], partition_keys=["p"], options=options)
    table.upsert([{"id": 1, "p": 7}])
    (live,) = data_files(table)
    table.delete([{"id": 1, "p": 7}])
    # The row now lies in bucket 1, with a lower sequence number than its retraction has in bucket 0.
    live.parent.with_name("bucket-1").mkdir()
    live.rename(live.parent.with_name("bucket-1") / live.name)
    edit_entries(table, lambda e: e.update(_TOTAL_BUCKETS=-1, _BUCKET=int(e["_FILE"]["_FILE_NAME"] == live.name)))
    alter(table, lambda schema: schema.update(primaryKeys=["id"], options=schema["options"] | {"bucket": "-1"}))

    assert table.scan().count() == 1
    assert table.audit_log(between=(None, None), mode="diff").to_arrow()["rowkind"].to_pylist() == ["-D", "+I"]


def test_a_snapshot_from_before_deletion_vectors_is_still_merged(paimon_catalog):
    schema = pa.schema([("id", pa.int64()), ("v", pa.int64())])
    table = paimon_catalog.create_table("db.t", schema, primary_keys=["id"], options={"bucket": "1"})
    table.upsert([{"id": 1, "v": 1}])
    table.compact()
    snapshot = table.upsert([{"id": 1, "v": 2}])
    table.compact()
    alter(table, lambda schema: schema["options"].update({"deletion-vectors.enabled": "true"}))

    assert table.scan(snapshot=snapshot).to_arrow().to_pylist() == [{"id": 1, "v": 2}]


def test_a_bucket_key_of_a_new_type_does_not_prune_old_buckets(paimon_catalog):
    rows = pa.table({"k": pa.array(range(-8, 0), pa.int32())})
    table = paimon_catalog.create_table("db.t", rows.schema, options={"bucket": "8", "bucket-key": "k"})
    table.append(rows)
    alter(table, lambda schema: schema["fields"][0].update(type="BIGINT"))

    assert [table.scan(filter=f"k = {k}").count() for k in range(-8, 0)] == [1] * 8


def test_bounds_cut_to_microseconds_do_not_prune_nanoseconds(paimon_catalog):
    rows = pa.table({"t": pa.array([123_456_789], pa.timestamp("ns"))})
    table = paimon_catalog.create_table("db.t", rows.schema)
    table.append(rows)
    # As pypaimon writes it: one field, whose milliseconds lie at offset 16, with 456,000 nanoseconds more.
    bound = struct.pack(">i", 1) + struct.pack("<qiiq", 0, 456_000, 16, 123)
    edit_entries(table, lambda entry: entry["_FILE"]["_VALUE_STATS"].update(_MIN_VALUES=bound, _MAX_VALUES=bound))

    assert table.scan(filter="t = TIMESTAMP '1970-01-01 00:00:00.123456789'").count() == 1
    assert "1 skipped by statistics" in table.scan(filter="t >= TIMESTAMP '1970-01-01 00:00:00.123457'").explain()
