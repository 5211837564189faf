"""The figures of the first page: what is open, what came in, and what is coming."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from heapq import nlargest

from sqlalchemy import and_, bindparam, select

from tahsil.core.i18n import _
from tahsil.customers.tables import customers
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import kinds
from tahsil.ledger.tables import entries
from tahsil.payments.tables import payments
from tahsil.reports import aging, collections, expected_cash
from tahsil.reports.aging import Aging, Balance
from tahsil.reports.chart import Chart, Series, month_bar, to_report
from tahsil.reports.forecast import Forecast
from tahsil.reports.history import History
from tahsil.reports.measures import CountBack
from tahsil.reports.names import by_name
from tahsil.reports.periods import Period, a_month_before, month_start

MONTHS = 12
ROWS_SHOWN = 5
QUICK_ENTRIES_MAX = 20_000

_ENTRY_AFTER = Query(
    select(entries.c.id).where(mine(entries)).limit(1).offset(bindparam("skipped"))
)
_RECEIPTS = Query(
    select(*payments.c["id", "paid_on", "method", "amount", "currency"], customers.c.name)
    .join_from(payments, customers, and_(mine(customers), customers.c.id == payments.c.customer_id))
    .where(mine(payments), payments.c.kind == kinds.PAYMENT, payments.c.reversed_on.is_(None))
    .order_by(payments.c.paid_on.desc(), payments.c.id.desc())
    .limit(ROWS_SHOWN)
)


@dataclass(frozen=True)
class Trend:
    """A figure now, a month ago, and at the end of each recent month."""

    now: int | Decimal
    before: int | Decimal
    history: Sequence[int | Decimal] = ()

    @property
    def gap(self) -> Decimal:
        return abs(Decimal(self.now) - self.before)


@dataclass(frozen=True)
class Summary:
    """How things stand, which takes no longer than the aging."""

    aged: Aging
    most_overdue: list[tuple[Row, Balance]]
    receipts: list[Row]


@dataclass(frozen=True)
class Trends:
    """How they got there and what comes next, which takes a year of the journal."""

    open_items: Trend
    overdue: Trend
    collected: Trend  # this month so far, against the same days of the last
    dso: Trend
    count_back: CountBack
    months: Chart
    expected: Forecast


def summary(tx: Tx) -> Summary:
    aged = aging.aging(tx, tx.today)
    return Summary(aged, _most_overdue(tx, aged), tx.all(_RECEIPTS))


def has_quick_trends(tx: Tx) -> bool:
    """Whether the journal is so short that `trends` is worth waiting for."""
    return tx.first(_ENTRY_AFTER, skipped=QUICK_ENTRIES_MAX) is None


def trends(tx: Tx) -> Trends:
    today, month_ago = tx.today, a_month_before(tx.today)
    history = History(tx, today)
    months = Period(max(month_start(today, 1 - MONTHS), history.first_month), today).months()

    def trend(figure_on: Callable[[date], int]) -> Trend:
        return Trend(figure_on(today), figure_on(month_ago), [figure_on(m.last) for m in months])

    collected = [_collected(tx, month) for month in months]
    count_back, earlier = history.count_back(today), history.count_back(month_ago)
    return Trends(
        trend(history.open_on),
        trend(history.overdue_on),
        Trend(_collected_by(tx, today), _collected_by(tx, month_ago), collected[:-1]),
        Trend(
            count_back.days,
            0 if count_back.at_least or earlier.at_least else earlier.days,
            [history.count_back(month.last).days for month in months],
        ),
        count_back,
        _months_chart(history, months, collected),
        expected_cash.forecast(tx),
    )


def _collected(tx: Tx, period: Period) -> int:
    return sum(row.lira for row in collections.collected(tx, period))


def _collected_by(tx: Tx, day: date) -> int:
    return _collected(tx, Period(month_start(day), day))


def _months_chart(history: History, months: list[Period], collected: list[int]) -> Chart:
    bars = [
        month_bar(
            month,
            [history.sales(month), lira],
            to_report("collections", start=month.first, end=month.last),
        )
        for month, lira in zip(months, collected, strict=True)
    ]
    series = [Series(_("report|Invoiced"), "muted"), Series(_("report|Collected"))]
    return Chart(_("Invoiced and collected"), series, bars)


def _most_overdue(tx: Tx, aged: Aging) -> list[tuple[Row, Balance]]:
    worst = nlargest(ROWS_SHOWN, aged.customers.items(), key=lambda pair: pair[1].overdue)
    named = by_name(tx, {id: own for id, own in worst if own.overdue})
    return sorted(named, key=lambda pair: -pair[1].overdue)
