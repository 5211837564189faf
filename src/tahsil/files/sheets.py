"""Workbooks, web pages saved as workbooks and CSV, all as rows of cells."""

import csv
import io
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import islice
from weakref import WeakKeyDictionary

import python_calamine as calamine
from lxml import etree

from tahsil.core.days import format_day
from tahsil.core.errors import Refusal, TooLarge
from tahsil.core.i18n import _
from tahsil.core.money import format_number
from tahsil.files import extents
from tahsil.files.markup import XML_BYTES_MAX, Element, parse_xml
from tahsil.files.sources import MEGABYTE, Source, require_size

Cell = str | int | float | bool | date | datetime | time | timedelta | calamine.CellError

ROWS_MAX = 500_000
CELLS_MAX = 10_000_000
WORKBOOK_BYTES_MAX = 500 * MEGABYTE

_COLUMNS_MAX = 16_384
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\ufeff]")
# How programs keep Excel from taking 0012345 for a number, or a name for a formula.
_KEPT_AS_TEXT = re.compile('\'([-+=@0-9].*)|="([^"]*)"')
_DECIMALS = re.compile(r"[0-9]([.,])[0-9]{2}$")
_EXCEL_2003 = "{urn:schemas-microsoft-com:office:spreadsheet}"


@dataclass
class Sheet:
    name: str
    rows: list[list[Cell]]
    # Delimited text, where a stray separator shifts every later cell of its row.
    delimited: bool = False
    # Delimited text that is not Unicode, and may be in another code page than it was read in.
    in_code_page: bool = False
    # The text stops in the middle of its last row.
    cut_short: bool = False
    # The text stops at a number that lacks the decimals of the one above it.
    loses_decimals: bool = False
    # The sheets that were joined on below this one: each one's name, and the rows above it.
    joined: list[tuple[str, int]] = field(default_factory=list)


# Telling what a file holds, and then reading it, parses it once.
_sheets: WeakKeyDictionary[Source, list[Sheet]] = WeakKeyDictionary()


def is_sheet(source: Source) -> bool:
    if source.format == "xml":
        return source.mentions(_EXCEL_2003.strip("{}"), within=4096)
    if source.format in ("html", "text"):
        return bool(source.text)
    return source.format in ("xlsx", "xls")


def read_sheets(source: Source) -> list[Sheet]:
    """The visible sheets. `rows[0][0]` is cell A1, and an empty cell is `""`."""
    if source not in _sheets:
        if not is_sheet(source):
            raise source.wrong_type()
        readers = {"text": _delimited, "html": _web_page, "xml": _excel_2003}
        _sheets[source] = list(readers.get(source.format, _workbook)(source))
    return _sheets[source]


def cell_text(cell: Cell) -> str:
    """A cell as one clean line. A number that stands for a code loses its `.0`."""
    if isinstance(cell, str):
        if cell.isascii() and cell.isalnum():
            return cell
        if not cell.isprintable():
            cell = _INVISIBLE.sub("", cell)
        cell = unicodedata.normalize("NFC", " ".join(cell.split()))
        if cell.startswith(("'", "=")) and (kept := _KEPT_AS_TEXT.fullmatch(cell)):
            return (kept[1] or kept[2] or "").strip()
        return cell
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime):
        return f"{format_day(cell)} {cell:%H:%M:%S}"
    if isinstance(cell, date):
        return format_day(cell)
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _require_extent(source: Source, rows: int, cells: int) -> None:
    if rows > ROWS_MAX or cells > CELLS_MAX:
        message = _(
            "{file} has more than {rows} rows or {cells} cells. "
            "Split it, or delete stray cells far from the table.",
            file=source.name,
            rows=format_number(ROWS_MAX),
            cells=format_number(CELLS_MAX),
        )
        raise TooLarge(message)


def _bounded(source: Source, rows: Iterable[list[Cell]]) -> list[list[Cell]]:
    kept, cells = [], 0
    for row in rows:
        kept.append(row)
        cells += len(row)
        _require_extent(source, len(kept), cells)
    return kept


def _workbook(source: Source) -> Iterator[Sheet]:
    _measure(source)
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(source.data)) as workbook:
            cells = 0
            for about in workbook.sheets_metadata:
                is_grid = about.typ == calamine.SheetTypeEnum.WorkSheet
                if not is_grid or about.visible != calamine.SheetVisibleEnum.Visible:
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                last_row, last_column = sheet.end or (0, 0)
                cells += (last_row + 1) * (last_column + 1)
                _require_extent(source, last_row + 1, cells)
                yield Sheet(about.name, sheet.to_python(False, preserve_errors=True))  # type: ignore[arg-type]
    except calamine.PasswordError:
        raise source.locked() from None
    except calamine.CalamineError:
        raise source.damaged() from None
    except BaseException as error:
        # The Rust reader panics on some damaged files, and a panic is no `Exception`.
        if type(error).__name__ != "PanicException":
            raise
        raise source.damaged() from None


def _measure(source: Source) -> None:
    try:
        if source.format == "xls":
            found = list(extents.of_xls(source.data))
        else:
            with source.archive() as archive:
                expanded = sum(member.file_size for member in archive.infolist())
                require_size(source.name, expanded, WORKBOOK_BYTES_MAX)
                found = list(extents.of_xlsx(archive))
    except extents.Unmeasurable:
        raise source.damaged() from None
    cells = 0
    for rows, columns in found:
        cells += rows * columns
        _require_extent(source, rows, cells)


def _delimited(source: Source) -> Iterator[Sheet]:
    text = source.text
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""),
        delimiter=_separator(text[:65536]),
        skipinitialspace=True,
        strict=True,
    )
    try:
        # Names and dates repeat down a column, and one copy of each is enough.
        rows = _bounded(source, (list(map(sys.intern, row)) for row in reader))
    except csv.Error:
        message = _(
            "{file} is damaged or cut short: a quotation mark at or before line {line} "
            "has no partner.",
            file=source.name,
            line=reader.line_num,
        )
        raise Refusal(message) from None
    sheet = Sheet("", rows, delimited=True, in_code_page=len(text) == len(source.data))
    if len(rows) > 1 and rows[-2] and text[-1] not in "\r\n":
        sheet.cut_short = len(rows[-1]) < len(rows[-2])
        above, last = (_DECIMALS.search(str(row[-1])) for row in rows[-2:])
        sheet.loses_decimals = bool(above and not (last and last[1] == above[1]))
    yield sheet


def _separator(head: str) -> str:
    """The one that splits most lines alike. Titles and decimal commas mislead `csv.Sniffer`."""
    lines = re.sub(r'"[^"]*"', "", head).splitlines()

    def lines_alike(separator: str) -> int:
        counts = Counter(line.count(separator) for line in islice(lines, 200) if separator in line)
        return max(counts.values(), default=0)

    return max(";\t,|", key=lines_alike)


def _web_page(source: Source) -> Iterator[Sheet]:
    require_size(source.name, len(source.data), XML_BYTES_MAX)
    text = source.text
    if text.lower().count("<table") > text.lower().count("</table"):
        raise source.damaged()
    page = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8"))
    if page is None:
        raise source.damaged()
    for line_break in page.iter("br"):
        line_break.tail = f" {line_break.tail or ''}"
    yield Sheet("", _bounded(source, _web_rows(page)))


def _web_rows(page: Element) -> Iterator[list[Cell]]:
    # The last row that a cell from above still covers, by column.
    covered: dict[int, int] = {}
    innermost = (row for row in page.iter("tr") if row.find(".//tr") is None)
    for number, row in enumerate(innermost):
        cells: list[Cell] = []
        for cell in row.iter("td", "th"):
            while covered.get(len(cells), -1) >= number:
                cells.append("")
            width, height = _count(cell, "colspan"), _count(cell, "rowspan")
            if len(cells) + width > _COLUMNS_MAX:
                break
            if height > 1:
                spanned = range(len(cells), len(cells) + width)
                covered |= dict.fromkeys(spanned, number + height - 1)
            cells += [_all_text(cell), *[""] * (width - 1)]
        yield cells


def _excel_2003(source: Source) -> Iterator[Sheet]:
    for sheet in parse_xml(source).iter(f"{_EXCEL_2003}Worksheet"):
        rows = map(_excel_2003_row, sheet.iter(f"{_EXCEL_2003}Row"))
        yield Sheet(sheet.get(f"{_EXCEL_2003}Name", ""), _bounded(source, rows))


def _excel_2003_row(row: Element) -> list[Cell]:
    cells: list[Cell] = []
    for cell in islice(row.iter(f"{_EXCEL_2003}Cell"), _COLUMNS_MAX):
        cells += [""] * (_count(cell, f"{_EXCEL_2003}Index") - 1 - len(cells))
        data = cell.find(f"{_EXCEL_2003}Data")
        text = "" if data is None else _all_text(data)
        is_number = data is not None and data.get(f"{_EXCEL_2003}Type") == "Number"
        cells.append(float(text) if is_number and re.fullmatch(r"-?\d+(\.\d+)?", text) else text)
        if len(cells) < _COLUMNS_MAX:
            cells += [""] * _count(cell, f"{_EXCEL_2003}MergeAcross", 0)
    return cells


def _all_text(element: Element) -> str:
    return "".join(map(str, element.itertext())).strip()


def _count(element: Element, attribute: str, default: int = 1) -> int:
    written = element.get(attribute, "").strip()
    if not (written.isdecimal() and len(written) < 6):
        return default
    return max(default, min(int(written), _COLUMNS_MAX))
