"""Ranges of days. Both ends are included."""

from dataclasses import dataclass
from datetime import date, timedelta

from tahsil.core.days import ONE_DAY, format_day


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def eve(self) -> date:
        """The day whose closing balance is this period's opening one."""
        return self.first - ONE_DAY

    def each_day(self) -> list[date]:
        return [self.first + timedelta(days) for days in range(self.days)]

    def months(self) -> list["Period"]:
        """Calendar months, oldest first, the outer two cut to the period."""
        months, first = [], self.first
        while first <= self.last:
            following = month_start(first, 1)
            months.append(Period(first, min(following - ONE_DAY, self.last)))
            first = following
        return months

    def cut_before(self, day: date) -> list["Period"]:
        if not self.first < day <= self.last:
            return [self]
        return [Period(self.first, day - ONE_DAY), Period(day, self.last)]

    def __str__(self) -> str:
        return f"{format_day(self.first)} – {format_day(self.last)}"


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def a_month_before(day: date) -> date:
    """The same day of the month before, or that month's last day if it is shorter."""
    last = month_start(day) - ONE_DAY
    return last.replace(day=min(day.day, last.day))


def week_start(day: date) -> date:
    return day - timedelta(days=day.weekday())
