"""A list that goes on in the next worksheet, without its header."""

from dataclasses import replace
from datetime import date
from itertools import chain

from tahsil.files.layouts import HEADER_ROW_MAX
from tahsil.files.rows import Row, Table
from tahsil.files.sheets import Cell, Sheet, cell_text

_CELLS_MIN, _ROWS_COMPARED = 3, 200
_EMPTY, _WORDS, _FIGURES, _DAY = range(4)


def goes_on_in(table: Table, sheet: Sheet) -> bool:
    """Its first row is new and is built like one of the table's, and no header follows it."""
    top = [row for row in sheet.rows[:HEADER_ROW_MAX] if _pattern(row)]
    own = table.sheet.rows[table.header.index + 1 :]
    last = next(filter(_pattern, reversed(own)), None)
    if not top or last is None or Row(table, 0, last).is_total or top[0] in own:
        return False
    wide = [each for each in map(_pattern, top) if len(each) >= _CELLS_MIN]
    known = map(_pattern, chain(own[:_ROWS_COMPARED], own[-_ROWS_COMPARED:]))
    has_header = any(set(each.values()) == {_WORDS} for each in wide)
    return _pattern(top[0]) in wide and _pattern(top[0]) in known and not has_header


def joined(table: Table, sheet: Sheet) -> Table:
    """One table, so that a customer's group, a running balance or a total spans both sheets."""
    first = table.sheet
    both = replace(
        first, rows=first.rows + sheet.rows, joined=(*first.joined, (sheet.name, len(first.rows)))
    )
    return Table(table.place, both, table.header, table.layout, table.reading)


def _pattern(row: list[Cell]) -> dict[int, int]:
    """What each filled column holds."""
    return {at: kind for at, kind in enumerate(map(_kind, row)) if kind != _EMPTY}


def _kind(cell: Cell) -> int:
    if isinstance(cell, date):
        return _DAY
    if not (text := cell_text(cell)):
        return _EMPTY
    return _FIGURES if 2 * sum(map(str.isdigit, text)) >= len(text) else _WORDS
