"""The process that hosts the library is neither ended nor altered, whatever its limits are."""

import ctypes
import os
import sys

import pyarrow as pa
import pytest

import paimon_go

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")

PRELUDE = """
import os, re, resource, sys, threading, time
import pyarrow as pa
import paimon_go
from paimon_go import Table

def used(name):
    with open("/proc/self/status") as status:
        return int(re.search(name + r":\\s+(\\d+)", status.read())[1])

def limit(kind, value=None):
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (hard if value is None else value, hard))

def attempt(work):
    try:
        print(work())
    except paimon_go.StorageError as error:
        print("refused:", *re.findall(r"ulimit -\\w|bytes of memory", str(error))[:1])

def read():
    return Table(sys.argv[1]).scan().to_arrow().num_rows
"""


@pytest.fixture
def run_limited(run_python):
    def run(script, *arguments):
        return run_python(PRELUDE + script.replace("\n        ", "\n"), *arguments).splitlines()

    return run


def test_the_c_environment_is_left_alone(orders, monkeypatch):
    libc = ctypes.CDLL(None)
    libc.getenv.restype = ctypes.c_char_p
    for name in "PAIMON_GO_CHANGED", "PAIMON_GO_REMOVED":
        monkeypatch.setenv(name, "from Python")
    orders.scan().count()
    monkeypatch.setenv("PAIMON_GO_CHANGED", "again")
    monkeypatch.delenv("PAIMON_GO_REMOVED")
    for name in b"PAIMON_GO_CHANGED", b"PAIMON_GO_REMOVED":
        libc.setenv(name, b"from C", 1)
    orders.scan().count()
    assert libc.getenv(b"PAIMON_GO_CHANGED") == libc.getenv(b"PAIMON_GO_REMOVED") == b"from C"


def test_daemon_threads_may_be_reading_at_exit(run_limited, tmp_path):
    table = paimon_go.Catalog(tmp_path).create_table("db.t", pa.schema({"k": pa.int64()}))
    table.append(pa.table({"k": range(2000)}))
    script = """
        table, started = Table(sys.argv[1], {"read.batch-size": "10"}), threading.Barrier(5)
        def whole():
            for batch in table.scan().to_reader(): pass
        def abandoned():
            table.scan().to_reader().read_next_batch()
        def repeat(work):
            work()
            started.wait()
            while True: work()
        for work in whole, whole, abandoned, abandoned:
            threading.Thread(target=repeat, args=[work], daemon=True).start()
        started.wait()
        time.sleep(0.02)
        print("ending")
    """
    assert run_limited(script, table.location) == ["ending"]


def test_daemon_threads_may_be_running_sql_at_exit(run_limited, orders, tmp_path):
    pytest.importorskip("duckdb")
    script = """
        catalog = paimon_go.Catalog(sys.argv[1])
        def repeat(query):
            while True: catalog.sql(query)
        short, endless = "SELECT count(*) FROM shop.orders", "SELECT sum(range) FROM range(1000000000000000)"
        print(catalog.sql(short).num_rows)
        for query in short, short, endless:
            threading.Thread(target=repeat, args=[query], daemon=True).start()
        time.sleep(0.2)
    """
    assert run_limited(script, tmp_path / "warehouse") == ["1"]


@linux_only
@pytest.mark.parametrize(("kind", "counter", "room_mb"), [("AS", "VmSize", 700), ("DATA", "VmData", 100)])
def test_too_little_memory_to_start_is_an_error_until_the_limit_is_raised(run_limited, orders, kind, counter, room_mb):
    script = f"""
        limit(resource.RLIMIT_{kind}, (used("{counter}") << 10) + ({room_mb} << 20))
        attempt(read)
        limit(resource.RLIMIT_{kind})
        attempt(read)
    """
    assert run_limited(script, orders.location) == ["refused: ulimit -v", "3"]


@linux_only
def test_running_out_of_memory_in_a_call_is_an_error(run_limited, orders, tmp_path):
    # A gigabyte of rows that takes no room on disk, since they are all the same.
    wide = paimon_go.Catalog(tmp_path).create_table("db.wide", pa.schema({"text": pa.string()}))
    wide.append(pa.table({"text": ["x" * 10_000] * 1000}))
    script = """
        wide, kept = Table(sys.argv[2]), []
        attempt(read)
        limit(resource.RLIMIT_AS, (used("VmSize") << 10) + (20 << 20))
        attempt(read)
        limit(resource.RLIMIT_AS, (used("VmSize") << 10) + (450 << 20))
        attempt(read)
        try:
            while True: kept.append(wide.scan().to_arrow())
        except paimon_go.StorageError as error:
            print(len(kept) > 1, "memory" in str(error))
        kept.clear()
        limit(resource.RLIMIT_AS)
        attempt(read)
    """
    assert run_limited(script, orders.location, wide.location) == ["3", "refused: ulimit -v", "3", "True True", "3"]


@linux_only
def test_a_limit_on_threads_is_an_error_or_no_hindrance(run_limited):
    script = """
        import ctypes, tempfile
        rows = pa.table({"k": range(2000)})
        paimon_go.Catalog, paimon_go._boundary._library.current()
        if os.getuid() == 0:  # The limit does not bind root, so be root only to files.
            os.setresuid(54321, 54321, 0)
            ctypes.CDLL(None).setfsuid(0)
        def work():
            with tempfile.TemporaryDirectory() as warehouse:
                table = paimon_go.Catalog(warehouse).create_table("db.t", rows.schema, ["k"], [], {"bucket": 16})
                for _ in range(2): table.upsert(rows)
                table.compact()
                table.expire_snapshots(1, 1)
                return table.scan().count()
        limit(resource.RLIMIT_NPROC, 1)
        attempt(work)
        limit(resource.RLIMIT_NPROC)
        attempt(work)
        limit(resource.RLIMIT_NPROC, 1)
        attempt(work)
    """
    assert run_limited(script) == ["refused: ulimit -u", "2000", "2000"]


def test_everything_works_with_few_open_files_and_the_limit_stays(run_limited, tmp_path):
    rows = pa.table({"k": range(200)})
    options = {"bucket": 4, "write-only": True}
    table = paimon_go.Catalog(tmp_path).create_table("db.t", rows.schema, ["k"], [], options)
    for _ in range(30):
        table.upsert(rows)
    script = """
        limit(resource.RLIMIT_NOFILE, 40)
        table = Table(sys.argv[1], {"read.threads": "8", "read.batch-size": "10"})
        readers = [table.scan().to_reader() for _ in range(4)]
        firsts = [reader.read_next_batch().num_rows for reader in readers]
        ours = [open(os.devnull) for _ in range(10)]
        print([first + reader.read_all().num_rows for first, reader in zip(firsts, readers)])
        table.compact()
        table.expire_snapshots(1, 1)
        print(table.verify(deep=True).ok, table.scan().count(), resource.getrlimit(resource.RLIMIT_NOFILE)[0])

        rows = pa.table({"p": [n % 50 for n in range(400_000)], "k": range(400_000)})
        parted = paimon_go.Catalog(sys.argv[2]).create_table("db.parted", rows.schema, [], ["p"])
        parted.append(rows)
        print(parted.scan().to_arrow().sort_by("k") == rows)
        try:
            while True: ours.append(open(os.devnull))
        except OSError:
            attempt(read)
        ours.clear()
        attempt(read)
    """
    assert run_limited(script, table.location, tmp_path) == [
        "[200, 200, 200, 200]", "True 200 40", "True", "refused: ulimit -n", "200",
    ]  # fmt: skip


@linux_only
def test_no_open_file_left_to_start_with_is_an_error(run_limited, orders):
    script = """
        paimon_go._boundary._library.current()
        limit(resource.RLIMIT_NOFILE, len(os.listdir("/proc/self/fd")))
        attempt(read)
        limit(resource.RLIMIT_NOFILE, 100)
        attempt(read)
        print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    """
    assert run_limited(script, orders.location) == ["refused: ulimit -n", "3", "100"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home directory, which is not the current one."""
    for name in "home", "here":
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "home"


def test_a_tilde_is_the_home_directory_wherever_a_path_is_given(home, monkeypatch):
    from paimon_go.cli import main

    paimon_go.demo_table("~/lake")
    catalog = paimon_go.Catalog("~/lake", {"directory.allowed-locations": "~/files"})
    assert catalog.get_table("shop.orders").location == str(home / "lake/shop.db/orders")

    (home / "files").mkdir()
    (home / "files/a").write_text("a")
    assert catalog.create_directory("shop.files", "~/files").refresh().objects == 1

    (home / "tables").write_text("~/lake/shop.db/orders\n")
    assert main(["verify", "--tables-from=~/tables"]) == 0
    assert main(["audit-log", "~/lake/shop.db/orders", "--output=~/log.csv"]) == 0
    assert (home / "log.csv").read_text().count("\n") == 5

    rows = pa.table({"k": range(50_000)})
    overlapping = catalog.create_table("shop.t", rows.schema, ["k"], [], {"bucket": 1, "write-only": True})
    for _ in range(4):
        overlapping.upsert(rows)
    spilling = overlapping.copy({"read.memory-budget": "1 mb"}).scan()
    monkeypatch.setenv("TMPDIR", "~/scratch")
    with pytest.raises(paimon_go.StorageError, match=f"cannot spill.*{home}/scratch"):
        spilling.to_reader().read_all()
    (home / "scratch").mkdir()
    assert spilling.to_reader().read_all()["k"] == rows["k"]
    assert os.listdir() == []


def test_a_directory_that_is_named_with_a_tilde_keeps_its_tables(home):
    stored = paimon_go.demo_table("./~/lake").location
    assert paimon_go.Table("~/lake/shop.db/orders").location == stored
    assert paimon_go.Catalog("~nobody-of-that-name").warehouse == os.path.abspath("~nobody-of-that-name")
    (home / "lake").mkdir()
    with pytest.raises(paimon_go.InvalidArgument, match="both exist"):
        paimon_go.Catalog("~/lake")
