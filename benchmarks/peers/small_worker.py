"""The peers of small.py, with the protocol of worker.py."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa
from worker import Job, Ways, main

Batches = list[pa.RecordBatch]


def ways_of(
    job: Job, get: Callable[[str], Any], read: Callable[[Any], Batches], upsert: Callable[[Any, pa.RecordBatch], None]
) -> Ways:
    """Return the jobs of a peer that opens, reads and writes tables in these ways."""
    tiny, written, count, numbers = get("db.tiny"), get(job["written"]), job["operations"], itertools.count()
    schema = pa.schema([pa.field("id", pa.int64(), nullable=False), pa.field("customer", pa.int64())])

    def upserts() -> int:
        for n in itertools.islice(numbers, count):
            upsert(written, pa.record_batch([[n % count], [n]], schema=schema))
        return int(count)

    return {
        "upserts": upserts,
        "tiny": lambda: [batch for _ in range(count) for batch in read(tiny)],
        "large": lambda: read(get("db.large")),
    }


def paimon_go(job: Job) -> Ways:
    """This project, with its defaults."""
    catalog = import_module("paimon_go").Catalog(job["warehouse"], job["options"])
    return ways_of(job, catalog.get_table, lambda t: t.scan().to_arrow().to_batches(), lambda t, row: t.upsert(row))


def _upsert(method: str, table: Any, row: pa.RecordBatch) -> None:
    builder = table.new_batch_write_builder()
    write, commit = builder.new_write(), builder.new_commit()
    getattr(write, method)(row)
    commit.commit(write.prepare_commit())
    write.close()
    commit.close()


def pypaimon(job: Job) -> Ways:
    """The Python client of Apache Paimon."""
    catalog = import_module("pypaimon").CatalogFactory.create({"warehouse": job["warehouse"], **job["options"]})

    def read(table: Any) -> Batches:
        builder = table.new_read_builder()
        return list(builder.new_read().to_arrow(builder.new_scan().plan().splits()).to_batches())

    return ways_of(job, catalog.get_table, read, partial(_upsert, "write_arrow_batch"))


def pypaimon_rust(job: Job) -> Ways:
    """The Rust client."""
    options = {"warehouse": job["warehouse"], **job["options"]}
    catalog = import_module("pypaimon_rust.datafusion").PaimonCatalog(options)

    def read(table: Any) -> Batches:
        builder = table.new_read_builder({"read.batch-size": "65536"})
        return list(builder.new_read().read(builder.new_scan().plan().splits()))

    return ways_of(job, catalog.get_table, read, partial(_upsert, "write_arrow"))


def duckdb(job: Job) -> Ways:
    """DuckDB merging the files that it is handed. It cannot commit, and for S3 it would download an extension."""
    if job["options"]:
        return {}
    connection = import_module("duckdb").connect(config={"autoinstall_known_extensions": False})
    query = "SELECT id, arg_max(customer, _SEQUENCE_NUMBER) AS customer FROM read_parquet($files) GROUP BY id"

    def reading(name: str, count: int) -> Callable[[], Batches]:
        files = {"files": [str(path) for path in Path(job["warehouse"], "db.db", name).rglob("*.parquet")]}
        return lambda: [batch for _ in range(count) for batch in connection.execute(query, files).to_arrow_reader()]

    return {"tiny": reading("tiny", job["operations"]), "large": reading("large", 1)}


if __name__ == "__main__":
    peers = {"paimon_go": paimon_go, "pypaimon": pypaimon, "pypaimon-rust": pypaimon_rust, "duckdb": duckdb}
    main(sys.argv[1], sys.argv[2], dict(peers))
