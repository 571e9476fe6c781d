"""Whether full write buffers wait in temporary files must make no difference to the rows."""

import random

import pyarrow as pa
import pytest

SCHEMA = pa.schema({"id": pa.int64(), "p": pa.int32(), "version": pa.int64(), "text": pa.string()})
# Each has its primary key and its options. All are partitioned by p.
KINDS = {
    "fixed": (["id", "p"], {"bucket": 20}),
    "dynamic": (["id", "p"], {"bucket": -1, "dynamic-bucket.target-row-num": 500}),
    "cross-partition": (["id"], {"bucket": -1}),
    "postponed": (["id", "p"], {"bucket": -2}),
    "left postponed": (["id", "p"], {"bucket": -2, "postpone.batch-write-fixed-bucket": False}),
    "sequence field": (["id", "p"], {"bucket": 2, "sequence.field": "version"}),
    "first row": (["id", "p"], {"bucket": 2, "merge-engine": "first-row"}),
    "input changelog": (["id", "p"], {"bucket": 2, "changelog-producer": "input"}),
    "deletion vectors": (["id", "p"], {"bucket": 2, "deletion-vectors.enabled": True}),
    "little disk": (["id", "p"], {"bucket": 2, "write-buffer-spill.max-disk-size": "100 kb"}),
}


def repeating_keys(seed):
    chance, count = random.Random(seed), 6000
    return pa.table(
        {
            "id": [chance.randrange(1500) for _ in range(count)],
            "p": [chance.randrange(2) for _ in range(count)],
            "version": [chance.randrange(3) for _ in range(count)],
            "text": [f"{seed}-{row:060}" for row in range(count)],
        },
        SCHEMA,
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_small_buffer_gives_the_rows_of_a_large_one(paimon_catalog, kind):
    keys, options = KINDS[kind]

    def rows_after_each_step(name, buffer):
        table = paimon_catalog.create_table(name, SCHEMA, keys, ["p"], options | {"write-buffer-size": buffer})
        steps = [
            lambda: table.upsert(repeating_keys(1)),
            lambda: table.upsert(repeating_keys(2)),
            table.compact,
            lambda: table.overwrite(repeating_keys(3)),
            table.compact,
        ]
        for step in steps:
            step()
            yield table.scan().to_arrow().sort_by("text")

    small, large = list(rows_after_each_step("db.small", "64 kb")), list(rows_after_each_step("db.large", "64 mb"))
    assert large[-1].num_rows > 1000
    assert small == large
