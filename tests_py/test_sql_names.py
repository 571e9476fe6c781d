"""Names that DuckDB would confuse: those that differ only by case, and those of its own databases."""

import pyarrow as pa
import pytest

import paimon_go


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    catalog = paimon_go.Catalog(tmp_path_factory.mktemp("names"))
    names = ["temp.t", "system.t", "memory.t", "db.t", "db.T", "main.t", "default.t", "default.T", "DB.t", "Temp.t"]
    tables = {name: pa.table({"n": [n]}) for n, name in enumerate(names)}
    # The order of the fields matters, and an older pyarrow would sort those that it infers.
    twins = pa.array([{"a": 1, "A": 300}], pa.struct([("a", pa.int64()), ("A", pa.int64())]))
    tables["db.twins"] = pa.table({"t": [1], "T": [300], "x": ["T"], "s": twins})
    tables["db.numbered"] = pa.table({"t": [1], "T": [2], "T_1": [3]})
    tables["db.kind"] = pa.table({"RowKind": ["mine"]})
    for name, rows in tables.items():
        catalog.create_table(name, rows.schema).append(rows)
    return catalog


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("SELECT n FROM temp.t", 0),
        ("SELECT t.n FROM system.t", 1),
        ("SELECT x.n FROM memory.t x", 2),
        ('SELECT 10 * a.n + b.n FROM db.t a, db."T" b', 34),
        ("SELECT 10 * a.n + b.n FROM DB.t a, db.t b", 83),
        ("SELECT 10 * a.n + b.n FROM Temp.t a, temp.t b", 90),
        ("SELECT 10 * a.n + b.n FROM main.t a, t b", 56),
        ('SELECT 10 * a.n + b.n FROM t a, "T" b', 67),
        ('WITH t AS (SELECT 1 AS n) SELECT 10 * a.n + b.n FROM t a, "T" b', 11),
        ("SELECT t FROM db.twins WHERE x = 'T'", 1),
        ("SELECT b FROM db.twins AS p(a, b) WHERE b = 300", 300),
        ("SELECT s.a FROM db.twins", 1),
        ("SELECT s FROM db.twins", {"a": 1, "A": 300}),
        ('SELECT rowkind FROM db."kind$audit_log"', "+I"),
    ],
)
def test_a_name_gives_its_own_table_or_column(catalog, query, answer):
    assert catalog.sql(query).column(0).to_pylist() == [answer]


@pytest.mark.parametrize(
    "query",
    [
        'SELECT "T" FROM db.twins',
        "SELECT count(*) FROM db.twins WHERE T = 300",
        'SELECT * EXCLUDE ("T") FROM db.twins',
        'SELECT * REPLACE (5 AS "T") FROM db.twins',
        'SELECT 1 FROM db.twins a JOIN db.twins b USING ("T")',
        'SELECT "T" FROM db.twins AT (VERSION => 1)',
        "SELECT \"T\" FROM paimon_changes('db.twins')",
        'SELECT s."A" FROM db.twins',
        "SELECT s['A'] FROM db.twins",
        "SELECT struct_extract(s, 'A') FROM db.twins",
        "SELECT s.* FROM db.twins",
        "SELECT unnest(s) FROM db.twins",
        'SELECT "T_1" FROM db.numbered',
        'SELECT "RowKind" FROM db."kind$audit_log"',
    ],
)
def test_a_column_that_would_be_misread_is_refused(catalog, query):
    with pytest.raises(paimon_go.Unsupported, match="differ only by case"):
        catalog.sql(query)


def test_a_qualified_column_never_comes_from_a_namesake(catalog):
    with pytest.raises(paimon_go.Unsupported, match="alias"):
        catalog.sql('SELECT (SELECT db.t.n FROM db."T") FROM db.t')


@pytest.mark.parametrize(
    "query",
    ["CALL sys.compact('db.t'); CALL sys.compact('db.t');", "SELECT 1; CALL sys.compact('db.t')", "FROM t;;FROM t"],
)
def test_several_statements_are_refused_as_several(catalog, query):
    with pytest.raises(paimon_go.InvalidArgument, match="2 statements"):
        catalog.sql(query)
