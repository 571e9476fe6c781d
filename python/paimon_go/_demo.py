"""A small table to play with."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from . import _arguments
from ._arguments import Location
from ._errors import AlreadyExists, InvalidArgument, StorageError
from ._table import Table


def demo_table(warehouse: Location | None = None) -> Table:
    """Return a fresh copy of ``shop.orders``, a table that Java Paimon wrote.

    Its six commits place five orders, update one twice and delete two. Change it as you like.

    Args:
        warehouse: A local directory to put it in. The default is a temporary one, which goes when Python exits.

    Raises:
        AlreadyExists: The warehouse has a table of that name.
    """
    root = _temporary_directory() if warehouse is None else _arguments.location("warehouse", warehouse)
    if "://" in root:
        raise InvalidArgument("the demo table can be put only in a local directory; give a path, not a URL")
    folder = _arguments.local_path(root)
    location = folder / "shop.db" / "orders"
    if location.exists():
        raise AlreadyExists(f"{location} already exists; open it with Table(), or choose another directory")
    try:
        shutil.unpack_archive(Path(__file__).with_name("demo.zip"), folder)
    except OSError as error:
        raise StorageError(f"cannot put the demo table in {root}: {error}") from None
    return Table(location)


def _temporary_directory() -> str:
    directory, owner = tempfile.mkdtemp(prefix="paimon-demo-"), os.getpid()

    @atexit.register
    def remove() -> None:
        # A forked child runs exit handlers too, while its parent still uses the table.
        if os.getpid() == owner:
            shutil.rmtree(directory, ignore_errors=True)

    return directory
