"""Catalogs from the profiles in a TOML file."""

import traceback
from pathlib import Path

import pytest

from paimon_go import Catalog, InvalidArgument, NotFound


@pytest.fixture
def profiles(orders, tmp_path, monkeypatch):
    """The default file, whose profile `shop` is a warehouse that holds shop.orders."""
    monkeypatch.delenv("PAIMON_GO_CATALOGS", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    file = tmp_path / "config/paimon-go/catalogs.toml"
    file.parent.mkdir(parents=True)
    warehouse = Path(orders.location).parent.parent
    file.write_text(f"""[shop]
warehouse = "{warehouse}"
s3.region = "eu-west-1"
"s3.secret-key" = "hunter2"
s3.path.style.access = true
""")
    return file


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_keys_may_have_dots_with_or_without_quotes(profiles, encoding, newline):
    profiles.write_text(profiles.read_text(), encoding=encoding, newline=newline)
    options = Catalog.from_profile("shop", {"s3.region": "us-east-2"}).get_table("shop.orders").options
    assert (options["s3.region"], options["s3.path.style.access"]) == ("us-east-2", "true")


def test_another_file_is_named_by_an_argument_or_a_variable(profiles, tmp_path, monkeypatch):
    moved = profiles.rename(tmp_path / "other.toml")
    with pytest.raises(NotFound, match="PAIMON_GO_CATALOGS"):
        Catalog.from_profile("shop")
    assert Catalog.from_profile("shop", path=moved).list_tables() == ["shop.orders"]
    monkeypatch.setenv("PAIMON_GO_CATALOGS", str(moved))
    assert Catalog.from_profile("shop").list_tables() == ["shop.orders"]


def test_a_missing_profile_names_the_others(profiles):
    with pytest.raises(NotFound, match=r"no profile \[prod\].*shop"):
        Catalog.from_profile("prod")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'[p]\ntoken = "hunter2"\ntoken.provider = "bear"', "key with a dot"),
        (b"[p]\ntoken = hunter2", "line 2"),
        ('[p]\ntoken = "hunter2"'.encode("utf-16"), "UTF-8"),
        (b'[p]\ntoken = "hunter2"', "no warehouse"),
        (b'[p]\nwarehouse = "w"\ntoken = ["hunter2"]', "token must be a string"),
    ],
)
def test_a_wrong_file_is_explained_without_its_credentials(profiles, content, cause):
    profiles.write_bytes(content)
    with pytest.raises(InvalidArgument, match=cause) as caught:
        Catalog.from_profile("p")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
