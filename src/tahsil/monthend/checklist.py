"""What should be looked at before a month is locked. Nothing here stops the lock."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import bindparam, func, select

from tahsil.adjustments import exchange, revaluation
from tahsil.banking import overview
from tahsil.cheques import portfolio
from tahsil.companies import service as companies
from tahsil.core.calendar import is_business_day
from tahsil.core.days import ONE_DAY
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.tables import drafts
from tahsil.monthend import letters, mailings


@dataclass(frozen=True, slots=True)
class Check:
    key: str
    count: int  # how many things wait; none means done
    lira: int | None = None


@dataclass(frozen=True, slots=True)
class Checklist:
    through: date
    checks: list[Check]
    bank_known_through: date | None
    locked_through: date | None
    statements_sent: int
    statements_mailing: str | None  # its id
    letters: dict[str, int]  # how many stand in each state

    @property
    def is_locked(self) -> bool:
        return self.locked_through is not None and self.locked_through >= self.through

    @property
    def lacks_bank_statements(self) -> bool:
        day = self.through
        while not is_business_day(day):
            day -= ONE_DAY
        return self.bank_known_through is not None and self.bank_known_through < day


_DRAFTS = Query(select(func.count()).where(mine(drafts), drafts.c.issued_on <= bindparam("day")))


def last_month_end(today: date) -> date:
    return today.replace(day=1) - ONE_DAY


def checklist(tx: Tx, through: date) -> Checklist:
    waiting, unknown = overview.waiting(tx, through), overview.unknown_money(tx, through)
    overdue = portfolio.past_maturity(tx, through)
    differences = [
        amount
        for each in exchange.pending(tx)
        for sale, amount in each.sales
        if sale.paid_on <= through
    ]
    checks = [
        Check("bank_lines", waiting.lines, waiting.lira),
        Check("unknown_money", unknown.lines, unknown.lira),
        Check("cheques", overdue.number, overdue.lira),
        Check("drafts", tx.scalar(_DRAFTS, day=through)),
        Check("exchange", len(differences), sum(differences)),
    ]
    if through.month % 3 == 0:
        unrevalued = (
            [] if revaluation.is_done(tx, through) else revaluation.balances_on(tx, through)
        )
        checks.append(Check("revaluation", len(unrevalued)))
    sent = mailings.latest(tx, mailings.STATEMENTS, through)
    return Checklist(
        through,
        checks,
        overview.last_statement_day(tx),
        companies.current(tx).locked_through,
        sent.done - sent.skipped if sent else 0,
        str(sent.id) if sent else None,
        letters.count_by_state(tx, through),
    )
