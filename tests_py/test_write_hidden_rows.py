"""No write, rewrite or copy loses a committed row that scans hide, or keeps one that a deletion vector removed."""

import pickle
from pathlib import Path

import pyarrow.compute as pc
import pytest

from paimon_go import InvalidArgument, PaimonWarning
from writing import PAIRS, editing, engine_table, rows

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")

HIDING = [{"deletion-vectors.enabled": True}, {"merge-engine": "first-row"}]
BOTH = [(1, "shown"), (2, "hidden")]


@pytest.fixture(params=HIDING, ids=["vectors", "first-row"])
def pending(request, paimon_catalog):
    """A table whose last writer died before its compaction."""
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"], options={"bucket": 2, **request.param})
    table.upsert([{"id": 1, "v": "shown"}])
    assert table.upsert([{"id": 2, "v": "hidden"}]) == 4
    Path(table.location, "snapshot", "snapshot-4").unlink()
    Path(table.location, "snapshot", "LATEST").write_text("3")
    assert rows(table.scan()) == BOTH[:1]
    return table


@pytest.fixture
def copy(paimon_catalog):
    return paimon_catalog.create_table("db.copy", PAIRS, ["id"])


@pytest.mark.parametrize("options", HIDING)
def test_a_write_returns_the_first_id_that_shows_it(paimon_catalog, options):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"], options=options)
    for key in range(3):
        shown = table.upsert([{"id": key}])
        assert [table.scan(snapshot=n, filter=f"id = {key}").count() for n in (shown - 1, shown)] == [0, 1]
    assert table.overwrite([{"id": 9}]) == table.latest_snapshot_id == 7


@pytest.mark.parametrize(
    "read",
    [
        lambda table: table.scan(),
        lambda table: table.scan().to_reader(),
        lambda table: table.scan(filter=pc.utf8_length(pc.field("v")) > 1),
        lambda table: pickle.loads(pickle.dumps(table.scan(filter="id < 5"))),
    ],
)
def test_rewrites_and_copies_keep_hidden_rows(pending, copy, read):
    copy.append(read(pending))
    assert rows(copy.scan()) == BOTH
    copy.overwrite(read(pending))
    assert rows(copy.scan()) == BOTH
    pending.overwrite(read(pending))
    assert rows(pending.scan()) == BOTH


def test_a_snapshot_is_copied_with_the_rows_that_it_hides(pending, copy):
    pending.compact()
    copy.overwrite(pending.scan(snapshot=3))
    assert rows(copy.scan()) == BOTH


def test_parts_of_a_scan_that_hides_rows_are_refused(pending, copy):
    started = pending.scan().to_reader()
    started.read_next_batch()
    for part in *pending.scan().splits(), started:
        with pytest.raises(InvalidArgument, match="wait for a compaction"):
            copy.upsert(part)
    pending.compact()
    for part in pending.scan().splits():
        copy.upsert(part)
    assert rows(copy.scan()) == BOTH


def test_an_overwrite_from_elsewhere_warns_of_rows_that_nobody_saw(pending):
    with pytest.warns(PaimonWarning, match="scans did not show yet.*snapshot 3"):
        pending.overwrite(pending.scan().to_arrow())


def test_the_read_optimized_rows_do_not_replace_the_table(paimon_catalog, copy):
    table = paimon_catalog.create_table("db.t", PAIRS, ["id"])
    table.overwrite([{"id": 1}])
    table.upsert([{"id": 2}])
    with pytest.raises(InvalidArgument, match="system table ro"):
        table.overwrite(table.system_table("ro"))
    with pytest.warns(PaimonWarning, match="system table ro"):
        copy.upsert(table.system_table("ro"))
    assert (table.scan().count(), copy.scan().count()) == (2, 1)


def test_rows_in_postponed_buckets_stop_a_copy(case_table, paimon_catalog):
    source = case_table("postpone_bucket")
    copy = paimon_catalog.create_table("db.copy", source.schema, ["id"])
    delta = source.audit_log(between=(0, None), mode="delta")
    for write, data in (
        (copy.overwrite, source.scan()),
        (copy.write_changes, source.audit_log()),
        (copy.write_changes, delta),
        *((copy.write_changes, part) for part in delta.splits()),
    ):
        with pytest.raises(InvalidArgument, match="postponed buckets"):
            write(data)
    with pytest.warns(PaimonWarning, match="will bring them"):
        copy.write_changes(source.audit_log(between=(0, None), mode="diff"))


def test_a_diff_copies_the_deletes_that_only_a_vector_records(tmp_path, paimon_catalog):
    source = engine_table("vectors", tmp_path)
    copy = paimon_catalog.create_table("db.copy", source.schema, ["p", "id"], ["p"])
    copy.upsert(source.scan(snapshot=2))
    source.overwrite([{"p": "b", "id": 9}])
    diff = source.audit_log(between=(2, None), mode="diff")
    assert rows(diff) == [("+I", "b", 9), ("-D", "b", 1)], "reading it gives Java's rows"
    with pytest.raises(InvalidArgument, match="only a deletion vector removed"):
        copy.write_changes(diff.splits()[0])
    copy.write_changes(diff)
    assert rows(copy.scan(columns=["id"])) == [(0,), (1,), (3,), (4,), (9,)]


def test_a_delta_copies_past_the_vectors_that_compaction_makes(tmp_path, paimon_catalog):
    source = engine_table("vectors", tmp_path)
    copy = paimon_catalog.create_table("db.copy", source.schema, ["p", "id"], ["p"])
    copy.write_changes(source.audit_log(between=(0, None)))
    assert rows(copy.scan()) == rows(source.scan())


@pytest.mark.parametrize("kind", ["APPEND", "COMPACT"])
def test_a_delta_that_lacks_a_delete_by_vector_makes_no_copy(case_table, paimon_catalog, kind):
    source = case_table("append_deletion_vectors_32")
    for number in 3, 4:
        # Older releases of Java do not call such a commit an overwrite.
        with editing(source, f"snapshot/snapshot-{number}") as snapshot:
            snapshot["commitKind"] = kind
    copy = paimon_catalog.create_table("db.copy", source.schema)
    copy.write_changes(source.audit_log(between=(0, 2)))
    for start, named in (0, 3), (3, 4):
        with pytest.raises(InvalidArgument, match=f"snapshot {named} .* through deletion vectors"):
            copy.write_changes(source.audit_log(between=(start, 4)))
    with pytest.warns(PaimonWarning, match="through deletion vectors"):
        copy.append(source.audit_log(between=(2, 4), columns=source.schema.names))
    copy.overwrite(source.scan(snapshot=4))
    assert rows(copy.scan()) == rows(source.scan())


def test_a_changelog_that_is_behind_says_so(tmp_path, case_table):
    table = engine_table("lookup_pending", tmp_path)
    with pytest.warns(PaimonWarning, match="changelog .* is behind"):
        assert rows(table.audit_log(between=(None, None), columns=["v"])) == [("home",)]
    table.audit_log(between=(0, 2))
    table.audit_log(between=(0, 1))
    table.audit_log(between=(0, None), mode="delta")

    table = case_table("changelog_full_compaction")
    table.audit_log(between=(0, 5))
    Path(table.location, "snapshot", "snapshot-6").unlink()
    Path(table.location, "snapshot", "LATEST").write_text("5")
    table.audit_log(between=(0, 3))
    with pytest.warns(PaimonWarning, match="is behind"):
        table.audit_log(between=(0, 5))


def test_a_scan_without_splits_warns_only_if_it_hides_rows(pending):
    with pytest.warns(PaimonWarning, match="no splits"):
        assert pending.scan(snapshot=1).splits() == []
    assert pending.scan(snapshot=2, filter="id = 99").splits() == []
