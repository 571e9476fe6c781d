"""Turns the benchmark's results into Markdown tables and a chart."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape

from shapes import Shape

OURS, FLOOR = "paimon_go", "floor"
COLOURS = {OURS: "#0969da", "pypaimon-rust": "#d1600f", "duckdb": "#9a8400", "java": "#bf3989", "pypaimon": "#6e7781"}


@dataclass
class Result:
    """One peer on one shape. Without seconds and without a problem, it does not offer the job."""

    version: str = ""
    seconds: float | None = None
    fresh: list[float] = field(default_factory=list)
    """The seconds of the first read, in each of some new processes."""
    first: float | None = None
    megabytes: float | None = None
    problem: str = ""


Rows = Sequence[tuple[Shape, dict[str, Result]]]


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *lines]) + "\n"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def _milliseconds(seconds: float | None) -> str:
    return _number(seconds and 1000 * seconds)


def _time(result: Result) -> str:
    if result.problem:
        return result.problem if result.problem.startswith(("over", "a wrong")) else "fails"
    return _milliseconds(result.seconds)


def _fresh(result: Result) -> float | None:
    return statistics.median(result.fresh) if result.fresh else None


def _ratio(a: float | None, b: float | None) -> str:
    return f"{a / b:.2f}" if a and b else "-"


def comparison(rows: Rows) -> str:
    """Times, then those of a first read, then time to the first batch and streaming memory."""
    peers = [peer for peer in rows[0][1] if peer != FLOOR]

    def times(shape: Shape, results: dict[str, Result]) -> list[str]:
        ours = results[OURS].seconds
        best = min(filter(None, (results[peer].seconds for peer in peers[1:])), default=None)
        return [
            shape.label,
            *(_time(results[p]) for p in peers),
            _ratio(ours, results[FLOOR].seconds),
            _ratio(best, ours),
        ]

    def first_read(shape: Shape, results: dict[str, Result]) -> list[str]:
        ours, *others = (_fresh(results[peer]) for peer in peers)
        return [
            shape.label,
            *map(_milliseconds, [ours, *others]),
            _ratio(min(filter(None, others), default=None), ours),
        ]

    def streaming(shape: Shape, results: dict[str, Result]) -> list[str]:
        chosen = (results[peer] for peer in peers)
        return [
            shape.label,
            *(f"{_milliseconds(r.first)} / {_number(r.megabytes)}" if r.first else "-" for r in chosen),
        ]

    reads = [row for row in rows if row[1][OURS].first]
    versions = {peer: result.version for _, results in rows for peer, result in results.items() if result.version}
    return "\n".join(
        [
            ", ".join(f"{'pyarrow' if peer == FLOOR else peer} {version}" for peer, version in versions.items()) + "\n",
            "Milliseconds:\n",
            _table(["Shape", *peers, "Against the floor", "Lead over the best peer"], (times(*row) for row in rows)),
            "The first read of a new process, in milliseconds:\n",
            _table(["Shape", *peers, "Lead over the best peer"], (first_read(*row) for row in reads)),
            "Streaming, as milliseconds to the first batch / peak MB above the idle process:\n",
            _table(["Shape", *peers], (streaming(*row) for row in reads)),
        ]
    )


def scaling(rows: Rows) -> str:
    """Time and streaming memory at two sizes."""
    lines = []
    for shape, sizes in rows:
        small, large = sizes.values()
        growth = [_ratio(large.seconds, small.seconds), _ratio(_fresh(large), _fresh(small))]
        lines.append([shape.label, _time(large), *growth, _number(small.megabytes), _number(large.megabytes)])
    return _table(["Shape", "ms at 10x", "Growth", "Growth of a first read", "Streaming MB", "MB at 10x"], lines)


def chart(rows: Rows) -> str:
    """A dot for each peer on a logarithmic axis of time. It reads on light and dark pages."""
    left, per_decade, top, step = 220, 112, 56, 26
    bottom = top + step * len(rows)
    parts = []

    def text(x: float, y: float, words: str, anchor: str = "start") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>')

    def dot(x: float, y: float, peer: str) -> None:
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.0f}" r="{6 if peer == OURS else 4.5}" fill="{COLOURS[peer]}"/>')

    for i, peer in enumerate(COLOURS):
        dot(left + 120 * i, 18, peer)
        text(left + 120 * i + 10, 22, peer)
    for decade, label in enumerate(["1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s"]):
        parts.append(f'<path d="M{left + per_decade * decade} {top - 14}V{bottom - 10}" stroke="#d0d7de"/>')
        text(left + per_decade * decade, bottom + 6, label, "middle")
    for i, (shape, results) in enumerate(rows):
        text(left - 14, top + step * i + 4, shape.label, "end")
        parts.append(f'<path d="M{left} {top + step * i}h{5 * per_decade}" stroke="#eaeef2"/>')
        for peer, result in reversed(results.items()):
            if peer in COLOURS and result.seconds:
                dot(left + per_decade * max(0, math.log10(1000 * result.seconds)), top + step * i, peer)
    size = f'width="{left + 5 * per_decade + 40}" height="{bottom + 20}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1f2328">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
