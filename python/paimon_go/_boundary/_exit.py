"""Has recorded activity flushed when the process ends, in each of the ways that it can end in good order."""

from __future__ import annotations

import atexit
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from .._errors import StorageError, warn


def arrange(call: Callable[[str], object]) -> None:
    """Register the flush for the library that this process has just loaded. `call` runs an operation in it."""
    pid = os.getpid()

    def flush() -> None:
        # A forked child inherits this function, but neither the events nor a library that works.
        if os.getpid() != pid:
            return
        try:
            call("process.flush_activity")
        except StorageError as error:
            warn(f"if activity was recorded, the last of it is lost: {error}")

    atexit.register(flush)
    if _is_worker():
        _finalize(flush)
        # A worker forgets the finalizers that were registered while it imported the main module.
        _workers().register_after_fork(flush, _finalize)
        call("process.flush_activity_on_terminate")
        os.register_at_fork(after_in_child=_reclaim_terminate)


def _is_worker() -> bool:
    process = sys.modules.get("multiprocessing.process")
    if process is None:
        return False
    return process.parent_process() is not None or getattr(process.current_process(), "_inheriting", False)


def _workers() -> Any:
    from multiprocessing import util

    return util


def _finalize(flush: Callable[[], None]) -> None:
    """Workers of multiprocessing skip atexit, and run these instead: the lowest priority last."""
    _workers().Finalize(None, flush, exitpriority=-1000)


def _reclaim_terminate() -> None:
    """Take SIGTERM back from the parent's Go runtime, which would swallow it in a child."""
    handler = signal.getsignal(signal.SIGTERM)
    if handler is not None:
        signal.signal(signal.SIGTERM, handler)
