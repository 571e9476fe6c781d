"""The parameters and frames of a statement. DuckDB gets them as values, and never as text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from .. import _arguments
from .._boundary._empty import empty_table
from .._errors import InvalidArgument
from .._input import _rows, _streams
from .._scan import Scan, origin_of
from ._tokens import replaced, tokenize

_PARAMETER = re.compile(rb"\$([\w\x80-\xff]+)")


def numbered(source: bytes, given: object) -> tuple[bytes, dict[str, Any]]:
    """Return a statement with a number for each ``?``, so that its parts can be moved, and the parameters' values."""
    tokens = [token for token in tokenize(source) if not token.is_string] if re.search(rb"[?$]", source) else []
    marks = [token.start for token in tokens if token.word == "?"]
    names = {found[1].decode().lower() for token in tokens if (found := _PARAMETER.match(source, token.start))}
    if marks and names:
        raise InvalidArgument("the statement has parameters with ? and with $; use one kind")
    names.update(str(number + 1) for number in range(len(marks)))
    values = _by_name(given)
    if values.keys() != names:
        lacking, spare = sorted(names - values.keys()), sorted(values.keys() - names)
        problem = f"no value for the parameter ${lacking[0]}" if lacking else f"no parameter ${spare[0]}"
        raise InvalidArgument(f"there is {problem}: the statement has {len(names)}, and {len(values)} were given")
    return replaced(source, [(at, at + 1, b" $%d " % (i + 1)) for i, at in enumerate(marks)]), values


def _by_name(given: object) -> dict[str, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return _in_lower_case("parameter", given)
    if not isinstance(given, Sequence) or isinstance(given, (str, bytes)):
        raise _arguments.wrong_type("parameters", "a list for ? and $1, or a dict for $name", given)
    return {str(number): value for number, value in enumerate(given, 1)}


def _in_lower_case(kind: str, given: Mapping[Any, Any]) -> dict[str, Any]:
    values = {_arguments.text(f"each {kind}'s name", name).lower(): value for name, value in given.items()}
    if len(values) < len(given):
        raise InvalidArgument(f"two {kind}s have names that differ only by case, which SQL cannot tell apart")
    return values


def frames_of(given: object, *, overwrites: bool) -> dict[str, Scan | pa.Table]:
    """Return frames that a statement can read again if it is repeated."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise _arguments.wrong_type("frames", 'a dict such as {"new": frame}', given)
    return {name: _repeatable(frame, overwrites) for name, frame in _in_lower_case("frame", given).items()}


def _repeatable(frame: Any, overwrites: bool) -> Scan | pa.Table:
    origin = origin_of(frame)
    if origin is not None and not origin.started:
        return origin.scan
    if isinstance(frame, (Scan, pa.Table)):
        return frame
    known = _rows.index_columns(frame)
    rows = _streams.checked(frame, lambda: _rows.to_rows(frame, lambda: known), overwrites=overwrites)
    # The parts of an iterator need not agree in their types.
    parts = [pa.Table.from_batches([batch]) for batch in rows] or [empty_table(rows.schema)]
    return pa.concat_tables(parts, promote_options="permissive").replace_schema_metadata(rows.schema.metadata)
