"""What a newer Paimon adds to a table's metadata survives our rewriting it."""

import json
from pathlib import Path

import fastavro
import pyarrow as pa
import pytest

import paimon_go

pytestmark = pytest.mark.filterwarnings("ignore::paimon_go.PaimonWarning")

POINT = {"type": "record", "name": "Point", "fields": [{"name": "x", "type": "double"}]}
# Each is a field's declaration, a value, and what a record that lacks the field gets.
ADDED = {
    "_LONG": ({"type": "long"}, 2**62 + 1, None),
    "_DEFAULTED": ({"type": "string", "default": "plain"}, "é", "plain"),
    "_NULL_LAST": ({"type": ["int", "null"]}, 7, None),
    "_CHOICE": ({"type": ["boolean", "bytes"]}, b"\xff", None),
    "_ENUM": ({"type": {"type": "enum", "name": "other.Suit", "symbols": ["A", "B"]}, "default": "A"}, "B", "A"),
    "_FIXED": ({"type": ["null", {"type": "fixed", "name": "Sum", "size": 2}], "default": None}, b"ab", None),
    "_RECORD": ({"type": POINT}, {"x": 1.5}, None),
    "_REFERENCE": ({"type": {"type": "map", "values": {"type": "array", "items": "Point"}}}, {"k": [{"x": 2.5}]}, None),
}
VALUES = {name: value for name, (_, value, _) in ADDED.items()}
ABSENT = {name: absent for name, (_, _, absent) in ADDED.items()}


def create(tmp_path, **options):
    catalog = paimon_go.Catalog(tmp_path)
    catalog.create_database("db")
    schema = pa.schema({"id": pa.int64(), "v": pa.struct({"items": pa.list_(pa.string())})})
    return catalog.create_table("db.t", schema, primary_keys=["id"], options={"bucket": "1", **options})


def latest(table):
    return Path(table.location, f"snapshot/snapshot-{table.latest_snapshot_id}")


def read(table, name):
    with Path(table.location, "manifest", name).open("rb") as file:
        return list(fastavro.reader(file))


def named(table, key):
    return json.loads(latest(table).read_text())[key]


def listed(table, keys=("baseManifestList", "deltaManifestList")):
    return [meta for key in keys for meta in read(table, named(table, key))]


def entries(table):
    return [entry for meta in listed(table) for entry in read(table, meta["_FILE_NAME"])]


def record_within(avro_type):
    if isinstance(avro_type, list):
        return record_within(avro_type[-1])
    return record_within(avro_type["items"]) if avro_type["type"] == "array" else avro_type


def add_fields(table, name, path=(), added=ADDED):
    """Rewrites a file of manifest/ with more fields in the record that path leads to."""
    file = Path(table.location, "manifest", name)
    with file.open("rb") as stream:
        reader = fastavro.reader(stream)
        schema, rows = json.loads(reader.metadata["avro.schema"]), list(reader)
    record, targets = schema, rows
    for step in path:
        record = record_within(next(field["type"] for field in record["fields"] if field["name"] == step))
        targets = [target[step] for target in targets]
        targets = [item for target in targets for item in (target if isinstance(target, list) else [target])]
    for field, (declaration, value, _) in added.items():
        record["fields"].append({"name": field, **declaration})
        for target in targets:
            target[field] = value
    with file.open("wb") as stream:
        fastavro.writer(stream, schema, rows)


def newest_manifest(table):
    return listed(table, ["deltaManifestList"])[0]["_FILE_NAME"]


def unknown(record):
    return {name: record[name] for name in ADDED}


@pytest.mark.parametrize("path", [(), ("_PARTITION_STATS",)])
def test_a_manifest_list_keeps_them(tmp_path, path):
    table = create(tmp_path)
    table.upsert([{"id": 1}])
    table.upsert([{"id": 2}])
    add_fields(table, named(table, "deltaManifestList"), path)
    for key in 3, 4:
        table.upsert([{"id": key}])
    metas = [meta[path[0]] if path else meta for meta in listed(table, ["baseManifestList"])]
    assert list(map(unknown, metas)) == [ABSENT, VALUES, ABSENT]


@pytest.mark.parametrize("path", [(), ("_FILE",), ("_FILE", "_VALUE_STATS")])
def test_merged_manifests_keep_them(tmp_path, path):
    def record(entry):
        for step in path:
            entry = entry[step]
        return entry

    table = create(tmp_path, **{"write-only": "true"})
    table.upsert([{"id": 1}])
    add_fields(table, newest_manifest(table), path)
    table.upsert([{"id": 2}])
    add_fields(table, newest_manifest(table), path, {"_OTHER": ({"type": "float"}, 0.5, None)})
    merging = table.copy({"manifest.merge-min-count": "2"})
    merging.upsert([{"id": 3}])
    # A field that the first merge made nullable meets its first form again.
    add_fields(table, newest_manifest(table), path)
    merging.upsert([{"id": 4}])
    assert len(listed(table)) == 2
    records = [record(entry) for entry in entries(table)[:3]]
    assert list(map(unknown, records)) == [VALUES, ABSENT, VALUES]
    assert [each["_OTHER"] for each in records] == [None, 0.5, None]
    assert table.scan().count() == 4


def test_a_file_keeps_them_when_it_moves_to_another_level(tmp_path):
    table = create(tmp_path, **{"write-only": "true", "target-file-size": "1 b"})
    table.upsert([{"id": 1}])
    add_fields(table, newest_manifest(table), ["_FILE"])
    table.copy({"write-only": "false"}).compact()
    files = [entry["_FILE"] for entry in entries(table)]
    assert len({file["_FILE_NAME"] for file in files}) == 1 and files[-1]["_LEVEL"] > 0
    assert list(map(unknown, files)) == [VALUES] * 3


@pytest.mark.parametrize("path", [(), ("_DELETIONS_VECTORS_RANGES",)])
def test_an_index_manifest_keeps_them(case_table, path):
    table = case_table("deletion_vectors_32")
    file = Path(table.location, "manifest", named(table, "indexManifest"))
    reader = fastavro.reader(pa.BufferReader(file.read_bytes()))
    (index,) = reader
    with file.open("wb") as stream:
        fastavro.writer(stream, reader.writer_schema, [index, {**index, "_BUCKET": 1, "_FILE_NAME": "untouched"}])
    add_fields(table, file.name, path)
    table.compact()
    assert read(table, named(table, "indexManifest")) == read(table, file.name)[1:]


def test_manifests_that_disagree_on_a_type_stay_apart(tmp_path):
    table = create(tmp_path, **{"write-only": "true"})
    for key, (avro_type, value) in enumerate([("long", 1), ("string", "one")]):
        table.upsert([{"id": key}])
        add_fields(table, newest_manifest(table), ["_FILE"], {"_X": ({"type": avro_type}, value, None)})
    table.copy({"manifest.merge-min-count": "2"}).upsert([{"id": 2}])
    assert [entry["_FILE"].get("_X") for entry in entries(table)] == [1, "one", None]

    with pytest.raises(paimon_go.Unsupported, match="_X: writers gave it different types"):
        table.overwrite([{"id": 9}])
    assert table.scan().count() == 3


def test_a_schema_keeps_them_at_every_depth(tmp_path):
    table = create(tmp_path)
    first = Path(table.location, "schema/schema-0")
    schema = json.loads(first.read_text())
    column = schema["fields"][1]
    inner = column["type"]["fields"][0]
    for number, part in enumerate([schema, column, column["type"], inner, inner["type"]]):
        part["future"] = {"n": 2**63 + number, "list": [None, "<é>"]}
    first.write_text(json.dumps(schema))

    table.rename_column("v", "w")
    column["name"] = "w"
    second = json.loads(first.with_name("schema-1").read_text())
    assert second == {**schema, "id": 1, "timeMillis": second["timeMillis"]}


def test_copies_of_a_snapshot_keep_them_and_the_next_does_not_claim_them(tmp_path):
    table = create(tmp_path, **{"changelog-producer": "input", "changelog.num-retained.min": "50"})
    table.upsert([{"id": 1}])
    snapshot = {**json.loads(latest(table).read_text()), "writerVersion": "java-9", "future": [2**63 + 1]}
    latest(table).write_text(json.dumps(snapshot))
    table.create_tag("kept", time_retained="7d")
    table.create_branch("side", tag="kept")
    table.upsert([{"id": 2}])
    table.expire_snapshots(retain_max=1, retain_min=1)
    for copy in "tag/tag-kept", "branch/branch-side/snapshot/snapshot-1", "changelog/changelog-1":
        assert json.loads(Path(table.location, copy).read_text()).items() >= snapshot.items(), copy
    assert not json.loads(latest(table).read_text()).keys() & {"writerVersion", "future"}


def test_a_consumer_keeps_them_when_it_moves(tmp_path):
    table = create(tmp_path)
    table.upsert([{"id": 1}])
    table.reset_consumer("job", 1)
    file = Path(table.location, "consumer/consumer-job")
    file.write_text('{"nextSnapshot": 1, "paimonGoStage": "done", "future": {"a": 1}}')
    table.reset_consumer("job", 2)
    assert json.loads(file.read_text()) == {"nextSnapshot": 2, "future": {"a": 1}}
