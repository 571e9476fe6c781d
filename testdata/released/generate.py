"""Writes the warehouse that tests_py/test_released.py opens, with whichever paimon_go is installed.

Usage: generate.py ARCHIVE. Run it once with each release, and name the archive after that release.

Beside the warehouse, the archive has what that release read from it, and its pickles. Their paths start with ROOT.
"""

import datetime as dt
import json
import pickle
import shutil
import sys
import tarfile
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

import paimon_go

ROOT = Path("/tmp/released")
FOREVER_DAYS = 36_500
SCHEMA = pa.schema([("p", pa.string()), ("id", pa.int64()), ("n", pa.int32()), ("label", pa.string())])
KEYS = ["p", "id"]
KINDS = {
    "append": ([], {}),
    "bucketed_append": ([], {"bucket": 2, "bucket-key": "id"}),
    "fixed_buckets": (KEYS, {"bucket": 2}),
    "dynamic_buckets": (KEYS, {"dynamic-bucket.target-row-num": 3}),
    "changelog": (KEYS, {"bucket": 1, "changelog-producer": "input", "changelog.num-retained.min": 20}),
    "deletion_vectors": (KEYS, {"bucket": 1, "deletion-vectors.enabled": True}),
    "first_row": (KEYS, {"bucket": 1, "merge-engine": "first-row"}),
    "partial_update": (KEYS, {"bucket": 1, "merge-engine": "partial-update"}),
    "aggregation": (KEYS, {"bucket": 1, "merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}),
    "sequence_field": (KEYS, {"bucket": 1, "sequence.field": "n"}),
    # Options that are misspelt, name no column, or that Java would refuse. They were stored all the same.
    "odd_options": (
        KEYS,
        {
            "bucket": 1,
            "snapshot.time_retained": "30d",
            "file-index.bloom-filter.gone.items": 10,
            "manifest-sort.partition-field": "nope",
            "clustering.incremental": True,
            "owner": "a team",
        },
    ),
}
TYPES = {
    pa.bool_(): True,
    pa.int8(): -128,
    pa.float32(): 0.5,
    pa.float64(): -1e300,
    pa.decimal128(9, 2): Decimal("-1.50"),
    pa.decimal128(38, 18): Decimal("12345678901234567890.5"),
    pa.binary(): b"\xff",
    pa.date32(): dt.date(1969, 12, 31),
    pa.time32("ms"): dt.time(23, 59, 59, 999000),
    pa.timestamp("ms", "UTC"): -1,
    pa.timestamp("ns"): 10**18 + 1,
    pa.list_(pa.string()): ["a", None],
    pa.map_(pa.string(), pa.int32()): [("a", 1)],
    pa.struct([("a", pa.int32())]): {"a": 1},
}
PARTITIONS = {
    "double": (pa.float64(), [0.1, 1e21, 2e-3]),
    "date": (pa.date32(), [dt.date(2024, 2, 29), None]),
    "timestamp": (pa.timestamp("ms"), [dt.datetime(2024, 1, 1, 12, 30)]),
    "text": (pa.string(), ["a/b=c", "数据", "", None]),
}


def rows(version):
    ids = range(version, version + 4)
    return [{"p": "ab"[i % 2], "id": i, "n": version, "label": None if i % 3 else f"v{version}"} for i in ids]


def write_history(table):
    for version in range(1, 4):
        table.append(rows(version))
    table.create_tag("kept")
    table.create_tag("timed", time_retained=dt.timedelta(days=FOREVER_DAYS))
    table.create_branch("side", "kept")
    table.copy({"branch": "side"}).append(rows(20))
    table.compact()
    table.append(rows(4))
    table.reset_consumer("reader", table.latest_snapshot_id)
    if table.primary_keys and "merge-engine" not in table.options:
        table.delete([{"p": "a", "id": 2, "n": 9}])
    table.append(rows(5))
    table.expire_snapshots(retain_max=5, retain_min=1)


def write_warehouse(catalog):
    catalog.enable_activity(retention_days=FOREVER_DAYS)
    for name, (keys, options) in KINDS.items():
        write_history(catalog.create_table(f"kinds.{name}", SCHEMA, keys, ["p"], options))

    columns = {f"c{n}": pa.array([value, None], kind) for n, (kind, value) in enumerate(TYPES.items())}
    catalog.create_table("shapes.types", pa.table(columns).schema).append(pa.table(columns))
    for name, (kind, values) in PARTITIONS.items():
        data = pa.table({"p": pa.array(values, kind), "id": range(len(values))})
        catalog.create_table(f"shapes.by_{name}", data.schema, [], ["p"]).append(data)
    evolved = catalog.create_table("shapes.evolved", SCHEMA, options={"file-index.bloom-filter.label.items": 10})
    evolved.append(rows(1))
    evolved.rename_column("label", "name")
    evolved.drop_column("n")
    evolved.add_column("n", pa.string())
    evolved.append([{"id": 9, "n": "new"}])

    photos = catalog.create_directory("media.photos", "/srv/photos", ["*.jpg"], ["tmp/"], schedule="0 * * * *")
    photos.refresh(listing=pa.table({"file_uri": ["a.jpg", "b.jpg"], "size": [1, 2]}))
    catalog.get_table("kinds.append").scan().to_arrow()
    catalog.flush_activity()


def record_answers(catalog):
    """Each read is a table's name and the options to copy it with."""
    names = [f"{database}.{table}" for database in catalog.list_databases() for table in catalog.list_tables(database)]
    reads = [(name, {}) for name in names]
    for name in (f"kinds.{kind}" for kind in KINDS):
        ids = catalog.get_table(name).system_table("snapshots").to_arrow()["snapshot_id"].to_pylist()
        reads += [(name, {"scan.snapshot-id": min(ids)}), (name, {"scan.tag-name": "kept"}), (name, {"branch": "side"})]
    for number, (name, options) in enumerate(reads):
        answer = catalog.get_table(name).copy(options).scan().to_arrow()
        with pa.ipc.new_file(str(ROOT / "answers" / f"{number}.arrow"), answer.schema) as file:
            file.write_table(answer)
    (ROOT / "answers" / "reads.json").write_text(json.dumps(reads))

    table = catalog.get_table("kinds.fixed_buckets")
    # Protocol 0 is text, in which a path can be replaced.
    (ROOT / "answers" / "objects.pickle").write_bytes(pickle.dumps((catalog, table.copy({"branch": "side"})), 0))


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


(ROOT / "answers").mkdir(parents=True)
try:
    write_warehouse(paimon_go.Catalog(ROOT / "warehouse", {"activity.user": "someone"}))
    record_answers(paimon_go.Catalog(ROOT / "warehouse", {"activity.enabled": False}))
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        archive.add(ROOT, ".", filter=anonymous)
finally:
    shutil.rmtree(ROOT)
