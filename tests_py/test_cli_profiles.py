"""The command line with --catalog, on a warehouse and on a REST catalog."""

import json
import shutil

import pyarrow as pa
import pytest

import paimon_go
from paimon_go.cli import main


@pytest.fixture(params=["warehouse", "rest"])
def catalog(request, tmp_path, monkeypatch):
    """The profile `p`. Its database `by_name` holds the tables a and b, with three commits each."""
    options = (
        request.getfixturevalue("rest_server").options if request.param == "rest" else {"warehouse": str(tmp_path)}
    )
    file = tmp_path / "catalogs.toml"
    file.write_text("[p]\n" + "".join(f'"{key}" = "{value}"\n' for key, value in options.items()))
    monkeypatch.setenv("PAIMON_GO_CATALOGS", str(file))
    catalog = paimon_go.Catalog.from_profile("p")
    for name in "ab":
        table = catalog.create_table(f"by_name.{name}", pa.schema({"k": pa.int64()}))
        for k in range(3):
            table.append([{"k": k}])
    yield catalog
    for name in "ab":
        catalog.drop_table(f"by_name.{name}")


@pytest.fixture
def cli(capsys):
    def run(*words, status=0):
        assert main(["--json", *words]) == status, capsys.readouterr().err
        return json.loads(capsys.readouterr().out or "null")

    return run


def test_commands_take_names_and_no_warehouse(catalog, cli):
    listed = cli("tables", "--catalog", "p", "--database", "by_name")
    assert [row["location"] for row in listed] == [catalog.get_table(f"by_name.{name}").location for name in "ab"]
    assert cli("--catalog", "p", "scan", "by_name.a", "--snapshot", "1") == [{"k": 0}]
    assert cli("sql", "--catalog=p", "SELECT sum(k)::INT AS n FROM by_name.b") == [{"n": 3}]
    cli("branch", "create", "--catalog", "p", "by_name.a", "dev")
    assert cli("scan", "--catalog", "p", "by_name.a", "--branch", "dev") == []
    cli("scan", "--catalog", "absent", "by_name.a", status=1)


def test_upkeep_takes_a_table_a_database_or_the_whole_catalog(catalog, cli):
    keep_one = "--retain-max", "1", "--retain-min", "1"
    cli("expire", "--catalog", "p", "", *keep_one, status=2)
    assert [one["table"] for one in cli("expire", "--catalog", "p", "by_name.a", *keep_one)] == ["by_name.a"]
    assert [catalog.get_table(f"by_name.{name}").system_table("snapshots").count() for name in "ab"] == [1, 3]
    assert [one["table"] for one in cli("verify", "--catalog", "p", "by_name", "by_name.b")] == [
        "by_name.a",
        "by_name.b",
    ]
    assert cli("verify", "--catalog", "p", "absent", status=1)[0]["error"]["kind"] == "NotFound"


@pytest.mark.parametrize("catalog", ["warehouse"], indirect=True)
def test_a_check_of_the_whole_catalog_passes_over_no_damaged_table(catalog, cli):
    shutil.rmtree(catalog.get_table("by_name.a").location + "/schema")
    checked = cli("verify", "--catalog", "p", status=1)
    assert [(one["table"], one["ok"]) for one in checked] == [("by_name.a", False), ("by_name.b", True)]
