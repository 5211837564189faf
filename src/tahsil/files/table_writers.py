"""Writing a table as plain text, CSV or an Excel workbook, a row at a time."""

import csv
import io
import re
from collections.abc import Callable, Container, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice
from operator import call
from tempfile import TemporaryDirectory
from typing import IO, Any

from tahsil.core.days import ISTANBUL
from tahsil.core.i18n import language
from tahsil.core.money import to_major
from tahsil.core.text import fold
from tahsil.files.table import NUMERIC, Cell, Column, Kind, Row, Table, Totals, cell_text

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
SHEET_ROWS_MAX = 1_048_576
_ROWS_MEASURED = 200
_TEXT_ROWS_MEASURED = 5000
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_IN_HUNDREDTHS = (Kind.MONEY, Kind.AMOUNT)
_STARTS_A_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER_FORMATS = {
    Kind.TEXT: "@",
    Kind.CURRENCY: "@",
    Kind.MONEY: "#,##0.00",
    Kind.AMOUNT: "#,##0.00",
    Kind.DAY: r"dd\.mm\.yyyy",
    Kind.INSTANT: r"dd\.mm\.yyyy hh:mm",
    Kind.PERCENT: "0.0%",
}


def file_name(table: Table, extension: str) -> str:
    """An ASCII name, safe in a header and on any file system."""
    words = re.findall("[a-z0-9]+", fold(table.title))
    return f"{'-'.join(words)[:80] or 'tahsil'}.{extension}"


def widths_of(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, cells)) for cells in zip(*rows, strict=True)]


def aligner(widths: list[int], on_the_right: Container[int]) -> Callable[[Sequence[str]], str]:
    """Gives a row's line for a terminal, which no cell can control."""
    line = "  ".join(
        f"{{:{'>' if at in on_the_right else '<'}{width}}}" for at, width in enumerate(widths)
    )
    return lambda cells: _CONTROLS.sub(" ", line.format(*cells)).rstrip()


def write_text(table: Table, out: IO[bytes]) -> None:
    """Aligned for a terminal. The first rows set the widths, and nothing is ever cut short."""
    totals = Totals(table)
    rows = (table.as_text(row) for row in totals.rows())
    sample = [[column.title for column in table.columns], *islice(rows, _TEXT_ROWS_MEASURED)]
    total = totals.last_row() if len(sample) <= _TEXT_ROWS_MEASURED else None
    widths = widths_of([*sample, table.as_text(total)] if total else sample)
    align = aligner(widths, [at for at, each in enumerate(table.columns) if each.kind in NUMERIC])

    def write(cells: list[str]) -> None:
        out.write(f"{align(cells)}\n".encode())

    rule = ["─" * width for width in widths]
    out.write(f"{table.title}\n{_CONTROLS.sub(' ', table.subtitle)}\n\n".encode())
    for cells in chain([sample[0], rule], sample[1:], rows):
        write(cells)
    if total := totals.last_row():
        write(rule)
        write(table.as_text(total))


def write_csv(table: Table, out: IO[bytes]) -> None:
    """A header and the rows, spelled the way Excel reads them in the user's language."""
    turkish = language.get() == "tr"
    text = io.TextIOWrapper(out, encoding="utf-8-sig", newline="")
    try:
        writer = csv.writer(text, delimiter=";" if turkish else ",")
        writer.writerow(_as_plain_text(column.title) for column in table.columns)
        spellings = [_csv_spelling(column, turkish) for column in table.columns]
        writer.writerows(map(call, spellings, row) for row in table.rows)
    finally:
        text.detach()


def _csv_spelling(column: Column, turkish: bool) -> Callable[[Cell], str]:
    in_hundredths, point = column.kind in _IN_HUNDREDTHS, "," if turkish else "."

    def spell(cell: Cell) -> str:
        if cell is None or isinstance(cell, str):
            return _as_plain_text(cell) if cell else ""
        if isinstance(cell, date):
            is_iso = not (turkish or isinstance(cell, datetime))
            return cell.isoformat() if is_iso else cell_text(column, cell)
        return f"{to_major(int(cell)) if in_hundredths else Decimal(cell):f}".replace(".", point)

    return spell


def _as_plain_text(text: str) -> str:
    return f"'{text}" if _STARTS_A_FORMULA.match(text) else text


def write_xlsx(
    table: Table, out: IO[bytes], *, heading: bool = True, sheet_rows: int = SHEET_ROWS_MAX
) -> None:
    """Real numbers and dates under a frozen header. Rows past a sheet's limit start another.

    Without `heading`, the header is the first row, as other programs' imports expect.
    """
    import xlsxwriter

    totals = Totals(table)
    rows = totals.rows()
    sample = list(islice(rows, _ROWS_MEASURED))
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(out, options) as book:
            sheets = _Sheets(book, table, sample, heading, sheet_rows)
            for row in chain(sample, rows):
                sheets.add(row)
            sheets.finish(totals.last_row())


WRITERS: dict[str, Callable[[Table, IO[bytes]], None]] = {"csv": write_csv, "xlsx": write_xlsx}


class _Sheets:
    def __init__(
        self, book: Any, table: Table, sample: list[Row], heading: bool, sheet_rows: int
    ) -> None:
        self._book, self._table = book, table
        self._header_at = 3 if heading else 0
        self._last_at = sheet_rows - 2  # one row is kept for the total
        self._widths = _widths(table, sample)
        self._scaled = [each.kind in (*_IN_HUNDREDTHS, Kind.PERCENT) for each in table.columns]
        self._styles = self._column_styles({})
        self._start_sheet()

    def add(self, row: Row) -> None:
        if self._at == self._last_at:
            self._add_filter()
            self._start_sheet()
        self._write(row, self._styles)

    def finish(self, total: Row | None) -> None:
        self._add_filter()
        if total is not None:
            self._write([cell if cell is not None else "" for cell in total], self._total_styles())

    def _total_styles(self) -> list[Any]:
        return self._column_styles({"bold": True, "top": 1, "bg_color": "#F3F1EC"})

    def _column_styles(self, look: dict[str, object]) -> list[Any]:
        return [
            self._book.add_format({"num_format": _number_format(column), **_align(column), **look})
            for column in self._table.columns
        ]

    def _start_sheet(self) -> None:
        book, table = self._book, self._table
        name = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", table.title)[:26].strip() or "Tahsil"
        count = len(book.worksheets())
        sheet = self._sheet = book.add_worksheet(f"{name} {count + 1}" if count else name)
        self._at = self._header_at
        if self._header_at:
            sheet.write_string(0, 0, table.title, book.add_format({"bold": True, "font_size": 14}))
            sheet.write_string(1, 0, table.subtitle, book.add_format({"font_color": "#5F6368"}))
        look = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#0F5F5C"}
        for at, column in enumerate(table.columns):
            sheet.set_column(at, at, self._widths[at])
            sheet.write_string(self._at, at, column.title, book.add_format(look))
        sheet.freeze_panes(self._at + 1, 0)
        sheet.repeat_rows(self._at)
        sheet.set_paper(9)  # A4
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.ignore_errors({"number_stored_as_text": f"A1:XFD{SHEET_ROWS_MAX}"})

    def _add_filter(self) -> None:
        self._sheet.autofilter(self._header_at, 0, self._at, len(self._table.columns) - 1)

    def _write(self, row: Row, styles: list[Any]) -> None:
        sheet, self._at = self._sheet, self._at + 1
        for at, (cell, style) in enumerate(zip(row, styles, strict=False)):
            if cell is None:
                continue
            if cell == "":
                sheet.write_blank(self._at, at, None, style)
            elif isinstance(cell, str):
                sheet.write_string(self._at, at, cell, style)
            elif isinstance(cell, date):
                sheet.write_datetime(self._at, at, _on_the_wall_clock(cell), style)
            else:
                sheet.write_number(self._at, at, cell / 100 if self._scaled[at] else cell, style)


def _on_the_wall_clock(moment: date) -> date:
    if isinstance(moment, datetime):
        return moment.astimezone(ISTANBUL).replace(tzinfo=None)
    return moment


def _number_format(column: Column) -> str:
    if column.kind is not Kind.NUMBER:
        return _NUMBER_FORMATS[column.kind]
    return "General" if column.places is None else f"#,##0.{'0' * column.places}".rstrip(".")


def _align(column: Column) -> dict[str, str]:
    return {"align": "right" if column.kind in NUMERIC else "left"}


def _widths(table: Table, sample: list[Row]) -> list[int]:
    """Wide enough for the first rows. Money gets room for a total, or Excel shows ####."""
    texts = [[column.title for column in table.columns], *map(table.as_text, sample)]
    return [
        min(60, max(18 if column.kind in _IN_HUNDREDTHS else 12, max(map(len, cells)) + 4))
        for column, cells in zip(table.columns, zip(*texts, strict=True), strict=True)
    ]
