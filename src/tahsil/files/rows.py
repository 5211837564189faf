"""A sheet's rows as typed values, with every problem noted at its row and column."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import TypeVar

from tahsil.core import spelling
from tahsil.core.days import require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.text import fold
from tahsil.files.filler import Filler
from tahsil.files.layouts import Header, Layout
from tahsil.files.reading import Place, Reading
from tahsil.files.records import Party
from tahsil.files.sheets import Cell, Sheet, cell_text, column_letter

T = TypeVar("T")

_EXCEL_EPOCH = date(1899, 12, 30)
# The accounting format shows a zero as a dash beside the currency.
_NOTHING = frozenset(
    {"", "-", "--", "–", "—"}
    | {form.format(unit) for unit in ("₺", "TL", "$", "€") for form in ("- {}", "{} -", "{}-")}
)
_PLAIN_AMOUNT = re.compile(r"-?(?:[1-9][0-9]{0,2}(?:\.[0-9]{3}){1,2}|[0-9]{1,10}),[0-9]{2}")
_SIDE = re.compile(r"(?=.*[0-9])(.*?) ?\(?\b([AB])\)?")
_SERIAL_DAY = re.compile(r"[0-9]{5}(?:[.,][0-9]+)?")
_TOTAL = re.compile(r"\b(?:(?:ara|genel)?toplam(?:i|lar|lari)?|(?:sub)?totals?|yekun)\b")


@lru_cache(maxsize=256)
def currency_of_heading(heading: str) -> str | None:
    named = map(spelling.currency_named, re.findall(r"\w+|[₺$€£]", heading))
    return next(filter(None, named), None)


class Table:
    def __init__(
        self, place: Place, sheet: Sheet, header: Header, layout: Layout, reading: Reading
    ) -> None:
        self.place, self.sheet, self.header = place, sheet, header
        self.layout, self.reading = layout, reading
        self.columns = header.columns
        self.days: dict[tuple[str, Cell], date] = {}
        self.parties: dict[tuple[Cell, ...], Party] = {}
        self._settled: dict[str, object] = {}

    @property
    def titles(self) -> list[list[str]]:
        """The filled cells of each row above the header."""
        rows = self.sheet.rows[: self.header.index]
        return [texts for row in rows if (texts := [t for t in map(cell_text, row) if t])]

    def __iter__(self) -> Iterator["Row"]:
        """The rows below the header that may hold data."""
        rows, start = self.sheet.rows, self.header.index + 1
        width, filler = len(rows[self.header.index]), Filler(self.sheet, self.header)
        for index, cells in enumerate(islice(rows, start, None), start):
            if not filler.has(index, cells):
                row = Row(self, index + 1, cells)
                if not self.sheet.delimited or self._is_whole(row, width):
                    yield row

    def _is_whole(self, row: "Row", width: int) -> bool:
        if len(row.cells) > width and any(map(cell_text, row.cells[width:])):
            row.error(None, _("The row has more cells than the header. Is a separator unquoted?"))
            return False
        is_last = row.number == len(self.sheet.rows)
        if is_last and self.sheet.cut_short and not (row.is_note or row.is_total):
            row.error(None, _("The file stops in the middle of this row. Save it again."))
            return False
        if is_last and self.sheet.loses_decimals:
            row.warn(None, _("The file may be cut short: check the last amount of this row."))
        return True

    def place_of(self, number: int, column: str = "") -> Place:
        """`number` counts on through joined sheets, where a person counts in each anew."""
        if passed := bisect_left(self.sheet.joined, number, key=itemgetter(1)):
            name, rows_above = self.sheet.joined[passed - 1]
            return Place(self.place.file, name, number - rows_above, column)
        return Place(self.place.file, self.place.sheet, number, column)

    def unread(self, like: str) -> list[int]:
        """The columns that no field was found in, and whose folded header fits this pattern."""
        taken, headers = self.columns.values(), enumerate(self.header.texts)
        return [at for at, text in headers if at not in taken and re.search(like, fold(text))]

    def heading(self, key: str) -> str:
        position = self.columns.get(key)
        if position is None:
            return _(self.layout.by_key[key].label)
        return self.header.texts[position] or column_letter(position)

    def currency_of(self, key: str) -> str | None:
        """The currency that a header names, as in `Tutar (USD)`."""
        return currency_of_heading(self.heading(key)) if key in self.columns else None

    def decimal_mark(self, key: str) -> str | None:
        def mark(text: str) -> str | None:
            return spelling.decimal_mark_in(text.rstrip("(AB) "))

        types = ("amount", "balance", "number")
        return self.reading.hints.decimal_mark or self._settle(key, types, mark)

    def day_first(self, key: str) -> bool | None:
        told = self.reading.hints.day_first
        return self._settle(key, ("day",), spelling.day_first_in) if told is None else told

    def _settle(
        self, key: str, types: tuple[str, ...], proof: Callable[[str], T | None]
    ) -> T | None:
        """What the column's clear cells agree on or, if it has none, those of its like."""
        if key not in self._settled:
            shown = self._proofs([key], proof)
            alike = [other for other in self.columns if self.layout.by_key[other].type in types]
            shown = shown or self._proofs(alike, proof)
            self._settled[key] = shown.pop() if len(shown) == 1 else None
        return self._settled[key]  # type: ignore[return-value]

    def _proofs(self, keys: list[str], proof: Callable[[str], T | None]) -> set[T]:
        positions, rows = [self.columns[key] for key in keys], self.sheet.rows
        below = islice(rows, self.header.index + 1, None)
        cells = (row[position] for row in below for position in positions if position < len(row))
        texts = {cell for cell in cells if isinstance(cell, str)}
        return {shown for text in texts if (shown := proof(cell_text(text))) is not None}


class Row:
    """A typed getter gives None for an empty cell, and also for a bad one, which it reports."""

    __slots__ = ("_columns", "_reported", "_silent", "cells", "failed", "number", "table")

    def __init__(self, table: Table, number: int, cells: list[Cell], silent: bool = False) -> None:
        self.table, self.number, self.cells, self._silent = table, number, cells, silent
        self._columns, self.failed = table.columns, False
        self._reported: tuple[str | None, ...] = ()

    def quietly(self) -> "Row":
        """The same row, to look at without reporting its problems."""
        return Row(self.table, self.number, self.cells, silent=True)

    def place(self, key: str | None = None) -> Place:
        return self.table.place_of(self.number, self.table.heading(key) if key else "")

    def error(self, key: str | None, message: str) -> None:
        """A cell's first error is reported, however often the cell is read."""
        if not self._silent and (key is None or key not in self._reported):
            self.table.reading.error(self.place(key), message)
        self._reported += (key,)
        self.failed = True

    def warn(self, key: str | None, message: str) -> None:
        if not self._silent:
            self.table.reading.warn(self.place(key), message)

    @property
    def texts(self) -> list[str]:
        """Every filled cell, mapped or not."""
        return [text for text in map(cell_text, self.cells) if text]

    @property
    def is_total(self) -> bool:
        """It says so and has no date. A firm may be called Total, so check what else it lacks."""
        columns = self.table.layout.by_key
        dated = (self.text(key) for key in self.table.columns if columns[key].type == "day")
        if any(character.isdigit() for text in dated for character in text):
            return False
        return any(_TOTAL.search(fold(cell)) for cell in self.cells if isinstance(cell, str))

    @property
    def is_note(self) -> bool:
        """Words alone in their row: a heading or a footnote."""
        texts = self.texts
        return len(texts) == 1 and sum(map(str.isdigit, texts[0])) < len(texts[0]) / 2

    def first_filled(self, positions: list[int]) -> str | None:
        """The header of the first of these columns in which this row has more than a zero."""
        cells = ((at, cell_text(self.cells[at])) for at in positions if at < len(self.cells))
        return next((self.table.header.texts[at] for at, t in cells if t.strip("0.,-–— ")), None)

    def cell(self, key: str) -> Cell:
        try:
            return self.cells[self._columns[key]] if key in self._columns else ""
        except IndexError:  # a line of text may stop before its empty cells
            return ""

    def text(self, key: str, *, required: bool = False) -> str:
        text = cell_text(self.cell(key)) if key in self._columns else ""
        if text not in _NOTHING:
            return text
        if required:
            self.error(key, _("The cell is empty."))
        return ""

    def amount(self, key: str, *, required: bool = False) -> int | None:
        """Kuruş, rounded half up as the sheet shows them."""
        if key not in self._columns and not required:
            return None
        cell = self.cell(key)
        # Nearly every cell is plainly whole kuruş, or plainly empty.
        if type(cell) is float:
            if -1e10 < cell < 1e10 and -0.1 < cell * 100 - (kurus := round(cell * 100)) < 0.1:
                return kurus
        elif isinstance(cell, str):
            if not (cell or required):
                return None
            if _PLAIN_AMOUNT.fullmatch(cell):
                return int(cell.replace(".", "").replace(",", ""))
        value = self.decimal(key, required=required)
        try:
            return None if value is None else spelling.checked_minor(value)
        except Refusal as refusal:
            self.error(key, refusal.message)
            return None

    def decimal(self, key: str, *, required: bool = False) -> Decimal | None:
        if key not in self._columns and not required:
            return None
        cell = self.cell(key)
        if (type(cell) is float and math.isfinite(cell)) or type(cell) is int:
            # Excel keeps fifteen digits; what follows them is binary noise.
            return Decimal(f"{cell:.15g}")
        text = self.text(key, required=required)
        if not text:
            return None
        sign = 1
        if self.table.layout.by_key[key].type == "balance" and (side := _SIDE.fullmatch(text)):
            text, sign = side[1].lstrip("-"), -1 if side[2] == "A" else 1
        text = text.strip("% ") if self.table.layout.by_key[key].type == "number" else text
        try:
            try:
                return sign * spelling.read_decimal(text, None)
            except Refusal:
                return sign * spelling.read_decimal(text, self.table.decimal_mark(key))
        except Refusal as refusal:
            self.error(key, refusal.message)
            return None

    def day(self, key: str, *, required: bool = False) -> date | None:
        cell = self.cell(key)
        cell = cell if isinstance(cell, (str, date)) else cell_text(cell)
        if day := self.table.days.get((key, cell)):
            return day
        text = self.text(key, required=required)
        if not text:
            return None
        try:
            if isinstance(cell, date):
                day = cell.date() if isinstance(cell, datetime) else cell
            elif _SERIAL_DAY.fullmatch(text):
                day = _EXCEL_EPOCH + timedelta(days=int(text[:5]))
            else:
                day = spelling.read_day(text, self.table.day_first(key))
            require_plausible(day)
        except Refusal as refusal:
            self.error(key, refusal.message)
            return None
        self.table.days[key, cell] = day
        return day

    def currency(self, key: str, *amount_keys: str) -> str | None:
        """From the currency column, else from beside the amounts, else from their headers."""
        if text := self.text(key):
            try:
                return spelling.parse_currency(text)
            except Refusal as refusal:
                self.error(key, refusal.message)
                return None
        for amount_key in amount_keys:
            cell = self.cell(amount_key)
            may_name_one = isinstance(cell, str) and cell.strip("0123456789.,-")
            beside = spelling.currency_in(cell_text(cell)) if may_name_one else None
            if code := beside or self.table.currency_of(amount_key):
                return code
        return None
