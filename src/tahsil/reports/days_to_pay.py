"""How long customers take to pay, weighted by the amounts that they paid."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Date, and_, bindparam, func, select

from tahsil.cheques.tables import cheques
from tahsil.core.i18n import _
from tahsil.db.functions import days_between, total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Table
from tahsil.ledger import kinds
from tahsil.ledger.tables import entries, items, lines
from tahsil.reports import memo
from tahsil.reports.chart import Bar, Chart, Series
from tahsil.reports.dso import days_figure
from tahsil.reports.journal_sql import CUSTOMER, IN_PERIOD, days_of
from tahsil.reports.measures import ratio
from tahsil.reports.names import customer_rows, in_order, sorts_of
from tahsil.reports.periods import Period
from tahsil.reports.report import (
    Answer,
    Figure,
    Overview,
    Question,
    customer_columns,
    to_customer,
    to_statement,
)

_CUSTOMERS_CHARTED = 8


class Habit(NamedTuple):
    paid: int
    lira_days: int  # each amount times the days from its invoice's date
    lira_days_late: int  # the same, from the due date

    @property
    def days(self) -> Decimal | None:
        return ratio(self.lira_days, self.paid)

    @property
    def days_late(self) -> Decimal | None:
        return ratio(self.lira_days_late, self.paid)


def together(habits: Collection[Habit]) -> Habit:
    return Habit(*map(sum, zip((0, 0, 0), *habits, strict=True)))


@cache
def _query(by_customer: bool) -> Query:
    """Lines that reopen an invoice are signed the other way, so a reversed payment nets out."""
    source, lira = items.alias("source"), -lines.c.lira
    paid_on = func.coalesce(cheques.c.maturity, source.c.issued_on)
    found = (
        select(
            items.c.customer_id,
            total(lira),
            total(lira * days_between(items.c.issued_on, paid_on)),
            total(lira * days_between(items.c.due_on, paid_on)),
        )
        .select_from(lines)
        .join(source, and_(mine(source), source.c.id == lines.c.source_id))
        .join(items, and_(mine(items), items.c.id == lines.c.item_id))
        .outerjoin(cheques, and_(mine(cheques), cheques.c.id == source.c.document_id))
        .where(mine(lines))
        .where(source.c.kind.in_([kinds.PAYMENT, kinds.ADVANCE]))
        .where(source.c.issued_on >= bindparam("since", type_=Date))
        .group_by(items.c.customer_id)
    )
    booked = select(entries.c.id).where(IN_PERIOD, entries.c.kind != kinds.INVOICE)
    if by_customer:
        is_booked = booked.where(entries.c.id == lines.c.entry_id).correlate(lines).exists()
        return Query(found.where(items.c.customer_id == CUSTOMER, is_booked))
    # A list of ids is visited in the order of the tables, which a join by booking day is not.
    return Query(found.where(lines.c.entry_id.in_(booked)))


def habits(tx: Tx, period: Period, customer_id: int | None = None) -> dict[int, Habit]:
    """By customer, over the money that came in the period, as it stood allocated at its end."""
    sums = memo.sums_by_customer(tx, period, _sums, customer_id, period.first)
    return {id: Habit(*own) for id, own in sums.items() if own[0] > 0}


def _sums(tx: Tx, customer_id: int | None, part: Period, since: date) -> memo.Sums:
    query = _query(customer_id is not None)
    return tx.all(query, customer=customer_id, since=since, **days_of(part))


def answer(tx: Tx, question: Question) -> Answer:
    period = question.period
    found = habits(tx, period, question.customer_id)

    def overview() -> Overview:
        whole = together(found.values())
        figures = [
            days_figure("days", _("Average days to pay"), whole.days),
            days_figure("days_late", _("Average days late"), whole.days_late),
            Figure("paid", _("report|Paid on invoices"), whole.paid),
        ]
        slowest = in_order(tx, found, lambda own: own.lira_days_late // own.paid, descending=True)
        bars = [
            Bar(who.name, [own.days_late], link=to_statement(who.code, period))
            for who, own in islice(slowest, _CUSTOMERS_CHARTED)
        ]
        title, series = _("Who pays latest, in days past due"), [Series(_("Average days late"))]
        chart = Chart(title, series, bars, Kind.NUMBER, ranked=True)
        return Overview(figures, chart, {"paid": whole.paid})

    columns = [
        *customer_columns(),
        Column(_("report|Paid on invoices"), Kind.MONEY, total=True, key="paid"),
        Column(_("Average days to pay"), Kind.NUMBER, places=1, key="days"),
        Column(_("Average days late"), Kind.NUMBER, places=1, key="days_late"),
    ]
    rows = customer_rows(
        tx, found, lambda own: (own.paid, own.days, own.days_late), columns, question.sort
    )
    return Answer(
        Table("", columns, rows),
        overview,
        lambda row: {"name": to_customer(row[-1]), "paid": to_statement(row[0], period)},
        sorts=sorts_of(columns),
    )
