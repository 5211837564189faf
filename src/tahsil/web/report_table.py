"""One page of a report's rows, sorted as the address asks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from tahsil.core.i18n import _
from tahsil.core.text import sort_key
from tahsil.files.table import NUMERIC, Column, Kind, Row, Table, Totals
from tahsil.reports.chart import Link
from tahsil.reports.report import Answer, Overview
from tahsil.web.charts import url_of

ROWS_PER_PAGE = 50
# To save width on screen, a column on the left is written small beneath the one on the right.
_BENEATH = {"code": "name", "account_name": "account", "document": "number"}


@dataclass(frozen=True)
class Heading:
    title: str
    is_number: bool
    direction: str | None  # how the rows are sorted by it now
    sort: str | None  # what a click asks for


@dataclass(frozen=True)
class Box:
    text: str
    classes: str
    url: str | None
    note: str


@dataclass(frozen=True)
class Sheet:
    headings: list[Heading]
    rows: list[list[Box]]
    total: list[Box]
    summary: str
    has_more: bool


def sheet(answer: Answer, overview: Overview, sort: str, page: int) -> Sheet:
    table, skipped = answer.table, (page - 1) * ROWS_PER_PAGE
    total: Row | None
    if overview.totals is None:
        totals = Totals(table)
        table, total = replace(table, rows=list(totals.rows())), totals.last_row()
    else:
        total = [overview.totals.get(column.key) for column in table.columns]
    if answer.sorts is None:
        table = replace(table, rows=_sorted(table, sort))
    rows = list(islice(table.rows, skipped, skipped + ROWS_PER_PAGE + 1))
    on_page = rows[:ROWS_PER_PAGE]
    shown = _shown(table, on_page)
    return Sheet(
        [_heading(table.columns[at], sort, answer.sorts) for at in shown],
        [_boxes(table, row, shown, answer.links(row)) for row in on_page],
        _boxes(table, [None, *total[1:]], shown, {}) if total else [],
        _("Rows {first}–{last}", first=skipped + 1, last=skipped + len(on_page)),
        len(rows) > ROWS_PER_PAGE,
    )


def _sorted(table: Table, sort: str) -> Iterable[Row]:
    """Empty cells come last either way."""
    keys = [column.key for column in table.columns]
    if not sort or sort.removeprefix("-") not in keys:
        return table.rows
    rows, at = list(table.rows), keys.index(sort.removeprefix("-"))

    def value(row: Row) -> Any:
        return sort_key(cell) if isinstance(cell := row[at], str) else cell

    filled = sorted((r for r in rows if r[at] is not None), key=value, reverse=sort[0] == "-")
    return filled + [row for row in rows if row[at] is None]


def _shown(table: Table, rows: list[Row]) -> dict[int, int | None]:
    """The columns on screen, each with the one beneath it. An amount shows its own currency."""
    place = {column.key: at for at, column in enumerate(table.columns)}
    beneath = {place[up]: place[low] for low, up in _BENEATH.items() if {low, up} <= place.keys()}
    return {
        at: beneath.get(at)
        for at, column in enumerate(table.columns)
        if column.kind is not Kind.CURRENCY
        and at not in beneath.values()
        and (not column.optional or any(row[at] for row in rows))
    }


def _heading(column: Column, sort: str, own_sorts: Sequence[str] | None) -> Heading:
    key, is_number = column.key, column.kind in NUMERIC
    if not key or (own_sorts is not None and key not in own_sorts):
        return Heading(column.title, is_number, None, None)
    direction = {key: "ascending", f"-{key}": "descending"}.get(sort)
    descends = direction == "ascending" if direction else is_number
    return Heading(column.title, is_number, direction, f"-{key}" if descends else key)


def _boxes(
    table: Table, row: Row, shown: Mapping[int, int | None], links: Mapping[str, Link]
) -> list[Box]:
    texts, boxes = table.as_text(row), []
    for at, note_at in shown.items():
        column = table.columns[at]
        is_nothing = row[at] == 0 and column.kind in (Kind.MONEY, Kind.AMOUNT)
        classes = "num" if column.kind in NUMERIC else f"report-{column.kind.name.lower()}"
        link = None if is_nothing else links.get(column.key)
        text, note = texts[at], "" if note_at is None else texts[note_at]
        if is_nothing:
            text, classes = "—", f"{classes} muted"
        elif not text:
            text, note = note, ""
        boxes.append(Box(text, f"{classes} is-{column.key}", url_of(link) if link else None, note))
    return boxes
