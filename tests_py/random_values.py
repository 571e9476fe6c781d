"""Values for every type of column: what a column holds, the ways to spell each value, and the containers for them.

A value is held here in a plain form that no library rounds: a time is a count of nanoseconds, a decimal a `Fraction`,
and a map a list of pairs. `plain` gives the same form of what a scan returns.
"""

import datetime as dt
import enum
import math
import struct
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

is_a = pa.types
NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DAY = 86_400 * 10**9
EPOCH = dt.datetime(1970, 1, 1)
EAST = dt.timezone(dt.timedelta(hours=5, minutes=30))

SCALARS = [pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.string()]
SCALARS += [pa.binary(), pa.decimal128(8, 2), pa.decimal128(38, 10), pa.date32(), pa.time32("ms")]
SCALARS += [pa.timestamp(unit, zone) for unit in NANOS for zone in (None, "UTC")]
NESTED = [pa.list_(kind) for kind in (pa.float32(), pa.binary(), pa.timestamp("ns"), pa.list_(pa.int64()))]
NESTED += [pa.map_(pa.string(), pa.string()), pa.map_(pa.date32(), pa.list_(pa.decimal128(8, 2)))]
NESTED += [pa.struct({"at": pa.timestamp("ns", "UTC"), "n": pa.int64(), "m": pa.map_(pa.int32(), pa.float64())})]
NESTED += [pa.list_(pa.struct({"day": pa.date32(), "on": pa.bool_()}))]


def unit_of(kind):
    return DAY if is_a.is_date(kind) else NANOS[kind.unit]


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def draw(rng, kind, nulls=0.15):
    """Return a value that a column can hold, in the plain form."""
    if rng.random() < nulls:
        return None
    if is_a.is_struct(kind):
        return {field.name: draw(rng, field.type) for field in kind}
    if is_a.is_map(kind):
        keys = dict.fromkeys(draw(rng, kind.key_type, 0) for _ in range(rng.randrange(4)))
        return [(key, draw(rng, kind.item_type)) for key in keys]
    if is_a.is_list(kind):
        return [draw(rng, kind.value_type) for _ in range(rng.randrange(4))]
    if is_a.is_boolean(kind):
        return rng.random() < 0.5
    if is_a.is_integer(kind):
        top = 2 ** (kind.bit_width - 1)
        return rng.choice([-top, top - 1, 0, rng.randrange(-top, top), rng.randrange(100)])
    if is_a.is_floating(kind):
        number = rng.choice([0.1, 3.0, math.inf, rng.uniform(-1e6, 1e6), rng.randrange(10_000) / 100, 1e-30])
        return single(number) if kind.bit_width == 32 else number
    if is_a.is_decimal(kind):
        top = 10**kind.precision - 1
        return Fraction(rng.choice([top, -top, 1999, 10**kind.scale, rng.randrange(-top, top)]), 10**kind.scale)
    if is_a.is_string(kind):
        return rng.choice(["", "ab", "a\0x", "a\0y", "é'%", "2024-01-01", "nan", str(rng.random())])
    if is_a.is_binary(kind):
        return rng.choice([b"", b"\0\0\1", b"\0\0\2", b"\xff", rng.randbytes(5) + b"."])
    span = DAY if is_a.is_time(kind) else 2**62 if unit_of(kind) == 1 else 60_000_000_000 * 10**9
    nanos = rng.randrange(0 if is_a.is_time(kind) else -span, span)
    return nanos - nanos % rng.choice([unit_of(kind), max(unit_of(kind), 10**9), unit_of(kind), DAY])


def exactly(number):
    """Return a fraction of a power of ten as a Decimal, without the rounding of Decimal's arithmetic."""
    return Decimal(f"{number * 10**12}e-12".replace("00e-12", "e-10"))


def iso(nanos, zone=None):
    moment = EPOCH + dt.timedelta(seconds=nanos // 10**9) + (zone.utcoffset(None) if zone else dt.timedelta())
    return f"{moment.isoformat()}.{nanos % 10**9:09}{'+05:30' if zone else ''}"


def spellings(value, kind):
    """Return Python objects that all mean a value that is neither null nor nested."""
    ways = [arrow([value], kind)[0]]
    if is_a.is_boolean(kind):
        return [*ways, value, np.bool_(value)]
    if is_a.is_integer(kind):
        ways += [value, np.int64(value), Decimal(value), enum.IntEnum("Level", {"A": value}).A]
        return ways + ([float(value)] if abs(value) < 2**53 else []) + ([np.uint8(value)] if 0 <= value < 256 else [])
    if is_a.is_floating(kind):
        ways += [value, np.float64(value)] + ([int(value)] if value.is_integer() else [])
        return ways + ([np.float32(value)] if kind.bit_width == 32 else [Decimal(repr(value))])
    if is_a.is_decimal(kind):
        ways += [exactly(value)] + ([int(value)] if value.denominator == 1 else [])
        return ways + ([float(value)] if Fraction(repr(float(value))) == value else [])
    if is_a.is_string(kind):
        return [*ways, value, np.str_(value), enum.Enum("Word", {"A": value}, type=str).A]
    if is_a.is_binary(kind):
        return [*ways, value, bytearray(value), memoryview(value), np.bytes_(value)]
    return ways + time_spellings(value, kind)


def time_spellings(nanos, kind):
    moment, whole_micros = EPOCH + dt.timedelta(microseconds=nanos // 1000), nanos % 1000 == 0
    if is_a.is_time(kind):
        return [moment.time(), moment.time().isoformat()]
    counted = np.datetime64(nanos // 1000, "us") if whole_micros else np.datetime64(nanos, "ns")
    if getattr(kind, "tz", None):
        zoned = [moment.replace(tzinfo=dt.timezone.utc).astimezone(EAST)] if whole_micros else []
        return [*zoned, pd.Timestamp(counted, tz="UTC").tz_convert(EAST), iso(nanos, EAST), iso(nanos) + "Z"]
    ways = [counted, pd.Timestamp(counted), iso(nanos), iso(nanos).replace("T", " ")]
    days = [moment.date(), moment.date().isoformat(), np.datetime64(nanos // DAY, "D")] if nanos % DAY == 0 else []
    return ways + days + ([moment] if whole_micros else [])


def spell(rng, value, kind):
    """Return a value in any of its spellings, and so each of its parts."""
    if value is None:
        holds_nan = is_a.is_floating(kind)
        return rng.choice([None, pd.NA, pd.NaT, np.ma.masked, pa.scalar(None, kind), None if holds_nan else math.nan])
    if not is_a.is_nested(kind):
        return rng.choice(spellings(value, kind))
    if rng.random() < 0.1:
        return arrow([value], kind)[0]
    if is_a.is_struct(kind):
        return {field.name: spell(rng, value[field.name], field.type) for field in reversed(list(kind))}
    if is_a.is_map(kind):
        pairs = [(spell(rng, key, kind.key_type), spell(rng, item, kind.item_type)) for key, item in value]
        return rng.choice([pairs, [list(pair) for pair in pairs], [{"value": v, "key": k} for k, v in pairs]])
    items = [spell(rng, item, kind.value_type) for item in value]
    return rng.choice([items, tuple(items), objects(items), arrow(value, kind.value_type)])


def misfits(kind):
    """Return values that a column must refuse."""
    if is_a.is_struct(kind):
        return ["ab", 7, [1], {"unknown": 1}, *({kind[0].name: each} for each in misfits(kind[0].type))]
    if is_a.is_map(kind):
        key = {pa.string(): "k", pa.date32(): "2024-01-01", pa.int32(): 1}[kind.key_type]
        wrong = [{key: each} for each in misfits(kind.item_type)]
        return ["ab", ["ab"], [{"a": "b", "c": "d"}], {None: None}, [(key, None), (key, None)], *wrong]
    if is_a.is_list(kind):
        return ["ab", 7, {"a": 1}, *([None, each] for each in misfits(kind.value_type))]
    always = [object(), dt.timedelta(1), np.timedelta64(1, "D"), 1j, [1], {"a": 1}, pd.Period("2024-01"), "\ud800"]
    noon, day = dt.datetime(2024, 1, 1, 12), dt.date(2024, 1, 1)
    if is_a.is_boolean(kind):
        return [*always, 2, "true", 0.5]
    if is_a.is_string(kind) or is_a.is_binary(kind):
        return [*always, 7, True, 0.5, day] + ([b"\xff"] if is_a.is_string(kind) else [])
    if not is_a.is_temporal(kind):
        always += [True, "7", day, 10**400, Decimal("0.12345678901234567891")]
        if is_a.is_floating(kind):
            return [*always, 2**53 + 1] + ([0.123456789012, 1e300] if kind.bit_width == 32 else [])
        return always + ([2 ** (kind.bit_width - 1), 1.5] if is_a.is_integer(kind) else [10**38, 1e-11]) + [math.inf]
    always += [7, True, 0.5, "", "01/02/2024", "2024-02-30", "24:00"]
    if is_a.is_time(kind):
        return [*always, noon, day, dt.time(microsecond=1), dt.time(tzinfo=EAST), "00:00:00.0001"]
    zone = EAST if getattr(kind, "tz", None) else None
    always += [dt.time(1), noon.replace(tzinfo=None if zone else EAST), iso(0, None if zone else EAST)]
    if unit_of(kind) == 1:
        return [*always, dt.datetime(3000, 1, 1, tzinfo=zone), iso(2**63, zone)]
    too_fine = unit_of(kind) // 10
    return [*always, pd.Timestamp(too_fine, tz=zone), iso(too_fine, zone)]


def _counted(kind):
    """Return a type of the same layout, with integers for its times."""
    if is_a.is_struct(kind):
        return pa.struct({field.name: _counted(field.type) for field in kind})
    if is_a.is_map(kind):
        return pa.map_(_counted(kind.key_type), _counted(kind.item_type))
    if is_a.is_list(kind):
        return pa.list_(_counted(kind.value_type))
    return {32: pa.int32(), 64: pa.int64()}[kind.bit_width] if is_a.is_temporal(kind) else kind


def _leaves(change, value, kind):
    if value is None:
        return None
    if is_a.is_struct(kind):
        return {field.name: _leaves(change, value[field.name], field.type) for field in kind}
    if is_a.is_map(kind):
        return [(_leaves(change, key, kind.key_type), _leaves(change, item, kind.item_type)) for key, item in value]
    if is_a.is_list(kind):
        return [_leaves(change, item, kind.value_type) for item in value]
    return change(value, kind)


def arrow(values, kind):
    """Return plain values as an array of their column's own type."""

    def stored(value, kind):
        return value // unit_of(kind) if is_a.is_temporal(kind) else exactly(value) if is_a.is_decimal(kind) else value

    return pa.array([_leaves(stored, value, kind) for value in values], _counted(kind)).view(kind)


def plain(column):
    """Return a column that was read in the plain form."""

    def read(value, kind):
        return value * unit_of(kind) if is_a.is_temporal(kind) else Fraction(value) if is_a.is_decimal(kind) else value

    chunks = (chunk.view(_counted(column.type)).to_pylist() for chunk in column.chunks)
    return [_leaves(read, value, column.type) for chunk in chunks for value in chunk]


def objects(values):
    array = np.empty(len(values), object)
    for i, value in enumerate(values):
        array[i] = value
    return array


def _one_dict_again(columns):
    row = {}
    for values in zip(*columns.values(), strict=True):
        row.update(zip(columns, values, strict=True))
        yield row


def _frame(columns):
    return pd.DataFrame({name: pd.Series(objects(values), dtype=object) for name, values in columns.items()})


def _each(hold):
    return lambda columns: {name: hold(values) for name, values in columns.items()}


# Each takes a dict of lists of Python objects.
OBJECT_CONTAINERS = {
    "dicts": lambda columns: [dict(row) for row in _one_dict_again(columns)],
    "generator of one dict": _one_dict_again,
    "lists": dict,
    "iterators": _each(iter),
    "numpy objects": _each(objects),
    "Series of objects": lambda columns: dict(_frame(columns).items()),
    "pandas objects": _frame,
    "pandas chunks": lambda columns: (
        frame.iloc[at : at + 4] for frame in [_frame(columns)] for at in range(0, len(frame), 4)
    ),
}


class OneBatch:
    def __init__(self, table):
        self.__arrow_c_array__ = table.combine_chunks().to_batches()[0].__arrow_c_array__


def _numpy(column):
    """numpy has no nulls but masks, and no zones."""
    kind, mask = column.type, column.is_null().to_numpy()
    if is_a.is_string(kind) or is_a.is_binary(kind):
        return np.ma.array(column.fill_null("").to_pylist(), mask=mask)
    if is_a.is_integer(kind) or is_a.is_floating(kind):
        return np.ma.array(column.fill_null(0).to_numpy(), mask=mask)
    return column.to_numpy() if is_a.is_date(kind) or (is_a.is_timestamp(kind) and not kind.tz) else column


def _nullable(table):
    flat = [name for name in table.column_names if not is_a.is_nested(table[name].type)]
    nullable = {pa.bool_(): pd.BooleanDtype(), pa.float32(): pd.Float32Dtype(), pa.float64(): pd.Float64Dtype()}
    nullable |= {getattr(pa, f"int{n}")(): pd.api.types.pandas_dtype(f"Int{n}") for n in (8, 16, 32, 64)}
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    return frame.assign(**table.select(flat).to_pandas(types_mapper=nullable.get))


def _categories(table):
    frame = _nullable(table)
    return frame.astype({name: "category" for name in frame if not is_a.is_nested(table[name].type)})


# Each takes an Arrow table of the columns' own types.
TYPED_CONTAINERS = {
    "arrow": lambda table: table,
    "arrow slices": lambda table: (table.slice(at, 3) for at in range(0, len(table), 3)),
    "arrow array": OneBatch,
    "arrow columns": lambda table: dict(zip(table.column_names, table.columns, strict=True)),
    "numpy": lambda table: {name: _numpy(table[name]) for name in table.column_names},
    "pandas, Arrow types": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas, numpy and nullable types": _nullable,
    "pandas categories": _categories,
    "pandas rows": lambda table: _nullable(table.select([f.name for f in table.schema if f.type in SCALARS])).to_dict(
        "records"
    ),
    "polars": pl.from_arrow,
    "polars lazy": lambda table: pl.from_arrow(table).lazy(),
    "polars Series": lambda table: pl.from_arrow(table).to_dict(),
}
