"""The page that ``paimon-go report`` writes, from Go's survey of a warehouse."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from typing import Any, TypeAlias

from .._arguments import EPOCH
from .._display._cells import counted, size
from . import _report_charts as charts
from ._report_charts import escaped

Surveyed: TypeAlias = dict[str, Any]

_MOST_BARS = 10
_LEAST_COLUMNS, _MOST_COLUMNS = 24, 60
_DAY = 24 * 60
_MINUTES_IN = {"minute": 1, "ten minutes": 10, "hour": 60, "six hours": 360, "day": _DAY, "week": 7 * _DAY}
_MINUTES_IN |= {"30 days": 30 * _DAY, "year": 365 * _DAY}


def html(title: str, command: str, survey: dict[str, Any]) -> str:
    """Return the page. It has no script, and loads nothing. `command` is the one that maintains every table."""
    tables = sorted(survey["tables"], key=lambda table: -_stored(table))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>Warehouse report: {escaped(title)}</title><style>{charts.STYLE}</style></head><body><main>"
        f"<h1>Warehouse report</h1><p>{escaped(title)}, at {dt.datetime.now(dt.timezone.utc):%Y-%m-%d %H:%M} UTC</p>"
        f"{_tiles(tables)}{_storage(tables)}"
        f'<div class="grid">{_small_files(tables, survey["file_size_bounds"])}{_commits(tables)}</div>'
        f"{_consumers(tables)}{_advice(tables, command)}</main></body></html>\n"
    )


def _held(*tables: Surveyed) -> Counter[str]:
    held: Counter[str] = Counter()
    for table in tables:
        for usage in table["usage"] or ():
            held[usage["holder"]] += usage["bytes"]
    return held


def _stored(*tables: Surveyed) -> int:
    return _held(*tables).total()


def _section(title: str, note: str, body: str = "") -> str:
    return f"<section><h2>{title}</h2><p>{note}</p>{body}</section>"


def _tiles(tables: list[Surveyed]) -> str:
    due = sum(step["bytes_freed"] for table in tables for step in table["due"] or ())
    stalled = sum(consumer["stalled"] for table in tables for consumer in table["consumers"] or ())
    failed = sum(table["error"] is not None for table in tables)
    tiles = [
        (f"{len(tables):,}", "Tables", False),
        (size(_stored(*tables)), "Stored", False),
        (size(due), "Ready to be freed", False),
        (f"{sum(table['small_files'] for table in tables):,}", "Small files", False),
        (f"{stalled:,}", "Stalled consumers", stalled > 0),
        (f"{failed:,}", "Tables with errors", failed > 0),
    ]
    drawn = (
        f'<div class="tile"><b class="{"bad" if is_bad else ""}">{value}</b><span>{name}</span></div>'
        for value, name, is_bad in tiles
    )
    return f'<div class="grid tiles">{"".join(drawn)}</div>'


def _storage(tables: list[Surveyed]) -> str:
    largest = [table for table in tables[:_MOST_BARS] if _stored(table)]
    rows = [
        (table["table"], charts.holders_bar(_held(table), _stored(table) / _stored(largest[0])), size(_stored(table)))
        for table in largest
    ]
    held = _held(*tables)
    return _section(
        "What holds the storage",
        "Each file counts once, for the first of these that needs it. The largest tables follow.",
        charts.holders_bar(held) + charts.holders_legend(held) + charts.labelled_bars(rows),
    )


def _small_files(tables: list[Surveyed], bounds: list[int]) -> str:
    names = [size(bound).replace(".0", "") for bound in bounds]
    labels = [*(f"< {name}" for name in names), "larger"]
    counts = {label: sum(table["files_by_size"][i] for table in tables) for i, label in enumerate(labels)}
    worst = sorted((table for table in tables if table["small_files"] > 1), key=lambda table: -table["small_files"])
    rows = [
        (
            table["table"],
            charts.bar("snapshots", table["small_files"] / worst[0]["small_files"]),
            counted(table["small_files"], "small file"),
        )
        for table in worst[: _MOST_BARS // 2]
    ]
    note = "Live files by size. Small is under a quarter of the target."
    return _section("Small files", note, charts.columns(counts) + charts.labelled_bars(rows))


def _commits(tables: list[Surveyed]) -> str:
    by_minute: Counter[int] = Counter()
    totals: Counter[str] = Counter()
    for table in tables:
        for minute, count in (table["commits_by_minute"] or {}).items():
            by_minute[int(minute)] += count
            totals[table["table"]] += count
    if not by_minute:
        return _section("Commits over time", "No table has a snapshot.")
    unit, counts = _binned(by_minute)
    busiest = totals.most_common(_MOST_BARS // 2)
    rows = [(name, charts.bar("live", count / busiest[0][1]), counted(count, "commit")) for name, count in busiest]
    note = f"The snapshots that are kept, for each {unit}, in UTC."
    return _section("Commits over time", note, charts.columns(counts) + charts.labelled_bars(rows))


def _binned(by_minute: Counter[int]) -> tuple[str, dict[str, int]]:
    """Return the shortest unit of time that fits the chart, and the count in each."""
    # A writer with a wild clock must not stretch the chart past the calendar.
    latest = int((dt.datetime.now(dt.timezone.utc) - EPOCH).total_seconds()) // 60
    first, last = (min(max(end, 0), latest) for end in (min(by_minute), max(by_minute)))
    unit = next((name for name, step in _MINUTES_IN.items() if last - first < _MOST_COLUMNS * step), "year")
    step = _MINUTES_IN[unit]
    bins = dict.fromkeys(range(min(first // step, last // step - _LEAST_COLUMNS + 1), last // step + 1), 0)
    for minute, count in by_minute.items():
        bins[min(max(minute, first), last) // step] += count
    spelling = "%Y-%m-%d" if step >= _DAY else "%Y-%m-%d %H:%M"
    return unit, {f"{EPOCH + dt.timedelta(minutes=at * step):{spelling}}": count for at, count in bins.items()}


def _consumers(tables: list[Surveyed]) -> str:
    behind = [(table["table"], one) for table in tables for one in table["consumers"] or () if one["behind"]]
    if not behind:
        return _section("Consumers that are behind", "No consumer is behind.")
    behind.sort(key=lambda pair: (not pair[1]["stalled"], -pair[1]["behind"]))
    most = max(one["behind"] for _, one in behind)
    rows = [
        (
            f"{one['name']} on {table}",
            charts.bar("orphan" if one["stalled"] else "changelog", one["behind"] / most),
            f"{counted(one['behind'], 'commit')} behind, {'stalled' if one['stalled'] else 'idle'} for "
            + _age(one["idle_seconds"]),
        )
        for table, one in behind
    ]
    note = "A consumer keeps the snapshots that it has yet to read. It has stalled if it leaves them unread for a day."
    return _section("Consumers that are behind", note, charts.labelled_bars(rows))


def _age(seconds: int) -> str:
    unit = next((unit for unit in ("day", "hour") if seconds >= 60 * _MINUTES_IN[unit]), "minute")
    return counted(seconds // (60 * _MINUTES_IN[unit]), unit)


def _advice(tables: list[Surveyed], command: str) -> str:
    ordered = sorted(tables, key=lambda table: (table["error"] is None, not table["suggestions"]))
    numbers = "".join(f'<th class="number">{name}</th>' for name in ("Stored", "Live", "Data files"))
    return _section(
        "What would help each table",
        f"One command does it all, but for errors and stalled consumers: <code>{escaped(command)}</code>",
        f'<div class="scroll"><table><thead><tr><th>Table</th>{numbers}<th>What would help</th></tr></thead>'
        f"<tbody>{''.join(map(_advice_row, ordered))}</tbody></table></div>",
    )


def _advice_row(table: Surveyed) -> str:
    amounts = [size(_stored(table)), size(_held(table)["live"]), f"{sum(table['files_by_size']):,}"]
    numbers = "".join(f'<td class="number">{amount if table["usage"] else "?"}</td>' for amount in amounts)
    advice = "".join(
        f"<div>{escaped(one['reason'])}<br><code>{escaped(one['command'])}</code></div>" for one in table["suggestions"]
    )
    notes = "".join(f"<div><small>{escaped(warning)}</small></div>" for warning in table["warnings"])
    name = f'<td class="{"bad" if table["error"] else ""}">{escaped(table["table"])}</td>'
    return f"<tr>{name}{numbers}<td>{advice + notes or '<small>Nothing; it is tidy.</small>'}</td></tr>"
