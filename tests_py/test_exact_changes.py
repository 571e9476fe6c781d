"""The modes exact and net, through every door. tests_go/changes holds their rows to a model."""

import datetime as dt
import json
import math
import pickle
import time

import pyarrow as pa
import pytest

import paimon_go
from paimon_go import cli
from paimon_go.testing import assert_changes

SCHEMA = pa.schema([("id", pa.int64()), ("n", pa.int64()), ("x", pa.float64())])
SUM = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
EVERYTHING = (None, None)

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")


def rows(scan):
    return [tuple(row.values()) for row in scan.to_arrow().to_pylist()]


def given(*values):
    return [dict(zip(SCHEMA.names, row, strict=True)) for row in values]


@pytest.fixture
def create(paimon_catalog):
    def make(name, options=None, keys=("id",)):
        return paimon_catalog.create_table(
            f"db.{name}", SCHEMA, keys, options=(options or {}) | ({"bucket": 1} if keys else {})
        )

    return make


@pytest.fixture
def table(create):
    """Snapshots 1 to 5: two inserts; an update beside an unchanged row; a compaction; a delete; an overwrite."""
    made = create("t")
    made.upsert(given((1, 10, 0.5), (2, 20, 0.5)))
    made.upsert(given((1, 11, 0.5), (2, 20, 0.5)))
    made.compact()
    made.delete([{"id": 2}])
    assert made.overwrite(given((1, 10, 0.5), (3, 30, 0.5))) == 5
    return made


def test_exact_gives_whole_old_and_new_rows_with_their_writers_commit(table):
    log = table.audit_log(
        columns=["rowkind", "id", "n", "_commit_snapshot"], between=EVERYTHING, mode="exact", commit_info=True
    )
    assert rows(log) == [
        ("+I", 1, 10, 1),
        ("-U", 1, 10, 2),
        ("+U", 1, 11, 2),
        ("-U", 1, 11, 5),
        ("+U", 1, 10, 5),
        ("+I", 2, 20, 1),
        ("-D", 2, 20, 4),
        ("+I", 3, 30, 5),
    ]
    assert log.count() == 8
    assert rows(pickle.loads(pickle.dumps(log))) == rows(log)
    assert [row for split in log.splits() for row in rows(pickle.loads(pickle.dumps(split)))] == rows(log)
    plan = table.audit_log(between=(1, 5), mode="exact", filter="id = 3").explain()
    assert "as exact" in plan
    assert "files:     1 read" in plan


def test_net_compares_the_ends(table):
    assert rows(table.audit_log(between=(1, 5), mode="net")) == [("-D", 2, 20, 0.5), ("+I", 3, 30, 0.5)]
    with pytest.raises(paimon_go.InvalidArgument, match="commit_info"):
        table.audit_log(between=(1, 5), mode="net", commit_info=True)


def test_a_filter_applies_to_each_row_as_it_is_shown(table):
    def kinds(filter, **more):
        return [
            kind
            for (kind,) in rows(
                table.audit_log(columns=["rowkind"], filter=filter, between=(1, 5), mode="exact", **more)
            )
        ]

    assert kinds("n = 11") == ["+U", "-U"]
    assert kinds("id = 2") == ["-D"]
    assert kinds("_commit_kind = 'OVERWRITE'", commit_info=True) == ["-U", "+U", "+I"]
    assert kinds("id = 1", limit=3) == ["-U", "+U", "-U"]


def test_nan_equals_nan_and_a_column_that_is_not_selected_still_counts(create):
    table = create("t")
    table.upsert(given((1, 1, math.nan), (2, 1, 0.0)))
    table.upsert(given((1, 1, -math.nan), (2, 1, -0.0)))
    assert rows(table.audit_log(columns=["rowkind", "id"], between=(1, 2), mode="exact")) == [("-U", 2), ("+U", 2)]


@pytest.mark.parametrize("options", [{}, {"deletion-vectors.enabled": True}], ids=["merged", "vectors"])
@pytest.mark.parametrize("keys", [["id"], ["n", "id"]])
def test_a_null_key_finds_its_old_row(create, keys, options):
    table = create("t", options | {"primary-key.nullable": True}, keys)
    table.upsert(given((None, 1, 0.5), (1, 1, 0.5), (2, 1, 0.5)))
    before = table.latest_snapshot_id
    table.upsert(given((None, 1, 1.5)))
    assert rows(table.scan(filter="id IS NULL")) == [(None, 1, 1.5)]
    for mode in "exact", "net":
        changes = table.audit_log(between=(before, None), mode=mode)
        assert rows(changes) == [("-U", None, 1, 0.5), ("+U", None, 1, 1.5)]


def test_an_append_table_counts_its_rows(create):
    log = create("log", keys=())
    log.append(given((1, 1, 0.0), (1, 1, 0.0), (2, 2, math.nan)))
    log.overwrite(given((2, 2, math.nan), (1, 1, 0.0), (3, 3, 0.0)))
    assert rows(log.audit_log(between=(1, 2), mode="exact")) == [("-D", 1, 1, 0.0), ("+I", 3, 3, 0.0)]


def test_an_expired_state_is_not_found_unless_a_tag_holds_it(table):
    table.create_tag("first", 1)
    table.create_tag("second", 2)
    table.expire_snapshots(retain_max=3, retain_min=1)
    for mode in "exact", "net":
        assert table.audit_log(between=EVERYTHING, mode=mode).between == (3, 5)
        with pytest.raises(paimon_go.NotFound, match="snapshot 2"):
            table.audit_log(between=(2, 5), mode=mode)
    with pytest.raises(paimon_go.NotFound, match="snapshot 2"):
        table.audit_log(between=("first", 5), mode="exact")
    assert table.audit_log(between=("second", 5), mode="exact").count() == 4
    assert rows(table.audit_log(between=("first", "second"), mode="net")) == [("-U", 1, 10, 0.5), ("+U", 1, 11, 0.5)]
    assert table.audit_log(between=("first", None), mode="net").count() == 2


@pytest.mark.parametrize("mode", ["exact", "net"])
def test_empty_tables_and_ranges_and_times_before_the_first_commit(create, mode):
    table, before = create("t"), dt.datetime.now(dt.timezone.utc)
    assert rows(table.audit_log(between=EVERYTHING, mode=mode)) == []
    time.sleep(0.003)
    table.upsert(given((1, 1, 0.0)))
    assert rows(table.audit_log(between=(1, 1), mode=mode)) == []
    assert rows(table.audit_log(between=(before, None), mode=mode)) == [("+I", 1, 1, 0.0)]


@pytest.mark.parametrize("mode", ["exact", "net"])
def test_a_follower_passes_over_commits_that_change_nothing(table, mode):
    table.upsert(given((3, 30, 0.5)))
    steps = [(scan.between, scan.count()) for scan in table.follow("c", start=0, mode=mode, stop_at_latest=True)]
    assert steps == [((0, 1), 2), ((1, 2), 2), ((3, 4), 1), ((4, 5), 3)]
    # The consumer holds the state that its next change starts from.
    table.upsert(given((3, 31, 0.5)))
    table.expire_snapshots(retain_max=1, retain_min=1)
    (step,) = table.follow("c", mode=mode, stop_at_latest=True)
    assert rows(step) == [("-U", 3, 30, 0.5), ("+U", 3, 31, 0.5)]


@pytest.mark.parametrize("consumer", [None, "c"])
@pytest.mark.parametrize("mode", ["exact", "net"])
def test_a_follower_starts_from_a_tag_whose_snapshot_has_expired(table, mode, consumer):
    table.create_tag("loaded", 3)
    table.expire_snapshots(retain_max=2, retain_min=1)
    steps = [rows(scan) for scan in table.follow(consumer, start="loaded", mode=mode, stop_at_latest=True)]
    assert steps == [[("-D", 2, 20, 0.5)], [("-U", 1, 11, 0.5), ("+U", 1, 10, 0.5), ("+I", 3, 30, 0.5)]]


def test_a_follower_begins_with_the_state_and_needs_no_policy_for_overwrites(table):
    def steps(**more):
        return [scan.between for scan in table.follow(mode="exact", stop_at_latest=True, **more)]

    (whole,) = table.follow(
        columns=["rowkind", "id", "_commit_snapshot"], mode="exact", commit_info=True, stop_at_latest=True
    )
    assert rows(whole) == [("+I", 1, 5), ("+I", 3, 5)]
    assert steps(start=1, max_commits=10) == [(1, 5)]
    assert steps(start=1, max_commits=10, on_overwrite="skip") == [(1, 4)]
    with pytest.raises(paimon_go.InvalidArgument, match=r"snapshot 5 .* is an overwrite"):
        steps(start=1, on_overwrite="error")
    with pytest.raises(paimon_go.InvalidArgument, match="commit_info"):
        next(table.follow(mode="net", commit_info=True))


@pytest.mark.parametrize("mode", ["exact", "net"])
def test_a_plain_copy_follows_sums_and_overwrites(create, mode):
    source, copy = create("source", SUM), create("copy")
    for write in source.upsert, source.upsert, source.overwrite, source.upsert:
        write(given((1, 1, 0.0), (source.latest_snapshot_id or 7, 5, 0.0)))
        for scan in source.follow("copy", start=0, mode=mode, commit_info=mode == "exact", stop_at_latest=True):
            copy.write_changes(scan)
        assert rows(copy.scan()) == rows(source.scan())


@pytest.mark.parametrize(
    ("options", "keys", "cause"),
    [
        (SUM, ["id"], "merge-engine=aggregation"),
        ({"merge-engine": "partial-update"}, ["id"], "merge-engine=partial-update"),
        ({"merge-engine": "first-row"}, ["id"], "merge-engine=first-row"),
        ({"sequence.field": "n"}, ["id"], "sequence.field"),
        ({"ignore-delete": True}, ["id"], "ignore-delete"),
        ({}, ["n"], 'key column "id"'),
        ({}, [], "cannot take a -U"),
    ],
)
def test_a_copy_that_would_merge_again_or_cannot_take_the_changes_is_refused(table, create, options, keys, cause):
    copy, changes = create("copy", options, keys), table.audit_log(between=EVERYTHING, mode="exact")
    for data in changes, changes.to_reader(), changes.splits()[0]:
        with pytest.raises(paimon_go.InvalidArgument, match=cause):
            copy.write_changes(data)
    assert copy.latest_snapshot_id is None


def test_a_copy_that_ignores_old_rows_is_refused_where_only_they_remove_a_row(table, create):
    ignoring = {"ignore-update-before": True}
    same, finer = create("same", ignoring), create("finer", ignoring, ["id", "n"])
    for copy, changes in (finer, table.changes()), (same, table.changes(filter="n = 10")):
        with pytest.raises(paimon_go.InvalidArgument, match="ignore-update-before"):
            copy.write_changes(changes)
    same.write_changes(table.changes(filter="id > 0"))
    assert rows(same.scan()) == rows(table.scan())


def test_the_copy_of_an_append_table_needs_its_partitions_in_the_key(paimon_catalog, create):
    source = paimon_catalog.create_table("db.source", SCHEMA, partition_keys=["n"])
    source.append(given((1, 2, 0.5)))
    source.overwrite(given((1, 1, 0.5)), "all")
    with pytest.raises(paimon_go.InvalidArgument, match='partition column "n"'):
        create("coarse").write_changes(source.changes())
    copy = create("copy", keys=["n", "id"])
    copy.write_changes(source.changes())
    assert rows(copy.scan()) == [(1, 1, 0.5)]


def test_sql_takes_the_modes(table, paimon_catalog):
    query = "SELECT rowkind, n FROM paimon_changes('db.t', 1, 5, mode => '{}') WHERE id = 2"
    for mode in "exact", "net":
        assert paimon_catalog.sql(query.format(mode)).to_pylist() == [{"rowkind": "-D", "n": 20}]


@pytest.mark.parametrize("more", [["--between", "3,4"], ["--between", "3,", "--follow", "--stop-at-latest"]])
def test_the_command_line_takes_the_modes(table, capfd, more):
    for mode in "exact", "net":
        assert cli.main(["audit-log", table.location, "--mode", mode, "--format", "jsonl", *more]) == 0
        assert json.loads(capfd.readouterr().out.splitlines()[0]) == {"rowkind": "-D", "id": 2, "n": 20, "x": 0.5}


def test_assert_changes_takes_the_modes(table):
    update = [{"rowkind": "-U", "id": 1, "n": 10}, {"rowkind": "+U", "id": 1, "n": 11}]
    assert_changes(table, update, between=(1, 3), mode="exact")
    with pytest.raises(AssertionError, match="another order"):
        assert_changes(table, update[::-1], between=(1, 3), mode="net")
