"""The cells of a listing. A page has hundreds of them, too many to call a macro for each."""

from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup, escape

from tahsil.web.listing import Column

_BLANK = '<span class="muted">—</span>'


class Cells:
    def __init__(self, macros: Any) -> None:
        self._ui = macros

    def of_row(
        self, row: Any, columns: Sequence[Column], custom: Callable[[Any, Column], str]
    ) -> Markup:
        cells = []
        for column in columns:
            inner = escape(custom(row, column)) if column.custom else self._html(row, column)
            cells.append(f'<td class="{column.classes}">{inner}</td>')
        return Markup("\n".join(cells))

    def content(self, row: Any, column: Column) -> Markup:
        return Markup(self._html(row, column))

    def _html(self, row: Any, column: Column) -> str:
        html: str
        if column.tone:
            html = self._ui.status(text, column.tone(row)) if (text := column.text(row)) else ""
        elif column.due:
            html = self._ui.day(column.cell(row), column.due(row))
        else:
            html = _BLANK if column.is_blank(row) else escape(column.text(row))
        if url := column.link and column.link(row):
            html = f'<a href="{escape(url)}">{html}</a>'
        if note := column.note and column.note(row):
            html = f"{html}<small>{escape(note)}</small>"
        return html
