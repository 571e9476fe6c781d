"""Scans across threads, pickles, forks and the end of the interpreter, and what abandoned readers leave behind."""

import datetime as dt
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

import paimon_go

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs memfd and /proc")


def test_a_scan_gives_the_same_rows_every_way_and_every_time(orders):
    scan = orders.audit_log(between=(None, None))
    rows = scan.to_arrow()
    assert (rows.num_rows, scan.count(), scan.between, scan.snapshot_id) == (11, 11, (0, 6), 6)
    assert rows == scan.to_arrow() == scan.to_reader().read_all() == pa.table(scan)
    assert rows.schema == scan.schema == pa.schema(scan)


def test_a_pickled_scan_stays_on_its_snapshot(orders):
    newest = Path(orders.location, "snapshot", "snapshot-6")
    hidden = newest.rename(newest.with_name("hidden"))
    pickled = pickle.dumps(orders.scan(columns=["id"], filter="id > 1"))
    hidden.rename(newest)
    assert sorted(pickle.loads(pickled).to_arrow()["id"].to_pylist()) == [3, 4, 5]
    assert sorted(orders.scan(filter="id > 1").to_arrow()["id"].to_pylist()) == [4, 5]


def test_threads_share_a_table_and_a_scan(orders):
    scan = pickle.loads(pickle.dumps(orders.scan()))
    jobs = [scan.to_arrow, lambda: scan.to_reader().read_all(), lambda: orders.scan().to_arrow()] * 30
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda job: job(), jobs))
    assert results[0].num_rows == 3
    assert all(rows == results[0] for rows in results)


def test_rows_outlive_their_scan_and_table(tmp_path):
    column = paimon_go.demo_table(tmp_path).scan().to_arrow()["customer"]
    for _ in range(20):
        paimon_go.Table(tmp_path / "shop.db" / "orders").scan(columns=["item"]).to_arrow()
    assert sorted(column.to_pylist()) == ["Ada", "Dara", "Eli"]


def test_a_missing_file_is_not_found_in_mid_stream(orders):
    reader = orders.scan().to_reader()
    for file in Path(orders.location, "bucket-0").iterdir():
        file.unlink()
    with pytest.raises(paimon_go.NotFound, match="data-"):
        reader.read_all()


@pytest.mark.parametrize(
    "arguments",
    [
        {"columns": "id"},
        {"columns": [1]},
        {"limit": "1"},
        {"limit": 1.5},
        {"limit": True},
        {"limit": -1},
        {"limit": 2**64},
        {"snapshot": "1"},
        {"snapshot": object()},
        {"tag": 1},
        {"timestamp": object()},
        {"between": 1},
        {"between": (1, 2, 3)},
        {"between": (1.5, 2)},
        {"between": (True, 2)},
        {"mode": 1},
        {"commit_info": "yes"},
        {"snapshot": 1, "timestamp": dt.datetime.now()},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_bad_arguments_are_named(orders, arguments):
    with pytest.raises(paimon_go.InvalidArgument, match=next(iter(arguments))):
        orders.audit_log(**arguments)


@linux_only
def test_forked_workers_and_their_children_use_what_they_inherit(run_python):
    printed = run_python("""
        import multiprocessing, os, warnings
        import paimon_go
        warnings.simplefilter("ignore", DeprecationWarning)

        table = paimon_go.demo_table()
        scan = table.scan()
        held = {"rows": scan.to_arrow(), "reader": table.audit_log(between=(None, None)).to_reader()}
        held["reader"].read_next_batch()

        def work(_):
            assert held.pop("rows")["customer"][0].as_py() == "Ada"
            try:
                held.pop("reader").read_all()
            except paimon_go.InvalidArgument as error:
                assert "fork" in str(error)
            else:
                raise AssertionError("an inherited reader seemed to work")
            counts = scan.to_arrow().num_rows, table.scan().count(), paimon_go.Table(table.location).scan().count()
            if (child := os.fork()) == 0:
                os._exit(scan.to_arrow().num_rows)
            return *counts, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            print(set(pool.map(work, range(6), chunksize=1)), scan.count())
    """)
    assert printed == "{(3, 3, 3, 3)} 3\n"


@pytest.mark.debug_build
def test_the_interpreter_exits_with_readers_open_and_calls_running(run_python):
    printed = run_python("""
        import threading
        import paimon_go
        from paimon_go._boundary._native import call
        scan = paimon_go.demo_table().audit_log(between=(None, None))
        readers = [scan.to_reader() for _ in range(5)]
        batches = [reader.read_next_batch() for reader in readers]
        capsule = scan.__arrow_c_stream__()
        threading.Thread(target=call, args=("debug.read", None, {"stall": 10**9}), daemon=True).start()
        print(len(batches))
    """)
    assert printed == "5\n"


@linux_only
@pytest.mark.debug_build
def test_abandoned_readers_leave_nothing_behind(run_python, orders):
    script = """
        import json, os, sys, time
        import paimon_go
        from paimon_go._boundary._native import call

        def abandon(count):
            for _ in range(count):
                reader = paimon_go.Table(sys.argv[1]).audit_log(between=(None, None)).to_reader()
                reader.read_next_batch()
                del reader
            time.sleep(0.3)
            with open("/proc/self/statm") as statm:
                resident = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            return {**call("debug.resources"), "files": len(os.listdir("/proc/self/fd")), "resident": resident}

        print(json.dumps([abandon(200), abandon(1000)]))
    """
    before, after = json.loads(run_python(script, orders.location))
    assert after.pop("resident") - before.pop("resident") < 16 << 20
    assert after["goroutines"] <= before["goroutines"] + 1
    assert after["handles"] <= 1, "only the call that counts them may have one"
    assert (after["files"], after["arrow_bytes"]) == (before["files"], 0)


@pytest.mark.debug_build
def test_no_interrupt_is_lost_or_leaks_wherever_it_strikes(run_python):
    printed = run_python("""
        import gc, json, random, signal, time
        import paimon_go
        from paimon_go._boundary._native import call

        table = paimon_go.demo_table()
        table.scan().to_arrow()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        moments = random.Random(1)
        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, moments.uniform(0.0001, 0.004))
                while True:
                    table.scan().to_arrow()
            except KeyboardInterrupt:
                pass
        del table
        gc.collect()
        time.sleep(0.5)
        print(json.dumps(call("debug.resources")))
    """)
    left = json.loads(printed)
    assert left["handles"] <= 1, "only the call that counts them may have one"
    assert left["arrow_bytes"] == 0
