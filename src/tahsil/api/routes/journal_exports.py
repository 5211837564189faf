from datetime import date, datetime
from functools import partial
from typing import Any

import msgspec
from litestar import Response

from tahsil.api.routing import route
from tahsil.core.days import FIRST_DAY, LAST_DAY
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.table_writers import MEDIA_TYPES
from tahsil.people.roles import Permission
from tahsil.reports import handovers, journal_files, registry
from tahsil.serving.calls import parse_id
from tahsil.serving.downloads import download


class NewJournalExport(msgspec.Struct, forbid_unknown_fields=True):
    last: date
    first: date = FIRST_DAY
    only_new: bool = False
    everything: bool = False


class JournalExport(NewJournalExport, kw_only=True):
    id: str
    created_at: datetime


def _export(row: Row) -> JournalExport:
    chosen = row.last_day, row.first_day, row.only_new, row.has_everything
    return JournalExport(*chosen, id=str(row.id), created_at=row.created_at)


@route("GET", "/journal-exports", Permission.READ_COMPANY)
def every(tx: Tx) -> list[JournalExport]:
    """List the latest Luca exports, newest first."""
    return [_export(row) for row in handovers.history(tx)]


@route("POST", "/journal-exports", Permission.LOCK, status=201)
def make(tx: Tx, data: NewJournalExport) -> JournalExport:
    """Record that a period's entries go to the accountant. Then fetch the export's file."""
    period = registry.checked_period(data.first, data.last)
    return _export(
        handovers.hand_over(tx, period, only_new=data.only_new, everything=data.everything)
    )


@route("GET", "/journal-exports/{id:str}/file", Permission.READ_COMPANY)
def luca_file(tx: Tx, id: str) -> Response[Any]:
    """Get an export as a workbook in Luca's layout."""
    export = handovers.get(tx, parse_id(id))
    write = partial(journal_files.write_luca, tx, export.id)
    return download(f"luca-{export.number}.xlsx", MEDIA_TYPES["xlsx"], write)


@route("DELETE", "/journal-exports/{id:str}", Permission.LOCK, status=204)
def take_back(tx: Tx, id: str) -> None:
    """Take the latest export back, so that its entries count as new again."""
    handovers.take_back(tx, parse_id(id))


@route("GET", "/beancount", Permission.READ_COMPANY)
def beancount_file(tx: Tx, first: date = FIRST_DAY, last: date = LAST_DAY) -> Response[Any]:
    """Get the journal as a beancount ledger. The plain workbook is the report `journal`."""
    write = partial(journal_files.write_beancount, tx, registry.checked_period(first, last))
    return download("tahsil.beancount", "text/plain", write)
