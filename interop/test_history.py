"""Java reads the snapshots in which we record an operation, and its own commits do not pass for ours."""

import pyarrow as pa

import paimon_go


def test_java_carries_on_after_each_operation(java, tmp_path):
    schema = pa.schema({"id": pa.int32(), "n": pa.int32()})
    table = paimon_go.Catalog(tmp_path).create_table("db.t", schema, ["id"], options={"bucket": 1})
    table.overwrite([{"id": 1, "n": 1}, {"id": 2, "n": 2}])
    table.delete([{"id": 2}])
    table.compact()
    table.write_changes([{"rowkind": "+I", "id": 3, "n": 3}])
    table.upsert([{"id": 1, "n": 5}])
    assert len(java("read", table="t$snapshots")["rows"]) == 5
    # It copies the properties of the snapshot before.
    java("compact_manifests")
    operations = table.history()["operation"].to_pylist()[::-1]
    assert operations == ["OVERWRITE", "DELETE", "COMPACT", "WRITE_CHANGES", "UPSERT", None]
