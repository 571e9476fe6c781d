"""Java and we read one table of one REST server under the same row filters and column masks."""

import datetime as dt
import itertools
import json
import math
import pickle
from decimal import Decimal
from pathlib import Path

import pytest

import paimon_go
from query_rules import NULL, STARS, call, cast, compound, field, leaf, ref

MIN, MAX = -(2**31), 2**31 - 1
# The ids are those that the table gives these fields. Java 2.1 checks them.
NESTED = {
    "type": "ROW",
    "fields": [
        {"id": 19, "name": "city", "type": "STRING"},
        {"id": 21, "name": "at", "type": {"type": "ROW", "fields": [{"id": 20, "name": "floor", "type": "INT"}]}},
    ],
}
TEXTS = ["", "ann", "Straße İǆ", "ΟΔΟΣ ΟΔΟΣ.", "a😀b😀", "  pad ", "a%b_c\\", "a\nb", "12", "\uffff", "xxaxx", None]
TIMES = ["2023-11-14T22:13:20.123", "1969-12-31T23:59:59.999999", "2021-01-03T00:00", "2024-12-30T12:00", None]
FLOATS = [0.0, -0.0, "NaN", 0.1, "Infinity", "-Infinity", None]
# Each column's type, and the values that its rows take in turn.
COLUMNS = {
    "s": ("STRING", TEXTS),
    "t": ("STRING", ["a", "x ", "😀", "", None]),
    "c": ("CHAR(3)", ["ab ", "abc", None]),
    "digits": ("STRING", ["12", "-7", None]),
    "i": ("INT", [0, 1, 2, -1, -3, 7, 300, None, MAX, MIN, 4]),
    "small": ("TINYINT", [0, 1, 2, -2, 6, 9, None]),
    "big": ("BIGINT", [0, 2**40, -(2**63), 2**63 - 1, None]),
    "b": ("BOOLEAN", [True, False, None]),
    "f": ("FLOAT", FLOATS),
    "d": ("DOUBLE", [*FLOATS, 1e300]),
    "money": ("DECIMAL(10, 2)", ["123.45", "-0.01", "99999999.99", None]),
    "day": ("DATE", ["2022-01-08", "1969-12-31", "2021-01-03", "2024-12-30", "2024-02-29", "2023-10-01", None]),
    "clock": ("TIME(3)", ["00:00:00", "13:45:00.250", None]),
    "ts": ("TIMESTAMP(6)", TIMES),
    "instant": ("TIMESTAMP(6) WITH LOCAL TIME ZONE", TIMES),
    "tags": ({"type": "ARRAY", "element": "STRING"}, [["a", "b"], [], ["b", None], None, ["c"]]),
    "scores": ({"type": "ARRAY", "element": "DOUBLE"}, [[0.0], [-0.0, "NaN"], None]),
    "home": (NESTED, [["Oslo", [3]], ["Rome", None], [None, [None]], None]),
}
R = {name: ref(name, kind) for name, (kind, _) in COLUMNS.items()}
F = {name: field(name, kind) for name, (kind, _) in COLUMNS.items()}
ORDERINGS = ["EQUAL", "NOT_EQUAL", "LESS_THAN", "LESS_OR_EQUAL", "GREATER_THAN", "GREATER_OR_EQUAL"]
SEARCHES = ["STARTS_WITH", "ENDS_WITH", "CONTAINS", "LIKE"]


def comparisons(name, low, high):
    yield from (leaf(F[name], function, low) for function in ORDERINGS)
    yield from (leaf(F[name], function) for function in ("IS_NULL", "IS_NOT_NULL"))
    for function in ("IN", "NOT_IN", "BETWEEN", "NOT_BETWEEN"):
        yield from (leaf(F[name], function, low, high), leaf(F[name], function, None, low))


def filters(is_new):
    for name, low, high in [
        ("s", "ann", "\uffff"),
        ("c", "ab", "abc"),
        ("i", 1, MAX),
        ("small", -2, 6),
        ("big", -(2**63), 2**40),
        ("b", False, True),
        ("f", -0.0, 0.1),
        ("d", 0.0, 1e300),
    ]:
        yield from comparisons(name, low, high)
    yield from (leaf(F["i"], function) for function in ("IN", "NOT_IN"))
    yield from (leaf(F["i"], "NOT_EQUAL", None), leaf(F["small"], "EQUAL", 258), leaf(F["i"], "EQUAL", 1.9))
    yield from (leaf(NULL, function) for function in ("TRUE", "FALSE", "IS_NULL"))
    for function in SEARCHES + [f"NOT_{name}" for name in SEARCHES if is_new]:
        yield from (leaf(F["s"], function, text) for text in ("a", "", "%", "😀", "_c\\\\", None))
    patterns = ["a%", "%a%x", "a_b_", "a\\%b\\_c\\\\", "__", "%.", "[a]%"]
    # In Java 2.0, _ matches no line break, and a stray backslash is no error.
    patterns += ["___", "a\\b", "a\\"] if is_new else []
    yield from (leaf(F["s"], "LIKE", pattern) for pattern in patterns)
    is_number = leaf(F["s"], "EQUAL", "12")
    yield compound("AND", is_number, leaf(cast(R["s"], "INT"), "GREATER_THAN", 3))
    yield compound("OR", leaf(F["i"], "IS_NULL"), compound("AND", leaf(F["b"], "EQUAL", True), is_number))
    yield leaf(cast(R["s"], "INT"), "GREATER_THAN", 3)
    yield leaf(call("CONCAT_WS", "-", R["s"], R["t"]), "ENDS_WITH", "-a")
    yield from (leaf(call("REVERSE", R["s"]), "IS_NULL"), leaf(F["s"], "SOUNDS_LIKE", "a"))
    if not is_new:
        return
    yield from comparisons("money", "-0.01", "123.454")
    yield from comparisons("day", "2021-01-03", "2022-01-08")
    yield from comparisons("clock", "00:00", "13:45:00.250")
    yield from comparisons("ts", "2021-01-03T00:00", "2023-11-14T22:13:20.123000001")
    yield from comparisons("instant", "1969-12-31T23:59:59.999999Z", "2023-11-14T22:13:20.123Z")
    yield from (leaf(F[name], "IS_NULL") for name in ("tags", "home"))
    yield from (leaf(F["tags"], "ARRAY_CONTAINS", value) for value in ("b", None))
    yield leaf(F["scores"], "ARRAY_CONTAINS", -0.0)
    for function, values in itertools.product(("ARRAYS_OVERLAP", "ARRAY_CONTAINS_ALL"), ([], "ab", "bc", ["b", None])):
        yield leaf(F["tags"], function, *values)
    yield leaf({"name": "NESTED_FIELD_REF", "fieldRef": R["home"], "path": ["at", "floor"]}, "IS_NULL")
    another_city = ref("home", {"type": "ROW", "fields": [{"id": 77, "name": "city", "type": "STRING"}]})
    yield leaf({"name": "NESTED_FIELD_REF", "fieldRef": another_city, "path": ["city"]}, "IS_NULL")
    yield leaf(call("DATE_ADD", R["day"], R["i"]), "LESS_THAN", "2022-01-01")
    yield leaf(call("DATE_TRUNC", R["day"], "year"), "EQUAL", "2024-01-01")


def masks(is_new):
    """Yields a column and its mask."""
    s, t, i, small, day = (R[name] for name in ("s", "t", "i", "small", "day"))
    yield from ((name, NULL) for name in COLUMNS)
    yield from (("s", mask) for mask in (STARS, F["t"], call("CONCAT", s, "é", t), call("CONCAT", s, None)))
    yield from (("s", call("CONCAT_WS", *inputs)) for inputs in [("-", s, t, None), (t, s, "x", s), (None, s)])
    yield "c", call("CONCAT", "longer than three")
    yield from (("s", call(name, s)) for name in ("UPPER", "LOWER"))
    yield from (("t", cast(R[name], "STRING")) for name in COLUMNS if name != "t")
    yield from (("s", cast(s, kind)) for kind in ("VARCHAR(2)", "CHAR(4)"))
    # Before 1970, Java 2.1 rounds a timestamp to other seconds than Java 2.0 and we do.
    for target, sources in {
        "i": ["big", "d", "f", "money", "b", "digits", *([] if is_new else ["ts"])],
        "small": ["i", "d"],
        "d": ["f", "big", "money", "digits"],
        "money": ["i", "digits"],
        "b": ["i"],
        "ts": ["day", "instant", "i"],
    }.items():
        yield from ((target, cast(R[source], COLUMNS[target][0])) for source in sources)
    if not is_new:
        return
    for inputs in [
        (2,),
        (0, 2),
        (-2,),
        (-9, 7),
        (2, -1),
        ("2", "1"),
        (i,),
        (small, i),
        (i, small),
        (None,),
        (R["big"],),
    ]:
        yield "s", call("SUBSTRING", s, *inputs)
    for flag, inputs in itertools.product(("BOTH", "LEADING", "TRAILING"), [(), (t,), ("xa😀",)]):
        yield "s", call("TRIM", s, *inputs, trimFlag=flag)
    for direction, inputs in itertools.product(("LEFT", "RIGHT"), [(small, t), (8, "é😀-"), (2, "*")]):
        yield "s", call("PAD", s, *inputs, direction=direction)
    for inputs in [("**", 2), (t, small), (t, i), (t, small, i), (t, i, small), ("*", 1, None)]:
        yield "s", call("OVERLAY", s, *inputs)
    for inputs in [("an😀", "é"), ("aax", "123"), (t, "😀"), ("ab", "\0z"), ("", "")]:
        yield "s", call("TRANSLATE", s, *inputs)
    yield "s", {"name": "NESTED_FIELD_REF", "fieldRef": R["home"], "path": ["city"]}
    yield from (("i", call(name, s)) for name in ("LENGTH", "BIT_LENGTH"))
    parts = (
        "YEAR QUARTER MONTH DAY HOUR MINUTE SECOND DAY_OF_YEAR DAY_OF_WEEK ISO_DAY_OF_WEEK WEEKDAY WEEK YEAR_OF_WEEK"
    )
    for part, name in itertools.product(parts.split(), ("day", "ts")):
        yield "i", {"name": part, "fieldRef": R[name]}
    yield "i", {"name": "YEAR", "fieldRef": R["instant"]}
    yield from (("i", call("DATE_DIFF", *inputs)) for inputs in [(day, 19000), (MIN, day)])
    yield from (("day", call("DATE_ADD", day, days)) for days in (small, -400, R["big"]))
    for unit in ("week", "MON", "Month", "mm", "QUARTER", "YEAR", "YYYY", "yy", "DAY", t):
        yield "day", call("DATE_TRUNC", day, unit)


def spelled(value):
    """A value as Values.java spells it, but with floats as text, which tells the zeros apart."""
    if isinstance(value, float):
        return (
            repr(value) if math.isfinite(value) else {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(value)]
        )
    if isinstance(value, (list, dict)):
        return [spelled(item) for item in (value.values() if isinstance(value, dict) else value)]
    if isinstance(value, dt.datetime):
        return value.replace(tzinfo=None).isoformat(timespec="microseconds") + "000"
    if isinstance(value, dt.time):
        return value.isoformat(timespec="milliseconds")
    return str(value) if isinstance(value, (dt.date, Decimal)) else value


class Both:
    """A table of the server, as Java and we reach it."""

    def __init__(self, java, server, database):
        self.java = lambda op, **arguments: java(op, catalog=server.options, database=database, **arguments)
        self.server, self.name = server, f"{database}.t"

    def table(self):
        return paimon_go.Catalog(self.server.options).get_table(self.name)

    def javas(self, table="t", **options):
        try:
            return sorted(spelled(self.java("read", table=table, options=options)["rows"]), key=repr)
        except AssertionError:
            return "fails"

    def ours(self, read):
        try:
            return sorted(spelled(read(self.table()).to_arrow().to_pylist()), key=repr)
        except (paimon_go.Unsupported, paimon_go.InvalidArgument):
            return "fails"


@pytest.fixture
def both(java, rest_server, request):
    return Both(java, rest_server, "auth_" + "".join(filter(str.isalnum, request.node.name)).lower())


@pytest.fixture
def every_type(both):
    columns = [["id", "INT"], *([name, kind] for name, (kind, _) in COLUMNS.items())]
    both.java("create", columns=columns, options={"query-auth.enabled": "true"})
    rows = [["+I", n, *(values[n % len(values)] for _, values in COLUMNS.values())] for n in range(132)]
    both.java("write", rows=rows)
    return both


def differences(both, restrictions):
    found, failures = [], 0
    for row_filters, column_masks in restrictions:
        both.server.restrict(both.name, row_filters, column_masks, raw=True)
        javas, ours = both.javas(), both.ours(lambda table: table.scan())
        failures += javas == "fails"
        if javas != ours:
            apart = [rows if rows == "fails" else [r for r in rows if r not in other][:1] for rows, other in
                     [(javas, list(ours)), (ours, list(javas))]]  # fmt: skip
            found.append(f"{column_masks or row_filters}: Java {apart[0]}, we {apart[1]}")
    assert failures < len(restrictions) / 10, "Java reads too little to compare with"
    return found


def test_row_filters(every_type, paimon_version):
    found = differences(every_type, [([one], {}) for one in filters(paimon_version >= (2, 1))])
    assert not found, "\n".join(found)


def test_column_masks(every_type, paimon_version):
    is_new, restrictions = paimon_version >= (2, 1), []
    for column, mask in masks(is_new):
        # Java 2.0 fails where one of these meets a null.
        needs_values = not is_new and mask["name"] in ("CAST", "UPPER", "LOWER")
        row_filters = [leaf(F[mask.get("fieldRef", R["s"])["name"]], "IS_NOT_NULL")] if needs_values else []
        restrictions.append((row_filters, {column: mask}))
    found = differences(every_type, restrictions)
    assert not found, "\n".join(found)


def test_is_nan_means_equal_to_nan(every_type):
    # Java can write this function, but cannot read it.
    every_type.server.restrict(every_type.name)
    with_nan = [row for row in every_type.javas() if row[1 + list(COLUMNS).index("d")] == "NaN"]
    every_type.server.restrict(every_type.name, [leaf(F["d"], "IS_NAN")], raw=True)
    assert every_type.ours(lambda table: table.scan()) == with_nan != []


def test_the_older_spelling_of_literals_means_the_same(every_type, paimon_version):
    if paimon_version < (2, 1):
        pytest.skip("Java 2.0 can read neither spelling")
    for name, old, new in [
        ("day", [2022, 1, 8], "2022-01-08"),
        ("clock", [13, 45, 0, 250000000], "13:45:00.250"),
        ("ts", [2021, 1, 3, 0, 0], "2021-01-03T00:00"),
        ("ts", [2023, 11, 14, 22, 13, 20, 123000000], "2023-11-14T22:13:20.123"),
        ("instant", 1700000000.123, "2023-11-14T22:13:20.123Z"),
        ("instant", -0.000001, "1969-12-31T23:59:59.999999Z"),
        ("money", 123.45, "123.45"),
    ]:
        every_type.server.restrict(every_type.name, [leaf(F[name], "EQUAL", new)], raw=True)
        javas = every_type.javas()
        every_type.server.restrict(every_type.name, [leaf(F[name], "EQUAL", old)], raw=True)
        assert javas not in ([], "fails")
        assert every_type.ours(lambda table: table.scan()) == javas


@pytest.mark.parametrize("producer", ["none", "input", "lookup"])
def test_the_audit_log_in_each_of_javas_modes(both, producer):
    both.java(
        "create",
        columns=[["id", "INT"], ["region", "STRING"], ["name", "STRING"], ["pay", "INT"]],
        primary_keys=["id", "region"],
        partition_keys=["region"],
        options={"query-auth.enabled": "true", "bucket": "2", "changelog-producer": producer},
    )
    both.java("write", rows=[["+I", n, "eu" if n % 3 else "us", f"n{n}", 10 * n] for n in range(9)])
    both.java("write", rows=[["+U", 1, "eu", "up", 99], ["+U", 7, "eu", "down", 1], ["-D", 5, "eu", "n5", 50]])
    both.java("write", rows=[["+U", 8, "eu", "renamed", 80]])
    both.server.restrict(
        both.name,
        [leaf(field("region"), "EQUAL", "eu"), leaf(field("pay", "INT"), "GREATER_THAN", 30)],
        {"name": call("CONCAT", ref("region"), "-", ref("name")), "pay": NULL},
    )
    last = both.table().latest_snapshot_id
    assert both.ours(lambda table: table.scan()) == both.javas() != "fails"
    assert both.ours(lambda table: table.scan(snapshot=1)) == both.javas(**{"scan.snapshot-id": "1"})
    assert both.ours(lambda table: table.audit_log()) == both.javas("t$audit_log")
    for mode in ["delta", "diff", *(["changelog"] if producer != "none" else [])]:
        javas = both.javas("t$audit_log", **{"incremental-between": f"1,{last}", "incremental-between-scan-mode": mode})
        assert javas not in ([], "fails"), mode
        assert both.ours(lambda table, mode=mode: table.audit_log(between=(1, last), mode=mode)) == javas, mode


def test_forbidden_columns_and_compaction(both):
    options = {"query-auth.enabled": "true", "bucket": "1"}
    both.java("create", columns=[["id", "INT"], ["name", "STRING"]], primary_keys=["id"], options=options)
    both.java("write", rows=[["+I", 1, "ann"], ["+I", 2, "bob"]])
    table = both.table()
    both.server.restrict(both.name, [leaf(field("id", "INT"), "EQUAL", 1)], {"name": STARS})
    table.upsert([{"id": 3, "name": "cy"}])
    with pytest.raises(paimon_go.Unsupported, match="filters or masks"):
        table.compact()
    both.server.restrict(both.name)
    assert table.compact()
    assert both.javas() == [[1, "ann"], [2, "bob"], [3, "cy"]]
    both.server.allow_columns(both.name, ["id"])
    assert table.scan().count() == table.scan(columns=["id"]).to_arrow().num_rows == 3
    assert both.javas() == "fails"
    with pytest.raises(paimon_go.PaimonError, match="permission"):
        table.scan(columns=["id"], filter="name = 'ann'")


def test_neither_a_schema_file_nor_a_branch_escapes_the_servers_rules(both):
    both.java("create", columns=[["id", "INT"], ["name", "STRING"]], options={"query-auth.enabled": "true"})
    both.java("write", rows=[["+I", 1, "ann"]])
    table = both.table()
    file = Path(table.location) / "schema" / "schema-0"
    file.write_text(json.dumps({**json.loads(file.read_text()), "options": {}}))
    table.create_tag("first")
    table.create_branch("b", "first")
    both.server.restrict(both.name, masks={"name": STARS})
    for scan in (table.scan(), table.scan(tag="first"), table.copy({"branch": "b"}).scan()):
        assert pickle.loads(pickle.dumps(scan)).to_arrow().to_pylist() == [{"id": 1, "name": "***"}]
