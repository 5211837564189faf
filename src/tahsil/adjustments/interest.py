"""Vade farkı as simple interest. Each part of a debt is a slice, late until the day it is paid."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from operator import attrgetter

import msgspec

from tahsil.core.days import ONE_DAY, format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import share

DAYS_IN_YEAR = 365
_SINCE = attrgetter("since")


@dataclass(frozen=True, slots=True)
class DatedRate:
    """Per cent a year, for every late day from `since` until the next rate begins."""

    since: date
    percent: Decimal


class Slice(msgspec.Struct, frozen=True, gc=False):
    """`principal` was late on each day after `start`, up to and including `end`."""

    principal: int
    start: date
    end: date
    percent: Decimal

    @property
    def days(self) -> int:
        return (self.end - self.start).days

    @property
    def interest(self) -> int:
        numerator, denominator = self.percent.as_integer_ratio()
        return share(self.principal, numerator * self.days, denominator * 100 * DAYS_IN_YEAR)


def slices(
    changes: Iterable[tuple[date, int]], start: date, through: date, rates: Sequence[DatedRate]
) -> list[Slice]:
    """The late slices of one debt. `changes` raise it (positive) or pay it (negative).

    Interest runs after `start`: the due date, or the day through which it was last charged.
    """
    ordered = sorted(rates, key=_SINCE)
    return [
        piece
        for principal, first, last in _unpaid_spans(changes, start, through)
        if first < last
        for piece in _at_each_rate(principal, first, last, ordered)
    ]


def _unpaid_spans(
    changes: Iterable[tuple[date, int]], start: date, through: date
) -> Iterator[tuple[int, date, date]]:
    unpaid: deque[tuple[date, int]] = deque()
    paid_ahead = 0
    by_day: dict[date, int] = {}
    for day, amount in changes:
        if day <= through:
            counted = day if day > start else start
            by_day[counted] = by_day.get(counted, 0) + amount
    for day in sorted(by_day):
        change = by_day[day] - paid_ahead
        if change > 0:
            unpaid.append((day, change))
        paid_ahead = max(-change, 0)
        while paid_ahead and unpaid:
            since, principal = unpaid.popleft()
            paid = min(principal, paid_ahead)
            paid_ahead -= paid
            if paid < principal:
                unpaid.appendleft((since, principal - paid))
            yield paid, since, day
    for since, principal in unpaid:
        yield principal, since, through


def _at_each_rate(
    principal: int, start: date, end: date, rates: Sequence[DatedRate]
) -> Iterator[Slice]:
    if not rates or rates[0].since > start + ONE_DAY:
        message = _("Enter the late-payment rate for {day}.", day=format_day(start + ONE_DAY))
        raise Refusal(message, field="percent")
    percent = rates[0].percent
    for following in rates[1:]:
        if (last_day := following.since - ONE_DAY) >= end:
            break
        if start < last_day:
            yield Slice(principal, start, last_day, percent)
            start = last_day
        percent = following.percent
    yield Slice(principal, start, end, percent)
