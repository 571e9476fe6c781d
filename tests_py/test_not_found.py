"""`NotFound` says what is missing as data, so that nobody has to read its message."""

import pickle

import pyarrow as pa
import pytest

import paimon_go


@pytest.mark.parametrize(
    ("attempt", "thing", "name"),
    [
        (lambda catalog, table: catalog.get_table("db.other"), "table", "db.other"),
        (lambda catalog, table: catalog.drop_table("db.other"), "table", "db.other"),
        (lambda catalog, table: catalog.list_tables("other"), "database", "other"),
        (lambda catalog, table: catalog.get_table("db.t$branch_b"), "branch", "b"),
        (lambda catalog, table: catalog.get_directory("db.d"), "directory", "db.d"),
        (lambda catalog, table: table.scan(tag="v1"), "tag", "v1"),
        (lambda catalog, table: table.scan(snapshot=7), "snapshot", "7"),
        (lambda catalog, table: table.scan(timestamp="2001-01-01"), "snapshot", None),
        (lambda catalog, table: table.audit_log(between=(1, 9)), "snapshot", "9"),
        (lambda catalog, table: table.audit_log(between=("2024-01-01", None)), "tag", "2024-01-01"),
        (lambda catalog, table: table.system_table("nothing"), "system table", "nothing"),
        (lambda catalog, table: table.delete_consumer("c"), "consumer", "c"),
    ],
)
def test_the_missing_thing_is_named(tmp_path, attempt, thing, name):
    catalog = paimon_go.Catalog(tmp_path)
    table = catalog.create_table("db.t", pa.schema({"id": pa.int64()}))
    table.append([{"id": 1}])
    with pytest.raises(paimon_go.NotFound) as raised:
        attempt(catalog, table)
    for error in raised.value, pickle.loads(pickle.dumps(raised.value)):
        assert (error.thing, error.name) == (thing, name)


def test_a_file_that_vanishes_under_a_reader_is_named_on_every_read(tmp_path):
    table = paimon_go.Catalog(tmp_path).create_table("db.t", pa.schema({"id": pa.int64()}))
    table.append([{"id": 1}])
    (file,) = tmp_path.rglob("data-*")
    file.unlink()
    reader = table.scan().to_reader()
    for _ in range(2):
        with pytest.raises(paimon_go.NotFound) as raised:
            reader.read_next_batch()
        assert (raised.value.thing, raised.value.name) == ("file", str(file))
