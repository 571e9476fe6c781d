"""How changes and commits look, in a notebook and from the command line."""

import gc
import html
import json
import os
import pickle
import pty
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paimon_go.cli import main

MARKUP = '<img src=x onerror="alert(1)">\x1b[2J'


@pytest.fixture
def cli(capsys):
    def run(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr().out

    return run


@pytest.fixture
def updated(paimon_catalog):
    """Return a table in which one key took some values, one commit after another."""

    def make(*values):
        schema = pa.schema({"id": pa.int64(), "text": pa.string()})
        table = paimon_catalog.create_table("db.t", schema, ["id"], options={"bucket": 1})
        for value in values:
            table.upsert([{"id": 1, "text": value}])
        return table

    return make


def test_an_update_is_one_row_with_its_changed_cells_marked(orders):
    page, text = orders.changes()._repr_html_(), repr(orders.changes())
    assert page.count("<del>") == 2 and "<del>placed</del> → <ins>paid</ins>" in page
    assert "placed → paid" in text and "-U" not in text and "(9 changes)" in text


def test_halves_of_two_updates_are_not_shown_as_one(updated):
    table = updated("a", "b", "c")
    halves = {"between": (1, 3), "filter": "text <> 'b'"}
    for scan in table.changes(**halves), table.changes(**halves, columns=["rowkind", "id", "text"]):
        assert "→" not in repr(scan) and "-U" in repr(scan)


def test_a_change_shows_what_differs_and_no_value_passes_for_another(updated, cli):
    table = updated(None, "null", "a → b", "x" * 200 + "old", "x" * 200 + "new", MARKUP)
    text, page = repr(table.changes()), table.changes()._repr_html_()
    assert all(part in text for part in ('null → "null"', '"null" → "a → b"', "xold → …x", "xnew "))
    assert "\x1b" not in text + page and "<img" not in page and html.escape(MARKUP[:-4]) in page
    assert cli("blame", table.location, "--columns", "_old,_new", "--limit", 1).split() == [
        "_old",
        "_new",
        "null",
        '"null"',
    ]


def test_history_is_a_pyarrow_table_with_a_timeline_that_no_other_table_gets(orders, tmp_path):
    history = orders.history()
    gc.collect()
    assert isinstance(history, pa.Table) and "█" in repr(history) and "pg-timeline" in history._repr_html_()
    pq.write_table(history, tmp_path / "history.parquet")
    for plain in history.slice(0), pickle.loads(pickle.dumps(history)), pq.read_table(tmp_path / "history.parquet"):
        assert type(plain) is pa.Table and plain.to_pylist() == history.to_pylist()
        assert not hasattr(plain, "_repr_html_")
    assert "█" not in repr(orders.history(1)) + repr(orders.history(columns=["id"]))


def test_the_commands_print_for_people(orders, cli):
    for batch in 1, 100:
        lines = cli("changes", orders.location, "--filter", "id = 1", "-o", f"read.batch-size={batch}").splitlines()
        assert len(lines) == 4 and "paid → shipped" in lines[3] and "\x1b" not in lines[3]
    assert cli("changes", orders.location, "--limit", 2).splitlines()[-1].startswith("-U")
    assert "2 updated" in cli("changes", orders.location, "--summary")
    *commits, _, timeline = cli("history", orders.location, "--limit", 3).splitlines()
    assert [line.split()[0] for line in commits] == ["id", "6", "5", "4"] and "█" in timeline


def test_the_commands_print_for_programs(orders, cli, tmp_path):
    def printed(command, *words):
        return json.loads(cli(command, orders.location, "--json", *words))

    assert [row["rowkind"] for row in printed("changes", "--between", "1,5", "--net", "--filter", "id = 1")] == [
        "-U",
        "+U",
    ]
    assert printed("changes", "--summary", "--columns", "status")["columns"] == {"status": 2}
    assert [row["_new"] for row in printed("blame", "--filter", "id = 1", "--columns", "status")][1:] == [
        "paid",
        "shipped",
    ]
    assert printed("versions", "--until", "2000-01-01") == []
    assert printed("history", "--between", "4,")[0].keys() >= {"id", "operation", "rows_updated"}
    cli("versions", orders.location, "--output", tmp_path / "versions.parquet")
    assert pq.read_table(tmp_path / "versions.parquet").to_pylist() == orders.versions().to_arrow().to_pylist()
    assert len(cli("history", orders.location, "--format", "csv").splitlines()) == 7
    cli("blame", orders.location, "--between", "1,2", "--since", "7d", status=2)
    cli("changes", orders.location, "--summary", "--format", "csv", status=2)


@pytest.mark.parametrize(
    ("no_colour", "expected"), [("", "\x1b[31mplaced\x1b[0m → \x1b[1;32mpaid"), ("1", "placed → paid")]
)
def test_a_terminal_gets_colours_unless_they_are_turned_off(orders, no_colour, expected):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "paimon_go", "changes", orders.location, "--between", "1,2", "--filter", "id = 1"]
    subprocess.run(command, stdout=theirs, env={**os.environ, "TERM": "xterm", "NO_COLOR": no_colour}, check=True)
    printed = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert expected in printed


def test_the_other_zero_is_marked_inside_a_list_too(paimon_catalog):
    schema = pa.schema({"id": pa.int64(), "xs": pa.list_(pa.float64())})
    table = paimon_catalog.create_table("db.zeros", schema, ["id"])
    for zero in 0.0, -0.0:
        table.upsert([{"id": 1, "xs": [zero]}])
    assert "[0.0] → [-0.0]" in repr(table.changes())
