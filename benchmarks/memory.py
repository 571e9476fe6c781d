#!/usr/bin/env python3
"""Measures the peak memory of writing and streaming values of 1 MB, with 256 MB allowed for each.

Each job runs in a fresh process. Exits 1 if a result is wrong or a peak is above its target. It needs Linux.
"""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import paimon_go

MB = 1 << 20
VALUES, AT_ONCE, SHORT_ROWS = 800, 20, 200_000
READ_TARGET, WRITE_TARGET = 600, 768
SCHEMA = pa.schema({"id": pa.int64(), "v": pa.binary()})
OPTIONS = {"read.memory-budget": "256 mb", "write-buffer-size": "256 mb", "read.threads": "2"}


def peak() -> int:
    """The most memory that this process has had, in MB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) >> 10 for line in lines if line.startswith("VmHWM"))


def documents(ids: range) -> Iterator[pa.Table]:
    """Rows whose values differ and do not compress."""
    noise = random.Random(ids.step).randbytes(MB - 8)
    for start in range(0, len(ids), AT_ONCE):
        some = ids[start : start + AT_ONCE]
        yield pa.table({"id": some, "v": [i.to_bytes(8, "big") + noise for i in some]}, SCHEMA)


def skewed() -> Iterator[pa.Table]:
    """Large values between two stretches of empty ones."""
    short = pa.table({"id": pa.repeat(0, SHORT_ROWS), "v": pa.repeat(b"", SHORT_ROWS)})
    yield short
    yield from documents(range(VALUES))
    yield short


def repeated() -> pa.Table:
    """One entry of a dictionary, which is more than a column can hold once it is spelt out."""
    count = 3 * VALUES
    values = pa.DictionaryArray.from_arrays(pa.repeat(0, count), [bytes(MB)])
    return pa.table({"id": range(count), "v": values})


def stream(scan: paimon_go.Scan, values: int) -> None:
    """Read to the end, and check the bytes of the values."""
    total = largest = 0
    for batch in scan.to_reader():
        total += pc.sum(pc.binary_length(batch["v"])).as_py()
        largest = max(largest, batch.nbytes)
    if total != values * MB:
        sys.exit(f"read {total:,} bytes, and not {values} MB")
    print(f"largest batch {largest >> 20} MB, ", end="")


def upsert(table: paimon_go.Table, *runs: Iterable[pa.Table]) -> None:
    """Commit each run of rows."""
    for rows in runs:
        table.upsert(rows)


def enlarge_pages(location: str) -> None:
    """Write each file again with pages of a hundred rows, since Java looks at a page's size only that often."""
    for manifest in Path(location).glob("manifest/manifest-[!l]*"):
        with manifest.open("rb") as file:
            reader = fastavro.reader(file)
            schema, entries = reader.writer_schema, cast("list[dict[str, Any]]", list(reader))
        for entry in entries:
            path = Path(location, "bucket-0", entry["_FILE"]["_FILE_NAME"])
            rows = pq.read_table(path)
            pq.write_table(rows, path, 100, use_dictionary=False, compression="zstd", data_page_size=1 << 30)
            entry["_FILE"]["_FILE_SIZE"] = path.stat().st_size
        with manifest.open("wb") as file:
            fastavro.writer(file, schema, entries)


# name: (table, target, job). The jobs of a table build on one another.
JOBS: dict[str, tuple[str, int, Callable[[paimon_go.Table], object]]] = {
    "append": ("uniform", WRITE_TARGET, lambda t: t.append(documents(range(VALUES)))),
    "stream": ("uniform", READ_TARGET, lambda t: stream(t.scan(), VALUES)),
    "stream large pages": ("uniform", READ_TARGET, lambda t: stream(t.scan(), VALUES)),
    "append among short values": ("skewed", WRITE_TARGET, lambda t: t.append(skewed())),
    "stream among short values": ("skewed", READ_TARGET, lambda t: stream(t.scan(), VALUES)),
    "append one value, repeated": ("repeated", WRITE_TARGET, lambda t: t.append(repeated())),
    "stream one value, repeated": ("repeated", READ_TARGET, lambda t: stream(t.scan(), 3 * VALUES)),
    "upsert": ("keyed", WRITE_TARGET, lambda t: upsert(t, *(documents(range(0, VALUES, n)) for n in (1, 2, 4)))),
    "stream a merge": ("keyed", READ_TARGET, lambda t: stream(t.scan(), VALUES)),
    "stream exact changes": (
        "keyed",
        READ_TARGET,
        lambda t: stream(t.audit_log(between=(1, 2), mode="exact"), VALUES),
    ),
    "stream the audit log": ("keyed", READ_TARGET, lambda t: stream(t.audit_log(), VALUES)),
    "stream a merge of large pages": ("keyed", READ_TARGET, lambda t: stream(t.scan(), VALUES)),
    "compact those": ("keyed", WRITE_TARGET, lambda t: t.compact()),
    "stream what that wrote": ("keyed", READ_TARGET, lambda t: stream(t.scan(), VALUES)),
}


def run(name: str, location: str) -> int:
    """Do one job in this process."""
    _, target, job = JOBS[name]
    table = paimon_go.Table(location, OPTIONS)
    pc.sum(pa.array([1]))
    idle = peak()
    print(f"{name}: ", end="")
    job(table)
    used = peak() - idle
    print(f"peak {used} MB above idle (target {target})")
    return int(used > target)


def main() -> int:
    """Run the jobs of each table in turn."""
    tables = list(dict.fromkeys(table for table, _, _ in JOBS.values()))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=tables, action="append", help="run only the jobs of this table")
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        return run(*arguments.job)
    failures = 0
    for wanted in arguments.table or tables:
        keys, options = (["id"], {"bucket": "1", "write-only": "true"}) if wanted == "keyed" else ([], {})
        with tempfile.TemporaryDirectory() as warehouse:
            location = paimon_go.Catalog(warehouse).create_table("db.t", SCHEMA, keys, options=options).location
            for name in (name for name, (table, _, _) in JOBS.items() if table == wanted):
                if name.endswith("large pages"):
                    enlarge_pages(location)
                failures += subprocess.run([sys.executable, __file__, "--job", name, location]).returncode != 0
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
