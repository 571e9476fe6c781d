"""Maintenance as a user meets it. tests_go/maintain fails and interleaves every storage operation."""

import contextlib
import datetime as dt
import multiprocessing
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import paimon_go

KEEP_ONE = {"retain_max": 1, "retain_min": 1, "max_deletes": 1000}


def files_of(table):
    root = Path(table.location)
    return {str(path.relative_to(root)): path.stat().st_size for path in root.rglob("*") if path.is_file()}


def rows_of(table, **version):
    return sorted(map(str, table.scan(**version).to_arrow().to_pylist()))


@pytest.fixture
def new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


def test_the_plan_is_what_the_expiry_does(case_table):
    table = case_table("expire_tags")
    before, plan = files_of(table), table.plan_expiry(**KEEP_ONE)
    assert plan.settings["retain_max"] == (1, "argument")
    assert plan.files.column_names == ["path", "kind", "size"]
    assert set(plan.held_back["kind"].to_pylist()) == {"tag"}
    gone = len(plan.files)
    assert table.run_expiry(**KEEP_ONE) == paimon_go.Expiry(plan.snapshots, 0, gone, plan.bytes, 0)
    assert sum(before[path] for path in before.keys() - files_of(table).keys()) == plan.bytes
    assert sum(table.storage_usage()["bytes"].to_pylist()) == sum(files_of(table).values())


def test_the_limit_warns(case_table):
    with pytest.warns(paimon_go.PaimonWarning, match="4 more are left"):
        assert case_table("expire_defaults").expire_snapshots(older_than="now") == 50


@pytest.mark.usefixtures("new_york")
@pytest.mark.parametrize(
    ("older_than", "millis"),
    [
        ("2024-03-10 02:30:00", 1710055800000),
        (dt.datetime(2024, 3, 10, 2, 30), 1710055800000),
        (dt.datetime(2024, 11, 3, 1, 30), 1730611800000),
        (dt.datetime(2024, 11, 3, 1, 30, fold=1), 1730615400000),
        (dt.datetime(2024, 3, 10, 2, 30, 0, 999, tzinfo=dt.timezone.utc), 1710037800000),
        (pd.Timestamp("2024-03-10 01:30:00.000999999"), 1710052200000),
        (pd.Timestamp(dt.datetime(2024, 11, 3, 1, 30), fold=1), 1730615400000),
        (dt.date(2024, 3, 10), 1710046800000),
    ],
)
def test_times_follow_the_zone_of_the_call(orders, older_than, millis):
    assert orders.plan_expiry(older_than=older_than).settings["older_than_ms"].value == millis
    with pytest.raises(paimon_go.NotFound, match=str(millis)):
        orders.scan(timestamp=older_than)


@pytest.mark.parametrize("millis", [253_402_300_799_000, 2**62, 2**63 - 1])
def test_a_far_instant_means_any_age(orders, millis):
    assert orders.expire_snapshots(retain_min=1, older_than_ms=millis) == 5


def test_ages(orders):
    for age in "36 h", dt.timedelta(days=1.5):
        cutoff = orders.plan_expiry(older_than=age).settings["older_than_ms"].value
        assert cutoff / 1000 == pytest.approx(time.time() - 36 * 3600, abs=60)
    assert orders.scan(timestamp="2999-01-01").snapshot_id == orders.latest_snapshot_id


@pytest.mark.parametrize(
    "call",
    [
        lambda table: table.expire_snapshots(retain_min=0),
        lambda table: table.expire_snapshots(retain_max=True, retain_min=True),
        lambda table: table.expire_snapshots(retain_min=1, older_than=7),
        lambda table: table.expire_snapshots(retain_min=1, older_than_ms=1_700_000_000 * 10**6),
        lambda table: table.expire_snapshots(retain_min=1, older_than_ms=1_700_000_000 * 10**9),
        lambda table: table.expire_changelogs(retain_min=1, older_than_ms=10**15),
        lambda table: table.expire_snapshots(retain_min=1, older_than="03/04/2024"),
        lambda table: table.expire_snapshots(retain_min=1, older_than=dt.timedelta(days=-7)),
        lambda table: table.remove_orphan_files(dt.datetime.now() + dt.timedelta(hours=1), dry_run=False),
        lambda table: table.remove_orphan_files("now", dry_run=None),
        lambda table: table.plan_expiry(of="tags"),
    ],
)
def test_bad_arguments_touch_nothing(orders, call):
    before = files_of(orders)
    with pytest.raises(paimon_go.InvalidArgument):
        call(orders)
    assert files_of(orders) == before


def test_a_branch_reads_as_before_when_its_tag_and_snapshot_are_gone(orders):
    rows = rows_of(orders, snapshot=2)
    assert orders.create_tag("then", 2) == 2
    orders.create_branch("dev", tag="then")
    orders.expire_snapshots(**KEEP_ONE)
    assert rows_of(orders, tag="then") == rows
    assert orders.delete_tag("then").files["kind"].to_pylist() == ["tag"]
    assert rows_of(orders.copy({"branch": "dev"})) == rows
    assert orders.delete_branch("dev", dry_run=True).bytes == orders.delete_branch("dev").bytes > 0
    assert orders.verify(deep=True).ok
    assert len(orders.remove_orphan_files("now")) == 0


def test_verify_names_the_file_and_who_needs_it(orders):
    victim = next(Path(orders.location).rglob("data-*.parquet"))
    victim.unlink()
    result = orders.verify()
    assert not result.ok
    (problem,) = result.problems
    assert str(victim) in str(problem)
    assert problem.needed_by[0].startswith("snapshot ")


JOBS = {
    "expiry": lambda table: table.expire_snapshots(**KEEP_ONE),
    "tag": lambda table: table.delete_tag("old"),
    "branch": lambda table: table.delete_branch("dev"),
    "orphans": lambda table: table.remove_orphan_files("now", dry_run=False),
}


def run_job(name, location):
    JOBS[name](paimon_go.Table(location))


@pytest.mark.parametrize("name", JOBS)
def test_a_process_that_is_killed_half_way(case_table, tmp_path, name):
    table = case_table("expire_defaults")
    table.create_tag("old", 30)
    if name == "branch":
        table.create_branch("dev", "old")
        table.delete_tag("old")
    if name != "expiry":
        table.expire_snapshots(**KEEP_ONE)
    for number in range(300 * (name == "orphans")):
        Path(table.location, "manifest", f"manifest-{number}").write_text("orphan")
    undisturbed = paimon_go.Table(shutil.copytree(table.location, tmp_path / "undisturbed"))
    before, rows = files_of(table), rows_of(table)
    JOBS[name](undisturbed)
    # The kill comes as soon as one of the files that go first has gone.
    first = {"expiry": "snapshot/snapshot-2", "tag": "tag/tag-old", "branch": "branch/branch-dev/tag/tag-old"}
    watched = Path(table.location, first.get(name, "manifest/manifest-0"))
    assert str(watched.relative_to(table.location)) in before
    process = multiprocessing.get_context("spawn").Process(target=run_job, args=(name, table.location))
    process.start()
    while os.path.exists(watched) and process.is_alive():
        pass
    process.kill()
    process.join()

    assert not watched.exists()
    assert table.verify(deep=True).ok
    assert rows_of(table) == rows
    with contextlib.suppress(paimon_go.NotFound):
        JOBS[name](table)
    for finished in table, undisturbed:
        finished.remove_orphan_files("now", dry_run=False)
    assert files_of(table) == files_of(undisturbed)


def test_expiries_race_with_a_writer_and_with_tags(tmp_path):
    table = paimon_go.Catalog(tmp_path).create_table("db.t", pa.schema([("n", pa.int64())]))
    table.overwrite(pa.table({"n": [1]}))
    commits = 20

    def write():
        for n in range(2, commits + 1):
            assert table.overwrite(pa.table({"n": [n]})) == n

    def expire():
        while not writer.done():
            table.expire_snapshots(**KEEP_ONE)

    def tag():
        made = {}
        while not writer.done():
            if (snapshot := table.latest_snapshot_id) not in made:
                with contextlib.suppress(paimon_go.NotFound):
                    made[snapshot] = table.create_tag(f"t{snapshot}", snapshot)
        return made

    with ThreadPoolExecutor(4) as pool:
        writer = pool.submit(write)
        others = [pool.submit(job) for job in (expire, expire, tag)]
    writer.result()
    *_, tagged = (other.result() for other in others)
    assert table.verify(deep=True).ok
    assert table.scan().to_arrow()["n"].to_pylist() == [commits]
    for snapshot in tagged:
        assert table.scan(tag=f"t{snapshot}").to_arrow()["n"].to_pylist() == [snapshot]
