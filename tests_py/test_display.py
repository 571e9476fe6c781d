"""What objects show of themselves, in terminals and notebooks."""

import html
import re
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pytest

MARKUP = '<img src=x onerror="alert(1)">&'


def test_a_table_shows_its_shape_and_no_credential(orders):
    table = orders.copy({"s3.access-key": "hunter2", "fs.s3a.secret.key": "hunter2", "s3.session.token": "hunter2"})
    for shown in repr(table), table._repr_html_():
        assert all(part in shown for part in (orders.location, "decimal128(8, 2)", "changelog-producer"))
        assert "hunter2" not in shown


def test_each_row_kind_has_its_own_colour(orders):
    page = orders.audit_log(between=(None, None))._repr_html_()
    classes = {kind: name for name, kind in re.findall(r'<tr class="pg-change (\S+)"><td><span[^>]*>(..)<', page)}
    assert classes.keys() == {"+I", "-U", "+U", "-D"}
    assert len({re.search(rf"\.{name}{{(.*?)}}", page)[1] for name in classes.values()}) == 4


def test_values_and_names_stay_text(paimon_catalog):
    data = pa.table({MARKUP: [MARKUP, "\x1b[2J"], "other": [MARKUP, None]})
    table = paimon_catalog.create_table("db.t", data.schema, options={"note": MARKUP})
    table.append(data)
    table.create_tag(MARKUP)
    table.overwrite(data)
    plan = table.plan_expiry(retain_max=1, retain_min=1)
    for thing in table, table.scan(), plan:
        assert "<img" not in thing._repr_html_()
        assert html.escape(MARKUP) in thing._repr_html_()
        assert "\x1b" not in repr(thing)


def test_a_scan_shows_its_first_rows_without_reading_the_rest(paimon_catalog):
    table = paimon_catalog.create_table("db.t", pa.schema([("n", pa.int64())]))
    table.append(pa.table({"n": range(1000, 1100)}))
    first = set(Path(table.location).rglob("data-*"))
    table.append(pa.table({"n": range(100)}))
    for later in set(Path(table.location).rglob("data-*")) - first:
        later.unlink()
    for shown in repr(table.scan()), table.scan()._repr_html_():
        assert all(part in shown for part in ("int64", "1019", "the first 20 rows"))
        assert "1020" not in shown.replace(table.location, "")


def test_showing_never_raises(orders):
    scan = orders.scan()
    shutil.rmtree(orders.location)
    for shown in repr(orders), orders._repr_html_(), repr(scan), scan._repr_html_():
        assert "cannot be read" in shown


def test_plans_and_reports_say_what_matters(orders):
    orders.reset_consumer("etl", 4)
    plan = orders.plan_expiry(retain_max=1, retain_min=1)
    for shown in repr(plan), plan._repr_html_():
        assert all(part in shown for part in ("3 snapshots", "etl", "retain_max", "argument"))
    lost = next(Path(orders.location, "bucket-0").glob("data-*"))
    lost.unlink()
    report = orders.verify()
    for shown in repr(report), report._repr_html_():
        assert "1 problem" in shown and lost.name in shown


@pytest.mark.debug_build
def test_the_example_notebook_runs_and_long_calls_show_progress_there(monkeypatch, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    notebook = nbformat.read(Path(__file__).parent.parent / "examples" / "tour.ipynb", as_version=4)
    slow = "paimon_go._display._progress._DELAY_SECONDS = 0\n"
    slow += "paimon_go._boundary._native.call('debug.read', None, {'stall': 200})"
    notebook.cells.append(nbformat.v4.new_code_cell(slow))
    updates = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            if message["msg_type"] == "update_display_data":
                updates.append(message["content"]["data"]["text/html"])
            return super().process_message(message, *rest)

    Client(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells[:-1] for output in cell.get("outputs", ())]
    pages = [output.data["text/html"] for output in outputs if output.output_type == "execute_result"]
    _, changes, blame, versions, deletion, restored, history, _, verification = pages
    assert "9 changes" in changes and "_old" in blame and "_valid_to" in versions and "UPSERT" in history
    assert "pg-delete" in deletion and "monitor" in restored and "0 problems" in verification
    assert any("<progress" in update for update in updates) and updates[-1] == ""
