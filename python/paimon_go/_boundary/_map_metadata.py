"""An older pyarrow drops the metadata of a map's values on import, and only that tells a VARIANT from a string."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa


class _Schema(ctypes.Structure):
    """The ArrowSchema of the C data interface."""


_Schema._fields_ = [
    ("format", ctypes.c_char_p),
    ("name", ctypes.c_char_p),
    ("metadata", ctypes.c_void_p),
    ("flags", ctypes.c_int64),
    ("n_children", ctypes.c_int64),
    ("children", ctypes.POINTER(ctypes.POINTER(_Schema))),
    ("dictionary", ctypes.c_void_p),
    ("release", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
    ("private_data", ctypes.c_void_p),
]
_GetSchema = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


def import_stream(stream: ctypes.Array[ctypes.c_uint64]) -> pa.RecordBatchReader:
    """Take over an ArrowArrayStream, as a reader whose schema has all its metadata."""
    if _pyarrow_keeps_it():
        return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))
    with _schema_of(stream) as exported:
        reader = pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))
        fields = [_restored(field, exported.children[i].contents) for i, field in enumerate(reader.schema)]
    schema = pa.schema(fields, reader.schema.metadata)
    if schema.equals(reader.schema, check_metadata=True):
        return reader
    return pa.RecordBatchReader.from_batches(schema, reader)


@functools.cache
def _pyarrow_keeps_it() -> bool:
    kind = pa.map_(pa.string(), pa.field("value", pa.string(), metadata={"kept": "yes"}))
    return bool(pa.DataType._import_from_c_capsule(kind.__arrow_c_schema__()).item_field.metadata)


@contextmanager
def _schema_of(stream: ctypes.Array[ctypes.c_uint64]) -> Iterator[_Schema]:
    """Yield a stream's schema. If it has none to give, that is blank, and importing the stream raises the error."""
    exported = _Schema()
    try:
        _GetSchema(stream[0])(stream, ctypes.addressof(exported))
        yield exported
    finally:
        if exported.release:
            exported.release(ctypes.addressof(exported))


def _restored(field: pa.Field, exported: Any) -> pa.Field:
    kind = field.type
    parts = [_restored(kind.field(i), exported.children[i].contents) for i in range(kind.num_fields)]
    if pa.types.is_map(kind):
        pair = exported.children[0].contents.children
        key, value = (part.with_metadata(_metadata(pair[i].contents)) for i, part in enumerate(parts[0].type))
        return field.with_type(pa.map_(key, value, kind.keys_sorted))
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(parts))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(parts[0]))
    return field


def _metadata(exported: _Schema) -> dict[bytes, bytes]:
    """Decode a count of pairs, and then each key and value after its length."""
    position = exported.metadata

    def take(size: int) -> bytes:
        nonlocal position
        position += size
        return ctypes.string_at(position - size, size)

    def number() -> int:
        return int.from_bytes(take(4), sys.byteorder)

    texts = [take(number()) for _ in range(2 * number())] if position else []
    return dict(zip(texts[::2], texts[1::2], strict=True))
