"""Java and pypaimon work on top of metadata in which we carried fields that none of us knows."""

import pytest

from test_unknown_fields import ADDED, add_fields, create, listed, named, newest_manifest

# These have types that a Paimon schema can express.
PLAIN = {name: ADDED[name] for name in ("_LONG", "_DEFAULTED", "_RECORD", "_REFERENCE")}


@pytest.mark.parametrize("compression", ["zstd", "deflate"])
def test_carried_fields(tmp_path, java, pypaimon, compression):
    table = create(tmp_path, **{"write-only": "true", "manifest.compression": compression})
    table.upsert([{"id": 1}])
    add_fields(table, newest_manifest(table), ["_FILE"], PLAIN)
    table.upsert([{"id": 2}])
    table.copy({"manifest.merge-min-count": "2"}).upsert([{"id": 3}])
    add_fields(table, named(table, "deltaManifestList"), added=PLAIN)
    table.upsert([{"id": 4}])
    assert [meta["_LONG"] is None for meta in listed(table, ["baseManifestList"])] == [True, False]

    assert sorted(pypaimon()["id"].to_pylist()) == [1, 2, 3, 4]
    java("write", rows=[["+I", 5, None]])
    assert sorted(row[0] for row in java("read")["rows"]) == [1, 2, 3, 4, 5]
    assert table.scan().count() == 5
