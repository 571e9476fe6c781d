"""Has pyarrow evaluate the expressions of updates, merges and conditions, on the batches that Go hands over."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .. import _arguments
from .._boundary._native import Formula
from .._errors import InvalidArgument
from .._input import _conversion
from . import _arithmetic, _expression, _filters
from ._filters import Filter

if TYPE_CHECKING:
    from pyarrow.compute import Expression


class Formulas(list[Formula]):
    """The formulas of one transaction. Each method adds what it needs, and returns Go's argument for it."""

    def where(self, where: Filter | None, schema: pa.Schema, name: str = "where") -> dict[str, object]:
        """Share a filter out, as a scan does. `name` is its argument's."""
        _filters.refuse_empty(name, where)
        if where is None or isinstance(where, str):
            return {"filter": where}
        expression = _filters.to_expression(where, schema)
        tree, needed = _filters.share_out(expression, schema)
        return {"filter": tree, "formula": None if needed is None else self._add({name: expression}, needed)}

    def pair_condition(self, name: str, condition: object) -> dict[str, object] | None:
        """Take a condition on the columns source and target."""
        if condition is None:
            return None
        if isinstance(condition, str):
            return {"filter": condition}
        if not is_expression(condition):
            raise _arguments.wrong_type(name, "a pyarrow expression or a SQL condition", condition)
        return {"formula": self._add({name: _arithmetic.with_whole_literals(condition)}, _pair_columns([condition]))}

    def assignments(self, name: str, values: object, schema: pa.Schema, *, of_pairs: bool) -> dict[str, object]:
        """Take a constant or an expression for each of some columns."""
        if not isinstance(values, Mapping):
            raise _arguments.wrong_type(name, 'a dict such as {"status": "paid"}', values)
        if not values:
            raise InvalidArgument(f"{name} is empty; name a column to set")
        columns = {}
        for column, value in values.items():
            if _arguments.text("each column's name", column) not in schema.names:
                choices = ", ".join(schema.names)
                raise InvalidArgument(
                    f'there is no column {column!r}; choose from {choices}, or give schema_mode="merge"'
                )
            field = schema.field(column)
            if not is_expression(value):
                columns[column] = _conversion.constant_for(field, value)
            else:
                # A FLOAT would refuse most results of 64 bits.
                columns[column] = value if field.type == pa.float32() else _arithmetic.with_whole_literals(value)
        expressions = [value for value in values.values() if is_expression(value)]
        reads = _pair_columns(expressions) if of_pairs else _columns_read(expressions)
        # A batch needs a column to keep its row count.
        return self._add(columns, ["source" if of_pairs else schema.names[0]] if reads == [] else reads)

    def add(self, formula: Formula) -> dict[str, object]:
        """Take a formula that gets all columns."""
        self.append(formula)
        return {"number": len(self) - 1}

    def _add(self, columns: Mapping[str, Expression | pa.Array], reads: list[str] | None) -> dict[str, object]:
        return {**self.add(functools.partial(evaluate, columns)), "reads": reads}


def source_columns(names: list[str], uses: Iterable[object]) -> list[str]:
    """Return those of a source's columns that some expressions, or SQL conditions, may read."""
    read: set[str] = set()
    for use in uses:
        if isinstance(use, str):
            read.update(name for name in names if name.casefold() in use.casefold())
        elif is_expression(use):
            tree = _expression.decode(use)
            paths = [["source"]] if tree is None else _expression.paths_of(tree)
            read.update(name for path in paths if path[0] == "source" for name in path[1:2] or names)
    return sorted(read)


def is_expression(value: object) -> bool:
    """Whether a value is a pyarrow expression."""
    import pyarrow.compute as pc

    return isinstance(value, pc.Expression)


def _columns_read(expressions: Iterable[object]) -> list[str] | None:
    """Return the top-level columns that some expressions read, or None if there is no telling."""
    names = set()
    for expression in expressions:
        tree = _expression.decode(expression)
        if tree is None:
            return None
        names |= _expression.columns_of(tree)
    return sorted(names)


def _pair_columns(expressions: Iterable[object]) -> list[str] | None:
    names = _columns_read(expressions)
    for name in names or ():
        if name not in ("source", "target"):
            raise InvalidArgument(
                f'in a merge, say whose column is meant: pc.field("source", {name!r}) or pc.field("target", {name!r})'
            )
    return ["source"] if names == [] else names


def evaluate(columns: Mapping[str, Any], rows: pa.Table) -> pa.RecordBatch:
    """Return a column for each expression, and for each constant, which is an array of one."""
    from pyarrow import acero

    expressions = {name: value for name, value in columns.items() if is_expression(value)}
    arrays = {}
    try:
        if any(map(_arithmetic.has_arithmetic, expressions.values())):
            rows = _arithmetic.with_wide_decimals(rows)
        if expressions:
            source = acero.Declaration("table_source", acero.TableSourceNodeOptions(rows))
            project = acero.ProjectNodeOptions(list(expressions.values()), list(expressions))
            # One thread keeps the rows in order.
            computed = acero.Declaration("project", project, [source]).to_table(use_threads=False)
            arrays = {name: computed[name].combine_chunks() for name in expressions}
    except pa.ArrowMemoryError:
        raise
    except pa.ArrowException as error:
        raise InvalidArgument(f"pyarrow cannot evaluate the expression for {', '.join(expressions)}: {error}") from None
    first = pa.repeat(pa.scalar(0, pa.int32()), rows.num_rows)
    arrays.update((name, value.take(first)) for name, value in columns.items() if name not in expressions)
    return pa.record_batch(arrays)
