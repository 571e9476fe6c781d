"""Where Java produces a changelog by lookup, the exact changes are that changelog, less its unchanged pairs."""

import random
from collections import defaultdict

import pytest

import paimon_go

SUM = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
VECTORS = {"deletion-vectors.enabled": "true"}
COLUMNS = [["p", "INT NOT NULL"], ["id", "INT NOT NULL"], ["n", "INT"], ["s", "STRING"]]


def by_key(changes):
    histories = defaultdict(list)
    for change in changes:
        history = histories[tuple(change[1:3])]
        if change[0] == "+U" and history[-1][1:] == change[1:]:
            history.pop()
        else:
            history.append(change)
    return histories


def exact_changes(tmp_path):
    log = paimon_go.Table(tmp_path / "db.db" / "t").audit_log(between=(0, None), mode="exact", commit_info=True)
    rows = log.to_arrow().to_pylist()
    return [list(row.values())[:5] for row in rows], {row["_commit_kind"] for row in rows}


@pytest.mark.parametrize(
    ("options", "deletes"),
    [
        ({}, True),
        (VECTORS, True),
        ({"sequence.field": "n"}, False),
        ({"merge-engine": "first-row"}, False),
        ({"merge-engine": "partial-update"}, False),
        ({"merge-engine": "partial-update", "partial-update.remove-record-on-delete": "true"}, True),
        (SUM, False),
        (SUM | VECTORS, False),
    ],
    ids=str,
)
def test_exact_changes_are_javas_lookup_changelog(tmp_path, java, options, deletes):
    rng, key = random.Random(1), ["p", "id"]
    options = options | {"bucket": "2", "changelog-producer": "lookup"}
    java("create", columns=COLUMNS, primary_keys=key, partition_keys=["p"], options=options)
    for commit in range(12):
        # A large first commit stays at the top level, beneath the look-ups.
        ids = rng.sample(range(30), 10) if commit else range(3000)
        kinds = ["+I", "+U", "+U", "-D"] if deletes and commit else ["+I"]
        rows = [[rng.choice(kinds), id % 2, id, rng.randrange(2), rng.choice(["a", "a", None])] for id in ids]
        latest = java("write", rows=rows)
    changelog = []
    for id in range(1, latest + 1):
        between = {"incremental-between": f"{id - 1},{id}", "incremental-between-scan-mode": "changelog"}
        changelog += java("read", table="t$audit_log", options=between)["rows"]

    ours, commit_kinds = exact_changes(tmp_path)
    assert by_key(ours) == by_key(changelog)
    assert len(ours) == sum(map(len, by_key(changelog).values())) >= 3000
    assert commit_kinds == {"APPEND"}


def test_rows_that_a_compaction_expires_are_its_deletes(tmp_path, java):
    options = {"bucket": "1", "record-level.expire-time": "1 d", "record-level.time-field": "n"}
    java("create", columns=COLUMNS, primary_keys=["p", "id"], options=options)
    java("write", rows=[["+I", 0, 1, 1, "old"], ["+I", 0, 2, 2**31 - 1, "young"]])
    java("write", rows=[["+I", 0, 2, 2**31 - 1, "young"]])
    java("compact")
    ours, commit_kinds = exact_changes(tmp_path)
    assert ours == [["+I", 0, 1, 1, "old"], ["-D", 0, 1, 1, "old"], ["+I", 0, 2, 2**31 - 1, "young"]]
    assert commit_kinds == {"APPEND", "COMPACT"}
