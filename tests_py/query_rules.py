"""Row filters and column masks in Paimon's JSON, as a REST server sends them."""


def ref(name, kind="STRING"):
    # A client must go by the name, so the index is that of no column.
    return {"index": 99, "name": name, "type": kind}


def field(name, kind="STRING"):
    return {"name": "FIELD_REF", "fieldRef": ref(name, kind)}


def call(name, *inputs, **more):
    return {"name": name, "inputs": list(inputs), **more}


def cast(column, kind):
    return {"name": "CAST", "fieldRef": column, "type": kind}


def leaf(transform, function, *literals):
    return {"kind": "LEAF", "transform": transform, "function": function, "literals": list(literals)}


def compound(function, *children):
    return {"kind": "COMPOUND", "function": function, "children": list(children)}


NULL = {"name": "NULL"}
STARS = call("CONCAT", "***")
