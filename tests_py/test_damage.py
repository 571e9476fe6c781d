"""Damage must not become deletion, and a sound table must not be called damaged."""

import json
import os
import shutil
import tarfile
import warnings
from pathlib import Path

import pyarrow as pa
import pytest

import paimon_go
from paimon_go import Corrupt, PaimonWarning
from paimon_go.cli import main

pytestmark = pytest.mark.filterwarnings("error::paimon_go.PaimonWarning")

SCHEMA = pa.schema({"k": pa.int64()})
KEEP_ONE = {"retain_max": 1, "retain_min": 1}
ENGINES = Path(__file__).parent.parent / "testdata" / "engines"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Four commits with a tag and a consumer, and a branch with all of that too."""
    warehouse = tmp_path_factory.mktemp("original")
    table = paimon_go.Catalog(warehouse).create_table("db.t", SCHEMA)
    table.append([{"k": 1}])
    table.create_tag("first")
    table.create_branch("dev", "first")
    for branch in table, table.copy({"branch": "dev"}):
        for k in 2, 3, 4:
            branch.append([{"k": k}])
        branch.reset_consumer("etl", 4)
    return warehouse


@pytest.fixture
def catalog(original, tmp_path):
    return paimon_go.Catalog(shutil.copytree(original, tmp_path / "warehouse"))


@pytest.fixture
def table(catalog):
    return catalog.get_table("db.t")


def files_of(table):
    return {path for path in Path(table.location).rglob("*") if path.is_file()}


def keys_of(table, **version):
    return sorted(table.scan(**version).to_arrow()["k"].to_pylist())


def remove(*names):
    def damage(root):
        for name in names:
            (shutil.rmtree if (root / name).is_dir() else os.remove)(root / name)

    return damage


def unmount(name):
    def damage(root):
        remove(name)(root)
        (root / name).symlink_to(root / "unmounted")

    return damage


def snapshots(*ids):
    return [f"snapshot/snapshot-{n}" for n in ids]


SNAPSHOTS_LOST = {
    "the newest": remove(*snapshots(3, 4)),
    "all": remove(*snapshots(1, 2, 3, 4)),
    "the directory": remove("snapshot"),
    "a link to it": unmount("snapshot"),
    "a link to the newest": unmount("snapshot/snapshot-4"),
}
OTHERS_LOST = {
    "schemas": remove("schema"),
    **{f"a link to {name}": unmount(name) for name in ("schema", "tag", "tag/tag-first")},
}
SHARED_LOST = {name: unmount(name) for name in ("branch", "branch/branch-dev", "manifest", "bucket-0")}


def check_that_upkeep_stops(table):
    before = files_of(table)
    assert not table.verify().ok
    with pytest.raises((Corrupt, paimon_go.NotFound), match="restore"):
        table.remove_orphan_files("now", dry_run=False)
    assert files_of(table) == before


@pytest.mark.parametrize("branch", ["", "branch/branch-dev"])
@pytest.mark.parametrize("loss", [*SNAPSHOTS_LOST, *OTHERS_LOST])
def test_a_loss_on_any_branch_is_a_problem_and_stops_orphan_removal(table, loss, branch):
    (SNAPSHOTS_LOST | OTHERS_LOST)[loss](Path(table.location, branch))
    check_that_upkeep_stops(table)


@pytest.mark.parametrize("link", SHARED_LOST)
def test_a_dangling_link_to_what_branches_share(table, link):
    SHARED_LOST[link](Path(table.location))
    check_that_upkeep_stops(table)


@pytest.mark.parametrize("link", ["consumer", "consumer/consumer-etl"])
def test_a_consumer_behind_a_dangling_link_still_holds_its_snapshots(table, link):
    unmount(link)(Path(table.location))
    assert not table.verify().ok
    with pytest.raises(Corrupt, match="is a link to"):
        table.expire_snapshots(**KEEP_ONE)


@pytest.mark.parametrize("branch", ["main", "dev"])
@pytest.mark.parametrize("loss", SNAPSHOTS_LOST)
def test_no_table_starts_again_and_expiry_keeps_the_evidence(table, loss, branch):
    SNAPSHOTS_LOST[loss](Path(table.location, "" if branch == "main" else "branch/branch-dev"))
    damaged, before = table.copy({"branch": branch}), files_of(table)
    if loss != "the newest":
        with pytest.raises(Corrupt, match="restore"):
            damaged.append([{"k": 9}])
    for expired in table, damaged:
        with pytest.raises(Corrupt):
            expired.expire_snapshots(**KEEP_ONE)
    assert files_of(table) == before
    assert not table.verify().ok


@pytest.mark.parametrize("branch", ["main", "dev"])
def test_a_write_over_lost_snapshots_warns_and_leaves_a_note_that_stops_upkeep(table, branch):
    root = Path(table.location, "" if branch == "main" else "branch/branch-dev")
    remove(*snapshots(3, 4))(root)
    damaged = table.copy({"branch": branch})
    with pytest.warns(PaimonWarning, match="lost the snapshots after 2"):
        assert damaged.append([{"k": 8}]) == 3
    assert damaged.append([{"k": 9}]) == 4
    assert keys_of(damaged) == [1, 2, 8, 9]
    check_that_upkeep_stops(table)
    with pytest.raises(Corrupt, match="snapshot/LOST"):
        damaged.expire_snapshots(**KEEP_ONE)
    remove("snapshot/LOST")(root)
    assert table.verify().ok
    assert table.remove_orphan_files("now").num_rows


def test_what_is_left_reads_with_a_warning_and_removing_the_hint_gives_up_the_rest(table):
    remove(*snapshots(3, 4))(Path(table.location))
    with pytest.warns(PaimonWarning, match="LATEST says 4.*remove that file"):
        assert keys_of(table) == [1, 2]
    remove("snapshot/LATEST")(Path(table.location))
    assert table.append([{"k": 9}]) == 3
    assert table.verify().ok


def test_the_tags_of_a_table_without_snapshots_can_be_listed_and_read(table):
    remove("snapshot")(Path(table.location))
    assert table.system_table("tags").to_arrow()["tag_name"].to_pylist() == ["first"]
    assert keys_of(table, tag="first") == [1]
    assert table.location in repr(table)


def test_manifests_alone_show_a_loss_but_a_failed_first_commit_is_none(paimon_catalog):
    lost, failed = (paimon_catalog.create_table(name, SCHEMA) for name in ("db.lost", "db.failed"))
    for table in lost, lost, failed:
        table.append([{"k": 1}])
    for table in lost, failed:
        remove("snapshot")(Path(table.location))
    assert failed.append([{"k": 2}]) == 1
    for call in lost.scan, lambda: lost.audit_log(between=(0, None)), lambda: lost.alter_options({"owner": "x"}):
        with pytest.raises(Corrupt, match="drop the table"):
            call()


def test_the_manifests_of_one_snapshot_that_inherited_them_show_a_loss(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA)
    for k in range(3):
        table.append([{"k": k}])
    table.expire_snapshots(**KEEP_ONE)
    remove("snapshot")(Path(table.location))
    with pytest.raises(Corrupt, match="drop the table"):
        table.append([{"k": 9}])
    check_that_upkeep_stops(table)


@pytest.mark.parametrize("has_branch", [False, True])
def test_a_first_commit_beside_old_manifests_warns(paimon_catalog, has_branch):
    table = paimon_catalog.create_table("db.t", SCHEMA)
    table.append([{"k": 1}])
    if has_branch:
        table.create_branch("empty")
    remove("snapshot")(Path(table.location))
    for path in files_of(table):
        os.utime(path, (1e9, 1e9))
    with pytest.warns(PaimonWarning, match="manifests of an earlier commit"):
        assert table.append([{"k": 2}]) == 1


def test_a_table_that_lost_its_schemas_is_not_made_anew_until_it_is_dropped(catalog, table, capsys):
    remove("schema")(Path(table.location))
    with pytest.raises(Corrupt, match="lost its schemas"):
        catalog.create_table("db.t", SCHEMA, exist_ok=True)
    with pytest.raises(paimon_go.NotFound, match="lost its schemas"):
        catalog.get_table("db.t")
    for location in catalog.warehouse, Path(table.location).parent, table.location:
        assert main(["verify", str(location)]) == 1
        assert "lost its schemas" in capsys.readouterr().err
    catalog.drop_table("db.t")
    assert catalog.create_table("db.t", SCHEMA).append([{"k": 1}]) == 1


def test_a_lost_newest_schema_is_not_replaced(table):
    table.add_column("v", pa.int64())
    table.append([{"k": 5, "v": 5}])
    remove("schema/schema-1")(Path(table.location))
    for call in lambda: table.append([{"k": 6}]), lambda: table.add_column("w", pa.string()):
        with pytest.raises((Corrupt, paimon_go.NotFound), match=r"schema.1"):
            call()
    check_that_upkeep_stops(table)


def test_a_recreated_snapshot_is_reported_and_expiry_mends_the_hint(table):
    folder = Path(table.location, "snapshot")
    table.delete_consumer("etl")
    stray = (folder / "snapshot-2").read_bytes()
    table.create_tag("keeps its files", 2)
    table.expire_snapshots(**KEEP_ONE)
    (folder / "snapshot-2").write_bytes(stray)
    (folder / "LATEST").write_text("2")
    (problem,) = table.verify().problems
    assert problem.path == str(folder / "LATEST") and "stray" in problem.detail
    with pytest.warns(PaimonWarning, match="stray"):
        table.expire_snapshots(**KEEP_ONE)
    assert table.verify().ok and keys_of(table) == [1, 2, 3, 4]


def test_stray_files_stop_nothing_and_stay(table):
    root = Path(table.location)
    names = ["snapshot/snapshot-9.bak", "snapshot/LATEST~", "schema/schema-0.orig", "changelog/changelog-notes"]
    names += ["tag/tag-first.zip", "tag/tag-", "tag/tag-old/tag-x", "consumer/consumer-etl.bak", "tag/.DS_Store"]
    strays = {root / branch / name for branch in ("", "branch/branch-dev") for name in names}
    strays |= {root / "branch/branch-dev.zip", root / "branch/branch-main/notes", root / "manifest/manifest-1.zip"}
    for path in strays:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"PK")
    assert table.verify().ok
    assert table.system_table("branches").to_arrow()["branch_name"].to_pylist() == ["dev"]
    assert table.system_table("tags").to_arrow()["tag_name"].to_pylist() == ["first"]
    assert table.expire_snapshots(**KEEP_ONE) == 3
    assert table.remove_orphan_files("now", dry_run=False).num_rows == 0
    assert "unrecognized" in table.storage_usage()["name"].to_pylist()
    assert strays <= files_of(table)


def test_a_copy_of_a_tag_is_a_tag_and_a_damaged_one_is_no_stray(table):
    tags = Path(table.location, "tag")
    shutil.copy(tags / "tag-first", tags / "tag-first.bak")
    assert keys_of(table, tag="first.bak") == [1]
    assert len(table.system_table("tags").to_arrow()) == 2
    (tags / "tag-v1.2").write_bytes(b"")
    with pytest.raises(Corrupt, match=r"tag v1\.2"):
        table.expire_snapshots(**KEEP_ONE)


@pytest.fixture(params=["external path", "link"])
def sharing(request, paimon_catalog, tmp_path):
    """A table whose data lies outside its directory. A tag holds the first of its three files."""
    outside = tmp_path / "outside"
    options = {"data-file.external-paths": f"file://{outside}", "data-file.external-paths.strategy": "round-robin"}
    table = paimon_catalog.create_table("db.t", SCHEMA, options=options if request.param != "link" else None)
    if request.param == "link":
        outside.mkdir()
        Path(table.location, "bucket-0").symlink_to(outside)
    for k in range(3):
        table.overwrite([{"k": k}])
    table.create_tag("first", 1)
    return table


def test_deleting_outside_the_directory_is_shown_and_warned_of(sharing):
    with pytest.warns(PaimonWarning, match="would delete 1 external file"):
        plan = sharing.plan_expiry(**KEEP_ONE)
    assert plan.external["kind"].to_pylist() == ["data"] and "outside the table" in repr(plan)
    assert sharing.plan_expiry(**KEEP_ONE, external_paths=True).external == plan.external
    with pytest.warns(PaimonWarning, match="deleted 1 external file"):
        sharing.expire_snapshots(**KEEP_ONE)
    assert not os.path.exists(plan.external["path"][0].as_py())
    with pytest.warns(PaimonWarning, match="would delete 1 external file"):
        sharing.delete_tag("first", dry_run=True)
    assert "data" in sharing.delete_tag("first", external_paths=True).files["kind"].to_pylist()


def test_the_command_line_and_sql_can_vouch_for_external_files(sharing, paimon_catalog, capsys):
    words = ["expire", sharing.location, "--retain-max", "1", "--retain-min", "1", "--dry-run", "--json"]
    for more, warned in ([], 1), (["--external-paths"], 0):
        assert main(words + more) == 0
        (record,) = json.loads(capsys.readouterr().out)
        assert (len(record["external"]), len(record["warnings"])) == (1, warned)
    call = "CALL sys.expire_snapshots(table => 'db.t', retain_max => 1, retain_min => 1, external_paths => true)"
    assert paimon_catalog.sql(call)[0].to_pylist() == [2]
    assert main(["tag", "delete", sharing.location, "first", "--external-paths"]) == 0
    assert not capsys.readouterr().err


def test_a_follower_that_has_caught_up_gets_past_an_overwrite_and_an_expiry(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA, ["k"])
    for k in 1, 2:
        table.upsert([{"k": k}])
    assert len(list(table.follow("billing", start=0, stop_at_latest=True))) == 2
    table.overwrite([{"k": 2}, {"k": 3}])
    assert table.plan_expiry(**KEEP_ONE).held_back["name"].to_pylist() == ["billing"]
    assert table.expire_snapshots(**KEEP_ONE) == 1
    (scan,) = (scan.to_arrow() for scan in table.follow("billing", stop_at_latest=True))
    assert {"rowkind": "-D", "k": 1} in scan.to_pylist() and {"rowkind": "+I", "k": 3} in scan.to_pylist()
    assert table.expire_snapshots(**KEEP_ONE) == 1


def published_to_iceberg(table, folder, options):
    """Gives a table the option, and the two metadata files that Java's writers would have left."""
    schema = Path(table.location, "schema/schema-0")
    schema.write_text(json.dumps(json.loads(schema.read_text()) | {"options": options}))
    folder.mkdir(parents=True)
    metadata = {"current-snapshot-id": 2**62 + 1, "refs": {"first": {"snapshot-id": 1}, "other": {"snapshot-id": 2}}}
    paths = [folder / f"v{n}.metadata.json" for n in (9, 10)]
    for path in paths:
        path.write_text(json.dumps(metadata))
    return lambda: [json.loads(path.read_text()) for path in paths]


@pytest.mark.parametrize(
    ("storage", "folder"), [("table-location", "db.db/t/metadata"), ("HADOOP-CATALOG", "iceberg/db/t/metadata")]
)
def test_a_deleted_tag_leaves_icebergs_metadata_too(catalog, table, storage, folder):
    read = published_to_iceberg(table, Path(catalog.warehouse, folder), {"metadata.iceberg.storage": storage})
    before = read()
    table.delete_tag("first", dry_run=True)
    table.copy({"branch": "dev"}).delete_tag("first")
    assert read() == before
    assert table.expire_tags(older_than="now").names == ["first"]
    assert read() == [{"current-snapshot-id": 2**62 + 1, "refs": {"other": {"snapshot-id": 2}}}] * 2


def test_a_tag_in_an_iceberg_rest_catalog_is_refused(catalog, table):
    folder = Path(catalog.warehouse, "iceberg/db/t/metadata")
    published_to_iceberg(table, folder, {"metadata.iceberg.storage": "rest-catalog"})
    with pytest.raises(paimon_go.Unsupported, match=r"metadata\.iceberg\.storage"):
        table.delete_tag("first")
    assert keys_of(table, tag="first") == [1]
    table.create_tag("unpublished")
    assert table.delete_tag("unpublished").names == ["unpublished"]


def test_a_scan_says_that_its_snapshot_has_expired(paimon_catalog):
    table = paimon_catalog.create_table("db.t", SCHEMA)
    table.append([{"k": 1}])
    table.create_tag("gone")
    scan, changes, tagged = table.scan(), table.audit_log(between=(0, 1)), table.scan(tag="gone")
    scans = [scan, changes, tagged, table.system_table("files"), *scan.splits(), *changes.splits()]
    table.overwrite([{"k": 2}])
    table.delete_tag("gone")
    table.expire_snapshots(**KEEP_ONE)
    for read in [one.to_arrow for one in scans] + [scan.count, scan.splits, lambda: scan.to_reader().read_all()]:
        with pytest.raises(paimon_go.NotFound, match=r"snapshot 1 of .* has expired or been removed since") as caught:
            read()
        assert (caught.value.thing, caught.value.name) == ("snapshot", "1")


def test_a_lost_file_of_a_tag_is_not_put_down_to_expiry(table):
    table.expire_snapshots(**KEEP_ONE)
    remove("bucket-0")(Path(table.location))
    with pytest.raises(paimon_go.NotFound) as caught:
        table.scan(tag="first").to_arrow()
    assert caught.value.thing == "file"


def engine_table(name, folder):
    with tarfile.open(ENGINES / f"{name}.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    return paimon_go.Table(folder / "db.db/t")


@pytest.mark.parametrize(
    ("name", "pattern", "kind"),
    [("sidecars", "*.sidecar", "manifest-sidecar"), ("flink_precommit_compact", "*.cc-*", "changelog-data")],
)
def test_sidecars_and_slices_are_kept_checked_and_freed(tmp_path, name, pattern, kind):
    table = engine_table(name, tmp_path)
    special = sorted(Path(table.location).rglob(pattern))
    assert special and table.verify(deep=True).ok
    assert "orphan" not in table.storage_usage()["holder"].to_pylist()

    moved = special[0].rename(special[0].with_name(special[0].name.replace("-4", "-5", 1)))
    assert [problem.path for problem in table.verify().problems] == [str(special[0])]
    assert table.remove_orphan_files("now").select(["path", "kind"]).to_pylist() == [{"path": str(moved), "kind": kind}]
    moved.rename(special[0])

    assert table.run_expiry(**KEEP_ONE).absent == 0
    assert not all(path.exists() for path in special) and table.verify(deep=True).ok
    assert "orphan" not in table.storage_usage()["holder"].to_pylist()


def test_deep_verify_passes_over_a_shredded_map(tmp_path):
    table = engine_table("shredded_map", tmp_path)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert table.verify(deep=True).ok
    assert ["shredded maps" in str(warning.message) for warning in said] == [True]
