#!/usr/bin/env python3
"""Measures one-row writes to large tables. Exits 1 if a result is wrong or over its target.

appends      The processor time of an append among 10,000 files against 100, with the table opened anew each time. It is
             the mean of enough appends to include the merging of manifests.
compaction   compact() of four million rows, alone and beside a thread that writes a row every 10 ms.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import paimon_go

FEW, MANY, APPENDS, TARGET = 100, 10_000, 64, 2.0
ROWS = 4_000_000
BUCKETS = {"bucket": "4", "bucket-key": "k"}
# name: (partition columns, options)
APPEND_TABLES: dict[str, tuple[list[str], dict[str, str]]] = {
    "plain": ([], {}),
    "partitions": (["p"], {}),
    "buckets": ([], BUCKETS),
    "partitions, buckets": (["p"], BUCKETS),
}
# name: (primary key, options)
COMPACTED_TABLES: dict[str, tuple[list[str], dict[str, str]]] = {
    "primary key": (["k"], {}),
    "aggregation": (["k"], {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}),
    "first row": (["k"], {"merge-engine": "first-row"}),
    "deletion vectors": (["k"], {"deletion-vectors.enabled": "true"}),
    "lookup": (["k"], {"changelog-producer": "lookup"}),
    "full compaction": (["k"], {"changelog-producer": "full-compaction", "full-compaction.delta-commits": "50"}),
    "append": ([], {"bucket-key": "k"}),
}


def appends(catalog: paimon_go.Catalog) -> bool:
    missed = False
    for number, (name, (partitions, options)) in enumerate(APPEND_TABLES.items()):
        spent = {FEW: 0.0, MANY: 0.0}
        for files in spent:
            rows = pa.table({"k": np.arange(files), "p": np.arange(files) % 10})
            one_row_a_file = {**options, "target-file-row-num": "1"}
            catalog.create_table(f"db.a{number}_{files}", rows.schema, [], partitions, one_row_a_file).append(rows)
        for turn in range(-APPENDS // 4, APPENDS):
            for files in spent:
                row, started = pa.table({"k": [turn % 4], "p": [turn % 2]}), time.process_time()
                catalog.get_table(f"db.a{number}_{files}").append(row)
                # The first append to a bucket after a large load reads the load's manifest.
                spent[files] += (time.process_time() - started) * (turn >= 0)
        for files in spent:
            if catalog.get_table(f"db.a{number}_{files}").scan().count() != files + APPENDS + APPENDS // 4:
                sys.exit(f"{name}: wrong result")
        few, many = (1000 * spent[files] / APPENDS for files in (FEW, MANY))
        print(f"{name:20} {few:5.1f} ms among {FEW} files, {many:5.1f} among {MANY:,}: {many / few:4.2f} times")
        missed |= many / few > TARGET
    return missed


def trickle(table: paimon_go.Table, stop: threading.Event) -> int:
    """Writes the rows (-1, 1), (-2, 1) and so on, and returns how many."""
    count = 0
    while not stop.wait(0.01):
        count += 1
        table.append(pa.table({"k": [-count], "v": [1]}))
    return count


def compaction(catalog: paimon_go.Catalog) -> bool:
    rows = pa.table({"k": np.arange(ROWS), "v": np.random.default_rng(1).integers(0, 2**40, ROWS)})
    for number, (name, (keys, options)) in enumerate(COMPACTED_TABLES.items()):
        table = catalog.create_table(f"db.c{number}", rows.schema, keys, options={**options, "bucket": "1"})
        table.append(rows.slice(2))
        table.compact()
        table.append(rows.slice(1, 1))
        started = time.perf_counter()
        table.compact()
        alone = time.perf_counter() - started
        table.append(rows.slice(0, 1))
        with ThreadPoolExecutor() as pool:
            stop = threading.Event()
            writer, started = pool.submit(trickle, table, stop), time.perf_counter()
            try:
                table.compact()
            finally:
                stop.set()
            beside, written = time.perf_counter() - started, writer.result()
        found = table.scan().to_arrow()
        if (len(found), pc.sum(found["v"]).as_py()) != (len(rows) + written, pc.sum(rows["v"]).as_py() + written):
            sys.exit(f"{name}: wrong result")
        print(f"{name:20} {alone:5.2f} s alone, {beside:5.2f} s beside {written} writes")
    return False


def main() -> int:
    jobs = {"appends": appends, "compaction": compaction}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--job", choices=jobs, action="append")
    missed = False
    for job in parser.parse_args().job or jobs:
        with tempfile.TemporaryDirectory() as scratch:
            missed |= jobs[job](paimon_go.Catalog(scratch))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
