"""Finding the tables of one layout in a file, and saying why there is none."""

import re
from decimal import Decimal
from itertools import islice

from tahsil.core.i18n import _
from tahsil.core.money import format_number
from tahsil.core.spelling import fault_in_letters
from tahsil.core.text import compact
from tahsil.files.continuing import Joiner
from tahsil.files.layouts import HEADER_ROW_MAX, Layout, find_header, signature
from tahsil.files.reading import Place, Reading, Shape
from tahsil.files.rows import Table
from tahsil.files.sheets import Cell, Sheet, cell_text, column_letter, is_sheet, read_sheets
from tahsil.files.sources import Source

_SAMPLE_ROWS = 5


def find_tables(source: Source, layout: Layout, reading: Reading) -> list[Table]:
    """The best table in the file, and those on other sheets that have the same columns.

    Where there is none, the missing columns are reported to `reading` and the list is empty.
    """
    sheets = read_sheets(source)
    named = len(sheets) > 1
    if (wanted := reading.hints.sheet) and named:
        names = ", ".join(sheet.name for sheet in sheets)
        sheets = [sheet for sheet in sheets if compact(sheet.name) == compact(wanted)]
        if not sheets:
            message = _("There is no sheet “{sheet}”, only: {names}.", sheet=wanted, names=names)
            reading.error(Place(source.name), message)
            return []
    tables = _tables(sheets, source.name, named, layout, reading)
    if not tables:
        reading.error(Place(source.name), _("No table was found in the file."))
        return []
    best = max(tables, key=lambda table: (not layout.missing(table.columns), len(table.columns)))
    reading.shapes.append(_shape(best, [sheet.name for sheet in read_sheets(source)]))
    if not _is_usable(best):
        return []
    kept = [
        t
        for t in tables
        if t is best or (t.columns.keys() == best.columns.keys() and _is_usable(t))
    ]
    for table in tables:
        if table not in kept and not layout.missing(table.columns):
            message = _("This sheet has other columns and was not read. Choose it (--sheet).")
            reading.warn(table.place, message)
    _report_headless(sheets, tables, kept, best)
    return kept


def _tables(
    sheets: list[Sheet], file: str, named: bool, layout: Layout, reading: Reading
) -> list[Table]:
    tables: list[Table] = []
    joiner: Joiner | None = None
    follows = False  # no other sheet stands between this one and the joiner's table
    for sheet in filter(lambda sheet: sheet.rows, sheets):
        header = find_header(sheet, layout, reading.hints)
        is_complete = header and not layout.missing(header.columns)
        if joiner and header and is_complete and joiner.is_data(sheet, header):
            header, is_complete = None, False
        follows = bool(follows and not is_complete and joiner and joiner.join(sheet))
        if header and not follows:
            place = Place(file, sheet.name if named else "")
            tables.append(Table(place, sheet, header, layout, reading))
            if is_complete:
                joiner, follows = Joiner(tables[-1]), True
    return tables


def _report_headless(
    sheets: list[Sheet], tables: list[Table], kept: list[Table], best: Table
) -> None:
    """Rows that may belong to the list are never left out with a mere warning."""
    reading, joiner = best.reading, Joiner(best)
    headed = {table.sheet.name for table in tables if not best.layout.missing(table.columns)}
    joined = {name: table in kept for table in tables for name, _rows_above in table.sheet.joined}
    for sheet in (sheet for sheet in sheets if sheet.name not in headed):
        place = Place(best.place.file, sheet.name)
        if joined.get(sheet.name):
            message = _("This sheet has no header, and was read as the rest of the one before it.")
            reading.warn(place, message)
        elif sheet.name not in joined and joiner.may_lack_rows_of(sheet):
            message = _(
                "This sheet has no header, but its rows look like those of “{sheet}”. "
                "To read them, copy the header row above them. "
                "To leave them out, hide this sheet or choose the other (--sheet).",
                sheet=best.sheet.name,
            )
            reading.error(place, message)
        elif _may_continue(best, sheet):
            reading.warn(place, _("This sheet has no header that Tahsil knows and was not read."))


def _may_continue(table: Table, sheet: Sheet) -> bool:
    """Its rows are about as wide as the table's, which those of a cover sheet are not."""
    widths = (sum(cell != "" for cell in row) for row in sheet.rows[:HEADER_ROW_MAX])
    return any(2 * width > sum(map(bool, table.header.texts)) for width in widths)


def columns_found(source: Source, layout: Layout, reading: Reading) -> dict[str, int]:
    """The columns of the file's best table of this layout; empty if it has none."""
    sheets = read_sheets(source) if is_sheet(source) else []
    headers = (find_header(sheet, layout, reading.hints) for sheet in sheets)
    usable = [h.columns for h in headers if h and not layout.missing(h.columns)]
    return max(usable, key=len, default={})


def _is_usable(table: Table) -> bool:
    header, layout, error = table.header, table.layout, table.reading.error
    place = table.place._replace(row=header.index + 1)
    headers = ", ".join(text for text in header.texts if text)[:400]
    faults = filter(None, map(fault_in_letters, header.texts))
    if table.sheet.in_code_page and (fault := next(faults, None)):
        error(place, fault)
        return False
    for name in header.unknown:
        error(place, _("No column is named “{name}”, only: {names}.", name=name, names=headers))
    missing = [] if header.unknown else layout.missing(table.columns)
    if missing and sum(map(bool, header.texts)) == 1 and re.search(r"([;,\t|]).+\1", headers):
        message = _(
            "All the columns stand in one cell. Import the original CSV file, "
            "or split them in Excel (Data, Text to Columns)."
        )
        error(place, message)
        return False
    for group in missing:
        message = _(
            "No column was found for “{label}” among: {names}. "
            "Say which it is (--map {key}=COLUMN).",
            label=_(layout.by_key[group[0]].label),
            names=headers,
            key=group[0],
        )
        error(place, message)
    needed = {key for group in layout.required for key in group}
    doubled = [key for key in header.doubled if key in needed or layout.by_key[key].type != "text"]
    for key in doubled:
        message = _(
            "Two columns are named “{name}”. Choose one by its letter (--map {key}={letter}).",
            name=table.heading(key),
            key=key,
            letter=column_letter(table.columns[key]),
        )
        error(place, message)
    return not (header.unknown or missing or doubled)


def _example(cell: Cell) -> str:
    if isinstance(cell, float) and abs(cell) < 1e15 and not cell.is_integer():
        return format_number(Decimal(f"{cell:.15g}"))
    return cell_text(cell)[:80]


def _shape(table: Table, sheet_names: list[str]) -> Shape:
    header, rows = table.header, table.sheet.rows
    below = (list(map(_example, row)) for row in islice(rows, header.index + 1, None))
    return Shape(
        place=table.place._replace(row=header.index + 1),
        signature=signature(rows[header.index]),
        headers=header.texts,
        columns=table.columns,
        sample=list(islice(filter(any, below), _SAMPLE_ROWS)),
        sheet_names=sheet_names,
    )
