"""Java opens, reads and writes every table that we accept, and we accept what Java can use."""

import json
import os
import random
import re
import shutil
import warnings

import pyarrow as pa
import pytest

import paimon_go

ROUNDS = int(os.environ.get("PAIMON_GO_ROUNDS", "80"))
SEED = int(os.environ.get("PAIMON_GO_SEED", "1"))

TEXT_MAP = {"type": "MAP", "key": "STRING NOT NULL", "value": "INT"}
# Each column's type in Arrow and in Java, and a value as Java's driver takes it.
COLUMNS = {
    "p": (pa.string(), "STRING", "2024-01-01"),
    "id": (pa.int64(), "BIGINT", 1),
    "n": (pa.int32(), "INT", 2),
    "m": (pa.int64(), "BIGINT", 3),
    "s": (pa.string(), "STRING", "+I"),
    "ok": (pa.bool_(), "BOOLEAN", True),
    "x": (pa.float64(), "DOUBLE", 1.5),
    "d": (pa.decimal128(20, 2), "DECIMAL(20, 2)", "1.50"),
    "raw": (pa.binary(), "BYTES", "00"),
    "at": (pa.timestamp("us"), "TIMESTAMP(6)", "2024-01-01T00:00:00"),
    "fine": (pa.timestamp("ns"), "TIMESTAMP(9)", "2024-01-01T00:00:00"),
    "list": (pa.list_(pa.int32()), {"type": "ARRAY", "element": "INT"}, [1]),
    "tags": (pa.map_(pa.string(), pa.int32()), TEXT_MAP, [["a", 1]]),
    "row": (pa.struct([("a", pa.int32())]), {"type": "ROW", "fields": [{"id": 90, "name": "a", "type": "INT"}]}, [1]),
}
NEW_NAMES = ["other", "N", "a.b", "a,b", "two words", "rowkind", "s"]

# The values to try for options that have to do with others. In a key or a value, @ is a random column.
FLAG = ["true", "false"]
LISTS = ["@", "@", "@", "@,@", "@, @", "", "nope"]
SWITCHES = """
    deletion-vectors.enabled deletion-vectors.modifiable deletion-vectors.merge-on-read
    ignore-delete ignore-update-before primary-key.nullable row-tracking.enabled data-evolution.enabled
    data-evolution.nested-field.enabled clustering.incremental bucket-append-ordered manifest-sort.enabled
    pk-clustering-override sequence.snapshot-ordering chain-table.enabled streaming-read-overwrite force-lookup
    table-read.sequence-number.enabled partial-update.remove-record-on-delete case-sensitive auto-create
    aggregation.remove-record-on-delete
"""
TRAVEL = ["scan.timestamp-millis", "scan.snapshot-id", "scan.version", "scan.watermark"]
TRICKY = {
    "bucket": ["1", "3", "-1", "-2", "0", " 2"],
    "bucket-key": ["id", *LISTS],
    "bucket-function.type": ["mod", "hive", "default"],
    "merge-engine": ["first-row", "partial-update", "aggregation", "Deduplicate"],
    "changelog-producer": ["input", "lookup", "full-compaction", "none"],
    "sequence.field": LISTS,
    "rowkind.field": ["s", "@"],
    "fields.@.aggregate-function": ["sum", "max", "last_value", "collect", "listagg", "bool_or", "nope"],
    "fields.default-aggregate-function": ["last_value", "max", "nope"],
    "fields.@.sequence-group": LISTS,
    "fields.@,@.sequence-group": LISTS,
    "fields.@.ignore-retract": FLAG,
    "fields.@.stats-mode": ["full", "truncate(3)", "some"],
    "fields.@.default-value": ["1"],
    "fields.@.a.b": ["1"],
    "fields.@.map.storage-layout": ["default", "shared-shredding"],
    "partial-update.remove-record-on-sequence-group": LISTS,
    **{f"file-index.{kind}.columns": [*LISTS, "@[a]"] for kind in ("bloom-filter", "bitmap", "bsi", "range-bitmap")},
    "file-index.bloom-filter.@.items": ["10"],
    **{f"pk-{kind}.index.columns": LISTS for kind in ("btree", "bitmap", "multivalue", "fm", "vector")},
    "blob-field": LISTS,
    "vector-field": LISTS,
    "upsert-key": LISTS,
    "clustering.columns": LISTS,
    "record-level.time-field": ["@"],
    "record-level.expire-time": ["100000 d"],
    "changelog-producer.row-deduplicate-ignore-fields": LISTS,
    "manifest-sort.partition-field": ["p", "@"],
    "full-compaction.delta-commits": ["1", "5"],
    "file.format": ["orc", "avro", "Parquet", "csv", "json", "nope"],
    "file.format.per.level": ["0:avro", "0:orc,5:parquet", "avro", "a:orc"],
    "changelog-file.format": ["avro", "orc", "nope"],
    "file.compression": ["snappy", "gzip", "zlib", "none", "LZ4", "nope"],
    "file.compression.per.level": ["0:snappy", "0:nope"],
    "manifest.compression": ["snappy", "deflate", "null", "none", "nope"],
    "metadata.stats-mode": ["counts", "Full", "truncate(0)", "some"],
    "metadata.stats-mode.per.level": ["0:none", "0:some"],
    "metadata.iceberg.storage": ["table-location", "disabled"],
    "scan.mode": ["latest", "full", "from-snapshot", "from-timestamp", "incremental", "from-snapshot-full", "newest"],
    **{key: ["1"] for key in TRAVEL},
    "scan.fallback-branch": ["old", "nope", ""],
    "scan.primary-branch": ["old", "nope"],
    "snapshot.num-retained.min": ["0", "2", "20"],
    "snapshot.num-retained.max": ["1", "15", "3000000000"],
    "changelog.num-retained.min": ["0", "20"],
    "changelog.num-retained.max": ["5", "30"],
    "snapshot.time-retained": ["7 d", "1 week", ""],
    "num-levels": ["1", "3"],
    "dynamic-bucket.max-buckets": ["0", "4", "40000"],
    "partition.expiration-time": ["100000 d"],
    "write-only": ["true", " true", "yes"],
    **dict.fromkeys(SWITCHES.split(), FLAG),
}
# Tables to start from, so that the rarer features are within reach of one more option.
STARTS = [
    ([], {}),
    ([], {"bucket": "2", "bucket-key": "id"}),
    ([], {"file-index.bloom-filter.columns": "s,tags[a]", "file-index.bloom-filter.s.items": "10"}),
    (["id"], {}),
    (["id"], {"bucket": "1", "sequence.field": "m"}),
    (["id"], {"bucket": "1", "deletion-vectors.enabled": "true"}),
    (["id"], {"bucket": "1", "deletion-vectors.enabled": "true", "pk-btree.index.columns": "n"}),
    (["id"], {"bucket": "1", "merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}),
    (["id"], {"bucket": "1", "merge-engine": "partial-update", "fields.m.sequence-group": "n,s"}),
]
# What we refuse on purpose, although Java takes it and gets through a read and a write.
STRICTER = re.compile(
    "|".join(
        [
            "which the table would not have",  # Java checks only some of the options that name columns.
            "cannot hold a name such as|name a column in each place",
            "upsert-key cannot go with|manifest-sort.enabled needs partitions",  # Only Java 2.0 refuses these.
            "it must be|is wrong|has the item",  # Java parses a value only where it uses it.
            "would change the rows that the files",  # Java then reads wrong sums, or deleted rows.
        ]
    )
)


class Java:
    """Java Paimon on one warehouse."""

    def __init__(self, process, warehouse):
        self.process, self.warehouse = process, warehouse

    def fails(self, op, table, **arguments):
        """Run an operation, and return its error or None."""
        request = {"op": op, "warehouse": str(self.warehouse), "table": table, **arguments}
        reply = json.loads(self.process(json.dumps(request)))
        causes = re.findall(r"^(?:Caused by: )?[\w.$]+(?:Exception|Error).*", reply.get("error", ""), re.MULTILINE)
        return f"{op}: {causes[-1][:300]}" if "error" in reply else None

    def fails_to_use(self, table, values, *, write):
        """Open and read a table, and write to a copy of it."""
        error = self.fails("read", table)
        if error or not write:
            return error
        names = paimon_go.Table(self.warehouse / "db.db" / table).schema.names
        row = ["+I", *(values[name] for name in names)]
        self.copy(table, "written")
        return self.fails("write", "written", rows=[row]) or self.fails("read", "written")

    def copy(self, table, name):
        shutil.rmtree(self.warehouse / "db.db" / name, ignore_errors=True)
        shutil.copytree(self.warehouse / "db.db" / table, self.warehouse / "db.db" / name)


def attempt(action):
    """Return our refusal or None, and our warnings."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            action()
        except (paimon_go.InvalidArgument, paimon_go.Unsupported, paimon_go.AlreadyExists) as error:
            return str(error), ""
    return None, " ".join(str(warning.message) for warning in heard)


class History:
    """One table that is made and changed at random, by us as db.t and by Java as db.j."""

    def __init__(self, rng, java, is_newest):
        self.rng, self.java, self.is_newest = rng, java, is_newest
        self.catalog = paimon_go.Catalog(java.warehouse)
        names = [name for name in COLUMNS if name in ("p", "id", "n", "m", "s", "tags") or rng.random() < 0.5]
        self.values = {name: COLUMNS[name][2] for name in names}
        self.findings, self.accepted, self.refused, self.warned = [], 0, 0, ""

    def some_option(self):
        key = self.rng.choice(list(TRICKY))
        pair = key, self.rng.choice(TRICKY[key])
        return [re.sub("@", lambda _: self.rng.choice(list(self.values)), text) for text in pair]

    def compare(self, what, ours, java_error, values):
        """Have both try the same thing, and return whether we accepted it."""
        refusal, warned = attempt(ours)
        self.warned += warned
        if refusal is None:
            self.accepted += 1
            readable, writable = "cannot read" not in self.warned, "cannot write" not in self.warned
            # Under these, Java reads an old schema with the new options. It is enough that it takes the change too.
            travels = any(key in self.catalog.get_table("db.t").options for key in TRAVEL)
            travel_error = "scan." in (java_error or "") and java_error
            error = travel_error if travels else readable and self.java.fails_to_use("t", values, write=writable)
            if error:
                self.findings.append(f"we accept {what}, but {error}")
            return not error
        self.refused += 1
        # We apply the rules of the newest release, which an older one may lack.
        usable = self.is_newest and not java_error and not self.java.fails_to_use("j", values, write=True)
        if usable and not STRICTER.search(refusal):
            self.findings.append(f"Java can use {what}, but we say: {refusal}")
        return False

    def create(self):
        keys, options = self.rng.choice(STARTS)
        options = {**options, **dict(self.some_option() for _ in range(self.rng.randrange(3)))}
        partitions = self.rng.choice([[], ["p"]])
        keys = keys and partitions + keys
        schema = pa.schema([(name, COLUMNS[name][0]) for name in self.values])
        columns = [[name, COLUMNS[name][1]] for name in self.values]
        error = self.java.fails(
            "create", "j", columns=columns, primary_keys=keys, partition_keys=partitions, options=options
        )
        what = f"a table with the key {keys}, the partitions {partitions} and {options}"
        return self.compare(
            what, lambda: self.catalog.create_table("db.t", schema, keys, partitions, options), error, self.values
        )

    def change(self):
        table, values = self.catalog.get_table("db.t"), dict(self.values)
        kind = self.rng.choice(["set_option"] * 5 + ["unset_option", "rename_column", "drop_column", "add_column"])
        key, value = self.some_option()
        stored = self.rng.choice([key, *table.options])
        old, new = self.rng.choice(list(values)), self.rng.choice(NEW_NAMES)
        added = COLUMNS[self.rng.choice(["n", "fine", "list"])]
        arguments, ours = {
            "set_option": ({"key": key, "value": value}, lambda: table.alter_options({key: value})),
            "unset_option": ({"key": stored}, lambda: table.alter_options(unset=[stored])),
            "rename_column": ({"name": old, "to": new}, lambda: table.rename_column(old, new)),
            "drop_column": ({"name": old}, lambda: table.drop_column(old)),
            "add_column": ({"name": new, "type": added[1]}, lambda: table.add_column(new, added[0])),
        }[kind]
        if kind in ("rename_column", "add_column"):
            values[new] = values[old] if kind == "rename_column" else added[2]
        self.java.copy("t", "j")
        error = self.java.fails(kind, "j", **arguments)
        what = f"{kind} {arguments} with the key {table.primary_keys} and {table.options}"
        if self.compare(what, ours, error, values):
            self.values = {name: values[name] for name in table.schema.names}

    def run(self):
        if not self.create():
            return
        if self.rng.random() < 0.7:
            self.java.fails("write", "t", rows=[["+I", *self.values.values()]])
            self.catalog.get_table("db.t").create_branch("old")
        for _ in range(5):
            if not any(finding.startswith("we accept") for finding in self.findings):
                self.change()


def test_we_and_java_agree_on_random_changes(java_process, paimon_version, tmp_path):
    rng, histories = random.Random(SEED), []
    for number in range(ROUNDS):
        histories.append(History(rng, Java(java_process, tmp_path / str(number)), paimon_version >= (2, 1)))
        histories[-1].run()
        shutil.rmtree(tmp_path / str(number), ignore_errors=True)
    findings = [finding for history in histories for finding in history.findings]
    if findings:
        pytest.fail("\n".join(findings), pytrace=False)
    assert sum(history.accepted for history in histories) > ROUNDS
    assert sum(history.refused for history in histories) > ROUNDS
