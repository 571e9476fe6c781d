"""Writes that are staged, and published or abandoned later."""

import pickle
from pathlib import Path

import pyarrow as pa
import pytest

from paimon_go import CommitConflict, InvalidArgument, NotFound
from writing import PAIRS, rows

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")


@pytest.fixture
def table(paimon_catalog):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"])
    table.upsert([{"id": 1, "v": "old"}, {"id": 2, "v": "old"}])
    return table


def data_files(table):
    return set(Path(table.location).rglob("*.parquet"))


def test_writes_of_other_processes_make_one_commit(table, run_python, tmp_path):
    script = """
        import pickle, sys, paimon_go
        table = paimon_go.Table(sys.argv[1])
        upsert = table.stage([{"id": 1, "v": "new"}, {"id": 3, "v": "new"}], position=0)
        pickle.dump([upsert, table.stage([{"id": 2}, {"id": 3}], "delete", position=1)], open(sys.argv[2], "wb"))
    """
    run_python(script, table.location, tmp_path / "staged")
    staged = pickle.loads((tmp_path / "staged").read_bytes())
    assert repr(staged[1]) == "StagedWrite(mode='delete', files=1, rows=2)"
    assert table.latest_snapshot_id == 1
    files = data_files(table)
    assert table.publish(staged) == 2
    assert rows(table.scan()) == [(1, "new")]
    assert data_files(table) == files


def test_a_write_is_published_once_and_never_abandoned_after(table):
    staged, other = table.stage([{"id": 3}]), table.stage([{"id": 4}])
    assert table.publish(staged) == 2
    table.delete([{"id": 3}])
    assert table.publish([staged]) == 2
    with pytest.raises(InvalidArgument, match="some of these"):
        table.publish([other, staged])
    table.abandon([other, staged])
    with pytest.raises(NotFound, match="abandoned"):
        table.publish(other)
    assert (table.latest_snapshot_id, table.scan().count(), table.verify(deep=True).ok) == (3, 2, True)


def test_a_staged_rewrite_keeps_its_requirement(table):
    files = data_files(table)
    staged = [table.stage(table.scan(), "overwrite"), table.stage(table.scan(filter="id = 1"), "delete")]
    added = data_files(table) - files
    table.upsert([{"id": 1, "v": "new"}])
    for write in staged:
        with pytest.raises(CommitConflict):
            table.publish(write)
    assert added <= data_files(table)
    table.abandon(staged)
    assert not added & data_files(table)


def test_overwrites_replace_the_table_and_not_each_other(paimon_catalog):
    table = paimon_catalog.create_table("db.log", PAIRS, partition_keys=["v"])
    table.append([{"id": 0, "v": v} for v in "abc"])
    first, second = table.stage([{"id": 1, "v": "a"}], "overwrite"), table.stage([{"id": 2, "v": "a"}], "overwrite")
    emptied, added = table.stage([], "overwrite", partition={"v": "b"}), table.stage([{"id": 3, "v": v} for v in "bc"])
    with pytest.raises(InvalidArgument, match="before an overwrite"):
        table.publish([added, emptied])
    assert table.publish([first, second, emptied, added]) == 2
    assert rows(table.scan()) == [(0, "c"), (1, "a"), (2, "a"), (3, "b"), (3, "c")]


def test_the_options_of_the_publisher_do_not_widen_an_overwrite(paimon_catalog):
    table = paimon_catalog.create_table("db.log", PAIRS, partition_keys=["v"])
    table.append([{"id": 0, "v": v} for v in "ab"])
    static = table.copy({"dynamic-partition-overwrite": False})
    static.publish(table.stage([{"id": 1, "v": "a"}], "overwrite"))
    assert rows(table.scan()) == [(0, "b"), (1, "a")]
    table.publish(static.stage([{"id": 2, "v": "a"}], "overwrite"))
    assert rows(table.scan()) == [(2, "a")]


def test_a_write_outlives_a_change_of_columns(table):
    before = table.stage([{"id": 1, "v": "before"}, {"id": 3, "v": "before"}])
    table.rename_column("v", "w")
    table.add_column("n", pa.int32())
    table.upsert([{"id": 1, "w": "rival", "n": 1}])
    table.publish([before, table.stage([{"id": 2, "w": "after", "n": 2}])])
    assert rows(table.scan()) == [(1, "before", None), (2, "after", 2), (3, "before", None)]


def test_mistakes(table, paimon_catalog):
    staged = table.stage([{"id": 3}])
    for call, message in (
        (lambda: paimon_catalog.create_table("db.other", PAIRS, ["id"]).publish(staged), "does not belong"),
        (lambda: table.publish([staged, staged]), "twice"),
        (lambda: table.publish([{"id": 3}]), "staged"),
        (lambda: table.stage([{"id": 3}], "merge"), "not a way to write"),
        (lambda: table.stage([{"id": 3}], position=-1), "position"),
    ):
        with pytest.raises(InvalidArgument, match=message):
            call()
    assert table.publish([]) == table.publish(table.stage([])) == 1
