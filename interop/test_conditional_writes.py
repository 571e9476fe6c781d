"""Java reads what updates, merges and transactions leave, and carries on."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from test_interop import create, ordered, spelled

VECTORS = {"deletion-vectors.enabled": "true"}
SUM = {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        (["id"], {"bucket": 2, "changelog-producer": "input"}),
        (["id"], {"dynamic-bucket.target-row-num": 4}),
        (["id"], {"bucket": 1, **VECTORS}),
        (["id"], {"bucket": 1, "changelog-producer": "lookup"}),
        (["id"], {"bucket": 1, "sequence.field": "v"}),
        (["id"], {"dynamic-bucket.target-row-num": 4, **SUM}),
        (["id"], {"bucket": 1, **SUM, **VECTORS}),
        ([], {}),
        ([], VECTORS),
        ([], {"bucket": 2, "bucket-key": "id", **VECTORS}),
    ],
    ids=str,
)
def test_java_carries_on_after_conditional_writes(tmp_path, java, keys, options):
    table = create(tmp_path, pa.schema([("id", pa.int32()), ("v", pa.int32())]), keys, options=options)
    model = dict.fromkeys(range(8), 5)

    def check():
        assert ordered(java("read")["rows"]) == ordered(map(list, model.items())) == spelled(table.scan().to_arrow())

    java("write", rows=[["+I", *row] for row in model.items()])
    table.update({"v": pc.field("v") - 1}, where="id < 3", commit_id=("job", 1), properties={"by": "test"})
    table.delete(where="id = 4")
    model.update({0: 4, 1: 4, 2: 4})
    del model[4]
    check()
    with table.transaction() as tx:
        tx.merge([{"id": 4, "v": 1}, {"id": 5, "v": 2}], "id")
        tx.update({"id": 9}, where="id = 7")
    model.update({4: 1, 5: 2, 9: model.pop(7)})
    check()
    java("write", rows=[["+I", 20, 7], *([["+I", 5, 6]] if keys else [])])
    model[20] = 7
    if keys:
        model[5] = 8 if "merge-engine" in options else 6
    check()
    if "bucket" in options or keys:
        java("compact")
    table.delete(where="v = 4")
    model = {key: value for key, value in model.items() if value != 4}
    check()
