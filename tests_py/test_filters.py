import math
import os
import pickle
import random
import tarfile
from collections import Counter

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import conformance
import paimon_go
from paimon_go._filtering import _filters
from random_filters import Filters, spelled

# More rounds search longer, from the same seeds.
ROUNDS = int(os.environ.get("FILTER_TEST_ROUNDS", "10"))

v, k = pc.field("v"), pc.field("k")


@pytest.fixture
def table(paimon_catalog):
    """Three files, with the values that pyarrow and SQL disagree about."""
    rows = pa.table(
        {
            "k": pa.array(range(9), pa.int32()),
            "v": [1, None, 3, 4, None, 6, 7, 8, 2**53 + 1],
            "f": pa.array([0.1, -0.0, 0.0, math.nan, None, 1, math.inf, -math.inf, 0.1], pa.float32()),
            "g": pa.array([0.1, 0.0, None, math.nan, math.nan, 2, math.nan, -1, 0.5], pa.float32()),
            "s": ["a", "a'b", None, "50%", "é", "", "a_b", "A", "\0"],
            'odd "name"': [True, False, None] * 3,
        }
    )
    table = paimon_catalog.create_table("db.t", rows.schema)
    for start in (0, 3, 6):
        table.append(rows.slice(start, 3))
    return table


def keys(scan):
    return sorted(scan.to_arrow()["k"].to_pylist())


@pytest.mark.parametrize(
    "tuples",
    [
        [("v", "in", [1, None])],
        [("v", "not in", [1, 3])],
        [("v", "not in", {1, None})],
        [("v", "in", [])],
        [("v", "==", None)],
        [("v", "!=", 1), ("k", "<", 5)],
        [[("f", ">", 0)], [("s", "=", "a'b")]],
        [("f", "!=", math.nan)],
        [("f", "=", 0.1)],
        [("f", "in", [0.1, 0.0])],
        [("s", "in", ["50%", "\0", ""])],
        [('odd "name"', "=", False)],
    ],
    ids=str,
)
def test_tuples_mean_what_pyarrow_says(table, tuples):
    wanted = table.scan().to_arrow().filter(pq.filters_to_expression(tuples))
    assert keys(table.scan(filter=tuples)) == sorted(wanted["k"].to_pylist())


def test_sql_and_pyarrow_differ_on_null_and_nan(table):
    assert keys(table.scan(filter="v NOT IN (1, 3, 4, 6, 7, 8)")) == [8]
    assert keys(table.scan(filter=~v.isin([1, 3, 4, 6, 7, 8]))) == [1, 4, 8]
    assert keys(table.scan(filter="f > 0.5")) == [3, 5, 6]
    assert keys(table.scan(filter=pc.field("f") > 0.5)) == [5, 6]


def test_go_takes_the_whole_of_a_plain_expression(table):
    plan = table.scan(filter=(k > 6) & ~v.isin([7, None]) & pc.starts_with(pc.field("s"), "A")).explain()
    assert "pyarrow" not in plan
    assert "1 read, 2 skipped" in plan


def test_pyarrow_applies_the_rest_before_the_limit(table):
    odd = pc.bit_wise_and(k, 1) == 1
    scan = table.scan(columns=["s"], filter=(v > 3) & odd, limit=2)
    assert "2 read, 1 skipped" in scan.explain()
    assert "pyarrow:" in scan.explain()
    for same in (scan, pickle.loads(pickle.dumps(scan)), *scan.splits()):
        assert same.schema.names == ["s"]
        assert same.to_arrow().to_pydict() == {"s": ["50%", ""]}
        assert same.to_reader().read_all() == pa.table(same)
        assert same.count() == 2
    assert table.scan(columns=[], filter=odd).to_arrow().shape == (4, 0)
    assert table.scan(filter=odd, limit=0).to_arrow().shape == (0, 6)
    parted = table.copy({"source.split.target-size": "1b"}).scan(filter=odd)
    assert sorted(key for piece in parted.splits() for key in keys(piece)) == [1, 3, 5, 7]


def test_an_expression_that_cannot_be_taken_apart_is_still_applied(table, monkeypatch):
    by_position = table.scan(columns=["v", "k"], filter=pc.field(0) == 2)
    assert (by_position.to_arrow().to_pylist(), by_position.count()) == ([{"v": 3, "k": 2}], 1)
    monkeypatch.setattr(_filters._expression, "decode", lambda expression: None)
    assert keys(table.scan(columns=["k"], filter=v == 3)) == [2]


def test_long_and_deep_expressions(table):
    assert keys(table.scan(filter=[[("k", "=", n)] for n in range(7, 600)])) == [7, 8]
    assert keys(table.scan(filter=k.isin(pa.array(range(7, 100_000))))) == [7, 8]
    deep = k == 1
    for _ in range(300):
        deep = ~deep
    assert keys(table.scan(filter=deep)) == [1]


def test_an_expression_sees_the_columns_of_its_snapshot(table):
    table.rename_column("v", "w")
    assert keys(table.scan(filter=v == 3, snapshot=1)) == [2]


def test_a_local_time_keeps_its_instant_in_another_zone(paimon_catalog, monkeypatch):
    rows = pa.table({"k": [0, 1], "at": pa.array([0, 3_600_000], pa.timestamp("ms", "UTC"))})
    table = paimon_catalog.create_table("db.instants", rows.schema)
    table.append(rows)
    monkeypatch.setenv("TZ", "CET-1")
    pickled = pickle.dumps(table.scan(filter="at = '1970-01-01 01:00'"))
    monkeypatch.setenv("TZ", "UTC")
    assert keys(pickle.loads(pickled)) == [0]
    assert keys(table.scan(filter="at = '1970-01-01 01:00'")) == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"filter": pc.field("nope") == 1}, "no column 'nope'; choose from k, v"),
        ({"filter": [("nope", "=", 1)]}, "no column 'nope'"),
        ({"filter": [("k", "~", 1)]}, "not a valid operator"),
        ({"filter": []}, "give a list such as"),
        ({"filter": [("k", "=")]}, "give a list such as"),
        ({"filter": [("k", "=", object())]}, "give a list such as"),
        ({"filter": "k + 1 = 2"}, "to calculate, use a pyarrow.compute.Expression"),
        ({"filter": 5}, "filter must be a SQL condition"),
        ({"filter": pc.field("s") == 1}, "pyarrow cannot apply"),
        ({"filter": k}, "must evaluate to bool"),
        ({"filter": k + 1 == 2, "limit": -1}, "limit is -1"),
        ({"filter": k + 1 == 2, "columns": ["nope"]}, "nope"),
    ],
)
def test_mistakes_show_when_the_scan_is_made(table, arguments, message):
    with pytest.raises(paimon_go.InvalidArgument, match=message):
        table.scan(**arguments)


def test_an_error_in_pyarrow_keeps_our_class(table):
    with pytest.raises(paimon_go.InvalidArgument, match="divide by zero"):
        table.scan(filter=v / k > 1).to_reader().read_all()


@pytest.fixture(params=["awkward", "types_parquet", "evolve_nested"])
def typed(request, case_table):
    return request.getfixturevalue("table") if request.param == "awkward" else case_table(request.param)


def test_random_expressions_agree_with_pyarrow(typed):
    rows = typed.audit_log().to_arrow()
    filters, answered = Filters(random.Random(1), rows), 0
    for _ in range(ROUNDS * 20):
        expression = filters.expression(depth=answered % 3)
        try:
            wanted = rows.filter(expression)
        except pa.ArrowException:
            continue
        answered += 1
        got = typed.audit_log(filter=expression).to_arrow()
        assert Counter(spelled(got)) == Counter(spelled(wanted)), expression
    assert answered > ROUNDS * 10


def test_random_conditions_agree_with_duckdb(typed):
    rows = typed.audit_log().to_arrow()
    # DuckDB has no instants finer than microseconds.
    usable = rows.select([f.name for f in rows.schema if f.type != pa.timestamp("ns", "UTC") and '"' not in f.name])
    filters, database = Filters(random.Random(2), usable), duckdb.connect()
    database.from_arrow(usable.append_column("position", pa.array(range(len(rows))))).create("t")
    for _ in range(ROUNDS * 15):
        condition = filters.sql()
        # DuckDB 1 takes a NUL for the end of the query.
        query = f"SELECT position FROM t WHERE {condition}".replace("'\0'", "chr(0)").replace(
            "'\0%'", "(chr(0) || '%')"
        )
        positions = database.sql(query).to_arrow_table()[0]
        got = typed.audit_log(filter=condition).to_arrow()
        assert Counter(spelled(got)) == Counter(spelled(rows.take(positions))), condition


@pytest.mark.filterwarnings("ignore::paimon_go.PaimonWarning")
@pytest.mark.parametrize("name", conformance.CASE_NAMES)
def test_pruning_batch_size_and_threads_change_no_answer(name):
    case, chance = conformance.Case(name), random.Random(name)
    reads = case.filterable_reads()
    with case.unpacked() as warehouse:
        for read in chance.sample(reads, min(len(reads), max(2, ROUNDS // 5))):

            def scan(tuning, read=read, **arguments):
                return getattr(warehouse.table({**read["options"], **tuning}), read["view"])(**arguments)

            rows = scan({"read.pruning": False}).to_arrow()
            filters = Filters(chance, rows)
            for _ in range(ROUNDS // 2):
                condition = filters.sql(depth=chance.randrange(3))
                columns = chance.sample(rows.schema.names, chance.randrange(rows.num_columns + 1))
                # A filter after a limit is applied to finished rows, with nothing pushed down.
                wanted = spelled(scan({}, limit=len(rows))._refine(columns, condition).to_arrow())
                sizes = [1, 2, 7, 1000] if len(rows) < 500 else [100, 777, 50_000]
                tuning = {
                    "read.pruning": chance.random() < 0.8,
                    "read.batch-size": chance.choice(sizes),
                    "read.threads": chance.choice([1, 2, 5]),
                }
                limit = chance.choice([None, None, 1, 3, 100])
                tuned = scan(tuning, columns=columns, filter=condition, limit=limit)
                got, about = spelled(tuned.to_arrow()), (read["view"], read["options"], tuning, condition, limit)
                assert len(got) == tuned.count() == len(wanted[:limit]), about
                assert not Counter(got) - Counter(wanted), about


@pytest.mark.parametrize("name", ["appended", "embedded", "keyed", "vectors"])
def test_file_indexes_change_no_answer(tmp_path, name):
    with tarfile.open(conformance.ARCHIVES.parent / "fileindex" / "warehouse.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    table = paimon_go.Catalog(tmp_path).get_table(f"db.{name}")
    # Indexes go by the names that the columns had.
    table.rename_column("v", "w")
    table.add_column("v", pa.int64())
    unindexed = table.copy({"file-index.read.enabled": False})
    filters = Filters(random.Random(3), table.audit_log().to_arrow())
    for turn in range(ROUNDS * 4):
        condition = filters.sql(depth=turn % 3)
        got, wanted = (t.audit_log(filter=condition).to_arrow() for t in (table, unindexed))
        assert Counter(spelled(got)) == Counter(spelled(wanted)), condition
    assert ("skipped by file index\n" in table.scan(filter="s = 'm'").explain()) == (name != "keyed")
    assert "skipped by file index\n" not in unindexed.scan(filter="s = 'm'").explain()
