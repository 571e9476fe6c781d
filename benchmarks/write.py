#!/usr/bin/env python3
"""Times writes against their floor, in turns, in one process. Exits 1 if a result is wrong or over its target.

The floor is pyarrow writing the same rows as one Parquet file with the same codec. It sorts nothing, commits nothing
and does not wait for the disk, as a commit must.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import paimon_go

# job: (primary key, options, target ratio)
JOBS: dict[str, tuple[list[str], dict[str, str], float]] = {
    "upsert": (["id"], {"bucket": "4"}, 2.0),
    "append": ([], {}, 1.2),
}
MOST_GROWTH = 11
STATUSES = ["new", "paid", "packed", "shipped", "returned"]


def orders(rows: int) -> pa.Table:
    """Rows in no order, with the columns of the read benchmark's table."""
    random = np.random.default_rng(1)
    ids = random.permutation(rows)
    cents = pa.array(random.integers(1, 50_000, rows)).cast(pa.decimal128(21, 0)).cast(pa.decimal128(12, 0))
    digits = pc.utf8_lpad(pa.array(ids).cast(pa.string()), 9, "0")
    suffixes = pa.array([f"{n:02X}" for n in range(256)]).take(random.integers(0, 256, rows))
    return pa.table(
        {
            "id": ids,
            "customer": random.integers(0, 50_000, rows),
            "status": pa.array(STATUSES).take(random.integers(0, len(STATUSES), rows)),
            "qty": random.integers(1, 20, rows, dtype=np.int32),
            "amount": cents.view(pa.decimal128(12, 2)),
            "weight": random.integers(1, 400, rows) / 8,
            "placed": pa.array((1_767_225_600 + 3 * ids) * 10**6, pa.timestamp("us")),
            "reference": pc.binary_join_element_wise("ORD", digits, suffixes, "-"),
        }
    )


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """Wall time, and the processor time of all threads."""
    wall, processor = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - wall, time.process_time() - processor


def turn(job: str, data: pa.Table, *, check: bool, floor: bool = True) -> tuple[float, float, float, float]:
    keys, options, _ = JOBS[job]
    with tempfile.TemporaryDirectory() as scratch:
        table = paimon_go.Catalog(scratch).create_table("db.t", data.schema, keys, options=options)
        ours = seconds(lambda: getattr(table, job)(data))
        plain = partial(pq.write_table, data, Path(scratch, "floor"), compression="zstd", compression_level=1)
        theirs = seconds(plain) if floor else (0.0, 0.0)
        if check and table.scan().to_arrow().sort_by("id").columns != data.sort_by("id").columns:
            sys.exit(f"{job}: wrong result")
    return (*ours, *theirs)


def growth(rows: int, turns: int) -> int:
    """Upserts some rows, and ten times as many, in turns."""
    sizes = [orders(rows), orders(10 * rows)]
    for data in sizes:
        turn("upsert", data, check=True, floor=False)
    rounds = [[turn("upsert", data, check=False, floor=False) for data in sizes] for _ in range(turns)]
    (small, small_cpu, *_), (large, large_cpu, *_) = np.median(rounds, axis=0)
    print(
        f"upsert {rows:,} rows {small:6.3f} s ({small_cpu:.3f} s CPU)   ten times as many {large:6.3f} s "
        f"({large_cpu:.3f} s CPU)   growth {large / small:4.1f} ({large_cpu / small_cpu:4.1f})   target {MOST_GROWTH}"
    )
    return int(large / small > MOST_GROWTH)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", choices=JOBS, action="append")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--turns", type=int, default=7)
    parser.add_argument("--growth", action="store_true", help="compare an upsert with one of ten times the rows")
    arguments = parser.parse_args()
    if arguments.growth:
        return growth(arguments.rows, arguments.turns)
    data, missed = orders(arguments.rows), False
    for job in arguments.job or JOBS:
        turn(job, data, check=True)
        turns = [turn(job, data, check=False) for _ in range(arguments.turns)]
        ratio, target = statistics.median(ours / floor for ours, _, floor, _ in turns), JOBS[job][-1]
        ours, our_cpu, floor, floor_cpu = map(statistics.median, zip(*turns, strict=True))
        print(
            f"{job:7} {ours:6.3f} s ({our_cpu:.3f} s CPU)   floor {floor:6.3f} s ({floor_cpu:.3f} s CPU)   "
            f"ratio {ratio:4.2f}   target {target}"
        )
        missed |= ratio > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
