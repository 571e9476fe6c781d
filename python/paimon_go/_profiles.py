"""Reads a catalog's options from a TOML file, so that no credential has to stand in a script or on a command line."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _arguments
from ._arguments import Location
from ._errors import InvalidArgument, NotFound, StorageError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

VARIABLE = "PAIMON_GO_CATALOGS"


def read(name: str, path: Location | None = None) -> dict[str, str]:
    """Return the options of one profile."""
    file = _default_file() if path is None else _arguments.local_path(_arguments.location("path", path))
    profiles = {key: value for key, value in _parse(file).items() if isinstance(value, dict)}
    if name not in profiles:
        raise NotFound(f"{file} has no profile [{name}]; it has {sorted(profiles)}", thing="profile", name=name)
    options = _arguments.options(dict(_flattened(profiles[name])), f"the profile {name}")
    if "warehouse" not in options and "metastore" not in options:
        raise InvalidArgument(f'the profile [{name}] of {file} has no warehouse; add warehouse = "<path or URL>"')
    return options


def _default_file() -> Path:
    directory = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return _arguments.local_path(os.environ.get(VARIABLE) or f"{directory}/paimon-go/catalogs.toml")


def _parse(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        message = f"there is no file of profiles at {file}; create it, or name another in {VARIABLE}"
        raise NotFound(message, thing="file", name=str(file)) from None
    except OSError as error:
        raise StorageError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        problem = "it is not UTF-8; save it as that"
    except tomllib.TOMLDecodeError as error:
        problem = f'{error}; put text in quotes, and also a key with a dot, such as "token.provider"'
    # This is raised outside the handlers, whose exceptions hold the file's text with its credentials.
    raise InvalidArgument(f"{file} is not valid TOML: {problem}")


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undo TOML's nesting of keys with dots, which Java's keys have."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
