"""Finds values in a table's files with other decoders than our own."""

import io
from pathlib import Path

import fastavro
import pyarrow.orc
import pyarrow.parquet as pq


def bounds(metadata):
    """Yield the least and the greatest value of each column chunk, raw, since an older pyarrow cannot type them all."""
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.is_stats_set and chunk.statistics.has_min_max:
                yield chunk.statistics.min_raw, chunk.statistics.max_raw


def decoded(path):
    """Return all that a file holds, as bytes to search."""
    data = path.read_bytes()
    parts = []
    if data.startswith(b"PAR1"):
        file = pq.ParquetFile(io.BytesIO(data))
        parts = [file.read().to_pylist(), file.metadata.metadata, *bounds(file.metadata)]
    elif data.startswith(b"ORC"):
        parts = pyarrow.orc.read_table(io.BytesIO(data)).to_pylist()
    elif data.startswith(b"Obj\x01"):
        parts = list(fastavro.reader(io.BytesIO(data)))
    return data + repr(parts).encode()


def traces(root, *values):
    """Return the files and directories under `root` that have one of some texts, in their name or their content."""
    found = []
    for path in Path(root).rglob("*"):
        name = str(path.relative_to(root))
        content = name.encode() + (decoded(path) if path.is_file() else b"")
        if any(value.encode() in content for value in values):
            found.append(name)
    return sorted(found)
