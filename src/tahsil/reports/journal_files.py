"""The journal as a file for the accountant."""

from typing import IO

from tahsil.db.transaction import Tx
from tahsil.files.table_writers import write_xlsx
from tahsil.reports import beancount, luca, registry
from tahsil.reports.periods import Period
from tahsil.reports.report import Question


def write_workbook(tx: Tx, period: Period, out: IO[bytes]) -> None:
    write_xlsx(registry.answer(tx, registry.named("journal"), Question(period)).table, out)


def write_beancount(tx: Tx, period: Period, out: IO[bytes]) -> None:
    # A spooled file's `writelines` holds all that it is given in memory.
    for text in beancount.ledger(tx, period):
        out.write(text.encode())


def write_luca(tx: Tx, export_id: int, out: IO[bytes]) -> None:
    write_xlsx(luca.vouchers(tx, export_id), out, heading=False)


WRITERS = {"xlsx": write_workbook, "beancount": write_beancount}
