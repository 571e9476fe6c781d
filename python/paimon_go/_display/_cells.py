"""Spells Arrow values for people and for JSON, exactly and without pandas."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa

# Controls, and the marks that reorder text: on a terminal they can hide or forge what is shown.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

ARROW = " → "


@dataclass(frozen=True)
class Changed:
    """A cell that an update changed, with both values as `plain` spells them."""

    old: object
    new: object

    def texts(self, length: int | None) -> tuple[str, str]:
        """Return both values as text of at most that many characters, cut so that what differs still shows."""
        old, new = unmistakable(self.old), unmistakable(self.new)
        if length is None:
            return old, new
        shared = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        if max(len(old), len(new)) > length and shared > length // 2:
            old, new = (f"…{whole[shared - length // 4 :]}" for whole in (old, new))
        return shortened(old, length), shortened(new, length)


def unmistakable(value: object) -> str:
    """Return `text`, in quotes if it could be taken for null, for nothing or for a change."""
    is_misleading = isinstance(value, str) and (value in ("null", "") or value != value.strip() or "→" in value)
    return json.dumps(value, ensure_ascii=False) if is_misleading else text(value)


def rows(data: pa.Table | pa.RecordBatch) -> list[tuple[Any, ...]]:
    """Return each row's values as `plain` spells them."""
    if not data.num_columns:
        return [()] * int(data.num_rows)
    return list(zip(*map(plain, data.columns), strict=True))


def records(data: pa.Table | pa.RecordBatch) -> list[dict[str, Any]]:
    """Return each row as a mapping that JSON can carry."""
    names = data.schema.names
    return [dict(zip(names, row, strict=True)) for row in rows(data)]


def plain(array: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Return values that JSON can carry.

    Decimals, dates and times become strings, bytes become hex, and floats that are not finite become "NaN", "Infinity"
    and "-Infinity". A map with string keys becomes a mapping, and any other a list of pairs.
    """
    kind, types = array.type, pa.types
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in plain(chunk)]
    if types.is_nested(kind):
        valid = array.is_valid().to_pylist()
        return [value if present else None for value, present in zip(_nested(array), valid, strict=True)]
    if types.is_timestamp(kind):
        zone = "Z" if kind.tz else ""
        return _each(array.view(pa.timestamp(kind.unit)).cast(pa.string()), lambda text: text + zone)
    if types.is_date(kind) or types.is_time(kind):
        return plain(array.cast(pa.string()))
    if types.is_floating(kind):
        # By way of text, so that the float32 0.1 does not become 0.10000000149011612.
        return _each(array.cast(pa.string()), _number)
    if types.is_decimal(kind):
        return _each(array, lambda number: format(number, "f"))
    return _each(array, _simple)


def _each(array: pa.Array, convert: Any) -> list[Any]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def _number(text: str) -> float | str:
    number = float(text)
    return number if math.isfinite(number) else json.dumps(number)


def _simple(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, (str, int)) else str(value)


def _nested(array: pa.Array) -> list[Any]:
    kind = array.type
    if pa.types.is_struct(kind):
        names, fields = [field.name for field in kind], [plain(field) for field in array.flatten()]
        return [{name: field[i] for name, field in zip(names, fields, strict=True)} for i in range(len(array))]
    if pa.types.is_map(kind):
        entry = pa.struct([kind.key_field, kind.item_field])
        as_lists = array.view(pa.list_(pa.field("entries", entry, nullable=False)))
        pairs = [[list(entry.values()) for entry in entries] for entries in _nested(as_lists)]
        return [dict(entries) for entries in pairs] if pa.types.is_string(kind.key_type) else pairs
    if pa.types.is_union(kind):
        return _each(array, str)
    items = plain(array.flatten())
    ends = accumulate((length or 0 for length in array.value_lengths().to_pylist()), initial=0)
    return [items[start:end] for start, end in pairwise(ends)]


def text(value: object) -> str:
    """Return a value from `plain` as one piece of text."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def printable(raw: str) -> str:
    """Return text with its control characters written as escapes, so that it stays on its line and stays text."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), raw)


def shortened(raw: str, length: int) -> str:
    """Return text of at most that many characters."""
    return raw if len(raw) <= length else raw[: length - 1] + "…"


def size(count: int) -> str:
    """Return a number of bytes as people read it."""
    amount = float(count)
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if amount < 1024 or unit == "TiB":
            break
        amount /= 1024
    return f"{count} B" if unit == "B" else f"{amount:.1f} {unit}"


def counted(count: int, noun: str) -> str:
    """Return "1 file" or "2 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(files: int, total: int) -> str:
    """Return "2 files, 1.5 KiB"."""
    return f"{counted(files, 'file')}, {size(total)}"


def is_blame(schema: pa.Schema) -> bool:
    """Say whether rows have the old or new values of a blame, in which all is text but null."""
    return "_old" in schema.names or "_new" in schema.names


def is_numeric(kind: pa.DataType) -> bool:
    """Say whether a column is aligned to the right."""
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))
