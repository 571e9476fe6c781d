"""Whatever people have arrives whole, or is refused with its column's name."""

import datetime as dt
import io
import itertools
import random
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import paimon_go

UTC = dt.timezone.utc
PAIRS = pa.schema([("id", pa.int32()), ("name", pa.string())])
ROWS = [{"id": 1, "name": "a"}, {"id": 2, "name": None}]
names = (f"db.t{n}" for n in itertools.count())


def table_of(catalog, kind, **options):
    return catalog.create_table(next(names), pa.schema([("c", kind)]), options=options)


class OnlyStream:
    def __arrow_c_stream__(self, requested_schema=None):
        return pa.Table.from_pylist(ROWS).__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize(
    "make",
    [
        lambda: pa.Table.from_pylist(ROWS).select(["name", "id"]),
        lambda: pa.RecordBatch.from_pylist(ROWS),
        lambda: pa.Table.from_pylist(ROWS).to_reader(max_chunksize=1),
        lambda: iter(pa.Table.from_pylist(ROWS).to_batches(max_chunksize=1)),
        lambda: pd.DataFrame(ROWS, index=[7, 3]),
        lambda: pd.DataFrame(ROWS).set_index("id"),
        lambda: pd.DataFrame({"id": [1.0, 2.0], "name": pd.Categorical(["a", None])}),
        lambda: pl.DataFrame(ROWS),
        lambda: pl.DataFrame(ROWS).cast({"name": pl.Categorical}),
        OnlyStream,
        lambda: (pa.Table.from_pylist([row]) for row in ROWS),
        lambda: pl.DataFrame(ROWS).iter_slices(1),
        lambda: [pd.DataFrame(ROWS[:1]), pa.RecordBatch.from_pylist(ROWS[1:])],
        lambda: [{"id": 1, "name": "a"}, {"id": 2}],
        lambda: {"id": [1, 2], "name": ["a", None]},
    ],
)
def test_every_form_of_data(paimon_catalog, make):
    table = paimon_catalog.create_table("db.t", PAIRS)
    assert table.append(make()) == 1
    assert table.scan().to_arrow().to_pylist() == ROWS


def test_chunks_need_not_agree_in_their_types(paimon_catalog):
    schema = pa.schema([("id", pa.int32()), ("price", pa.float64()), ("note", pa.string())])
    table = paimon_catalog.create_table("db.t", schema)
    with pd.read_csv(io.StringIO("id,price,note\n1,2,\n,2.5,a\n3,,\n"), chunksize=1) as chunks:
        assert table.append(chunks) == 1
    assert table.scan().to_arrow().to_pydict() == {
        "id": [1, None, 3],
        "price": [2, 2.5, None],
        "note": [None, "a", None],
    }


@pytest.mark.parametrize(
    ("second", "named"),
    [(pa.table({"id": [1.5]}), '"id" is INT'), (pa.table({"name": ["a"]}), "the columns"), ({"id": 2}, "not dict")],
)
def test_a_bad_chunk_ends_the_write_before_the_rest_is_read(paimon_catalog, second, named):
    table, good = paimon_catalog.create_table("db.t", PAIRS), pa.table({"id": [1]})
    chunks = iter([good, second, *[good] * 10])
    with pytest.raises(paimon_go.InvalidArgument, match=named):
        table.append(chunks)
    assert next(chunks) is good
    assert table.latest_snapshot_id is None


@pytest.mark.parametrize("keys", [2, [2], "id = 2"])
def test_delete_says_what_keys_look_like(paimon_catalog, keys):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"])
    table.upsert(ROWS)
    with pytest.raises(paimon_go.InvalidArgument, match=r"keys must be rows such as.*table.scan\(filter="):
        table.delete(keys)
    table.delete(table.scan(filter="id = 2"))
    assert table.scan().to_arrow().to_pylist() == ROWS[:1]


def test_values_that_convert_without_loss(paimon_catalog):
    noon = dt.datetime(1969, 12, 31, 12)
    pair = pa.struct([("a", pa.int8()), ("b", pa.string())])
    for kind, given, expected in [
        (pa.int8(), pa.array([-128, None, 127]), [-128, None, 127]),
        (pa.int64(), pa.array([2**63 - 1], pa.uint64()), [2**63 - 1]),
        (pa.int32(), pa.array([1.0, float("nan")]), [1, None]),
        (pa.int32(), pa.nulls(2), [None, None]),
        (pa.int32(), pa.array([Decimal("3.00")]), [3]),
        (pa.int8(), pa.DictionaryArray.from_arrays([1, None, 1], [1000, 5]), [5, None, 5]),
        (pa.int16(), pa.RunEndEncodedArray.from_arrays([2, 3, 5], [7, None, 9]).slice(1, 3), [7, None, 9]),
        (pa.float32(), pa.array([0.5, float("inf")]), [0.5, float("inf")]),
        (pa.float32(), pa.array([1, 0xC000], pa.uint16()).view(pa.float16()), [2.0**-24, -2.0]),
        (pa.float64(), pa.array([2**53]), [2.0**53]),
        (pa.decimal128(5, 2), pa.array([-999, 1]), [Decimal("-999.00"), Decimal("1.00")]),
        (pa.decimal128(5, 2), pa.array([0.1]), [Decimal("0.10")]),
        (pa.decimal128(5, 2), pa.array([Decimal("1.2300")], pa.decimal256(50, 4)), [Decimal("1.23")]),
        (pa.bool_(), pa.array([True, False, None, True]).slice(1), [False, None, True]),
        (pa.string(), pa.array(["no", "a", "bc"]).slice(1), ["a", "bc"]),
        (pa.string(), pa.array(["é" * 20, None], pa.large_string()), ["é" * 20, None]),
        (pa.string(), pa.array(["x", "é" * 20, None], pa.string_view()).slice(1), ["é" * 20, None]),
        (pa.string(), pa.array([float("nan")]), [None]),
        (pa.binary(), pa.array([b"ab"], pa.binary(2)), [b"ab"]),
        (pa.timestamp("s"), pa.array([noon], pa.timestamp("ns")), [noon]),
        (pa.timestamp("ns"), pa.array([noon], pa.timestamp("s")), [noon]),
        (pa.timestamp("ms", "UTC"), pa.array([0], pa.timestamp("s", "+02:00")), [dt.datetime.fromtimestamp(0, UTC)]),
        (pa.date32(), pa.array([dt.datetime(1969, 1, 2)], pa.timestamp("ns")), [dt.date(1969, 1, 2)]),
        (pa.time32("ms"), pa.array([dt.time(1, 2, 3, 4000)]), [dt.time(1, 2, 3, 4000)]),
        (pa.list_(pa.int8()), pa.array([[999], [1, None], None, []]).slice(1), [[1, None], None, []]),
        (pa.list_(pa.int8()), pa.array([[1, 2], [3, 4]], pa.list_(pa.int64(), 2)).slice(1), [[3, 4]]),
        (pa.list_(pa.int8()), pa.array([[1], [2, 3]], pa.large_list_view(pa.int64())).slice(1), [[2, 3]]),
        (pair, pa.array([{"a": 999}, {"a": 1}, None]).slice(1), [{"a": 1, "b": None}, None]),
    ]:
        table = table_of(paimon_catalog, kind)
        table.append(pa.table({"c": given}))
        assert table.scan().to_arrow()["c"].to_pylist() == expected, (kind, given)


def test_python_objects_take_the_tables_shape(paimon_catalog):
    nanos = pd.Timestamp("2024-01-01 00:00:00.000000001")
    deep = pa.list_(pa.struct([("m", pa.map_(pa.int32(), pa.float32()))]))
    for kind, given, expected in [
        (pa.float32(), [0.1, None], pa.array([0.1, None], pa.float32()).to_pylist()),
        (pa.decimal128(30, 1), [10**25, 0.5, Decimal(2)], [10**25, Decimal("0.5"), 2]),
        (pa.timestamp("ns"), [nanos, pd.NaT], [nanos, None]),
        (deep, [[{"m": {1: 0.5}}, {"m": [(2, None)]}, {}, None], None], None),
    ]:
        table = table_of(paimon_catalog, kind)
        table.append([{"c": value} for value in given])
        expected = expected or [[{"m": [(1, 0.5)]}, {"m": [(2, None)]}, {"m": None}, None], None]
        assert table.scan().to_arrow()["c"].to_pylist() == expected


def test_a_lossy_value_is_refused_by_column_and_nothing_is_left(paimon_catalog):
    required = pa.struct([pa.field("a", pa.int8(), nullable=False)])
    for kind, given in [
        (pa.int8(), [128]),
        (pa.int64(), [1.5]),
        (pa.int64(), [2.0**63]),
        (pa.int64(), [2**70]),
        (pa.int64(), pa.array([2**63], pa.uint64())),
        (pa.int64(), ["1"]),
        (pa.int64(), [True]),
        (pa.int64(), [1, "a"]),
        (pa.float32(), pa.array([0.1])),
        (pa.float32(), [0.123456789012]),
        (pa.float64(), [2**53 + 1]),
        (pa.decimal128(5, 2), [Decimal("1.234")]),
        (pa.decimal128(5, 2), pa.array([1000])),
        (pa.decimal128(5, 2), pa.array([float("inf")])),
        (pa.string(), [1]),
        (pa.string(), [b"\xff"]),
        (pa.binary(2), [b"abc"]),
        (pa.timestamp("ms"), [dt.datetime(2024, 1, 1, microsecond=1)]),
        (pa.timestamp("us"), [pd.Timestamp("2024-01-01 00:00:00.000000001")]),
        (pa.timestamp("ns"), [dt.datetime(3000, 1, 1)]),
        (pa.timestamp("us"), [dt.datetime(2024, 1, 1, tzinfo=UTC)]),
        (pa.timestamp("us", "UTC"), [dt.datetime(2024, 1, 1)]),
        (pa.timestamp("us", "UTC"), [dt.datetime(2024, 1, 1, tzinfo=UTC), dt.datetime(2024, 1, 1)]),
        (pa.date32(), [dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 5)]),
        (pa.time32("ms"), [dt.time(microsecond=1)]),
        (pa.list_(pa.int8()), [[1, 300]]),
        (pa.list_(pa.string()), ["abc"]),
        (pa.map_(pa.string(), pa.int8()), [{None: 1}]),
        (required, [{"a": None}]),
        (required, [{"a": 1, "other": 2}]),
    ]:
        table = table_of(paimon_catalog, kind)
        with pytest.raises(paimon_go.InvalidArgument, match=r"""column ["']c\b"""):
            table.append({"c": given})
        assert [path.name for path in Path(table.location).iterdir()] == ["schema"], (kind, given)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ([{"id": 1, "nmae": "a"}], "nmae"),
        ([{"id": None}], '"id" cannot be null'),
        ([{"name": "a"}], 'lacks the column "id"'),
        (pa.table([[1], [2]], ["id", "id"]), '"id" twice'),
        ({"id": 1}, "put it in a list"),
        ([1], "each row"),
        ("rows", "data must be"),
        (pa.RecordBatchReader.from_batches(PAIRS, [pa.record_batch({"id": ["a"], "name": [1]})]), "utf8|schema"),
    ],
)
def test_wrong_data(paimon_catalog, data, named):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"])
    with pytest.raises(ValueError, match=named):
        table.upsert(data)
    assert table.latest_snapshot_id is None


def test_an_exception_in_a_reader_comes_back_as_itself(paimon_catalog):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"], options={"write-buffer-size": "1 b"})
    failure = ZeroDivisionError("mine")

    def batches():
        yield from [pa.RecordBatch.from_pylist(ROWS, PAIRS)] * 3
        raise failure

    with pytest.raises(ZeroDivisionError) as raised:
        table.upsert(pa.RecordBatchReader.from_batches(PAIRS, batches()))
    assert raised.value is failure
    assert [path.name for path in Path(table.location).rglob("*") if path.is_file()] == ["schema-0"]


def random_value(rng, kind):
    if rng.random() < 0.2:
        return None
    if pa.types.is_struct(kind):
        return {field.name: random_value(rng, field.type) for field in kind}
    if pa.types.is_map(kind):
        return [(str(n), random_value(rng, kind.item_type)) for n in range(rng.randrange(3))]
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_type) for _ in range(rng.randrange(3))]
    number = rng.randrange(-100, 100)
    if pa.types.is_decimal(kind):
        return Decimal(number).scaleb(kind.precision - kind.scale - 3)
    return {pa.string(): "é" * abs(number), pa.bool_(): number > 0}.get(kind, number)


@pytest.mark.parametrize("codec", ["zstd", "snappy", "lz4", "gzip", "none"])
def test_pyarrow_reads_our_files(paimon_catalog, codec):
    rng = random.Random(codec)
    inner = pa.struct([("a", pa.list_(pa.list_(pa.int16()))), ("b", pa.map_(pa.string(), pa.bool_()))])
    kinds = [pa.bool_(), pa.int8(), pa.float32(), pa.string(), pa.date32(), pa.timestamp("ns"), pa.list_(inner)]
    kinds += [pa.decimal128(9, 2), pa.decimal128(18, 2), pa.decimal128(19, 0), pa.decimal128(38, 10), inner]
    some = pa.table({f"c{n}": pa.array([random_value(rng, k) for _ in range(300)], k) for n, k in enumerate(kinds)})
    # Enough rows for several pages, in which one column outgrows its dictionary and one is all null at first.
    data = some.take([rng.randrange(300) for _ in range(45_000)] if codec == "zstd" else list(range(300)))
    rows = range(len(data))
    data = data.append_column("late", pa.array(["x" * 200 + str(n if n > 25_000 else 0) for n in rows]))
    data = data.append_column("sparse", pa.array([n if n > 25_000 else None for n in rows], pa.int64()))
    table = paimon_catalog.create_table("db.t", data.schema, options={"file.compression": codec})
    table.append(data)
    (path,) = Path(table.location).glob("bucket-0/*.parquet")
    assert pq.read_table(path, page_checksum_verification=True).cast(data.schema).equals(data)
    assert table.scan().to_arrow().equals(data)
    assert table.scan(filter="sparse = 30000").count() == (codec == "zstd")
    file = pq.ParquetFile(path)
    assert file.schema_arrow.field(0).metadata == {b"PARQUET:field_id": b"0"}
    assert file.schema.column(5).physical_type == "INT96"
    assert file.metadata.row_group(0).column(1).has_column_index
