"""Money received, by day and method, net of what went back."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any

from sqlalchemy import and_, case, select, union_all

from tahsil.core.days import format_day
from tahsil.core.i18n import N_, _
from tahsil.db.functions import total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Cell, Column, Kind, Table
from tahsil.ledger import kinds
from tahsil.ledger.tables import entries
from tahsil.payments import methods
from tahsil.payments.tables import payments
from tahsil.reports import memo
from tahsil.reports.chart import Bar, Chart, Link, Series, month_bar, month_name, to_report
from tahsil.reports.journal_sql import CUSTOMER, IN_PERIOD, IS_REVERSAL
from tahsil.reports.periods import Period, week_start
from tahsil.reports.report import Answer, Figure, Overview, Question
from tahsil.reports.turnover import SALE_KINDS

# The table has a column for each method. A chart with six colours could not be read.
_GROUPS = {
    "transfers": (methods.LABELS[methods.TRANSFER], [methods.TRANSFER]),
    "cards": (N_("report|Cards and POS"), [methods.CARD, methods.POS]),
    "cheques": (N_("report|Cheques"), [methods.CHEQUE, methods.NOTE]),
    "cash": (methods.LABELS[methods.CASH], [methods.CASH]),
}
_DAYS_CHARTED_MAX = 35
_WEEKS_CHARTED_MAX = 27


@cache
def _query(by_customer: bool) -> Query:
    came_in = payments.c.kind.in_([kinds.PAYMENT, kinds.RECOVERY])
    lira = total(case((came_in, payments.c.lira), else_=-payments.c.lira))

    def sums(payment_id: Any, lira: Any, *conditions: Any) -> Any:
        found = (
            select(entries.c.booked_on.label("day"), payments.c.method, lira.label("lira"))
            .join_from(entries, payments, and_(mine(payments), payments.c.id == payment_id))
            .where(IN_PERIOD, *conditions)
            .group_by(entries.c.booked_on, payments.c.method)
        )
        return found.where(payments.c.customer_id == CUSTOMER) if by_customer else found

    made = sums(entries.c.id, lira, entries.c.kind.not_in(SALE_KINDS))
    return Query(union_all(made, sums(entries.c.reverses_id, -lira, IS_REVERSAL)))


def collected(tx: Tx, period: Period, customer_id: int | None = None) -> list[Row]:
    """Rows of day, method and lira. A refund, a bounce or a reversal counts on its own day."""
    return memo.sums_of_period(tx, _query, period, customer_id)


def _weeks(period: Period) -> Iterable[Period]:
    monday = week_start(period.first)
    while monday <= period.last:
        yield Period(max(monday, period.first), min(monday + timedelta(6), period.last))
        monday += timedelta(7)


def _bars(period: Period, sums: Callable[[Period], list[int]], code: str | None) -> list[Bar]:
    def link(part: Period) -> Link:
        return to_report("collections", start=part.first, end=part.last, customer=code)

    if period.days > _WEEKS_CHARTED_MAX * 7:
        return [month_bar(month, sums(month), link(month)) for month in period.months()]
    if period.days > _DAYS_CHARTED_MAX:
        return [Bar(month_name(w.first, "d LLL"), sums(w), str(w), link(w)) for w in _weeks(period)]
    days = [Period(day, day) for day in period.each_day()]
    return [Bar(str(d.first.day), sums(d), format_day(d.first), link(d)) for d in days]


def answer(tx: Tx, question: Question) -> Answer:
    period, by_method = question.period, Counter[str]()
    net = Counter[tuple[date, str]]()
    for day, method, lira in collected(tx, period, question.customer_id):
        net[day, method] += lira
    by_day: dict[date, Counter[str]] = defaultdict(Counter)
    for (day, method), lira in net.items():
        if lira:
            by_day[day][method] = lira
            by_method[method] += lira
    labels = {method: _(label) for method, label in methods.LABELS.items()}
    used = [method for method in labels if method in by_method]

    def sums(part: Period) -> list[int]:
        days = [by_day[day] for day in part.each_day() if day in by_day]
        return [sum(day[m] for day in days for m in own) for _label, own in _GROUPS.values()]

    def overview() -> Overview:
        figures = [Figure("total", _("report|Collected"), by_method.total())]
        figures += [
            Figure(key, _(label), sum(by_method[method] for method in own))
            for key, (label, own) in _GROUPS.items()
        ]
        series = [Series(each.label, f"shade-{n}") for n, each in enumerate(figures[1:])]
        bars = _bars(period, sums, question.customer_code)
        return Overview(figures, Chart(_("Collections by method"), series, bars, stacked=True))

    columns = [
        Column(_("Date"), Kind.DAY, key="date"),
        *(Column(labels[method], Kind.MONEY, total=True, key=method) for method in used),
        Column(_("Total"), Kind.MONEY, total=True, key="total"),
    ]
    rows: list[Sequence[Cell]] = [
        (day, *(own[method] for method in used), own.total())
        for day, own in sorted(by_day.items(), reverse=True)
    ]
    whose = {"customer_id": question.customer_id} if question.customer else {}
    return Answer(
        Table("", columns, rows),
        overview,
        lambda row: {"date": Link("/payments", {"start": row[0], "end": row[0], **whose})},
    )
