"""Measures exact changes: beside the peers, in memory, and at ten times the commits or the size.

python benchmarks/peers/exact.py [MEASUREMENT ...]

Each result is checked against an answer that numpy worked out. Exits 1 if a figure misses its target.
"""

from __future__ import annotations

import argparse
import json
import shutil
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from processes import Worker, WorkerError, command_of
from report import OURS
from shapes import FOUR_BUCKETS, orders

import paimon_go

PATIENCE = 300
CHUNK = 1_000_000


@dataclass(frozen=True)
class History:
    """All keys in one commit, and then commits that each update or delete random ones."""

    keys: int
    commits: int
    per_commit: int
    compacts: bool = False

    def job(self, work: Path, *, for_peers: bool = False) -> Path:
        """Return the file that describes reading all changes but the first commit's. Builds the table once."""
        home = work / f"exact-{self.keys}-{self.commits}x{self.per_commit}{'-compacted' * self.compacts}"
        if not (home / "job.json").exists():
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir(parents=True)
            (home / "job.json").write_text(json.dumps(self._build(home, for_peers)))
        return home / "job.json"

    def _build(self, home: Path, for_peers: bool) -> dict[str, Any]:
        random, commits = np.random.default_rng(1), []
        # A key that is deleted has the customer 0.
        customers = random.integers(1, 50_000, self.keys)
        schema = orders(np.arange(1), customers[:1]).schema
        options = FOUR_BUCKETS | {"write-only": str(not self.compacts).lower()}
        table = paimon_go.Catalog(home).create_table("db.orders", schema, primary_keys=["id"], options=options)

        def keep(rows: pa.Table) -> None:
            if for_peers:
                commits.append(str(home / f"commit-{len(commits)}.parquet"))
                pq.write_table(rows, commits[-1])

        chunks = np.array_split(np.arange(self.keys), -(-self.keys // CHUNK))
        batches = (batch for ids in chunks for batch in orders(ids, customers[ids]).to_batches())
        table.upsert(pa.RecordBatchReader.from_batches(schema, batches))
        start = table.scan().snapshot_id
        if for_peers:
            keep(orders(np.arange(self.keys), customers))
        rows = checksum = 0
        for _ in range(self.commits):
            ids = random.choice(self.keys, self.per_commit, replace=False)
            values = random.integers(1, 50_000, self.per_commit)
            deletes = values % 10 == 0
            changes = orders(ids, values).append_column("rowkind", pa.array(np.where(deletes, "-D", "+U")))
            table.write_changes(changes)
            keep(changes)
            old, new = customers[ids], np.where(deletes, 0, values)
            shown = np.concatenate([old[old != new], new[old != new]])
            rows, checksum = rows + int(np.count_nonzero(shown)), checksum + int(shown.sum())
            customers[ids] = new
        return {
            "warehouse": str(home),
            "path": table.location,
            "between": [start, None],
            "mode": "exact",
            "stored_columns": schema.names,
            "files": sorted(map(str, Path(table.location).rglob("*.parquet"))),
            "commits": commits,
            "answer": [rows, checksum],
        }


class Reader:
    """One peer's process for one job."""

    def __init__(self, peer: str, job: Path, work: Path) -> None:
        command = command_of(peer, work)
        if command is None:
            raise WorkerError(f"{peer} does not install")
        self.answer = json.loads(job.read_text())["answer"]
        self.worker = Worker(command, peer, job, PATIENCE)
        self.peer = peer

    def seconds(self, way: str, *, keep: bool = True) -> float:
        """Do the job once, and check its result."""
        reply = self.worker.run(way, keep=keep)
        if [reply["rows"], reply["checksum"]] != self.answer:
            raise WorkerError(f"{self.peer} gave a wrong result")
        return float(reply["seconds"])


def race(readers: list[Reader], rounds: int) -> list[float]:
    """Return each reader's median time by its quickest way. They take turns."""
    try:
        for reader in readers:
            reader.seconds(reader.worker.ways[0])
        ways = [min(reader.worker.ways, key=reader.seconds) for reader in readers]
        turns = [[reader.seconds(way) for reader, way in zip(readers, ways, strict=True)] for _ in range(rounds)]
    finally:
        for reader in readers:
            reader.worker.close()
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def report(what: str, figure: str, target: str = "", *, meets: bool = True) -> bool:
    """Print a row of the table, and return whether it meets its target."""
    print(f"| {what} | {figure} | {target}{'' if meets else ', MISSED'} |", flush=True)
    return meets


def peers(work: Path, rounds: int) -> bool:
    """Compare with DuckDB, which works the changes out by window functions, and with the feed that deltalake stores."""
    job = History(2_000_000, 4, 250_000).job(work, for_peers=True)
    readers = [Reader(peer, job, work) for peer in (OURS, "duckdb", "deltalake")]
    ours, duckdb, deltalake = race(readers, rounds)
    versions = {reader.peer: reader.worker.version for reader in readers}
    report(f"{readers[0].answer[0]:,} changes of 2 million keys in 4 commits", f"{ours:.3f} s")
    report(
        f"deltalake {versions['deltalake']}, change feed", f"{deltalake:.3f} s, {deltalake / ours:.1f} times as long"
    )
    figure = f"{duckdb:.3f} s, {duckdb / ours:.1f} times as long"
    return report(f"DuckDB {versions['duckdb']}, window functions", figure, "at least 5", meets=duckdb >= 5 * ours)


def memory(work: Path, _: int) -> bool:
    """Stream the changes of 20 million keys in a new process."""
    reader = Reader(OURS, History(20_000_000, 4, 2_500_000).job(work), work)
    try:
        seconds, megabytes = reader.seconds("stream", keep=False), reader.worker.peak_megabytes()
    finally:
        reader.worker.close()
    what = f"Streaming {reader.answer[0]:,} changes of 20 million keys"
    return report(what, f"{megabytes:.0f} MB, in {seconds:.1f} s", "under 300 MB", meets=megabytes < 300)


def _ratio(what: str, small: History, large: History, target: int | None, work: Path, rounds: int) -> bool:
    before, after = race([Reader(OURS, history.job(work), work) for history in (small, large)], rounds)
    figure = f"{before:.4f} s and {after:.4f} s, {after / before:.1f} times as long"
    if target is None:
        return report(what, figure)
    return report(what, figure, f"at most {target}", meets=after <= target * before)


def commits(work: Path, rounds: int) -> bool:
    """Read ten times the commits, with and without the compactions that writers do."""
    met = []
    for compacts, note in (False, "uncompacted"), (True, "compacted by the writer"):
        few, many = (History(200_000, count, 2_000, compacts) for count in (30, 300))
        met.append(_ratio(f"30 and 300 commits of 2,000 keys, {note}", few, many, 11, work, rounds))
    return all(met)


def size(work: Path, rounds: int) -> bool:
    """Read one small commit in a table ten times as large."""
    met = []
    # The work is the pages that hold the keys. A hundred random keys are in most of the small table's pages.
    for keys, target in (10, 2), (100, None):
        small, large = (History(size, 1, keys) for size in (1_000_000, 10_000_000))
        met.append(
            _ratio(f"One commit of {keys} random keys among 1 and 10 million", small, large, target, work, 3 * rounds)
        )
    return all(met)


MEASUREMENTS: dict[str, Callable[[Path, int], bool]] = {job.__name__: job for job in (peers, memory, commits, size)}


def main() -> int:
    """Run the measurements, and print them as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurements", nargs="*", help=f"any of: {', '.join(MEASUREMENTS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs for each figure (default: %(default)s)")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where tables and peers are kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.measurements) - set(MEASUREMENTS):
        parser.error(f"there is no measurement {unknown.pop()}")
    print("| Exact changes | Result | Target |\n|---|---|---|")
    chosen = arguments.measurements or MEASUREMENTS
    met = [MEASUREMENTS[name](arguments.work.resolve(), arguments.rounds) for name in chosen]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
