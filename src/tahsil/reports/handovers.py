"""The record of which entries went to the accountant, and in which export."""

from functools import cache
from typing import Any

from sqlalchemy import BigInteger, bindparam, delete, func, select
from sqlalchemy.dialects import postgresql, sqlite

from tahsil.companies import audit, counters
from tahsil.core.days import ONE_DAY
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.db.query import Query, Row
from tahsil.db.scope import TENANT, mine
from tahsil.db.transaction import Tx
from tahsil.ledger.tables import entries
from tahsil.reports.journal_sql import IN_PERIOD, days_of
from tahsil.reports.periods import Period, month_start
from tahsil.reports.tables import exported_entries, journal_exports

_NUMBER = bindparam("export", type_=BigInteger)
_UNMARK = Query(
    delete(exported_entries).where(
        mine(exported_entries), exported_entries.c.export_number == _NUMBER
    )
)
_HISTORY = Query(
    select(journal_exports)
    .where(mine(journal_exports))
    .order_by(journal_exports.c.number.desc())
    .limit(bindparam("most"))
)
_FIRST_DAY = Query(select(func.min(journal_exports.c.first_day)).where(mine(journal_exports)))


@cache
def _marking(engine: str) -> Query:
    """The table's key skips entries that are marked, so nothing is gathered in memory first."""
    insert: Any = (sqlite if engine == "sqlite" else postgresql).insert(exported_entries)
    found = select(TENANT, entries.c.id, _NUMBER).where(IN_PERIOD)
    columns = ["company_id", "entry_id", "export_number"]
    return Query(insert.from_select(columns, found).on_conflict_do_nothing())


def hand_over(tx: Tx, period: Period, *, only_new: bool = False, everything: bool = False) -> Row:
    """Note that the period's entries go to the accountant now. `luca` makes the file."""
    number = counters.next_number(tx, "journal export")
    if not tx.run(_marking(tx.engine), export=number, **days_of(period)) and only_new:
        raise Refusal(_("Every entry of this period has been exported already."))
    id = tx.insert(
        journal_exports,
        number=number,
        first_day=period.first,
        last_day=period.last,
        only_new=only_new,
        has_everything=everything,
        author=tx.actor,
        created_at=tx.now,
    )
    audit.record(tx, N_("Journal exported"), id, number=number)
    return tx.get(journal_exports, id)


def take_back(tx: Tx, export_id: int) -> None:
    """The file never reached the accountant's books: its entries count as new again."""
    export = tx.get(journal_exports, export_id, lock=True)
    if history(tx, 1)[0].id != export_id:
        raise Conflict(_("Only the latest export can be taken back."))
    tx.run(_UNMARK, export=export.number)
    tx.delete(journal_exports, id=export_id)
    audit.record(tx, N_("Journal export taken back"), export_id, number=export.number)


def get(tx: Tx, export_id: int) -> Row:
    return tx.get(journal_exports, export_id)


def usual_period(tx: Tx) -> Period:
    """To last month's end, from where the exports began, or an entry booked late is missed."""
    last = month_start(tx.today) - ONE_DAY
    return Period(min(tx.scalar(_FIRST_DAY) or last, month_start(last)), last)


def history(tx: Tx, most: int = 20) -> list[Row]:
    return tx.all(_HISTORY, most=most)
