#!/usr/bin/env python3
"""Measures a tiny write and read in a long history, against a short one. Exits 1 on wrong rows, or above 1.5 times."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa

import paimon_go

MOST_TIMES = 1.5
FEW, KEYS = 3, 10
SCHEMA = pa.schema({"id": pa.int64(), "turn": pa.int64()})


def with_history(catalog: paimon_go.Catalog, name: str, snapshots: int) -> paimon_go.Table:
    """Return a table whose first snapshot is stored again under each later id, so that only the history is long."""
    table = catalog.create_table(name, SCHEMA, ["id"], options={"bucket": "1"})
    table.upsert([{"id": key, "turn": 0} for key in range(KEYS)])
    folder = Path(table.location, "snapshot")
    first = json.loads((folder / "snapshot-1").read_text())
    for number in range(2, snapshots + 1):
        (folder / f"snapshot-{number}").write_text(json.dumps(first | {"id": number}))
    (folder / "LATEST").write_text(str(snapshots))
    return table


def write_and_read(table: paimon_go.Table, turn: int, *, opens: bool) -> float:
    """Return the seconds that it takes to upsert one row and read the table."""
    row = pa.table({"id": [0], "turn": [turn]}, SCHEMA)
    started = time.perf_counter()
    if opens:
        table = paimon_go.Table(table.location)
    table.upsert(row)
    rows = table.scan().to_arrow()
    seconds = time.perf_counter() - started
    if rows.sort_by("id")["turn"].to_pylist() != [turn] + [0] * (KEYS - 1):
        sys.exit(f"{table.location} has the wrong rows")
    return seconds


def main() -> int:
    """Let the two tables take turns, first kept open and then opened each time."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snapshots", type=int, default=20_000)
    parser.add_argument("--turns", type=int, default=20, help="few, so that the short history stays short")
    arguments = parser.parse_args()
    missed = False
    for label, opens in ("an open table", False), ("opening it each time", True):
        with tempfile.TemporaryDirectory() as warehouse:
            catalog = paimon_go.Catalog(warehouse)
            tables = [with_history(catalog, "db.short", FEW), with_history(catalog, "db.long", arguments.snapshots)]
            os.sync()
            turns = [[write_and_read(t, turn, opens=opens) for t in tables] for turn in range(1, arguments.turns + 1)]
        short, long = (statistics.median(times) for times in zip(*turns, strict=True))
        print(
            f"{label}: {short * 1000:.1f} ms among a few snapshots, {long * 1000:.1f} ms among "
            f"{arguments.snapshots:,}: {long / short:.2f} times as long"
        )
        missed = missed or long > MOST_TIMES * short
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
