"""What tables and catalogs share: a reference, from which any process can open them again."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar, TypeVar

import pyarrow as pa

from ._native import Handle, call, to_schema

_T = TypeVar("_T", bound="Opened")


class Opened:
    """An object in Go that is opened again on demand after a fork or after unpickling."""

    _OPEN: ClassVar[str]
    _location: str
    _given_options: dict[str, str]
    # The rest of a table's reference, if it has a catalog that must not be bypassed: its options, a name and an id.
    _entry: Mapping[str, Any] = MappingProxyType({})
    _live: Handle | None = None

    @classmethod
    def _from(cls: type[_T], opened: dict[str, Any]) -> _T:
        """Wrap what an operation opened."""
        self = cls.__new__(cls)
        self._adopt(opened)
        return self

    def _open(self, location: str, options: dict[str, str]) -> Handle:
        return self._adopt(call(self._OPEN, None, {**self._reference(location, options), "given": options}))

    def _reopen(self) -> Handle:
        return self._adopt(call(self._OPEN, None, self._reference(self._location, self._given_options)))

    def _reference(self, location: str, options: dict[str, str]) -> dict[str, Any]:
        return {**self._entry, "location": location, "options": options}

    def _adopt(self, opened: dict[str, Any]) -> Handle:
        handle: Handle = opened["handle"]
        self._location, self._given_options, self._live = opened["location"], opened["options"], handle
        self._entry = {key: opened[key] for key in ("catalog", "name", "id") if key in opened}
        return handle

    @property
    def _handle(self) -> Handle:
        # Threads that race here each open the same thing, and either result will do.
        live = self._live
        return self._reopen() if live is None or live.inherited else live

    def _call(self, operation: str, /, **arguments: object) -> Any:
        """Run an operation on this object. Arguments that are None are left out."""
        return call(operation, self._handle, arguments)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_live": None}


class OpenedTable(Opened):
    """The base of each group of `Table`'s methods."""

    _OPEN = "table.open"

    def _stored_schema(self) -> pa.Schema:
        return to_schema(self._call("table.schema"))
