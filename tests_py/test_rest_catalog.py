"""The REST catalog from Python. Here the server is our own; interop/test_rest.py runs many of these on Paimon's too."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import uuid

import pyarrow as pa
import pytest

import paimon_go
from rest_servers import TOKEN

SCHEMA = pa.schema({"id": pa.int64(), "p": pa.string(), "n": pa.int32()})
KEYED = {"primary_keys": ["id", "p"], "partition_keys": ["p"]}


@pytest.fixture
def db():
    """A database name that no other test has."""
    return f"db_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def catalog(rest_server):
    return paimon_go.Catalog(rest_server.options)


@pytest.fixture
def table(catalog, db):
    """Ids 1 and 2, in a commit each."""
    table = catalog.create_table(f"{db}.t", SCHEMA, **KEYED, options={"bucket": 2})
    table.upsert(rows(1))
    table.upsert(rows(2))
    return table


def rows(*keys):
    return [{"id": key, "p": f"p {key % 2}", "n": key} for key in keys]


def ids(scan):
    return sorted(scan.to_arrow()["id"].to_pylist())


def latest_on(server, db):
    return server.ask("GET", f"databases/{db}/tables/t/snapshot")["snapshot"]["snapshot"]["id"]


def test_names(catalog, db):
    catalog.create_database(db)
    with pytest.raises(paimon_go.AlreadyExists):
        catalog.create_database(db)
    names = ["a b", "a+b", "c%2F", "é*~", "t"]
    for name in names:
        catalog.create_table(f"{db}.{name}", SCHEMA).append(rows(len(name)))
    assert db in catalog.list_databases()
    assert catalog.list_tables(db) == sorted(names)
    assert [ids(catalog.get_table(f"{db}.{name}").scan()) for name in names] == [[len(name)] for name in names]
    with pytest.raises(paimon_go.AlreadyExists):
        catalog.create_table(f"{db}.t", SCHEMA)

    catalog.rename_table(f"{db}.t", f"{db}.u")
    assert (catalog.table_exists(f"{db}.t"), catalog.table_exists(f"{db}.u")) == (False, True)
    with pytest.raises(paimon_go.NotFound) as missing:
        catalog.get_table(f"{db}.t")
    assert missing.value.thing == "table"
    with pytest.raises(paimon_go.InvalidArgument, match="not empty"):
        catalog.drop_database(db)
    catalog.drop_database(db, cascade=True)
    assert db not in catalog.list_databases()


def test_reads_writes_and_upkeep(rest_server, catalog, db, table):
    follower = table.follow("reader", start=2, stop_at_latest=True)
    table.create_tag("two")
    table.delete([{"id": 1, "p": "p 1"}])
    table.upsert(rows(3, 4))
    assert [scan.to_arrow()["rowkind"].to_pylist() for scan in follower] == [["-D"], ["+I", "+I"]]
    assert ids(table.audit_log(between=(3, 4))) == [3, 4]
    table.overwrite(rows(5), {"p": "p 1"})
    assert table.compact() == latest_on(rest_server, db) == 6
    assert catalog.sql(f"SELECT sum(id) AS total FROM {db}.t").to_pylist() == [{"total": 11}]

    assert table.expire_snapshots(retain_max=1, retain_min=1) == 3, "the consumer holds the overwrite and its base"
    table.delete_consumer("reader")
    assert table.expire_snapshots(retain_max=1, retain_min=1) == 2
    assert ids(table.scan(tag="two")) == [1, 2]
    table.delete_tag("two")
    assert ids(table.scan()) == [2, 4, 5]
    assert table.verify(deep=True).ok
    assert table.remove_orphan_files(dry_run=False).num_rows == 0


def test_commits_keep_the_servers_partitions_in_step(rest_server, catalog, db):
    # Paimon's server mixes up the partitions of all tables that have one name.
    table = catalog.create_table(f"{db}.{db}", SCHEMA, **KEYED, options={"metastore.partitioned-table": True})
    table.upsert(rows(1, 2, 3))
    table.upsert([*rows(2, 4), {"id": 5, "p": "dropped"}])
    table.overwrite(rows(5), {"p": "p 1"})
    table.overwrite([], {"p": "dropped"})
    table.compact()
    theirs = rest_server.ask("GET", f"databases/{db}/tables/{db}/partitions")["partitions"]
    sizes = table.system_table("partitions").to_arrow().sort_by("partition")["file_size_in_bytes"].to_pylist()
    assert sorted((p["spec"]["p"], p["recordCount"], p["fileCount"], p["fileSizeInBytes"]) for p in theirs) == [
        ("p 0", 2, 1, sizes[0]),
        ("p 1", 1, 1, sizes[1]),
    ]


def test_schema_changes_take_their_options_along(catalog, db):
    options = {"bucket": 1, "merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
    options |= {"fields.n.stats-mode": "none", "sequence.field": "at"}
    table = catalog.create_table(f"{db}.t", SCHEMA.append(pa.field("at", pa.int32())), ["id"], options=options)
    table.upsert([{"id": 1, "n": 1, "at": 1}])
    table.rename_column("n", "total")
    table.rename_column("at", "when")
    table.add_column("point", pa.struct({"x": pa.int32()}), comment="where")
    table.drop_column("p")
    table.alter_options({"note": "é"})
    table.upsert([{"id": 1, "total": 2, "when": 2, "point": {"x": 7}}])
    assert table.scan().to_arrow().to_pylist() == [{"id": 1, "total": 3, "when": 2, "point": {"x": 7}}]
    assert (table.options["fields.total.stats-mode"], table.options["sequence.field"]) == ("none", "when")

    table.drop_column("total")
    table.alter_options(unset=["note"])
    assert table.options == {"bucket": "1", "merge-engine": "aggregation", "sequence.field": "when"}
    with pytest.raises(paimon_go.InvalidArgument, match="merge-engine"):
        table.alter_options({"merge-engine": "deduplicate"})


def test_branches(rest_server, catalog, db, table):
    table.create_tag("two")
    table.create_branch("dev", "two")
    assert rest_server.ask("GET", f"databases/{db}/tables/t/branches") == {"branches": ["dev"]}
    with pytest.raises(paimon_go.AlreadyExists):
        table.create_branch("dev")
    dev = catalog.get_table(f"{db}.t$branch_dev")
    assert dev.upsert(rows(7)) == 3
    table.delete_tag("two")
    table.overwrite(rows(9), "all")
    table.expire_snapshots(retain_max=1, retain_min=1)
    assert (ids(table.scan()), ids(table.copy({"branch": "dev"}).scan())) == ([9], [1, 2, 7])

    table.delete_branch("dev")
    assert not catalog.table_exists(f"{db}.t$branch_dev")
    with pytest.raises(paimon_go.NotFound):
        dev.upsert(rows(8))
    assert table.verify().ok


def test_tags_and_consumers_that_were_made_through_the_server(rest_server, db, table):
    path = f"databases/{db}/tables/t"
    rest_server.ask("POST", f"{path}/tags", {"tagName": "theirs", "snapshotId": 1, "timeRetained": "36 h"})
    table.overwrite(rows(3), "all")
    table.upsert(rows(4))
    table.overwrite(rows(5), "all")
    rest_server.ask("POST", f"{path}/consumers/reset", {"consumerId": "slow", "nextSnapshotId": 4})

    assert table.expire_snapshots(retain_max=1, retain_min=1) == 3
    assert (ids(table.scan(tag="theirs")), ids(table.scan(snapshot=4))) == ([1], [3, 4])
    with pytest.raises(paimon_go.NotFound):
        table.create_tag("late", 2)
    table.expire_tags()
    assert table.system_table("tags").to_arrow()["tag_name"].to_pylist() == ["theirs"]

    table.delete_consumer("slow")
    table.delete_tag("theirs")
    assert not rest_server.ask("GET", f"{path}/tags")["tags"]
    assert not rest_server.ask("GET", f"{path}/consumers")["consumers"]
    assert table.expire_snapshots(retain_max=1, retain_min=1) == 1
    assert table.verify().ok


def test_a_commit_that_landed_and_answered_500_is_made_once(rest_server, catalog, db):
    table = catalog.create_table(f"{db}.t", SCHEMA)
    rest_server.steer("commit-then-500", f"{db}.t")
    assert table.append(rows(1)) == 1
    assert (ids(table.scan()), latest_on(rest_server, db)) == ([1], 1)


def test_a_stale_handle_leaves_the_next_table_of_its_name_alone(catalog, db, table):
    pickled = pickle.dumps(table)
    catalog.drop_table(f"{db}.t")
    successor = catalog.create_table(f"{db}.t", SCHEMA, **KEYED, options={"bucket": 2})
    for key in (7, 8, 9):
        successor.upsert(rows(key))
    for misuse in (
        lambda: table.upsert(rows(3)),
        lambda: table.expire_snapshots(retain_max=1, retain_min=1),
        lambda: table.create_tag("x"),
        lambda: table.reset_consumer("x", 1),
        lambda: table.add_column("x", pa.int32()),
        lambda: table.scan().to_arrow(),
        lambda: pickle.loads(pickled).upsert(rows(3)),
    ):
        with pytest.raises(paimon_go.NotFound, match=f"{db}.t"):
            misuse()
    assert [ids(successor.scan(snapshot=id)) for id in (1, 3)] == [[7], [7, 8, 9]]
    assert (successor.latest_snapshot_id, successor.schema.names) == (3, SCHEMA.names)


def test_an_external_table_commits_to_its_files(catalog, db, tmp_path):
    own = paimon_go.Catalog(tmp_path).create_table("db.t", SCHEMA.append(pa.field("gone", pa.int32())))
    own.append(rows(1))
    own.drop_column("gone")
    with pytest.raises(paimon_go.InvalidArgument, match="other columns"):
        catalog.create_table(f"{db}.t", SCHEMA.remove(2), options={"path": own.location})

    external = catalog.create_table(f"{db}.t", SCHEMA, options={"path": own.location})
    external.append(rows(2))
    own.append(rows(3))
    assert external.expire_snapshots(retain_max=1, retain_min=1) == 2
    assert ids(external.scan()) == [1, 2, 3]
    catalog.drop_table(f"{db}.t")
    assert ids(own.scan()) == [1, 2, 3]


def test_a_pickled_table_commits_through_the_server(rest_server, db, table):
    script = """
import pickle, sys
table, splits = pickle.load(sys.stdin.buffer)
table.upsert([{"id": 3, "p": "p 1"}])
print(sum(split.count() for split in splits))
"""
    pickled = pickle.dumps((table.copy(), table.scan().splits()))
    assert int(subprocess.check_output([sys.executable, "-c", script], input=pickled)) == 2
    assert latest_on(rest_server, db) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can load the library again after a fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_commits_through_the_server(rest_server, db, table):
    child = multiprocessing.get_context("fork").Process(target=table.upsert, args=(rows(3),))
    child.start()
    child.join(60)
    assert (child.exitcode, latest_on(rest_server, db)) == (0, 3)


def test_refusals_name_their_cause_and_no_credential(rest_server, catalog, db, table):
    with pytest.raises(paimon_go.StorageError, match="401") as refused:
        paimon_go.Catalog({**rest_server.options, "token": "wrong-token"})
    assert "wrong-token" not in str(refused.value)
    shown = [repr(catalog), repr(table), repr(table.scan()), table.scan().explain(), str(table.options)]
    assert TOKEN not in "".join([*shown, table._repr_html_(), str(table.system_table("options").to_arrow())])
    with pytest.raises(paimon_go.Unsupported, match="director"):
        catalog.list_directories(db)

    rest_server.forbid(f"{db}.t")
    with pytest.raises(paimon_go.StorageError, match="403"):
        table.scan().to_arrow()


def test_views_and_other_types_of_table_are_refused_by_name(rest_server, catalog, db):
    catalog.create_database(db)
    fields = [{"id": 0, "name": "id", "type": "INT"}]
    view = {"fields": fields, "query": "SELECT 1", "dialects": {}, "options": {}}
    rest_server.ask("POST", f"databases/{db}/views", {"identifier": {"database": db, "object": "v"}, "schema": view})
    files = {"fields": fields, "partitionKeys": [], "primaryKeys": [], "options": {"type": "format-table"}}
    rest_server.ask("POST", f"databases/{db}/tables", {"identifier": {"database": db, "object": "f"}, "schema": files})

    with pytest.raises(paimon_go.Unsupported, match="is a view"):
        catalog.get_table(f"{db}.v")
    with pytest.raises(paimon_go.Unsupported, match="format-table"):
        catalog.get_table(f"{db}.f")
    assert (catalog.table_exists(f"{db}.v"), catalog.table_exists(f"{db}.f")) == (False, True)
    with pytest.raises(paimon_go.Unsupported, match="views"):
        catalog.drop_database(db, cascade=True)
    assert catalog.list_tables(db) == ["f"]


def test_a_staged_write_is_published_through_the_server_alone(rest_server, db, table):
    staged = pickle.loads(pickle.dumps(table.stage(rows(3))))
    with pytest.raises(paimon_go.InvalidArgument, match="bypass"):
        paimon_go.Table(table.location).publish(staged)
    assert table.publish(staged) == latest_on(rest_server, db) == 3


def test_the_command_line_takes_a_profile(rest_server, db, table, tmp_path):
    profiles = tmp_path / "catalogs.toml"
    profiles.write_text("[lake]\n" + "".join(f'"{key}" = "{value}"\n' for key, value in rest_server.options.items()))
    command = [sys.executable, "-m", "paimon_go", "expire", "--catalog", "lake", f"{db}.t", "--json"]
    command += ["--retain-max", "1", "--retain-min", "1"]
    done = subprocess.run(command, env={**os.environ, "PAIMON_GO_CATALOGS": str(profiles)}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)
    assert table.system_table("snapshots").to_arrow()["snapshot_id"].to_pylist() == [2]
