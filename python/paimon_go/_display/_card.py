"""A titled card of facts and rows, drawn as text for `repr` and as HTML for notebooks."""

from __future__ import annotations

import html
from dataclasses import dataclass, field

import pyarrow as pa

from . import _cells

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
</style>"""


@dataclass
class Rows:
    """Rows on a card, of which the first `most` are shown."""

    data: pa.Table
    caption: str = ""
    preview: bool = False
    """Whether `data` is the start of a table's own rows. Then the columns show their types, and long cells are cut."""
    most: int = MOST_ROWS

    @property
    def shown(self) -> pa.Table:
        """The rows that are drawn."""
        return self.data.slice(0, min(self.most, self.data.num_rows))

    @property
    def footer(self) -> str:
        """What is said of the rest."""
        hidden = self.data.num_rows - self.most
        if self.preview:
            return f"the first {self.most} rows" if hidden > 0 else _cells.counted(self.data.num_rows, "row")
        return f"and {hidden:,} more" if hidden > 0 else ""


@dataclass
class Card:
    """What an object shows of itself. All of its text is escaped when it is drawn."""

    title: str
    subtitle: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    tables: list[Rows] = field(default_factory=list)

    def text(self) -> str:
        """Draw the card for a terminal."""
        lines = [_cells.printable(f"{self.title} {self.subtitle}".rstrip())]
        body = _cells.Grid([False, False]).lines([(f"{name}:", value) for name, value in self.facts.items()])
        for rows in self.tables:
            schema = rows.data.schema
            header = [schema.names, list(map(str, schema.types))] if rows.preview else [schema.names]
            grid = _cells.Grid(list(map(_cells.is_numeric, schema.types)), _TEXT_CELL_LENGTH if rows.preview else None)
            body += filter(None, [rows.caption and f"{rows.caption}:"])
            body += grid.lines([*header, *_cells.rows(rows.shown)])
            body += filter(None, [rows.footer and f"({rows.footer})"])
        return "\n  ".join(lines + body)

    def html(self) -> str:
        """Draw the card for a notebook."""
        facts = "".join(f"{_note(name)}<span>{_escaped(value)}</span>" for name, value in self.facts.items())
        # The two other classes keep MathJax from typesetting whatever lies between dollar signs.
        return (
            f'<div class="pg-card tex2jax_ignore mathjax_ignore">{_STYLE}'
            f"<div><strong>{_escaped(self.title)}</strong> {_note(self.subtitle)}</div>"
            f'<div class="pg-facts">{facts}</div>{"".join(map(_table, self.tables))}</div>'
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
    body = "".join(_row(row, aligned, kind_at, rows.preview) for row in _cells.rows(rows.shown))
    return (
        f'<div><strong>{_escaped(rows.caption)}</strong></div><table class="pg-rows">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{_note(rows.footer)}"
    )


def _row(values: tuple[object, ...], aligned: list[str], kind_at: int, shorten: bool) -> str:
    texts = [_cells.shortened(text, _HTML_CELL_LENGTH) if shorten else text for text in map(_cells.text, values)]
    cells = [_note(text) if value is None else _escaped(text) for value, text in zip(values, texts, strict=True)]
    opening = "<tr>"
    if kind_at >= 0 and texts[kind_at] in _KIND_CLASSES:
        opening = f'<tr class="pg-change {_KIND_CLASSES[texts[kind_at]]}">'
        cells[kind_at] = f'<span class="pg-kind">{cells[kind_at]}</span>'
    row = "".join(f"<td{alignment}>{cell}</td>" for alignment, cell in zip(aligned, cells, strict=True))
    return f"{opening}{row}</tr>"
