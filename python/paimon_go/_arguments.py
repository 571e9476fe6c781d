"""Checks and converts the kinds of argument that many calls share. Go checks their values."""

from __future__ import annotations

import datetime as dt
import importlib
import numbers
import operator
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import InvalidArgument, Unsupported

Location: TypeAlias = "str | os.PathLike[str]"
TimeOrAge: TypeAlias = dt.timedelta | dt.date | str
Options: TypeAlias = "Mapping[str, str | bool | int | float | os.PathLike[str]]"

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)


def wrong_type(name: str, wanted: str, value: object) -> InvalidArgument:
    """Return the error for an argument of the wrong type. It never shows the value, which may be a credential."""
    return InvalidArgument(f"{name} must be {wanted}, not {type(value).__name__}")


def text(name: str, value: object) -> str:
    """Return a required string."""
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    return value


def flag(name: str, value: object) -> bool:
    """Refuse anything but a bool, so that None or "" cannot turn a preview into a deletion."""
    if not isinstance(value, bool):
        raise wrong_type(name, "True or False", value)
    return value


def freeing(dry_run: object, external_paths: object) -> dict[str, bool]:
    """Return the arguments of a call that frees what a tag, a branch or later snapshots held."""
    return {"dry_run": flag("dry_run", dry_run), "external_paths": flag("external_paths", external_paths)}


def whole_number(name: str, value: Any) -> int:
    """Return an integer of any library. A bool is refused."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise wrong_type(name, "a whole number", value)
    return operator.index(value)


def names(name: str, value: object) -> list[str]:
    """Return a list of strings. A lone string is refused, because it would be taken for its letters."""
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        raise wrong_type(name, "a list of strings", value)
    return [text(f"each of {name}", item) for item in value]


def optional_names(name: str, value: object) -> list[str] | None:
    """Return a list of strings, or None for None."""
    return None if value is None else names(name, value)


def name_or_names(name: str, value: object) -> list[str]:
    """Return a list of strings, for which a lone string may stand."""
    return [value] if isinstance(value, str) else names(name, value)


def location(name: str, value: object) -> str:
    """Return a path or URL as text."""
    if not isinstance(value, (str, os.PathLike)):
        raise wrong_type(name, "a path or a URL", value)
    return os.fsdecode(value)


def local_path(text: str) -> Path:
    """Return the path of a file that Python itself opens. As in a location, ``~`` is the home directory."""
    return Path(os.path.expanduser(text))


def options(value: object, name: str = "options") -> dict[str, str]:
    """Return options with their values spelled as Java spells them."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise wrong_type(name, "a mapping", value)
    return {text(f"each key of {name}", key): _option_value(key, item) for key, item in value.items()}


def _option_value(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, numbers.Real):
        return str(value)
    raise wrong_type(f"the option {key}", "a string, a bool or a number", value)


def time_or_age(name: str, value: object) -> str | None:
    """Spell a time or an age for Go, which reads all such text."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dt.timedelta):
        if value < dt.timedelta(0):
            raise InvalidArgument(f"{name} is a negative age, which would be a time in the future")
        return f"{value // dt.timedelta(microseconds=1)} microseconds"
    if isinstance(value, dt.datetime) and value.fold and value.utcoffset() is None:
        # It has said which of two instants it means. Only the plain class, and not pandas.Timestamp, can tell that one.
        return dt.datetime.combine(value.date(), value.time()).replace(fold=1).astimezone().isoformat()
    if isinstance(value, dt.date):
        return value.isoformat()
    raise wrong_type(name, 'a timedelta, a datetime, or text such as "7d"', value)


class MissingExtra(Unsupported, ImportError):
    """An optional package is not installed."""


def optional_module(module: str, extra: str) -> Any:
    """Import a package that one of our extras installs, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(f'this needs {module}; install it with: pip install "paimon_go[{extra}]"') from error
