"""Shares a pyarrow filter out: Go gets all that it evaluates as pyarrow would, and pyarrow applies any remainder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from .. import _arguments
from .._boundary._empty import empty_table
from .._errors import InvalidArgument
from . import _expression
from ._condition import Translation
from ._tree import Tree

if TYPE_CHECKING:
    from pyarrow.compute import Expression

Comparison: TypeAlias = "tuple[str | tuple[str, ...], str, Any]"
Filter: TypeAlias = "str | Sequence[Comparison] | Sequence[Sequence[Comparison]] | Expression"


def refuse_empty(name: str, filter: object) -> None:
    """Refuse a filter that says nothing, where taking it for every row would change them all."""
    given = filter.strip() if isinstance(filter, str) else filter
    if isinstance(given, (str, list, tuple)) and not given:
        raise InvalidArgument(f'{name} is empty; to mean every row, give "true"')


def to_expression(filter: Filter, schema: pa.Schema) -> Expression:
    """Return a filter that is not SQL as a pyarrow expression."""
    import pyarrow.compute as pc

    if isinstance(filter, pc.Expression):
        return filter
    if not isinstance(filter, (list, tuple)):
        raise _arguments.wrong_type("filter", "a SQL condition, a list of tuples or a pyarrow expression", filter)
    from . import _tuples

    return _tuples.to_expression(filter, schema)


def share_out(expression: Expression, schema: pa.Schema) -> tuple[Tree | None, list[str] | None]:
    """Return a filter for Go and, if pyarrow must filter the result again, the columns that it needs."""
    tree = _expression.decode(expression)
    if tree is None:
        return None, schema.names
    used = _expression.columns_of(tree)
    if unknown := used.difference(schema.names):
        raise InvalidArgument(
            f"the filter is wrong: there is no column {min(unknown)!r}; choose from {', '.join(schema.names)}"
        )
    translation = Translation(tree, schema)
    # A batch needs a column to keep its row count.
    needed = [name for name in schema.names if name in used] or schema.names[:1]
    return translation.tree, None if translation.exact else needed


class Remainder:
    """What pyarrow does to the rows that come from Go: a filter that reads some columns, and then a limit."""

    def __init__(self, schema: pa.Schema, expression: Expression | None, columns: list[str], limit: int | None) -> None:
        self.expression, self.columns = expression, columns
        self.limit = None if limit is None else _arguments.whole_number("limit", limit)
        if self.limit is not None and self.limit < 0:
            raise InvalidArgument(f"limit is {limit}; it must be 0 or more")
        # A mistake in the expression shows even without rows.
        self._passing(empty_table(schema))

    def __str__(self) -> str:
        parts = {"filter": self.expression, "limit": self.limit}
        return ", then ".join(
            f"{name} {' '.join(str(part).split())}" for name, part in parts.items() if part is not None
        )

    def apply(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Yield the rows that remain, and stop reading once there are enough."""
        left = self.limit
        while left != 0 and (batch := next(batches, None)) is not None:
            rows = self._passing(pa.Table.from_batches([batch]))
            if left is not None:
                rows = rows.slice(0, min(left, rows.num_rows))
                left -= rows.num_rows
            if rows.num_rows:
                yield from rows.to_batches()

    def _passing(self, rows: pa.Table) -> pa.Table:
        if self.expression is None:
            return rows
        from pyarrow import acero

        source = acero.Declaration("table_source", acero.TableSourceNodeOptions(rows))
        plan = acero.Declaration("filter", acero.FilterNodeOptions(self.expression), [source])
        try:
            # One thread keeps the rows in order.
            return plan.to_table(use_threads=False)
        except pa.ArrowMemoryError:
            raise
        except pa.ArrowException as error:
            raise InvalidArgument(f"pyarrow cannot apply the filter: {error}") from None
