"""Rows that are written, but not yet committed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from . import _arguments

WriteMode: TypeAlias = Literal["append", "upsert", "delete", "overwrite", "write_changes"]


@dataclass(frozen=True)
class StagedWrite:
    """Files that `Table.stage` has written, and that no snapshot names yet. It can be pickled, and has no credentials.

    Attributes:
        mode: What the rows mean.
        files: How many data files there are.
        rows: How many rows they hold, after the versions of each key were merged.
    """

    mode: WriteMode
    files: int
    rows: int
    _state: str = field(repr=False)


def states_of(staged: object) -> list[str]:
    """Return one staged write, or several, as Go takes them."""
    states = []
    for write in staged if isinstance(staged, Iterable) and not isinstance(staged, str) else [staged]:
        if not isinstance(write, StagedWrite):
            raise _arguments.wrong_type("staged", "what stage() returned, or a list of those", write)
        states.append(write._state)
    return states
