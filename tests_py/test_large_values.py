"""Batches, pages and files are cut by bytes, whatever hides the size of the values."""

import itertools
import mmap
import random
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import paimon_go

MB = 1 << 20
# Under this budget a window should take 1 MB, and may take four.
TIGHT = {"read.memory-budget": "1 mb", "read.threads": "2"}
# Here a merge keeps its files open, unless their pages are large.
ROOMY = {"read.memory-budget": "8 mb", "read.threads": "2"}
MOST = 4 * MB
ROWS, LARGE = 6000, range(3000, 3400)


def value(row, version=0):
    """Short, but for 13 MB in the middle. Each compresses to nearly nothing."""
    if row % 97 == 5:
        return None
    return b"%07d:%d" % (row, version) * (3600 if row in LARGE else 1)


def skewed(ids=range(ROWS), version=0):
    return pa.table({"id": pa.array(ids, pa.int64()), "v": pa.array([value(i, version) for i in ids], pa.binary())})


def nested():
    kind = pa.struct({"n": pa.int64(), "parts": pa.list_(pa.binary())})
    values = [None if i % 89 == 3 else {"n": i, "parts": [value(i), b"x"][: 2 - i % 7 // 6 * 2]} for i in range(ROWS)]
    return pa.table({"id": range(ROWS), "v": pa.array(values, kind)})


def repeated():
    return pa.table({"id": range(ROWS), "v": [b"ab" * 16_000 if i in LARGE else b"c" for i in range(ROWS)]})


SHAPES = {"skewed": skewed, "nested": nested, "repeated": repeated}


def avro_type(kind):
    if pa.types.is_struct(kind):
        fields = [{"name": field.name, "type": ["null", avro_type(field.type)]} for field in kind]
        return {"type": "record", "name": f"r{kind[0].name}", "fields": fields}
    if pa.types.is_list(kind):
        return {"type": "array", "items": ["null", avro_type(kind.value_type)]}
    return {"int8": "int", "int64": "long", "binary": "bytes"}[str(kind)]


def write_avro(rows, path):
    with path.open("wb") as file:
        fastavro.writer(file, avro_type(pa.struct(rows.schema)), rows.to_pylist())


# name: (suffix, writer). Like Java's, pyarrow's pages can be far larger than their target.
FOREIGN = {
    "large pages": (
        "parquet",
        lambda rows, path: pq.write_table(rows, path, use_dictionary=False, data_page_size=2**30),
    ),
    "dictionary": ("parquet", lambda rows, path: pq.write_table(rows, path, dictionary_pagesize_limit=2**30)),
    "orc": ("orc", lambda rows, path: pyarrow.orc.write_table(rows, path, compression="zstd")),
    "orc dictionary": ("orc", lambda rows, path: pyarrow.orc.write_table(rows, path, dictionary_key_size_threshold=1)),
    "avro": ("avro", write_avro),
}
FORMATS = ["ours", *FOREIGN]


def create(tmp_path, schema, keys=(), **options):
    options = {"write-only": "true", **({"bucket": "1"} if keys else {}), **options}
    return paimon_go.Catalog(tmp_path).create_table("db.t", schema, list(keys), options=options)


def stored_as(table, name):
    """Have another library write each data file again."""
    if name == "ours":
        return table
    suffix, write = FOREIGN[name]
    for manifest in Path(table.location).glob("manifest/manifest-[!l]*"):
        with manifest.open("rb") as file:
            reader = fastavro.reader(file)
            schema, entries = reader.writer_schema, list(reader)
        for entry in entries:
            ours = Path(table.location, "bucket-0", entry["_FILE"]["_FILE_NAME"])
            theirs = ours.with_suffix(f".{suffix}")
            write(pq.read_table(ours), theirs)
            entry["_FILE"].update(_FILE_NAME=theirs.name, _FILE_SIZE=theirs.stat().st_size)
        with manifest.open("wb") as file:
            fastavro.writer(file, schema, entries)
    return paimon_go.Table(table.location)


def streamed(scan):
    reader = scan.to_reader()
    batches = list(reader)
    assert max(batch.nbytes for batch in batches) <= MOST
    return pa.Table.from_batches(batches, reader.schema)


def same(got, wanted):
    return got.cast(wanted.schema).equals(wanted)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("stored", FORMATS)
def test_an_append_table_streams_in_small_batches(tmp_path, shape, stored):
    rows = SHAPES[shape]()
    table = create(tmp_path, rows.schema)
    table.append(rows)
    table = stored_as(table, stored).copy(TIGHT)
    assert same(streamed(table.scan()), rows)
    assert same(streamed(table.scan(filter="id >= 3050")), rows.slice(3050))
    scattered = list(range(1, ROWS, 30))
    assert same(streamed(table.scan(filter=f"id IN {tuple(scattered)}")), rows.take(scattered))


def upserted(tmp_path, **options):
    """A table of three runs, and the version that each key ends with."""
    table = create(tmp_path, skewed([]).schema, ["id"], **options)
    for version in range(3):
        table.upsert(skewed(range(0, ROWS, version + 1), version))
    return table, [2 if i % 3 == 0 else 1 - i % 2 for i in range(ROWS)]


@pytest.mark.parametrize("stored", FORMATS)
@pytest.mark.parametrize("budget", [TIGHT, ROOMY], ids=["tight", "roomy"])
def test_merged_reads_and_changes_stream_in_small_batches(tmp_path, stored, budget):
    table, versions = upserted(tmp_path)
    table = stored_as(table, stored).copy(budget)
    latest = [value(i, version) for i, version in enumerate(versions)]
    assert streamed(table.scan())["v"].to_pylist() == latest
    assert streamed(table.scan(filter="id > 3010"))["v"].to_pylist() == latest[3011:]
    assert streamed(table.audit_log())["v"].to_pylist() == latest
    wanted = []
    for i in range(0, ROWS, 3):
        if value(i) is not None:
            wanted += [("-U", i, value(i, 1 - i % 2)), ("+U", i, value(i, 2))]
    changes = streamed(table.audit_log(between=(2, 3), mode="exact"))
    assert [tuple(row.values()) for row in changes.to_pylist()] == wanted


def test_a_merge_spills_files_only_if_their_pages_are_too_large(tmp_path, monkeypatch):
    table, _ = upserted(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    assert streamed(table.copy(ROOMY).scan()).num_rows == ROWS
    with pytest.raises(paimon_go.StorageError, match="cannot spill"):
        streamed(stored_as(table, "large pages").copy(ROOMY).scan())


def test_large_keys_are_merged_in_small_batches(tmp_path):
    keys = [value(i) for i in range(ROWS) if value(i)]
    table = create(tmp_path, pa.schema({"k": pa.binary(), "n": pa.int64()}), ["k"])
    table.upsert({"k": keys, "n": [0] * len(keys)})
    table.upsert({"k": keys[::2], "n": [1] * len(keys[::2])})
    assert streamed(table.copy(TIGHT).scan()).to_pydict() == {"k": keys, "n": [1 - i % 2 for i in range(len(keys))]}


def test_a_row_above_the_limit_comes_alone(tmp_path):
    values = [b"a"] * 2000 + [bytes([i]) * (5 * MB) for i in range(3)] + [b"b"] * 2000
    table = create(tmp_path, pa.schema({"v": pa.binary()}))
    table.append({"v": values})
    batches = list(table.copy(TIGHT).scan().to_reader())
    assert pa.Table.from_batches(batches)["v"].to_pylist() == values
    assert max(batch.nbytes for batch in batches) < 6 * MB
    assert len(batches) < 30


@pytest.mark.parametrize("options", [{}, {"deletion-vectors.enabled": "true"}, {"changelog-producer": "lookup"}])
def test_compaction_loses_nothing_when_its_windows_shrink(tmp_path, options):
    table = create(tmp_path, skewed([]).schema, ["id"], **{"write-only": "false", **options}).copy(TIGHT)
    table.upsert(skewed())
    table.compact()
    table.upsert(skewed(range(0, ROWS, 2), 1))
    latest = [value(i, 1 - i % 2) for i in range(ROWS)]
    assert streamed(table.scan()).sort_by("id")["v"].to_pylist() == latest
    table.compact()
    assert streamed(table.scan())["v"].to_pylist() == latest


def test_sorting_loses_nothing_when_its_rounds_shrink(tmp_path):
    ids = random.Random(1).sample(range(ROWS), ROWS)
    table = create(tmp_path, skewed([]).schema, **{"write-buffer-size": "2 mb"}).copy(TIGHT)
    table.append(skewed(ids))
    table.compact(sort_by="id")
    assert same(streamed(table.scan()), skewed())


def pages_of(path):
    """The size before compression of each page of the last column."""
    data, metadata = path.read_bytes(), pq.read_metadata(path)

    def field(at):
        last = next(i for i in itertools.count(at + 1) if data[i] < 128)
        return sum((byte & 127) << 7 * i for i, byte in enumerate(data[at + 1 : last + 1])) >> 1, last + 1

    for group in range(metadata.num_row_groups):
        chunk = metadata.row_group(group).column(metadata.num_columns - 1)
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        end = start + chunk.total_compressed_size
        # A header starts with the page's kind and its two sizes, and Zstandard's magic starts the body.
        while start < end:
            _, at = field(start)
            size, at = field(at)
            stored, at = field(at)
            yield size
            start = data.index(b"\x28\xb5\x2f\xfd", at) + stored


@pytest.mark.parametrize("shape", ["skewed", "nested"])
@pytest.mark.parametrize("keys", [[], ["id"]])
def test_pages_stay_small_among_skewed_values(tmp_path, shape, keys):
    rows = SHAPES[shape]()
    table = create(tmp_path, rows.schema, keys)
    table.append(rows)
    (path,) = Path(table.location).glob("bucket-0/*")
    pages = list(pages_of(path))
    assert sum(pages) > 10 * MB
    assert max(pages) <= 3 * MB


def test_files_of_wide_rows_keep_to_their_target_size(tmp_path):
    noise = random.Random(1)
    table = create(tmp_path, skewed([]).schema, ["id"], **{"target-file-size": "1 mb"})
    table.upsert({"id": range(300), "v": [noise.randbytes(50_000) for _ in range(300)]})
    assert max(path.stat().st_size for path in Path(table.location).glob("bucket-0/*")) < 5 * MB


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.dictionary(pa.int32(), pa.binary())], ids=str)
def test_input_is_taken_in_steps_that_fit_the_write_buffer(tmp_path, kind):
    noise = random.Random(1)
    values = [b"a"] * 3000 + [noise.randbytes(50_000) for _ in range(300)] + [b"b"] * 3000
    options = {"write-buffer-size": "1 mb", "write-buffer-spillable": False}
    table = create(tmp_path, skewed([]).schema, ["id"], **options)
    table.upsert(pa.table({"id": range(len(values)), "v": pa.array(values, kind)}))
    # The buffer becomes a file of the table whenever a step has filled it.
    assert max(path.stat().st_size for path in Path(table.location).glob("bucket-0/*")) <= MB + MOST
    assert table.scan().to_arrow()["v"].to_pylist() == values


def test_a_value_of_over_2_gib_is_refused_by_its_row(tmp_path):
    # Memory that is never touched costs nothing.
    size = 2**31 + 1
    offsets = pa.array([0, 0, size], pa.int64()).buffers()[1]
    huge = pa.Array.from_buffers(pa.large_binary(), 2, [None, offsets, pa.py_buffer(mmap.mmap(-1, size))])
    table = create(tmp_path, pa.schema({"v": pa.binary()}))
    with pytest.raises(ValueError, match=r'row 1 .* a value of the column "v" takes more than 2 GiB'):
        table.append(pa.table({"v": huge}))
    assert table.latest_snapshot_id is None
