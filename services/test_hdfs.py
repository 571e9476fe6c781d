"""Tables on a real HDFS cluster, with two name nodes and three data nodes."""

import functools
import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hdfs_cluster import HdfsWarehouse, running
from launch import HERE
from peer_suite import RaceSuite, Site

import paimon_go
from store_suite import SCHEMA, StoreSuite, numbered, rows


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("hdfs")
    with running(home, 3, {"hadoop.security.key.provider.path": f"jceks://file{home}/keys.jceks"}) as cluster:
        yield cluster


@pytest.fixture
def options(cluster):
    return cluster.options()


@pytest.fixture
def path():
    return f"/{uuid.uuid4().hex}"


def test_the_contract_and_faults_on_the_wire(cluster):
    command = ["go", "test", "-count=1", "-v", "./tests_go/hdfs"]
    environment = os.environ | {"PAIMON_GO_HDFS": str(cluster.port)}
    done = subprocess.run(command, cwd=HERE.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "--- SKIP" not in done.stdout


class TestStore(StoreSuite):
    @pytest.fixture
    def place(self, cluster, options, request):
        if request.node.name == "test_conformance[written_by_pypaimon]":
            pytest.skip("pypaimon put colons in its partitions' directories, and HDFS allows none in a name")
        return functools.partial(HdfsWarehouse, cluster, options)


class TestBesideJava(RaceSuite):
    @pytest.fixture
    def site(self, options, path):
        return Site(options | {"warehouse": f"hdfs://lake{path}"})


def test_the_environment_names_the_cluster_and_the_user(cluster, options, path):
    program = f"import paimon_go; paimon_go.Catalog('hdfs://{path}').create_database('db')"
    environment = os.environ | {"HADOOP_CONF_DIR": options["hadoop-conf-dir"], "HADOOP_USER_NAME": "alice"}
    environment.pop("HADOOP_HOME", None)
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert cluster("describe", f"{path}/db.db") == "rwxr-xr-x alice 0 0"


def test_tables_and_branches_are_renamed(options, path):
    catalog = paimon_go.Catalog(f"hdfs://lake{path}", options)
    catalog.create_table("db.t", SCHEMA).append(numbered(1))
    catalog.rename_table("db.t", "db.u")
    table = catalog.get_table("db.u")
    table.create_tag("first")
    table.create_branch("old", tag="first")
    table.rename_branch("old", "new")
    assert (catalog.list_tables("db"), rows(catalog.get_table("db.u$branch_new"))) == (["u"], [(1, "a")])


@pytest.mark.filterwarnings("ignore::paimon_go.PaimonWarning")
def test_a_live_file_under_another_name_of_the_cluster_is_no_orphan(cluster, options, path):
    by_address = f"hdfs://127.0.0.1:{cluster('name nodes')[0]}"
    spellings = ["hdfs://lake", "hdfs://", by_address]
    external = {"data-file.external-paths.strategy": "round-robin"}
    table = paimon_go.Catalog(f"hdfs://lake{path}", options).create_table(
        "db.t", SCHEMA, options=external | {"data-file.external-paths": f"hdfs://lake{path}/far"}
    )
    places = [f"{spelling}{path}/{directory}" for spelling in spellings for directory in ("far", "db.db/t")]
    for number, place in enumerate(places):
        table.copy({"data-file.external-paths": place}).append(numbered(number))
    time.sleep(0.01)
    for spelling in spellings:
        table = paimon_go.Catalog(spelling + path, options).get_table("db.t")
        orphans = table.remove_orphan_files(timedelta(milliseconds=1), dry_run=False, external_paths=True)
        assert orphans["path"].to_pylist() == []
    assert rows(table) == [(number, "a") for number in range(len(places))]


def test_commits_go_on_through_failovers_and_the_end_of_a_name_node(cluster, options, path):
    """It leaves the cluster with one name node, so it comes last."""
    table = paimon_go.Catalog(f"hdfs://lake{path}", options).create_table("db.t", SCHEMA)

    def append_twenty(first):
        for number in range(first, first + 20):
            table.append(numbered(number))

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(append_twenty, first) for first in (0, 20)]
        for commits, order in (3, "fail over"), (10, "fail over"), (17, "stop the active"):
            while (table.latest_snapshot_id or 0) < commits and not all(writer.done() for writer in writers):
                time.sleep(0.005)
            cluster(order)
        for writer in writers:
            writer.result()
    table.append(numbered(40))
    assert rows(table) == [(number, "a") for number in range(41)]
    assert table.verify(deep=True).ok
