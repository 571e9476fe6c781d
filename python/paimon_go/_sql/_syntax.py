"""Reads and rewrites a statement with DuckDB's own tokenizer and parser."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

import duckdb

from .._errors import InvalidArgument, Unsupported
from ._tokens import Tokens

Tree: TypeAlias = dict[str, Any]

_HINT = re.compile(rb"/\*\+[^*]*?\bOPTIONS\s*\(", re.IGNORECASE)
_BACKTICKED = re.compile(rb"`((?:[^`]|``)+)`")
_WORD = re.compile(rb"\w*")
_PREFIXES = {b"CALL", b"EXPLAIN", b"ANALYZE"}


def quote_name(name: str) -> str:
    """Return a name as SQL."""
    return '"' + name.replace('"', '""') + '"'


@dataclass
class Statement:
    """A query, and the words before it that DuckDB cannot give a tree for. A CALL becomes a SELECT of the call."""

    prefix: str
    text: str
    tree: Tree

    @property
    def root(self) -> Tree:
        """The query's outermost node."""
        root: Tree = self.tree["statements"][0]["node"]
        return root


def unsupported(statement: str) -> Unsupported:
    """Return the error for a kind of statement."""
    return Unsupported(
        f"{statement} is not supported: catalog.sql runs queries, INSERT, UPDATE, DELETE, MERGE, CREATE TABLE, "
        "DROP TABLE and CALL sys.<procedure>(...); for the rest, use the methods of Table and Catalog"
    )


def not_read_only(action: str) -> Unsupported:
    """Return the error for something that could change anything."""
    return Unsupported(f"{action} is refused, because read_only allows only queries")


def checked(query: str) -> bytes:
    """Return the text of one statement, with DuckDB's quotes."""
    try:
        source = query.removeprefix("\N{BYTE ORDER MARK}").encode()
    except UnicodeError:
        raise InvalidArgument("the query holds text that is not valid Unicode") from None
    if b"\0" in source:
        raise InvalidArgument("the query holds a NUL character; write chr(0) instead")
    source = _without_backticks(source)
    _refuse_hints(source)
    _refuse_several(source)
    return source


def parse(connection: duckdb.DuckDBPyConnection, query: str) -> Statement:
    """Parse a query or a call that has been `checked`."""
    prefix, text = _in_duckdb_dialect(query.encode())
    tree = _tree_of(connection, text)
    if not tree["statements"]:
        raise InvalidArgument("the text holds 0 statements; give one at a time")
    return Statement(prefix, text, tree)


def parse_query(connection: duckdb.DuckDBPyConnection, query: str) -> Statement:
    """Parse the query that gives a change its rows."""
    statement = parse(connection, query)
    if statement.prefix:
        raise InvalidArgument(f"{statement.prefix} gives no rows to write; give a query")
    return statement


def _tree_of(connection: duckdb.DuckDBPyConnection, text: str) -> Tree:
    tree: Tree = json.loads(connection.execute("SELECT json_serialize_sql(?)", [text]).fetchall()[0][0])
    if tree["error"] and tree["error_type"] == "not implemented":
        raise unsupported(Tokens.of(text.encode()).peek().word)
    if tree["error"]:
        raise InvalidArgument(f"the query is wrong: {tree['error_message']}")
    return tree


def _is_code(source: bytes, position: int) -> bool:
    """Whether a position is outside strings, quoted names and comments: only there is a number a token of its own."""
    tokens = duckdb.tokenize(source[:position].decode() + " 0")
    return bool(tokens) and tokens[-1] == (position + 1, duckdb.token_type.numeric_const)


def _without_backticks(source: bytes) -> bytes:
    """Put the names that Flink and Spark write in backticks into DuckDB's double quotes."""
    position = 0
    while name := _BACKTICKED.search(source, position):
        position = name.start() + 1
        if _is_code(source, name.start()):
            quoted = quote_name(name[1].decode().replace("``", "`")).encode()
            source, position = source[: name.start()] + quoted + source[name.end() :], name.start() + len(quoted)
    return source


def _refuse_hints(source: bytes) -> None:
    """DuckDB takes a hint for a comment, and would read other rows than the hint asks for."""
    for hint in _HINT.finditer(source):
        if _is_code(source, hint.start()):
            raise Unsupported(
                "OPTIONS hints are not supported; use AT (VERSION => ...), paimon_changes(...) or Table.copy(options)"
            )


def _refuse_several(source: bytes) -> None:
    """Count statements by their tokens, because the parser stops at the first that is not a query."""
    comment = duckdb.token_type.comment
    ends = [source.startswith(b";", start) for start, kind in duckdb.tokenize(source.decode()) if kind != comment]
    count = sum(1 for is_end, _ in groupby(ends) if not is_end)
    if count > 1:
        raise InvalidArgument(f"the text holds {count} statements; give one at a time")


def _in_duckdb_dialect(source: bytes) -> tuple[str, str]:
    """Quote the keywords that Paimon uses as names: ``default.t``, and arguments such as ``table => ...``."""
    comment = duckdb.token_type.comment
    tokens = [(start, kind) for start, kind in duckdb.tokenize(source.decode()) if kind != comment]
    words = [_WORD.findall(source[start : start + 32])[0] for start, _ in tokens]
    prefix: list[str] = []
    pieces, copied = [], 0
    for i, (start, kind) in enumerate(tokens[:-1]):
        word, following = words[i], tokens[i + 1][0]
        if kind != duckdb.token_type.keyword:
            continue
        if i == len(prefix) and word.upper() in _PREFIXES:
            prefix.append(word.upper().decode())
            replacement = b"SELECT" if prefix[-1] == "CALL" else b""
        elif word.upper() == b"DEFAULT" and source.startswith(b".", following):
            replacement = b'"default"'
        # In AT (TIMESTAMP => ...) the word is a keyword indeed.
        elif source.startswith(b"=>", following) and words[i - 2].upper() != b"AT":
            replacement = b'"' + word + b'"'
        else:
            continue
        pieces += [source[copied:start], replacement]
        copied = start + len(word)
    return " ".join(prefix), b"".join([*pieces, source[copied:]]).decode()


def walk(tree: Tree) -> Iterator[Tree]:
    """Yield every object in a tree, parents first. The caller may change the one that it is given."""
    waiting: list[Any] = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item


def to_text(connection: duckdb.DuckDBPyConnection, tree: Tree) -> str:
    """Spell a tree as SQL."""
    return str(connection.execute("SELECT json_deserialize_sql(?)", [json.dumps(tree)]).fetchall()[0][0])


def point_at(connection: duckdb.DuckDBPyConnection, reference: Tree, view: str, alias: str) -> None:
    """Make a table reference read a view instead. It keeps any alias and sample of its own."""
    kept = {key: reference[key] for key in ("alias", "column_name_alias", "sample") if reference.get(key)}
    template = _tree_of(connection, f"FROM {quote_name(view)} AS {quote_name(alias)}")
    reference.clear()
    reference.update(template["statements"][0]["node"]["from_table"], **kept)


def parameters_in(tree: Tree) -> list[Tree]:
    """Return the nodes that are parameters."""
    return [node for node in walk(tree) if node.get("class") == "PARAMETER"]


def bind_as_variables(connection: duckdb.DuckDBPyConnection, tree: Tree, values: dict[str, Any]) -> None:
    """Have the parameters in a part of a statement read variables, so that it can be evaluated on its own."""
    for node in parameters_in(tree):
        name = node["identifier"].lower()
        variable = f"parameter_{name.encode().hex()}"
        connection.execute(f"SET VARIABLE {variable} = $1", [values[name]])
        alias = node.get("alias", "")
        node.clear()
        node.update(expression_tree(connection, f"getvariable('{variable}')"), alias=alias)


def expression_tree(connection: duckdb.DuckDBPyConnection, text: str) -> Tree:
    """Parse an expression."""
    expression: Tree = parse(connection, f"SELECT {text}").root["select_list"][0]
    return expression


def evaluate(connection: duckdb.DuckDBPyConnection, expression: Tree) -> Any:
    """Return the value of an expression that reads no table."""
    query = _tree_of(connection, "SELECT 0")
    query["statements"][0]["node"]["select_list"] = [expression | {"alias": ""}]
    values = connection.sql(to_text(connection, query)).to_arrow_table().column(0)
    if len(values) != 1:
        raise InvalidArgument("an argument must be one value")
    return values[0].as_py()


def arguments(connection: duckdb.DuckDBPyConnection, call: Tree, names: list[str]) -> dict[str, Any]:
    """Return a call's arguments under the given names, whether it passes them by position or by name."""
    # DuckDB 2 wraps each argument. Both it and DuckDB 1 give an argument's name as its alias.
    given = call["children"] if "children" in call else [item["expression"] for item in call["arguments"]]
    found: dict[str, Any] = {}
    for position, expression in enumerate(given):
        spelled = expression.get("alias") or (names[position] if position < len(names) else f"number {position + 1}")
        # Flink writes consumer_id and snapshot_id where Spark writes consumerId and snapshot.
        plain = spelled.replace("_", "").lower()
        name = next((name for name in names if name.replace("_", "") in (plain, plain + "id")), None)
        if name is None or name in found:
            problem = "has no" if name is None else "was twice given the"
            raise InvalidArgument(
                f"{call['function_name']} {problem} argument {spelled}; its arguments are {', '.join(names)}"
            )
        found[name] = evaluate(connection, expression)
    return found
