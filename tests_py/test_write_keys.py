"""Keys that are null, and keys of the type CHAR."""

import pyarrow as pa
import pytest

from paimon_go import InvalidArgument, PaimonWarning
from writing import PAIRS, editing, engine_table, ignoring_warnings, rows

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")


def test_null_keys_meet_those_that_java_wrote(tmp_path):
    table = engine_table("nullable_key_other", tmp_path)
    others = rows(table.scan(filter="id IS NOT NULL"))
    table.upsert([{"id": None, "v": 77}])
    assert rows(table.scan(filter="id IS NULL", columns=["v"])) == [(77,)]
    with pytest.raises(InvalidArgument, match='lacks the key column "id"'):
        table.delete([{"v": 1}])
    table.delete(table.scan(filter="id IS NULL"))
    table.compact()
    assert rows(table.scan()) == others


def test_each_part_of_a_key_may_be_null(tmp_path):
    table = engine_table("nullable_key", tmp_path)
    keys = [(None, None), (None, ""), (0, None), (0, ""), *rows(table.scan(columns=["id", "k"]))]
    table.upsert([{"id": number, "k": text, "v": 77} for number, text in keys])
    expected = sorted({(*key, 77) for key in keys}, key=repr)
    assert rows(table.scan()) == expected
    table.compact()
    assert rows(table.scan()) == expected
    assert table.verify(deep=True).ok


def test_a_null_key_is_refused_without_the_option(paimon_catalog):
    with pytest.raises(InvalidArgument, match='"id"'):
        paimon_catalog.create_table("db.t", PAIRS, ["id"]).upsert([{"id": None}])


CODES = pa.schema([("p", pa.string()), ("k", pa.string()), ("v", pa.int32())])


@pytest.fixture
def with_chars(paimon_catalog):
    """Makes a table whose key is two CHAR(3) columns, and that holds some keys just as they are given."""

    def create(*stored):
        table = paimon_catalog.create_table("db.t", CODES, ["p", "k"], ["p"], {"bucket": 2})
        table.upsert([{"p": p, "k": k, "v": 0} for p, k in stored])
        with editing(table, "schema/schema-0") as schema:
            for field in schema["fields"][:2]:
                field["type"] = "CHAR(3) NOT NULL"
        return table

    return create


def test_char_keys_are_padded_as_spark_pads_them(with_chars):
    table = with_chars(("x  ", "a  "), ("x  ", "gon"))
    table.upsert([{"p": "x", "k": k, "v": v} for v, k in enumerate(["a", "é", "é ", "abc"], 1)])
    table.delete([{"p": "x", "k": "gon"}])
    assert rows(table.scan()) == [("x  ", "a  ", 1), ("x  ", "abc", 4), ("x  ", "é  ", 3)]
    assert table.scan(filter="k IN ('a', 'a  ')").count() == 1
    with pytest.warns(PaimonWarning, match="look for the padded value"):
        table.scan(filter="k = 'a'")
    table.overwrite([{"k": "b", "v": 5}], {"p": "x"})
    assert rows(table.scan()) == [("x  ", "b  ", 5)]


def test_keys_that_were_stored_without_padding_keep_working(with_chars):
    # The short key is neither the first nor the last of a file, so no manifest shows it.
    table = with_chars(*(("xyz", k) for k in ("aaa", "aab", "aac", "aad", "m", "n", "zzw", "zzx", "zzy", "zzz")))
    table.upsert([{"p": "xyz", "k": "m", "v": 1}])
    table.delete([{"p": "xyz", "k": "n  "}])
    with pytest.warns(PaimonWarning, match="without padding"):
        table.upsert([{"p": "xyz", "k": "o", "v": 2}])
    assert rows(table.scan(filter="k > 'b' AND k < 'z'")) == [("xyz", "m", 1), ("xyz", "o", 2)]


def test_a_partition_without_padding_is_replaced(with_chars):
    table = with_chars(("x", "a"))
    with ignoring_warnings():
        table.overwrite([{"p": "x", "k": "b", "v": 1}])
    assert rows(table.scan()) == [("x", "b", 1)]


def test_a_key_that_is_stored_twice_can_be_mended(with_chars):
    table = with_chars(("xyz", "a"), ("xyz", "a  "), ("xyz", "b"))
    table.delete([{"p": "xyz", "k": "a"}])
    table.upsert([{"p": "xyz", "k": k, "v": 1} for k in "abc"])
    assert rows(table.scan(columns=["k", "v"])) == [("a  ", 1), ("b", 1), ("c  ", 1)]


def test_the_first_char_keys_of_an_orc_table_are_not_padded(with_chars):
    table = with_chars()
    table.alter_options({"file.format": "orc"})
    with pytest.warns(PaimonWarning, match="without padding"):
        table.upsert([{"p": "xyz", "k": "a ", "v": 1}])
    assert rows(table.scan()) == [("xyz", "a", 1)]
