"""What the tests of writes share."""

import json
import tarfile
import warnings
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

import paimon_go

PAIRS = pa.schema([("id", pa.int64()), ("v", pa.string())])
ENGINES = Path(__file__).parent.parent / "testdata" / "engines"


def rows(scan):
    return sorted((tuple(row.values()) for row in scan.to_arrow().to_pylist()), key=repr)


def engine_table(name, root):
    """Open a fresh copy of a table that Java Paimon 2.1 wrote."""
    with tarfile.open(ENGINES / f"{name}.tar.xz") as tar:
        tar.extractall(root / name, filter="data")
    return paimon_go.Table(root / name / "db.db" / "t")


@contextmanager
def editing(table, name):
    """Change one of a table's JSON files, to store what only another client could."""
    path = Path(table.location, name)
    content = json.loads(path.read_text())
    yield content
    path.write_text(json.dumps(content))


@contextmanager
def ignoring_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", paimon_go.PaimonWarning)
        yield
