"""Misspelt options are pointed out, and a table's options always suit Java and follow its columns."""

import json
import pickle
import re
import warnings
from pathlib import Path

import pyarrow as pa
import pytest

import paimon_go
from paimon_go import InvalidArgument, PaimonWarning, Unsupported, cli

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "n": pa.int32(),
        "s": pa.string(),
        "ok": pa.bool_(),
        "tags": pa.map_(pa.string(), pa.int32()),
        "at": pa.timestamp("ns"),
    }
)
VECTORS = {"bucket": 1, "deletion-vectors.enabled": True}
WRONG, RIGHT = "snapshot.time_retained", "snapshot.time-retained"

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")


@pytest.fixture
def catalog(tmp_path):
    return paimon_go.Catalog(tmp_path)


@pytest.fixture
def create(catalog):
    return lambda options=None, keys=(): catalog.create_table("db.t", SCHEMA, keys, options=options)


def heard(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return [str(warning.message) for warning in caught]


def store(table, options):
    """Put options into the schema as a careless client would."""
    path = max(Path(table.location, "schema").iterdir())
    schema = json.loads(path.read_text())
    schema["options"].update(options)
    path.write_text(json.dumps(schema))


def test_a_near_miss_warns_once_wherever_it_is_given(catalog, create, tmp_path):
    table, given = create(), {WRONG: "30 d"}
    for action in (
        lambda: catalog.create_table("db.u", SCHEMA, options=given).scan().count(),
        lambda: catalog.get_table("db.t", given),
        lambda: pickle.loads(pickle.dumps(paimon_go.Table(table.location, given).copy({"owner": "me"}))).scan(),
        lambda: table.copy(given).copy(),
        lambda: pickle.loads(pickle.dumps(paimon_go.Catalog(tmp_path, given))).get_table("db.t"),
        lambda: paimon_go.Catalog(tmp_path, {f"table-default.{WRONG}": "30 d"}).create_table("db.v", SCHEMA),
        lambda: catalog.sql(f"CALL sys.compact(`table` => 'db.t', options => '{WRONG}=30 d')"),
        lambda: table.alter_options(unset=[WRONG]),
        lambda: table.alter_options(given),
    ):
        (message,) = heard(action)
        assert WRONG in message
        assert message.endswith(f"{RIGHT}?")
    table.alter_options({RIGHT: "30 d"}, unset=[WRONG])
    assert table.options == {RIGHT: "30 d"}


@pytest.mark.parametrize("command", ["info", "verify"])
def test_the_command_line_warns_once(create, capsys, command):
    assert cli.main([command, create().location, "--option", f"{WRONG}=30d"]) == 0
    assert capsys.readouterr().err.count(f"did you mean {RIGHT}?") == 1


def test_a_job_over_a_warehouse_warns_once(catalog, create, capsys, tmp_path):
    create()
    catalog.create_table("db.u", SCHEMA)
    assert cli.main(["verify", str(tmp_path), "--option", f"{WRONG}=30d"]) == 0
    assert capsys.readouterr().err.count(f"did you mean {RIGHT}?") == 1


def test_a_misspelt_secret_stays_secret(create):
    with pytest.warns(PaimonWarning, match="s3.secret-key") as caught:
        table = create().copy({"s3.secrt-key": "hunter2"})
    assert "hunter2" not in f"{caught[0].message} {table.options} {table!r}"


def test_a_foreign_key_is_kept_without_a_word(create):
    foreign = {"owner": "me", "team.name": " a ", "sink.parallelism": "2", "parquet.page.size": "1024"}
    assert create(foreign).options == foreign


@pytest.mark.parametrize(
    ("keys", "options", "named"),
    [
        (["id"], {"bucket": 1, "pk-btree.index.columns": "n"}, "deletion-vectors.enabled"),
        (["id"], {**VECTORS, "pk-btree.index.columns": ""}, "pk-btree"),
        (["id"], {**VECTORS, "pk-fm.index.columns": "n"}, "needs text"),
        (["id"], {**VECTORS, "pk-btree.index.columns": "n", "pk-bitmap.index.columns": "n"}, "index already"),
        (["id"], {"clustering.incremental": True}, "primary key"),
        (["id"], {"sequence.field": ""}, "sequence.field"),
        (["id"], {"changelog-producer": "lookup", "full-compaction.delta-commits": 1}, "delta-commits"),
        (["id"], {"record-level.time-field": "s"}, "time-field"),
        ([], {"vector-field": "s"}, "VECTOR"),
        ([], {"file-index.bloom-filter.s.items": 10}, "bloom-filter.columns"),
        ([], {"file-index.bloom-filter.columns": "ok"}, "BOOLEAN"),
        ([], {"file-index.bitmap.columns": "s[a]"}, "MAP"),
        ([], {"fields.nope.stats-mode": "full"}, "nope"),
        ([], {"fields.s.stats-mode": "most"}, "most"),
        ([], {"fields.s.map.storage-layout": "default"}, "MAP"),
        ([], {"manifest-sort.enabled": True}, "partitions"),
        ([], {"scan.fallback-branch": "nope"}, "nope"),
        ([], {"scan.mode": "from-snapshot"}, "exactly one"),
        ([], {"scan.snapshot-id": 1, "scan.timestamp-millis": 1}, "cannot go with"),
        ([], {"metadata.iceberg.storage": "table-location"}, "3 to 6 digits"),
        ([], {"file.format.per.level": "0:avro"}, "6 digits"),
        ([], {"file.compression": "zsdt"}, "zsdt"),
        ([], {"snapshot.num-retained.max": 2**31}, "2147483647"),
        ([], {"tag.automatic-creation": "daily"}, "process-time"),
    ],
)
def test_what_java_refuses_is_neither_created_nor_set(catalog, create, keys, options, named):
    with pytest.raises(InvalidArgument, match=re.escape(named)):
        create(options, keys)
    table = create(None, keys)
    with pytest.raises(InvalidArgument, match=re.escape(named)):
        table.alter_options(options)
    assert table.options == {}


def test_what_only_stops_javas_writers_is_a_warning(create):
    with pytest.warns(PaimonWarning, match="Java cannot write.*zlib"):
        table = create({"file.compression": "zlib"})
    table.append([{"id": 1}])
    table.add_column("more", pa.int8())


def test_values_are_stored_as_java_reads_them(create):
    options = {"bucket": " 2", "merge-engine": "partial-update ", "fields.n.sequence-group": "s, ok", "branch": "dev"}
    stored = {"bucket": "2", "merge-engine": "partial-update", "fields.n.sequence-group": "s,ok"}
    assert create(options, ["id"]).options == stored


def test_a_nullable_key_stays_nullable(create):
    table = create({"primary-key.nullable": True, "bucket": 1}, ["id"])
    assert table.schema.field("id").nullable
    table.upsert([{"id": 1}])
    with pytest.raises(InvalidArgument, match="once the table has been written"):
        table.alter_options({"primary-key.nullable": False})


def test_an_invalid_table_is_written_and_mended_step_by_step(create):
    table = create()
    wrong = {"file-index.bloom-filter.gone.items": "10", "primary-key.nullable": "true", "scan.primary-branch": "no"}
    store(table, wrong)
    table.append([{"id": 1}])
    with pytest.raises(InvalidArgument, match="vector-field"):
        table.alter_options({"vector-field": "s"})
    for left, key in zip((True, True, False), wrong, strict=True):
        assert bool(heard(lambda key=key: table.alter_options(unset=[key]))) == left
    assert table.options == {}


def test_options_follow_a_rename_and_a_drop(create):
    table = create(
        {
            "file-index.bloom-filter.columns": "s,tags[a]",
            "file-index.bloom-filter.s.items": 10,
            "file-index.bloom-filter.tags[a].fpp": 0.1,
            "fields.n.stats-mode": "full",
            "orc.bloom.filter.columns": "n,id",
        }
    )
    table.rename_column("s", "name")
    table.rename_column("tags", "labels")
    table.drop_column("n")
    assert table.options == {
        "file-index.bloom-filter.columns": "name,labels[a]",
        "file-index.bloom-filter.name.items": "10",
        "file-index.bloom-filter.labels[a].fpp": "0.1",
        "orc.bloom.filter.columns": "id",
    }
    for change in lambda: table.drop_column("name"), lambda: table.rename_column("name", "a.b"):
        with pytest.raises(InvalidArgument, match="file-index"):
            change()


def test_an_indexed_column_keeps_its_name_and_a_blob_leaves_its_option(create):
    table = create({**VECTORS, "pk-btree.index.columns": "n"}, ["id"])
    path = Path(table.location, "schema", "schema-0")
    schema = json.loads(path.read_text())
    schema["fields"].append({"id": 99, "name": "image", "type": "BLOB"})
    schema["options"]["blob-field"] = "image"
    path.write_text(json.dumps(schema))
    for name in "n", "image":
        with pytest.raises(InvalidArgument, match="cannot be renamed"):
            table.rename_column(name, "other")
    table.drop_column("image")
    assert "blob-field" not in table.options


@pytest.mark.parametrize("key", ["pk-fm.index.columns", "pk-future.index.columns", "orc.encrypt"])
def test_a_write_that_would_break_a_promise_is_refused(create, key):
    table = create(VECTORS, ["id"])
    store(table, {key: "s"})
    with pytest.raises(Unsupported, match=key):
        table.upsert([{"id": 1}])
    assert table.scan().count() == 0


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize(
    "steering",
    [
        {"scan.mode": "compacted-full"},
        {"scan.fallback-branch": "old"},
        {"postpone.merge-on-read": "true"},
        {"scan.bucket": "7"},
        {"scan.snapshot-id": "1"},
        {"batch-scan-mode": "compact"},
        {"batch-scan-mode": "odd", "deletion-vectors.merge-on-read": "odd", "file-index.read.enabled": "odd"},
    ],
    ids=str,
)
def test_an_option_of_reads_does_not_reach_a_write(create, steering, stored):
    table = create(VECTORS, ["id"])
    table.upsert([{"id": 1, "n": 1}, {"id": 2, "n": 1}])
    if stored:
        store(table, steering)
    writer = table if stored else table.copy(steering)
    writer.upsert([{"id": 1, "n": 2}])
    writer.delete([{"id": 2}])
    writer.compact()
    if stored:
        table.alter_options(unset=list(steering))
    assert table.scan(columns=["id", "n"]).to_arrow().to_pylist() == [{"id": 1, "n": 2}]


def test_a_rest_catalog_warns_of_a_doubtful_option_too(rest_server):
    catalog, options = paimon_go.Catalog(rest_server.options), {"file-index.novel.columns": "id"}
    with pytest.warns(paimon_go.PaimonWarning, match="unless a plug-in has that index"):
        catalog.create_table("doubtful.t", pa.schema({"id": pa.int64()}), options=options)
