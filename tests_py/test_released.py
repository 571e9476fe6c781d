"""What a release stored stays whole: it opens, reads as it did, takes writes and expires.

testdata/released/generate.py wrote each archive with the release that it is named after.
"""

import json
import pickle
import tarfile
from pathlib import Path

import pyarrow as pa
import pytest

import paimon_go

ARCHIVES = sorted((Path(__file__).parent.parent / "testdata" / "released").glob("*.tar.xz"))
KINDS = [
    "aggregation", "append", "bucketed_append", "changelog", "deletion_vectors", "dynamic_buckets", "first_row",
    "fixed_buckets", "odd_options", "partial_update", "sequence_field",
]  # fmt: skip
# What a later write makes of the stored row of its key.
UPDATED = {
    "aggregation": lambda old, new: {**new, "n": old["n"] + new["n"]},
    "first_row": lambda old, new: old,
}

pytestmark = pytest.mark.filterwarnings("ignore::paimon_go.PaimonWarning")


class Released:
    def __init__(self, archive, root):
        with tarfile.open(archive) as members:
            members.extractall(root, filter="data")
        self.root = root
        self.catalog = paimon_go.Catalog(root / "warehouse", {"activity.enabled": False})
        self.reads = json.loads((root / "answers" / "reads.json").read_text())

    def answer(self, name, options=None):
        number = self.reads.index([name, options or {}])
        return pa.ipc.open_file(self.root / "answers" / f"{number}.arrow").read_all()

    def check(self, name, options=None):
        rows, answer = self.catalog.get_table(name).copy(options or {}).scan().to_arrow(), self.answer(name, options)
        assert rows.schema == answer.schema, (name, options)
        assert ordered(rows) == ordered(answer), (name, options)


def ordered(rows):
    if isinstance(rows, pa.Table):
        # Without pandas, Python has no value for a time in nanoseconds.
        in_nanoseconds = pa.timestamp("ns")
        schema = pa.schema(
            field.with_type(pa.int64()) if field.type == in_nanoseconds else field for field in rows.schema
        )
        rows = rows.cast(schema).to_pylist()
    return sorted(map(repr, rows))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda archive: archive.name)
def archive(request):
    return request.param


@pytest.fixture(scope="module")
def released(archive, tmp_path_factory):
    """One copy for the tests that change tables. Each keeps to its own."""
    return Released(archive, tmp_path_factory.mktemp("released"))


def test_everything_reads_as_it_did(archive, tmp_path):
    released = Released(archive, tmp_path)
    catalog = released.catalog
    names = {f"{database}.{table}" for database in catalog.list_databases() for table in catalog.list_tables(database)}
    assert names == {name for name, _ in released.reads}
    assert catalog.list_tables("kinds") == KINDS
    for name, options in released.reads:
        released.check(name, options)
    for name in names:
        assert catalog.get_table(name).verify(deep=True).ok, name

    pickled = (tmp_path / "answers" / "objects.pickle").read_bytes().replace(b"/tmp/released", bytes(tmp_path))
    same_catalog, branch = pickle.loads(pickled)
    assert same_catalog.list_databases() == catalog.list_databases()
    assert ordered(branch.scan().to_arrow()) == ordered(released.answer("kinds.fixed_buckets", {"branch": "side"}))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_is_written_compacted_and_expired(released, kind):
    name = f"kinds.{kind}"
    table, expected = released.catalog.get_table(name), released.answer(name).to_pylist()
    written = [{"p": "a", "id": 6, "n": 50, "label": "changed"}, {"p": "c", "id": 100, "n": 1, "label": "new"}]
    table.append(written)
    if table.primary_keys:
        old = expected.pop([row["id"] for row in expected].index(6))
        written[0] = UPDATED.get(kind, lambda old, new: new)(old, written[0])
    expected += written
    table.compact()
    table.alter_options({"snapshot.num-retained.min": 1})

    (consumer,) = table.system_table("consumers").to_arrow().to_pylist()
    table.expire_snapshots(retain_max=1, retain_min=1)
    assert min(table.system_table("snapshots").to_arrow()["snapshot_id"].to_pylist()) == consumer["next_snapshot_id"]
    followed = [row for scan in table.follow("reader", stop_at_latest=True) for row in scan.to_arrow().to_pylist()]
    assert {8, 100} <= {row["id"] for row in followed}
    assert table.expire_snapshots(retain_max=1, retain_min=1) > 0
    table.expire_tags()

    assert table.remove_orphan_files("now").num_rows == 0
    assert sorted(table.system_table("tags").to_arrow()["tag_name"].to_pylist()) == ["kept", "timed"]
    assert ordered(table.scan().to_arrow()) == ordered(expected)
    released.check(name, {"scan.tag-name": "kept"})
    released.check(name, {"branch": "side"})
    assert table.verify(deep=True).ok


def test_every_type_and_partition_takes_its_rows_again(released):
    for name in (f"shapes.{table}" for table in released.catalog.list_tables("shapes")):
        table, stored = released.catalog.get_table(name), released.answer(name)
        table.append(stored)
        table.compact()
        table.expire_snapshots(retain_max=1, retain_min=1)
        assert table.remove_orphan_files("now").num_rows == 0, name
        assert ordered(table.scan().to_arrow()) == ordered(pa.concat_tables([stored, stored])), name


def test_activity_is_still_recorded_with_its_settings(released):
    recording = paimon_go.Catalog(released.root / "warehouse")
    recording.create_table("more.t", pa.schema({"id": pa.int64()})).append([{"id": 1}])
    recording.get_table("more.t").scan().to_arrow()
    assert recording.flush_activity().dropped == 0
    names = recording.list_tables("paimon_system")
    assert len(names) == 4
    for name in (f"paimon_system.{table}" for table in names):
        table = recording.get_table(name)
        table.expire_snapshots(retain_max=1, retain_min=1)
        assert table.options["activity.retention-days"] == "36500"
        assert set(ordered(table.scan().to_arrow())) > set(ordered(released.answer(name))), name


def test_a_directory_keeps_its_definition_and_is_refreshed(released):
    photos = released.catalog.get_directory("media.photos")
    assert (photos.base_location, list(photos.include), list(photos.exclude)) == ("/srv/photos", ["*.jpg"], ["tmp/"])
    assert photos.schedule == "0 * * * *"
    done = photos.refresh(listing=pa.table({"file_uri": ["b.jpg", "c.jpg"], "size": [2, 3]}))
    assert (done.added, done.changed, done.removed) == (1, 0, 1)
    photos.inventory.expire_snapshots(retain_max=1, retain_min=1)
    assert photos.inventory.scan().to_arrow()["size"].to_pylist() == [2, 3]
