"""The paimon-go command: in this process where that will do, and in another for signals, pipes and terminals."""

import csv
import datetime as dt
import io
import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys
from collections import namedtuple
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import paimon_go
from paimon_go.cli import main
from paimon_go.cli._messages import without_credentials

Done = namedtuple("Done", "status out err")
COMMAND = [sys.executable, "-m", "paimon_go"]
KEEP_ONE = "--retain-max", 1, "--retain-min", 1


@pytest.fixture
def cli(capsys):
    def run(*words, status=0):
        done = Done(main([str(word) for word in words]), *capsys.readouterr())
        assert done.status == status, done.err
        assert "Traceback" not in done.err
        return done

    return run


@pytest.fixture
def cli_json(cli):
    return lambda *words, status=0: json.loads(cli(*words, "--json", status=status).out)


@pytest.fixture
def table(orders):
    return orders.location


@pytest.fixture
def warehouse(table):
    """Three tables, of which the first cannot be maintained."""
    database = Path(table).parent
    shutil.copytree(table, database / "returns")
    shutil.copytree(table, database / "broken")
    (database / "broken" / "snapshot" / "snapshot-6").write_text("damaged")
    return database.parent


def files(directory):
    return {str(path) for path in Path(directory).rglob("*") if path.is_file()}


def table_of(catalog, data):
    table = catalog.create_table("db.t", data.schema)
    table.append(data)
    return table.location


def test_the_examples_in_the_manual_run(cli, tmp_path, monkeypatch):
    page = (Path(__file__).parent.parent / "docs/reference/interfaces/cli.md").read_text()
    monkeypatch.chdir(tmp_path)
    printed = [cli(*shlex.split(line)[1:]).out for line in page.split("```sh\n")[1].split("```")[0].splitlines()]
    assert "5 snapshots expired" in printed[0]
    assert "placed → paid" in printed[1]
    assert "shipped" in printed[2]
    assert "would expire 4 snapshots" in printed[3]


def test_the_demo_reads_the_same_after_expiring(cli_json):
    demo = cli_json("demo")
    assert (len(demo["history"]), demo["expired"], demo["plan"]["snapshots"]) == (11, 5, [1, 2, 3, 4, 5])
    assert demo["audit_log"] == demo["audit_log_after"] != []


def test_the_container_of_an_azure_location_is_not_taken_for_a_user():
    assert without_credentials("abfss://lake@account/t") == "abfss://lake@account/t"
    assert without_credentials("abfss://lake@hunter2@account/t") == "abfss://...@account/t"
    assert without_credentials("s3://hunter2@bucket/t") == "s3://...@bucket/t"


def test_version_and_help(cli):
    assert cli("--version").out == f"paimon-go {paimon_go.__version__}\n"
    assert "exit codes" in cli("--help").out
    assert "--dry-run" in cli("tag", "delete", "--help").out


def test_tables_info_and_snapshots(cli, cli_json, warehouse, table):
    assert [row["table"] for row in cli_json("tables", warehouse)] == ["broken", "orders", "returns"]
    info = json.loads(cli("--json", "info", table, "-o", "s3.secret-key=hunter2").out)
    assert (info["primary_keys"], info["latest_snapshot_id"]) == (["id"], 6)
    assert info["options"] == {"bucket": "1", "changelog-producer": "input"}
    assert "decimal128(8, 2)" in cli("info", table).out
    assert [row["snapshot_id"] for row in cli_json("snapshots", table)] == [1, 2, 3, 4, 5, 6]
    assert "COMPACT" in cli("snapshots", table).out


def test_scan(cli, cli_json, table):
    assert cli("scan", table, "--columns", "customer,total", "--filter", "id <> 5").out.splitlines() == [
        "customer   total",
        "Ada        89.00",
        "Dara      310.00",
    ]
    assert len(cli_json("scan", table, "--snapshot", 2)) == 4
    assert len(cli_json("scan", table, "--timestamp", "2999-01-01", "--limit", 2)) == 2
    assert cli_json("scan", table, "--limit", 0) == []
    assert cli("scan", table, "--limit", 0, "--columns", "id", "--format", "csv").out == '"id"\n'
    assert len(cli_json("scan", table, "--system-table", "schemas")) == 1
    assert len(cli_json("scan", table, "--system-table", "files", "--snapshot", 1)) == 1


def test_audit_log_ranges(cli, cli_json, table):
    def changes(*words):
        return [f"{row['rowkind']}{row['id']}" for row in cli_json("audit-log", table, *words)]

    assert changes() == ["+U1", "-D3", "+I4", "+I5"]
    assert changes("--between", "2,3") == ["-D2"]
    assert changes("--between", "5,") == ["-D3"]
    assert len(changes("--history")) == len(changes("--since", "2000-01-01", "--until", "2999-01-01T00:00Z")) == 11
    cli("tag", "create", table, "before", "--snapshot", 2)
    assert changes("--between", "before,3") == ["-D2"]


def test_follow_resumes_where_its_consumer_stopped(cli, orders, table):
    def follow(*words):
        done = cli("audit-log", table, "--follow", "--consumer", "c", "--stop-at-latest", "--json", *words)
        return [json.loads(line)["id"] for line in done.out.splitlines()]

    assert len(follow("--history")) == 11
    assert follow() == []
    orders.upsert(orders.scan(snapshot=1, filter="id = 2"))
    assert follow() == [2]


@pytest.mark.parametrize("name", ["csv", "table"])
def test_follow_has_one_header_for_all_commits(cli, table, name):
    def follow():
        words = "--follow", "--consumer", "c", "--stop-at-latest", "--history", "--columns", "rowkind,id"
        return cli("audit-log", table, *words, "--format", name).out.replace('"', "").replace(",", " ").splitlines()

    header, *lines = map(str.split, follow())
    assert (header, len(lines), lines[-1]) == (["rowkind", "id"], 11, ["-D", "3"])
    assert follow() == []


def test_every_type_goes_out_as_json_csv_and_parquet(cli, cli_json, paimon_catalog, tmp_path):
    values = {
        "float": (0.1, pa.float32(), 0.1),
        "nan": (float("nan"), pa.float64(), "NaN"),
        "decimal": (Decimal("0.0000000100"), pa.decimal128(20, 10), "0.0000000100"),
        "nanos": (1, pa.timestamp("ns"), "1970-01-01 00:00:00.000000001"),
        "zoned": (1, pa.timestamp("ms", "UTC"), "1970-01-01 00:00:00.001Z"),
        "date": (dt.date(1969, 12, 31), pa.date32(), "1969-12-31"),
        "time": (dt.time(1, 2), pa.time32("ms"), "01:02:00.000"),
        "bytes": (b"\xff\0", pa.binary(), "ff00"),
        "list": ([[1], None, []], pa.list_(pa.list_(pa.int32())), [[1], None, []]),
        "map": ([("k", b"v")], pa.map_(pa.string(), pa.binary()), {"k": "76"}),
        "pairs": ([(1, True)], pa.map_(pa.int32(), pa.bool_()), [[1, True]]),
        "row": ({"a": None}, pa.struct([("a", pa.string())]), {"a": None}),
    }
    data = pa.table({name: pa.array([None, value], kind) for name, (value, kind, _) in values.items()})
    table = table_of(paimon_catalog, data)

    expected = [dict.fromkeys(values), {name: spelled for name, (_, _, spelled) in values.items()}]
    assert cli_json("scan", table) == expected
    assert list(map(json.loads, cli("scan", table, "--format", "jsonl").out.splitlines())) == expected
    nulls, row = csv.DictReader(io.StringIO(cli("scan", table, "--format", "csv").out))
    assert set(nulls.values()) == {""}
    assert (row["bytes"], row["zoned"], row["list"]) == ("ff00", "1970-01-01 00:00:00.001Z", "[[1], null, []]")
    cli("scan", table, "--output", tmp_path / "rows.parquet")
    assert (
        pq.read_table(tmp_path / "rows.parquet").drop_columns("nan").to_pydict() == data.drop_columns("nan").to_pydict()
    )


def test_text_stays_text(cli, paimon_catalog):
    texts = ["=1+1", "+a", "-2", "@SUM(A1)", "\tx", " =1", "a=b", "\x1b[2Jwiped\nline\u202e"]
    table = table_of(paimon_catalog, pa.table({"=name": texts, "n": [-1] * len(texts)}))

    header, *rows = csv.reader(io.StringIO(cli("audit-log", table, "--format", "csv").out))
    assert header == ["rowkind", "'=name", "n"]
    assert rows == [["+I", f"'{text}" if i < 6 else text, "-1"] for i, text in enumerate(texts)]
    raw = csv.reader(io.StringIO(cli("scan", table, "--format", "csv", "--raw-csv").out))
    assert [row[0] for row in raw] == ["=name", *texts]

    assert r"\x1b[2Jwiped\nline\u202e" in cli("scan", table).out
    assert cli("scan", table, "--json").out.replace("\n", "").isprintable()


def test_a_failed_export_leaves_the_old_file(cli, table, tmp_path):
    target = tmp_path / "exports" / "rows.parquet"
    target.parent.mkdir()
    target.write_text("old")
    shutil.rmtree(Path(table, "bucket-0"))
    cli("scan", table, "--output", target, status=1)
    assert [path.read_text() for path in target.parent.iterdir()] == ["old"]


def test_expire_does_what_its_dry_run_says(cli_json, table):
    before = files(table)
    (plan,) = cli_json("expire", table, *KEEP_ONE, "--dry-run")
    assert files(table) == before
    (done,) = cli_json("expire", table, *KEEP_ONE)
    assert done["snapshots"] == plan["snapshots"] == [1, 2, 3, 4, 5]
    assert {Path(path).name for path in before - files(table)} == {Path(path).name for path in plan["paths"]}


def test_expire_has_no_limit_unless_given_one(cli_json, table):
    (capped,) = cli_json("expire", table, *KEEP_ONE, "--max-deletes", 2)
    assert (capped["expired"], capped["remaining"], len(capped["warnings"])) == (2, 3, 1)
    assert cli_json("expire", table, *KEEP_ONE, "-o", "snapshot.expire.limit=1")[0]["expired"] == 3


def test_changelogs_go_by_their_own_retention(cli_json, table):
    keep = "-o", "changelog.num-retained.min=4", "-o", "changelog.num-retained.max=4"
    shorter = "-o", "snapshot.num-retained.min=1", "-o", "snapshot.num-retained.max=1"
    (done,) = cli_json("expire", table, *KEEP_ONE, *keep, *shorter)
    assert (done["expired"], done["changelogs"]) == (5, [1, 2])


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_warehouse_is_maintained_past_a_table_that_fails(cli, warehouse, jobs):
    done = cli("expire", warehouse, *KEEP_ONE, "--jobs", jobs, "--json", status=1)
    broken, *others = json.loads(done.out)
    assert (broken["ok"], broken["error"]["kind"]) == (False, "Corrupt")
    assert [one["expired"] for one in others] == [5, 5]
    assert "snapshot-6" in done.err and "1 of 3 tables failed" in done.err


def test_tables_from_a_file(cli_json, table, tmp_path):
    listing = tmp_path / "tables.txt"
    listing.write_text(f"# comment\n\n{table}\nfile://{table}/\n{tmp_path}/absent\n")
    found, absent = cli_json("usage", "--tables-from", listing, status=1)
    assert found["bytes"] == sum(map(os.path.getsize, files(table)))
    assert absent["error"]["kind"] == "NotFound"


def test_a_database_is_a_location(cli, cli_json, warehouse, table):
    database = Path(table).parent
    (database / "not a table").mkdir()
    assert cli_json("usage", database) == cli_json("usage", f"file://{database}/") == cli_json("usage", warehouse)
    assert cli_json("tables", database) == cli_json("tables", warehouse)
    assert "neither a table" in cli("usage", warehouse / "absent.db", status=1).err


def test_having_no_table_to_work_on_is_said(cli, tmp_path):
    (tmp_path / "empty.db").mkdir()
    (tmp_path / "tables.txt").write_text("\ufeff# none today\n\n")
    assert "names no table" in cli("expire", "--tables-from", tmp_path / "tables.txt").err
    assert "has no table" in cli("expire", tmp_path).err


def test_a_warning_is_given_once(cli, warehouse):
    lines = cli("expire", warehouse, "--older-than", "7d", "--dry-run").err.splitlines()
    assert len(lines) == 1 and "snapshot-6" in lines[0]


def test_orphans_are_only_listed_unless_told_otherwise(cli, table):
    orphan = Path(table, "bucket-0", "data-00000000-0000-0000-0000-000000000000-0.parquet")
    orphan.write_text("left behind")
    assert "0 orphan files" in cli("remove-orphans", table, "--delete").out
    os.utime(orphan, (10**9, 10**9))
    assert orphan.name in cli("remove-orphans", table).out
    cli("remove-orphans", table, "--delete", "--dry-run", status=2)
    assert orphan.exists()
    assert "deleted 1 orphan file" in cli("remove-orphans", table, "--delete").out
    assert not orphan.exists()


def test_compact_and_verify(cli, cli_json, table):
    assert cli_json("compact", table)[0]["snapshot"] == 7
    assert "nothing to compact" in cli("compact", table).out
    assert ": ok" in cli("verify", table, "--deep").out
    lost = next(Path(table, "bucket-0").glob("data-*"))
    lost.unlink()
    assert lost.name in cli("verify", table, status=1).out
    assert cli_json("verify", table, status=1)[0]["problems"][0]["kind"] == "missing"


def test_tags_branches_and_consumers(cli, cli_json, table):
    assert cli_json("tag", "create", table, "v1", "--snapshot", 1) == {"name": "v1", "snapshot": 1}
    cli("branch", "create", table, "dev", "--tag", "v1")
    cli("consumer", "reset", table, "etl", 3)
    assert len(cli_json("scan", table, "--branch", "dev")) == 3
    assert "held back by consumer etl" in cli("expire", table, *KEEP_ONE, "--dry-run").out
    assert cli_json("tag", "expire", table, "--older-than", "0s", "--dry-run")[0]["names"] == ["v1"]
    assert cli_json("consumer", "expire", table)[0]["names"] == []
    for noun, name in ("tag", "v1"), ("branch", "dev"), ("consumer", "etl"):
        assert f"would delete {noun} {name}" in cli(noun, "delete", table, name, "--dry-run").out
        assert name in cli(noun, "list", table).out
        cli(noun, "delete", table, name)
        assert cli_json(noun, "list", table) == []
        cli(noun, "delete", table, name, status=1)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "expire",
        "expire TABLE --retain-min 0",
        "expire TABLE --older-than 03/04/2024",
        "expire TABLE --retain 1",
        "expire TABLE --jobs 0",
        "expire TABLE --retain-max 1 --retain-min 1 --branch ''",
        "scan TABLE --filter 'id ='",
        "scan TABLE --columns absent",
        "scan TABLE --json --format csv",
        "scan TABLE s3.secret-key=hunter2",
        "usage s3://key:hunter2@bucket/table --json",
        "usage abfss://account:hunter2@account.dfs.core.windows.net/table",
        "audit-log TABLE --between 1",
        "audit-log TABLE --history --since 1d",
        "audit-log TABLE --consumer c",
        "audit-log TABLE --follow --limit 1",
        "audit-log TABLE --follow --format parquet",
    ],
)
def test_wrong_arguments_change_nothing(cli, table, line):
    before = files(table)
    done = cli(*shlex.split(line.replace("TABLE", table)), status=2)
    assert len(done.err.splitlines()) == 1
    assert "hunter2" not in done.out + done.err
    assert files(table) == before


def test_a_range_is_asked_for_by_its_flags(cli, cli_json, table):
    for words in ["--commit-info"], ["--mode", "diff"]:
        assert "give --history" in cli("audit-log", table, *words, status=2).err
    (row,) = cli_json("audit-log", table, "--commit-info", "-o", "incremental-between=2,3")
    assert row["_commit_snapshot"] == 3


def test_an_unknown_suffix_needs_a_format(cli, orders, table, tmp_path):
    target = tmp_path / "rows.tsv"
    for words in ("scan", table), ("sql", tmp_path / "warehouse", "CALL sys.compact('shop.orders')"):
        assert "--format" in cli(*words, "--output", target, status=2).err
    assert (target.exists(), orders.latest_snapshot_id) == (False, 6)
    cli("scan", table, "--output", target, "--format", "csv")
    cli("scan", table, "--output", tmp_path / "rows.txt")
    assert target.read_text() == cli("scan", table, "--format", "csv").out
    assert (tmp_path / "rows.txt").read_text() == cli("scan", table).out


def test_a_closed_pipe_is_quiet(table):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "scan", table], stdout=writing, stderr=subprocess.PIPE, timeout=60)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_following(table, stop):
    command = [*COMMAND, "audit-log", table, "--follow", "--between", "5,", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        first = process.stdout.readline()
        process.send_signal(stop)
        _, errors = process.communicate(timeout=60)
    assert json.loads(first)["rowkind"] == "-D"
    assert (process.returncode, errors) == (128 + stop, b"paimon-go: interrupted\n")


@pytest.mark.debug_build
def test_ctrl_c_stops_the_jobs_and_reports_the_finished_ones(run_python, warehouse):
    script = """
        import os, signal, sys
        from paimon_go import Table
        from paimon_go._boundary._native import call
        from paimon_go.cli import main

        def compact(table):
            if table.location.endswith("orders"):
                os.kill(os.getpid(), signal.SIGINT)
                call("debug.change", None, {"stall": 10**9})

        Table.compact = compact
        assert main(["compact", sys.argv[1], "--json"]) == 130
    """
    assert [Path(one["table"]).name for one in json.loads(run_python(script, warehouse))] == ["broken"]


@pytest.mark.debug_build
def test_long_calls_show_progress_only_on_a_terminal():
    script = (
        "from paimon_go._boundary import _native; from paimon_go._display import _progress;"
        "_progress._DELAY_SECONDS = 0; _native.call('debug.read', None, {'stall': 200})"
    )
    command, environment = [sys.executable, "-c", script], {**os.environ, "TERM": "xterm"}
    ours, theirs = pty.openpty()
    subprocess.run(command, stderr=theirs, env=environment, check=True, timeout=60)
    drawn = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "stalling [" in drawn and " of 200" in drawn and drawn.endswith("\r\x1b[K")
    assert subprocess.run(command, capture_output=True, env=environment, check=True, timeout=60).stderr == b""


def test_sql_takes_parameters_and_can_be_kept_to_reading(cli, cli_json, paimon_catalog):
    table, warehouse = paimon_catalog.create_table("db.t", {"n": [1], "s": ["a"]}), paimon_catalog.warehouse
    insert = ("INSERT INTO db.t VALUES (?, ?)", "--param", "2", "--param", "it's ?")
    assert "read_only" in cli("sql", warehouse, *insert, "--read-only", status=1).err
    assert table.latest_snapshot_id == 1
    assert cli_json("sql", warehouse, *insert) == [{"snapshot_id": 2}]
    assert cli_json("sql", warehouse, "FROM db.t WHERE n = ?", "--param", "2", "--read-only") == [
        {"n": 2, "s": "it's ?"}
    ]


def test_sql(cli, cli_json, table, monkeypatch):
    warehouse = Path(table).parent.parent
    assert cli_json("sql", warehouse, "SELECT count(*) AS n FROM shop.orders") == [{"n": 3}]
    monkeypatch.setattr(sys, "stdin", io.StringIO("CALL sys.expire_snapshots('shop.orders', 1, 1)"))
    assert cli_json("sql", warehouse, "-") == [{"deleted_snapshots_count": 5}]
    assert "shop.nope" in cli("sql", warehouse, "FROM shop.nope", status=1).err
