"""Go gives a remedy in words and as data, and Python shows its own calls."""

import pyarrow as pa
import pytest

import paimon_go


def test_remedies_are_spelled_in_python(paimon_catalog, tmp_path_factory):
    table = paimon_catalog.create_table("db.t", pa.schema({"id": pa.int64()}), ["id"])
    table.upsert([{"id": 1}])
    paimon_catalog.create_directory("db.d", tmp_path_factory.mktemp("files"))
    with pytest.raises(paimon_go.InvalidArgument, match=r"give between=\(None, None\) for all"):
        table.audit_log(commit_info=True)
    with pytest.raises(paimon_go.InvalidArgument, match="by alter_options"):
        table.copy({"table-read.sequence-number.enabled": True}).audit_log()
    with pytest.raises(
        paimon_go.NotFound, match=r"db\.d is a directory.*use get_directory or drop_directory, or query"
    ):
        paimon_catalog.get_table("db.d")
    with pytest.warns(paimon_go.PaimonWarning, match='so mode="changelog" may show nothing; try mode="delta"'):
        table.audit_log(between=(0, 1), mode="changelog")
