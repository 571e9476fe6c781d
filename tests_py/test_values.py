"""A value arrives as it was meant, or is refused with its column, its row and itself: in rows, filters, partition
values and `assert_changes` alike."""

import datetime as dt
import math
import operator
import os
import random
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import paimon_go
from paimon_go.testing import assert_changes
from random_values import (
    NESTED,
    OBJECT_CONTAINERS,
    SCALARS,
    TYPED_CONTAINERS,
    arrow,
    draw,
    misfits,
    plain,
    spell,
    spellings,
)

# Another seed searches elsewhere.
SEED = os.environ.get("VALUE_TEST_SEED", "1")
KINDS = {f"c{n}": kind for n, kind in enumerate(SCALARS + NESTED)}
UTC = dt.timezone.utc


def create(catalog, kind, **arguments):
    return catalog.create_table(f"db.t{uuid.uuid4().hex}", pa.schema({"c": kind, "n": pa.int64()}), **arguments)


def stored(catalog, kind, data):
    table = create(catalog, kind)
    table.append(data)
    return table.scan().to_arrow()["c"].to_pylist()


@pytest.mark.parametrize("container", [*OBJECT_CONTAINERS, *TYPED_CONTAINERS])
def test_every_type_arrives_from_every_container(paimon_catalog, container):
    rng = random.Random(SEED + container)
    meant = {name: [draw(rng, kind) for _ in range(14)] for name, kind in KINDS.items()}
    spelled = {name: [spell(rng, value, KINDS[name]) for value in meant[name]] for name in KINDS}

    def data():
        if container in OBJECT_CONTAINERS:
            return OBJECT_CONTAINERS[container](spelled)
        return TYPED_CONTAINERS[container](pa.table({name: arrow(meant[name], kind) for name, kind in KINDS.items()}))

    table = paimon_catalog.create_table("db.t", pa.schema(KINDS))
    table.append(data())
    rows = table.scan().to_arrow()
    for name, kind in KINDS.items():
        if container != "pandas rows" or kind in SCALARS:
            assert plain(rows[name]) == meant[name], (kind, spelled[name])
    assert_changes(table, data())


@pytest.mark.parametrize("kind", SCALARS + NESTED, ids=str)
def test_a_misfit_among_good_values_is_refused_by_column_and_row(paimon_catalog, kind):
    rng, table = random.Random(SEED + str(kind)), create(paimon_catalog, kind)
    for misfit in misfits(kind):
        values, row = [spell(rng, draw(rng, kind), kind) for _ in range(6)], rng.randrange(7)
        values.insert(row, misfit)
        container = rng.choice(list(OBJECT_CONTAINERS))
        with pytest.raises(paimon_go.InvalidArgument, match=rf"^row {row} \(counting from 0\): the column .c\b"):
            table.append(OBJECT_CONTAINERS[container]({"c": values}))
            pytest.fail(f"{misfit!r} was taken from {container}")
    assert table.latest_snapshot_id is None


@pytest.mark.parametrize("kind", SCALARS, ids=str)
def test_a_filter_finds_a_value_in_every_spelling(paimon_catalog, kind):
    rng, table = random.Random(SEED + str(kind)), create(paimon_catalog, kind)
    values = [draw(rng, kind, 0) for _ in range(5)]
    if pa.types.is_temporal(kind) and not pa.types.is_time(kind):
        values.append(values[0] + plain(pa.chunked_array([pa.array([1], kind)]))[0])
    table.append({"c": arrow(values, kind), "n": range(len(values))})

    def found(*comparison):
        return sorted(table.scan(filter=[("c", *comparison)]).to_arrow()["n"].to_pylist())

    for way in spellings(values[0], kind):
        name, test = rng.choice([("<", operator.lt), (">=", operator.ge), ("!=", operator.ne)])
        assert found("=", way) == [n for n, value in enumerate(values) if value == values[0]], repr(way)
        assert found(name, way) == [n for n, value in enumerate(values) if test(value, values[0])], repr(way)
        listed = [way, rng.choice(spellings(values[1], kind)), rng.choice([None, pd.NA])]
        assert found("in", listed) == [n for n, value in enumerate(values) if value in values[:2]], listed


@pytest.mark.parametrize("kind", [kind for kind in SCALARS if not pa.types.is_binary(kind)], ids=str)
def test_a_partition_value_selects_its_partition_or_is_refused(paimon_catalog, kind):
    rng, table = random.Random(SEED + str(kind)), create(paimon_catalog, kind, partition_keys=["c"])
    values = [draw(rng, kind, 0) for _ in range(3)]
    # What the misfits would become if they were rounded, and null, must stay.
    values += [None, 0] if not pa.types.is_string(kind) and not pa.types.is_boolean(kind) else [None]
    values = list(dict.fromkeys(values))
    table.append({"c": arrow(values, kind)})
    for misfit in [*misfits(kind), *([] if pa.types.is_floating(kind) else [math.nan])]:
        # A partition's value may also be given as its directory spells it.
        if not pa.types.is_temporal(kind) and type(misfit) in (str, bool, int, float, dt.date) and misfit == misfit:
            continue
        with pytest.raises(paimon_go.InvalidArgument, match="partition column 'c'"):
            table.overwrite([], {"c": misfit})
    for way in rng.sample(spellings(values[0], kind), 2):
        table.overwrite([{"n": 1}], {"c": way})
        rows = table.scan().to_arrow()
        assert dict(zip(plain(rows["c"]), plain(rows["n"]), strict=True)) == {**dict.fromkeys(values), values[0]: 1}
        assert len(rows) == len(values)


@pytest.mark.parametrize(
    ("kind", "given", "meant"),
    [
        (pa.string(), 20240310, "20240310"),
        (pa.string(), dt.date(2024, 3, 10), "2024-03-10"),
        (pa.string(), True, "true"),
        (pa.bool_(), "TRUE", True),
        (pa.bool_(), 0, False),
        (pa.int32(), "07", 7),
        (pa.float32(), "0.1", np.float32(0.1)),
        (pa.decimal128(5, 2), "1.5", Decimal("1.50")),
        (pa.int32(), pd.NA, None),
    ],
)
def test_a_partition_value_may_be_spelled_as_in_its_directory(paimon_catalog, kind, given, meant):
    table = create(paimon_catalog, kind, partition_keys=["c"])
    table.overwrite([{"n": 1}], {"c": given})
    assert table.scan().to_arrow().to_pylist() == [{"c": meant, "n": 1}]


@pytest.mark.parametrize(
    ("kind", "given"),
    [(pa.string(), 1.0), (pa.bool_(), 2), (pa.int32(), "x"), (pa.int32(), "1.5"), (pa.int32(), dt.date(2024, 1, 1))],
)
def test_a_partition_value_is_never_guessed_at(paimon_catalog, kind, given):
    with pytest.raises(paimon_go.InvalidArgument, match="cannot be"):
        create(paimon_catalog, kind, partition_keys=["c"]).overwrite([], {"c": given})


@pytest.mark.parametrize(
    ("kind", "comparison", "message"),
    [
        (pa.int32(), ("in", [dt.date(2024, 1, 1)]), "2024-01-01"),
        (pa.timestamp("us"), ("in", [5]), "int64 5"),
        (pa.timestamp("us", "UTC"), ("in", [dt.datetime(2024, 1, 1)]), "zone"),
        (pa.date32(), ("=", "yesterday"), "yesterday"),
        (pa.bool_(), ("in", [2]), "True or False"),
        (pa.string(), ("in", "abc"), "needs a list"),
    ],
)
def test_a_filter_refuses_what_pyarrow_would_take_for_something_else(paimon_catalog, kind, comparison, message):
    with pytest.raises(paimon_go.InvalidArgument, match=message):
        create(paimon_catalog, kind).scan(filter=[("c", *comparison)])


def test_a_time_of_day_is_not_dropped_to_find_a_date(paimon_catalog):
    table = create(paimon_catalog, pa.date32())
    table.append({"c": ["1969-01-01", "1969-01-02"]})
    listed = [dt.datetime(1969, 1, 1, 5), dt.datetime(1969, 1, 2)]
    assert table.scan(filter=[("c", "in", listed)]).to_arrow()["c"].to_pylist() == [dt.date(1969, 1, 2)]


@pytest.mark.parametrize("zone", [UTC, dt.timezone(dt.timedelta(hours=9))])
def test_against_an_instant_a_date_is_midnight_in_utc(paimon_catalog, zone):
    day = dt.date(2024, 1, 1)
    midnight = dt.datetime(2024, 1, 1, tzinfo=UTC).astimezone(zone)
    for kind, values, sought in (
        (pa.timestamp("us", "UTC"), [midnight, midnight + dt.timedelta(hours=1)], day),
        (pa.date32(), [day, day - dt.timedelta(1)], midnight),
    ):
        table = create(paimon_catalog, kind)
        table.append({"c": values})
        for comparison in ("=", sought), ("in", [sought]):
            assert table.scan(filter=[("c", *comparison)]).to_arrow()["c"].to_pylist() == values[:1]


def test_a_float_finds_only_the_decimal_with_its_digits(paimon_catalog):
    table = create(paimon_catalog, pa.decimal128(38, 18))
    table.append({"c": [Decimal("0.1"), Decimal("0.100000000000000001")]})
    for comparison in ("=", 0.1), ("=", pa.scalar(0.1)), ("in", np.array([0.1])):
        assert table.scan(filter=[("c", *comparison)]).to_arrow()["c"].to_pylist() == [Decimal("0.1")]


def test_series_that_pandas_would_align_get_a_warning(paimon_catalog):
    with pytest.warns(paimon_go.PaimonWarning, match="matched by position"):
        assert stored(paimon_catalog, pa.int8(), {"n": pd.Series([1, 2]), "c": pd.Series([3, 4], [1, 0])}) == [3, 4]


class WithNanoseconds(dt.datetime):
    nanosecond = 7


@pytest.mark.skipif(not hasattr(pa, "bool8"), reason="pyarrow has the types uuid and bool8 from version 18")
def test_extension_types_are_stored_by_their_meaning(paimon_catalog):
    key = uuid.UUID(int=7)
    ids = pa.ExtensionArray.from_storage(pa.uuid(), pa.array([key.bytes], pa.binary(16)))
    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([2, 0, None], pa.int8()))
    for kind, data, expected in [
        (pa.string(), {"c": ids}, [str(key)]),
        (pa.binary(), {"c": ids}, [key.bytes]),
        (pa.bool_(), {"c": flags}, [True, False, None]),
        (pa.list_(pa.bool_()), {"c": pa.ListArray.from_arrays([0, 2], flags)}, [[True, False]]),
    ]:
        assert stored(paimon_catalog, kind, data) == expected, (kind, data)


def test_containers_and_types_that_pyarrow_alone_would_change(paimon_catalog):
    key, tick = uuid.UUID(int=7), pd.Timestamp("2024-01-01 00:00:00.000000007")
    far = np.datetime64("20000-01-01", "s")
    for kind, data, expected in [
        (pa.binary(), pl.DataFrame({"c": pl.Series([key], dtype=pl.Object)}), [key.bytes]),
        (pa.string(), pl.LazyFrame({"c": pl.Series([key], dtype=pl.Object)}), [str(key)]),
        (pa.decimal128(38), pl.DataFrame({"c": pl.Series([10**30], dtype=pl.Int128)}), [10**30]),
        (pa.binary(), pd.DataFrame({"c": [b"\0\1", b"\0\2"]}).astype("S2"), [b"\0\1", b"\0\2"]),
        (pa.timestamp("s"), {"c": np.array([6], "datetime64[10s]")}, [dt.datetime(1970, 1, 1, 0, 1)]),
        (pa.date32(), {"c": np.array(["2024-03", "NaT"], "datetime64[M]")}, [dt.date(2024, 3, 1), None]),
        (pa.timestamp("ns"), {"c": [WithNanoseconds(2024, 1, 1), None]}, [tick, None]),
        (pa.list_(pa.timestamp("ns")), {"c": [pl.Series([tick.value], dtype=pl.Datetime("ns"))]}, [[tick]]),
        (pa.int32(), {"c": np.array([1, 2], ">i4")}, [1, 2]),
        (pa.int32(), {"c": pd.arrays.SparseArray([0, 2])}, [0, 2]),
        (pa.list_(pa.float32()), {"c": np.ones((2, 1), np.float32)}, [[1], [1]]),
        (pa.list_(pa.float32()), {"c": [np.array([0.1]), math.nan, np.array([])]}, [[np.float32(0.1)], None, []]),
        (pa.list_(pa.int64()), {"c": [np.array([2**62 + 1]), np.array([1.0])]}, [[2**62 + 1], [1]]),
        (pa.float64(), {"c": [Decimal("1e-40"), Decimal("1e40"), Decimal("-Inf")]}, [1e-40, 1e40, -math.inf]),
        (pa.map_(pa.string(), pa.string()), {"c": pa.array([[{"value": "v", "key": "k"}]])}, [[("k", "v")]]),
        (pa.date32(), ds.dataset(pa.table({"c": ["2024-03-01"]})), [dt.date(2024, 3, 1)]),
        (pa.int32(), ds.dataset(pa.table({"c": [1, 2]})).scanner(filter=ds.field("c") > 1), [2]),
        (pa.int32(), pl.LazyFrame({"c": [1]}).filter(pl.col("c") > 1), []),
        (pa.int32(), [{}, {}], [None, None]),
    ]:
        assert stored(paimon_catalog, kind, data) == expected, (kind, data)
    table = create(paimon_catalog, pa.timestamp("s"))
    table.append([{"c": pd.Timestamp(far)}])
    assert table.scan().to_arrow()["c"].to_numpy() == [far]


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        (pa.int8(), {"c": np.arange(200_000) // 150_000 * 300}, "row 150000 .* value 300 "),
        (pa.int8(), [pd.DataFrame({"c": [1, 2]}), pd.DataFrame({"c": [3, 4j]})], r"row 2 .*\(3\+0j\)"),
        (pa.float32(), {"c": [0.1, 0.123456789012]}, "row 1 .* 0.123456789012"),
        (pa.binary(2), {"c": [b"ab"] * 2000 + [b"abc"]}, 'row 2000 .* "abc"'),
        (pa.date32(), {"c": ["2024-01-01", "1/2/2024"]}, 'row 1 .* "1/2/2024"; write it as in 2024-01-31'),
        (pa.int64(), pd.DataFrame({"c": pd.period_range("2024-01", periods=1, freq="M")}), "row 0 .* period"),
        (pa.date32(), {"c": np.array([2**32], "datetime64[D]")}, "row 0"),
        (pa.list_(pa.string()), [{"c": pd.DataFrame({"a": ["x"]})}], "(?s)row 0 .* give a list"),
        (pa.int64(), [{"\ud800": 1}], "not valid Unicode"),
        (pa.int64(), {"c": {1, 2}, "n": [1, 2]}, "is a set"),
        (pa.int64(), [{"c": 1, "other": object()}], 'no column "other"'),
    ],
)
def test_a_refusal_shows_the_value(paimon_catalog, kind, data, message):
    with pytest.raises(paimon_go.InvalidArgument, match=message):
        create(paimon_catalog, kind).append(data)


@pytest.mark.parametrize("size", [2, 100])
@pytest.mark.parametrize("key", [pa.string(), pa.int64(), pa.float64()], ids=str)
def test_a_map_has_each_key_once(paimon_catalog, key, size):
    keys = pa.array(range(size)).cast(key).to_pylist()
    keys[0] = math.nan if key == pa.float64() else keys[0]
    good = [(each, 1) for each in keys]
    kind = pa.list_(pa.struct({"m": pa.map_(key, pa.int8())}))
    table = create(paimon_catalog, kind)
    rows = [[{"m": good}, {"m": good}], None, [{"m": None}, {"m": [*good, good[0]]}]]
    with pytest.raises(paimon_go.InvalidArgument, match=r'row 2 .* "c.element.m" has a duplicate key .*(0|NaN)'):
        table.append({"c": pa.array(rows, kind)})
    assert table.append({"c": pa.array(rows, kind).slice(0, 2)}) == 1


def test_an_expectation_that_no_write_could_store_says_so(paimon_catalog):
    table = create(paimon_catalog, pa.decimal128(8, 2))
    table.append([{"c": 19.99}])
    assert_changes(table, [{"c": 19.99}])
    assert_changes(table, [{}])
    for expected in [{"c": 19.991}], pa.table({"c": [19.991]}):
        with pytest.raises(AssertionError, match=r"(?s)missing +19.991.*no write could.*row 0"):
            assert_changes(table, expected)


def test_a_range_may_end_in_an_age_or_a_date(paimon_catalog):
    table = create(paimon_catalog, pa.int8())
    table.append([{"c": 1}])
    for long_ago in dt.timedelta(days=1), dt.date(2020, 1, 1):
        assert table.audit_log(between=(long_ago, None)).count() == 1
        assert table.audit_log(between=(None, long_ago)).count() == 0


def test_the_limit_on_nesting_is_where_reading_ends(paimon_catalog):
    kind, value = pa.int8(), 1
    for _ in range(62):
        kind, value = pa.list_(kind), [value]
    assert stored(paimon_catalog, kind, [{"c": value}]) == [value]
    with pytest.raises(paimon_go.InvalidArgument, match="'c' is nested more than"):
        create(paimon_catalog, pa.list_(kind))
    with pytest.raises(paimon_go.InvalidArgument, match="'d' is nested more than"):
        create(paimon_catalog, pa.int8()).add_column("d", pa.list_(kind))


def test_a_table_is_not_made_for_python_objects(paimon_catalog):
    with pytest.raises(paimon_go.Unsupported, match="'c' holds Python objects"):
        paimon_catalog.create_table("db.t", pl.Schema({"c": pl.Object}))


def test_a_write_does_not_look_into_a_half_imported_pandas(run_python, tmp_path):
    script = f"""
import sys, types, pyarrow as pa, paimon_go
table = paimon_go.Catalog({str(tmp_path)!r}).create_table("db.t", pa.schema({{"k": pa.int64()}}))
pa.array([1])
sys.modules["pandas"] = types.ModuleType("pandas")
print(table.append([{{"k": 1}}]))
"""
    assert run_python(script) == "1\n"
