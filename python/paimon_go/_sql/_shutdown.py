"""Gets daemon threads out of DuckDB before Python exits: ending a thread in there aborts the process."""

from __future__ import annotations

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_LONGEST_WAIT_SECONDS = 10

_exiting = threading.Event()
_running: set[object] = set()


class _Ended(BaseException):
    """Carries a thread out of its statement."""


def check() -> None:
    """End this thread's statement if Python is exiting. The main thread may still run one, in a handler of its own."""
    if _exiting.is_set() and threading.current_thread() is not threading.main_thread():
        raise _Ended


def before_exit(statement: Callable[[], _T]) -> _T:
    """Run a statement, which calls `check` while it waits. Python's exit waits for it, and ends its thread quietly."""
    token = object()
    _running.add(token)
    try:
        # The traceback holds DuckDB's objects, so it must go while the exit still waits.
        with contextlib.suppress(_Ended):
            check()
            return statement()
    finally:
        _running.discard(token)
    raise SystemExit


def _end_statements() -> None:
    _exiting.set()
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while _running and time.monotonic() < deadline:
        time.sleep(0.005)


atexit.register(_end_statements)
os.register_at_fork(after_in_child=_running.clear)
