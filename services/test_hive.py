"""The Hive catalog against the real metastores of Hive 2.3 and Hive 4."""

import json
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import hive_servers
import pyarrow as pa
import pytest
from launch import HERE, save_site
from peer_suite import LockSuite, Site

import paimon_go

SCHEMA = pa.schema({"id": pa.int64(), "Day": pa.string()})
IN_METASTORE = {"partition_keys": ["Day"], "options": {"metastore.partitioned-table": True}}


@pytest.fixture(scope="module", params=[2, 4], ids="hive{}".format)
def running_metastore(request, tmp_path_factory):
    with hive_servers.running(request.param, tmp_path_factory.mktemp("hive")) as server:
        yield server


@pytest.fixture
def metastore(running_metastore):
    """A server that has only the database default."""
    running_metastore.clear()
    return running_metastore


@pytest.fixture
def options(metastore, tmp_path):
    return {"metastore": "hive", "uri": metastore.uri, "warehouse": f"{tmp_path}/50% ré", "lock.enabled": "true"}


@pytest.fixture
def catalog(metastore, options):
    yield paimon_go.Catalog(options)
    assert metastore.locks() == []


def rows(*days):
    return [{"id": 1, "Day": day} for day in days]


def days(table):
    return sorted(table.scan().to_arrow()["Day"].to_pylist())


def test_the_contract_of_catalogs_and_heartbeats(metastore):
    command = ["go", "test", "./gocore/internal/hive", "-count=1", "-timeout=3m", "-v", "-run", "UnderARealMetastore"]
    done = subprocess.run([*command, f"-hive-port={metastore.port}"], cwd=HERE.parent, capture_output=True, text=True)
    assert re.findall(r"^--- (\w+)", done.stdout, re.MULTILINE) == ["PASS", "PASS"], done.stdout + done.stderr


def test_hive_site_is_all_that_is_needed(metastore, tmp_path):
    save_site(tmp_path / "hive-site.xml", {"hive.metastore.uris": metastore.uri})
    catalog = paimon_go.Catalog({"metastore": "hive", "hive-conf-dir": str(tmp_path)})
    table = catalog.create_table("default.t", SCHEMA)
    table.append(rows("a"))
    assert table.location == f"{metastore.home}/warehouse/t"
    assert catalog.warehouse == f"file:{metastore.home}/warehouse"
    catalog.drop_table("default.t")
    assert not Path(table.location).exists()


def test_columns_follow_the_schema(metastore, catalog):
    table = catalog.create_table("db.t", SCHEMA, **IN_METASTORE)
    table.append(rows("a"))
    table.add_column("n", pa.int32(), comment="é" * 300)
    table.add_column("point", pa.struct({"x": pa.decimal128(10, 2), "tags": pa.list_(pa.string())}))
    table.rename_column("id", "key")
    table.alter_options({"my.note": "é'"})
    wanted = [("key", "bigint"), ("n", "int"), ("point", "struct<x:decimal(10,2),tags:array<string>>")]
    assert metastore.columns("db.t") == wanted
    assert metastore.entry("db.t")[9]["my.note"] == "é'"

    with pytest.raises(paimon_go.InvalidArgument, match=r"disallow\.incompatible\.col\.type\.changes"):
        table.drop_column("n")
    assert (table.schema.names, metastore.columns("db.t")) == (["key", "Day", "n", "point"], wanted)
    table.drop_column("point")
    table.alter_options(unset=["my.note"])
    assert metastore.columns("db.t") == wanted[:2]
    assert "my.note" not in metastore.entry("db.t")[9]


def test_partitions_follow_every_kind_of_change(metastore, catalog):
    def listed():
        return sorted(metastore.partitions("db.t"))

    table = catalog.create_table("db.t", SCHEMA, **IN_METASTORE)
    first = table.append(rows("2001-01-01", "2999-01-01", "x/y: 5%'é", None))
    everything = ["2001-01-01", "2999-01-01", "__DEFAULT_PARTITION__", "x/y: 5%'é"]
    assert listed() == everything
    for location in metastore.partitions("db.t").values():
        assert Path(location.removeprefix("file:"), "bucket-0").is_dir()

    table.overwrite([], {"Day": "x/y: 5%'é"})
    catalog.sql("DELETE FROM db.t WHERE Day IS NULL")
    assert listed() == everything[:2]
    table.expire_partitions("1 d")
    assert listed() == ["2999-01-01"]
    assert table.scan(snapshot=first).count() == 4, "the server has deleted no file"

    table.restore(first)
    assert listed() == everything
    table.rollback(first + 2)
    assert listed() == everything[:2]
    table.create_branch("dev")
    catalog.get_table("db.t$branch_dev").append(rows("2001-01-01", "dev"))
    table.overwrite([], {"Day": "2001-01-01"})
    assert listed() == ["2001-01-01", "2999-01-01", "dev"]
    table.delete_branch("dev")
    assert listed() == ["2999-01-01"]
    assert table.verify().ok


def test_tags_as_partitions(metastore, catalog):
    table = catalog.create_table("db.t", SCHEMA, options={"metastore.tag-to-partition": "dt"})
    table.append(rows("a"))
    table.create_tag("mon")
    table.create_tag("tue")
    table.delete_tag("mon")
    assert list(metastore.partitions("db.t")) == ["tue"]


@pytest.mark.parametrize("more", [{}, {"table.type": "external"}, {"location-in-properties": "true"}], ids=str)
def test_renaming_and_dropping(metastore, options, more):
    catalog = paimon_go.Catalog(options | more)
    old = catalog.create_table("db.t", SCHEMA, **IN_METASTORE)
    old.append(rows("a"))
    catalog.create_database("other")
    catalog.rename_table("db.t", "other.u")
    table = catalog.get_table("other.u")
    table.append(rows("b"))
    assert days(table) == ["a", "b"]
    assert table.location == (old.location if more else f"{options['warehouse']}/other.db/u")
    if "location-in-properties" not in more:
        assert metastore.partitions("other.u") == {day: f"file:{table.location}/Day={day}" for day in "ab"}
    catalog.drop_database("other", cascade=True)
    assert Path(table.location).exists() == ("table.type" in more)


def test_an_existing_table_is_listed_with_its_partitions(metastore, catalog, options):
    old = paimon_go.Catalog(options | {"table.type": "external"}).create_table("db.old", SCHEMA, **IN_METASTORE)
    old.append(rows("a", "b"))
    catalog.drop_table("db.old")
    table = catalog.create_table("db.t", SCHEMA, partition_keys=["Day"], options={"path": old.location})
    assert days(table) == sorted(metastore.partitions("db.t")) == ["a", "b"]


def test_other_kinds_of_table_are_left_alone(metastore, catalog):
    catalog.create_table("db.t", SCHEMA)
    storage = {1: [{1: "id", 2: "int"}], 7: {2: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"}}
    metastore.call("create_table", {1: "text", 2: "db", 7: storage, 9: {"a": "b"}, 12: "MANAGED_TABLE"})
    metastore.call("create_table", {1: "seen", 2: "db", 7: storage, 9: {"a": "b"}, 10: "SELECT 1", 12: "VIRTUAL_VIEW"})
    before = [metastore.entry(name) for name in ("db.text", "db.seen")]

    assert catalog.list_tables("db") == ["t"]
    for name in ("db.text", "db.seen"):
        with pytest.raises(paimon_go.Unsupported, match="not a Paimon table"):
            catalog.drop_table(name)
        with pytest.raises(paimon_go.AlreadyExists):
            catalog.create_table(name, SCHEMA)
    with pytest.raises(paimon_go.InvalidArgument, match="not Paimon's"):
        catalog.drop_database("db", cascade=True)
    assert catalog.list_tables("db") == ["t"]
    assert [metastore.entry(name) for name in ("db.text", "db.seen")] == before


@pytest.mark.parametrize("kind", [{}, {"metastore": "filesystem", "lock.type": "hive"}], ids=["own", "borrowed"])
def test_another_clients_lock_stops_commits_and_alterations(metastore, options, kind):
    table = paimon_go.Catalog(options | kind | {"lock-acquire-timeout": "200 ms"}).create_table("db.t", SCHEMA)
    held = metastore.lock("db.t")
    for change in (lambda: table.append(rows("a")), lambda: table.add_column("n", pa.int32())):
        with pytest.raises(paimon_go.StorageError, match="lock-acquire-timeout"):
            change()
    assert [lock[1] for lock in metastore.locks()] == [held]
    metastore.call("unlock", {1: hive_servers.Long(held)})
    assert table.append(rows("b")) == 1
    assert metastore.locks() == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_other_processes_go_through_the_catalog(metastore, catalog, options, tmp_path):
    table = catalog.create_table("db.t", SCHEMA, **IN_METASTORE)
    script = "import pickle, sys; pickle.load(sys.stdin.buffer).append([{'id': 1, 'Day': 'pickled'}])"
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(table.copy()), check=True)
    child = multiprocessing.get_context("fork").Process(target=table.append, args=(rows("forked"),))
    child.start()
    child.join(60)
    table.publish(pickle.loads(pickle.dumps(table.stage(rows("staged")))))
    assert sorted(metastore.partitions("db.t")) == days(table) == ["forked", "pickled", "staged"]

    profiles = tmp_path / "catalogs.toml"
    profiles.write_text("[lake]\n" + "".join(f'"{key}" = "{value}"\n' for key, value in options.items()))
    command = [sys.executable, "-m", "paimon_go", "expire", "--catalog", "lake", "db.t", "--json"]
    command += ["--retain-max", "1", "--retain-min", "1"]
    assert json.loads(subprocess.check_output(command, env={**os.environ, "PAIMON_GO_CATALOGS": str(profiles)}))
    assert table.system_table("snapshots").count() == 1


def test_sql_upkeep_and_activity(metastore, catalog):
    catalog.enable_activity(["event_log"])
    catalog.sql(
        "CREATE TABLE db.t (id BIGINT, dt STRING) PARTITIONED BY (dt) "
        "WITH ('metastore.partitioned-table' = 'true', 'partition.expiration-time' = '1 d')"
    )
    catalog.sql("INSERT INTO DB.T VALUES (1, '2001-01-01'), (2, '2999-01-01')")
    catalog.maintain("db")
    assert catalog.sql("SELECT id FROM db.t").to_pylist() == [{"id": 2}]
    assert list(metastore.partitions("db.t")) == ["2999-01-01"]
    assert catalog.flush_activity().last_error is None
    assert metastore.call("get_all_tables", "paimon_system") == ["event_log"]
    events = catalog.sql("SELECT action FROM paimon_system.event_log WHERE table_name = 'db.t'")
    assert sorted(events["action"].to_pylist()) == ["create_table", "maintain"]
    catalog.disable_activity()


@pytest.mark.filterwarnings("ignore:.*has had no heartbeat")
class TestBesideJava(LockSuite):
    @pytest.fixture
    def site(self, metastore, tmp_path):
        options = {"metastore": "hive", "uri": metastore.uri, "warehouse": f"file:{tmp_path}"}
        # These servers cannot reach S3.
        return Site(
            options, metastore.client_jars, s3_options={"location-in-properties": "true"}, locks=metastore.locks
        )

    def test_a_killed_holder_of_ours_stops_java_only_until_the_time_out(self, metastore, locking, java_peers, name):
        """Unlike us, Java leaves it to the server to remove an expired lock."""
        with metastore.housekeeping():
            super().test_a_killed_holder_of_ours_stops_java_only_until_the_time_out(locking, java_peers, name)

    @pytest.mark.parametrize("in_metastore", ["false", "true"])
    def test_our_entries_are_like_javas(self, metastore, site, java, in_metastore):
        def described(name):
            entry = metastore.entry(f"db.{name}")
            del entry[1], entry[4], entry[5], entry[9]["transient_lastDdlTime"]
            parameters = {key: value for key, value in entry.pop(9).items() if key not in ("numFiles", "totalSize")}
            entry.pop(25, None)  # Hive 4's id.
            return parameters, repr([entry, metastore.partitions(f"db.{name}")]).replace(f"db.db/{name}", "")

        keys = {"primary_keys": ["id", "part"], "partition_keys": ["part"]}
        options = {"bucket": "2", "metastore.partitioned-table": in_metastore}
        java("create", "db.theirs", **keys, options=options)
        catalog = site.catalog()
        catalog.create_table("db.ours", pa.schema({"id": pa.int64(), "part": pa.string()}), **keys, options=options)
        java("append", "db.theirs", ids=[1], part="a/b")
        catalog.get_table("db.ours").upsert([{"id": 1, "part": "a/b"}])
        assert described("ours") == described("theirs")

        java("rename", "db.ours", to="db.renamed_by_java")
        catalog.rename_table("db.theirs", "db.renamed_by_us")
        for name in ("db.renamed_by_java", "db.renamed_by_us"):
            java("append", name, ids=[2], part="c")
            assert java("read", name) == sorted(catalog.get_table(name).scan().to_arrow()["id"].to_pylist()) == [1, 2]

    def test_java_alters_a_table_of_every_type(self, metastore, site, java):
        """Java writes every column anew, so it would change any that we had spelt otherwise."""
        site.catalog().sql(
            "CREATE TABLE db.t (a BOOLEAN, b TINYINT, c SMALLINT, d INT, e FLOAT, f DOUBLE, g DECIMAL(20, 3), h DATE, "
            "i TIME, j TIMESTAMP(3), k TIMESTAMP(6) WITH LOCAL TIME ZONE, l CHAR(3), m CHAR(300), n VARCHAR(9), "
            "o VARCHAR(70000), p BINARY(2), q BYTES, r MAP<STRING, ARRAY<INT>>, s MULTISET<STRING>, "
            "t ROW<x INT, y ROW<z STRING>>, u VARIANT)"
        )
        ours = dict(metastore.columns("db.t"))
        assert ours["k"] == {2: "timestamp", 4: "timestamp with local time zone"}[metastore.release]
        java("add_column", "db.t", column="more")
        # Java goes by the types in its own jars, which here are those of Hive 2.3.
        assert metastore.columns("db.t") == list((ours | {"k": "timestamp", "more": "string"}).items())
