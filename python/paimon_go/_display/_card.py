"""A titled card of facts and rows, drawn as text for `repr` and as HTML for notebooks."""

from __future__ import annotations

import html
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from . import _cells
from ._grid import Grid
from ._timeline import Timeline
from ._updates import Row, Updates

MOST_ROWS = 20
_TEXT_CELL_LENGTH = 40
_HTML_CELL_LENGTH = 120

_KIND_CLASSES = {"+I": "pg-insert", "-U": "pg-before", "+U": "pg-after", "-D": "pg-delete"}

# A notebook's theme need not be the system's, and no selector finds it in every front end. So text inherits its colour,
# backgrounds are translucent, and the badges are solid: all are legible on light and on dark.
_STYLE = """<style>
.pg-card{--pg-tint:.12;font-size:13px;line-height:1.4;max-width:100%;overflow-x:auto}
@media (prefers-color-scheme:dark){.pg-card{--pg-tint:.2}}
.pg-card .pg-note,.pg-card th small{opacity:.7;font-weight:normal}
.pg-card .pg-facts{display:grid;grid-template-columns:max-content auto;gap:0 1.2em;margin:.3em 0}
.pg-card table.pg-rows{border-collapse:collapse;margin:.4em 0;color:inherit;table-layout:auto;font-size:inherit}
.pg-card table.pg-rows tr{background:none}
.pg-card table.pg-rows :is(th,td){padding:.2em .8em;text-align:left;white-space:pre;max-width:none;
border-bottom:1px solid rgba(128,128,128,.25)}
.pg-card table.pg-rows .pg-number{text-align:right;font-variant-numeric:tabular-nums}
.pg-insert{--pg-kind:26,127,55}.pg-before{--pg-kind:154,103,0}.pg-after{--pg-kind:9,105,218}
.pg-delete{--pg-kind:207,34,46}
.pg-card table.pg-rows tr.pg-change{background:rgba(var(--pg-kind),var(--pg-tint))}
.pg-card .pg-kind{background:rgb(var(--pg-kind));color:#fff;border-radius:3px;padding:0 .4em;font-family:monospace}
.pg-card :is(del,ins){border-radius:3px;padding:0 .3em;color:inherit}
.pg-card del{background:rgba(207,34,46,.25);text-decoration:line-through rgba(207,34,46,.7)}
.pg-card ins{background:rgba(26,160,55,.3);text-decoration:none;font-weight:600}
.pg-timeline{width:400px;max-width:100%;margin:.5em 0}
.pg-timeline div{display:flex;align-items:flex-end;gap:2px;height:28px;border-bottom:1px solid rgba(128,128,128,.6)}
.pg-timeline i{flex:1;background:rgb(56,139,253);border-radius:2px 2px 0 0}
.pg-card .pg-timeline p{display:flex;justify-content:space-between;margin:0;font-size:11px}
</style>"""


@dataclass
class Rows:
    """Rows on a card, of which the first `most` are shown."""

    data: pa.Table
    caption: str = ""
    preview: bool = False
    """Whether `data` is the start of a table's own rows. Then the columns show their types, and long cells are cut."""
    most: int = MOST_ROWS
    updates: Updates | None = None
    """What shows each update as one row, if the rows are exact changes."""

    @cached_property
    def _rows(self) -> list[Row]:
        """The rows that are drawn, and one more if there is one."""
        if self.updates is None:
            return _cells.rows(self.data.slice(0, min(self.most + 1, self.data.num_rows)))
        return [*self.updates.joined(_cells.rows(self.data)), *self.updates.rest()]

    @property
    def shown(self) -> list[Row]:
        """The rows that are drawn."""
        return self._rows[: self.most]

    @property
    def footer(self) -> str:
        """What is said of the rest."""
        if not self.preview:
            return f"and {self.data.num_rows - self.most:,} more" if len(self._rows) > self.most else ""
        noun = "row" if self.updates is None else "change"
        return (
            f"the first {self.most} {noun}s" if len(self._rows) > self.most else _cells.counted(len(self._rows), noun)
        )

    def lines(self, *, colour: bool = False) -> list[str]:
        """Draw the rows for a terminal."""
        schema = self.data.schema
        header = [schema.names, list(map(str, schema.types))] if self.preview else [schema.names]
        numeric, length = list(map(_cells.is_numeric, schema.types)), _TEXT_CELL_LENGTH if self.preview else None
        grid = Grid(numeric, length, changes=self.updates is not None or _cells.is_blame(schema), colour=colour)
        return grid.lines([*header, *self.shown])


@dataclass
class Card:
    """What an object shows of itself. All of its text is escaped when it is drawn."""

    title: str
    subtitle: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    tables: list[Rows] = field(default_factory=list)
    timeline: Timeline | None = None

    def text(self) -> str:
        """Draw the card for a terminal."""
        lines = [_cells.printable(f"{self.title} {self.subtitle}".rstrip())]
        body = Grid([False, False]).lines([(f"{name}:", value) for name, value in self.facts.items()])
        if self.timeline is not None:
            body.append(self.timeline.text())
        for rows in self.tables:
            body += filter(None, [rows.caption and f"{rows.caption}:"])
            body += rows.lines()
            body += filter(None, [rows.footer and f"({rows.footer})"])
        return "\n  ".join(lines + body)

    def html(self) -> str:
        """Draw the card for a notebook."""
        facts = "".join(f"{_note(name)}<span>{_escaped(value)}</span>" for name, value in self.facts.items())
        timeline = "" if self.timeline is None else self.timeline.html()
        # The two other classes keep MathJax from typesetting whatever lies between dollar signs.
        return (
            f'<div class="pg-card tex2jax_ignore mathjax_ignore">{_STYLE}'
            f"<div><strong>{_escaped(self.title)}</strong> {_note(self.subtitle)}</div>"
            f'<div class="pg-facts">{facts}</div>{timeline}{"".join(map(_table, self.tables))}</div>'
        )


class Shown:
    """Gives a class a `repr` and a notebook display, both from its card."""

    def _card(self) -> Card:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._card().text()

    def _repr_html_(self) -> str:
        return self._card().html()


def _escaped(text: str) -> str:
    return html.escape(_cells.printable(text))


def _note(text: str) -> str:
    return f'<span class="pg-note">{_escaped(text)}</span>'


def _table(rows: Rows) -> str:
    schema = rows.data.schema
    aligned = [' class="pg-number"' if _cells.is_numeric(kind) else "" for kind in schema.types]
    head = ""
    for column, alignment in zip(schema, aligned, strict=True):
        kind = f"<br><small>{_escaped(_cells.shortened(str(column.type), _TEXT_CELL_LENGTH))}</small>"
        head += f"<th{alignment}>{_escaped(column.name)}{kind if rows.preview else ''}</th>"
    kind_at = schema.get_field_index("rowkind")
    body = "".join(_row(row, aligned, kind_at, rows.preview) for row in rows.shown)
    return (
        f'<div><strong>{_escaped(rows.caption)}</strong></div><table class="pg-rows">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{_note(rows.footer)}"
    )


def _row(values: Row, aligned: list[str], kind_at: int, shorten: bool) -> str:
    cells = [_cell(value, _HTML_CELL_LENGTH if shorten else None) for value in values]
    opening = "<tr>"
    if kind_at >= 0 and (kind := _cells.text(values[kind_at])) in _KIND_CLASSES:
        opening = f'<tr class="pg-change {_KIND_CLASSES[kind]}">'
        cells[kind_at] = f'<span class="pg-kind">{cells[kind_at]}</span>'
    row = "".join(f"<td{alignment}>{cell}</td>" for alignment, cell in zip(aligned, cells, strict=True))
    return f"{opening}{row}</tr>"


def _cell(value: object, length: int | None) -> str:
    if isinstance(value, _cells.Changed):
        old, new = map(_escaped, value.texts(length))
        return f"<del>{old}</del>{_cells.ARROW}<ins>{new}</ins>"
    text = _cells.text(value) if length is None else _cells.shortened(_cells.text(value), length)
    return _note(text) if value is None else _escaped(text)
