"""VARIANT columns: their values, their paths, and what rewrites do to them."""

import datetime as dt
import json
import pickle
import random
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import paimon_go
from paimon_go import InvalidArgument


def row_of(**fields):
    return {"type": "ROW", "fields": [{"name": name, "type": kind} for name, kind in fields.items()]}


SHAPE = row_of(
    age="INT",
    city="STRING",
    day="DATE",
    tags={"type": "ARRAY", "element": "STRING"},
    geo=row_of(lat="DECIMAL(9, 2)", ok="BOOLEAN"),
    items={"type": "ARRAY", "element": row_of(n="BIGINT", any="VARIANT")},
)
SHREDDED = {"variant.shreddingSchema": json.dumps(row_of(doc=SHAPE))}
LAYOUTS = {"plain": {}, "shredded": SHREDDED, "inferred": {"variant.inferShreddingSchema": "true"}}
in_every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
BINARY = {"read.variant-format": "binary"}
TYPED = {
    "day": dt.date(2024, 2, 29),
    "price": Decimal("19.90"),
    "raw": b"\x00\xff",
    "at": dt.datetime(2024, 3, 10, 3, 30, 0, 120, dt.timezone(dt.timedelta(hours=1))),
    "clock": dt.datetime(1969, 12, 31, 23, 59, 59),
    "ratio": -0.5,
}
TYPED_PATHS = ["doc.day::DATE", "doc.price::DECIMAL(4, 2)", "doc.raw::BYTES", "doc.at::TIMESTAMP_LTZ"]
TYPED_PATHS += ["doc.clock::TIMESTAMP", "doc.ratio::DOUBLE"]


@pytest.fixture
def create(tmp_path):
    catalog = paimon_go.Catalog(tmp_path)
    catalog.create_database("db")

    def create(options=None, keys=(), name="t", **columns):
        schema = pa.schema({"id": pa.int32(), **(columns or {"doc": paimon_go.variant(), "n": pa.int32()})})
        return catalog.create_table(f"db.{name}", schema, primary_keys=keys, options=options)

    create.catalog = catalog
    return create


def column(table, name="doc", **arguments):
    rows = table.scan(columns=["id", name], **arguments).to_arrow()
    rows.validate(full=True)
    return [value for _, value in sorted(zip(*(part.to_pylist() for part in rows.columns), strict=True))]


def ids(table, filter):
    return sorted(table.scan(columns=["id"], filter=filter).to_arrow()["id"].to_pylist())


def typed_values(table):
    return [list(row.values()) for row in table.scan(columns=TYPED_PATHS).to_arrow().to_pylist()]


def data_files(table):
    return [Path(path) for path in table.system_table("files").to_arrow()["file_path"].to_pylist()]


@in_every_layout
def test_values_come_back_as_json(create, layout):
    cases = [
        (' {"b": [1, 2.50, 1e3], "a": {"é\\n": null}}', '{"a":{"é\\n":null},"b":[1,2.5,1000.0]}'),
        ('"text"', '"text"'),
        ("null", "null"),
        (None, None),
        (float("nan"), None),
        ({"x": float("nan"), 1: (True, None), "s": "[1]"}, '{"1":[true,null],"s":"[1]","x":"NaN"}'),
        (10**30, str(10**30)),
        (np.array([[1, 2]]), "[[1,2]]"),
        ([np.float32(0.5), np.int8(3), pd.NA, np.datetime64("2024-01-02")], '[0.5,3,null,"2024-01-02"]'),
        (pd.Timestamp("2024-01-02 03:04:05.000000006"), '"2024-01-02 03:04:05.000000006"'),
        ([uuid.UUID(int=1), dt.time(1, 2, 3)], '["00000000-0000-0000-0000-000000000001","01:02:03"]'),
        (
            TYPED,
            '{"at":"2024-03-10 02:30:00.00012+00:00","clock":"1969-12-31 23:59:59","day":"2024-02-29",'
            '"price":19.9,"ratio":-0.5,"raw":"AP8="}',
        ),
    ]
    table = create(layout)
    table.append([{"id": i, "doc": given} for i, (given, _) in enumerate(cases)])
    assert column(table) == [text for _, text in cases]
    assert table.schema.field("doc").type == (pa.json_() if hasattr(pa, "json_") else pa.string())
    assert table.verify(deep=True).ok


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("Oslo", "JSON text, in which a string has double quotes: expected a value at character 1"),
        ('{"a": 1, "a": 2}', 'key "a" twice'),
        ("", "expected a value"),
        ("[" * 1001 + "]" * 1001, "nested more than 1000"),
        ({"a": {1, 2}}, "cannot hold a set"),
        ({"a": "\ud800"}, "surrogate"),
        (10**40, "more than 38 digits"),
        (Decimal("1e999999999"), "more than 38 digits"),
    ],
    ids=lambda value: str(value)[:20].encode("ascii", "ignore").decode(),
)
def test_a_bad_value_is_refused_with_its_row(create, value, complaint):
    table = create()
    with pytest.raises(InvalidArgument, match=f"row 1 .*doc.*{complaint}"):
        table.append([{"id": 1, "doc": {}}, {"id": 2, "doc": value}])
    assert table.latest_snapshot_id is None


def test_typed_columns_keep_their_types(create):
    table = create()
    table.append(pa.table({"id": [1], "doc": [{**TYPED, "nothing": None}]}))
    table.append(pl.DataFrame({"id": [2], "doc": [TYPED]}))
    table.append(pd.DataFrame({"id": [3], "doc": [TYPED]}))
    assert typed_values(table) == [list(TYPED.values())] * 3
    broken = pa.table({"id": [4], "doc": [{"metadata": b"\x01\x00\x00", "value": b"\x18\x01"}]})
    with pytest.raises(InvalidArgument, match="cut short"):
        table.append(broken)


def random_value(rng, depth=0):
    keys = ["age", "city", "tags", "geo", "lat", "ok", "items", "n", "any", "other"]
    kind = rng.random() + depth / 5
    if kind < 0.7:
        return {key: random_value(rng, depth + 1) for key in rng.sample(keys, rng.randrange(6))}
    if kind < 0.9:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return rng.choice([None, True, False, "Oslo", "x" * 70, 30, -7, 2**40, 1.5, 59.125])


MISSING = object()


def at(value, steps):
    for step in steps:
        fits = isinstance(value, list) and step < len(value) if isinstance(step, int) else isinstance(value, dict)
        if not fits or (isinstance(step, str) and step not in value):
            return MISSING
        value = value[step]
    return value


@in_every_layout
@pytest.mark.parametrize("keys", [[], ["id"]], ids=["append", "key"])
def test_paths_agree_with_a_model(create, layout, keys):
    rng, table, model = random.Random(7), create({**layout, "read.batch-size": 64}, keys), {}
    for first in 0, 100 if keys else 300:
        added = {first + i: MISSING if i % 17 == 0 else random_value(rng) for i in range(300)}
        rows = [{"id": id, "doc": None if doc is MISSING else json.dumps(doc)} for id, doc in added.items()]
        (table.upsert if keys else table.append)(rows)
        model |= added
    paths = [[], ["age"], ["other"], ["tags"], ["tags", 1], ["geo"], ["geo", "lat"], ["geo", "n"], ["age", "ok"]]
    paths += [[0], ["items", 0, "n"], ["items", 1, "any", "city"], ["items", 0]]
    names = ["doc" + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps) for steps in paths]
    together = table.scan(columns=["id", *names[1:]]).to_arrow().to_pylist()
    for steps, name in zip(paths, names, strict=True):
        want = {id: at(doc, steps) for id, doc in sorted(model.items())}
        got = column(table, name)
        assert [MISSING if text is None else json.loads(text) for text in got] == list(want.values()), name
        assert not steps or [row[name] for row in sorted(together, key=lambda row: row["id"])] == got
        for kind, cls in ("BIGINT", int), ("STRING", str), ("BOOLEAN", bool):
            assert column(table, f"{name}::{kind}") == [v if type(v) is cls else None for v in want.values()], name
        numbers = {id: value for id, value in want.items() if type(value) in (int, float)}
        assert ids(table, f"{name} > 1.5") == [id for id, value in numbers.items() if value > 1.5]
        assert ids(table, f"{name} NOT IN (30, 1.5)") == [id for id, v in numbers.items() if v not in (30, 1.5)]
        assert ids(table, f"{name} = 'Oslo' OR {name}") == [id for id, v in want.items() if v == "Oslo" or v is True]
        assert ids(table, f"{name} IS NULL") == [id for id, value in want.items() if value is MISSING]


@in_every_layout
def test_numbers_compare_exactly(create, layout):
    table, big = create(layout), 2**53
    ages = [big, big + 1, f"{big}.5", "0.1", "1e-1", '"5"']
    table.append([{"id": i, "doc": f'{{"age": {age}}}'} for i, age in enumerate(ages)])
    assert ids(table, f"doc.age = {big + 1}") == [1]
    assert ids(table, f"doc.age > {big}") == [1, 2]
    assert ids(table, "doc.age = 0.1") == ids(table, pc.field("doc", "age") == 0.1) == [3, 4]
    assert ids(table, "(doc.age < 1) IS NULL") == [5]
    scan = table.scan(columns=["id"], filter="(doc.age >= 1) IS NOT TRUE OR doc.at > TIMESTAMP '2024-01-01 00:00:00Z'")
    assert pickle.loads(pickle.dumps(scan)).to_arrow()["id"].to_pylist() == [3, 4, 5]


def test_only_the_path_is_decoded(create):
    table = create({**SHREDDED, "file.compression": "none"})
    table.append([{"id": i, "doc": {"age": i, "city": "Oslo", "geo": {"ok": True}, "rest": [i]}} for i in range(99)])
    (path,) = data_files(table)
    group, data = pq.ParquetFile(path).metadata.row_group(0), bytearray(path.read_bytes())
    for chunk in map(group.column, range(group.num_columns)):
        if chunk.path_in_schema != "id" and ".age." not in chunk.path_in_schema and ".ok." not in chunk.path_in_schema:
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            data[start : start + chunk.total_compressed_size] = b"\xff" * chunk.total_compressed_size
    path.write_bytes(data)
    assert column(table, "doc.age::BIGINT AS age", filter="doc.geo.ok AND doc.age < 3") == [0, 1, 2]
    assert column(table, "doc.age", limit=2) == ["0", "1"]
    for needs_more in "doc", "doc.city", "doc.rest":
        with pytest.raises(paimon_go.Corrupt, match=path.name):
            column(table, needs_more)
    assert not table.verify(deep=True).ok


def test_paths_can_be_named_and_narrowed_further(create):
    table = create(SHREDDED)
    table.append([{"id": i, "n": i, "doc": {"age": i, "a b": i}} for i in range(4)])
    columns = ["doc.age::INT AS age", "doc.age::INT AS again", 'doc."a b"', "doc", "id"]
    rows = table.scan(columns=columns, filter=pc.field("n") * 2 == 6).to_arrow().to_pylist()
    assert rows == [{"age": 3, "again": 3, 'doc."a b"': "3", "doc": '{"a b":3,"age":3}', "id": 3}]
    scan = table.scan(columns=["id", "doc.age::INT AS age"], limit=3)
    assert scan.to_polars_lazy().filter(pl.col("age") > 1).select("id").collect().rows() == [(2,)]
    assert scan.count() == 3
    assert ids(table, [(("doc", "age"), ">", 2)]) == ids(table, pc.field("doc", "age") > 2) == [3]
    assert ids(table, [(("doc", "age"), "in", [1.0, 2.5])]) == [1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("doc.a::TIME", "type must be"), ("doc[-1]", "index"), ("doc.a b", "AS or the end"), ("n.a", "no column")],
)
def test_a_bad_path_is_explained(create, text, complaint):
    with pytest.raises(InvalidArgument, match=complaint):
        create().scan(columns=[text])


@in_every_layout
def test_variants_lie_at_any_depth(create, layout):
    variant = paimon_go.variant()
    inner = pa.struct({"n": pa.int32(), "doc": variant})
    table = create(layout, r=inner, a=pa.list_(variant), m=pa.map_(pa.string(), pa.list_(inner)))
    table.append(
        [
            {
                "id": 1,
                "r": {"n": 1, "doc": {"k": [7]}},
                "a": [{"k": 1}, None, "2"],
                "m": {"x": [{"doc": [TYPED["day"]]}]},
            },
            {"id": 2, "r": {"n": 2}},
            {"id": 3},
        ]
    )
    assert column(table, "r") == [{"n": 1, "doc": '{"k":[7]}'}, {"n": 2, "doc": None}, None]
    assert column(table, "a") == [['{"k":1}', None, "2"], None, None]
    assert column(table, "m") == [[("x", [{"n": None, "doc": '["2024-02-29"]'}])], None, None]
    assert column(table, "r.doc.k", filter="r.n > 0") == ["[7]", None]
    assert ids(table, "r.doc.k[0] = 7") == [1]
    assert table.scan().to_polars()["a"].dtype == pl.List(pl.String)
    copy = create.catalog.create_table("db.copy", table.schema)
    copy.append(table.scan())
    assert copy.scan().to_arrow() == table.scan().to_arrow()
    assert copy.copy(BINARY).schema == table.schema
    table.add_column("later", variant)
    assert column(table, "later.k") == [None] * 3


@pytest.mark.filterwarnings("ignore::paimon_go.PaimonWarning")
def test_a_variant_within_a_column_stops_no_query_or_change(create):
    table = create(n=pa.int64(), a=pa.list_(paimon_go.variant()))
    table.append([{"id": 1, "n": 0, "a": [{"k": 1}]}, {"id": 2, "n": 0}])
    assert ids(table, pc.sin(pc.field("id")) < 0.9) == [1]
    assert table.scan(filter="id = 1").to_polars_lazy().collect()["a"].to_list() == [['{"k":1}']]
    assert table.scan(filter="id = 9").to_polars_lazy().collect().height == 0
    create.catalog.sql("INSERT INTO db.t SELECT id + 2, n, a FROM db.t")
    create.catalog.sql("UPDATE db.t SET n = n + id")
    create.catalog.sql("DELETE FROM db.t WHERE id = 2")
    table.update({"a": [[5]]}, "id = 4", schema_mode="merge")
    assert (column(table, "n"), column(table, "a")) == ([1, 3, 4], [['{"k":1}'], ['{"k":1}'], ["[5]"]])


def test_the_values_of_a_map_may_be_variants_or_vectors(create):
    vectors = pa.map_(pa.string(), paimon_go.vector(pa.float32(), 2))
    table = create(m=pa.map_(pa.string(), paimon_go.variant()), e=pa.list_(vectors))
    table.append([{"id": 1, "m": {"x": {"k": 1}}, "e": [{"y": [1, 2]}]}])
    assert (column(table, "m"), column(table, "e")) == ([[("x", '{"k":1}')]], [[[("y", [1, 2])]]])
    assert table.schema.field("e").type.value_type.item_type == pa.list_(pa.float32(), 2)
    for name, schema in {"table": table.schema, "rows": table.scan().to_arrow().schema}.items():
        copy = create.catalog.create_table(f"db.copy_of_{name}", schema)
        assert copy.schema == table.schema
        assert copy.schema.field("m").type.item_field.metadata[b"paimon.type"] == b"VARIANT"
        assert copy.schema.field("e").type.value_type.item_field.metadata[b"paimon.type"] == b"VECTOR"
    create.catalog.sql("UPDATE db.t SET id = 2")
    assert create.catalog.sql("SELECT id, m['x']->>'k' AS k FROM db.t").to_pylist() == [{"id": 2, "k": "1"}]
    assert table.scan().to_reader().read_all().equals(table.scan().to_arrow())


@pytest.mark.parametrize("keys", [[], ["id"]], ids=["append", "key"])
def test_rewrites_keep_the_bytes(create, keys):
    table = create({"bucket": 1} if keys else {}, keys)
    write = table.upsert if keys else table.append
    write([{"id": 1, "doc": TYPED}, {"id": 9}])
    stored = column(table.copy(BINARY))[0]
    write([{"id": 2, "doc": TYPED}])
    table.update({"n": 1}, where="doc.ratio = -0.5")
    table.update({"doc": pc.field("doc"), "n": 2}, where="id = 1")
    table.delete(where="id = 9")
    table.merge([{"id": 3, "doc": TYPED}], on=["id"])
    write([{"id": 4}, {"id": 5}])
    table.update({"doc": TYPED}, where="id = 4")
    table.merge([{"id": 5, "doc": TYPED}], on=["id"], update={"doc": pc.field("source", "doc")})
    table.compact()
    table.overwrite(table.scan())
    assert column(table.copy(BINARY)) == [stored] * 5
    assert typed_values(table) == [list(TYPED.values())] * 5


@pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")
def test_sql_reads_json_and_keeps_what_it_moves(create):
    table, other = create(SHREDDED), create(name="other")
    table.append([{"id": 1, "doc": TYPED}, {"id": 2, "doc": {"age": 30}}])
    sql = create.catalog.sql
    assert sql("SELECT id FROM db.t WHERE (doc->>'age')::INT = 30").to_pylist() == [{"id": 2}]
    sql("DELETE FROM db.t WHERE (doc->>'age') = '30'")
    sql("UPDATE db.t SET n = 1")
    assert typed_values(table) == [list(TYPED.values())]
    sql("""INSERT INTO db.other VALUES (1, '{"a": [1]}', 0)""")
    with pytest.warns(paimon_go.PaimonWarning, match="VARIANT as JSON"):
        sql("UPDATE db.other SET doc = json_object('b', doc->'a')")
    assert column(other) == ['{"b":[1]}']
    sql("CREATE TABLE db.made (id INT, doc VARIANT, e VECTOR<FLOAT, 2>)")
    sql("INSERT INTO db.made VALUES (1, {'a': 1}, [1, 2])")
    assert sql("SELECT doc, array_inner_product(e, e) AS p FROM db.made").to_pylist() == [{"doc": '{"a":1}', "p": 5}]


@pytest.mark.filterwarnings("ignore::paimon_go.PaimonWarning")
@pytest.mark.parametrize("keys", [[], ["id"]], ids=["append", "key"])
def test_a_rewrite_is_no_change(create, keys):
    table = create({"bucket": 1} if keys else {}, keys)
    write = table.upsert if keys else table.append
    write([{"id": 1, "doc": '{"z": 1, "geo": {"lat": 59.5}, "age": 3}'}, {"id": 2, "doc": {"day": TYPED["day"]}}])
    before = column(table.copy(BINARY))
    table.alter_options(SHREDDED)
    table.overwrite(table.scan())
    assert column(table.copy(BINARY)) != before
    assert "typed_value" in str(pq.ParquetFile(data_files(table)[0]).schema)
    for mode in "exact", "net", "diff":
        assert table.audit_log(between=(1, 2), mode=mode).count() == 0
    # The text is the same, but it is a date no more.
    last = table.update({"doc": {"day": "2024-02-29"}}, where="id = 2")
    for mode in "exact", "net":
        changes = table.audit_log(between=(1, last), mode=mode, columns=["doc.day::DATE AS day"]).to_arrow()
        assert changes["day"].to_pylist() == [TYPED["day"], None]
    assert table.audit_log(between=(2, last), mode="exact", filter="doc.day = '2024-02-29'").count() == 1
    assert column(table, "doc.day::DATE", snapshot=1) == [None, TYPED["day"]]
    if keys:
        assert '{"day":"2024-02-29"}' in table.blame().to_arrow().to_pylist()[-1].values()
        assert table.system_table("binlog", columns=["doc"]).to_arrow()["doc"][1].as_py() == ['{"day":"2024-02-29"}']


@in_every_layout
def test_a_partial_update_takes_a_variant_whole(create, layout):
    table = create({**layout, "merge-engine": "partial-update", "bucket": 1}, ["id"])
    table.upsert([{"id": 1, "doc": {"age": 1}}, {"id": 2, "doc": {"age": 2}}])
    table.upsert([{"id": 1, "doc": {"city": "Oslo"}}, {"id": 2, "n": 1}])
    assert column(table, "doc.age::INT") == [None, 2]
    assert ids(table, "doc.age > 0") == [2]


def test_frames_and_followers_get_json(create):
    table = create(SHREDDED)
    table.append([{"id": 1, "doc": {"age": 1}}, {"id": 2}])
    frame = table.scan().to_pandas()
    assert (frame["doc"][0], pd.isna(frame["doc"][1])) == ('{"age":1}', True)
    for rows in table.scan().to_polars(), table.scan().to_polars_lazy().collect():
        assert rows["doc"].str.json_path_match("$.age").to_list() == ["1", None]
    table.append(frame)
    table.append(table.scan(snapshot=1).to_polars())
    assert column(table) == ['{"age":1}'] * 3 + [None] * 3
    first = next(iter(table.follow(start=0, columns=["doc.age::INT"])))
    assert first.to_arrow().column(0).to_pylist() == [1, None]
    assert '{"age":1}' in repr(table.scan())


def test_a_text_column_takes_a_scan_of_variants(create):
    table, texts = create(), create(name="texts", doc=pa.string())
    table.append([{"id": 1, "doc": [TYPED["day"]]}])
    texts.append(table.scan(columns=["id", "doc"]))
    assert column(texts) == ['["2024-02-29"]']


@pytest.mark.parametrize("schema", ["{", '"INT"', json.dumps(row_of(doc="TIME"))])
def test_a_bad_shredding_schema_is_refused_by_name(create, schema):
    with pytest.raises(InvalidArgument, match=r"variant\.shreddingSchema"):
        create({"variant.shreddingSchema": schema})
    with pytest.raises(InvalidArgument, match=r"variant\.shreddingSchema"):
        create().copy({"variant.shreddingSchema": schema}).append([{"id": 1}])


def test_inference_follows_its_options(create):
    limits = {"variant.shredding.maxSchemaDepth": 1, "variant.shredding.minFieldCardinalityRatio": 0.5}
    table = create({**LAYOUTS["inferred"], **limits})
    table.append([{"id": i, "doc": {"a": i, "deep": {"b": 1}, f"rare{i}": 1}} for i in range(4)])
    (path,) = data_files(table)
    leaves = [leaf.path.removeprefix("doc.") for leaf in pq.ParquetFile(path).schema if leaf.path.startswith("doc")]
    assert leaves == ["metadata", "value", "typed_value.a.value", "typed_value.a.typed_value", "typed_value.deep.value"]
