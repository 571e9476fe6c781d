"""Measures many tiny operations beside the peers, on a disk and on an S3 server that it starts on 127.0.0.1.

python benchmarks/peers/small.py [disk] [s3] [--peers NAME,...]

The server is SeaweedFS if PAIMON_GO_WEED names its `weed` program, and otherwise moto, which is slower than any client.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import numpy as np
import pyarrow as pa
from processes import HERE, PEERS, Worker, WorkerError, command_of
from report import OURS

import paimon_go

PATIENCE = 60
# Nobody compacts, so that all do the same work.
OPTIONS = {"bucket": "1", "write-only": "true"}
SCHEMA = pa.schema({"id": pa.int64(), "customer": pa.int64()})
# Each table that is read has this many commits. Commit n sets the customer of every nth key to n.
COMMITS = 3
KEYS = {"tiny": 100, "large": 100_000}
LABELS = {
    "upserts": "Upsert one row",
    "tiny": f"Read {KEYS['tiny']} rows of an open table",
    "large": f"Open a table and read {KEYS['large']:,} rows",
}


@dataclass
class Store:
    """A warehouse, and how many tiny operations make one turn there."""

    label: str
    warehouse: str
    operations: int
    options: dict[str, str] = field(default_factory=dict)

    def catalog(self) -> paimon_go.Catalog:
        """Open the warehouse."""
        return paimon_go.Catalog(self.warehouse, self.options)


@contextmanager
def opened(name: str, home: Path) -> Iterator[Store]:
    """Provide a store with its files under home."""
    if name == "disk":
        yield Store("disk", str(home / "warehouse"), 25)
        return
    sys.path.append(str(HERE.parent.parent / "tests_py"))
    servers = import_module("s3_servers")
    # Every peer is given keys and a region, and none may look for others.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with servers.running(home) as server:
        options = server.options | {"s3.region": "us-east-1", "s3.path.style.access": "true"}
        yield Store("SeaweedFS" if servers.WEED else "moto", f"s3://{servers.READY_BUCKET}/warehouse", 10, options)


def load(store: Store, name: str) -> tuple[int, int]:
    """Write a table to be read, and return its number of rows and the sum of its customers."""
    table = store.catalog().create_table(f"db.{name}", SCHEMA, ["id"], options=OPTIONS)
    customers = np.zeros(KEYS[name], np.int64)
    for commit in range(1, COMMITS + 1):
        ids = np.arange(0, KEYS[name], commit)
        customers[ids] = commit
        table.upsert(pa.table([ids, customers[ids]], schema=SCHEMA))
    return KEYS[name], int(customers.sum())


def start(peer: str, store: Store, work: Path, home: Path) -> Worker:
    """Start a peer's worker, with a table of its own to write to."""
    command = command_of("java-s3" if peer == "java" and store.options else peer, work)
    if command is None:
        raise WorkerError("it does not install")
    written = "db." + peer.replace("-", "_")
    store.catalog().create_table(written, SCHEMA, ["id"], options=OPTIONS)
    job = home / f"{peer}.json"
    place = {"warehouse": store.warehouse, "options": store.options}
    job.write_text(json.dumps(place | {"written": written, "operations": store.operations}))
    script = HERE / ("SmallWorker.java" if peer == "java" else "small_worker.py")
    return Worker([*command[:-1], str(script)], peer, job, PATIENCE)


def check_upserts(store: Store, peer: str, turns: int) -> None:
    """Upsert n, counted from 0 through all turns, is a commit that gives the key n % operations the customer n."""
    table, total = store.catalog().get_table("db." + peer.replace("-", "_")), turns * store.operations
    scan = table.scan()
    want = [{"id": n % store.operations, "customer": n} for n in range(total - store.operations, total)]
    if scan.snapshot_id != total or scan.to_arrow().sort_by("id").to_pylist() != want:
        raise WorkerError("a wrong result")


def measure(store: Store, peers: list[str], work: Path, home: Path, rounds: int) -> dict[str, dict[str, float]]:
    """Return the milliseconds of one operation, by job and peer. The peers take turns, and the first warms up."""
    answers = {name: load(store, name) for name in KEYS}
    times: dict[str, dict[str, list[float]]] = {peer: {job: [] for job in LABELS} for peer in peers}
    workers: dict[str, Worker] = {}

    @contextmanager
    def dropping_on_failure(peer: str) -> Iterator[None]:
        try:
            yield
        except WorkerError as error:
            if peer == OURS:
                raise
            print(f"{store.label}: {peer} is left out: {error}", file=sys.stderr)
            workers.pop(peer, None)

    def take_turn(peer: str, job: str) -> None:
        repeats = 1 if job == "large" else store.operations
        reply = workers[peer].run(job, keep=True)
        if job in answers and [reply["rows"], reply["checksum"]] != [repeats * n for n in answers[job]]:
            raise WorkerError("a wrong result")
        times[peer][job].append(1000 * reply["seconds"] / repeats)

    with ExitStack() as stack:
        for peer in peers:
            with dropping_on_failure(peer):
                workers[peer] = stack.enter_context(closing(start(peer, store, work, home)))
        for job in [*LABELS] * (1 + rounds):
            for peer in [peer for peer, worker in workers.items() if job in worker.ways]:
                with dropping_on_failure(peer):
                    take_turn(peer, job)
    for peer in [peer for peer in workers if times[peer]["upserts"]]:
        with dropping_on_failure(peer):
            check_upserts(store, peer, 1 + rounds)
    return {
        job: {peer: statistics.median(times[peer][job][1:]) for peer in workers if times[peer][job]} for job in LABELS
    }


def main() -> None:
    """Run the measurements, and print them as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", nargs="*", help="disk or s3 (default: both)")
    parser.add_argument("--peers", default=",".join(PEERS), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=3, help="timed turns for each peer (default: %(default)s)")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where tables and peers are kept")
    arguments = parser.parse_args()
    if not set(arguments.stores) <= {"disk", "s3"}:
        parser.error("the stores are disk and s3")
    work, peers = arguments.work.resolve(), [OURS, *filter(None, arguments.peers.split(","))]
    work.mkdir(parents=True, exist_ok=True)
    print(f"| Operation, in ms | {' | '.join(peers)} | Lead over the best peer |\n|---|{'--:|' * (len(peers) + 1)}")
    for name in arguments.stores or ["disk", "s3"]:
        with tempfile.TemporaryDirectory(dir=work) as home, opened(name, Path(home)) as store:
            results = measure(store, peers, work, Path(home), arguments.rounds)
        for job, by_peer in results.items():
            cells = [f"{by_peer[peer]:,.1f}" if peer in by_peer else "-" for peer in peers]
            others = [time for peer, time in by_peer.items() if peer != OURS]
            lead = f"{min(others) / by_peer[OURS]:.2f}" if others else "-"
            print(f"| {LABELS[job]}, {store.label} | {' | '.join(cells)} | {lead} |", flush=True)


if __name__ == "__main__":
    main()
