"""Cuts a statement at its keywords, with DuckDB's tokenizer.

DuckDB shows no syntax tree for MERGE or CREATE TABLE, and does not know Spark's and Flink's clauses. So only the
keywords that frame a statement are read from these tokens. Every expression, table and query between them goes to
DuckDB's parser just as it was typed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import duckdb

from .._errors import InvalidArgument, Unsupported

_WORD = re.compile(rb"[\w\x80-\xff][\w$\x80-\xff]*")
_QUOTED = re.compile(rb'"((?:[^"]|"")*)"')
_SYMBOLS = re.compile(rb"(?:(?!--|/\*)[^\s\w\x80-\xff])*")
_DEPTH = {"(": 1, "[": 1, "{": 1, "CASE": 1, ")": -1, "]": -1, "}": -1, "END": -1}


class Token(NamedTuple):
    """A word, a quoted name, a constant or one symbol."""

    start: int
    word: str
    """A symbol, or in capitals a word that could be a keyword. Otherwise it is empty."""
    name: str | None = None
    """What a word or a quoted name spells."""
    is_string: bool = False


def tokenize(source: bytes) -> list[Token]:
    """Return the tokens of some text, and a last one for its end."""
    found = duckdb.tokenize(source.decode())
    tokens: list[Token] = []
    for (start, kind), (end, _) in zip(found, [*found[1:], (len(source), None)], strict=False):
        if kind == duckdb.token_type.comment:
            continue
        if kind in (duckdb.token_type.string_const, duckdb.token_type.numeric_const):
            tokens.append(Token(start, "", is_string=kind == duckdb.token_type.string_const))
        elif quoted := _QUOTED.match(source, start):
            tokens.append(Token(start, "", quoted[1].decode().replace('""', '"')))
        elif word := _WORD.match(source, start, end):
            is_name = bool(tokens) and tokens[-1].word in (".", "$")
            tokens.append(Token(start, "" if is_name else word[0].decode().upper(), word[0].decode()))
        elif symbols := _SYMBOLS.match(source, start, end):
            tokens += [Token(at, chr(source[at])) for at in range(start, symbols.end())]
            # DuckDB 1 gives $1 as one token. Without its number, the next word would pass for the parameter's name.
            if source[symbols.end() : end][:1].isdigit():
                tokens.append(Token(symbols.end(), ""))
    return [*tokens, Token(len(source), "")]


class Tokens:
    """A stretch of a statement, which is used up from its start."""

    def __init__(self, source: bytes, tokens: list[Token], start: int, end: int) -> None:
        self._source, self._tokens, self._at, self._end = source, tokens, start, end

    @classmethod
    def of(cls, source: bytes) -> Tokens:
        """Return all of one statement, without its semicolons."""
        tokens = tokenize(source)
        # The tokenizer stops in silence at a quote or a comment that is left open, which would drop the rest.
        if [token.word for token in tokenize(source + b"\n;;")[-3:]] != [";", ";", ""]:
            raise InvalidArgument("the statement is wrong: syntax error at a quote or a comment that is not closed")
        inside = [i for i, token in enumerate(tokens[:-1]) if token.word != ";"] or [0]
        return cls(source, tokens, inside[0], min(inside[-1] + 1, len(tokens) - 1))

    def __len__(self) -> int:
        return self._end - self._at

    def __iter__(self) -> Iterator[Token]:
        return iter(self._tokens[self._at : self._end])

    def _part(self, start: int, end: int) -> Tokens:
        return Tokens(self._source, self._tokens, start, end)

    def copy(self) -> Tokens:
        """Return the same stretch, to be used up on its own."""
        return self._part(self._at, self._end)

    @property
    def text(self) -> str:
        """What was typed, and a line break to end a comment."""
        return self._source[self._tokens[self._at].start : self._tokens[self._end].start].decode() + "\n"

    def peek(self, ahead: int = 0) -> Token:
        """Return a token without taking it. Beyond the end it is a blank one."""
        return self._tokens[self._at + ahead] if ahead < len(self) else Token(len(self._source), "")

    def sees(self, words: str) -> bool:
        """Whether some words come next."""
        return all(self.peek(i).word == word for i, word in enumerate(words.split()))

    def take(self, words: str) -> bool:
        """Pass over some words if they come next."""
        seen = self.sees(words)
        self._at += len(words.split()) if seen else 0
        return seen

    def expect(self, words: str) -> None:
        """Pass over some words, which must come next."""
        if not self.take(words):
            raise self.wrong(words)

    def first(self, count: int) -> Tokens:
        """Take some tokens."""
        start, self._at = self._at, min(self._at + count, self._end)
        return self._part(start, self._at)

    def name(self, of: str) -> str:
        """Take a name."""
        name = self.peek().name
        if name is None:
            raise self.wrong(f"the name of {of}")
        self._at += 1
        return name

    def path(self, of: str) -> list[str]:
        """Take names with dots between them."""
        names = [self.name(of)]
        while self.take("."):
            names.append(self.name(of))
        return names

    def find(self, *choices: str) -> Iterator[int]:
        """Yield how far ahead each of some phrases stands, outside brackets and CASE."""
        depth, firsts = 0, {words.split()[0] for words in choices}
        for ahead, token in enumerate(self):
            # FROM is also the end of the operator IS DISTINCT FROM.
            is_operator = ahead > 0 and token.word == "FROM" and self.peek(ahead - 1).word == "DISTINCT"
            is_candidate = depth == 0 and token.word in firsts and not is_operator
            if is_candidate and any(map(self._part(self._at + ahead, self._end).sees, choices)):
                yield ahead
            depth += _DEPTH.get(token.word, 0)
            if depth < 0 and token.word != "END":
                raise self._part(self._at + ahead, self._end).wrong("an opening bracket for this one")
            depth = max(depth, 0)

    def until(self, *choices: str) -> Tokens:
        """Take what stands before the first of some phrases, or all."""
        return self.first(next(self.find(*choices), len(self)))

    def split(self) -> list[Tokens]:
        """Take all, as the items of a list."""
        ends = [*(self._at + ahead for ahead in self.find(",")), self._end]
        starts = [self._at, *(end + 1 for end in ends)]
        self._at = self._end
        return [self._part(start, end) for start, end in zip(starts, ends, strict=False)]

    def bracketed(self) -> Tokens:
        """Take a pair of brackets, and return what is in them."""
        self.expect("(")
        inside = self.until(")")
        self.expect(")")
        return inside

    def names(self, of: str) -> list[str]:
        """Take a list of names in brackets."""
        names = []
        for item in self.bracketed().split():
            names.append(item.name(of))
            item.finish()
        return names

    def expression(self) -> str:
        """Take all, as one expression."""
        if not self or any(True for _ in self.find(",")):
            raise self.wrong("one expression")
        return f"({self.first(len(self)).text})"

    def finish(self) -> None:
        """Require that nothing is left."""
        if self:
            raise self.wrong("nothing more")

    def refuse(self, remedies: dict[str, str]) -> None:
        """Refuse some clauses, wherever they stand."""
        for words, remedy in remedies.items():
            if any(True for _ in self.find(words)):
                raise Unsupported(f"{words} is not supported; {remedy}")

    def wrong(self, expected: str) -> InvalidArgument:
        """Return the error for something else than was expected. It quotes no string, which could be a secret."""
        token = self._tokens[self._at]
        is_end = self._at == len(self._tokens) - 1
        found = "the end" if is_end else repr(token.name or token.word) if token.name or token.word else "a constant"
        return InvalidArgument(f"the statement is wrong: syntax error at {found}; expected {expected}")


def replaced(source: bytes, changes: Sequence[tuple[int, int, bytes]]) -> bytes:
    """Return some text with others in the place of some stretches, which ascend."""
    pieces, copied = [], 0
    for start, end, text in changes:
        pieces += [source[copied:start], text]
        copied = end
    return b"".join([*pieces, source[copied:]])
