"""Gives Python objects the Arrow types that hold them exactly.

Left to itself, pyarrow chooses one type for a list and makes every value fit it: a datetime after a date loses its
time, and True after 1.5 becomes 1.0. So here the values are sorted by class first, and each sort gets its own array.
Whether a column can take them is for Go to say.
"""

from __future__ import annotations

import datetime as dt
import decimal
import functools
import math
import reprlib
import uuid
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

CONVERSION_ERRORS = (pa.ArrowException, ValueError, TypeError, OverflowError)


class Part(NamedTuple):
    """Some values of a list, and where they stand in it."""

    positions: Sequence[int]
    array: pa.Array


class Unfit(Exception):
    """A value that cannot be converted, and where it stands in its list."""

    def __init__(self, position: int, value: object, reason: str) -> None:
        super().__init__(position, value, reason)
        self.position, self.value, self.reason = position, value, reason

    def at(self, position: int) -> Unfit:
        """Return the same complaint about a position in an enclosing list."""
        return Unfit(position, self.value, self.reason)

    def __str__(self) -> str:
        return f"the {type(self.value).__name__} {shown(self.value)}: {self.reason}"


_short = reprlib.Repr()
_short.maxstring = _short.maxother = _short.maxlong = 80


def shown(value: object) -> str:
    """Return a value for a message, or the ends of a long one."""
    try:
        return _short.repr(value)
    except ValueError:  # Python does not print an integer of thousands of digits.
        return "..."


@functools.lru_cache(maxsize=1024)
def _ancestry(cls: type) -> frozenset[str]:
    return frozenset(f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in cls.__mro__)


def is_a(value: object, *names: str) -> bool:
    """Whether a value is of a class such as "pandas.DataFrame".

    The package is neither imported nor looked up: in `sys.modules` it may be half imported by another thread.
    """
    cls: type = type(value)
    return not _ancestry(cls).isdisjoint(names)


_NULLS = ("builtins.NoneType", "pandas.NAType", "pandas.NaTType", "numpy.MaskedConstant")


def is_null(value: object) -> bool:
    """Whether a value is None, or one of the ways in which pandas, numpy and pyarrow say so, NaN aside."""
    return is_a(value, *_NULLS) or (isinstance(value, pa.Scalar) and not value.is_valid)


# A builder takes values of one sort, among which may be None, and the type of their column.
_Builder: TypeAlias = "Callable[[list[Any], pa.DataType], list[Part]]"


def to_parts(values: list[Any], kind: pa.DataType) -> list[Part]:
    """Return values as one array or, if no one type holds them all, as several. `kind` is their column's type.

    Raises:
        Unfit: No Arrow type that a column could take holds one of them.
    """
    classes: set[type] = set(map(type, values))
    classes.discard(type(None))
    if nulls := {cls for cls in classes if not _ancestry(cls).isdisjoint(_NULLS)}:
        values, classes = [None if type(value) in nulls else value for value in values], classes - nulls
    if not classes:
        return _whole(pa.nulls(len(values)))
    # These two mixtures are common, and pyarrow fails on them rather than change a value.
    try:
        if classes == {int, float} and not pa.types.is_decimal(kind):
            return _whole(_array(values, pa.float64()))
        if classes == {str, float} and not pa.types.is_floating(kind):
            return _whole(_array(values, pa.string(), nan_is_null=True))
    except CONVERSION_ERRORS:
        pass
    builders = {cls: _builder_of(cls) for cls in classes}
    if len(set(builders.values())) == 1:
        return builders.popitem()[1](values, kind)
    return _sorted_by(lambda value: builders[type(value)], values, lambda builder, some: builder(some, kind))


def _sorted_by(
    key: Callable[[Any], Hashable], values: list[Any], build: Callable[[Any, list[Any]], list[Part]]
) -> list[Part]:
    """Build the values of each key together. None goes with the first."""
    keys = [None if value is None else key(value) for value in values]
    distinct = [each for each in dict.fromkeys(keys) if each is not None]
    if len(distinct) <= 1:
        return build(distinct[0], values) if distinct else _whole(pa.nulls(len(values)))
    places: dict[Hashable, list[int]] = defaultdict(list)
    for position, each in enumerate(keys):
        places[distinct[0] if each is None else each].append(position)
    parts = []
    for each, positions in places.items():
        try:
            built = build(each, [values[position] for position in positions])
        except Unfit as unfit:
            raise unfit.at(positions[unfit.position]) from None
        parts += [Part([positions[i] for i in part.positions], part.array) for part in built]
    return parts


def _whole(array: pa.Array) -> list[Part]:
    return [Part(range(len(array)), array)]


def _array(values: Any, kind: pa.DataType | None, *, nan_is_null: bool = False) -> pa.Array:
    array = pa.array(values, kind, from_pandas=nan_is_null)
    if isinstance(array, pa.ChunkedArray):  # Only text and bytes of over 2 GB come in pieces.
        return array.cast(pa.large_string() if pa.types.is_string(array.type) else pa.large_binary()).combine_chunks()
    return array


def _built(values: list[Any], build: Callable[[list[Any]], pa.Array], reason: str | None = None) -> list[Part]:
    """Build one array. If that fails, find the value that is to blame."""
    try:
        return _whole(build(values))
    except CONVERSION_ERRORS:
        for position, value in enumerate(values):
            try:
                build([value])
            except CONVERSION_ERRORS as error:
                raise Unfit(position, value, reason or str(error)) from None
        raise


def _plainly(target: pa.DataType | None, reason: str | None = None) -> _Builder:
    return lambda values, _: _built(values, lambda some: _array(some, target), reason)


def _each(convert: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _refusing(reason: str) -> _Builder:
    def refuse(values: list[Any], _: pa.DataType) -> list[Part]:
        position = next(i for i, value in enumerate(values) if value is not None)
        raise Unfit(position, values[position], reason)

    return refuse


_booleans, _floats, _dates = _plainly(pa.bool_()), _plainly(pa.float64()), _plainly(pa.date32())
_texts, _bytes = _plainly(pa.string(), "it is not valid Unicode"), _plainly(pa.binary())
_too_wide = "it has more digits than any column"
_unknown = _refusing("convert it to a number, text, bytes, a date or a time first")


def _integers(values: list[Any], kind: pa.DataType) -> list[Part]:
    try:
        return _whole(_array(values, pa.int64()))
    except CONVERSION_ERRORS:
        return _decimals(_each(decimal.Decimal, values), kind)


def _decimals(values: list[Any], kind: pa.DataType) -> list[Part]:
    def size(value: decimal.Decimal) -> Hashable:
        return max(-20, min(value.adjusted() // 10, 20)) if value.is_finite() else "float"

    def build(key: Hashable, some: list[Any]) -> list[Part]:
        if key == "float":
            return _floats(_each(lambda value: math.nan if value.is_nan() else float(value), some), kind)
        return _plainly(None, _too_wide)(some, kind)

    try:
        return _whole(_array(values, None))
    except CONVERSION_ERRORS:
        # Arrow's decimals have no NaN and no infinity, and one precision may not span the large and the small.
        return _sorted_by(size, values, build)


def _uuids(values: list[Any], kind: pa.DataType) -> list[Part]:
    if pa.types.is_string(kind):
        return _texts(_each(str, values), kind)
    return _bytes(_each(lambda value: value.bytes, values), kind)


def _times(values: list[Any], kind: pa.DataType) -> list[Part]:
    zoned = _refusing("a TIME has no zone; remove it first")
    builders = {True: zoned, False: _plainly(pa.time64("us"))}
    return _sorted_by(lambda value: value.tzinfo is not None, values, lambda key, some: builders[key](some, kind))


def _datetimes(values: list[Any], kind: pa.DataType) -> list[Part]:
    def build(zoned: bool, some: list[Any]) -> list[Part]:
        return _plainly(pa.timestamp("us", "UTC" if zoned else None))(some, kind)

    return _sorted_by(lambda value: value.utcoffset() is not None, values, build)


def _finer_datetimes(values: list[Any], kind: pa.DataType) -> list[Part]:
    """Build subclasses of datetime with a `nanosecond`, which some count in the second and some in the microsecond."""

    def in_nanoseconds(some: list[Any]) -> pa.Array:
        ((_, micros),) = _datetimes(some, kind)
        pairs = zip(micros.view(pa.int64()).to_pylist(), some, strict=True)
        counts = [None if value is None else count * 1000 + value.nanosecond % 1000 for count, value in pairs]
        return pa.array(counts, pa.timestamp("ns", micros.type.tz if micros.null_count < len(micros) else None))

    def build(key: tuple[bool, bool], some: list[Any]) -> list[Part]:
        return _built(some, in_nanoseconds, "it is out of range") if key[1] else _datetimes(some, kind)

    return _sorted_by(lambda value: (value.utcoffset() is not None, value.nanosecond % 1000 != 0), values, build)


def _pandas_timestamps(values: list[Any], _: pa.DataType) -> list[Part]:
    """Go by their counts. As datetimes they lack their nanoseconds, and past the year 9999 their year too."""

    def build(key: tuple[bool, str], some: list[Any]) -> list[Part]:
        import numpy

        zoned, unit = key
        array = pa.array(numpy.array(_each(lambda value: value.asm8, some), f"datetime64[{unit}]"))
        return _whole(array.view(pa.timestamp(unit, "UTC" if zoned else None)))

    return _sorted_by(lambda value: (value.tzinfo is not None, getattr(value, "unit", "ns")), values, build)


def from_datetime64(values: Any) -> pa.Array:
    """Convert a numpy array of any unit. pyarrow lacks some, and takes one such as "10s" for "s"."""
    import numpy

    unit, _ = numpy.datetime_data(values.dtype)
    nearest = dict.fromkeys("YMW", "D") | dict.fromkeys("hm", "s") | dict.fromkeys(("ps", "fs", "as", "generic"), "ns")
    plain = values.astype(f"datetime64[{nearest.get(unit, unit)}]", copy=False)
    if plain.dtype != values.dtype and not (numpy.isnat(values) | (plain.astype(values.dtype) == values)).all():
        raise ValueError("no column is that fine or that wide")
    # pyarrow would wrap days at 32 bits.
    if plain.dtype == "datetime64[D]" and (abs(plain[~numpy.isnat(plain)].view("int64")) >= 2**31).any():
        raise ValueError("no column is that wide")
    return pa.array(plain)


def _numpy_times(values: list[Any], _: pa.DataType) -> list[Part]:
    import numpy

    def build(dtype: str, some: list[Any]) -> list[Part]:
        return _built(some, lambda few: from_datetime64(numpy.array(few, dtype)))

    return _sorted_by(lambda value: value.dtype.str, values, build)


def _numpy_numbers(values: list[Any], kind: pa.DataType) -> list[Part]:
    """Keep each width, since a float32 stands for other digits than the double that equals it."""
    build = _plainly(None, "no column has such a type")
    if len(set(map(type, values)) - {type(None)}) == 1:
        return build(values, kind)
    return _sorted_by(type, values, lambda _, some: build(some, kind))


def _arrow_scalars(values: list[Any], kind: pa.DataType) -> list[Part]:
    def build(target: Any, some: list[Any]) -> list[Part]:
        if target == "decimal":
            return _decimals(_each(lambda value: value.as_py(), some), kind)
        return _whole(pa.concat_arrays([pa.nulls(1, target) if v is None else pa.repeat(v, 1) for v in some]))

    # There are more types of decimal than a union can have members.
    return _sorted_by(lambda value: "decimal" if pa.types.is_decimal(value.type) else value.type, values, build)


# The first that fits counts: a bool is an int, a datetime is a date, and numpy's timedelta64 is one of its integers.
_BUILDERS: list[tuple[tuple[str, ...], _Builder]] = [
    (("builtins.bool", "numpy.bool", "numpy.bool_"), _booleans),
    (("builtins.int",), _integers),
    (("builtins.float",), _floats),
    (("builtins.str",), _texts),
    (("builtins.bytes", "builtins.bytearray", "builtins.memoryview"), _bytes),
    (("pandas.Timestamp",), _pandas_timestamps),
    (("numpy.datetime64",), _numpy_times),
    (("numpy.timedelta64",), _unknown),
    (("numpy.number",), _numpy_numbers),
    (("pyarrow.Scalar",), _arrow_scalars),
]
_STANDARD_BUILDERS: list[tuple[type, _Builder]] = [
    (decimal.Decimal, _decimals),
    (dt.datetime, _datetimes),
    (dt.date, _dates),
    (dt.time, _times),
    (uuid.UUID, _uuids),
]


@functools.lru_cache(maxsize=1024)
def _builder_of(cls: type) -> _Builder:
    for names, builder in _BUILDERS:
        if not _ancestry(cls).isdisjoint(names):
            return builder
    if issubclass(cls, dt.datetime) and hasattr(cls, "nanosecond"):
        return _finer_datetimes
    return next((builder for base, builder in _STANDARD_BUILDERS if issubclass(cls, base)), _unknown)
