"""Measures upserts into a table with a lookup changelog, beside Java.

python benchmarks/peers/lookup.py

Each writer gets the same rows and a table of its own, and all changelogs must agree. Exits 1 if the target is missed.
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from exact import PATIENCE, report
from processes import HERE, Worker, WorkerError, command_of
from shapes import FOUR_BUCKETS, orders

import paimon_go

OPTIONS = FOUR_BUCKETS | {"changelog-producer": "lookup", "write-only": "false"}
# These rounds let Java compile its code and fill its caches.
WARM_UP = 2
# Java's tables, and whether one writer stays open for all rounds.
JAVA_TABLES = {"db.java_batch": False, "db.java_streaming": True}


def start_java(work: Path, home: Path, name: str) -> Worker:
    """Start the process that writes one of Java's tables."""
    command = command_of("java", work)
    if command is None:
        raise WorkerError("java does not install")
    job = home / f"{name}.json"
    job.write_text(
        json.dumps({"warehouse": str(home), "name": name, "scratch": str(home), "keeps_writer": JAVA_TABLES[name]})
    )
    return Worker([*command[:-1], str(HERE / "LookupWorker.java")], "java", job, PATIENCE)


def changelog_of(table: paimon_go.Table, start: int | None) -> pa.Table:
    """Return what a table has logged since a snapshot, by key. The sort is stable."""
    return table.audit_log(between=(start, None), mode="changelog").to_arrow().sort_by("id")


def measure(work: Path, home: Path, keys: int, per_commit: int, rounds: int) -> bool:
    """Have the writers take turns, and print their median times."""
    random, catalog = np.random.default_rng(1), paimon_go.Catalog(home)
    loaded = orders(np.arange(keys), random.integers(1, 50_000, keys))
    tables = [catalog.create_table(name, loaded.schema, ["id"], options=OPTIONS) for name in ("db.ours", *JAVA_TABLES)]
    starts = []
    for table in tables:
        table.overwrite(loaded)
        starts.append(table.scan().snapshot_id)
    turns = []
    with ExitStack() as stack:
        workers = []
        for name in JAVA_TABLES:
            workers.append(start_java(work, home, name))
            stack.callback(workers[-1].close)
        for number in range(WARM_UP + rounds):
            rows = orders(random.choice(keys, per_commit, replace=False), random.integers(1, 50_000, per_commit))
            catalog.create_table(f"db.rows{number}", rows.schema).append(rows)
            start = time.perf_counter()
            tables[0].upsert(rows)
            turns.append([time.perf_counter() - start, *(java.run("rows", keep=True)["seconds"] for java in workers)])
    logged, *others = map(changelog_of, tables, starts)
    if len(logged) != 2 * per_commit * len(turns) or not all(map(logged.equals, others)):
        raise WorkerError("the changelogs differ")

    ours, batch, streaming = (statistics.median(times) for times in zip(*turns[WARM_UP:], strict=True))
    java = f"Java {workers[0].version}"
    report(f"{per_commit:,} random keys into {keys:,}", f"{ours:.3f} s")
    report(f"{java}, one writer that keeps its caches", f"{streaming:.3f} s, {streaming / ours:.1f} times as long")
    figure = f"{batch:.3f} s, {batch / ours:.1f} times as long"
    return report(f"{java}, a writer for each commit", figure, "at least 2", meets=batch >= 2 * ours)


def main() -> int:
    """Run the measurement, and print it as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keys", type=int, default=2_000_000, help="rows in the table (default: %(default)s)")
    parser.add_argument("--rows", type=int, default=100_000, help="rows in each upsert (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=5, help="timed upserts (default: %(default)s)")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where tables and peers are kept")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    print("| Lookup upsert | Result | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory(dir=work) as home:
        return int(not measure(work, Path(home), arguments.keys, arguments.rows, arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
