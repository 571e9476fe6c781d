"""The activity tables, in which clients record what they do in a warehouse."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from . import _arguments
from ._boundary._opened import Opened


@dataclass(frozen=True)
class ActivityStatus:
    """This process's events for one warehouse, from all its catalogs and tables. An event is one row."""

    pending: int
    """Recorded, and not yet committed."""
    written: int
    """Committed."""
    dropped: int
    """Lost to a full buffer, a missing table or a storage fault."""
    last_error: str | None = None
    """Why events were last dropped."""


class Activity(Opened):
    """The methods of `Catalog` that govern the activity tables."""

    def enable_activity(self, tables: Sequence[str] | None = None, *, retention_days: int | None = None) -> None:
        """Create the activity tables in the database ``paimon_system``, which every paimon_go client then fills.

        They record this package's clients only, and are no access control. Calling this again is harmless.

        Args:
            tables: Some of ``event_log``, ``data_access_audit``, ``commit_report`` and ``scan_report``. Default: all.
            retention_days: How many days before today to keep. Default: 30, or no change for a table that exists.

        Raises:
            InvalidArgument: A name is not one of the four, or `retention_days` is below 1.
            AlreadyExists: Another table has one of the names.
        """
        names = _arguments.optional_names("tables", tables)
        self._call("catalog.enable_activity", tables=names, retention_days=retention_days)

    def disable_activity(self) -> None:
        """Stop every client from recording in this warehouse. The tables stay, with their rows."""
        self._call("catalog.disable_activity")

    def flush_activity(self) -> ActivityStatus:
        """Commit what this process has recorded so far, which otherwise happens every ten seconds and at exit.

        Events that cannot be written raise nothing: the result counts them as dropped.
        """
        self._call("catalog.flush_activity")
        return self.activity_status()

    def activity_status(self) -> ActivityStatus:
        """Count this process's pending, written and dropped events, without flushing."""
        return ActivityStatus(**self._call("catalog.activity_status"))
