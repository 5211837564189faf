"""Any statement, by what the file holds and not by its name."""

from tahsil.files.finding import columns_found
from tahsil.files.reading import Reading
from tahsil.files.sheets import is_sheet
from tahsil.files.sources import Source
from tahsil.files.statements.camt import is_camt, read_camt
from tahsil.files.statements.mt940 import is_mt940, read_mt940
from tahsil.files.statements.spreadsheet import LAYOUT, read_spreadsheet
from tahsil.files.statements.values import Statement


def read_statements(source: Source, reading: Reading) -> list[Statement]:
    if is_camt(source):
        return read_camt(source, reading)
    if is_mt940(source):
        return read_mt940(source, reading)
    if is_sheet(source):
        return read_spreadsheet(source, reading)
    raise source.wrong_type()


def likelihood(source: Source, reading: Reading) -> float:
    """From 0 to 1, how sure it is that the file is a bank statement."""
    if is_camt(source) or is_mt940(source):
        return 1.0
    columns = columns_found(source, LAYOUT, reading)
    if "balance" in columns and "description" in columns:
        return 0.8
    return 0.4 if columns else 0.0
