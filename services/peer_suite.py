"""What must hold beside Java's writers. A store joins RaceSuite, and a catalog that has a lock joins LockSuite:

class TestMine(LockSuite):
    @pytest.fixture
    def site(self, my_server, tmp_path):
        return Site({"metastore": "mine", "uri": my_server.uri, "warehouse": str(tmp_path)}, locks=my_server.locks)
"""

import contextlib
import dataclasses
import functools
import itertools
import multiprocessing
import os
import signal
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import pyarrow as pa
import pytest
from launch import INSTALLED

import paimon_go
from jdbc_suite import SQLite
from s3_servers import ACCESS_KEY, READY_BUCKET, SECRET_KEY

SCHEMA = pa.schema({"id": pa.int64(), "part": pa.string()})
SPAWN = multiprocessing.get_context("spawn")
JAVA_COMMITS = 10
# Java takes far longer over an attempt than we do, and would use up its retries.
RACING = {"commit.max-retries": "1000", "commit.max-retry-wait": "50 ms", "commit.timeout": "3 min"}
CHEAP_COMMITS = {"write-only": "true", "manifest.merge-min-count": "4"}
LOCKING = {"lock.enabled": "true", "lock-check-max-sleep": "100 ms", "lock-acquire-timeout": "2 min"}


@dataclasses.dataclass
class Site:
    """Where tables lie, and how both clients get there."""

    options: dict
    """The catalog's options, with its warehouse."""
    jars: Sequence = ()
    """What Java needs on its class path."""
    java_flags: Sequence = ()
    java_options: dict = dataclasses.field(default_factory=dict)
    """Catalog options for Java alone."""
    s3_options: dict = dataclasses.field(default_factory=dict)
    """What the catalog needs if its warehouse is on S3."""
    locks: Callable[[], Sequence] | None = None
    """Lists the locks that the server holds, without going through our client."""

    def having(self, options):
        return dataclasses.replace(self, options=self.options | options)

    def on_s3(self, server):
        # With one provider and a region named, Hadoop never asks a metadata service.
        s3a = {
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "access.key": ACCESS_KEY,
            "secret.key": SECRET_KEY,
            "endpoint": server.options["s3.endpoint"],
            "endpoint.region": "us-east-1",
            "path.style.access": "true",
            "directory.marker.retention": "keep",
            "fast.upload.buffer": "array",
        }
        hadoop = {f"hadoop.fs.s3a.{key}": value for key, value in s3a.items()}
        hadoop["hadoop.fs.s3.impl"] = "org.apache.hadoop.fs.s3a.S3AFileSystem"
        site = self.having(self.s3_options | server.options | {"warehouse": f"s3://{READY_BUCKET}/{uuid.uuid4().hex}"})
        return dataclasses.replace(site, java_options=self.java_options | hadoop)

    def catalog(self):
        return paimon_go.Catalog(self.options)

    def borrower(self):
        """A file-system catalog of the same warehouse, which takes this one's lock."""
        return paimon_go.Catalog(self.options | {"metastore": "filesystem", "lock.type": self.options["metastore"]})

    def peers(self, java_peers, count):
        return java_peers.get(count, [*self.jars, f"{INSTALLED}/jars-s3/*"], self.java_flags)

    def through(self, peer):
        """Has a JVM work here: java("append", "db.t", ids=[1])."""
        return functools.partial(peer, self.options | self.java_options)


class SQLiteSite(Site):
    """Has each JVM create the table of locks anew.

    If Java finds that table there, it leaves its look-up open. That read lock on the file stops all writers for good.
    """

    def through(self, peer):
        java = super().through(peer)
        SQLite(self.options["uri"].removeprefix("jdbc:sqlite:")).sql("DROP TABLE IF EXISTS paimon_distributed_locks")
        java("databases")
        return java


def ids(table):
    return sorted(table.scan().to_arrow()["id"].to_pylist())


def append(table, number):
    table.append([{"id": number, "part": "a"}])


def append_until(table, first, stop, results):
    """Reports once when it has begun, and then with all that it has committed."""
    for number in itertools.count(first):
        append(table, number)
        if number == first:
            results.put([])
        # Ever longer pauses let even a slow attempt of Java's through.
        if stop.wait(0.1 * (number - first)):
            results.put(list(range(first, number + 1)))
            return


def append_forever(table):
    for number in itertools.count(1000):
        append(table, number)


def race(site, java_peers, name, catalogs):
    """Two JVMs commit ten times each, while two processes of ours keep committing."""
    javas = [site.through(peer) for peer in site.peers(java_peers, 2)]
    javas[0]("create", name, options=RACING | CHEAP_COMMITS)
    javas[1]("append", name, ids=[0])
    tables = [catalog.get_table(name) for catalog in catalogs]
    theirs = [list(range(first, first + JAVA_COMMITS)) for first in (100, 200)]
    stop, results = SPAWN.Event(), SPAWN.Queue()
    ours = [
        SPAWN.Process(target=append_until, args=(table, 100_000 * n, stop, results), daemon=True)
        for n, table in enumerate(tables, 1)
    ]
    try:
        for process in ours:
            process.start()
        assert [results.get(timeout=120) for _ in ours] == [[], []]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda java, numbers: java("append", name, ids=numbers), javas, theirs))
    finally:
        stop.set()
    committed = sorted(itertools.chain([0], *theirs, *(results.get(timeout=120) for _ in ours)))
    for process in ours:
        process.join()
    assert ids(tables[0]) == committed
    assert javas[0]("read", name) == committed
    assert tables[0].system_table("snapshots").to_arrow()["commit_kind"].to_pylist() == ["APPEND"] * len(committed)
    print(f"{len(committed)} commits, of which {2 * JAVA_COMMITS + 1} are Java's")


@contextlib.contextmanager
def stalled_holder(site, table):
    """A writer of ours that is stopped while it holds the lock. It runs a moment at a time until then."""
    process = SPAWN.Process(target=append_forever, args=(table,))
    process.start()
    try:
        while table.latest_snapshot_id is None:
            assert process.is_alive()
            time.sleep(0.05)
        while True:
            assert process.is_alive()
            os.kill(process.pid, signal.SIGSTOP)
            if site.locks():
                # A release may still be on its way.
                time.sleep(0.5)
                if site.locks():
                    break
            os.kill(process.pid, signal.SIGCONT)
            time.sleep(0.002)
        yield process
    finally:
        process.kill()
        process.join()


class RaceSuite:
    """A subclass gives the fixture `site`."""

    @pytest.fixture
    def name(self):
        """A table in a database that no other test has."""
        return f"db{uuid.uuid4().hex[:8]}.t"

    @pytest.fixture
    def java(self, site, java_peers):
        return site.through(site.peers(java_peers, 1)[0])

    def test_we_and_java_take_turns(self, site, java, name):
        catalog = site.catalog()
        table = catalog.create_table(name, SCHEMA, partition_keys=["part"])
        append(table, 1)
        java("append", name, ids=[2], part="b")
        java("add_column", name, column="theirs")
        table.add_column("ours", pa.string())
        append(table, 3)
        assert java("columns", name) == ["id", "part", "theirs", "ours"]
        assert java("expire", name) == 2
        assert java("read", name) == ids(table) == [1, 2, 3]

        database = name.split(".")[0]
        java("create", f"{database}.u")
        assert sorted(java("tables", database)) == catalog.list_tables(database) == ["t", "u"]
        java("drop", name)
        catalog.drop_table(f"{database}.u")
        assert java("tables", database) == catalog.list_tables(database) == []

    def test_two_java_writers_race_two_of_ours(self, site, java_peers, name):
        race(site, java_peers, name, [site.catalog(), site.catalog()])


class LockSuite(RaceSuite):
    """The site must have `locks`. Its server must drop a dead client's lock within about a minute."""

    @pytest.fixture
    def locking(self, site):
        return site.having(LOCKING)

    def test_the_same_race_on_s3_under_the_lock(self, locking, java_peers, name, s3_server):
        """Java renames by copying, which would overwrite a snapshot of ours. One of our writers borrows the lock."""
        site = locking.on_s3(s3_server)
        race(site, java_peers, name, [site.catalog(), site.borrower()])
        assert not site.locks()

    def test_javas_lock_stops_our_commit_and_our_alter(self, locking, java_peers, name):
        java = locking.through(locking.peers(java_peers, 1)[0])
        java("create", name)
        hasty = locking.having({"lock-acquire-timeout": "300 ms"})
        table = hasty.catalog().get_table(name)
        java("lock", name)
        try:
            with pytest.raises(paimon_go.StorageError, match="another client has held the lock"):
                append(table, 1)
            with pytest.raises(paimon_go.StorageError, match="another client has held the lock"):
                table.add_column("more", pa.string())
            assert ids(table) == []
        finally:
            java("unlock", name)
        append(locking.catalog().get_table(name), 2)
        assert java("read", name) == [2]
        assert not locking.locks()

    def test_a_killed_holder_of_ours_stops_java_only_until_the_time_out(self, locking, java_peers, name):
        java = locking.through(locking.peers(java_peers, 1)[0])
        java("create", name, options=CHEAP_COMMITS)
        table = locking.having({"lock-acquire-timeout": "16 s"}).catalog().get_table(name)
        with ThreadPoolExecutor(1) as pool:
            with stalled_holder(locking, table):
                waiting = pool.submit(java, "lock", name)
                assert wait([waiting], timeout=1).not_done
            waiting.result(timeout=120)
        java("unlock", name)
        before = ids(table)
        java("append", name, ids=[1])
        assert ids(table) == [1, *before]
        assert not locking.locks()

    def test_a_killed_holder_of_javas_stops_us_only_until_the_time_out(self, locking, java_peers, name):
        table = locking.catalog().create_table(name, SCHEMA)
        peer = locking.peers(java_peers, 1)[0]
        locking.having({"lock-acquire-timeout": "2 s"}).through(peer)("lock", name)
        peer.kill()
        assert locking.locks()
        append(table, 1)
        assert ids(table) == [1]
        assert not locking.locks()
