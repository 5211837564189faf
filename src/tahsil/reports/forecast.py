"""The arithmetic of expected cash. No database here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache

from tahsil.reports.periods import Period, week_start

INVOICES, PROMISES, CHEQUES, CARDS = SOURCES = ("invoices", "promises", "cheques", "cards")
WEEKS = 13
UNDATED, LATER = -1, WEEKS


class Forecast:
    """Kuruş by week, from 0, and by source. One `watched` week is also kept by customer.

    Money is UNDATED if it should have come already, even at the customer's usual pace.
    """

    def __init__(self, today: date, watched: int | None = None) -> None:
        self.today, self.watched, self._monday = today, watched, week_start(today)
        self.weeks: dict[int, Counter[str]] = defaultdict(Counter)
        self.customers: dict[int | None, Counter[str]] = defaultdict(Counter)
        self._week_of = cache(self._week_of_ordinal)

    def period(self, week: int) -> Period:
        monday = self._monday + timedelta(weeks=week)
        return Period(max(monday, self.today), monday + timedelta(6))

    def _week_of_ordinal(self, ordinal: int) -> int:
        days = ordinal - self._monday.toordinal()
        return UNDATED if days < self.today.weekday() else min(days // 7, LATER)

    def expect(self, source: str, day: date, lira: int, customer_id: int | None = None) -> None:
        self._add(source, self._week_of(day.toordinal()), lira, customer_id)

    def _add(self, source: str, week: int, lira: int, customer_id: int | None) -> None:
        self.weeks[week][source] += lira
        if week == self.watched:
            self.customers[customer_id][source] += lira

    def expect_from_customer(
        self,
        customer_id: int,
        debts: Sequence[tuple[date, int]],
        *,
        delay_days: int,
        set_aside: int = 0,
        promises: Iterable[tuple[date, int]] = (),
    ) -> None:
        """`debts` are (due date, lira), oldest first. `set_aside` is credit and disputed amounts.

        That and the promises take the oldest debts first, so that no kuruş is expected twice.
        """
        for day, promised in sorted(promises):
            lira = min(promised, sum(lira for _due_on, lira in debts) - set_aside)
            if lira > 0 and day >= self.today:
                self.expect(PROMISES, day, lira, customer_id)
                set_aside += lira
        delay_days = max(delay_days, 0)
        for due_on, lira in debts:
            if lira > set_aside:
                week = self._week_of(due_on.toordinal() + delay_days)
                self._add(INVOICES, week, lira - set_aside, customer_id)
            set_aside = set_aside - lira if set_aside > lira else 0
