"""catalog.maintain(), and the commands maintain and report."""

import datetime as dt
import json
import os
import shlex
import subprocess
import time
from html.parser import HTMLParser
from pathlib import Path

import pyarrow as pa
import pytest

import paimon_go
from paimon_go.cli import main
from writing import editing, ignoring_warnings, rows

SCHEMA = pa.schema([("day", pa.string()), ("v", pa.int64())])
TODAY = str(dt.date.today())
KEEP_ONE = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
KEEP_ONE_RULE = '[[rule]]\ntables = "*"\nsnapshot.num-retained.min = 1\n"snapshot.num-retained.max" = 1\n'
ODD = '<b>"it\'s" (x); &amp; \\n'


def aged(path):
    os.utime(path, (time.time() - 3 * 86400,) * 2)


def filled(catalog, name, commits=2, **options):
    table = catalog.create_table(name, SCHEMA, partition_keys=["day"], options=options)
    for v in range(commits):
        table.append([{"day": "2020-01-01", "v": v}, {"day": TODAY, "v": v}])
    return table


def untidy(catalog, name="default.t"):
    lifetimes = {"partition.expiration-time": "30 d", "consumer.expiration-time": "1 d"}
    table = filled(catalog, name, 6, **KEEP_ONE, **lifetimes)
    table.create_tag("brief", 1, time_retained="1 ms")
    table.reset_consumer("gone", 1)
    aged(Path(table.location, "consumer", "consumer-gone"))
    for name in ("old", "young"):
        Path(table.location, f"day={TODAY}", "bucket-0", f"data-{name}.parquet").write_bytes(b"x")
    aged(Path(table.location, f"day={TODAY}", "bucket-0", "data-old.parquet"))
    return table


def stored(catalog):
    return {path: path.read_bytes() for path in Path(catalog.warehouse).rglob("*") if path.is_file()}


def snapshots(table):
    return table.system_table("snapshots").to_arrow().num_rows


def test_one_run_does_everything_and_the_next_nothing(paimon_catalog):
    table = untidy(paimon_catalog)
    before = stored(paimon_catalog)
    preview = paimon_catalog.maintain(dry_run=True)
    assert stored(paimon_catalog) == before
    assert "1 partition" in preview._repr_html_()
    report = paimon_catalog.maintain()
    steps = {step.step: step.count for step in report.tables[0].steps}
    assert steps == {"partitions": 1, "compaction": 6, "tags": 1, "consumers": 1, "snapshots": 7, "orphans": 1}
    assert rows(table.scan()) == [(TODAY, v) for v in range(6)]
    left = sorted(path.name for path in Path(table.location).rglob("*.parquet"))
    assert (len(left), left[-1]) == (2, "data-young.parquet")
    before = stored(paimon_catalog)
    assert paimon_catalog.maintain().summary == "1 table: nothing to do"
    assert stored(paimon_catalog) == before


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        (["day", "v"], {"bucket": -2, "postpone.batch-write-fixed-bucket": False}),
        (["day", "v"], {"bucket": 1, "write-only": True, "changelog-producer": "full-compaction"}),
        (["day", "v"], {"bucket": 1, "write-only": True, "changelog-producer": "lookup"}),
        (["v"], {"write-only": True}),
        (None, {"row-tracking.enabled": True, "data-evolution.enabled": True}),
        (None, {"bucket": 1, "bucket-key": "v", "write-only": True}),
    ],
    ids=str,
)
def test_what_writers_have_left_is_compacted_once(paimon_catalog, keys, options):
    table = paimon_catalog.create_table("default.t", SCHEMA, primary_keys=keys, partition_keys=["day"], options=options)
    with ignoring_warnings():
        for v in range(6):
            table.append([{"day": TODAY, "v": v}])
    assert paimon_catalog.maintain(dry_run=True).totals["compaction"] == 6
    assert paimon_catalog.maintain().totals["compaction"] == 6
    assert rows(table.scan()) == [(TODAY, v) for v in range(6)]
    assert paimon_catalog.maintain().totals["compaction"] == 0


def test_a_restores_pin_goes_once_it_protects_nothing(paimon_catalog):
    table = filled(paimon_catalog, "default.t", **KEEP_ONE)
    table.overwrite([{"day": TODAY, "v": 9}])
    table.restore(2)
    table.append([{"day": TODAY, "v": 5}])
    assert paimon_catalog.maintain().totals["pins"] == 1
    assert (table.system_table("tags").to_arrow().num_rows, len(rows(table.scan()))) == (0, 5)
    assert table.verify()


def test_a_broken_table_stops_no_other_and_loses_nothing(paimon_catalog):
    broken, wrong, sound = (filled(paimon_catalog, f"default.{name}", **KEEP_ONE) for name in "abc")
    Path(broken.location, "snapshot", "snapshot-2").write_text("{")
    with editing(wrong, "schema/schema-0") as schema:
        schema["options"]["partition.expiration-time"] = "soon"
    with pytest.warns(paimon_go.PaimonWarning, match="failed"):
        report = paimon_catalog.maintain(jobs=1)
    assert not report
    assert [type(one.error) for one in report.tables] == [paimon_go.Corrupt, paimon_go.InvalidArgument, type(None)]
    assert (snapshots(wrong), snapshots(sound), len(list(Path(broken.location).rglob("*.parquet")))) == (1, 1, 4)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_policy_sets_rules_by_name(paimon_catalog, tmp_path, encoding, newline):
    tables = [filled(paimon_catalog, f"default.{name}", 3) for name in ("a", "logs", "logs_kept", "skipped", "tmp")]
    text = f"""exclude = ["*.tmp", "nope.*"]  # für später
{KEEP_ONE_RULE}
[[rule]]
tables = ["default.logs*"]
exclude = "*_[!x]ept"
partition.expiration-time = "1 week"
snapshot.num-retained.max = 2
[[rule]]
tables = "*.skipped"
skip = ["snapshots"]
"""
    (tmp_path / "p.toml").write_text(text, encoding, newline=newline)
    with pytest.warns(paimon_go.PaimonWarning, match=r'"nope\.\*" matches no table'):
        report = paimon_catalog.maintain(policy=tmp_path / "p.toml")
    assert list(map(snapshots, tables)) == [1, 2, 1, 3, 3]
    assert (report.totals["partitions"], report.tables[-1].status) == (1, "excluded")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("snapshot.time-retaned = '1 d'", "time-retaned is unknown; did you mean snapshot.time-retained"),
        ("snapshot.time-retained = 7", "rule 2, the key snapshot.time-retained must be an age"),
        ("snapshot.time-retained = '7'", "snapshot.time-retained.*no unit"),
        ("snapshot.num-retained.min = 0", "snapshot.num-retained.min.*1 or more"),
        ("snapshot.num-retained.min = 5", "default.z, snapshot.num-retained.max would be 1"),
        ("snapshot.num-retained.max = 1.5", "snapshot.num-retained.max"),
        ("target-file-size = 'big'", "target-file-size"),
        ("'snapshot.time-retained' = '1 d'\nsnapshot.time-retained = '2 d'", "time-retained is given twice"),
        ("partition.timestamp-formatter = 'YYYY'", "partition.timestamp-formatter"),
        ("partition.expiration-strategy = 'x'", "partition.expiration-strategy"),
        ("branch = 'dev'", "branch is unknown"),
        ("skip = ['orphan']", "skip names"),
        ("exclude = ['tmp']", r'exclude.*"tmp\.\*"'),
        ("exclude = ['a.[']", "exclude.*brackets"),
        ("exclude = 'default.a, default.z'", "exclude.*write several as"),
        ("exclude = 'default.(a|z)'", "exclude.*write several as"),
        ("exclude = 'DEFAULT.Z'", "exclude.*misses default.z only by its case"),
        ("orphans-older-than = 1d", "orphans-older-than"),
        ("[[rule]]\nskip = []", "rule 3, the key tables is missing"),
        ("[rules]\nskip = []", "rules.skip is unknown"),
    ],
)
def test_a_mistake_in_the_policy_names_its_key_and_changes_nothing(paimon_catalog, tmp_path, line, message):
    first = filled(paimon_catalog, "default.a")
    filled(paimon_catalog, "default.z", 0)
    (tmp_path / "p.toml").write_text(f'{KEEP_ONE_RULE}[[rule]]\ntables = "*.z"\n{line}\n')
    with pytest.raises(paimon_go.InvalidArgument, match=message):
        paimon_catalog.maintain(policy=tmp_path / "p.toml")
    assert snapshots(first) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "empty"), ("#" * (3 << 20), "1 MiB"), (None, "cannot be read")],
    ids=["empty", "large", "absent"],
)
def test_a_file_that_is_no_policy_is_refused(paimon_catalog, tmp_path, content, message):
    if content is not None:
        (tmp_path / "p.toml").write_text(content)
    with pytest.raises(paimon_go.InvalidArgument, match=message):
        paimon_catalog.maintain(policy=tmp_path / "p.toml")


@pytest.mark.parametrize("command", ["maintain", "report"])
def test_a_mistyped_warehouse_is_named(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([command, "warehose"]) == 1
    assert capsys.readouterr().err.startswith("paimon-go: warehose: there is neither a table")


@pytest.mark.parametrize("parent", ["absent", "file"])
def test_metrics_need_their_directory(parent, paimon_catalog, tmp_path, capsys):
    (tmp_path / "file").touch()
    path = tmp_path.resolve() / parent / "m.prom"
    assert main(["maintain", paimon_catalog.warehouse, "--metrics", str(path)]) == 1
    assert capsys.readouterr().err == f"paimon-go: cannot write {path}: there is no directory {path.parent}\n"


def test_the_command_gives_json_and_metrics(paimon_catalog, tmp_path, capsys):
    filled(paimon_catalog, f"default.{ODD}", **KEEP_ONE)
    command = ["maintain", paimon_catalog.warehouse, "--json", "--metrics", str(tmp_path / "m.prom")]
    assert main([*command[:-1], str(tmp_path / "no" / "m.prom")]) == 1
    assert main([*command, "--max-duration", "0s"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["totals"]["unfinished"], "ran out" in err) == (1, True)
    assert main([*command, "--jobs", "2", "--max-duration", "1h"]) == 0
    assert json.loads(capsys.readouterr().out)["tables"][0]["steps"][0]["count"] == 1
    lines = (tmp_path / "m.prom").read_text().splitlines()
    assert 'paimon_maintain_removed{step="snapshots"} 1' in lines
    assert r"""paimon_maintain_table_success{table="default.<b>\"it's\" (x); &amp; \\n"} 1""" in lines


def test_a_location_that_is_no_warehouse_fails(orders, tmp_path):
    assert main(["maintain", str(tmp_path / "typo")]) == 1
    assert main(["maintain", orders.location]) == 2
    assert main(["report", str(tmp_path / "typo"), "--output", str(tmp_path / "r.html")]) == 1
    assert not (tmp_path / "r.html").exists()


def test_the_commands_of_single_steps(paimon_catalog, capsys):
    table = filled(paimon_catalog, "default.t")
    for words, preview, latest in [
        (["compact", "--where", f"day = '{TODAY}'", "--sort-by", "v"], "would rewrite 2 files", 3),
        (["expire-partitions", "--older-than", "30d"], "would expire 1 partition", 4),
        (["compact-manifests"], "would rewrite 4 manifests", 5),
    ]:
        assert main([*words, table.location, "--dry-run"]) == 0
        assert preview in capsys.readouterr().out
        assert main([*words, table.location, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)[0]["snapshot"] == table.latest_snapshot_id == latest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(dict(attrs))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_keeps_names_as_text_and_its_commands_work(paimon_catalog, tmp_path):
    table, consumer = untidy(paimon_catalog, f"default.{ODD}<script>"), "-x'\t<img src=a>"
    table.reset_consumer(consumer, 2)
    aged(Path(table.location, "consumer", f"consumer-{consumer}"))
    for id_ in (1, 2):
        with editing(table, f"snapshot/snapshot-{id_}") as snapshot:
            snapshot["timeMillis"] -= 4 * 86400_000
    Path(filled(paimon_catalog, "default.broken").location, "schema", "schema-0").write_text("{")
    before = stored(paimon_catalog)
    assert main(["report", paimon_catalog.warehouse, "--output", str(tmp_path / "r.html")]) == 0
    assert stored(paimon_catalog) == before
    page = Page(tmp_path / "r.html")
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert {f"default.{ODD}<script>", "5 commits behind, stalled for 3 days"} <= set(page.texts)
    _, verify, *commands = (text for text in page.texts if text.startswith("paimon-go "))
    assert shlex.split(verify)[1] == "verify"
    for command in reversed(commands):
        shell = subprocess.run(["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True, text=True, check=True)
        words = shell.stdout.split("\0")[1:-1]
        assert table.location in words
        assert main(words) == 0
    assert table.system_table("consumers").to_arrow().num_rows == 0
    assert {day for day, _ in rows(table.scan())} == {TODAY}


def test_the_report_does_not_list_a_busy_consumer_as_stalled(orders, tmp_path):
    orders.reset_consumer("billing", 2)
    assert main(["report", str(tmp_path / "warehouse"), "--output", str(tmp_path / "r.html")]) == 0
    texts = Page(tmp_path / "r.html").texts
    above = texts[: texts.index("billing on shop.orders")]
    assert [text for text in above if text in ("Stalled consumers", "Consumers that are behind")] == [
        "Stalled consumers",
        "Consumers that are behind",
    ]
    assert texts[texts.index("Stalled consumers") - 1] == "0"


def test_on_s3(s3_server, tmp_path):
    from s3_servers import S3Warehouse

    warehouse = S3Warehouse(s3_server, tmp_path)
    catalog = paimon_go.Catalog(warehouse.location, warehouse.options)
    table = filled(catalog, "db.t", 1, **KEEP_ONE, **{"partition.expiration-time": "30 d"})
    assert catalog.maintain().tables[0].summary.startswith("1 partition, 1 snapshot, ")
    assert rows(table.scan()) == [(TODAY, 0)]


def test_the_procedure_for_whole_databases(paimon_catalog):
    tables = [filled(paimon_catalog, name, 6) for name in ("logs.a", "logs.kept", "shop.a")]
    call = "CALL sys.compact_database(including_databases => 'lo.*', excluding_tables => '.*kept')"
    assert "Success: 1, Failed: 0" in str(pa.table(paimon_catalog.sql(call)).to_pylist())
    assert [table.latest_snapshot_id for table in tables] == [7, 6, 6]
    with pytest.raises(paimon_go.InvalidArgument, match="regular expression"):
        paimon_catalog.sql("CALL sys.compact_database('*')")
