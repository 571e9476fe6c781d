"""Changes to a table's columns."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from types import EllipsisType
from typing import Any

import pyarrow as pa

from . import _arguments
from ._boundary import _native
from ._boundary._opened import OpenedTable
from ._input import _rows


class Columns(OpenedTable):
    """The methods of `Table` that change its columns. Each adds a schema, and rewrites no file.

    A nested field is named as ``"address.city"``, or by a list of names if those have dots in them. The inside of an
    array is ``element`` and that of a map ``value``, which may be left out on the way to a field: ``"items.price"``.
    """

    def add_column(self, name: str | Sequence[str], arrow_type: pa.DataType, *, comment: str | None = None) -> None:
        """Add a nullable column or nested field, which is null in the rows that there are.

        Raises:
            AlreadyExists: The table has a column of that name.
        """
        if not isinstance(arrow_type, pa.DataType):
            raise _arguments.wrong_type("arrow_type", "a pyarrow type such as pa.int64()", arrow_type)
        path = _path("name", name)
        metadata = None if comment is None else {"description": _arguments.text("comment", comment)}
        _native.call("table.add_column", self._handle, path, _schema_of(name, arrow_type, metadata))

    def rename_column(self, old: str | Sequence[str], new: str) -> None:
        """Rename a nested field, or a column that is not a partition key, in the options too. It keeps its values."""
        self._call("table.rename_column", **_path("old", old), new=_arguments.text("new", new))

    def drop_column(self, name: str | Sequence[str]) -> None:
        """Remove a nested field, or a column that is not a key. A later one of that name does not get its values."""
        self._call("table.drop_column", **_path("name", name))

    def alter_column(
        self,
        name: str | Sequence[str],
        type: pa.DataType | str | None = None,
        *,
        nullable: bool | None = None,
        comment: str | EllipsisType | None = ...,
        default: Any = ...,
        first: bool = False,
        after: str | None = None,
    ) -> None:
        """Change a column or a nested field. What is not given stays, and all that is given makes one new schema.

        A wider type is taken at once. Any other, and NOT NULL, is first tried on all stored values.

        Args:
            type: A pyarrow type, or Paimon's name for one that is not nested, such as ``"VARCHAR(20)"``.
            nullable: False needs the option ``alter-column-null-to-not-null.disabled`` to be false, as in Java.
            comment: None removes it.
            default: What later writes store in place of a null, as a value or its text. None removes it.
            first: Move it to the front.
            after: Move it behind the column of this name.

        Raises:
            InvalidArgument: Java would refuse the change, or a stored value would not read as it does now.
        """
        if type is not None and not isinstance(type, (pa.DataType, str)):
            raise _arguments.wrong_type("type", "a pyarrow type such as pa.int64()", type)
        arguments = {
            **_path("name", name),
            "type_name": type if isinstance(type, str) else None,
            "nullable": None if nullable is None else _arguments.flag("nullable", nullable),
            "comment": None if comment is ... else "" if comment is None else _arguments.text("comment", comment),
            "default": None if default is ... or default is None else _default_text(default),
            "drop_default": default is None,
            "first": _arguments.flag("first", first),
            "after": None if after is None else _arguments.text("after", after),
        }
        schema = _schema_of(name, type) if isinstance(type, pa.DataType) else None
        _native.call("table.alter_column", self._handle, arguments, schema)


def _path(label: str, name: object) -> dict[str, object]:
    if not isinstance(name, (str, list, tuple)):
        raise _arguments.wrong_type(label, "a string, or a list of strings", name)
    return {"name": name} if isinstance(name, str) else {"path": _arguments.names(label, name)}


def _schema_of(name: str | Sequence[str], kind: pa.DataType, metadata: dict[str, str] | None = None) -> pa.Schema:
    shown = name if isinstance(name, str) else ".".join(name)
    return _rows.to_schema(pa.schema([pa.field(shown, kind, metadata=metadata)]))


def _default_text(value: object) -> str:
    """Spell a value as a schema stores it. Go checks that the column can take that."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dt.datetime) and value.utcoffset() is not None:
        return str(value.astimezone(dt.timezone.utc).replace(tzinfo=None))
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, (str, int, float, dt.date, dt.time)):
        return str(value)
    raise _arguments.wrong_type("default", "text, a number, a bool, a date or a time", value)
