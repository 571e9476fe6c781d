import json
import signal
import threading
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import paimon_go
from random_filters import spelled

SCHEMA = pa.schema([("k", pa.int32()), ("v", pa.string())])

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")


def rows(*pairs):
    return pa.Table.from_pylist([{"k": k, "v": v} for k, v in pairs], SCHEMA)


def changes(scan):
    return sorted(tuple(row.values()) for row in scan.to_arrow().to_pylist())


def drain(table, consumer=None, **arguments):
    return [changes(scan) for scan in table.follow(consumer, stop_at_latest=True, **arguments)]


def consumer_file(table):
    return Path(table.location) / "consumer" / "consumer-c"


def saved(table):
    return json.loads(consumer_file(table).read_text())


def expire(table):
    return table.expire_snapshots(retain_max=1, retain_min=1)


@pytest.fixture
def empty(paimon_catalog):
    return paimon_catalog.create_table("db.t", SCHEMA, primary_keys=["k"], options={"bucket": 1})


@pytest.fixture
def table(empty):
    empty.upsert(rows((1, "a"), (2, "b")))
    empty.write_changes(rows((2, "c")).add_column(0, "rowkind", [["+U"]]))
    empty.delete(pa.table({"k": pa.array([1], pa.int32())}))
    return empty


def test_it_begins_with_the_whole_table_as_inserts(table):
    assert drain(table, filter="rowkind = '+I'") == [[("+I", 2, "c")]]
    following = table.follow()
    assert next(table.follow()).count() == 1
    assert changes(next(following)) == [("+I", 2, "c")]
    table.upsert(rows((3, "d")))
    scan = next(following)
    assert (changes(scan), scan.between) == ([("+I", 3, "d")], (3, 4))
    assert not consumer_file(table).parent.exists()


def test_it_begins_after_start(table):
    table.create_tag("first", 1)
    assert [len(step) for step in drain(table, start=0)] == [2, 1, 1]
    assert drain(table, start="first", columns=["rowkind", "k"]) == [[("+U", 2)], [("-D", 1)]]
    assert [scan.between for scan in table.follow(start=0, max_commits=2, stop_at_latest=True)] == [(0, 2), (2, 3)]
    assert drain(table, start=3) == []
    assert drain(table, start=0, max_commits=9, columns=["v"], filter=pc.field("k") * 2 == 4) == [[("b",), ("c",)]]


def test_it_waits_for_the_first_commit(empty):
    assert drain(empty, "c") == []
    assert saved(empty) == {"nextSnapshot": 1}
    writer = threading.Timer(0.05, empty.upsert, [rows((1, "a"))])
    writer.start()
    assert changes(next(empty.follow("c", poll_seconds=0.01))) == [("+I", 1, "a")]
    writer.join()


def test_ctrl_c_ends_the_waiting(table):
    threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        next(table.follow(start=3, poll_seconds=3600))


def test_the_place_moves_when_the_caller_comes_back(table):
    following = table.follow("c", start=0)
    for position in (1, 2):
        assert next(following).between == (position - 1, position)
        assert saved(table) == {"nextSnapshot": position}
    following.close()
    assert expire(table) == 1
    assert drain(table, "c", start=3, columns=["rowkind"]) == [[("+U",)], [("-D",)]]
    assert saved(table) == {"nextSnapshot": 4}


def test_a_crash_in_the_first_load_repeats_it(table):
    first = changes(next(table.follow("c")))
    table.upsert(rows((3, "d")))
    assert expire(table) == 2
    assert drain(table, "c") == [first, [("+I", 3, "d")]]


def test_compactions_yield_nothing_and_are_passed(table):
    table.compact()
    table.upsert(rows((3, "d")))
    table.compact()
    assert drain(table, "c", start=3) == [[("+I", 3, "d")]]
    assert saved(table) == {"nextSnapshot": 7}


def test_an_overwrite_comes_as_its_diff(table):
    table.overwrite(rows((4, "e")))
    table.upsert(rows((5, "f")))
    asked = {"start": 2, "max_commits": 9, "columns": ["rowkind", "k"]}
    assert drain(table, **asked) == [[("-D", 1)], [("+I", 4), ("-D", 2)], [("+I", 5)]]
    assert drain(table, **asked, on_overwrite="skip") == [[("-D", 1)], [("+I", 5)]]
    following = table.follow("c", **asked, on_overwrite="error")
    assert changes(next(following)) == [("-D", 1)]
    with pytest.raises(paimon_go.InvalidArgument, match=r"snapshot 4 .* is an overwrite"):
        next(following)
    assert saved(table) == {"nextSnapshot": 4}

    diff = next(table.follow("c", columns=["rowkind", "k"]))
    assert expire(table) == 2
    assert changes(diff) == drain(table, "c", columns=["rowkind", "k"])[0] == [("+I", 4), ("-D", 2)]


def test_a_consumer_of_diffs_holds_the_snapshot_that_they_start_from(table):
    drain(table, "c", mode="diff")
    table.upsert(rows((2, "z")))
    expire(table)
    assert drain(table, "c", mode="diff") == [[("+I", 2, "z")]]


def test_every_step_can_name_its_commit(table):
    following = table.follow(commit_info=True, columns=["k", "_commit_kind"], filter="_commit_snapshot > 2")
    assert changes(next(following)) == [(2, "APPEND")]
    table.overwrite(rows((4, "e")))
    assert changes(next(following)) == [(2, "OVERWRITE"), (4, "OVERWRITE")]


def test_an_expired_place_is_never_a_silent_gap(table):
    following = table.follow(start=0)
    next(following)
    expire(table)
    for lost in (following, table.follow("c", start=1)):
        with pytest.raises(paimon_go.NotFound, match=r"needs snapshot 2.*earliest snapshot left is 3"):
            next(lost)
    assert not consumer_file(table).exists()


def test_a_rollback_is_noticed(table):
    following = table.follow("c", start=2)
    next(following)
    # As Java rolls back: the hint first.
    (Path(table.location) / "snapshot" / "LATEST").write_text("2")
    (Path(table.location) / "snapshot" / "snapshot-3").unlink()
    with pytest.raises(paimon_go.NotFound, match="rolled back"):
        drain(table, start=3)
    table.upsert(rows((9, "x")))
    with pytest.raises(paimon_go.NotFound, match="snapshot 3 is now another commit"):
        next(following)


def test_a_damaged_consumer_is_not_taken_for_a_new_one(table):
    drain(table, "c")
    consumer_file(table).write_text("{")
    with pytest.raises(paimon_go.Corrupt, match="consumer-c"):
        drain(table, "c")


@pytest.mark.parametrize(
    "arguments",
    [
        {"max_commits": 0},
        {"max_commits": -1},
        {"poll_seconds": -1},
        {"on_overwrite": "ignore"},
        {"mode": "all"},
        {"mode": "changelog"},
        {"mode": "diff", "commit_info": True},
        {"columns": ["nope"]},
        {"filter": "nope = 1"},
        {"start": 1.5},
        {"consumer": "../c"},
        {"consumer": ""},
    ],
    ids=str,
)
def test_mistakes_show_at_once_and_leave_no_consumer(table, arguments):
    with pytest.raises(paimon_go.InvalidArgument):
        table.follow(**{"consumer": "c", **arguments})
    assert not consumer_file(table).parent.exists()


@pytest.mark.parametrize(
    "name", ["changelog_input", "changelog_lookup", "changelog_full_compaction", "expire_long_lived_changelog_input"]
)
def test_the_steps_add_up_to_the_changelog(case_table, name):
    table = case_table(name)
    whole = table.audit_log(between=(None, None))
    steps = [spelled(scan.to_arrow()) for scan in table.follow(start=whole.between[0], stop_at_latest=True)]
    assert Counter(row for step in steps for row in step) == Counter(spelled(whole.to_arrow()))


@pytest.mark.parametrize("name", ["append_partitioned", "append_deletion_vectors_32", "postpone_bucket"])
def test_replaying_the_steps_gives_the_table(case_table, name):
    table, replica = case_table(name), Counter()
    for scan in table.follow(start=0, max_commits=3, stop_at_latest=True):
        for kind, *row in spelled(scan.to_arrow()):
            replica[tuple(row)] += 1 if kind.startswith("+") else -1
    assert replica == Counter(spelled(table.scan().to_arrow()))


@pytest.mark.parametrize("name", ["deduplicate_partitioned", "aggregation", "deletion_vectors_32", "first_row"])
def test_the_first_load_is_the_table(case_table, name):
    table = case_table(name)
    loaded, wanted = next(table.follow()).to_arrow(), table.scan().to_arrow()
    assert Counter(spelled(loaded)) == Counter(("+I", *row) for row in spelled(wanted))
