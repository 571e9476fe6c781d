"""Keys that cross partitions, postponed buckets and rescaling, beside the tables that Spark and Flink wrote."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import paimon_go
from paimon_go import InvalidArgument
from paimon_go.cli import main

ENGINES = Path(__file__).parents[1] / "testdata" / "engines"
SCHEMA = pa.schema([("id", pa.int32()), ("v", pa.int32()), ("s", pa.string()), ("p", pa.string())])
LOADED = [(1, 10, "a", "x"), (2, 20, "b", "x"), (3, 30, None, "y"), (4, 40, "d", "y")]
LATER = [(2, 21, "b2", "x"), (5, 50, "e", "x"), (6, None, "f", "z")]


@pytest.fixture
def engine_table(tmp_path):
    def unpack(name):
        shutil.unpack_archive(ENGINES / f"{name}.tar.xz", tmp_path / name, filter="data")
        return paimon_go.Table(tmp_path / name / "db.db" / "t")

    return unpack


def put(table, rows):
    table.upsert([dict(zip(table.schema.names, row, strict=True)) for row in rows])


def rows_of(scan):
    return sorted((tuple(row.values()) for row in scan.to_arrow().to_pylist()), key=repr)


def files_of(table):
    return rows_of(table.system_table("files", ["partition", "bucket", "record_count"]))


def test_sparks_steps_across_partitions_give_sparks_rows(paimon_catalog, engine_table):
    ours, theirs = paimon_catalog.create_table("db.t", SCHEMA, ["id"], ["p"]), engine_table("cross_partition")
    put(ours, LOADED)
    put(ours, [(1, 11, "moved", "y"), (5, 50, "e", "z")])
    ours.delete(where="id = 3")
    assert files_of(ours) == files_of(theirs)
    for mode in ("delta", "exact"):
        assert rows_of(ours.audit_log(between=(0, 3), mode=mode)) == rows_of(
            theirs.audit_log(between=(0, 3), mode=mode)
        )


def test_flinks_stream_across_partitions_gives_flinks_rows(paimon_catalog, engine_table):
    theirs = engine_table("flink_cross_partition")
    ours = paimon_catalog.create_table("db.t", theirs.schema, ["id"], ["p"], {"write-only": True})
    for first in range(1, 17, 4):
        put(ours, [(n % 5, n, str(n % 2)) for n in range(first, first + 4)])
    assert rows_of(ours.audit_log()) == rows_of(theirs.audit_log())
    theirs.merge([{"id": 0, "v": 1, "p": "new"}, {"id": 7, "v": 2, "p": "0"}])
    theirs.update({"p": "1", "v": pc.field("v") + 100}, where="id = 2")
    expected = [(0, 1, "new"), (1, 16, "0"), (2, 112, "1"), (3, 13, "1"), (4, 14, "0"), (7, 2, "0")]
    assert rows_of(theirs.scan()) == expected


def test_sparks_steps_on_postponed_buckets_give_sparks_rows(paimon_catalog, engine_table):
    ours = paimon_catalog.create_table("db.t", SCHEMA, ["id", "p"], ["p"], {"bucket": -2})
    theirs = engine_table("postpone_batch")
    put(ours, LOADED)
    ours.alter_options({"postpone.batch-write-fixed-bucket": False})
    put(ours, LATER)
    assert rows_of(ours.scan()) == rows_of(theirs.scan(snapshot=2))
    ours.compact()
    put(ours, [(8, 80, "h", "x"), (9, 90, "i", "y")])
    assert rows_of(ours.scan()) == rows_of(theirs.scan())
    for table in (ours, theirs):
        assert -2 in table.compact(dry_run=True).buckets["bucket"].to_pylist()
        table.compact(where={"p": "x"})
        assert [row[0] for row in rows_of(table.scan())] == [1, 2, 3, 4, 5, 6, 8]


def test_an_update_sees_the_rows_that_flink_has_postponed(engine_table):
    table = engine_table("flink_postpone")
    table.update({"v": pc.field("v") + 1}, where="v >= 100")
    assert rows_of(table.scan()) == [(0, 15), (1, 101), (2, 12), (3, 13), (4, 14), (9, 901)]


def test_sparks_rescale_of_one_partition_gives_sparks_files(paimon_catalog, engine_table):
    ours = paimon_catalog.create_table("db.t", SCHEMA, ["id", "p"], ["p"], {"bucket": 1})
    theirs = engine_table("rescale")
    put(ours, LOADED)
    put(ours, LATER)
    ours.alter_options({"bucket": 3})
    result = paimon_catalog.sql("CALL sys.rescale(table => 'db.t', bucket_num => 3, partitions => 'p=x')")
    assert result.to_pylist() == [{"result": True}]
    put(ours, [(1, 12, "again", "x")])
    assert files_of(ours) == files_of(theirs)
    assert theirs.rescale(dry_run=True).partitions["partition"].to_pylist() == ["p=y", "p=z"]
    snapshot = theirs.rescale()
    assert theirs.audit_log(between=(snapshot - 1, snapshot), mode="exact").to_arrow().num_rows == 0
    assert rows_of(theirs.scan()) == rows_of(ours.scan())
    assert theirs.rescale() is None


def test_the_command_previews_and_rescales(paimon_catalog, capsys):
    table = paimon_catalog.create_table("db.t", SCHEMA, ["id", "p"], ["p"], {"bucket": 1})
    put(table, LOADED)
    assert main(["rescale", table.location, "--buckets", "4", "--dry-run"]) == 0
    assert "would rescale 2 partitions" in capsys.readouterr().out
    assert table.options["bucket"] == "1"
    assert main(["rescale", table.location, "--buckets", "4", "--json"]) == 0
    assert '"snapshot": 2' in json.dumps(json.loads(capsys.readouterr().out))
    assert table.options["bucket"] == "4"
    with pytest.warns(paimon_go.PaimonWarning, match="Flink and Spark will not write"):
        table.rescale(2, where="p = 'x'")
    assert rows_of(table.scan()) == LOADED


@pytest.mark.parametrize(
    ("bucket", "arguments", "message"),
    [
        (-1, {"buckets": 2}, "no fixed number"),
        (-2, {}, "give one"),
        (1, {"buckets": 0}, "from 1 to"),
        (1, {"buckets": True}, "whole number"),
        (1, {"buckets": 2.5}, "whole number"),
        (1, {"buckets": 2, "where": "v = 1"}, "partition columns"),
    ],
)
def test_a_wrong_rescale_is_refused(paimon_catalog, bucket, arguments, message):
    table = paimon_catalog.create_table("db.t", SCHEMA, ["id", "p"], ["p"], {"bucket": bucket})
    with pytest.raises(InvalidArgument, match=message):
        table.rescale(**arguments)


def test_a_copy_takes_moves_only_as_exact_changes(paimon_catalog):
    source, copy = (paimon_catalog.create_table(f"db.{name}", SCHEMA, ["id"], ["p"]) for name in ("source", "copy"))
    put(source, [(1, 1, "a", "z")])
    put(source, [(1, 2, "b", "a")])
    with pytest.raises(InvalidArgument, match="exact"):
        copy.write_changes(source.audit_log(between=(0, 2)))
    copy.write_changes(source.audit_log(between=(0, 2), mode="exact"))
    assert rows_of(copy.scan()) == [(1, 2, "b", "a")]


@pytest.mark.parametrize("options", [{}, {"merge-engine": "partial-update"}])
def test_a_move_can_be_taken_back(paimon_catalog, options):
    table = paimon_catalog.create_table("db.t", SCHEMA, ["id"], ["p"], options)
    put(table, LOADED)
    moved = table.update({"p": "z"}, where="id < 3")
    table.revert(moved)
    assert rows_of(table.scan()) == LOADED
    table.restore(moved, filter="id = 1")
    assert rows_of(table.scan()) == [(1, 10, "a", "z"), *LOADED[1:]]


def test_fixed_buckets_keep_a_row_of_a_key_in_each_partition(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA, ["id"], ["p"], {"bucket": 2})
    put(table, [(1, 1, "a", "x"), (1, 2, "b", "y")])
    table.update({"p": "z"}, where="v = 1")
    with pytest.raises(InvalidArgument, match="two rows"):
        table.update({"p": "z"}, where="v = 2")
    assert rows_of(table.scan()) == [(1, 1, "a", "z"), (1, 2, "b", "y")]


def many_rows():
    ids = range(40_000)
    return pa.table({"id": ids, "p": [i % 50 for i in ids], "text": [f"{i:050}" for i in ids]})


def test_a_rescale_larger_than_the_write_buffer_keeps_every_row(paimon_catalog):
    rows = many_rows()
    table = paimon_catalog.create_table("db.t", rows.schema, ["id"], [], {"bucket": 1, "write-buffer-size": "256 kb"})
    table.upsert(rows)
    table.compact()
    table.alter_options({"bucket": 50})
    table.rescale()
    assert table.scan().to_arrow().sort_by("id").to_pydict() == rows.to_pydict()


def test_a_postponed_write_larger_than_the_write_buffer_keeps_every_row(paimon_catalog):
    rows = many_rows()
    options = {"bucket": -2, "postpone.batch-write-fixed-bucket": False, "write-buffer-size": "256 kb"}
    table = paimon_catalog.create_table("db.t", rows.schema, ["id", "p"], ["p"], options)
    table.upsert(rows)
    table.compact()
    assert table.scan().to_arrow().sort_by("id").to_pydict() == rows.to_pydict()
