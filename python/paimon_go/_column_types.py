"""The Arrow types by which a column is declared as a VARIANT, VECTOR or BLOB, for which Arrow has none of its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import pyarrow as pa

from . import _arguments
from ._errors import InvalidArgument

_VARIANT, _VECTOR, _BLOB = "paimon.variant", "paimon.vector", "paimon.blob"
_Rows = TypeVar("_Rows", pa.Table, pa.RecordBatch)


class _Declared(pa.ExtensionType):  # type: ignore[misc]
    """Go knows these by their names. No array has such a type, so none is registered."""

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, _: bytes) -> _Declared:
        return cls(storage, {pa.string(): _VARIANT, pa.binary(): _BLOB}.get(storage, _VECTOR))


def variant() -> pa.DataType:
    """Return the type for a VARIANT column, at any depth of a new table's schema or of a new column.

    Such a column takes JSON text and Python values, and is read as JSON text.
    """
    return _Declared(pa.string(), _VARIANT)


def vector(element: pa.DataType, length: int) -> pa.DataType:
    """Return the type for a VECTOR column. It takes lists and numpy arrays, and is read as a list of fixed size.

    Args:
        element: The type of each element: a boolean, an integer or a float, such as ``pa.float32()``.
        length: The number of elements in each value.
    """
    if not isinstance(element, pa.DataType):
        raise _arguments.wrong_type("element", "a pyarrow type", element)
    if not 0 < _arguments.whole_number("length", length) < 2**31:
        raise InvalidArgument(f"length is {length}; it must be from 1 to {2**31 - 1}")
    return _Declared(pa.list_(element, length), _VECTOR)


def blob() -> pa.DataType:
    """Return the type for a BLOB column, whose values are kept apart from its rows. It takes and gives bytes.

    It may also be the element of a list, or the value of a map.
    """
    return _Declared(pa.binary(), _BLOB)


def is_blob(field: pa.Field) -> bool:
    """Whether a column of a table or a scan is a BLOB."""
    return (field.metadata or {}).get(b"paimon.type") == b"BLOB"


def is_variant(kind: pa.DataType) -> bool:
    """Whether a type is `variant()`."""
    return isinstance(kind, _Declared) and kind.extension_name == _VARIANT


def holds_variants(field: pa.Field) -> bool:
    """Whether a column of a table or a scan is a VARIANT, or has one within it."""
    if _is_variant_field(field):
        return True
    return any(holds_variants(field.type.field(i)) for i in range(field.type.num_fields))


def _is_variant_field(field: pa.Field) -> bool:
    return is_variant(field.type) or (field.metadata or {}).get(b"paimon.type") == b"VARIANT"


def declared(field: pa.Field) -> pa.DataType:
    """Return a column's type with `variant()` for each VARIANT, which only the metadata of its field tells."""
    return _replacing_variants(field, lambda _: variant())


def with_plain_json(rows: _Rows) -> _Rows:
    """Return rows in which JSON is mere text. polars has no function that takes it as an extension type."""
    if not any(map(holds_variants, rows.schema)):
        return rows
    kinds = [_replacing_variants(field, lambda kind: getattr(kind, "storage_type", kind)) for field in rows.schema]
    columns = [column.cast(kind) for column, kind in zip(rows.columns, kinds, strict=True)]
    plain: _Rows = rows.from_arrays(columns, rows.schema.names)
    return plain


def _replacing_variants(field: pa.Field, replace: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    kind = field.type
    if _is_variant_field(field):
        return replace(kind)
    if not holds_variants(field):
        return kind
    if pa.types.is_struct(kind):
        return pa.struct([(part.name, _replacing_variants(part, replace)) for part in kind])
    if pa.types.is_map(kind):
        return pa.map_(_replacing_variants(kind.key_field, replace), _replacing_variants(kind.item_field, replace))
    return pa.list_(_replacing_variants(kind.value_field, replace))
