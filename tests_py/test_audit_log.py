import datetime as dt
import time

import pyarrow as pa
import pytest

import paimon_go

SCHEMA = pa.schema([("id", pa.int64()), ("v", pa.string())])


def rows(scan):
    return [tuple(row.values()) for row in scan.to_arrow().to_pylist()]


def row(id, v=None):
    return {"id": id, "v": v}


def now():
    time.sleep(0.003)
    moment = dt.datetime.now(dt.timezone.utc)
    time.sleep(0.003)
    return moment


@pytest.fixture
def keyed(paimon_catalog):
    return paimon_catalog.create_table("db.keyed", SCHEMA, primary_keys=["id"], options={"bucket": "2"})


@pytest.fixture
def log(paimon_catalog):
    return paimon_catalog.create_table("db.log", SCHEMA)


def test_an_insert_and_its_delete_both_show_and_adjacent_ranges_add_up(keyed):
    keyed.upsert([row(1, "a")])
    keyed.delete([{"id": 1}])
    keyed.upsert([row(1, "b")])
    whole = rows(keyed.audit_log(between=(0, 3)))
    assert whole == [("+I", 1, "a"), ("-D", 1, None), ("+I", 1, "b")]
    for cut in range(4):
        assert rows(keyed.audit_log(between=(0, cut))) + rows(keyed.audit_log(between=(cut, 3))) == whole


@pytest.mark.parametrize("mode", ["delta", "diff"])
def test_a_range_that_starts_before_the_first_commit_holds_it(keyed, mode):
    before = now()
    keyed.upsert([row(1, "a")])
    after = now()
    keyed.upsert([row(2, "b")])
    for between in (before, after), (0, 1), (None, after):
        assert rows(keyed.audit_log(between=between, mode=mode)) == [("+I", 1, "a")]
    assert rows(keyed.audit_log(between=(before - dt.timedelta(days=1), before), mode=mode)) == []


def test_an_overwrite_has_no_rows_but_warns_and_shows_in_a_diff(log):
    log.append([row(1, "a"), row(1, "a"), row(2, "b")])
    log.overwrite([row(1, "a"), row(3, "c")])
    with pytest.warns(paimon_go.PaimonWarning, match='snapshot 2.*mode="diff"'):
        assert rows(log.audit_log(between=(1, 2))) == []
    assert rows(log.audit_log(between=(1, 2), mode="diff")) == [("-D", 1, "a"), ("-D", 2, "b"), ("+I", 3, "c")]
    assert rows(log.audit_log(between=(1, 2), mode="diff", filter="rowkind = '-D' AND id > 1", columns=["v"])) == [
        ("b",)
    ]


def test_a_compaction_is_no_difference(log):
    for i in range(6):
        log.append([row(i, "x")])
    last = log.latest_snapshot_id
    log.compact()
    assert log.system_table("files").count() == 1
    assert rows(log.audit_log(between=(last - 1, None), mode="diff")) == [("+I", 5, "x")]


def test_rows_hidden_in_an_append_table_went(case_table):
    table = case_table("append_deletion_vectors_32")
    kept, first = rows(table.scan()), rows(table.scan(snapshot=1))
    diff = rows(table.audit_log(between=(1, None), mode="diff"))
    assert sorted(r[1:] for r in diff if r[0] == "-D") == sorted(set(first) - set(kept)) != []


def test_a_diff_across_a_rescale_shows_only_what_changed(keyed):
    keyed.upsert([row(i, "a") for i in range(20)])
    keyed.alter_options({"bucket": "5"})
    keyed.overwrite([row(i, "b" if i == 7 else "a") for i in range(1, 20)])
    assert rows(keyed.audit_log(between=(1, None), mode="diff")) == [("-D", 0, "a"), ("+I", 7, "b")]


def test_an_audit_read_leaves_no_trace_in_a_plain_one(keyed):
    keyed.upsert([row(1, "a"), row(2, "b")])
    keyed.delete([{"id": 1}])
    assert sorted(rows(keyed.audit_log())) == [("+I", 2, "b"), ("-D", 1, None)]
    assert rows(keyed.scan()) == [(2, "b")]
    assert keyed.scan().schema.names == keyed.schema.names == ["id", "v"]


def test_a_range_that_reaches_into_expired_commits_is_not_found(keyed):
    before = now()
    for i in range(3):
        keyed.upsert([row(i, "a")])
    keyed.expire_snapshots(retain_max=2, retain_min=1)
    for between in (0, 3), (before, None), (1, 4), (4, None):
        with pytest.raises(paimon_go.NotFound, match="earliest snapshot left is 2"):
            keyed.audit_log(between=between)
    oldest_kept = keyed.audit_log(between=(None, None), columns=["id"])
    assert (oldest_kept.between, rows(oldest_kept)) == ((1, 3), [(1,), (2,)])


def test_long_lived_changelogs_count_as_kept(case_table):
    table = case_table("expire_long_lived_changelog_input")
    whole = rows(table.audit_log(between=(0, None)))
    assert table.expire_snapshots(retain_max=1, retain_min=1) > 0
    assert rows(table.audit_log(between=(None, None))) == whole
    with pytest.raises(paimon_go.NotFound):
        table.audit_log(between=(0, None), mode="delta")


def test_each_change_names_its_commit(orders):
    snapshots = {s["snapshot_id"]: s for s in orders.system_table("snapshots").to_arrow().to_pylist()}
    changes = orders.audit_log(between=(1, None), commit_info=True).to_arrow()
    assert changes.column_names[-4:] == ["_commit_snapshot", "_commit_time", "_commit_kind", "_commit_user"]
    for change in changes.to_pylist():
        snapshot = snapshots[change["_commit_snapshot"]]
        assert (change["_commit_kind"], change["_commit_user"]) == (snapshot["commit_kind"], snapshot["commit_user"])
    deleted = orders.audit_log(
        between=(0, None),
        commit_info=True,
        filter="rowkind = '-D' AND _commit_snapshot < 6",
        columns=["_commit_snapshot", "id"],
    )
    assert rows(deleted) == [(3, 2)]


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ({"commit_info": True}, "commit_info"),
        ({"commit_info": True, "between": (1, 2), "mode": "diff"}, "commit_info"),
        ({"mode": "diff"}, "between"),
        ({"between": (1, 2), "mode": "newest"}, "newest"),
        ({"between": (3, 2)}, "after its end"),
        ({"between": (-1, 2)}, "-1"),
        ({"between": (1, 2), "snapshot": 2}, "between and snapshot"),
        ({"snapshot": 1, "tag": "t"}, "snapshot and tag"),
        ({"columns": ["id", "id"]}, "twice"),
        ({"columns": ["nope"]}, "nope"),
        ({"limit": -1}, "limit"),
    ],
)
def test_contradictory_arguments_are_refused(orders, arguments, mentions):
    with pytest.raises(paimon_go.InvalidArgument, match=mentions):
        orders.audit_log(**arguments)


def test_an_option_and_an_argument_must_agree(orders):
    at_two = orders.copy({"scan.snapshot-id": "2"})
    assert at_two.audit_log(snapshot=2).snapshot_id == 2
    with pytest.raises(paimon_go.InvalidArgument, match=r"scan\.snapshot-id and snapshot"):
        at_two.audit_log(snapshot=1)


def test_a_time_given_as_text_is_a_tag_and_the_error_says_so(orders):
    for call in lambda end: orders.audit_log(between=(end, None)), lambda end: next(orders.follow(start=end)):
        with pytest.raises(paimon_go.NotFound, match=r"no tag 2024-01-01; .* as a datetime"):
            call("2024-01-01")
        with pytest.raises(paimon_go.NotFound, match=r"no tag release$"):
            call("release")
    orders.create_tag("2024-01-01", 2)
    assert orders.audit_log(between=("2024-01-01", None)).between == (2, 6)
