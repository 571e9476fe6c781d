"""Paimon tells names apart by their case, and DuckDB does not, even in quotes. This refuses what it would misread."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from .._errors import Unsupported
from . import _syntax
from ._syntax import Tree

# The places in a tree that hold the names of columns, as text or further down.
_NAMING = ("column_names", "using_columns", "exclude_list", "qualified_exclude_list", "unpivot_names", "groups")
_NAMING_BY_KEY = ("replace_list", "rename_list")
# These take the name of a field as a string.
_EXTRACTING = ("struct_extract", "array_extract")


@dataclass
class Names:
    """The names that a query uses."""

    columns: set[str] = field(default_factory=set)
    """Of columns and of their fields, as they are spelt."""
    starred: set[str] = field(default_factory=set)
    """Those before ``.*``, in lower case. A blank one stands for a struct that is spread out in another way."""
    qualifiers: set[tuple[str, str]] = field(default_factory=set)
    """The first two parts, in lower case, of each column reference that has more."""
    subqueries: set[str] = field(default_factory=set)
    """Those that WITH defines, in lower case."""

    @classmethod
    def of(cls, tree: Tree) -> Names:
        """Collect the names in a statement."""
        names = cls()
        for node in _syntax.walk(tree):
            names.columns.update(_column_names(node))
            names.starred.update(_starred(node))
            path = node.get("column_names") or []
            if len(path) > 2:
                names.qualifiers.add((path[0].lower(), path[1].lower()))
            names.subqueries.update(entry["key"].lower() for entry in node.get("cte_map", {}).get("map", []))
        return names

    def refuse_ambiguous(self, fields: Iterable[pa.Field], parent: str | None = None) -> None:
        """Refuse a query for which DuckDB would read one of the fields, or of theirs, in place of another."""
        twins: dict[str, list[str]] = {}
        for one in fields:
            twins.setdefault(one.name.lower(), []).append(one.name)
            self.refuse_ambiguous((one.type.field(i) for i in range(one.type.num_fields)), one.name)
        spread_out = parent is not None and not self.starred.isdisjoint({"", parent.lower()})
        for first, *others in twins.values():
            if others and (spread_out or any(_misses(name, first, twins) for name in self.columns)):
                raise Unsupported(
                    f"SQL cannot tell {first!r} from {others[0]!r}, which differ only by case; name the columns anew, "
                    "as in FROM db.t AS t(a, b), or read them with a scan"
                )

    def refuse_columns_of(self, database: str, table: str) -> None:
        """Refuse database.table.column for a table that DuckDB knows under another database."""
        if (database.lower(), table.lower()) in self.qualifiers:
            raise Unsupported(f"SQL cannot find a column as {database}.{table}.column; give the table an alias")


def _misses(name: str, first: str, known: Container[str]) -> bool:
    """Whether DuckDB misses a name's column. It takes any spelling for the first twin, and calls the next first_1."""
    if name.lower() == first.lower():
        return name != first
    stem, _, number = name.lower().rpartition("_")
    return stem == first.lower() and number.isdecimal() and name.lower() in known


def _starred(node: Tree) -> Iterator[str]:
    if node.get("class") == "STAR" and node.get("relation_name"):
        yield node["relation_name"].lower()
    if str(node.get("function_name")).lower() in ("unnest", "unlist"):
        yield ""


def _column_names(node: Tree) -> Iterator[str]:
    for key in _NAMING:
        yield from _texts(node.get(key))
    for key in _NAMING_BY_KEY:
        for entry in node.get(key) or []:
            yield from _texts(entry["key"])
    if str(node.get("function_name") or node.get("type")).lower() in _EXTRACTING:
        for argument in _syntax.walk({"children": node.get("children") or node.get("arguments")}):
            if argument.get("class") == "CONSTANT":
                yield from _texts(argument)


def _texts(part: object) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, (list, dict)):
        for item in part.values() if isinstance(part, dict) else part:
            yield from _texts(item)
