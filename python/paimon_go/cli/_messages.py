"""Errors and warnings, as lines on standard error."""

from __future__ import annotations

import contextlib
import re
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar

from .._display._cells import printable
from .._errors import InternalError, PaimonError, PaimonWarning

_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


def without_credentials(text: str) -> str:
    """Return text in which no URL has a user or a password. What stands in their place for Azure is a container."""
    container = r"(?i:abfss?|wasbs?)://[\w$-]{1,63}@(?![^/\s]*@)"
    return re.sub(rf"({container})|://(?:[^/\s]*|[^/\s:]*:\S*)@", lambda found: found[1] or "://...@", text)


def say(message: str) -> None:
    """Print one line on standard error."""
    print(f"paimon-go: {printable(without_credentials(message))}", file=sys.stderr, flush=True)


def say_of(table: str, warned: list[str], error: str | None) -> None:
    """Print the warnings about one of several tables, and its error if it has one."""
    for warning in warned:
        say(f"{table}: warning: {warning}")
    if error is not None:
        say(f"{table}: {error}")


def facts_of(error: Exception) -> dict[str, str]:
    """Return an error as JSON shows it."""
    return {"kind": type(error).__name__, "message": explain(error)}


def explain(error: Exception) -> str:
    """Return an error's message, without a traceback."""
    if isinstance(error, InternalError):
        return str(error).partition("\n")[0]
    return str(error) if isinstance(error, (PaimonError, OSError)) else f"{type(error).__name__}: {error}"


@contextlib.contextmanager
def warnings_shown() -> Iterator[None]:
    """Print warnings as plain lines, except where `warnings_gathered` wants them."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        # A command may make several calls, each of which meets the same trouble.
        text, gathered = str(message), _gathered.get()
        if text in shown:
            return
        if gathered is None:
            shown.add(text)
            say(f"warning: {text}")
        elif text not in gathered:
            gathered.append(text)

    with warnings.catch_warnings():
        warnings.simplefilter("always", PaimonWarning)
        warnings.showwarning = show
        yield


@contextlib.contextmanager
def warnings_gathered(into: list[str]) -> Iterator[None]:
    """Keep this thread's warnings, so that they can be shown with the table that they are about."""
    token = _gathered.set(into)
    try:
        yield
    finally:
        _gathered.reset(token)
