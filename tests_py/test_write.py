"""Writes, compaction and schema changes, as users see them."""

import datetime as dt
import getpass
import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import paimon_go
from paimon_go import AlreadyExists, CommitConflict, InvalidArgument, NotFound, Unsupported

SCHEMA = pa.schema([("id", pa.int64()), ("p", pa.string()), ("n", pa.int32())])


def rows(scan):
    return sorted((tuple(row.values()) for row in scan.to_arrow().to_pylist()), key=repr)


def column(table, system_table, name):
    return table.system_table(system_table).to_arrow()[name].to_pylist()


@pytest.fixture
def keyed(paimon_catalog):
    def create(options=None, name="db.t"):
        return paimon_catalog.create_table(name, SCHEMA, ["id"], options={"bucket": 1, **(options or {})})

    return create


def edit_schema(table, edit):
    """Store what only another client could."""
    path = Path(table.location, "schema", "schema-0")
    schema = json.loads(path.read_text())
    edit(schema)
    path.write_text(json.dumps(schema))


def test_what_the_audit_log_shows(keyed):
    table = keyed()
    assert table.upsert([]) is None
    assert table.upsert([{"id": 1, "p": "a", "n": 1}, {"id": 2}]) == 1
    assert table.copy({"commit.user-prefix": "etl"}).delete([{"id": 1}]) == 2
    assert table.upsert([]) == 2
    assert rows(table.audit_log()) == [("+I", 2, None, None), ("-D", 1, None, None)]
    assert [user[:-37] for user in column(table, "snapshots", "commit_user")] == [getpass.getuser(), "etl"]
    assert (table.compact(), table.compact()) == (3, None)
    assert rows(table.audit_log()) == [("+I", 2, None, None)]
    assert rows(table.audit_log(between=(1, 3))) == [("-D", 1, None, None)]


def test_sequence_and_rowkind_fields(keyed):
    table = keyed({"sequence.field": "n", "rowkind.field": "p"})
    table.upsert([{"id": 1, "p": "+I", "n": 5}, {"id": 2, "p": "+I", "n": 5}, {"id": 3, "p": "+I", "n": 5}])
    table.upsert([{"id": 1, "p": "+U", "n": 4}, {"id": 2, "p": "-D", "n": 6}])
    with pytest.raises(InvalidArgument, match='"n"'):
        table.delete([{"id": 3}])
    with pytest.raises(InvalidArgument, match='"p" must hold'):
        table.upsert([{"id": 3}])
    table.delete([{"id": 3, "n": 5}])
    assert rows(table.scan()) == [(1, "+I", 5)]


@pytest.mark.parametrize(
    "options",
    [
        {"merge-engine": "first-row"},
        {"merge-engine": "partial-update"},
        {"merge-engine": "aggregation", "fields.n.aggregate-function": "max"},
    ],
)
def test_a_delete_that_would_break_every_read_is_refused(keyed, options):
    table = keyed(options)
    with pytest.raises(InvalidArgument, match="cannot take"):
        table.delete([{"id": 1, "n": 1}])
    table.alter_options({"ignore-delete": True})
    with pytest.warns(paimon_go.PaimonWarning, match="nothing was deleted"):
        assert table.delete([{"id": 1}]) is None


@pytest.mark.parametrize("write_only", [False, True])
@pytest.mark.parametrize(
    ("options", "kept"), [({"merge-engine": "first-row"}, 1), ({"deletion-vectors.enabled": True}, 2)]
)
def test_rows_are_visible_where_scans_hide_level_0(keyed, options, kept, write_only):
    table = keyed({**options, "write-only": write_only})
    table.upsert([{"id": 1, "n": 1}])
    table.upsert([{"id": 1, "n": 2}, {"id": 2, "n": 2}])
    assert rows(table.scan()) == [(1, None, kept), (2, None, 2)]
    assert 0 not in column(table, "files", "level")


@pytest.mark.parametrize(("write_only", "most_files"), [(False, 4), (True, 20)])
def test_writers_compact_unless_write_only(keyed, write_only, most_files):
    table = keyed({"write-only": write_only, "merge-engine": "aggregation", "fields.n.aggregate-function": "sum"})
    counts = []
    for step in range(20):
        table.upsert([{"id": n, "n": 1} for n in range(3 if step else 5000)])
        counts.append(table.system_table("files").count())
    assert max(counts) == most_files
    assert rows(table.scan(filter="id IN (2, 3)")) == [(2, None, 20), (3, None, 1)]


def test_compacting_an_append_table_keeps_its_rows_in_order(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA)
    assert [table.append([{"id": n}]) for n in range(6)] == [1, 2, 3, 4, 5, 6]
    assert (table.compact(), table.compact()) == (7, None)
    assert table.system_table("files").count() == 1
    assert table.scan().to_arrow()["id"].to_pylist() == list(range(6))
    for write in table.upsert, table.delete:
        with pytest.raises(InvalidArgument, match="primary key"):
            write([{"id": 1}])
    with pytest.raises(InvalidArgument, match="-D"):
        table.write_changes([{"rowkind": "-D", "id": 1}])


@pytest.mark.parametrize("keys", [[], ["id", "p"]])
def test_input_streams_through_a_bounded_buffer(paimon_catalog, keys):
    options = {"write-buffer-size": "64 kb", "target-file-size": "32 kb", "write-only": True}
    options["write-buffer-spillable"] = False
    table = paimon_catalog.create_table("db.t", SCHEMA, keys, ["p"], options)
    written = []

    def batches():
        for start in range(0, 40_000, 4000):
            written.append(len(list(Path(table.location).rglob("*.parquet"))))
            ids = range(start, start + 4000)
            yield pa.record_batch({"id": list(ids), "p": [str(n % 40 if n % 2 else 0) for n in ids]})

    assert table.append(batches()) == 1
    assert written[-1] > 3
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == list(range(40_000))


def test_overwrite(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA, partition_keys=["p"])
    # These three share a directory.
    table.append([{"id": 0, "p": p} for p in (None, "", " ", "it's")])
    table.overwrite([{"id": 1, "p": ""}])
    table.overwrite([{"id": 2}], {"p": "it's"})
    assert rows(table.scan(columns=["id", "p"])) == [(0, " "), (0, None), (1, ""), (2, "it's")]
    assert table.overwrite([]) == 3
    table.overwrite([], {"p": None})
    assert rows(table.scan(columns=["id"])) == [(0,), (1,), (2,)]
    for partition, named in ({"p": "a"}, "p=b"), ({"P": "a"}, r"^'P' .* are \['p'\]$"), ("everything", '"all"'):
        with pytest.raises(InvalidArgument, match=named):
            table.overwrite([{"id": 3, "p": "b"}], partition)
    table.overwrite([{"id": 3, "p": "b"}], "all")
    assert rows(table.scan()) == [(3, "b", None)]
    assert column(table, "snapshots", "commit_kind") == ["APPEND"] + ["OVERWRITE"] * 4


def test_a_partition_is_named_by_value_or_by_text(paimon_catalog):
    schema = pa.schema([("day", pa.date32()), ("hour", pa.int32()), ("on", pa.bool_()), ("v", pa.int32())])
    table = paimon_catalog.create_table("db.t", schema, partition_keys=["day", "hour", "on"])
    days = [dt.date(2024, 3, 10), dt.date(2024, 3, 11)]
    table.append([{"day": day, "hour": hour, "on": True, "v": 0} for day in days for hour in (1, 2)])
    table.overwrite([{"hour": 5, "v": 1}], {"day": days[0], "on": True})
    table.overwrite([], {"day": "2024-03-11", "hour": "1"})
    with pytest.raises(InvalidArgument, match="hour"):
        table.overwrite([], {"hour": 2.5})
    assert rows(table.scan()) == [(days[0], 5, True, 1), (days[1], 2, True, 0)]
    assert Path(table.location, "day=19792/hour=5/on=true").is_dir()


def test_replication_in_one_line(keyed):
    source, copy = keyed(), keyed({"bucket": 3}, "db.copy")
    source.upsert([{"id": n, "n": n} for n in range(5)])
    source.delete([{"id": 1}, {"id": 2}])
    source.upsert([{"id": 1, "n": 10}])
    copy.write_changes(source.audit_log(between=(None, 3), commit_info=True))
    assert rows(copy.scan()) == rows(source.scan())
    source.overwrite([{"id": 3, "n": 30}])
    with pytest.warns(paimon_go.PaimonWarning), pytest.raises(InvalidArgument, match='mode="diff"'):
        copy.write_changes(source.audit_log(between=(3, 4)))
    copy.write_changes(source.audit_log(between=(3, 4), mode="diff"))
    assert rows(copy.scan()) == [(3, None, 30)]
    with pytest.raises(InvalidArgument, match="rowkind"):
        copy.write_changes(source.scan())


@pytest.mark.parametrize(
    "options",
    [
        {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"},
        {"merge-engine": "partial-update"},
        {"merge-engine": "first-row"},
        {"sequence.field": "n"},
        {"ignore-delete": True},
    ],
)
def test_a_copy_that_would_merge_a_diff_is_told_to_start_again(keyed, options):
    source = keyed(options)
    copy = keyed(source.options, "db.copy")
    source.upsert([{"id": 1, "p": "old", "n": 9}, {"id": 2, "n": 9}])
    start = source.latest_snapshot_id
    copy.write_changes(source.audit_log(between=(0, start)))
    end = source.overwrite([{"id": 1, "n": 7}])
    with pytest.warns(paimon_go.PaimonWarning):
        skipping = source.audit_log(between=(start, end))
    diff = source.audit_log(between=(start, end), mode="diff")
    for changes, cause in (skipping, f"overwrite in snapshot {end}"), (diff, next(iter(options))):
        for data in changes, changes.to_reader():
            with pytest.raises(InvalidArgument, match=f"{cause}.*start the copy again"):
                copy.write_changes(data)
    copy.overwrite(source.scan(snapshot=end), "all")
    assert rows(copy.scan()) == [(1, None, 7)]


@pytest.mark.parametrize(
    "read",
    [
        lambda table: table.scan(),
        lambda table: table.scan().to_reader(),
        lambda table: table.scan(filter=[("id", ">", 0)]),
        lambda table: pickle.loads(pickle.dumps(paimon_go.Table(f"file://{table.location}/").scan())),
    ],
)
def test_a_rewrite_does_not_lose_a_commit_made_since_its_scan(keyed, read):
    table = keyed()
    for key in 1, 2:
        stale = read(table)
        table.upsert([{"id": key}])
        with pytest.raises(CommitConflict, match=f"from snapshot {key - 1} to {key}"):
            table.overwrite(stale)
    assert table.overwrite(read(table)) == 3
    assert rows(table.scan(columns=["id"])) == [(1,), (2,)]


def test_a_rewrite_conflicts_only_with_commits_to_what_it_replaces(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA, partition_keys=["p"])
    table.append([{"id": 1, "p": "a"}])
    stale = table.scan(filter="p = 'a'")
    table.append([{"id": 2, "p": "b"}])
    with pytest.raises(CommitConflict):
        table.overwrite(stale, "all")
    for parts in [stale], [stale.to_reader()]:
        with pytest.raises(InvalidArgument, match="must be all of the data"):
            table.overwrite(parts, "all")
    table.overwrite(stale)
    with pytest.raises(CommitConflict):
        table.overwrite(stale, {"p": "a"})
    assert rows(table.scan(columns=["id"])) == [(1,), (2,)]


def test_the_diff_of_a_merging_source_makes_no_copy(keyed):
    source = keyed({"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"})
    for n in 5, 1:
        source.upsert([{"id": 1, "n": n}])
    with pytest.raises(InvalidArgument, match="merge-engine=aggregation rules out"):
        keyed(name="db.copy").write_changes(source.audit_log(between=(1, 2), mode="diff"))


def test_merge_options_that_change_nothing_may_be_given_to_a_writer(paimon_catalog, keyed):
    assert keyed().copy({"ignore-delete": False}).upsert([{"id": 1}]) == 1
    log = paimon_catalog.create_table("db.log", SCHEMA).copy({"ignore-delete": True})
    log.write_changes([{"id": 1, "rowkind": "+I"}, {"id": 2, "rowkind": "-D"}])
    assert rows(log.scan(columns=["id"])) == [(1,)]


def test_an_overwrite_from_the_past_or_from_elsewhere_replaces_later_commits(keyed):
    table, other = keyed(), keyed(name="db.other")
    table.upsert([{"id": 1}])
    other.upsert([{"id": 1}])
    table.create_tag("start")
    table.create_branch("dev", tag="start")
    copies = [table.copy(options) for options in ({"scan.snapshot-id": 1}, {"branch": "dev"})]
    for scan in table.scan(snapshot=1), table.scan(tag="start"), *(each.scan() for each in [*copies, other]):
        table.upsert([{"id": 2}])
        table.overwrite(scan)
        assert rows(table.scan()) == [(1, None, None)]


def test_an_overwrite_with_no_rows_empties_an_unpartitioned_table(keyed):
    table = keyed()
    table.upsert([{"id": 1}])
    assert (table.overwrite([]), table.scan().count()) == (2, 0)


def test_four_processes_commit_forty_times_each(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA)
    script = """
import sys, paimon_go
table = paimon_go.Table(sys.argv[1])
for n in range(40):
    print(table.append([{"id": n, "p": sys.argv[2]}]))
"""
    command = [sys.executable, "-c", script, table.location]
    processes = [subprocess.Popen([*command, name], stdout=subprocess.PIPE) for name in "abcd"]
    ids = [int(line) for process in processes for line in process.communicate()[0].split()]
    assert sorted(ids) == list(range(1, 161))
    assert rows(table.scan()) == sorted(((n, name, None) for name in "abcd" for n in range(40)), key=repr)


@pytest.mark.parametrize(
    "options",
    [
        {"metadata.iceberg.storage": "hadoop-catalog"},
        {"manifest.format": "orc"},
        {"file-index.novel.columns": "n"},
        {"file.compression": "lzo"},
    ],
)
def test_a_promise_that_we_cannot_keep_is_refused_by_name(keyed, options):
    table = keyed(options)
    with pytest.raises(Unsupported, match=next(iter(options))):
        table.upsert([{"id": 1}])


def test_an_overridden_number_of_buckets_is_refused(keyed):
    with pytest.raises(InvalidArgument, match="bucket"):
        keyed().copy({"bucket": 2}).upsert([{"id": 1}])


def test_a_rescaled_partition_keeps_its_buckets_until_it_is_overwritten(keyed):
    table, data = keyed(), [{"id": n} for n in range(20)]
    table.upsert(data)
    table.alter_options({"bucket": 4})
    table.upsert(data)
    assert (table.scan().count(), set(column(table, "files", "bucket"))) == (20, {0})
    table.overwrite(table.scan())
    assert (table.scan().count(), set(column(table, "files", "bucket"))) == (20, {0, 1, 2, 3})


def test_defaults_and_lengths(keyed):
    table = keyed()
    edit_schema(table, lambda s: s["fields"][1].update(type="VARCHAR(2)", defaultValue="'é'"))
    table.upsert([{"id": 1}, {"id": 2, "p": "éé"}])
    assert rows(table.scan(columns=["p"])) == [("é",), ("éé",)]
    with pytest.raises(InvalidArgument, match=r'"p" is VARCHAR\(2\)'):
        table.upsert([{"id": 1, "p": "abc"}])


def test_external_paths_outlive_the_table(paimon_catalog, keyed, tmp_path):
    paths = ",".join(f"file://{tmp_path / name}" for name in "ab")
    table = keyed({"bucket": 2, "data-file.external-paths": paths, "data-file.external-paths.strategy": "round-robin"})
    table.upsert([{"id": n} for n in range(9)])
    assert table.scan().count() == 9
    paimon_catalog.drop_table("db.t")
    assert sorted(path.parts[-3] for path in tmp_path.glob("[ab]/bucket-*/*.parquet")) == ["a", "b"]


def test_a_branch_is_written_apart(paimon_catalog, keyed):
    table = keyed()
    table.upsert([{"id": 1}])
    table.create_tag("start")
    table.create_branch("dev", tag="start")
    branch = paimon_catalog.get_table("db.t$branch_dev")
    branch.add_column("more", pa.int8())
    assert branch.upsert([{"id": 2, "more": 1}]) == 2
    assert (branch.scan().count(), rows(table.scan())) == (2, [(1, None, None)])


def test_schema_changes(keyed):
    table = keyed({"sequence.field": "n", "bucket-key": "id", "fields.p.stats-mode": "full"})
    table.upsert([{"id": 1, "p": "old", "n": 1}])
    table.rename_column("n", "version")
    table.rename_column("id", "key")
    table.drop_column("p")
    table.add_column("p", pa.struct([("a", pa.int8())]), comment="new")
    table.alter_options({"write-only": True}, unset=["absent"])
    assert table.options == {"bucket": "1", "sequence.field": "version", "bucket-key": "key", "write-only": "true"}
    assert (table.primary_keys, rows(table.scan())) == (["key"], [(1, 1, None)])
    assert table.schema.field("p").metadata == {b"description": b"new"}
    for change, error, named in [
        (lambda: table.add_column("p", pa.int8()), AlreadyExists, '"p"'),
        (lambda: table.add_column("d", pa.duration("s")), Unsupported, '"d"'),
        (lambda: table.rename_column("gone", "q"), InvalidArgument, '"gone"'),
        (lambda: table.drop_column("key"), InvalidArgument, "key"),
        (lambda: table.drop_column("version"), InvalidArgument, "sequence.field"),
        (lambda: table.alter_options({"merge-engine": "aggregation"}), InvalidArgument, "merge-engine"),
        (lambda: table.alter_options(unset=["bucket"]), InvalidArgument, "bucket"),
        (lambda: table.alter_options({"write-buffer-size": "lots"}), InvalidArgument, "write-buffer-size"),
    ]:
        with pytest.raises(error, match=named):
            change()
    assert column(table, "schemas", "schema_id") == list(range(6))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"primary_keys": ["missing"]}, "missing"),
        ({"primary_keys": ["p"], "partition_keys": ["p"]}, "only partition columns"),
        ({"arrow_schema": pa.schema([("a", pa.int8()), ("a", pa.int8())])}, "twice"),
        ({"arrow_schema": pa.schema([("rowkind", pa.string())])}, "rowkind"),
        ({"arrow_schema": pa.schema([("a", pa.list_(pa.int8()))]), "primary_keys": ["a"]}, "nested"),
        ({"options": {"bucket": 2}}, "bucket-key"),
        ({"options": {"bucket": 0}}, "above 0"),
        ({"options": {"changelog-producer": "input"}}, "primary key"),
        ({"options": {"snapshot.num-retained.max": 5}}, "num-retained.min"),
        ({"primary_keys": ["id"], "options": {"bucket": 2, "bucket-key": "n"}}, "bucket-key"),
        ({"primary_keys": ["id"], "options": {"merge-engine": "newest"}}, "merge-engine"),
        ({"name": "db.t$branch_dev"}, "branch"),
    ],
)
def test_a_table_that_java_would_refuse_is_not_created(paimon_catalog, arguments, named):
    with pytest.raises(InvalidArgument, match=named):
        paimon_catalog.create_table(**{"name": "db.t", "arrow_schema": SCHEMA, **arguments})
    assert paimon_catalog.list_databases() == []


def test_creating_and_dropping(paimon_catalog, keyed, tmp_path):
    paimon_catalog.create_database("db")
    paimon_catalog.create_database("db", exist_ok=True)
    table = keyed()
    table.upsert([{"id": 1}])
    for again in keyed, lambda: paimon_catalog.create_database("db"):
        with pytest.raises(AlreadyExists):
            again()
    (tmp_path / "precious").touch()
    Path(table.location, "link").symlink_to(tmp_path)
    paimon_catalog.drop_table("db.t")
    assert not Path(table.location).exists()
    assert (tmp_path / "precious").exists()
    for gone in lambda: paimon_catalog.drop_table("db.t"), lambda: table.upsert([{"id": 1}]):
        with pytest.raises(NotFound):
            gone()
    assert keyed().scan().count() == 0


def test_dropping_a_link_to_a_table_spares_the_table(paimon_catalog, keyed):
    table = keyed()
    table.upsert([{"id": 1}])
    alias = Path(table.location).with_name("alias")
    alias.symlink_to(table.location)
    paimon_catalog.drop_table("db.alias")
    assert not alias.is_symlink()
    assert table.scan().count() == 1


def test_a_batch_with_its_columns_in_another_order_is_refused(keyed):
    table = keyed()
    with pytest.raises(InvalidArgument, match="a batch has the columns"):
        table.upsert([pa.record_batch({"id": [1], "n": [10]}), pa.record_batch({"n": [20], "id": [2]})])
    assert table.latest_snapshot_id is None


def test_a_time_does_not_lose_its_zone(paimon_catalog):
    table = paimon_catalog.create_table("db.t", pa.schema([("at", pa.time32("ms"))]))
    with pytest.raises(InvalidArgument, match=r"'at'.*zone"):
        table.append([{"at": dt.time(1, tzinfo=dt.timezone(dt.timedelta(hours=2)))}])


@pytest.mark.parametrize("engine", ["partial-update", "aggregation"])
def test_a_key_that_one_write_deletes_and_adds_again_starts_afresh(keyed, engine):
    options = {"merge-engine": engine, f"{engine}.remove-record-on-delete": True}
    table = keyed(options | ({"fields.n.aggregate-function": "sum"} if engine == "aggregation" else {}))
    table.upsert([{"id": key, "p": "old", "n": 100} for key in (1, 2, 3)])
    changes = [("+I", 1, 5), ("-D", 1, None), ("+I", 1, 7), ("+I", 2, 1), ("-D", 2, None), ("+I", 3, None)]
    table.write_changes([{"rowkind": kind, "id": key, "n": n} for kind, key, n in changes])
    assert rows(table.scan()) == [(1, None, 7), (3, "old", 100)]
    table.compact()
    assert rows(table.scan()) == [(1, None, 7), (3, "old", 100)]


def test_a_dictionary_that_was_outgrown_at_once_is_not_tried_again(tmp_path):
    count = 2_000_000
    rows = pa.table({"n": pc.divide(pc.cumulative_sum(pa.repeat(2, count)), 3)})
    options = {"file.compression": "none", "file.block-size": "6 mb"}
    table = paimon_go.Catalog(tmp_path).create_table("db.t", rows, options=options)
    [file] = Path(table.location).rglob("*.parquet")
    footer = pq.read_metadata(file)
    groups = [footer.row_group(number).column(0) for number in range(footer.num_row_groups)]
    assert [group.has_dictionary_page for group in groups] == [True, False, False]
    assert pq.read_table(file) == table.scan().to_arrow() == rows


def test_a_field_gets_a_dictionary_although_a_wide_neighbour_keeps_its_pages_short(tmp_path):
    customers = random.Random(1).choices(range(30_000), k=20_000)
    rows = pa.table({"order": [{"customer": customer, "note": "x" * 200} for customer in customers]})
    table = paimon_go.Catalog(tmp_path).create_table("db.t", rows)
    [file] = Path(table.location).rglob("*.parquet")
    assert pq.read_metadata(file).row_group(0).column(0).has_dictionary_page
    assert table.scan().to_arrow() == rows
