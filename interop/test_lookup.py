"""Java and this client get the same rows and changelog from the same writes, and carry on each other's tables."""

import random
import time

import pyarrow as pa
import pytest

import paimon_go

COLUMNS = [["p", "INT NOT NULL"], ["id", "INT NOT NULL"], ["n", "INT"], ["s", "STRING"]]
CHANGES = pa.schema([("rowkind", pa.string()), *((name, pa.int32()) for name in ("p", "id", "n")), ("s", pa.string())])
LOOKUP, FULL = {"changelog-producer": "lookup"}, {"changelog-producer": "full-compaction"}
VECTORS = {"deletion-vectors.enabled": "true"}
WIDE = VECTORS | {"deletion-vectors.bitmap64": "true", "index-file-in-data-file-dir": "true"}
SUM = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
PARTIAL = {"merge-engine": "partial-update"}
DEDUPLICATED = {"changelog-producer.row-deduplicate": "true"}
ADDS, DELETES, ALL = ["+I"], ["+I", "+U", "+U", "-D"], ["+I", "+U", "+U", "-U", "-D"]

TABLES = [
    (VECTORS, ALL),
    (WIDE | {"bucket": "-1"}, ALL),
    (VECTORS | {"sequence.field": "n"}, DELETES),
    (VECTORS | SUM, ALL),
    ({"force-lookup": "true"} | SUM, ALL),
    ({"merge-engine": "first-row"}, ADDS),
    (LOOKUP, ALL),
    (LOOKUP | WIDE, ALL),
    (LOOKUP | DEDUPLICATED, ALL),
    (LOOKUP | DEDUPLICATED | {"changelog-producer.row-deduplicate-ignore-fields": "n"}, ALL),
    (LOOKUP | {"changelog-producer.ignore-update-before": "true", "changelog-producer.ignore-delete": "true"}, ALL),
    (LOOKUP | {"sequence.field": "n"}, ADDS),
    (LOOKUP | {"merge-engine": "first-row"}, ADDS),
    (LOOKUP | {"merge-engine": "first-row"}, ["+I", "+U"]),
    (LOOKUP | {"ignore-delete": "true"}, ALL),
    (LOOKUP | PARTIAL | {"partial-update.remove-record-on-delete": "true"}, DELETES),
    (LOOKUP | PARTIAL | {"fields.n.sequence-group": "s"}, ALL),
    (LOOKUP | SUM, ALL),
    (LOOKUP | SUM | VECTORS | {"aggregation.remove-record-on-delete": "true"}, DELETES),
    (FULL, ALL),
    (FULL | DEDUPLICATED, ALL),
    (FULL | {"sequence.field": "n"}, DELETES),
    (FULL | SUM, ALL),
    (FULL | PARTIAL, ADDS),
]


class Twin:
    """A table that either client writes, and that Java reads."""

    def __init__(self, java, warehouse, name, options):
        self.java, self.name, self.options, self.seen = java, name, options, 0
        java("create", table=name, columns=COLUMNS, primary_keys=["p", "id"], partition_keys=["p"], options=options)
        self.ours = paimon_go.Table(warehouse / "db.db" / name)

    def write(self, rows, *, by_java):
        if not by_java:
            records = [dict(zip(CHANGES.names, row, strict=True)) for row in rows]
            self.ours.write_changes(pa.Table.from_pylist(records, CHANGES))
            return
        # Java's engines, and not its core, decide on a full compaction. Its core may do one by chance.
        full = self.options.get("changelog-producer") == "full-compaction"
        self.java("write", table=self.name, rows=rows, options={"write-only": str(full).lower()})
        if full:
            self.java("compact", table=self.name)

    def rows(self):
        rows = sorted(self.java("read", table=self.name)["rows"], key=lambda row: row[:2])
        assert sorted(list(row.values()) for row in self.ours.scan().to_arrow().to_pylist()) == rows
        return rows

    def new_changes(self):
        if "changelog-producer" not in self.options:
            return None
        start, self.seen = self.seen, self.ours.scan().snapshot_id
        between = {"incremental-between": f"{start},{self.seen}", "incremental-between-scan-mode": "changelog"}
        changes = self.java("read", table=f"{self.name}$audit_log", options=between)["rows"]
        return sorted(changes, key=lambda change: change[1:3])


@pytest.mark.parametrize(("options", "kinds"), TABLES, ids=str)
def test_the_same_writes_give_javas_rows_and_changelog(tmp_path, java, paimon_version, options, kinds):
    if "changelog-producer.ignore-delete" in options and paimon_version < (2, 1):
        pytest.skip("Java has these options from 2.1")
    rng = random.Random(2)
    expected, mixed = (Twin(java, tmp_path, name, {"bucket": "1"} | options) for name in ("expected", "mixed"))
    for commit, by_java in enumerate([False, False, False, True, False, False, True, False]):
        # A large first commit stays at the top level, beneath the lookups. Some later keys are new, and some repeat.
        ids = rng.choices(range(-8, 16), k=12) if commit else range(3000)
        if "aggregation.remove-record-on-delete" in options or "partial-update.remove-record-on-delete" in options:
            # Java's write buffer loses a delete that another row of its key follows.
            ids = set(ids)
        counts = [0, 1, None] if commit and "sequence.field" not in options else [0, 1]
        rows = [
            [rng.choice(kinds if commit else ADDS), id % 2, id, rng.choice(counts), rng.choice(["a", "b", None])]
            for id in ids
        ]
        expected.write(rows, by_java=True)
        mixed.write(rows, by_java=by_java)
        assert mixed.new_changes() == expected.new_changes(), f"commit {commit}"
        assert mixed.rows() == expected.rows(), f"commit {commit}"
    if "deletion-vectors.enabled" in options:
        indexes = java("read", table="mixed$table_indexes")["rows"]
        assert any("DELETION_VECTORS" in index for index in indexes)

    rows = mixed.rows()
    java("expire", table="mixed", retain_max=1, retain_min=1)
    assert mixed.rows() == rows
    java("compact", table="mixed")
    java("expire", table="mixed", retain_max=1, retain_min=1)
    assert mixed.rows() == rows
    assert mixed.ours.verify(deep=True).ok


@pytest.mark.parametrize("options", [LOOKUP, FULL, LOOKUP | VECTORS], ids=str)
def test_what_java_left_on_level_0_is_logged_once(tmp_path, java, options):
    table = Twin(java, tmp_path, "t", {"bucket": "1"} | options)
    table.write([["+I", 0, 1, 1, "a"], ["+I", 0, 2, 1, "a"]], by_java=True)
    table.new_changes()
    java("write", rows=[["+U", 0, 1, 2, "b"]], options={"write-only": "true"})
    table.write([["-D", 0, 2, None, None]], by_java=False)
    java("compact")
    assert table.new_changes() == [["-U", 0, 1, 1, "a"], ["+U", 0, 1, 2, "b"], ["-D", 0, 2, 1, "a"]]


def test_a_compaction_expires_the_rows_that_javas_does(tmp_path, java):
    options = {"bucket": "1", "record-level.expire-time": "1 h", "record-level.time-field": "n"}
    expected, ours = (Twin(java, tmp_path, name, options) for name in ("expected", "ours"))
    now = int(time.time())
    for rows in [[1, now - 7200], [2, now - 7200], [3, None], [4, now - 1800]], [[2, now]]:
        for table in expected, ours:
            table.write([["+I", 0, id, at, "a"] for id, at in rows], by_java=table is expected)
    java("compact", table="expected")
    ours.ours.compact()
    assert ours.rows() == expected.rows()
    assert [row[1] for row in ours.rows()] == [2, 3, 4]


def test_one_row_into_a_million_writes_little(tmp_path, java):
    table = Twin(java, tmp_path, "t", {"bucket": "1"} | VECTORS).ours
    ids = pa.array(range(1_000_000), pa.int32())
    table.upsert(pa.table({"p": pa.repeat(pa.scalar(0, pa.int32()), len(ids)), "id": ids, "s": ids.cast("string")}))
    before = set(tmp_path.rglob("*"))
    table.upsert([{"p": 0, "id": 500_000, "s": "new"}])
    assert sum(path.stat().st_size for path in set(tmp_path.rglob("*")) - before if path.is_file()) < 100_000
    assert java("count") == 1_000_000
