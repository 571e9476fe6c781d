"""Notices that a write is given a stream which has been read before, and so lacks rows."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable, Iterator

import pyarrow as pa

from .._boundary._native import Batches, Rows
from .._errors import InvalidArgument, warn
from .._scan import origin_of

# The living readers and generators from which a write has taken rows.
_used: dict[weakref.ref[object], None] = {}


def checked(data: object, convert: Callable[[], Rows], *, overwrites: bool) -> Rows:
    """Return the rows that `convert` makes of some data, with a watch on them if the data can be read only once."""
    if not isinstance(data, (pa.RecordBatchReader, Iterator)) and not hasattr(data, "read_next_batch"):
        return convert()
    _check_unread(data, overwrites)
    suspect = overwrites and not _is_fresh(data)
    if inspect.isgenerator(data):
        # Its first item is taken at once, to see what it yields.
        _note_use(data)
    rows = convert()

    def batches() -> Iterator[pa.RecordBatch]:
        if isinstance(data, pa.RecordBatchReader):
            _note_use(data)
        count = 0
        for batch in rows:
            count += batch.num_rows
            yield batch
        # This comes before the commit, so a filter that makes warnings errors saves the table.
        if count == 0 and suspect:
            warn("the stream gave no rows, perhaps because it had been read before; the overwrite adds none")

    return Batches(rows.schema, batches())


def _check_unread(data: object, overwrites: bool) -> None:
    """Refuse an overwrite from a stream that has certainly been read, and warn where that may be meant."""
    if not isinstance(data, pa.RecordBatchReader) and not inspect.isgenerator(data):
        return
    state = inspect.getgeneratorstate(data) if inspect.isgenerator(data) else None
    origin = origin_of(data)
    used = weakref.ref(data) in _used
    if overwrites and (used or state == inspect.GEN_CLOSED or (origin is not None and origin.started)):
        raise InvalidArgument(
            "the data is a reader or generator that has been read from already, so an overwrite with it would lose "
            "rows; make a new one"
        )
    if used:
        warn("an earlier write has read from this reader or generator, so only the rest of its rows are written")
    elif overwrites and state == inspect.GEN_SUSPENDED:
        warn("the generator has been read from already, so the overwrite keeps only the rest of its rows")


def _is_fresh(data: object) -> bool:
    """Whether it is certain that nothing has been read from a stream."""
    if inspect.isgenerator(data):
        return inspect.getgeneratorstate(data) == inspect.GEN_CREATED
    origin = origin_of(data)
    return origin is not None and not origin.started


def _note_use(stream: object) -> None:
    # The callback is a C call. In WeakSet's, which is Python, a Ctrl-C would be lost.
    _used[weakref.ref(stream, _used.pop)] = None
