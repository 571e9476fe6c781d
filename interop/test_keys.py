"""Java finds our null keys, padded keys and staged writes where it would have put them itself."""

import random

import pyarrow as pa
import pytest
from test_interop import VALUES, create, ordered, spelled

import paimon_go


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({"bucket": 7}, list(VALUES)),
        ({"dynamic-bucket.target-row-num": 3}, list(VALUES)),
        ({"bucket": 7, "bucket-function.type": "hive"}, [pa.string(), pa.decimal128(38, 18), pa.int64()]),
        ({"bucket": 7, "bucket-function.type": "mod"}, [pa.int64()]),
    ],
    ids=["default", "dynamic", "hive", "mod"],
)
def test_null_keys(tmp_path, java, paimon_version, options, kinds):
    if paimon_version < (2, 1):
        pytest.skip("primary-key.nullable came with Paimon 2.1")
    rng = random.Random(3)
    keys = pa.table({f"c{n}": pa.array([None, *rng.choices([*VALUES[k], None], k=20)], k) for n, k in enumerate(kinds)})

    def with_value(value):
        return keys.append_column("v", pa.array([value] * len(keys), pa.int32()))

    def check(value):
        expected = [
            row for n, row in enumerate(spelled(with_value(value))) if row not in spelled(with_value(value))[:n]
        ]
        assert ordered(java("read")["rows"]) == expected == spelled(table.scan().to_arrow())

    table = create(tmp_path, with_value(0).schema, keys.schema.names, options={**options, "primary-key.nullable": True})
    table.upsert(with_value(1))
    check(1)
    java("write", rows=[["+I", *row] for row in spelled(with_value(2))])
    check(2)
    table.upsert(with_value(3))
    java("compact")
    check(3)
    table.delete(table.scan())
    assert java("read")["rows"] == []


def test_a_char_key_meets_the_padded_one_that_spark_writes(tmp_path, java):
    java("create", columns=[["k", "CHAR(9)"], ["v", "INT"]], primary_keys=["k"], options={"bucket": "5"})
    table = paimon_go.Catalog(tmp_path).get_table("db.t")
    table.upsert([{"k": key, "v": 1} for key in "abc"])
    java("write", rows=[["+I", key.ljust(9), 2] for key in "bcd"])
    table.delete([{"k": "c"}])
    assert ordered(java("read")["rows"]) == [["a".ljust(9), 1], ["b".ljust(9), 2], ["d".ljust(9), 2]]


@pytest.mark.parametrize("options", [{"bucket": 2}, {"dynamic-bucket.target-row-num": 4}], ids=str)
def test_java_carries_on_after_staged_writes(tmp_path, java, options):
    table = create(tmp_path, pa.schema([("id", pa.int32()), ("v", pa.int32())]), ["id"], options=options)
    table.publish(table.stage([{"id": key, "v": n} for key in range(n, n + 6)], position=n) for n in range(3))
    java("write", rows=[["+I", 7, 9]])
    java("compact")
    assert ordered(java("read")["rows"]) == [[key, min(key, 2) if key < 7 else 9] for key in range(8)]


def test_char_keys_in_orc_files_never_show_twice(java, tmp_path):
    options = {"bucket": "3", "file.format": "orc"}
    java("create", columns=[["k", "CHAR(3)"], ["v", "INT"]], primary_keys=["k"], options=options)
    java("write", rows=[["+I", key + "  ", 0] for key in "abcdef"])
    table = paimon_go.Catalog(tmp_path).get_table("db.t")
    with pytest.raises(paimon_go.Unsupported, match="drop its padding"):
        table.upsert([{"k": "a", "v": 1}])
    table.overwrite(table.scan())
    table.upsert([{"k": key, "v": 1} for key in "abcdef"])
    assert sorted(table.scan().to_arrow().to_pylist(), key=str) == [{"k": key + "  ", "v": 1} for key in "abcdef"]
