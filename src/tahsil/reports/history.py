"""What was open, overdue and sold on past days, without an aging for each of them.

One day's open items are summed by due day, and each month's movements lead from there to the
others. A new entry changes only the sums of its own month.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

from sqlalchemy import and_, select, union_all

from tahsil.core.days import FIRST_DAY, ONE_DAY
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.reversing import IS_REVERSED
from tahsil.ledger.tables import entries, items, lines
from tahsil.reports import measures, memo, turnover
from tahsil.reports.journal_sql import (
    FIRST,
    IN_PERIOD,
    ITEM_LINES,
    LAST,
    LIRA_SUM,
    by_cause,
    lines_in,
    unsettled,
)
from tahsil.reports.measures import CountBack
from tahsil.reports.periods import Period, month_start

_OPENING_DAY = Query(
    select(entries.c.booked_on)
    .where(IN_PERIOD, entries.c.kind == kinds.OPENING, ~IS_REVERSED)
    .order_by(entries.c.booked_on)
    .limit(1)
)


@cache
def _open_query(by_customer: bool) -> Query:
    found = (
        select(items.c.due_on, LIRA_SUM)
        .select_from(ITEM_LINES)
        .where(items.c.role == Role.RECEIVABLE.value, lines.c.booked_on <= LAST)
        .group_by(items.c.due_on)
    )
    return Query(union_all(*unsettled(found, LAST, by_customer)))


def _open_items(tx: Tx, customer_id: int | None, day: date) -> list[Row]:
    return tx.all(_open_query(customer_id is not None), last=day, customer=customer_id)


@cache
def _moves_query(by_customer: bool) -> Query:
    def moves(cause: Any) -> Any:
        return (
            lines_in(by_customer, items.c.due_on, cause.label("cause"), LIRA_SUM)
            .join(items, and_(mine(items), items.c.id == lines.c.item_id))
            .where(lines.c.role == Role.RECEIVABLE.value)
            # Unless it is told this too, PostgreSQL joins every line to its item for each month.
            .where(lines.c.booked_on.between(FIRST, LAST))
            .group_by(items.c.due_on, cause)
        )

    return by_cause(moves)


class _ByDueDay:
    """Amounts on 120, as a running total in the order of their due days."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = sorted(rows)
        self._running = [0, *accumulate(row.lira for row in self.rows)]

    def before(self, day: date) -> int:
        return self._running[bisect_left(self.rows, (day,))]


@dataclass
class History:
    """Of the company or of one customer, up to `day`."""

    tx: Tx
    day: date
    customer_id: int | None = None

    def open_on(self, day: date) -> int:
        return self._open_on(day, due_before=date.max)

    def overdue_on(self, day: date) -> int:
        return self._open_on(day, due_before=day)

    def moved(self, period: Period, causes: Collection[str]) -> int:
        """By how much these kinds of entry raised the open items."""
        moves = (row for month in period.months() for row in self._moves(month).rows)
        return sum(row.lira for row in moves if row.cause in causes)

    def sales(self, period: Period) -> int:
        key = turnover.sales, period, self.customer_id
        return self.tx.remember(key, lambda: turnover.sales(self.tx, period, self.customer_id))

    @cached_property
    def opening_day(self) -> date | None:
        """The day on which the company moved in with its open items."""
        day: date | None = self.tx.scalar(_OPENING_DAY, first=FIRST_DAY, last=self.day)
        return day

    @cached_property
    def first_day(self) -> date:
        """Sales before this day are unknown."""
        booked = memo.booked_days(self.tx)
        first = booked.first if booked else self.day
        moved_in = self.tx.scalar(_OPENING_DAY, first=first, last=first)
        return first + ONE_DAY if moved_in else month_start(first)

    @property
    def first_month(self) -> date:
        return month_start(min(self.first_day, self.day))

    def simple_dso(self, period: Period, cheques: int = 0) -> Decimal | None:
        if self.opening_day and period.first < self.opening_day:
            return None
        closing = self.open_on(period.last) + cheques
        return measures.simple_dso(closing, self.sales(period), period.days)

    def count_back(self, day: date) -> CountBack:
        months = reversed(Period(self.first_day, day).months())
        return measures.count_back_dso(self.open_on(day), ((self.sales(m), m.days) for m in months))

    @cached_property
    def _known(self) -> tuple[date, _ByDueDay]:
        """The end of the month before, which today's postings seldom change."""
        day = month_start(self.day) - ONE_DAY
        past = Period(FIRST_DAY, day)
        rows = memo.unless_of_one(self.tx, past, _open_items, self.customer_id, day)
        return day, _ByDueDay(rows)

    def _moves(self, month: Period) -> _ByDueDay:
        return self.tx.remember(
            (_ByDueDay, month, self.customer_id),
            lambda: _ByDueDay(memo.sums_of_period(self.tx, _moves_query, month, self.customer_id)),
        )

    def _open_on(self, day: date, due_before: date) -> int:
        known_day, known = self._known
        between = Period(min(day, known_day) + ONE_DAY, max(day, known_day))
        moved = sum(self._moves(month).before(due_before) for month in between.months())
        return known.before(due_before) + (moved if day > known_day else -moved)
