import datetime as dt
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import paimon_go
from paimon_go import CommitConflict, InvalidArgument, Unsupported
from paimon_go._sql import _view

COLUMNS = "id INT, n BIGINT, s VARCHAR"
ROWS = "VALUES (1, 10, 'a'), (2, 20, 'b'), (3, NULL, 'c'), (4, 40, NULL), (5, 50, 'e')"
SOURCE = "VALUES (2, 5, 'x'), (4, 0, 'gone'), (8, 80, 'y'), (9, 0, 'gone')"
KINDS = {
    "append": ")",
    "append with vectors": ") WITH ('deletion-vectors.enabled' = 'true')",
    "key": ", PRIMARY KEY (id)) WITH ('bucket' = '2')",
    "key with vectors": ", PRIMARY KEY (id)) WITH ('deletion-vectors.enabled' = 'true')",
    "summing with vectors": """, PRIMARY KEY (id)) WITH ('deletion-vectors.enabled' = 'true',
                               'merge-engine' = 'aggregation', 'fields.n.aggregate-function' = 'sum')""",
}


def rows(catalog, query="FROM db.t", *arguments, **more):
    return sorted((tuple(row.values()) for row in catalog.sql(query, *arguments, **more).to_pylist()), key=repr)


def filled(catalog, kind="key"):
    catalog.sql(f"CREATE TABLE db.t ({COLUMNS}{KINDS[kind]}")
    catalog.sql(f"INSERT INTO db.t {ROWS}")
    return catalog.get_table("db.t")


# Each runs on what the ones before it have left, here and in DuckDB's own table.
STATEMENTS = [
    "UPDATE db.t SET n = n + 1, s = upper(s) WHERE n > 10 -- a comment",
    "UPDATE db.t AS x SET (n, s) = (coalesce(x.n, 7), CASE WHEN id = 3 THEN 'from' END) WHERE s IS DISTINCT FROM 'B';",
    "UPDATE db.t SET n = t.n + u.n FROM db.u WHERE u.id = t.id",
    "UPDATE db.t SET n = (SELECT max(n) FROM db.t o WHERE o.id < t.id) WHERE id IN (SELECT id + 1 FROM db.u)",
    "INSERT INTO db.t SELECT id + 10, n, s FROM db.t WHERE id % 2 = 1",
    "INSERT INTO db.t (s, id) VALUES (7, 20), (2.50, 21), (DEFAULT, 22)",
    "WITH w AS (SELECT 23 AS id) INSERT INTO db.t BY NAME SELECT 'w' AS S, id FROM w",
    "DELETE FROM db.t WHERE db.t.n < (SELECT min(n) + 1 FROM db.t)",
    "DELETE FROM db.t USING db.u, range(2) WHERE t.id = u.id + 13",
    """MERGE INTO db.t USING db.u ON t.id = u.id
       WHEN MATCHED AND u.s = 'gone' THEN DELETE
       WHEN MATCHED THEN UPDATE SET n = t.n + u.n
       WHEN NOT MATCHED AND s <> 'gone' THEN INSERT (id, n) VALUES (id, n + 1)
       WHEN NOT MATCHED BY SOURCE AND id > 21 THEN DELETE
       WHEN NOT MATCHED BY SOURCE AND id > 10 THEN UPDATE SET s = 'left ' || id""",
    "MERGE INTO db.t a USING (FROM db.u) USING (id) WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    """WITH later AS (SELECT id + 1 AS id, n FROM db.t) MERGE INTO db.t USING later ON t.id = later.id AND t.id < 9
       WHEN MATCHED AND later.n IS NULL THEN DO NOTHING WHEN MATCHED THEN UPDATE SET n = later.n""",
    "UPDATE db.t SET id = id + 1",
    "DELETE FROM db.t",
]


def qualified(statement):
    """In DuckDB 1.4's own MERGE, a name is ambiguous even where a row has only one side."""
    sides = {"AND s <>": "AND u.s <>", "VALUES (id, n + 1)": "VALUES (u.id, u.n + 1)"}
    sides |= {"AND id >": "AND t.id >", "|| id": "|| t.id"}
    for bare, full in sides.items():
        statement = statement.replace(bare, full)
    return statement


@pytest.mark.parametrize("kind", ["append", "summing with vectors"])
def test_statements_do_what_they_do_in_duckdb(paimon_catalog, kind):
    filled(paimon_catalog, kind)
    paimon_catalog.sql(f"CREATE TABLE db.u AS FROM ({SOURCE}) AS v(id, n, s)")
    plain = duckdb.connect()
    plain.sql(f"CREATE SCHEMA db; CREATE TABLE db.t ({COLUMNS}); CREATE TABLE db.u ({COLUMNS})")
    plain.sql(f"INSERT INTO db.t {ROWS}; INSERT INTO db.u {SOURCE}")
    table = paimon_catalog.get_table("db.t")
    for statement in STATEMENTS:
        assert paimon_catalog.sql(statement)["snapshot_id"][0].as_py(), statement
        plain.execute(qualified(statement) if duckdb.__version__.startswith("1.4.") else statement)
        found = [tuple(row.values()) for row in table.scan().to_arrow().to_pylist()]
        assert sorted(found, key=repr) == sorted(plain.sql("FROM db.t").fetchall(), key=repr), statement


@pytest.mark.parametrize("kind", ["append with vectors", "key"])
def test_edits_find_their_rows_across_files_and_batches(paimon_catalog, kind):
    paimon_catalog.sql(f"CREATE TABLE db.t ({COLUMNS}{KINDS[kind]}")
    for part in range(3):
        paimon_catalog.sql("INSERT INTO db.t SELECT range * 3 + ?, 0, 'x' FROM range(50000)", [part])
    paimon_catalog.sql("DELETE FROM db.t WHERE id % 7 = 0")
    paimon_catalog.sql("UPDATE db.t SET n = id WHERE id >= 100 AND id % 5 > 0")
    paimon_catalog.sql(
        """MERGE INTO db.t USING (SELECT range * 2 AS id FROM range(1000, 80000)) u ON t.id = u.id
           WHEN MATCHED THEN UPDATE SET t.s = u.id WHEN NOT MATCHED THEN INSERT (t.id, n) VALUES (u.id, -1)"""
    )
    expected = """SELECT range, CASE WHEN is_new THEN -1 WHEN range >= 100 AND range % 5 > 0 THEN range ELSE 0 END,
                         CASE WHEN is_new THEN NULL WHEN is_merged THEN range::TEXT ELSE 'x' END
                  FROM (SELECT *, range % 7 = 0 OR range >= 150000 AS is_new,
                               range % 2 = 0 AND range >= 2000 AS is_merged
                        FROM range(160000)) WHERE is_merged OR NOT is_new"""
    assert rows(paimon_catalog, f"(FROM db.t EXCEPT ALL {expected}) UNION ALL ({expected} EXCEPT ALL FROM db.t)") == []


def test_only_files_with_a_match_are_read_or_rewritten(paimon_catalog):
    table = filled(paimon_catalog, "append")
    (first,) = Path(table.location).glob("bucket-0/*")
    paimon_catalog.sql("INSERT INTO db.t VALUES (100, 0, 'a'), (101, 0, 'a')")
    stored = first.read_bytes()
    first.write_bytes(b"damaged")
    paimon_catalog.sql("UPDATE db.t SET n = 1 WHERE id = ?", [100])
    first.write_bytes(stored)
    paimon_catalog.sql("DELETE FROM db.t WHERE id + 1 = 102")
    assert rows(paimon_catalog, "DELETE FROM db.t WHERE n < 0") == [(None,)]
    assert any(first.name in path for (path,) in rows(paimon_catalog, 'SELECT file_path FROM db."t$files"'))
    history = table.history(columns=["operation", "rows_updated", "rows_deleted"], limit=2).to_pylist()
    assert {tuple(row.values()) for row in history} == {("UPDATE", 1, 0), ("DELETE", 0, 1)}


COUNTING = [
    "UPDATE db.t SET n = n + 1 WHERE id = 1",
    "UPDATE db.t SET n = (SELECT max(n) + 1 FROM db.t WHERE id = 1) WHERE id = 1",
    "MERGE INTO db.t USING (FROM db.t WHERE id = 1) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET n = u.n + 1",
    "INSERT OVERWRITE db.t SELECT id, n + 1, s FROM db.t",
]


@pytest.mark.parametrize("kind", ["append", "key"])
def test_racing_statements_lose_no_update(paimon_catalog, kind):
    filled(paimon_catalog, kind)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(paimon_catalog.sql, COUNTING))
    assert rows(paimon_catalog, "SELECT n FROM db.t WHERE id = 1") == [(14,)]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE db.t SET n = (SELECT n FROM db.t WHERE id = 2) WHERE id = 1",
        'UPDATE db.t SET n = (SELECT n FROM db."t$audit_log" WHERE id = 2) WHERE id = 1',
        "INSERT INTO db.t SELECT 1, n, s FROM db.t WHERE id = 2",
    ],
)
def test_a_statement_is_repeated_if_a_row_that_it_only_read_changes(paimon_catalog, monkeypatch, statement):
    table = filled(paimon_catalog)
    end = paimon_go.Transaction.__exit__

    def after_a_rival(*arguments):
        table.upsert([{"id": 2, "n": 99}])
        end(*arguments)

    monkeypatch.setattr(paimon_go.Transaction, "__exit__", after_a_rival)
    paimon_catalog.sql(statement)
    assert rows(paimon_catalog, "SELECT n FROM db.t WHERE id = 1") == [(99,)]


@pytest.mark.parametrize("statement", [COUNTING[0], COUNTING[3]])
def test_a_statement_is_repeated_if_its_files_expire_while_they_are_read(paimon_catalog, monkeypatch, statement):
    table = filled(paimon_catalog)
    read = _view.View.to_reader

    def after_a_rival(view):
        monkeypatch.undo()
        table.overwrite([{"id": 1, "n": 99}])
        table.expire_snapshots(retain_max=1, retain_min=1)
        return read(view)

    monkeypatch.setattr(_view.View, "to_reader", after_a_rival)
    paimon_catalog.sql(statement)
    assert rows(paimon_catalog) == [(1, 100, None)]


def test_a_stale_scan_of_the_table_is_a_conflict(paimon_catalog):
    table = filled(paimon_catalog)
    stale = table.scan()
    table.upsert([{"id": 2, "n": 99}])
    with pytest.raises(CommitConflict):
        paimon_catalog.sql("INSERT INTO db.t SELECT id, n + 1, s FROM old", frames={"old": stale})


def test_a_copy_has_the_rows_that_scans_hide(paimon_catalog):
    filled(paimon_catalog, "key with vectors").copy({"write-only": "true"}).upsert([{"id": 6}])
    paimon_catalog.sql("CREATE TABLE db.copy AS FROM db.t")
    paimon_catalog.sql("INSERT INTO db.copy FROM db.t")
    assert rows(paimon_catalog, "SELECT id FROM db.copy WHERE id > 5") == [(6,), (6,)]


def test_parameters_stay_values(paimon_catalog):
    filled(paimon_catalog)
    text = "x'); DROP TABLE db.t; -- ?"
    paimon_catalog.sql("UPDATE db.t SET s = ? || '?' FROM (SELECT ? AS k) WHERE id=k AND n>?", [text, 2, 0])
    paimon_catalog.sql("INSERT INTO db.t VALUES ($id, $where, $S)", {"id": 6, "where": None, "s": text})
    assert rows(paimon_catalog, "FROM db.t WHERE s LIKE $1", ["x%"]) == [(2, 20, text + "?"), (6, None, text)]
    paimon_catalog.sql("CALL sys.create_tag(table => ?, tag => ?, snapshot_id => ?)", ["db.t", text, 1])
    assert rows(paimon_catalog, "SELECT s FROM db.t AT (VERSION => ?) WHERE id = ?", [text, 2]) == [("b",)]
    assert rows(paimon_catalog, "SELECT id FROM paimon_changes(?, ?)", ["db.t", 2]) == [(6,)]
    for wrong in ([], [1, 2], {"a": 1}, "1"):
        with pytest.raises(InvalidArgument, match="parameter"):
            paimon_catalog.sql("DELETE FROM db.t WHERE id = ?", wrong)


@pytest.mark.parametrize(
    "make",
    [pa.table, pd.DataFrame, pl.DataFrame, pl.LazyFrame, lambda data: pa.table(data).to_reader()],
    ids=["pyarrow", "pandas", "polars", "lazy", "reader"],
)
def test_frames_go_by_name(paimon_catalog, make):
    filled(paimon_catalog)
    statement = """MERGE INTO db.t USING `new` ON t.id = new.id
                   WHEN MATCHED AND new.id IN (SELECT id FROM NEW) THEN UPDATE SET *
                   WHEN NOT MATCHED THEN INSERT *"""
    paimon_catalog.sql(statement, frames={"new": make({"s": ["p", "q"], "id": [5, 6]})})
    assert rows(paimon_catalog, "FROM db.t WHERE id > 4") == [(5, 50, "p"), (6, None, "q")]


def test_a_subquery_in_the_on_of_a_merge_needs_duckdb_2(paimon_catalog):
    table = filled(paimon_catalog)
    statement = """MERGE INTO db.t USING (VALUES (5, 'p'), (6, 'q')) v(id, s)
                   ON t.id = v.id AND v.id IN (SELECT id FROM db.t)
                   WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
    if duckdb.__version__.startswith("1."):
        with pytest.raises(Unsupported, match="install DuckDB 2"):
            paimon_catalog.sql(statement)
        assert table.latest_snapshot_id == 1
    else:
        paimon_catalog.sql(statement)
        assert rows(paimon_catalog, "FROM db.t WHERE id > 4") == [(5, 50, "p"), (6, None, "q")]


def test_a_keyword_after_a_parameter_is_a_keyword(paimon_catalog):
    filled(paimon_catalog)
    paimon_catalog.sql("UPDATE db.t SET n = CASE WHEN id = ? THEN ? ELSE ? END, s = ? WHERE id < ?", [1, 7, 8, "z", 3])
    assert rows(paimon_catalog, "FROM db.t WHERE id < 4") == [(1, 7, "z"), (2, 8, "z"), (3, None, "c")]


def test_a_statement_takes_the_arguments_of_any_write(paimon_catalog):
    table = filled(paimon_catalog)
    for number, statement in enumerate(["UPDATE db.t SET n = n + 1", "INSERT INTO db.t (id) VALUES (9)"]):
        for _ in range(2):
            assert rows(paimon_catalog, statement, commit_id=("job", number), if_snapshot=number + 1) == [(number + 2,)]
    with pytest.raises(CommitConflict):
        paimon_catalog.sql("DELETE FROM db.t", if_snapshot=1)
    assert table.latest_snapshot_id == 3


def test_overwrites_and_partitions(paimon_catalog):
    paimon_catalog.sql("CREATE TABLE t (v INT) USING paimon PARTITIONED BY (day DATE, hour INT)")
    paimon_catalog.sql("INSERT INTO TABLE t PARTITION (day = '2026-01-01', hour) VALUES (1, 1), (2, 2), (3, 3)")
    paimon_catalog.sql("INSERT OVERWRITE default.t VALUES (9, '2026-01-01', 1)")
    paimon_catalog.sql("INSERT OVERWRITE TABLE t PARTITION (day = ?, hour = '2') SELECT 0 WHERE false", ["2026-01-01"])
    assert rows(paimon_catalog, "SELECT v, hour FROM t") == [(3, 3), (9, 1)]


def test_values_take_their_columns_types(paimon_catalog):
    paimon_catalog.sql(
        """CREATE TABLE db.t (price DECIMAL(6, 2), f FLOAT, t TIMESTAMP(3), z TIMESTAMP_LTZ(3),
                              r ROW<a INT, `b c` STRING>,
                              m MAP<STRING, INT>, d STRING DEFAULT 'it''s', k INT NOT NULL DEFAULT -1)"""
    )
    paimon_catalog.sql(
        "INSERT INTO db.t (price, f, t, z, r, m) VALUES (9.99, 0.5, now(), now(), (1, 'x'), MAP {'a': 1})"
    )
    paimon_catalog.sql("UPDATE db.t SET price = price * 1.1, f = 0.1, t = '2026-01-02 03:04'")
    expected = (Decimal("10.99"), dt.datetime(2026, 1, 2, 3, 4), {"a": 1, "b c": "x"}, [("a", 1)], "it's", -1)
    assert rows(paimon_catalog, "SELECT price, t, r, m, d, k FROM db.t") == [expected]


@pytest.mark.parametrize(
    "statement",
    [
        """CREATE TABLE db.t (`id` BIGINT COMMENT 'the key', day STRING, tags ARRAY<STRING>, p ROW<x INT NOT NULL>,
           at_ TIMESTAMP(6) WITH LOCAL TIME ZONE, code VARCHAR(3), PRIMARY KEY (id, day) NOT ENFORCED)
           COMMENT 'c' PARTITIONED BY (day) WITH ('connector' = 'paimon', 'bucket' = '2', 'write-only' = 'true');""",
        """create table if not exists db.t (id long not null comment "the key", day string, tags array<string>,
           p struct<x: int not null>, at_ timestamp_ltz, code varchar(3)) using paimon partitioned by (day) comment 'c'
           tblproperties ('primary-key' = 'id,day', bucket = 2, write-only true)""",
        """CREATE TABLE "db"."t" (id INT8 COMMENT 'the key', day TEXT, tags VARCHAR[], p STRUCT(x INTEGER NOT NULL),
           at_ TIMESTAMPTZ, code CHARACTER VARYING(3), CONSTRAINT pk PRIMARY KEY (ID, day),)
           PARTITIONED BY (day) WITH (bucket = 2, "write-only" = TRUE) COMMENT 'c'""",
    ],
    ids=["flink", "spark", "duckdb"],
)
def test_create_table_in_each_dialect(paimon_catalog, statement):
    paimon_catalog.sql(statement)
    table = paimon_catalog.get_table("db.t")
    assert (table.primary_keys, table.partition_keys) == (["id", "day"], ["day"])
    assert (table.options["bucket"], table.options["write-only"]) == ("2", "true")
    assert table.schema.field("id").metadata == {b"description": b"the key"}
    point = pa.struct({"x": pa.int32()})
    assert table.schema.types[:5] == [pa.int64(), pa.string(), pa.list_(pa.string()), point, pa.timestamp("us", "UTC")]
    assert '"INT NOT NULL"' in (Path(table.location) / "schema" / "schema-0").read_text()
    with pytest.raises(InvalidArgument, match=r"VARCHAR\(3\)"):
        paimon_catalog.sql("INSERT INTO db.t (id, day, code) VALUES (1, 'd', 'four')")


def test_variants_vectors_and_whole_decimals(paimon_catalog):
    paimon_catalog.sql("CREATE TABLE db.t (doc VARIANT, v VECTOR<FLOAT, 2>, w DOUBLE[2] NOT NULL, m DECIMAL)")
    paimon_catalog.sql("""INSERT INTO db.t VALUES ('{"a":1}', [1, 2], [3, 4], 9.6)""")
    assert paimon_catalog.get_table("db.t").schema.types[2:] == [pa.list_(pa.float64(), 2), pa.decimal128(10, 0)]
    assert rows(paimon_catalog) == [('{"a":1}', [1, 2], [3, 4], 10)]


def test_create_from_a_query_and_drop(paimon_catalog):
    create = "CREATE TABLE {} db.t (PRIMARY KEY (id)) WITH ('bucket' = '1') AS SELECT {} AS id"
    with pytest.raises(InvalidArgument, match="null"):
        paimon_catalog.sql(create.format("", "NULL::INT"))
    paimon_catalog.sql(create.format("", 1))
    paimon_catalog.sql(create.format("IF NOT EXISTS", 2))
    with pytest.raises(paimon_go.AlreadyExists):
        paimon_catalog.sql(create.format("", 3))
    assert rows(paimon_catalog) == [(1,)]
    paimon_catalog.sql("DROP TABLE db.t")
    paimon_catalog.sql("DROP TABLE IF EXISTS db.t")
    with pytest.raises(paimon_go.NotFound):
        paimon_catalog.sql("DROP TABLE db.t")


MERGE = "MERGE INTO db.t USING (VALUES (1, 1), (1, 2)) u(id, nn) ON t.id = u.id "
REFUSALS = [
    ("UPDATE db.t SET n = 4.5", InvalidArgument, "4.5"),
    ("UPDATE db.t SET n = '4.5'", InvalidArgument, "4.5"),
    ("UPDATE db.t SET id = NULL", InvalidArgument, "cannot be null"),
    ("UPDATE db.t SET id = 1", InvalidArgument, "primary key"),
    ("UPDATE db.t SET nope = 1", InvalidArgument, "no column 'nope'"),
    ("UPDATE db.t SET n = 1, N = 2", InvalidArgument, "two values"),
    ("UPDATE db.t SET n = sum(n)", InvalidArgument, "GROUP BY"),
    ("UPDATE db.t SET n = 1 WHERE", InvalidArgument, "syntax error"),
    ("UPDATE db.t SET n = 1 WHRE id = 1", InvalidArgument, "syntax error"),
    ("UPDATE db.t SET n = 1 WHERE id = 1) OR (true", InvalidArgument, "bracket"),
    ("UPDATE db.t SET n = CASE WHEN id = 5 THEN error('boom') END", InvalidArgument, "boom"),
    ("UPDATE db.t SET n = range FROM range(2)", InvalidArgument, "more than one row"),
    ("UPDATE db.t SET n = 1 RETURNING *", Unsupported, "RETURNING"),
    ("DELETE FROM db.t WHRE id = 1", InvalidArgument, "syntax error"),
    ("DELETE FROM db.t LIMIT 1", Unsupported, "LIMIT"),
    ("DELETE FROM db.t AT (VERSION => 1)", InvalidArgument, "syntax error"),
    ("DELETE FROM db.t WHERE s = 'open", InvalidArgument, "wrong"),
    ("DELETE FROM db.t /* WHERE id = 1", InvalidArgument, "wrong"),
    ("DELETE FROM db.t 'x", InvalidArgument, "wrong"),
    ("DELETE FROM db.t; DELETE FROM db.t", InvalidArgument, "one at a time"),
    ('DELETE FROM db."t$files"', paimon_go.PaimonError, r"\$files"),
    ("DELETE FROM paimon.db.t", Unsupported, "without a catalog"),
    ("EXPLAIN ANALYZE DELETE FROM db.t", Unsupported, "DELETE"),
    ("INSERT INTO db.t VALUES (7, 1)", InvalidArgument, "2 values for the 3 columns"),
    ("INSERT INTO db.t BY NAME SELECT 7 AS id, 1 AS nn", InvalidArgument, "no column 'nn'"),
    ("INSERT INTO db.t (id) VALUES (1) ON CONFLICT DO NOTHING", Unsupported, "ON CONFLICT"),
    ("INSERT INTO db.t PARTITION (s = 'a') VALUES (7, 1)", InvalidArgument, "not a partition column"),
    (MERGE + "WHEN MATCHED AND nn = 1 THEN DELETE", InvalidArgument, "more than one row .* id = 1"),
    (MERGE + "WHEN MATCHED THEN DELETE WHEN MATCHED THEN DELETE", InvalidArgument, "no row reaches"),
    (MERGE + "WHEN NOT MATCHED THEN DELETE", InvalidArgument, "expected INSERT"),
    (MERGE, InvalidArgument, "expected WHEN"),
    (
        "MERGE INTO db.t USING read USING (id) WHEN NOT MATCHED THEN INSERT *",
        InvalidArgument,
        "has 'nn', which the table lacks",
    ),
    ("CREATE OR REPLACE TABLE db.t (a INT)", Unsupported, "CREATE OR REPLACE"),
    ("CREATE VIEW db.v AS SELECT 1", Unsupported, "CREATE VIEW"),
    ("CREATE TABLE db.u (a INT UNIQUE)", Unsupported, "UNIQUE"),
    ("CREATE TABLE db.u (a INTERVAL)", Unsupported, "INTERVAL"),
    ("CREATE TABLE db.u (a VARCHAR(x))", paimon_go.PaimonError, "VARCHAR"),
    ("CREATE TABLE db.u (a INT, b BLOB)", InvalidArgument, "data-evolution"),
    ("CREATE TABLE db.u (a VECTOR<STRING, 2>)", InvalidArgument, "VECTOR"),
    ("CREATE TABLE db.u (a DATE DEFAULT current_date)", Unsupported, "DEFAULT"),
    ("CREATE TABLE db.u (a INT DEFAULT 'x')", InvalidArgument, "default"),
    ("CREATE TABLE db.u (a INT) USING parquet", Unsupported, "parquet"),
    ("CREATE TABLE db.u (a INT) LOCATION '/x'", Unsupported, "LOCATION"),
    ("CREATE TABLE db.u (a DATE) PARTITIONED BY (days(a))", Unsupported, "days"),
    ("DROP DATABASE db", Unsupported, "DROP DATABASE"),
    ("ALTER TABLE db.t SET TBLPROPERTIES ('a' = 'b')", Unsupported, "ALTER"),
]


def test_a_refused_statement_changes_nothing(paimon_catalog):
    table = filled(paimon_catalog)
    before = sorted(Path(paimon_catalog.warehouse).rglob("*.*"))
    for statement, error, message in REFUSALS:
        with pytest.raises(error, match=message):
            paimon_catalog.sql(statement, frames={"read": [{"id": 7, "nn": 1}]})
    assert table.latest_snapshot_id == 1
    assert sorted(Path(paimon_catalog.warehouse).rglob("*.*")) == before


def test_read_only_refuses_whatever_could_write(paimon_catalog, tmp_path):
    filled(paimon_catalog)
    out = tmp_path / "out"
    before = sorted(tmp_path.rglob("*"))
    for statement in [
        *STATEMENTS,
        "CREATE TABLE db.u AS SELECT 1",
        "/* c */ drop table db.t",
        "CALL sys.compact('db.t')",
        "CALL sys.yet_to_come('db.t')",
        f"COPY (SELECT 1) TO '{out}'",
        f"EXPLAIN ANALYZE COPY (SELECT 1) TO '{out}'",
        f"WITH c AS (COPY (SELECT 1) TO '{out}') SELECT 1",
        f"ATTACH '{out}'",
        f"EXPORT DATABASE '{out}'",
        f"FROM enable_logging(storage_path => '{out}')",
        f"FROM query('FROM enable_logging(storage_path => ''{out}'')')",
        "CREATE PERSISTENT SECRET (TYPE http)",
    ]:
        # DuckDB 1 cannot parse a COPY inside WITH.
        with pytest.raises((Unsupported, InvalidArgument), match=r"read_only|not supported|A CTE needs|syntax error"):
            paimon_catalog.sql(statement, read_only=True)
    assert sorted(tmp_path.rglob("*")) == before
    assert rows(paimon_catalog, "SELECT count(*) FROM paimon_changes('db.t'), range(2)", read_only=True) == [(10,)]
