"""changes, blame, versions, history and summary at their edges. test_changes_model.py holds their rows to a model."""

import datetime as dt
import json
import math
import pickle
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import paimon_go
from paimon_go import InvalidArgument, NotFound, Unsupported

SCHEMA = pa.schema({"id": pa.int64(), "city": pa.string(), "n": pa.int64()})
CELL = ["id", "rowkind", "_column", "_old", "_new", "_commit_snapshot"]
SPAN = ["id", "city", "_from_snapshot", "_to_snapshot"]
BEFORE_ALL = dt.date(2000, 1, 1)

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")


def rows(scan):
    return [tuple(row.values()) for row in scan.to_arrow().to_pylist()]


def given(*values):
    return [dict(zip(SCHEMA.names, row, strict=True)) for row in values]


def edit_snapshot(table, id, **fields):
    path = Path(table.location, "snapshot", f"snapshot-{id}")
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.fixture
def create(paimon_catalog):
    def make(schema=SCHEMA, keys=("id",), name="t", **more):
        return paimon_catalog.create_table(
            f"db.{name}", schema, keys, **{"options": {"bucket": 1} if keys else {}} | more
        )

    return make


@pytest.fixture
def table(create):
    """Snapshots 1 to 4: two inserts; two updates; a delete; the same key again."""
    made = create()
    for step in (
        lambda: made.upsert(given((1, "Oslo", 1), (2, None, 2))),
        lambda: made.upsert(given((1, "Rome", 1), (2, "null", 3))),
        lambda: made.delete([{"id": 1}]),
        lambda: made.upsert(given((1, "Lima", None))),
    ):
        step()
        time.sleep(0.002)
    return made


def test_blame_has_a_row_for_each_changed_cell_and_tells_null_from_its_name(table):
    assert table.blame().schema.names == [*CELL, "_commit_time", "_commit_kind", "_commit_user"]
    assert rows(table.blame(columns=CELL)) == [
        (1, "+I", "city", None, "Oslo", 1),
        (1, "+I", "n", None, "1", 1),
        (1, "+U", "city", "Oslo", "Rome", 2),
        (1, "-D", "city", "Rome", None, 3),
        (1, "-D", "n", "1", None, 3),
        (1, "+I", "city", None, "Lima", 4),
        (2, "+I", "n", None, "2", 1),
        (2, "+U", "city", None, "null", 2),
        (2, "+U", "n", "2", "3", 2),
    ]


def test_the_columns_of_a_blame_choose_cells_or_results(table):
    assert table.blame(columns=["id", "n"]).schema == table.blame().schema
    assert set(table.blame(columns=["n"]).to_arrow()["_column"].to_pylist()) == {"n"}
    assert rows(table.blame("id = 2", columns=["_new", "n"])) == [("2",), ("3",)]
    assert table.blame(columns=[]).count() == 9
    with pytest.raises(InvalidArgument, match="no column"):
        table.blame(columns=["town"])


@pytest.mark.parametrize(
    "filter",
    [
        "city = 'Oslo' AND _column = 'city'",
        [("city", "=", "Oslo"), ("_column", "=", "city")],
        (pc.field("city") == "Oslo") & (pc.field("_column") == "city"),
        (pc.utf8_upper(pc.field("_old")) == "OSLO") | (pc.utf8_upper(pc.field("_new")) == "OSLO"),
    ],
    ids=["sql", "tuples", "expression", "for pyarrow"],
)
def test_a_blame_takes_every_form_of_filter(table, filter):
    blame = pickle.loads(pickle.dumps(table.blame(filter, columns=["city", "_old", "_new"])))
    assert rows(blame) == [(None, "Oslo"), ("Oslo", "Rome")]


def test_a_filter_that_only_pyarrow_evaluates_is_refused_where_it_would_see_too_little(table):
    shouting = pc.utf8_upper(pc.field("city")) == "OSLO"
    with pytest.raises(Unsupported, match="SQL"):
        table.blame(shouting)
    with pytest.raises(Unsupported, match="SQL"):
        table.changes(filter=shouting).summary()
    assert rows(table.versions(shouting, columns=SPAN)) == [(1, "Oslo", 1, 2)]


def test_values_of_every_kind_become_text(create):
    instant = dt.datetime(2024, 3, 10, 14, 30, tzinfo=dt.timezone.utc)
    point = pa.struct({"x": pa.float64(), "on": pa.date32()})
    cases = {
        "flag": (pa.bool_(), True, "true"),
        "ratio": (pa.float32(), 0.1, "0.1"),
        "price": (pa.decimal128(8, 2), Decimal("-1.50"), "-1.50"),
        "raw": (pa.binary(), b"\xff\x00", "ff00"),
        "at": (pa.timestamp("ms", "UTC"), instant, "2024-03-10 14:30:00.000Z"),
        "words": (pa.list_(pa.string()), ["null", None, 'a, "<b>"'], '["null", null, "a, \\"<b>\\""]'),
        "point": (point, {"x": math.nan, "on": instant.date()}, '{"x": "NaN", "on": "2024-03-10"}'),
        "lookup": (pa.map_(pa.int32(), pa.list_(pa.int8())), [(1, [2, 3]), (4, None)], '{"1": [2, 3], "4": null}'),
    }
    table = create(pa.schema({name: case[0] for name, case in cases.items()}), keys=())
    table.append([{name: case[1] for name, case in cases.items()}])
    assert rows(table.blame(columns=["_column", "_new"])) == [(name, case[2]) for name, case in cases.items()]


def test_versions_begin_where_the_range_does_and_stay_open_at_its_end(table):
    assert table.versions().schema.names == [*SCHEMA.names, "_valid_from", "_valid_to", *SPAN[2:]]
    assert rows(table.versions("id = 1", columns=SPAN)) == [(1, "Oslo", 1, 2), (1, "Rome", 2, 3), (1, "Lima", 4, None)]
    assert rows(table.versions(between=(2, 3), columns=SPAN)) == [(1, "Rome", 2, 3), (2, "null", 2, None)]
    assert rows(table.versions(between=(3, 3), columns=SPAN)) == [(2, "null", 3, None)]
    assert rows(table.versions("city = 'Rome'", columns=SPAN)) == [(1, "Rome", 2, 3)]
    assert rows(table.versions("_to_snapshot IS NULL", columns=["city"])) == [("Lima",), ("null",)]


def test_versions_of_an_append_table_are_found_on_disk_if_the_deletes_do_not_fit(create):
    table = create(pa.schema({"n": pa.int64()}), keys=())
    table.append(pa.table({"n": [*range(40_000), *[0] * 999]}))
    table.overwrite(pa.table({"n": [0, 1, -1]}))
    versions = table.copy({"read.memory-budget": "1 mb"}).versions(columns=["n", *SPAN[2:]])
    ended = Counter((n, 1, 2) for n in [*range(2, 40_000), *[0] * 999])
    assert Counter(rows(versions)) == ended + Counter([(0, 1, None), (1, 1, None), (-1, 2, None)])


@pytest.mark.parametrize("budget", ["1 kb", "64 mb"])
def test_of_equal_rows_the_oldest_version_ends_first(create, budget):
    table, values = create(pa.schema({"n": pa.int64()}), keys=()), list(range(1500))
    for copies in 2, 4, 3, 1:
        table.overwrite(pa.table({"n": values * copies}))
    versions = table.copy({"read.memory-budget": budget}).versions(columns=["n", *SPAN[2:]])
    spans = [(1, 3), (1, 4), (2, 4), (2, None)]
    assert Counter(rows(versions)) == Counter((n, *span) for n in values for span in spans)


def test_versions_follow_a_key_through_a_rescale(table):
    table.alter_options({"bucket": 3})
    table.overwrite(given((1, "Lima", None), (2, "Bern", 3)))
    assert sorted(rows(table.versions(between=(3, None), columns=SPAN))) == [
        (1, "Lima", 4, None),
        (2, "Bern", 5, None),
        (2, "null", 3, 5),
    ]


def test_since_and_until_take_times_and_ages(table):
    times = table.history()["time"].to_pylist()[::-1]
    for call in table.changes, table.blame, table.versions:
        assert call(since=times[0], until=times[2].isoformat()).between == (1, 3)
        assert call(since=BEFORE_ALL).between == call(since="7d").between == (0, 4)
        assert call(until=dt.timedelta(days=1)).count() == 0
    assert table.history(since=times[0], until=times[2])["id"].to_pylist() == [3, 2]
    for call in table.changes, table.blame, table.versions, table.history:
        for wrong in (
            {"since": 3},
            {"since": "soon"},
            {"since": "1d", "until": "2d"},
            {"since": "1d", "between": (1, 2)},
        ):
            with pytest.raises(InvalidArgument):
                call(**wrong)


def test_what_has_expired_is_not_found_unless_the_start_is_left_open_or_tagged(table):
    table.create_tag("first", 1)
    table.expire_snapshots(retain_max=2, retain_min=1)
    for call in table.changes, table.blame, table.versions:
        with pytest.raises(NotFound, match="earliest snapshot left is 3"):
            call(since=BEFORE_ALL)
    assert rows(table.versions(columns=SPAN)) == [(1, "Lima", 4, None), (2, "null", 3, None)]
    assert rows(table.versions(between=("first", "first"), columns=SPAN)) == [(1, "Oslo", 1, None), (2, None, 1, None)]
    assert table.history(since=BEFORE_ALL)["id"].to_pylist() == [4, 3]


def test_an_empty_table_has_nothing_to_tell(create):
    table = create()
    for scan in table.changes(), table.changes(net=True), table.blame(since="7d"), table.versions():
        assert (rows(scan), scan.count(), scan.splits()) == ([], 0, [])
    assert table.changes().summary() == paimon_go.Summary(0, 0, 0, {"city": 0, "n": 0})
    assert table.history().num_rows == 0 and "0 commits" in repr(table.history())


def test_a_name_clashes_only_where_both_columns_would_be_shown(create):
    table = create(pa.schema({"id": pa.int64(), "_commit_kind": pa.string(), "_old": pa.string()}))
    table.upsert([{"id": 1, "_commit_kind": "a", "_old": "b"}])
    assert rows(table.blame("_commit_kind = 'APPEND'", columns=["_column", "_new"])) == [
        ("_commit_kind", "a"),
        ("_old", "b"),
    ]
    assert rows(table.versions("_commit_kind = 'a'", columns=["_commit_kind", "_from_snapshot"])) == [("a", 1)]
    with pytest.raises(Unsupported, match='"_commit_kind"'):
        table.changes()
    keyed = create(pa.schema({"_new": pa.int64(), "_valid_to": pa.int64()}), ["_new"], "other")
    for call, name in (keyed.blame, "_new"), (keyed.versions, "_valid_to"):
        with pytest.raises(Unsupported, match=f'"{name}"'):
            call()


def test_a_table_that_is_all_key_blames_its_key(create):
    table = create(pa.schema({"id": pa.int64()}))
    table.upsert([{"id": 7}])
    assert rows(table.blame(columns=CELL)) == [(7, "+I", "id", None, "7", 1)]


@pytest.mark.parametrize("call", ["blame", "versions"])
def test_a_filter_on_a_partition_reads_no_other(create, call):
    table = create(keys=["id", "n"], partition_keys=["n"])
    table.upsert(given((1, "Oslo", 1), (2, "Rome", 2)))
    for file in Path(table.location, "n=2").rglob("data-*"):
        file.unlink()
    scan = getattr(table, call)
    assert scan("n = 1").count() == scan().to_polars_lazy().filter(n=1).collect().height == 1
    assert "1 skipped by partition" in scan("n = 1").explain()
    with pytest.raises(NotFound):
        scan().count()


def test_a_summary_counts_an_update_once_if_either_row_is_shown(table):
    assert table.changes().summary() == paimon_go.Summary(3, 2, 1, {"city": 2, "n": 1})
    assert table.changes(filter="city = 'Rome'", columns=["n"]).summary() == paimon_go.Summary(0, 1, 1, {"n": 0})
    assert table.changes().summary(between=(None, 2), columns=["n"]) == paimon_go.Summary(2, 2, 0, {"n": 1})
    first_two = table.audit_log(between=(None, None), mode="exact", limit=2)
    assert first_two.summary() == paimon_go.Summary(1, 1, 0, {"city": 1, "n": 0})
    with pytest.raises(InvalidArgument, match="not within"):
        table.changes(between=(2, 4)).summary(between=(1, 3))
    for scan in table.scan(), table.audit_log(), table.blame(), table.versions(), table.system_table("snapshots"):
        with pytest.raises(InvalidArgument, match="only a scan of changes"):
            scan.summary()


@pytest.mark.parametrize("batch", [1, 2, 100])
def test_a_summary_of_another_mode_counts_the_rows_as_they_are_shown(create, batch):
    table = create(options={"bucket": 1, "changelog-producer": "input"}).copy({"read.batch-size": batch})
    changes = given((1, "Oslo", 1), (1, "Oslo", 1), (1, "Rome", 1), (2, "Lima", 2))
    table.write_changes([row | {"rowkind": kind} for row, kind in zip(changes, ["+I", "-U", "+U", "-U"], strict=True)])
    assert table.audit_log(between=(0, 1)).summary() == paimon_go.Summary(1, 1, 1, {"city": 1, "n": 0})
    assert table.audit_log(between=(0, 1), mode="delta").summary() == paimon_go.Summary(0, 1, 1, None)


def test_history_names_each_operation_and_stores_only_names_that_java_parses(table, paimon_catalog, tmp_path):
    table.compact()
    table.overwrite(given((1, "Oslo", 1)))
    table.write_changes([{"rowkind": "-D", "id": 1}])
    table.publish([table.stage(given((2, "Bern", 2)), mode="upsert")])
    table.publish([table.stage(given((3, "Bern", 2)), mode="upsert"), table.stage([{"id": 2}], mode="delete")])
    history = table.history(between=(2, 9))
    assert history.column_names[:6] == ["id", "time", "kind", "user", "operation", "properties"]
    assert not any(history["properties"].to_pylist())
    files = [Path(table.location, "snapshot", f"snapshot-{id}") for id in history["id"].to_pylist()]
    in_java = [json.loads(file.read_text()).get("operation") for file in files]
    assert list(zip(history["operation"].to_pylist(), in_java, strict=True))[::-1] == [
        ("DELETE", "DELETE"),
        ("UPSERT", "WRITE"),
        ("COMPACT", None),
        ("OVERWRITE", "OVERWRITE"),
        ("WRITE_CHANGES", "WRITE"),
        ("UPSERT", "WRITE"),
        ("WRITE", "WRITE"),
    ]
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "cat.jpg").write_bytes(b"meow")
    paimon_catalog.create_directory("db.photos", tmp_path / "photos").refresh()
    assert paimon_catalog.get_table("db.photos__inventory").history()["operation"][-1].as_py() == "REFRESH"


def test_history_shows_what_others_recorded_and_not_what_java_copied(table):
    ours = {"paimon_go.operation": "UPDATE", "paimon_go.snapshot": "3", "paimon_go.rows-updated": "5", "job": "etl"}
    edit_snapshot(table, 2, operation="MERGE", properties={"b": "2", "a": "1"})
    edit_snapshot(table, 3, properties=ours)
    edit_snapshot(table, 4, operation=None, properties=ours)
    assert table.history(3, columns=["operation", "properties", "rows_updated", "rows_deleted"]).to_pydict() == {
        "operation": [None, "UPDATE", "MERGE"],
        "properties": [[("job", "etl")], [("job", "etl")], [("a", "1"), ("b", "2")]],
        "rows_updated": [None, 5, None],
        "rows_deleted": [None, None, None],
    }


def test_history_reads_only_the_snapshots_that_it_lists(table):
    Path(table.location, "snapshot", "snapshot-2").write_text("damaged")
    assert table.history(2)["id"].to_pylist() == [4, 3]
    assert table.history(0).num_rows == 0
    with pytest.raises(paimon_go.Corrupt):
        table.history(3)
    with pytest.raises(InvalidArgument, match="limit"):
        table.history(-1)


def test_sql_has_a_function_for_each(table, paimon_catalog):
    def query(text):
        return [tuple(row.values()) for row in paimon_catalog.sql(text).to_pylist()]

    assert query("SELECT _old, _new FROM paimon_blame('db.t', 1, 2) WHERE id = 1") == [("Oslo", "Rome")]
    assert query("SELECT count(*) FROM paimon_blame('db.t', since => '7d', columns => ['n'], filter => 'n = 3')") == [
        (1,)
    ]
    assert query("SELECT city FROM paimon_versions('db.t') WHERE _valid_to IS NULL AND id = 1") == [("Lima",)]
    assert query("SELECT count(*) FROM paimon_versions('db.t', until => '7d')") == [(0,)]
    assert query("SELECT id, operation FROM paimon_history('db.t', 2)") == [(4, "UPSERT"), (3, "DELETE")]
    assert query("SELECT max(_commit_snapshot), count(*) FROM paimon_changes('db.t', since => '7d')") == [(4, 8)]
    assert query("SELECT count(*) FROM paimon_changes('db.t', since => INTERVAL 7 DAY, mode => 'exact')") == [(8,)]
    assert query("SELECT count(*) FROM paimon_changes('db.t', since => '7d', mode => 'net')") == [(2,)]
    assert query("SELECT rowkind FROM paimon_changes('db.t', 2, net => true)") == [("-U",), ("+U",)]
    assert query("FROM paimon_summary('db.t')") == [(3, 2, 1, [("city", 2), ("n", 1)])]
    for wrong in "paimon_blame('db.t', 1, since => '7d')", "paimon_changes('db.t', net => true, mode => 'diff')":
        with pytest.raises(InvalidArgument, match="leave"):
            query(f"FROM {wrong}")
