"""A list that goes on in the next worksheet, without its header."""

from dataclasses import replace
from datetime import date
from itertools import chain

from tahsil.files.layouts import HEADER_ROW_MAX
from tahsil.files.rows import Row, Table
from tahsil.files.sheets import Cell, Sheet, cell_text

_CELLS_MIN, _ROWS_COMPARED = 3, 200
_EMPTY, _WORDS, _FIGURES, _DAY = range(4)


class Joiner:
    """Makes one table of them, so that a group, a running balance or a total spans the sheets."""

    def __init__(self, table: Table) -> None:
        self._table, self._start = table, table.header.index + 1
        self._seen: set[tuple[str, ...]] = set()
        self._seen_through = self._start

    def join(self, sheet: Sheet) -> bool:
        """False, and nothing is changed, unless `sheet` is plainly the rest of the table."""
        top = [row for row in sheet.rows[:HEADER_ROW_MAX] if _pattern(row)]
        if not (top and self._fits(top)) or self._is_finished() or self._has(top[0]):
            return False
        table = self._table
        if not table.sheet.joined:  # the file's own sheets are read again for other layouts
            table.sheet = replace(table.sheet, rows=list(table.sheet.rows), joined=[])
        table.sheet.joined.append((sheet.name, len(table.sheet.rows)))
        table.sheet.rows += sheet.rows
        return True

    def _fits(self, top: list[list[Cell]]) -> bool:
        """The first row is built like one of the table's, and no header follows it."""
        rows, start, first = self._table.sheet.rows, self._start, _pattern(top[0])
        wide = [each for each in map(_pattern, top) if len(each) >= _CELLS_MIN]
        if first not in wide or any(set(each.values()) == {_WORDS} for each in wide):
            return False
        end = max(start, len(rows) - _ROWS_COMPARED)
        return first in map(_pattern, chain(rows[start : start + _ROWS_COMPARED], rows[end:]))

    def _is_finished(self) -> bool:
        last = next(filter(_pattern, reversed(self._table.sheet.rows)))
        return Row(self._table, 0, last).is_total

    def _has(self, row: list[Cell]) -> bool:
        """A copy of the list would bring every debt in twice."""
        rows = self._table.sheet.rows
        self._seen.update(map(_texts, rows[self._seen_through :]))
        self._seen_through = len(rows)
        return _texts(row) in self._seen


def _texts(row: list[Cell]) -> tuple[str, ...]:
    return tuple(filter(None, map(cell_text, row)))


def _pattern(row: list[Cell]) -> dict[int, int]:
    """What each filled column holds."""
    return {at: kind for at, kind in enumerate(map(_kind, row)) if kind != _EMPTY}


def _kind(cell: Cell) -> int:
    if isinstance(cell, date):
        return _DAY
    if not (text := cell_text(cell)):
        return _EMPTY
    return _FIGURES if 2 * sum(map(str.isdigit, text)) >= len(text) else _WORDS
