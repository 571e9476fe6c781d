"""Shows how far a long call has come, on a terminal or in a notebook."""

from __future__ import annotations

import contextlib
import html
import os
import sys
import threading
import time
from typing import Any

_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24

# A terminal that was closed, or a stand-in for stderr that lacks a method, must not fail the work.
_HARMLESSLY = contextlib.suppress(OSError, ValueError, AttributeError)


class Display:
    """A bar that appears once the work has taken a second, and is gone when it ends."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _DELAY_SECONDS
        self._surface: _Terminal | _Notebook | None = None

    def __enter__(self) -> Display:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def update(self, stage: str, done: int, total: int) -> None:
        """Draw the bar if it is time to. A total of 0 is unknown."""
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _REDRAW_SECONDS
        with _HARMLESSLY:
            self._surface = self._surface or _find_surface()
            if self._surface is not None:
                count = f"{done:,} of {total:,}" if total else f"{done:,}"
                self._surface.draw(stage, count, min(done / total, 1.0) if total else None)

    def clear(self) -> None:
        """Take the bar away until the next update."""
        if self._surface is not None:
            with _HARMLESSLY:
                self._surface.clear()


class _Terminal:
    def draw(self, stage: str, count: str, share: float | None) -> None:
        bar = "" if share is None else f" [{'#' * int(share * _BAR_WIDTH):.<{_BAR_WIDTH}}]"
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        # A line that wraps cannot be drawn over.
        self._write(f"{stage}{bar} {count}"[: columns - 1])

    def clear(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


class _Notebook:
    def __init__(self) -> None:
        self._output: Any = sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)

    def draw(self, stage: str, count: str, share: float | None) -> None:
        value = "" if share is None else f' value="{share:.3f}"'
        page = f"<div>{html.escape(stage)} <progress{value}></progress> {count}</div>"
        self._output.update({"text/html": page, "text/plain": f"{stage} {count}"}, raw=True)

    def clear(self) -> None:
        self._output.update({"text/html": "", "text/plain": ""}, raw=True)


def _find_surface() -> _Terminal | _Notebook | None:
    # Bars from several threads would draw over each other.
    if threading.current_thread() is not threading.main_thread() or os.environ.get("PAIMON_GO_PROGRESS") == "0":
        return None
    if "IPython.display" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return _Notebook()
    if sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        return _Terminal()
    return None
