"""Plays random writes, and holds changes, blame, versions, history and summary to what the states themselves say."""

import pickle
import random
from collections import Counter

import pyarrow as pa
import pytest

SCHEMA = pa.schema([("day", pa.int64()), ("id", pa.int64()), ("n", pa.int64()), ("s", pa.string())])
KEY, VALUES = ["day", "id"], ["n", "s"]
SUM = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
TABLES = {
    "deduplicate": {"bucket": 2},
    "dynamic": {"dynamic-bucket.target-row-num": 3},
    "sequence": {"bucket": 1, "sequence.field": "n"},
    "vectors": {"bucket": 1, "deletion-vectors.enabled": True},
    "partial": {"bucket": 2, "merge-engine": "partial-update", "partial-update.remove-record-on-delete": True},
    "sum": {"bucket": 1, **SUM, "aggregation.remove-record-on-delete": True},
    "first": {"bucket": 1, "merge-engine": "first-row"},
    "append": {},
}


def tuples(scan, names=None):
    return [tuple(row.values()) for row in scan.to_arrow().select(names or scan.schema.names).to_pylist()]


def play(table, rng, kind):
    """Write at random, and return the operation of each snapshot that a call made."""
    operations = {}
    for _ in range(9):
        rows = [
            {
                "day": rng.randrange(2),
                "id": rng.randrange(4),
                "n": rng.choice([None, 0, 1, 2]),
                "s": rng.choice([None, "null", "a"]),
            }
            for _ in range(rng.randint(1, 8))
        ]
        choices = ["append", "append", "overwrite", "compact"]
        if kind != "append":
            choices += ["upsert"] if kind == "first" else ["upsert", "delete"]
        name, before = rng.choice(choices), table.latest_snapshot_id or 0
        if name == "compact":
            table.compact()
        else:
            getattr(table, name)(rows)
        if (table.latest_snapshot_id or 0) > before:
            operations[before + 1] = name.upper()
    return operations


def difference(before, after, keyed):
    """Return the changes between two states as (old, new), with None for no row."""
    if not keyed:
        went, came = Counter(before) - Counter(after), Counter(after) - Counter(before)
        return [(row, None) for row in went.elements()] + [(None, row) for row in came.elements()]
    old, new = ({row[:2]: row for row in state} for state in (before, after))
    return [(old.get(key), new.get(key)) for key in {*old, *new} if old.get(key) != new.get(key)]


def kind_of(old, new):
    return "+I" if old is None else "-D" if new is None else "+U"


def as_rows(old, new):
    return [("-U", *old), ("+U", *new)] if old and new else [(kind_of(old, new), *(old or new))]


def as_cells(old, new, keyed):
    for at, name in enumerate(SCHEMA.names):
        sides = [None if row is None or row[at] is None else str(row[at]) for row in (old, new)]
        if sides[0] != sides[1] and not (keyed and name in KEY):
            yield (*((old or new)[:2] if keyed else ()), kind_of(old, new), name, *sides)


def as_versions(first, start, changes):
    versions = [[row, start, None] for row in first]
    for commit, old, new in changes:
        if old:
            next(version for version in versions if version[0] == old and version[2] is None)[2] = commit
        if new:
            versions.append([new, commit, None])
    return [(*row, begin, end) for row, begin, end in versions]


def as_summary(changes, keyed):
    kinds = Counter(kind_of(old, new) for old, new in changes)
    names = VALUES if keyed else SCHEMA.names
    updates = [(old, new) for old, new in changes if old and new]
    at = SCHEMA.get_field_index
    columns = {name: sum(old[at(name)] != new[at(name)] for old, new in updates) for name in names}
    return {"inserted": kinds["+I"], "updated": kinds["+U"], "deleted": kinds["-D"], "columns": columns}


def check(scan, names, expected):
    assert Counter(tuples(scan, names)) == Counter(expected)
    assert scan.count() == len(expected)
    pieces = pickle.loads(pickle.dumps(scan.splits()))
    assert Counter(row for piece in pieces for row in tuples(piece, names)) == Counter(expected)


@pytest.mark.filterwarnings("ignore::paimon_go.PaimonWarning")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", TABLES)
def test_every_call_agrees_with_the_states(paimon_catalog, kind, seed):
    rng, keyed = random.Random(f"{kind} {seed}"), kind != "append"
    table = paimon_catalog.create_table("db.t", SCHEMA, KEY if keyed else [], ["day"], options=TABLES[kind])
    operations = play(table, rng, kind)
    last = table.latest_snapshot_id
    live = "rowkind IN ('+I', '+U')"
    states = [[], *(tuples(table.audit_log(snapshot=n, filter=live), SCHEMA.names) for n in range(1, last + 1))]
    # Batches of a few rows part the versions of a key.
    table = table.copy({"read.batch-size": rng.choice([1, 3, 1024])})

    history = table.history().to_pylist()
    assert [(row["id"], row["operation"]) for row in history] == [
        (n, operations.get(n, "COMPACT")) for n in range(last, 0, -1)
    ]
    times = {None: None} | {row["id"]: row["time"] for row in history}

    filters = {
        None: lambda row: True,
        "id = 1 AND day = 0": lambda row: row[:2] == (0, 1),
        "n = 1": lambda r: r[2] == 1,
    }
    for start, end in (0, last), sorted(rng.choices(range(1, last + 1), k=2)):
        commits = range(start + 1, end + 1)
        changes = [(n, *change) for n in commits for change in difference(states[n - 1], states[n], keyed)]
        net = difference(states[start], states[end], keyed)
        assert table.history(between=(start, end))["id"].to_pylist() == list(reversed(commits))
        for filter, passes in filters.items():
            asked = {"between": (start, end), "filter": filter}
            touched = [(n, old, new) for n, old, new in changes if any(row and passes(row) for row in (old, new))]

            rows = [(*row, n) for n, old, new in changes for row in as_rows(old, new) if passes(row[1:])]
            check(table.changes(**asked), ["rowkind", *SCHEMA.names, "_commit_snapshot"], rows)
            assert vars(table.changes(**asked).summary()) == as_summary([change[1:] for change in touched], keyed)

            net_touched = [change for change in net if any(row and passes(row) for row in change)]
            rows = [row for change in net for row in as_rows(*change) if passes(row[1:])]
            check(table.changes(net=True, **asked), None, rows)
            assert vars(table.changes(net=True, **asked).summary()) == as_summary(net_touched, keyed)

            cells = [(*cell, n, times[n]) for n, old, new in touched for cell in as_cells(old, new, keyed)]
            blame = table.blame(**asked)
            check(blame, blame.schema.names[:-2], cells)

            versions = [row for row in as_versions(states[start], start, changes) if passes(row)]
            check(
                table.versions(**asked), None, [(*row[:4], times[row[4]], times[row[5]], *row[4:]) for row in versions]
            )
