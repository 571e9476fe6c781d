"""What any write may say about its commit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

from . import _arguments
from ._errors import InvalidArgument

CommitId: TypeAlias = tuple[str, int]
Properties: TypeAlias = Mapping[str, str]
SchemaMode: TypeAlias = Literal["merge"]


def merges_schema(schema_mode: object) -> bool:
    """Return whether a write may add columns and widen types."""
    if schema_mode is not None and (not isinstance(schema_mode, str) or schema_mode != "merge"):
        raise InvalidArgument(f'schema_mode must be "merge" or None, not {schema_mode!r}')
    return schema_mode is not None


def commit_options(commit_id: object, properties: object, if_snapshot: object) -> dict[str, object] | None:
    """Return the arguments as Go takes them, or None if none was given."""
    options: dict[str, object] = {}
    if commit_id is not None:
        if not isinstance(commit_id, (tuple, list)) or len(commit_id) != 2:
            raise _arguments.wrong_type("commit_id", 'a name and a number, such as ("nightly", 7)', commit_id)
        user = _arguments.text("the name in commit_id", commit_id[0])
        options["id"] = {"user": user, "identifier": _arguments.whole_number("the number in commit_id", commit_id[1])}
    if properties is not None:
        if not isinstance(properties, Mapping):
            raise _arguments.wrong_type("properties", "a dict of text", properties)
        options["properties"] = _arguments.options(properties, "properties")
    if if_snapshot is not None:
        options["if_snapshot"] = _arguments.whole_number("if_snapshot", if_snapshot)
    return options or None
