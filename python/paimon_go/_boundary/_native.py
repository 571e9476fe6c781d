"""Calls the Go library's named operations. Nothing else in the package touches C."""

from __future__ import annotations

import base64
import contextlib
import ctypes
import functools
import json
import operator
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias

import pyarrow as pa

from .._display import _progress
from .._errors import CommitStateUnknown, InternalError, InvalidArgument, error_of, respelled, warn
from . import _exit, _library, _map_metadata
from ._library import Library

# Python handles a signal only between two waits, so this bounds how long Ctrl-C goes unnoticed.
_SLICE_MILLIS = 20

# Room for an ArrowSchema, an ArrowArray or an ArrowArrayStream.
_ArrowStruct = ctypes.c_uint64 * 10
_STREAM_RELEASE = 3

_interrupter: ContextVar[threading.Event | None] = ContextVar("interrupter", default=None)


@contextlib.contextmanager
def interrupted_by(event: threading.Event) -> Iterator[None]:
    """Let an event do to this thread's calls what Ctrl-C does to the main thread's."""
    token = _interrupter.set(event)
    try:
        yield
    finally:
        _interrupter.reset(token)


def _check_interrupter() -> None:
    event = _interrupter.get()
    if event is not None and event.is_set():
        raise KeyboardInterrupt


class Handle:
    """An object that lives in Go until this one is dropped."""

    # The finalizer is a C call in a slot. In one written in Python, a Ctrl-C would be raised, printed and forgotten.
    __slots__ = ("__del__", "library", "number")

    def __init__(self, library: Library, number: int) -> None:
        self.__del__ = functools.partial(library.release, number)
        self.library = library
        self.number = number

    def close(self) -> None:
        """Release the object now. Doing so again is harmless."""
        self.__del__()

    @property
    def inherited(self) -> bool:
        """Whether the object stayed behind in the process that this one was forked from."""
        return self.library.pid != os.getpid()


@dataclass(eq=False)
class Batches:
    """Batches with the columns of a schema. Unlike a reader's, each may have types of its own."""

    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return self.batches


Rows: TypeAlias = "pa.RecordBatchReader | Batches"
Formula: TypeAlias = Callable[[pa.Table], pa.RecordBatch]


def call(
    operation: str,
    target: Handle | None = None,
    arguments: Mapping[str, object] | None = None,
    rows: Rows | pa.Schema | None = None,
    formulas: Sequence[Formula] = (),
) -> Any:
    """Run an operation, and return its result with a `Handle` for each object in it.

    `rows` is read on this thread, as Go asks for batches, and so are `formulas` run, which it asks for by position. An
    exception from either, or from a signal handler, cancels the operation and is raised as it is.
    """
    library = _library.current()
    if target is not None and target.library is not library:
        raise InvalidArgument("this object was opened before the process was forked; open it again in this process")
    _check_interrupter()
    _pass_environment(library)
    if not library.flushes_at_exit:
        library.flushes_at_exit = True
        _exit.arrange(lambda name: _run(library, name, None, None))
    return _run(library, operation, target, arguments, rows, formulas)


def _run(
    library: Library,
    operation: str,
    target: Handle | None,
    arguments: Mapping[str, object] | None,
    rows: Rows | pa.Schema | None = None,
    formulas: Sequence[Formula] = (),
) -> Any:
    request = _encode(arguments) if arguments else None
    schema = None if rows is None else _exported(rows if isinstance(rows, pa.Schema) else rows.schema)
    started: list[int] = []
    try:
        # No Python code runs between starting the call and noting its number, so no Ctrl-C can make us lose it.
        started.extend(map(library.start, [operation.encode()], [target.number if target else 0], [request], [schema]))
        reply = _await(library, started[0], rows, formulas)
    except BaseException as interruption:
        if started:
            _stop(library, started[0], operation, interruption)
        raise
    finally:
        if started:
            library.release(started[0])
    for message in reply.get("warnings", ()):
        warn(message)
    if "error" in reply:
        raise error_of(**reply["error"])
    return reply.get("result")


def _await(
    library: Library, running: int, rows: Rows | pa.Schema | None, formulas: Sequence[Formula]
) -> dict[str, Any]:
    reply = _wait(library, running)
    if reply["state"] == "done":
        return reply
    batches = iter(()) if rows is None or isinstance(rows, pa.Schema) else _announced(library, running, rows)
    with _progress.Display() as display:
        while reply["state"] != "done":
            _check_interrupter()
            if reply["state"] == "hungry":
                batch = next(batches, None)
                library.feed(running, None if batch is None else _exported(batch))
            elif reply["state"] == "asking":
                _answer(library, running, formulas)
            elif "progress" in reply:
                display.update(**reply["progress"])
            reply = _wait(library, running)
    return reply


def _answer(library: Library, running: int, formulas: Sequence[Formula]) -> None:
    question = _run(library, "call.question", None, {"call": running})
    result = formulas[question["formula"]](to_table(question["rows"]))
    _run(library, "call.answer", None, {"call": running}, Batches(result.schema, iter([result])))


def _announced(library: Library, running: int, rows: Rows) -> Iterator[pa.RecordBatch]:
    """Tell Go of each change of schema. Not even a reader checks its batches, and Go would misread their memory."""
    known = rows.schema
    for batch in rows:
        if batch.schema != known:
            known = batch.schema
            _run(library, "call.retype", None, {"call": running}, known)
        yield batch


def _wait(library: Library, running: int) -> dict[str, Any]:
    def adopt(members: dict[str, Any]) -> Any:
        return Handle(library, members["$handle"]) if isinstance(members.get("$handle"), int) else members

    text = library.wait(running, _SLICE_MILLIS)
    if text is None:
        raise InternalError("the native library lost track of a call; was the process forked in the middle of it?")
    reply: dict[str, Any] = json.loads(text, object_hook=adopt) if b'"$handle"' in text else json.loads(text)
    if advice := reply.get("advice"):
        reply["warnings"] = [respelled(message, advice) for message in reply.get("warnings", ())]
        if "error" in reply:
            reply["error"]["message"] = respelled(reply["error"]["message"], advice)
    return reply


def _stop(library: Library, running: int, operation: str, interruption: BaseException) -> None:
    """Cancel a call. If it changed the table all the same, say so: the caller must not take it for undone."""
    library.cancel(running)
    while (reply := _wait(library, running))["state"] != "done":
        pass
    error = reply.get("error")
    if error is not None and error["kind"] == "CommitStateUnknown":
        raise CommitStateUnknown(error["message"]) from interruption
    messages = reply.get("warnings", [])
    if error is None:
        result = reply.get("result")
        outcome = f" with the result {result}" if isinstance(result, (int, str)) else ""
        messages.append(f"{operation} was interrupted too late to stop it: it completed{outcome}")
    for message in messages:
        try:
            warn(message)
        except Warning as escalated:
            raise interruption from escalated


def _encode(arguments: Mapping[str, object]) -> bytes:
    def whole_number(value: Any) -> int:
        try:
            return operator.index(value)
        except TypeError:
            raise TypeError(f"a {type(value).__name__} cannot be used") from None

    def encode(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=whole_number)

    members = []
    for name, value in arguments.items():
        if value is not None:
            try:
                members.append(f'"{name}":{encode(value)}'.encode())
            except UnicodeError:
                raise InvalidArgument(f"{name} holds text that is not valid Unicode") from None
            except (TypeError, ValueError, RecursionError) as error:
                raise InvalidArgument(f"{name} is not valid: {error}") from None
    return b"{" + b",".join(members) + b"}"


def _exported(value: pa.Schema | pa.RecordBatch) -> ctypes.Array[ctypes.c_uint64]:
    struct = _ArrowStruct()
    value._export_to_c(ctypes.addressof(struct))
    return struct


def _pass_environment(library: Library) -> None:
    """Tell Go of changes to variables such as TZ and AWS_PROFILE; it sees only those that the process started with."""
    # Comparing the dict behind os.environ takes a microsecond; going through the mapping takes a hundred.
    variables: Any = getattr(os.environ, "_data", os.environ)
    if variables != library.environment:
        with _library.lock:
            seen = dict(variables)
            entries = b"\0".join(os.fsencode(name) + b"=" + os.fsencode(value) for name, value in seen.items())
            _run(library, "process.set_environment", None, {"entries": base64.b64encode(entries).decode()})
            library.environment = seen


def _import(stream: Handle) -> pa.RecordBatchReader:
    struct = _ArrowStruct()
    try:
        code = stream.library.export(stream.number, struct)
        if code:
            raise InternalError(f"cannot export a stream: {os.strerror(code)}")
        return _map_metadata.import_stream(struct)
    finally:
        # pyarrow clears the callback when it takes the stream. It is still there if Ctrl-C came first.
        if release := struct[_STREAM_RELEASE]:
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(release)(struct)


def to_schema(stream: Handle) -> pa.Schema:
    """Return the schema that an operation gave with `c.schema`."""
    with _import(stream) as reader:
        return reader.schema


def to_table(stream: Handle) -> pa.Table:
    """Return the rows that an operation gave with `c.collect`. They are not copied."""
    with _import(stream) as reader:
        return reader.read_all()


def to_batches(open_stream: Callable[[], Handle]) -> Iterator[pa.RecordBatch]:
    """Yield the rows that an operation gives with `c.stream`. The operation runs when the first batch is asked for.

    The waiting is done in `stream.fetch` and not in pyarrow, so that Ctrl-C works and errors keep their class.
    """
    stream = open_stream()
    try:
        with _import(stream) as reader:
            while call("stream.fetch", stream):
                yield reader.read_next_batch()
    finally:
        stream.close()
